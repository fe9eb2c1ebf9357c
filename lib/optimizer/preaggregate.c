/* Eager aggregation, after Yan and Larson (1995): a partial aggregate below the joins and grouping
 * sets under an aggregate, where that leaves them far fewer rows.
 *
 * The search descends from the aggregate into the input that its calls read. At each node it weighs
 * grouping that node's rows by the columns that are still needed above. At the best node it inserts
 * the partial aggregate, and the original one then combines the partial results.
 *
 * Over a union, each branch gets a partial aggregate, so that its rows stay in one stage. */
#include "optimizer/cardinality.h"
#include "optimizer/nodes.h"

#include <math.h>

enum { MAX_PATH_LENGTH = 32 };

/* About nanoseconds */
static constexpr double STREAMING_COST = 3;  /* of a row in a probe or a generator */
static constexpr double UNION_COST = 10;     /* of passing a row through a union */
static constexpr double STORING_COST = 20;   /* of a build row or a group */
static constexpr double NUMBER_KEY_COST = 3; /* of grouping a row by one key */
static constexpr double STRING_KEY_COST = 12;
static constexpr double PIPELINE_COST = 1e6; /* of compiling one more */
static constexpr double MIN_GAIN_FACTOR = 1.5;

/* Bounds the memory that a query which would otherwise stream may take. */
static constexpr double MAX_GROUP_COUNT = 4e6;

typedef struct Placement {
    int depth; /* the number of nodes between the two aggregates */
    ExprList keys, calls;
    double reduction; /* groups for each input row */
    double gain;
} Placement;

typedef struct Search {
    Optimizer *optimizer;
    Plan *aggregate;
    Plan **path[MAX_PATH_LENGTH + 1]; /* the addresses of the nodes, from the aggregate's input */
    ColumnSet needed;                 /* above the current node, other than by the calls */
    ExprList calls;                   /* over the current node's output */
    double cost_above;
} Search;

/* Decomposing calls */

/* Only sums that cannot overflow in part, and averages that are a quotient of doubles. */
static bool is_decomposable(Optimizer *optimizer, const Expr *call) {
    if (call->is_distinct || call->mode == MODE_TRY || call->is_volatile || call->filter)
        return false;
    for (int i = 0; i < call->arg_count; i++)
        if (can_fail(optimizer, call->args[i]))
            return false;
    if (!CALLS_ANY(call, "sum", "avg"))
        return expr_calls(call, "count") ||
               (CALLS_ANY(call, "min", "max") && type_is_plain_integer(call->type));
    const ws_type *type = call->args[0]->type;
    if (type->kind == WS_DECIMAL)
        return expr_calls(call, "sum") && call->type->precision < WS_MAX_PRECISION;
    return type_is_numeric(type) && type->kind != WS_BIGINT;
}

static Expr *add_call(Binder *binder, Plan *aggregate, Expr *call) {
    Column *result = column_new(binder, call->function->name, call->type);
    LIST_ADD(binder->cx, &aggregate->aggregate.calls, call);
    LIST_ADD(binder->cx, &aggregate->output, result);
    return result->reference;
}

/* Adds `call` to `partial`, and to `final` the call that combines its results. */
static Expr *add_two_phase_call(Binder *binder, Plan *partial, Plan *final, Expr *call) {
    const char *name = expr_calls(call, "count") ? "sum" : call->function->name;
    return add_call(binder, final, BIND_CALL(binder, name, add_call(binder, partial, call)));
}

/* Returns the call's result, over the output of `final`. */
static Expr *decompose_call(Binder *binder, Plan *partial, Plan *final, Expr *call) {
    if (expr_calls(call, "avg")) {
        Expr *sum = BIND_CALL(binder, "sum", call->args[0]);
        Expr *count = BIND_CALL(binder, "count", call->args[0]);
        sum = add_two_phase_call(binder, partial, final, sum);
        count = add_two_phase_call(binder, partial, final, count);
        return BIND_SQL(binder, "try_divide(double(:1), double(:2))", sum, count);
    }
    Expr *result = add_two_phase_call(binder, partial, final, call);
    return expr_calls(call, "count") ? BIND_SQL(binder, "coalesce(:1, 0L)", result)
                                     : bind_cast(binder, result, call->type);
}

