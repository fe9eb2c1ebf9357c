/* Reads one row group as batches, filter columns first.
 *
 * The filter columns are decoded and tested a window of rows at a time. The window is then handed
 * out as batches that start and end at selected rows, and leave out any long gap between those. The
 * other columns decode only the rows of the batches, and fetch no page that has none of them. After
 * a window in which the filters saved little, several windows go untested. */
#pragma once

#include "parquet/common.h"
#include "wholestage/table.h"

typedef struct RowGroupReader RowGroupReader;

/* `file_schema` is the type of the footer's root. Call row_group_reader_free even on failure. */
ws_status row_group_reader_create(RowGroup row_group, const ws_type *file_schema,
                                  const ws_type *table_schema, const ws_scan *scan,
                                  RowGroupReader **result, ws_error *error);
void row_group_reader_free(RowGroupReader *reader);

/* The batch is valid until the next call, and has no rows at the end. */
ws_status row_group_read_batch(RowGroupReader *reader, ws_batch *batch, ws_error *error);
