/* Java's StrictMath in lanes of doubles, bit for bit. */
#pragma once

#include "ir/builder/builder.h"

/* For positive numbers, infinity and NaN. Other lanes come out arbitrary. */
LLVMValueRef strict_log(Ir *ir, LLVMValueRef x);
LLVMValueRef strict_log10(Ir *ir, LLVMValueRef x);

LLVMValueRef strict_exp(Ir *ir, LLVMValueRef x);
