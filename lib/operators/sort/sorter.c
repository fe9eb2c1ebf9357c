/* A most-significant-digit radix sort of 64-bit entries, each a slice of a row's normalized key
 * above the row's id. Entries that tie get the next slice, and rows whose keys are equal stay in
 * the order of their ids.
 *
 * All threads split a large range, a chunk each: they load its slice, count a digit, and scatter.
 * A range that is already sorted is only cut. The ranges that are small enough for the cache then
 * become tasks, which sort_range.c finishes. */
#include "operators/sort/sorter.h"

#include "exec/budget.h"
#include "exec/parallel.h"
#include "operators/sort/sort_range.h"

enum { CHUNK_SIZE = 1 << 16, MAX_OFFSET_BITS = 14, MAX_SPLIT_BITS = 11, BUCKET_SIZE_BITS = 11 };

typedef struct SortTask {
    SortRange range;
    bool is_in_spare;
} SortTask;

typedef struct ParallelSort {
    Sorter sorter;
    Context *cx;
    LIST(SortTask) tasks;

    /* Of the current pass */
    SortRange range;
    int64_t chunk_size;
    int64_t *block_starts;
    WordBounds *part_bounds; /* by chunk and part */
    EntrySummary *summaries; /* by chunk */
    Digit digit;
    int64_t *offsets; /* by chunk and bucket */
} ParallelSort;

static int64_t count_chunks(const ParallelSort *sort) {
    return (sort->range.count + sort->chunk_size - 1) / sort->chunk_size;
}

static SortRange get_chunk(const ParallelSort *sort, int64_t index) {
    SortRange range = sort->range;
    int64_t first = range.first + index * sort->chunk_size;
    return sort_range_narrow(range, first,
                             min64(first + sort->chunk_size, range.first + range.count));
}

static void run_pass(ParallelSort *sort, Task *task) {
    parallel_for(sort->sorter.execution, sort->cx, count_chunks(sort), task, sort);
}

/* Row ids */

/* Blocks are about as long as the average run, so that ids waste few bits. */
static void split_into_blocks(ParallelSort *sort, const StoredRows *rows) {
    SortedRows *sorted = &sort->sorter.sorted;
    uint64_t average_size = (uint64_t)(rows->count / rows->runs.count);
    sorted->offset_bits = (int)min64(get_bit_width(average_size / 4), MAX_OFFSET_BITS);
    int64_t block_size = INT64_C(1) << sorted->offset_bits, block_count = 0;
    int64_t max_block_count = rows->count / block_size + rows->runs.count;
    sorted->blocks = NEW_ARRAY(sort->cx, RowRun, max_block_count);
    sort->block_starts = NEW_ARRAY(sort->cx, int64_t, max_block_count + 1);
    for (const RowRun *run = rows->runs.items; run < rows->runs.items + rows->runs.count; run++)
        for (int64_t first = 0; first < run->count; first += block_size, block_count++) {
            int64_t count = min64(run->count - first, block_size);
            sorted->blocks[block_count] = (RowRun){run->rows + first * sorted->word_count, count,
                                                   .morsel_index = run->morsel_index};
            sort->block_starts[block_count + 1] = sort->block_starts[block_count] + count;
        }
    for (int64_t i = block_count; i < max_block_count; i++)
        sort->block_starts[i + 1] = rows->count;
    sort->sorter.id_bits = sorted->offset_bits + get_bit_width((uint64_t)block_count);
    sorted->id_mask = ~(UINT64_MAX << sort->sorter.id_bits);
}

static void write_ids(const ParallelSort *sort, SortRange chunk) {
    const SortedRows sorted = sort->sorter.sorted;
    int64_t end = chunk.first + chunk.count;
    for (int64_t i = chunk.first, block = i >> sorted.offset_bits; i < end; block++) {
        int64_t id_offset = (block << sorted.offset_bits) - sort->block_starts[block];
        for (int64_t block_end = min64(sort->block_starts[block + 1], end); i < block_end; i++)
            sorted.entries[i] = (uint64_t)(i + id_offset);
    }
}

