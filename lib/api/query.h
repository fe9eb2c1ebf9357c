/* The definition of ws_query, a compiled statement. Once it is prepared, only its programs
 * change. */
#pragma once

#include "api/session.h"
#include "planner/planner.h"

struct ws_query {
    Context cx;
    atomic_int references;
    ws_engine *engine;
    Settings settings;
    ws_format format;
    const ws_type *schema;
    Compiler compiler;
    _Atomic int64_t compile_nanoseconds;
    PhysicalPlan plan; /* without a root for a statement that has no rows */
    int64_t source_rows, stated_row_count;
    bool is_report, is_repeatable;
    double planning_seconds;
    PlanListing analyzed_listing; /* of EXPLAIN ANALYZE, whose `plan` is the explained query's */
};

static inline bool query_is_analysis(const ws_query *query) {
    return query->analyzed_listing.count > 0;
}

/* The last pipeline, if its batches are the result and it reads this kind of node; or NULL. */
const Pipeline *query_get_last_pipeline(const ws_query *query, PlanKind source);
