/* Times the C API for bench/suite/driver.py, which loads this module and lends it the same Arrow
 * batches that the peers read. Each call makes one measurement, or gives -1 and an error. */
#include "connectors.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wholestage/wholestage.h>

enum { PASSES = 10 };

/* A query over the input `t`, whose batches come as `input` and leave as `output`. */
typedef struct Job {
    const char *sql;
    const struct ArrowSchema *schema;
    const struct ArrowArray *batches;
    int32_t batch_count;
    ws_format input;
    ws_format output;
} Job;

double time_query(const char *sql, ws_error *error);
double time_compile(const Job *job, ws_error *error);
double time_batches(const Job *job, ws_error *error);

typedef struct Handles {
    ws_engine *engine;
    ws_session *session;
    ws_query *query;
    ws_cursor *cursor;
    ws_evaluator *evaluator;
    ws_importer *importer;
    ws_exporter *exporter;
    ws_writer **writers; /* one for each batch, which holds its UnsafeRows */
    ws_batch *rows;
    int32_t row_batches;
    double seconds;
    ws_error *error;
} Handles;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double finish(Handles *h, bool succeeded) {
    for (int i = 0; i < h->row_batches; i++)
        ws_writer_free(h->writers[i]);
    free(h->writers);
    free(h->rows);
    ws_exporter_free(h->exporter);
    ws_importer_free(h->importer);
    ws_evaluator_free(h->evaluator);
    ws_cursor_free(h->cursor);
    ws_query_free(h->query);
    ws_session_free(h->session);
    ws_engine_free(h->engine);
    return succeeded ? h->seconds : -1;
}

static bool open_session(Handles *h) {
    return !ws_engine_create(nullptr, &h->engine, h->error) &&
           !ws_session_create(h->engine, &h->session, h->error);
}

static bool prepare(Handles *h, const char *sql, ws_format format) {
    ws_query_free(h->query);
    h->query = nullptr;
    return !ws_prepare(h->session, sql, strlen(sql), format, &h->query, h->error);
}

static bool drain(Handles *h) {
    if (ws_query_open(h->query, &h->cursor, h->error))
        return false;
    const ws_batch *batch;
    do {
        if (ws_cursor_next(h->cursor, &batch, h->error))
            return false;
    } while (batch);
    return true;
}

/* From creating an engine to the last batch, on all cores. The query may read files. */
double time_query(const char *sql, ws_error *error) {
    Handles h = {.error = error};
    double start = now();
    if (!open_session(&h))
        return finish(&h, false);
    ConnectorOptions options = {h.engine};
    ws_session_resolve_tables(h.session, connectors_resolve_table, &options);
    bool succeeded = prepare(&h, sql, WS_COLUMNS) && drain(&h);
    h.seconds = now() - start;
    return finish(&h, succeeded);
}

static bool prepare_job(Handles *h, const Job *job) {
    if (!open_session(h) || ws_session_set(h->session, "wholestage.threads", "1", h->error) ||
        ws_importer_create(job->schema, nullptr, &h->importer, h->error))
        return false;
    ws_input input = {.schema = ws_importer_type(h->importer), .format = job->input};
    return !ws_session_add_input(h->session, "t", &input, h->error) &&
           prepare(h, job->sql, job->output);
}

/* From SQL text to callable code, in a warm engine with an empty cache. */
double time_compile(const Job *job, ws_error *error) {
    Handles h = {.error = error};
    if (!prepare_job(&h, job))
        return finish(&h, false);
    ws_engine_clear_cache(h.engine);
    double start = now();
    bool succeeded =
        prepare(&h, job->sql, job->output) && !ws_evaluator_create(h.query, &h.evaluator, error);
    h.seconds = now() - start;
    return finish(&h, succeeded);
}

static bool convert_to_rows(Handles *h, const Job *job) {
    h->writers = calloc((size_t)job->batch_count, sizeof(ws_writer *));
    h->rows = calloc((size_t)job->batch_count, sizeof(ws_batch));
    if (!h->writers || !h->rows)
        return false;
    h->row_batches = job->batch_count;
    for (int i = 0; i < job->batch_count; i++) {
        const ws_vector *columns;
        if (ws_importer_lend(h->importer, &job->batches[i], &columns, h->error) ||
            ws_writer_create(ws_vector_type(columns), nullptr, &h->writers[i], h->error) ||
            ws_writer_convert(h->writers[i], columns, &h->rows[i], h->error))
            return false;
    }
    return true;
}

static bool evaluate(Handles *h, const Job *job, int index) {
    ws_batch input = {.count = job->batches[index].length};
    if (job->input == WS_ROWS)
        input = h->rows[index];
    else if (ws_importer_lend(h->importer, &job->batches[index], &input.columns, h->error))
        return false;
    const ws_batch *output;
    if (ws_evaluate(h->evaluator, &input, &output, h->error))
        return false;
    struct ArrowArray array;
    return job->output == WS_ROWS ||
           !ws_exporter_lend(h->exporter, output->columns, &array, h->error);
}

static bool time_passes(Handles *h, const Job *job) {
    h->seconds = INFINITY;
    for (int pass = 0; pass < PASSES; pass++) {
        double start = now();
        for (int i = 0; i < job->batch_count; i++)
            if (!evaluate(h, job, i))
                return false;
        h->seconds = fmin(h->seconds, now() - start);
    }
    return true;
}

/* The best pass over the batches, with Arrow's import and export. */
double time_batches(const Job *job, ws_error *error) {
    Handles h = {.error = error};
    bool ready = prepare_job(&h, job) && !ws_evaluator_create(h.query, &h.evaluator, error) &&
                 !ws_exporter_create(nullptr, &h.exporter, error) &&
                 (job->input != WS_ROWS || convert_to_rows(&h, job));
    return finish(&h, ready && time_passes(&h, job));
}
