/* The plan that each rule of the optimizer makes, and that disabling the rule changes that plan. */
#include "binder/binder.h"
#include "functions/registry.h"
#include "optimizer/optimizer.h"
#include "unit/fixtures.h"
#include "value/zone.h"

#include <inttypes.h>

/* The tables */

static const ws_field fact_fields[] = {
    {"f_day", TYPE(INT)}, {"f_item", TYPE(INT)}, {"f_price", TYPE(INT)}, {"f_note", TYPE(STRING)}};
static const ws_field item_fields[] = {{"i_id", TYPE(INT)}, {"i_kind", TYPE(INT)}};
static const ws_field day_fields[] = {{"d_id", TYPE(INT)}, {"d_year", TYPE(INT)}};
static const ws_field stream_fields[] = {{"s_a", TYPE(INT)}, {"s_b", TYPE(INT)}};

#define SCHEMA(array)                                                                              \
    &(const ws_type){WS_STRUCT, .depth = 1, .field_count = COUNT_OF(array), .fields = (array)}
#define UP_TO(limit) {.has_bounds = true, .min = 1, .max = (limit)}

static const ws_table tables[] = {
    {SCHEMA(fact_fields), .label = "fact", .row_count = 1000000,
     .statistics =
         (const ws_column_statistics[]){
             UP_TO(1000), UP_TO(10000), UP_TO(100), {.null_fraction = 0.75}}},
    {SCHEMA(item_fields), .label = "item", .row_count = 10000,
     .statistics = (const ws_column_statistics[]){UP_TO(10000), UP_TO(100)}},
    {SCHEMA(day_fields), .label = "day", .row_count = 1000,
     .statistics = (const ws_column_statistics[]){UP_TO(1000), UP_TO(10)}},
    {SCHEMA(stream_fields), .label = "stream", .row_count = -1, .is_single_pass = true},
};

static const ws_table *find_table(void *, const char *name) {
    for (int i = 0; i < COUNT_OF(tables); i++)
        if (strcmp(name, tables[i].label) == 0)
            return &tables[i];
    return nullptr;
}

static const char *find_no_view(void *, const char *) {
    return nullptr;
}

static void refuse_to_fold(void *, Expr *const *, int, Value *) {
    ck_abort_msg("The query has a constant that is not a literal.");
}

typedef struct Planning {
    const char *sql, *disabled_rule;
    const Plan *plan;
} Planning;

static void bind_and_optimize(void *state) {
    Planning *planning = state;
    Settings settings = {.ansi = true,
                         .zone = &zone_utc,
                         .default_partitions = 1,
                         .disabled_rules = optimizer_find_rule(bytes_of(planning->disabled_rule))};
    Catalog catalog = {&settings, function_families, refuse_to_fold, .find_view = find_no_view,
                       .find_table = find_table};
    Statement statement = statement_bind(test_context(), &catalog, bytes_of(planning->sql));
    planning->plan = optimize_plan(statement.binder, statement.plan);
}

static const Plan *create_plan(const char *sql, const char *disabled_rule) {
    Planning planning = {sql, .disabled_rule = disabled_rule};
    ck_assert_msg(context_try(test_context(), bind_and_optimize, &planning) == WS_OK, "%s",
                  test_context()->error.message);
    return planning.plan;
}

/* Plans as one line of text, `kind[details](children)`, without projections */

static void print_join(Buffer *out, const Join *join) {
    static const char *const kinds[] = {"inner", "left", "right", "full",       "single",
                                        "semi",  "anti", "mark",  "right_semi", "right_anti"};
    buffer_format(out, "%s%s[", join->is_null_aware ? "null_aware_" : "", kinds[join->kind]);
    for (int i = 0; i < join->keys.count; i++) {
        JoinKey key = join->keys.items[i];
        buffer_format(out, "%s%s %s %s", i ? ", " : "", expr_text(out->cx, key.left),
                      key.is_null_safe ? "<=>" : "=", expr_text(out->cx, key.right));
    }
    buffer_format(out, "%s%s]", join->condition ? " if " : "",
                  join->condition ? expr_text(out->cx, join->condition) : "");
}

