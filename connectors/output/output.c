/* Chooses how a request's rows reach their destination: a stream, one file or a directory. */
#include "output/output.h"

#include "errors.h"
#include "output/part_directory.h"
#include "output/regroup.h"
#include "output/writer.h"
#include "uri.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Single files */

bool output_is_in_place(const char *path) {
    struct stat file;
    return path_find_descriptor(path) >= 0 ||
           (stat(path, &file) == 0 && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode));
}

/* Reopening an inherited descriptor by its path would lose its offset and O_APPEND. */
static ws_status write_in_place(const Writer *writer, const char *path, ws_error *error) {
    int inherited = path_find_descriptor(path);
    int descriptor = inherited >= 0 ? dup(inherited) : open(path, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_system(error, "write", path);
    return writer_write_file(writer, descriptor, false, path, error);
}

static ws_status write_staged_file(const Writer *writer, Staging *staging, int descriptor,
                                   ws_error *error) {
    output_control_set_staging(writer->task->control, staging);
    ws_status status = writer_write_file(writer, descriptor, true, staging->path, error);
    output_control_set_staging(writer->task->control, nullptr);
    return status;
}

static ws_status write_single_file(const Writer *writer, ws_error *error) {
    const WriteTask *task = writer->task;
    Staging staging;
    int descriptor;
    TRY(staging_begin_file(&staging, task->path, task->request->mode == SAVE_OVERWRITE, &descriptor,
                           error));
    return staging_end(&staging, write_staged_file(writer, &staging, descriptor, error), error);
}

/* Parts */

/* Other processes may be writing the directory's other parts, so only the file is staged. */
static ws_status write_single_part(const Writer *writer, const Job *job, ws_error *error) {
    Path path;
    if (!path_join(&path, job->directory, job_format_part_name(job, writer->slice).text))
        return fail_system(error, "create", job->directory);
    TRY(job_check_directory(job, error));
    Staging staging;
    int descriptor;
    TRY(staging_begin_file(&staging, path.text, job->overwrite, &descriptor, error));
    ws_status status = write_staged_file(writer, &staging, descriptor, error);
    return job_end_part(job, &staging, status, error);
}

typedef struct SlicedOutput {
    Writer writer;
    const Job *job;
    const Staging *staging;
} SlicedOutput;

static ws_status write_slice(void *state, int, int64_t slice, ws_error *error) {
    const SlicedOutput *output = state;
    Writer writer = output->writer;
    writer.slice = (int)slice;
    FileName name = job_format_part_name(output->job, writer.slice);
    return writer_write_staged(&writer, output->staging, name.text, error);
}

static ws_status write_slices(const Writer *writer, const Job *job, const Staging *staging,
                              ws_error *error) {
    SlicedOutput output = {*writer, job, staging};
    int thread_count =
        writer->thread_count < job->part_count ? writer->thread_count : job->part_count;
    output.writer.thread_count /= thread_count;
    output.writer.slice_count = job->part_count;
    output.writer.weight /= job->part_count;
    return write_files_in_parallel(writer->task->control, job->part_count, thread_count,
                                   write_slice, &output, error);
}

/* Directories */

static bool needs_regrouping(const WriteTask *task) {
    const OutputRequest *request = task->request;
    return request->partition_column_count ||
           (request->part_count && !ws_query_is_sliceable(task->query));
}

static ws_status fill_directory(WriteTask *task, const Writer *writer, const Job *job,
                                const Staging *staging, ws_error *error) {
    const OutputRequest *request = task->request;
    if (request->follows_spark)
        TRY(staging_create_marker(staging, SUCCESS_MARKER, error));
    if (request->part_count)
        TRY(job_stage_marker(job, staging, error));
    if (needs_regrouping(task))
        return write_regrouped(task, job, staging, error);
    if (request->part_count)
        return write_slices(writer, job, staging, error);
    return writer_write_staged(writer, staging, job_format_part_name(job, 0).text, error);
}

static ws_status write_directory(WriteTask *task, const Writer *writer, const Job *job,
                                 ws_error *error) {
    Staging staging;
    TRY(task->request->mode == SAVE_APPEND
            ? staging_begin_append(&staging, job->directory, error)
            : staging_begin_directory(&staging, job->directory, job->overwrite, error));
    output_control_set_staging(task->control, &staging);
    ws_status status = fill_directory(task, writer, job, &staging, error);
    output_control_set_staging(task->control, nullptr);
    return staging_end(&staging, status, error);
}

/* Tasks */

/* Rows that are regrouped are buffered as UnsafeRows. Whether parts need that is known only once
 * the query is planned. */
static ws_status prepare_query(WriteTask *task, ws_error *error) {
    const OutputRequest *request = task->request;
    if (request->partition_column_count || (request->part_count && !request->writes_one_part)) {
        TRY(ws_prepare(task->session, task->sql, task->size, WS_ROWS, &task->query, error));
        if (needs_regrouping(task))
            return WS_OK;
        ws_query_free(task->query);
    }
    return writer_prepare_query(task, task->session, task->sql, task->size, &task->query, error);
}

ws_status write_task_prepare(WriteTask *task, ws_session *session, const char *sql, size_t size,
                             const OutputRequest *request, ws_error *error) {
    *task = (WriteTask){.request = request,
                        .path = request->path ? uri_skip_file_scheme(request->path) : nullptr,
                        .session = session,
                        .sql = sql,
                        .size = size,
                        .thread_count = ws_session_get_thread_count(session),
                        .control = request->control ? request->control : &task->own_control,
                        .own_control = {.lock = PTHREAD_MUTEX_INITIALIZER}};
    if (task->path && uri_has_authority(task->path))
        return fail(error, "UNSUPPORTED_FEATURE.OUTPUT",
                    "Cannot write %s: only the local file system is supported.", task->path);
    TRY(file_options_resolve(request, &task->options, error));
    return prepare_query(task, error);
}

ws_status write_task_run(WriteTask *task, ws_error *error) {
    const OutputRequest *request = task->request;
    const char *path = task->path;
    if (ws_type_field_count(ws_query_schema(task->query)) == 0)
        return fail(error, "UNSUPPORTED_FEATURE.OUTPUT", "The statement has no columns to write.");
    if (request->mode == SAVE_IGNORE && path && directory_get_entry_type(AT_FDCWD, path))
        return WS_OK;
    Writer writer = {task, task->query, .thread_count = task->thread_count, .weight = 1};
    if (request->writes_one_part) {
        const char *reason = ws_query_why_indivisible(task->query);
        if (reason)
            return fail(error, "UNSUPPORTED_FEATURE.PART",
                        "Parts from separate runs would not add up to this query's result: %s. "
                        "Without --part, one run writes them all.",
                        reason);
        writer.slice = request->part;
        writer.slice_count = request->part_count;
    }
    if (!needs_regrouping(task))
        TRY(writer_accept_schema(task, ws_query_schema(task->query), error));
    Job job = {path, task->options.part_extension, request->part_count, request->fingerprint,
               .overwrite = request->mode == SAVE_OVERWRITE};
    if (!path)
        return writer_write_stream(&writer, request->stream, "standard output", error);
    if (request->writes_one_part)
        return write_single_part(&writer, &job, error);
    if (task->options.is_directory)
        return write_directory(task, &writer, &job, error);
    return output_is_in_place(path) ? write_in_place(&writer, path, error)
                                    : write_single_file(&writer, error);
}

void write_task_destroy(WriteTask *task) {
    ws_query_free(task->query);
    free(task->header);
}

ws_status output_write_query(ws_session *session, const char *sql, size_t size,
                             const OutputRequest *request, ws_error *error) {
    WriteTask task;
    ws_status status = write_task_prepare(&task, session, sql, size, request, error);
    if (status == WS_OK)
        status = write_task_run(&task, error);
    write_task_destroy(&task);
    return status;
}

ws_status output_handle_insert(void *control, ws_session *session, const ws_insert *insert,
                               ws_error *error) {
    OutputRequest request = {.path = insert->path,
                             .format = insert->format,
                             .mode = SAVE_OVERWRITE,
                             .follows_spark = true,
                             .options = insert->options,
                             .option_count = insert->option_count,
                             .partition_columns = insert->partition_columns,
                             .partition_column_count = insert->partition_column_count,
                             .control = control};
    return output_write_query(session, insert->sql, insert->size, &request, error);
}
