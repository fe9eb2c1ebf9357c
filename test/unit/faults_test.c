/* Fails each allocation in turn, once and from then on. Every run must give the right answer or
 * WS_OUT_OF_MEMORY, and leave nothing behind. */
#include "unit/fixtures.h"

typedef enum InputPath {
    BY_CURSOR,
    BY_COLD_CURSOR, /* with an empty code cache */
    FROM_ARROW,     /* `t` is an Arrow stream of the table below */
    FROM_COLUMNS,   /* an evaluator gets the table's batches as `t` */
    FROM_ROWS,
} InputPath;

typedef struct Scenario {
    InputPath input_path;
    ws_format format;
    const char *threads, *sql;
    bool spills;
} Scenario;

static const char table_sql[] =
    "SELECT id, repeat('ab', id % 40) AS s, sequence(0, id % 9) AS a, map(id, string(id)) AS m, "
    "struct(id * 1.5 AS d, make_interval(id) AS i) AS r, id * id * id * id * 99 AS big "
    "FROM range(1500)";

static const Scenario scenarios[] = {
    {BY_COLD_CURSOR, WS_ROWS, "1", "SELECT id + length(upper('é')) FROM range(9)"},
    {BY_CURSOR, WS_CSV, "1",
     "SELECT upper(repeat('é', id)), sha2(string(id), 256), base64(binary(repeat('x', id))), "
     "format_string('%9.2e %s', id / 3, id), format_number(id, 2), levenshtein(repeat('a', id), "
     "'ab'), translate(string(id), '12', 'é') FROM range(300)"},
    {BY_CURSOR, WS_ROWS, "1",
     "SELECT regexp_replace(s, '(?<x>a+)(\\\\d)', '${x}-'), s RLIKE 'a{' || id % 3 || '}', "
     "split(s, '\\\\d|\\\\Ga'), regexp_count(repeat('ab', 9000), '^(a|b)*$' || left(s, 0)) "
     "FROM (SELECT id, repeat('a', id * 50) || id AS s FROM range(6))"},
    {BY_CURSOR, WS_JSONL, "1",
     "SELECT from_utc_timestamp(t, elt(id % 2 + 1, 'Asia/Tokyo', '+03:00')), "
     "date_format(t, elt(id % 2 + 1, 'EEEE zzzz', 'yyyy-MM')), to_timestamp(string(t)) "
     "FROM (SELECT id, timestamp_seconds(id * 99999) AS t FROM range(400))"},
    {BY_CURSOR, WS_ROWS, "1",
     "SELECT transform(a, x -> filter(a, y -> y < x)), aggregate(a, '', (s, x) -> s || x), "
     "array_sort(a, (x, y) -> int(y - x)), array_distinct(a || a), to_json(map_from_arrays(a, a)) "
     "FROM (SELECT sequence(0, id) AS a FROM range(40))"},
    {BY_CURSOR, WS_CSV, "1",
     "SELECT id, x, uuid() < 'z', rand(1) FROM range(150) LATERAL VIEW explode(sequence(0, id)) AS "
     "x"},
    {BY_CURSOR, WS_ROWS, "1",
     "SELECT string(id % 900) AS k, sum(id * 1.5), max(repeat('x', id % 70)), count(DISTINCT id), "
     "first(array(id)) FROM range(5000) GROUP BY k ORDER BY k"},
    {BY_CURSOR, WS_CSV, "3",
     "SELECT id % 3000 AS k, count(*), min(string(id)) FROM range(70000) GROUP BY k ORDER BY k"},
    {BY_CURSOR, WS_ROWS, "3",
     "SELECT DISTINCT array(id % 700) AS a, string(id % 7) FROM range(20000) ORDER BY a"},
    {BY_CURSOR, WS_ROWS, "2", "SELECT string(id) AS s FROM range(90000) ORDER BY s DESC LIMIT 50"},
    {BY_CURSOR, WS_CSV, "3", "SELECT id, hex(id) FROM range(400000) WHERE id % 50 = 0"},
    {BY_CURSOR, WS_CSV, "2",
     "WITH w AS (SELECT * FROM VALUES (1, array('a' || :p)), (2, NULL)) "
     "(TABLE w UNION ALL SELECT id, array(s) FROM v) LIMIT 900 OFFSET 1"},
    {BY_CURSOR, WS_CSV, "1", "EXPLAIN SELECT id, count(*) FROM v GROUP BY id"},
    {BY_CURSOR, WS_CSV, "2",
     "SELECT a.id, b.s, c.s FROM range(9000) a JOIN v b ON a.id % 2000 = b.id LEFT JOIN v c ON b.s "
     "|| 0 = c.s AND c.id < a.id"},
    {BY_CURSOR, WS_ROWS, "1",
     "SELECT * FROM v FULL JOIN range(900, 1100) r USING (id) WHERE id NOT IN (SELECT id * 3 FROM "
     "v) ORDER BY id"},
    {BY_CURSOR, WS_CSV, "1",
     "WITH RECURSIVE r(n, s) AS (SELECT 1, 'a' UNION ALL SELECT n + 1, r.s || v.s FROM r JOIN v ON "
     "n = v.id WHERE n < 4) SELECT * FROM r"},
    {BY_CURSOR, WS_CSV, "1",
     "SELECT k, collect_list(s), count(DISTINCT s), rank() OVER (ORDER BY k) FROM (SELECT a.id % 3 "
     "AS k, b.s FROM range(9) a RIGHT JOIN v b ON a.id = b.id WHERE b.id < 12) GROUP BY k",
     .spills = true},
    {FROM_ARROW, WS_ROWS, "1", "SELECT * FROM t"},
    {FROM_ARROW, WS_JSONL, "3", "SELECT a, max(s), sum(r.d) FROM t GROUP BY a ORDER BY a"},
    {FROM_COLUMNS, WS_ROWS, "1", "SELECT *, upper(s) FROM t WHERE id % 3 > 0"},
    {FROM_COLUMNS, WS_ROWS, "1", "SELECT id + 1, big % 7 FROM t"},
    {FROM_ARROW, WS_ROWS, "3", "SELECT id + 1, big % 7 FROM t"},
    {FROM_ROWS, WS_CSV, "1", "SELECT explode(a), m[id], r.d FROM t"},
};

