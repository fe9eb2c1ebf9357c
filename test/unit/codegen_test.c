/* What generated code leaves out. Answers cannot show that, so these read the IR. */
#include "unit/fixtures.h"

#include <stdio.h>
#include <unistd.h>

static const char *get_listing(const char *key, const char *value, const char *query) {
    ws_engine *engine;
    ws_session *session;
    ws_query *prepared;
    ws_cursor *cursor;
    const ws_batch *batch;
    const char *sql = context_format(test_context(), "EXPLAIN CODEGEN %s", query);
    ASSERT_OK(ws_engine_create(nullptr, &engine, &last_error));
    ASSERT_OK(ws_session_create(engine, &session, &last_error));
    ASSERT_OK(ws_session_set(session, "wholestage.optimize", "true", &last_error));
    ASSERT_OK(ws_session_set(session, key, value, &last_error));
    ASSERT_OK(ws_prepare(session, sql, strlen(sql), WS_CSV, &prepared, &last_error));
    ASSERT_OK(ws_query_open(prepared, &cursor, &last_error));
    ASSERT_OK(ws_cursor_next(cursor, &batch, &last_error));
    const char *text = context_string(test_context(), batch->text);
    ws_cursor_free(cursor);
    ws_query_free(prepared);
    ws_session_free(session);
    ws_engine_free(engine);
    return text;
}

static const char *get_columns_ir(const char *query) {
    return get_listing("wholestage.sink", "columns", query);
}

static int count_occurrences(const char *text, const char *part) {
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

TEST(a_row_of_id_is_a_loop_and_its_stores) {
    const char *ir = get_listing("wholestage.sink", "rows", "SELECT id FROM range(1000000)");
    ck_assert_int_eq(count_occurrences(ir, "br i1"), 1);
    ck_assert_int_eq(count_occurrences(ir, "store <"), 2);
    ck_assert_int_eq(count_occurrences(ir, " select "), 0);
    ck_assert_int_eq(count_occurrences(ir, "call void"), 0);
}

TEST(bounds_remove_checks) {
    const char *query = "SELECT id * 31 + 7, 100 div (id + 1), int(id % 9) FROM range(1000000)";
    ck_assert_int_eq(count_occurrences(get_columns_ir(query), "call void @frame_fail"), 0);
    const char *unbounded = get_listing("wholestage.rangeAnalysis", "false", query);
    ck_assert_int_ge(count_occurrences(unbounded, "call void @frame_fail"), 4);
}

TEST(stacked_projections_are_one_loop) {
    const char *ir = get_columns_ir("WITH t AS (SELECT id + 1 AS a FROM range(99)) "
                                    "SELECT b * 2 FROM (SELECT a % 7 AS b FROM t WHERE a > 3)");
    ck_assert_int_eq(count_occurrences(ir, "define void"), 1);
}

TEST(a_common_subexpression_runs_once) {
    const char *ir =
        get_columns_ir("SELECT crc32(string(id)) + 1, crc32(string(id)) * 2 FROM range(99)");
    ck_assert_int_eq(count_occurrences(ir, "call i64 @frame_call_kernel"), 1);
}

TEST(a_pick_from_a_list_calls_nothing) {
    const char *ir =
        get_columns_ir("SELECT element_at(array('web', 'app'), int(id % 2) + 1) FROM range(99)");
    ck_assert_int_eq(
        count_occurrences(ir, "@frame_call_kernel") + count_occurrences(ir, "@frame_fail"), 0);
}

TEST(perf_learns_the_names_of_stages) {
    const char *path = context_format(test_context(), "/tmp/perf-%d.map", getpid());
    (void)remove(path);
    get_listing("wholestage.perfMap", "true", "SELECT 1");
    FILE *map = fopen(path, "r");
    ck_assert_ptr_nonnull(map);
    char line[100] = "";
    ck_assert_ptr_nonnull(fgets(line, sizeof line, map));
    (void)fclose(map);
    (void)remove(path);
    ck_assert_ptr_nonnull(strstr(line, " stage0.pass0\n"));
}
