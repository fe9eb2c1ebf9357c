/* Opens CSV files as a table: reads each file's layout, cuts it into splits, and finds the schema.
 */
#include "csv/csv.h"

#include "errors.h"

/* A line break may be quoted, so only tokenizing from the start finds where records begin. */
static ws_status split_records(TextTable *table, CsvTokenizer *tokenizer, ws_error *error) {
    TextSplit split = tokenizer->reader.split;
    while (split.file->size - split.start > TARGET_SPLIT_SIZE) {
        TRY(csv_tokenizer_next(tokenizer, error));
        if (!tokenizer->record_count)
            break;
        int64_t end = csv_locate_record(tokenizer, 0);
        if (end - split.start >= TARGET_SPLIT_SIZE) {
            TRY(text_table_add_split(table, (TextSplit){split.file, split.start, end}, error));
            split.start = end;
        }
    }
    return text_table_add_split(table, split, error);
}

static ws_status split_file(TextTable *table, const TextFile *file, const CsvLayout *layout,
                            ws_error *error) {
    if (!layout->dialect.is_multiline || !text_file_is_seekable(file))
        return text_table_split_lines(table, file, layout->data_start, error);
    CsvTokenizer tokenizer;
    ws_status status =
        csv_tokenizer_open(&tokenizer, (TextSplit){file, layout->data_start, END_OF_FILE},
                           &layout->dialect, nullptr, 0, nullptr, error);
    if (status == WS_OK)
        status = split_records(table, &tokenizer, error);
    csv_tokenizer_close(&tokenizer);
    return status;
}

/* Spark matches columns by position alone, which silently misreads reordered ones. */
static ws_status check_header(const TextTable *table, const TextFile *file, const CsvHeader *header,
                              const CsvHeader *first, ws_error *error) {
    const ws_type *schema = table->schema;
    int expected_count = schema ? ws_type_field_count(schema) : first->field_count;
    const char *source = schema ? "the schema" : "the first file";
    if (header->field_count != expected_count)
        return fail(error, "FAILED_READ_FILE",
                    "Cannot read %s: Its first record has a field count of %d, and %s has %d. The "
                    "record is: %.200s",
                    file->path, header->field_count, source, expected_count, header->text);
    for (int i = 0; table->options.has_header && i < expected_count; i++) {
        const char *name = schema ? ws_type_field(schema, i).name : first->fields[i];
        if (strcasecmp(header->fields[i], name) != 0)
            return fail(
                error, "FAILED_READ_FILE",
                "Cannot read %s: Its header names column %d `%.100s`, and %s names it "
                "`%.100s`. To rename columns, add header => false, skipRows => 1 and a schema.",
                file->path, i + 1, header->fields[i], source, name);
    }
    return WS_OK;
}

/* `first` takes over the first header that is not empty. */
static ws_status add_file(TextTable *table, int index, CsvHeader *first, ws_error *error) {
    const TextFile *file = &table->files[index];
    CsvLayout *layout = (CsvLayout *)table->file_states + index;
    CsvHeader other = {}, *header = first->field_count ? &other : first;
    ws_status status = csv_read_layout(&table->options, file, layout, header, error);
    if (status == WS_OK && table->options.is_strict && header->field_count)
        status = check_header(table, file, header, first, error);
    csv_header_free(&other);
    return status == WS_OK ? split_file(table, file, layout, error) : status;
}

ws_status csv_open_table(const FileSource *source, ws_table *result, ws_error *error) {
    TRY(text_table_create(source, FORMAT_CSV, result, error));
    TextTable *table = result->state;
    table->file_states = calloc((size_t)table->file_count + 1, sizeof(CsvLayout));
    if (!table->file_states)
        return fail_out_of_memory(error);
    CsvHeader header = {};
    ws_status status = WS_OK;
    for (int i = 0; status == WS_OK && i < table->file_count; i++)
        status = add_file(table, i, &header, error);
    if (status == WS_OK && !table->schema)
        status = csv_infer_schema(table, &header, error);
    csv_header_free(&header);
    TRY(status);
    result->open_split = csv_open_split;
    return text_table_finish(source, result, error);
}
