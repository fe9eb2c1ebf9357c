/* SQL values in lanes: what an expression evaluates to in generated code. */
#pragma once

#include "base/type.h"
#include "base/value.h"
#include "ir/values/int.h"

typedef struct Lanes Lanes;

struct Lanes {
    const ws_type *type;
    Mask nulls; /* constant and empty for a value that cannot be NULL */
    union {
        Mask truth;
        LLVMValueRef real; /* of f32 or f64, as the type says */
        /* Integers, dates, timestamps and one-number intervals; a decimal's low word; a calendar
         * interval's months (low half) and days (high half). */
        Int integer;
        Int address; /* of the bytes of a string, binary, array, map or struct */
    };
    union {
        /* A calendar interval's microseconds. A wide decimal's high word; its `lanes` is NULL when
         * the value is known to fit `integer`, as a narrow decimal's always is. */
        Int high;
        Int size;
    };
    bool is_padded; /* PADDING bytes may be read past the end of the value */
    bool is_ascii;

    /* A constructor's result that is not laid out yet, so that a sink can write it in place: the
     * fragments of a string, an array's elements, a struct's fields, or a map's two arrays. Then
     * there is no `address`, nor a `size` unless it is a string. Fragments are materialized, and
     * their NULLs are ignored; other parts may be unmaterialized too. */
    const Lanes *parts;
    int part_count;

    /* The value, if it is known at compile time. Code that changes a copy of a value clears this.
     */
    const Value *constant;
};

Lanes lanes_constant(Ir *ir, const ws_type *type, Value value);
Lanes lanes_null(Ir *ir, const ws_type *type);

/* Values with no NULLs. lanes_integer assumes that the number fits the type. */
Lanes lanes_boolean(Ir *ir, Mask truth);
Lanes lanes_integer(Ir *ir, const ws_type *type, Int integer);
Lanes lanes_real(Ir *ir, LLVMValueRef real);
Lanes lanes_pair(Ir *ir, const ws_type *type, Int low, Int high); /* wide decimals and intervals */
Lanes lanes_bytes(Ir *ir, const ws_type *type, Int address, Int size);
Lanes lanes_from_parts(Ir *ir, const ws_type *type, const Lanes *parts,
                       int count); /* copies them */

/* The same value, NULL in these lanes too. */
Lanes lanes_or_null(Ir *ir, Lanes value, Mask nulls);

/* The lanes in which a boolean is true, not false or NULL. */
Mask lanes_true(Ir *ir, Lanes boolean);

/* The lanes in which a number is zero, whether they are NULL or not. */
Mask lanes_is_zero(Ir *ir, Lanes number);

/* A decimal's high word, whether it has one or not. */
Int lanes_high_word(Ir *ir, Lanes decimal);

/* The bounds of an integer-like type, or of a decimal of up to 18 digits. */
void type_bounds(const ws_type *type, int64_t *min, int64_t *max);

/* Whether every lane holds one value that is known at compile time. An unmaterialized value is
 * materialized for this. */
bool lanes_as_constant(Ir *ir, Lanes value, Value *constant);

/* Materializes a value in scratch memory, for the active lanes. */
Lanes lanes_materialize(Ir *ir, Lanes value);

/* The same for any value that has bytes. The copies lie end to end, and the caller may change them.
 */
typedef struct Block {
    LLVMValueRef start, size; /* a pointer and an i64 */
} Block;

Lanes lanes_lay_out(Ir *ir, Lanes value, Block *copies);

/* For two values of one type. Each need be valid only in the active lanes that choose it. */
Lanes lanes_select(Ir *ir, Mask mask, Lanes if_set, Lanes if_clear);

/* Lane i of the result is lane indexes[i] (i32 lanes) of the value. */
Lanes lanes_permute(Ir *ir, Lanes value, LLVMValueRef indexes);

/* table[index], as int_lookup. */
Lanes lanes_lookup(Ir *ir, const ws_type *type, const Value *table, int count, Int index);

/* A value as the two words of a C Value, in i64 lanes; the second is NULL where the type has no use
 * for it. The value must be materialized. */
void lanes_to_words(Ir *ir, Lanes value, LLVMValueRef words[2]);
Lanes lanes_from_words(Ir *ir, const ws_type *type, LLVMValueRef words[2], Mask nulls);

/* A value of one word as memory holds it, in integer lanes of its size there. */
LLVMValueRef lanes_to_bits(Ir *ir, Lanes value, LLVMTypeRef element);
Lanes lanes_from_bits(Ir *ir, const ws_type *type, LLVMValueRef bits);

/* A mutable value, for loops and branches. Only its type survives a write, not its bounds. */
typedef struct LanesVariable {
    const ws_type *type;
    LLVMValueRef words[2], nulls;
} LanesVariable;

LanesVariable lanes_variable(Ir *ir, Lanes initial);
void lanes_write(Ir *ir, const LanesVariable *variable, Lanes value); /* in the active lanes */
Lanes lanes_read(Ir *ir, const LanesVariable *variable);
