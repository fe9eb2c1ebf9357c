#include "projection.h"

#include "errors.h"
#include "filter.h"
#include "wholestage/borrow.h"

#include <stdlib.h>

/* The token of a batch. Several may be in use at once. */
typedef struct BatchToken {
    ws_borrower *borrower;
    void *source_token;
    struct BatchToken *next_spare;
} BatchToken;

typedef struct OutputColumn {
    const ws_type *type;
    ColumnSource source;
    int position; /* in the source's batches */
} OutputColumn;

typedef struct ProjectionReader {
    ws_reader source; /* all zeros if the split is pruned */
    ws_scan source_scan;
    int *source_columns;
    ws_filter *source_filters;
    const ws_vector **vectors;
    BatchToken *spares;
    int column_count;
    OutputColumn columns[];
} ProjectionReader;

/* Reading */

static void release_batch(void *state, void *released) {
    ProjectionReader *reader = state;
    BatchToken *token = released;
    if (token->source_token && reader->source.release)
        reader->source.release(reader->source.state, token->source_token);
    token->next_spare = reader->spares;
    reader->spares = token;
}

static ws_status project_next_batch(ProjectionReader *reader, BatchToken *token, ws_batch *batch,
                                    ws_error *error) {
    if (!token->borrower)
        TRY(ws_borrower_create(reader->source_scan.allocator, &token->borrower, error));
    ws_borrower_reset(token->borrower);
    ws_batch source = {};
    TRY(reader->source.next(reader->source.state, &source, &token->source_token, error));
    if (!token->source_token)
        return WS_OK;
    for (int i = 0; i < reader->column_count; i++) {
        const OutputColumn *column = &reader->columns[i];
        if (column->source.column == CONSTANT_COLUMN)
            TRY(ws_borrow_constant(token->borrower, column->type, column->source.constant,
                                   source.count, &reader->vectors[i], error));
        else
            reader->vectors[i] = ws_vector_child(source.columns, column->position);
    }
    return ws_borrow_batch(token->borrower, reader->vectors, reader->column_count, source.count,
                           batch, error);
}

static ws_status read_batch(void *state, ws_batch *batch, void **result, ws_error *error) {
    ProjectionReader *reader = state;
    if (!reader->source.next)
        return WS_OK;
    BatchToken *token = reader->spares ? reader->spares : calloc(1, sizeof *token);
    if (!token)
        return fail_out_of_memory(error);
    reader->spares = token->next_spare;
    token->source_token = nullptr;
    ws_status status = project_next_batch(reader, token, batch, error);
    if (status == WS_OK && token->source_token)
        *result = token;
    else
        release_batch(reader, token);
    return status;
}

static void close_reader(void *state) {
    ProjectionReader *reader = state;
    if (reader->source.close)
        reader->source.close(reader->source.state);
    for (BatchToken *token = reader->spares, *next; token; token = next) {
        next = token->next_spare;
        ws_borrower_free(token->borrower);
        free(token);
    }
    free(reader->source_columns);
    free(reader->source_filters);
    free(reader->vectors);
    free(reader);
}

/* Opening */

/* Returns false if no row can pass. */
static bool map_filters(ProjectionReader *reader, const Projection *projection,
                        const ws_scan *scan) {
    for (int i = 0; i < scan->filter_count; i++) {
        ws_filter filter = scan->filters[i];
        ColumnSource source = projection->get_source(projection->state, filter.column);
        filter.column = source.column;
        if (source.column != CONSTANT_COLUMN)
            reader->source_filters[reader->source_scan.filter_count++] = filter;
        else if (!filter_matches_value(&filter, source.constant))
            return false;
    }
    return true;
}

static int compare_indexes(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

static void map_columns(ProjectionReader *reader, const Projection *projection,
                        const ws_scan *scan) {
    int *indexes = reader->source_columns, count = 0;
    for (int i = 0; i < scan->column_count; i++) {
        OutputColumn *column = &reader->columns[i];
        column->type = ws_type_field(projection->schema, scan->columns[i]).type;
        column->source = projection->get_source(projection->state, scan->columns[i]);
        if (column->source.column != CONSTANT_COLUMN)
            indexes[column->source.column] = true;
    }
    for (int i = 0; i < ws_type_field_count(projection->source->schema); i++)
        if (indexes[i] || projection->source->needs_all_columns)
            indexes[count++] = i;
    reader->source_scan.column_count = count;
    for (OutputColumn *column = reader->columns; column < reader->columns + scan->column_count;
         column++) {
        const int *found = bsearch(&column->source.column, indexes, (size_t)count, sizeof *indexes,
                                   compare_indexes);
        column->position = found ? (int)(found - indexes) : -1;
    }
}

static ws_status open_source(ProjectionReader *reader, const Projection *projection, int64_t split,
                             const ws_scan *scan, ws_error *error) {
    const ws_table *table = projection->source;
    reader->column_count = scan->column_count;
    reader->vectors = calloc((size_t)scan->column_count + 1, sizeof *reader->vectors);
    reader->source_filters = calloc((size_t)scan->filter_count + 1, sizeof *reader->source_filters);
    reader->source_columns =
        calloc((size_t)ws_type_field_count(table->schema) + 1, sizeof *reader->source_columns);
    if (!reader->vectors || !reader->source_filters || !reader->source_columns)
        return fail_out_of_memory(error);
    reader->source_scan = (ws_scan){.columns = reader->source_columns,
                                    .filters = reader->source_filters,
                                    .allocator = scan->allocator};
    if (!map_filters(reader, projection, scan))
        return WS_OK;
    map_columns(reader, projection, scan);
    ws_reader source = {};
    TRY(table->open_split(table->state, split, &reader->source_scan, &source, error));
    reader->source = source;
    return WS_OK;
}

ws_status projection_open_split(const Projection *projection, int64_t split, const ws_scan *scan,
                                ws_reader *result, ws_error *error) {
    ProjectionReader *reader =
        calloc(1, sizeof *reader + (size_t)scan->column_count * sizeof(OutputColumn));
    if (!reader)
        return fail_out_of_memory(error);
    ws_status status = open_source(reader, projection, split, scan, error);
    if (status == WS_OK)
        *result = (ws_reader){read_batch, release_batch, close_reader, reader};
    else
        close_reader(reader);
    return status;
}
