/* Rewrites a bound plan into the one that is executed. docs/optimizer.md describes the rules. */
#pragma once

#include "plan/function.h"
#include "plan/plan.h"

/* Consumes `plan`, and returns an equivalent one with the same output. The result has no dependent
 * join, and has `eager` and `estimated_row_count` set on every node. */
Plan *optimize_plan(Binder *binder, Plan *plan);

/* The bits of Settings.disabled_rules for an optional rule or for "all"; 0 for any other name. */
uint64_t optimizer_find_rule(Bytes name);
