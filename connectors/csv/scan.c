/* Converts the selected fields of CSV records to columns, one column at a time.
 *
 * As in Spark, a record is malformed if a selected field does not convert, or if the scan selects
 * every column and the record has another number of fields. */
#include "csv/csv.h"

#include "errors.h"
#include "text/batch_builder.h"

typedef struct CsvScan {
    const TextTable *table;
    const ws_scan *scan;
    CsvTokenizer tokenizer;
    BatchBuilder builder;
    int *fields; /* the scan's columns as field indexes, without the corrupt record column */
    int field_count;
    int expected_field_count; /* 0 if any count is accepted */
    bool *is_malformed;       /* for each record */
    ws_error failure;         /* reported after the rows that precede it */
} CsvScan;

static void append_text(const CsvScan *scan, ColumnBuilder *column, ws_bytes text) {
    if (scan->tokenizer.reader.is_valid_utf8)
        column_append_bytes(column, text);
    else
        column_append_repaired(column, text);
}

static ws_status convert_column(CsvScan *scan, const ws_type *type, const ws_bytes *cells,
                                ColumnBuilder *column, ws_error *error) {
    const TextOptions *options = &scan->table->options;
    const ValueParser parser = value_parser_create(options, &scan->table->time_formats, type);
    ws_bytes null_value = wrap_string(options->null_value);
    ws_bytes empty_value = wrap_string(options->empty_value);
    bool is_text = parser.kind >= WS_STRING, trims = options->is_strict && !is_text;
    for (int row = 0; row < scan->tokenizer.record_count; row++) {
        ws_bytes cell = trims ? trim_spaces(cells[row]) : cells[row];
        if (!cell.size && cell.data)
            cell = trims ? (ws_bytes){} : empty_value;
        if (!cell.data || are_equal(cell, null_value)) {
            column_append_null(column);
        } else if (is_text) {
            append_text(scan, column, cell);
        } else {
            ws_value value;
            TRY(parse_value(&parser, cell, &value, error));
            if (value.kind != WS_VOID) {
                column_append_scalar(column, &value);
            } else {
                column_append_null(column);
                scan->is_malformed[row] = true;
            }
        }
    }
    return WS_OK;
}

static void fill_corrupt_column(const CsvScan *scan, ColumnBuilder *column) {
    for (int row = 0; row < scan->tokenizer.record_count; row++)
        if (scan->is_malformed[row])
            append_text(scan, column, scan->tokenizer.records[row].text);
        else
            column_append_null(column);
}

static ws_status convert_records(CsvScan *scan, ws_error *error) {
    const CsvTokenizer *tokenizer = &scan->tokenizer;
    ColumnBuilder *columns = scan->builder.root.children, *corrupt_column = nullptr;
    batch_builder_truncate(&scan->builder, 0);
    for (int row = 0; row < tokenizer->record_count; row++)
        scan->is_malformed[row] = scan->expected_field_count &&
                                  tokenizer->records[row].field_count != scan->expected_field_count;
    for (int i = 0, field = 0; i < scan->scan->column_count; i++) {
        if (scan->scan->columns[i] == scan->table->corrupt_column)
            corrupt_column = &columns[i];
        else
            TRY(convert_column(scan, ws_type_field(scan->builder.type, i).type,
                               csv_get_cells(tokenizer, field++), &columns[i], error));
    }
    if (corrupt_column)
        fill_corrupt_column(scan, corrupt_column);
    return WS_OK;
}

static void remove_malformed_records(CsvScan *scan) {
    CsvTokenizer *tokenizer = &scan->tokenizer;
    int count = 0;
    for (int row = 0; row < tokenizer->record_count; row++) {
        if (scan->is_malformed[row])
            continue;
        for (int i = 0; i < scan->field_count; i++)
            csv_get_cells(tokenizer, i)[count] = csv_get_cells(tokenizer, i)[row];
        tokenizer->records[count++] = tokenizer->records[row];
    }
    tokenizer->record_count = count;
}

