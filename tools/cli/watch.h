/* A thread that watches a run: it draws the progress bar, and acts on signals. */
#pragma once

#include "output/control.h"

/* Signals that neither member covers keep their actions. */
typedef struct SignalPolicy {
    bool cancels_on_interrupt; /* SIGINT cancels the run, and the process goes on */
    /* Any other terminating signal removes the staged output and ends the process, without waiting
     * for a compilation or a write to the disk. */
    bool discards_output;
    ws_session *session; /* optional; a cancellation also stops its CACHE TABLE */
} SignalPolicy;

/* The control that a watched run must use. */
OutputControl *watch_get_control(void);

/* Replaces a watch that is running. */
void watch_start(SignalPolicy policy);

/* Has no effect if no watch is running. Ends the process if it has caught a signal that was not to
 * cancel the run. */
void watch_stop(void);
