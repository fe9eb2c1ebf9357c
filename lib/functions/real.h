/* Short ways to compute with lanes of floats or doubles. */
#pragma once

#include "ir/values/lanes.h"

#include <float.h>
#include <math.h>

/* With a constant on the right: REAL_BY(FMul, x, 0.5), REAL_IS(OLE, x, 0). */
#define REAL_BY(instruction, x, number) IR(instruction, x, ir_like_real(ir, x, number))
#define REAL_IS(predicate, x, number) IR(FCmp, LLVMReal##predicate, x, ir_like_real(ir, x, number))

/* Whether every lane holds one number that is known now. */
static inline bool real_is_constant(LLVMValueRef x, double *number) {
    LLVMValueRef known = LLVMIsConstant(x) ? ir_uniform(x) : nullptr;
    LLVMBool is_inexact;
    if (known)
        *number = LLVMConstRealGetDouble(known, &is_inexact);
    return known != nullptr;
}

static inline Mask real_is_nan(Ir *ir, LLVMValueRef x) {
    return IR(FCmp, LLVMRealUNO, x, x);
}

/* The doubles that lie halfway between two floats, which a second rounding may take the
 * wrong way. */
static inline Mask real_is_between_floats(Ir *ir, LLVMValueRef x) {
    const int64_t half = INT64_C(1) << (DBL_MANT_DIG - FLT_MANT_DIG - 1);
    Int bits = int_from_lanes(ir, ir_bitcast(ir, x, ir->i64));
    return INT_IS(EQ, INT_BY(and, bits, 2 * half - 1), half);
}

static inline LLVMValueRef real_abs(Ir *ir, LLVMValueRef x) {
    double known;
    return real_is_constant(x, &known) ? ir_like_real(ir, x, fabs(known))
                                       : IR_INTRINSIC(ir, "llvm.fabs", x);
}

/* `x`, with a constant in the lanes of the mask. */
static inline LLVMValueRef real_replace(Ir *ir, LLVMValueRef x, Mask mask, double number) {
    return ir_select(ir, mask, ir_like_real(ir, x, number), x);
}

/* To lanes of ir->f32 or ir->f64. */
static inline LLVMValueRef real_convert(Ir *ir, LLVMValueRef x, LLVMTypeRef element) {
    return IR(FPCast, x, ir_lanes_type(ir, element));
}

static inline LLVMTypeRef real_element(Ir *ir, const ws_type *type) {
    return type->kind == WS_FLOAT ? ir->f32 : ir->f64;
}