static void print_plan(Buffer *out, const Plan *plan) {
    static const char *const kinds[] = {
        [PLAN_GENERATE] = "generate",   [PLAN_RANGE] = "range",
        [PLAN_VALUES] = "values",       [PLAN_SHARED_SCAN] = "shared",
        [PLAN_LIMIT] = "limit",         [PLAN_SORT] = "sort",
        [PLAN_UNION] = "union",         [PLAN_AGGREGATE] = "aggregate",
        [PLAN_RECURSION] = "recursion", [PLAN_RECURSIVE_SCAN] = "working_table"};
    while (plan->kind == PLAN_PROJECT)
        plan = plan_get_input(plan);
    if (plan->kind == PLAN_JOIN)
        print_join(out, &plan->join);
    else if (plan->kind == PLAN_FILTER)
        buffer_format(out, "filter[%s]", expr_text(out->cx, plan->condition));
    else if (plan->kind == PLAN_KEY_FILTER)
        buffer_format(out, "key_filter[%s]", expr_text(out->cx, plan->key_filter.key));
    else if (plan->kind == PLAN_WINDOW)
        buffer_format(out, "window[%" PRId64 "]", plan->window.rank_limit);
    else
        buffer_add_text(out, plan->kind == PLAN_SCAN ? plan->scan.table->label : kinds[plan->kind]);
    PlanList inputs = plan->kind == PLAN_SHARED_SCAN
                          ? (PlanList){&plan->shared_scan.query->plan, .count = 1}
                          : plan->children;
    for (int i = 0; i < inputs.count; i++) {
        buffer_add_text(out, i ? ", " : "(");
        print_plan(out, inputs.items[i]);
    }
    buffer_add_text(out, inputs.count ? ")" : "");
}

static const char *format_plan(const char *sql, const char *disabled_rule) {
    Buffer out = {.cx = test_context()};
    print_plan(&out, create_plan(sql, disabled_rule));
    return buffer_string(&out);
}

