/* ORDER BY on inputs large enough for every phase of the sort, against sort_array. */
#include "fixtures.h"

/* Each reads `id` and its hash `h`. The first few take different paths in a parallel sort: sorted
 * with many ties, skewed, and compared. */
enum { LARGE_KEY_COUNT = 3, LARGE_ROW_COUNT = 70'000 };
static const char *const keys[] = {
    "id div 68000",
    "if(h % 64 = 0, h, h % 5)",
    "array(nullif(h % 50, 0))",
    "h",
    "nullif(h % 3, 1)",
    "if(h % 9 = 0, double('NaN'), if(h % 9 = 1, -0D, h % 1000 / 7))",
    "CAST(h % 500 AS decimal(38, 0)) * 100000000000000000000BD + h % 3",
    "if(h % 11 = 0, NULL, 'a shared prefix ' || h % 5000)",
    "repeat(char(0), pmod(h, 200)) || if(h % 3 = 0, '', 'é')",
};

static void check_order(const char *key, bool is_descending, int row_count, int limit) {
    Context *cx = test_context();
    const char *input = context_format(cx,
                                       "(SELECT id, %s AS a, h %% 2 = 0 AS b FROM "
                                       "(SELECT id, xxhash64(id) AS h FROM range(%d)))",
                                       key, row_count);
    const char *direction = is_descending ? "DESC" : "ASC";
    const char *sql =
        context_format(cx, "SELECT id FROM %s ORDER BY a %s, b %s LIMIT %s", input, direction,
                       direction, limit < row_count ? context_format(cx, "%d", limit) : "ALL");
    const char *actual = context_format(cx, "%s", get_query_output(WS_CSV, sql));
    const char *expected = get_query_output(
        WS_CSV, context_format(cx,
                               "SELECT abs(s.i) FROM (SELECT explode(slice(sort_array(collect_list("
                               "struct(a, b, %s AS i)), %s), 1, %d)) AS s FROM %s)",
                               is_descending ? "-id" : "id", is_descending ? "false" : "true",
                               limit, input));
    ck_assert_uint_gt(strlen(expected), (size_t)limit);
    ck_assert_msg(strcmp(actual, expected) == 0, "%s", sql);
}

LOOP_TEST(a_parallel_sort_is_ordered_and_stable, LARGE_KEY_COUNT) {
    check_order(keys[_i], _i % 2, LARGE_ROW_COUNT, LARGE_ROW_COUNT);
}

LOOP_TEST(a_sort_is_ordered_and_stable, COUNT_OF(keys)) {
    check_order(keys[_i], !(_i % 2), 2'000, 2'000);
}

LOOP_TEST(a_limit_keeps_the_first_rows_of_the_stable_order, COUNT_OF(keys)) {
    check_order(keys[_i], false, 2'000, 300);
    check_order(keys[_i], true, 2'000, 20);
}

TEST(a_row_past_the_cutoff_still_raises) {
    ck_assert_str_eq(get_query_output(WS_CSV, "SELECT * FROM (SELECT id, 1 / (id - 9000) AS x FROM "
                                              "range(10000)) ORDER BY id LIMIT 1"),
                     "DIVIDE_BY_ZERO");
}
