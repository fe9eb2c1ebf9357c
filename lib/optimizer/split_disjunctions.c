/* An OR over several tables implies a condition on each table that every disjunct restricts:
 * (a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4) implies a.x = 1 OR a.x = 3. This adds those to the
 * join's condition, from where filter pushdown takes them to their tables. */
#include "optimizer/nodes.h"

static void add_implied_conditions(Optimizer *optimizer, Plan *join, Expr *disjunction,
                                   const Plan *input) {
    const Plan *source = input;
    while (source->kind == PLAN_PROJECT || source->kind == PLAN_FILTER)
        source = plan_get_input(source);
    if (source->kind == PLAN_JOIN) {
        for (int i = 0; i < source->children.count; i++)
            add_implied_conditions(optimizer, join, disjunction, source->children.items[i]);
        return;
    }
    ColumnSet columns = create_column_set(optimizer, input->output);
    if (!reads_only_columns(optimizer, disjunction, &columns))
        join->join.condition =
            bind_conjunction(optimizer->binder, join->join.condition,
                             derive_implied_condition(optimizer, disjunction, &columns));
}

Plan *split_disjunctions(Optimizer *optimizer, Plan *plan) {
    rewrite_children(optimizer, plan, split_disjunctions);
    if (plan->kind != PLAN_JOIN || (plan->join.kind != JOIN_INNER && plan->join.kind != JOIN_SEMI))
        return plan;
    ExprList conjuncts = split_conjuncts(optimizer, plan->join.condition);
    for (int i = 0; i < conjuncts.count; i++)
        if (expr_calls(conjuncts.items[i], "or"))
            add_implied_conditions(optimizer, plan, conjuncts.items[i], plan);
    return plan;
}
