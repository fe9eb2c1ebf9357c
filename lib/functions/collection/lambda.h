/* What the functions that take a lambda share. */
#pragma once

#include "functions/collection/collection.h"

/* Binds a lambda argument to its parameters' types, and returns the type of its body. */
const ws_type *bind_lambda_argument(Binder *binder, Expr *call, int index,
                                    const ws_type *const *types, int count);
#define BIND_LAMBDA_ARGUMENT(binder, call, index, ...)                                             \
    bind_lambda_argument(binder, call, index, ITEMS(const ws_type *, __VA_ARGS__))

/* Gives the body of a bound lambda argument a type with this layout, or fails. */
void require_lambda_type(Binder *binder, Expr *call, int index, const ws_type *type);

/* The lambda's body, with these values for its parameters. */
Lanes emit_lambda(Ir *ir, const Expr *lambda, const Lanes *values);

/* Whether to emit a lambda, or the body of another call, once for each of `count` elements. */
bool is_worth_unrolling(const Expr *expr, Int count);
