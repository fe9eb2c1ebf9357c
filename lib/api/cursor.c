/* The public calls that open a cursor, pull its batches, and report its progress. */
#include "api/cursor.h"

#include "api/explain_analyze.h"
#include "base/fork_guard.h"
#include "base/memory.h"
#include "exec/budget.h"
#include "exec/profile.h"
#include "exec/progress.h"
#include "exec/sink.h"
#include "operators/scan/scan.h"

static void open_root(void *state) {
    ws_cursor *cursor = state;
    const ws_query *query = cursor->query;
    Execution *execution = &cursor->execution;
    for (int i = 0; i < query->plan.pipelines.count; i++)
        execution->keeps_join_order |= query->plan.pipelines.items[i]->is_volatile;
    budget_init(execution);
    progress_create(execution, query->plan.pipelines);
    if (cursor->is_profiled)
        profile_create(execution, query->plan.pipelines);
    sink_results_create(execution, query->plan.sink_count);
    /* A consumer of WS_CELLS usually displays only the first rows. */
    cursor->root = query->plan.root->open(query->plan.root, execution, &execution->cx,
                                          query->format == WS_CELLS && !query_is_analysis(query));
}

/* A `count` of 0 runs the whole query, on the session's threads. */
static ws_status open_cursor(ws_query *query, int32_t slice, int32_t count, bool is_profiled,
                             ws_cursor **result, ws_error *error) {
    ws_cursor *cursor = *result = memory_zeroed(&query->cx.allocator, sizeof *cursor);
    if (!cursor)
        return error_out_of_memory(error);
    query->references++;
    cursor->query = query;
    cursor->is_profiled = is_profiled || query_is_analysis(query);
    cursor->fork_generation = fork_get_generation();
    Execution *execution = &cursor->execution;
    context_init(&execution->cx, &query->cx.allocator);
    execution->settings = &query->settings;
    execution->compiler = &query->compiler;
    execution->pool = query->engine->pool;
    execution->thread_count = count ? 1 : query->settings.threads;
    const Pipeline *divisible = query_get_last_pipeline(query, PLAN_RANGE);
    if (count && divisible) {
        uint64_t rows = divisible->stage.source->range.count;
        execution->sliced_range = divisible->stage.source;
        execution->slice_begin = get_partition_start(rows, slice, count);
        execution->slice_end = get_partition_start(rows, (int64_t)slice + 1, count);
    }
    bool has_rows = query->plan.root && (divisible || slice == 0);
    if (!has_rows || context_try(&execution->cx, open_root, cursor) == WS_OK)
        return WS_OK;
    ws_status status = error_copy(error, &execution->cx.error);
    ws_cursor_free(cursor);
    *result = nullptr;
    return status;
}

ws_status ws_query_open(ws_query *query, ws_cursor **cursor, ws_error *error) {
    return open_cursor(query, 0, 0, false, cursor, error);
}

ws_status ws_query_open_profiled(ws_query *query, ws_cursor **cursor, ws_error *error) {
    return open_cursor(query, 0, 0, true, cursor, error);
}

ws_status ws_query_open_slice(ws_query *query, int32_t slice, int32_t count, ws_cursor **cursor,
                              ws_error *error) {
    *cursor = nullptr;
    if (slice < 0 || slice >= count)
        return error_invalid(error, "There is no part %d of %d; they count from 0.", slice, count);
    return open_cursor(query, slice, count, false, cursor, error);
}

ws_status ws_query_open_partition(ws_query *query, int32_t partition, ws_cursor **cursor,
                                  ws_error *error) {
    return ws_query_open_slice(query, partition, ws_query_partitions(query), cursor, error);
}

/* Whether the cursor was opened before a fork. Its threads stayed in the parent process, and may
 * have left its state half updated. */
static bool is_inherited(const ws_cursor *cursor) {
    return cursor->fork_generation != fork_get_generation();
}

ws_status ws_cursor_next(ws_cursor *cursor, const ws_batch **batch, ws_error *error) {
    *batch = nullptr;
    if (is_inherited(cursor))
        return error_invalid(
            error, "A cursor that was opened before fork() cannot be read in the child process.");
    chunk_release(cursor->chunk);
    cursor->chunk = nullptr;
    if (cursor->root && cursor->execution.is_cancelled)
        error_cancelled(&cursor->failure);
    else if (cursor->root && query_is_analysis(cursor->query))
        cursor->failure.status = explain_analyze_run(cursor, &cursor->failure);
    else if (cursor->root)
        cursor->failure.status = cursor->root->next(cursor->root, &cursor->chunk, &cursor->failure);
    if (!cursor->chunk)
        cursor->root = nullptr;
    if (cursor->report)
        return ws_cursor_next(cursor->report, batch, error);
    *batch = cursor->chunk ? &cursor->chunk->batch : nullptr;
    return cursor->failure.status == WS_OK ? WS_OK : error_copy(error, &cursor->failure);
}

ws_status cursor_take_columns(ws_cursor *cursor, ws_vector **columns, ws_error *error) {
    const ws_batch *batch;
    *columns = nullptr;
    RETURN_IF_FAILED(ws_cursor_next(cursor, &batch, error));
    if (batch) {
        Output *output = (Output *)(cursor->report ? cursor->report : cursor)->chunk;
        *columns = output->vector;
        output->vector = nullptr;
    }
    return WS_OK;
}

void ws_cursor_cancel(ws_cursor *cursor) {
    cursor->execution.is_cancelled = true;
}

int64_t ws_cursor_progress(const ws_cursor *cursor) {
    return cursor->execution.rows_read;
}

double ws_cursor_estimate_fraction(const ws_cursor *cursor) {
    return progress_estimate_fraction(&cursor->execution, cursor->query->plan.pipelines.count);
}

bool ws_cursor_get_stage(const ws_cursor *cursor, int32_t index, ws_stage_profile *stage) {
    return cursor->execution.profile && profile_get_stage(cursor->execution.profile, index, stage);
}

bool ws_cursor_get_span(const ws_cursor *cursor, int64_t index, ws_span *span) {
    return cursor->execution.profile && profile_get_span(cursor->execution.profile, index, span);
}

void ws_cursor_free(ws_cursor *cursor) {
    if (!cursor || is_inherited(cursor))
        return;
    ws_cursor_cancel(cursor);
    ws_cursor_free(cursor->report);
    chunk_release(cursor->chunk);
    context_destroy(&cursor->execution.cx);
    ws_query *query = cursor->query;
    memory_release(&query->cx.allocator, cursor);
    ws_query_free(query);
}
