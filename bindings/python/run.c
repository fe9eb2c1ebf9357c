#include "run.h"

#include "schema.h"

#include <errno.h>
#include <stdio.h>

static ws_status free_cursor(void *cursor, ws_error *) {
    ws_cursor_free(cursor);
    return WS_OK;
}

/* The cursor leaks if no helper thread can be started, and at shutdown: releasing its inputs may
 * take the GIL, which then ends any thread but the main one. */
static void stop_query(Run *run) {
    ws_cursor *cursor = run->cursor;
    run->cursor = nullptr;
    if (run->source.release)
        run->source.release(&run->source);
    if (cursor && !Py_IsInitialized())
        ws_cursor_cancel(cursor);
    else if (cursor)
        dispatcher_run_job(run->dispatcher, (Job){free_cursor, cursor}, &(ws_error){});
}

ws_status run_open(ws_query *query, Dispatcher *dispatcher, Run **result, ws_error *error) {
    Run *run = malloc(sizeof *run);
    if (!run)
        return fail_out_of_memory(error);
    *run = (Run){1, dispatcher_retain(dispatcher)};
    ws_status status = schema_copy(ws_query_schema(query), &run->schema, error);
    if (status == WS_OK)
        status = ws_query_open(query, &run->cursor, error);
    if (status == WS_OK)
        status = ws_cursor_export_arrow(run->cursor, &run->source, error);
    if (status == WS_OK)
        *result = run;
    else
        run_release(run);
    return status;
}

void run_release(void *state) {
    Run *run = state;
    if (--run->references > 0)
        return;
    stop_query(run);
    batches_free(&run->batches);
    ws_type_free(run->schema);
    dispatcher_release(run->dispatcher);
    free(run);
}

const CapsuleType run_capsule = {"wholestage.run", run_release};

static ws_status store_batches(void *state, ws_error *error) {
    Run *run = state;
    return batches_read_stream(&run->batches, &run->source, error);
}

void run_cancel(void *state) {
    const Run *run = state;
    if (run->cursor)
        ws_cursor_cancel(run->cursor);
}

ws_status run_store_batches(Run *run, ws_error *error) {
    Job job = {store_batches, run, run_cancel, .sets_exception = true};
    ws_status status = dispatcher_run_job(run->dispatcher, job, error);
    PyObject *exception = take_exception();
    stop_query(run);
    if (exception)
        restore_exception(exception);
    return status;
}

/* Streams. Consumers such as DuckDB create several just to read the schema, so the first stream
 * that reads a batch claims the running query. */

typedef struct Reader {
    Run *run;
    size_t next_batch_index;
    bool has_source;
    ArrowArray *array; /* the result of the current read */
    ws_error error;
    char message[sizeof(ws_error)];
} Reader;

static int get_errno(ws_status status) {
    return status == WS_OK ? 0 : status == WS_OUT_OF_MEMORY ? ENOMEM : EINVAL;
}

static int get_schema(ArrowArrayStream *stream, ArrowSchema *schema) {
    Reader *reader = stream->private_data;
    return get_errno(ws_arrow_export_schema(reader->run->schema, nullptr, schema, &reader->error));
}

static ws_status read_source(void *state, ws_error *error) {
    const Reader *reader = state;
    ArrowArrayStream *source = &reader->run->source;
    int code = source->get_next(source, reader->array);
    return code ? fail_stream(source, code, error) : WS_OK;
}

static void cancel_read(void *reader) {
    run_cancel(((Reader *)reader)->run);
}

static ws_status claim_source(Run *run, ws_error *error) {
    return atomic_exchange(&run->is_claimed, true)
               ? fail(error, "INVALID_ARGUMENT",
                      "A stream can be read once. wholestage.sql keeps its rows.")
               : WS_OK;
}

static ws_status read_batch(Reader *reader, ArrowArray *array, bool is_interruptible,
                            ws_error *error) {
    Run *run = reader->run;
    array->release = nullptr;
    if (run->cursor) {
        if (!reader->has_source)
            TRY(claim_source(run, error));
        reader->has_source = true;
        reader->array = array;
        Job job = {read_source, reader, is_interruptible ? cancel_read : nullptr, is_interruptible};
        return dispatcher_run_job(run->dispatcher, job, error);
    }
    if (reader->next_batch_index < run->batches.count) {
        TRY(ws_arrow_share(&run->batches.items[reader->next_batch_index], array, error));
        reader->next_batch_index++;
    }
    return WS_OK;
}

ws_status run_read_batch(ArrowArrayStream *stream, ArrowArray *array, ws_error *error) {
    return read_batch(stream->private_data, array, true, error);
}

static int get_next(ArrowArrayStream *stream, ArrowArray *array) {
    Reader *reader = stream->private_data;
    return get_errno(read_batch(reader, array, false, &reader->error));
}

static const char *get_last_error(ArrowArrayStream *stream) {
    Reader *reader = stream->private_data;
    snprintf(reader->message, sizeof reader->message, "[%s] %s", reader->error.error_class,
             reader->error.message);
    return reader->message;
}

static void release_reader(ArrowArrayStream *stream) {
    Reader *reader = stream->private_data;
    stream->release = nullptr;
    run_release(reader->run);
    free(reader);
}

bool run_export_stream(Run *run, ArrowArrayStream *stream) {
    Reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return false;
    reader->run = run;
    run->references++;
    *stream = (ArrowArrayStream){get_schema, get_next, get_last_error, release_reader, reader};
    return true;
}

ws_status run_claim_rows(Run *run, ArrowArrayStream *stream, ws_error *error) {
    if (!run->cursor)
        return run_export_stream(run, stream) ? WS_OK : fail_out_of_memory(error);
    TRY(claim_source(run, error));
    return ws_cursor_export_arrow(run->cursor, stream, error);
}
