/* Hands out runs of word rows as morsels of row pointers. */
#include "operators/rows/row_source.h"

#include "exec/worker.h"
#include "operators/rows/spilled_source.h"

typedef struct RowDispatcher {
    MorselDispatcher base;
    RowRunList runs;
    RowSelection selection;
    _Atomic int64_t next_run;
} RowDispatcher;

static bool claim_run(MorselDispatcher *base, Worker *worker, uint64_t) {
    RowDispatcher *self = (RowDispatcher *)base;
    Morsel *morsel = &worker->morsel;
    *morsel = (Morsel){.index = self->next_run++, .layout = base->layout};
    if (morsel->index >= self->runs.count)
        return false;
    if (!worker->source_state)
        worker->source_state = context_alloc(
            &worker->cx, (size_t)min64(base->row_count, ROW_MORSEL_SIZE) * sizeof(uint64_t *));
    const uint64_t **rows = worker->source_state;
    RowRun run = self->runs.items[morsel->index];
    const _Atomic uint8_t *flags = self->selection.flags;
    uint64_t count = 0;
    for (int64_t i = 0, word_count = base->layout->row_layout->word_count; i < run.count; i++) {
        rows[count] = run.rows + i * word_count;
        count +=
            !flags || atomic_load_explicit(&flags[run.rows_before + i], memory_order_relaxed) ==
                          self->selection.selected_flag;
    }
    morsel->input.word_rows = rows;
    morsel->end = count;
    morsel->rows_before = (uint64_t)run.rows_before;
    return true;
}

MorselDispatcher *row_dispatcher_create(Context *cx, const SourceLayout *layout, RowRunList runs,
                                        RowSelection selection) {
    RowDispatcher *self = NEW(cx, RowDispatcher);
    *self = (RowDispatcher){
        {claim_run, layout, .max_thread_count = max64(runs.count, 1)}, runs, selection};
    for (int i = 0; i < runs.count; i++)
        self->base.row_count += runs.items[i].count;
    return &self->base;
}

MorselDispatcher *stored_rows_open(Context *cx, const SourceLayout *layout,
                                   const StoredRows *rows) {
    if (rows->is_spilled)
        return spilled_dispatcher_create(cx, layout, &rows->format, &rows->spilled, 0, rows->count);
    return row_dispatcher_create(cx, layout, stored_rows_split_runs(cx, rows, ROW_MORSEL_SIZE),
                                 (RowSelection){});
}

SourceLayout *row_layout_describe(Context *cx, const Plan *plan, const RowLayout *row_layout,
                                  const int *field_indexes, const ColumnProperties *properties) {
    SourceLayout *layout = source_layout_create(cx, plan, WS_COLUMNS);
    layout->row_layout = row_layout;
    for (int i = 0; i < plan->output.count; i++) {
        int field = field_indexes ? field_indexes[i] : i;
        layout->columns[i] =
            (SourceColumn){.is_in_word_row = true, .is_always_null = field < 0, .index = field};
        if (properties && field >= 0)
            layout->columns[i].properties = properties[field];
    }
    return layout;
}

typedef struct RowSource {
    Source base;
    const RowSink *sink;
    const int *field_indexes;
} RowSource;

static MorselDispatcher *open_rows(const Source *base, PipelineRun *run) {
    const RowSource *source = (const RowSource *)base;
    const StoredRows *rows = row_sink_get_rows(source->sink, run->execution, run->cx);
    SourceLayout *layout = row_layout_describe(run->lasting_cx, base->plan, rows->layout,
                                               source->field_indexes, rows->properties);
    layout->max_row_count = rows->count;
    return stored_rows_open(run->cx, layout, rows);
}

const Source *row_source_create(Context *cx, const Plan *plan, const RowSink *sink,
                                const int *field_indexes) {
    RowSource *source = NEW(cx, RowSource);
    *source = (RowSource){{plan, open_rows,
                           row_layout_describe(cx, plan, &sink->layout, field_indexes, nullptr),
                           .partition_count = 1},
                          sink,
                          field_indexes};

    return &source->base;
}
