/* Gathering a stored column into an array in the frame, before the loop that reads it. Doing this
 * in C keeps the IR small, and lets the cache misses of many rows overlap. */
#pragma once

#include "ir/builder/frame.h"

/* Fills the arrays of a GatherSite for the rows from `begin` up to `end` of the current input. */
void frame_gather(Frame *frame, int64_t site_index, int64_t begin, int64_t end);
