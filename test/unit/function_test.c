/* User-defined functions: their results, the rows that they are called on, and their failures. */
#include "unit/fixtures.h"

#include <stdio.h>

static ws_engine *engine;
static ws_session *session;
static atomic_long call_count, row_count, free_count;

/* The sum of its BIGINT arguments, of which NULL counts as -1. It fails on 666, and writes its
 * results from the last to the first. */
static ws_status add_arguments(void *, const ws_batch *arguments, ws_vector *result,
                               ws_error *error) {
    call_count++;
    row_count += arguments->count;
    for (int64_t row = arguments->count - 1; row >= 0; row--) {
        int64_t sum = 0;
        const ws_vector *column;
        for (int i = 0; (column = ws_vector_child(arguments->columns, i)); i++) {
            ws_value value;
            RETURN_IF_FAILED(ws_vector_get(column, row, WS_BIGINT, &value, error));
            sum += value.kind == WS_VOID ? -1 : value.integer;
        }
        if (sum == 666)
            return WS_QUERY_ERROR;
        char text[24];
        snprintf(text, sizeof text, "<%lld>", (long long)sum);
        bool is_string = ws_type_kind(ws_vector_type(result)) == WS_STRING;
        RETURN_IF_FAILED(ws_vector_put(
            result, row, is_string ? ws_string(text) : ws_integer(WS_BIGINT, sum), error));
    }
    return WS_OK;
}

static ws_status return_nothing(void *, const ws_batch *, ws_vector *, ws_error *) {
    return WS_OK;
}

static void count_free(void *) {
    free_count++;
}

static void add_function(const char *name, ws_function function) {
    function.free = count_free;
    ASSERT_OK(ws_session_add_function(session, name, &function, &last_error));
}

static void open_session(const ws_allocator *allocator) {
    ASSERT_OK(ws_engine_create(allocator, &engine, &last_error));
    ASSERT_OK(ws_session_create(engine, &session, &last_error));
    ws_engine_free(engine);
    ASSERT_OK(ws_session_set(session, "wholestage.threads", "3", &last_error));
    add_function("f", (ws_function){TYPE(BIGINT), .call = add_arguments});
    add_function("random_f", (ws_function){TYPE(BIGINT), true, add_arguments});
    add_function("upper", (ws_function){TYPE(STRING), .call = add_arguments});
    add_function("nothing", (ws_function){TYPE(INT), .call = return_nothing});
}

/* The rows as CSV with spaces between them, or the error's class. */
static const char *run_query(const char *sql) {
    static char text[256];
    size_t size = 0;
    ws_query *query;
    ws_cursor *cursor = nullptr;
    ws_status status = ws_prepare(session, sql, strlen(sql), WS_CSV, &query, &last_error);
    if (status == WS_OK)
        status = ws_query_open(query, &cursor, &last_error);
    for (const ws_batch *batch; status == WS_OK &&
                                (status = ws_cursor_next(cursor, &batch, &last_error)) == WS_OK &&
                                batch;)
        for (int64_t i = 0; i < batch->text.size && size + 1 < sizeof text; i++)
            text[size++] = (char)(batch->text.data[i] == '\n' ? ' ' : batch->text.data[i]);
    text[size ? size - 1 : 0] = '\0';
    ws_cursor_free(cursor);
    ws_query_free(query);
    return status == WS_OK ? text : last_error.error_class;
}

