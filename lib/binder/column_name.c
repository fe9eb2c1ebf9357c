/* The names that Spark gives to select items without an alias. They are the text of the resolved
 * expression, so they lack table names and show default arguments. sql/print.c prints the syntax,
 * and this file overrides what depends on the function or on the types. */
#include "binder/window.h"
#include "sql/print.h"
#include "value/print.h"
#include "value/time_types.h"

#include <inttypes.h>

#define PARAMETER "namedlambdavariable()"
#define DEFAULT_TIME_PATTERN "yyyy-MM-dd HH:mm:ss"

static const struct {
    const char *names; /* each between spaces */
    const char *notation;
} function_notations[] = {
    {" acos acosh asin asinh atan atan2 atanh cbrt cos cosh cot csc degrees e exp expm1 hypot log10"
     " log1p log2 pi power radians regexp regexp_like rlike sec signum sin sinh spark_partition_id"
     " sqrt tan tanh ",
     nullptr}, /* in upper case */
    {" any_value approx_count_distinct first first_value from_csv from_json last last_value"
     " schema_of_csv schema_of_json shuffle to_csv to_json ",
     "$f$1)"},
    {" #drop_field ", "update_fields($1, dropfield())"},
    {" #product ", "product($@)"},
    {" #with_field ", "update_fields($1, WithField($3))"},
    {" aggregate reduce ", "$f$1, $2, $3, $4{lambdafunction(" PARAMETER ", " PARAMETER ")})"},
    {" and ", "($1 AND $2)"},
    {" approx_percentile percentile_approx ", "$f$1, $2, $3{10000})"},
    {" array_agg ", "collect_list($1)"},
    {" array_sort ", "$f$1, $2{lambdafunction((IF(((" PARAMETER " IS NULL) AND (" PARAMETER
                     " IS NULL)), 0, (IF((" PARAMETER " IS NULL), 1, (IF((" PARAMETER
                     " IS NULL), -1, (IF((" PARAMETER " < " PARAMETER "), -1, (IF((" PARAMETER
                     " > " PARAMETER "), 1, 0)))))))))), " PARAMETER ", " PARAMETER ")})"},
    {" bround round ", "$f$1, $2{0})"},
    {" curdate ", "current_date()"},
    {" current_database ", "current_schema()"},
    {" dateadd ", "date_add($@)"},
    {" datepart ", "$f$1 FROM $2)"},
    {" dense_rank ", "DENSE_RANK()"},
    {" div ", "($1 div $2)"},
    {" extract ", "$f$1 FROM $2)"},
    {" from_unixtime to_unix_timestamp unix_timestamp ",
     "$f$1{current_timestamp()}, $2{" DEFAULT_TIME_PATTERN "})"},
    {" if ", "(IF($@))"},
    {" ilike ", "$f$1, $2)"},
    {" in ", "($1 IN ($*))"},
    {" isnotnull ", "($1 IS NOT NULL)"},
    {" isnull ", "($1 IS NULL)"},
    {" lag lead ", "$f$1, $2{1}, $3{NULL})"},
    {" listagg string_agg ", "$f$1, $2{NULL})"},
    {" locate percentile position ", "$f$1, $2, $3{1})"},
    {" make_dt_interval ", "$f$1{0}, $2{0}, $3{0}, $4{0.000000})"},
    {" make_interval try_make_interval ",
     "$f$1{0}, $2{0}, $3{0}, $4{0}, $5{0}, $6{0}, $7{0.000000})"},
    {" make_ym_interval ", "$f$1{0}, $2{0})"},
    {" mask ", "$f$1, $2{X}, $3{x}, $4{n}, $5{NULL})"},
    {" months_between ", "$f$1, $2, $3{true})"},
    {" not ", "(NOT $1)"},
    {" or ", "($1 OR $2)"},
    {" overlay ", "$f$1, $2, $3, $4{-1})"},
    {" percent_rank ", "PERCENT_RANK()"},
    {" positive ", "(+ $1)"},
    {" random ", "rand($@)"},
    {" rank ", "RANK()"},
    {" regexp_extract regexp_extract_all ", "$f$1, $2, $3{1})"},
    {" regexp_instr ", "$f$1, $2, $3{0})"},
    {" regexp_replace ", "$f$1, $2, $3, $4{1})"},

    {" sort_array ", "$f$1, $2{true})"},
    {" split ", "$f$1, $2, $3{-1})"},
    {" str_to_map ", "$f$1, $2{,}, $3{:})"},
    {" substr substring ", "$f$1, $2, $3{2147483647})"},
    {" to_varchar ", "to_char($@)"},
};

