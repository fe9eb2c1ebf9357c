/* Reading and building trusted UnsafeRow-format bytes: rows and structs, arrays and maps.
 *
 *     row     null bits, an 8-byte slot per field, the variable-length region
 *     array   the length, null bits, a slot of the type's size per element, the same region
 *     map     the size of the array of keys, that array, the array of values
 *
 * The slot of a value in the variable-length region holds its offset in the upper 32 bits,
 * and its size in the lower 32. */
#pragma once

#include "base/type.h"
#include "base/value.h"
#include "vector/bits.h"
#include "wholestage/engine.h"

static inline Bytes rows_get(const ws_rows *rows, int64_t index) {
    if (!rows->offsets)
        return (Bytes){rows->data + index * rows->row_size, rows->row_size};
    return (Bytes){rows->data + rows->offsets[index],
                   rows->offsets[index + 1] - rows->offsets[index]};
}

/* The bytes of null bits before the slots of `count` fields or elements. */
static inline int64_t null_bits_size(int64_t count) {
    return (count + 63) >> 6 << 3;
}

/* What a wide decimal or a calendar interval takes in a row, even when it is null. */
enum { RESERVED_SIZE = 16 };

/* Where the variable-length region starts. */
static inline int64_t struct_fixed_size(const ws_type *type) {
    return null_bits_size(type->field_count) + 8 * (int64_t)type->field_count;
}

static inline int64_t array_fixed_size(const ws_type *element, int64_t count) {
    return 8 + null_bits_size(count) + round_up(count * type_slot_size(element), 8);
}

/* A value of a type that type_is_inline, from or to type_slot_size bytes. */
ALWAYS_INLINE Value inline_load(const ws_type *type, const void *slot) {
#define LOAD(c_type) (*(c_type *)memcpy(&(c_type){}, slot, sizeof(c_type)))
    switch (type->kind) {
    case WS_VOID:
        return value_null();
    case WS_BOOLEAN:
        return value_integer(LOAD(uint8_t) != 0);
    case WS_TINYINT:
        return value_integer(LOAD(int8_t));
    case WS_SMALLINT:
        return value_integer(LOAD(int16_t));
    case WS_INT:
    case WS_DATE:
    case WS_YEAR_MONTH:
        return value_integer(LOAD(int32_t));
    case WS_FLOAT:
        return value_real(LOAD(float));
    case WS_DOUBLE:
        return value_real(LOAD(double));
    default:
        return value_integer(LOAD(int64_t));
    }
#undef LOAD
}

static inline void inline_store(const ws_type *type, void *slot, Value value) {
    int size = type_slot_size(type);
    if (size == 8)
        word_store(slot, value.words[0]);
    else if (type->kind == WS_FLOAT)
        memcpy(slot, &(float){(float)value.real}, 4);
    else if (size == 4)
        memcpy(slot, &(int32_t){(int32_t)value.integer}, 4);
    else if (size == 2)
        memcpy(slot, &(int16_t){(int16_t)value.integer}, 2);
    else
        *(uint8_t *)slot = (uint8_t)value.integer;
}

/* From the 1 to 16 big-endian bytes of Java's BigInteger. */
Int128 wide_decimal_load(Bytes bytes);

ALWAYS_INLINE Value slot_load(Bytes container, const ws_type *type, const uint8_t *slot) {
    if (type_is_inline(type))
        return inline_load(type, slot);
    uint64_t offset_and_size = word_load(slot);
    Bytes bytes = {container.data + (offset_and_size >> 32), (uint32_t)offset_and_size};
    if (type_is_bytes(type))
        return value_bytes(bytes);
    if (type->kind == WS_DECIMAL)
        return value_decimal(wide_decimal_load(bytes));
    return (Value){.words = {word_load(bytes.data), word_load(bytes.data + 8)}};
}

static inline int64_t array_length(Bytes array) {
    return (int64_t)word_load(array.data);
}

static inline bool array_is_null(Bytes array, int64_t index) {
    return bit_get(array.data + 8, index);
}

static inline const uint8_t *array_slots(Bytes array) {
    return array.data + 8 + null_bits_size(array_length(array));
}

static inline Value array_get(Bytes array, const ws_type *element, int64_t index) {
    if (array_is_null(array, index))
        return value_null();
    return slot_load(array, element, array_slots(array) + index * type_slot_size(element));
}

static inline bool array_has_nulls(Bytes array) {
    for (const uint8_t *word = array.data + 8; word < array_slots(array); word += 8)
        if (word_load(word))
            return true;
    return false;
}

Value *array_unpack(Context *cx, Bytes array, const ws_type *element);

static inline Value struct_get(Bytes row, const ws_type *type, int index) {
    if (bit_get(row.data, index))
        return value_null();
    return slot_load(row, type_child(type, index),
                     row.data + null_bits_size(type->field_count) + 8 * (int64_t)index);
}

static inline Bytes map_key_array(Bytes map) {
    return (Bytes){map.data + 8, (int64_t)word_load(map.data)};
}

static inline Bytes map_value_array(Bytes map) {
    return bytes_slice(map, 8 + map_key_array(map).size, map.size);
}

/* The bytes that a value takes in the variable-length region of an array, or of a row. */
int64_t element_extent(const ws_type *type, Value value);
int64_t field_extent(const ws_type *type, Value value);

/* Writes the contents of a value that is not null and not inline, and returns their size. */
int64_t variable_store(uint8_t *to, const ws_type *type, Value value);

static inline void slot_store_location(uint8_t *slot, int64_t offset, int64_t size) {
    word_store(slot, (uint64_t)offset << 32 | (uint64_t)size);
}

/* Each lays out its bytes exactly as Spark does, and fails past MAX_VALUE_SIZE. */
Bytes array_build(Context *cx, const ws_type *element, const Value *items, int64_t count);
Bytes struct_build(Context *cx, const ws_type *type, const Value *fields);
Bytes map_build(Context *cx, Bytes keys, Bytes values);

/* A value that no longer depends on the memory of the original. */
Value value_copy(Context *cx, const ws_type *type, Value value);
