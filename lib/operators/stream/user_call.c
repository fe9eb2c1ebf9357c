/* The source of a PLAN_USER_CALL, which calls user-defined functions.
 *
 * A worker claims a whole batch of the input stream, and calls each function on it outside the
 * stream's lock, so that calls run in parallel. Its morsel is then a batch that borrows the input's
 * columns and owns the results. */
#include "base/memory.h"
#include "binder/statement.h"
#include "exec/budget.h"
#include "exec/worker.h"
#include "operators/stream/stream.h"
#include "vector/gather.h"
#include "wholestage/function.h"

#include <inttypes.h>

typedef struct UserCallSource {
    Source base;
    const Source *input;
    const ws_type *schema;
    const ws_type **argument_schemas; /* by call */
    /* Indexes among the input's columns, which the results follow. */
    int *output_indexes;
    int **argument_indexes; /* by call */
} UserCallSource;

typedef struct UserCallDispatcher {
    MorselDispatcher base;
    const UserCallSource *source;
    MorselDispatcher *input;
} UserCallDispatcher;

typedef struct ResultChunk {
    Chunk base;
    Context cx;
    const UserCallSource *source;
    Chunk *input;
    ws_vector *columns; /* shallow copies of the input's vectors, and then of the results */
} ResultChunk;

static void free_vector(void *vector) {
    ws_vector_free(vector);
}

static void free_chunk(Chunk *base) {
    ResultChunk *chunk = (ResultChunk *)base;
    ws_allocator allocator = chunk->cx.allocator;
    chunk_release(chunk->input);
    context_destroy(&chunk->cx);
    memory_release(&allocator, chunk);
}

static ws_batch select_columns(ResultChunk *chunk, const ws_type *schema, const int *indexes) {
    ws_vector *columns = NEW(&chunk->cx, ws_vector);
    vector_borrow(columns, schema, chunk->input->end, nullptr);
    vector_add_children(&chunk->cx, columns, schema->field_count);
    for (int i = 0; i < schema->field_count; i++)
        columns->children[i] = chunk->columns[indexes[i]];
    return (ws_batch){.count = chunk->input->end, .columns = columns};
}

static ws_vector call_function(Context *cx, const Expr *call, const ws_batch *arguments) {
    const ws_function *function = call->function->user_function;
    ws_vector *result = vector_create(cx, &cx->allocator, call->type, arguments->count);
    context_defer(cx, free_vector, result);
    error_set(&cx->error, WS_QUERY_ERROR, "FAILED_EXECUTE_UDF", "The function %s failed.",
              call->function->name);
    cx->error.position = call->position;
    cx->error.status = function->call(function->state, arguments, result, &cx->error);
    context_check(cx, cx->error.status);
    if (result->length != arguments->count)
        context_fail(cx, call->position, "FAILED_EXECUTE_UDF",
                     "The function %s returned %" PRId64 " values for %" PRId64 " rows.",
                     call->function->name, result->length, arguments->count);
    return vector_is_in_order(result)
               ? *result
               : vector_gather(cx, result, create_identity_indexes(cx, result->length),
                               result->length);
}

static void call_functions(void *state) {
    ResultChunk *chunk = state;
    const UserCallSource *source = chunk->source;
    ExprList calls = source->base.plan->user_call.calls;
    const ws_vector *input = chunk->input->batch.columns;
    chunk->columns = NEW_ARRAY(&chunk->cx, ws_vector, input->child_count + calls.count);
    for (int i = 0; i < input->child_count; i++)
        chunk->columns[i] = input->children[i];
    for (int i = 0; i < calls.count; i++) {
        ws_batch arguments =
            select_columns(chunk, source->argument_schemas[i], source->argument_indexes[i]);
        chunk->columns[input->child_count + i] =
            call_function(&chunk->cx, calls.items[i], &arguments);
    }
    chunk->base.batch = select_columns(chunk, source->schema, source->output_indexes);
}

static bool claim_batch(MorselDispatcher *base, Worker *worker, uint64_t) {
    const UserCallDispatcher *self = (const UserCallDispatcher *)base;
    if (!self->input->claim(self->input, worker, UINT64_MAX))
        return false;
    Morsel *morsel = &worker->morsel;
    ws_allocator allocator = budget_allocator(worker->run->execution);
    ResultChunk *chunk = memory_zeroed(&allocator, sizeof *chunk);
    if (!chunk)
        context_out_of_memory(&worker->cx);
    *chunk = (ResultChunk){
        {.references = 1, .recycle = free_chunk}, .source = self->source, .input = morsel->chunk};
    context_init(&chunk->cx, &allocator);
    morsel->chunk = &chunk->base;
    if (context_try(&chunk->cx, call_functions, chunk) != WS_OK)
        context_check(&worker->cx, error_copy(&worker->cx.error, &chunk->cx.error));
    morsel->layout = base->layout;
    morsel->input.batch = chunk->base.batch;
    return true;
}

static MorselDispatcher *open_calls(const Source *base, PipelineRun *run) {
    const UserCallSource *source = (const UserCallSource *)base;
    UserCallDispatcher *self = NEW(run->cx, UserCallDispatcher);
    *self = (UserCallDispatcher){
        {claim_batch, base->layout, -1}, source, source->input->open(source->input, run)};
    return &self->base;
}

static int *find_index(Context *cx, HashMap *indexes, const Column *column) {
    return &hash_map_find_address(cx, indexes, column)->number;
}

static void describe_arguments(Context *cx, UserCallSource *source, HashMap *indexes, int index) {
    const Expr *call = source->base.plan->user_call.calls.items[index];
    ws_field *fields = NEW_ARRAY(cx, ws_field, call->arg_count);
    source->argument_indexes[index] = NEW_ARRAY(cx, int, call->arg_count);
    for (int i = 0; i < call->arg_count; i++) {
        fields[i] = (ws_field){context_format(cx, "_%d", i), call->args[i]->type};
        source->argument_indexes[index][i] = *find_index(cx, indexes, call->args[i]->column);
    }
    source->argument_schemas[index] = type_struct(cx, fields, call->arg_count);
}

const Source *user_call_source_create(Context *cx, const Plan *plan, const StreamPlan *input) {
    ColumnList columns = plan_get_input(plan)->output, results = plan->user_call.results;
    HashMap indexes = {};
    for (int i = 0; i < columns.count; i++)
        *find_index(cx, &indexes, columns.items[i]) = i;
    for (int i = 0; i < results.count; i++)
        *find_index(cx, &indexes, results.items[i]) = columns.count + i;

    UserCallSource *source = NEW(cx, UserCallSource);
    *source = (UserCallSource){{plan, open_calls, source_layout_create(cx, plan, WS_COLUMNS), true,
                                input->partition_count},
                               stream_source_create(cx, plan_get_input(plan), input, INT64_MAX),
                               plan_schema(cx, plan),
                               NEW_ARRAY(cx, const ws_type *, results.count),
                               NEW_ARRAY(cx, int, plan->output.count),
                               NEW_ARRAY(cx, int *, results.count)};
    for (int i = 0; i < plan->output.count; i++)
        source->output_indexes[i] = *find_index(cx, &indexes, plan->output.items[i]);
    for (int i = 0; i < results.count; i++)
        describe_arguments(cx, source, &indexes, i);
    return &source->base;
}