/* The optional rule that the plan depends on, or "" for a required one. */
static const struct {
    const char *rule, *sql, *plan;
} cases[] = {
    /* Filter pushdown */
    {"", "SELECT * FROM item, day WHERE i_id = d_id AND d_year > 3 AND i_kind <> d_year",
     "inner[i_id = d_id if not((i_kind = d_year))](item, filter[(d_year > 3)](day))"},
    {"push_filters",
     "SELECT * FROM (SELECT d_year, count(*) n FROM day GROUP BY 1) WHERE d_year > 3 AND n > 1",
     "filter[(count() > 1)](aggregate(filter[(d_year > 3)](day)))"},
    {"push_filters",
     "SELECT * FROM item LEFT JOIN day ON i_id = d_id AND d_year > 3 AND i_kind > 4 WHERE d_id IS "
     "NULL",
     "filter[isnull(d_id)](left[i_id = d_id if (i_kind > 4)](item, filter[(d_year > 3)](day)))"},
    {"", "SELECT * FROM (SELECT d_id, rand(1) r FROM day) WHERE d_id > 3",
     "filter[(d_id > 3)](day)"},
    {"", "SELECT * FROM (SELECT * FROM day LIMIT 5) WHERE d_id > 3",
     "filter[(d_id > 3)](limit(day))"},
    {"push_filters",
     "SELECT * FROM (SELECT d_id, d_year, rank() OVER (PARTITION BY d_year ORDER BY d_id) FROM "
     "day) WHERE d_id > 3 AND d_year > 4",
     "filter[(d_id > 3)](window[0](filter[(d_year > 4)](day)))"},
    {"", "SELECT * FROM day WHERE d_id > 0 AND d_year % d_id > 1",
     "filter[((d_year % d_id) > 1)](filter[(d_id > 0)](day))"},

    /* Derived predicates */
    {"fold_constants", "SELECT * FROM day WHERE 3L < d_year", "filter[(d_year > 3)](day)"},
    {"infer_constraints",
     "SELECT * FROM item JOIN (SELECT * FROM day WHERE d_id < 9 LIMIT 5) ON i_id = d_id",
     "inner[i_id = d_id](filter[(i_id < 9)](item), limit(filter[(d_id < 9)](day)))"},
    {"infer_constraints", "SELECT * FROM item LEFT JOIN day ON i_id = d_id WHERE i_id > 5000",
     "left[i_id = d_id](filter[(i_id > 5000)](item), filter[(d_id > 5000)](day))"},
    {"factor_disjunctions",
     "SELECT * FROM item, day WHERE (i_id = d_id AND i_kind = 1) OR (i_id = d_id AND d_year = 2)",
     "inner[i_id = d_id if ((i_kind = 1) or (d_year = 2))](item, day)"},
    {"split_disjunctions",
     "SELECT * FROM item JOIN day ON i_id = d_id WHERE (i_kind = 1 AND d_year = 2) OR (i_kind = 3 "
     "AND d_year = 4)",
     "inner[i_id = d_id if (((i_kind = 1) and (d_year = 2)) or ((i_kind = 3) and (d_year = "
     "4)))](filter[in(i_kind, 1, 3)](item), filter[in(d_year, 2, 4)](day))"},
    {"simplify_outer_joins",
     "SELECT * FROM item FULL JOIN day ON i_id = d_id WHERE i_kind > d_year",
     "inner[i_id = d_id if (i_kind > d_year)](item, day)"},
    {"simplify_outer_joins", "SELECT * FROM item FULL JOIN day ON i_id = d_id WHERE i_kind > 1",
     "left[i_id = d_id](filter[(i_kind > 1)](item), day)"},
    {"limit_window_ranks",
     "SELECT * FROM (SELECT rank() OVER (ORDER BY d_id) r FROM day) WHERE r < 4",
     "filter[(rank() < 4)](window[3](day))"},

    /* Subqueries */
    {"convert_mark_joins",
     "SELECT * FROM item WHERE EXISTS (SELECT * FROM day WHERE d_id = i_id AND d_year < i_kind)",
     "semi[i_id = d_id if (d_year < i_kind)](item, day)"},
    {"convert_mark_joins",
     "SELECT * FROM item WHERE NOT EXISTS (SELECT * FROM day WHERE d_id = i_id)",
     "anti[i_id = d_id](item, day)"},
    {"extract_join_keys", "SELECT * FROM item WHERE i_id NOT IN (SELECT d_id FROM day)",
     "filter[not(exists)](null_aware_mark[i_id = d_id](item, day))"},
    {"simplify_subquery_joins", "SELECT * FROM item WHERE EXISTS (SELECT * FROM day)",
     "semi[](item, limit(day))"},
    {"simplify_subquery_joins", "SELECT (SELECT id FROM range(9) WHERE id = i_id) FROM item",
     "left[cast(i_id as bigint) = id](item, range)"},
    {"", "SELECT * FROM item WHERE i_kind > (SELECT max(d_id) FROM day WHERE d_year = i_id)",
     "inner[i_id = d_year if (i_kind > max(d_id))](item, "
     "aggregate(filter[isnotnull(d_year)](day)))"},
    {"", "SELECT * FROM item WHERE i_kind > (SELECT count(*) FROM day WHERE d_year = i_id + 1)",
     "filter[(cast(i_kind as bigint) > coalesce(count(), 0))](left[outer = d_year](item, "
     "aggregate(filter[isnotnull(d_year)](day))))"},
    {"", "SELECT (SELECT max(d_id) FROM day WHERE d_year < i_kind) FROM item",
     "left[i_kind <=> i_kind](item, aggregate(inner[ if (d_year < i_kind)](aggregate(item), "
     "day)))"},
    {"", "SELECT (SELECT d_id FROM day WHERE d_year = i_kind ORDER BY d_id LIMIT 1) FROM item",
     "single[i_kind = d_year](item, filter[(row_number <= "
     "1)](window[1](filter[isnotnull(d_year)](day))))"},
    {"", "SELECT * FROM item, LATERAL (SELECT explode(array(i_id, i_kind)))", "generate(item)"},
    {"", "SELECT i_id FROM (SELECT i_id, (SELECT d_id FROM day) FROM item)", "item"},

    /* Shared queries */
    {"", "WITH w AS (SELECT * FROM day) SELECT * FROM w WHERE d_id = 1 UNION ALL SELECT * FROM w",
     "union(filter[(d_id = 1)](day), day)"},
    {"", "SELECT (SELECT max(d_id) FROM day WHERE d_year < r) FROM (SELECT rand(1) r FROM item)",
     "right[r <=> r](aggregate(inner[ if (cast(d_year as double) < r)](aggregate(shared(item)), "
     "aggregate(day))), shared(item))"},
    {"filter_shared_queries",
     "WITH w AS (SELECT DISTINCT d_id FROM day) SELECT * FROM w WHERE d_id = 1 UNION ALL SELECT * "
     "FROM w WHERE d_id = 2",
     "union(filter[(d_id = 1)](shared(aggregate(filter[in(d_id, 1, 2)](day)))), filter[(d_id = "
     "2)](shared(aggregate(filter[in(d_id, 1, 2)](day)))))"},
    {"", "SELECT s_a FROM stream UNION ALL SELECT s_b FROM stream",
     "union(shared(stream), shared(stream))"},

    /* Join order, build sides, key filters and eager aggregation */
    {"order_joins",
     "SELECT * FROM item, day, fact WHERE f_item = i_id AND f_day = d_id AND d_year = 1",
     "inner[f_item = i_id](inner[f_day = d_id](fact, filter[(d_year = 1)](day)), item)"},
    {"order_joins",
     "SELECT * FROM fact, item WHERE f_item = i_id AND i_kind IN (SELECT d_year FROM day)",
     "inner[f_item = i_id](fact, semi[i_kind = d_year](item, day))"},
    {"order_joins",
     "SELECT * FROM fact, item WHERE f_item = i_id AND i_kind > (SELECT max(d_id) FROM day)",
     "inner[f_item = i_id](fact, filter[(i_kind > max(d_id))](single[](item, aggregate(day))))"},
    {"",
     "SELECT * FROM fact JOIN day ON f_day = d_id JOIN item ON f_item % f_price = i_id WHERE "
     "i_kind = 1",
     "inner[(f_item % f_price) = i_id](inner[f_day = d_id](fact, day), filter[(i_kind = "
     "1)](item))"},
    {"choose_build_sides", "SELECT * FROM day LEFT JOIN fact ON d_id = f_day",
     "right[f_day = d_id](fact, day)"},
    {"choose_build_sides", "SELECT * FROM day WHERE d_id IN (SELECT f_day FROM fact)",
     "right_semi[f_day = d_id](fact, day)"},
    {"choose_build_sides", "SELECT * FROM item JOIN range(20000) ON id = i_id WHERE id % 1000 = 0",
     "inner[id = cast(i_id as bigint)](filter[((id % 1000) = 0)](range), item)"},
    {"add_key_filters",
     "SELECT * FROM item WHERE i_kind = 1 AND i_id > (SELECT max(f_price) FROM fact WHERE f_item = "
     "i_id)",
     "inner[f_item = i_id if (i_id > "
     "max(f_price))](aggregate(key_filter[f_item](filter[isnotnull(f_item)](fact))), "
     "filter[(i_kind = 1)](item))"},
    {"add_key_filters",
     "SELECT * FROM day JOIN (SELECT f_day k FROM fact UNION ALL SELECT i_id FROM item) ON k = "
     "d_id WHERE d_year = 1",
     "inner[k = d_id](union(key_filter[f_day](fact), key_filter[i_id](item)), filter[(d_year = "
     "1)](day))"},
    {"",
     "WITH RECURSIVE w(n) AS (SELECT 1 UNION ALL SELECT f_day FROM w JOIN (SELECT DISTINCT f_day, "
     "f_item FROM fact) ON n = f_item) TABLE w",
     "recursion(values, inner[f_item = n](aggregate(fact), working_table))"},
    {"preaggregate",
     "SELECT i_id, count(f_price) FROM item LEFT JOIN fact ON i_id = f_item GROUP BY i_id",
     "aggregate(left[i_id = f_item](item, aggregate(fact)))"},
    {"preaggregate",
     "SELECT f_day, f_price % 2, avg(f_item) FROM fact GROUP BY ROLLUP (f_day, f_price % 2)",
     "aggregate(generate(aggregate(fact)))"},
    {"", "SELECT d_year, sum(f_item / f_price) FROM fact JOIN day ON f_day = d_id GROUP BY d_year",
     "aggregate(inner[f_day = d_id](fact, day))"},
};

