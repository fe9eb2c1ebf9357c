/* VALUES: one batch, which is built with the plan. */
#include "binder/statement.h"
#include "operators/scan/scan.h"
#include "operators/stream/stream.h"
#include "row/convert.h"

typedef struct ValuesPlan {
    StreamPlan base;
    ws_batch batch;
} ValuesPlan;

typedef struct ValuesStream {
    BatchStream base;
    Chunk chunk;
    bool is_done;
} ValuesStream;

static ws_status get_next_chunk(BatchStream *self, Chunk **chunk, ws_error *) {
    ValuesStream *values = (ValuesStream *)self;
    *chunk = values->is_done ? nullptr : &values->chunk;
    values->is_done = true;
    return WS_OK;
}

static BatchStream *open_values(const StreamPlan *self, Execution *execution, Context *cx, bool) {
    ws_batch batch = ((const ValuesPlan *)self)->batch;
    ValuesStream *values = NEW(cx, ValuesStream);
    *values = (ValuesStream){
        {get_next_chunk}, {batch, .end = batch.count, .references = 1}, batch.count == 0};
    execution->rows_read += batch.count;
    return &values->base;
}

static void free_vector(void *vector) {
    ws_vector_free(vector);
}

const Source *values_source_create(Context *cx, const Plan *plan) {
    int64_t count = plan->values.count;
    ws_vector *columns = vector_create(cx, &cx->allocator, plan_schema(cx, plan), count);
    context_defer(cx, free_vector, columns);
    const Value *cell = plan->values.cells;
    for (int64_t row = 0; row < count; row++)
        for (int i = 0; i < plan->output.count; i++)
            vector_append_value(cx, &columns->children[i], *cell++);
    columns->length = count;
    ValuesPlan *values = NEW(cx, ValuesPlan);
    *values = (ValuesPlan){{open_values, WS_COLUMNS, 1}, {.count = count, .columns = columns}};
    return stream_source_create(cx, plan, &values->base, count);
}
