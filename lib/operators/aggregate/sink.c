/* The run-time half of an aggregation: the threads' states, and the phases that merge them. */
#include "exec/budget.h"
#include "exec/parallel.h"
#include "ir/builder/frame.h"
#include "operators/aggregate/aggregate.h"
#include "operators/aggregate/codegen.h"
#include "operators/aggregate/merge.h"
#include "operators/aggregate/spill.h"

enum { PARALLEL_WORD_THRESHOLD = 1 << 15, PARTITION_ROWS = 4096, SPAN_WORDS = 1 << 14 };

/* The general format is at most about this many times as large as a program's. */
enum { MAX_CONVERSION_GROWTH = 3 };

typedef struct Aggregation Aggregation;

/* Runs on one thread. It allocates its results and fails in local->memory. */
typedef void Phase(Aggregation *aggregation, LocalGroups *local, Context *scratch);

struct Aggregation {
    AggregateResult result;
    const AggregateSink *sink;
    Execution *execution;
    Context *cx;
    LocalGroups *const *locals;
    int local_count;
    bool is_large;

    /* For the current phase */
    Phase *phase;
    int table_index;
    TableMerge merge;
    _Atomic int64_t next_task; /* a partition or a span */
};

/* Threads */

static void *create_global(const Sink *sink, Execution *execution, Context *cx) {
    Aggregation *aggregation = NEW(cx, Aggregation);
    aggregation->sink = (const AggregateSink *)sink;
    aggregation->execution = execution;
    aggregation->cx = cx;
    return aggregation;
}

static void *create_local(void *global, Context *memory) {
    const Aggregation *aggregation = global;
    return local_groups_create(memory, aggregation->execution, aggregation->sink);
}

static void attach_program(void *state, const SinkEmitter *emitter, Frame *frame) {
    LocalGroups *local = frame->output = state;
    const GroupFormat *format = aggregate_emitter_get_format(emitter);
    if (local->current.format && !group_format_equals(local->current.format, format)) {
        int64_t size = budget_get_size(local->memory);
        if (budget_should_spill(local->execution, size, MAX_CONVERSION_GROWTH * size))
            groups_spill(local);
        else
            groups_convert_to_general(local, &frame->scratch);
    }
    if (!local->current.format)
        local->current = groups_create(local, format);
}

/* Phases */

static void run_phase_task(void *state, Context *scratch, int64_t index) {
    Aggregation *aggregation = state;
    LocalGroups *local = aggregation->locals[index];
    local->lasting_cx->parent = scratch;
    aggregation->phase(aggregation, local, scratch);
    local->lasting_cx->parent = aggregation->cx;
}

static void run_phase_serially(void *state, Context *scratch, int64_t) {
    for (int i = 0; i < ((Aggregation *)state)->local_count; i++)
        run_phase_task(state, scratch, i);
}

/* Calls `phase` once for each local state. */
static void run_phase(Aggregation *aggregation, Phase *phase) {
    aggregation->phase = phase;
    aggregation->next_task = 0;
    parallel_for(aggregation->execution, aggregation->cx,
                 aggregation->is_large ? aggregation->local_count : 1,
                 aggregation->is_large ? run_phase_task : run_phase_serially, aggregation);
}

static void convert_to_general(Aggregation *, LocalGroups *local, Context *scratch) {
    groups_convert_to_general(local, scratch);
    local->current = local->general;
}

static void spill_tables(Aggregation *, LocalGroups *local, Context *) {
    groups_spill(local);
}

static void finish_table(Aggregation *aggregation, LocalGroups *local, Context *) {
    GroupTable *table = local->current.tables[aggregation->table_index];
    group_table_finish(table);
    if (aggregation->local_count > 1)
        table->is_duplicate = NEW_ARRAY(local->memory, bool, table->row_count);
}

static void index_table(Aggregation *aggregation, LocalGroups *local, Context *) {
    group_table_build_index(local->current.tables[aggregation->table_index]);
}

static void merge_partitions(Aggregation *aggregation, LocalGroups *local, Context *scratch) {
    for (int64_t index; (index = aggregation->next_task++) < aggregation->merge.partition_count;) {
        execution_check_cancelled(aggregation->execution, scratch);
        merge_partition(&aggregation->merge, index, local->memory, scratch);
        context_reset(scratch);
    }
}

static void fold_spans(Aggregation *aggregation, LocalGroups *local, Context *scratch) {
    RowSpanList spans = aggregation->result.spans;
    for (int64_t index; (index = aggregation->next_task++) < spans.count;) {
        groups_fold_set(local, scratch, aggregation->table_index, spans.items[index]);
        context_reset(scratch);
    }
}

/* Finalizing */

static int64_t count_words(const Aggregation *aggregation, Groups groups) {
    int64_t word_count = 0;
    for (int i = 0; groups.format && i < aggregation->sink->tables.count; i++) {
        const GroupTable *table = groups.tables[i];
        word_count += table->array ? table->array_word_count : table->row_count * table->word_count;
    }
    return word_count;
}

static bool has_mixed_formats(const Aggregation *aggregation) {
    const GroupFormat *format = aggregation->locals[0]->current.format;
    for (int i = 0; i < aggregation->local_count; i++)
        if (aggregation->locals[i]->general.format ||
            !group_format_equals(aggregation->locals[i]->current.format, format))
            return true;
    return false;
}

