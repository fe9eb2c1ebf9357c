/* CSV and JSON lines, and the agreement of text made in lanes with that made by kernels. */
#include "base/buffer.h"
#include "fixtures.h"
#include "functions/conversion/fields.h"

typedef struct Field {
    const char *sql, *csv, *json;
} Field;

static const Field fields[] = {
    {"id > 0", "true", "true"},
    {"-id", "-1", "-1"},
    {"id / -8", "-0.125", "-0.125"},
    {"id * 1e10", "1.0E10", "1.0E10"},
    {"float(id * double('-inf'))", "-Infinity", "\"-Infinity\""},
    {"id * 0.00000004", "0.00000004", "4E-8"},
    {"date_from_unix_date(int(id))", "1970-01-02", "\"1970-01-02\""},
    {"timestamp_micros(id)", "1970-01-01 00:00:00.000001", "\"1970-01-01T00:00:00.000Z\""},
    {"INTERVAL 1 DAY", "INTERVAL '1' DAY", "\"INTERVAL '1' DAY\""},
    {"''", "\"\"", "\"\""},
    {"' é' || id", " é1", "\" é1\""},
    {"id || ','", "\"1,\"", "\"1,\""},
    {"id || '\"234'", "\"1\"\"234\"", "\"1\\\"234\""},
    {"id || '2345678\\n'", "\"12345678\n\"", "\"12345678\\n\""},
    {"id || '\\r3456789012345678'", "\"1\r3456789012345678\"", "\"1\\r3456789012345678\""},
    {"x''", "\"\"", "\"\""},
    {"x'00FF'", "AP8=", "\"AP8=\""},
    {"array(id, NULL)", "\"[1,null]\"", "[1,null]"},
    {"named_struct('a', NULL, 'b', id)", "\"{\"\"b\"\":1}\"", "{\"b\":1}"},
    {"map(array(id), 2)", "\"{\"\"[1]\"\":2}\"", "{\"[1]\":2}"},
};

/* The field is NULL in the first row. The second iteration pads the record past what lanes take. */
LOOP_TEST(each_type_is_written_in_short_and_long_records, 2 * COUNT_OF(fields)) {
    Context *cx = test_context();
    Field field = fields[_i / 2];
    Buffer columns = {.cx = cx}, commas = {.cx = cx};
    for (int i = 0; i < (_i % 2 ? MAX_FIELDS_IN_LANES : 1); i++) {
        buffer_add_text(&columns, "NULL, ");
        buffer_add_byte(&commas, ',');
    }
    const char *sql = context_format(cx, "SELECT %s if(id = 1, %s, NULL) AS v FROM range(2)",
                                     buffer_string(&columns), field.sql);
    const char *empty = buffer_string(&commas);
    ck_assert_str_eq(get_query_output(WS_CSV, sql),
                     context_format(cx, "%s\n%s%s\n", empty, empty, field.csv));
    ck_assert_str_eq(get_query_output(WS_JSONL, sql),
                     context_format(cx, "{}\n{\"v\":%s}\n", field.json));
}

/* Inside an array, a number is printed by a kernel. From a string, a decimal is rounded by one. */
static const char *const disagreements[] = {
    "'[' || x || ']' != string(array(x))",
    "'[' || float(x) || ']' != string(array(float(x)))",
    "'[' || round(x, 3) || ']' != string(array(round(x, 3)))",
    "CAST(x AS decimal(38,12)) != CAST(string(x) AS decimal(38,12))",
    "CAST(round(x, 3) AS decimal(14,2)) != CAST(string(round(x, 3)) AS decimal(14,2))",
};

LOOP_TEST(lanes_find_the_shortest_digits, COUNT_OF(disagreements)) {
    const char *sql = context_format(
        test_context(),
        "SELECT x FROM (SELECT (1 + rand(1)) * shiftleft(1L, int(id %% 36)) / 2048 AS x "
        "FROM range(500000)) WHERE %s",
        disagreements[_i]);
    ck_assert_str_eq(get_query_output(WS_CSV, sql), "");
}

TEST(to_json_refuses_what_it_cannot_match) {
    static const char *const queries[] = {"SELECT to_json(array(1), map('locale', 'fr'))",
                                          "SELECT to_json(array(map(x'61', 1)))"};
    ws_engine *engine;
    ws_session *session;
    ws_query *query;
    ASSERT_OK(ws_engine_create(nullptr, &engine, &last_error));
    ASSERT_OK(ws_session_create(engine, &session, &last_error));
    for (int i = 0; i < COUNT_OF(queries); i++)
        ASSERT_FAILS(
            ws_prepare(session, queries[i], strlen(queries[i]), WS_ROWS, &query, &last_error),
            "UNSUPPORTED_FEATURE");
    ws_session_free(session);
    ws_engine_free(engine);
}
