/* The binder and the pruner, against a catalog of the test's own and with no code generated. */
#include "binder/statement.h"
#include "functions/registry.h"
#include "harness/unit.h"
#include "optimizer/optimizer.h"
#include "value/zone.h"

static Context cx;
static const char *parameter_text;
static Statement statement;

static void never_fold([[maybe_unused]] void *state, Expr *const *, [[maybe_unused]] int count,
                       [[maybe_unused]] Value *values) {
    ck_abort_msg("Literals need no evaluation.");
}

static bool find_parameter([[maybe_unused]] void *state, const char *,
                           [[maybe_unused]] const char *name, const ws_type **, Value *value) {
    *value = value_bytes(bytes_of(parameter_text));
    return true;
}

static const char *find_view([[maybe_unused]] void *state, const char *name) {
    if (strcmp(name, "odd") == 0)
        return "CREATE TEMP VIEW odd (n) AS SELECT id * 2L FROM range(3)";
    if (strcmp(name, "over_odd") == 0)
        return "CREATE TEMP VIEW over_odd AS SELECT * FROM odd";
    return strcmp(name, "stale") == 0 ? "CREATE TEMP VIEW stale AS SELECT lost" : nullptr;
}

static const ws_table *find_input([[maybe_unused]] void *state, const char *name) {
    static const ws_field fields[] = {
        {"a", TYPE(BIGINT)}, {"b", TYPE(BIGINT)}, {"c", TYPE(BIGINT)}};
    static const ws_type schema = {WS_STRUCT, .depth = 1, .field_count = 3, .fields = fields};
    static const ws_table input = {.schema = &schema};
    return strcmp(name, "t") == 0 ? &input : nullptr;
}

static const ws_table *find_file(void *state, ws_table_location location) {
    return strcmp(location.format, "parquet") == 0 && strcmp(location.path, "a/b.c") == 0
               ? find_input(state, "t")
               : nullptr;
}

static CatalogTables list_tables(void *) {
    static CatalogTable tables[] = {{.name = "odd"}, {.name = "over_odd"}, {.name = "t"}};
    return (CatalogTables){tables, COUNT_OF(tables), COUNT_OF(tables)};
}

static void bind_and_prune(void *sql) {
    static const Settings settings = {.ansi = true, .zone = &zone_utc, .default_partitions = 1};
    static const Catalog catalog = {&settings,      function_families, never_fold,
                                    find_parameter, find_view,         find_input,
                                    find_file,      list_tables,       nullptr};
    statement = statement_bind(&cx, &catalog, bytes_of(sql));
    if (statement.plan)
        statement.plan = optimize_plan(statement.binder, statement.plan);
}

/* What it makes lasts until the next call. */
static ws_status try_bind(const char *sql) {
    context_destroy(&cx);
    context_init(&cx, nullptr);
    return context_try(&cx, bind_and_prune, (void *)sql);
}

static Plan *create_plan(const char *sql) {
    ck_assert_msg(try_bind(sql) == WS_OK, "%s", cx.error.message);
    return statement.plan;
}

static Expr *find_definition(const Plan *plan, int index) {
    return plan->output.items[index]->definition;
}

static const struct {
    const char *sql, *plan;
} plans[] = {
    {"SELECT * FROM parquet.`a/b.c`", "Input [a, b, c]\n"},
    {"SELECT y FROM (SELECT a + b AS x, a - b AS unused, x * x AS y FROM t) WHERE y > x",
     "Project [(x * x) AS y]\n"
     "+- Filter (((a + b) * (a + b)) > (a + b))\n"
     "   +- Input [a, b]\n"},
    {"SELECT c FROM (SELECT * FROM t ORDER BY b DESC LIMIT 2 OFFSET 1)",
     "Project [c]\n"
     "+- Limit count=2 offset=1\n"
     "   +- Sort [b DESC NULLS LAST]\n"
     "      +- Input [b, c]\n"},
    {"SELECT b FROM (SELECT a, b FROM t UNION ALL SELECT id, id FROM range(9, 0, -2, 2))",
     "Union [b]\n"
     ":- Project [b]\n"
     ":  +- Input [b]\n"
     "+- Project [id AS b]\n"
     "   +- Project [id]\n"
     "      +- Range start=9 step=-2 rows=5 partitions=2\n"},
    {"SELECT x FROM (SELECT a + b AS s, explode(array(c)) AS x FROM t) WHERE s > 0L",
     "Generate explode(array(c)) [x]\n"
     "+- Filter ((a + b) > 0)\n"
     "   +- Input [a, b, c]\n"},
};

