/* Spills rows to partitions by the hash of their keys, each in the order in which they came. */
#pragma once

#include "exec/execution.h"
#include "operators/rows/keys.h"
#include "storage/spilled_rows.h"

/* Rows with equal keys get the same partition from schemes of the same count and level. */
typedef struct PartitionScheme {
    const RowLayout *layout;
    int key_count; /* the first fields */
    int partition_count;
    int level; /* how often these rows have been partitioned before */
} PartitionScheme;

/* Enough for partitions of `partition_size` bytes, as far as a thread's buffers allow. */
int partitioner_choose_count(const Execution *execution, int64_t total_size,
                             int64_t partition_size);

typedef struct Partitioner Partitioner;

/* Allocates and fails in `cx`. */
Partitioner *partitioner_create(Context *cx, const Execution *execution, const SpillFormat *format,
                                PartitionScheme scheme);
void partitioner_add(Partitioner *partitioner, RowRun run);

/* Appends what it has been given to each of `partitions`. */
void partitioner_finish(Partitioner *partitioner, SpilledRows *partitions);

/* Partitions the rows of a list of `block_count` blocks. Its buffers are allocated in `cx`, and
 * freed before it returns. */
void partition_blocks(Context *cx, Execution *execution, const SpillFormat *format,
                      PartitionScheme scheme, const SpillBlock *first, int64_t block_count,
                      SpilledRows *partitions);
