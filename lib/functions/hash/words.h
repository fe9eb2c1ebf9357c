/* What the hashes in lanes share: unsigned arithmetic on words, and reading text as words. */
#pragma once

#include "ir/expression/emit.h"

static inline LLVMValueRef word_times(Ir *ir, LLVMValueRef lanes, uint64_t factor) {
    return IR(Mul, lanes, ir_like(ir, lanes, (int64_t)factor));
}

static inline LLVMValueRef word_plus(Ir *ir, LLVMValueRef lanes, uint64_t term) {
    return IR(Add, lanes, ir_like(ir, lanes, (int64_t)term));
}

static inline LLVMValueRef word_rotate(Ir *ir, LLVMValueRef lanes, int count) {
    return IR_INTRINSIC(ir, "llvm.fshl", lanes, lanes, ir_like(ir, lanes, count));
}

static inline LLVMValueRef word_shift(Ir *ir, LLVMValueRef lanes, int count) {
    return IR(LShr, lanes, ir_like(ir, lanes, count));
}

/* The low (0) or high (1) half of i64 lanes. */
static inline LLVMValueRef word_half(Ir *ir, LLVMValueRef lanes, int half) {
    return ir_resize(ir, half ? word_shift(ir, lanes, 32) : lanes, ir->i32, false);
}

/* Eight bytes of a padded value, from an offset that need not lie inside it. */
static inline LLVMValueRef word_gather(Ir *ir, Lanes text, Int offset) {
    return ir_gather(ir, ir->i64, int_lanes(ir, int_add(ir, text.address, offset), ir->i64),
                     mask_and_not(ir, ir_active(ir), text.nulls));
}
