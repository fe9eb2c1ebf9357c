/* SLEEF's vector functions, which are within one unit in the last place. */
#pragma once

#include "ir/builder/builder.h"

/* Each with the accuracy that is part of its symbol. */
// clang-format off
#define SLEEF_FUNCTIONS(X)                                                                         \
    X(SIN, sin, u10) X(COS, cos, u10) X(TAN, tan, u10) X(ASIN, asin, u10)                          \
    X(ACOS, acos, u10) X(ATAN, atan, u10) X(ATAN2, atan2, u10) X(SINH, sinh, u10)                  \
    X(COSH, cosh, u10) X(TANH, tanh, u10) X(EXPM1, expm1, u10) X(LOG1P, log1p, u10)                \
    X(POW, pow, u10) X(CBRT, cbrt, u10) X(HYPOT, hypot, u05)
// clang-format on

#define SLEEF_ENUMERATOR(id, name, accuracy) SLEEF_##id,
typedef enum SleefFunction { SLEEF_FUNCTIONS(SLEEF_ENUMERATOR) } SleefFunction;

/* On lanes of doubles. `y` is NULL for a function of one argument. */
LLVMValueRef sleef_call(Ir *ir, SleefFunction function, LLVMValueRef x, LLVMValueRef y);
