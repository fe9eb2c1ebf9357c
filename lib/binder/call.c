/* Binds a call node: named arguments, then the clauses of aggregates, then overload resolution. */
#include "binder/call.h"

#include "binder/overload.h"
#include "binder/relation.h"
#include "binder/window.h"
#include "wholestage/function.h"

/* Named arguments */

enum { MAX_NAMED_PARAMETERS = 5 };

/* The functions whose parameters have names in Spark. */
static const struct {
    const char *function;
    const char *names[MAX_NAMED_PARAMETERS];
} named_parameters[] = {
    {"mask", {"str", "upperChar", "lowerChar", "digitChar", "otherChar"}},
    {"count_min_sketch", {"column", "epsilon", "confidence", "seed"}},
    {"explode", {"collection"}},
    {"explode_outer", {"collection"}},
    {"posexplode", {"collection"}},
    {"posexplode_outer", {"collection"}},
    {"inline", {"input"}},
    {"inline_outer", {"input"}},
};

static int find_parameter_index(Binder *binder, const Node *call, const char *name) {
    for (int i = 0; i < COUNT_OF(named_parameters); i++) {
        if (!names_match(named_parameters[i].function, call->name))
            continue;
        for (int j = 0; j < MAX_NAMED_PARAMETERS && named_parameters[i].names[j]; j++)
            if (names_match(named_parameters[i].names[j], name))
                return j;
        BINDER_FAIL(binder, "UNRECOGNIZED_PARAMETER_NAME", "%s has no parameter named `%.200s`.",
                    call->name, name);
    }
    BINDER_FAIL(binder, "NAMED_PARAMETERS_NOT_SUPPORTED", "%.200s takes no named arguments.",
                call->name);
}

/* Adds the arguments of `call` from `first` on, which have names, to the positional `items`. */
static void add_named_arguments(Binder *binder, const NameScope *scope, const Node *call, int first,
                                ItemList *items) {
    int positional_count = items->count;
    for (int i = first; i < call->arg_count; i++) {
        const Node *arg = call->args[i];
        if (arg->kind != NODE_NAMED_ARGUMENT)
            BINDER_FAIL(binder, "UNEXPECTED_POSITIONAL_ARGUMENT",
                        "A positional argument of %.200s follows a named one.", call->name);
        int index = find_parameter_index(binder, call, arg->name);
        while (items->count <= index)
            LIST_ADD(binder->cx, items, (Item){});
        if (items->items[index].expr)
            BINDER_FAIL(
                binder,
                index < positional_count
                    ? "DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.BOTH_POSITIONAL_AND_NAMED"
                    : "DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.DOUBLE_NAMED_ARGUMENT_REFERENCE",
                "The parameter `%.200s` of %s has two arguments.", arg->name, call->name);
        items->items[index].expr = bind_node(binder, scope, arg->args[0]);
    }
    const Signature *signature = library_find(binder, call->name)->list.items[0].signature;
    for (int i = positional_count; i < items->count; i++) {
        if (items->items[i].expr)
            continue;
        const char *default_sql = signature_parameter(signature, i)->default_sql;
        if (!default_sql)
            BINDER_FAIL(binder, "REQUIRED_PARAMETER_NOT_FOUND", "Argument %d of %s is missing.",
                        i + 1, call->name);
        items->items[i].expr = bind_sql(binder, default_sql, nullptr, 0);
    }
}

/* Arguments */

/* The name that struct() gives a field. */
static const char *get_field_name(Context *cx, const Node *node) {
    const Node *key = node->kind == NODE_SUBSCRIPT ? node->args[1] : nullptr;
    if (key && key->kind == NODE_LITERAL && key->type->kind == WS_STRING)
        return context_string(cx, key->value.bytes);
    return node_field_name(node);
}

static ItemList bind_items(Binder *binder, const NameScope *scope, const Node *call) {
    bool is_function = !call->notation || node_is_struct(call) || names_match(call->name, "in");
    ItemList items = {};
    for (int i = 0; i < call->arg_count; i++) {
        const Node *arg = call->args[i];
        if (arg->kind == NODE_NAMED_ARGUMENT) {
            add_named_arguments(binder, scope, call, i, &items);
            break;
        }
        if (arg->kind == NODE_STAR && is_function)
            expand_star(binder, scope, arg, &items);
        else if (arg->kind == NODE_LAMBDA && is_function)
            LIST_ADD(binder->cx, &items, (Item){.expr = create_unbound_lambda(binder, scope, arg)});
        else
            LIST_ADD(
                binder->cx, &items,
                (Item){get_field_name(binder->cx, arg), .expr = bind_node(binder, scope, arg)});
    }
    return items;
}

