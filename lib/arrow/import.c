/* Arrow arrays as borrowed vectors. Buffers are used in place wherever the layouts agree. */
#include "arrow/column.h"
#include "vector/gather.h"
#include "vector/validate.h"

#include <inttypes.h>

/* Stands in for the buffers that an empty array may lack. */
static const int64_t empty_buffer[2];

void arrow_fail_malformed(const ArrowSlice *slice, const char *problem) {
    arrow_column_fail(slice->cx, slice->column, "MALFORMED_ARROW_ARRAY", "%s", problem);
}

static const uint8_t *get_buffer(const ArrowSlice *slice, int64_t index) {
    if (index >= slice->array->n_buffers || !slice->array->buffers[index])
        arrow_fail_malformed(slice, "lacks a buffer");
    return slice->array->buffers[index];
}

const void *arrow_slice_buffer(const ArrowSlice *slice, int index, int64_t size, int64_t count) {
    if (!slice->length)
        return empty_buffer;
    const uint8_t *items = get_buffer(slice, index) + slice->start * size;
    if ((uintptr_t)items & (uintptr_t)(min64(size, 8) - 1))
        return context_copy(slice->cx, items, (size_t)(count * size));
    return items;
}

ALWAYS_INLINE void import_validity(const ArrowSlice *slice, ws_vector *vector) {
    const ArrowArray *array = slice->array;
    if (!array->null_count || !slice->length || array->n_buffers < 1 || !array->buffers[0])
        return;
    vector->validity = (uint8_t *)array->buffers[0] + slice->start / 8;
    vector->first_bit = slice->start % 8;
    vector->null_count = array->null_count > 0 && slice->length == array->length
                             ? array->null_count
                             : bits_count_clear(vector->validity, vector->first_bit,
                                                vector->first_bit + slice->length);
}

static void check_length(const ArrowSlice *slice, int64_t length) {
    if (length > MAX_VALUE_SIZE)
        arrow_column_fail(slice->cx, slice->column, "VALUE_TOO_LARGE",
                          "holds %" PRId64 " elements or bytes in one batch: the limit is %d",
                          length, MAX_VALUE_SIZE);
}

ArrowSlice arrow_slice_array(Context *cx, const ArrowColumn *column, const ArrowArray *array,
                             Span span) {
    ArrowSlice slice = {cx, column, array, array->offset + span.start, span.length};
    if (array->offset < 0 || span.length < 0 || span.start > array->length - span.length)
        arrow_fail_malformed(&slice, "is shorter than what refers to it");
    check_length(&slice, span.length);
    return slice;
}

/* Children */

/* The children's elements that belong to elements of `parent` that are not NULL. The result is NULL
 * where that is all of them, or makes no difference. */
static const uint8_t *find_reachable(const ArrowSlice *slice, const ws_vector *parent,
                                     int64_t child_length) {
    if (!slice->column->has_checked_values || (!parent->null_count && !parent->lengths))
        return nullptr;
    uint8_t *reachable = context_zeroed(slice->cx, (size_t)(child_length + 7) / 8, 1);
    for (int64_t i = 0; i < parent->length; i++) {
        Span span = vector_has_fields(parent->type) ? (Span){i, 1} : vector_span(parent, i);
        if (!vector_is_null(parent, i))
            bits_fill(reachable, span.start, span.start + span.length, true);
    }
    return reachable;
}

/* Turns the unreachable elements into NULLs, which every check ignores. */
static void hide_unreachable(Context *cx, ws_vector *vector, const uint8_t *reachable) {
    uint8_t *validity = context_copy(cx, reachable, (size_t)(vector->length + 7) / 8);
    for (int64_t i = 0; vector->null_count && i < vector->length; i++)
        if (vector_is_null(vector, i))
            bit_put(validity, i, false);
    vector->validity = validity;
    vector->first_bit = 0;
    vector->null_count = bits_count_clear(validity, 0, vector->length);
}

static void import_child(const ArrowSlice *slice, int index, Span span, const uint8_t *reachable,
                         ws_vector *vector) {
    if (index >= slice->array->n_children)
        arrow_fail_malformed(slice, "lacks a child");
    ArrowSlice child = arrow_slice_array(slice->cx, &slice->column->children[index],
                                         slice->array->children[index], span);
    arrow_import(&child, reachable, vector);
}

static void import_fields(const ArrowSlice *slice, ws_vector *vector) {
    const uint8_t *reachable = find_reachable(slice, vector, slice->length);
    vector_add_children(slice->cx, vector, slice->column->child_count);
    for (int i = 0; i < vector->child_count; i++)
        import_child(slice, i, (Span){slice->start, slice->length}, reachable,
                     &vector->children[i]);
}

/* Strings, lists and maps */

static int32_t *allocate_offsets(const ArrowSlice *slice, ws_vector *vector) {
    return vector->data = context_alloc(slice->cx, (size_t)(slice->length + 1) * sizeof(int32_t));
}