/* One run, and what it has to free. */
typedef struct Attempt {
    const Scenario *scenario;
    ws_session *session;
    ws_query *table, *query;
    ws_cursor *cursor;
    ws_evaluator *evaluator;
    uint64_t digest;
    ws_error error;
} Attempt;

static void add_to_digest(Attempt *attempt, const ws_batch *batch) {
    Bytes bytes = attempt->scenario->format == WS_ROWS ? (Bytes){batch->rows.data, batch->rows.size}
                                                       : batch->text;
    for (int64_t i = 0; i < bytes.size; i++)
        attempt->digest = attempt->digest * 31 + bytes.data[i];
}

static ws_status prepare(Attempt *attempt, const char *sql, ws_format format, ws_query **query) {
    return ws_prepare(attempt->session, sql, strlen(sql), format, query, &attempt->error);
}

/* From here on, functions return whether they failed. */

static bool start_session(Attempt *attempt, ws_engine *engine) {
    const char *view = "CREATE TEMP VIEW v AS SELECT id, string(id) AS s FROM range(1000)";
    ws_error *error = &attempt->error;
    ws_query *command = nullptr;
    bool failed =
        ws_session_create(engine, &attempt->session, error) ||
        ws_session_set(attempt->session, "wholestage.threads", attempt->scenario->threads, error) ||
        ws_session_set(attempt->session, "spark.sql.session.timeZone", "Europe/Paris", error) ||
        ws_session_set(attempt->session, "wholestage.optimize",
                       attempt->scenario->input_path == BY_COLD_CURSOR ? "switch" : "auto",
                       error) ||
        ws_session_set(attempt->session, "wholestage.spillThreshold",
                       attempt->scenario->spills ? "1" : "1t", error) ||
        ws_session_bind_text(attempt->session, "p", "text", error) ||
        prepare(attempt, view, WS_ROWS, &command);
    ws_query_free(command);
    return failed;
}

