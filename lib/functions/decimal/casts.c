/* Casts between decimals and booleans or other numbers, and from strings. */
#include "functions/decimal/result.h"
#include "functions/decimal/shortest.h"
#include "functions/decimal/tables.h"
#include "functions/real.h"
#include "value/number_text.h"

#include <float.h>
#include <math.h>

/* Doubles hold every integer and power of ten up to these, so dividing the two rounds only once. */
constexpr int64_t MAX_EXACT_DOUBLE = INT64_C(1) << 53;
enum { MAX_EXACT_DOUBLE_SCALE = 22 };

enum { MIDPOINT_DIGITS = DBL_DIG - 1 };

static Value reject_out_of_range(Call *call, const Value *args, const char *error_class) {
    /* Describing the value would be most of the cost of a try_cast. */
    if (call->expr->mode != MODE_ANSI)
        return value_null();
    call_fail(call, error_class, "%.200s does not fit %s. Use try_cast to get NULL instead.",
              format_argument(call, args, 0), type_name(call->cx, call->expr->type));
}

static Value rescale_or_reject(Call *call, const Value *args, Decimal number) {
    Int128 result;
    return decimal_rescale(number, call->expr->type, ROUND_HALF_UP, &result)
               ? value_decimal(result)
               : reject_out_of_range(call, args, DECIMAL_OUT_OF_RANGE);
}

static Value from_exact(Call *call, const Value *args) {
    return rescale_or_reject(call, args, get_decimal_argument(call, args, 0));
}

static Lanes emit_from_exact(Ir *ir, const Expr *call, const Lanes *args) {
    const ws_type *from = args[0].type;
    Fallback fallback = fallback_create(ir);
    Wide number = from->kind == WS_DECIMAL   ? wide_from_lanes(ir, args[0])
                  : from->kind == WS_BOOLEAN ? wide_from_int(int_from_mask(ir, args[0].truth))
                                             : wide_from_int(args[0].integer);
    int places = call->type->scale - from->scale;
    /* Checking first often saves the product its second word. */
    if (places > 0)
        number = wide_within_digits(ir, number, call->type->precision - places, &fallback.invalid);
    number = wide_shift_point(ir, number, places, ROUND_HALF_UP, &fallback.needs_kernel);
    return fallback_finish_decimal(ir, call, args, fallback, number);
}

static Value from_real(Call *call, const Value *args) {
    return isfinite(args[0].real) ? rescale_or_reject(call, args, decimal_from_double(args[0].real))
                                  : value_null();
}

/* A midpoint of up to 15 digits is the shortest text of the double nearest to it, so comparing with
 * that double tells on which side the text lies. */
static Wide round_at_midpoint(Ir *ir, LLVMValueRef number, const ws_type *type,
                              Mask *needs_kernel) {
    int64_t limit = (int64_t)powers_of_ten[min64(type->precision, MIDPOINT_DIGITS)];
    LLVMValueRef magnitude = real_abs(ir, number);
    LLVMValueRef unit = ir_like_real(ir, number, (double)powers_of_ten[type->scale]);
    LLVMValueRef below = IR_INTRINSIC(ir, "llvm.floor", IR(FMul, magnitude, unit));
    LLVMValueRef midpoint = IR(FDiv, IR(FAdd, below, ir_like_real(ir, number, 0.5)), unit);
    LLVMValueRef rounded = ir_select(ir, IR(FCmp, LLVMRealOGE, magnitude, midpoint),
                                     IR(FAdd, below, ir_like_real(ir, number, 1)), below);
    *needs_kernel = IR(FCmp, LLVMRealUGE, rounded, ir_like_real(ir, number, (double)limit));
    rounded = IR_INTRINSIC(ir, "llvm.copysign", rounded, number);
    return wide_from_int(int_from_real(ir, rounded, 1 - limit, limit - 1));
}

static Wide round_shortest(Ir *ir, LLVMValueRef number, int scale, Mask *needs_kernel) {
    Shortest text = emit_shortest_decimal(ir, number);
    int count = (int)(text.places.max - text.places.min + 1);
    int64_t *factors = NEW_ARRAY(ir->cx, int64_t, count);
    for (int i = 0; i < count; i++)
        factors[i] = (int64_t)powers_of_ten[count - 1 - i];
    Int factor = int_lookup(ir, factors, count, INT_BY(subtract, text.places, text.places.min));
    *needs_kernel = text.needs_kernel;
    Wide aligned =
        wide_multiply(ir, wide_from_int(text.digits), wide_from_int(factor), needs_kernel);
    Wide rounded =
        wide_shift_point(ir, aligned, scale - text.places.max, ROUND_HALF_UP, needs_kernel);
    return wide_negate_where(ir, text.is_negative, rounded);
}

/* Spark rounds the shortest text of the double. round_at_midpoint is the cheaper method, but at a
 * large scale it covers only small numbers. */
