/* Java defines these functions by the algorithms of fdlibm, so the constants, the thresholds and
 * the order of every operation are fixed. Its common branches become selections here. */
#include "functions/math/strict.h"

#include "functions/real.h"
#include "ir/builder/control.h"

#include <math.h>

enum { FRACTION_BITS = 52, EXPONENT_BIAS = 1023 };

/* ln 2 in two parts, the first so short that its product with an exponent is exact. */
static const double ln2_high = 0x1.62e42feep-1, ln2_low = 0x1.a39ef35793c76p-33;

/* c[0] * x + c[1] * x^2 + ..., by Horner's rule. */
static LLVMValueRef evaluate_series(Ir *ir, LLVMValueRef x, const double *c, int count) {
    LLVMValueRef sum = REAL_BY(FMul, x, c[count - 1]);
    for (int i = count - 2; i >= 0; i--)
        sum = IR(FMul, x, REAL_BY(FAdd, sum, c[i]));
    return sum;
}

static LLVMValueRef double_from_bits(Ir *ir, Int bits) {
    return ir_bitcast(ir, int_lanes(ir, bits, ir->i64), ir->f64);
}

static Int get_bits(Ir *ir, LLVMValueRef x) {
    return int_from_lanes(ir, ir_bitcast(ir, x, ir->i64));
}

static LLVMValueRef emit_power_of_two(Ir *ir, Int exponent) {
    return double_from_bits(
        ir, int_shift_left(ir, INT_BY(add, exponent, EXPONENT_BIAS), FRACTION_BITS));
}

/* A positive number as significand * 2^exponent. */
typedef struct Split {
    LLVMValueRef significand;
    LLVMValueRef exponent;
} Split;

/* The significand is at least `lowest`, which is from 0.5 to 1, and less than twice that. */
static Split split_double(Ir *ir, LLVMValueRef x, double lowest) {
    enum { LIFT = 54 };
    LLVMValueRef normal = ir_variable(ir, x);
    LLVMValueRef bias = ir_variable(ir, ir_like_real(ir, x, EXPONENT_BIAS));
    Mask is_subnormal = REAL_IS(OLT, x, 0x1p-1022);
    MaskScope *rare = ir_if_any(ir, is_subnormal, true);
    ir_store(ir, ir_select(ir, is_subnormal, REAL_BY(FMul, x, ldexp(1, LIFT)), x), normal);
    ir_store(ir, real_replace(ir, ir_read(ir, bias), is_subnormal, EXPONENT_BIAS + LIFT), bias);
    ir_close(ir, rare);

    /* The sum carries into the exponent just where the significand would reach twice `lowest`. */
    Int lowest_bits = get_bits(ir, ir_like_real(ir, x, lowest));
    Int sum = int_add(ir, get_bits(ir, ir_read(ir, normal)),
                      int_subtract(ir, get_bits(ir, ir_like_real(ir, x, 1)), lowest_bits));
    Int fraction = INT_BY(and, sum, (INT64_C(1) << FRACTION_BITS) - 1);
    Int exponent = int_shift_right(ir, int_assume(ir, sum, 0, INT64_MAX), FRACTION_BITS);
    return (Split){double_from_bits(ir, int_add(ir, fraction, lowest_bits)),
                   IR(FSub, int_to_real(ir, exponent, ir->f64), ir_read(ir, bias))};
}

static LLVMValueRef keep_unless_finite(Ir *ir, LLVMValueRef x, LLVMValueRef result) {
    return ir_select(ir, REAL_IS(OLT, x, INFINITY), result, x);
}

LLVMValueRef strict_log(Ir *ir, LLVMValueRef x) {
    static const double even[] = {0x1.999999997fa04p-2, 0x1.c71c51d8e78afp-3, 0x1.39a09d078c69fp-3};
    static const double odd[] = {0x1.2492494229359p-2, 0x1.7466496cb03dep-3, 0x1.2f112df3e5244p-3};
    Split parts = split_double(ir, x, 0x1.6a09cp-1);
    LLVMValueRef m = parts.significand, f = REAL_BY(FSub, m, 1);
    LLVMValueRef low = REAL_BY(FMul, parts.exponent, ln2_low);

    LLVMValueRef s = IR(FDiv, f, REAL_BY(FAdd, f, 2)), z = IR(FMul, s, s), w = IR(FMul, z, z);
    LLVMValueRef r = IR(
        FMul, z, REAL_BY(FAdd, evaluate_series(ir, w, odd, COUNT_OF(odd)), 0x1.5555555555593p-1));
    r = IR(FAdd, r, evaluate_series(ir, w, even, COUNT_OF(even)));

    /* f - log(1 + f), less `low`, has one formula for most f, one for the ends and one near 0. */
    LLVMValueRef square = IR(FMul, f, f), half_square = REAL_BY(FMul, square, 0.5);
    LLVMValueRef excess = IR(FSub, IR(FMul, s, IR(FSub, f, r)), low);
    LLVMValueRef at_ends =
        IR(FSub, half_square, IR(FAdd, IR(FMul, s, IR(FAdd, half_square, r)), low));
    Mask is_end = mask_or(ir, REAL_IS(OGE, m, 0x1.6147ap0), REAL_IS(OLT, m, 0x1.6b852p-1));
    excess = ir_select(ir, is_end, at_ends, excess);
    LLVMValueRef high = REAL_BY(FMul, parts.exponent, ln2_high);
    LLVMValueRef result = ir_variable(ir, IR(FSub, high, IR(FSub, excess, f)));

    MaskScope *rare =
        ir_if_any(ir, mask_or(ir, REAL_IS(OLE, square, 0x1p-40), REAL_IS(UGE, x, INFINITY)), true);
    LLVMValueRef factor = REAL_BY(FAdd, REAL_BY(FMul, f, -1.0 / 3), 0.5);
    Mask is_tiny = mask_and(ir, REAL_IS(OGE, f, -0x1p-20), REAL_IS(OLT, f, 0x1p-20));
    excess = ir_select(ir, is_tiny, IR(FSub, IR(FMul, square, factor), low), excess);
    ir_store(ir, keep_unless_finite(ir, x, IR(FSub, high, IR(FSub, excess, f))), result);
    ir_close(ir, rare);
    return ir_read(ir, result);
}

