/* Finds the cutoff of ORDER BY with LIMIT before the scan, by reading only the first key's column.
 * With that cutoff as a filter, the table decodes its other columns for about `limit` rows. */
#pragma once

#include "exec/worker.h"

/* `cutoff` has a column of `scan`, and no value yet. Returns the value that at least `limit` rows
 * reach, or NULL if there is none or the search would not save time. It fails in `cx`. */
Value cutoff_search(Execution *execution, Context *cx, const Plan *scan, Cutoff cutoff,
                    int64_t limit);
