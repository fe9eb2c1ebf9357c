/* The progress bar, on standard error when that is a terminal. */
#pragma once

#include <stdint.h>

void progress_start(void);

/* Draws the bar, once the run has lasted 0.7 seconds. `fraction` is negative if it is unknown. The
 * bar never moves back. */
void progress_draw(int64_t row_count, double fraction);

/* Erases the bar for the rest of the run. Any thread may call this. */
void progress_hide(void);

/* Seconds on a steady clock. */
double get_monotonic_seconds(void);
