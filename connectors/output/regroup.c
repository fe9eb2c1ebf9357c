#include "output/regroup.h"

#include "errors.h"
#include "output/partition_buffer.h"
#include "output/partitioner.h"
#include "output/writer.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* The fraction of the reported progress for running the query. Encoding is the rest. */
static const double BUFFERING_WEIGHT = 0.5;

enum { MAX_BUFFERED_BYTES = 64 << 20 };

/* The rows of one slice of the query. */
typedef struct Slice {
    Partitioner *partitioner; /* NULL for parts */
    PartitionBuffer *buffer;
    int64_t *partitions; /* of the current batch's rows */
    ws_error error;
} Slice;

/* A writer thread's query, whose input is the rows of the file that the thread is writing. */
typedef struct Encoder {
    const struct RegroupedOutput *output;
    int slice_index;
    RowRange rows; /* that are left in that slice */
    ws_query *query;
} Encoder;

typedef struct RegroupedOutput {
    WriteTask *task;
    const Job *job;
    const Staging *directory;
    ws_session *session; /* with the task's settings, for the queries over the rows */
    const ws_type *schema;
    int *key_columns; /* indexes into `schema`, outermost directory first */
    int key_count;    /* 0 for parts */
    ws_query *key_query;
    PartitionNames names;
    Slice *slices;
    int slice_count;
    atomic_int first_failed_slice; /* or slice_count */
    _Atomic int64_t row_count;
    Encoder *encoders;
    int encoder_count;
} RegroupedOutput;

/* The partition columns */

static bool is_key_column(const RegroupedOutput *output, int column) {
    for (int i = 0; i < output->key_count; i++)
        if (output->key_columns[i] == column)
            return true;
    return false;
}

static ws_status add_key_column(RegroupedOutput *output, const char *name, ws_error *error) {
    int column = -1;
    for (int i = 0; i < ws_type_field_count(output->schema); i++) {
        if (strcasecmp(ws_type_field(output->schema, i).name, name) != 0)
            continue;
        if (column >= 0)
            return fail(error, "AMBIGUOUS_REFERENCE",
                        "The result has two columns with the partition column's name `%s`.", name);
        column = i;
    }
    if (column < 0)
        return fail(error, "UNRESOLVED_COLUMN",
                    "Partition column `%s` is not a column of the result.", name);
    if (is_key_column(output, column))
        return fail(error, "COLUMN_ALREADY_EXISTS", "Partition column `%s` is named twice.", name);
    ws_kind kind = ws_type_kind(ws_type_field(output->schema, column).type);
    if (kind == WS_VOID || kind == WS_INTERVAL || kind >= WS_ARRAY)
        return fail(error, "INVALID_PARTITION_COLUMN_DATA_TYPE",
                    "Partition column `%s` is nested, a calendar interval or void.", name);
    output->key_columns[output->key_count++] = column;
    return WS_OK;
}

static ws_status resolve_key_columns(RegroupedOutput *output, ws_error *error) {
    const OutputRequest *request = output->task->request;
    int column_count = ws_type_field_count(output->schema);
    output->key_columns = calloc((size_t)column_count, sizeof(int));
    if (!output->key_columns)
        return fail_out_of_memory(error);
    for (int i = 0; i < request->partition_column_count; i++)
        TRY(add_key_column(output, request->partition_columns[i], error));
    if (output->key_count == column_count)
        return fail(error, "ALL_PARTITION_COLUMNS_NOT_ALLOWED",
                    "Every column is a partition column, which leaves none for the files.");
    return WS_OK;
}

/* The queries over the result's rows, whose columns they call c0, c1 and so on */

static void print_keys(FILE *sql, const RegroupedOutput *output) {
    for (int i = 0; i < output->key_count; i++)
        fprintf(sql, "%scoalesce(nullif(string(c%d), ''), '__HIVE_DEFAULT_PARTITION__')",
                i ? ", " : "", output->key_columns[i]);
}

static void print_data_columns(FILE *sql, const RegroupedOutput *output) {
    const char *separator = "";
    for (int i = 0; i < ws_type_field_count(output->schema); i++) {
        if (is_key_column(output, i))
            continue;
        fprintf(sql, "%sc%d AS `", separator, i);
        for (const char *name = ws_type_field(output->schema, i).name; *name; name++)
            fprintf(sql, *name == '`' ? "%c`" : "%c", *name);
        fputc('`', sql);
        separator = ", ";
    }
}

static RowRange get_partition_rows(const RegroupedOutput *output, int slice_index,
                                   int64_t partition) {
    const PartitionBuffer *buffer = output->slices[slice_index].buffer;
    return (RowRange){partition, 0, partition_buffer_get_row_count(buffer, partition)};
}