static void initialize_chunk(void *state, Context *, int64_t index) {
    const ParallelSort *sort = state;
    const SortedRows *sorted = &sort->sorter.sorted;
    const NormalizedKey *key = &sort->sorter.key;
    SortRange chunk = get_chunk(sort, index);
    write_ids(sort, chunk);
    if (sorted->boundaries)
        memset(sorted->boundaries + chunk.first, BOUNDARY_NONE, (size_t)chunk.count);
    WordBounds *bounds = sort->part_bounds + index * key->parts.count;
    bool needs_bounds = false;
    for (int i = 0; i < key->parts.count; i++) {
        bounds[i] = (WordBounds){UINT64_MAX, 0};
        needs_bounds |= key_part_needs_bounds(&key->parts.items[i]);
    }
    const uint64_t *rows[SORT_BATCH_SIZE];
    for (int64_t done = 0; needs_bounds && done < chunk.count; done += SORT_BATCH_SIZE) {
        int count = (int)min64(chunk.count - done, SORT_BATCH_SIZE);
        sorted_rows_fetch(sorted, chunk.first + done, count, rows);
        for (int i = 0; i < key->parts.count; i++)
            if (key_part_needs_bounds(&key->parts.items[i]))
                key_part_extend_bounds(&key->parts.items[i], rows, count, &bounds[i]);
    }
}

static WordBounds merge_bounds(WordBounds a, WordBounds b) {
    return (WordBounds){a.min < b.min ? a.min : b.min, a.max > b.max ? a.max : b.max};
}

/* Writes the ids, and narrows the key's parts to the values that occur. */
static void initialize_entries(ParallelSort *sort) {
    NormalizedKey *key = &sort->sorter.key;
    sort->part_bounds = NEW_ARRAY(sort->cx, WordBounds, count_chunks(sort) * key->parts.count);
    run_pass(sort, initialize_chunk);
    for (int i = 0; i < key->parts.count; i++) {
        WordBounds bounds = sort->part_bounds[i];
        for (int64_t chunk = 1; chunk < count_chunks(sort); chunk++)
            bounds = merge_bounds(bounds, sort->part_bounds[chunk * key->parts.count + i]);
        if (key_part_needs_bounds(&key->parts.items[i]))
            key_part_set_bounds(&key->parts.items[i], bounds);
    }
}

/* Passes */

static void summarize_chunk(void *state, Context *, int64_t index) {
    const ParallelSort *sort = state;
    SortRange chunk = get_chunk(sort, index);
    sort->summaries[index] =
        summarize_entries(sort->sorter.sorted.entries + chunk.first, chunk.count);
}

static void load_chunk(void *state, Context *cx, int64_t index) {
    const ParallelSort *sort = state;
    sort_range_load(&sort->sorter, get_chunk(sort, index));
    summarize_chunk(state, cx, index);
}

static void restore_range(const Sorter *sorter, SortRange range) {
    memcpy(sorter->sorted.entries + range.first, sorter->spare + range.first,
           (size_t)range.count * sizeof *sorter->spare);
}

static void restore_chunk(void *state, Context *cx, int64_t index) {
    const ParallelSort *sort = state;
    restore_range(&sort->sorter, get_chunk(sort, index));
    summarize_chunk(state, cx, index);
}

static void count_digits(void *state, Context *, int64_t index) {
    const ParallelSort *sort = state;
    SortRange chunk = get_chunk(sort, index);
    Digit digit = sort->digit;
    const uint64_t *entries = sort->sorter.sorted.entries + chunk.first;
    int64_t *counts = sort->offsets + index * digit.bucket_count;
    for (int64_t i = 0; i < chunk.count; i++)
        counts[(entries[i] >> digit.shift) - digit.base]++;
}

