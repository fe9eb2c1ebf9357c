/* The thread-local state of a pipeline: its morsel, its program, and the rule that the first
 * failing row wins. */
#pragma once

#include "base/fiber.h"
#include "exec/output.h"
#include "exec/program_cache.h"
#include "ir/builder/frame.h"

/* A sink discards any further row whose column fails this comparison, unless the value is NULL. */
typedef struct Cutoff {
    const Column *column;
    ws_comparison comparison;
    Value value;
    bool keeps_nulls;
} Cutoff;

/* Failures of these calls jump to `cx`, in which the worker and its outputs are allocated. */
struct Worker {
    Context cx;
    PipelineRun *run; /* NULL in an evaluator */
    ProgramCache *programs;
    CompiledStage *compiled;
    Frame *frame;
    Morsel morsel; /* `begin` advances as rows are done */
    void *source_state;
    /* Optional, for a table to call before it opens a split; see SinkMethods. */
    Cutoff (*find_cutoff)(void *sink_state);
    void *sink_state;
    int64_t *pass_nanoseconds; /* for the batches that are timed */
    int64_t batch_count;       /* with this program */

    /* The position of the random streams. */
    bool is_positioned;
    int32_t partition;
    uint64_t rows_before;
};

/* Allocates nothing. */
void worker_init(Worker *worker, const ws_allocator *allocator, PipelineRun *run);
void worker_destroy(Worker *worker);

static inline uint64_t worker_get_rows_left(const Worker *worker) {
    return worker->morsel.end - worker->morsel.begin;
}

static inline Cutoff worker_find_cutoff(const Worker *worker) {
    return worker->find_cutoff ? worker->find_cutoff(worker->sink_state)
                               : (Cutoff){.value = value_null()};
}

/* Takes the next morsel, or returns false at the end of the source. */
bool worker_claim(Worker *worker, uint64_t max_rows);

/* Switches to the best program for the morsel, and returns whether that is a new frame. */
bool worker_update_program(Worker *worker);
void worker_load_program(Worker *worker, CompiledStage *compiled);

/* A batch is the morsel's next `row_count` rows. Call these before and after running it. */
void worker_begin_batch(Worker *worker);
void worker_end_batch(Worker *worker, uint64_t row_count);

/* Runs a batch again, one row at a time. Lanes fail in the order of the expressions, and Spark in
 * the order of the rows; with one lane at a time the two agree. */
WS_CHECKED ws_status worker_replay_batch(Worker *worker, uint64_t row_count);

/* Fails with the frame's error. */
[[noreturn]] void worker_raise_frame_error(Worker *worker);
