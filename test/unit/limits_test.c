/* Statements at the limits of docs/limits.md run, and those past them are refused, with a gigabyte
 * of address space and on a thread with a megabyte of stack. */
#include "base/buffer.h"
#include "base/thread.h"
#include "sql/syntax.h"
#include "unit/fixtures.h"

#include <sys/resource.h>

/* `start`, then `opening` many times, `middle`, `closing` as many times, and `end`. In any of them
 * @ stands for the number of the repeat, and # for the next number. */
typedef struct Shape {
    int repeats;
    const char *start, *opening, *middle, *closing, *end;
    const char *expected;     /* as CSV, or the error's class; NULL for LIMIT_EXCEEDED */
    const char *memory_limit; /* NULL for 64m */
} Shape;

static const Shape shapes[] = {
    {990, "SELECT ", "(", "1", ")", "", "1\n"},
    {990, "SELECT ", "abs(", "id", ")", " FROM range(1, 2)", "1\n"},
    {990, "", "SELECT * FROM (", "SELECT 1", ")", "", "1\n"},
    {9990, "SELECT ", "id + ", "id FROM range(1, 2)", "", "", "9991\n"},
    {20000, "SELECT id IN (", "@, ", "-1) FROM range(19999, 20001)", "", "", "true\nfalse\n"},
    {2000, "SELECT CASE id ", "WHEN @ THEN # ", "END FROM range(1999, 2000)", "", "", "2000\n"},
    {5000, "SELECT ", "", "c@ FROM (SELECT id AS c0", ", c@ + 1 AS c#", " FROM range(1))",
     "5000\n"},
    {2000, "WITH t0 AS (SELECT id FROM range(1))", ", t# AS (SELECT id + 1 AS id FROM t@)",
     " TABLE t@", "", "", "2000\n"},
    {60, "SELECT ", "", "c@ FROM (SELECT id AS c0", ", if(id > @, c@, -c@) AS c#",
     " FROM range(1, 2)) WHERE c0 > 0", "-1\n"},
    {MAX_SQL_SIZE / 16 - 1, "SELECT 1", "                ", "", "", "", "1\n"},
    {MAX_EXPRESSIONS - 10, "SELECT size(array(", "1,", "1))", "", "", "999991\n"},
    {MAX_COLUMNS - 1, "SELECT c FROM (SELECT ", "@, ", "id AS c FROM range(1))", "", "", "0\n"},
    {WS_MAX_TYPE_DEPTH - 1, "SELECT length(string(", "array(", "id", ")", ")) FROM range(1)",
     "399\n"},
    {WS_MAX_TYPE_DEPTH - 1, "SELECT count(DISTINCT ", "struct(", "id", ")", ") FROM range(2)",
     "2\n"},
    {100, "SELECT count(*) FROM range(1)", " LATERAL VIEW explode(array(id)) AS c@", "", "", "",
     "1\n"},
    {1000, "SELECT count(*) FROM (SELECT 1", " UNION ALL SELECT 1", ")", "", "", "1001\n"},
    {60, "SELECT string(id) RLIKE '", "(", "0", ")", "' FROM range(1)", "true\n"},
    {32, "SELECT date_format(timestamp(id), '", "[", "y", "]", "') FROM range(1)", "1970\n"},
    {.start = "SELECT regexp_count(repeat('ab', 200000 + id), '^(a|b)*$') FROM range(1)",
     .expected = "1\n"},
    {.start = "SELECT regexp_extract(repeat('a', 23 + id) || '!7', '^(?:(?:a+)+$|a+!(.))') FROM "
              "range(1)",
     .expected = "7\n"},
    {.start = "SELECT length(repeat('x', 100000000 + id) || uuid()) FROM range(1)",
     .expected = "100000036\n",
     .memory_limit = "600m"},
    {199, "WITH t0 AS (SELECT id FROM range(1))", ", t# AS (SELECT DISTINCT id FROM t@)",
     " TABLE t@", "", "", "0\n"},
    {199, "WITH t0 AS (SELECT id FROM range(1))", ", t# AS (TABLE t@ ORDER BY id LIMIT 5)",
     " TABLE t@", "", "", "0\n"},

    {200, "WITH t0 AS (SELECT id FROM range(1))", ", t# AS (SELECT DISTINCT id FROM t@)",
     " TABLE t@", "", "", nullptr},
    {5000, "WITH t0 AS (SELECT 1)", ", t# AS (TABLE t@ UNION ALL SELECT 1 LIMIT 5)", " TABLE t@",
     "", "", nullptr},
    {101, "SELECT count(*) FROM range(1)", " LATERAL VIEW explode(array(id)) AS c@", "", "", "",
     nullptr},
    {61, "SELECT string(id) RLIKE '", "(", "0", ")", "' FROM range(1)", nullptr},
    {33, "SELECT date_format(timestamp(id), '", "[", "y", "]", "') FROM range(1)", nullptr},
    {.start = "SELECT rank() OVER w FROM range(1) WINDOW w AS (ORDER BY rank() OVER w)"},
    {.start = "SELECT rank() OVER w FROM range(1) WINDOW w AS (ORDER BY (SELECT rank() OVER w))"},
    {.start = "SELECT 'a' RLIKE repeat('.', 65537 + id) FROM range(1)"},
    {.start = "SELECT date_format(now(), repeat('-', 65537 + id)) FROM range(1)"},
    {.start = "SELECT repeat('a', 50 + id) || '!' RLIKE '^(a+)+$' FROM range(1)"},
    {.start = "SELECT levenshtein(repeat('a', 50000), repeat('b', 50000 + id)) FROM range(1)"},
    {.start = "SELECT repeat('abc', 1000000000 + id) FROM range(1)", .expected = "VALUE_TOO_LARGE"},
    {.start = "SELECT sequence(id, 3000000000) FROM range(1)",
     .expected = "COLLECTION_SIZE_LIMIT_EXCEEDED.PARAMETER"},
    {.start = "SELECT id FROM range(9000000000) ORDER BY -id", .expected = "SPILL_FAILED"},
    {.start = "SELECT DISTINCT xxhash64(id) FROM range(9000000000)", .expected = "SPILL_FAILED"},
    {100000, "SELECT ", "(", "1", ")", "", nullptr},
    {100000, "SELECT ", "- ", "id", "", "", nullptr},
    {100000, "SELECT ", "NOT ", "true", "", "", nullptr},
    {100000, "SELECT ", "position(", "1", ")", "", nullptr},
    {100000, "SELECT NULL::", "array<", "int", ">", "", nullptr},
    {100000, "SELECT * FROM ", "(", "t", ")", "", nullptr},
    {MAX_EXPRESSION_DEPTH + 1, "SELECT ", "1 + ", "1", "", "", nullptr},
    {MAX_COLUMNS, "SELECT ", "@, ", "1", "", "", nullptr},
    {MAX_EXPRESSIONS, "SELECT array(", "1,", "1)", "", "", nullptr},
    {MAX_SQL_SIZE / 16, "SELECT 1", "                ", "", "", "", nullptr},
    {WS_MAX_TYPE_DEPTH + 1, "SELECT ", "array(", "1", ")", "", nullptr},
    {60, "WITH t0 AS (SELECT 1)", ", t# AS (TABLE t@ UNION ALL TABLE t@)", " TABLE t@", "", "",
     nullptr},
    {60, "WITH t0 AS (SELECT 1)", ", t# AS (SELECT *, * FROM t@)", " TABLE t@", "", "", nullptr},
};

