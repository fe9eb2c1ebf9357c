/* Records where an execution's time, rows and memory go. Unless execution->profile is set, each
 * hook is one test of it, and no hook is in generated code.
 *
 * Time is measured by profile_try, which runs some work as a span of one pipeline. Spans nest,
 * since a pipeline runs those that it reads, and compiles its programs. A span's own time excludes
 * that of its children. The rows of a stage's steps are counted only if Stage.counts_rows is set.
 */
#pragma once

#include "exec/pipeline.h"
#include "wholestage/profile.h"

typedef enum Activity {
    ACTIVITY_PIPELINE, /* opening a pipeline, and finalizing its sink */
    ACTIVITY_ROWS,
    ACTIVITY_TASKS, /* of parallel_for */
    ACTIVITY_COMPILE,
} Activity;

/* What a span is charged to. With a NULL profile nothing is recorded. */
typedef struct SpanOwner {
    Profile *profile;
    int pipeline_index;
} SpanOwner;

/* Sets execution->profile. Allocates and fails in execution->cx. */
void profile_create(Execution *execution, PipelineList pipelines);

static inline SpanOwner profile_get_owner(const PipelineRun *run) {
    return (SpanOwner){run->execution->profile, run->pipeline->index};
}

/* The owner of the innermost span that the calling thread is in. */
SpanOwner profile_get_current_owner(void);

/* As context_try. */
WS_CHECKED ws_status profile_try(SpanOwner owner, Activity activity, Context *cx,
                                 void (*work)(void *state), void *state);

/* Takes the step counts out of the worker's frame. `row_count` source rows have been finished. */
void profile_record_batch(const Worker *worker, int64_t row_count);

bool profile_get_stage(Profile *profile, int pipeline_index, ws_stage_profile *stage);
bool profile_get_span(Profile *profile, int64_t index, ws_span *result);
int64_t profile_get_step_row_count(const Profile *profile, int pipeline_index, int step_index);
