#include "text/text_table.h"

#include "column_list.h"
#include "errors.h"
#include "schema.h"

#include <pthread.h>
#include <stdio.h>

static const char *get_format_name(const TextTable *table) {
    return table->format == FORMAT_CSV ? "CSV" : "JSON";
}

/* Schemas */

ws_status create_unique_struct(const ws_field *fields, int count, ws_type **type, ws_error *error) {
    const char *duplicate;
    TRY(schema_find_duplicate(fields, count, &duplicate, error));
    if (duplicate)
        return fail(error, "COLUMN_ALREADY_EXISTS",
                    "More than one column is named `%.100s`, ignoring letter case.", duplicate);
    return ws_type_struct(fields, count, type, error);
}

static ws_status copy_schema(const ws_type *schema, ws_type **copy, ws_error *error) {
    ws_field *fields = schema_copy_fields(schema);
    if (!fields)
        return fail_out_of_memory(error);
    ws_status status = create_unique_struct(fields, ws_type_field_count(schema), copy, error);
    free(fields);
    return status;
}

static ws_status declare_schema(const FileSource *source, TextTable *table, ws_error *error) {
    if (source->location->schema)
        return copy_schema(source->location->schema, &table->schema, error);
    if (!table->options.schema)
        return WS_OK;
    ws_query *query = nullptr;
    const ws_type *schema;
    ws_status status = parse_column_list(source->options->engine, "schema =>",
                                         table->options.schema, &query, &schema, error);
    if (status == WS_OK)
        status = copy_schema(schema, &table->schema, error);
    ws_query_free(query);
    return status;
}

static bool is_supported(TextFormat format, const ws_type *type) {
    ws_kind kind = ws_type_kind(type);
    if (kind < WS_BINARY)
        return kind == WS_STRING || (kind != WS_VOID && kind <= WS_TIMESTAMP_NTZ);
    if (format == FORMAT_CSV || kind == WS_BINARY)
        return format == FORMAT_CSV && kind == WS_BINARY;
    for (int i = 0; i < ws_type_field_count(type); i++)
        if (!is_supported(format, ws_type_field(type, i).type))
            return false;
    return kind != WS_MAP || ws_type_kind(ws_type_field(type, 0).type) == WS_STRING;
}

static ws_status check_column(TextTable *table, int index, ws_error *error) {
    ws_field field = ws_type_field(table->schema, index);
    const char *corrupt_name = table->options.corrupt_column_name;
    char type_name[200];
    ws_type_name(field.type, type_name, sizeof type_name);
    if (corrupt_name && strcmp(field.name, corrupt_name) == 0) {
        table->corrupt_column = index;
        if (ws_type_kind(field.type) != WS_STRING)
            return fail(error, "INVALID_CORRUPT_RECORD_TYPE",
                        "The column `%.100s` for corrupt records must be a string, not %s.",
                        field.name, type_name);
    }
    if (is_supported(table->format, field.type))
        return WS_OK;
    return fail(error, "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE",
                "The %s reader does not support the type %s of the column `%.100s`.",
                get_format_name(table), type_name, field.name);
}

ws_status text_table_check_scan(const TextTable *table, const ws_scan *scan, ws_error *error) {
    if (scan->column_count != 1 || scan->columns[0] != table->corrupt_column)
        return WS_OK;
    return fail(error, "UNSUPPORTED_FEATURE.QUERY_ONLY_CORRUPT_RECORD_COLUMN",
                "The query reads only `%s` from %s. Read another column too, or cache the table "
                "first.%s",
                table->options.corrupt_column_name, table->files[0].path,
                ws_type_field_count(table->schema) == 1 && table->format == FORMAT_JSON
                    ? " No record is valid JSON; if one spans lines, set multiLine to true."
                    : "");
}

/* Splits */

ws_status text_table_add_split(TextTable *table, TextSplit split, ws_error *error) {
    int64_t count = table->split_count;
    bool is_full = (count & (count - 1)) == 0; /* the capacity is a power of two */
    if (is_full &&
        !resize_block(nullptr, (void *)&table->splits, (2 * count + 1) * (int64_t)sizeof split))
        return fail_out_of_memory(error);
    table->splits[table->split_count++] = split;
    return WS_OK;
}

/* Moves `*offset` to the next line break, or to the end of the file. */
static ws_status seek_line_end(const TextFile *file, int64_t *offset, ws_error *error) {
    TextReader reader;
    ws_status status =
        text_reader_open(&reader, (TextSplit){file, *offset, END_OF_FILE}, nullptr, error);
    while (status == WS_OK) {
        const uint8_t *end = reader.data + reader.size, *line_end = find_line_end(reader.data, end);
        *offset = text_reader_locate(&reader, line_end);
        if (line_end < end || reader.is_last)
            break;
        status = text_reader_advance(&reader, reader.size, error);
    }
    text_reader_close(&reader);
    return status;
}

