/* Encodes the blocks of a column as they arrive.
 *
 * A column starts in its most compact encoding: integers in one byte, strings as one-byte codes
 * into a dictionary. When a block does not fit that, the earlier blocks are encoded again, in wider
 * integers or as plain strings. That happens at most three times, and for one column at a time. */
#include "storage/cached_column.h"

#include "base/memory.h"
#include "row/convert.h"
#include "value/utf8.h"
#include "vector/dictionary.h"

#include <sys/mman.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    CACHE_LINE_SIZE = 64,
    PAGE_SIZE = 4096,
    HUGE_PAGE_SIZE = 2 << 20,
    MAX_SLAB_SIZE = 32 << 20,
    MAX_DICTIONARY_LENGTH = 65536,
    MAX_DICTIONARY_BYTES = 16 << 20,
    MIN_ROWS_PER_ENTRY = 4,
    SMALL_TABLE_THRESHOLD = 1000, /* below this row count, any dictionary is kept */
};

/* Slabs */

struct Slab {
    Slab *previous;
    uint8_t *next, *end;
};

/* `size` uninitialized bytes, and then `padding` zeros. */
static void *allocate_buffer(CachedColumn *column, int64_t size, int64_t padding) {
    SlabArena *arena = &column->arena;
    int64_t total = round_up(size + padding, CACHE_LINE_SIZE);
    Slab *slab = arena->newest;
    if (!slab || slab->end - slab->next < total) {
        int64_t capacity = max64(total, min64(2 * arena->used_bytes, MAX_SLAB_SIZE));
        slab = memory_resize(&column->cx->allocator, nullptr,
                             sizeof *slab + CACHE_LINE_SIZE + (size_t)capacity);
        if (!slab)
            context_out_of_memory(column->cx);
        uint8_t *start = (uint8_t *)(slab + 1);
        start += -(uintptr_t)start % CACHE_LINE_SIZE;
        *slab = (Slab){arena->newest, start, start + capacity};
        arena->newest = slab;
        if (capacity >= 2L * HUGE_PAGE_SIZE)
            (void)madvise(start + -(uintptr_t)start % PAGE_SIZE, (size_t)capacity - PAGE_SIZE,
                          MADV_HUGEPAGE);
    }
    uint8_t *buffer = slab->next;
    slab->next += total;
    arena->used_bytes += total;
    memset(buffer + size, 0, (size_t)(total - size));
    return buffer;
}

static void *copy_buffer(CachedColumn *column, const void *data, int64_t size,
                         int64_t element_size) {
    return memcpy(allocate_buffer(column, size, PADDING + MAX_WIDTH * element_size), data,
                  (size_t)size);
}

static void free_arena(const Context *cx, SlabArena *arena) {
    while (arena->newest) {
        Slab *slab = arena->newest;
        arena->newest = slab->previous;
        memory_release(&cx->allocator, slab);
    }
    arena->used_bytes = 0;
}

/* Vectors */

/* The length and nulls of `from`, without values. */
static ws_vector copy_validity(CachedColumn *column, const ws_type *type, const ws_vector *from) {
    ws_vector to;
    vector_borrow(&to, type, from->length, nullptr);
    to.null_count = from->null_count;
    if (from->null_count)
        to.validity = copy_buffer(column, from->validity, (from->length + 7) / 8, 1);
    return to;
}

static ws_vector copy_plain(CachedColumn *column, const ws_type *type, const ws_vector *from) {
    ws_vector to = copy_validity(column, type, from);
    int64_t length = from->length;
    if (type->kind == WS_BOOLEAN)
        to.data = copy_buffer(column, from->data, (length + 7) / 8, 1);
    else if (vector_has_offsets(type))
        to.data = copy_buffer(column, from->data, (length + 1) * 4, 4);
    else if (vector_has_numbers(type))
        to.data = copy_buffer(column, from->data, length * vector_element_size(type),
                              vector_element_size(type));
    vector_add_children(column->cx, &to, from->child_count);
    for (int i = 0; i < from->child_count; i++) {
        const ws_vector *child = &from->children[i];
        to.children[i] = copy_plain(
            column, type_is_nested(type) ? type_child(type, i) : &simple_types[child->type->kind],
            child);
    }
    return to;
}

ALWAYS_INLINE int64_t load_integer(const void *data, int size, int64_t index) {
    return size == 1   ? ((const int8_t *)data)[index]
           : size == 2 ? ((const int16_t *)data)[index]
           : size == 4 ? ((const int32_t *)data)[index]
                       : ((const int64_t *)data)[index];
}

