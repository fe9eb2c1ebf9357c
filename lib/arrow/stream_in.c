/* An Arrow stream as an input of queries. */
#include "arrow/column.h"
#include "base/memory.h"
#include "vector/api.h"

#include <errno.h>
#include <stdatomic.h>

/* Producers send whole tables as one array. Slices of it are converted within the cache. */
enum { SLICE_ROWS = 32 << 10 };

typedef struct SharedArray {
    ArrowArray array;
    int64_t references;
} SharedArray;

/* A slice that the engine has, or one that is ready for reuse. */
typedef struct Slice {
    Context cx;
    const struct StreamInput *input;
    SharedArray *shared;
    Span rows;
    ws_vector columns;
    struct Slice *next_spare;
} Slice;

typedef struct StreamInput {
    Context cx;
    struct ArrowArrayStream stream;
    bool truncates_nanoseconds;
    const ArrowColumn *table;
    atomic_bool was_opened;
    /* The pass */
    const int *columns; /* NULL for all, which are then never dictionary-encoded */
    int column_count;
    const ws_type *batch_type;
    SharedArray *current;
    int64_t next_row, slice_rows;
    Slice *spares;
} StreamInput;

static ws_status fail_stream(struct ArrowArrayStream *stream, int code, ws_error *error) {
    if (ws_arrow_stream_error(stream))
        return error_copy(error, ws_arrow_stream_error(stream));
    const char *message = stream->get_last_error(stream);
    ws_status status = code == ENOMEM ? WS_OUT_OF_MEMORY : WS_INVALID_ARGUMENT;
    return error_set(error, status, "ARROW_STREAM_FAILED",
                     "The Arrow stream failed with code %d: %s", code,
                     message ? message : "it gave no reason.");
}

static void release_array(StreamInput *input, SharedArray *shared) {
    if (!shared || --shared->references)
        return;
    if (shared->array.release)
        shared->array.release(&shared->array);
    memory_release(&input->cx.allocator, shared);
}

/* A slice may convert the whole of a dictionary that is not of strings, so it must be no shorter.
 */
static int64_t find_min_slice_rows(const ArrowColumn *column, const ArrowArray *array) {
    if (column->encoding == ENCODING_DICTIONARY)
        return array->dictionary && !type_is_text(column->type) ? array->dictionary->length : 0;
    int64_t row_count = 0;
    for (int i = 0; i < column->child_count && i < array->n_children; i++)
        row_count = max64(row_count, find_min_slice_rows(&column->children[i], array->children[i]));
    return row_count;
}

/* Moves on to an array that has rows left, or leaves `current` NULL at the end. */
static ws_status advance_to_rows(StreamInput *input, ws_error *error) {
    while (!input->current || input->next_row >= input->current->array.length) {
        release_array(input, input->current);
        input->current = nullptr;
        if (!input->stream.release)
            return WS_OK;
        SharedArray *shared = memory_zeroed(&input->cx.allocator, sizeof *shared);
        if (!shared)
            return error_out_of_memory(error);
        shared->references = 1;
        int code = input->stream.get_next(&input->stream, &shared->array);
        if (code || !shared->array.release) {
            memory_release(&input->cx.allocator, shared);
            if (code)
                return fail_stream(&input->stream, code, error);
            return WS_OK;
        }
        input->current = shared;
        input->next_row = 0;
        input->slice_rows = max64(SLICE_ROWS, find_min_slice_rows(input->table, &shared->array));
    }
    return WS_OK;
}

static Slice *take_slice(StreamInput *input) {
    Slice *slice = input->spares;
    if (slice) {
        input->spares = slice->next_spare;
        context_reset(&slice->cx);
    } else if ((slice = memory_zeroed(&input->cx.allocator, sizeof *slice))) {
        context_init(&slice->cx, &input->cx.allocator);
        slice->input = input;
    }
    return slice;
}

static void release_slice(void *state, void *token) {
    StreamInput *input = state;
    Slice *slice = token;
    release_array(input, slice->shared);
    slice->next_spare = input->spares;
    input->spares = slice;
}

static void import_rows(void *state) {
    Slice *slice = state;
    Context *cx = &slice->cx;
    const StreamInput *input = slice->input;
    const ArrowArray *array = &slice->shared->array;
    ArrowSlice rows = arrow_slice_array(cx, input->table, array, slice->rows);
    if (array->n_children < input->table->child_count)
        arrow_fail_malformed(&rows, "lacks a child");
    if (array->null_count && array->n_buffers > 0 && array->buffers[0] &&
        bits_count_clear(array->buffers[0], rows.start, rows.start + rows.length))
        FAIL_INVALID_ARGUMENT(cx, "A row of an Arrow stream cannot be null as a whole.");
    vector_borrow(&slice->columns, input->batch_type, rows.length, nullptr);
    vector_add_children(cx, &slice->columns, input->column_count);
    for (int i = 0; i < input->column_count; i++) {
        int index = input->columns ? input->columns[i] : i;
        ArrowSlice column =
            arrow_slice_array(cx, &input->table->children[index], array->children[index],
                              (Span){rows.start, rows.length});
        if (!input->columns || !arrow_import_codes(&column, &slice->columns.children[i]))
            arrow_import(&column, nullptr, &slice->columns.children[i]);
    }
}

