/* Binds a subquery to a placeholder, and later turns it into a single join or a mark join. */
#include "binder/subquery.h"

#include "binder/coerce.h"
#include "value/compare.h"

struct Subquery {
    const Node *syntax;
    Plan *plan;
    Correlation correlation;
    bool is_three_valued; /* an IN that is NULL where the standard says so */
    Column *result;       /* NULL until it is attached */
};

const Function subquery_placeholder = {.name = "subquery"};

/* Binding */

/* The operands of IN, each cast to the type in which it is compared. */
static ExprList bind_in_operands(Binder *binder, const NameScope *scope, const Node *node,
                                 ColumnList columns) {
    if (node->arg_count != columns.count)
        BINDER_FAIL(binder, "DATATYPE_MISMATCH.IN_SUBQUERY_LENGTH_MISMATCH",
                    "The value count of IN is %d, but the column count of its subquery is %d.",
                    node->arg_count, columns.count);
    ExprList operands = {};
    for (int i = 0; i < columns.count; i++) {
        Expr *operand = bind_node(binder, scope, node->args[i]);
        const ws_type *type = get_set_column_type(binder, operand->type, columns.items[i]->type);
        if (!type)
            BINDER_FAIL(binder, "DATATYPE_MISMATCH.IN_SUBQUERY_DATA_TYPE_MISMATCH",
                        "IN cannot compare %s with the %s of its subquery. Add a CAST.",
                        type_name(binder->cx, operand->type),
                        type_name(binder->cx, columns.items[i]->type));
        if (!type_is_orderable(type))
            BINDER_FAIL(binder, "DATATYPE_MISMATCH.INVALID_ORDERING_TYPE",
                        "IN cannot compare values of type %s.", type_name(binder->cx, type));
        LIST_ADD(binder->cx, &operands, coerce(binder, operand, type));
    }
    return operands;
}

/* Whether each is a constant, or an alias of one. */
static bool are_constants(ExprList exprs) {
    for (int i = 0; i < exprs.count; i++) {
        const Expr *expr = exprs.items[i];
        while (expr->kind == EXPR_COLUMN && expr->column->definition)
            expr = expr->column->definition;
        if (!expr->is_constant)
            return false;
    }
    return true;
}

Expr *bind_subquery(Binder *binder, const NameScope *scope, const Node *node) {
    if (scope->parameters.count)
        BINDER_FAIL(binder, "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.HIGHER_ORDER_FUNCTION",
                    "A lambda cannot contain a subquery.");
    Subquery *subquery = NEW(binder->cx, Subquery);
    subquery->syntax = node;
    subquery->correlation.scope = scope;
    subquery->plan =
        bind_correlated(binder, scope->environment, node->query, &subquery->correlation).plan;
    ColumnList columns = subquery->plan->output;
    if (node->subquery_kind == SUBQUERY_SCALAR && columns.count != 1)
        BINDER_FAIL(
            binder,
            "INVALID_SUBQUERY_EXPRESSION.SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN",
            "A scalar subquery must return one column, but this one returns %d.", columns.count);
    if (scope->alias_rule == ALIAS_FIRST &&
        (node->subquery_kind != SUBQUERY_SCALAR || subquery->correlation.references.count))
        BINDER_FAIL(
            binder,
            "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_CORRELATED_SCALAR_SUBQUERY",
            "ORDER BY can contain only a scalar subquery that is not correlated.");
    ExprList args = {};
    if (node->subquery_kind == SUBQUERY_IN)
        args = bind_in_operands(binder, scope, node, columns);
    subquery->is_three_valued =
        scope->is_join_condition && !subquery->correlation.references.count && are_constants(args);
    for (int i = 0; i < subquery->correlation.references.count; i++)
        LIST_ADD(binder->cx, &args, subquery->correlation.references.items[i].value);
    LIST_ADD(binder->cx, &binder->subqueries, subquery);
    const ws_type *type =
        node->subquery_kind == SUBQUERY_SCALAR ? columns.items[0]->type : TYPE(BOOLEAN);
    return bind_overload(binder, &(Expr){EXPR_CALL, type, .function = &subquery_placeholder,
                                         .args = args.items, .arg_count = args.count,
                                         .option = binder->subqueries.count - 1});
}

bool are_same_subquery(const Binder *binder, const Expr *a, const Expr *b) {
    const Node *left = binder->subqueries.items[a->option]->syntax;
    const Node *right = binder->subqueries.items[b->option]->syntax;
    return a->arg_count == b->arg_count && left->subquery_kind == right->subquery_kind &&
           left->is_negated == right->is_negated &&
           bytes_equal(left->query_text, right->query_text);
}

/* Attaching */

static Plan *project_more(Binder *binder, Plan *child, Column *const *columns, int count) {
    ColumnList output = columns_copy(binder, child->output.items, child->output.count);
    for (int i = 0; i < count; i++)
        columns_add(binder, &output, columns[i]);
    return count ? plan_projection(binder, child, output) : child;
}

void attach_alias(Binder *binder, Plan **plan, Column *column) {
    *plan = project_more(binder, *plan, &column, 1);
}

Plan *project_proxies(Binder *binder, Plan *plan, const Correlation *correlation,
                      Expr *const *values) {
    ColumnList proxies = {};
    for (int i = 0; i < correlation->references.count; i++) {
        OuterReference reference = correlation->references.items[i];
        if (reference.column->reference == reference.value)
            continue;
        reference.column->definition = values ? values[i] : reference.value;
        columns_add(binder, &proxies, reference.column);
    }
    return project_more(binder, plan, proxies.items, proxies.count);
}

