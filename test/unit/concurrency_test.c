/* Threads prepare, run, cancel and free at once on one engine. It is meant for ThreadSanitizer, and
 * checks the answers in any build. */
#include "unit/fixtures.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>

enum { THREADS = 4, ROUNDS = 30 };

/* Each %s is a filter that keeps every row, and can make the code differ from round to round. */
static const char *const statements[] = {
    "SELECT id, hex(id) FROM range(90000) WHERE %s AND id %% 9 = 0",
    "SELECT regexp_extract(string(id), '(\\\\d)\\\\1'), rand(7) FROM range(0, 40000, 1, 3) WHERE "
    "%s",
    "SELECT from_utc_timestamp(timestamp_seconds(id * 9999), elt(id %% 3 + 1, 'Asia/Tokyo', "
    "'America/Lima', '+02:30')) FROM range(30000) WHERE %s",
    "SELECT id %% 999 AS k, max(string(id)), count(DISTINCT id %% 7) FROM range(90000) WHERE %s "
    "GROUP BY k ORDER BY k",
    "SELECT explode(array(id, -id)) AS x FROM range(90000) WHERE %s ORDER BY x LIMIT 99",
    "SELECT id FROM range(9000000000000) WHERE %s LIMIT 70000",
    "SELECT n %% 7 FROM (SELECT id * id * id AS n FROM range(90000) WHERE %s LIMIT 80000)",
    "SELECT 1 div (id - 80000) FROM range(200000) WHERE %s",
    "SELECT id FROM range(50000) WHERE %s UNION ALL SELECT * FROM VALUES (1), (2)",
};

enum { STATEMENTS = COUNT_OF(statements) };

typedef struct Outcome {
    ws_status status;
    uint64_t digest;
} Outcome;

typedef struct Shared {
    ws_engine *engine;
    ws_query *queries[STATEMENTS];
    pthread_barrier_t has_opened; /* the last cursors, after which the handles above are freed */
} Shared;

typedef struct Client {
    pthread_t thread;
    Shared *shared;
    uint64_t seed;
    Outcome outcomes[STATEMENTS];
    bool has_run[STATEMENTS];
} Client;

static ws_query *prepare(ws_engine *engine, int statement, int variant) {
    char filter[32], sql[300];
    (void)snprintf(filter, sizeof filter, "xxhash64(id) <> %d", variant);
    int size = snprintf(sql, sizeof sql, statements[statement], filter);
    ws_session *session;
    ws_query *query;
    ASSERT_OK(ws_session_create(engine, &session, &last_error));
    ASSERT_OK(ws_session_set(session, "wholestage.threads", variant % 4 ? "3" : "1", &last_error));
    ASSERT_OK(ws_prepare(session, sql, (size_t)size, WS_CSV, &query, &last_error));
    ws_session_free(session);
    return query;
}

static ws_cursor *open_cursor(ws_query *query) {
    ws_cursor *cursor;
    ASSERT_OK(ws_query_open(query, &cursor, &last_error));
    return cursor;
}

static Outcome read_batches(ws_cursor *cursor, int64_t max_batch_count) {
    Outcome outcome = {};
    const ws_batch *batch;
    while (max_batch_count-- && !(outcome.status = ws_cursor_next(cursor, &batch, &last_error)) &&
           batch)
        for (int64_t i = 0; i < batch->text.size; i++)
            outcome.digest = outcome.digest * 31 + batch->text.data[i];
    return outcome;
}

static void assert_same(Outcome a, Outcome b) {
    ck_assert_int_eq(a.status, b.status);
    ck_assert_uint_eq(a.digest, b.digest);
}

static void record_outcome(Client *client, int statement, Outcome outcome) {
    if (client->has_run[statement])
        assert_same(client->outcomes[statement], outcome);
    client->outcomes[statement] = outcome;
    client->has_run[statement] = true;
}

static void *cancel_soon(void *cursor) {
    for (int i = 0; i < 100 && ws_cursor_progress(cursor) == 0; i++)
        sched_yield();
    ws_cursor_cancel(cursor);
    return nullptr;
}

