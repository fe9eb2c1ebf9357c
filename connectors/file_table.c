/* The columns are the format's, then the partition columns, then the file name. As in Spark, a
 * partition column replaces a column of the files that has its name. */
#include "file_table.h"

#include "errors.h"
#include "partitions.h"
#include "projection.h"
#include "schema.h"
#include "uri.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FROM_FILE = -1, FROM_FILE_NAME = -2 };

typedef struct FileTable {
    FileList files;
    char *label;
    Partitions partitions;
    ws_type *declared_schema; /* without the partition columns */
    ws_table data;

    ws_type *schema;
    ws_column_statistics *statistics;
    /* For each column: the index of a partition column, FROM_FILE or FROM_FILE_NAME. */
    int *origins;
    char **uris;
    int64_t first_splits[];
} FileTable;

/* Reading */

typedef struct TableFile {
    const FileTable *table;
    int index;
} TableFile;

static ColumnSource get_column_source(const void *state, int column) {
    const TableFile *file = state;
    int origin = file->table->origins[column];
    if (origin == FROM_FILE)
        return (ColumnSource){.column = column};
    if (origin == FROM_FILE_NAME)
        return (ColumnSource){CONSTANT_COLUMN, ws_string(file->table->uris[file->index])};
    return (ColumnSource){CONSTANT_COLUMN,
                          partitions_get_value(&file->table->partitions, origin, file->index)};
}

/* The last file that starts at or before the split. Files with no splits come before it. */
static int find_file(const FileTable *table, int64_t split) {
    int low = 0, high = table->files.count;
    while (high - low > 1) {
        int middle = low + (high - low) / 2;
        if (table->first_splits[middle] <= split)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static ws_status open_split(void *state, int64_t split, const ws_scan *scan, ws_reader *reader,
                            ws_error *error) {
    const FileTable *table = state;
    if (table->data.format == WS_ROWS)
        return table->data.open_split(table->data.state, split, scan, reader, error);
    TableFile file = {table, find_file(table, split)};
    return projection_open_split(
        &(Projection){&table->data, table->schema, get_column_source, &file}, split, scan, reader,
        error);
}

/* Opening */

static void free_table(void *state) {
    FileTable *table = state;
    if (table->data.free)
        table->data.free(table->data.state);
    for (int i = 0; table->uris && i < table->files.count; i++)
        free(table->uris[i]);
    free(table->uris);
    free(table->label);
    free(table->origins);
    free(table->statistics);
    ws_type_free(table->schema);
    ws_type_free(table->declared_schema);
    partitions_destroy(&table->partitions);
    file_list_free(&table->files);
    free(table);
}

static ws_status remove_partition_columns(FileTable *table, const ws_type *schema,
                                          ws_error *error) {
    ws_field *fields = calloc((size_t)ws_type_field_count(schema) + 1, sizeof *fields);
    if (!fields)
        return fail_out_of_memory(error);
    int count = 0;
    for (int i = 0; i < ws_type_field_count(schema); i++)
        if (schema_find_field(table->partitions.names, ws_type_field(schema, i).name, 0) < 0)
            fields[count++] = ws_type_field(schema, i);
    ws_status status = ws_type_struct(fields, count, &table->declared_schema, error);
    free(fields);
    return status;
}

/* Returns the number of columns. */
static int list_columns(FileTable *table, ws_field *fields) {
    const ws_table *data = &table->data;
    int count = ws_type_field_count(data->schema);
    for (int i = 0; i < count; i++) {
        fields[i] = ws_type_field(data->schema, i);
        table->origins[i] = FROM_FILE;
        if (data->statistics)
            table->statistics[i] = data->statistics[i];
    }
    for (int i = 0; i < table->partitions.column_count; i++) {
        ws_field field = partitions_get_column(&table->partitions, i);
        int index = schema_find_field(data->schema, field.name, 0);
        index = index < 0 ? count++ : index;
        fields[index] = field;
        table->origins[index] = i;
        table->statistics[index] = partitions_compute_statistics(&table->partitions, i);
    }
    fields[count] = (ws_field){"input_file_name()", ws_type_of(WS_STRING)};
    table->origins[count] = FROM_FILE_NAME;
    return count + 1;
}

static ws_status add_columns(FileTable *table, ws_error *error) {
    table->uris = calloc((size_t)table->files.count, sizeof *table->uris);
    for (int i = 0; i < table->files.count; i++)
        if (!table->uris || !(table->uris[i] = uri_create(table->files.paths[i])))
            return fail_out_of_memory(error);
    size_t capacity = (size_t)ws_type_field_count(table->data.schema) +
                      (size_t)table->partitions.column_count + 1;
    table->origins = calloc(capacity, sizeof *table->origins);
    table->statistics = calloc(capacity, sizeof *table->statistics);
    ws_field *fields = calloc(capacity, sizeof *fields);
    ws_status status =
        table->origins && table->statistics && fields
            ? ws_type_struct(fields, list_columns(table, fields), &table->schema, error)
            : fail_out_of_memory(error);
    free(fields);
    return status;
}

static ws_status open_files(FileTable *table, OpenTable *open_table,
                            const ConnectorOptions *options, ws_table_location location,
                            ws_error *error) {
    TRY(partitions_discover(options->engine, &location, &table->files, &table->partitions, error));
    if (location.schema && table->partitions.column_count) {
        TRY(remove_partition_columns(table, location.schema, error));
        location.schema = table->declared_schema;
    }
    for (int i = 0; i < table->files.count; i++)
        table->first_splits[i] = i;
    TRY(open_table(&(FileSource){options, &location, &table->files, table->first_splits},
                   &table->data, error));
    if (table->data.format == WS_COLUMNS)
        return add_columns(table, error);
    if (table->partitions.column_count)
        return fail(error, "UNSUPPORTED_FEATURE",
                    "Partition columns are not supported for UnsafeRow files. To read %s without "
                    "them, add the option recursiveFileLookup.",
                    location.path);
    return WS_OK;
}

static ws_status format_label(FileTable *table, const char *format_name, const char *path,
                              ws_error *error) {
    int file_count = table->files.count;
    char *label;
    if ((file_count == 1
             ? asprintf(&label, "%s.`%s`", format_name, table->files.paths[0])
             : asprintf(&label, "%s.`%s` (%d files)", format_name, path, file_count)) < 0)
        return fail_out_of_memory(error);
    table->label = label;
    return WS_OK;
}

ws_status file_table_open(const char *format_name, OpenTable *open_table,
                          const ConnectorOptions *options, const ws_table_location *location,
                          FileList files, ws_table *result, ws_error *error) {
    FileTable *table = calloc(1, sizeof *table + (size_t)files.count * sizeof(int64_t));
    if (!table) {
        file_list_free(&files);
        return fail_out_of_memory(error);
    }
    table->files = files;
    if (open_files(table, open_table, options, *location, error) != WS_OK ||
        format_label(table, format_name, location->path, error) != WS_OK) {
        free_table(table);
        return error->status;
    }
    *result = table->data;
    result->open_split = open_split;
    result->free = free_table;
    result->state = table;
    result->label = table->label;
    if (table->schema) {
        result->schema = table->schema;
        result->statistics = table->statistics;
        result->needs_all_columns = false;
        result->has_file_name_column = true;
    }
    return WS_OK;
}
