/* Queries that read Arrow streams, and that run as one. */
#include "api/cursor.h"
#include "api/session.h"
#include "base/memory.h"
#include "vector/api.h"
#include "vector/vector.h"
#include "wholestage/arrow.h"

#include <errno.h>
#include <stdio.h>

typedef struct ArrowArrayStream ArrowArrayStream;

ws_arrow_options ws_session_get_arrow_options(const ws_session *session) {
    return (ws_arrow_options){session_allocator(session), session->settings.truncates_nanoseconds};
}

ws_status ws_session_add_arrow(ws_session *session, const char *name, ArrowArrayStream *stream,
                               ws_error *error) {
    ws_input input;
    ws_arrow_options options = ws_session_get_arrow_options(session);
    RETURN_IF_FAILED(ws_arrow_input_with_options(stream, &options, &input, error));
    return ws_session_add_input(session, name, &input, error);
}

typedef struct ResultStream {
    ws_cursor *cursor;
    bool owns_cursor;
    ws_error error;
    char message[sizeof(ws_error) + 8];
} ResultStream;

static int get_error_code(ws_status status) {
    static const int codes[] = {[WS_QUERY_ERROR] = EINVAL,
                                [WS_INVALID_ARGUMENT] = EINVAL,
                                [WS_OUT_OF_MEMORY] = ENOMEM,
                                [WS_CANCELLED] = ECANCELED,
                                [WS_INTERNAL_ERROR] = EIO};
    return codes[status];
}

static int get_schema(ArrowArrayStream *stream, struct ArrowSchema *schema) {
    ResultStream *result = stream->private_data;
    const ws_query *query = result->cursor->query;
    return get_error_code(
        ws_arrow_export_schema(query->schema, &query->cx.allocator, schema, &result->error));
}

typedef struct Shrinking {
    Context cx;
    const ws_vector *sparse;
    ws_vector *dense;
} Shrinking;

static void copy_densely(void *state) {
    Shrinking *call = state;
    const ws_vector *sparse = call->sparse;
    call->dense = vector_create(&call->cx, sparse->allocator, sparse->type, sparse->length);
    vector_copy(&call->cx, call->dense, sparse);
}

/* A consumer may keep every batch, and a filter can leave a few rows in buffers sized for
 * thousands. */
static ws_status shrink_if_sparse(ws_vector **columns, ws_error *error) {
    enum { SPARSE = 4 };
    if ((*columns)->length * SPARSE >= (*columns)->capacity)
        return WS_OK;
    Shrinking call = {.sparse = *columns};
    ws_status status = api_run(&call.cx, (*columns)->allocator, copy_densely, &call, error);
    ws_vector_free(*columns);
    *columns = call.dense;
    return status;
}

/* A failure is final, since going on would skip a batch. */
static int get_next(ArrowArrayStream *stream, struct ArrowArray *array) {
    ResultStream *result = stream->private_data;
    ws_vector *columns = nullptr;
    array->release = nullptr;
    ws_status status = result->error.status;
    if (status == WS_OK)
        status = cursor_take_columns(result->cursor, &columns, &result->error);
    if (status == WS_OK && columns)
        status = shrink_if_sparse(&columns, &result->error);
    if (status == WS_OK && columns)
        status = ws_arrow_export(columns, array, &result->error);
    if (status != WS_OK)
        ws_vector_free(columns);
    return get_error_code(status);
}

static const char *get_last_error(ArrowArrayStream *stream) {
    ResultStream *result = stream->private_data;
    if (result->error.status == WS_OK)
        return nullptr;
    (void)snprintf(result->message, sizeof result->message, "[%s] %s", result->error.error_class,
                   result->error.message);
    return result->message;
}

static void release_stream(ArrowArrayStream *stream) {
    ResultStream *result = stream->private_data;
    ws_cursor *owned = result->owns_cursor ? result->cursor : nullptr;
    memory_release(&result->cursor->query->cx.allocator, result);
    ws_cursor_free(owned);
    stream->release = nullptr;
}

ws_status ws_cursor_export_arrow(ws_cursor *cursor, ArrowArrayStream *stream, ws_error *error) {
    stream->release = nullptr;
    if (cursor->query->format != WS_COLUMNS)
        return error_invalid(error, "An Arrow stream needs a query prepared for WS_COLUMNS.");
    ResultStream *result = memory_zeroed(&cursor->query->cx.allocator, sizeof *result);
    if (!result)
        return error_out_of_memory(error);
    result->cursor = cursor;
    *stream = (ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, result};
    return WS_OK;
}

ws_status ws_query_open_arrow(ws_query *query, ArrowArrayStream *stream, ws_error *error) {
    ws_cursor *cursor;
    stream->release = nullptr;
    RETURN_IF_FAILED(ws_query_open(query, &cursor, error));
    ws_status status = ws_cursor_export_arrow(cursor, stream, error);
    if (status == WS_OK)
        ((ResultStream *)stream->private_data)->owns_cursor = true;
    else
        ws_cursor_free(cursor);
    return status;
}

const ws_error *ws_arrow_stream_error(const ArrowArrayStream *stream) {
    return stream->release == release_stream ? &((ResultStream *)stream->private_data)->error
                                             : nullptr;
}
