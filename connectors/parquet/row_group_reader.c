#include "parquet/row_group_reader.h"

#include "filter.h"
#include "parquet/column_reader.h"
#include "parquet/row_filter.h"
#include "parquet/statistics.h"
#include "schema.h"

#include <stdlib.h>

enum {
    MIN_GAP_ROWS = 512, /* a shorter gap costs less to decode than another batch does */
    MAX_UNTESTED_WINDOWS = 16,
    MAX_COUNTED_ROWS = 1 << 20, /* in a batch that has no columns */
};

typedef struct ScanColumn {
    ColumnReader *reader;
    RowFilter filter; /* its leaf is NULL unless this is a filter column */
} ScanColumn;

struct RowGroupReader {
    RowGroup row_group;
    int64_t rows_left; /* after the window */
    ws_borrower *borrower;
    const ws_vector **vectors;

    int64_t window_size, window_position, dropped_rows;
    bool is_window_tested;
    int untested_windows, backoff;
    uint8_t selected[BATCH_ROWS];

    int column_count, filter_column_count;
    ScanColumn columns[];
};

/* Opening */

static ws_status may_have_matches(const RowGroup *row_group, const ws_type *file_schema,
                                  const ws_type *table_schema, const ws_scan *scan, bool *result,
                                  ws_error *error) {
    *result = true;
    for (int i = 0; i < scan->filter_count && *result; i++) {
        const ws_filter *filter = &scan->filters[i];
        ws_field column = ws_type_field(table_schema, filter->column);
        int index = schema_find_field(file_schema, column.name, filter->column);
        ChunkStatistics statistics;
        TRY(chunk_get_statistics(row_group,
                                 index < 0 ? nullptr : &row_group->footer->root.children[index],
                                 column.type, &statistics, error));
        *result = filter_matches_range(filter, &statistics.range);
    }
    return WS_OK;
}

static ws_status add_column(RowGroupReader *reader, const ws_type *file_schema,
                            const ws_type *table_schema, const ws_scan *scan, ws_error *error) {
    int table_index = scan->columns[reader->column_count];
    ScanColumn *column = &reader->columns[reader->column_count++];
    ws_field table_field = ws_type_field(table_schema, table_index);
    int index = schema_find_field(file_schema, table_field.name, table_index);
    const ParquetField *field =
        index < 0 ? nullptr : &reader->row_group.footer->root.children[index];
    TRY(column_reader_create(&reader->row_group, field, ws_type_field(file_schema, index).type,
                             table_field, &column->reader, error));
    RowFilter filter = {scan, table_index, .leaf = column_get_flat_leaf(column->reader)};
    if (scan->column_count > 1 && filter.leaf && row_filter_is_applicable(&filter)) {
        column->filter = filter;
        reader->filter_column_count++;
    }
    return WS_OK;
}

ws_status row_group_reader_create(RowGroup row_group, const ws_type *file_schema,
                                  const ws_type *table_schema, const ws_scan *scan,
                                  RowGroupReader **result, ws_error *error) {
    size_t column_count = (size_t)scan->column_count;
    RowGroupReader *reader = *result =
        calloc(1, sizeof *reader + column_count * sizeof(ScanColumn));
    if (!reader)
        return fail_out_of_memory(error);
    reader->row_group = row_group;
    reader->vectors = calloc(column_count + 1, sizeof *reader->vectors);
    if (!reader->vectors)
        return fail_out_of_memory(error);
    while (reader->column_count < scan->column_count)
        TRY(add_column(reader, file_schema, table_schema, scan, error));
    bool is_needed;
    TRY(may_have_matches(&row_group, file_schema, table_schema, scan, &is_needed, error));
    if (!is_needed)
        return WS_OK;
    reader->rows_left = row_group.row_count;
    TRY(ws_borrower_create(scan->allocator, &reader->borrower, error));
    return row_group.settings.module->open_row_group(
        row_group.footer, row_group.index, scan->allocator, &reader->row_group.file, error);
}

void row_group_reader_free(RowGroupReader *reader) {
    if (!reader)
        return;
    for (int i = 0; i < reader->column_count; i++) {
        column_reader_free(reader->columns[i].reader);
        buffer_free(&reader->columns[i].filter.entry_matches, reader->row_group.allocator);
    }
    if (reader->row_group.file)
        reader->row_group.settings.module->close_row_group(reader->row_group.file);
    ws_borrower_free(reader->borrower);
    free(reader->vectors);
    free(reader);
}

