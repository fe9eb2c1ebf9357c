/* Partitions the spilled build side of a join, on all threads. */
#include "operators/join/spilled_join.h"

#include "exec/budget.h"
#include "exec/parallel.h"
#include "operators/rows/partitioner.h"

int64_t spilled_join_predict_size(const SpilledJoin *join, int64_t byte_count, int64_t row_count) {
    return byte_count + row_count * join->build->sink->finish_row_size;
}

/* Each thread takes a run of blocks, so that the partitions keep the order of the input. */
typedef struct Partitioning {
    const SpilledJoin *join;
    BlockIndex blocks;
    int64_t task_count;
    SpilledRows *outputs; /* by task and then by partition */
} Partitioning;

static void partition_build_rows(void *state, Context *cx, int64_t task_index) {
    const Partitioning *work = state;
    const StoredRows *rows = work->join->build;
    PartitionScheme scheme = {rows->layout, rows->sink->key_count, work->join->partition_count};
    int64_t first = work->blocks.count * task_index / work->task_count;
    int64_t end = work->blocks.count * (task_index + 1) / work->task_count;
    partition_blocks(cx, rows->execution, &rows->format, scheme, work->blocks.blocks[first],
                     end - first, work->outputs + task_index * scheme.partition_count);
}

static void free_blocks(void *state) {
    SpilledJoin *join = state;
    for (int i = 0; i < join->partition_count; i++)
        spilled_rows_free(&join->partitions[i]);
    spilled_rows_free(&join->selected_rows);
}

static SpilledJoin *partition_build_side(StoredRows *rows, JoinTableOptions options) {
    Context *cx = rows->cx;
    SpilledJoin *join = NEW(cx, SpilledJoin);
    *join = (SpilledJoin){rows, options, 1, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (rows->sink->key_count)
        join->partition_count = partitioner_choose_count(
            rows->execution, spilled_join_predict_size(join, rows->spilled.byte_count, rows->count),
            budget_get_source_size(rows->execution) / 4 * 3);
    join->partitions = NEW_ARRAY(cx, SpilledRows, join->partition_count);
    context_defer(cx, free_blocks, join);
    if (!rows->sink->key_count) {
        spilled_rows_append(join->partitions, &rows->spilled);
        return join;
    }
    Partitioning work = {join, block_index_create(cx, &rows->spilled)};
    work.task_count = min64(rows->execution->thread_count, work.blocks.count);
    work.outputs = NEW_ARRAY(cx, SpilledRows, work.task_count * join->partition_count);
    parallel_for(rows->execution, cx, work.task_count, partition_build_rows, &work);
    for (int64_t i = 0; i < work.task_count * join->partition_count; i++)
        spilled_rows_append(&join->partitions[i % join->partition_count], &work.outputs[i]);
    return join;
}

JoinTable *spilled_join_create(StoredRows *rows, JoinTableOptions options) {
    JoinTable *table = join_table_create(rows, options);
    if (options.needs_rows || !table->bitmap.words)
        table->spilled = partition_build_side(rows, options);
    stored_rows_release(rows);
    return table;
}
