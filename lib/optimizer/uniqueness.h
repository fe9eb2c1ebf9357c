/* What the shape of a plan proves about its row count. Statistics prove nothing. */
#pragma once

#include "optimizer/rules.h"

bool has_exactly_one_row(const Plan *plan);

/* Whether no left row of the join can match two right rows. */
bool has_at_most_one_match(Optimizer *optimizer, const Plan *join);
