/* The source that reads the working table, and the stream that runs a recursion level by level. */
#include "operators/recursion/recursion.h"

#include "base/memory.h"
#include "operators/rows/row_source.h"

#include <inttypes.h>
#include <stdatomic.h>

static const void **get_working_table(const Recursion *recursion, Execution *execution) {
    return &execution->working_tables[recursion->anchor->base.id];
}

typedef struct WorkingTableSource {
    Source base;
    const Recursion *recursion;
} WorkingTableSource;

static MorselDispatcher *open_working_table(const Source *self, PipelineRun *run) {
    const StoredRows *rows =
        *get_working_table(((const WorkingTableSource *)self)->recursion, run->execution);
    return stored_rows_open(run->cx, self->layout, rows);
}

/* It assumes nothing of the rows, so that all levels share their programs, and copy their strings.
 */
const Source *recursion_create_source(Context *cx, const Recursion *recursion, const Plan *plan) {
    WorkingTableSource source = {
        {plan, open_working_table,
         row_layout_describe(cx, plan, &recursion->anchor->layout, nullptr, nullptr), true, 1},
        recursion};
    return context_copy(cx, &source, sizeof source);
}

typedef struct RecursionPlan {
    StreamPlan base;
    const Recursion *recursion;
} RecursionPlan;

/* A level's stream must outlive its chunks, which the consumer may hold for a while. */
typedef struct Level {
    Context cx;
    BatchStream *stream;
    atomic_int references; /* of its chunks, and of the recursion while it is the current level */
} Level;

typedef struct LevelChunk {
    Chunk base;
    Chunk *inner;
    Level *level;
} LevelChunk;

static void release_level(Level *level) {
    if (!level || atomic_fetch_sub(&level->references, 1) > 1)
        return;
    ws_allocator allocator = level->cx.allocator;
    context_destroy(&level->cx);
    memory_release(&allocator, level);
}

static void recycle_chunk(Chunk *base) {
    LevelChunk chunk = *(LevelChunk *)base;
    chunk_release(chunk.inner);
    memory_release(&chunk.level->cx.allocator, base);
    release_level(chunk.level);
}

static ws_status pull_from_level(Level *level, Chunk **result, ws_error *error) {
    Chunk *inner;
    RETURN_IF_FAILED(level->stream->next(level->stream, &inner, error));
    if (!inner)
        return WS_OK;
    LevelChunk *chunk = memory_zeroed(&level->cx.allocator, sizeof *chunk);
    if (!chunk) {
        chunk_release(inner);
        return error_out_of_memory(error);
    }
    *chunk = (LevelChunk){
        {inner->batch, .end = inner->end, .references = 1, .recycle = recycle_chunk}, inner, level};
    level->references++;
    *result = &chunk->base;
    return WS_OK;
}

typedef struct RecursionStream {
    BatchStream base;
    const Recursion *recursion;
    Execution *execution;
    Context cx;
    int64_t level_count, row_count;
    Level *level;
    bool is_done;
} RecursionStream;

static void check_limits(RecursionStream *self) {
    typeof(self->recursion->plan->recursion) limits = self->recursion->plan->recursion;
    if (limits.max_level_count >= 0 && self->level_count > limits.max_level_count)
        context_fail(&self->cx, limits.position, "RECURSION_LEVEL_LIMIT_EXCEEDED",
                     "The recursion has not ended after %" PRId64
                     " levels. Add a condition that ends it, or raise MAX RECURSION LEVEL.",
                     limits.max_level_count);
    if (limits.max_row_count >= 0 && self->row_count > limits.max_row_count)
        context_fail(&self->cx, limits.position, "RECURSION_ROW_LIMIT_EXCEEDED",
                     "The recursion has not ended after %" PRId64 " rows.", limits.max_row_count);
}

static void open_next_level(void *state) {
    RecursionStream *self = state;
    const Recursion *recursion = self->recursion;
    const RowSink *sink = recursion->anchor;
    if (self->level_count > 0) {
        sink = recursion->steps[self->level_count % 2];
        sink_clear_result(sink->base.id, self->execution);
        for (int i = 0; i < recursion->dependent_sink_ids.count; i++)
            sink_clear_result(recursion->dependent_sink_ids.items[i], self->execution);
    }
    int64_t outer_offset =
        atomic_exchange(&self->execution->seed_offset, max64(self->level_count - 1, 0));
    const StoredRows *rows = row_sink_get_rows(sink, self->execution, &self->cx);
    self->execution->seed_offset = outer_offset;
    *get_working_table(recursion, self->execution) = rows;
    self->is_done = rows->count == 0;
    if (self->is_done)
        return;
    self->level_count++;
    self->row_count += rows->count;
    check_limits(self);
    release_level(self->level);
    Level *level = self->level = memory_zeroed(&self->cx.allocator, sizeof *level);
    if (!level)
        context_out_of_memory(&self->cx);
    level->references = 1;
    context_init(&level->cx, &self->cx.allocator);
    level->cx.parent = &self->cx;
    level->stream =
        recursion->level_stream->open(recursion->level_stream, self->execution, &level->cx, false);
}

static ws_status get_next_chunk(BatchStream *base, Chunk **chunk, ws_error *error) {
    RecursionStream *self = (RecursionStream *)base;
    *chunk = nullptr;
    while (!*chunk && !self->is_done) {
        if (self->level)
            RETURN_IF_FAILED(pull_from_level(self->level, chunk, error));
        if (!*chunk && context_try(&self->cx, open_next_level, self) != WS_OK)
            return error_copy(error, &self->cx.error);
    }
    return WS_OK;
}

static void close_recursion(void *state) {
    RecursionStream *self = state;
    release_level(self->level);
    context_destroy(&self->cx);
}

static BatchStream *open_recursion(const StreamPlan *plan, Execution *execution, Context *cx,
                                   bool) {
    RecursionStream *self = NEW(cx, RecursionStream);
    *self =
        (RecursionStream){{get_next_chunk}, ((const RecursionPlan *)plan)->recursion, execution};
    context_init(&self->cx, &execution->cx.allocator);
    context_defer(cx, close_recursion, self);
    return &self->base;
}

const StreamPlan *recursion_create_stream(Context *cx, const Recursion *recursion) {
    RecursionPlan plan = {{open_recursion, WS_COLUMNS, 1}, recursion};
    return context_copy(cx, &plan, sizeof plan);
}