/* Windows */

static bool is_read_by_window(const RowGroupReader *reader, const ScanColumn *column) {
    return reader->is_window_tested && column->filter.leaf;
}

static void decide_testing(RowGroupReader *reader) {
    if (reader->is_window_tested) {
        bool was_useful = reader->dropped_rows * 4 >= reader->window_size;
        reader->backoff =
            was_useful ? 0 : (int)min64(2 * reader->backoff + 1, MAX_UNTESTED_WINDOWS);
        reader->untested_windows = reader->backoff;
    }
    reader->is_window_tested = reader->filter_column_count && reader->untested_windows-- == 0;
    reader->dropped_rows = 0;
}

/* Once no row is selected, the remaining filter columns are skipped too. */
static ws_status test_window(RowGroupReader *reader, ws_error *error) {
    memset(reader->selected, 1, sizeof reader->selected);
    int64_t size = reader->window_size;
    for (int i = 0; i < reader->column_count; i++)
        if (reader->columns[i].filter.leaf)
            TRY(column_limit_rows(reader->columns[i].reader, &size, error));
    reader->window_size = size;
    for (int i = 0; i < reader->column_count; i++) {
        ScanColumn *column = &reader->columns[i];
        if (!column->filter.leaf)
            continue;
        if (!memchr(reader->selected, 1, (size_t)size)) {
            column_skip(column->reader, size);
            continue;
        }
        TRY(column_read(column->reader, size, error));
        TRY(row_filter_apply(&column->filter, size, reader->selected, error));
    }
    return WS_OK;
}

static ws_status start_window(RowGroupReader *reader, ws_error *error) {
    decide_testing(reader);
    reader->window_position = 0;
    reader->window_size =
        min64(reader->rows_left, reader->column_count ? BATCH_ROWS : MAX_COUNTED_ROWS);
    if (reader->is_window_tested)
        TRY(test_window(reader, error));
    reader->rows_left -= reader->window_size;
    return WS_OK;
}

/* Skips to the next selected row, and returns the number of rows up to the next long gap. */
static int64_t find_selected_rows(RowGroupReader *reader) {
    if (!reader->is_window_tested)
        return reader->window_size - reader->window_position;
    const uint8_t *position = reader->selected + reader->window_position,
                  *end = reader->selected + reader->window_size;
    const uint8_t *first = memchr(position, 1, (size_t)(end - position));
    int64_t gap = (first ? first : end) - position;
    for (int i = 0; i < reader->column_count; i++)
        if (!is_read_by_window(reader, &reader->columns[i]))
            column_skip(reader->columns[i].reader, gap);
    reader->window_position += gap;
    reader->dropped_rows += gap;
    int64_t count = 0;
    for (const uint8_t *last = first; last;) {
        count = last + 1 - first;
        last = memrchr(last + 1, 1, (size_t)min64(end - (last + 1), MIN_GAP_ROWS));
    }
    return count;
}

/* Batches */

static ws_status read_rows(RowGroupReader *reader, int64_t count, ws_batch *batch,
                           ws_error *error) {
    for (int i = 0; i < reader->column_count; i++)
        if (!is_read_by_window(reader, &reader->columns[i]))
            TRY(column_limit_rows(reader->columns[i].reader, &count, error));
    ws_borrower_reset(reader->borrower);
    for (int i = 0; i < reader->column_count; i++) {
        const ScanColumn *column = &reader->columns[i];
        bool is_decoded = is_read_by_window(reader, column);
        if (!is_decoded)
            TRY(column_read(column->reader, count, error));
        TRY(column_borrow(column->reader, reader->borrower,
                          is_decoded ? reader->window_position : 0, count, &reader->vectors[i],
                          error));
    }
    reader->window_position += count;
    return ws_borrow_batch(reader->borrower, reader->vectors, reader->column_count, count, batch,
                           error);
}

ws_status row_group_read_batch(RowGroupReader *reader, ws_batch *batch, ws_error *error) {
    *batch = (ws_batch){};
    for (;;) {
        int64_t count = find_selected_rows(reader);
        if (count)
            return read_rows(reader, count, batch, error);
        if (!reader->rows_left)
            return WS_OK;
        TRY(start_window(reader, error));
    }
}