/* These apply only to calls with that many arguments, and take precedence. */
static const struct {
    const char *name;
    int arg_count;
    const char *notation;
} overload_notations[] = {
    {"assert_true", 1, "$f$1, '$1' is not true!)"},
    {"ceil", 1, "CEIL($1)"},
    {"convert_timezone", 2, "$fcurrent_timezone(), $@)"},
    {"floor", 1, "FLOOR($1)"},
    {"like", 2, "$1 LIKE $2"},
    {"like", 3, "$1 LIKE $2 ESCAPE '$3'"},
    {"log", 1, "LOG(E(), $1)"},
    {"log", 2, "LOG($@)"},
    {"lpad", 2, "$f$@,  )"},
    {"ltrim", 2, "TRIM(LEADING $1 FROM $2)"},
    {"raise_error", 1, "$fUSER_RAISED_EXCEPTION, map(errorMessage, $1))"},
    {"rpad", 2, "$f$@,  )"},
    {"rtrim", 2, "TRIM(TRAILING $1 FROM $2)"},
    {"trim", 2, "TRIM(BOTH $1 FROM $2)"},
    {"try_make_timestamp", 7, "$f$1, $2, $3, $4, $5, $6)"},
};

typedef struct Namer {
    Binder *binder;
    const NameScope *scope;
    NameList parameters; /* of the lambdas around the node */
} Namer;

/* What the node was bound to, or NULL for a table's name. */
static const Expr *get_value(const Namer *namer, const Node *node) {
    return hash_map_find_address(namer->binder->cx, &namer->binder->node_values, node)->value;
}

static const ws_type *get_type(const Namer *namer, const Node *node) {
    return get_value(namer, node) ? get_value(namer, node)->type : TYPE(VOID);
}

static bool is_listed(Context *cx, const char *names, const char *name) {
    char *key = context_format(cx, " %s ", name);
    for (char *letter = key; *letter; letter++)
        *letter = (char)lower_case(*letter);
    return strstr(names, key) != nullptr;
}

/* Columns and casts */

static bool is_column(const Namer *namer, const Node *node) {
    return node->kind == NODE_NAME ||
           (node->kind == NODE_FIELD && !get_value(namer, node->args[0]));
}

static void print_column(NodePrinter *printer, const Node *node) {
    const Namer *namer = printer->state;
    const Expr *value = get_value(namer, node);
    for (int i = 0; node->kind == NODE_NAME && i < namer->parameters.count; i++) {
        if (names_match(namer->parameters.items[i], node->name)) {
            buffer_add_text(printer->out, PARAMETER);
            return;
        }
    }
    if (value && value->kind == EXPR_COLUMN && column_is_unprojected(value->column))
        buffer_format(printer->out, "lateralAliasReference(%s)", node->name);
    else if (!value || value->kind == EXPR_COLUMN)
        buffer_add_text(printer->out, node->name);
    else if (is_listed(printer->out->cx, " user session_user ", node->name))
        buffer_add_text(printer->out, "current_user()");
    else /* a function without parentheses, such as current_date */
        buffer_format(printer->out, expr_is_aggregate(value) ? "%s" : "%s()", node->name);
}

static bool is_cast_function(Context *cx, const Node *node) {
    return node->kind == NODE_CALL && node->arg_count == 1 &&
           is_listed(cx,
                     " bigint binary boolean date decimal double float int smallint string "
                     "timestamp tinyint ",
                     node->name);
}

/* Calls */