static ws_status read_rows(void *state, ws_batch *batch, void **token, ws_error *error) {
    Encoder *encoder = state;
    const RegroupedOutput *output = encoder->output;
    RowRange *rows = &encoder->rows;
    while (rows->begin == rows->end) {
        if (encoder->slice_index + 1 == output->slice_count)
            return WS_OK;
        *rows = get_partition_rows(output, ++encoder->slice_index, rows->partition);
    }
    return partition_buffer_read(output->slices[encoder->slice_index].buffer, rows, batch, token,
                                 error);
}

static void release_rows(void *, void *token) {
    free(token);
}

static void close_rows(void *) {}

static ws_status open_rows(void *encoder, ws_reader *reader, ws_error *) {
    *reader = (ws_reader){read_rows, release_rows, close_rows, encoder};
    return WS_OK;
}

/* Prepares encoder->query, or without an encoder, output->key_query. */
static ws_status prepare_select(RegroupedOutput *output, Encoder *encoder, ws_error *error) {
    ws_input input = {.schema = output->schema,
                      .format = WS_ROWS,
                      .open = encoder ? open_rows : nullptr,
                      .state = encoder};
    TRY(ws_session_add_input(output->session, "result", &input, error));
    char *text = nullptr;
    size_t size;
    FILE *sql = open_memstream(&text, &size);
    if (!sql)
        return fail_out_of_memory(error);
    fputs("SELECT ", sql);
    (encoder ? print_data_columns : print_keys)(sql, output);
    fputs(" FROM result AS t(", sql);
    for (int i = 0; i < ws_type_field_count(output->schema); i++)
        fprintf(sql, "%sc%d", i ? ", " : "", i);
    fputc(')', sql);
    ws_status status =
        fclose(sql) != 0 || !text ? fail_out_of_memory(error)
        : encoder ? writer_prepare_query(output->task, output->session, text, size, &encoder->query,
                                         error)
                  : ws_prepare(output->session, text, size, WS_ROWS, &output->key_query, error);
    if (status != WS_OK)
        error->position = WS_NO_POSITION; /* it is not in the caller's text */
    free(text);
    return status;
}

static ws_status prepare_encoder(RegroupedOutput *output, ws_error *error) {
    Encoder *encoder = &output->encoders[output->encoder_count++];
    encoder->output = output;
    return prepare_select(output, encoder, error);
}

/* Grouping the rows */

static ws_status buffer_batch(Slice *slice, const ws_batch *batch, ws_error *error) {
    free(slice->partitions);
    if (!(slice->partitions = calloc((size_t)batch->count, sizeof *slice->partitions)))
        return fail_out_of_memory(error);
    if (slice->partitioner)
        TRY(partitioner_assign(slice->partitioner, batch, slice->partitions, error));
    return partition_buffer_add(slice->buffer, batch, slice->partitions, error);
}

static ws_status buffer_batches(RegroupedOutput *output, int slice_index, ws_cursor *cursor,
                                ws_error *error) {
    Slice *slice = &output->slices[slice_index];
    while (slice_index < output->first_failed_slice) {
        const ws_batch *batch;
        TRY(ws_cursor_next(cursor, &batch, error));
        if (!batch)
            break;
        TRY(buffer_batch(slice, batch, error));
        output->row_count += batch->count;
    }
    return WS_OK;
}

/* After a failure the earlier slices go on, so that the error is that of the first failing row. */
static ws_status buffer_slice(void *state, int, int64_t index, ws_error *error) {
    RegroupedOutput *output = state;
    const WriteTask *task = output->task;
    int slice_index = (int)index;
    ControlledCursor controlled = {.weight = BUFFERING_WEIGHT / output->slice_count};
    TRY(output->slice_count == 1
            ? ws_query_open(task->query, &controlled.cursor, error)
            : ws_query_open_slice(task->query, slice_index, output->slice_count, &controlled.cursor,
                                  error));
    output_control_add_cursor(task->control, &controlled);
    ws_status status =
        buffer_batches(output, slice_index, controlled.cursor, &output->slices[index].error);
    for (int first = output->first_failed_slice;
         status != WS_OK && slice_index < first &&
         !atomic_compare_exchange_weak(&output->first_failed_slice, &first, slice_index);)
        continue;
    output_control_remove_cursor(task->control, &controlled);
    ws_cursor_free(controlled.cursor);
    return WS_OK;
}