LOOP_TEST(plans_are_pruned_and_explained, COUNT_OF(plans)) {
    const Plan *plan = create_plan(plans[_i].sql);
    ck_assert_str_eq(plan_explain(&cx, plan, nullptr), plans[_i].plan);
}

TEST(equal_expressions_are_one_node_unless_nondeterministic) {
    const Plan *plan = create_plan("SELECT a + b, (A + t.b) * c, rand(1), rand(1), 0D, -0D FROM t");
    ck_assert_ptr_eq(find_definition(plan, 0), find_definition(plan, 1)->args[0]);
    ck_assert_ptr_ne(find_definition(plan, 2), find_definition(plan, 3));
    ck_assert_ptr_ne(find_definition(plan, 4), find_definition(plan, 5));
}

static const struct {
    const char *sql, *eager;
} eager_columns[] = {
    {"SELECT a + b AS x, rand(1) AS r FROM t", "r"},
    {"SELECT x + c FROM (SELECT a + b AS x, c FROM t)", ""},
    {"SELECT x + x FROM (SELECT a + b AS x FROM t)", "x"},
    {"SELECT a + b AS x, x + c AS y FROM t", "x"},
    {"SELECT * FROM (SELECT id + 1 AS x, x + id AS y FROM range(3)) WHERE y > 0", ""},
    {"SELECT x, explode(array(c)) FROM (SELECT a + b AS x, c FROM t)", "x"},
};

LOOP_TEST(columns_are_eager_where_spark_computes_them_ahead, COUNT_OF(eager_columns)) {
    const Plan *plan = create_plan(eager_columns[_i].sql);
    Buffer names = {.cx = &cx};
    for (; plan; plan = plan_get_input(plan))
        for (int i = 0; i < plan->eager.count; i++)
            buffer_add_text(&names, plan->eager.items[i]->name);
    ck_assert_str_eq(buffer_string(&names), eager_columns[_i].eager);
}

static const struct {
    const char *text, *type;
} parameters[] = {
    {"1000", "int"},           {"-1.5", "decimal(2,1)"},
    {"true", "boolean"},       {"DATE'2024-01-31'", "date"},
    {"NULL", "void"},          {"INTERVAL 3 DAYS", "interval day"},
    {"'1'", "string"},         {"1 + 1", "string"},
    {"1--2", "string"},        {"a", "string"},
    {"it's", "string"},        {"", "string"},
    {"1) UNION (2", "string"},
};

LOOP_TEST(a_parameter_is_one_literal_or_else_a_string, COUNT_OF(parameters)) {
    parameter_text = parameters[_i].text;
    const Expr *value = find_definition(create_plan("SELECT :p FROM t"), 0);
    ck_assert_int_eq(value->kind, EXPR_LITERAL);
    ck_assert_str_eq(type_name(&cx, value->type), parameters[_i].type);
}

TEST(a_view_does_not_see_the_with_queries_around_its_reader) {
    const Plan *plan = create_plan("WITH odd AS (SELECT 'other' AS s) SELECT * FROM over_odd");
    ck_assert_str_eq(plan->output.items[0]->name, "n");
}

