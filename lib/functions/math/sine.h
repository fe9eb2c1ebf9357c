/* sin and cos, which are common enough to be emitted in place: a call to SLEEF takes three times as
 * long, and spills every vector register. */
#pragma once

#include "functions/math/sleef.h"

/* For SLEEF_SIN or SLEEF_COS, on lanes of doubles, within one unit in the last place. */
LLVMValueRef emit_sine_or_cosine(Ir *ir, SleefFunction function, LLVMValueRef x);
