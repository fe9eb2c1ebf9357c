/* Swaps the sides of a join whose left input is the smaller one. */
#include "optimizer/choose_build_sides.h"

#include "optimizer/nodes.h"

#include <math.h>

/* The cost of additional generated code, in build rows */
static constexpr double MIRRORING_OVERHEAD = 2000;
static constexpr double INTERRUPTION_OVERHEAD = 8000; /* of storing the main pipeline's rows */

bool should_build_left(JoinKind kind, JoinInput left, JoinInput right) {
    if (kind == JOIN_SINGLE || kind == JOIN_MARK)
        return false;
    /* Only a pipeline that starts at range() can be divided into slices; see ws_query_open_slice.
     */
    if (left.range_row_count >= right.max_source_row_count)
        return false;
    if (kind == JOIN_INNER && right.range_row_count >= left.max_source_row_count)
        return true;
    /* The mirrored kinds track matches, and emit their output in a second pass. */
    if (kind == JOIN_LEFT || kind == JOIN_SEMI || kind == JOIN_ANTI)
        return left.row_count * (kind == JOIN_LEFT ? 3 : 2) + MIRRORING_OVERHEAD < right.row_count;
    /* The side with the larger table streams unless it is much smaller by now. Its rows are wide,
     * and an estimate that is too low does the most harm there. */
    if (left.max_source_row_count > right.max_source_row_count)
        return left.row_count * 2 + INTERRUPTION_OVERHEAD < right.row_count;
    if (left.max_source_row_count < right.max_source_row_count)
        return left.row_count <= right.row_count * 2 + INTERRUPTION_OVERHEAD;
    return left.row_count < right.row_count;
}

/* With an optimizer, this also chooses the build sides in the tree. */
static JoinInput visit_tree(Optimizer *optimizer, Plan *plan) {
    double row_count = plan->estimated_row_count;
    if (!plan->children.count)
        return (JoinInput){row_count, row_count, plan->kind == PLAN_RANGE ? row_count : 0};
    JoinInput result = visit_tree(optimizer, plan_get_input(plan));
    for (int i = 1; i < plan->children.count; i++) {
        JoinInput other = visit_tree(optimizer, plan->children.items[i]);
        if (optimizer && plan->kind == PLAN_JOIN &&
            (plan->join.keys.count || plan->join.kind == JOIN_INNER) &&
            should_build_left(plan->join.kind, result, other)) {
            swap_join_sides(plan);
            result.range_row_count = other.range_row_count;
        }
        result.max_source_row_count = fmax(result.max_source_row_count, other.max_source_row_count);
    }
    result.row_count = row_count;
    if (!plan_is_fused(plan) && plan->kind != PLAN_JOIN)
        result.range_row_count = 0;
    return result;
}

JoinInput describe_join_input(const Plan *plan) {
    return visit_tree(nullptr, (Plan *)plan);
}

Plan *choose_build_sides(Optimizer *optimizer, Plan *plan) {
    visit_tree(optimizer, plan);
    return plan;
}
