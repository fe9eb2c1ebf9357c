/* A join whose build side does not fit in memory: a Grace hash join.
 *
 * 1. The build side's rows are partitioned on disk by the hash of their keys.
 * 2. The probing pipeline is cut before the join. Its first half runs to the end, and spills what
 *    the rest needs to partitions of the same keys (cut_pipeline.c).
 * 3. The rest starts with the join. Each thread takes a partition, builds a table of its build
 *    rows, and reads its probe rows as morsels that name that table (partition_source.c). */
#pragma once

#include "exec/pipeline.h"
#include "operators/join/join.h"
#include "operators/join/table.h"

struct SpilledJoin {
    const StoredRows *build;
    JoinTableOptions options;
    int partition_count;
    SpilledRows *partitions;

    /* For a join that has a build source: the rows of that, from the partitions that are done. */
    pthread_mutex_t lock;
    SpilledRows selected_rows;
};

/* Step 1. The result has counts and properties but no rows, unless a bitmap of the keys is all that
 * the join needs. */
JoinTable *spilled_join_create(StoredRows *rows, JoinTableOptions options);

/* About the most memory that a table takes while it is built from these rows. */
int64_t spilled_join_predict_size(const SpilledJoin *join, int64_t byte_count, int64_t row_count);

/* Step 2, for the join at that index of the run's steps. It gives the run a new stage and its
 * dispatcher. */
void spilled_join_cut_pipeline(PipelineRun *run, int step_index, const HashJoin *join,
                               const JoinTable *table);

/* Step 3. It frees the blocks of `probe_partitions`, whose rows start with the keys. */
MorselDispatcher *partition_dispatcher_create(Context *cx, const SourceLayout *layout,
                                              SpilledJoin *join, const StoredRows *probe,
                                              SpilledRows *probe_partitions);