/* Spark replaces arithmetic on dates, timestamps and intervals with other functions. */
static const char *get_arithmetic_notation(const Namer *namer, const Node *call) {
    const ws_type *left = get_type(namer, call->args[0]), *right = get_type(namer, call->args[1]);
    if (call->name[0] == '*')
        return type_is_interval(right) ? "($2 * $1)" : nullptr;
    bool is_sum = call->name[0] == '+';
    bool is_swapped =
        is_sum && (right->kind == WS_DATE || (type_is_interval(left) && !type_is_interval(right)));
    const ws_type *time = is_swapped ? right : left, *step = is_swapped ? left : right;
    if (time->kind == WS_DATE && type_is_integral(step))
        return !is_sum ? "date_sub($1, $2)" : is_swapped ? "date_add($2, $1)" : "date_add($1, $2)";
    if (!type_is_interval(step) || type_is_interval(time) || time->kind == WS_VOID)
        return nullptr;
    if (time->kind == WS_DATE && step->kind == WS_DAY_TIME && step->last_unit == WS_DAY)
        return !is_sum      ? "date_add($1, (- extractansiintervaldays($2)))"
               : is_swapped ? "date_add($2, extractansiintervaldays($1))"
                            : "date_add($1, extractansiintervaldays($2))";
    return !is_sum ? "$1 - $2" : is_swapped ? "$2 + $1" : "$1 + $2";
}

static const char *get_notation(const Namer *namer, const Node *call) {
    Context *cx = namer->binder->cx;
    if (call->arg_count == 2 && strchr("+-*", call->name[0]) &&
        get_arithmetic_notation(namer, call))
        return get_arithmetic_notation(namer, call);
    if (call->notation)
        return call->notation;
    if (is_cast_function(cx, call))
        return "$1";
    for (int i = 0; i < COUNT_OF(overload_notations); i++)
        if (names_match(overload_notations[i].name, call->name) &&
            overload_notations[i].arg_count == call->arg_count)
            return overload_notations[i].notation;
    for (int i = 0; i < COUNT_OF(function_notations); i++)
        if (is_listed(cx, function_notations[i].names, call->name))
            return function_notations[i].notation ? function_notations[i].notation : "$F$@)";
    return node_counts_rows(call) ? "count(1)" : "$f$@)";
}

static void print_order(NodePrinter *printer, OrderingList order, bool is_explicit) {
    for (int i = 0; i < order.count; i++) {
        Ordering ordering = order.items[i];
        buffer_add_text(printer->out, i ? ", " : "ORDER BY ");
        print_node(printer, ordering.key);
        buffer_add_text(printer->out, ordering.is_descending ? " DESC" : is_explicit ? " ASC" : "");
        if (is_explicit)
            buffer_add_text(printer->out, ordering.nulls_first ? " NULLS FIRST" : " NULLS LAST");
    }
}

static void print_within_group(NodePrinter *printer, const Node *call) {
    OrderingList order = *call->within_group;
    Ordering reversed = {order.items[0].key, .is_descending = !order.items[0].is_descending};
    buffer_add_text(printer->out, " WITHIN GROUP (");
    print_order(printer,
                names_match(call->name, "mode") ? (OrderingList){&reversed, .count = 1} : order,
                is_listed(printer->out->cx, " listagg string_agg ", call->name));
    buffer_add_byte(printer->out, ')');
}

static void print_bound(NodePrinter *printer, WindowBound bound, bool is_range) {
    bool is_negated = is_range && bound.offset && bound.is_preceding;
    if (bound.offset)
        print_notation(printer, &(Node){.args = &bound.offset, .arg_count = 1},
                       is_negated ? "(- $1)" : "$1");
    else
        buffer_add_text(printer->out, bound.is_current_row ? "CURRENT ROW" : "UNBOUNDED");
    if (!bound.is_current_row)
        buffer_add_text(printer->out,
                        bound.is_preceding && !is_negated ? " PRECEDING" : " FOLLOWING");
}

