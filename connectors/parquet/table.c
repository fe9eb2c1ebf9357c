/* Parquet files as a table, with a split for each row group.
 *
 * Opening reads every footer, for the row groups and the statistics. A file after the first whose
 * footer cannot be read gets one split, and fails only a query that opens it. */
#include "arrow/loader.h"
#include "file_format.h"
#include "parquet/footer_cache.h"
#include "parquet/row_group_reader.h"
#include "parquet/statistics.h"
#include "schema.h"

#include <stdlib.h>

typedef struct Split {
    int file, row_group;
    int64_t row_count;   /* -1 if the footer could not be read */
    int row_group_count; /* of the file */
} Split;

typedef struct ParquetTable {
    FooterCache footers;
    char *session_time_zone;
    bool truncates_nanoseconds;
    ws_type *schema;
    ws_column_statistics *statistics;
    Split *splits;
    int64_t split_count;
} ParquetTable;

static ws_status describe_row_group(const ParquetTable *table, const ParquetFooter *footer,
                                    int index, RowGroup *row_group, ws_error *error) {
    const char *time_zone =
        footer->writer_time_zone ? footer->writer_time_zone : table->session_time_zone;
    *row_group = (RowGroup){
        {table->footers.module, time_zone, table->truncates_nanoseconds}, footer, .index = index};
    return table->footers.module->count_rows(footer, index, &row_group->row_count, error);
}

/* Reading a split */

typedef struct SplitReader {
    ParquetTable *table;
    const char *path;
    CachedFooter *file;
    RowGroupReader *rows;
} SplitReader;

static ws_status read_batch(void *state, ws_batch *batch, void **token, ws_error *error) {
    SplitReader *reader = state;
    if (row_group_read_batch(reader->rows, batch, error) != WS_OK)
        return fail_to_read(error, reader->path);
    *token = batch->count ? reader : nullptr;
    return WS_OK;
}

static void close_reader(void *state) {
    SplitReader *reader = state;
    row_group_reader_free(reader->rows);
    if (reader->file)
        footer_cache_release(&reader->table->footers, reader->file);
    free(reader);
}

static ws_status start_reader(SplitReader *reader, Split split, const ws_scan *scan,
                              ws_error *error) {
    TRY(footer_cache_acquire(&reader->table->footers, split.file, &reader->file, error));
    const ParquetFooter *footer = reader->file->footer;
    RowGroup row_group = {};
    if (footer->row_group_count == split.row_group_count)
        TRY(describe_row_group(reader->table, footer, split.row_group, &row_group, error));
    if (!row_group.footer || row_group.row_count != split.row_count)
        return fail_corrupt(error, "it has changed since the query was prepared");
    row_group.allocator = scan->allocator;
    return row_group_reader_create(row_group, reader->file->schema, reader->table->schema, scan,
                                   &reader->rows, error);
}

static ws_status open_split(void *state, int64_t index, const ws_scan *scan, ws_reader *result,
                            ws_error *error) {
    ParquetTable *table = state;
    Split split = table->splits[index];
    SplitReader *reader = malloc(sizeof *reader);
    if (!reader)
        return fail_out_of_memory(error);
    *reader = (SplitReader){table, .path = table->footers.files->paths[split.file]};
    if (start_reader(reader, split, scan, error) != WS_OK) {
        fail_to_read(error, reader->path);
        close_reader(reader);
        return error->status;
    }
    *result = (ws_reader){read_batch, release_reused_batch, close_reader, reader};
    return WS_OK;
}

/* Opening the table */

static void free_table(void *state) {
    ParquetTable *table = state;
    footer_cache_destroy(&table->footers);
    free(table->session_time_zone);
    ws_type_free(table->schema);
    free(table->statistics);
    free(table->splits);
    free(table);
}

static ws_status add_file_schema(void *footers, int index, ws_type **schema, ws_error *error) {
    CachedFooter *file;
    TRY(footer_cache_acquire(footers, index, &file, error));
    ws_status status = schema_merge(schema, file->schema, error);
    footer_cache_release(footers, file);
    return status;
}

/* The footers say which calendar Spark wrote. Other files are in the proleptic Gregorian one. */
static ws_status check_rebase_mode(const ws_table_location *location, const char *key,
                                   ws_error *error) {
    const char *mode = location_find_option(location, key);
    if (mode && strcasecmp(mode, "CORRECTED") != 0)
        return fail(error, "UNSUPPORTED_FEATURE", "The option %s supports only CORRECTED, not %s.",
                    key, mode);
    return WS_OK;
}

