/* Tests of a scan's filters against one value or against a range of values, in Spark's order. Each
 * returns true if the result is unknown. */
#pragma once

#include "wholestage/table.h"

/* What is known of some values of one column. */
typedef struct ValueRange {
    ws_value min, max; /* of the values other than NULL and NaN; NULL if unknown */
    bool may_have_nulls, may_have_values;
} ValueRange;

bool filter_matches_value(const ws_filter *filter, ws_value value);
bool filter_matches_range(const ws_filter *filter, const ValueRange *range);
