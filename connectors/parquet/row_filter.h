/* Tests a scan's filters on the decoded rows of one flat column. It may keep rows that fail, since
 * the engine tests them again, so it does only what is cheap: integers against ranges, strings once
 * for each dictionary entry, and NULLs. */
#pragma once

#include "parquet/leaf_reader.h"
#include "wholestage/table.h"

typedef struct RowFilter {
    const ws_scan *scan;
    int column; /* an index into the table's schema */
    const LeafReader *leaf;
    Buffer entry_matches; /* a byte for each dictionary entry, once computed */
} RowFilter;

/* Whether it can reject any rows of its column. */
bool row_filter_is_applicable(const RowFilter *filter);

/* Clears the bytes of `selected` for the rows of the leaf's batch that fail. */
ws_status row_filter_apply(RowFilter *filter, int64_t row_count, uint8_t *selected,
                           ws_error *error);