static Outcome read_while_cancelling(ws_cursor *cursor) {
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, nullptr, cancel_soon, cursor), 0);
    Outcome outcome = read_batches(cursor, INT64_MAX);
    pthread_join(thread, nullptr);
    return outcome;
}

static void run_round(Client *client) {
    enum { FINISH, CANCEL, ABANDON, ENDINGS };
    Shared *shared = client->shared;
    int statement = (int)random_below(&client->seed, STATEMENTS);
    ws_query *own = random_below(&client->seed, 2)
                        ? prepare(shared->engine, statement, (int)random_below(&client->seed, 4))
                        : nullptr;
    ws_cursor *cursor = open_cursor(own ? own : shared->queries[statement]);
    ws_query_free(own);
    if (random_below(&client->seed, 8) == 0)
        ws_engine_clear_cache(shared->engine);

    uint64_t ending = random_below(&client->seed, ENDINGS);
    Outcome outcome = ending == CANCEL ? read_while_cancelling(cursor)
                                       : read_batches(cursor, ending == FINISH ? INT64_MAX : 1);
    if (ending == FINISH || (ending == CANCEL && outcome.status != WS_CANCELLED))
        record_outcome(client, statement, outcome);
    ws_cursor_free(cursor);
}

static void *use_engine(void *state) {
    Client *client = state;
    for (int i = 0; i < ROUNDS; i++)
        run_round(client);
    ws_cursor *last = open_cursor(client->shared->queries[0]);
    pthread_barrier_wait(&client->shared->has_opened);
    record_outcome(client, 0, read_batches(last, INT64_MAX));
    ws_cursor_free(last);
    return nullptr;
}

/* It runs last, so that the threads race to fill whatever the process caches. */
static void check_against_one_thread(const Client *clients) {
    ws_engine *engine;
    ASSERT_OK(ws_engine_create(nullptr, &engine, &last_error));
    for (int statement = 0; statement < STATEMENTS; statement++) {
        ws_query *query = prepare(engine, statement, 0);
        ws_cursor *cursor = open_cursor(query);
        Outcome expected = read_batches(cursor, INT64_MAX);
        for (int i = 0; i < THREADS; i++)
            if (clients[i].has_run[statement])
                assert_same(clients[i].outcomes[statement], expected);
        ws_cursor_free(cursor);
        ws_query_free(query);
    }
    ws_engine_free(engine);
}

TEST(threads_prepare_run_cancel_and_free_at_once) {
    Shared shared;
    ASSERT_OK(ws_engine_create(nullptr, &shared.engine, &last_error));
    for (int i = 0; i < STATEMENTS; i++)
        shared.queries[i] = prepare(shared.engine, i, 1);
    pthread_barrier_init(&shared.has_opened, nullptr, THREADS + 1);
    Client clients[THREADS];
    for (int i = 0; i < THREADS; i++) {
        clients[i] = (Client){.shared = &shared, .seed = (uint64_t)i + 1};
        ck_assert_int_eq(pthread_create(&clients[i].thread, nullptr, use_engine, &clients[i]), 0);
    }
    pthread_barrier_wait(&shared.has_opened);
    ws_engine_free(shared.engine);
    for (int i = 0; i < STATEMENTS; i++)
        ws_query_free(shared.queries[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(clients[i].thread, nullptr);
    pthread_barrier_destroy(&shared.has_opened);
    check_against_one_thread(clients);
}

static void *use_own_engine(void *outcome) {
    ws_engine *engine;
    ASSERT_OK(ws_engine_create(nullptr, &engine, &last_error));
    ws_query *query = prepare(engine, 2, 1);
    ws_cursor *cursor = open_cursor(query);
    ws_engine_free(engine);
    ws_query_free(query);
    *(Outcome *)outcome = read_batches(cursor, INT64_MAX);
    ws_cursor_free(cursor);
    return nullptr;
}

TEST(the_first_engines_of_a_process_start_at_once) {
    pthread_t threads[THREADS];
    Outcome outcomes[THREADS];
    for (int i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], nullptr, use_own_engine, &outcomes[i]), 0);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], nullptr);
        assert_same(outcomes[i], (Outcome){WS_OK, outcomes[0].digest});
    }
}
