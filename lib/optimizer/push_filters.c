/* Filter pushdown: moves each conjunct of a filter or join condition as far down as is valid.
 *
 * The walk is top-down and carries the conjuncts that are on their way. A node passes on those that
 * it can, rewritten over its child, and the others become a filter above it. As in Spark, any
 * deterministic conjunct moves, so the rows that it drops raise no errors further up; and none
 * moves below a nondeterministic node or a limit. Conjuncts that read an outer query's columns stay
 * where they are, for decorrelation. */
#include "optimizer/nodes.h"

/* These bound the work, so that long chains of nodes take linear time. */
enum { MAX_LOOKAHEAD = 32, MAX_MOVE_COUNT = 200000 };

typedef struct Pushdown {
    Optimizer *optimizer;
    int64_t move_count;
    int dependent_depth; /* the number of dependent joins whose right side this is in */
} Pushdown;

static Plan *push(Pushdown *pushdown, Plan *plan, ExprList conjuncts);

static void append_all(Optimizer *optimizer, ExprList *list, ExprList exprs) {
    for (int i = 0; i < exprs.count; i++)
        LIST_ADD(optimizer->cx, list, exprs.items[i]);
}

static bool is_lazy_node(const Plan *plan) {
    return plan->kind == PLAN_PROJECT || plan->kind == PLAN_FILTER;
}

static bool benefits_from_filter(Optimizer *optimizer, const Plan *plan) {
    switch (plan->kind) {
    case PLAN_AGGREGATE:
        return plan->aggregate.keys.count > 0;
    case PLAN_GENERATE:
    case PLAN_JOIN:
    case PLAN_WINDOW:
        return is_deterministic_node(optimizer, plan);
    default:
        return plan->kind == PLAN_SORT || plan->kind == PLAN_UNION || plan->kind == PLAN_SCAN ||
               plan->kind == PLAN_SHARED_SCAN;
    }
}

/* Passing only projections and filters gains nothing, since projected columns are lazy. */
static bool is_worth_entering(const Pushdown *pushdown, const Plan *plan) {
    const Plan *target = plan;
    for (int distance = 0; distance < MAX_LOOKAHEAD && is_lazy_node(target); distance++)
        target = plan_get_input(target);
    if (pushdown->move_count > MAX_MOVE_COUNT || !benefits_from_filter(pushdown->optimizer, target))
        return false;
    while (plan != target && is_deterministic_node(pushdown->optimizer, plan))
        plan = plan_get_input(plan);
    return plan == target;
}

/* Appends the conjuncts of one of the node's conditions to either list. */
static void split_condition(const Pushdown *pushdown, const Plan *plan, Expr *condition,
                            ExprList *movable, ExprList *fixed) {
    Optimizer *optimizer = pushdown->optimizer;
    ColumnSet inputs = create_column_set(optimizer, (ColumnList){});
    for (int i = 0; i < plan->children.count && pushdown->dependent_depth; i++)
        for (int j = 0; j < plan->children.items[i]->output.count; j++)
            column_set_add(&inputs, plan->children.items[i]->output.items[j]);
    ExprList conjuncts = split_conjuncts(optimizer, condition);
    for (int i = 0; i < conjuncts.count; i++) {
        Expr *conjunct = conjuncts.items[i];
        bool is_correlated =
            pushdown->dependent_depth && !reads_only_columns(optimizer, conjunct, &inputs);
        if (conjunct != bind_boolean(optimizer->binder, true))
            LIST_ADD(optimizer->cx, conjunct->is_volatile || is_correlated ? fixed : movable,
                     conjunct);
    }
}

/* Whether the conjuncts of a nondeterministic filter would pass a node other than a projection.
 * Otherwise they would only change the order in which the filter evaluates its conjuncts. */
static bool has_operator_below(const Plan *plan) {
    while (is_lazy_node(plan))
        plan = plan_get_input(plan);
    return plan->children.count > 0;
}

static Plan *push_into_filter(Pushdown *pushdown, Plan *plan, ExprList conjuncts) {
    Optimizer *optimizer = pushdown->optimizer;
    Plan **child = &plan->children.items[0];
    if (!conjuncts.count && (!is_worth_entering(pushdown, *child) ||
                             (plan->condition->is_volatile && !has_operator_below(*child)))) {
        *child = push(pushdown, *child, conjuncts);
        return plan;
    }
    ExprList movable = {}, fixed = {};
    split_condition(pushdown, plan, plan->condition, &movable, &fixed);
    append_all(optimizer, &movable, conjuncts);
    Plan *result = create_filter(optimizer, push(pushdown, *child, movable), fixed);
    return restrict_output(optimizer, result, plan->output);
}