static ws_status add_split(ParquetTable *table, Split split, ws_error *error) {
    size_t count = (size_t)table->split_count;
    if ((count & (count - 1)) == 0) { /* the capacity is a power of two */
        Split *splits = reallocarray(table->splits, 2 * count + 1, sizeof *splits);
        if (!splits)
            return fail_out_of_memory(error);
        table->splits = splits;
    }
    table->splits[table->split_count++] = split;
    return WS_OK;
}

static ws_status add_row_groups(ParquetTable *table, int file_index, const CachedFooter *file,
                                ColumnSummary *summaries, ws_error *error) {
    const ParquetFooter *footer = file->footer;
    for (int i = 0; i < footer->row_group_count; i++) {
        RowGroup row_group;
        TRY(describe_row_group(table, footer, i, &row_group, error));
        if (!row_group.row_count)
            continue;
        TRY(add_split(table, (Split){file_index, i, row_group.row_count, footer->row_group_count},
                      error));
        for (int column = 0; column < ws_type_field_count(table->schema); column++) {
            ws_field field = ws_type_field(table->schema, column);
            int index = schema_find_field(file->schema, field.name, column);
            ChunkStatistics chunk;
            TRY(chunk_get_statistics(&row_group,
                                     index < 0 ? nullptr : &footer->root.children[index],
                                     field.type, &chunk, error));
            summary_add_chunk(&summaries[column], &chunk, row_group.row_count);
        }
    }
    return WS_OK;
}

static ws_status add_files(ParquetTable *table, int64_t *first_splits, ColumnSummary *summaries,
                           ws_error *error) {
    const FileList *files = table->footers.files;
    for (int i = 0; i < files->count; i++) {
        first_splits[i] = table->split_count;
        CachedFooter *file;
        if (footer_cache_acquire(&table->footers, i, &file, error) != WS_OK) {
            TRY(add_split(table, (Split){i, .row_count = -1, .row_group_count = -1}, error));
            continue;
        }
        ws_status status = add_row_groups(table, i, file, summaries, error);
        footer_cache_release(&table->footers, file);
        if (status != WS_OK)
            return fail_to_read(error, files->paths[i]);
    }
    return WS_OK;
}

static ws_status find_splits(ParquetTable *table, int64_t *first_splits, ws_error *error) {
    int column_count = ws_type_field_count(table->schema);
    table->statistics = calloc((size_t)column_count + 1, sizeof *table->statistics);
    ColumnSummary *summaries = calloc((size_t)column_count + 1, sizeof *summaries);
    ws_status status = table->statistics && summaries
                           ? add_files(table, first_splits, summaries, error)
                           : fail_out_of_memory(error);
    for (int i = 0; status == WS_OK && i < column_count; i++)
        table->statistics[i] =
            summary_get_statistics(&summaries[i], ws_type_field(table->schema, i).type);
    free(summaries);
    return status;
}

ws_status parquet_open_table(const FileSource *source, ws_table *result, ws_error *error) {
    TRY(check_rebase_mode(source->location, "datetimeRebaseMode", error));
    TRY(check_rebase_mode(source->location, "int96RebaseMode", error));
    const ParquetModule *module = arrow_load_symbol("wholestage_parquet_module", error);
    if (!module)
        return error->status;
    ParquetTable *table = calloc(1, sizeof *table);
    if (!table)
        return fail_out_of_memory(error);
    *result = (ws_table){.format = WS_COLUMNS,
                         .open_split = open_split,
                         .free = free_table,
                         .state = table,
                         .decodes_on_demand = true};
    table->truncates_nanoseconds = source->location->truncates_nanoseconds;
    table->session_time_zone = strdup(source->location->time_zone);
    if (!table->session_time_zone)
        return fail_out_of_memory(error);
    TRY(footer_cache_init(&table->footers, module, source->files, error));
    TRY(schema_find(source, add_file_schema, &table->footers, &table->schema, error));
    TRY(find_splits(table, source->first_splits, error));
    result->schema = table->schema;
    result->statistics = table->statistics;
    result->split_count = table->split_count;
    for (int64_t i = 0; i < table->split_count; i++)
        result->row_count += max64(table->splits[i].row_count, 0);
    return WS_OK;
}
