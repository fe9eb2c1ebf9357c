/* Groups UnsafeRows by partition in bounded memory.
 *
 * Each partition collects rows in a chunk. A full chunk, or every chunk once their total size
 * reaches a limit, is appended to one spill file. A partition is read back chunk by chunk, in the
 * order in which its rows were added. */
#pragma once

#include "output/staging.h"
#include "wholestage/engine.h"

typedef struct PartitionBuffer PartitionBuffer;

/* The spill file is an unlinked file in the staged `directory`. Returns NULL when out of memory. */
PartitionBuffer *partition_buffer_create(const Staging *directory, size_t max_buffered_bytes);
void partition_buffer_free(PartitionBuffer *buffer);

/* `partitions` has a partition for each row. They count from 0. */
ws_status partition_buffer_add(PartitionBuffer *buffer, const ws_batch *rows,
                               const int64_t *partitions, ws_error *error);

/* The rest are for after the last row is added, and are thread-safe. */

int64_t partition_buffer_get_row_count(const PartitionBuffer *buffer, int64_t partition);

/* The rows of a partition from `begin` up to `end`. */
typedef struct RowRange {
    int64_t partition, begin, end;
} RowRange;

/* Reads the next batch of a non-empty range, and advances `rows->begin`. The caller frees
 * `*memory`, which holds the batch. */
ws_status partition_buffer_read(const PartitionBuffer *buffer, RowRange *rows, ws_batch *batch,
                                void **memory, ws_error *error);
