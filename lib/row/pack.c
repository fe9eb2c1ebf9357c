/* Values out of vectors. A nested one is measured, and then written once, in its final position. */
#include "row/convert.h"
#include "row/nested.h"

static Int128 get_decimal(const ws_vector *vector, int64_t index) {
    switch (vector_element_size(vector->type)) {
    case 4:
        return ((const int32_t *)vector->data)[index];
    case 8:
        return ((const int64_t *)vector->data)[index];
    default:
        return ((const Int128 *)vector->data)[index];
    }
}

static inline Bytes get_text(const ws_vector *vector, int64_t index) {
    Span span = vector_span(vector, index);
    return (Bytes){(const uint8_t *)vector->children->data + span.start, span.length};
}

/* An element that is neither null nor nested. */
static inline Value get_scalar(const ws_vector *vector, int64_t index) {
    const ws_vector *children = vector->children;
    switch (vector->type->kind) {
    case WS_BOOLEAN:
        return value_integer(bit_get(vector->data, vector->first_bit + index));
    case WS_DECIMAL:
        return value_decimal(get_decimal(vector, index));
    case WS_INTERVAL:
        return value_interval((ws_interval){((const int32_t *)children[0].data)[index],
                                            ((const int32_t *)children[1].data)[index],
                                            ((const int64_t *)children[2].data)[index]});
    case WS_STRING:
    case WS_BINARY:
        if (vector->dictionary)
            return value_bytes(
                get_text(vector->dictionary, ((const int32_t *)vector->data)[index]));
        return value_bytes(get_text(vector, index));
    default:
        return inline_load(vector->type, vector_element(vector, index));
    }
}

/* What the loops over an array's elements need. In locals, stores of bytes cannot alias it. */
typedef struct Elements {
    const ws_vector *vector;
    int64_t slot_size;
    bool is_inline;
    const uint8_t *validity; /* NULL if there are no nulls */
    int64_t first_bit;
    const uint8_t *plain;   /* set if they can be copied as they are */
    const int32_t *offsets; /* set, with `text`, for strings in order */
    const uint8_t *text;
    int64_t readable; /* the bytes at `plain` or `text` */
} Elements;

ALWAYS_INLINE Elements get_elements(const ws_vector *vector) {
    const ws_type *type = vector->type;
    bool is_text = type_is_text(type) && !vector->lengths;
    return (Elements){.vector = vector,
                      .slot_size = type_slot_size(type),
                      .is_inline = type_is_inline(type),
                      .validity = vector->null_count ? vector->validity : nullptr,
                      .first_bit = vector->first_bit,
                      .plain = type_is_plain(type) ? vector->data : nullptr,
                      .offsets = is_text ? vector->data : nullptr,
                      .text = is_text ? vector->children->data : nullptr,
                      .readable = is_text ? vector->children->length
                                          : vector->length * type_slot_size(type)};
}

static inline bool is_null(Elements elements, int64_t index) {
    return elements.validity && !bit_get(elements.validity, elements.first_bit + index);
}

static inline int64_t get_fixed_size(Elements elements, Span span) {
    return 8 + null_bits_size(span.length) + round_up(span.length * elements.slot_size, 8);
}

/* Measuring. It stops early past the limit, as spans that overlap can describe any size. */

static int64_t measure_nested(const ws_vector *vector, int64_t index);

static inline int64_t measure_element(const ws_vector *vector, int64_t index) {
    if (vector_is_null(vector, index))
        return 0;
    if (type_is_text(vector->type))
        return round_up(vector_span(vector, index).length, 8);
    if (type_is_nested(vector->type))
        return measure_nested(vector, index);
    return element_extent(vector->type, get_scalar(vector, index));
}

