/* Runs the query of EXPLAIN ANALYZE, and opens a cursor over its report. */
#include "api/explain_analyze.h"

#include "base/thread.h"
#include "planner/analyze.h"

typedef struct Report {
    Context cx;
    Analysis analysis;
    const char *text;
} Report;

static void format_report(void *state) {
    Report *report = state;
    report->text = analysis_format(&report->cx, &report->analysis);
}

static ws_status drain_stream(BatchStream *stream, int64_t *row_count, ws_error *error) {
    for (;;) {
        Chunk *chunk;
        RETURN_IF_FAILED(stream->next(stream, &chunk, error));
        if (!chunk)
            return WS_OK;
        *row_count += chunk->batch.count;
        chunk_release(chunk);
    }
}

static ws_status open_report(ws_cursor *cursor, const char *text, ws_error *error) {
    static const char sql[] = "SELECT :text AS plan";
    ws_session *session;
    RETURN_IF_FAILED(ws_session_create(cursor->query->engine, &session, error));
    ws_query *query = nullptr;
    ws_status status = ws_session_bind_text(session, "text", text, error);
    if (status == WS_OK)
        status = ws_prepare(session, sql, sizeof sql - 1, cursor->query->format, &query, error);
    if (status == WS_OK)
        status = ws_query_open(query, &cursor->report, error);
    ws_query_free(query);
    ws_session_free(session);
    return status;
}

ws_status explain_analyze_run(ws_cursor *cursor, ws_error *error) {
    const ws_query *query = cursor->query;
    Report report = {.analysis = {&query->plan, query->analyzed_listing, cursor->execution.profile,
                                  .planning_seconds = query->planning_seconds}};
    int64_t start = get_monotonic_nanoseconds();
    RETURN_IF_FAILED(drain_stream(cursor->root, &report.analysis.result_row_count, error));
    report.analysis.run_seconds = (double)(get_monotonic_nanoseconds() - start) * 1e-9;
    context_init(&report.cx, &query->cx.allocator);
    ws_status status = context_try(&report.cx, format_report, &report) == WS_OK
                           ? open_report(cursor, report.text, error)
                           : error_copy(error, &report.cx.error);
    context_destroy(&report.cx);
    return status;
}
