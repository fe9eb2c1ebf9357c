/* LIMIT and OFFSET. Never pulling past the last row is what keeps later rows from raising errors.
 */
#include "operators/stream/stream.h"

typedef struct LimitStream {
    BatchStream base;
    BatchStream *input;
    int64_t rows_to_skip;
    uint64_t rows_to_take;
} LimitStream;

static ws_status get_next_chunk(BatchStream *self, Chunk **result, ws_error *error) {
    LimitStream *limit = (LimitStream *)self;
    *result = nullptr;
    while (limit->rows_to_take > 0) {
        Chunk *chunk;
        RETURN_IF_FAILED(limit->input->next(limit->input, &chunk, error));
        if (!chunk)
            break;
        chunk->first = min64(limit->rows_to_skip, chunk->end);
        limit->rows_to_skip -= chunk->first;
        if (chunk->first == chunk->end) {
            chunk_release(chunk);
            continue;
        }
        if ((uint64_t)(chunk->end - chunk->first) > limit->rows_to_take)
            output_truncate((Output *)chunk, chunk->first + (int64_t)limit->rows_to_take);
        limit->rows_to_take -= (uint64_t)(chunk->end - chunk->first);
        chunk->partition = 0;
        *result = chunk;
        break;
    }
    return WS_OK;
}

static BatchStream *open_limit(const StreamPlan *self, Execution *execution, Context *cx,
                               bool may_stop_early) {
    const StreamPlan *input = self->inputs.items[0];
    int64_t count = self->plan->limit.count;
    LimitStream limit = {{get_next_chunk},
                         input->open(input, execution, cx, may_stop_early || count >= 0),
                         self->plan->limit.offset,
                         (uint64_t)count};
    return context_copy(cx, &limit, sizeof limit);
}

const StreamPlan *limit_plan_create(Context *cx, const Plan *plan, const StreamPlan *input) {
    StreamPlan *limit = NEW(cx, StreamPlan);
    *limit = (StreamPlan){open_limit, input->format, 1, .plan = plan};
    LIST_ADD(cx, &limit->inputs, input);
    return limit;
}
