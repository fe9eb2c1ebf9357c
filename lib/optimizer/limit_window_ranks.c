/* Sets Window.rank_limit where a filter directly above keeps only the top rows of each partition.
 */
#include "optimizer/nodes.h"

/* Other functions could read the rows that the limit drops. */
static bool has_only_ranks(const Window *window) {
    for (int i = 0; i < window->calls.count; i++) {
        WindowFunction function = window->calls.items[i].call->function->window;
        if (function != WINDOW_ROW_NUMBER && function != WINDOW_RANK &&
            function != WINDOW_DENSE_RANK)
            return false;
    }
    return true;
}

/* The greatest rank that passes the conjunct, or 0 if it sets no such bound. */
static int64_t find_rank_limit(const Expr *conjunct, const Column *rank) {
    if (!is_column_constraint(conjunct) || conjunct->args[0] != rank->reference ||
        !CALLS_ANY(conjunct, "=", "<", "<=") || conjunct->args[1]->literal.is_null)
        return 0;
    return max64(conjunct->args[1]->literal.integer - expr_calls(conjunct, "<"), 1);
}

static void limit_ranks(Window *window, ExprList conjuncts) {
    for (int i = 0; i < window->calls.count; i++) {
        for (int j = 0; j < conjuncts.count; j++) {
            WindowCall call = window->calls.items[i];
            int64_t limit = find_rank_limit(conjuncts.items[j], call.result);
            if (!limit)
                continue;
            window->rank_limit = limit;
            window->calls.items[i] = window->calls.items[0];
            window->calls.items[0] = call;
            return;
        }
    }
}

Plan *limit_window_ranks(Optimizer *optimizer, Plan *plan) {
    ExprList conjuncts = {};
    Plan *input = collect_filters(optimizer, plan, &conjuncts);
    rewrite_children(optimizer, input, limit_window_ranks);
    if (input->kind == PLAN_WINDOW && has_only_ranks(&input->window))
        limit_ranks(&input->window, conjuncts);
    return plan;
}
