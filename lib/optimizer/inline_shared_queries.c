/* Replaces the scans of a shared query by its plan, so that filters and pruning reach into it.
 *
 * A query stays shared only if it has several readers, and is nondeterministic or expensive. One
 * that reads an outer query's columns or a recursion's working table has no single result, and is
 * always inlined. Each reader but the last gets a deep copy. */
#include "optimizer/nodes.h"

typedef enum Decision { UNDECIDED, INLINE, SHARE } Decision;

static bool has_failing_column(Optimizer *optimizer, const Plan *plan) {
    for (int i = 0; i < plan->output.count; i++)
        if (can_fail(optimizer, plan->output.items[i]->reference))
            return true;
    return false;
}

/* Storing a column computes it for every row. So the projections and filters at the top of the
 * query are inlined if a column can fail, and only their input is shared. */
static Decision share_input(Optimizer *optimizer, SharedQuery *query) {
    if (!has_failing_column(optimizer, query->plan))
        return SHARE;
    Plan **input = &query->plan;
    while (((*input)->kind == PLAN_PROJECT || (*input)->kind == PLAN_FILTER) &&
           is_deterministic_node(optimizer, *input))
        input = &(*input)->children.items[0];
    if (input == &query->plan)
        return SHARE;
    *input = share_plan(optimizer, *input, query->name);
    return INLINE;
}

static Decision decide(Optimizer *optimizer, SharedQuery *query) {
    const Plan *plan = query->plan;
    if (*get_reader_count(optimizer, query) == 1 ||
        (is_cheap_tree(plan) && is_deterministic_tree(optimizer, plan)) ||
        reads_outer_recursion(plan) || list_free_columns(optimizer, plan).count)
        return INLINE;
    return share_input(optimizer, query);
}

static Plan *inline_scan(Optimizer *optimizer, const Plan *scan) {
    const SharedQuery *query = scan->shared_scan.query;
    bool is_last_reader = --*get_reader_count(optimizer, query) == 0;
    Plan *input = is_last_reader ? query->plan : copy_plan(optimizer, query->plan);
    Substitution copies = create_substitution(optimizer);
    for (int i = 0; i < input->output.count; i++)
        add_replacement(&copies, query->plan->output.items[i], input->output.items[i]->reference);
    for (int i = 0; i < scan->output.count; i++)
        scan->output.items[i]->definition =
            substitute(&copies, scan->shared_scan.columns.items[i]->reference);
    return plan_projection(optimizer->binder, input, scan->output);
}

Plan *inline_shared_queries(Optimizer *optimizer, Plan *plan) {
    if (plan->kind != PLAN_SHARED_SCAN) {
        rewrite_children(optimizer, plan, inline_shared_queries);
        return plan;
    }
    if (!optimizer->rule_state)
        optimizer->rule_state = NEW(optimizer->cx, HashMap);
    SharedQuery *query = plan->shared_scan.query;
    HashSlot *decision = hash_map_find_address(optimizer->cx, optimizer->rule_state, query);
    if (decision->number == UNDECIDED)
        decision->number = decide(optimizer, query);
    return decision->number == INLINE ? inline_scan(optimizer, plan) : plan;
}
