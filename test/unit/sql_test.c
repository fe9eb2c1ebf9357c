/* The lexer and the parser, without the binder. */
#include "harness/unit.h"
#include "sql/print.h"
#include "wholestage/engine.h"

#include <stdlib.h>

typedef struct Parsing {
    Context cx;
    const char *sql;
    Command command;
} Parsing;

static void run_parser(void *state) {
    Parsing *parsing = state;
    parsing->command = parse_command(&parsing->cx, bytes_of(parsing->sql), true);
}

/* The caller destroys the context. */
static ws_status parse(Parsing *parsing, const char *sql) {
    context_init(&parsing->cx, nullptr);
    parsing->sql = sql;
    return context_try(&parsing->cx, run_parser, parsing);
}

static const struct {
    const char *sql, *tree;
} trees[] = {
    {"SELECT a + b * -c - d", "((a + (b * (- c))) - d)"},
    {"SELECT a | b ^ c & d << e + f", "(a | (b ^ (c & (d << (e + f)))))"},
    {"SELECT NOT a = b OR c AND d", "((NOT (a = b)) OR (c AND d))"},
    {"SELECT a || b || c + d", "(concat(concat(a, b), c) + d)"},
    {"SELECT a NOT BETWEEN b AND c AND d", "((NOT between(a, b, c)) AND d)"},
    {"SELECT -a.b[0]::array<array<int>>", "(- CAST(a.b[0] AS ARRAY<ARRAY<INT>>))"},
    {"SELECT CASE a WHEN 1 THEN b END", "CASE WHEN (a = 1) THEN b END"},
    {"SELECT f((x, y) -> x, (x, y))", "f(lambdafunction(x), named_struct(x, x, y, y))"},
    {"SELECT a--1\n-1", "(a - 1)"},
    {"\xEF\xBB\xBFSELECT a -- one\r\n\t+\xC2\xA0 `b\r``` ;\r\n", "(a + b\r`)"},
};

LOOP_TEST(operators_bind_as_in_spark, COUNT_OF(trees)) {
    Parsing parsing;
    ck_assert_int_eq(parse(&parsing, trees[_i].sql), WS_OK);
    Buffer text = {.cx = &parsing.cx};
    print_node(&(NodePrinter){.out = &text}, parsing.command.query->select->items.items[0]);
    ck_assert_str_eq(buffer_string(&text), trees[_i].tree);
    context_destroy(&parsing.cx);
}

static const struct {
    const char *sql, *error_class, *at, *mention;
} failures[] = {
    {"SELECT id + FROM t", "PARSE_SYNTAX_ERROR", "FROM t", "an expression"},
    {"SELECT f(1", "PARSE_SYNTAX_ERROR", "", "')'"},
    {"SELECT 'a", "PARSE_SYNTAX_ERROR", "'a", "never closed"},
    {"SELECT 'a\\", "PARSE_SYNTAX_ERROR", "'a\\", "never closed"},
    {"SELECT \xC3\xA9", "PARSE_SYNTAX_ERROR", "\xC3\xA9", "'\xC3\xA9'"},
    {"SELECT 1, 200Y", "INVALID_NUMERIC_LITERAL_RANGE", "200Y", "tinyint"},
    {"SELECT * FROM a LEFT b", "PARSE_SYNTAX_ERROR", "b", "'JOIN'"},
    {"SELECT * FROM a NATURAL CROSS JOIN b", "INCOMPATIBLE_JOIN_TYPES", "NATURAL CROSS JOIN b",
     "CROSS"},
    {"SELECT f() OVER (ROWS 1 AHEAD)", "PARSE_SYNTAX_ERROR", "AHEAD)", "PRECEDING"},
    {"SELECT 1 GROUP BY CUBE (())", "PARSE_SYNTAX_ERROR", "())", "not empty"},
    {"SELECT 1 GROUP BY CUBE (a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)", "LIMIT_EXCEEDED",
     "", "65536"},
    {"FROM t |> HAVING a", "PARSE_SYNTAX_ERROR", "HAVING a", "pipe operator"},
    {"SELECT 1::variant", "UNSUPPORTED_FEATURE", "variant", "VARIANT"},
    {"CREATE TABLE t AS SELECT 1", "UNSUPPORTED_FEATURE", "TABLE t AS SELECT 1", "-o"},
};

