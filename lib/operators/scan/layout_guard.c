/* Checks each batch against the current layout, and merges the batches' dictionaries. */
#include "operators/scan/layout_guard.h"

#include "base/fork_guard.h"
#include "ir/stage/properties.h"
#include "operators/scan/table.h"
#include "row/convert.h"
#include "storage/dictionary_builder.h"

#include <pthread.h>
#include <stdatomic.h>

enum { MAX_DICTIONARY_SIZE = 1 << 16, MAX_DICTIONARY_VERSIONS = 6 };

typedef struct MergedDictionary {
    DictionaryBuilder builder;
    int version_count;
} MergedDictionary;

struct LayoutGuard {
    int column_count;
    _Atomic(const SourceLayout *) layout;
    _Atomic int64_t row_count;

    pthread_mutex_t lock; /* for the rest */
    Context cx;
    MergedDictionary *dictionaries; /* by column */
};

/* From the codes of one batch's dictionary to those of the merged one. */
typedef struct CodeTranslation {
    uint64_t dictionary_id;
    LIST(int32_t) codes;
    bool is_identity;
} CodeTranslation;

struct LayoutGuardCursor {
    LayoutGuard *guard;
    Context *cx;
    CodeTranslation *translations; /* by column */
    const ws_batch *batch;
};

ColumnProperties statistics_get_properties(ws_column_statistics statistics, const ws_type *type) {
    return (ColumnProperties){.has_no_nulls = statistics.has_no_nulls,
                              .has_bounds = statistics.has_bounds && type_has_bounds(type) &&
                                            statistics.min <= statistics.max,
                              .min = statistics.min,
                              .max = statistics.max};
}

static SourceLayout *copy_layout(LayoutGuard *guard, Context *cx, const SourceLayout *layout) {
    SourceLayout *copy = context_copy(cx, layout, sizeof *layout);
    copy->columns =
        context_copy(cx, layout->columns, (size_t)guard->column_count * sizeof *layout->columns);
    return copy;
}

static void destroy_guard(void *guard) {
    context_destroy(&((LayoutGuard *)guard)->cx);
}

LayoutGuard *layout_guard_create(Context *cx, const Plan *scan, const SourceLayout *plain_layout,
                                 bool uses_statistics) {
    const ws_table *table = scan->scan.table;
    LayoutGuard *guard = NEW(cx, LayoutGuard);
    *guard = (LayoutGuard){scan->output.count, plain_layout, .lock = PTHREAD_MUTEX_INITIALIZER,
                           .dictionaries = NEW_ARRAY(cx, MergedDictionary, scan->output.count)};
    context_init(&guard->cx, &cx->allocator);
    context_defer(cx, destroy_guard, guard);
    if (!uses_statistics || table->format != WS_COLUMNS)
        return guard;
    SourceLayout *layout = copy_layout(guard, cx, plain_layout);
    if (table->row_count >= 0 && table->row_count < INT64_MAX / 2)
        layout->max_row_count = 2 * table->row_count;
    for (int i = 0; table->statistics && i < guard->column_count; i++) {
        ws_column_statistics statistics = table->statistics[scan->scan.columns.items[i]];
        const ws_type *type = scan->output.items[i]->type;
        ColumnProperties *properties = &layout->columns[i].properties;
        *properties = statistics_get_properties(statistics, type);
        if (statistics.is_dictionary_encoded && type_is_text(type))
            properties->dictionary =
                dictionary_builder_snapshot(&(DictionaryBuilder){cx}, &guard->dictionaries[i]);
        guard->dictionaries[i].builder.cx = &guard->cx;
    }
    guard->layout = layout;
    return guard;
}

LayoutGuardCursor *layout_guard_open_cursor(LayoutGuard *guard, Context *cx) {
    LayoutGuardCursor cursor = {guard, cx, NEW_ARRAY(cx, CodeTranslation, guard->column_count)};
    return context_copy(cx, &cursor, sizeof cursor);
}

/* Checking a batch */

FOR_EACH_CPU("avx512f", "avx2")
static bool are_ints_within(const int32_t *values, int64_t count, int64_t min, int64_t max) {
    int32_t least = INT32_MAX, greatest = INT32_MIN;

    for (int64_t i = 0; i < count; i++) {
        least = values[i] < least ? values[i] : least;
        greatest = values[i] > greatest ? values[i] : greatest;
    }
    return least >= min && greatest <= max;
}

FOR_EACH_CPU("avx512f", "avx2")
static bool are_longs_within(const int64_t *values, int64_t count, int64_t min, int64_t max) {
    int64_t outside = 0;

    for (int64_t i = 0; i < count; i++)
        outside |= (values[i] < min) | (values[i] > max);
    return !outside;
}

/* The fast tests take no account of NULLs, whose slots may hold anything. */
static bool is_within_bounds(Context *cx, const ws_vector *vector, int64_t count,
                             ColumnProperties bounds) {
    int size = vector_element_size(vector->type);
    if ((size == 4 && are_ints_within(vector->data, count, bounds.min, bounds.max)) ||
        (size == 8 && are_longs_within(vector->data, count, bounds.min, bounds.max)))
        return true;
    for (int64_t i = 0; i < count; i++) {
        const uint8_t *element = (const uint8_t *)vector->data + i * size;
        Int128 value = size == 4   ? *(const int32_t *)element
                       : size == 8 ? *(const int64_t *)element
                                   : vector_get_value(cx, vector, i).decimal;
        if ((value < bounds.min || value > bounds.max) && !vector_is_null(vector, i))
            return false;
    }
    return true;
}

