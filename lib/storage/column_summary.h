/* Summaries of a column's values: a zone map for each block, and a distinct-count sketch. */
#pragma once

#include "base/value.h"
#include "vector/vector.h"
#include "wholestage/table.h"

typedef struct ZoneMap {
    int64_t null_count, value_count; /* the latter excludes NULLs */
    bool has_bounds;
    Value min, max;
} ZoneMap;

enum { SKETCH_INDEX_BITS = 12 };

/* HyperLogLog (Flajolet et al., 2007), with a standard error of 1.6%. It starts zeroed. */
typedef struct DistinctSketch {
    uint8_t ranks[1 << SKETCH_INDEX_BITS];
} DistinctSketch;

/* Summarizes an owned vector, and adds its values to `sketch` unless they are nested. The bounds of
 * strings are copied into `cx`. */
ZoneMap zone_map_create(Context *cx, const ws_vector *vector, DistinctSketch *sketch);
void zone_map_merge(ZoneMap *total, const ws_type *type, const ZoneMap *block);

/* Whether no summarized value passes `filter`. */
bool zone_map_excludes(const ZoneMap *zone_map, const ws_type *type, const ws_filter *filter);

int64_t sketch_estimate_count(const DistinctSketch *sketch);
