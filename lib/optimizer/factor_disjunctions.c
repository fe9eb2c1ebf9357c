/* Factors common conjuncts out of an OR: (a AND b) OR (a AND c) becomes a AND (b OR c). This
 * exposes join keys that every disjunct repeats. */
#include "optimizer/nodes.h"

/* The conjuncts that are in `set`, or those that are not. */
static ExprList select_conjuncts(Optimizer *optimizer, ExprList conjuncts, ExprList set,
                                 bool is_member) {
    Walk members = {.cx = optimizer->cx};
    for (int i = 0; i < set.count; i++)
        walk_add(&members, set.items[i]);
    ExprList selected = {};
    for (int i = 0; i < conjuncts.count; i++)
        if (walk_has_seen(&members, conjuncts.items[i]) == is_member)
            LIST_ADD(optimizer->cx, &selected, conjuncts.items[i]);
    return selected;
}

static Expr *factor_disjunction(Rewriter *rewriter, Expr *expr) {
    Optimizer *optimizer = rewriter->state;
    if (!expr_calls(expr, "or") || expr->is_volatile ||
        get_tree_size(optimizer, expr) > MAX_TREE_SIZE)
        return expr_calls(expr, "and") ? nullptr : expr;
    ExprList disjuncts = {};
    add_operands(optimizer, &disjuncts, expr, "or");
    ExprList common = split_conjuncts(optimizer, disjuncts.items[0]);
    for (int i = 1; i < disjuncts.count && common.count; i++)
        common = select_conjuncts(optimizer, common, split_conjuncts(optimizer, disjuncts.items[i]),
                                  true);
    if (!common.count)
        return expr;
    Expr *factor = combine_conjuncts(optimizer, common);
    for (int i = 0; i < disjuncts.count; i++) {
        ExprList conjuncts = split_conjuncts(optimizer, disjuncts.items[i]);
        ExprList rest = select_conjuncts(optimizer, conjuncts, common, false);
        if (!rest.count)
            return factor;
        disjuncts.items[i] = combine_conjuncts(optimizer, rest);
    }
    return bind_conjunction(optimizer->binder, factor, combine_disjuncts(optimizer, disjuncts));
}

Plan *factor_disjunctions(Optimizer *optimizer, Plan *plan) {
    rewrite_children(optimizer, plan, factor_disjunctions);
    Expr **condition = get_condition(plan);
    if (condition && *condition)
        *condition = expr_rewrite(
            &(Rewriter){optimizer->binder, factor_disjunction, .state = optimizer}, *condition);
    return plan;
}
