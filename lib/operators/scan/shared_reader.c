/* A table's batches as one stream. Several may be in use at once, so a reader stays open until its
 * last batch is released. */
#include "base/memory.h"
#include "binder/statement.h"
#include "operators/scan/table.h"

#include <pthread.h>

typedef struct SharedReaderPlan {
    StreamPlan base;
    const Plan *scan;
    const ws_type *schema;
} SharedReaderPlan;

typedef struct SharedSplit {
    SplitReader reader;
    int64_t references; /* of its batches, and of the stream while it reads the split */
} SharedSplit;

typedef struct SharedReader {
    BatchStream base;
    const SharedReaderPlan *plan;
    Execution *execution;
    ws_scan request;
    Context cx;
    pthread_mutex_t lock; /* a reader gets one call at a time */
    SharedSplit *split;
    int64_t next_split;
} SharedReader;

typedef struct ReaderChunk {
    Chunk base;
    SharedReader *owner;
    SharedSplit *split;
    void *token;
    Context cx;
    ws_vector *spare;
} ReaderChunk;

static void release_split(SharedSplit *split) {
    if (split && --split->references == 0)
        split_reader_close(&split->reader);
}

static void recycle_chunk(Chunk *base) {
    ReaderChunk *chunk = (ReaderChunk *)base;
    SharedReader *owner = chunk->owner;
    pthread_mutex_lock(&owner->lock);
    if (chunk->split)
        split_reader_release(&chunk->split->reader, chunk->token);
    release_split(chunk->split);
    pthread_mutex_unlock(&owner->lock);
    ws_vector_free(chunk->spare);
    context_destroy(&chunk->cx);
    memory_release(&owner->cx.allocator, chunk);
}

/* Leaves the chunk without a token at the end of the table. */
static void read_chunk(void *state) {
    ReaderChunk *chunk = state;
    SharedReader *self = chunk->owner;
    const ws_table *table = self->plan->scan->scan.table;
    execution_check_cancelled(self->execution, &self->cx);
    while (!chunk->token && (self->split || self->next_split < table->split_count)) {
        if (!self->split) {
            self->split = NEW(&self->cx, SharedSplit);
            self->split->references = 1;
            split_reader_open(&self->split->reader, &self->cx, table, self->next_split++,
                              &self->request);
        }
        split_reader_read(&self->split->reader, &self->cx, &chunk->base.batch, &chunk->token);
        if (chunk->token) {
            chunk->split = self->split;
            chunk->split->references++;
        } else {
            release_split(self->split);
            self->split = nullptr;
        }
    }
}

static void admit_chunk(void *state) {
    ReaderChunk *chunk = state;
    const SharedReaderPlan *plan = chunk->owner->plan;
    batch_admit(&chunk->cx, plan->schema, plan->base.format, &chunk->base.batch, &chunk->spare);
    if (plan->base.format == WS_COLUMNS)
        batch_decode_columns(&chunk->cx, &chunk->base.batch);
    chunk->base.end = chunk->base.batch.count;
}

static ws_status fill_chunk(SharedReader *self, ReaderChunk *chunk, ws_error *error) {
    pthread_mutex_lock(&self->lock);
    ws_status status = context_try(&self->cx, read_chunk, chunk);
    pthread_mutex_unlock(&self->lock);
    if (status != WS_OK)
        return error_copy(error, &self->cx.error);
    if (chunk->token && context_try(&chunk->cx, admit_chunk, chunk) != WS_OK)
        return error_copy(error, &chunk->cx.error);
    return WS_OK;
}

static ws_status get_next_chunk(BatchStream *base, Chunk **result, ws_error *error) {
    SharedReader *self = (SharedReader *)base;
    *result = nullptr;
    for (;;) {
        ReaderChunk *chunk = memory_zeroed(&self->cx.allocator, sizeof *chunk);
        if (!chunk)
            return error_out_of_memory(error);
        *chunk = (ReaderChunk){.base = {.references = 1, .recycle = recycle_chunk}, .owner = self};
        context_init(&chunk->cx, &self->cx.allocator);
        ws_status status = fill_chunk(self, chunk, error);
        if (status == WS_OK && chunk->base.end > 0) {
            self->execution->rows_read += chunk->base.end;
            *result = &chunk->base;
            return WS_OK;
        }
        bool is_done = status != WS_OK || !chunk->token;
        recycle_chunk(&chunk->base);
        if (is_done)
            return status;
    }
}

static void close_reader(void *state) {
    SharedReader *self = state;
    release_split(self->split);
    context_destroy(&self->cx);
}

static BatchStream *open_reader(const StreamPlan *base, Execution *execution, Context *cx, bool) {
    const SharedReaderPlan *plan = (const SharedReaderPlan *)base;
    SharedReader *self = NEW(cx, SharedReader);
    *self = (SharedReader){{get_next_chunk},
                           plan,
                           execution,
                           scan_create_request(cx, plan->scan, execution, nullptr),
                           .lock = PTHREAD_MUTEX_INITIALIZER};
    context_init(&self->cx, &execution->cx.allocator);
    context_defer(cx, close_reader, self);
    return &self->base;
}

const StreamPlan *shared_reader_plan_create(Context *cx, const Plan *scan) {
    SharedReaderPlan plan = {
        {open_reader, scan->scan.table->format, 1}, scan, plan_schema(cx, scan)};
    return context_copy(cx, &plan, sizeof plan);
}