static void scatter_chunk(void *state, Context *, int64_t index) {
    const ParallelSort *sort = state;
    SortRange chunk = get_chunk(sort, index);
    Digit digit = sort->digit;
    const uint64_t *entries = sort->sorter.sorted.entries + chunk.first;
    uint64_t *spare = sort->sorter.spare;
    int64_t *offsets = sort->offsets + index * digit.bucket_count;
    for (int64_t i = 0; i < chunk.count; i++) {
        uint64_t entry = entries[i];
        uint64_t *target = spare + offsets[(entry >> digit.shift) - digit.base]++;
        __builtin_prefetch(target + PADDING / sizeof *target, 1);
        *target = entry;
    }
}

static void merge_sort_chunk(void *state, Context *cx, int64_t index) {
    const ParallelSort *sort = state;
    sort_range_merge_sort(&sort->sorter, cx, get_chunk(sort, index));
}

static void merge_chunk_halves(void *state, Context *cx, int64_t index) {
    const ParallelSort *sort = state;
    SortRange chunk = get_chunk(sort, index);
    if (chunk.count > sort->chunk_size / 2)
        sort_range_merge(&sort->sorter, cx, chunk, sort->chunk_size / 2);
}

static void run_task(void *state, Context *cx, int64_t index) {
    const ParallelSort *sort = state;
    SortTask task = sort->tasks.items[index];
    if (task.is_in_spare)
        restore_range(&sort->sorter, task.range);
    sort_range_finish(&sort->sorter, cx, task.range);
}

/* Splitting */

static void sort_from(ParallelSort *sort, SortRange range, KeyPosition position);
static void split_range(ParallelSort *sort, SortRange range, Task *prepare_chunk);

static void sort_by_comparison(ParallelSort *sort, SortRange range) {
    sort->range = range;
    run_pass(sort, merge_sort_chunk);
    while (sort->chunk_size < range.count) {
        sort->chunk_size *= 2;
        run_pass(sort, merge_chunk_halves);
    }
    sort->chunk_size = CHUNK_SIZE;
    sort_range_compare_neighbors(&sort->sorter, sort->cx, range);
}

