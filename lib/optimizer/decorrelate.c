/* Removes every dependent join, outermost first, so that no subquery runs once for each row.
 *
 * The cheap methods come first. Streaming nodes at the top of an inner join's right side move above
 * the join. Correlated filters move up into the join's condition. Whatever correlation is left goes
 * to the general method of unnest.c. */
#include "optimizer/nodes.h"
#include "optimizer/uniqueness.h"
#include "optimizer/unnest.h"

typedef struct Correlation {
    Optimizer *optimizer;
    Plan *join;
    ColumnSet left_columns;
    ExprList pulled; /* the correlated conjuncts that were taken from the right side */
} Correlation;

/* Skips the nodes that cannot change whether there is a row. */
static Plan *simplify_existence_test(Plan *plan) {
    while (plan->kind == PLAN_PROJECT || plan->kind == PLAN_SORT || plan->kind == PLAN_WINDOW ||
           (plan->kind == PLAN_AGGREGATE && plan->aggregate.keys.count) ||
           (plan->kind == PLAN_LIMIT && plan->limit.count && !plan->limit.offset))
        plan = plan_get_input(plan);
    return plan;
}

/* Pulling filters up */

/* Returns the conjuncts that stay. */
static ExprList pull_conjuncts(Correlation *correlation, Expr *condition) {
    Optimizer *optimizer = correlation->optimizer;
    ExprList conjuncts = split_conjuncts(optimizer, condition), remaining = {};
    for (int i = 0; i < conjuncts.count; i++) {
        Expr *conjunct = conjuncts.items[i];
        bool is_correlated = reads_any_column(optimizer, conjunct, &correlation->left_columns);
        LIST_ADD(optimizer->cx, is_correlated ? &correlation->pulled : &remaining, conjunct);
    }
    return remaining;
}

/* Whether a filter on this child of the node may be applied to the node's output instead. */
static bool commutes_with_filter(const Plan *plan, int child_index) {
    if (plan->kind != PLAN_JOIN)
        return plan_is_fused(plan) || plan->kind == PLAN_SORT;
    JoinKind kind = plan->join.kind;
    if (child_index == 0)
        return kind != JOIN_RIGHT && kind != JOIN_FULL && kind != JOIN_SINGLE;
    return (kind == JOIN_INNER || kind == JOIN_RIGHT) && !plan->join.is_dependent;
}

static Plan *pull_filters(Correlation *correlation, Plan *plan) {
    Optimizer *optimizer = correlation->optimizer;
    if (!is_deterministic_node(optimizer, plan))
        return plan;
    int first_index = correlation->pulled.count;
    for (int i = 0; i < plan->children.count; i++)
        if (commutes_with_filter(plan, i))
            plan->children.items[i] = pull_filters(correlation, plan->children.items[i]);
    Plan *input = plan_get_input(plan);
    if (plan->kind == PLAN_FILTER)
        return create_filter(optimizer, input, pull_conjuncts(correlation, plan->condition));
    if (plan->kind == PLAN_SORT)
        plan->output = columns_copy(optimizer->binder, input->output.items, input->output.count);
    if (plan->kind == PLAN_JOIN && plan->join.kind == JOIN_INNER)
        plan->join.condition =
            combine_conjuncts(optimizer, pull_conjuncts(correlation, plan->join.condition));
    for (int i = first_index; i < correlation->pulled.count; i++) {
        ColumnList columns = get_read_columns(optimizer, correlation->pulled.items[i]);
        for (int j = 0; j < columns.count; j++)
            if (!column_set_contains(&correlation->left_columns, columns.items[j]))
                add_output_column(optimizer, plan, columns.items[j]);
    }
    return plan;
}

/* Moving expressions of outer columns to the left side, where they become outer columns themselves
 */

static bool is_outer_call(Correlation *correlation, const Expr *expr) {
    return expr->kind == EXPR_CALL && !expr->is_constant && !expr->is_volatile &&
           !expr->has_aggregate && !expr_is_generator(expr) &&
           reads_only_columns(correlation->optimizer, expr, &correlation->left_columns);
}

static Expr *project_on_left(Correlation *correlation, Expr *expr) {
    Optimizer *optimizer = correlation->optimizer;
    Plan **left = &correlation->join->children.items[0];
    Column *column = column_new(optimizer->binder, "outer", expr->type);
    *left = create_identity_projection(optimizer, *left);
    define_column(optimizer, *left, column, expr);
    column_set_add(&correlation->left_columns, column);
    return column->reference;
}