/* Replaces the calls of `final`, and returns a projection of it with its former output. */
static Plan *split_calls(Optimizer *optimizer, Plan *partial, Plan *final, ExprList calls) {
    Plan *results = create_identity_projection(optimizer, final);
    int key_count = final->aggregate.keys.count;
    final->output = columns_copy(optimizer->binder, final->output.items, key_count);
    final->aggregate.calls = (ExprList){};
    for (int i = 0; i < calls.count; i++)
        define_column(optimizer, results, results->output.items[key_count + i],
                      decompose_call(optimizer->binder, partial, final, calls.items[i]));
    return results;
}

/* Searching */

static double compute_grouping_cost(ExprList keys) {
    double cost = 1;
    for (int i = 0; i < keys.count; i++)
        cost += type_is_bytes(keys.items[i]->type) ? STRING_KEY_COST : NUMBER_KEY_COST;
    return cost;
}

static void add_needed_columns(Search *search, const Expr *expr) {
    ColumnList columns = get_read_columns(search->optimizer, expr);
    for (int i = 0; i < columns.count; i++)
        column_set_add(&search->needed, columns.items[i]);
}

/* Grouping would normalize the zeros and NaNs within other types. */
static bool is_exact_key(Optimizer *optimizer, const Expr *key) {
    return (type_is_text(key->type) || key->type->kind == WS_BOOLEAN ||
            type_is_integral(key->type) || type_is_plain_integer(key->type)) &&
           !can_fail(optimizer, key);
}

static Placement evaluate_placement(const Search *search, int depth) {
    Optimizer *optimizer = search->optimizer;
    const Plan *input = *search->path[depth];
    Placement placement = {depth, .calls = search->calls};
    for (int i = 0; i < input->output.count; i++) {
        const Column *column = input->output.items[i];
        if (!column_set_contains(&search->needed, column))
            continue;
        if (!is_exact_key(optimizer, column->reference))
            return placement;
        LIST_ADD(optimizer->cx, &placement.keys, column->reference);
    }
    double row_count = input->estimated_row_count;
    double group_count = estimate_group_count(optimizer, placement.keys, row_count);
    double cost = row_count * compute_grouping_cost(placement.keys) + group_count * STORING_COST;
    placement.reduction = group_count / row_count;
    if (placement.keys.count && group_count <= MAX_GROUP_COUNT)
        placement.gain =
            search->cost_above * (1 - placement.reduction) - MIN_GAIN_FACTOR * cost - PIPELINE_COST;
    return placement;
}

static bool can_evaluate_calls(const Search *search, const Plan *input, bool is_null_extended) {
    ColumnSet columns = create_column_set(search->optimizer, input->output);
    for (int i = 0; i < search->calls.count; i++) {
        const Expr *call = search->calls.items[i];
        if (!reads_only_columns(search->optimizer, call, &columns))
            return false;
        /* A NULL-extended row must contribute nothing. */
        if (is_null_extended && (!call->arg_count || call->args[0]->kind != EXPR_COLUMN))
            return false;
    }
    return true;
}

static void descend_projection(Search *search, const Plan *plan) {
    Optimizer *optimizer = search->optimizer;
    ColumnList defined = plan_list_defined_columns(optimizer->cx, plan);
    for (int i = defined.count - 1; i >= 0; i--)
        if (column_set_contains(&search->needed, defined.items[i]))
            add_needed_columns(search, defined.items[i]->definition);
    Lowering lowering = create_lowering(optimizer, plan, 0);
    ExprList calls = {};
    for (int i = 0; i < search->calls.count; i++)
        LIST_ADD(optimizer->cx, &calls, substitute(&lowering.substitution, search->calls.items[i]));
    search->calls = calls;
}

