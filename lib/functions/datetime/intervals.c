/* Sums, negations, products and quotients of intervals. */
#include "functions/datetime/intervals.h"

#include "functions/decimal/wide.h"
#include "functions/real.h"

#include <math.h>

#define ZERO_CLASS "INTERVAL_DIVIDED_BY_ZERO"
#define ZERO_MESSAGE "An interval was divided by zero. try_divide gives NULL instead."

Lanes interval_lanes(Ir *ir, Int months, Int days, Int micros) {
    Int low = int_or(ir, int_shift_left(ir, days, 32), INT_BY(and, months, UINT32_MAX));
    return lanes_pair(ir, TYPE(INTERVAL), low, micros);
}

/* Sums */

typedef Int CheckedOperation(Ir *ir, Int a, Int b, Mask *overflow);

static Lanes emit_calendar_sum(Ir *ir, const Expr *call, Lanes a, Lanes b,
                               CheckedOperation *operation) {
    Mask overflow = mask_constant(ir, false);
    Int months = operation(ir, interval_months(ir, a), interval_months(ir, b), &overflow);
    Int days = operation(ir, interval_days(ir, a), interval_days(ir, b), &overflow);
    if (call->mode == MODE_LEGACY)
        return interval_lanes(
            ir, months, days,
            (operation == int_add_checked ? int_add : int_subtract)(ir, a.high, b.high));
    Int micros = operation(ir, a.high, b.high, &overflow);
    overflow = mask_or(ir, overflow, int_outside(ir, months, INT32_MIN, INT32_MAX));
    overflow = mask_or(ir, overflow, int_outside(ir, days, INT32_MIN, INT32_MAX));
    return ir_reject(ir, call, interval_lanes(ir, months, days, micros), overflow,
                     "ARITHMETIC_OVERFLOW", "A part of the resulting interval is out of range.");
}

static Lanes emit_sum(Ir *ir, const Expr *call, Lanes a, Lanes b, CheckedOperation *operation) {
    if (call->type->kind == WS_INTERVAL)
        return emit_calendar_sum(ir, call, a, b, operation);
    Mask overflow = mask_constant(ir, false);
    Int count = operation(ir, a.integer, b.integer, &overflow);
    return check_interval_range(ir, call, count, overflow, INTERVAL_OVERFLOW_CLASS);
}

static Lanes emit_add(Ir *ir, const Expr *call, const Lanes *args) {
    return emit_sum(ir, call, args[0], args[1], int_add_checked);
}

static Lanes emit_subtract(Ir *ir, const Expr *call, const Lanes *args) {
    return emit_sum(ir, call, args[0], args[1], int_subtract_checked);
}

static Lanes emit_negative(Ir *ir, const Expr *call, const Lanes *args) {
    Lanes zero = lanes_constant(ir, call->type, value_integer(0));
    return emit_sum(ir, call, zero, args[0], int_subtract_checked);
}

static Lanes emit_abs(Ir *ir, const Expr *call, const Lanes *args) {
    Int count = args[0].integer;
    return check_interval_range(ir, call, int_abs(ir, count), INT_IS(EQ, count, INT64_MIN),
                                "ARITHMETIC_OVERFLOW");
}

static Lanes emit_sign(Ir *ir, const Expr *, const Lanes *args) {
    Int sign = INT_BY(min, INT_BY(max, args[0].integer, -1), 1);
    return lanes_real(ir, int_to_real(ir, sign, ir->f64));
}

Expr *bind_interval_sum(Binder *binder, const Expr *call, Expr *a, Expr *b, bool is_difference) {
    static const Function overloads[] = {{.name = "+", .emit = emit_add},
                                         {.name = "-", .emit = emit_subtract}};
    return BIND_STEP(binder, call, &overloads[is_difference],
                     bind_common_type(binder, a->type, b->type), a, b);
}

Expr *bind_interval_negation(Binder *binder, const Expr *call, Expr *interval) {
    static const Function overload = {.name = "negative", .emit = emit_negative};
    return BIND_STEP(binder, call, &overload, interval->type, interval);
}

/* Products and quotients of year-month and day-time intervals, which round half up. Each overload's
 * variant says whether it divides. */

static Int divide_half_up(Ir *ir, Int a, Int b) {
    Int quotient = int_divide(ir, a, b);
    /* Magnitudes are negated, since the smallest divisor has no positive one. */
    Int rest = int_negate(ir, int_abs(ir, int_remainder(ir, a, b)));
    Int divisor = int_min(ir, b, int_negate(ir, b));
    Mask is_half = int_compare(ir, LLVMIntSLE, rest, int_subtract(ir, divisor, rest));
    Int step = int_select(ir, INT_IS(SLT, int_xor(ir, a, b), 0), int_constant(ir, -1),
                          int_constant(ir, 1));
    return int_select(ir, is_half, int_add(ir, quotient, step), quotient);
}

