/* Fills a batch directly, or through a staging buffer if the program is expanding, that is, if it
 * can make several rows of one. */
#include "exec/batch_filler.h"

#include "base/thread.h"
#include "exec/profile.h"

/* A batch of one row may use all of wholestage.memoryLimit. */
static int64_t get_single_row_budget(const Worker *worker) {
    return worker->run ? worker->run->execution->settings->memory_limit : 0;
}

static bool may_fit_with_fewer_rows(const Worker *worker, ws_status status) {
    return status == WS_OUT_OF_MEMORY && worker->run &&
           (worker->frame->is_over_budget || worker->run->execution->is_over_limit);
}

/* Programs that make at most one row of each */

ALWAYS_INLINE ws_status run_once(BatchFiller *filler, Output *output) {
    Worker *worker = &filler->worker;
    Frame *frame = worker->frame;
    uint64_t row_count = filler->source_row_count;
    output_start(&worker->cx, output, (int64_t)row_count);
    frame->output = output->vector;
    frame->count = 0;
    frame->byte_budget = row_count > 1 ? filler->byte_budget : get_single_row_budget(worker);
    ws_status status =
        frame_run_rows(frame, worker->morsel.begin, worker->morsel.begin + row_count);
    if (status != WS_OK)
        output_truncate(output, frame->count = 0);
    return status;
}

ALWAYS_INLINE ws_status run_with_retries(BatchFiller *filler, Output *output) {
    enum { SHRINK_FACTOR = 8 };
    Worker *worker = &filler->worker;
    worker_begin_batch(worker);
    ws_status status = run_once(filler, output);
    while (filler->source_row_count > 1 && may_fit_with_fewer_rows(worker, status)) {
        filler->source_row_count = (filler->source_row_count + SHRINK_FACTOR - 1) / SHRINK_FACTOR;
        frame_restore_state(worker->frame);
        status = run_once(filler, output);
    }
    if (status != WS_QUERY_ERROR)
        return status;
    worker->frame->byte_budget = get_single_row_budget(worker);
    status = worker_replay_batch(worker, filler->source_row_count);
    if (status != WS_OK)
        output_truncate(output, worker->frame->count);
    return status;
}

static void fill_directly(BatchFiller *filler, Output *output) {
    Worker *worker = &filler->worker;
    ws_status status = run_with_retries(filler, output);
    /* Switch this worker permanently to the less speculative program. */
    while (worker->frame->needs_deoptimization) {
        worker_load_program(worker, program_cache_get_optimized(worker->programs, &worker->cx,
                                                                worker->compiled->layout,
                                                                worker->frame->weaker_speculation));
        status = run_with_retries(filler, output);
    }
    if (status != WS_OK)
        worker_raise_frame_error(worker);
    output_finish(output, worker->frame->count);
    worker_end_batch(worker, filler->source_row_count);
}

/* Expanding programs */

static void clear_staging(BatchFiller *filler) {
    Frame *frame = filler->worker.frame;
    output_truncate(&filler->staging, 0);
    frame->count = frame->row_capacity = frame->bytes_charged = 0;
}

static bool is_output_full(const BatchFiller *filler, int64_t row_count) {
    const Frame *frame = filler->worker.frame;
    return filler->max_row_count && frame->count > 0 &&
           (frame->count + row_count > filler->max_row_count ||
            output_get_bytes(&filler->staging) > filler->byte_budget / 4);
}

/* A replay makes one row at a time, so it stops here exactly at the last row to skip. */
static void make_room(Frame *frame, int64_t row_count) {
    BatchFiller *filler = frame->driver;
    if (filler->rows_to_skip) {
        filler->rows_to_skip -= frame->count;
        clear_staging(filler);
    } else if (is_output_full(filler, row_count)) {
        filler->is_suspended = true;
        fiber_suspend(filler->fiber);
        filler->is_suspended = false;
    }
    int64_t needed = frame->count + row_count;
    frame->row_capacity = output_reserve(&frame->scratch, &filler->staging, needed);
    int64_t limit = filler->rows_to_skip ? filler->rows_to_skip : filler->max_row_count;
    if (limit)
        frame->row_capacity = min64(frame->row_capacity, max64(limit, needed));
}

static void run_expanding(void *state) {
    BatchFiller *filler = state;
    Worker *worker = &filler->worker;
    Frame *frame = worker->frame;
    uint64_t begin = worker->morsel.begin;
    filler->status = frame_run_rows(frame, begin, begin + filler->source_row_count);
    if (filler->status == WS_OK)
        return;
    clear_staging(filler);
    if (filler->status != WS_QUERY_ERROR && !may_fit_with_fewer_rows(worker, filler->status))
        return;
    filler->rows_to_skip = filler->delivered_row_count;
    frame->byte_budget = get_single_row_budget(worker);
    filler->status = worker_replay_batch(worker, filler->source_row_count);
    if (filler->rows_to_skip)
        clear_staging(filler);
    filler->rows_to_skip = 0;
}

static void begin_expanding(BatchFiller *filler, const OutputShape *shape) {
    Worker *worker = &filler->worker;
    Frame *frame = worker->frame;
    if (!filler->fiber && filler->max_row_count)
        filler->fiber = fiber_create(&worker->cx, WORKER_STACK_SIZE, run_expanding, filler);
    filler->staging.shape = shape;
    output_start(&worker->cx, &filler->staging, 0);
    filler->delivered_row_count = frame->count = frame->row_capacity = 0;
    frame->output = filler->staging.vector;
    frame->byte_budget = filler->byte_budget;
    frame->make_room = make_room;
    frame->driver = filler;
    worker_begin_batch(worker);
}

static void fill_from_staging(BatchFiller *filler, Output *output) {
    Worker *worker = &filler->worker;
    Frame *frame = worker->frame;
    output_start(&worker->cx, output, 0);
    if (!filler->is_suspended)
        begin_expanding(filler, output->shape);
    if (filler->fiber)
        fiber_resume(filler->fiber);
    else
        run_expanding(filler);

    bool is_complete = !filler->is_suspended && filler->status == WS_OK;
    output_swap_buffers(output, &filler->staging);
    (is_complete && frame->count ? output_finish : output_truncate)(output, frame->count);
    filler->delivered_row_count += frame->count;
    frame->count = frame->row_capacity = frame->bytes_charged = 0;
    if (is_complete)
        worker_end_batch(worker, filler->source_row_count);
    else if (!filler->is_suspended)
        worker_raise_frame_error(worker);
    else if (frame->counted_step_count) /* a LIMIT may never resume the batch */
        profile_record_batch(worker, 0);
}

void batch_filler_fill(BatchFiller *filler, Output *output, uint64_t row_count) {
    if (!filler->is_suspended) {
        filler->source_row_count = row_count;
        worker_update_program(&filler->worker);
    }
    if (filler->worker.frame->program->is_expanding)
        fill_from_staging(filler, output);
    else
        fill_directly(filler, output);
}

void batch_filler_destroy(BatchFiller *filler) {
    worker_destroy(&filler->worker);
    ws_vector_free(filler->staging.vector);
}
