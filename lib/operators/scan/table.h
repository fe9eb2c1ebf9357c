/* Scanning a ws_table. Either the threads share its readers, one after another, and divide each
 * batch (shared_reader.c), or each thread reads whole splits (split_reader.c). */
#pragma once

#include "exec/batch_stream.h"
#include "exec/worker.h"

/* What the scan asks of each split. `run`, which has the key filters, may be NULL. It is allocated
 * in `cx`. */
ws_scan scan_create_request(Context *cx, const Plan *plan, Execution *execution,
                            const PipelineRun *run);

/* The request with one more filter, if the cutoff has a value and is on a column of the scan. */
ws_scan scan_add_cutoff(Context *cx, const Plan *plan, ws_scan request, Cutoff cutoff);

/* One split that is being read. It starts zeroed. */
typedef struct SplitReader {
    ws_reader reader;
    bool is_open;
} SplitReader;

/* These fail in `cx`. The token is NULL at the end of the split. */
void split_reader_open(SplitReader *split, Context *cx, const ws_table *table, int64_t index,
                       const ws_scan *scan);
void split_reader_read(SplitReader *split, Context *cx, ws_batch *batch, void **token);
void split_reader_release(const SplitReader *split, void *token);
void split_reader_close(SplitReader *split);

/* Checks a caller's batch against its schema, and makes it fit for generated code: vectors that
 * were filled out of order are copied to `*spare`, which the caller frees. */
void batch_admit(Context *cx, const ws_type *schema, ws_format format, ws_batch *batch,
                 ws_vector **spare);

/* Replaces the batch's columns by a copy in `cx`, whose children the caller may overwrite. */
ws_vector *batch_copy_columns(Context *cx, ws_batch *batch);

/* Replaces a dictionary-encoded vector by its strings, in `cx`. */
void vector_decode(Context *cx, ws_vector *vector);

/* Replaces the batch's dictionary-encoded columns by their strings, in `cx`. */
void batch_decode_columns(Context *cx, ws_batch *batch);

const StreamPlan *shared_reader_plan_create(Context *cx, const Plan *scan);
const Source *split_source_create(Context *cx, const Plan *plan);
