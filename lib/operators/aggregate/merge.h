/* Merging the threads' tables in place. Of the rows that have one key, the first takes the states
 * of the others, which are marked as duplicates. No row is copied.
 *
 * The keys are split into partitions, which threads merge in parallel. A partition of sorted
 * tables is a range of keys, and so of rows. One of hashed tables is a range of hashes, and so of
 * slots; rows are read only where hashes are equal. */
#pragma once

#include "operators/aggregate/groups.h"

typedef struct TableMerge {
    const GroupFormat *format;
    GroupTable **tables; /* finished, with `is_duplicate`, and either all sorted or all hashed */
    int table_count;
    int64_t partition_count;
} TableMerge;

/* States may allocate in `memory`. */
void merge_partition(const TableMerge *merge, int64_t partition, Context *memory, Context *scratch);