/* Moves the search to a child of the node, and returns that child's address, or NULL. */
static Plan **descend(Search *search, Plan *plan) {
    Plan **children = plan->children.items;
    if ((!plan_is_fused(plan) && plan->kind != PLAN_JOIN) ||
        !is_deterministic_node(search->optimizer, plan))
        return nullptr;
    if (plan->kind == PLAN_PROJECT) {
        descend_projection(search, plan);
        return children;
    }
    /* Only the generator of grouping sets, which reads no column, has a predictable fanout. */
    if (plan->kind == PLAN_GENERATE &&
        get_read_columns(search->optimizer, plan->generate.call).count)
        return nullptr;
    ExprList exprs = plan_list_exprs(search->optimizer->cx, plan);
    for (int i = 0; i < exprs.count; i++)
        add_needed_columns(search, exprs.items[i]);
    bool is_join = plan->kind == PLAN_JOIN;
    int larger = is_join && children[1]->estimated_row_count > children[0]->estimated_row_count;
    for (int i = 0; i < plan->children.count; i++) {
        int side = i ^ larger;
        bool is_null_extended = is_join && plan->join.kind == JOIN_LEFT && side == 1;
        if ((is_join && !is_null_extended && !passes_filter_to(plan->join.kind, side)) ||
            !can_evaluate_calls(search, children[side], is_null_extended))
            continue;
        bool is_stored = is_null_extended || side != larger;
        search->cost_above += (is_stored ? STORING_COST : STREAMING_COST) *
                              fmax(children[side]->estimated_row_count, plan->estimated_row_count);
        return &children[side];
    }
    return nullptr;
}

static Placement find_best_placement(Search *search) {
    Placement best = {};
    for (int depth = 1; depth <= MAX_PATH_LENGTH; depth++) {
        Plan *parent = *search->path[depth - 1];
        search->path[depth] = descend(search, parent);
        if (!search->path[depth])
            break;
        if (parent->kind != PLAN_JOIN && parent->kind != PLAN_GENERATE)
            continue;
        Placement placement = evaluate_placement(search, depth);
        if (placement.gain > best.gain)
            best = placement;
    }
    return best;
}

/* Rewriting */

/* Makes a node between the two aggregates read the partial one's keys and pass on its results.
 * `removed` holds the columns that the partial aggregate hides. */
static void rewrite_path_node(Optimizer *optimizer, Plan *plan, const Plan *partial,
                              Substitution *keys, ColumnSet *removed) {
    substitute_in_node(keys, plan);
    ColumnList defined = plan_list_defined_columns(optimizer->cx, plan), output = {};
    for (int i = 0; i < defined.count; i++)
        if (reads_any_column(optimizer, defined.items[i]->definition, removed))
            column_set_add(removed, defined.items[i]);
    for (int i = 0; i < plan->output.count; i++) {
        Column *column = substitute(keys, plan->output.items[i]->reference)->column;
        if (!column_set_contains(removed, column))
            LIST_ADD(optimizer->cx, &output, column);
    }
    for (int i = partial->aggregate.keys.count; i < partial->output.count; i++)
        LIST_ADD(optimizer->cx, &output, partial->output.items[i]);
    plan->output = output;
}

static Plan *insert_partial_aggregate(const Search *search, Placement placement) {
    Optimizer *optimizer = search->optimizer;
    Binder *binder = optimizer->binder;
    Plan *final = search->aggregate, *input = *search->path[placement.depth];
    Plan *partial = *search->path[placement.depth] = plan_new(binder, PLAN_AGGREGATE, input);
    Substitution keys = create_substitution(optimizer);
    partial->aggregate.keys = placement.keys;
    for (int i = 0; i < placement.keys.count; i++) {
        const Column *key = placement.keys.items[i]->column;
        LIST_ADD(optimizer->cx, &partial->output, column_new(binder, key->name, key->type));
        add_replacement(&keys, key, partial->output.items[i]->reference);
    }

    Plan *results = split_calls(optimizer, partial, final, placement.calls);
    substitute_in_node(&keys, final);
    estimate_row_counts(optimizer, partial);

    ColumnSet removed = create_column_set(optimizer, input->output);
    for (int depth = placement.depth - 1; depth >= 0; depth--) {
        Plan *plan = *search->path[depth];
        rewrite_path_node(optimizer, plan, partial, &keys, &removed);
        plan->estimated_row_count =
            clamp_row_count(plan->estimated_row_count * placement.reduction);
    }
    return results;
}

/* Unions */

/* Rewrites `*exprs` over a child of the node, if lower_expr can. */
static bool lower_exprs(Optimizer *optimizer, const Plan *plan, int child_index, ExprList *exprs) {
    Lowering lowering = create_lowering(optimizer, plan, child_index);
    ExprList lowered = {};
    for (int i = 0; i < exprs->count; i++) {
        LIST_ADD(optimizer->cx, &lowered, lower_expr(&lowering, exprs->items[i]));
        if (!lowered.items[i])
            return false;
    }
    *exprs = lowered;
    return true;
}

