/* Switches a worker's program, positions its random streams, and reports each batch. */
#include "exec/worker.h"

#include "exec/budget.h"
#include "exec/profile.h"
#include "exec/progress.h"

void worker_init(Worker *worker, const ws_allocator *allocator, PipelineRun *run) {
    *worker = (Worker){.run = run, .programs = run ? run->programs : nullptr};
    context_init(&worker->cx, allocator);
    if (run)
        worker->cx.is_cancelled = &run->execution->is_cancelled;
}

static void release_morsel(Worker *worker) {
    chunk_release(worker->morsel.chunk);
    worker->morsel.chunk = nullptr;
}

void worker_destroy(Worker *worker) {
    release_morsel(worker);
    context_destroy(&worker->cx);
}

bool worker_claim(Worker *worker, uint64_t max_rows) {
    MorselDispatcher *dispatcher = worker->run->dispatcher;
    return dispatcher->claim(dispatcher, worker, max_rows);
}

void worker_load_program(Worker *worker, CompiledStage *compiled) {
    Execution *execution = worker->run ? worker->run->execution : nullptr;
    ws_allocator allocator = execution ? budget_allocator(execution) : worker->cx.allocator;
    Frame *frame = frame_create(&worker->cx, compiled->program, &allocator);
    frame->scratch.is_cancelled = worker->cx.is_cancelled;
    frame->scratch.parent = &worker->cx;
    if (execution && worker->run->stage.counts_rows) {
        frame->counted_step_count = worker->run->stage.steps.count;
        frame->step_row_counts = NEW_ARRAY(&worker->cx, int64_t, frame->counted_step_count);
    }
    if (worker->frame && program_has_same_streams(compiled->program, worker->frame->program)) {
        memcpy(frame->state, worker->frame->state, (size_t)compiled->program->state_size);
        frame->partition = worker->frame->partition;
    } else {
        worker->is_positioned = false;
    }
    worker->batch_count = 0;
    worker->pass_nanoseconds = NEW_ARRAY(&worker->cx, int64_t, compiled->program->passes.count);
    worker->frame = frame;
    worker->compiled = compiled;
}

bool worker_update_program(Worker *worker) {
    CompiledStage *compiled = worker->compiled;
    if (!compiled || compiled->layout != worker->morsel.layout)
        compiled = program_cache_get(worker->programs, &worker->cx, worker->morsel.layout,
                                     worker->run->dispatcher->row_count);
    else if (compiled->successor)
        compiled = compiled->successor;
    else
        return false;
    worker_load_program(worker, compiled);
    return true;
}

void worker_raise_frame_error(Worker *worker) {
    worker->cx.error = worker->frame->scratch.error;
    if (worker->run) {
        worker->run->execution->is_over_limit |= worker->frame->is_over_budget;
        budget_explain(worker->run->execution, &worker->cx.error, &worker->cx.error);
    }
    context_raise(&worker->cx);
}

/* Reading the clock is not free, so after the first batches only a sample is timed. */
static bool should_time_batch(Worker *worker) {
    enum { FIRST_BATCHES = 8, SAMPLE_PERIOD = 8 };
    int64_t index = worker->batch_count++;
    return worker->run && !worker->compiled->is_final &&
           (index < FIRST_BATCHES || index % SAMPLE_PERIOD == 0);
}

void worker_begin_batch(Worker *worker) {
    const Morsel *morsel = &worker->morsel;
    Frame *frame = worker->frame;
    if (worker->run)
        execution_check_cancelled(worker->run->execution, &worker->cx);
    if (!worker->is_positioned || worker->partition != morsel->partition ||
        worker->rows_before != morsel->rows_before)
        frame_seek(frame, morsel->partition, morsel->rows_before,
                   worker->run ? worker->run->seed_offset : 0);
    worker->is_positioned = false;
    frame->pass_nanoseconds = should_time_batch(worker) ? worker->pass_nanoseconds : nullptr;
    frame->input = &morsel->input;
    frame->morsel_index = morsel->index;
    frame_save_state(frame);
}

/* A table may skip rows, so its finished splits predict better than its row count. Under a cutoff
 * it skips more and more rows, so the count is unknown. */
static int64_t predict_remaining_rows(const Worker *worker, int64_t finished_count) {
    const PipelineRun *run = worker->run;
    int64_t split_count = run->dispatcher->split_count, index = worker->morsel.index;
    if (run->may_stop_early || (split_count && worker->find_cutoff))
        return -1;
    int64_t remaining_count = run->dispatcher->row_count - finished_count;
    if (!split_count || index < run->thread_count)
        return remaining_count;
    int64_t by_splits = finished_count / index * (split_count - index);
    return remaining_count < 0 ? by_splits : min64(remaining_count, by_splits);
}

static void report_batch(Worker *worker, int64_t row_count) {
    PipelineRun *run = worker->run;
    int64_t finished_count =
        atomic_fetch_add_explicit(&run->finished_row_count, row_count, memory_order_relaxed) +
        row_count;
    progress_record_batch(run, worker->morsel.index, row_count);
    if (run->execution->profile)
        profile_record_batch(worker, row_count);
    if (row_count && !worker->compiled->is_final)
        program_cache_report(
            worker->programs, &worker->cx, worker->compiled, row_count,
            worker->frame->pass_nanoseconds,
            (RunProgress){finished_count, predict_remaining_rows(worker, finished_count)});
}

void worker_end_batch(Worker *worker, uint64_t row_count) {
    Morsel *morsel = &worker->morsel;
    if (worker->run && worker->run->stage.source->kind == PLAN_RANGE &&
        morsel->begin >= morsel->first_kept)
        atomic_fetch_add_explicit(&worker->run->execution->rows_read, (int64_t)row_count,
                                  memory_order_relaxed);
    morsel->begin += row_count;
    morsel->rows_before += row_count;
    worker->is_positioned = true;
    worker->partition = morsel->partition;
    worker->rows_before = morsel->rows_before;
    if (morsel->begin == morsel->end)
        release_morsel(worker);
    if (worker->run)
        report_batch(worker, (int64_t)row_count);
}

ws_status worker_replay_batch(Worker *worker, uint64_t row_count) {
    Frame *frame = worker->frame;
    frame_restore_state(frame);
    int64_t lanes_per_iteration = frame->lanes_per_iteration;
    frame->lanes_per_iteration = 1;
    ws_status status = WS_OK;
    for (uint64_t row = worker->morsel.begin; row_count > 0 && status == WS_OK; row++, row_count--)
        status = frame_run_rows(frame, row, row + 1);
    frame->lanes_per_iteration = lanes_per_iteration;
    return status;
}
