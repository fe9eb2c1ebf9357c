/* The sources that read rows from outside the query. */
#pragma once

#include "exec/batch_stream.h"

const Source *range_source_create(Context *cx, const Plan *plan);
const Source *values_source_create(Context *cx, const Plan *plan);
const Source *table_source_create(Context *cx, const Plan *plan);

/* The first of the rows of Spark's partition `index` of `count`, among `row_count` rows. */
static inline uint64_t get_partition_start(uint64_t row_count, int64_t index, int64_t count) {
    return (uint64_t)((UInt128)row_count * (uint64_t)index / (uint64_t)count);
}