static void set_bytes(const ArrowSlice *slice, ws_vector *vector, const void *bytes, int64_t size) {
    vector_add_children(slice->cx, vector, 1);
    vector_borrow(vector->children, TYPE(TINYINT), size, bytes);
}

/* Makes the children out of a span of the array's bytes or elements. The vector has its offsets. */
static void import_contents(const ArrowSlice *slice, ws_vector *vector, int byte_buffer,
                            Span span) {
    if (span.start < 0 || span.length < 0)
        arrow_fail_malformed(slice, "has offsets that decrease");
    check_length(slice, span.length);
    if (type_is_text(vector->type)) {
        const void *bytes = empty_buffer;
        if (span.length)
            bytes = get_buffer(slice, byte_buffer) + span.start;
        set_bytes(slice, vector, bytes, span.length);
        return;
    }
    vector_add_children(slice->cx, vector, 1);
    const uint8_t *reachable = find_reachable(slice, vector, span.length);
    import_child(slice, 0, span, reachable, vector->children);
    if (vector->type->kind != WS_MAP)
        return;
    vector->children = vector->children->children;
    vector->child_count = 2;
    for (int64_t i = 0; vector->children[0].null_count && i < span.length; i++)
        if (vector_is_null(&vector->children[0], i) && (!reachable || bit_get(reachable, i)))
            arrow_fail_malformed(slice, "has a null key");
}

static inline int64_t get_offset(const void *offsets, int width, int64_t index) {
    return width == 4 ? ((const int32_t *)offsets)[index] : ((const int64_t *)offsets)[index];
}

/* The array's last offset is all that says how large its buffer of bytes is. */
static void check_bounding_offsets(const ArrowSlice *slice, int64_t first, int64_t last) {
    int width = slice->column->width;
    int64_t limit = 0;
    if (slice->length)
        memcpy(&limit, get_buffer(slice, 1) + (slice->array->offset + slice->array->length) * width,
               (size_t)width);
    if (first < 0 || last < first || last > (width == 4 ? (int32_t)limit : limit))
        arrow_fail_malformed(slice, "has offsets that decrease");
}

static void import_offsets(const ArrowSlice *slice, ws_vector *vector) {
    int width = slice->column->width;
    int64_t count = slice->length;
    const void *offsets = arrow_slice_buffer(slice, 1, width, count + 1);
    int64_t first = get_offset(offsets, width, 0), last = get_offset(offsets, width, count);
    check_bounding_offsets(slice, first, last);
    check_length(slice, last - first);
    /* Bytes before a slice cost nothing to keep, but a list's elements would be imported. */
    if (width == 4 && (first == 0 || type_is_text(vector->type))) {
        vector->data = (void *)offsets;
        first = 0;
    } else {
        int32_t *rebased = allocate_offsets(slice, vector);
        for (int64_t i = 0; i <= count; i++) {
            int64_t offset = get_offset(offsets, width, i);
            rebased[i] = offset < first || offset > last ? -1 : (int32_t)(offset - first);
        }
    }
    if (!offsets_are_ascending(vector->data, count))
        arrow_fail_malformed(slice, "has offsets that decrease");
    import_contents(slice, vector, 2, (Span){first, last - first});
}

static void import_fixed_size(const ArrowSlice *slice, ws_vector *vector) {
    int64_t size = slice->column->width;
    int32_t *offsets = allocate_offsets(slice, vector);
    for (int64_t i = 0; i <= slice->length; i++)
        offsets[i] = (int32_t)(i * size);
    import_contents(slice, vector, 1, (Span){slice->start * size, slice->length * size});
}

enum { INLINE_TEXT = 12 };

typedef struct TextView {
    int32_t size;
    uint8_t prefix[4]; /* a short string goes on over the next two members */
    int32_t buffer, offset;
} TextView;

/* The array's buffers are its validity, its views, its text, and the sizes of that text. */
static const uint8_t *get_long_text(const ArrowSlice *slice, const TextView *view) {
    int64_t last = slice->array->n_buffers - 1;
    if (view->buffer < 0 || view->buffer >= last - 2 || view->offset < 0 ||
        (int64_t)view->offset + view->size >
            (int64_t)word_load(get_buffer(slice, last) + 8 * (int64_t)view->buffer))
        arrow_fail_malformed(slice, "has a view outside its buffers");
    return get_buffer(slice, 2 + (int64_t)view->buffer) + view->offset;
}

static void import_text_views(const ArrowSlice *slice, ws_vector *vector) {
    int64_t count = slice->length, total = 0;
    const TextView *views = arrow_slice_buffer(slice, 1, sizeof *views, count);
    int32_t *offsets = allocate_offsets(slice, vector);
    for (int64_t i = 0; i < count; i++) {
        offsets[i] = (int32_t)total;
        if (!vector->null_count || !vector_is_null(vector, i))
            total += (uint32_t)views[i].size;
    }
    check_length(slice, total);
    offsets[count] = (int32_t)total;

    uint8_t *bytes = context_alloc(slice->cx, (size_t)total);
    for (int64_t i = 0; i < count; i++) {
        int32_t size = offsets[i + 1] - offsets[i];
        if (size <= INLINE_TEXT)
            memcpy(bytes + offsets[i], (const uint8_t *)&views[i] + sizeof size, INLINE_TEXT);
        else
            short_copy(bytes + offsets[i], get_long_text(slice, &views[i]), size);
    }
    set_bytes(slice, vector, bytes, total);
}

