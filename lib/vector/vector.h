/* The internal representation of a column vector. Its buffers are Arrow's, and generated code reads
 * and writes them directly. */
#pragma once

#include "base/type.h"
#include "vector/bits.h"
#include "wholestage/vector.h"

/* Owned buffers are aligned to 64 bytes, and have room for MAX_WIDTH elements and PADDING bytes
 * past `capacity`, so that generated code stores whole registers. Borrowed ones have neither. */
struct ws_vector {
    const ws_type *type;
    int64_t length;
    int64_t capacity;
    int64_t null_count;
    /* One bit for each element, set unless it is null. In an owned vector the bits past `length`
     * are set. In a borrowed one with no nulls this may be NULL, and for the bytes of strings it
     * is. */
    uint8_t *validity;
    /* Values; bits for booleans; length + 1 int32 offsets into the children for strings, binary,
     * arrays and maps; nothing for void, structs and calendar intervals. */
    void *data;
    int64_t first_bit; /* where a borrowed vector starts in its bitmaps: 0 to 7 */
    /* Once a string, array or map is put out of order: each element's length, and `data` holds only
     * their starts. Otherwise NULL. */
    int32_t *lengths;
    /* Bytes (tinyint) of a string; the elements of an array; keys and values; struct fields;
     * months, days and microseconds. Struct and interval children are as long as their parent, or
     * longer while they are being filled. */
    ws_vector *children;
    int child_count;

    /* Only in a borrowed string or binary column of a table's batch: `data` holds an int32 index
     * into this vector for each element, which is in range even where the element is NULL, and
     * there are no children. Equal ids, which are never 0, mean equal dictionaries. */
    const ws_vector *dictionary;
    uint64_t dictionary_id;

    /* In a cached table: the bytes of each integer or code, if they are narrowed; otherwise 0. */
    uint8_t element_size;

    bool is_constant;
    uint8_t stagger; /* the cache line of a page at which large buffers start */
    ws_vector *parent;
    int64_t marked_length;
    const ws_allocator *allocator;                     /* NULL in a borrowed vector */
    void *validity_block, *data_block, *lengths_block; /* what the allocator returned */
};

/* The elements of its children that a string, array or map holds. */
typedef struct Span {
    int64_t start, length;
} Span;

/* The bytes that one element takes in `data`, for types with neither bits nor children. */
static inline int vector_element_size(const ws_type *type) {
    if (type->kind != WS_DECIMAL)
        return type_slot_size(type);
    return type->precision <= MAX_INT_PRECISION ? 4 : type_is_wide_decimal(type) ? 16 : 8;
}

static inline bool vector_has_numbers(const ws_type *type) {
    return type->kind >= WS_TINYINT && type->kind <= WS_DAY_TIME;
}

static inline bool vector_has_offsets(const ws_type *type) {
    return type->kind >= WS_STRING && type->kind <= WS_MAP;
}

/* Whether element i is made of element i of each child. */
static inline bool vector_has_fields(const ws_type *type) {
    return type->kind == WS_STRUCT || type->kind == WS_INTERVAL;
}

static inline uint8_t *vector_element(const ws_vector *vector, int64_t index) {
    return (uint8_t *)vector->data + index * vector_element_size(vector->type);
}

static inline bool vector_is_null(const ws_vector *vector, int64_t index) {
    return vector->type->kind == WS_VOID ||
           (vector->validity && !bit_get(vector->validity, vector->first_bit + index));
}

static inline void vector_set_null(ws_vector *vector, int64_t index, bool is_null) {
    if (vector->validity && bit_get(vector->validity, index) == is_null) {
        bit_put(vector->validity, index, !is_null);
        vector->null_count += is_null ? 1 : -1;
    }
}

static inline Span vector_span(const ws_vector *vector, int64_t index) {
    const int32_t *offsets = (const int32_t *)vector->data + index;
    return (Span){offsets[0], vector->lengths ? vector->lengths[index] : offsets[1] - offsets[0]};
}

/* A borrowed vector with no nulls, and children for it that the caller fills in. */
static inline void vector_borrow(ws_vector *vector, const ws_type *type, int64_t length,
                                 const void *data) {
    /* In halves: for the whole struct GCC emits `rep stos`, which has a high startup cost. */
    enum { HALF = sizeof *vector / 2 };
    memset(vector, 0, HALF);
    memset((char *)vector + HALF, 0, HALF);
    vector->type = type;
    vector->length = vector->capacity = length;
    vector->data = (void *)data;
}

static inline void vector_add_children(Context *cx, ws_vector *borrowed, int count) {
    borrowed->children = context_alloc(cx, (size_t)count * sizeof *borrowed);
    borrowed->child_count = count;
}

/* An empty vector with its own copy of the type; ws_vector_free frees it. */
ws_vector *vector_create(Context *cx, const ws_allocator *allocator, const ws_type *type,
                         int64_t capacity);

/* Grows this vector, and the children that are as long as it, to at least `capacity`. */
void vector_reserve(Context *cx, ws_vector *vector, int64_t capacity);

static inline void vector_ensure(Context *cx, ws_vector *vector, int64_t capacity) {
    if (capacity > vector->capacity)
        vector_reserve(cx, vector, capacity);
}

/* Lengthens it, if it is shorter, with zeros and empty values. */
void vector_extend(Context *cx, ws_vector *vector, int64_t length);

/* Switches from offsets to starts and `lengths`, so that elements can be put in any order. */
void vector_scatter(Context *cx, ws_vector *vector);

/* Sets the span of an element that exists, or of the one after them, for which there is room. */
static inline void vector_set_span(Context *cx, ws_vector *vector, int64_t index, Span span) {
    int32_t *offsets = (int32_t *)vector->data + index;
    if (!vector->lengths && index + 1 >= vector->length && offsets[0] == span.start) {
        offsets[1] = (int32_t)(span.start + span.length);
        return;
    }
    if (!vector->lengths)
        vector_scatter(cx, vector);
    offsets[0] = (int32_t)span.start;
    vector->lengths[index] = (int32_t)span.length;
}

/* Remembers the lengths of a vector and its children, and goes back to them after a failure. */
void vector_mark(ws_vector *vector);
void vector_rewind(ws_vector *vector);

/* Drops the elements from `length` on, and whatever a failed writer left after them in the vector
 * and its children. The first `length` elements must be whole and in order; the `length` and
 * `null_count` members need not be right beforehand, and are afterwards. */
void vector_truncate(ws_vector *vector, int64_t length);

/* Fills an empty vector from an owned one of the same type that is in order. */
void vector_copy(Context *cx, ws_vector *to, const ws_vector *from);

/* Whether generated code can read it: no `lengths` here or in any child. */
bool vector_is_in_order(const ws_vector *vector);

/* The bytes in use, with those of the children. */
int64_t vector_get_byte_count(const ws_vector *vector);
