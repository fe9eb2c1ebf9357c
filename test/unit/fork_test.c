/* A host may fork while other threads compile and run queries. */
#include "unit/fixtures.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREAD_COUNT = 2, FORK_COUNT = 25, CHILD_TIMEOUT_SECONDS = 60 };

typedef struct Host {
    ws_engine *engine;
    atomic_int next_variant; /* makes each query miss the code cache */
    atomic_bool is_stopping;
} Host;

static ws_query *prepare_query(Host *host, const char *row_count) {
    char sql[200];
    int size = snprintf(sql, sizeof sql,
                        "SELECT id FROM range(%s) WHERE xxhash64(id) <> %d AND id RLIKE '^[0-9]+$'",
                        row_count, host->next_variant++);
    ws_session *session;
    ws_query *query = nullptr;
    if (ws_session_create(host->engine, &session, nullptr) != WS_OK)
        return nullptr;
    bool is_prepared = ws_session_set(session, "wholestage.threads", "2", nullptr) == WS_OK &&
                       ws_session_set(session, "wholestage.optimize", "true", nullptr) == WS_OK &&
                       ws_prepare(session, sql, (size_t)size, WS_COLUMNS, &query, nullptr) == WS_OK;
    ws_session_free(session);
    return is_prepared ? query : nullptr;
}

/* Returns -1 on failure. Check's assertions take a lock, so the threads and children use none. */
static int64_t count_rows(ws_query *query) {
    ws_cursor *cursor;
    if (!query || ws_query_open(query, &cursor, nullptr) != WS_OK)
        return -1;
    int64_t count = 0;
    const ws_batch *batch;
    while (ws_cursor_next(cursor, &batch, nullptr) == WS_OK && batch)
        count += batch->count;
    ws_cursor_free(cursor);
    return count;
}

static bool run_new_query(Host *host) {
    ws_query *query = prepare_query(host, "50000");
    bool is_correct = count_rows(query) == 50000;
    ws_query_free(query);
    return is_correct;
}

static void *run_queries(void *state) {
    Host *host = state;
    while (!host->is_stopping)
        if (!run_new_query(host))
            return state;
    return nullptr;
}

[[noreturn]] static void run_child(Host *host, ws_query *inherited_query,
                                   ws_cursor *inherited_cursor) {
    alarm(CHILD_TIMEOUT_SECONDS);
    const ws_batch *batch;
    bool is_refused = ws_cursor_next(inherited_cursor, &batch, nullptr) == WS_INVALID_ARGUMENT;
    ws_cursor_free(inherited_cursor);
    _exit(is_refused && count_rows(inherited_query) == 50000 && run_new_query(host) ? 0 : 1);
}

TEST(a_child_frees_inherited_cursors_and_runs_queries) {
    if (is_sanitized()) /* their runtimes do not support threads in the child of a threaded process
                         */
        return;
    Host host = {};
    ASSERT_OK(ws_engine_create(nullptr, &host.engine, &last_error));
    ws_query *endless = prepare_query(&host, "9000000000000"),
             *finite = prepare_query(&host, "50000");
    ws_cursor *cursor;
    const ws_batch *batch;
    ASSERT_OK(ws_query_open(endless, &cursor, &last_error));
    ASSERT_OK(ws_cursor_next(cursor, &batch, &last_error));
    pthread_t threads[THREAD_COUNT];
    for (int i = 0; i < THREAD_COUNT; i++)
        ck_assert_int_eq(pthread_create(&threads[i], nullptr, run_queries, &host), 0);

    for (int i = 0; i < FORK_COUNT; i++) {
        pid_t child = fork();
        if (child == 0)
            run_child(&host, finite, cursor);
        int status;
        ck_assert_int_eq(waitpid(child, &status, 0), child);
        ck_assert_int_eq(status, 0);
    }

    host.is_stopping = true;
    for (int i = 0; i < THREAD_COUNT; i++) {
        void *failure;
        pthread_join(threads[i], &failure);
        ck_assert_ptr_null(failure);
    }
    ASSERT_OK(ws_cursor_next(cursor, &batch, &last_error));
    ws_cursor_free(cursor);
    ws_query_free(finite);
    ws_query_free(endless);
    ws_engine_free(host.engine);
}