static void print_frame(NodePrinter *printer, const Node *call, WindowSpec window) {
    const Namer *namer = printer->state;
    const Overloads *overloads = library_find(namer->binder, call->name);
    WindowFunction function = overloads->list.items[0].function->window;
    if (function == WINDOW_LAG || function == WINDOW_LEAD) {
        const Expr *placeholder =
            get_value(namer, call); /* it ends with offset, default and a flag */
        int64_t offset = placeholder->args[placeholder->arg_count - 3]->literal.integer;
        offset = function == WINDOW_LAG ? -offset : offset;
        buffer_format(printer->out, "ROWS BETWEEN %" PRId64 " FOLLOWING AND %" PRId64 " FOLLOWING",
                      offset, offset);
        return;
    }
    if (!window.has_frame) {
        bool is_ranking = function && function != WINDOW_CUME_DIST && function != WINDOW_NTH_VALUE;
        window.is_range = window.order.count && !is_ranking;
        window.start.is_preceding = true;
        window.end.is_current_row = window.order.count > 0;
    }
    buffer_add_text(printer->out, window.is_range ? "RANGE BETWEEN " : "ROWS BETWEEN ");
    print_bound(printer, window.start, window.is_range);
    buffer_add_text(printer->out, " AND ");
    print_bound(printer, window.end, window.is_range);
}

static void print_window(NodePrinter *printer, const Node *call) {
    const Namer *namer = printer->state;
    const WindowSpec *window =
        resolve_window(namer->binder, namer->scope->environment, call->window);
    if (call->ignores_nulls && names_match(call->name, "nth_value"))
        buffer_add_text(printer->out, " ignore nulls");
    NodeList keys = window->partition_keys;
    print_notation(printer, &(Node){.args = keys.items, .arg_count = keys.count},
                   keys.count ? " OVER (PARTITION BY $@ " : " OVER (");
    print_order(printer, window->order, true);
    buffer_add_text(printer->out, window->order.count ? " " : "");
    print_frame(printer, call, *window);
    buffer_add_byte(printer->out, ')');
}

/* An embedder's function keeps the case of its name. PySpark's UDFs are registered as
 * #scalar-ID:name or #aggregate-ID:name. The argument of the second kind is
 * collect_list(struct(arguments)). Returns the node that has the call's clauses. */
static const Node *print_user_call(NodePrinter *printer, const Node *call) {
    const char *colon = call->name[0] == '#' ? strchr(call->name, ':') : nullptr;
    buffer_add_text(printer->out, colon ? colon + 1 : call->name);
    bool is_aggregate =
        colon && call->name[1] == 'a' && call->arg_count && call->args[0]->arg_count;
    print_notation(printer, is_aggregate ? call->args[0]->args[0] : call, "($@)");
    return is_aggregate && call->args[0]->kind == NODE_CALL ? call->args[0] : call;
}

static void print_call(NodePrinter *printer, const Node *call) {
    const Catalog *catalog = ((const Namer *)printer->state)->binder->catalog;
    if (!call->notation && catalog->find_function &&
        catalog->find_function(catalog->state, call->name))
        call = print_user_call(printer, call);
    else
        print_notation(printer, call, get_notation(printer->state, call));
    if (call->within_group)
        print_within_group(printer, call);
    if (call->filter)
        print_notation(printer, &(Node){.args = (Node *[]){call->filter}, .arg_count = 1},
                       " FILTER (WHERE $1)");
    if (call->window)
        print_window(printer, call);
}

/* The other nodes */

static void print_lambda(NodePrinter *printer, const Node *lambda) {
    Namer *namer = printer->state;
    for (int i = 0; i < lambda->names.count; i++)
        LIST_ADD(namer->binder->cx, &namer->parameters, lambda->names.items[i]);
    print_notation(printer, lambda, "lambdafunction($1");
    for (int i = 0; i < lambda->names.count; i++)
        buffer_add_text(printer->out, ", " PARAMETER);
    buffer_add_byte(printer->out, ')');
    namer->parameters.count -= lambda->names.count;
}

static void print_subquery(NodePrinter *printer, const Node *node) {
    const Expr *placeholder = get_value(printer->state, node);
    bool is_in = node->subquery_kind == SUBQUERY_IN;
    print_notation(printer, node,
                   is_in ? node->arg_count > 1 ? "(named_struct($:) IN (listquery("
                                               : "($1 IN (listquery("
                   : node->subquery_kind == SUBQUERY_EXISTS ? "exists("
                                                            : "scalarsubquery(");
    for (int i = node->arg_count; i < placeholder->arg_count; i++)
        buffer_format(printer->out, "%s%s", i > node->arg_count ? ", " : "",
                      expr_text(printer->out->cx, placeholder->args[i]));
    buffer_add_text(printer->out, is_in ? ")))" : ")");
}

