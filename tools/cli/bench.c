/* The timed runs are not profiled. One more cold run is, and gives the stages and the trace. */
#include "bench.h"

#include "failure.h"
#include "progress.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* A measurement repeats until it has taken TARGET_SECONDS in total, within these bounds. */
enum { MIN_REPEATS = 3, MAX_REPEATS = 10 };
static const double TARGET_SECONDS = 1.0;

typedef struct Timings {
    int count;
    double min_ms, median_ms, max_ms;
} Timings;

typedef struct Benchmark {
    const Shell *shell;
    const char *sql;
    size_t size;
    ws_query *query;
    int64_t rows_read;
    double compile_ms; /* the minimum over the cold runs */
    Timings cold, warm;
} Benchmark;

/* Measuring */

static ws_status drain_cursor(ws_cursor *cursor, ws_error *error) {
    const ws_batch *batch;
    do
        TRY(ws_cursor_next(cursor, &batch, error));
    while (batch);
    return WS_OK;
}

static ws_status prepare_cold(Benchmark *benchmark, ws_error *error) {
    const Shell *shell = benchmark->shell;
    return ws_prepare(shell->session, benchmark->sql, benchmark->size, shell->options->sink,
                      &benchmark->query, error);
}

static void discard_code(Benchmark *benchmark) {
    ws_query_free(benchmark->query);
    benchmark->query = nullptr;
    ws_engine_clear_cache(benchmark->shell->engine);
}

static ws_status run_warm(Benchmark *benchmark, double *seconds, ws_error *error) {
    double start = get_monotonic_seconds();
    ws_cursor *cursor;
    TRY(ws_query_open(benchmark->query, &cursor, error));
    ws_status status = drain_cursor(cursor, error);
    benchmark->rows_read = ws_cursor_progress(cursor);
    ws_cursor_free(cursor);
    *seconds = get_monotonic_seconds() - start;
    return status;
}

/* From the text to the last batch, with an empty code cache. */
static ws_status run_cold(Benchmark *benchmark, double *seconds, ws_error *error) {
    discard_code(benchmark);
    double start = get_monotonic_seconds();
    TRY(prepare_cold(benchmark, error));
    TRY(run_warm(benchmark, seconds, error));
    *seconds = get_monotonic_seconds() - start;
    benchmark->compile_ms =
        fmin(benchmark->compile_ms, ws_query_get_compile_seconds(benchmark->query) * 1e3);
    return WS_OK;
}

static int compare_times(const void *a, const void *b) {
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

static ws_status measure_timings(ws_status (*run)(Benchmark *, double *, ws_error *),
                                 Benchmark *benchmark, Timings *timings, ws_error *error) {
    double seconds[MAX_REPEATS], total = 0;
    int count = 0;
    while (count < MIN_REPEATS || (count < MAX_REPEATS && total < TARGET_SECONDS)) {
        TRY(run(benchmark, &seconds[count], error));
        total += seconds[count++];
    }
    qsort(seconds, (size_t)count, sizeof *seconds, compare_times);
    *timings = (Timings){count, seconds[0] * 1e3,
                         (seconds[(count - 1) / 2] + seconds[count / 2]) / 2 * 1e3,
                         seconds[count - 1] * 1e3};
    return WS_OK;
}

/* Printing */

static void print_json_timings(const char *key, Timings timings) {
    printf(", \"%s\": {\"runs\": %d, \"min_ms\": %.4f, \"median_ms\": %.4f, \"max_ms\": %.4f}", key,
           timings.count, timings.min_ms, timings.median_ms, timings.max_ms);
}

static void print_json(const Benchmark *benchmark, int64_t row_count, const ws_cursor *profiled) {
    printf("{\"rows\": %" PRId64 ", \"compile_ms\": %.3f, \"run_ms\": %.4f, \"total_ms\": %.3f",
           row_count, benchmark->compile_ms, benchmark->warm.min_ms, benchmark->cold.min_ms);
    print_json_timings("run_spread", benchmark->warm);
    print_json_timings("total_spread", benchmark->cold);
    fputs(", \"stages\": [", stdout);
    ws_stage_profile stage;
    for (int i = 0; ws_cursor_get_stage(profiled, i, &stage); i++)
        printf("%s{\"rows\": %" PRId64 ", \"tier\": \"%s\", \"compile_ms\": %.3f, "
               "\"run_ms\": %.3f, \"peak_bytes\": %" PRId64 ", \"spilled_bytes\": %" PRId64 "}",
               i ? ", " : "", stage.row_count, stage.tier, stage.compile_seconds * 1e3,
               stage.run_seconds * 1e3, stage.peak_memory, stage.spilled_bytes);
    puts("]}");
}

static void print_text_timings(const char *label, Timings timings) {
    printf("  %d %s runs: min %.2f ms, median %.2f ms, max %.2f ms\n", timings.count, label,
           timings.min_ms, timings.median_ms, timings.max_ms);
}

static void print_text(const Benchmark *benchmark, int64_t row_count, const ws_cursor *profiled) {
    printf("%" PRId64 " rows: compiled in %.2f ms, ran in %.2f ms, %.1f million rows a second; "
           "%.2f ms from a cold start\n",
           row_count, benchmark->compile_ms, benchmark->warm.min_ms,
           (double)row_count / benchmark->warm.min_ms / 1e3, benchmark->cold.min_ms);
    print_text_timings("warm", benchmark->warm);
    print_text_timings("cold", benchmark->cold);
    ws_stage_profile stage;
    for (int i = 0; ws_cursor_get_stage(profiled, i, &stage); i++)
        printf("  stage %d: %" PRId64 " rows, compiled in %.2f ms, ran in %.2f ms, tier %s\n",
               i + 1, stage.row_count, stage.compile_seconds * 1e3, stage.run_seconds * 1e3,
               stage.tier);
}

static ws_status measure_and_print(Benchmark *benchmark, ws_error *error) {
    const Shell *shell = benchmark->shell;
    TRY(measure_timings(run_cold, benchmark, &benchmark->cold, error));
    TRY(measure_timings(run_warm, benchmark, &benchmark->warm, error));
    discard_code(benchmark);
    TRY(prepare_cold(benchmark, error));
    ws_cursor *profiled;
    TRY(ws_query_open_profiled(benchmark->query, &profiled, error));
    ws_status status = drain_cursor(profiled, error);
    int64_t row_count = ws_query_source_rows(benchmark->query);
    if (status == WS_OK)
        (shell->options->json ? print_json : print_text)(
            benchmark, row_count < 0 ? benchmark->rows_read : row_count, profiled);
    if (status == WS_OK && shell->trace)
        trace_add_run(shell->trace, profiled);
    ws_cursor_free(profiled);
    return status;
}

ws_status bench_query(const Shell *shell, const char *sql, size_t size, ws_error *error) {
    Benchmark benchmark = {shell, sql, size, .compile_ms = INFINITY};
    ws_status status = measure_and_print(&benchmark, error);
    ws_query_free(benchmark.query);
    return status;
}
