/* Building is a counting sort: find each row's bucket, count, assign destinations, copy. The first
 * and last steps are shared among threads by rows, and the two between by buckets. */
#include "operators/join/table.h"

#include "exec/budget.h"
#include "exec/parallel.h"
#include "operators/join/band.h"

#include <inttypes.h>

enum { TASK_ROWS = 1 << 15, HASH_BATCH_SIZE = 1024, PREFETCH_DISTANCE = 16 };

typedef struct Build {
    JoinTable *table;
    RowRunList runs;
    int32_t bucket_count;  /* rows with a NULL key go in one more */
    int32_t *destinations; /* by input row: first its bucket, and then its index in the table */
    uint32_t *hashes;      /* by input row, if keys are hashed: the low half */
    int32_t *row_buckets;
    int task_count;
    typeof(parallel_for) *run_tasks;
} Build;

static KeyColumns get_key_columns(Context *cx, const JoinTable *table, const uint64_t *rows) {
    const uint64_t **words = NEW_ARRAY(cx, const uint64_t *, table->layout->word_count);
    for (int i = 0; i < table->layout->word_count; i++)
        words[i] = rows + i;
    return (KeyColumns){words, table->layout->word_count};
}

FOR_EACH_CPU("arch=x86-64-v3")
static void find_buckets(void *state, Context *cx, int64_t run_index) {
    const Build *build = state;
    const JoinTable *table = build->table;
    RowRun run = build->runs.items[run_index];
    KeyColumns keys = get_key_columns(cx, table, run.rows);
    int32_t *buckets = build->row_buckets + run.rows_before;
    ContextMark mark = context_mark(cx);
    uint64_t *hashes =
        build->hashes ? context_alloc(cx, (size_t)run.count * sizeof *hashes) : nullptr;
    if (hashes)
        keys_hash(table->layout, table->key_count, keys, (int)run.count, hashes);
    for (int64_t i = 0; i < run.count; i++) {
        if (join_table_is_unmatchable(table, keys, i)) {
            buckets[i] = build->bucket_count;
        } else if (hashes) {
            buckets[i] = (int32_t)(hashes[i] >> table->hash_shift);
            build->hashes[run.rows_before + i] = (uint32_t)hashes[i];
        } else {
            buckets[i] = table->bitmap.words
                             ? ranked_bitmap_get_rank(
                                   &table->bitmap,
                                   keys.words[table->layout->null_word_count][i * keys.stride])
                             : 0;
        }
    }
    context_rewind(cx, mark);
}

/* Calls `visit` for the rows whose buckets belong to a task, in order. */
ALWAYS_INLINE void visit_rows(const Build *build, int64_t task_index,
                              void (*visit)(const Build *build, JoinBucket *bucket, int32_t row)) {
    int64_t total = build->bucket_count + 1;
    uint32_t first = (uint32_t)(total * task_index / build->task_count);
    uint32_t count = (uint32_t)(total * (task_index + 1) / build->task_count) - first;
    JoinBucket *buckets = build->table->buckets + 1;
    int32_t selected[HASH_BATCH_SIZE + PREFETCH_DISTANCE] = {};
    for (int64_t begin = 0; begin < build->table->row_count; begin += HASH_BATCH_SIZE) {
        int selected_count = 0;
        for (int64_t i = begin; i < min64(begin + HASH_BATCH_SIZE, build->table->row_count); i++) {
            selected[selected_count] = (int32_t)i;
            selected_count += (uint32_t)build->row_buckets[i] - first < count;
        }
        for (int i = 0; i < selected_count; i++) {
            __builtin_prefetch(&buckets[build->row_buckets[selected[i + PREFETCH_DISTANCE]]]);
            visit(build, &buckets[build->row_buckets[selected[i]]], selected[i]);
        }
    }
}

/* Each bucket's count, and then its cursor, is kept in the start of the bucket after it, which
 * therefore ends up as that bucket's start. */
static inline void count_row(const Build *build, JoinBucket *next_bucket, int32_t row) {
    next_bucket->start++;
    if (build->hashes)
        next_bucket[-1].bloom |= get_bloom_bits(build->hashes[row]);
}

static inline void assign_row(const Build *build, JoinBucket *next_bucket, int32_t row) {
    build->destinations[row] = next_bucket->start++;
}