static Lanes emit_by_integral(Ir *ir, const Expr *call, const Lanes *args) {
    Int a = args[0].integer, b = args[1].integer;
    Mask overflow = mask_constant(ir, false);
    if (!call->function->variant) {
        Int product = int_multiply_checked(ir, a, b, &overflow);
        return check_interval_range(ir, call, product, overflow, INTERVAL_OVERFLOW_CLASS);
    }
    Mask is_zero = INT_IS(EQ, b, 0);
    overflow = mask_and(ir, INT_IS(EQ, a, INT64_MIN), INT_IS(EQ, b, -1));
    Int quotient = int_select(ir, is_zero, a, divide_half_up(ir, a, b));
    return reject_always(
        ir, call, check_interval_range(ir, call, quotient, overflow, INTERVAL_OVERFLOW_CLASS),
        is_zero, ZERO_CLASS, ZERO_MESSAGE);
}

static Lanes emit_by_real(Ir *ir, const Expr *call, const Lanes *args) {
    LLVMValueRef a = int_to_real(ir, args[0].integer, ir->f64), b = args[1].real;
    bool divides = call->function->variant;
    Mask is_zero = divides ? REAL_IS(OEQ, b, 0) : mask_constant(ir, false);
    LLVMValueRef exact = divides ? ir_select(ir, is_zero, a, IR(FDiv, a, b)) : IR(FMul, a, b);
    LLVMValueRef rounded = IR_INTRINSIC(ir, "llvm.round", exact);
    Mask overflow = mask_or(ir, REAL_IS(ULT, rounded, -0x1p63), REAL_IS(OGE, rounded, 0x1p63));
    Int count = int_from_real(ir, rounded, INT64_MIN, INT64_MAX);
    Lanes result = check_interval_range(ir, call, count, mask_and_not(ir, overflow, is_zero),
                                        INTERVAL_OVERFLOW_CLASS);
    return reject_always(ir, call, result, is_zero, ZERO_CLASS, ZERO_MESSAGE);
}

Value interval_scale(Call *call, DecimalOperation *operation, int64_t count, Decimal number,
                     const char *error_class) {
    static const ws_type whole = {.kind = WS_DECIMAL, .precision = 19};
    Int128 result;
    if (!operation((Decimal){count, 0}, number, &whole, &result) || !fits_int64(result) ||
        (call->expr->type->kind == WS_YEAR_MONTH && !fits_int32((int64_t)result)))
        return call_reject_always(call, error_class, "The result is out of range. " INTERVAL_RANGE);
    return value_integer((int64_t)result);
}

static Value scale_by_decimal(Call *call, const Value *args) {
    bool divides = call->expr->function->variant;
    if (divides && args[1].decimal == 0)
        return call_reject_always(call, ZERO_CLASS, ZERO_MESSAGE);
    return interval_scale(call, divides ? decimal_divide : decimal_multiply, args[0].integer,
                          (Decimal){args[1].decimal, call_arg_type(call, 1)->scale},
                          INTERVAL_OVERFLOW_CLASS);
}

/* The decimal is a fraction of two integers, and generated code computes the products that fit 64
 * bits. */
static Lanes emit_by_decimal(Ir *ir, const Expr *call, const Lanes *args) {
    if (args[1].type->scale > MAX_LONG_PRECISION)
        return ir_call_kernel(ir, call, scale_by_decimal, args);
    Mask needs_fallback = mask_constant(ir, false);
    Int fraction[] = {
        wide_within(ir, wide_from_lanes(ir, args[1]), INT64_MIN, INT64_MAX, &needs_fallback).low,
        int_constant(ir, (int64_t)powers_of_ten[args[1].type->scale])};
    Int factor = fraction[call->function->variant], divisor = fraction[!call->function->variant];
    Int product = int_multiply_checked(ir, args[0].integer, factor, &needs_fallback);
    Int count = divide_half_up(ir, product, divisor);
    int64_t min, max;
    type_bounds(call->type, &min, &max);
    needs_fallback =
        mask_or(ir, needs_fallback,
                mask_or(ir, INT_IS(EQ, divisor, 0), int_outside(ir, count, min + 1, max)));
    return ir_patch_with_kernel(ir, call, lanes_integer(ir, call->type, count), needs_fallback,
                                scale_by_decimal, args);
}

/* As Java's cast to long, or to int. */
static int64_t saturate(double real, int64_t min, int64_t max) {
    return isnan(real) ? 0 : real <= (double)min ? min : real >= (double)max ? max : (int64_t)real;
}

