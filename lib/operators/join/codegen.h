/* The generated half of a join's probe: it computes the keys and tests the condition. */
#pragma once

#include "operators/join/join.h"
#include "operators/join/table.h"

/* The state of a probe's StageStep. EXPLAIN CODEGEN has no table. */
typedef struct ProbeStep {
    const HashJoin *join;
    const JoinTable *table;
} ProbeStep;

void join_emit_probe(StageCodegen *stage, const StageStep *step);

/* The step's state is a RankedBitmap, or NULL to keep all rows. */
void key_filter_emit(StageCodegen *stage, const StageStep *step);
