/* Each thread claims a split of the table, and decodes it batch by batch. Every batch is a morsel
 * with the split's index. A cached table's batches are used as they are; any other's are checked
 * against the layout that the program assumes (layout_guard.h). */
#include "binder/statement.h"
#include "exec/budget.h"
#include "exec/worker.h"
#include "ir/stage/properties.h"
#include "operators/scan/layout_guard.h"
#include "operators/scan/table.h"
#include "row/convert.h"
#include "storage/cached_table.h"

typedef struct SplitDispatcher {
    MorselDispatcher base;
    const ws_table *table;
    const ws_type *schema;
    ws_scan request;
    LayoutGuard *guard; /* NULL for a cached table */
    _Atomic int64_t next_split;
} SplitDispatcher;

/* One thread's state. */
typedef struct SplitCursor {
    SplitReader split;
    ws_scan request; /* of that split */
    Context *request_memory;
    void *token;
    ws_vector *spare;
    Context batch_memory;
    LayoutGuardCursor *guard;
    uint64_t row_count; /* so far */
} SplitCursor;

static void release_batch(SplitCursor *cursor) {
    split_reader_release(&cursor->split, cursor->token);
    cursor->token = nullptr;
}

static void close_cursor(void *state) {
    SplitCursor *cursor = state;
    release_batch(cursor);
    split_reader_close(&cursor->split);
    ws_vector_free(cursor->spare);
    context_destroy(&cursor->batch_memory);
}

static SplitCursor *create_cursor(const SplitDispatcher *splits, Worker *worker) {
    SplitCursor *cursor = NEW(&worker->cx, SplitCursor);
    context_init(&cursor->batch_memory, splits->request.allocator);
    cursor->batch_memory.parent = &worker->cx;
    cursor->request_memory = budget_create_context(worker->run->execution, &worker->cx);
    context_defer(&worker->cx, close_cursor, cursor);
    if (splits->guard)
        cursor->guard = layout_guard_open_cursor(splits->guard, &worker->cx);
    return cursor;
}

static bool claim_batch(MorselDispatcher *self, Worker *worker, uint64_t) {
    SplitDispatcher *splits = (SplitDispatcher *)self;
    Context *cx = &worker->cx;
    Morsel *morsel = &worker->morsel;
    SplitCursor *cursor = worker->source_state;
    if (!cursor || !cursor->split.is_open) {
        *morsel = (Morsel){.index = splits->next_split++};
        if (morsel->index >= splits->table->split_count)
            return false;
        if (!cursor)
            cursor = worker->source_state = create_cursor(splits, worker);
        context_reset(cursor->request_memory);
        cursor->request = scan_add_cutoff(cursor->request_memory, worker->run->stage.source,
                                          splits->request, worker_find_cutoff(worker));
        split_reader_open(&cursor->split, cx, splits->table, morsel->index, &cursor->request);
    }
    execution_check_cancelled(worker->run->execution, cx);
    release_batch(cursor);
    *morsel = (Morsel){morsel->index, .layout = self->layout, .rows_before = cursor->row_count};
    ws_batch *batch = &morsel->input.batch;
    split_reader_read(&cursor->split, cx, batch, &cursor->token);
    morsel->is_continued = cursor->token;
    if (!cursor->token) {
        split_reader_close(&cursor->split);
        return true;
    }
    if (splits->guard) {
        context_reset(&cursor->batch_memory);
        batch_admit(cx, splits->schema, splits->table->format, batch, &cursor->spare);
        morsel->layout = layout_guard_admit(cursor->guard, &cursor->batch_memory, batch);
    }
    morsel->end = (uint64_t)batch->count;
    cursor->row_count += morsel->end;
    worker->run->execution->rows_read += batch->count;
    return true;
}

/* A volatile stage has one thread and one program, so that its rows are numbered in order. */
static MorselDispatcher *open_splits(const Source *source, PipelineRun *run) {
    const Plan *plan = source->plan;
    const ws_table *table = plan->scan.table;
    bool is_volatile = run->pipeline->is_volatile;
    SplitDispatcher *splits = NEW(run->cx, SplitDispatcher);
    *splits = (SplitDispatcher){
        {claim_batch, source->layout, table->row_count,
         .max_thread_count = is_volatile ? 1 : max64(table->split_count, 1),
         .has_continued_morsels = true, table->split_count},
        table,
        plan_schema(run->cx, plan),
        scan_create_request(run->cx, plan, run->execution, is_volatile ? nullptr : run)};
    if (!source->has_fixed_layout)
        splits->guard = layout_guard_create(run->lasting_cx, plan, source->layout, !is_volatile);
    return &splits->base;
}

static const Dictionary *create_dictionary(Context *cx, const ws_vector *strings) {
    Bytes *entries = NEW_ARRAY(cx, Bytes, strings->length + 1);
    for (int64_t i = 0; i < strings->length; i++)
        entries[i] = vector_get_value(cx, strings, i).bytes;
    return context_copy(cx, &(Dictionary){entries, (int32_t)strings->length, strings},
                        sizeof(Dictionary));
}

static void describe_cached_columns(Context *cx, const Plan *plan, SourceLayout *layout) {
    const ws_table *table = plan->scan.table;
    layout->max_row_count = table->row_count;
    for (int i = 0; i < plan->output.count; i++) {
        int index = plan->scan.columns.items[i];
        const ws_type *type = plan->output.items[i]->type;
        CachedEncoding encoding = cached_table_get_encoding(cached_table_from(table), index);
        ColumnProperties *properties = &layout->columns[i].properties;
        layout->columns[i].element_size = encoding.element_size;
        *properties = statistics_get_properties(table->statistics[index], type);
        properties->is_ascii = encoding.is_ascii;
        properties->is_padded = properties->is_persistent = type_is_text(type);
        if (encoding.dictionary)
            properties->dictionary = create_dictionary(cx, encoding.dictionary);
    }
}

const Source *split_source_create(Context *cx, const Plan *plan) {
    SourceLayout *layout = source_layout_create(cx, plan, plan->scan.table->format);
    bool is_cached = cached_table_from(plan->scan.table);
    if (is_cached)
        describe_cached_columns(cx, plan, layout);
    return context_copy(cx, &(Source){plan, open_splits, layout, is_cached, .partition_count = 1},
                        sizeof(Source));
}
