/* Decides when to spill, and merges the spilled partitions recursively. */
#include "operators/aggregate/spill.h"

#include "exec/budget.h"
#include "exec/parallel.h"
#include "operators/aggregate/results.h"
#include "operators/aggregate/spill_rows.h"

/* While consuming */

void groups_spill(LocalGroups *local) {
    int table_count = local->sink->tables.count;
    int64_t partition_count = spill_count_partitions(local->execution);
    if (!local->partitions)
        local->partitions =
            NEW_ARRAY(local->lasting_cx, SpilledRows, table_count * partition_count);
    const Groups all[] = {local->general, local->current};
    for (const Groups *groups = all; groups < all + COUNT_OF(all); groups++)
        for (int i = 0; groups->format && i < table_count; i++)
            spill_write_table(local, *groups, i, 0, local->partitions + i * partition_count);
    local_groups_clear(local);
    local->conversion_count++;
}

void groups_make_room(LocalGroups *local, int table_index, const WordColumn *keys, int count) {
    const Execution *execution = local->execution;
    if (execution->memory.size < budget_get_limit(execution) / 16)
        return;
    int64_t growth =
        keys ? group_table_predict_growth(local->current.tables[table_index], keys, count) : 0;
    /* The other threads may be about to grow too. */
    if (!budget_should_spill(execution, budget_get_size(local->memory),
                             growth * min64(execution->thread_count, 4)))
        return;
    const GroupFormat *format = local->current.format;
    groups_spill(local);
    local->current = groups_create(local, format);
}

/* Merging */

/* Several times what empty tables take. */
enum { MIN_MERGE_SIZE = 512 << 10 };

typedef struct SpilledMerge {
    Execution *execution;
    const AggregateSink *sink;
    int partition_count;
    int64_t max_size;        /* of a thread's tables */
    SpilledRows *partitions; /* by table and then by partition */
    int table_index;
    SpillFormat input_format, result_format;
    _Atomic int next_partition;
    SpilledRows *outputs; /* by thread and then by partition: groups, or in the first the results */
} SpilledMerge;

typedef struct Merger {
    const SpilledMerge *merge;
    Context *cx, *scratch;
    LocalGroups *local;
    RowReader reader;
    WordColumn *keys;
    SpilledRows *outputs;
    RowWriter result_writer;
} Merger;

static void reset_tables(Merger *merger) {
    local_groups_clear(merger->local);
    merger->local->current = groups_create(merger->local, merger->merge->sink->general_format);
}

/* The set is in memory of its own, so that the groups can be spilled while it is read. */
static void fold_set(Merger *merger) {
    const SpilledMerge *merge = merger->merge;
    const GroupTable *set = merger->local->current.tables[merge->table_index];
    LocalGroups *groups = local_groups_create(merger->local->memory, merge->execution, merge->sink);
    for (int64_t first = 0; first < set->row_count;) {
        groups->current = groups_create(groups, merge->sink->general_format);
        do {
            RowSpan span = {set, first, min64(set->row_count - first, MAX_BATCH_ROWS)};
            groups_fold_set(groups, merger->scratch, merge->table_index, span);
            context_reset(merger->scratch);
            first += span.count;
        } while (first < set->row_count && budget_get_size(groups->memory) < merge->max_size / 4);
        spill_write_table(groups, groups->current, GROUP_TABLE, 0, merger->outputs);
        local_groups_clear(groups);
    }
}

/* A result may be as large as its state, so those are written one at a time. */
static void write_results(Merger *merger) {
    const AggregateSink *sink = merger->merge->sink;
    const GroupTable *table = merger->local->current.tables[GROUP_TABLE];
    const TablePlan *plan = &sink->tables.items[GROUP_TABLE];
    int batch_size =
        plan->spill_layout.fields.count > plan->key_layout.fields.count ? 1 : MAX_BATCH_ROWS;
    uint64_t *rows =
        NEW_ARRAY(merger->local->memory, uint64_t, batch_size * sink->result_layout.word_count);
    for (int64_t first = 0; first < table->row_count; first += batch_size) {
        int count = results_write(merger->scratch, sink->general_format, table, first,
                                  (int)min64(table->row_count - first, batch_size), rows);
        row_writer_add_run(&merger->result_writer, (RowRun){rows, count});
        context_reset(merger->scratch);
    }
}

/* Splitting cannot help a partition that is down to one key. */
static bool should_split(const Merger *merger, int level) {
    enum { MAX_LEVEL = 32 };
    const SpilledMerge *merge = merger->merge;
    return budget_get_size(merger->local->memory) > merge->max_size / 2 && level < MAX_LEVEL &&
           merger->local->current.tables[merge->table_index]->row_count > 1;
}

