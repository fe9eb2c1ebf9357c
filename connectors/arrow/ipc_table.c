/* Arrow IPC files as a table, with a split for each file. Threads share a file's reader, so that
 * its dictionaries are read once. A file's columns are matched with the table's by name. */
#include "arrow/ipc_module.h"
#include "arrow/loader.h"
#include "errors.h"
#include "file_format.h"
#include "projection.h"
#include "schema.h"
#include "wholestage/arrow.h"

#include <stdlib.h>

typedef struct IpcTable {
    const IpcModule *module;
    const FileList *files;
    bool truncates_nanoseconds;
    ws_type *schema;
} IpcTable;

/* `scan` is NULL for the schema alone. */
static ws_status open_input(const IpcTable *table, const char *path, const ws_scan *scan,
                            ws_input *input, ws_error *error) {
    struct ArrowArrayStream stream;
    ws_arrow_options options = {scan ? scan->allocator : nullptr, table->truncates_nanoseconds};
    TRY(table->module->open_stream(path, scan, &stream, error));
    return ws_arrow_input_with_options(&stream, &options, input, error);
}

/* The columns of one file */

typedef struct FileReader {
    const char *path;
    ws_input input;
    ws_reader batches;
} FileReader;

static ws_status read_batch(void *state, ws_batch *batch, void **token, ws_error *error) {
    const FileReader *reader = state;
    if (reader->batches.next(reader->batches.state, batch, token, error) != WS_OK)
        return fail_to_read(error, reader->path);
    return WS_OK;
}

static void release_batch(void *state, void *token) {
    const FileReader *reader = state;
    reader->batches.release(reader->batches.state, token);
}

static void close_reader(void *state) {
    FileReader *reader = state;
    if (reader->input.free)
        reader->input.free(reader->input.state);
    free(reader);
}

typedef struct IpcFile {
    const IpcTable *table;
    const char *path;
    const ws_type *schema;
} IpcFile;

static ws_status start_reader(const IpcFile *file, const ws_scan *scan, FileReader *reader,
                              ws_error *error) {
    reader->path = file->path;
    TRY(open_input(file->table, file->path, scan, &reader->input, error));
    int *columns = calloc((size_t)scan->column_count + 1, sizeof *columns);
    if (!columns)
        return fail_out_of_memory(error);
    for (int i = 0; i < scan->column_count; i++)
        columns[i] = i;
    ws_status status = reader->input.open_columns(reader->input.state, columns, scan->column_count,
                                                  &reader->batches, error);
    free(columns);
    return status;
}

static ws_status open_file(void *file, int64_t, const ws_scan *scan, ws_reader *result,
                           ws_error *error) {
    FileReader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return fail_out_of_memory(error);
    ws_status status = start_reader(file, scan, reader, error);
    if (status == WS_OK)
        *result = (ws_reader){read_batch, release_batch, close_reader, reader};
    else
        close_reader(reader);
    return status;
}

/* The columns of the table */

static ColumnSource get_column_source(const void *state, int column) {
    const IpcFile *file = state;
    int index =
        schema_find_field(file->schema, ws_type_field(file->table->schema, column).name, column);
    bool is_null = index < 0 || ws_type_kind(ws_type_field(file->schema, index).type) == WS_VOID;
    return (ColumnSource){is_null ? CONSTANT_COLUMN : index, ws_null()};
}

static ws_status open_projection(IpcFile file, const ws_scan *scan, ws_reader *reader,
                                 ws_error *error) {
    for (int i = 0; i < scan->column_count; i++) {
        ws_field column = ws_type_field(file.table->schema, scan->columns[i]);
        const ws_type *type =
            ws_type_field(file.schema, get_column_source(&file, scan->columns[i]).column).type;
        if (type && !ws_type_equal(type, column.type))
            return fail_type_mismatch(error, column.name, type, column.type);
    }
    ws_table source = {.schema = file.schema, .open_split = open_file, .state = &file};
    return projection_open_split(
        &(Projection){&source, file.table->schema, get_column_source, &file}, 0, scan, reader,
        error);
}

static ws_status open_split(void *state, int64_t split, const ws_scan *scan, ws_reader *reader,
                            ws_error *error) {
    const IpcTable *table = state;
    const char *path = table->files->paths[split];
    ws_input described;
    if (open_input(table, path, nullptr, &described, error) != WS_OK)
        return fail_to_read(error, path);
    ws_status status =
        open_projection((IpcFile){table, path, described.schema}, scan, reader, error);
    described.free(described.state);
    return status == WS_OK ? WS_OK : fail_to_read(error, path);
}

static ws_status add_file_schema(void *state, int file, ws_type **schema, ws_error *error) {
    const IpcTable *table = state;
    ws_input described;
    TRY(open_input(table, table->files->paths[file], nullptr, &described, error));
    ws_status status = schema_merge(schema, described.schema, error);
    described.free(described.state);
    return status;
}

static void free_table(void *table) {
    ws_type_free(((IpcTable *)table)->schema);
    free(table);
}

ws_status ipc_open_table(const FileSource *source, ws_table *result, ws_error *error) {
    const IpcModule *module = arrow_load_symbol("wholestage_ipc_module", error);
    if (!module)
        return error->status;
    IpcTable *table = malloc(sizeof *table);
    if (!table)
        return fail_out_of_memory(error);
    *table = (IpcTable){module, source->files,
                        .truncates_nanoseconds = source->location->truncates_nanoseconds};
    *result = (ws_table){.format = WS_COLUMNS,
                         .row_count = -1,
                         .split_count = source->files->count,
                         .open_split = open_split,
                         .free = free_table,
                         .state = table,
                         .has_shared_readers = true};
    TRY(schema_find(source, add_file_schema, table, &table->schema, error));
    result->schema = table->schema;
    return WS_OK;
}
