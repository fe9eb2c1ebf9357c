/* A stage over batches that the caller pushes. */
#include "api/query.h"
#include "base/memory.h"

#include "exec/batch_filler.h"
#include "exec/budget.h"
#include "operators/scan/table.h"
#include "vector/api.h"

struct ws_evaluator {
    ws_query *query;
    const Pipeline *pipeline;
    Execution execution; /* only accounts for memory */
    BatchFiller filler;
    ws_vector *spare;
    ws_vector selection; /* the columns of the batch that the scan reads */
    Output output;
    ws_vector selected_columns[];
};

static void load_program(void *state) {
    ws_evaluator *evaluator = state;
    Worker *worker = &evaluator->filler.worker;
    const Pipeline *pipeline = evaluator->pipeline;
    const SourceLayout *layout = worker->morsel.layout = pipeline->source->layout;
    worker->programs = pipeline->programs;
    worker_load_program(worker,
                        evaluator->query->settings.optimize == OPTIMIZE_NEVER
                            ? program_cache_get(worker->programs, &worker->cx, layout, -1)
                            : program_cache_get_optimized(worker->programs, &worker->cx, layout,
                                                          pipeline_get_speculation(pipeline)));
}

ws_status ws_evaluator_create(ws_query *query, ws_evaluator **result, ws_error *error) {
    *result = nullptr;
    const Pipeline *pipeline = query_get_last_pipeline(query, PLAN_SCAN);
    if (!pipeline || !pipeline->programs || !pipeline->stage.source->scan.table->has_shared_readers)
        return error_invalid(error, "An evaluator needs a query that is one stage over one input, "
                                    "with no join, aggregate, sort, LIMIT or union.");
    int column_count = pipeline->stage.source->scan.columns.count;
    ws_evaluator *evaluator = memory_zeroed(
        &query->cx.allocator, sizeof *evaluator + (size_t)column_count * sizeof(ws_vector));
    if (!evaluator)
        return error_out_of_memory(error);
    query->references++;
    *evaluator = (ws_evaluator){
        .query = query,
        .selection = {.children = evaluator->selected_columns, .child_count = column_count},
        .pipeline = pipeline,
        .output = {.shape = &((const PipelineStreamPlan *)query->plan.root)->shape}};
    evaluator->execution.settings = &query->settings;
    evaluator->execution.memory.execution = &evaluator->execution;
    evaluator->execution.cx.allocator = query->cx.allocator;
    ws_allocator budget = budget_allocator(&evaluator->execution);
    worker_init(&evaluator->filler.worker, &budget, nullptr);
    if (context_try(&evaluator->filler.worker.cx, load_program, evaluator) == WS_OK) {
        *result = evaluator;
        return WS_OK;
    }
    ws_status status =
        budget_explain(&evaluator->execution, &evaluator->filler.worker.cx.error, error);
    ws_evaluator_free(evaluator);
    return status;
}

static void select_columns(ws_evaluator *evaluator, ws_batch *batch) {
    const Plan *scan = evaluator->pipeline->stage.source;
    ws_vector *selection = &evaluator->selection;
    selection->length = batch->count;
    for (int i = 0; i < selection->child_count; i++) {
        selection->children[i] = batch->columns->children[scan->scan.columns.items[i]];
        if (selection->children[i].dictionary)
            FAIL_INVALID_ARGUMENT(&evaluator->filler.worker.cx,
                                  "An evaluator takes no dictionary-encoded column.");
    }
    batch->columns = selection;
}

static void evaluate(void *state) {
    ws_evaluator *evaluator = state;
    Worker *worker = &evaluator->filler.worker;
    Morsel *morsel = &worker->morsel;
    const ws_table *table = evaluator->pipeline->stage.source->scan.table;
    batch_admit(&worker->cx, table->schema, table->format, &morsel->input.batch, &evaluator->spare);
    if (table->format == WS_COLUMNS)
        select_columns(evaluator, &morsel->input.batch);
    /* Batches follow each other in one partition, so random streams go on where they were. */
    morsel->begin = 0;
    morsel->end = (uint64_t)morsel->input.batch.count;
    morsel->rows_before = worker->rows_before;
    batch_filler_fill(&evaluator->filler, &evaluator->output, morsel->end);
}

ws_status ws_evaluate(ws_evaluator *evaluator, const ws_batch *input, const ws_batch **output,
                      ws_error *error) {
    Context *cx = &evaluator->filler.worker.cx;
    evaluator->filler.worker.morsel.input.batch = *input;
    evaluator->execution.is_over_limit = false;
    ws_status status = context_try(cx, evaluate, evaluator);
    *output = status == WS_OK ? &evaluator->output.chunk.batch : nullptr;
    return status == WS_OK ? WS_OK : budget_explain(&evaluator->execution, &cx->error, error);
}

void ws_evaluator_free(ws_evaluator *evaluator) {
    if (!evaluator)
        return;
    batch_filler_destroy(&evaluator->filler);
    ws_vector_free(evaluator->spare);
    ws_vector_free(evaluator->output.vector);
    ws_query *query = evaluator->query;
    memory_release(&query->cx.allocator, evaluator);
    ws_query_free(query);
}
