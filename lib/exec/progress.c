/* Estimates the finished fraction of a query, weighting each pipeline by its row count. */
#include "exec/progress.h"

#include <math.h>

void progress_create(Execution *execution, PipelineList pipelines) {
    constexpr double MAX_ROW_COUNT = 0x1p62;
    execution->progress = NEW_ARRAY(&execution->cx, PipelineProgress, pipelines.count);
    for (int i = 0; i < pipelines.count; i++) {
        const Pipeline *pipeline = execution->progress[i].pipeline = pipelines.items[i];
        execution->progress[i].expected_row_count =
            (int64_t)fmin(pipeline->stage.source->estimated_row_count, MAX_ROW_COUNT);
    }
}

void progress_record_open(const PipelineRun *run) {
    if (run->dispatcher->row_count >= 0 && progress_has_source(run))
        progress_find(run)->expected_row_count = run->dispatcher->row_count;
}

void progress_record_batch(const PipelineRun *run, int64_t morsel_index, int64_t row_count) {
    if (!progress_has_source(run))
        return;
    PipelineProgress *progress = progress_find(run);
    atomic_fetch_add_explicit(&progress->finished_row_count, row_count, memory_order_relaxed);
    atomic_store_explicit(&progress->morsel_index, morsel_index, memory_order_relaxed);
}

/* A table's reader may skip rows, so its splits count too. */
static double estimate_pipeline_fraction(const PipelineProgress *progress) {
    if (progress->is_complete)
        return 1;
    const Plan *source = progress->pipeline->stage.source;
    double row_fraction = fmin(
        (double)progress->finished_row_count / (double)max64(progress->expected_row_count, 1), 1);
    if (source->kind != PLAN_SCAN)
        return row_fraction;
    const ws_table *table = source->scan.table;
    bool counts_splits = !table->has_shared_readers && table->split_count > 1;
    double split_fraction =
        counts_splits ? fmin((double)progress->morsel_index / (double)table->split_count, 1) : -1;
    return table->row_count < 0 ? split_fraction : fmax(row_fraction, split_fraction);
}

double progress_estimate_fraction(const Execution *execution, int pipeline_count) {
    double finished = 0, total = 0;
    for (int i = 0; execution->progress && i < pipeline_count; i++) {
        const PipelineProgress *progress = &execution->progress[i];
        double fraction = estimate_pipeline_fraction(progress);
        if (fraction < 0)
            return -1;
        double weight = (double)max64(progress->expected_row_count, 1);
        finished += fraction * weight;
        total += weight;
    }
    return total > 0 ? finished / total : 1;
}