ALWAYS_INLINE int64_t measure_array(Elements elements, Span span) {
    int64_t size = get_fixed_size(elements, span), end = span.start + span.length;
    if (elements.offsets) {
        for (int64_t i = span.start; i < end; i++)
            if (!is_null(elements, i))
                size += round_up(elements.offsets[i + 1] - elements.offsets[i], 8);
    } else if (!elements.is_inline) {
        for (int64_t i = span.start; i < end && size <= MAX_VALUE_SIZE; i++)
            size += measure_element(elements.vector, i);
    }
    return size;
}

static int64_t measure_nested(const ws_vector *vector, int64_t index) {
    const ws_vector *children = vector->children;
    if (vector->type->kind != WS_STRUCT) {
        int64_t size = vector->type->kind == WS_MAP ? 8 : 0;
        for (int side = 0; side < vector->child_count; side++)
            size += measure_array(get_elements(&children[side]), vector_span(vector, index));
        return size;
    }
    int64_t size = struct_fixed_size(vector->type);
    for (int i = 0; i < vector->child_count && size <= MAX_VALUE_SIZE; i++)
        if (type_is_bytes(children[i].type))
            size += measure_element(&children[i], index);
        else if (!type_is_inline(children[i].type))
            size += RESERVED_SIZE;
    return size;
}

/* Writing, in address order, into bytes that are zero and end in PADDING. Each returns the size of
 * what it wrote. */

/* Copies a short value with one fixed-size move, since a branch on its size would mispredict. */
ALWAYS_INLINE void copy_with_overrun(uint8_t *to, const uint8_t *source, int64_t start,
                                     int64_t size, int64_t readable) {
    enum { SHORT = 32 };
    if (size <= SHORT && start + SHORT <= readable) {
        memcpy(to, source + start, SHORT);
        memset(to + size, 0, SHORT);
    } else if (size) {
        memcpy(to, source + start, (size_t)size);
    }
}

static int64_t write_nested(uint8_t *to, const ws_vector *vector, int64_t index);

/* Writes an element that is not null into its slot, or `used` bytes into its container. */
static inline int64_t write_element(uint8_t *container, int64_t used, uint8_t *slot,
                                    const ws_vector *vector, int64_t index) {
    const ws_type *type = vector->type;
    int64_t size;
    if (type_is_text(type)) {
        Bytes text = get_text(vector, index);
        short_copy(container + used, text.data, size = text.size);
    } else if (type_is_nested(type)) {
        size = write_nested(container + used, vector, index);
    } else if (type_is_inline(type)) {
        inline_store(type, slot, get_scalar(vector, index));
        return 0;
    } else {
        size = variable_store(container + used, type, get_scalar(vector, index));
    }
    slot_store_location(slot, used, size);
    return round_up(size, 8);
}

ALWAYS_INLINE int64_t write_array(uint8_t *array, Elements elements, Span span) {
    int64_t used = get_fixed_size(elements, span), slot_size = elements.slot_size;
    uint8_t *slot = array + 8 + null_bits_size(span.length);
    word_store(array, (uint64_t)span.length);
    if (elements.plain && !elements.validity) {
        copy_with_overrun(slot, elements.plain, span.start * slot_size, span.length * slot_size,
                          elements.readable);
        return used;
    }
    for (int64_t i = span.start; i < span.start + span.length; i++, slot += slot_size) {
        if (is_null(elements, i)) {
            bit_put(array + 8, i - span.start, true);
        } else if (elements.offsets) {
            int64_t start = elements.offsets[i], size = elements.offsets[i + 1] - start;
            copy_with_overrun(array + used, elements.text, start, size, elements.readable);
            slot_store_location(slot, used, size);
            used += round_up(size, 8);
        } else if (elements.plain) {
            short_copy(slot, elements.plain + i * slot_size, slot_size);
        } else {
            used += write_element(array, used, slot, elements.vector, i);
        }
    }
    return used;
}