static void count_rows(void *build, Context *, int64_t task_index) {
    visit_rows(build, task_index, count_row);
}

static void assign_rows(void *build, Context *, int64_t task_index) {
    visit_rows(build, task_index, assign_row);
}

static void copy_rows(void *state, Context *, int64_t run_index) {
    const Build *build = state;
    RowRun run = build->runs.items[run_index];
    const int32_t *destinations = build->destinations + run.rows_before;
    uint64_t *rows = build->table->rows, tag_mask = build->table->tag_mask;
    int64_t word_count = build->table->layout->word_count;
    for (int64_t i = 0; i < run.count; i++) {
        __builtin_prefetch(
            rows + destinations[min64(i + PREFETCH_DISTANCE, run.count - 1)] * word_count, 1);
        for (int64_t word = 0; word < word_count; word++)
            rows[destinations[i] * word_count + word] = run.rows[i * word_count + word];
        if (tag_mask)
            rows[destinations[i] * word_count + build->table->layout->null_word_count - 1] |=
                build->hashes[run.rows_before + i] & tag_mask;
    }
}

static void sort_into_buckets(Build *build, Execution *execution, Context *cx, Context *temporary) {
    JoinTable *table = build->table;
    table->buckets = NEW_ARRAY(cx, JoinBucket, (int64_t)build->bucket_count + 2);
    build->destinations = context_alloc(temporary, (size_t)table->row_count * sizeof(int32_t));
    int64_t thread_count = build->run_tasks == serial_for ? 1 : min64(execution->thread_count, 8);
    build->task_count = (int)min64(thread_count, table->row_count / TASK_ROWS + 1);
    build->run_tasks(execution, cx, build->task_count, count_rows, build);
    int32_t start = 0;
    for (int64_t i = 1; i <= build->bucket_count + 1; i++) {
        int32_t size = table->buckets[i].start;
        table->buckets[i].start = start;
        start += size;
        if (i <= build->bucket_count)
            table->max_bucket_size = (int32_t)max64(table->max_bucket_size, size);
    }
    table->matchable_count = table->buckets[build->bucket_count + 1].start;
    build->run_tasks(execution, cx, build->task_count, assign_rows, build);
}

static void set_null_masks(JoinTable *table, Context *cx, const bool *is_null_safe) {
    uint64_t *all = NEW_ARRAY(cx, uint64_t, table->layout->null_word_count);
    uint64_t *strict = NEW_ARRAY(cx, uint64_t, table->layout->null_word_count);
    for (int i = 0; i < table->key_count; i++) {
        all[i / 64] |= UINT64_C(1) << i % 64;
        strict[i / 64] |= (uint64_t)(!is_null_safe[i] || table->properties[i].has_no_nulls)
                          << i % 64;
    }
    table->key_null_masks = all;
    table->strict_null_masks = strict;
}

static int64_t count_null_keys(RunScan *rows, int64_t word_count) {
    int64_t count = 0;
    for (RowRun run; run_scan_next(rows, &run);)
        for (int64_t i = 0; i < run.count; i++)
            count += word_row_is_null(run.rows + i * word_count, 0);
    return count;
}

int64_t join_get_max_bitmap_size(const Execution *execution) {
    return max64(budget_get_limit(execution) / 16, budget_get_source_size(execution) / 16);
}

JoinTable *join_table_create(const StoredRows *rows, JoinTableOptions options) {
    JoinTable *table = NEW(rows->cx, JoinTable);
    *table = (JoinTable){rows->layout, rows->properties, rows->sink->key_count,
                         .matchable_count = rows->count, .row_count = rows->count};
    set_null_masks(table, rows->cx, options.is_null_safe);
    if (table->key_count != 1 || !table->strict_null_masks[0])
        return table;
    Context *buffer = budget_create_context(rows->execution, rows->cx);
    RunScan scan = {rows->runs, &rows->spilled, 1, {&rows->format, buffer}};
    int64_t max_size = options.is_partition ? rows->count * (int64_t)sizeof(JoinBucket)
                                            : join_get_max_bitmap_size(rows->execution);
    bool has_bitmap =
        ranked_bitmap_build(&table->bitmap, rows->cx, &scan, rows->layout, 0, max_size);
    if ((has_bitmap || rows->is_spilled) && !rows->properties[0].has_no_nulls)
        table->matchable_count -= count_null_keys(&scan, rows->layout->word_count);
    context_destroy(buffer);
    return table;
}