static void merge_partition(Merger *merger, SpilledRows *partition, int level) {
    const SpilledMerge *merge = merger->merge;
    LocalGroups *local = merger->local;
    if (!partition->first)
        return;
    SpilledRows *children = NEW_ARRAY(merger->cx, SpilledRows, merge->partition_count);
    bool is_split = false;
    reset_tables(merger);
    for (SpillBlock *block; (block = spilled_rows_take_block(partition));) {
        if (should_split(merger, level)) {
            spill_write_table(local, local->current, merge->table_index, level + 1, children);
            reset_tables(merger);
            is_split = true;
        }
        RowRun run = row_reader_load(&merger->reader, block);
        spill_block_free(block);
        for (int64_t first = 0; first < run.count; first += MAX_BATCH_ROWS)
            spill_merge_rows(local, merge->table_index,
                             (RowRun){run.rows + first * merge->input_format.word_count,
                                      min64(run.count - first, MAX_BATCH_ROWS)},
                             merger->keys);
    }
    if (is_split)
        spill_write_table(local, local->current, merge->table_index, level + 1, children);
    else if (merge->table_index == GROUP_TABLE)
        write_results(merger);
    else
        fold_set(merger);
    for (int i = 0; i < merge->partition_count; i++) {
        ContextMark mark = context_mark(merger->cx);
        merge_partition(merger, &children[i], level + 1);
        context_rewind(merger->cx, mark);
    }
}

static void merge_partitions(void *state, Context *cx, int64_t thread_index) {
    SpilledMerge *merge = state;
    Execution *execution = merge->execution;
    Context *buffers = budget_create_context(execution, cx);
    int key_word_count = merge->sink->general_format->keys[merge->table_index].word_count;
    Merger merger = {merge,
                     cx,
                     budget_create_context(execution, cx),
                     local_groups_create(buffers, execution, merge->sink),
                     {&merge->input_format, buffers},
                     context_alloc(cx, (size_t)key_word_count * sizeof(WordColumn)),
                     merge->outputs + thread_index * merge->partition_count,
                     {&merge->result_format, buffers,
                      budget_choose_block_size(budget_get_source_size(execution), 8)}};
    SpilledRows *partitions =
        merge->partitions + (int64_t)merge->table_index * merge->partition_count;
    for (int index; (index = merge->next_partition++) < merge->partition_count;) {
        ContextMark mark = context_mark(cx);
        merge_partition(&merger, &partitions[index], 0);
        context_rewind(cx, mark);
    }
    row_writer_flush(&merger.result_writer);
    spilled_rows_append(merger.outputs, &merger.result_writer.rows);
    context_destroy(buffers);
}

void groups_merge_spilled(AggregateResult *result, Context *cx, LocalGroups *const *locals,
                          int local_count) {
    Execution *execution = locals[0]->execution;
    const AggregateSink *sink = locals[0]->sink;
    int64_t partition_count = spill_count_partitions(execution),
            thread_count = execution->thread_count;
    int64_t list_count = sink->tables.count * partition_count;
    SpilledMerge merge = {execution, sink, (int)partition_count,
                          max64(budget_get_working_size(execution) / thread_count, MIN_MERGE_SIZE),
                          locals[0]->partitions};
    merge.result_format =
        spill_format_create(cx, &execution->spill_file, &sink->result_layout, nullptr);
    merge.outputs = NEW_ARRAY(cx, SpilledRows, thread_count * partition_count);
    for (int i = 1; i < local_count; i++)
        for (int64_t list = 0; list < list_count; list++)
            spilled_rows_append(&merge.partitions[list], &locals[i]->partitions[list]);

    *result = (AggregateResult){sink->general_format, .is_spilled = true,
                                .spill_format = merge.result_format};
    context_defer(cx, spilled_rows_free, &result->spilled);
    for (merge.table_index = sink->tables.count - 1; merge.table_index >= 0; merge.table_index--) {
        merge.input_format =
            spill_format_create(cx, &execution->spill_file,
                                &sink->tables.items[merge.table_index].spill_layout, nullptr);
        merge.next_partition = 0;
        parallel_for(execution, cx, thread_count, merge_partitions, &merge);
        for (int64_t i = 0; i < thread_count * partition_count; i++)
            spilled_rows_append(merge.table_index == GROUP_TABLE
                                    ? &result->spilled
                                    : &merge.partitions[i % partition_count],
                                &merge.outputs[i]);
    }
    result->group_count = result->spilled.row_count;
}
