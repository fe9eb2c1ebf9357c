/* A mark join under a filter that requires its mark to be true becomes a semi join. If the filter
 * requires false, and the mark cannot be NULL, it becomes an anti join. */
#include "optimizer/nodes.h"

/* Returns a projection that defines the mark, now a constant, above the converted join. */
static Plan *convert_join(Optimizer *optimizer, Plan *plan, bool mark_value) {
    Join *join = &plan->join;
    Plan *projection = create_identity_projection(optimizer, plan);
    ColumnList input = plan_get_input(plan)->output;
    define_column(optimizer, projection, join->mark, bind_boolean(optimizer->binder, mark_value));
    plan->output = columns_copy(optimizer->binder, input.items, input.count);
    join->kind = mark_value ? JOIN_SEMI : JOIN_ANTI;
    join->condition = bind_conjunction(optimizer->binder, join->condition, join->comparison);
    join->comparison = nullptr;
    join->mark = nullptr;
    return projection;
}

Plan *convert_mark_joins(Optimizer *optimizer, Plan *plan) {
    ExprList conjuncts = {};
    Plan *input = collect_filters(optimizer, plan, &conjuncts);
    rewrite_children(optimizer, input, convert_mark_joins);
    if (input->kind != PLAN_JOIN || input->join.kind != JOIN_MARK)
        return plan;
    const Expr *mark = input->join.mark->reference;
    for (int i = 0; i < conjuncts.count; i++) {
        const Expr *conjunct = conjuncts.items[i];
        bool is_negated = expr_calls(conjunct, "not") && conjunct->args[0] == mark;
        if (conjunct != mark && (!is_negated || input->join.comparison))
            continue;
        conjuncts.count--;
        for (int j = i; j < conjuncts.count; j++)
            conjuncts.items[j] = conjuncts.items[j + 1];
        Plan *converted = convert_join(optimizer, input, !is_negated);
        return restrict_output(optimizer, create_filter(optimizer, converted, conjuncts),
                               plan->output);
    }
    return plan;
}