static bool add_table(Attempt *attempt) {
    InputPath input_path = attempt->scenario->input_path;
    ws_format format = input_path == FROM_ROWS ? WS_ROWS : WS_COLUMNS;
    if (prepare(attempt, table_sql, format, &attempt->table))
        return true;
    struct ArrowArrayStream stream;
    if (input_path == FROM_ARROW)
        return ws_query_open_arrow(attempt->table, &stream, &attempt->error) ||
               ws_session_add_arrow(attempt->session, "t", &stream, &attempt->error);
    ws_input input = {.schema = ws_query_schema(attempt->table), .format = format};
    return ws_session_add_input(attempt->session, "t", &input, &attempt->error);
}

/* An evaluator must be fit for use after a failure, so each batch gets a second try. */
static bool evaluate(Attempt *attempt, const ws_batch **batch) {
    const ws_batch *input = *batch;
    return ws_evaluate(attempt->evaluator, input, batch, nullptr) &&
           ws_evaluate(attempt->evaluator, input, batch, &attempt->error);
}

static bool read_result(Attempt *attempt) {
    bool is_pushed = attempt->scenario->input_path >= FROM_COLUMNS;
    ws_error *error = &attempt->error;
    if ((is_pushed && ws_evaluator_create(attempt->query, &attempt->evaluator, error)) ||
        ws_query_open(is_pushed ? attempt->table : attempt->query, &attempt->cursor, error))
        return true;
    for (const ws_batch *batch; !ws_cursor_next(attempt->cursor, &batch, error);) {
        if (!batch)
            return false;
        if (is_pushed && evaluate(attempt, &batch))
            break;
        add_to_digest(attempt, batch);
    }
    return true;
}

static Attempt run(ws_engine *engine, const Scenario *scenario) {
    Attempt attempt = {.scenario = scenario};
    bool failed = start_session(&attempt, engine) ||
                  (scenario->input_path >= FROM_ARROW && add_table(&attempt)) ||
                  prepare(&attempt, scenario->sql, scenario->format, &attempt.query) ||
                  read_result(&attempt);
    ck_assert(failed == (attempt.error.status != WS_OK));
    ws_evaluator_free(attempt.evaluator);
    ws_cursor_free(attempt.cursor);
    ws_query_free(attempt.query);
    ws_query_free(attempt.table);
    ws_session_free(attempt.session);
    if (scenario->input_path == BY_COLD_CURSOR)
        ws_engine_clear_cache(engine);
    return attempt;
}

LOOP_TEST(every_allocation_may_fail, 2 * COUNT_OF(scenarios)) {
    const Scenario *scenario = &scenarios[_i / 2];
    TestAllocator faults;
    ws_engine *engine;
    ASSERT_OK(ws_engine_create(test_allocator_init(&faults), &engine, &last_error));
    Attempt expected = run(engine, scenario);
    ck_assert_msg(expected.error.status == WS_OK && expected.digest, "%s", expected.error.message);

    faults.keeps_failing = _i % 2;
    for (faults.failing_call = 1; faults.calls >= faults.failing_call - 1; faults.failing_call++) {
        faults.calls = 0;
        Attempt attempt = run(engine, scenario);
        ws_status status = attempt.error.status;
        ck_assert_msg(status == WS_OK ? attempt.digest == expected.digest
                                      : status == WS_OUT_OF_MEMORY,
                      "call %ld: %s", faults.failing_call,
                      status == WS_OK ? "a wrong answer" : attempt.error.message);
    }
    /* Until now the engine has kept threads and code, as many as timing made it need. */
    ws_engine_free(engine);
    ck_assert_int_eq(faults.live_blocks, 0);
}