ALWAYS_INLINE void store_integer(void *data, int size, int64_t index, int64_t value) {
    if (size == 1)
        ((int8_t *)data)[index] = (int8_t)value;
    else if (size == 2)
        ((int16_t *)data)[index] = (int16_t)value;
    else if (size == 4)
        ((int32_t *)data)[index] = (int32_t)value;
    else
        ((int64_t *)data)[index] = value;
}

/* The nulls of `from`, with `integers` of `size` bytes each converted to the column's size. */
static ws_vector copy_integers(CachedColumn *column, const ws_vector *from, const void *integers,
                               int size) {
    ws_vector to = copy_validity(column, column->type, from);
    int new_size = column->element_size;
    to.data = allocate_buffer(column, to.length * new_size, PADDING + MAX_WIDTH * sizeof(int64_t));
    for (int64_t i = 0; i < to.length; i++) {
        bool is_null = to.null_count && vector_is_null(from, i);
        store_integer(to.data, new_size, i, is_null ? 0 : load_integer(integers, size, i));
    }
    return to;
}

/* Dictionaries */

static Bytes get_text(const ws_vector *vector, int64_t index) {
    Span span = vector_span(vector, index);
    return (Bytes){(const uint8_t *)vector->children->data + span.start, span.length};
}

static int32_t *find_slot(const StringDictionary *dictionary, Bytes text) {
    for (uint64_t index = XXH3_64bits(text.data, (size_t)text.size);; index++) {
        int32_t *slot = &dictionary->slots[index & (uint64_t)(dictionary->slot_count - 1)];
        if (!*slot || bytes_equal(get_text(dictionary->values, *slot - 1), text))
            return slot;
    }
}

static void grow_slots(Context *cx, StringDictionary *dictionary) {
    memory_release(&cx->allocator, dictionary->slots);
    dictionary->slot_count = max64(4 * dictionary->slot_count, 64);
    dictionary->slots =
        memory_zeroed(&cx->allocator, (size_t)dictionary->slot_count * sizeof(int32_t));
    if (!dictionary->slots)
        context_out_of_memory(cx);
    for (int32_t code = 0; code < dictionary->values->length; code++)
        *find_slot(dictionary, get_text(dictionary->values, code)) = code + 1;
}

/* Returns false if the dictionary would exceed its limits. */
static bool assign_codes(Context *cx, StringDictionary *dictionary, const ws_vector *texts,
                         int32_t *codes) {
    ws_vector *values = dictionary->values;
    for (int64_t i = 0; i < texts->length; i++) {
        if (texts->null_count && vector_is_null(texts, i))
            continue;
        if (2 * values->length >= dictionary->slot_count)
            grow_slots(cx, dictionary);
        Bytes text = get_text(texts, i);
        int32_t *slot = find_slot(dictionary, text);
        if (!*slot) {
            if (values->length == MAX_DICTIONARY_LENGTH ||
                values->children->length + text.size > MAX_DICTIONARY_BYTES)
                return false;
            vector_append_value(cx, values, value_bytes(text));
            *slot = (int32_t)values->length;
        }
        codes[i] = *slot - 1;
    }
    return true;
}

static void free_dictionary(const Context *cx, StringDictionary *dictionary) {
    ws_vector_free(dictionary->values);
    memory_release(&cx->allocator, dictionary->slots);
    *dictionary = (StringDictionary){};
}

/* Changes of encoding */

static void replace_scratch(CachedColumn *column, const ws_type *type, int64_t capacity) {
    ws_vector_free(column->scratch);
    column->scratch = nullptr;
    if (type)
        column->scratch = vector_create(column->cx, &column->cx->allocator, type, capacity);
}

static void start_new_arena(CachedColumn *column) {
    column->old_arena = column->arena;
    column->arena = (SlabArena){};
}

static void widen_to_hold(CachedColumn *column, int64_t min, int64_t max) {
    int64_t magnitude = max64(max, ~min);
    int old_size = column->element_size;
    int size = magnitude <= INT8_MAX    ? 1
               : magnitude <= INT16_MAX ? 2
               : magnitude <= INT32_MAX ? 4
                                        : 8;
    if (size <= old_size)
        return;
    column->element_size = size;
    start_new_arena(column);
    for (int i = 0; i < column->blocks.count; i++) {
        ws_vector *block = &column->blocks.items[i].vector;
        *block = copy_integers(column, block, block->data, old_size);
    }
    free_arena(column->cx, &column->old_arena);
}

static void expand_dictionary(CachedColumn *column) {
    replace_scratch(column, column->type, 0);
    start_new_arena(column);
    for (int i = 0; i < column->blocks.count; i++) {
        ws_vector *block = &column->blocks.items[i].vector;
        ws_vector_reset(column->scratch);
        for (int64_t row = 0; row < block->length; row++) {
            int64_t code = load_integer(block->data, column->element_size, row);
            vector_append_value(column->cx, column->scratch,
                                vector_is_null(block, row)
                                    ? value_null()
                                    : value_bytes(get_text(column->dictionary.values, code)));
        }
        *block = copy_plain(column, column->type, column->scratch);
    }
    replace_scratch(column, nullptr, 0);
    free_arena(column->cx, &column->old_arena);
    free_dictionary(column->cx, &column->dictionary);
    column->element_size = 0;
}

