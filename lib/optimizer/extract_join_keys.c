/* Moves the equalities between a join's two sides from its condition to its keys. */
#include "optimizer/nodes.h"

static void extract_keys(Optimizer *optimizer, Plan *plan) {
    Join *join = &plan->join;
    ColumnSet right_columns = create_column_set(optimizer, plan->children.items[1]->output);
    JoinKey key;
    if (!join->condition && join->comparison && expr_calls(join->comparison, "=") &&
        match_join_key(optimizer, join->comparison, &right_columns, &key)) {
        LIST_ADD(optimizer->cx, &join->keys, key);
        join->comparison = nullptr;
        join->is_null_aware = true;
    }
    ExprList conjuncts = split_conjuncts(optimizer, join->condition), residual = {};
    for (int i = 0; i < conjuncts.count; i++) {
        if (match_join_key(optimizer, conjuncts.items[i], &right_columns, &key))
            LIST_ADD(optimizer->cx, &join->keys, key);
        else
            LIST_ADD(optimizer->cx, &residual, conjuncts.items[i]);
    }
    join->condition = combine_conjuncts(optimizer, residual);
}

Plan *extract_join_keys(Optimizer *optimizer, Plan *plan) {
    rewrite_children(optimizer, plan, extract_join_keys);
    if (plan->kind == PLAN_JOIN)
        extract_keys(optimizer, plan);
    return plan;
}
