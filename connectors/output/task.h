/* output_write_query in steps, for a caller that inspects the query before it is written:
 *
 *     write_task_prepare, [write_task_run], write_task_destroy */
#pragma once

#include "output/control.h"
#include "output/file_options.h"

typedef struct WriteTask {
    const OutputRequest *request;
    const char *path; /* the request's, without a file: scheme; NULL for a stream */
    FileOptions options;
    ws_session *session;
    const char *sql;
    size_t size;
    ws_query *query;
    int thread_count;
    OutputControl *control, own_control;
    char *header; /* the first line of each CSV file, or NULL */
    size_t header_size;
} WriteTask;

/* Borrows its arguments. A statement that returns no rows takes effect here. Destroy the task even
 * after a failure. */
ws_status write_task_prepare(WriteTask *task, ws_session *session, const char *sql, size_t size,
                             const OutputRequest *request, ws_error *error);
ws_status write_task_run(WriteTask *task, ws_error *error);
void write_task_destroy(WriteTask *task);

/* Whether `path` is an inherited descriptor such as /dev/stdout, a device or a named pipe, which
 * is written in place. */
bool output_is_in_place(const char *path);
