/* An outer join need not NULL-extend a side if a condition above drops every row in which some
 * column of that side is NULL. A full join then becomes a left join, and a left join an inner one.
 *
 * The walk is top-down, and collects those columns. Right joins become left joins on the way. */
#include "optimizer/nodes.h"

typedef struct NullRejection {
    Optimizer *optimizer;
    ColumnSet columns;
} NullRejection;

/* Whether the expression is NULL wherever the column is. */
static bool propagates_null(const Expr *expr, const Column *column) {
    if (expr->kind != EXPR_CALL || expr->is_constant)
        return expr->column == column;
    if (expr_calls(expr, "in"))
        return propagates_null(expr->args[0], column);
    NullRule rule = expr->function->nulls;
    for (int i = 0; i < expr->arg_count && (rule == NULLS_PROPAGATE || rule == NULLS_OF_DIVISION);
         i++)
        if (propagates_null(expr->args[i], column))
            return true;
    return false;
}

/* Whether the condition is not true wherever the column is NULL. */
static bool rejects_null(const Expr *condition, const Column *column) {
    Expr *const *args = condition->args;
    if (expr_calls(condition, "and"))
        return rejects_null(args[0], column) || rejects_null(args[1], column);
    if (expr_calls(condition, "or"))
        return rejects_null(args[0], column) && rejects_null(args[1], column);
    if (expr_calls(condition, "isnotnull"))
        return propagates_null(args[0], column);
    if (expr_calls(condition, "not") && expr_calls(args[0], "isnull"))
        return propagates_null(args[0]->args[0], column);
    return propagates_null(condition, column);
}

/* Adds the columns for which `test` holds; only those of `side`, unless that is NULL. */
static void add_columns(NullRejection *rejection, const Expr *expr,
                        bool test(const Expr *, const Column *), const ColumnSet *side) {
    if (get_tree_size(rejection->optimizer, expr) > MAX_TREE_SIZE)
        return;
    ColumnList columns = get_read_columns(rejection->optimizer, expr);
    for (int i = 0; i < columns.count; i++)
        if ((!side || column_set_contains(side, columns.items[i])) && test(expr, columns.items[i]))
            column_set_add(&rejection->columns, columns.items[i]);
}

static void add_condition(NullRejection *rejection, Expr *condition, const Plan *input) {
    ExprList conjuncts = split_conjuncts(rejection->optimizer, condition);
    ColumnSet side = create_column_set(rejection->optimizer, input->output);
    for (int i = 0; i < conjuncts.count; i++)
        add_columns(rejection, conjuncts.items[i], rejects_null, &side);
}

static bool has_rejected_column(const NullRejection *rejection, const Plan *plan) {
    for (int i = 0; i < plan->output.count; i++)
        if (column_set_contains(&rejection->columns, plan->output.items[i]))
            return true;
    return false;
}

static void simplify_join(NullRejection *rejection, Plan *plan) {
    Join *join = &plan->join;
    Plan **children = plan->children.items;
    if (join->kind == JOIN_FULL && has_rejected_column(rejection, children[0]))
        join->kind = JOIN_LEFT;
    else if (join->kind == JOIN_FULL && has_rejected_column(rejection, children[1]))
        join->kind = JOIN_RIGHT;
    if (join->kind == JOIN_RIGHT)
        swap_join_sides(plan);
    if (join->kind == JOIN_LEFT && has_rejected_column(rejection, children[1]))
        join->kind = JOIN_INNER;
    if (join->condition && (join->kind == JOIN_INNER || join->kind == JOIN_SEMI))
        add_condition(rejection, join->condition, children[0]);
    if (join->condition && join->kind != JOIN_FULL)
        add_condition(rejection, join->condition, children[1]);
}

static void simplify(NullRejection *rejection, Plan *plan) {
    Optimizer *optimizer = rejection->optimizer;
    bool passes_filters = plan_is_fused(plan) || plan->kind == PLAN_JOIN || plan->kind == PLAN_SORT;
    NullRejection empty = {optimizer, create_column_set(optimizer, (ColumnList){})};
    if (!passes_filters || !is_deterministic_node(optimizer, plan)) {
        rejection = &empty;
    } else if (plan->kind == PLAN_FILTER) {
        add_condition(rejection, plan->condition, plan_get_input(plan));
    } else if (plan->kind == PLAN_JOIN) {
        simplify_join(rejection, plan);
    } else if (plan->kind == PLAN_PROJECT) {
        ColumnList defined = plan_list_defined_columns(optimizer->cx, plan);
        for (int i = defined.count - 1; i >= 0; i--)
            if (column_set_contains(&rejection->columns, defined.items[i]))
                add_columns(rejection, defined.items[i]->definition, propagates_null, nullptr);
    }
    /* A single join counts its matches, and a subquery must not constrain the outer columns. */
    bool isolates_right =
        plan->kind == PLAN_JOIN && (plan->join.kind == JOIN_SINGLE || plan->join.is_dependent);
    for (int i = 0; i < plan->children.count; i++)
        simplify(i == 1 && isolates_right ? &empty : rejection, plan->children.items[i]);
}

Plan *simplify_outer_joins(Optimizer *optimizer, Plan *plan) {
    simplify(&(NullRejection){optimizer, create_column_set(optimizer, (ColumnList){})}, plan);
    return plan;
}
