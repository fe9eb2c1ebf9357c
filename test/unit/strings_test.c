/* The string functions through SQL, where Spark has no answer to record: limits and properties. */
#include "base/buffer.h"
#include "fixtures.h"

static const struct {
    const char *expression, *error_class;
} refusals[] = {
    {"repeat('abc', 2000000000)", "VALUE_TOO_LARGE"},
    {"space(2147483647 - n)", "VALUE_TOO_LARGE"},
    {"lpad('a', 2000000000 + n, 'é')", "VALUE_TOO_LARGE"},
    {"rpad(X'00', 2147483647 - n)", "VALUE_TOO_LARGE"},
    {"replace(space(100000 + n), ' ', space(100000))", "VALUE_TOO_LARGE"},
    {"format_string('%2147483647d', n)", "VALUE_TOO_LARGE"},
    {"format_number(1.5, 2147483647 - n)", "VALUE_TOO_LARGE"},
    {"levenshtein(space(100000 + n), space(100000))", "LIMIT_EXCEEDED"},
    {"format_string('%tY', id)", "UNSUPPORTED_FEATURE.FORMAT_SPECIFIER"},
    {"format_string('%s', array(n))", "UNSUPPORTED_FEATURE.FORMAT_SPECIFIER"},
};

LOOP_TEST(what_cannot_be_done_is_refused, COUNT_OF(refusals)) {
    const char *sql =
        context_format(test_context(), "SELECT %s FROM (SELECT id, int(id) AS n FROM range(2))",
                       refusals[_i].expression);
    ck_assert_str_eq(get_query_output(WS_CSV, sql), refusals[_i].error_class);
}

/* Counting in base 4 and base 3 spells every short pattern and text. */
TEST(like_agrees_with_its_regular_expression) {
    ck_assert_str_eq(
        get_query_output(
            WS_CSV,
            "SELECT p, s FROM ("
            "  SELECT translate(substr(conv(id div 243, 10, 4), 2), '0123', 'aé_%') AS p,"
            "         translate(substr(conv(id % 243, 10, 3), 2), '012', 'aé€') AS s"
            "  FROM range(243 * 2048)) "
            "WHERE (s LIKE p) != (s RLIKE '^' || replace(replace(p, '_', '.'), '%', '.*') || '$')"),
        "");
}

TEST(long_texts_take_linear_time) {
    ck_assert_str_eq(
        get_query_output(
            WS_CSV,
            "SELECT s LIKE repeat('%a', 1000) || '%b%', s LIKE '%' || repeat('a_', 30) || 'b%',"
            "       instr(s, repeat('a', 1000) || 'b'), length(trim(repeat('b', 500000) || "
            "'a', s)),"
            "       levenshtein(s, s || 'b', 2), size(split(s, 'a')) "
            "FROM (SELECT repeat('a', int(id)) AS s FROM range(1000000, 1000001))"),
        "false,false,0,0,1,1000001\n");
}

LOOP_TEST(any_number_pattern_works_or_is_refused, 60) {
    static const char *const signs[] = {"#", "#", "0",   "0", ".", ",", "E0",
                                        "E", ";", "\\'", "%", "¤", "-", "\\u0000"};
    uint64_t seed = (uint64_t)_i + 1;
    Buffer pattern = {.cx = test_context()};
    for (uint64_t left = 1 + random_below(&seed, 6); left > 0; left--)
        buffer_add_text(&pattern, signs[random_below(&seed, COUNT_OF(signs))]);
    const char *result = get_query_output(
        WS_CSV, context_format(test_context(),
                               "SELECT x FROM VALUES (0D), (-1e-300D), (9.995D), (1e300D) t(x) "
                               "WHERE format_number(x, '%s') NOT RLIKE '[0-9]'",
                               buffer_string(&pattern)));
    ck_assert_msg(!*result || strcmp(result, "INVALID_FORMAT.UNEXPECTED_TOKEN") == 0,
                  "'%s' gave %s", buffer_string(&pattern), result);
}
