/* Imports dictionary-encoded and run-end-encoded arrays. A dictionary may serve many batches and be
 * far longer than each, so only the entries that a slice uses are checked and converted. */
#include "arrow/column.h"
#include "vector/dictionary.h"
#include "vector/gather.h"

/* Codes are faster only if the engine's work for each entry is shared by this many rows. */
enum { MIN_ROWS_PER_ENTRY = 4 };

static inline int64_t get_integer(const ws_vector *integers, int64_t index) {
    switch (integers->type->kind) {
    case WS_TINYINT:
        return ((const int8_t *)integers->data)[index];
    case WS_SMALLINT:
        return ((const int16_t *)integers->data)[index];
    case WS_INT:
        return ((const int32_t *)integers->data)[index];
    case WS_BIGINT:
        return ((const int64_t *)integers->data)[index];
    default:
        return (int64_t)((const Int128 *)integers->data)[index];
    }
}

/* Imports the part of `array` that `picks` refers to, and gathers the picked elements. */
static ws_vector gather_entries(const ArrowSlice *slice, const ArrowArray *array, int32_t *picks) {
    Context *cx = slice->cx;
    int64_t first = INT32_MAX, end = 0;
    for (int64_t i = 0; i < slice->length; i++) {
        if (picks[i] != NULL_INDEX)
            first = min64(first, picks[i]);
        end = max64(end, picks[i] + 1);
    }
    first = min64(first, end);
    ArrowSlice entries =
        arrow_slice_array(cx, &slice->column->children[1], array, (Span){first, end - first});
    uint8_t *reachable = context_zeroed(cx, (size_t)(entries.length + 7) / 8, 1);
    for (int64_t i = 0; i < slice->length; i++) {
        if (picks[i] == NULL_INDEX)
            continue;
        picks[i] -= (int32_t)first;
        bit_put(reachable, picks[i], true);
    }
    ws_vector values;
    arrow_import(&entries, reachable, &values);
    return vector_gather(cx, &values, picks, slice->length);
}

/* Dictionaries */

static ArrowSlice slice_dictionary(const ArrowSlice *slice) {
    const ArrowArray *dictionary = slice->array->dictionary;
    if (!dictionary)
        arrow_fail_malformed(slice, "lacks its dictionary");
    return arrow_slice_array(slice->cx, &slice->column->children[1], dictionary,
                             (Span){0, dictionary->length});
}

static ws_vector import_indexes(const ArrowSlice *slice) {
    ArrowSlice index_slice = *slice;
    index_slice.column = &slice->column->children[0];
    ws_vector indexes;
    arrow_import(&index_slice, nullptr, &indexes);
    return indexes;
}

/* The indexes as int32, with `null_index` where `nulls` has a NULL. */
static int32_t *convert_indexes(const ArrowSlice *slice, const ws_vector *indexes,
                                const ws_vector *nulls, int32_t null_index) {
    int32_t *converted = context_alloc(slice->cx, (size_t)slice->length * sizeof *converted);
    uint64_t limit = (uint64_t)slice->array->dictionary->length;
    for (int64_t i = 0; i < slice->length; i++) {
        bool is_null = nulls->null_count && vector_is_null(nulls, i);
        int64_t index = is_null ? null_index : get_integer(indexes, i);
        if (!is_null && (uint64_t)index >= limit)
            arrow_fail_malformed(slice, "has an index outside its dictionary");
        converted[i] = (int32_t)index;
    }
    return converted;
}

static bool is_null_entry(const ArrowSlice *entries, int64_t index) {
    const ArrowArray *array = entries->array;
    return array->null_count && array->n_buffers > 0 && array->buffers[0] &&
           !bit_get(array->buffers[0], entries->start + index);
}

/* As gather_entries, in a time that does not depend on the dictionary's length. */
static void gather_text_entries(const ArrowSlice *entries, const int32_t *picks,
                                ws_vector *vector) {
    Context *cx = entries->cx;
    int64_t count = vector->length, size = 0;
    Bytes *texts = NEW_ARRAY(cx, Bytes, count);
    int32_t *offsets = NEW_ARRAY(cx, int32_t, count + 1);
    vector_borrow(vector, vector->type, count, offsets);
    vector->validity = context_zeroed(cx, (size_t)(count + 7) / 8, 1);
    for (int64_t i = 0; i < count; i++) {
        if (picks[i] != NULL_INDEX && !is_null_entry(entries, picks[i])) {
            texts[i] = arrow_get_text(entries, picks[i]);
            bit_put(vector->validity, i, true);
        }
        size += texts[i].size;
        offsets[i + 1] = (int32_t)size;
    }
    vector->null_count = bits_count_clear(vector->validity, 0, count);
    context_check_size(cx, size);
    uint8_t *bytes = context_alloc(cx, (size_t)size);
    for (int64_t i = 0; i < count; i++)
        short_copy(bytes + offsets[i], texts[i].data, texts[i].size);
    vector_add_children(cx, vector, 1);
    vector_borrow(vector->children, TYPE(TINYINT), size, bytes);
}

void arrow_import_dictionary(const ArrowSlice *slice, ws_vector *vector) {
    ArrowSlice entries = slice_dictionary(slice);
    ws_vector indexes = import_indexes(slice);
    int32_t *picks = convert_indexes(slice, &indexes, vector, NULL_INDEX);
    Encoding encoding = entries.column->encoding;
    if (entries.length > slice->length && type_is_text(vector->type) &&
        (encoding == ENCODING_OFFSETS || encoding == ENCODING_TEXT_VIEW))
        gather_text_entries(&entries, picks, vector);
    else
        *vector = gather_entries(slice, entries.array, picks);
}

bool arrow_import_codes(const ArrowSlice *slice, ws_vector *vector) {
    if (slice->column->encoding != ENCODING_DICTIONARY || !type_is_text(slice->column->type))
        return false;
    ArrowSlice entries = slice_dictionary(slice);
    if (!entries.length || entries.length * MIN_ROWS_PER_ENTRY > slice->length)
        return false;
    ws_vector *dictionary = NEW(slice->cx, ws_vector);
    arrow_import(&entries, nullptr, dictionary);
    if (dictionary->null_count)
        return false;
    *vector = import_indexes(slice);
    vector->data = convert_indexes(slice, vector, vector, 0);
    vector->type = slice->column->type;
    vector->dictionary = dictionary;
    vector->dictionary_id = dictionary_create_id();
    return true;
}

/* Runs */

static int64_t find_run(const ws_vector *ends, int64_t position) {
    int64_t low = 0, high = ends->length;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (get_integer(ends, middle) <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void arrow_import_runs(const ArrowSlice *slice, ws_vector *vector) {
    const ArrowArray *array = slice->array;
    if (array->n_children != 2)
        arrow_fail_malformed(slice, "lacks a child");
    ArrowSlice all_ends =
        arrow_slice_array(slice->cx, &slice->column->children[0], array->children[0],
                          (Span){0, array->children[0]->length});
    ws_vector ends;
    arrow_import(&all_ends, nullptr, &ends);
    int32_t *picks = context_alloc(slice->cx, (size_t)slice->length * sizeof *picks);
    for (int64_t i = 0, run = find_run(&ends, slice->start); i < slice->length; run++) {
        if (run == ends.length)
            arrow_fail_malformed(slice, "is longer than its runs");
        for (; i < slice->length && slice->start + i < get_integer(&ends, run); i++)
            picks[i] = vector->null_count && vector_is_null(vector, i) ? NULL_INDEX : (int32_t)run;
    }
    *vector = gather_entries(slice, array->children[1], picks);
}
