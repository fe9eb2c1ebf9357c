/* The progress, time and memory use of a run. Stages count from 0 here, and from 1 in
 * EXPLAIN. Any thread may read a cursor's profile while the cursor exists. */
#ifndef WHOLESTAGE_PROFILE_H
#define WHOLESTAGE_PROFILE_H

#include "wholestage/engine.h"

WS_API int32_t ws_query_get_stage_count(const ws_query *query);

/* The finished fraction of the rows that all stages are expected to read, or -1 if a source's size
 * is unknown. It can decrease when an estimate is corrected. This needs no profiling. */
WS_API double ws_cursor_estimate_fraction(const ws_cursor *cursor);

/* As ws_query_open, and records what the calls below return. */
WS_API WS_CHECKED ws_status ws_query_open_profiled(ws_query *query, ws_cursor **cursor,
                                                   ws_error *error);

typedef struct ws_stage_profile {
    int64_t row_count; /* read from its source */
    const char *tier;  /* "interpreted", "optimized", "both", or "none" if it had no rows */
    double compile_seconds;
    double run_seconds;  /* on the thread that spent longest in it, less compiling */
    int64_t peak_memory; /* the most bytes that the query held while the stage ran */
    int64_t spilled_bytes;
} ws_stage_profile;

/* An interval that one thread spent on one stage. Those of a thread are nested or disjoint. */
typedef struct ws_span {
    int32_t thread; /* counts from 0 */
    int32_t stage;
    const char *activity;          /* "pipeline", "rows", "tasks" or "compile" */
    double start_seconds, seconds; /* from the opening of the cursor */
} ws_span;

/* These return false past the last index, and for a cursor that is not profiled. */
WS_API bool ws_cursor_get_stage(const ws_cursor *cursor, int32_t index, ws_stage_profile *stage);
WS_API bool ws_cursor_get_span(const ws_cursor *cursor, int64_t index, ws_span *span);

#endif