/* Converts the record again, field by field, to find the one at fault. */
static ws_status report_malformed_record(CsvScan *scan, int row, ws_error *error) {
    CsvTokenizer *tokenizer = &scan->tokenizer;
    const TextFile *file = tokenizer->reader.split.file;
    int64_t offset = csv_locate_record(tokenizer, row);
    tokenizer->record_count = 1;
    scan->is_malformed[0] = false;
    for (int i = 0, index = 0; i < scan->scan->column_count; i++) {
        if (scan->scan->columns[i] == scan->table->corrupt_column)
            continue;
        ws_field field = ws_type_field(scan->builder.type, i);
        const ws_bytes *cell = csv_get_cells(tokenizer, index++) + row;
        TRY(convert_column(scan, field.type, cell, &scan->builder.root.children[i], error));
        if (scan->is_malformed[0]) {
            char type_name[32];
            ws_type_name(field.type, type_name, sizeof type_name);
            return text_file_fail(
                file, offset, error,
                "Column %d (`%.100s`) has the value '%.*s', which is not a valid %s.",
                scan->fields[index - 1] + 1, field.name, EXCERPT(*cell), type_name);
        }
    }
    return text_file_fail(file, offset, error, "The field count is %d, not %d.",
                          tokenizer->records[row].field_count, scan->expected_field_count);
}

static ws_status read_batch(void *state, ws_batch *batch, void **token, ws_error *error) {
    CsvScan *scan = state;
    ParseMode mode = scan->table->options.mode;
    if (scan->failure.status != WS_OK) {
        *error = scan->failure;
        return error->status;
    }
    TRY(csv_tokenizer_next(&scan->tokenizer, error));
    int row_count = scan->tokenizer.record_count;
    if (!row_count)
        return WS_OK;
    TRY(convert_records(scan, error));
    const bool *malformed = memchr(scan->is_malformed, true, (size_t)row_count);
    if (malformed && mode == MODE_FAIL_FAST) {
        row_count = (int)(malformed - scan->is_malformed);
        report_malformed_record(scan, row_count, &scan->failure);
        batch_builder_truncate(&scan->builder, row_count);
    } else if (malformed && mode == MODE_DROP_MALFORMED) {
        remove_malformed_records(scan);
        row_count = scan->tokenizer.record_count;
        TRY(convert_records(scan, error));
    }
    TRY(batch_builder_finish(&scan->builder, row_count, batch, error));
    *token = scan;
    return WS_OK;
}

static void close_scan(void *state) {
    CsvScan *scan = state;
    const ws_allocator *allocator = scan->scan->allocator;
    csv_tokenizer_close(&scan->tokenizer);
    batch_builder_destroy(&scan->builder);
    release_block(allocator, scan->fields);
    release_block(allocator, scan->is_malformed);
    release_block(allocator, scan);
}

static ws_status start_scan(CsvScan *scan, TextSplit split, ws_error *error) {
    const TextTable *table = scan->table;
    const ws_allocator *allocator = scan->scan->allocator;
    const int *columns = scan->scan->columns;
    int column_count = scan->scan->column_count, corrupt_column = table->corrupt_column;
    if (!resize_block(allocator, (void *)&scan->fields, column_count * (int64_t)sizeof(int)))
        return fail_out_of_memory(error);
    for (int i = 0; i < column_count; i++)
        if (columns[i] != corrupt_column)
            scan->fields[scan->field_count++] =
                columns[i] - (corrupt_column >= 0 && columns[i] > corrupt_column);
    if (!table->options.is_strict && /* the tokenizer checks the count then */
        scan->field_count == ws_type_field_count(table->schema) - (corrupt_column >= 0))
        scan->expected_field_count = scan->field_count;

    TRY(csv_tokenizer_open(&scan->tokenizer, split, csv_get_dialect(table, split.file),
                           scan->fields, scan->field_count, allocator, error));
    if (!resize_block(allocator, (void *)&scan->is_malformed, scan->tokenizer.record_capacity))
        return fail_out_of_memory(error);
    return batch_builder_init(&scan->builder, table->schema, columns, column_count, allocator,
                              error);
}

ws_status csv_open_split(void *state, int64_t split, const ws_scan *request, ws_reader *reader,
                         ws_error *error) {
    const TextTable *table = state;
    TRY(text_table_check_scan(table, request, error));
    CsvScan *scan = nullptr;
    if (!resize_block(request->allocator, (void *)&scan, sizeof *scan))
        return fail_out_of_memory(error);
    *scan = (CsvScan){.table = table, .scan = request};
    ws_status status = start_scan(scan, table->splits[split], error);
    if (status == WS_OK)
        *reader = (ws_reader){read_batch, release_reused_batch, close_scan, scan};
    else
        close_scan(scan);
    return status;
}
