/* A cancelled query stops promptly, even in the middle of one row. Latency is measured in the
 * process's CPU time, which a busy machine does not inflate. */
#include "unit/fixtures.h"

#include <pthread.h>
#include <time.h>
#include <unistd.h>

static const char *const slow_queries[] = {
    "SELECT a FROM range(1) LATERAL VIEW explode(sequence(id, 100000)) AS a "
    "LATERAL VIEW explode(sequence(id, 10000000)) AS b WHERE xxhash64(a, b) = 1",
    "SELECT aggregate(sequence(id, 2000000000), id, (sum, x) -> xxhash64(sum, x)) FROM range(1)",
    "SELECT exists(sequence(id, 100000), a -> exists(sequence(id, 10000000), "
    "b -> xxhash64(a, b) = 1)) FROM range(1)",
    "SELECT transform(sequence(id, 100000), a -> aggregate(sequence(a, 9000000), a, (x, y) -> "
    "xxhash64(x, y))) FROM range(9999)",
    "SELECT levenshtein(repeat('a', 40000), repeat('b', 40000 + id)) FROM range(64)",
    "SELECT repeat('a', 50 + id) || '!' RLIKE '^(a+)+$' FROM range(1)",
    "SELECT regexp_count(repeat('ab', 20000000 + id), '[ab]') FROM range(64)",
    "SELECT hash(sequence(timestamp(id), timestamp(9000000000000), INTERVAL 1 DAY)) FROM range(64)",
    "SELECT hash(sort_array(transform(sequence(id, 2000000), x -> hash(x)))) FROM range(64)",
};

static double get_cpu_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

typedef struct Canceller {
    ws_cursor *cursor;
    double cancel_time;
} Canceller;

static void *cancel_after_delay(void *state) {
    Canceller *canceller = state;
    for (double deadline = get_cpu_seconds() + 0.15; get_cpu_seconds() < deadline;)
        usleep(1000);
    ws_cursor_cancel(canceller->cursor);
    canceller->cancel_time = get_cpu_seconds();
    return nullptr;
}

static void check_cancellation(const char *sql, const char *optimize) {
    ws_engine *engine;
    ws_session *session;
    ws_query *query;
    Canceller canceller;
    ASSERT_OK(ws_engine_create(nullptr, &engine, &last_error));
    ASSERT_OK(ws_session_create(engine, &session, &last_error));
    ASSERT_OK(ws_session_set(session, "wholestage.threads", "1", &last_error));
    ASSERT_OK(ws_session_set(session, "wholestage.optimize", optimize, &last_error));
    ASSERT_OK(ws_prepare(session, sql, strlen(sql), WS_COLUMNS, &query, &last_error));
    ASSERT_OK(ws_query_open(query, &canceller.cursor, &last_error));
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, nullptr, cancel_after_delay, &canceller), 0);
    const ws_batch *batch;
    ws_status status;
    do
        status = ws_cursor_next(canceller.cursor, &batch, &last_error);
    while (status == WS_OK && batch);
    double stop_time = get_cpu_seconds();
    pthread_join(thread, nullptr);
    ck_assert_msg(status == WS_CANCELLED, "%s: status %d", sql, status);
    double latency = stop_time - canceller.cancel_time;
    /* One pass over a 40 MB value cannot be interrupted, and can take 0.1 s by itself. */
    ck_assert_msg(latency < (is_sanitized() ? 1 : 0.4), "%s: stopped after %.3f s", sql, latency);
    ws_cursor_free(canceller.cursor);
    ws_query_free(query);
    ws_session_free(session);
    ws_engine_free(engine);
}

LOOP_TEST(cancellation_interrupts_a_long_row, COUNT_OF(slow_queries)) {
    check_cancellation(slow_queries[_i], "false");
    check_cancellation(slow_queries[_i], "true");
}
