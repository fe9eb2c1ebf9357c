/* Division in lanes takes a different route for each size of operand. Each must agree with C's. */
#include "harness/unit.h"
#include "wholestage/wholestage.h"

#include <inttypes.h>
#include <stdio.h>

/* The query's columns are a dividend, a divisor, their quotient and their remainder. */
static void check_rows(const char *cpu, const char *dividend, const char *divisor) {
    char sql[400];
    int size = snprintf(sql, sizeof sql,
                        "SELECT %s AS a, %s AS b, a div b, a %% b FROM range(25000) WHERE %s <> 0",
                        dividend, divisor, divisor);
    ws_engine *engine;
    ws_session *session;
    ws_query *query;
    ws_cursor *cursor;
    ws_error error;
    ck_assert_int_eq(ws_engine_create(nullptr, &engine, &error), WS_OK);
    ck_assert_int_eq(ws_session_create(engine, &session, &error), WS_OK);
    ck_assert_int_eq(ws_session_set(session, "wholestage.cpu", cpu, &error), WS_OK);
    ck_assert_int_eq(ws_session_set(session, "spark.sql.ansi.enabled", "false", &error), WS_OK);
    ck_assert_msg(ws_prepare(session, sql, (size_t)size, WS_ROWS, &query, &error) == WS_OK, "%s",
                  error.message);
    ck_assert_int_eq(ws_query_open(query, &cursor, &error), WS_OK);
    int64_t rows = 0;
    for (const ws_batch *batch; ws_cursor_next(cursor, &batch, &error) == WS_OK && batch;
         rows += batch->count) {
        for (int64_t i = 0; i < batch->count; i++) {
            const int64_t *row = (const int64_t *)batch->rows.data + 5 * i + 1;
            __extension__ __int128 a = row[0];
            if (row[2] != (int64_t)(a / row[1]) || row[3] != (int64_t)(a % row[1]))
                ck_abort_msg("%s: %" PRId64 " by %" PRId64 " gave %" PRId64 " and %" PRId64, sql,
                             row[0], row[1], row[2], row[3]);
        }
    }
    ck_assert_int_gt(rows, 20000);
    ws_cursor_free(cursor);
    ws_query_free(query);
    ws_session_free(session);
    ws_engine_free(engine);
}

static const char *const dividends[] = {
    "id",
    "id - 12345",
    "xxhash64(id) % 4294967296",
    "xxhash64(id) % 1125899906842624",
    "(shiftright(xxhash64(id), 20) * 49 + id % 3 - 1)", /* at and beside multiples */
    "shiftright(xxhash64(id), int(id % 64))",
    "if(id % 2 = 0, 9223372036854775807 - id div 2 % 3, -9223372036854775808 + id div 2 % 3)",
};

static void check_divisor(const char *divisor) {
    for (size_t i = 0; i < sizeof dividends / sizeof *dividends; i++) {
        check_rows("native", dividends[i], divisor);
#ifdef __x86_64__
        check_rows("x86-64", dividends[i], divisor);
#endif
    }
}

TEST(divides_by_constants) {
    const char *divisors[] = {"-1L",
                              "7L",
                              "-49L",
                              "-1024L",
                              "1000003L",
                              "281474976710655",
                              "9223372036854775807",
                              "-9223372036854775808"};
    for (size_t i = 0; i < sizeof divisors / sizeof *divisors; i++)
        check_divisor(divisors[i]);
}

TEST(divides_by_lanes) {
    check_divisor("id % 19 - 9");
    check_divisor("shiftright(xxhash64(-id), int(id % 61))");
    check_divisor("if(id % 3 = 0, -9223372036854775808, 9223372036854775807 - id % 5)");
}