/* A fraction of a month is dropped, and a fraction of a day becomes microseconds. */
static Value scale_calendar_interval(Call *call, const Value *args) {
    ws_interval interval = args[0].interval;
    double number = args[1].real;
    double parts[] = {interval.months, interval.days, (double)interval.microseconds};
    bool divides = call->expr->function->variant;
    if (divides && number == 0)
        return call_reject(call, ZERO_CLASS, ZERO_MESSAGE);
    for (int i = 0; i < COUNT_OF(parts); i++) {
        parts[i] = divides ? parts[i] / number : parts[i] * number;
        if (i < 2 && call->expr->mode != MODE_LEGACY &&
            !fits_int32(saturate(parts[i], INT64_MIN, INT64_MAX)))
            return call_reject(call, "ARITHMETIC_OVERFLOW", "The interval is out of range.");
    }
    interval.months = (int32_t)saturate(parts[0], INT32_MIN, INT32_MAX);
    interval.days = (int32_t)saturate(parts[1], INT32_MIN, INT32_MAX);
    double micros = parts[2] + (double)MICROS_PER_DAY * (parts[1] - interval.days);
    interval.microseconds =
        saturate(floor(micros) + (micros - floor(micros) >= 0.5), INT64_MIN, INT64_MAX);
    return value_interval(interval);
}

static Expr *bind_scaling(Binder *binder, Expr *call, int interval_index, bool divides) {
    enum { BY_INTEGRAL, BY_DECIMAL, BY_REAL, CALENDAR };
    static const Function overloads[][2] = {
        [BY_INTEGRAL] = {{.name = "*", .emit = emit_by_integral},
                         {.name = "/", .emit = emit_by_integral, .variant = true}},
        [BY_DECIMAL] =
            {{.name = "*", .emit = emit_by_decimal, .never_null = true},
             {.name = "/", .emit = emit_by_decimal, .never_null = true, .variant = true}},
        [BY_REAL] = {{.name = "*", .emit = emit_by_real},
                     {.name = "/", .emit = emit_by_real, .variant = true}},
        [CALENDAR] =
            {{.name = "*", .kernel = scale_calendar_interval, .never_null = true},
             {.name = "/", .kernel = scale_calendar_interval, .never_null = true, .variant = true}},
    };
    Expr *interval = call->args[interval_index], *number = call->args[1 - interval_index];
    const ws_type *type = number->type;
    if (!type_is_numeric(type) && type->kind != WS_STRING && type->kind != WS_VOID)
        bind_wrong_type(binder, call, 1 - interval_index, "a number");
    int method = interval->type->kind == WS_INTERVAL ? CALENDAR
                 : type_is_integral(type)            ? BY_INTEGRAL
                 : type->kind == WS_DECIMAL          ? BY_DECIMAL
                                                     : BY_REAL;
    if (method >= BY_REAL)
        number = bind_cast_in_mode(binder, number, TYPE(DOUBLE), call->mode);
    return BIND_STEP(binder, call, &overloads[method][divides], &simple_types[interval->type->kind],
                     interval, number);
}

static Expr *bind_multiply(Binder *binder, Expr *call) {
    int index = type_is_interval(call->args[0]->type) ? 0 : 1;
    return type_is_interval(call->args[index]->type) ? bind_scaling(binder, call, index, false)
                                                     : nullptr;
}

static Expr *bind_divide(Binder *binder, Expr *call) {
    return type_is_interval(call->args[0]->type) ? bind_scaling(binder, call, 0, true) : nullptr;
}

static Lanes emit_div(Ir *ir, const Expr *call, const Lanes *args) {
    Int quotient = int_divide(ir, args[0].integer, args[1].integer);
    return ir_reject(ir, call, lanes_integer(ir, call->type, quotient),
                     INT_IS(EQ, args[1].integer, 0), "DIVIDE_BY_ZERO",
                     "An interval was divided by an empty interval.");
}

static Expr *bind_unchanged(Binder *, Expr *call) {
    return call->args[0];
}

const Function interval_functions[] = {
    {.name = "*", .signature = "any, any -> ?", .bind = bind_multiply},
    {.name = "try_multiply", .signature = "any, any -> ?", .bind = bind_multiply, .is_try = true},
    {.name = "/", .signature = "any, any -> ?", .bind = bind_divide},
    {.name = "try_divide", .signature = "any, any -> ?", .bind = bind_divide, .is_try = true},
    {.name = "div",
     .signature = "year_month, year_month -> bigint",
     .emit = emit_div,
     .nulls = NULLS_OF_DIVISION},
    {.name = "div",
     .signature = "day_time, day_time -> bigint",
     .emit = emit_div,
     .nulls = NULLS_OF_DIVISION},
    {.name = "negative", .signature = "year_month -> $1", .emit = emit_negative},
    {.name = "negative", .signature = "day_time -> $1", .emit = emit_negative},
    {.name = "negative", .signature = "interval -> $1", .emit = emit_negative},
    {.name = "positive", .signature = "year_month -> $1", .bind = bind_unchanged},
    {.name = "positive", .signature = "day_time -> $1", .bind = bind_unchanged},
    {.name = "positive", .signature = "interval -> $1", .bind = bind_unchanged},
    {.name = "abs", .signature = "year_month -> $1", .emit = emit_abs},
    {.name = "abs", .signature = "day_time -> $1", .emit = emit_abs},
    {.name = "sign", .signature = "year_month -> double", .emit = emit_sign},
    {.name = "sign", .signature = "day_time -> double", .emit = emit_sign},
    {},
};
