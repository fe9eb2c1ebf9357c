/* A source that cuts a stream's chunks into morsels. The thread that finds the current chunk
 * exhausted pulls the next, while the others wait. */
#include "base/thread.h"
#include "exec/worker.h"
#include "operators/stream/stream.h"

typedef struct StreamSource {
    Source base;
    const StreamPlan *stream;
} StreamSource;

typedef struct ChunkDispatcher {
    MorselDispatcher base;
    BatchStream *stream;
    pthread_mutex_t lock;
    bool is_done;
    Morsel rest; /* of the current chunk */
} ChunkDispatcher;

static ws_status pull_chunk(ChunkDispatcher *chunks, ws_error *error) {
    Morsel *rest = &chunks->rest;
    chunk_release(rest->chunk);
    rest->chunk = nullptr;
    RETURN_IF_FAILED(chunks->stream->next(chunks->stream, &rest->chunk, error));
    if (!rest->chunk)
        return WS_OK;
    if (rest->chunk->partition != rest->partition)
        rest->rows_before = 0;
    rest->partition = rest->chunk->partition;
    rest->input.batch = rest->chunk->batch;
    rest->begin = (uint64_t)rest->chunk->first;
    rest->end = (uint64_t)rest->chunk->end;
    return WS_OK;
}

static void cut_morsel(Morsel *rest, uint64_t max_rows, Morsel *morsel) {
    *morsel = *rest;
    if (rest->end - rest->begin > max_rows)
        morsel->end = rest->begin + max_rows;
    morsel->chunk->references++;
    rest->rows_before += morsel->end - rest->begin;
    rest->begin = morsel->end;
}

static bool claim_rows(MorselDispatcher *self, Worker *worker, uint64_t max_rows) {
    ChunkDispatcher *chunks = (ChunkDispatcher *)self;
    Morsel *rest = &chunks->rest;
    pthread_mutex_lock(&chunks->lock);
    worker->morsel = (Morsel){.index = rest->index};
    ws_status status = WS_OK;
    if (!chunks->is_done && rest->begin == rest->end)
        status = pull_chunk(chunks, &worker->cx.error);
    bool has_rows = rest->begin < rest->end;
    chunks->is_done = !has_rows;
    if (has_rows)
        cut_morsel(rest, max_rows, &worker->morsel);
    rest->index++;
    pthread_mutex_unlock(&chunks->lock);
    context_check(&worker->cx, status);
    return has_rows;
}

static void release_rest(void *state) {
    chunk_release(((ChunkDispatcher *)state)->rest.chunk);
}

static MorselDispatcher *open_chunks(const Source *source, PipelineRun *run) {
    const StreamPlan *plan = ((const StreamSource *)source)->stream;
    ChunkDispatcher *chunks = NEW(run->cx, ChunkDispatcher);
    int64_t row_count = source->plan->kind == PLAN_VALUES ? source->plan->values.count : -1;
    *chunks = (ChunkDispatcher){{claim_rows, source->layout, row_count},
                                plan->open(plan, run->execution, run->cx, run->may_stop_early),
                                .rest = {.layout = source->layout}};
    spinning_lock_init(&chunks->lock);
    context_defer(run->cx, release_rest, chunks);
    return &chunks->base;
}

const Source *stream_source_create(Context *cx, const Plan *plan, const StreamPlan *stream,
                                   int64_t max_row_count) {
    SourceLayout *layout = source_layout_create(cx, plan, stream->format);
    layout->max_row_count = max_row_count;
    StreamSource *source = NEW(cx, StreamSource);
    *source = (StreamSource){{plan, open_chunks, layout, true, stream->partition_count}, stream};

    return &source->base;
}