static const struct {
    const char *sql, *expected;
    long row_count; /* that the functions are called on, in all */
} cases[] = {
    {"SELECT f(id, 10L), F() FROM range(3)", "10,0 11,0 12,0", 6},
    {"SELECT f(nullif(id, 1)) FROM range(3)", "0 -1 2", 3},
    {"SELECT f(f(id, 1L) * 2) FROM range(2)", "2 4", 4},
    {"SELECT upper(id) || ucase('a') FROM range(2)", "<0>A <1>A", 2},
    {"SELECT f(id), f(id) + 1 FROM range(2)", "0,1 1,2", 2},
    {"SELECT random_f(id), random_f(id) FROM range(2)", "0,0 1,1", 4},
    {"SELECT id + 1 AS a, f(a) AS b, f(b, a) FROM range(2)", "1,1,2 2,2,4", 4},
    {"SELECT id FROM (SELECT id, f(id) FROM range(2))", "0 1", 0},
    {"SELECT if(id = 0, f(id), 7) FROM range(3)", "0 7 7", 3},
    {"SELECT if(f(id) = 0, 0, q) FROM (SELECT id, 6 div id AS q FROM range(3))", "0 6 3", 3},
    {"SELECT id FROM range(10) WHERE f(id) BETWEEN 5 AND 6 AND id > 3", "5 6", 6},
    {"SELECT f(id) FROM range(1000) LIMIT 2 OFFSET 3", "3 4", 2},
    {"SELECT id FROM range(3) ORDER BY f(-id)", "2 1 0", 3},
    {"SELECT explode(array(f(id), 9)) FROM range(2)", "0 9 1 9", 2},
    {"SELECT sum(f(id)) FILTER (WHERE f(id, 1L) > 2) FROM range(4)", "5", 8},
    {"SELECT f(id % 2), f(sum(id)) FROM range(4) GROUP BY f(id % 2) ORDER BY 1", "0,2 1,4", 6},
    {"SELECT id % 2 FROM range(4) GROUP BY 1 HAVING f(max(id)) = 3", "1", 2},
    {"SELECT f(sum(f(id)) OVER (ORDER BY id)) FROM range(3)", "0 1 3", 6},
    {"SELECT a.id FROM range(4) a JOIN range(2) b ON f(a.id) = f(b.id, 2L) ORDER BY 1", "2 3", 6},
    {"SELECT a.id FROM range(4) a JOIN range(4) b ON a.id = b.id AND f(a.id, b.id) = 4", "2", 4},
    {"SELECT b.id FROM range(2) a LEFT JOIN range(2) b ON f(a.id, 1L) = b.id ORDER BY a.id", "1 ",
     2},
    {"SELECT id FROM range(4) WHERE f(id) IN (SELECT id + 3 FROM range(2))", "3", 4},
    {"SELECT transform(array(1), x -> x + f(id)) [0] FROM range(2)", "1 2", 2},
    {"WITH RECURSIVE t(n) AS (SELECT 0L UNION ALL SELECT f(n, 1L) FROM t WHERE n < 2) FROM t",
     "0 1 2", 2},
    {"SELECT f(id) FROM range(660, 670)", "FAILED_EXECUTE_UDF", 10},
    {"SELECT nothing(id) FROM range(2)", "FAILED_EXECUTE_UDF", 0},
    {"SELECT f('a')", "DATATYPE_MISMATCH", 1},
    {"SELECT f(DISTINCT 1L)", "INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX", 0},
    {"SELECT sum(random_f(id)) FROM range(2)",
     "AGGREGATE_FUNCTION_WITH_NONDETERMINISTIC_EXPRESSION", 0},
    {"SELECT transform(array(id), x -> f(x)) FROM range(2)",
     "UNSUPPORTED_FEATURE.LAMBDA_FUNCTION_WITH_PYTHON_UDF", 0},
    {"SELECT * FROM range(2) a LEFT JOIN range(2) b ON f(a.id, b.id) = 1",
     "UNSUPPORTED_FEATURE.PYTHON_UDF_IN_ON_CLAUSE", 0},
};

LOOP_TEST(a_query_calls_a_function_on_the_expected_rows, COUNT_OF(cases)) {
    TestAllocator allocator;
    open_session(test_allocator_init(&allocator));
    row_count = 0;
    ck_assert_str_eq(run_query(cases[_i].sql), cases[_i].expected);
    ck_assert_int_eq(row_count, cases[_i].row_count);
    ws_session_free(session);
    ck_assert_int_eq(allocator.live_blocks, 0);
}

TEST(a_function_is_called_a_batch_at_a_time) {
    open_session(nullptr);
    call_count = 0;
    ck_assert_str_eq(run_query("SELECT sum(f(id)) FROM range(1000, 101000)"), "5099950000");
    ck_assert_int_lt(call_count, 100);
    ws_session_free(session);
}

TEST(a_query_keeps_a_replaced_function_alive) {
    open_session(nullptr);
    free_count = 0;
    ws_query *query;
    ASSERT_OK(ws_prepare(session, "SELECT f()", 10, WS_CSV, &query, &last_error));
    add_function("f", (ws_function){TYPE(STRING), .call = add_arguments});
    ck_assert_str_eq(run_query("SELECT f()"), "<0>");
    ck_assert_int_eq(free_count, 0);
    ws_query_free(query);
    ck_assert_int_eq(free_count, 1);
    ASSERT_FAILS(
        ws_session_add_function(session, "g", &(ws_function){.free = count_free}, &last_error),
        "INVALID_ARGUMENT");
    ck_assert_int_eq(free_count, 2);
    ws_session_free(session);
}

LOOP_TEST(appending_a_vector_keeps_its_values, 50) {
    uint64_t seed = (uint64_t)_i;
    const ws_type *schema = random_schema(&seed);
    ws_vector *source = random_columns(&seed, schema, 11);
    ws_vector *expected = create_vector(schema, 0), *actual = create_vector(schema, 0);
    for (int row = 0; row < 22; row++) {
        ws_value value;
        ASSERT_OK(ws_vector_get(source, row % 11, WS_STRUCT, &value, &last_error));
        ASSERT_OK(ws_vector_append(expected, value, &last_error));
    }
    ASSERT_OK(ws_vector_append_all(actual, source, &last_error));
    ASSERT_OK(ws_vector_append_all(actual, source, &last_error));
    ck_assert_str_eq(format_vector(actual), format_vector(expected));
    ws_vector_free(source);
    ws_vector_free(expected);
    ws_vector_free(actual);
}