static void print_star(NodePrinter *printer, const Node *star) {
    const Namer *namer = printer->state;
    ItemList items = {};
    expand_star(namer->binder, namer->scope, star, &items);
    for (int i = 0; i < items.count; i++)
        buffer_format(printer->out, "%s%s", i ? ", " : "", items.items[i].name);
}

/* In its standard form. */
static void print_time_literal(NodePrinter *printer, const Expr *literal) {
    const Namer *namer = printer->state;
    ws_kind kind = literal->type->kind;
    buffer_add_text(printer->out, kind == WS_DATE        ? "DATE '"
                                  : kind == WS_TIMESTAMP ? "TIMESTAMP '"
                                                         : "TIMESTAMP_NTZ '");
    print_value(printer->out, literal->type, literal->literal, PRINT_CAST,
                bind_settings(namer->binder)->zone);
    buffer_add_byte(printer->out, '\'');
}

static void print_constant(NodePrinter *printer, const Expr *literal) {
    ws_kind kind = literal->type->kind;
    if (kind >= WS_DATE && kind <= WS_TIMESTAMP_NTZ && !literal->literal.is_null)
        print_time_literal(printer, literal);
    else
        print_node(printer,
                   &(Node){NODE_LITERAL, .type = literal->type, .value = literal->literal});
}

static bool print_resolved(NodePrinter *printer, const Node *node) {
    const Namer *namer = printer->state;
    const ws_type *base = node->arg_count ? get_type(namer, node->args[0]) : TYPE(VOID);
    if (is_column(namer, node))
        print_column(printer, node);
    else if (node->kind == NODE_CALL)
        print_call(printer, node);
    else if (node->kind == NODE_LAMBDA)
        print_lambda(printer, node);
    else if (node->kind == NODE_SUBQUERY)
        print_subquery(printer, node);
    else if (node->kind == NODE_STAR && !namer->parameters.count)
        print_star(printer, node);
    else if (node->kind == NODE_CONSTANT && get_value(namer, node))
        print_constant(printer, get_value(namer, node));
    else if (node->kind == NODE_ORDINAL && get_value(namer, node))
        buffer_add_text(printer->out, get_value(namer, node)->column->name);
    else if (node->kind == NODE_TIME_LITERAL)
        print_time_literal(printer, get_value(namer, node));
    else if (node->kind == NODE_CAST && type_is_nested(node->type))
        print_node(printer, node->args[0]);
    else if (node->kind == NODE_SUBSCRIPT &&
             get_value(namer, node->args[1])->type->kind == WS_STRING && base->kind != WS_MAP)
        print_notation(printer, node, "$1.$2");
    else if (node->kind == NODE_FIELD && base->kind == WS_MAP)
        print_notation(printer, node, "$1[$n]");
    else
        return false;
    return true;
}

const char *create_column_name(Binder *binder, const NameScope *scope, const Node *node) {
    Namer namer = {binder, .scope = scope};
    const Expr *value = get_value(&namer, node);
    if (node->kind == NODE_ORDINAL || (node->kind == NODE_CALL && value->kind == EXPR_COLUMN &&
                                       names_match(node->name, "window")))
        return value->column->name;
    const Node *operand = node->kind == NODE_CAST ? node->args[0] : node, *root = node;
    if (is_column(&namer, operand) && get_value(&namer, operand)->kind == EXPR_COLUMN)
        return operand->name; /* even under one cast */
    while (root->kind == NODE_FIELD)
        root = root->args[0];
    if (node->kind == NODE_FIELD && root->kind == NODE_NAME)
        return node->name;
    Buffer name = {.cx = binder->cx};
    print_node(&(NodePrinter){&name, print_resolved, &namer}, node);
    binder_charge(binder, name.size / 8);
    return buffer_string(&name);
}
