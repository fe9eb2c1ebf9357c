/* Gathers each buffer of a vector by index, and recurses into the children of nested types. */
#include "vector/gather.h"

static uint8_t *create_bitmap(Context *cx, int64_t count) {
    return context_zeroed(cx, (size_t)(count + 7) / 8, 1);
}

static void gather_validity(Context *cx, ws_vector *to, const ws_vector *from,
                            const int32_t *indexes) {
    to->validity = create_bitmap(cx, to->length);
    for (int64_t i = 0; i < to->length; i++) {
        bool is_valid = indexes[i] != NULL_INDEX && !vector_is_null(from, indexes[i]);
        to->validity[i / 8] |= (uint8_t)(is_valid << i % 8);
    }
    to->null_count = bits_count_clear(to->validity, 0, to->length);
}

static void gather_booleans(Context *cx, ws_vector *to, const ws_vector *from,
                            const int32_t *indexes) {
    to->data = create_bitmap(cx, to->length);
    for (int64_t i = 0; i < to->length; i++)
        if (indexes[i] != NULL_INDEX && bit_get(from->data, from->first_bit + indexes[i]))
            bit_put(to->data, i, true);
}

static inline void copy_elements(uint8_t *to, const uint8_t *from, const int32_t *indexes,
                                 int64_t count, size_t size) {
    for (int64_t i = 0; i < count; i++, to += size)
        if (indexes[i] == NULL_INDEX)
            memset(to, 0, size);
        else
            memcpy(to, from + (size_t)indexes[i] * size, size);
}

static void gather_numbers(Context *cx, ws_vector *to, const ws_vector *from,
                           const int32_t *indexes) {
    size_t size = (size_t)vector_element_size(from->type);
    to->data = context_alloc(cx, (size_t)to->length * size);
    /* A constant size turns each copy into one move. */
    if (size == 8)
        copy_elements(to->data, from->data, indexes, to->length, 8);
    else if (size == 4)
        copy_elements(to->data, from->data, indexes, to->length, 4);
    else
        copy_elements(to->data, from->data, indexes, to->length, size);
}

/* Returns the length of the children. */
static int64_t gather_offsets(Context *cx, ws_vector *to, const ws_vector *from,
                              const int32_t *indexes) {
    int32_t *offsets = to->data = context_alloc(cx, (size_t)(to->length + 1) * sizeof *offsets);
    int64_t total = offsets[0] = 0;
    for (int64_t i = 0; i < to->length; i++) {
        if (bit_get(to->validity, i))
            total += vector_span(from, indexes[i]).length;
        offsets[i + 1] = (int32_t)total;
    }
    context_check_size(cx, total);
    return total;
}

static void gather_text(Context *cx, ws_vector *to, const ws_vector *from, const int32_t *indexes) {
    int64_t total = gather_offsets(cx, to, from, indexes);
    const int32_t *offsets = to->data;
    const uint8_t *source = from->children->data;
    uint8_t *bytes = context_alloc(cx, (size_t)total);
    for (int64_t i = 0; i < to->length; i++)
        if (offsets[i + 1] > offsets[i])
            short_copy(bytes + offsets[i], source + vector_span(from, indexes[i]).start,
                       offsets[i + 1] - offsets[i]);
    vector_borrow(to->children, TYPE(TINYINT), total, bytes);
}

static void gather_lists(Context *cx, ws_vector *to, const ws_vector *from,
                         const int32_t *indexes) {
    int64_t total = gather_offsets(cx, to, from, indexes);
    const int32_t *offsets = to->data;
    int32_t *elements = context_alloc(cx, (size_t)total * sizeof *elements);
    for (int64_t i = 0; i < to->length; i++)
        for (int32_t position = offsets[i]; position < offsets[i + 1]; position++)
            elements[position] =
                (int32_t)vector_span(from, indexes[i]).start + (position - offsets[i]);
    for (int i = 0; i < to->child_count; i++)
        to->children[i] = vector_gather(cx, &from->children[i], elements, total);
}

ws_vector vector_gather(Context *cx, const ws_vector *from, const int32_t *indexes, int64_t count) {
    const ws_type *type = from->type;
    ws_vector to;
    vector_borrow(&to, type, count, nullptr);
    vector_add_children(cx, &to, from->child_count);
    gather_validity(cx, &to, from, indexes);
    if (type->kind == WS_BOOLEAN)
        gather_booleans(cx, &to, from, indexes);
    else if (vector_has_numbers(type))
        gather_numbers(cx, &to, from, indexes);
    else if (type_is_text(type))
        gather_text(cx, &to, from, indexes);
    else if (vector_has_offsets(type))
        gather_lists(cx, &to, from, indexes);
    else
        for (int i = 0; i < to.child_count; i++)
            to.children[i] = vector_gather(cx, &from->children[i], indexes, count);
    return to;
}

int32_t *create_identity_indexes(Context *cx, int64_t count) {
    int32_t *indexes = context_alloc(cx, (size_t)count * sizeof *indexes);
    for (int32_t i = 0; i < count; i++)
        indexes[i] = i;
    return indexes;
}
