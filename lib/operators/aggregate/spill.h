/* Aggregation that does not fit in memory.
 *
 * 1. A thread whose tables outgrow memory writes them to partitions by the hash of their keys, in
 *    the general format, and starts again with empty ones. At the end all threads do so.
 * 2. Threads take the partitions of each DISTINCT set, remove the duplicates, and fold the entries
 *    into groups, which they spill again. A set is partitioned by its whole key, so that the values
 *    of one large group are spread out.
 * 3. Threads take the partitions of the groups, merge the states, and spill the result rows.
 *
 * A partition that outgrows memory while it is merged is spilled to smaller ones in the same way.
 */
#pragma once

#include "operators/aggregate/groups.h"

/* Empties all the thread's tables into its partitions, and leaves it without any. */
void groups_spill(LocalGroups *local);

/* For before a batch is added to a table of local->current: spills if memory is short. `keys` is
 * NULL if there are none. */
void groups_make_room(LocalGroups *local, int table_index, const WordColumn *keys, int count);

/* Steps 2 and 3, once all threads have spilled. Allocates and fails in `cx`. */
void groups_merge_spilled(AggregateResult *result, Context *cx, LocalGroups *const *locals,
                          int local_count);
