/* The source of a spilled join. A thread joins one pair of partitions at a time:
 *
 * - If the build rows fit its share of memory, they become a table, and the probe rows are read.
 * - Otherwise both sides are partitioned again.
 * - If that has not helped, because of a frequent key or for lack of keys, the build rows are taken
 *   a table at a time, and the probe rows are read once for each. What each probe row has matched
 *   so far is spilled beside its block. */
#include "exec/budget.h"
#include "exec/worker.h"
#include "operators/join/probe.h"
#include "operators/join/spilled_join.h"
#include "operators/rows/partitioner.h"
#include "operators/rows/spilled_source.h"

typedef struct PartitionDispatcher {
    MorselDispatcher base;
    SpilledJoin *join;
    const StoredRows *probe;
    SpilledRows *probe_partitions;
    _Atomic int64_t next_partition;
} PartitionDispatcher;

typedef struct PartitionPair {
    SpilledRows build, probe;
    int level; /* the build rows of level 0 belong to the join, which may be probed again */
    bool can_split;
} PartitionPair;

/* One thread's state. */
typedef struct PairJoiner {
    const PartitionDispatcher *dispatcher;
    Context *cx, *table_cx, *states_cx;
    BlockCursor cursor;
    LIST(PartitionPair) pending;

    PartitionPair pair;
    SpillBlock *next_build, *next_probe;
    SpilledRows previous_states, states; /* a block for each block of probe rows */
    PartitionInput input;                /* its table is NULL between tables */
    int64_t row_count;                   /* of the current morsel */
} PairJoiner;

/* Pairs */

static void release_pair(PartitionPair *pair) {
    if (pair->level)
        spilled_rows_free(&pair->build);
    spilled_rows_free(&pair->probe);
}

static SpilledRows *split_side(PairJoiner *self, const StoredRows *side, const SpilledRows *rows,
                               int count) {
    SpilledRows *partitions = NEW_ARRAY(self->table_cx, SpilledRows, count);
    PartitionScheme scheme = {side->layout, side->sink->key_count, count, self->pair.level + 1};
    partition_blocks(self->table_cx, side->execution, &side->format, scheme, rows->first,
                     rows->block_count, partitions);
    return partitions;
}

static bool try_split_pair(PairJoiner *self) {
    const SpilledJoin *join = self->dispatcher->join;
    PartitionPair *pair = &self->pair;
    int64_t max_size = budget_get_source_size(join->build->execution);
    int64_t size = spilled_join_predict_size(join, pair->build.byte_count, pair->build.row_count);
    if (!pair->can_split || size <= max_size)
        return false;
    int count = partitioner_choose_count(join->build->execution, size, max_size / 2);
    SpilledRows *builds = split_side(self, join->build, &pair->build, count);
    SpilledRows *probes = split_side(self, self->dispatcher->probe, &pair->probe, count);
    for (int i = 0; i < count; i++)
        LIST_ADD(self->cx, &self->pending,
                 (PartitionPair){builds[i], probes[i], pair->level + 1,
                                 builds[i].row_count < pair->build.row_count / 8 * 7});
    return true;
}

/* Returns false if the thread has no more pairs. */
static bool begin_pair(PairJoiner *self) {
    for (; self->pending.count; release_pair(&self->pair)) {
        context_destroy(self->table_cx);
        self->pair = self->pending.items[--self->pending.count];
        self->next_build = self->pair.build.first;
        if ((self->pair.probe.first || self->dispatcher->join->options.tracks_matches) &&
            !try_split_pair(self))
            return true;
    }
    return false;
}

/* Tables */

static void build_next_table(PairJoiner *self) {
    const SpilledJoin *join = self->dispatcher->join;
    const StoredRows *build = join->build;
    Context *cx = self->table_cx;
    bool is_first = self->next_build == self->pair.build.first;
    int64_t max_size = budget_get_source_size(build->execution), size = 0;
    StoredRows rows = {build->layout, .properties = build->properties,
                       .execution = build->execution, .cx = cx, .sink = build->sink};
    context_destroy(cx);
    for (const SpillBlock *block; (block = self->next_build); self->next_build = block->next) {
        size += spilled_join_predict_size(join, block->size, block->row_count);
        if (size > max_size && rows.count)
            break;
        LIST_ADD(
            cx, &rows.runs,
            spill_block_load(block, &build->format, cx, context_alloc(cx, (size_t)block->size)));
        rows.count += block->row_count;
    }
    JoinTableOptions options = join->options;
    options.is_partition = true;
    self->input = (PartitionInput){join_table_build(&rows, options), is_first, !self->next_build};
    self->next_probe = self->pair.probe.first;
    self->previous_states = self->states;
    self->states = (SpilledRows){};
}