/* The memory that merging may take besides the tables: for rows from an array, for an index on
 * sorted rows, and for the states that sets are folded into. */
static int64_t predict_merge_size(const Aggregation *aggregation, const LocalGroups *local) {
    enum { INDEX_BYTES_PER_ROW = 32 };
    int64_t size = 0;
    for (int i = 0; i < aggregation->sink->tables.count; i++) {
        const GroupTable *table = local->current.tables[i];
        if (table->array)
            size += 8 * (int64_t)table->word_count *
                    min64((int64_t)table->keys->value_count, table->lookup_count);
        for (int j = 0; !table->slots && j < aggregation->local_count; j++) {
            if (aggregation->locals[j]->current.tables[i]->slots) {
                size +=
                    INDEX_BYTES_PER_ROW *
                    (table->array ? min64((int64_t)table->keys->value_count, table->lookup_count)
                                  : table->row_count);
                break;
            }
        }
    }
    return aggregation->sink->tables.count > 1 ? size + budget_get_size(local->memory) : size;
}

static bool can_merge_in_memory(const Aggregation *aggregation) {
    int64_t size = 0, extra_size = 0;
    for (int i = 0; i < aggregation->local_count; i++) {
        const LocalGroups *local = aggregation->locals[i];
        if (local->partitions)
            return false;
        size += budget_get_size(local->memory);
        extra_size += predict_merge_size(aggregation, local);
    }
    return budget_can_finalize(aggregation->execution, size,
                               has_mixed_formats(aggregation) ? MAX_CONVERSION_GROWTH * size
                                                              : extra_size);
}

static void add_spans(AggregateResult *result, Context *cx, const GroupTable *table) {
    int64_t max_count = result->max_span_row_count;
    for (int64_t first = 0; first < table->row_count; first += max_count) {
        RowSpan span = {table, first, min64(table->row_count - first, max_count),
                        result->group_count};
        int64_t duplicate_count = 0;
        for (int64_t i = first; table->is_duplicate && i < first + span.count; i++)
            duplicate_count += table->is_duplicate[i];
        result->group_count += span.count - duplicate_count;
        if (duplicate_count < span.count)
            LIST_ADD(cx, &result->spans, span);
    }
}

/* Leaves the distinct rows of all the threads' tables of that index in result.spans. */
static void merge_tables(Aggregation *aggregation, int table_index) {
    AggregateResult *result = &aggregation->result;
    int count = aggregation->local_count;
    aggregation->table_index = table_index;
    run_phase(aggregation, finish_table);
    GroupTable **tables = NEW_ARRAY(aggregation->cx, GroupTable *, count);
    int64_t row_count = 0;
    bool is_hashed = false;
    for (int i = 0; i < count; i++) {
        tables[i] = aggregation->locals[i]->current.tables[table_index];
        row_count += tables[i]->row_count;
        is_hashed |= tables[i]->slots != nullptr;
    }
    aggregation->merge =
        (TableMerge){result->format, tables, count, 1 + row_count / PARTITION_ROWS};
    if (count > 1 && is_hashed)
        run_phase(aggregation, index_table);
    if (count > 1)
        run_phase(aggregation, merge_partitions);
    result->group_count = result->spans.count = 0;
    for (int i = 0; i < count; i++) {
        group_table_free_index(tables[i]);
        add_spans(result, aggregation->cx, tables[i]);
    }
}

static void finalize_groups(void *global, void *const *locals, int local_count) {
    Aggregation *aggregation = global;
    const AggregateSink *sink = aggregation->sink;
    aggregation->result.max_span_row_count = 1 + SPAN_WORDS / (1 + sink->plan->output.count);
    if (!local_count) {
        aggregation->result.format = sink->general_format;
        Groups empty = groups_create(create_local(global, aggregation->cx), sink->general_format);
        add_spans(&aggregation->result, aggregation->cx, empty.tables[GROUP_TABLE]);
        return;
    }
    aggregation->locals = (LocalGroups *const *)locals;
    aggregation->local_count = local_count;
    int64_t word_count = 0;
    for (int i = 0; i < local_count; i++)
        word_count += count_words(aggregation, aggregation->locals[i]->current) +
                      count_words(aggregation, aggregation->locals[i]->general);
    aggregation->is_large = word_count > PARALLEL_WORD_THRESHOLD;
    if (!can_merge_in_memory(aggregation)) {
        run_phase(aggregation, spill_tables);
        groups_merge_spilled(&aggregation->result, aggregation->cx, aggregation->locals,
                             local_count);
        return;
    }
    if (has_mixed_formats(aggregation))
        run_phase(aggregation, convert_to_general);
    aggregation->result.format = aggregation->locals[0]->current.format;
    for (int set = GROUP_TABLE + 1; set < sink->tables.count; set++) {
        merge_tables(aggregation, set);
        run_phase(aggregation, fold_spans);
        for (int i = 0; i < local_count; i++)
            group_table_clear(aggregation->merge.tables[i]);
    }
    merge_tables(aggregation, GROUP_TABLE);
}

Sink *aggregate_create_sink(Context *cx, const Plan *plan) {
    static const SinkMethods methods = {aggregate_create_emitter, create_global, create_local,
                                        attach_program, .finalize = finalize_groups};
    AggregateSink *sink = NEW(cx, AggregateSink);
    *sink = (AggregateSink){{&methods}, plan};
    aggregate_sink_analyze(sink, cx);
    return &sink->base;
}