/* Columns */

static void free_column(void *state) {
    CachedColumn *column = state;
    free_arena(column->cx, &column->arena);
    free_arena(column->cx, &column->old_arena);
    free_dictionary(column->cx, &column->dictionary);
    ws_vector_free(column->scratch);
}

void cached_column_init(Context *cx, CachedColumn *column, const ws_type *type) {
    *column = (CachedColumn){.cx = cx, .type = type, .is_ascii = type_is_text(type)};
    context_defer(cx, free_column, column);
    if (type->kind == WS_STRING)
        column->dictionary.values = vector_create(cx, &cx->allocator, type, 0);
    if (column->dictionary.values || type_is_plain_integer(type))
        column->element_size = 1;
}

static ws_vector encode_block(CachedColumn *column, const ws_vector *vector) {
    if (column->dictionary.values) {
        replace_scratch(column, TYPE(INT), vector->length);
        if (assign_codes(column->cx, &column->dictionary, vector, column->scratch->data)) {
            widen_to_hold(column, 0, column->dictionary.values->length - 1);
            return copy_integers(column, vector, column->scratch->data, sizeof(int32_t));
        }
        expand_dictionary(column);
    }
    if (!column->element_size)
        return copy_plain(column, column->type, vector);
    widen_to_hold(column, column->zone_map.min.integer, column->zone_map.max.integer);
    return copy_integers(column, vector, vector->data, vector_element_size(column->type));
}

void cached_column_append(CachedColumn *column, const ws_vector *vector) {
    ZoneMap zone_map = zone_map_create(column->cx, vector, &column->sketch);
    zone_map_merge(&column->zone_map, column->type, &zone_map);
    if (column->is_ascii)
        column->is_ascii = utf8_is_ascii((Bytes){vector->children->data, vector->children->length});
    LIST_ADD(column->cx, &column->blocks, {encode_block(column, vector), zone_map});
    replace_scratch(column, nullptr, 0);
}

static ws_column_statistics compute_statistics(const CachedColumn *column) {
    const ZoneMap *zone_map = &column->zone_map;
    const ws_vector *dictionary = column->dictionary.values;
    ws_column_statistics statistics = {
        .has_no_nulls = !zone_map->null_count,
        .distinct_count =
            dictionary ? dictionary->length
                       : min64(sketch_estimate_count(&column->sketch), zone_map->value_count),
        .null_fraction = (double)zone_map->null_count /
                         (double)max64(zone_map->null_count + zone_map->value_count, 1),
        .is_dictionary_encoded = dictionary};
    if (!zone_map->has_bounds || !vector_has_numbers(column->type) || type_is_real(column->type))
        return statistics;
    bool is_decimal = column->type->kind == WS_DECIMAL;
    Int128 min = is_decimal ? zone_map->min.decimal : zone_map->min.integer;
    Int128 max = is_decimal ? zone_map->max.decimal : zone_map->max.integer;
    if (min >= INT64_MIN && max <= INT64_MAX) {
        statistics.has_bounds = true;
        statistics.min = (int64_t)min;
        statistics.max = (int64_t)max;
        if (max - min < statistics.distinct_count)
            statistics.distinct_count = (int64_t)(max - min + 1);
    }
    return statistics;
}

ws_column_statistics cached_column_finish(CachedColumn *column, int64_t row_count) {
    const ws_vector *dictionary = column->dictionary.values;
    if (dictionary &&
        (!dictionary->length || (row_count >= SMALL_TABLE_THRESHOLD &&
                                 dictionary->length * MIN_ROWS_PER_ENTRY > row_count)))
        expand_dictionary(column);
    uint64_t dictionary_id = column->dictionary.values ? dictionary_create_id() : 0;
    for (int i = 0; i < column->blocks.count; i++) {
        ws_vector *block = &column->blocks.items[i].vector;
        block->dictionary = column->dictionary.values;
        block->dictionary_id = dictionary_id;
        block->element_size = (uint8_t)column->element_size;
    }
    return compute_statistics(column);
}

int64_t cached_column_count_bytes(const CachedColumn *column) {
    const StringDictionary *dictionary = &column->dictionary;
    return column->arena.used_bytes + dictionary->slot_count * (int64_t)sizeof(int32_t) +
           (dictionary->values ? vector_get_byte_count(dictionary->values) : 0);
}