/* Comparing tags first saves reading the bytes of a key that only shares the bucket. */
static uint64_t choose_tag_mask(const JoinTable *table) {
    enum { FIRST_TAG_BIT = 16 };
    int used_bit_count = (table->layout->fields.count - 1) % 64 + 1;
    for (int i = 0; i < table->key_count && used_bit_count < 32; i++)
        if (type_is_bytes(table->layout->fields.items[i].type))
            return UINT32_MAX & UINT64_MAX << max64(used_bit_count, FIRST_TAG_BIT);
    return 0;
}

static void choose_directory(Build *build, Context *temporary) {
    JoinTable *table = build->table;
    build->bucket_count = 1;
    if (table->bitmap.words) {
        build->bucket_count = table->bitmap.set_count;
    } else if (table->key_count) {
        int bit_count = 64 - __builtin_clzll((uint64_t)table->row_count | 8);
        bit_count += table->row_count < TASK_ROWS && build->run_tasks != serial_for ? 2 : 0;
        table->hash_shift = 64 - bit_count;
        build->bucket_count = INT32_C(1) << bit_count;
        build->hashes = NEW_ARRAY(temporary, uint32_t, table->row_count);
        table->tag_mask = choose_tag_mask(table);
    }
}

/* With unique keys a row's rank is its destination, and rows with a NULL key come after. */
static void assign_unique_rows(Build *build) {
    JoinTable *table = build->table;
    build->destinations = build->row_buckets;
    table->max_bucket_size = 1;
    for (int32_t row = 0, next = (int32_t)table->matchable_count; next < table->row_count; row++)
        if (build->destinations[row] == build->bucket_count)
            build->destinations[row] = next++;
}

/* Sorting changes the order of a row's matches. */
static bool should_sort_band(const StoredRows *rows) {
    enum { MIN_ROW_COUNT = 16 };
    return rows->sink->extra_field_count && rows->count >= MIN_ROW_COUNT &&
           !rows->execution->keeps_join_order;
}

JoinTable *join_table_build(StoredRows *rows, JoinTableOptions options) {
    enum { MAX_ROWS = (1 << 30) - 1 };
    Context *cx = rows->cx;
    if (rows->count > MAX_ROWS)
        context_fail(cx, WS_NO_POSITION, "LIMIT_EXCEEDED",
                     "Row count %" PRId64 " of a join's build side exceeds the maximum of %d.",
                     rows->count, MAX_ROWS);
    Context *temporary = budget_create_context(rows->execution, cx);
    JoinTable *table = join_table_create(rows, options);
    Build build = {table, stored_rows_split_runs(temporary, rows, TASK_ROWS),
                   .run_tasks = options.is_partition ? serial_for : parallel_for};
    choose_directory(&build, temporary);
    if (options.needs_rows || !table->bitmap.words) {
        build.row_buckets = context_alloc(temporary, (size_t)rows->count * sizeof(int32_t));
        build.run_tasks(rows->execution, cx, build.runs.count, find_buckets, &build);
        if (table->bitmap.words && table->bitmap.set_count == table->matchable_count)
            assign_unique_rows(&build);
        else
            sort_into_buckets(&build, rows->execution, cx, temporary);
        size_t row_size = 8 * (size_t)rows->layout->word_count;
        table->rows = context_alloc(cx, (size_t)(rows->count + 1) * row_size);
        uint64_t *null_row =
            memset(table->rows + rows->count * rows->layout->word_count, 0, row_size);
        memset(null_row, 0xFF, 8 * (size_t)rows->layout->null_word_count);
        if (should_sort_band(rows))
            band_sort_rows(table, rows, rows->sink->extra_field_count);
        else
            build.run_tasks(rows->execution, cx, build.runs.count, copy_rows, &build);
    }
    if (options.tracks_matches)
        table->is_matched = context_zeroed(cx, (size_t)rows->count, 1);
    context_destroy(temporary);
    stored_rows_release(rows);
    return table;
}
