/* The sink is a RowSink that calls sort_rows when it has all its rows, or under a LIMIT that of
 * top_n.c. The source hands out the addresses of the sorted rows, a morsel at a time. Rows
 * that were spilled are sorted on disk instead, and read from there. */
#include "operators/sort/sort.h"

#include "exec/worker.h"
#include "operators/rows/row_source.h"
#include "operators/rows/spilled_source.h"
#include "operators/sort/external_sort.h"
#include "operators/sort/top_n.h"

/* The rows of a morsel are scattered, and must stay in the cache once they are prefetched. */
enum { SORTED_MORSEL_SIZE = 2048 };

/* Sink */

static void *sort_stored_rows(StoredRows *rows) {
    const RowOrder *order = &((const SortSink *)rows->sink)->order;
    if (!rows->is_spilled)
        return sort_rows(rows, order, false);
    sort_spilled_rows(rows, order, false);
    return nullptr;
}

void sort_sink_finish_init(SortSink *sink, Context *cx, int64_t limit) {
    sink->rows.finish = sort_stored_rows;
    sink->rows.finish_row_size = SORTED_ROW_OVERHEAD;
    sink->order.layout = &sink->rows.layout;
    sink->limit = limit;
    row_sink_init(&sink->rows, cx);
    if (limit > 0)
        sink->rows.base.methods = &top_n_methods;
}

void sort_sink_init(SortSink *sink, Context *cx, const Plan *input, int64_t limit) {
    *sink = (SortSink){};
    for (int i = 0; i < input->output.count; i++)
        hash_map_find_address(cx, &sink->field_indexes, input->output.items[i])->number =
            row_sink_add_column(&sink->rows, cx, input->output.items[i]);
    sort_sink_finish_init(sink, cx, limit);
}

int sort_sink_find_field(SortSink *sink, Context *cx, const Column *column) {
    return hash_map_find_address(cx, &sink->field_indexes, column)->number;
}

void sort_sink_add_key(SortSink *sink, Context *cx, SortKey key) {
    LIST_ADD(
        cx, &sink->order.keys,
        (OrderKey){sort_sink_find_field(sink, cx, key.column), key.is_descending, key.nulls_first});
}

static int64_t get_offset(const Plan *top) {
    return top->kind == PLAN_LIMIT ? top->limit.offset : 0;
}

SortSink *sort_create_sink(Context *cx, const Plan *top) {
    const Plan *sort = top->kind == PLAN_LIMIT ? plan_get_input(top) : top;
    bool has_limit = top != sort && top->limit.count >= 0;
    SortSink *sink = NEW(cx, SortSink);
    sort_sink_init(sink, cx, plan_get_input(sort),
                   has_limit ? top->limit.offset + top->limit.count : -1);
    for (int i = 0; i < sort->sort_keys.count; i++)
        sort_sink_add_key(sink, cx, sort->sort_keys.items[i]);
    return sink;
}

/* Source */

typedef struct SortSource {
    Source base;
    const SortSink *sink;
} SortSource;

typedef struct SortDispatcher {
    MorselDispatcher base;
    const SortedRows *sorted;
    int64_t offset;
    _Atomic int64_t next_morsel;
} SortDispatcher;

static bool claim_sorted_rows(MorselDispatcher *base, Worker *worker, uint64_t) {
    SortDispatcher *self = (SortDispatcher *)base;
    Morsel *morsel = &worker->morsel;
    *morsel = (Morsel){.index = self->next_morsel++, .layout = base->layout};
    int64_t first = morsel->index * SORTED_MORSEL_SIZE;
    int64_t count = min64(base->row_count - first, SORTED_MORSEL_SIZE);
    if (count <= 0)
        return false;
    if (!worker->source_state)
        worker->source_state = context_alloc(&worker->cx, (size_t)count * sizeof(uint64_t *));
    const uint64_t **rows = worker->source_state;
    sorted_rows_fetch(self->sorted, self->offset + first, count, rows);
    morsel->input.word_rows = rows;
    morsel->end = (uint64_t)count;
    morsel->rows_before = (uint64_t)first;
    return true;
}

MorselDispatcher *sorted_rows_open(Context *cx, const SourceLayout *layout, const StoredRows *rows,
                                   int64_t first, int64_t end) {
    if (rows->is_spilled)
        return spilled_dispatcher_create(cx, layout, &rows->format, &rows->spilled, first, end);
    SortDispatcher *self = NEW(cx, SortDispatcher);
    int64_t count = max64(end - first, 0);
    *self = (SortDispatcher){
        {claim_sorted_rows, layout, count, 1 + count / SORTED_MORSEL_SIZE}, rows->finished, first};
    return &self->base;
}

static MorselDispatcher *open_sorted_rows(const Source *base, PipelineRun *run) {
    const SortSource *source = (const SortSource *)base;
    const SortSink *sink = source->sink;
    int64_t offset = get_offset(base->plan);
    if (sink->limit == offset)
        return sorted_rows_open(run->cx, base->layout, &(StoredRows){}, 0, 0);
    const StoredRows *rows = row_sink_get_rows(&sink->rows, run->execution, run->cx);
    int64_t end = sink->limit < 0 ? rows->count : min64(rows->count, sink->limit);
    SourceLayout *layout =
        row_layout_describe(run->lasting_cx, base->plan, rows->layout, nullptr, rows->properties);
    layout->max_row_count = max64(end - offset, 0);
    return sorted_rows_open(run->cx, layout, rows, offset, end);
}

const Source *sort_create_source(Context *cx, const Plan *top, const SortSink *sink) {
    SortSource *source = NEW(cx, SortSource);
    *source = (SortSource){{top, open_sorted_rows,
                            row_layout_describe(cx, top, &sink->rows.layout, nullptr, nullptr),
                            .partition_count = 1},
                           sink};
    return &source->base;
}
