/* Reading the result of an aggregation. A thread claims a span of groups, and turns it into word
 * rows of keys and results. */
#include "exec/budget.h"
#include "exec/worker.h"
#include "operators/aggregate/aggregate.h"
#include "operators/aggregate/results.h"
#include "operators/rows/row_source.h"
#include "operators/rows/spilled_source.h"

typedef struct GroupSource {
    Source base;
    const AggregateSink *sink;
} GroupSource;

typedef struct GroupDispatcher {
    MorselDispatcher base;
    const AggregateResult *result;
    _Atomic int64_t next_span;
} GroupDispatcher;

/* One thread's current morsel. */
typedef struct ResultBuffer {
    Context values; /* what Aggregate.finish allocates */
    uint64_t *rows;
    const uint64_t **row_pointers;
} ResultBuffer;

/* The dispatcher */

static void destroy_buffer(void *buffer) {
    context_destroy(&((ResultBuffer *)buffer)->values);
}

static ResultBuffer *create_buffer(const GroupDispatcher *self, Worker *worker) {
    int64_t row_count = min64(self->result->group_count, self->result->max_span_row_count);
    int64_t stride = self->base.layout->row_layout->word_count;
    ResultBuffer *buffer = NEW(&worker->cx, ResultBuffer);
    ws_allocator allocator = budget_allocator(worker->run->execution);
    context_init(&buffer->values, &allocator);
    buffer->values.parent = &worker->cx;
    context_defer(&worker->cx, destroy_buffer, buffer);
    buffer->rows = NEW_ARRAY(&worker->cx, uint64_t, row_count *stride);
    buffer->row_pointers = NEW_ARRAY(&worker->cx, const uint64_t *, row_count);
    for (int64_t i = 0; i < row_count; i++)
        buffer->row_pointers[i] = buffer->rows + i * stride;
    return buffer;
}

static bool claim_span(MorselDispatcher *base, Worker *worker, uint64_t) {
    GroupDispatcher *self = (GroupDispatcher *)base;
    const GroupFormat *format = self->result->format;
    const RowLayout *layout = base->layout->row_layout;
    Morsel *morsel = &worker->morsel;
    *morsel = (Morsel){.index = self->next_span++, .layout = base->layout};
    if (morsel->index >= self->result->spans.count)
        return false;
    if (!worker->source_state)
        worker->source_state = create_buffer(self, worker);
    ResultBuffer *buffer = worker->source_state;
    context_reset(&buffer->values);
    RowSpan span = self->result->spans.items[morsel->index];
    int64_t row_count = 0;
    for (int64_t done = 0; done < span.count; done += MAX_BATCH_ROWS) {
        execution_check_cancelled(worker->run->execution, &worker->cx);
        row_count += results_write(&buffer->values, format, span.table, span.first + done,
                                   (int)min64(span.count - done, MAX_BATCH_ROWS),
                                   buffer->rows + row_count * layout->word_count);
    }
    morsel->input.word_rows = buffer->row_pointers;
    morsel->end = (uint64_t)row_count;
    morsel->rows_before = (uint64_t)span.rows_before;
    return true;
}

/* The source */

static ColumnProperties get_properties(const GroupFormat *format, int field_index) {
    const KeyFormat *keys = &format->keys[GROUP_TABLE];
    int call_index = field_index - keys->fields.count;
    if (call_index >= 0) {
        ResultWord word = format->results[call_index];
        return (ColumnProperties){result_has_no_nulls(format, call_index), word.has_bounds,
                                  word.min, word.max};
    }
    ColumnProperties properties = keys->fields.items[field_index].properties;
    properties.is_persistent = true;
    properties.is_padded |= keys->has_transient_bytes;
    return properties;
}

static MorselDispatcher *open_groups(const Source *base, PipelineRun *run) {
    const GroupSource *source = (const GroupSource *)base;
    const AggregateResult *result = sink_get_result(&source->sink->base, run->execution, run->cx);
    SourceLayout *layout = row_layout_describe(run->lasting_cx, base->plan,
                                               &source->sink->result_layout, nullptr, nullptr);
    layout->max_row_count = result->group_count;
    if (result->is_spilled)
        return spilled_dispatcher_create(run->cx, layout, &result->spill_format, &result->spilled,
                                         0, result->group_count);
    for (int i = 0; i < base->plan->output.count; i++)
        layout->columns[i].properties = get_properties(result->format, i);
    GroupDispatcher *dispatcher = NEW(run->cx, GroupDispatcher);
    dispatcher->base =
        (MorselDispatcher){claim_span, layout, result->group_count, max64(result->spans.count, 1)};
    dispatcher->result = result;
    return &dispatcher->base;
}

const Source *aggregate_create_source(Context *cx, const Plan *plan, const Sink *sink) {
    GroupSource *source = NEW(cx, GroupSource);
    source->sink = (const AggregateSink *)sink;
    source->base =
        (Source){plan, open_groups,
                 row_layout_describe(cx, plan, &source->sink->result_layout, nullptr, nullptr),
                 .partition_count = 1};
    return &source->base;
}