LOOP_TEST(each_rule_makes_its_plan_unless_it_is_disabled, COUNT_OF(cases)) {
    ck_assert_str_eq(format_plan(cases[_i].sql, ""), cases[_i].plan);
    if (*cases[_i].rule)
        ck_assert_str_ne(format_plan(cases[_i].sql, cases[_i].rule), cases[_i].plan);
}

TEST(a_scan_gets_filters_in_the_types_of_its_columns) {
    const Plan *plan = create_plan("SELECT f_day FROM fact WHERE 7L > f_day AND f_price > 2.5 AND "
                                   "f_item IN (1, NULL, 3) AND f_note LIKE 'ab_c%'",
                                   "");
    while (plan->kind != PLAN_SCAN)
        plan = plan_get_input(plan);
    const ScanFilter *filters = plan->scan.filters.items;
    ck_assert_int_eq(plan->scan.filters.count, 4);
    ck_assert(filters[0].column == 0 && filters[0].comparison == WS_IS_LESS);
    ck_assert_int_eq(filters[0].values[0].integer, 7);
    ck_assert(filters[1].column == 1 && filters[1].comparison == WS_IS_IN);
    ck_assert(filters[1].value_count == 2 && filters[1].values[1].integer == 3);
    ck_assert(filters[2].column == 3 && filters[2].comparison == WS_IS_GREATER_OR_EQUAL);
    ck_assert(bytes_equal(filters[2].values[0].bytes, bytes_of("ab")));
    ck_assert(filters[3].column == 3 && filters[3].comparison == WS_IS_LESS);
    ck_assert(bytes_equal(filters[3].values[0].bytes, bytes_of("ac")));
}

