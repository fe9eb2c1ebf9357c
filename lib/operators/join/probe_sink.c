/* A RowSink whose threads write every row to a partitioner. */
#include "operators/join/probe_sink.h"

#include "exec/budget.h"
#include "operators/rows/partitioner.h"

typedef struct ProbeLocal {
    LocalRows base;
    ProbeSink *sink;
    Partitioner *partitioner;
    int64_t row_count;
} ProbeLocal;

static FieldWords emit_ordinal_placeholder(Ir *ir, const RowSink *, int) {
    return (FieldWords){{LLVMConstNull(ir_lanes_type(ir, ir->i64))},
                        mask_constant(ir, false),
                        {.has_no_nulls = true}};
}

static void partition_run(LocalRows *base, RowRun run) {
    ProbeLocal *local = (ProbeLocal *)base;
    int64_t word_count = base->global->layout->word_count;
    for (int64_t i = 0; local->sink->keeps_order && i < run.count; i++)
        run.rows[(i + 1) * word_count - 1] = (uint64_t)(local->row_count + i);
    local->row_count += run.count;
    partitioner_add(local->partitioner, run);
}

static void *create_local(void *global, Context *memory) {
    StoredRows *rows = global;
    ProbeLocal *local = context_aligned(memory, sizeof *local);
    local_rows_init(&local->base, rows, memory);
    local->sink = (ProbeSink *)rows->sink;
    local->partitioner = partitioner_create(
        memory, rows->execution, &local->base.format,
        (PartitionScheme){rows->layout, rows->sink->key_count, local->sink->partition_count});
    rows->is_spilled = true;
    return local;
}

static void begin_batch(void *state, const Morsel *morsel) {
    ProbeLocal *local = state;
    OrdinalSpanList *spans = &local->sink->spans;
    OrdinalSpan span = {0, morsel->partition, morsel->begin < morsel->first_kept};
    if (!local->sink->keeps_order ||
        (spans->count && spans->items[spans->count - 1].partition == span.partition &&
         spans->items[spans->count - 1].is_discarded == span.is_discarded))
        return;
    local_rows_spill(&local->base);
    span.first_ordinal = local->row_count;
    LIST_ADD(local->base.memory, spans, span);
}

static void finalize_partitions(void *global, void *const *locals, int local_count) {
    StoredRows *rows = global;
    ProbeSink *sink = (ProbeSink *)rows->sink;
    rows->is_spilled = true;
    stored_rows_finalize(rows, locals, local_count);
    sink->spans.items =
        context_copy(rows->cx, sink->spans.items, (size_t)sink->spans.count * sizeof(OrdinalSpan));
    for (int i = 0; i < local_count; i++) {
        ProbeLocal *local = locals[i];
        partitioner_finish(local->partitioner, sink->partitions);
        rows->count += local->row_count;
        context_destroy(local->base.memory);
    }
}

void probe_sink_init(ProbeSink *sink, Context *cx) {
    static const SinkMethods methods = {
        row_sink_create_emitter, stored_rows_create, create_local,
        local_rows_attach,       begin_batch,        .finalize = finalize_partitions};
    sink->base.spill_run = partition_run;
    sink->base.extra_field_count = sink->keeps_order;
    sink->base.emit_extra_field = emit_ordinal_placeholder;
    row_sink_init(&sink->base, cx);
    sink->base.base.methods = &methods;
    sink->partitions = NEW_ARRAY(cx, SpilledRows, sink->partition_count);
}
