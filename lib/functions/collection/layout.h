/* Making arrays from the elements of others, without decoding them. */
#pragma once

#include "row/nested.h"

/* The most elements that Spark allows an array. */
enum { MAX_ARRAY_LENGTH = INT32_MAX - 15 };

typedef struct ArrayView {
    const ws_type *element;
    Bytes bytes;
    int64_t count;
    const uint8_t *slots;
    int slot_size;
} ArrayView;

static inline ArrayView array_view(Bytes array, const ws_type *element) {
    return (ArrayView){element, array, array_length(array), array_slots(array),
                       type_slot_size(element)};
}

static inline bool view_is_null(const ArrayView *view, int64_t index) {
    return array_is_null(view->bytes, index);
}

/* Inlined by force, since a Value that is returned through memory stalls its reader. */
ALWAYS_INLINE Value view_get(const ArrayView *view, int64_t index) {
    if (view_is_null(view, index))
        return value_null();
    return slot_load(view->bytes, view->element, view->slots + index * view->slot_size);
}

/* An inline element's bits, zero-extended. Slots are padded, so its word lies in the array. */
static inline uint64_t view_word(const ArrayView *view, int64_t index) {
    int64_t offset = index * view->slot_size;
    uint64_t word = word_load(view->slots + (offset & -8)) >> (offset & 7) * 8;
    return word & UINT64_MAX >> (64 - 8 * view->slot_size);
}

/* The bytes of any other element. */
static inline Bytes view_bytes(const ArrayView *view, int64_t index) {
    uint64_t slot = word_load(view->slots + index * 8);
    return (Bytes){view->bytes.data + (slot >> 32), (uint32_t)slot};
}

/* Whether the elements are integers of 4 or 8 bytes, none NULL, and at most `max_count`. Kernels
 * have loops of their own for those, specialized by the slot size. */
static inline bool view_has_plain_integers(const ArrayView *view, int64_t max_count) {
    return type_is_plain_integer(view->element) && view->count <= max_count &&
           !array_has_nulls(view->bytes);
}

/* An element of such an array, where `slot_size` is a constant. */
ALWAYS_INLINE int64_t slots_get_integer(const uint8_t *slots, int slot_size, int64_t index) {
    const uint8_t *slot = slots + index * slot_size;
    return slot_size == 8 ? (int64_t)word_load(slot) : *(int32_t *)memcpy(&(int32_t){}, slot, 4);
}

/* An array being filled in. Its elements start out zero and not NULL. */
typedef struct ArrayBuilder {
    uint8_t *data;
    uint8_t *slots;
    int64_t size; /* so far: variable-length elements go here */
} ArrayBuilder;

/* `payload` is the room for variable-length elements. Fails past MAX_VALUE_SIZE. */
ALWAYS_INLINE ArrayBuilder array_builder_start(Context *cx, const ws_type *element, int64_t count,
                                               int64_t payload) {
    int64_t fixed = array_fixed_size(element, count);
    if (fixed + payload > MAX_VALUE_SIZE)
        context_check_size(cx, fixed + payload);
    uint8_t *data = context_alloc(cx, (size_t)(fixed + payload));
    if (fixed <= PADDING)
        memset(data, 0, PADDING);
    else
        memset(data, 0, (size_t)fixed);
    memcpy(data, &count, sizeof count);
    return (ArrayBuilder){data, data + 8 + null_bits_size(count), fixed};
}

static inline void array_builder_set_null(ArrayBuilder *builder, int64_t index) {
    builder->data[8 + index / 8] |= (uint8_t)(1U << index % 8);
}

/* Sets a slot to the low bytes of a word. */
static inline void array_builder_set_slot(ArrayBuilder *builder, int slot_size, int64_t index,
                                          uint64_t word) {
    if (slot_size == 8)
        memcpy(builder->slots + index * 8, &word, 8);
    else if (slot_size == 4)
        memcpy(builder->slots + index * 4, &word, 4);
    else if (slot_size == 2)
        memcpy(builder->slots + index * 2, &word, 2);
    else
        builder->slots[index] = (uint8_t)word;
}

/* Adds the bytes of a variable-length element. They go in the order of their indexes. */
void array_builder_set_bytes(ArrayBuilder *builder, int64_t index, Bytes bytes);

static inline Value array_builder_finish(const ArrayBuilder *builder) {
    return value_bytes((Bytes){builder->data, builder->size});
}

/* The first `count` elements of an inline type, for a builder that started with at most 64. */
static inline Value array_builder_finish_prefix(ArrayBuilder *builder, const ws_type *element,
                                                int64_t count) {
    memcpy(builder->data, &count, sizeof count);
    return value_bytes((Bytes){builder->data, array_fixed_size(element, count)});
}

/* A dense array has inline elements, none NULL, and exactly one word of null bits. Most arrays are
 * dense, and need no more than a copy of their slots. */
enum { MAX_DENSE_LENGTH = 64, DENSE_HEADER_SIZE = 16 };

static inline bool is_dense_length(int64_t count) {
    return count > 0 && count <= MAX_DENSE_LENGTH;
}

/* The elements are known to be inline. */
static inline bool array_is_dense(Bytes array) {
    return is_dense_length(array_length(array)) && !word_load(array.data + 8);
}

/* Returns the slots, after which a word may be written too. */
static inline uint8_t *dense_array_start(Context *cx, int64_t max_count, int64_t slot_size) {
    return (uint8_t *)context_alloc(cx, (size_t)(DENSE_HEADER_SIZE + max_count * slot_size)) +
           DENSE_HEADER_SIZE;
}

static inline Value dense_array_finish(uint8_t *slots, int64_t count, int64_t slot_size) {
    uint8_t *data = slots - DENSE_HEADER_SIZE;
    word_store(data, (uint64_t)count);
    word_store(data + 8, 0);
    word_store(slots + count * slot_size, 0);
    return value_bytes((Bytes){data, 8 + null_bits_size(count) + round_up(count * slot_size, 8)});
}

/* The low bytes of first, first + step, and so on. Each store overwrites the excess of the last. */
static inline Value dense_array_fill(Context *cx, int64_t count, int64_t slot_size, uint64_t first,
                                     uint64_t step) {
    uint8_t *slots = dense_array_start(cx, count, slot_size);
    for (int64_t i = 0; i < count; i++, first += step)
        word_store(slots + i * slot_size, first);
    return dense_array_finish(slots, count, slot_size);
}

/* Room for the indexes that array_pick takes. */
static inline int32_t *indexes_alloc(Context *cx, int64_t count) {
    return context_alloc(cx, (size_t)count * sizeof(int32_t));
}

/* The elements at these indexes, in this order. */
Value array_pick(Context *cx, const ArrayView *from, const int32_t *indexes, int64_t count);

/* Neighbouring elements of an array, or NULLs if there is no array. */
typedef struct ArrayRun {
    const ArrayView *from;
    int64_t start, count;
} ArrayRun;

Value array_from_runs(Context *cx, const ws_type *element, const ArrayRun *runs, int64_t count);

/* The elements of arrays that are not NULL, one array after another. */
Value array_concat(Context *cx, const ws_type *element, const Value *arrays, int64_t count);

/* An array's first element, `count` times. */
Value array_repeat(Context *cx, const ArrayView *from, int64_t count);