/* The index of the first entry from `first` up to `end` that is at least `entry`. */
static int64_t find_lower_bound(const uint64_t *entries, int64_t first, int64_t end,
                                uint64_t entry) {
    while (first < end) {
        int64_t middle = first + (end - first) / 2;
        if (entries[middle] < entry)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* Cuts between different slices, into tasks and large groups of ties. */
static void cut_sorted_range(ParallelSort *sort, SortRange range) {
    const Sorter *sorter = &sort->sorter;
    const uint64_t *entries = sorter->sorted.entries;
    uint64_t id_mask = sorter->sorted.id_mask;
    for (int64_t first = range.first, end = first + range.count, cut; first < end; first = cut) {
        cut = end - first <= CHUNK_SIZE
                  ? end
                  : find_lower_bound(entries, first, end, entries[first + CHUNK_SIZE] & ~id_mask);
        bool is_tied = cut == first;
        if (is_tied)
            cut = find_lower_bound(entries, first, end, entries[first] | id_mask);
        if (cut < end)
            sorter_set_boundary(sorter, &range.slice, cut, entries[cut - 1] ^ entries[cut]);
        SortRange part = sort_range_narrow(range, first, cut);
        if (is_tied)
            sort_from(sort, part, key_slice_get_next(&sorter->key, &range.slice, entries[first]));
        else
            LIST_ADD(sort->cx, &sort->tasks, (SortTask){part});
    }
}

static void distribute_range(ParallelSort *sort, SortRange range, WordBounds bounds) {
    int bit_count = get_bit_width((uint64_t)range.count) - BUCKET_SIZE_BITS;
    Digit digit = sort->digit =
        choose_digit(&sort->sorter, bounds, (int)min64(bit_count, MAX_SPLIT_BITS));
    int64_t offset_count = count_chunks(sort) * digit.bucket_count;
    int64_t *offsets = sort->offsets = NEW_ARRAY(sort->cx, int64_t, offset_count);
    run_pass(sort, count_digits);
    for (int64_t bucket = 0, total = range.first; bucket < digit.bucket_count; bucket++)
        for (int64_t i = bucket; i < offset_count; i += digit.bucket_count) {
            total += offsets[i];
            offsets[i] = total - offsets[i];
        }
    run_pass(sort, scatter_chunk);

    const int64_t *ends = offsets + offset_count - digit.bucket_count;
    uint64_t previous_entry = 0;
    for (int64_t i = 0, first = range.first; i < digit.bucket_count; first = ends[i++]) {
        SortRange bucket = sort_range_narrow(range, first, ends[i]);
        if (!bucket.count)
            continue;
        uint64_t entry = sort->sorter.spare[first];
        if (first > range.first)
            sorter_set_boundary(&sort->sorter, &range.slice, first, previous_entry ^ entry);
        previous_entry = entry;
        if (bucket.count > CHUNK_SIZE)
            split_range(sort, bucket, restore_chunk);
        else
            LIST_ADD(sort->cx, &sort->tasks, (SortTask){bucket, .is_in_spare = true});
    }
}

/* `prepare_chunk` puts a chunk's slices in the entries, and summarizes them. */
static void split_range(ParallelSort *sort, SortRange range, Task *prepare_chunk) {
    sort->range = range;
    run_pass(sort, prepare_chunk);
    EntrySummary all = sort->summaries[0];
    for (int64_t i = 1; i < count_chunks(sort); i++) {
        EntrySummary next = sort->summaries[i];
        all.is_sorted &= next.is_sorted && all.bounds.max < next.bounds.min;
        all.bounds = merge_bounds(all.bounds, next.bounds);
    }
    if (all.is_sorted)
        cut_sorted_range(sort, range);
    else if (range.count > CHUNK_SIZE)
        distribute_range(sort, range, all.bounds);
    else
        LIST_ADD(sort->cx, &sort->tasks, (SortTask){range});
}

static void sort_from(ParallelSort *sort, SortRange range, KeyPosition position) {
    if (!sort_range_advance(&sort->sorter, sort->cx, &range, position))
        return;
    if (range.slice.bit_count)
        split_range(sort, range, load_chunk);
    else
        sort_by_comparison(sort, range);
}

SortedRows *sort_rows(const StoredRows *rows, const RowOrder *order, bool finds_boundaries) {
    Context *cx = rows->cx;
    size_t count = (size_t)rows->count;
    ParallelSort sort = {.sorter.execution = rows->execution,
                         .cx = cx,
                         .range.count = rows->count,
                         .chunk_size = CHUNK_SIZE};
    SortedRows *sorted = &sort.sorter.sorted;
    *sorted = (SortedRows){context_alloc(cx, count * sizeof(uint64_t)), rows->count,
                           finds_boundaries ? context_alloc(cx, count + 1) : nullptr,
                           .word_count = order->layout->word_count};
    if (count) {
        split_into_blocks(&sort, rows);
        sort.cx = budget_create_context(rows->execution, cx);
        sort.sorter.key = normalized_key_create(sort.cx, order, rows->properties, rows->count);
        sort.sorter.spare = context_alloc(sort.cx, count * sizeof(uint64_t));
        sort.summaries = NEW_ARRAY(sort.cx, EntrySummary, count_chunks(&sort));
        initialize_entries(&sort);
        sort_from(&sort, sort.range, (KeyPosition){});
        parallel_for(rows->execution, cx, sort.tasks.count, run_task, &sort);
        context_destroy(sort.cx);
    }
    if (finds_boundaries)
        sorted->boundaries[0] = sorted->boundaries[count] = BOUNDARY_PARTITION;
    return context_copy(cx, sorted, sizeof *sorted);
}

void sorted_rows_fetch(const SortedRows *sorted, int64_t first, int64_t count,
                       const uint64_t **rows) {
    const SortedRows copy = *sorted;
    for (int64_t i = 0; i < count; i++) {
        rows[i] = sorted_rows_get(&copy, first + i);
        __builtin_prefetch(rows[i], 0, 2);
        __builtin_prefetch(rows[i] + copy.word_count - 1, 0, 2);
    }
}