/* For a node with one child, or a union. */
static Plan *push_through(Pushdown *pushdown, Plan *plan, ExprList conjuncts) {
    Optimizer *optimizer = pushdown->optimizer;
    ExprList remaining = {};
    for (int i = 0; i < plan->children.count; i++) {
        ExprList lowered = {};
        Lowering lowering = conjuncts.count ? create_lowering(optimizer, plan, i) : (Lowering){};
        for (int j = 0; j < conjuncts.count; j++) {
            Expr *conjunct = lower_expr(&lowering, conjuncts.items[j]);
            if (conjunct)
                add_operands(optimizer, &lowered, conjunct, "and");
            else
                LIST_ADD(optimizer->cx, &remaining, conjuncts.items[j]);
        }
        plan->children.items[i] = push(pushdown, plan->children.items[i], lowered);
    }
    return create_filter(optimizer, plan, plan->children.count ? remaining : conjuncts);
}

/* Joins */

enum { LEFT, RIGHT, BOTH };

typedef struct JoinInputs {
    Optimizer *optimizer;
    ColumnSet right_columns; /* with the mark */
    ExprList conjuncts[2];   /* for each side */
} JoinInputs;

static int find_side(JoinInputs *inputs, const Expr *conjunct) {
    if (!reads_any_column(inputs->optimizer, conjunct, &inputs->right_columns))
        return LEFT;
    return reads_only_columns(inputs->optimizer, conjunct, &inputs->right_columns) ? RIGHT : BOTH;
}

/* With `a = b` in the condition, a constraint on `a` also holds for `b` in every match. */
static void transfer_constraints(JoinInputs *inputs, JoinKind kind, ExprList condition) {
    Optimizer *optimizer = inputs->optimizer;
    ExprList known[] = {inputs->conjuncts[LEFT], inputs->conjuncts[RIGHT]};
    for (int i = 0; i < condition.count; i++) {
        Expr **args = condition.items[i]->args;
        if (!is_column_equality(condition.items[i]))
            continue;
        for (int source = 0; source < 2; source++) {
            Expr *target = args[1 - source];
            int side = find_side(inputs, target);
            for (int j = 0; j < known[1 - side].count && drops_unmatched_rows(kind, side); j++) {
                Expr *constraint = known[1 - side].items[j];
                if (is_column_constraint(constraint) && constraint->args[0] == args[source] &&
                    !can_fail(optimizer, target))
                    LIST_ADD(optimizer->cx, &inputs->conjuncts[side],
                             replace_column(optimizer, constraint, args[source]->column, target));
            }
        }
    }
}

static Plan *push_into_join(Pushdown *pushdown, Plan *plan, ExprList conjuncts) {
    Optimizer *optimizer = pushdown->optimizer;
    Join *join = &plan->join;
    Plan **children = plan->children.items;
    ASSERT(join->kind <= JOIN_MARK && !join->keys.count);
    JoinInputs inputs = {optimizer,
                         .right_columns = create_column_set(optimizer, children[RIGHT]->output)};
    if (join->kind == JOIN_MARK)
        column_set_add(&inputs.right_columns, join->mark);

    ExprList movable = {}, fixed = {}, condition = {}, remaining = {};
    split_condition(pushdown, plan, join->condition, &movable, &fixed);
    for (int i = 0; i < movable.count; i++) {
        int side = find_side(&inputs, movable.items[i]);
        bool moves = side != BOTH && drops_unmatched_rows(join->kind, side);
        LIST_ADD(optimizer->cx, moves ? &inputs.conjuncts[side] : &condition, movable.items[i]);
    }
    for (int i = 0; i < conjuncts.count; i++) {
        int side = find_side(&inputs, conjuncts.items[i]);
        ExprList *list = side != BOTH && passes_filter_to(join->kind, side)
                             ? &inputs.conjuncts[side]
                         : join->kind == JOIN_INNER ? &condition
                                                    : &remaining;
        LIST_ADD(optimizer->cx, list, conjuncts.items[i]);
    }
    if (is_rule_enabled(optimizer, "infer_constraints"))
        transfer_constraints(&inputs, join->kind, condition);
    append_all(optimizer, &condition, fixed);
    join->condition = combine_conjuncts(optimizer, condition);

    children[LEFT] = push(pushdown, children[LEFT], inputs.conjuncts[LEFT]);
    pushdown->dependent_depth += join->is_dependent;
    children[RIGHT] = push(pushdown, children[RIGHT], inputs.conjuncts[RIGHT]);
    pushdown->dependent_depth -= join->is_dependent;
    return create_filter(optimizer, plan, remaining);
}

static Plan *push(Pushdown *pushdown, Plan *plan, ExprList conjuncts) {
    pushdown->move_count += conjuncts.count;
    if (conjuncts.count && !is_worth_entering(pushdown, plan))
        return create_filter(pushdown->optimizer, push(pushdown, plan, (ExprList){}), conjuncts);
    if (plan->kind == PLAN_FILTER)
        return push_into_filter(pushdown, plan, conjuncts);
    if (plan->kind == PLAN_JOIN)
        return push_into_join(pushdown, plan, conjuncts);
    return push_through(pushdown, plan, conjuncts);
}

Plan *push_filters(Optimizer *optimizer, Plan *plan) {
    return push(&(Pushdown){.optimizer = optimizer}, plan, (ExprList){});
}
