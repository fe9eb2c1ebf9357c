/* The wholestage command. It uses nothing but the public API. */
#include "connectors.h"
#include "failure.h"
#include "prompt.h"
#include "script.h"
#include "sql_file.h"

#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { RETAINED_READER_BYTES = 32 << 20, RETAINED_WRITER_BYTES = 128 << 20 };

static void apply_assignments(ws_session *session, const Assignments *list,
                              ws_status (*set)(ws_session *, const char *, const char *,
                                               ws_error *)) {
    ws_error error;
    for (int i = 0; i < list->count; i++)
        if (set(session, list->items[i].key, list->items[i].value, &error) != WS_OK)
            exit_with_usage_error("%s", error.message);
}

static ws_status run_text(const Shell *shell, const char *script, size_t size) {
    size_t start, end;
    if (ws_find_statement(script, size, &start, &end))
        return script_run(shell, script, size);
    ws_error error;
    fail(&error, "PARSE_EMPTY_STATEMENT", "There is no statement to run.");
    print_failure(&error, nullptr, 0);
    return error.status;
}

static ws_status run_file(const Shell *shell, const char *path) {
    Text text;
    ws_error error;
    ws_status status = sql_file_read(path, &text, &error);
    if (status == WS_OK)
        status = run_text(shell, text.data, text.size);
    else
        print_failure(&error, text.data, text.size);
    free(text.data);
    return status;
}

/* Each split or row group frees its buffers. By default, malloc would return them to the kernel,
 * and the next would fault them in again. */
static void retain_freed_memory(int byte_count) {
    static int retained_bytes;
    retained_bytes = byte_count > retained_bytes ? byte_count : retained_bytes;
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_TRIM_THRESHOLD, retained_bytes);
}

static ws_status resolve_table(void *options, const ws_table_location *location, ws_table *table,
                               ws_error *error) {
    retain_freed_memory(RETAINED_READER_BYTES);
    return connectors_resolve_table(options, location, table, error);
}

static ws_status run_input(Shell *shell) {
    const Options *options = shell->options;
    apply_assignments(shell->session, &options->settings, ws_session_set);
    apply_assignments(shell->session, &options->parameters, ws_session_bind_text);
    ConnectorOptions connector_options = {shell->engine, options->row_schema};
    ws_session_resolve_tables(shell->session, resolve_table, &connector_options);
    ws_session_handle_inserts(shell->session, script_handle_insert, shell);
    if (options->sql)
        return run_text(shell, options->sql, strlen(options->sql));
    if (options->sql_path)
        return run_file(shell, options->sql_path);
    prompt_run(shell);
    return WS_OK;
}

static ws_status run_traced(Shell *shell) {
    Trace trace;
    ws_error error;
    if (trace_open(&trace, shell->options->trace_path, &error) == WS_OK) {
        shell->trace = &trace;
        ws_status status = run_input(shell);
        shell->trace = nullptr;
        if (trace_close(&trace, &error) == WS_OK)
            return status;
    }
    print_failure(&error, nullptr, 0);
    return error.status;
}

int main(int argc, char **argv) {
    setlinebuf(stderr);
    signal(SIGPIPE, SIG_IGN); /* these two arrive as failed writes instead */
    signal(SIGXFSZ, SIG_IGN);
    /* Arrow then allocates with malloc, which mallopt tunes. */
    setenv("ARROW_DEFAULT_MEMORY_POOL", "system", true);
    Options options;
    options_parse(&options, argc, argv);
    /* Any thread may encode a whole row group. With a malloc arena for each thread, each would
     * retain that much memory, so usage would grow during a long run. */
    if (options.files.format->kind == FILE_PARQUET) {
        mallopt(M_ARENA_MAX, 1);
        retain_freed_memory(RETAINED_WRITER_BYTES);
    }
    Shell shell = {.options = &options, .max_rows = options.max_rows};
    ws_error error;
    ws_status status = ws_engine_create(nullptr, &shell.engine, &error);
    if (status == WS_OK &&
        (status = ws_session_create(shell.engine, &shell.session, &error)) == WS_OK)
        status = options.trace_path ? run_traced(&shell) : run_input(&shell);
    else
        print_failure(&error, nullptr, 0);
    ws_session_free(shell.session);
    ws_engine_free(shell.engine);
    options_free(&options);
    return status == WS_OK || status == WS_CANCELLED ? EXIT_SUCCESS : EXIT_FAILURE;
}
