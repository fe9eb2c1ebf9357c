/* Checking the invariants that plan.h states. */
#pragma once

#include "plan/plan.h"

/* Fails with an internal error that names `origin` if the tree is malformed. Every expression's id
 * is below `expr_count`. The plans of shared queries are not entered. */
void plan_verify(Context *cx, const Plan *plan, int expr_count, const char *origin);