Bytes arrow_get_text(const ArrowSlice *slice, int64_t index) {
    ArrowSlice element = {slice->cx, slice->column, slice->array, slice->start + index, 1};
    if (slice->column->encoding == ENCODING_TEXT_VIEW) {
        const TextView *view = arrow_slice_buffer(&element, 1, sizeof *view, 1);
        if (view->size < 0)
            arrow_fail_malformed(slice, "has a view outside its buffers");
        const uint8_t *inline_text = (const uint8_t *)view + sizeof view->size;
        return (Bytes){view->size <= INLINE_TEXT ? inline_text : get_long_text(slice, view),
                       view->size};
    }
    int width = slice->column->width;
    const void *offsets = arrow_slice_buffer(&element, 1, width, 2);
    int64_t first = get_offset(offsets, width, 0), last = get_offset(offsets, width, 1);
    check_bounding_offsets(slice, first, last);
    check_length(slice, last - first);
    return (Bytes){last > first ? get_buffer(slice, 2) + first : nullptr, last - first};
}

/* A list view is a vector that was filled out of order. */
static void import_list_views(const ArrowSlice *slice, ws_vector *vector) {
    int width = slice->column->width;
    int64_t count = slice->length, first = INT64_MAX, last = 0;
    const void *offsets = arrow_slice_buffer(slice, 1, width, count);
    const void *sizes = arrow_slice_buffer(slice, 2, width, count);
    ws_vector scattered = *vector;
    scattered.lengths = NEW_ARRAY(slice->cx, int32_t, count);
    for (int64_t i = 0; i < count; i++) {
        int64_t offset = get_offset(offsets, width, i), size = get_offset(sizes, width, i);
        if (!size || vector_is_null(vector, i))
            continue;
        if (offset < 0 || size < 0 || offset > INT64_MAX - size)
            arrow_fail_malformed(slice, "has a view outside its child");
        first = min64(first, offset);
        last = max64(last, offset + size);
        scattered.lengths[i] = (int32_t)size;
    }
    first = min64(first, last);
    int32_t *starts = allocate_offsets(slice, &scattered);
    for (int64_t i = 0; i < count; i++)
        starts[i] = scattered.lengths[i] ? (int32_t)(get_offset(offsets, width, i) - first) : 0;
    import_contents(slice, &scattered, 0, (Span){first, last - first});
    *vector =
        vector_gather(slice->cx, &scattered, create_identity_indexes(slice->cx, count), count);
}

/* Any column */

static void import_values(const ArrowSlice *slice, ws_vector *vector) {
    switch (slice->column->encoding) {
    case ENCODING_NULL:
        vector->validity = context_zeroed(slice->cx, (size_t)(slice->length + 7) / 8, 1);
        vector->first_bit = 0;
        vector->null_count = slice->length;
        break;
    case ENCODING_BITS:
        vector->data = (void *)empty_buffer;
        if (slice->length)
            vector->data = (void *)(get_buffer(slice, 1) + slice->start / 8);
        vector->first_bit = slice->start % 8;
        break;
    case ENCODING_OFFSETS:
        import_offsets(slice, vector);
        break;
    case ENCODING_FIXED_SIZE:
        import_fixed_size(slice, vector);
        break;
    case ENCODING_TEXT_VIEW:
        import_text_views(slice, vector);
        break;
    case ENCODING_LIST_VIEW:
        import_list_views(slice, vector);
        break;
    case ENCODING_STRUCT:
        import_fields(slice, vector);
        break;
    case ENCODING_DICTIONARY:
        arrow_import_dictionary(slice, vector);
        break;
    case ENCODING_RUN_END:
        arrow_import_runs(slice, vector);
        break;
    default:
        vector->data = (void *)arrow_slice_buffer(slice, 1, slice->column->width, slice->length);
        if (slice->column->encoding != ENCODING_SAME)
            arrow_convert_numbers(slice, vector);
        if (vector->type->kind == WS_DECIMAL && !decimals_are_in_range(vector))
            arrow_column_fail(slice->cx, slice->column, "ARROW_VALUE_NOT_REPRESENTABLE",
                              "has a value that is too large for %s",
                              type_name(slice->cx, vector->type));
    }
}

void arrow_import(const ArrowSlice *slice, const uint8_t *reachable, ws_vector *vector) {
    vector_borrow(vector, slice->column->type, slice->length, nullptr);
    import_validity(slice, vector);
    if (reachable && slice->column->has_checked_values)
        hide_unreachable(slice->cx, vector, reachable);
    import_values(slice, vector);
}