static int64_t write_struct(uint8_t *row, const ws_vector *vector, int64_t index) {
    int64_t used = struct_fixed_size(vector->type);
    uint8_t *slot = row + null_bits_size(vector->child_count);
    for (int i = 0; i < vector->child_count; i++, slot += 8) {
        const ws_vector *field = &vector->children[i];
        bool is_reserved = !type_is_inline(field->type) && !type_is_bytes(field->type);
        int64_t size = 0;
        if (!vector_is_null(field, index)) {
            size = write_element(row, used, slot, field, index);
        } else {
            bit_put(row, i, true);
            if (is_reserved)
                slot_store_location(slot, used,
                                    field->type->kind == WS_INTERVAL ? RESERVED_SIZE : 0);
        }
        used += is_reserved ? RESERVED_SIZE : size;
    }
    return used;
}

static int64_t write_nested(uint8_t *to, const ws_vector *vector, int64_t index) {
    if (vector->type->kind == WS_STRUCT)
        return write_struct(to, vector, index);
    int64_t used = vector->type->kind == WS_MAP ? 8 : 0;
    for (int side = 0; side < vector->child_count; side++) {
        if (side)
            word_store(to, (uint64_t)used - 8);
        used += write_array(to + used, get_elements(&vector->children[side]),
                            vector_span(vector, index));
    }
    return used;
}

Value vector_get_value(Context *cx, const ws_vector *vector, int64_t index) {
    if (vector_is_null(vector, index))
        return value_null();
    if (!type_is_nested(vector->type))
        return get_scalar(vector, index);
    int64_t size = measure_nested(vector, index);
    context_check_size(cx, size);
    uint8_t *bytes = context_zeroed(cx, (size_t)size, 1);
    return value_bytes((Bytes){bytes, write_nested(bytes, vector, index)});
}

/* Many arrays or maps at once */

static void measure_side(const ws_vector *side, const Span *spans, int count, int64_t *sizes) {
    Elements elements = get_elements(side);
    for (int i = 0; i < count; i++)
        sizes[i] += measure_array(elements, spans[i]);
}

static void write_arrays(uint8_t *to, const ws_vector *vector, const Span *spans, int count) {
    Elements elements = get_elements(vector->children);
    for (int i = 0; i < count; i++)
        to += write_array(to, elements, spans[i]);
}

static void write_maps(uint8_t *to, const ws_vector *vector, const Span *spans, int count) {
    Elements keys = get_elements(&vector->children[0]), values = get_elements(&vector->children[1]);
    for (int i = 0; i < count; i++) {
        int64_t keys_size = write_array(to + 8, keys, spans[i]);
        word_store(to, (uint64_t)keys_size);
        to += 8 + keys_size;
        to += write_array(to, values, spans[i]);
    }
}

void vector_get_collections(Context *cx, const ws_vector *vector, int64_t first, uint64_t lanes,
                            uint64_t *addresses, uint64_t *sizes) {
    int64_t header = vector->type->kind == WS_MAP ? 8 : 0, total = 0, measured[MAX_WIDTH];
    Span spans[MAX_WIDTH];
    int lane_indexes[MAX_WIDTH], count = 0;
    for (; lanes; lanes &= lanes - 1) {
        int lane = lane_indexes[count] = __builtin_ctzll(lanes);
        addresses[lane] = sizes[lane] = 0;
        spans[count] = vector_span(vector, first + lane);
        measured[count] = header;
        count += !vector_is_null(vector, first + lane);
    }
    for (int side = 0; side < vector->child_count; side++)
        measure_side(&vector->children[side], spans, count, measured);
    for (int i = 0; i < count; i++) {
        if (measured[i] > MAX_VALUE_SIZE)
            context_check_size(cx, measured[i]);
        total += measured[i];
    }

    uint8_t *next = context_zeroed(cx, (size_t)total, 1);
    (header ? write_maps : write_arrays)(next, vector, spans, count);
    for (int i = 0; i < count; next += measured[i++]) {
        addresses[lane_indexes[i]] = (uintptr_t)next;
        sizes[lane_indexes[i]] = (uint64_t)measured[i];
    }
}