ExprList bind_arguments(Binder *binder, const NameScope *scope, const Node *call) {
    ItemList items = node_counts_rows(call) ? (ItemList){} : bind_items(binder, scope, call);
    ExprList args = {NEW_ARRAY(binder->cx, Expr *, items.count), items.count, items.count};
    for (int i = 0; i < items.count; i++)
        args.items[i] = items.items[i].expr;
    for (int i = 0; call->within_group && i < call->within_group->count; i++) {
        Ordering ordering = call->within_group->items[i];
        LIST_ADD(binder->cx, &args, bind_node(binder, scope, ordering.key));
        LIST_ADD(binder->cx, &args, bind_boolean(binder, ordering.is_descending));
        LIST_ADD(binder->cx, &args, bind_boolean(binder, ordering.nulls_first));
    }
    return args;
}

Expr *bind_struct(Binder *binder, ItemList fields) {
    ExprList args = {};
    for (int i = 0; i < fields.count; i++) {
        const char *name = fields.items[i].name;
        LIST_ADD(binder->cx, &args,
                 bind_string(binder, name ? name : context_format(binder->cx, "col%d", i + 1)));
        LIST_ADD(binder->cx, &args, fields.items[i].expr);
    }
    return bind_call(binder, "named_struct", args.items, args.count);
}

/* Aggregates */

static Expr *add_clauses(Rewriter *rewriter, Expr *expr) {
    const Expr *clauses = rewriter->state;
    if (!expr_is_aggregate(expr))
        return expr->has_aggregate ? nullptr : expr;
    Expr call = *expr;
    call.is_distinct |= clauses->is_distinct;
    if (clauses->filter)
        call.filter = call.filter ? BIND_CALL(rewriter->binder, "and", clauses->filter, call.filter)
                                  : clauses->filter;
    return bind_overload(rewriter->binder, &call);
}

Expr *add_aggregate_clauses(Binder *binder, Expr *expr, bool is_distinct, Expr *filter) {
    Expr clauses = {.is_distinct = is_distinct, .filter = filter};
    return expr_rewrite(&(Rewriter){binder, add_clauses, .state = &clauses}, expr);
}

static Expr *bind_aggregate_filter(Binder *binder, const NameScope *scope, const Node *node) {
    Expr *filter = bind_node(binder, scope, node);
    if (filter->has_aggregate)
        BINDER_FAIL(binder, "INVALID_AGGREGATE_FILTER.CONTAINS_AGGREGATE",
                    "The FILTER of an aggregate cannot contain another aggregate.");
    if (filter->is_volatile)
        BINDER_FAIL(binder, "INVALID_AGGREGATE_FILTER.NON_DETERMINISTIC",
                    "The FILTER of an aggregate cannot be nondeterministic. Compute the value in a "
                    "subquery.");
    if (filter->type->kind != WS_BOOLEAN)
        BINDER_FAIL(binder, "INVALID_AGGREGATE_FILTER.NOT_BOOLEAN",
                    "The FILTER of an aggregate must be boolean, not %s.",
                    type_name(binder->cx, filter->type));
    return filter;
}

static const Overloads *find_within_group(Binder *binder, const char *name) {
    return library_find(binder, context_format(binder->cx, "%s within group", name));
}

/* Of the aggregates that take WITHIN GROUP, only listagg takes DISTINCT, sorted by its values. */
static void check_ordered_distinct(Binder *binder, const Node *call, ExprList args) {
    if (!names_match(call->name, "listagg") && !names_match(call->name, "string_agg"))
        BINDER_FAIL(binder, "INVALID_WITHIN_GROUP_EXPRESSION.DISTINCT_UNSUPPORTED",
                    "%s does not take DISTINCT.", call->name);
    if (call->within_group && (call->within_group->count > 1 || !call->arg_count ||
                               args.items[0] != args.items[args.count - 3]))
        BINDER_FAIL(binder, "INVALID_WITHIN_GROUP_EXPRESSION.MISMATCH_WITH_DISTINCT_INPUT",
                    "With DISTINCT, %s can be sorted only by its first argument.", call->name);
}