static const struct {
    const char *sql;
    double row_count;
} estimates[] = {
    {"SELECT * FROM fact WHERE f_day BETWEEN 101 AND 200", 100000},
    {"SELECT * FROM fact WHERE f_price IN (1, 2)", 20000},
    {"SELECT * FROM fact JOIN item ON f_item = i_id WHERE i_kind = 1", 10000},
    {"SELECT * FROM fact LEFT JOIN item ON f_item = i_id AND i_kind = 1", 1000000},
    {"SELECT * FROM fact WHERE f_day IN (SELECT d_id FROM day WHERE d_year = 1)", 100000},
    {"SELECT * FROM fact WHERE f_note IS NULL", 750000},
    {"SELECT * FROM fact WHERE f_note IS NOT NULL", 250000},
    {"SELECT * FROM fact WHERE f_note IS NOT NULL AND f_note = 'a'", 12500},
    {"SELECT f_day, count(*) FROM fact GROUP BY f_day", 1000},
    {"SELECT month(date_from_unix_date(f_day)) FROM fact GROUP BY 1", 12},
    {"SELECT id FROM range(50) UNION ALL (SELECT d_id FROM day LIMIT 7)", 57},
};

LOOP_TEST(row_counts_are_estimated_from_statistics, COUNT_OF(estimates)) {
    ck_assert_double_eq_tol(create_plan(estimates[_i].sql, "")->estimated_row_count,
                            estimates[_i].row_count, 1);
}

TEST(hundreds_of_tables_are_ordered_without_a_cross_product) {
    enum { TABLE_COUNT = 200 };
    Buffer sql = {.cx = test_context()};
    buffer_add_text(&sql, "SELECT count(*) FROM day t0");
    for (int i = 1; i < TABLE_COUNT; i++)
        buffer_format(&sql, ", day t%d", i * 7 % TABLE_COUNT);
    for (int i = 1; i < TABLE_COUNT; i++)
        buffer_format(&sql, " %s t%d.d_id = t%d.d_year", i > 1 ? "AND" : "WHERE", i - 1, i);
    const char *plan = format_plan(buffer_string(&sql), "");
    ck_assert_ptr_null(strstr(plan, "inner[]"));
    ck_assert_ptr_null(strstr(plan, " if "));
}

TEST(only_optional_rules_can_be_named) {
    ck_assert_uint_ne(optimizer_find_rule(bytes_of("order_joins")), 0);
    ck_assert_uint_eq(optimizer_find_rule(bytes_of("decorrelate")), 0);
}
