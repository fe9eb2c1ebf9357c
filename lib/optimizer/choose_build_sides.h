/* Which input of a join is built into a table. Join ordering anticipates this choice. */
#pragma once

#include "plan/plan.h"

typedef struct JoinInput {
    double row_count;
    double max_source_row_count; /* of the leaves under it */
    double range_row_count; /* of the range() that streams through it; 0 for any other source */
} JoinInput;

JoinInput describe_join_input(const Plan *plan);

/* Whether to build the left input and to probe with the right. */
bool should_build_left(JoinKind kind, JoinInput left, JoinInput right);
