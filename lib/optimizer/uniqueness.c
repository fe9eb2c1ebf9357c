/* Derives uniqueness from grouping keys, ranges and limits, through the nodes that add no rows. */
#include "optimizer/uniqueness.h"

#include "optimizer/expressions.h"

bool has_exactly_one_row(const Plan *plan) {
    while (plan->kind == PLAN_PROJECT || plan->kind == PLAN_SORT || plan->kind == PLAN_WINDOW)
        plan = plan_get_input(plan);
    switch (plan->kind) {
    case PLAN_AGGREGATE:
        return !plan->aggregate.keys.count;
    case PLAN_VALUES:
        return plan->values.count == 1;
    case PLAN_JOIN:
        return plan->join.kind == JOIN_INNER && !plan->join.condition && !plan->join.keys.count &&
               has_exactly_one_row(plan->children.items[1]) &&
               has_exactly_one_row(plan->children.items[0]);
    default:
        return false;
    }
}

/* Adds the column that a fixed value of `expr` determines, and those that it is an alias of. */
static void add_fixed_column(ColumnSet *fixed, const Expr *expr) {
    while (expr && (expr->kind == EXPR_COLUMN || is_widening_cast(expr))) {
        if (expr->kind == EXPR_COLUMN)
            column_set_add(fixed, expr->column);
        expr = expr->kind == EXPR_COLUMN ? expr->column->definition : expr->args[0];
    }
}

/* Adds the columns that `condition` equates with an expression of none of the `input` columns. */
static void add_equated_columns(Optimizer *optimizer, ColumnSet *fixed, Expr *condition,
                                ColumnList input) {
    ColumnSet varying = create_column_set(optimizer, input);
    ExprList conjuncts = split_conjuncts(optimizer, condition);
    for (int i = 0; i < conjuncts.count; i++) {
        const Expr *conjunct = conjuncts.items[i];
        for (int side = 0; side < 2 && is_equality_call(conjunct) && !conjunct->is_volatile; side++)
            if (!reads_any_column(optimizer, conjunct->args[1 - side], &varying))
                add_fixed_column(fixed, conjunct->args[side]);
    }
}

/* Whether at most one row has any given values in the `fixed` columns. */
static bool is_unique(Optimizer *optimizer, const Plan *plan, ColumnSet *fixed) {
    switch (plan->kind) {
    case PLAN_FILTER:
    case PLAN_PROJECT:
    case PLAN_SORT:
    case PLAN_WINDOW:
        return is_unique(optimizer, plan_get_input(plan), fixed);
    case PLAN_LIMIT:
        return plan->limit.count == 0 || plan->limit.count == 1 ||
               is_unique(optimizer, plan_get_input(plan), fixed);
    case PLAN_JOIN:
        return plan->join.kind >= JOIN_SINGLE && plan->join.kind <= JOIN_MARK &&
               is_unique(optimizer, plan_get_input(plan), fixed);
    case PLAN_AGGREGATE:
        for (int i = 0; i < plan->aggregate.keys.count; i++)
            if (!column_set_contains(fixed, plan->output.items[i]))
                return false;
        return true;
    case PLAN_RANGE:
        return plan->range.count <= 1 || column_set_contains(fixed, plan->output.items[0]);
    default:
        return has_exactly_one_row(plan);
    }
}

bool has_at_most_one_match(Optimizer *optimizer, const Plan *join) {
    const Plan *right = join->children.items[1];
    ColumnSet fixed = create_column_set(optimizer, (ColumnList){});
    add_equated_columns(optimizer, &fixed, join->join.condition, right->output);
    for (int i = 0; i < join->join.keys.count; i++)
        add_fixed_column(&fixed, join->join.keys.items[i].right);
    return is_unique(optimizer, right, &fixed);
}