static void write_selected_rows(const PairJoiner *self) {
    SpilledJoin *join = self->dispatcher->join;
    const JoinTable *table = self->input.table;
    bool selects_matched =
        ((const HashJoin *)join->build->sink)->plan->join.kind == JOIN_RIGHT_SEMI;
    RowWriter writer = {
        &join->build->format, self->table_cx,
        budget_choose_block_size(budget_get_source_size(join->build->execution), 16)};
    for (int64_t i = 0; i < table->row_count; i++)
        if (table->is_matched[i] == selects_matched)
            row_writer_add(&writer, &(const uint64_t *){join_table_get_row(table, i)}, 1);
    row_writer_flush(&writer);
    pthread_mutex_lock(&join->lock);
    spilled_rows_append(&join->selected_rows, &writer.rows);
    pthread_mutex_unlock(&join->lock);
}

/* Returns false if the thread has no more pairs. */
static bool advance_table(PairJoiner *self) {
    if (self->input.table && self->input.table->is_matched)
        write_selected_rows(self);
    bool is_pair_done = !self->input.table || self->input.is_last_table;
    if (self->input.table && is_pair_done)
        release_pair(&self->pair);
    self->input = (PartitionInput){};
    if (is_pair_done && !begin_pair(self))
        return false;
    build_next_table(self);
    return true;
}

/* Morsels */

static void load_states(PairJoiner *self) {
    PartitionInput *input = &self->input;
    context_reset(self->states_cx);
    if (!input->is_last_table)
        input->states = context_zeroed(self->states_cx, (size_t)self->row_count, 1);
    if (input->is_first_table)
        return;
    SpillBlock *block = spilled_rows_take_block(&self->previous_states);
    input->previous_states = context_alloc(self->states_cx, (size_t)block->size);
    spill_block_read(block, self->cx, input->previous_states);
    spill_block_free(block);
}

static void save_states(PairJoiner *self) {
    Bytes states = {self->input.states, self->row_count};
    spilled_rows_add_block(&self->states,
                           spill_file_write(self->cursor.reader.format->file, self->cx, states,
                                            bytes_slice(states, 0, 0)));
}

static PairJoiner *create_joiner(const PartitionDispatcher *dispatcher, Worker *worker) {
    Execution *execution = worker->run->execution;
    PairJoiner joiner = {dispatcher, &worker->cx, budget_create_context(execution, &worker->cx),
                         budget_create_context(execution, &worker->cx),
                         block_cursor_create(worker, &dispatcher->probe->format)};
    return context_copy(&worker->cx, &joiner, sizeof joiner);
}

/* All morsels of a top-level partition have its index, and the last of them is empty. */
static bool claim_probe_rows(MorselDispatcher *base, Worker *worker, uint64_t) {
    PartitionDispatcher *dispatcher = (PartitionDispatcher *)base;
    const SpilledJoin *join = dispatcher->join;
    Morsel *morsel = &worker->morsel;
    bool is_new_partition = !morsel->is_continued;
    int64_t index = is_new_partition ? dispatcher->next_partition++ : morsel->index;
    *morsel = (Morsel){index, .layout = base->layout};
    if (index >= join->partition_count)
        return false;
    if (!worker->source_state)
        worker->source_state = create_joiner(dispatcher, worker);
    PairJoiner *self = worker->source_state;
    if (is_new_partition)
        LIST_ADD(self->cx, &self->pending,
                 (PartitionPair){join->partitions[index], dispatcher->probe_partitions[index],
                                 .can_split = join->build->sink->key_count > 0});
    if (self->input.states)
        save_states(self);
    while (!self->next_probe)
        if (!advance_table(self))
            return true;
    block_cursor_load(&self->cursor, self->next_probe, morsel);
    self->row_count = self->next_probe->row_count;
    self->next_probe = self->next_probe->next;
    load_states(self);
    morsel->input.partition = &self->input;
    morsel->is_continued = true;
    return true;
}

MorselDispatcher *partition_dispatcher_create(Context *cx, const SourceLayout *layout,
                                              SpilledJoin *join, const StoredRows *probe,
                                              SpilledRows *probe_partitions) {
    PartitionDispatcher *self = NEW(cx, PartitionDispatcher);
    *self = (PartitionDispatcher){{claim_probe_rows, layout, probe->count, join->partition_count,
                                   .has_continued_morsels = true},
                                  join,
                                  probe,
                                  probe_partitions};
    return &self->base;
}
