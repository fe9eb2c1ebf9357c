/* The binder's interface for the bind rules of functions. Failures jump; see base/context.h. */
#pragma once

#include "plan/function.h"
#include "plan/settings.h"

Context *bind_context(Binder *binder);
const Settings *bind_settings(const Binder *binder);

/* New expressions take the position of the call that is being bound. */
Expr *bind_literal(Binder *binder, const ws_type *type, Value value);

/* Resolves a call by name, as if the user had written it. */
Expr *bind_call(Binder *binder, const char *name, Expr *const *args, int count);
#define BIND_CALL(binder, name, ...) bind_call(binder, name, ITEMS(Expr *, __VA_ARGS__))

/* Binds SQL in which :1, :2 and so on stand for `args`. */
Expr *bind_sql(Binder *binder, const char *sql, Expr *const *args, int count);
#define BIND_SQL(binder, sql, ...) bind_sql(binder, sql, ITEMS(Expr *, __VA_ARGS__))

/* Interns a call of exactly unresolved->function, which need not be in a table. It checks and casts
 * nothing. */
Expr *bind_overload(Binder *binder, const Expr *unresolved);

/* CAST in the session's mode, or in the given one. Fails where Spark has no such cast. */
Expr *bind_cast(Binder *binder, Expr *expr, const ws_type *type);
Expr *bind_cast_in_mode(Binder *binder, Expr *expr, const ws_type *type, EvalMode mode);

/* The cast that a function's argument would get, or NULL where Spark inserts none. */
Expr *bind_implicit_cast(Binder *binder, Expr *expr, const ws_type *type);

/* The type that both widen to in coalesce() or a UNION, or NULL. */
const ws_type *bind_common_type(Binder *binder, const ws_type *a, const ws_type *b);

/* Casts expressions in place to their common type and returns it (void for none), or fails. */
const ws_type *bind_unify(Binder *binder, const Expr *call, Expr **exprs, int count);

/* Evaluates a constant; fails with Spark's class on anything else. */
Value bind_constant(Binder *binder, const Expr *call, Expr *expr);

/* A seed for a random function that was given none. */
int64_t bind_fresh_seed(Binder *binder);

/* The query's start, in microseconds since 1970. */
int64_t bind_now(Binder *binder);

/* Binds the body of a lambda argument, given its parameters' types; fails if their number differs.
 * A lambda may be bound more than once. */
Expr *bind_lambda(Binder *binder, const Expr *lambda, const ws_type *const *types, int count);

/* For lambdas that a rule makes itself: new parameters, then a body over their references. */
Column *bind_parameter(Binder *binder, const char *name, const ws_type *type);
Expr *bind_lambda_from_body(Binder *binder, Column *const *parameters, int count, Expr *body);

PRINTF_LIKE(4)
[[noreturn]] void bind_fail(Binder *binder, const Expr *at, const char *error_class,
                            const char *format, ...);

/* Checks of a call's arguments */

/* `expected` is a noun phrase for the message, such as "an array". */
[[noreturn]] void bind_wrong_type(Binder *binder, const Expr *call, int index,
                                  const char *expected);

/* Gives an argument the implicit cast to a type, or fails. */
void bind_argument_as(Binder *binder, Expr *call, int index, const ws_type *type);

/* Fails unless the argument is of this kind already, or is a bare NULL, which it gives the type. */
void bind_require_type(Binder *binder, Expr *call, int index, const ws_type *type);

/* Fails unless values of the type can be sorted. */
void bind_require_order(Binder *binder, const Expr *call, const ws_type *type);
