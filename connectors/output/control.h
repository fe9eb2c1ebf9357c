/* Lets another thread monitor and cancel a write. All calls are thread-safe. */
#pragma once

#include "output/staging.h"
#include "wholestage/profile.h"

#include <pthread.h>

/* An open cursor of the write. */
typedef struct ControlledCursor {
    ws_cursor *cursor;
    double weight;     /* its fraction of the whole write */
    int64_t row_count; /* the expected total, or 0 to use the engine's estimate */
    struct ControlledCursor *next;
} ControlledCursor;

typedef struct OutputProgress {
    int64_t row_count; /* read from sources */
    double fraction;   /* negative if it is unknown */
} OutputProgress;

/* Initialize with {.lock = PTHREAD_MUTEX_INITIALIZER}. The members are private. */
typedef struct OutputControl {
    pthread_mutex_t lock;
    bool is_cancelled;
    ControlledCursor *cursors;
    Staging *staging;
    OutputProgress finished; /* of the cursors that were removed */
} OutputControl;

/* Cancels the write's current and future cursors. The write then fails with WS_CANCELLED. */
void output_control_cancel(OutputControl *control);

/* Prepares the control for another write. */
void output_control_reset(OutputControl *control);

OutputProgress output_control_get_progress(OutputControl *control);

/* For a process that is about to end: removes the staged output without waiting for the writers,
 * and blocks them forever. Returns false, and does nothing, if no output is staged. */
bool output_control_abandon(OutputControl *control);

/* For the writers */

void output_control_add_cursor(OutputControl *control, ControlledCursor *cursor);
void output_control_remove_cursor(OutputControl *control, ControlledCursor *cursor);

/* Set NULL before the commit. */
void output_control_set_staging(OutputControl *control, Staging *staging);
