/* How many of each pipeline's source rows an execution has finished, for
 * ws_cursor_estimate_fraction. Until a pipeline is opened, the optimizer's estimate stands for its
 * row count. */
#pragma once

#include "exec/pipeline.h"

struct PipelineProgress {
    const Pipeline *pipeline;
    _Atomic int64_t finished_row_count;
    _Atomic int64_t expected_row_count;
    _Atomic int64_t morsel_index; /* the latest, which for a table is its split */
    atomic_bool is_complete;
};

/* Sets execution->progress. Allocates and fails in execution->cx. */
void progress_create(Execution *execution, PipelineList pipelines);

static inline PipelineProgress *progress_find(const PipelineRun *run) {
    return &run->execution->progress[run->pipeline->index];
}

/* Whether the run reads the pipeline's own source. After a spilled join has cut the pipeline, the
 * later parts do not. */
static inline bool progress_has_source(const PipelineRun *run) {
    return run->stage.source == progress_find(run)->pipeline->stage.source;
}

/* Call once the run has its dispatcher. */
void progress_record_open(const PipelineRun *run);
void progress_record_batch(const PipelineRun *run, int64_t morsel_index, int64_t row_count);

/* -1 if it is unknown. */
double progress_estimate_fraction(const Execution *execution, int pipeline_count);