Expr *resolve_aggregate(Binder *binder, const Node *call, const Overloads *overloads,
                        ExprList args) {
    if (!call->arg_count && names_match(call->name, "count"))
        BINDER_FAIL(binder, "WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
                    "count needs an argument. To count rows, write count(*).");
    const Node *owner =
        call->arg_count == 1 && call->args[0]->kind == NODE_STAR ? call->args[0]->owner : nullptr;
    if (owner && args.count > 1 && args.items[0]->kind == EXPR_COLUMN && !call->is_distinct &&
        names_match(call->name, "count"))
        BINDER_FAIL(binder, "INVALID_USAGE_OF_STAR_WITH_TABLE_IDENTIFIER_IN_COUNT",
                    "count(table.*) is ambiguous. Write count(*), or list the columns.");
    if (call->is_distinct && find_within_group(binder, overloads->name))
        check_ordered_distinct(binder, call, args);
    if (call->within_group)
        overloads = find_within_group(binder, overloads->name);
    if (call->ignores_nulls && args.count)
        LIST_ADD(binder->cx, &args, bind_boolean(binder, true));
    return bind_overloads(binder, overloads, args.items, args.count);
}

typedef struct OuterAggregate {
    const Environment *environment;
    bool reads_local_column;
} OuterAggregate;

static Expr *replace_with_outer_value(Rewriter *rewriter, Expr *expr) {
    OuterAggregate *aggregate = rewriter->state;
    if (expr->filter) {
        Expr unfiltered = *expr;
        unfiltered.filter = nullptr;
        return add_aggregate_clauses(
            rewriter->binder, expr_rewrite(rewriter, bind_overload(rewriter->binder, &unfiltered)),
            false, expr_rewrite(rewriter, expr->filter));
    }
    if (expr->kind != EXPR_COLUMN)
        return nullptr;
    const OuterReference *reference = find_outer_reference(aggregate->environment, expr);
    aggregate->reads_local_column |=
        !reference ||
        (reference->value->kind == EXPR_COLUMN && column_is_unprojected(reference->value->column));
    return reference ? reference->value : expr;
}

/* An aggregate that reads only the outer query belongs to that query, so the subquery refers to the
 * aggregate in place of its columns: the references from `first_reference` on. */
static Expr *move_to_outer_query(Binder *binder, const NameScope *scope, Expr *call,
                                 int first_reference) {
    Correlation *correlation = scope->environment->correlation;
    OuterAggregate aggregate = {.environment = scope->environment};
    call = expr_rewrite(&(Rewriter){binder, replace_with_outer_value, .state = &aggregate}, call);
    if (aggregate.reads_local_column)
        BINDER_FAIL(binder,
                    "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.AGGREGATE_FUNCTION_MIXED_OUTER_LOCAL_"
                    "REFERENCES",
                    "An aggregate cannot read columns of both a subquery and the outer query.");
    if (scope->is_select_list || correlation->scope->alias_rule != ALIAS_UNLESS_KEY)
        BINDER_FAIL(
            binder, "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.CORRELATED_REFERENCE",
            "An aggregate of the outer query can only be in a condition of a subquery in HAVING.");
    correlation->references.count = first_reference;
    return add_outer_reference(binder, correlation, call);
}

static Expr *bind_aggregate(Binder *binder, const NameScope *outer, const Node *call,
                            const Overloads *overloads) {
    NameScope scope = *outer;
    scope.alias_rule = ALIAS_REFUSED;
    scope.is_select_list = false;
    scope.parameters = (ColumnList){};
    scope.outer = nullptr;
    const Correlation *correlation = get_correlation(scope.environment);
    int reference_count = correlation ? correlation->references.count : 0;
    int outer_read_count = count_outer_reads(scope.environment);
    ExprList args = bind_arguments(binder, &scope, call);
    for (int i = 0; i < args.count; i++) {
        if (args.items[i]->has_aggregate)
            BINDER_FAIL(
                binder, "NESTED_AGGREGATE_FUNCTION",
                "An aggregate cannot contain another. Compute the inner one in a subquery.");
        if (args.items[i]->is_volatile)
            BINDER_FAIL(
                binder, "AGGREGATE_FUNCTION_WITH_NONDETERMINISTIC_EXPRESSION",
                "The argument of %s cannot be nondeterministic. Compute the value in a subquery.",
                overloads->name);
    }
    Expr *expr = resolve_aggregate(binder, call, overloads, args);
    Expr *filter = call->filter ? bind_aggregate_filter(binder, &scope, call->filter) : nullptr;
    expr = add_aggregate_clauses(binder, expr, call->is_distinct, filter);
    if (count_outer_reads(scope.environment) == outer_read_count)
        return expr;
    return move_to_outer_query(binder, outer, expr, reference_count);
}