ws_status text_table_split_lines(TextTable *table, const TextFile *file, int64_t start,
                                 ws_error *error) {
    while (text_file_is_seekable(file) && file->size - start > TARGET_SPLIT_SIZE) {
        int64_t end = start + TARGET_SPLIT_SIZE;
        TRY(seek_line_end(file, &end, error));
        TRY(text_table_add_split(table, (TextSplit){file, start, end}, error));
        start = end;
    }
    return text_table_add_split(table, (TextSplit){file, start, END_OF_FILE}, error);
}

typedef struct Traversal {
    const TextTable *table;
    SplitVisitor *visit;
    void *state;
    pthread_mutex_t lock; /* guards the members below */
    int64_t next_split;
    int64_t failed_split; /* the split count while none has failed */
    ws_error *error;
} Traversal;

static void *run_visitor(void *state) {
    Traversal *traversal = state;
    pthread_mutex_lock(&traversal->lock);
    while (traversal->next_split < traversal->failed_split) {
        int64_t index = traversal->next_split++;
        pthread_mutex_unlock(&traversal->lock);
        ws_error error;
        ws_status status =
            traversal->visit(traversal->state, traversal->table->splits[index], &error);
        pthread_mutex_lock(&traversal->lock);
        if (status != WS_OK && index < traversal->failed_split) {
            traversal->failed_split = index;
            *traversal->error = error;
        }
    }
    pthread_mutex_unlock(&traversal->lock);
    return nullptr;
}

ws_status text_table_visit_splits(const TextTable *table, SplitVisitor *visit, void *state,
                                  ws_error *error) {
    enum { MAX_THREAD_COUNT = 64 };
    Traversal traversal = {table, visit, state, PTHREAD_MUTEX_INITIALIZER, 0, table->split_count,
                           error};
    pthread_t threads[MAX_THREAD_COUNT];
    int count = 0;
    while (count < MAX_THREAD_COUNT && count + 1 < table->thread_count &&
           count + 1 < table->split_count &&
           pthread_create(&threads[count], nullptr, run_visitor, &traversal) == 0)
        count++;
    run_visitor(&traversal);
    while (count)
        pthread_join(threads[--count], nullptr);
    return traversal.failed_split < table->split_count ? error->status : WS_OK;
}

/* Tables */

static void free_table(void *state) {
    TextTable *table = state;
    time_formats_destroy(&table->time_formats);
    ws_type_free(table->schema);
    free(table->options.strings);
    free(table->file_states);
    free(table->files);
    free(table->splits);
    free(table);
}

ws_status text_table_create(const FileSource *source, TextFormat format, ws_table *result,
                            ws_error *error) {
    TextTable *table = malloc(sizeof *table);
    if (!table)
        return fail_out_of_memory(error);
    *table = (TextTable){.format = format,
                         .thread_count = source->location->thread_count,
                         .files = calloc((size_t)source->files->count + 1, sizeof(TextFile)),
                         .file_count = source->files->count,
                         .corrupt_column = -1};
    result->state = table;
    result->free = free_table;
    if (!table->files)
        return fail_out_of_memory(error);
    TRY(text_options_parse(source->location, format, &table->options, error));
    TRY(time_formats_init(&table->time_formats, &table->options, error));
    for (int i = 0; i < table->file_count; i++)
        TRY(text_file_inspect(source->files->paths[i], table->options.encoding, &table->files[i],
                              error));
    return declare_schema(source, table, error);
}

/* Extrapolates from the lines in the first chunk of the largest file. */
static ws_status estimate_row_count(const TextTable *table, int64_t *row_count, ws_error *error) {
    const TextSplit *sample = table->splits;
    double total_size = 0;
    for (int i = 0; i < table->file_count; i++)
        total_size += (double)table->files[i].size;
    for (int64_t i = 0; i < table->split_count; i++)
        if (table->splits[i].file->size > sample->file->size)
            sample = &table->splits[i];
    TextReader reader;
    ws_status status = text_reader_open(&reader, *sample, nullptr, error);
    if (status == WS_OK) {
        double line_count = 0;
        for (const uint8_t *next = reader.data, *end = next + reader.size; next < end; next++) {
            line_count += *next != '\r' && *next != '\n';
            next = find_line_end(next, end);
            if (next == end)
                break;
        }
        int64_t stored_size = reader.is_last ? sample->file->size
                              : reader.gzip  ? gzoffset(reader.gzip)
                                             : reader.size;
        *row_count = stored_size > 0 ? (int64_t)(line_count * total_size / (double)stored_size) : 0;
    }
    text_reader_close(&reader);
    return status;
}

ws_status text_table_finish(const FileSource *source, ws_table *result, ws_error *error) {
    TextTable *table = result->state;
    for (int i = 0; i < ws_type_field_count(table->schema); i++)
        TRY(check_column(table, i, error));
    for (int64_t i = table->split_count - 1; i >= 0; i--)
        source->first_splits[table->splits[i].file - table->files] = i;
    result->schema = table->schema;
    result->format = WS_COLUMNS;
    result->split_count = table->split_count;
    return table->split_count ? estimate_row_count(table, &result->row_count, error) : WS_OK;
}
