/* Many nested values into a vector at once. Dispatches on the type once per column, not once per
 * value. */
#include "row/convert.h"
#include "row/nested.h"

/* The location of a struct's field or an array's element. */
typedef struct SlotReference {
    const uint8_t *container;
    const uint8_t *slot; /* NULL for a null */
} SlotReference;

static inline Bytes get_slot_bytes(SlotReference reference) {
    if (!reference.slot)
        return (Bytes){};
    uint64_t offset_and_size = word_load(reference.slot);
    return (Bytes){reference.container + (offset_and_size >> 32), (uint32_t)offset_and_size};
}

/* Sources are padded to whole words, and vectors have room past their ends. Sizes vary too much for
 * branches to be predicted, so a short value moves its last word again instead. */
ALWAYS_INLINE void copy_words(uint8_t *to, const uint8_t *from, int64_t size) {
    enum { SHORT = 32 };
    if (size > SHORT) {
        memcpy(to, from, (size_t)size);
    } else if (size) {
        int64_t last = (size - 1) & -8;
        word_store(to, word_load(from));
        word_store(to + 8, word_load(from + min64(8, last)));
        word_store(to + 16, word_load(from + min64(16, last)));
        word_store(to + 24, word_load(from + last));
    }
}

static void append_texts(Context *cx, ws_vector *vector, const SlotReference *references,
                         int64_t count) {
    ws_vector *bytes = vector->children;
    int32_t *ends = (int32_t *)vector->data + vector->length + 1;
    int64_t used = bytes->length, end = used;
    for (int64_t i = 0; i < count; i++) {
        end += get_slot_bytes(references[i]).size;
        ends[i] = (int32_t)end;
        if (!references[i].slot)
            vector_set_null(vector, vector->length + i, true);
    }
    vector_ensure(cx, bytes, end);
    uint8_t *to = (uint8_t *)bytes->data + used;
    for (int64_t i = 0; i < count; i++) {
        Bytes text = get_slot_bytes(references[i]);
        copy_words(to, text.data, text.size);
        to += text.size;
    }
    bytes->length = end;
    vector->length += count;
}

static void append_numbers(ws_vector *vector, const SlotReference *references, int64_t count) {
    static const uint8_t zero[8];
    int size = type_slot_size(vector->type);
    uint8_t *to = vector_element(vector, vector->length);
    for (int64_t i = 0; i < count; i++, to += size) {
        short_copy(to, references[i].slot ? references[i].slot : zero, size);
        if (!references[i].slot)
            vector_set_null(vector, vector->length + i, true);
    }
    vector->length += count;
}

static void append_slots(Context *cx, ws_vector *vector, const SlotReference *references,
                         int64_t count) {
    const ws_type *type = vector->type;
    vector_ensure(cx, vector, vector->length + count);
    if (type_is_text(type)) {
        append_texts(cx, vector, references, count);
    } else if (type_is_plain(type)) {
        append_numbers(vector, references, count);
    } else if (type_is_nested(type)) {
        Bytes *values = context_alloc(cx, (size_t)count * sizeof *values);
        for (int64_t i = 0; i < count; i++)
            values[i] = get_slot_bytes(references[i]);
        vector_append_nested(cx, vector, values, count);
    } else {
        for (const SlotReference *reference = references; reference < references + count;
             reference++)
            vector_append_value(cx, vector,
                                reference->slot ? slot_load((Bytes){.data = reference->container},
                                                            type, reference->slot)
                                                : value_null());
    }
}

static void append_fields(Context *cx, ws_vector *vector, const Bytes *rows, int64_t count) {
    SlotReference *references = context_alloc(cx, (size_t)count * sizeof *references);
    int64_t offset = null_bits_size(vector->child_count);
    for (int field = 0; field < vector->child_count; field++, offset += 8) {
        for (int64_t i = 0; i < count; i++) {
            const uint8_t *row = rows[i].data;
            references[i] =
                (SlotReference){row, row && !bit_get(row, field) ? row + offset : nullptr};
        }
        append_slots(cx, &vector->children[field], references, count);
    }
}

/* The array itself, or one side of a map. */
static inline Bytes get_side_array(Bytes value, ws_kind kind, int side) {
    return kind == WS_ARRAY ? value : side ? map_value_array(value) : map_key_array(value);
}

static void append_plain_arrays(ws_vector *elements, const Bytes *values, int64_t count,
                                ws_kind kind, int side) {
    int64_t size = type_slot_size(elements->type), end = elements->length;
    uint8_t *data = elements->data;
    for (const Bytes *value = values; value < values + count; value++) {
        if (!value->data)
            continue;
        Bytes array = get_side_array(*value, kind, side);
        int64_t length = array_length(array);
        if (length > 64 ? array_has_nulls(array) : length && word_load(array.data + 8))
            for (int64_t i = 0; i < length; i++)
                vector_set_null(elements, end + i, array_is_null(array, i));
        copy_words(data + end * size, array_slots(array), length * size);
        end += length;
    }
    elements->length = end;
}

static SlotReference *collect_slots(SlotReference *next, Bytes array, int64_t size) {
    int64_t length = array_length(array);
    const uint8_t *slot = array_slots(array);
    for (int64_t i = 0; i < length; i++, slot += size)
        *next++ = (SlotReference){array.data, array_is_null(array, i) ? nullptr : slot};
    return next;
}

static void append_side(Context *cx, ws_vector *vector, int side, const Bytes *values,
                        int64_t count, int64_t total) {
    ws_vector *elements = &vector->children[side];
    ws_kind kind = vector->type->kind;
    int64_t size = type_slot_size(elements->type);
    vector_ensure(cx, elements, elements->length + total);
    if (type_is_plain(elements->type)) {
        append_plain_arrays(elements, values, count, kind, side);
        return;
    }
    SlotReference *references = context_alloc(cx, (size_t)total * sizeof *references),
                  *next = references;
    for (int64_t i = 0; i < count; i++)
        if (values[i].data)
            next = collect_slots(next, get_side_array(values[i], kind, side), size);
    append_slots(cx, elements, references, total);
}

static void append_collections(Context *cx, ws_vector *vector, const Bytes *values, int64_t count) {
    int32_t *ends = (int32_t *)vector->data + vector->length + 1;
    int64_t start = vector->children->length, end = start;
    for (int64_t i = 0; i < count; i++) {
        if (values[i].data)
            end += array_length(get_side_array(values[i], vector->type->kind, 0));
        ends[i] = (int32_t)end;
    }
    for (int side = 0; side < vector->child_count; side++)
        append_side(cx, vector, side, values, count, end - start);
}

void vector_append_nested(Context *cx, ws_vector *vector, const Bytes *values, int64_t count) {
    vector_ensure(cx, vector, vector->length + count);
    if (vector->type->kind == WS_STRUCT)
        append_fields(cx, vector, values, count);
    else
        append_collections(cx, vector, values, count);
    for (int64_t i = 0; i < count; i++)
        if (!values[i].data)
            vector_set_null(vector, vector->length + i, true);
    vector->length += count;
}
