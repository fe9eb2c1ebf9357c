/* Rounding of integers, floats and doubles, and sign, factorial and width_bucket. */
#include "functions/math/math.h"
#include "value/decimal.h"

#include <math.h>

enum {
    MAX_EXACT_POWER = 22, /* of ten, in a double */
    MAX_BIGINT_DIGITS = 19,
    MAX_FACTORIAL = 20,
};

static Expr *bind_floor_or_ceiling(Binder *binder, Expr *call) {
    if (type_is_real(call->args[0]->type))
        call->args[0] = bind_cast(binder, call->args[0], TYPE(DOUBLE));
    return bind_unless_decimal(binder, call);
}

static Lanes emit_floor_or_ceiling(Ir *ir, const Expr *call, const Lanes *args) {
    if (type_is_integral(args[0].type))
        return lanes_integer(ir, call->type, args[0].integer);
    const char *intrinsic = call->function->variant == ROUND_FLOOR ? "llvm.floor" : "llvm.ceil";
    LLVMValueRef whole = IR_INTRINSIC(ir, intrinsic, args[0].real);
    return lanes_integer(ir, call->type, real_to_int_saturating(ir, whole, 64));
}

static Lanes emit_rint(Ir *ir, const Expr *, const Lanes *args) {
    return lanes_real(ir, IR_INTRINSIC(ir, "llvm.rint", args[0].real));
}

static Lanes emit_sign(Ir *ir, const Expr *, const Lanes *args) {
    LLVMValueRef x = args[0].real;
    return lanes_real(
        ir, real_replace(ir, real_replace(ir, x, REAL_IS(OGT, x, 0), 1), REAL_IS(OLT, x, 0), -1));
}

/* round and bround */

static Lanes round_integer(Ir *ir, const Expr *call, Int number, int64_t digits) {
    if (digits > MAX_BIGINT_DIGITS)
        return lanes_integer(ir, call->type, int_constant(ir, 0));
    /* 10^19 is no bigint: rounding to it overflows, or wraps as this cast does. */
    bool unit_fits = digits < MAX_BIGINT_DIGITS;
    int64_t unit = (int64_t)powers_of_ten[digits];
    Int units = unit_fits ? INT_BY(divide, number, unit) : int_constant(ir, 0);
    Int rest = unit_fits ? INT_BY(remainder, number, unit) : number;

    /* The largest remainder that is dropped. */
    Int limit = int_constant(ir, (int64_t)(powers_of_ten[digits] / 2));
    limit = int_subtract(ir, limit,
                         call->function->variant == ROUND_HALF_UP ? int_constant(ir, 1)
                                                                  : INT_BY(and, units, 1));
    Mask up = int_compare(ir, LLVMIntSGT, rest, limit);
    Mask down = int_compare(ir, LLVMIntSLT, rest, int_negate(ir, limit));
    Int step = int_select(ir, up, int_constant(ir, unit),
                          int_select(ir, down, int_constant(ir, -unit), int_constant(ir, 0)));

    Mask overflow = unit_fits ? mask_constant(ir, false) : mask_or(ir, up, down);
    Int result = add_in_mode(ir, call, INT_BY(multiply, units, unit), step, &overflow);
    return fit_integer(ir, call, result, overflow, "ARITHMETIC_OVERFLOW");
}

/* Spark rounds the decimal number that it would print for the double. */
static Value round_kernel(Call *call, const Value *args) {
    if (!isfinite(args[0].real))
        return args[0];
    Decimal number = decimal_from_double(args[0].real);
    int64_t scale = args[1].integer;
    if (scale < number.scale) {
        number.unscaled = decimal_drop_digits(number.unscaled, number.scale - scale,
                                              call->expr->function->variant);
        number.scale = number.unscaled ? (int)scale : 0;
    }
    return value_real(call->expr->type->kind == WS_FLOAT ? decimal_to_float(number)
                                                         : decimal_to_double(number));
}

/* x * 10^exponent, rounded once. */
static LLVMValueRef times_power_of_ten(Ir *ir, LLVMValueRef x, int64_t exponent) {
    if (exponent == 0)
        return x;
    return exponent > 0 ? REAL_BY(FMul, x, (double)powers_of_ten[exponent])
                        : REAL_BY(FDiv, x, (double)powers_of_ten[-exponent]);
}

/* A tie such as 2.675 is the text of its nearest double as long as it has at most 15 digits. So
 * comparing with that double tells on which side of the tie a number's text lies. */
static Lanes round_real(Ir *ir, const Expr *call, const Lanes *args, int64_t scale) {
    if (scale < -MAX_EXACT_POWER || scale > MAX_EXACT_POWER)
        return ir_call_kernel(ir, call, round_kernel, args);
    LLVMValueRef x = real_convert(ir, args[0].real, ir->f64), size = real_abs(ir, x);
    LLVMValueRef below = IR_INTRINSIC(ir, "llvm.floor", times_power_of_ten(ir, size, scale));
    LLVMValueRef middle = REAL_BY(FAdd, below, 0.5), tie = times_power_of_ten(ir, middle, -scale);
    LLVMValueRef units =
        ir_select(ir, IR(FCmp, LLVMRealOLT, size, tie), below, REAL_BY(FAdd, below, 1));
    if (call->function->variant == ROUND_HALF_EVEN)
        units = ir_select(ir, IR(FCmp, LLVMRealOEQ, size, tie),
                          IR_INTRINSIC(ir, "llvm.rint", middle), units);

    /* A decimal has no negative zero, and adding zero removes it. */
    LLVMValueRef result =
        IR_INTRINSIC(ir, "llvm.copysign", times_power_of_ten(ir, units, -scale), x);
    result = REAL_BY(FAdd, result, 0);
    Mask needs_fallback = REAL_IS(UGE, below, 1e14);
    if (call->type->kind == WS_FLOAT)
        needs_fallback = mask_or(ir, needs_fallback, real_is_between_floats(ir, result));
    Lanes fast = lanes_real(ir, real_convert(ir, result, real_element(ir, call->type)));
    return ir_patch_with_kernel(ir, call, fast, needs_fallback, round_kernel, args);
}

