/* Formats a number as string fragments: its sign, integer part, point and fraction. */
#include "functions/conversion/numerals.h"

#include "functions/conversion/fragments.h"
#include "functions/decimal/shortest.h"
#include "functions/decimal/wide.h"
#include "ir/values/digits.h"
#include "value/number_text.h"

/* A number written out with a point. */
typedef struct Numeral {
    Mask is_negative;
    Int whole;
    Lanes fraction; /* has no type if there is no point */
    Mask needs_kernel;
} Numeral;

static Int emit_power_of_ten(Ir *ir, int exponent) {
    return int_constant(ir, (int64_t)powers_of_ten[exponent]);
}

static Numeral split_decimal(Ir *ir, Lanes decimal, bool may_have_exponent) {
    int scale = decimal.type->scale;
    Wide number = wide_from_lanes(ir, decimal);
    Numeral numeral = {wide_is_negative(ir, number), .needs_kernel = mask_constant(ir, false)};
    Int128 smallest =
        may_have_exponent && scale > MAX_PLAIN_SCALE ? powers_of_ten[scale - MAX_PLAIN_SCALE] : 0;
    Wide magnitude = wide_abs(ir, number);
    magnitude = wide_within(ir, magnitude, smallest, magnitude.max, &numeral.needs_kernel);
    Wide whole = wide_shift_point(ir, magnitude, -scale, ROUND_DOWN, &numeral.needs_kernel);
    numeral.whole = wide_within(ir, whole, 0, INT64_MAX, &numeral.needs_kernel).low;
    Int unit = emit_power_of_ten(ir, scale);
    Int fraction = int_subtract(ir, magnitude.low, int_multiply(ir, numeral.whole, unit));
    if (scale)
        numeral.fraction = digits_unsigned(ir, int_assume(ir, fraction, 0, unit.max - 1), scale);
    return numeral;
}

/* Of up to 15, for a number below 2^52. */
static Int count_trailing_zeros(Ir *ir, Int number) {
    Int count = int_constant(ir, 0);
    for (int step = 8; step > 0; step /= 2) {
        Int quotient = int_divide(ir, number, emit_power_of_ten(ir, step));
        Mask is_exact = int_compare(
            ir, LLVMIntEQ, int_multiply(ir, quotient, emit_power_of_ten(ir, step)), number);
        number = int_select(ir, is_exact, quotient, number);
        count = int_select(ir, is_exact, INT_BY(add, count, step), count);
    }
    return count;
}

/* The last `places` digits without their trailing zeros, or else "0". */
static Lanes emit_fraction_text(Ir *ir, Int digits, Int places) {
    Int head = INT_BY(divide, digits, 100), tail = INT_BY(remainder, digits, 100);
    Int zeros = int_select(ir, INT_IS(EQ, tail, 0), INT_BY(add, count_trailing_zeros(ir, head), 2),
                           int_from_mask(ir, INT_IS(EQ, INT_BY(remainder, tail, 10), 0)));
    Lanes text = lanes_materialize(ir, digits_unsigned(ir, digits, (int)places.max));
    text.address = int_add(ir, text.address, int_subtract(ir, text.size, places));
    text.size = int_select(ir, INT_IS(EQ, digits, 0), int_constant(ir, 1),
                           INT_BY(max, int_subtract(ir, places, zeros), 1));
    text.constant = nullptr;
    return text;
}

static Numeral split_real(Ir *ir, Lanes real) {
    Shortest number = emit_shortest_decimal(ir, real.real);
    return (Numeral){number.is_negative, number.whole,
                     emit_fraction_text(ir, number.digits, number.places), number.needs_kernel};
}

static Lanes emit_constant_text(Ir *ir, const char *text) {
    return lanes_constant(ir, TYPE(STRING), value_bytes(bytes_of(text)));
}

/* The kernel's text replaces the integer part, so that it costs no fragment of its own. */
static Lanes emit_numeral_text(Ir *ir, const Expr *call, const Lanes *args, Numeral numeral) {
    Mask is_done = mask_not(ir, numeral.needs_kernel);
    Lanes whole = digits_unsigned(ir, numeral.whole, 1);
    if (!mask_is_none(numeral.needs_kernel))
        whole = ir_patch_with_kernel(ir, call, lanes_materialize(ir, whole), numeral.needs_kernel,
                                     call->function->kernel, args);
    whole.is_ascii = true;
    whole.size = int_assume(ir, whole.size, 0, NUMBER_TEXT_SIZE);
    Fragments fragments = fragments_start(ir);
    fragments_add_text(&fragments, bytes_of("-"), mask_and(ir, numeral.is_negative, is_done));
    fragments_add(&fragments, whole, mask_constant(ir, true));
    if (numeral.fraction.type) {
        fragments_add_text(&fragments, bytes_of("."), is_done);
        fragments_add(&fragments, numeral.fraction, is_done);
    }
    return fragments_finish(&fragments);
}

Lanes emit_numeral(Ir *ir, const Expr *call, const Lanes *args) {
    const ws_type *type = args[0].type;
    Value known;
    if (ir->is_unoptimized || lanes_as_constant(ir, args[0], &known) ||
        type->scale > MAX_LONG_PRECISION)
        return ir_call_kernel(ir, call, call->function->kernel, args);
    if (type->kind == WS_BOOLEAN)
        return lanes_select(ir, args[0].truth, emit_constant_text(ir, "true"),
                            emit_constant_text(ir, "false"));
    if (type_is_integral(type))
        return digits_signed(ir, args[0].integer);
    return emit_numeral_text(ir, call, args,
                             type_is_real(type)
                                 ? split_real(ir, args[0])
                                 : split_decimal(ir, args[0], call->mode == MODE_LEGACY));
}
