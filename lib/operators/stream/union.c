/* UNION ALL. The partitions of each input are numbered after those of the one before. */
#include "operators/stream/stream.h"

typedef struct UnionStream {
    BatchStream base;
    const StreamPlan *plan;
    BatchStream **inputs;
    int current_index;
    int32_t partitions_before;
} UnionStream;

static ws_status get_next_chunk(BatchStream *base, Chunk **chunk, ws_error *error) {
    UnionStream *self = (UnionStream *)base;
    for (; self->current_index < self->plan->inputs.count; self->current_index++) {
        BatchStream *input = self->inputs[self->current_index];
        RETURN_IF_FAILED(input->next(input, chunk, error));
        if (*chunk) {
            (*chunk)->partition += self->partitions_before;
            return WS_OK;
        }
        self->partitions_before += self->plan->inputs.items[self->current_index]->partition_count;
    }
    return WS_OK;
}

static BatchStream *open_union(const StreamPlan *plan, Execution *execution, Context *cx,
                               bool may_stop_early) {
    UnionStream *self = NEW(cx, UnionStream);
    *self = (UnionStream){{get_next_chunk}, plan, NEW_ARRAY(cx, BatchStream *, plan->inputs.count)};
    for (int i = 0; i < plan->inputs.count; i++) {
        const StreamPlan *input = plan->inputs.items[i];
        self->inputs[i] = input->open(input, execution, cx, may_stop_early);
    }
    return &self->base;
}

const StreamPlan *union_plan_create(Context *cx, const Plan *plan, const StreamPlan *const *inputs,
                                    int input_count) {
    StreamPlan *self = NEW(cx, StreamPlan);
    *self = (StreamPlan){open_union, inputs[0]->format, .plan = plan};
    for (int i = 0; i < input_count; i++) {
        LIST_ADD(cx, &self->inputs, inputs[i]);
        if (ckd_add(&self->partition_count, self->partition_count, inputs[i]->partition_count))
            context_fail(cx, WS_NO_POSITION, "LIMIT_EXCEEDED",
                         "The partition count of a union exceeds the maximum of %d.", INT32_MAX);
    }
    return self;
}