static Lanes emit_round(Ir *ir, const Expr *call, const Lanes *args) {
    int64_t scale = call->args[1]->literal.integer;
    if (type_is_real(call->type))
        return round_real(ir, call, args, scale);
    return scale >= 0 ? args[0] : round_integer(ir, call, args[0].integer, -scale);
}

/* Others with whole results */

static Lanes emit_factorial(Ir *ir, const Expr *call, const Lanes *args) {
    int64_t *table = NEW_ARRAY(ir->cx, int64_t, MAX_FACTORIAL + 1);
    for (int i = 0; i <= MAX_FACTORIAL; i++)
        table[i] = i ? table[i - 1] * i : 1;
    Int result = int_lookup(ir, table, MAX_FACTORIAL + 1, args[0].integer);
    return lanes_or_null(ir, lanes_integer(ir, call->type, result),
                         int_outside(ir, args[0].integer, 0, MAX_FACTORIAL));
}

static LLVMValueRef as_double(Ir *ir, Lanes number) {
    return type_is_real(number.type) ? number.real : int_to_real(ir, number.integer, ir->f64);
}

static Lanes emit_width_bucket(Ir *ir, const Expr *call, const Lanes *args) {
    LLVMValueRef x = as_double(ir, args[0]), start = as_double(ir, args[1]),
                 end = as_double(ir, args[2]);
    Int count = args[3].integer;
    Mask invalid = mask_or(ir, int_outside(ir, count, 1, INT64_MAX - 1), real_is_nan(ir, x));
    invalid = mask_or(ir, invalid, IR(FCmp, LLVMRealOEQ, start, end));
    invalid = mask_or(ir, invalid, REAL_IS(UEQ, real_abs(ir, start), INFINITY));
    invalid = mask_or(ir, invalid, REAL_IS(UEQ, real_abs(ir, end), INFINITY));

    /* Buckets that run downward are the mirror image of ones that run upward. */
    Mask descends = IR(FCmp, LLVMRealOGT, start, end);
    x = ir_select(ir, descends, IR(FNeg, x), x);
    start = ir_select(ir, descends, IR(FNeg, start), start);
    end = ir_select(ir, descends, IR(FNeg, end), end);

    LLVMValueRef scaled = IR(FMul, int_to_real(ir, count, ir->f64), IR(FSub, x, start));
    Int before = real_to_int_saturating(ir, IR(FDiv, scaled, IR(FSub, end, start)), 64);
    before = int_select(ir, IR(FCmp, LLVMRealOGE, x, end), count, before);
    Int bucket = int_select(ir, IR(FCmp, LLVMRealOLT, x, start), int_constant(ir, 0),
                            INT_BY(add, before, 1));
    return lanes_or_null(ir, lanes_integer(ir, call->type, bucket), invalid);
}

#define TO_BIGINT(rounding)                                                                        \
    .signature = "numeric -> bigint", .bind = bind_floor_or_ceiling,                               \
    .emit = emit_floor_or_ceiling, .variant = (rounding)
#define TO_DIGITS(rounding)                                                                        \
    .signature = "numeric, const int = 0 -> $1", .bind = bind_unless_decimal, .emit = emit_round,  \
    .variant = (rounding)

const Function rounding_functions[] = {
    {.name = "floor",
     TO_BIGINT(ROUND_FLOOR),
     .summary = "Rounds down, to a whole number or to as many decimal places as given.",
     .example = "floor(-7 / 2)"},
    {.name = "ceil",
     TO_BIGINT(ROUND_CEILING),
     .summary = "Rounds up, to a whole number or to as many decimal places as given.",
     .example = "ceil(-7 / 2)"},
    {.name = "ceiling", .alias_of = "ceil"},
    {.name = "round",
     TO_DIGITS(ROUND_HALF_UP),
     .summary =
         "Rounds to a number of decimal places, which may be negative; a half goes away from zero.",
     .example = "round(2.665D, 2)"},
    {.name = "bround",
     TO_DIGITS(ROUND_HALF_EVEN),
     .summary = "As round, but a half goes to the even digit.",
     .example = "bround(2.665D, 2)"},
    {.name = "rint",
     .signature = "double -> double",
     .emit = emit_rint,
     .summary = "The nearest whole double; a half goes to the even one.",
     .example = "rint(6.5)"},
    {.name = "sign",
     .signature = "double -> double",
     .emit = emit_sign,
     .summary = "-1.0, 0.0 or 1.0, as the value is negative, zero or positive.",
     .example = "sign(-7)"},
    {.name = "signum", .alias_of = "sign"},
    {.name = "factorial",
     .signature = "int -> bigint",
     .emit = emit_factorial,
     .summary = "The product of the integers from 1 to n; NULL unless n is from 0 to 20.",
     .example = "factorial(6)"},
    {.name = "width_bucket",
     .signature = "double, double, double, bigint -> bigint",
     .emit = emit_width_bucket,
     .summary = "Which of n equal buckets between two bounds holds the value, from 1; 0 and n + 1 "
                "lie outside.",
     .example = "width_bucket(35, 0, 100, 10)"},
    {.name = "width_bucket",
     .signature = "year_month, year_month, year_month, bigint -> bigint",
     .emit = emit_width_bucket},
    {.name = "width_bucket",
     .signature = "day_time, day_time, day_time, bigint -> bigint",
     .emit = emit_width_bucket},
    {},
};