static ws_status create_slices(RegroupedOutput *output, ws_error *error) {
    const ws_query *query = output->task->query;
    bool is_sliced = ws_query_is_sliceable(query) && ws_query_get_stage_count(query) == 1;
    int count = is_sliced ? output->task->thread_count : 1;
    if (!(output->slices = calloc((size_t)count, sizeof(Slice))))
        return fail_out_of_memory(error);
    output->first_failed_slice = output->slice_count = count;
    for (int i = 0; i < count; i++) {
        Slice *slice = &output->slices[i];
        slice->buffer =
            partition_buffer_create(output->directory, MAX_BUFFERED_BYTES / (size_t)count);
        if (!slice->buffer)
            return fail_out_of_memory(error);
        if (output->key_count)
            TRY(partitioner_create(output->schema, output->key_columns, output->key_query,
                                   &output->names, &slice->partitioner, error));
    }
    return WS_OK;
}

static ws_status buffer_result(RegroupedOutput *output, ws_error *error) {
    if (output->key_count)
        TRY(prepare_select(output, nullptr, error));
    TRY(create_slices(output, error));
    TRY(write_files_in_parallel(output->task->control, output->slice_count, output->slice_count,
                                buffer_slice, output, error));
    if (output->first_failed_slice == output->slice_count)
        return WS_OK;
    *error = output->slices[output->first_failed_slice].error;
    return error->status;
}

/* Writing the files */

/* The caller frees `*text`, even on failure. */
static ws_status format_relative_path(const RegroupedOutput *output, int64_t file, char **text,
                                      ws_error *error) {
    size_t size;
    FILE *path = open_memstream(text, &size);
    if (!path)
        return fail_out_of_memory(error);
    ws_status status =
        output->key_count ? partitioner_print_path(output->slices[0].partitioner, file, path, error)
                          : WS_OK;
    fputs(job_format_part_name(output->job, output->key_count ? 0 : (int)file).text, path);
    return fclose(path) == 0 && *text ? status : fail_out_of_memory(error);
}

static int64_t get_part_start(const RegroupedOutput *output, int64_t part) {
    int64_t part_count = output->job->part_count;
    return output->row_count / part_count * part +
           output->row_count % part_count * part / part_count;
}

static ws_status write_file(void *state, int thread, int64_t file, ws_error *error) {
    const RegroupedOutput *output = state;
    Encoder *encoder = &output->encoders[thread];
    encoder->rows = output->key_count ? get_partition_rows(output, 0, file)
                                      : (RowRange){0, get_part_start(output, file),
                                                   get_part_start(output, file + 1)};
    encoder->slice_index = 0;
    int64_t row_count = encoder->rows.end - encoder->rows.begin;
    for (int i = 1; i < output->slice_count; i++)
        row_count += get_partition_rows(output, i, file).end;
    Writer writer = {output->task,
                     encoder->query,
                     .slice_count = 1,
                     .thread_count = output->task->thread_count / output->encoder_count,
                     .weight = row_count ? (1 - BUFFERING_WEIGHT) * (double)row_count /
                                               (double)output->row_count
                                         : 0,
                     .row_count = row_count};
    char *relative_path = nullptr;
    ws_status status = format_relative_path(output, file, &relative_path, error);
    if (status == WS_OK)
        status = writer_write_staged(&writer, output->directory, relative_path, error);
    free(relative_path);
    return status;
}

static ws_status write_files(RegroupedOutput *output, ws_error *error) {
    WriteTask *task = output->task;
    TRY(resolve_key_columns(output, error));
    TRY(ws_session_copy_settings(task->session, &output->session, error));
    output->encoders = calloc((size_t)task->thread_count, sizeof(Encoder));
    if (!output->encoders)
        return fail_out_of_memory(error);
    TRY(prepare_encoder(output, error));
    TRY(writer_accept_schema(task, ws_query_schema(output->encoders[0].query), error));

    TRY(buffer_result(output, error));
    int64_t file_count = output->key_count ? output->names.rows.key_count : output->job->part_count;
    while (output->encoder_count < task->thread_count && output->encoder_count < file_count)
        TRY(prepare_encoder(output, error));
    return write_files_in_parallel(task->control, file_count, output->encoder_count, write_file,
                                   output, error);
}

ws_status write_regrouped(WriteTask *task, const Job *job, const Staging *directory,
                          ws_error *error) {
    RegroupedOutput output = {task, job, directory, .schema = ws_query_schema(task->query),
                              .names = {.lock = PTHREAD_MUTEX_INITIALIZER}};
    ws_status status = write_files(&output, error);
    for (int i = 0; i < output.encoder_count; i++)
        ws_query_free(output.encoders[i].query);
    free(output.encoders);
    for (int i = 0; i < output.slice_count; i++) {
        partition_buffer_free(output.slices[i].buffer);
        partitioner_free(output.slices[i].partitioner);
        free(output.slices[i].partitions);
    }
    free(output.slices);
    key_index_destroy(&output.names.rows);
    ws_query_free(output.key_query);
    ws_session_free(output.session);
    free(output.key_columns);
    return status;
}
