/* Operators that hand batches on without computing any, and the source that reads such a stream. */
#pragma once

#include "exec/batch_stream.h"

/* Cuts the stream's chunks into morsels. The stream has the output of `plan`, and at most
 * `max_row_count` rows. */
const Source *stream_source_create(Context *cx, const Plan *plan, const StreamPlan *stream,
                                   int64_t max_row_count);

/* Adds the results of a PLAN_USER_CALL to the input's chunks, which must be whole batches. */
const Source *user_call_source_create(Context *cx, const Plan *plan, const StreamPlan *input);

/* The input's chunks must come from pipelines. With an offset, a chunk may start within its batch.
 */
const StreamPlan *limit_plan_create(Context *cx, const Plan *plan, const StreamPlan *input);

/* Concatenates the inputs. One is read only when those before it have ended. */
const StreamPlan *union_plan_create(Context *cx, const Plan *plan, const StreamPlan *const *inputs,
                                    int input_count);
