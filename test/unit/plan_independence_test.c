/* Expressions whose value in Spark depends on the plan have one value here, over any source. */
#include "fixtures.h"

typedef struct ExpressionCase {
    const char *expression; /* over the column x */
    const char *input;
    const char *expected;
} ExpressionCase;

static const ExpressionCase cases[] = {
    {"int(x)", "0.99999999999999999", "0\n"},
    {"smallint(x)", "-0.999999999999999999", "0\n"},
    {"int(x + 0)", "-5.99999999999999999999", "-5\n"},
    {"tinyint(x)", "127.99999999999999999999", "127\n"},
    {"try_cast(x AS tinyint)", "-128.99999999999999999999", "-128\n"},
    {"try_cast(x AS int)", "2147483647.99999999", "2147483647\n"},
    {"try_cast(x AS int)", "2147483648.00000001", "\n"},
    {"int(x)", "1000000000.99999995", "1000000000\n"},
    {"lower(upper(x))", "'Straße'", "strasse\n"},
    {"upper(lower(x))", "'ẞ'", "SS\n"},
    {"bigint(double(float(x)))", "16777217L", "16777216\n"},
    {"float(x) = x + 0D", "16777219L", "false\n"},
};

/* Each defines x as the input. */
static const char *const sources[][2] = {
    {"(SELECT ", " AS x)"},
    {"VALUES (", ") t(x)"},
    {"(SELECT if(id = 0, ", ", NULL) AS x FROM range(1))"},
    {"(SELECT if(id = 0, ", ", NULL) AS x FROM range(1) ORDER BY x)"},
    {"(SELECT if(id = 0, ", ", NULL) AS x FROM range(2) ORDER BY x NULLS LAST LIMIT 1)"},
    {"(SELECT max(if(id = 0, ", ", NULL)) AS x FROM range(2))"},
};

LOOP_TEST(the_value_is_the_same_over_every_source, COUNT_OF(cases)) {
    for (int i = 0; i < COUNT_OF(sources); i++) {
        const char *sql =
            context_format(test_context(), "SELECT %s FROM %s%s%s", cases[_i].expression,
                           sources[i][0], cases[_i].input, sources[i][1]);
        const char *actual = get_query_output(WS_CSV, sql);
        ck_assert_msg(strcmp(actual, cases[_i].expected) == 0, "%s gave %s", sql, actual);
    }
}