static ws_status read_next_batch(void *state, ws_batch *batch, void **token, ws_error *error) {
    StreamInput *input = state;
    *token = nullptr;
    RETURN_IF_FAILED(advance_to_rows(input, error));
    if (!input->current)
        return WS_OK;
    Slice *slice = take_slice(input);
    if (!slice)
        return error_out_of_memory(error);
    slice->shared = input->current;
    slice->shared->references++;
    int64_t count = min64(input->slice_rows, input->current->array.length - input->next_row);
    slice->rows = (Span){input->next_row, count};
    ws_status status = api_try(&slice->cx, import_rows, slice, error);
    if (status != WS_OK) {
        release_slice(input, slice);
        return status;
    }
    input->next_row += count;
    *batch = (ws_batch){.count = count, .columns = &slice->columns};
    *token = slice;
    return WS_OK;
}

static void close_stream(void *state) {
    StreamInput *input = state;
    release_array(input, input->current);
    input->current = nullptr;
    if (input->stream.release)
        input->stream.release(&input->stream);
    input->stream.release = nullptr;
}

static void select_columns(void *state) {
    StreamInput *input = state;
    Context *cx = &input->cx;
    if (input->columns)
        input->columns =
            context_copy(cx, input->columns, (size_t)input->column_count * sizeof(int));
    ws_field *fields = NEW_ARRAY(cx, ws_field, input->column_count);
    for (int i = 0; i < input->column_count; i++) {
        int index = input->columns ? input->columns[i] : i;
        if (index < 0 || index >= input->table->child_count)
            FAIL_INVALID_ARGUMENT(cx, "The Arrow stream has no column %d.", index);
        if (input->table->children[index].refusal)
            context_check(cx, error_copy(&cx->error, input->table->children[index].refusal));
        fields[i] = input->table->type->fields[index];
    }
    input->batch_type = type_struct(cx, fields, input->column_count);
}

static ws_status open_columns(void *state, const int *columns, int count, ws_reader *reader,
                              ws_error *error) {
    StreamInput *input = state;
    if (atomic_exchange(&input->was_opened, true))
        return error_invalid(error, "An Arrow stream can be read only once. To read a table twice, "
                                    "add two streams over it.");
    input->columns = columns;
    input->column_count = count;
    RETURN_IF_FAILED(api_try(&input->cx, select_columns, input, error));
    *reader = (ws_reader){read_next_batch, release_slice, close_stream, input};
    return WS_OK;
}

static ws_status open_all_columns(void *state, ws_reader *reader, ws_error *error) {
    const StreamInput *input = state;
    return open_columns(state, nullptr, input->table->child_count, reader, error);
}

static void free_input(void *state) {
    StreamInput *input = state;
    ws_allocator allocator = input->cx.allocator;
    close_stream(input);
    for (Slice *slice = input->spares, *next; slice; slice = next) {
        next = slice->next_spare;
        context_destroy(&slice->cx);
        memory_release(&allocator, slice);
    }
    context_destroy(&input->cx);
    memory_release(&allocator, input);
}

typedef struct SchemaParse {
    StreamInput *input;
    ArrowSchema schema;
} SchemaParse;

static void parse_schema(void *state) {
    SchemaParse *call = state;
    StreamInput *input = call->input;
    input->table = arrow_table_parse(&input->cx, &call->schema, input->truncates_nanoseconds);
}

static ws_status read_schema(StreamInput *input, ws_error *error) {
    SchemaParse call = {.input = input};
    int code = input->stream.get_schema(&input->stream, &call.schema);
    if (code)
        return fail_stream(&input->stream, code, error);
    ws_status status = api_try(&input->cx, parse_schema, &call, error);
    if (call.schema.release)
        call.schema.release(&call.schema);
    return status;
}

ws_status ws_arrow_input_with_options(struct ArrowArrayStream *stream,
                                      const ws_arrow_options *options, ws_input *input,
                                      ws_error *error) {
    if (!stream->release)
        return error_invalid(error, "The Arrow stream has been released.");
    ws_allocator chosen = allocator_or_default(options->allocator);
    StreamInput *state = memory_zeroed(&chosen, sizeof *state);
    if (!state) {
        stream->release(stream);
        return error_out_of_memory(error);
    }
    context_init(&state->cx, &chosen);
    state->truncates_nanoseconds = options->truncates_nanoseconds;
    state->stream = *stream;
    stream->release = nullptr;
    ws_status status = read_schema(state, error);
    if (status != WS_OK) {
        free_input(state);
        return status;
    }
    *input = (ws_input){.schema = state->table->type,
                        .format = WS_COLUMNS,
                        .open = open_all_columns,
                        .open_columns = open_columns,
                        .free = free_input,
                        .state = state};
    return WS_OK;
}

ws_status ws_arrow_input(struct ArrowArrayStream *stream, const ws_allocator *allocator,
                         ws_input *input, ws_error *error) {
    return ws_arrow_input_with_options(stream, &(ws_arrow_options){.allocator = allocator}, input,
                                       error);
}
