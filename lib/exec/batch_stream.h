/* Batches that are pulled one by one, in order: the result of a query, and the input of a LIMIT or
 * a union. */
#pragma once

#include "exec/output.h"

typedef struct BatchStream {
    /* Gives NULL at the end, and is not called again after that or a failure. A chunk is never
     * empty. Calls come from any thread, one at a time. */
    ws_status (*next)(struct BatchStream *self, Chunk **chunk, ws_error *error);
} BatchStream;

typedef struct StreamPlan StreamPlan;

struct StreamPlan {
    /* Allocates and fails in `cx`, which closes the stream. No row is read before the first `next`.
     * `may_stop_early` tells whether the consumer is likely to leave rows unread. */
    BatchStream *(*open)(const StreamPlan *self, Execution *execution, Context *cx,
                         bool may_stop_early);
    ws_format format;
    int32_t partition_count;

    /* Either `pipeline` is set, or the stream is the operator `plan` over `inputs`. */
    const Pipeline *pipeline;
    const Plan *plan;
    LIST(const StreamPlan *) inputs;
};

typedef struct PipelineStreamPlan {
    StreamPlan base;
    const ws_type *schema;
    OutputShape shape;
} PipelineStreamPlan;

/* Gives a pipeline a sink that fills batches. Its chunks are Outputs. */
PipelineStreamPlan *pipeline_stream_plan_create(Context *cx, Pipeline *pipeline,
                                                const ws_type *schema, ws_format format);
