/* The angle is reduced modulo pi / 2, and the remainder goes into fdlibm's polynomials. */
#include "functions/math/sine.h"

#include "functions/real.h"
#include "ir/builder/control.h"

#include <math.h>

/* Adding this rounds a number to a whole one, which the lowest bits of the sum then hold. */
constexpr double ROUNDER = 0x1.8p52;

/* What pi / 2 has beyond M_PI_2. */
constexpr double QUARTER_TURN_LOW = 0x1.1a62633145c07p-54;

/* The angle quarters * pi / 2 + rest + tail. Only the low bits of `quarters` count. */
typedef struct Angle {
    Int quarters;
    LLVMValueRef rest, tail;
} Angle;

static LLVMValueRef emit_fma(Ir *ir, LLVMValueRef a, LLVMValueRef b, LLVMValueRef addend) {
    return IR_INTRINSIC(ir, "llvm.fma", a, b, addend);
}

static LLVMValueRef emit_fma_by(Ir *ir, LLVMValueRef a, double factor, LLVMValueRef addend) {
    return emit_fma(ir, a, ir_like_real(ir, a, factor), addend);
}

static Angle reduce_angle(Ir *ir, LLVMValueRef x) {
    LLVMValueRef rounded = emit_fma_by(ir, x, M_2_PI, ir_like_real(ir, x, ROUNDER));
    LLVMValueRef quarters = REAL_BY(FSub, rounded, ROUNDER);
    LLVMValueRef exact = emit_fma_by(ir, quarters, -M_PI_2, x);
    LLVMValueRef rest = emit_fma_by(ir, quarters, -QUARTER_TURN_LOW, exact);
    LLVMValueRef tail = emit_fma_by(ir, quarters, -QUARTER_TURN_LOW, IR(FSub, exact, rest));
    return (Angle){int_from_lanes(ir, ir_bitcast(ir, rounded, ir->i64)), rest, tail};
}

/* c[0] + c[1] * z + ... + c[5] * z^5, in pairs that do not wait for each other. */
static LLVMValueRef evaluate_quintic(Ir *ir, LLVMValueRef z, const double c[6]) {
    LLVMValueRef square = IR(FMul, z, z), sum = nullptr;
    for (int i = 4; i >= 0; i -= 2) {
        LLVMValueRef pair = emit_fma_by(ir, z, c[i + 1], ir_like_real(ir, z, c[i]));
        sum = sum ? emit_fma(ir, sum, square, pair) : pair;
    }
    return sum;
}

static LLVMValueRef emit_reduced_sine(Ir *ir, Angle angle, LLVMValueRef z,
                                      LLVMValueRef rough_cosine) {
    static const double coefficients[] = {-0x1.5555555555549p-3,  0x1.111111110f8a6p-7,
                                          -0x1.a01a019c161d5p-13, 0x1.71de357b1fe7dp-19,
                                          -0x1.ae5e68a2b9cebp-26, 0x1.5d93a5acfd57cp-33};
    /* The cube's rounding errors would otherwise be most of the result's. */
    LLVMValueRef r = angle.rest, cube = IR(FMul, z, r);
    LLVMValueRef cube_error =
        emit_fma(ir, emit_fma(ir, r, r, IR(FNeg, z)), r, emit_fma(ir, z, r, IR(FNeg, cube)));
    LLVMValueRef small =
        emit_fma_by(ir, cube_error, coefficients[0], IR(FMul, angle.tail, rough_cosine));
    return IR(FAdd, r, emit_fma(ir, cube, evaluate_quintic(ir, z, coefficients), small));
}

static LLVMValueRef emit_reduced_cosine(Ir *ir, Angle angle, LLVMValueRef z,
                                        LLVMValueRef rough_cosine) {
    static const double coefficients[] = {0x1.555555555554cp-5,  -0x1.6c16c16c15177p-10,
                                          0x1.a01a019cb159p-16,  -0x1.27e4f809c52adp-22,
                                          0x1.1ee9ebdb4b1c4p-29, -0x1.8fae9be8838d4p-37};
    LLVMValueRef r = angle.rest, dropped = IR(FSub, ir_like_real(ir, z, 1), rough_cosine);
    LLVMValueRef small = emit_fma(ir, REAL_BY(FMul, r, -0.5), r, dropped);
    small = emit_fma(ir, IR(FNeg, r), angle.tail, small);
    return IR(FAdd, rough_cosine,
              emit_fma(ir, IR(FMul, z, z), evaluate_quintic(ir, z, coefficients), small));
}

static LLVMValueRef emit_sine(Ir *ir, Angle angle) {
    LLVMValueRef z = IR(FMul, angle.rest, angle.rest);
    LLVMValueRef rough_cosine = emit_fma_by(ir, z, -0.5, ir_like_real(ir, z, 1));
    LLVMValueRef sine = emit_reduced_sine(ir, angle, z, rough_cosine);
    LLVMValueRef cosine = emit_reduced_cosine(ir, angle, z, rough_cosine);
    LLVMValueRef size = ir_select(ir, INT_IS(NE, INT_BY(and, angle.quarters, 1), 0), cosine, sine);
    return ir_select(ir, INT_IS(NE, INT_BY(and, angle.quarters, 2), 0), IR(FNeg, size), size);
}

LLVMValueRef emit_sine_or_cosine(Ir *ir, SleefFunction function, LLVMValueRef x) {
    if (ir->math_isa == ISA_BASELINE)
        return sleef_call(ir, function, x, nullptr);
    Angle angle = reduce_angle(ir, x);
    angle.quarters = INT_BY(add, angle.quarters, function == SLEEF_COS);
    LLVMValueRef result = emit_sine(ir, angle);
    if (function == SLEEF_SIN)
        result = ir_select(ir, REAL_IS(OEQ, x, 0), x, result);

    /* Two words of pi are too few for a huge angle, or one that is very near a multiple of pi /
     * 2. */
    LLVMValueRef size = real_abs(ir, x);
    Mask cancels = IR(FCmp, LLVMRealOLT, real_abs(ir, angle.rest), REAL_BY(FMul, size, 0x1p-48));
    Mask needs_fallback = mask_or(ir, cancels, REAL_IS(UGE, size, 0x1p36));
    LLVMValueRef variable = ir_variable(ir, result);
    MaskScope *hard = ir_if_any(ir, needs_fallback, true);
    ir_store(ir, ir_select(ir, needs_fallback, sleef_call(ir, function, x, nullptr), result),
             variable);
    ir_close(ir, hard);
    return ir_read(ir, variable);
}