static Lanes emit_from_real(Ir *ir, const Expr *call, const Lanes *args) {
    const ws_type *type = call->type;
    LLVMValueRef number = IR(FPCast, args[0].real, ir_lanes_type(ir, ir->f64));
    Fallback fallback = fallback_create(ir);
    Wide rounded = type->precision > MIDPOINT_DIGITS && type->scale > MIDPOINT_DIGITS / 2
                       ? round_shortest(ir, number, type->scale, &fallback.needs_kernel)
                       : round_at_midpoint(ir, number, type, &fallback.needs_kernel);
    return fallback_finish_decimal(ir, call, args, fallback, rounded);
}

static Value from_string(Call *call, const Value *args) {
    ParsedDecimal number;
    Int128 result;
    if (!decimal_from_text(args[0].bytes, &number))
        return call_reject(call, "CAST_INVALID_INPUT",
                           "'%.*s' is not a decimal. Use try_cast to get NULL instead.",
                           BYTES_ARG(args[0].bytes));
    if (min64(number.precision, WS_MAX_PRECISION) - number.head.scale > WS_MAX_PRECISION)
        return reject_out_of_range(call, args, "NUMERIC_OUT_OF_SUPPORTED_RANGE");
    return parsed_decimal_rescale(&number, call->expr->type, &result)
               ? value_decimal(result)
               : reject_out_of_range(call, args, DECIMAL_OUT_OF_RANGE);
}

static Value to_integer(Call *call, const Value *args) {
    Decimal number = get_decimal_argument(call, args, 0);
    Int128 whole = decimal_drop_digits(number.unscaled, number.scale, ROUND_DOWN);
    int spare_bits = 64 - 8 * type_slot_size(call->expr->type);
    int64_t wrapped = (int64_t)((uint64_t)whole << spare_bits) >> spare_bits;
    return wrapped == whole || call->expr->mode == MODE_LEGACY
               ? value_integer(wrapped)
               : reject_out_of_range(call, args, "CAST_OVERFLOW");
}

static Lanes emit_to_integer(Ir *ir, const Expr *call, const Lanes *args) {
    Fallback fallback = fallback_create(ir);
    Wide whole = wide_shift_point(ir, wide_from_lanes(ir, args[0]), -args[0].type->scale,
                                  ROUND_DOWN, &fallback.needs_kernel);
    int64_t min, max;
    type_bounds(call->type, &min, &max);
    if (call->mode != MODE_LEGACY)
        whole = wide_within(ir, whole, min, max, &fallback.invalid);
    Int wrapped = int_wrap(ir, whole.low, 8 * type_slot_size(call->type));
    return fallback_finish(ir, call, args, fallback, lanes_integer(ir, call->type, wrapped));
}

static Value to_real(Call *call, const Value *args) {
    Decimal number = get_decimal_argument(call, args, 0);
    return value_real(call->expr->type->kind == WS_FLOAT ? decimal_to_float(number)
                                                         : decimal_to_double(number));
}

static Lanes emit_to_real(Ir *ir, const Expr *call, const Lanes *args) {
    int scale = args[0].type->scale;
    if (scale > MAX_EXACT_DOUBLE_SCALE)
        return ir_call_kernel(ir, call, to_real, args);
    Fallback fallback = fallback_create(ir);
    Wide exact = wide_within(ir, wide_from_lanes(ir, args[0]), -MAX_EXACT_DOUBLE, MAX_EXACT_DOUBLE,
                             &fallback.needs_kernel);
    LLVMValueRef number = int_to_real(ir, exact.low, ir->f64);
    number = IR(FDiv, number, ir_like_real(ir, number, (double)powers_of_ten[scale]));
    if (call->type->kind == WS_FLOAT) {
        fallback.needs_kernel =
            mask_or(ir, fallback.needs_kernel, real_is_between_floats(ir, number));
        number = IR(FPTrunc, number, ir_lanes_type(ir, ir->f32));
    }
    return fallback_finish(ir, call, args, fallback, lanes_real(ir, number));
}

static Lanes emit_to_boolean(Ir *ir, const Expr *, const Lanes *args) {
    return lanes_boolean(ir, mask_not(ir, lanes_is_zero(ir, args[0])));
}

#define CAST(from_to) .name = "cast", .signature = (from_to)
#define FROM_EXACT .emit = emit_from_exact, .kernel = from_exact, .never_null = true

const Function decimal_cast_functions[] = {
    {CAST("decimal -> decimal"), FROM_EXACT},
    {CAST("integral -> decimal"), FROM_EXACT},
    {CAST("boolean -> decimal"), FROM_EXACT},
    {CAST("real -> decimal"), .emit = emit_from_real, .kernel = from_real},
    {CAST("string -> decimal"), .kernel = from_string, .never_null = true},
    {CAST("decimal -> integral"), .emit = emit_to_integer, .kernel = to_integer,
     .never_null = true},
    {CAST("decimal -> real"), .emit = emit_to_real, .kernel = to_real, .never_null = true},
    {CAST("decimal -> boolean"), .emit = emit_to_boolean},
    {},
};
