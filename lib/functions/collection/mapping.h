/* Making an array with an element for each of another's. Rows whose elements are NULL must not be
 * active. */
#pragma once

#include "functions/collection/lambda.h"

/* The function of an element. `apply` gets the values of elements_read, and then the index. */
typedef struct Mapping {
    const ws_type *type;
    Lanes (*apply)(Ir *ir, const Expr *expr, const Lanes *values);
    const Expr *expr;
} Mapping;

static inline Mapping lambda_mapping(const Expr *lambda) {
    return (Mapping){lambda->type, emit_lambda, lambda};
}

Lanes emit_mapped(Ir *ir, const Expr *call, Mapping mapping, const Elements *elements);

/* The call's array of structs, with the values of elements_read as their fields. */
Lanes emit_zipped(Ir *ir, const Expr *call, const Elements *elements);

/* A byte for each element, as a binary value: 1 where the mapping gives true, and otherwise 0. */
Lanes emit_flags(Ir *ir, Mapping mapping, const Elements *elements);