static bool is_worth_splitting(Optimizer *optimizer, const Plan *plan, ExprList keys) {
    double gain = 0, total_group_count = 0;
    for (int i = 0; i < plan->children.count; i++) {
        ExprList branch_keys = keys;
        if (!lower_exprs(optimizer, plan, i, &branch_keys))
            return false;
        double row_count = plan->children.items[i]->estimated_row_count;
        double group_count = estimate_group_count(optimizer, branch_keys, row_count);
        gain += row_count * UNION_COST - PIPELINE_COST -
                group_count * (UNION_COST + STORING_COST + compute_grouping_cost(keys));
        total_group_count += group_count;
    }
    return gain > 0 && total_group_count <= MAX_GROUP_COUNT;
}

/* `keys` and `calls` are those of `final`, over the output of the union. */
static Plan *aggregate_branches(Optimizer *optimizer, Plan *final, Plan *plan, ExprList keys,
                                ExprList calls) {
    Binder *binder = optimizer->binder;
    Plan *partial = plan_new(binder, PLAN_AGGREGATE, plan);
    for (int i = 0; i < keys.count; i++)
        LIST_ADD(optimizer->cx, &partial->output,
                 column_new(binder, final->output.items[i]->name, keys.items[i]->type));
    Plan *results = split_calls(optimizer, partial, final, calls);
    final->aggregate.keys = (ExprList){};
    for (int i = 0; i < keys.count; i++)
        LIST_ADD(optimizer->cx, &final->aggregate.keys, partial->output.items[i]->reference);

    /* `partial` is only a template: the union takes its output, and each branch a copy. */
    for (int i = 0; i < plan->children.count; i++) {
        Plan *branch = plan_new(binder, PLAN_AGGREGATE, plan->children.items[i]);
        Lowering lowering = create_lowering(optimizer, plan, i);
        for (int j = 0; j < partial->output.count; j++) {
            const Column *column = partial->output.items[j];
            bool is_key = j < keys.count;
            Expr *expr = is_key ? keys.items[j] : partial->aggregate.calls.items[j - keys.count];
            ExprList *exprs = is_key ? &branch->aggregate.keys : &branch->aggregate.calls;
            LIST_ADD(optimizer->cx, exprs, substitute(&lowering.substitution, expr));
            LIST_ADD(optimizer->cx, &branch->output,
                     column_new(binder, column->name, column->type));
        }
        plan->children.items[i] = branch;
    }
    plan->output = partial->output;
    final->children.items[0] = plan;
    return estimate_row_counts(optimizer, results);
}

/* Returns NULL unless the aggregate reads a union, through projections, and splitting it pays. */
static Plan *split_over_union(Optimizer *optimizer, Plan *final) {
    ExprList keys = final->aggregate.keys, calls = final->aggregate.calls;
    for (int i = 0; i < keys.count; i++)
        if (can_fail(optimizer, keys.items[i]))
            return nullptr;
    Plan *input = plan_get_input(final);
    for (; input->kind == PLAN_PROJECT; input = plan_get_input(input))
        if (!is_deterministic_node(optimizer, input) || !lower_exprs(optimizer, input, 0, &keys) ||
            !lower_exprs(optimizer, input, 0, &calls))
            return nullptr;
    return input->kind == PLAN_UNION && is_worth_splitting(optimizer, input, keys)
               ? aggregate_branches(optimizer, final, input, keys, calls)
               : nullptr;
}

Plan *preaggregate(Optimizer *optimizer, Plan *plan) {
    rewrite_children(optimizer, plan, preaggregate);
    if (plan->kind != PLAN_AGGREGATE || !is_deterministic_node(optimizer, plan))
        return plan;
    ExprList keys = plan->aggregate.keys, calls = plan->aggregate.calls;
    for (int i = 0; i < calls.count; i++)
        if (!is_decomposable(optimizer, calls.items[i]))
            return plan;
    Plan *split = split_over_union(optimizer, plan);
    if (split)
        return split;
    Search search = {optimizer,
                     plan,
                     {plan->children.items},
                     create_column_set(optimizer, (ColumnList){}),
                     calls,
                     plan_get_input(plan)->estimated_row_count * compute_grouping_cost(keys)};
    for (int i = 0; i < keys.count; i++)
        add_needed_columns(&search, keys.items[i]);
    Placement best = find_best_placement(&search);
    return best.gain > 0 ? insert_partial_aggregate(&search, best) : plan;
}