LLVMValueRef strict_log10(Ir *ir, LLVMValueRef x) {
    /* Below 1 the significand is from 0.5 to 1, so that both terms have the same sign. */
    Split parts = split_double(ir, x, 1);
    Mask is_small = REAL_IS(OLT, x, 1);
    LLVMValueRef m =
        ir_select(ir, is_small, REAL_BY(FMul, parts.significand, 0.5), parts.significand);
    LLVMValueRef exponent =
        ir_select(ir, is_small, REAL_BY(FAdd, parts.exponent, 1), parts.exponent);
    LLVMValueRef log = strict_log(ir, m);
    LLVMValueRef low = IR(FAdd, REAL_BY(FMul, exponent, 0x1.9fef311f12b36p-42),
                          REAL_BY(FMul, log, 0x1.bcb7b1526e50ep-2));
    return keep_unless_finite(ir, x, IR(FAdd, low, REAL_BY(FMul, exponent, 0x1.34413509f6p-2)));
}

/* y * 2^k, where 2^k itself may be out of range. Only the second product can round. */
static LLVMValueRef exp_at_extremes(Ir *ir, LLVMValueRef x, LLVMValueRef y, Int k) {
    Int half = int_shift_right(ir, k, 1);
    y = IR(FMul, IR(FMul, y, emit_power_of_two(ir, half)),
           emit_power_of_two(ir, int_subtract(ir, k, half)));
    y = real_replace(ir, y, REAL_IS(OGT, x, 710), INFINITY);
    y = real_replace(ir, y, REAL_IS(OLT, x, -746), 0);
    return ir_select(ir, REAL_IS(OLT, real_abs(ir, x), 0x1p-28), REAL_BY(FAdd, x, 1), y);
}

LLVMValueRef strict_exp(Ir *ir, LLVMValueRef x) {
    static const double coefficients[] = {0x1.555555555553ep-3, -0x1.6c16c16bebd93p-9,
                                          0x1.1566aaf25de2cp-14, -0x1.bbd41c5d26bf1p-20,
                                          0x1.6376972bea4dp-25};
    LLVMValueRef size = real_abs(ir, x);

    /* x = k ln 2 + r, where r = high - low. */
    LLVMValueRef half = IR_INTRINSIC(ir, "llvm.copysign", ir_like_real(ir, x, 0.5), x);
    LLVMValueRef ratio = IR(FAdd, REAL_BY(FMul, x, 0x1.71547652b82fep0), half);
    LLVMValueRef multiple = real_replace(ir, IR_INTRINSIC(ir, "llvm.trunc", ratio),
                                         REAL_IS(ULT, size, 0x1.62e43p-2), 0);
    LLVMValueRef high = IR(FSub, x, REAL_BY(FMul, multiple, ln2_high)),
                 low = REAL_BY(FMul, multiple, ln2_low);
    LLVMValueRef r = IR(FSub, high, low), one = ir_like_real(ir, x, 1);

    LLVMValueRef c =
        IR(FSub, r, evaluate_series(ir, IR(FMul, r, r), coefficients, COUNT_OF(coefficients)));
    LLVMValueRef curve = IR(FDiv, IR(FMul, r, c), IR(FSub, ir_like_real(ir, x, 2), c));
    LLVMValueRef y = IR(FSub, one, IR(FSub, IR(FSub, low, curve), high));

    Int k = int_nearest(ir, multiple);
    LLVMValueRef result = ir_variable(ir, IR(FMul, y, emit_power_of_two(ir, k)));
    Mask is_extreme = mask_or(ir, REAL_IS(OGT, size, 708), REAL_IS(OLT, size, 0x1p-28));
    MaskScope *rare = ir_if_any(ir, is_extreme, true);
    ir_store(ir, exp_at_extremes(ir, x, y, k), result);
    ir_close(ir, rare);
    return ir_read(ir, result);
}
