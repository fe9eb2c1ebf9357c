/* Sideways information passing: where a join's build side has few of the probe side's key values, a
 * key filter drops the other rows early, below the joins and aggregates on the probe side.
 *
 * Joins are visited top-down, so that a build side that a key filter has reduced counts as
 * selective for its own join. Key filters above one source are ordered by selectivity. */
#include "optimizer/cardinality.h"
#include "optimizer/nodes.h"

#include <math.h>

/* A key filter must drop at least half of its input, and that must be worth generating code for. */
static constexpr double MAX_SELECTIVITY = 0.5;
static constexpr double MIN_INPUT_ROW_COUNT = 2000;

typedef struct KeyFilter {
    Optimizer *optimizer;
    const Plan *join;
    int key_index;
    KeyEstimate build;
} KeyFilter;

static double estimate_pass_rate(const KeyFilter *filter, const Plan *input, const Expr *key) {
    return estimate_containment(estimate_key(filter->optimizer, key, input->estimated_row_count),
                                filter->build);
}

/* Each of the following returns the fraction of the node's rows that is estimated to remain.
 * `saves_work` tells whether the filter would save more per dropped row than a single-key probe
 * costs. */
static double push(const KeyFilter *filter, Plan **slot, Expr *key, bool saves_work);

static double insert_filter(const KeyFilter *filter, Plan **slot, Expr *key, bool saves_work) {
    double row_count = (*slot)->estimated_row_count;
    double pass_rate = estimate_pass_rate(filter, *slot, key);
    if (!saves_work || pass_rate > MAX_SELECTIVITY || row_count < MIN_INPUT_ROW_COUNT)
        return 1;
    Plan *plan = *slot = plan_new(filter->optimizer->binder, PLAN_KEY_FILTER, *slot);
    plan->key_filter.join = filter->join;
    plan->key_filter.key_index = filter->key_index;
    plan->key_filter.key = key;
    plan->estimated_row_count = clamp_row_count(row_count * pass_rate);
    return pass_rate;
}

/* The side of `join` whose rows determine `key` and may be dropped; -1 if there is none. */
static int find_filterable_side(Optimizer *optimizer, const Plan *join, const Expr *key) {
    for (int side = 0; side < 2; side++) {
        ColumnSet columns = create_column_set(optimizer, join->children.items[side]->output);
        if (passes_filter_to(join->join.kind, side) && reads_only_columns(optimizer, key, &columns))
            return side;
    }
    return -1;
}

/* If `key` is a key of this join too, the other side's rows with other values are also useless. */
static double push_into_join(const KeyFilter *filter, Plan *plan, int side, Expr *key) {
    double pass_rate = push(filter, &plan->children.items[side], key, true);
    for (int i = 0; i < plan->join.keys.count && !plan->join.is_null_aware; i++) {
        Expr *keys[] = {plan->join.keys.items[i].left, plan->join.keys.items[i].right};
        if (keys[side] == key && !can_fail(filter->optimizer, keys[1 - side]))
            push(filter, &plan->children.items[1 - side], keys[1 - side], true);
    }
    return pass_rate;
}

static bool is_filtered_leaf(const Plan *plan) {
    while (plan->kind == PLAN_FILTER || plan->kind == PLAN_KEY_FILTER)
        plan = plan_get_input(plan);
    return !plan->children.count;
}

static bool can_push_through(const KeyFilter *filter, const Plan *plan, const Expr *key) {
    if (!is_deterministic_node(filter->optimizer, plan))
        return false;
    const Plan *input = plan_get_input(plan);
    if (is_filtered_leaf(plan))
        return plan->kind == PLAN_KEY_FILTER &&
               estimate_pass_rate(filter, input, key) * input->estimated_row_count <
                   plan->estimated_row_count;
    return plan->kind != PLAN_LIMIT && plan->kind != PLAN_RECURSION && plan->kind != PLAN_JOIN;
}

