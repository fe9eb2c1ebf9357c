#include "script.h"

#include "bench.h"
#include "display.h"
#include "failure.h"
#include "fingerprint.h"
#include "output/task.h"
#include "progress.h"
#include "terminal.h"
#include "watch.h"
#include "wholestage/vector.h"

#include <unistd.h>

/* On a terminal, a table shows all the rows that its statement asks for, up to this many. */
enum { MAX_STATED_ROWS = 10000 };

typedef struct Statement {
    ws_bytes script; /* the whole text that contains it */
    const char *sql;
    size_t size;
    bool is_last;
} Statement;

static SignalPolicy choose_signal_policy(const Shell *shell, bool is_staged) {
    return (SignalPolicy){.cancels_on_interrupt = shell->is_interactive,
                          .discards_output = is_staged,
                          .session = shell->session};
}

/* Reports */

static ws_status print_only_string(ws_cursor *cursor, ws_error *error) {
    const ws_batch *batch;
    TRY(ws_cursor_next(cursor, &batch, error));
    ws_value report;
    TRY(ws_vector_get(ws_vector_child(batch->columns, 0), 0, WS_STRING, &report, error));
    ws_bytes text = report.bytes;
    progress_hide();
    display(stdout, text.data, (size_t)text.size, DISPLAY_PARAGRAPH);
    if (text.size > 0 && text.data[text.size - 1] != '\n')
        putchar('\n');
    return WS_OK;
}

/* Prepares the statement again for WS_COLUMNS, because the output's format would quote the text. */
static ws_status print_report(const Shell *shell, Statement statement, ws_error *error) {
    ws_query *query;
    TRY(ws_prepare(shell->session, statement.sql, statement.size, WS_COLUMNS, &query, error));
    ControlledCursor controlled = {.weight = 1};
    ws_status status = ws_query_open(query, &controlled.cursor, error);
    if (status == WS_OK) {
        watch_start(choose_signal_policy(shell, false));
        output_control_add_cursor(watch_get_control(), &controlled);
        status = print_only_string(controlled.cursor, error);
        output_control_remove_cursor(watch_get_control(), &controlled);
        watch_stop();
    }
    ws_cursor_free(controlled.cursor);
    ws_query_free(query);
    return status;
}

/* Results */

static TableOptions choose_table_options(const Shell *shell, const ws_query *query,
                                         bool to_terminal) {
    TableOptions table = {DEFAULT_TABLE_ROWS, to_terminal ? terminal_get_width() : 0};
    int64_t stated_row_count = ws_query_get_stated_row_count(query);
    if (shell->max_rows != DEFAULT_MAX_ROWS)
        table.max_row_count = shell->max_rows;
    else if (to_terminal && stated_row_count >= 0)
        table.max_row_count =
            stated_row_count < MAX_STATED_ROWS ? stated_row_count : MAX_STATED_ROWS;
    return table;
}

static ws_status write_result(const Shell *shell, Statement statement, OutputRequest *request,
                              WriteTask *task, ws_error *error) {
    bool to_terminal = !request->path && isatty(STDOUT_FILENO);
    request->stream = to_terminal ? terminal_open_stream() : stdout;
    if (request->part_count)
        request->fingerprint = compute_job_fingerprint(shell->options, statement.script);
    task->options.table = choose_table_options(shell, task->query, to_terminal);
    watch_start(choose_signal_policy(shell, task->path && !output_is_in_place(task->path)));
    ws_status status = write_task_run(task, error);
    watch_stop();
    if (to_terminal)
        fclose(request->stream);
    return status;
}

ws_status script_handle_insert(void *shell, ws_session *session, const ws_insert *insert,
                               ws_error *error) {
    watch_start(choose_signal_policy(shell, true));
    ws_status status = output_handle_insert(watch_get_control(), session, insert, error);
    watch_stop();
    return status;
}

/* Statements */

static ws_status run_prepared(const Shell *shell, Statement statement, OutputRequest *request,
                              WriteTask *task, ws_error *error) {
    const Format *format = task->options.format;
    bool is_report = ws_query_is_report(task->query);
    bool has_result = !is_report && ws_type_field_count(ws_query_schema(task->query)) > 0;
    bool takes_one_result = request->path || (has_result && !format->is_text);
    if (takes_one_result && has_result != statement.is_last) {
        fail(error, "UNSUPPORTED_FEATURE.OUTPUT",
             "%s holds one result, so the last statement, and no other, must return rows.",
             request->path ? request->path : format->name);
        error->position = 0;
        return error->status;
    }
    if (is_report)
        return print_report(shell, statement, error);
    if (!has_result)
        return WS_OK;
    return shell->options->bench ? bench_query(shell, statement.sql, statement.size, error)
                                 : write_result(shell, statement, request, task, error);
}

static ws_status run_statement(const Shell *shell, Statement statement, ws_error *error) {
    double start = get_monotonic_seconds();
    OutputRequest request = shell->options->output;
    request.control = watch_get_control();
    WriteTask task;
    if (shell->is_interactive) /* preparing may load a cached table */
        watch_start(choose_signal_policy(shell, false));
    ws_status status =
        write_task_prepare(&task, shell->session, statement.sql, statement.size, &request, error);
    watch_stop();
    if (status == WS_OK)
        status = run_prepared(shell, statement, &request, &task, error);
    write_task_destroy(&task);
    ws_session_advance_seed(shell->session);
    TRY(status);
    if (fflush(stdout) != 0)
        return fail_system(error, "write", "standard output");
    if (shell->is_interactive)
        fprintf(stderr, "Time: %.3f s\n", get_monotonic_seconds() - start);
    return WS_OK;
}

ws_status script_run(const Shell *shell, const char *script, size_t size) {
    size_t done = 0, start, end;
    for (bool found = ws_find_statement(script, size, &start, &end); found;) {
        Statement statement = {.script = {(const uint8_t *)script, (int64_t)size},
                               .sql = script + done + start,
                               .size = end - start};
        done += end;
        found = ws_find_statement(script + done, size - done, &start, &end);
        statement.is_last = !found;
        ws_error error;
        ws_status status = run_statement(shell, statement, &error);
        if (status == WS_OK)
            continue;
        if (error.position != WS_NO_POSITION)
            error.position += (int32_t)(statement.sql - script);
        if (status != WS_CANCELLED)
            print_failure(&error, script, size);
        return status;
    }
    return WS_OK;
}
