/* Finds the shortest digits that identify a float or a double, without a branch. */
#include "functions/decimal/shortest.h"

#include "functions/real.h"
#include "value/number_text.h"

#include <float.h>

typedef struct RealFormat {
    int bits;
    int safe_digits; /* no two numbers this short round to the same float */
    int max_digits;  /* enough to tell every float from its neighbours */
} RealFormat;

/* A positive number times the power of ten that gives it `max_digits` before the point. */
typedef struct Scaled {
    LLVMValueRef factor;
    Int places; /* the factor's zeros */
} Scaled;

enum { MIN_PLAIN_EXPONENT = -3, MAX_PLAIN_EXPONENT = 6 };

static Scaled find_scale(Ir *ir, LLVMValueRef magnitude, RealFormat format) {
    int places = format.max_digits - 1 - MIN_PLAIN_EXPONENT;
    Scaled scaled = {ir_like_real(ir, magnitude, (double)powers_of_ten[places]),
                     int_constant(ir, places)};
    for (int step = 1; step <= MAX_PLAIN_EXPONENT - MIN_PLAIN_EXPONENT; step++) {
        /* The doubles nearest to 0.01 and 0.1 are above them, so these tests are exact. */
        double decade = (double)powers_of_ten[step] / (double)powers_of_ten[-MIN_PLAIN_EXPONENT];
        Mask reaches = REAL_IS(OGE, magnitude, decade);
        double factor = (double)powers_of_ten[places - step];
        scaled.factor = ir_select(ir, reaches, ir_like_real(ir, magnitude, factor), scaled.factor);
        scaled.places = int_select(ir, reaches, int_constant(ir, places - step), scaled.places);
    }
    return scaled;
}

static LLVMValueRef emit_half_ulp(Ir *ir, LLVMValueRef magnitude, RealFormat format) {
    const int64_t exponent_bits = INT64_C(0x7FF) << (DBL_MANT_DIG - 1);
    LLVMValueRef bits = ir_bitcast(ir, magnitude, ir->i64);
    LLVMValueRef binade = ir_bitcast(ir, IR(And, bits, ir_like(ir, bits, exponent_bits)), ir->f64);
    return IR(FMul, binade, ir_like_real(ir, binade, 1 / (double)(INT64_C(1) << format.bits)));
}

/* Of the multiples of 1, 10, 100 and so on that are nearest to the scaled number, the roundest that
 * still reads back as it. Between 0.001 and 10^7 every step is exact: a fused multiply-add recovers
 * the product's rounding error, and the last few digits fit a double together with that. */
static Int emit_shortest_digits(Ir *ir, LLVMValueRef magnitude, Scaled scaled, RealFormat format) {
    int loose_digits = format.max_digits - format.safe_digits;
    LLVMValueRef product = IR(FMul, magnitude, scaled.factor);
    LLVMValueRef error = IR_INTRINSIC(ir, "llvm.fma", magnitude, scaled.factor, IR(FNeg, product));
    LLVMValueRef truncated = IR_INTRINSIC(ir, "llvm.trunc", product);
    Int digits = int_from_real(ir, truncated, 0, (int64_t)powers_of_ten[format.max_digits]);
    Int loose = INT_BY(remainder, digits, (int64_t)powers_of_ten[loose_digits]);
    LLVMValueRef tail =
        IR(FAdd, int_to_real(ir, loose, ir->f64), IR(FAdd, IR(FSub, product, truncated), error));
    LLVMValueRef reach = IR(FMul, emit_half_ulp(ir, magnitude, format), scaled.factor);
    LLVMValueRef best = IR_INTRINSIC(ir, "llvm.rint", tail);
    for (int zeros = 1; zeros <= loose_digits; zeros++) {
        LLVMValueRef unit = ir_like_real(ir, tail, (double)powers_of_ten[zeros]);
        LLVMValueRef nearest = IR(FMul, IR_INTRINSIC(ir, "llvm.rint", IR(FDiv, tail, unit)), unit);
        LLVMValueRef distance = real_abs(ir, IR(FSub, nearest, tail));
        best = ir_select(ir, IR(FCmp, LLVMRealOLT, distance, reach), nearest, best);
    }
    int64_t limit = 2 * (int64_t)powers_of_ten[loose_digits];
    return int_add(ir, int_subtract(ir, digits, loose), int_from_real(ir, best, -limit, limit));
}

Shortest emit_shortest_decimal(Ir *ir, LLVMValueRef real) {
    RealFormat format = ir_element_type(real) == ir->f32
                            ? (RealFormat){FLT_MANT_DIG, FLT_DIG, FLT_DECIMAL_DIG}
                            : (RealFormat){DBL_MANT_DIG, DBL_DIG, DBL_DECIMAL_DIG};
    LLVMValueRef number = IR(FPCast, real, ir_lanes_type(ir, ir->f64));
    LLVMValueRef magnitude = real_abs(ir, number);
    LLVMValueRef zero = ir_like_real(ir, number, 0);
    Mask is_small =
        mask_and(ir, IR(FCmp, LLVMRealOGT, magnitude, zero),
                 IR(FCmp, LLVMRealOLT, magnitude, ir_like_real(ir, number, MIN_PLAIN_REAL)));
    Mask is_large = IR(FCmp, LLVMRealUGE, magnitude, ir_like_real(ir, number, MAX_PLAIN_REAL));
    Mask needs_kernel = mask_or(ir, is_small, is_large);
    magnitude = ir_select(ir, needs_kernel, zero, magnitude);
    Scaled scaled = find_scale(ir, magnitude, format);
    Int digits = int_assume(ir, emit_shortest_digits(ir, magnitude, scaled, format), 0,
                            (int64_t)powers_of_ten[format.max_digits]);
    return (Shortest){
        digits, scaled.places, int_from_real(ir, magnitude, 0, (int64_t)MAX_PLAIN_REAL - 1),
        INT_IS(SLT, int_from_lanes(ir, ir_bitcast(ir, number, ir->i64)), 0), needs_kernel};
}