LOOP_TEST(failures_have_a_class_and_a_position, COUNT_OF(failures)) {
    Parsing parsing;
    ck_assert_int_eq(parse(&parsing, failures[_i].sql), WS_QUERY_ERROR);
    const ws_error *error = &parsing.cx.error;
    ck_assert_str_eq(error->error_class, failures[_i].error_class);
    ck_assert_str_eq(failures[_i].sql + error->position, failures[_i].at);
    ck_assert_msg(strstr(error->message, failures[_i].mention), "%s", error->message);
    context_destroy(&parsing.cx);
}

static const struct {
    const char *sql, *name, *value;
} settings[] = {
    {"SET spark.sql.ansi.enabled=false", "spark.sql.ansi.enabled", "false"},
    {"set a.b = America/New_York ; -- why", "a.b", "America/New_York"},
    {"SET `a b` = '+01:00'", "a b", "+01:00"},
    {"SET a = -08:00", "a", "-08:00"},
    {"SET TIME ZONE 'UTC'", "spark.sql.session.timeZone", "UTC"},
};

LOOP_TEST(set_takes_text_as_it_is_written, COUNT_OF(settings)) {
    Parsing parsing;
    ck_assert_int_eq(parse(&parsing, settings[_i].sql), WS_OK);
    ck_assert_int_eq(parsing.command.kind, COMMAND_SET);
    ck_assert_str_eq(parsing.command.name, settings[_i].name);
    ck_assert_str_eq(parsing.command.value, settings[_i].value);
    context_destroy(&parsing.cx);
}

static const struct {
    const char *script, *first;
} scripts[] = {
    {"SELECT 1; SELECT 2", "SELECT 1"},
    {" ;; -- a;\n /* ; /* ; */ ; */ SELECT ';', `;`, '\\';' ;", "SELECT ';', `;`, '\\';' "},
    {"SELECT r'\\'; x", "SELECT r'\\'"},
    {"SELECT 'open; x", "SELECT 'open; x"},
    {"/* open; x", "/* open; x"},
    {"\xEF\xBB\xBF ; -- nothing", nullptr},
    {"", nullptr},
};

LOOP_TEST(scripts_split_at_real_semicolons, COUNT_OF(scripts)) {
    const char *script = scripts[_i].script, *first = scripts[_i].first;
    size_t start, end;
    ck_assert_int_eq(ws_find_statement(script, strlen(script), &start, &end), first != nullptr);
    if (first) {
        ck_assert_uint_eq(end - start, strlen(first));
        ck_assert_mem_eq(script + start, first, end - start);
    }
}

/* Under AddressSanitizer this shows that no rule reads past the end. */
TEST(every_prefix_of_a_statement_parses_or_fails_cleanly) {
    static const char sql[] =
        "WITH t (a) AS (VALUES 1.5e+3BD, X'0a') SELECT /* c */ '\\ud83d\\ude42\\101' \"b\", "
        "INTERVAL -'1 2' DAY TO HOUR, CAST(`a` AS map<int, struct<x: decimal(5, 2)>>), t.* EXCEPT "
        "(a), trim(BOTH 'x' FROM a), count(DISTINCT a) FILTER (WHERE a NOT LIKE 'b' ESCAPE '!') "
        "FROM "
        "t LATERAL VIEW explode(:p) e AS x GROUP BY ALL ORDER BY 1 DESC NULLS LAST LIMIT 1";
    for (size_t size = 1; size < sizeof sql; size++) {
        char *prefix = strndup(sql, size);
        Parsing parsing;
        ws_status status = parse(&parsing, prefix);
        ck_assert(status == WS_OK || (status == WS_QUERY_ERROR && size < sizeof sql - 1));
        ck_assert_int_le(status == WS_OK ? 0 : parsing.cx.error.position, (int)size);
        context_destroy(&parsing.cx);
        free(prefix);
    }
}