TEST(only_unseeded_random_calls_and_the_clock_make_a_statement_unrepeatable) {
    create_plan("SELECT rand(1), DATE '2024-01-01'");
    ck_assert(statement.is_repeatable);
    create_plan("SELECT rand()");
    ck_assert(!statement.is_repeatable);
    create_plan("SELECT DATE 'today'");
    ck_assert(!statement.is_repeatable);
}

static const struct {
    const char *sql, *error_class, *at, *mention;
} failures[] = {
    {"SELECT 1 + idd FROM range(1)", "UNRESOLVED_COLUMN.WITH_SUGGESTION", "idd FROM", "`id`?"},
    {"SELECT nothing FROM t", "UNRESOLVED_COLUMN.WITH_SUGGESTION", "nothing", "`a`, `b`, `c`"},
    {"SELECT 1, lenght('a')", "UNRESOLVED_ROUTINE", "lenght", "`length`?"},
    {"SELECT csv_line(1)", "UNRESOLVED_ROUTINE", "csv_line", "SHOW FUNCTIONS"},
    {"SELECT a, a + true FROM t", "DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES", "+ true", "boolean"},
    {"SELECT sqrt(1, 2)", "WRONG_NUM_ARGS.WITHOUT_SUGGESTION", "sqrt", "(double)"},
    {"SELECT sqrt(true)", "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", "sqrt", "must be double"},
    {"SELECT * FROM stale", "UNRESOLVED_COLUMN.WITHOUT_SUGGESTION", "stale", "`lost`"},
    {"WITH x AS (SELECT 1), x AS (SELECT 2) TABLE x", "DUPLICATED_CTE_NAMES", "x AS (SELECT 2",
     "`x`"},
    {"CREATE TEMP VIEW odd AS SELECT 1", "TEMP_TABLE_OR_VIEW_ALREADY_EXISTS", "odd", "OR REPLACE"},
    {"CREATE OR REPLACE TEMP VIEW odd AS TABLE over_odd", "RECURSIVE_VIEW", "over_odd", "`odd`"},
};

LOOP_TEST(failures_have_a_class_a_position_and_a_hint, COUNT_OF(failures)) {
    ck_assert_int_eq(try_bind(failures[_i].sql), WS_QUERY_ERROR);
    ck_assert_str_eq(cx.error.error_class, failures[_i].error_class);
    ck_assert_int_eq(cx.error.position,
                     strstr(failures[_i].sql, failures[_i].at) - failures[_i].sql);
    ck_assert_msg(strstr(cx.error.message, failures[_i].mention), "%s", cx.error.message);
}

static const char *join_first_column(const Plan *values) {
    Buffer text = {.cx = &cx};
    for (int64_t i = 0; i < values->values.count; i++)
        buffer_format(&text, "%.*s;",
                      BYTES_ARG(values->values.cells[i * values->output.count].bytes));
    return buffer_string(&text);
}

TEST(show_functions_matches_patterns) {
    ck_assert_str_eq(join_first_column(create_plan("SHOW FUNCTIONS LIKE '*SIN*H|sqrt'")),
                     "asinh;sinh;sqrt;");
}

/* This parses every signature too. */
TEST(every_function_can_be_described) {
    Context names;
    context_init(&names, nullptr);
    const Plan *all = create_plan("SHOW FUNCTIONS");
    LIST(const char *) statements = {};
    for (int64_t i = 0; i < all->values.count; i++)
        LIST_ADD(&names, &statements,
                 context_format(&names, "DESCRIBE FUNCTION `%.*s`",
                                BYTES_ARG(all->values.cells[i].bytes)));
    ck_assert_int_gt(statements.count, 200);
    for (int i = 0; i < statements.count; i++) {
        const char *text = join_first_column(create_plan(statements.items[i]));
        ck_assert_msg(strstr(text, ";Signature: ") && strstr(text, ";Example: "), "%s", text);
    }
    context_destroy(&names);
}