static Expr *compare_operands(Binder *binder, Plan **plan, const Subquery *subquery,
                              Expr *const *operands) {
    Expr *comparison = nullptr;
    for (int i = 0; i < subquery->syntax->arg_count; i++) {
        Expr *operand = operands[i];
        if (operand->is_volatile) /* one value for each row, not for each pair */
            operand = attach_column(binder, plan, operand)->reference;
        Expr *item = coerce(binder, subquery->plan->output.items[i]->reference, operand->type);
        Expr *equality = BIND_CALL(binder, "=", operand, item);
        comparison = bind_conjunction(binder, comparison, equality);
    }
    return comparison;
}

/* In Spark, IN and NOT IN with a subquery are false where the standard has NULL, except in an ON
 * clause where they read neither side. So a plain IN is an existence test, and a negated one takes
 * the three-valued mark, in which NULL counts as a match. */
static void join_subquery(Binder *binder, Plan **plan, Subquery *subquery, Expr *const *args) {
    const Node *syntax = subquery->syntax;
    bool is_scalar = syntax->subquery_kind == SUBQUERY_SCALAR;
    Expr *comparison = compare_operands(binder, plan, subquery, args);
    *plan = project_proxies(binder, *plan, &subquery->correlation, args + syntax->arg_count);
    *plan = plan_join(binder, is_scalar ? JOIN_SINGLE : JOIN_MARK, *plan, subquery->plan);
    if (syntax->is_negated || subquery->is_three_valued)
        (*plan)->join.comparison = comparison;
    else
        (*plan)->join.condition = comparison;
    (*plan)->join.is_dependent = subquery->correlation.references.count > 0;
    subquery->result = is_scalar ? subquery->plan->output.items[0] : (*plan)->join.mark;
}

static Expr *replace_placeholder(Rewriter *rewriter, Expr *expr) {
    Binder *binder = rewriter->binder;
    Plan **plan = rewriter->state;
    if (expr->function != &subquery_placeholder)
        return nullptr;
    Subquery *subquery = binder->subqueries.items[expr->option];
    int before = binder_set_position(binder, subquery->syntax->position);
    if (!subquery->result) {
        Expr **args = NEW_ARRAY(binder->cx, Expr *, expr->arg_count + 1);
        for (int i = 0; i < expr->arg_count; i++)
            args[i] = attach_dependencies(binder, plan, expr->args[i]);
        join_subquery(binder, plan, subquery, args);
    } else if (columns_find(binder, (*plan)->output, subquery->result) < 0) {
        BINDER_FAIL(binder, "UNSUPPORTED_FEATURE",
                    "Using one subquery both before and after grouping is not supported.");
    }
    binder->position = before;
    Expr *result = subquery->result->reference;
    return subquery->syntax->is_negated && !subquery->is_three_valued &&
                   subquery->syntax->subquery_kind == SUBQUERY_IN
               ? BIND_CALL(binder, "coalesce", result, bind_boolean(binder, true))
               : result;
}

Expr *attach_subqueries(Binder *binder, Plan **plan, Expr *expr) {
    if (!binder->subqueries.count)
        return expr;
    Rewriter rewriter = {binder, replace_placeholder, .state = (void *)plan};
    Expr *result = expr_rewrite(&rewriter, expr);
    if (!result->filter)
        return result;
    Expr aggregate = *result;
    aggregate.filter = expr_rewrite(&rewriter, result->filter);
    return bind_overload(binder, &aggregate);
}

static Expr *project_alias(Rewriter *rewriter, Expr *expr) {
    Plan **plan = rewriter->state;
    Column *alias = expr->column;
    if (expr->kind == EXPR_COLUMN && column_is_unprojected(alias)) {
        alias->definition = attach_dependencies(rewriter->binder, plan, alias->definition);
        attach_alias(rewriter->binder, plan, alias);
    }
    return nullptr;
}

Expr *attach_dependencies(Binder *binder, Plan **plan, Expr *expr) {
    expr_rewrite(&(Rewriter){binder, project_alias, .state = (void *)plan}, expr);
    return attach_subqueries(binder, plan, expr);
}

Column *attach_column(Binder *binder, Plan **plan, Expr *expr) {
    expr = attach_dependencies(binder, plan, expr);
    if (expr->kind == EXPR_COLUMN && columns_find(binder, (*plan)->output, expr->column) >= 0)
        return expr->column;
    Column *column = column_defined(binder, expr_text(binder->cx, expr), expr);
    attach_alias(binder, plan, column);
    return column;
}

/* A filter treats NULL as false, so where only NOT, AND and OR are above a negated IN, its mark
 * needs no coalesce(). The optimizer can then make the join an anti join. */
static Expr *simplify_condition(Rewriter *rewriter, Expr *expr) {
    if (expr->function == &subquery_placeholder)
        return rewriter->binder->subqueries.items[expr->option]->result->reference;
    if (expr_calls(expr, "not") || expr_calls(expr, "and") || expr_calls(expr, "or"))
        return nullptr;
    return attach_subqueries(rewriter->binder, rewriter->state, expr);
}

Plan *add_filter(Binder *binder, Plan *child, Expr *condition) {
    attach_dependencies(binder, &child, condition);
    condition =
        expr_rewrite(&(Rewriter){binder, simplify_condition, .state = (void *)&child}, condition);
    Plan *filter = plan_new(binder, PLAN_FILTER, child);
    filter->condition = condition;
    return filter;
}