/* Calls */

static bool can_ignore_nulls(const Overloads *overloads) {
    const char *name = overloads->name;
    return overloads->list.items[0].function->window >= WINDOW_LAG ||
           (overloads->is_aggregate &&
            (strncmp(name, "first", 5) == 0 || strncmp(name, "last", 4) == 0 ||
             strcmp(name, "any_value") == 0));
}

static void check_clauses(Binder *binder, const Node *call, const Overloads *overloads) {
    const char *clause = call->is_distinct && !overloads->is_aggregate         ? "DISTINCT"
                         : call->filter && !overloads->is_aggregate            ? "FILTER"
                         : call->ignores_nulls && !can_ignore_nulls(overloads) ? "IGNORE NULLS"
                         : call->within_group && !find_within_group(binder, overloads->name)
                             ? "WITHIN GROUP"
                             : nullptr;
    if (clause)
        BINDER_FAIL(binder, "INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX",
                    "%.200s does not take %s.", call->name, clause);
}

/* A SELECT computes its window() once, below all its clauses; see add_time_window. */
static Expr *read_time_window(Binder *binder, const NameScope *scope, Expr *call) {
    if (!scope->time_window)
        BINDER_FAIL(binder, "UNSUPPORTED_FEATURE",
                    "window() is supported only in a select list and in GROUP BY.");
    if (!expr_is_equivalent(binder, scope->time_window, call))
        BINDER_FAIL(binder, "MULTIPLE_TIME_WINDOWS", "A SELECT can have only one window().");
    return scope->inputs->list.items[scope->inputs->list.count - 1].column->reference;
}

/* NULL unless the session has a function of this name, which then hides a built-in one. */
static Expr *bind_user_call(Binder *binder, const NameScope *scope, const Node *call) {
    const Catalog *catalog = binder->catalog;
    const Function *function = catalog->find_function && !call->notation && !scope->is_expansion
                                   ? catalog->find_function(catalog->state, call->name)
                                   : nullptr;
    if (!function)
        return nullptr;
    check_clauses(binder, call, &(Overloads){call->name, .list = {&(Overload){function}, 1}});
    if (call->window)
        BINDER_FAIL(binder, "UNSUPPORTED_EXPR_FOR_WINDOW",
                    "The scalar function %.200s cannot have an OVER clause.", call->name);
    ExprList args = bind_arguments(binder, scope, call);
    for (int i = 0; i < args.count; i++)
        if (args.items[i]->kind == EXPR_LAMBDA)
            BINDER_FAIL(binder, "INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION",
                        "%.200s does not take a lambda.", call->name);
    binder->has_user_calls = true;
    return bind_overload(binder, &(Expr){.type = function->user_function->result_type,
                                         .function = function,
                                         .args = args.items,
                                         .arg_count = args.count});
}

Expr *bind_call_node(Binder *binder, const NameScope *scope, const Node *call) {
    Expr *user_call = bind_user_call(binder, scope, call);
    if (user_call)
        return user_call;
    if (names_match(call->name, "input_file_name") && !call->arg_count)
        return bind_file_name(binder, scope);
    const Overloads *overloads = call->notation || call->name[0] == '#' || scope->is_expansion
                                     ? library_find(binder, call->name)
                                     : nullptr;
    if (!overloads)
        overloads = library_find_listed(binder, call->name);
    check_clauses(binder, call, overloads);
    if (call->window)
        return bind_window_call(binder, scope, call, overloads);
    if (overloads->is_aggregate)
        return bind_aggregate(binder, scope, call, overloads);
    if (node_is_struct(call))
        return bind_struct(binder, bind_items(binder, scope, call));
    ExprList args = bind_arguments(binder, scope, call);
    Expr *result = bind_overloads(binder, overloads, args.items, args.count);
    if (overloads->list.items[0].function->window) /* Spark checks the arguments first */
        BINDER_FAIL(binder, "WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE", "%s needs an OVER clause.",
                    call->name);
    return strcmp(overloads->name, "window") == 0 ? read_time_window(binder, scope, result)
                                                  : result;
}
