/* Runs a worker's rows into output batches.
 *
 * A batch that fails is run again: with fewer rows if it needs too much memory, with a weaker
 * program if a speculation was wrong, and row by row to find the first error.
 *
 * A generator or a join can make any number of rows of one. Such a program runs on a fiber, which
 * suspends inside frame_make_room whenever the output is full, and the next call resumes it. */
#pragma once

#include "exec/worker.h"

typedef struct BatchFiller {
    Worker worker;
    /* An expanding program suspends when its output exceeds either. Both are 0 in an evaluator,
     * which never does. */
    int64_t max_row_count, byte_budget;

    uint64_t source_row_count; /* of the current batch */

    /* For an expanding program */
    Output staging; /* that it writes to; the buffers move to each output in turn */
    Fiber *fiber;
    bool is_suspended;
    int64_t delivered_row_count; /* of the current batch */
    int64_t rows_to_skip;        /* delivered already, which a replay repeats */
    ws_status status;
} BatchFiller;

/* Fills the output from at most `row_count` of the morsel's next rows, or from those that are
 * suspended. After a failure it holds the rows that come before the failing one. */
void batch_filler_fill(BatchFiller *filler, Output *output, uint64_t row_count);

void batch_filler_destroy(BatchFiller *filler);
