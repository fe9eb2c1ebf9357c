/* Arithmetic among intervals, for the operators and casts that build on it. */
#pragma once

#include "functions/datetime/rules.h"
#include "value/decimal.h"

#define INTERVAL_OVERFLOW_CLASS "INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION"

/* These are steps of `call`. The operands of a sum are of one kind. */
Expr *bind_interval_sum(Binder *binder, const Expr *call, Expr *a, Expr *b, bool is_difference);
Expr *bind_interval_negation(Binder *binder, const Expr *call, Expr *interval);

/* The parts of a calendar interval. */
static inline Int interval_months(Ir *ir, Lanes interval) {
    return int_wrap(ir, interval.integer, 32);
}

static inline Int interval_days(Ir *ir, Lanes interval) {
    return int_shift_right(ir, interval.integer, 32);
}

/* A calendar interval; months and days wrap to 32 bits. */
Lanes interval_lanes(Ir *ir, Int months, Int days, Int micros);

/* The call's result: `count` multiplied or divided by a decimal, and rounded half up. */
typedef bool DecimalOperation(Decimal a, Decimal b, const ws_type *type, Int128 *result);
Value interval_scale(Call *call, DecimalOperation *operation, int64_t count, Decimal number,
                     const char *error_class);
