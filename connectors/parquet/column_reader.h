/* Reads one column of a table from a row group. The file's fields are matched with the table's by
 * name, and those that the file lacks are NULL. Each array, map and struct takes its offsets and
 * NULLs from the levels of one leaf below it. */
#pragma once

#include "parquet/leaf_reader.h"

typedef struct ColumnReader ColumnReader;

/* `field` is NULL if the file lacks the column. Call column_reader_free even on failure. */
ws_status column_reader_create(const RowGroup *row_group, const ParquetField *field,
                               const ws_type *file_type, ws_field column, ColumnReader **result,
                               ws_error *error);
void column_reader_free(ColumnReader *reader);

/* The leaf of a column that is not nested, or NULL. */
LeafReader *column_get_flat_leaf(const ColumnReader *reader);

/* As the calls of the same names for a leaf. */
void column_skip(ColumnReader *reader, int64_t row_count);
ws_status column_limit_rows(ColumnReader *reader, int64_t *row_count, ws_error *error);
ws_status column_read(ColumnReader *reader, int64_t row_count, ws_error *error);

/* Some rows of the current batch. Only in a flat column may they be fewer than all. */
ws_status column_borrow(ColumnReader *reader, ws_borrower *borrower, int64_t first, int64_t count,
                        const ws_vector **vector, ws_error *error);