static void add_numbered(Buffer *sql, const char *text, int number) {
    for (; text && *text; text++) {
        if (*text == '@' || *text == '#')
            buffer_format(sql, "%d", number + (*text == '#'));
        else
            buffer_add_byte(sql, *text);
    }
}

static Bytes format_statement(Context *cx, const Shape *shape) {
    Buffer sql = {.cx = cx};
    buffer_add_text(&sql, shape->start);
    for (int i = 0; i < shape->repeats; i++)
        add_numbered(&sql, shape->opening, i);
    add_numbered(&sql, shape->middle, shape->repeats);
    for (int i = 0; i < shape->repeats; i++)
        add_numbered(&sql, shape->closing, i);
    add_numbered(&sql, shape->end, shape->repeats);
    return buffer_bytes(&sql);
}

/* The rows, or the class of the error. */
static const char *run(Context *cx, ws_session *session, Bytes sql) {
    ws_query *query;
    ws_cursor *cursor = nullptr;
    const ws_batch *batch;
    Buffer text = {.cx = cx};
    bool failed = ws_prepare(session, (const char *)sql.data, (size_t)sql.size, WS_CSV, &query,
                             &last_error) ||
                  ws_query_open(query, &cursor, &last_error);
    while (!failed && !(failed = ws_cursor_next(cursor, &batch, &last_error)) && batch)
        buffer_add(&text, batch->text);
    ws_cursor_free(cursor);
    ws_query_free(query);
    return failed ? last_error.error_class : buffer_string(&text);
}

static void *check_shape(void *state) {
    const Shape *shape = state;
    Context cx;
    context_init(&cx, nullptr);
    ws_engine *engine;
    ws_session *session;
    ASSERT_OK(ws_engine_create(nullptr, &engine, &last_error));
    ASSERT_OK(ws_session_create(engine, &session, &last_error));
    ASSERT_OK(ws_session_set(session, "wholestage.threads", "2", &last_error));
    ASSERT_OK(ws_session_set(session, "wholestage.memoryLimit",
                             shape->memory_limit ? shape->memory_limit : "64m", &last_error));
    ASSERT_OK(ws_session_set(session, "wholestage.maxSpillSize", "16m", &last_error));
    const char *actual = run(&cx, session, format_statement(&cx, shape));
    ck_assert_msg(strcmp(actual, shape->expected ? shape->expected : "LIMIT_EXCEEDED") == 0,
                  "%.200s %s", actual, last_error.message);
    ws_session_free(session);
    ws_engine_free(engine);
    context_destroy(&cx);
    return nullptr;
}

/* A sanitizer reserves terabytes and widens frames, so under one the caps are off. */
LOOP_TEST(a_large_statement_runs_or_is_refused, COUNT_OF(shapes)) {
    struct rlimit before;
    ck_assert_int_eq(getrlimit(RLIMIT_AS, &before), 0);
    if (!is_sanitized())
        ck_assert_int_eq(setrlimit(RLIMIT_AS, &(struct rlimit){1 << 30, before.rlim_max}), 0);
    pthread_t thread;
    size_t stack_size = is_sanitized() ? WORKER_STACK_SIZE : 1 << 20;
    ck_assert(thread_start(&thread, stack_size, check_shape, (void *)&shapes[_i]));
    pthread_join(thread, nullptr);
    ck_assert_int_eq(setrlimit(RLIMIT_AS, &before), 0);
}
