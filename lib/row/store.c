/* Values into vectors, one at a time. */
#include "row/convert.h"

#include "row/nested.h"

static void append_plain(Context *cx, ws_vector *vector, const void *values, int64_t count) {
    vector_ensure(cx, vector, vector->length + count);
    short_copy(vector_element(vector, vector->length), values,
               count * vector_element_size(vector->type));
    vector->length += count;
}

static void append_array(Context *cx, ws_vector *elements, Bytes array) {
    int64_t count = array_length(array), start = elements->length;
    if (!type_is_plain(elements->type)) {
        for (int64_t i = 0; i < count; i++)
            vector_append_value(cx, elements, array_get(array, elements->type, i));
        return;
    }
    append_plain(cx, elements, array_slots(array), count);
    if (array_has_nulls(array))
        for (int64_t i = 0; i < count; i++)
            if (array_is_null(array, i))
                vector_set_null(elements, start + i, true);
}

/* Appends a string's bytes, an array's elements or a map's entries to the children. */
static Span append_contents(Context *cx, ws_vector *vector, Bytes bytes) {
    ws_vector *children = vector->children;
    int64_t start = children->length;
    if (vector->type->kind == WS_MAP) {
        start = max64(start, children[1].length);
        for (int side = 0; side < 2; side++) {
            if (children[side].length < start)
                vector_extend(cx, &children[side], start);
            append_array(cx, &children[side], side ? map_value_array(bytes) : map_key_array(bytes));
        }
    } else if (vector->type->kind == WS_ARRAY) {
        append_array(cx, children, bytes);
    } else {
        append_plain(cx, children, bytes.data, bytes.size);
    }
    return (Span){start, children->length - start};
}

/* An empty span that keeps a vector in order. */
static Span get_empty_span(const ws_vector *vector, int64_t index) {
    return (Span){vector->lengths ? 0 : ((const int32_t *)vector->data)[index], 0};
}

static void put_decimal(ws_vector *vector, int64_t index, Int128 unscaled) {
    switch (vector_element_size(vector->type)) {
    case 4:
        ((int32_t *)vector->data)[index] = (int32_t)unscaled;
        break;
    case 8:
        ((int64_t *)vector->data)[index] = (int64_t)unscaled;
        break;
    default:
        ((Int128 *)vector->data)[index] = unscaled;
    }
}

static void put_contents(Context *cx, ws_vector *vector, int64_t index, Value value) {
    const ws_type *type = vector->type;
    ws_vector *children = vector->children;
    switch (type->kind) {
    case WS_VOID:
        break;
    case WS_BOOLEAN:
        bit_put(vector->data, index, value.integer != 0);
        break;
    case WS_DECIMAL:
        put_decimal(vector, index, value.decimal);
        break;
    case WS_INTERVAL:
        vector_put_value(cx, &children[0], index, value_integer(value.interval.months));
        vector_put_value(cx, &children[1], index, value_integer(value.interval.days));
        vector_put_value(cx, &children[2], index, value_integer(value.interval.microseconds));
        break;
    case WS_STRING:
    case WS_BINARY:
    case WS_ARRAY:
    case WS_MAP:
        vector_set_span(cx, vector, index,
                        value.is_null ? get_empty_span(vector, index)
                                      : append_contents(cx, vector, value.bytes));
        break;
    case WS_STRUCT:
        for (int i = 0; i < vector->child_count; i++)
            vector_put_value(cx, &children[i], index,
                             value.is_null ? value : struct_get(value.bytes, type, i));
        break;
    default:
        inline_store(type, vector_element(vector, index), value);
    }
}

void vector_put_value(Context *cx, ws_vector *vector, int64_t index, Value value) {
    vector_ensure(cx, vector, index + 1);
    if (index > vector->length)
        vector_extend(cx, vector, index);
    put_contents(cx, vector, index, value.is_null ? value_null() : value);
    vector_set_null(vector, index, value.is_null || vector->type->kind == WS_VOID);
    vector->length = max64(vector->length, index + 1);
}

void vector_append_value(Context *cx, ws_vector *vector, Value value) {
    vector_put_value(cx, vector, vector->length, value);
}

void vector_append_all(Context *cx, ws_vector *vector, const ws_vector *from) {
    vector_reserve(cx, vector, vector->length + from->length);
    for (int64_t i = 0; i < from->length; i++) {
        ContextMark mark = context_mark(cx);
        vector_append_value(cx, vector, vector_get_value(cx, from, i));
        context_rewind(cx, mark);
    }
}
