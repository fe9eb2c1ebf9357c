/* Storing lanes in column vectors. */
#pragma once

#include "ir/values/lanes.h"

/* The lanes to store, side by side, and where the first of them goes. */
typedef struct Selection {
    Mask mask;
    bool is_prefix;
    LLVMValueRef count, position; /* i64s */
    /* If the lanes are source rows, and the vector has room for them all: the position at which
     * the pass starts, which is known before the loop. */
    LLVMValueRef start;
} Selection;

/* Grows the vector if it has no room for `capacity` (an i64) elements. */
void emit_reserve(Ir *ir, LLVMValueRef vector, LLVMValueRef capacity);

/* The vector must have room. Its length is left for emit_set_length. */
void emit_append(Ir *ir, LLVMValueRef vector, Lanes value, Selection selection);
void emit_set_length(Ir *ir, LLVMValueRef vector, const ws_type *type, LLVMValueRef length);

/* Appends the bytes of a value, of any type that has them, to a string or binary vector. */
void emit_append_bytes(Ir *ir, LLVMValueRef vector, Lanes value, Selection selection);
