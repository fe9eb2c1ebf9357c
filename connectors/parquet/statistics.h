/* Column statistics from footers: for one row group, to skip it, and for the whole table, for the
 * planner. */
#pragma once

#include "filter.h"
#include "parquet/common.h"

typedef struct ChunkStatistics {
    ChunkMetadata metadata;
    ValueRange range; /* its strings point into `metadata` */
} ChunkStatistics;

/* `field` is a child of the footer's root, or NULL if the file lacks the column. */
ws_status chunk_get_statistics(const RowGroup *row_group, const ParquetField *field,
                               const ws_type *type, ChunkStatistics *statistics, ws_error *error);

/* The chunks of one column so far. It starts zeroed. */
typedef struct ColumnSummary {
    int64_t chunk_count; /* with any values */
    bool may_have_nulls, lacks_bounds, has_plain_pages;
    bool has_many_values, lacks_distinct_count; /* in the chunk with the most distinct values */
    int64_t min, max;
    double row_count, null_count;
    int64_t max_distinct_count, total_distinct_count;
    double max_chunk_span; /* max - min + 1 */
} ColumnSummary;

void summary_add_chunk(ColumnSummary *summary, const ChunkStatistics *chunk, int64_t row_count);
ws_column_statistics summary_get_statistics(const ColumnSummary *summary, const ws_type *type);
