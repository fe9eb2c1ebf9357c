/* A single join that cannot find a second match becomes a left join, which later rules can make an
 * inner join. An uncorrelated subquery is limited to the rows that decide its result. */
#include "optimizer/nodes.h"
#include "optimizer/uniqueness.h"

static void limit_right_side(Optimizer *optimizer, Plan *join, int64_t row_count) {
    Plan *limit = plan_new(optimizer->binder, PLAN_LIMIT, join->children.items[1]);
    limit->limit.count = row_count;
    join->children.items[1] = limit;
}

Plan *simplify_subquery_joins(Optimizer *optimizer, Plan *plan) {
    rewrite_children(optimizer, plan, simplify_subquery_joins);
    if (plan->kind != PLAN_JOIN)
        return plan;
    Join *join = &plan->join;
    if (is_existence_test(plan) && !has_at_most_one_match(optimizer, plan))
        limit_right_side(optimizer, plan, 1);
    if (join->kind != JOIN_SINGLE)
        return plan;
    bool is_unique = has_at_most_one_match(optimizer, plan);
    if (is_unique && join->condition)
        join->kind = JOIN_LEFT;
    else if (!is_unique && !join->condition)
        limit_right_side(optimizer, plan, 2);
    return plan;
}
