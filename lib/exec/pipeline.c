/* Opens a pipeline's operators and source, and chooses its thread count. */
#include "exec/pipeline.h"

#include "binder/statement.h"
#include "exec/program_cache.h"
#include "exec/progress.h"
#include "exec/worker.h"

void pipeline_finish(Pipeline *pipeline, Context *cx, const Compiler *compiler) {
    pipeline->is_volatile = stage_is_volatile(cx, &pipeline->stage);
    if (pipeline->source->has_fixed_layout && !pipeline->operators.count)
        pipeline->programs = program_cache_create(cx, compiler, pipeline, &pipeline->stage);
}

static bool claim_nothing(MorselDispatcher *, Worker *worker, uint64_t) {
    worker->morsel = (Morsel){};
    return false;
}

static void open_operators(PipelineRun *run) {
    const Pipeline *pipeline = run->pipeline;
    run->stage = pipeline->stage;
    if (pipeline->operators.count)
        run->stage.steps.items = context_copy(run->lasting_cx, run->stage.steps.items,
                                              (size_t)run->stage.steps.count * sizeof(StageStep));
    for (int i = pipeline->operators.count - 1; i >= 0 && !run->is_empty && !run->dispatcher; i--) {
        const FusedOperator *fused = pipeline->operators.items[i];
        fused->open(fused, run, &run->stage.steps.items[fused->step_index]);
    }
}

void pipeline_run_open(PipelineRun *run) {
    run->seed_offset = run->execution->seed_offset;
    const Pipeline *pipeline = run->pipeline;
    run->thread_count = 1;
    open_operators(run);
    if (run->is_empty) {
        run->dispatcher = NEW(run->cx, MorselDispatcher);
        run->dispatcher->claim = claim_nothing;
        return;
    }
    if (!run->dispatcher)
        run->dispatcher = pipeline->source->open(pipeline->source, run);
    const MorselDispatcher *dispatcher = run->dispatcher;
    progress_record_open(run);
    run->programs = pipeline->programs
                        ? pipeline->programs
                        : program_cache_create(run->lasting_cx, run->execution->compiler, pipeline,
                                               &run->stage);
    if (pipeline->is_volatile)
        run->is_sequential =
            pipeline->is_sequential ||
            program_cache_get(run->programs, run->cx, dispatcher->layout, dispatcher->row_count)
                ->program->is_sequential;
    int64_t max_count = dispatcher->max_thread_count ? dispatcher->max_thread_count : MAX_THREADS;
    if (run->is_sequential)
        max_count = dispatcher->keeps_partitions_whole ? pipeline->source->partition_count : 1;
    if (pipeline->is_single_threaded)
        max_count = 1;
    run->thread_count = (int)min64(run->execution->thread_count, max_count);
}

bool pipeline_run_is_long(const PipelineRun *run) {
    enum { ROW_THRESHOLD = 4096 };
    return run->dispatcher->row_count > ROW_THRESHOLD || run->finished_row_count > ROW_THRESHOLD;
}

SourceLayout *source_layout_create(Context *cx, const Plan *plan, ws_format format) {
    SourceLayout *layout = NEW(cx, SourceLayout);
    *layout = (SourceLayout){.format = format,
                             .schema = format == WS_ROWS ? plan_schema(cx, plan) : nullptr,
                             .columns = NEW_ARRAY(cx, SourceColumn, plan->output.count),
                             .max_row_count = INT64_MAX};
    for (int i = 0; i < plan->output.count; i++)
        layout->columns[i].index = i;
    return layout;
}