static bool has_nulls(const ws_vector *vector, int64_t count) {
    return vector->validity &&
           bits_count_clear(vector->validity, vector->first_bit, vector->first_bit + count);
}

static bool is_translated(const LayoutGuardCursor *cursor, int index) {
    const ws_vector *vector = &cursor->batch->columns->children[index];
    return vector->dictionary && cursor->translations[index].dictionary_id == vector->dictionary_id;
}

static bool fits_column(const LayoutGuardCursor *cursor, int index, ColumnProperties properties) {
    const ws_vector *vector = &cursor->batch->columns->children[index];
    int64_t count = cursor->batch->count;
    return !(properties.has_no_nulls && has_nulls(vector, count)) &&
           (!properties.has_bounds || is_within_bounds(cursor->cx, vector, count, properties)) &&
           (!properties.dictionary || is_translated(cursor, index));
}

/* Changing the layout, with the lock */

/* Returns the merged dictionary, or NULL if the column should no longer have one. */
static const Dictionary *merge_dictionary(LayoutGuardCursor *cursor, int index,
                                          const Dictionary *snapshot) {
    Context *cx = &cursor->guard->cx;
    const ws_vector *vector = &cursor->batch->columns->children[index];
    const ws_vector *strings = vector->dictionary;
    MergedDictionary *merged = &cursor->guard->dictionaries[index];
    if (!strings || strings->length > MAX_DICTIONARY_SIZE || has_nulls(strings, strings->length))
        return nullptr;
    CodeTranslation *translation = &cursor->translations[index];
    translation->codes.count = 0;
    translation->is_identity = true;
    for (int64_t i = 0; i < strings->length; i++) {
        int32_t code =
            dictionary_builder_add(&merged->builder, vector_get_value(cx, strings, i).bytes);
        LIST_ADD(cx, &translation->codes, code);
        translation->is_identity &= code == i;
    }
    translation->dictionary_id = vector->dictionary_id;
    if (merged->builder.entries.count == snapshot->count)
        return snapshot;
    return ++merged->version_count > MAX_DICTIONARY_VERSIONS
               ? nullptr
               : dictionary_builder_snapshot(&merged->builder, merged);
}

static void update_layout(void *state) {
    LayoutGuardCursor *cursor = state;
    LayoutGuard *guard = cursor->guard;
    SourceLayout *layout = copy_layout(guard, &guard->cx, guard->layout);
    bool has_changed = guard->row_count > layout->max_row_count;
    if (has_changed)
        layout->max_row_count = INT64_MAX;
    for (int i = 0; i < guard->column_count; i++) {
        ColumnProperties *properties = &layout->columns[i].properties;
        const Dictionary *dictionary = properties->dictionary;
        if (dictionary && !is_translated(cursor, i))
            properties->dictionary = merge_dictionary(cursor, i, dictionary);
        has_changed |= properties->dictionary != dictionary;
        if (!fits_column(cursor, i, *properties)) {
            properties->has_no_nulls = properties->has_bounds = false;
            has_changed = true;
        }
    }
    if (has_changed)
        guard->layout = layout;
}

/* Converting a batch */

static void translate_codes(Context *memory, ws_vector *vector,
                            const CodeTranslation *translation) {
    if (translation->is_identity)
        return;
    const int32_t *restrict codes = vector->data;
    int32_t *restrict merged = context_alloc(memory, (size_t)vector->length * sizeof *merged);
    for (int64_t i = 0; i < vector->length; i++)
        merged[i] = translation->codes.items[codes[i]];
    vector->data = merged;
}

const SourceLayout *layout_guard_admit(LayoutGuardCursor *cursor, Context *memory,
                                       ws_batch *batch) {
    LayoutGuard *guard = cursor->guard;
    const SourceLayout *layout = guard->layout;
    if (layout->format != WS_COLUMNS || !batch->count)
        return layout;
    cursor->batch = batch;
    bool fits = (guard->row_count += batch->count) <= layout->max_row_count;
    for (int i = 0; i < guard->column_count && fits; i++)
        fits = fits_column(cursor, i, layout->columns[i].properties);
    if (!fits) {
        fork_guard_lock(&guard->lock);
        ws_status status = context_try(&guard->cx, update_layout, cursor);
        layout = guard->layout;
        fork_guard_unlock(&guard->lock);
        if (status != WS_OK)
            context_out_of_memory(memory);
    }
    ws_vector *columns = batch_copy_columns(memory, batch);
    for (int i = 0; i < guard->column_count; i++) {
        if (layout->columns[i].properties.dictionary)
            translate_codes(memory, &columns->children[i], &cursor->translations[i]);
        else if (columns->children[i].dictionary)
            vector_decode(memory, &columns->children[i]);
    }
    return layout;
}