/* Returns 0 if some child cannot evaluate the key. */
static double push_through(const KeyFilter *filter, Plan *plan, Expr *key, bool saves_work) {
    Optimizer *optimizer = filter->optimizer;
    Expr **keys = NEW_ARRAY(optimizer->cx, Expr *, plan->children.count);
    for (int i = 0; i < plan->children.count; i++) {
        Lowering lowering = create_lowering(optimizer, plan, i);
        keys[i] = lower_expr(&lowering, key);
        if (!keys[i] || can_fail(optimizer, keys[i]))
            return 0;
    }
    saves_work |= plan->kind != PLAN_PROJECT && plan->kind != PLAN_FILTER;
    double input_row_count = 0, remaining_row_count = 0;
    for (int i = 0; i < plan->children.count; i++) {
        double row_count = plan->children.items[i]->estimated_row_count;
        input_row_count += row_count;
        remaining_row_count +=
            row_count * push(filter, &plan->children.items[i], keys[i], saves_work);
    }
    return remaining_row_count / input_row_count;
}

static double push(const KeyFilter *filter, Plan **slot, Expr *key, bool saves_work) {
    Plan *plan = *slot;
    int side = plan->kind == PLAN_JOIN ? find_filterable_side(filter->optimizer, plan, key) : -1;
    double pass_rate = 0;
    if (side >= 0)
        pass_rate = push_into_join(filter, plan, side, key);
    else if (can_push_through(filter, plan, key))
        pass_rate = push_through(filter, plan, key, saves_work);
    if (pass_rate == 0)
        return insert_filter(filter, slot, key, saves_work);
    plan->estimated_row_count = clamp_row_count(plan->estimated_row_count * pass_rate);
    return pass_rate;
}

/* A bound on the key's distinct values: the fewest rows of any node that they have passed. */
static double find_min_row_count(Optimizer *optimizer, const Plan *plan, Expr *key) {
    double row_count = plan->estimated_row_count;
    if (plan_is_fused(plan) || plan->kind == PLAN_AGGREGATE) {
        Lowering lowering = create_lowering(optimizer, plan, 0);
        key = lower_expr(&lowering, key);
        return key ? fmin(row_count, find_min_row_count(optimizer, plan_get_input(plan), key))
                   : row_count;
    }
    int side = plan->kind == PLAN_JOIN ? find_filterable_side(optimizer, plan, key) : -1;
    if (side < 0)
        return row_count;
    for (int i = 0; i < plan->join.keys.count && drops_unmatched_rows(plan->join.kind, side); i++) {
        Expr *keys[] = {plan->join.keys.items[i].left, plan->join.keys.items[i].right};
        if (keys[side] == key) {
            row_count =
                fmin(row_count,
                     find_min_row_count(optimizer, plan->children.items[1 - side], keys[1 - side]));
            break;
        }
    }
    return fmin(row_count, find_min_row_count(optimizer, plan->children.items[side], key));
}

static void add_filters_of_join(Optimizer *optimizer, Plan *plan) {
    for (int i = 0; i < plan->join.keys.count; i++) {
        JoinKey key = plan->join.keys.items[i];
        if (key.is_null_safe || !type_is_plain_integer(key.left->type) ||
            can_fail(optimizer, key.left))
            continue;
        double build_row_count = find_min_row_count(optimizer, plan->children.items[1], key.right);
        KeyFilter filter = {optimizer, plan, i,
                            estimate_key(optimizer, key.right, build_row_count)};
        push(&filter, &plan->children.items[0], key.left, plan->join.keys.count > 1);
    }
}

/* Such a build side changes at each level, while what is under the probe side may run only once. */
static bool builds_working_table(const Optimizer *optimizer, const Plan *join) {
    return (optimizer->node_kinds & 1U << PLAN_RECURSION) &&
           reads_outer_recursion(join->children.items[1]);
}

Plan *add_key_filters(Optimizer *optimizer, Plan *plan) {
    if (plan->kind == PLAN_JOIN && drops_unmatched_rows(plan->join.kind, 0) &&
        !builds_working_table(optimizer, plan))
        add_filters_of_join(optimizer, plan);
    rewrite_children(optimizer, plan, add_key_filters);
    return plan;
}
