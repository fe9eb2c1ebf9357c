/* Formats the report of EXPLAIN ANALYZE from a profile. */
#include "planner/analyze.h"

#include "exec/profile.h"

#include <inttypes.h>

/* Row counts, in a map from Plan to int64_t */

static int64_t **find_row_count(Context *cx, HashMap *row_counts, const Plan *plan) {
    return (int64_t **)&hash_map_find_address(cx, row_counts, plan)->value;
}

static void set_row_count(Context *cx, HashMap *row_counts, const Plan *plan, int64_t row_count) {
    int64_t *copy = context_copy(cx, &row_count, sizeof row_count);
    *find_row_count(cx, row_counts, plan) = copy;
}

/* A right join is a step of one pipeline, and the source of a later one that has all its rows. */
static void collect_counted_rows(Context *cx, const Analysis *analysis, HashMap *row_counts) {
    ws_stage_profile profile;
    for (int i = 0; profile_get_stage(analysis->profile, i, &profile); i++) {
        const Stage *stage = &analysis->plan->pipelines.items[i]->stage;
        set_row_count(cx, row_counts, stage->source, profile.row_count);
        for (int j = 0; j < stage->steps.count; j++)
            set_row_count(cx, row_counts, stage->steps.items[j].plan,
                          profile_get_step_row_count(analysis->profile, i, j));
    }
}

/* A union or a limit that only passes batches on, or a sort under a limit, is in no pipeline. */
static int64_t derive_row_count(Context *cx, HashMap *row_counts, const Plan *plan) {
    int64_t total = 0;
    for (int i = 0; i < plan->children.count; i++) {
        const int64_t *row_count = *find_row_count(cx, row_counts, plan->children.items[i]);
        total += row_count ? *row_count : 0;
    }
    return plan->kind == PLAN_LIMIT && plan->limit.count >= 0 ? min64(total, plan->limit.count)
                                                              : total;
}

static void print_operators(Buffer *out, const Analysis *analysis) {
    Context *cx = out->cx;
    const PlanListing *listing = &analysis->listing;
    HashMap row_counts = {};
    collect_counted_rows(cx, analysis, &row_counts);
    for (int i = listing->count - 1; i >= 0; i--) {
        const Plan *plan = listing->items[i].plan;
        if (!*find_row_count(cx, &row_counts, plan))
            set_row_count(cx, &row_counts, plan, derive_row_count(cx, &row_counts, plan));
    }
    for (int i = 0; i < listing->count; i++) {
        const Plan *plan = listing->items[i].plan;
        buffer_format(out, "%s  (estimated rows=%.0f, actual rows=%" PRId64 ")\n",
                      listing->items[i].text, plan->estimated_row_count,
                      **find_row_count(cx, &row_counts, plan));
    }
}

/* Stages */

static const char *format_size(Context *cx, int64_t byte_count) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double size = (double)byte_count;
    int unit = 0;
    for (; size >= 1024 && unit < COUNT_OF(units) - 1; unit++)
        size /= 1024;
    return context_format(cx, "%.*f %s", unit > 0, size, units[unit]);
}

static void print_stages(Buffer *out, const Analysis *analysis) {
    buffer_format(out, "\n%5s %12s  %-11s %10s %10s %12s %11s\n", "stage", "source rows", "tier",
                  "compile ms", "run ms", "peak memory", "spilled");
    ws_stage_profile stage;
    for (int i = 0; profile_get_stage(analysis->profile, i, &stage); i++)
        buffer_format(out, "%5d %12" PRId64 "  %-11s %10.2f %10.2f %12s %11s\n", i + 1,
                      stage.row_count, stage.tier, stage.compile_seconds * 1e3,
                      stage.run_seconds * 1e3, format_size(out->cx, stage.peak_memory),
                      format_size(out->cx, stage.spilled_bytes));
}

const char *analysis_format(Context *cx, const Analysis *analysis) {
    Buffer out = {.cx = cx};
    print_operators(&out, analysis);
    print_stages(&out, analysis);
    buffer_format(&out, "\nresult rows=%" PRId64 ", planning=%.2f ms, execution=%.2f ms\n",
                  analysis->result_row_count, analysis->planning_seconds * 1e3,
                  analysis->run_seconds * 1e3);
    return buffer_string(&out);
}
