/* General decorrelation, after Neumann and Kemper, "Unnesting Arbitrary Queries" (2015).
 *
 * A correlated tree is rewritten to compute its rows for all values of the outer columns at once,
 * with those values in additional columns, its bindings. */
#pragma once

#include "optimizer/rules.h"

/* Each takes a dependent join whose right side reads the left side's `outer_columns`, and returns
 * an independent equivalent that has at least the join's output. */
Plan *unnest_join(Optimizer *optimizer, Plan *join, ColumnList outer_columns);

/* For an inner join, without a condition, to an aggregate without keys. It needs no domain. */
Plan *unnest_scalar_aggregate(Optimizer *optimizer, Plan *join, ColumnList outer_columns);