/* For the f(outer) of each conjunct `inner = f(outer)`, so that the equality can bind it. */
static Expr *project_equated_operand(Rewriter *rewriter, Expr *expr) {
    Correlation *correlation = rewriter->state;
    for (int side = 0; side < 2 && is_equality_call(expr); side++) {
        Expr *outer = expr->args[side], *inner = expr->args[1 - side];
        if (is_outer_call(correlation, outer) && !inner->is_constant &&
            !reads_any_column(correlation->optimizer, inner, &correlation->left_columns))
            return BIND_CALL(rewriter->binder, expr->function->name, inner,
                             project_on_left(correlation, outer));
    }
    return expr_calls(expr, "and") ? nullptr : expr;
}

/* For what is read from an outer map, since a domain cannot hold the map itself. */
static Expr *project_map_access(Rewriter *rewriter, Expr *expr) {
    Correlation *correlation = rewriter->state;
    bool reads_map = expr->kind == EXPR_CALL && expr->arg_count &&
                     type_contains(expr->args[0]->type, WS_MAP) &&
                     !type_contains(expr->type, WS_MAP);
    return reads_map && is_outer_call(correlation, expr) ? project_on_left(correlation, expr)
                                                         : nullptr;
}

static Expr *map_by_rewriter(void *rewriter, Expr *expr) {
    return expr_rewrite(rewriter, expr);
}

static void project_outer_calls(Rewriter *operands, Rewriter *map_accesses, Plan *plan) {
    for (int i = 0; i < plan->children.count; i++)
        project_outer_calls(operands, map_accesses, plan->children.items[i]);
    Expr **condition = get_condition(plan);
    if (condition && *condition)
        *condition = expr_rewrite(operands, *condition);
    plan_map_exprs(operands->binder->cx, plan, map_by_rewriter, map_accesses);
}

static Plan *remove_dependency(Optimizer *optimizer, Plan *plan);

/* For an inner join without a condition, whose right side's root is a streaming node. */
static Plan *move_above_join(Optimizer *optimizer, Plan *plan) {
    Plan *left = plan_get_input(plan), *node = plan->children.items[1];
    ColumnList output = create_join(optimizer, JOIN_INNER, left, node, nullptr)->output;
    Plan *join = create_join(optimizer, JOIN_INNER, left, plan_get_input(node), nullptr);
    join->join = plan->join;
    node->children.items[0] = remove_dependency(optimizer, join);
    node->output = output;
    return node;
}

/* The result has at least the join's output. */
static Plan *remove_dependency(Optimizer *optimizer, Plan *plan) {
    Join *join = &plan->join;
    Plan *left = plan_get_input(plan), **right = &plan->children.items[1];
    if (is_existence_test(plan))
        *right = simplify_existence_test(*right);
    if (!list_free_columns(optimizer, *right).count) {
        join->is_dependent = false;
        return join->kind == JOIN_INNER && !join->condition && is_empty_tuple(*right) ? left : plan;
    }
    if ((join->kind == JOIN_SINGLE || join->kind == JOIN_LEFT) && !join->condition &&
        has_exactly_one_row(*right))
        join->kind = JOIN_INNER;
    if (join->kind == JOIN_INNER && join->condition) {
        Plan *product = create_join(optimizer, JOIN_INNER, left, *right, nullptr);
        product->join = (Join){JOIN_INNER, .is_dependent = true, .position = join->position};
        return create_filter(optimizer, remove_dependency(optimizer, product),
                             split_conjuncts(optimizer, join->condition));
    }
    if (join->kind == JOIN_INNER && plan_is_fused(*right))
        return move_above_join(optimizer, plan);

    Correlation correlation = {optimizer, plan,
                               .left_columns = create_column_set(optimizer, left->output)};
    bool is_scalar_aggregate =
        join->kind == JOIN_INNER && (*right)->kind == PLAN_AGGREGATE && has_exactly_one_row(*right);
    *right = pull_filters(&correlation, *right);
    join->condition = bind_conjunction(
        optimizer->binder, combine_conjuncts(optimizer, correlation.pulled), join->condition);
    project_outer_calls(
        &(Rewriter){optimizer->binder, project_equated_operand, .state = &correlation},
        &(Rewriter){optimizer->binder, project_map_access, .state = &correlation}, *right);
    ColumnList outer_columns = list_free_columns(optimizer, *right);
    join->is_dependent = false;
    if (!outer_columns.count)
        return plan;
    return (is_scalar_aggregate ? unnest_scalar_aggregate : unnest_join)(optimizer, plan,
                                                                         outer_columns);
}

Plan *decorrelate(Optimizer *optimizer, Plan *plan) {
    if (plan->kind != PLAN_JOIN || !plan->join.is_dependent) {
        rewrite_children(optimizer, plan, decorrelate);
        return plan;
    }
    ColumnList output = columns_copy(optimizer->binder, plan->output.items, plan->output.count);
    /* The left side may become a shared query, which this pass would not visit. */
    plan->children.items[0] = decorrelate(optimizer, plan_get_input(plan));
    Plan *result = decorrelate(optimizer, remove_dependency(optimizer, plan));
    return restrict_output(optimizer, result, output);
}
