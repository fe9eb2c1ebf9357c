/* The bytes that a value will have in memory, described so that code can be made to write them.
 *
 * A serialization is a list of segments, each a word from a register or a copy from elsewhere.
 * Fragmented strings, UnsafeRows, arrays and maps are all described this way, and written by one
 * loop. */
#pragma once

#include "ir/values/lanes.h"

typedef struct SerializedSegment {
    LLVMValueRef word; /* i64 lanes, or NULL for a copy */
    LLVMValueRef address;
    bool is_padded;
    Int size; /* a word's may be less than 8; the next segment overwrites the rest */
} SerializedSegment;

typedef struct Serialization {
    LIST(SerializedSegment) segments;
    Int size;
} Serialization;

/* The serialization of a value whose type is not inline. It is empty in the lanes that are not
 * `present`.
 */
Serialization serialization_create(Ir *ir, Lanes value, Mask present);

/* The slot of a value whose type is inline, as i64 lanes: zero where it is NULL. */
LLVMValueRef serialize_slot(Ir *ir, Lanes value);

/* The word of null bits for up to 64 values. */
LLVMValueRef serialize_null_word(Ir *ir, const Lanes *values, int count);

/* Fails the query if an active lane's serialization is too large for Spark's format. */
void serialization_check_size(Ir *ir, const Serialization *serialization);

/* Where the serializations of the lanes of a mask go when they are laid end to end. */
typedef struct Placement {
    Mask mask;
    Int ends;           /* the offset after each lane's bytes */
    LLVMValueRef total; /* an i64 */
} Placement;

Placement serialization_compute_offsets(Ir *ir, const Serialization *serialization, Mask mask);

void serialization_write(Ir *ir, const Serialization *serialization, Placement placement,
                         LLVMValueRef destination);

/* The spare bytes that serialization_write needs past the total, besides PADDING. */
int64_t serialization_get_overrun(Ir *ir, const Serialization *serialization);

/* Stores lane i of the words side by side at destination + i * stride, for every lane. */
void store_transposed(Ir *ir, const LLVMValueRef *words, int count, LLVMValueRef destination,
                      int64_t stride);

/* More words than this go through the frame, and a loop whose code does not grow with them. A
 * caller can store each as it is computed, to `8 * width` bytes of frame a word. */
enum { MAX_WORDS_IN_REGISTERS = 24 };
void store_temporary_word(Ir *ir, LLVMValueRef memory, int64_t index, LLVMValueRef word);
void copy_temporary_words(Ir *ir, LLVMValueRef memory, int64_t count, LLVMValueRef destination,
                          int64_t stride);
