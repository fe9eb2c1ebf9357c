/* Reads the stream of Spark's UnsafeRowSerializer. It has no schema, so --schema gives one. */
#include "column_list.h"
#include "errors.h"
#include "file_format.h"
#include "schema.h"
#include "wholestage/row.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH_ROWS = 4096, BATCH_BYTES = 256 << 10, MAX_ROW_BYTES = 1 << 30, END_MARK = -1 };

typedef struct UnsafeRowTable {
    const FileList *files;
    const ws_type *schema;
    /* One of these owns `schema`. */
    ws_query *schema_query;
    ws_type *declared_schema;
} UnsafeRowTable;

/* The rows without their lengths, which would misalign them. */
typedef struct Rows {
    int count;
    int32_t offsets[BATCH_ROWS + 1];
    uint8_t *data;
    size_t capacity;
} Rows;

typedef struct Reader {
    const UnsafeRowTable *table;
    const char *path;
    FILE *file;  /* NULL after the last row */
    int64_t row; /* in this file, from 1 */
    Rows rows;
} Reader;

static ws_status fail_at_row(const Reader *reader, const char *cause, ws_error *error) {
    if (ferror(reader->file))
        return fail_system(error, "read", reader->path);
    return fail(error, "FAILED_READ_FILE", "Cannot read %s as UnsafeRows, at row %" PRId64 ": %s",
                reader->path, reader->row, cause);
}

/* Grows with what has been read, so that a corrupt length costs little memory. */
static ws_status read_bytes(const Reader *reader, Rows *rows, size_t offset, size_t end,
                            ws_error *error) {
    while (offset < end) {
        if (offset == rows->capacity) {
            uint8_t *data = realloc(rows->data, 2 * offset + BATCH_BYTES);
            if (!data)
                return fail_out_of_memory(error);
            rows->data = data;
            rows->capacity = 2 * offset + BATCH_BYTES;
        }
        size_t size = (end < rows->capacity ? end : rows->capacity) - offset;
        if (fread_unlocked(rows->data + offset, 1, size, reader->file) != size)
            return fail_at_row(reader, "The file ends inside the row.", error);
        offset += size;
    }
    return WS_OK;
}

static ws_status read_row(const Reader *reader, int32_t size, Rows *rows, ws_error *error) {
    if (size <= 0 || size % 8 != 0 || size > MAX_ROW_BYTES)
        return fail_at_row(reader, "No row has such a length; this is another kind of file.",
                           error);
    int32_t start = rows->offsets[rows->count], end = start + size;
    TRY(read_bytes(reader, rows, (size_t)start, (size_t)end, error));
    /* The engine checks rows too, but could not name the file. */
    ws_view view;
    if (ws_row_read(reader->table->schema, (ws_bytes){rows->data + start, size}, &view, error))
        return fail_at_row(reader, error->message, error);
    rows->offsets[++rows->count] = end;
    return WS_OK;
}

/* Adds a row, or closes the file at its end. */
static ws_status read_next_row(Reader *reader, Rows *rows, ws_error *error) {
    uint32_t length = 0;
    size_t read_size = fread_unlocked(&length, 1, sizeof length, reader->file);
    int32_t size = (int32_t)be32toh(length);
    reader->row++;
    if (read_size == sizeof length && size != END_MARK)
        return read_row(reader, size, rows, error);
    if (read_size % sizeof length != 0 || ferror(reader->file))
        return fail_at_row(reader, "The file ends inside the row's length.", error);
    if (fgetc(reader->file) != EOF)
        return fail_at_row(reader, "There is more after the mark that ends a stream.", error);
    fclose(reader->file);
    reader->file = nullptr;
    return WS_OK;
}

static ws_status read_batch(void *state, ws_batch *batch, void **token, ws_error *error) {
    Reader *reader = state;
    Rows *rows = &reader->rows;
    rows->count = 0;
    while (reader->file && rows->count < BATCH_ROWS && rows->offsets[rows->count] < BATCH_BYTES)
        TRY(read_next_row(reader, rows, error));
    *batch = (ws_batch){.count = rows->count,
                        .rows = {rows->data, rows->offsets[rows->count], rows->offsets, 0}};
    *token = rows->count ? rows : nullptr;
    return WS_OK;
}

static void close_reader(void *state) {
    Reader *reader = state;
    if (reader->file)
        fclose(reader->file);
    free(reader->rows.data);
    free(reader);
}

static ws_status open_file(void *state, int64_t split, const ws_scan *, ws_reader *result,
                           ws_error *error) {
    const UnsafeRowTable *table = state;
    Reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return fail_out_of_memory(error);
    reader->table = table;
    reader->path = table->files->paths[split];
    reader->file = fopen(reader->path, "re");
    if (!reader->file) {
        fail_system(error, "read", reader->path);
        free(reader);
        return error->status;
    }
    *result = (ws_reader){read_batch, release_reused_batch, close_reader, reader};
    return WS_OK;
}

static void free_table(void *table) {
    ws_query_free(((UnsafeRowTable *)table)->schema_query);
    ws_type_free(((UnsafeRowTable *)table)->declared_schema);
    free(table);
}

static ws_status declare_schema(const FileSource *source, UnsafeRowTable *table, ws_error *error) {
    const ConnectorOptions *options = source->options;
    const char *columns = options->row_schema;
    if (source->location->schema) {
        TRY(schema_copy(source->location->schema, &table->declared_schema, error));
        table->schema = table->declared_schema;
        return WS_OK;
    }
    if (!columns)
        return fail(error, "UNABLE_TO_INFER_SCHEMA",
                    "UnsafeRow files do not say what their columns are. Give those of %s as in "
                    "--schema 'id bigint, name string', or in CREATE TEMPORARY VIEW.",
                    table->files->pattern);
    return parse_column_list(options->engine, "--schema", columns, &table->schema_query,
                             &table->schema, error);
}

ws_status unsaferow_open_table(const FileSource *source, ws_table *table, ws_error *error) {
    UnsafeRowTable *state = calloc(1, sizeof *state);
    if (!state)
        return fail_out_of_memory(error);
    state->files = source->files;
    *table = (ws_table){.format = WS_ROWS,
                        .row_count = -1,
                        .split_count = source->files->count,
                        .open_split = open_file,
                        .free = free_table,
                        .state = state,
                        .needs_all_columns = true};
    TRY(declare_schema(source, state, error));
    table->schema = state->schema;
    return WS_OK;
}
