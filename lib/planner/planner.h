/* The logical plan to a DAG of pipelines (exec/pipeline.h). */
#pragma once

#include "exec/batch_stream.h"
#include "plan/hash_map.h"

typedef struct PhysicalPlan {
    const StreamPlan *root;
    PipelineList pipelines; /* each comes after those that it reads */
    HashMap stage_numbers;  /* Plan -> the number of its pipeline, from 1 */
    int sink_count;
} PhysicalPlan;

/* For text, the plan has one column of lines. The compiler must last as long as `cx`. */
PhysicalPlan physical_plan_create(Context *cx, const Compiler *compiler, const Plan *plan,
                                  ws_format format);

/* How many rows the plan's leaves hold, or -1 if it reads a table. */
int64_t plan_count_source_rows(const Plan *plan);

/* Whether a limit only ever cuts the end off its child's batches. Otherwise a stage must read it.
 */
static inline bool limit_keeps_batches(const Plan *plan) {
    return plan->limit.offset == 0 && plan_get_input(plan)->kind != PLAN_SORT;
}

/* The optimized code of each pipeline. */
Bytes physical_plan_list_code(Context *cx, const Compiler *compiler, const PhysicalPlan *plan,
                              Listing listing);
