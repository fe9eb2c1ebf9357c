/* Casts among booleans, integers, floats and doubles. */
#include "functions/math/math.h"
#include "value/print.h"

#include <math.h>

Int real_to_int_saturating(Ir *ir, LLVMValueRef real, int bits) {
    int64_t max = INT64_MAX >> (64 - bits), min = -max - 1;
    double limit = ldexp(1, bits - 1);
    real = real_replace(ir, real, real_is_nan(ir, real), 0);
    real = real_replace(ir, real, REAL_IS(OLT, real, -limit), -limit);
    return int_select(ir, REAL_IS(OGE, real, limit), int_constant(ir, max),
                      int_from_real(ir, real, min, max));
}

static Value report_overflow(Call *call, const Value *args) {
    Buffer text = {.cx = call->cx};
    print_value(&text, call_arg_type(call, 0), args[0], PRINT_CAST, nullptr);
    call_fail(call, "CAST_OVERFLOW",
              "The value %s does not fit the type %s. Use try_cast to get NULL instead.",
              buffer_string(&text), type_name(call->cx, call->expr->type));
}

static Lanes reject_overflow(Ir *ir, const Expr *call, const Lanes *args, Int number,
                             Mask overflow) {
    Lanes result = lanes_integer(ir, call->type, number);
    if (call->mode != MODE_ANSI)
        return lanes_or_null(ir, result, overflow);
    if (!mask_is_none(overflow)) {
        MaskScope *scope = ir_if_any(ir, overflow, true);
        ir_call_kernel(ir, call, report_overflow, args);
        ir_close(ir, scope);
    }
    return result;
}

static Lanes integer_to_integer(Ir *ir, const Expr *call, const Lanes *args) {
    Int number = args[0].integer;
    if (call->mode == MODE_LEGACY)
        return lanes_integer(ir, call->type, int_wrap(ir, number, integral_bits(call->type)));
    int64_t min, max;
    type_bounds(call->type, &min, &max);
    return reject_overflow(ir, call, args, number, int_outside(ir, number, min, max));
}

static Lanes real_to_integer(Ir *ir, const Expr *call, const Lanes *args) {
    LLVMValueRef real = real_convert(ir, args[0].real, ir->f64);
    int bits = integral_bits(call->type);
    if (call->mode == MODE_LEGACY) {
        Int number = real_to_int_saturating(ir, real, bits == 64 ? 64 : 32);
        return lanes_integer(ir, call->type, int_wrap(ir, number, bits));
    }
    /* Spark compares as doubles, in which the largest bigint is 2^63. */
    if (bits == 64)
        return reject_overflow(ir, call, args, real_to_int_saturating(ir, real, bits),
                               REAL_IS(UGT, real_abs(ir, real), 0x1p63));
    int64_t min, max;
    type_bounds(call->type, &min, &max);
    Mask overflow =
        mask_or(ir, REAL_IS(ULE, real, (double)min - 1), REAL_IS(OGE, real, (double)max + 1));
    return reject_overflow(ir, call, args, int_from_real(ir, real, min, max), overflow);
}

static Lanes integer_to_real(Ir *ir, const Expr *call, const Lanes *args) {
    return lanes_real(ir, int_to_real(ir, args[0].integer, real_element(ir, call->type)));
}

static Lanes real_to_real(Ir *ir, const Expr *call, const Lanes *args) {
    return lanes_real(ir, real_convert(ir, args[0].real, real_element(ir, call->type)));
}

static Lanes boolean_to_integer(Ir *ir, const Expr *call, const Lanes *args) {
    return lanes_integer(ir, call->type, int_from_mask(ir, args[0].truth));
}

static Lanes boolean_to_real(Ir *ir, const Expr *call, const Lanes *args) {
    return lanes_real(
        ir, int_to_real(ir, int_from_mask(ir, args[0].truth), real_element(ir, call->type)));
}

static Lanes integer_to_boolean(Ir *ir, const Expr *, const Lanes *args) {
    return lanes_boolean(ir, INT_IS(NE, args[0].integer, 0));
}

static Lanes real_to_boolean(Ir *ir, const Expr *, const Lanes *args) {
    return lanes_boolean(ir, REAL_IS(UNE, args[0].real, 0));
}

const Function number_cast_functions[] = {
    {.name = "cast", .signature = "integral -> integral", .emit = integer_to_integer},
    {.name = "cast", .signature = "integral -> real", .emit = integer_to_real},
    {.name = "cast", .signature = "integral -> boolean", .emit = integer_to_boolean},
    {.name = "cast", .signature = "real -> integral", .emit = real_to_integer},
    {.name = "cast", .signature = "real -> real", .emit = real_to_real},
    {.name = "cast", .signature = "real -> boolean", .emit = real_to_boolean},
    {.name = "cast", .signature = "boolean -> integral", .emit = boolean_to_integer},
    {.name = "cast", .signature = "boolean -> real", .emit = boolean_to_real},
    {},
};
