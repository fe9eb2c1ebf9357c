/* The right side is rewritten from the leaves up. Where a node first reads an outer column, that
 * column is bound: to an inner expression that a filter equates it with, or else by a join with the
 * domain, the distinct values of the outer columns. Every node above then carries the bindings:
 * aggregates group by them, windows and limits partition by them, and joins match them. Last, the
 * dependent join matches each outer column with its binding. */
#include "optimizer/unnest.h"

#include "optimizer/bindings.h"

static Unnested unnest(Unnester *unnester, Plan *plan);

/* Filters */

/* If the conjunct is `outer = inner` for an unbound outer column, binds it to `inner`. Returns what
 * remains of the conjunct. */
static Expr *bind_by_equality(Unnester *unnester, Unnested *tree, Expr *conjunct) {
    Optimizer *optimizer = unnester->optimizer;
    for (int side = 0; side < 2 && is_equality_call(conjunct) && !conjunct->is_volatile; side++) {
        Expr *outer = conjunct->args[side], *inner = conjunct->args[1 - side];
        int index = find_column_index(unnester->outer_columns, outer->column);
        if (index < 0 || tree->bindings[index].column || !ws_type_equal(outer->type, inner->type) ||
            reads_any_column(optimizer, inner, &unnester->outer_set))
            continue;
        Column *column = inner->column;
        if (!column) {
            column = column_new(optimizer->binder, outer->column->name, inner->type);
            tree->plan = create_identity_projection(optimizer, tree->plan);
            define_column(optimizer, tree->plan, column, inner);
        }
        tree->bindings[index] = (Binding){column, .is_never_null = expr_calls(conjunct, "=")};
        return expr_calls(conjunct, "=")
                   ? BIND_CALL(optimizer->binder, "isnotnull", column->reference)
                   : bind_boolean(optimizer->binder, true);
    }
    return conjunct;
}

static Unnested unnest_filter(Unnester *unnester, Unnested input, Expr *condition) {
    Optimizer *optimizer = unnester->optimizer;
    ExprList conjuncts = split_conjuncts(optimizer, condition);
    for (int i = 0; i < conjuncts.count; i++)
        conjuncts.items[i] = bind_by_equality(unnester, &input, conjuncts.items[i]);
    input = bind_columns(unnester, input, get_read_columns(optimizer, condition));
    Substitution substitution = create_binding_substitution(unnester, input);
    for (int i = 0; i < conjuncts.count; i++)
        conjuncts.items[i] = substitute(&substitution, conjuncts.items[i]);
    return (Unnested){create_filter(optimizer, input.plan, conjuncts), input.bindings};
}

/* Aggregates */

static Unnested group_by_bindings(Unnester *unnester, Plan *plan) {
    Binder *binder = unnester->optimizer->binder;
    Unnested input = attach_input(unnester, plan, unnest(unnester, plan_get_input(plan)));
    ExprList *keys = &plan->aggregate.keys;
    ColumnList output = plan->output;
    plan->output = columns_copy(binder, output.items, keys->count);
    for (int i = 0; i < unnester->outer_columns.count; i++) {
        Column *column = input.bindings[i].column;
        if (!column)
            continue;
        int index = 0;
        while (index < keys->count && keys->items[index] != column->reference)
            index++;
        if (index == keys->count) {
            LIST_ADD(binder->cx, keys, column->reference);
            LIST_ADD(binder->cx, &plan->output, column_new(binder, column->name, column->type));
        }
        input.bindings[i].column = plan->output.items[index];
    }
    for (int i = output.count - plan->aggregate.calls.count; i < output.count; i++)
        LIST_ADD(binder->cx, &plan->output, output.items[i]);
    return (Unnested){plan, input.bindings};
}

/* The result of an aggregate call over no rows, or NULL if that is SQL's NULL. */
static Expr *create_empty_result(Binder *binder, const Expr *call) {
    if (CALLS_ANY(call, "count", "approx_count_distinct", "regr_count"))
        return bind_literal(binder, call->type, value_integer(0));
    if (CALLS_ANY(call, "collect_list", "collect_set"))
        return bind_cast(binder, bind_call(binder, "array", (Expr *[1]){}, 0), call->type);
    return nullptr;
}

/* An aggregate without keys has a row even for bindings without input (the COUNT bug). This gives
 * each of `rows` its group, or else the results over no rows. */
static Unnested join_groups(Unnester *unnester, Unnested rows, Unnested groups) {
    Optimizer *optimizer = unnester->optimizer;
    Plan *aggregate = groups.plan;
    Plan *join = create_join(optimizer, JOIN_LEFT, rows.plan, aggregate, nullptr);
    Unnested result = match_bindings(unnester, join, rows, groups);
    result.plan = create_identity_projection(optimizer, join);
    for (int i = 0; i < aggregate->aggregate.calls.count; i++) {
        Expr *empty_result =
            create_empty_result(optimizer->binder, aggregate->aggregate.calls.items[i]);
        if (!empty_result)
            continue;
        int index = aggregate->aggregate.keys.count + i;
        Column *column = aggregate->output.items[index];
        Column *nullable = column_new(optimizer->binder, column->name, column->type);
        aggregate->output.items[index] = nullable;
        join->output.items[rows.plan->output.count + index] = nullable;
        define_column(optimizer, result.plan, column,
                      BIND_CALL(optimizer->binder, "coalesce", nullable->reference, empty_result));
    }
    return result;
}

static Unnested unnest_aggregate(Unnester *unnester, Plan *plan) {
    bool had_keys = plan->aggregate.keys.count > 0;
    Unnested groups = group_by_bindings(unnester, plan);
    if (had_keys || !count_bindings(unnester, groups))
        return groups;
    return join_groups(unnester, create_domain(unnester), groups);
}

/* Windows and limits */

static Unnested partition_by_bindings(const Unnester *unnester, Plan *window, Unnested input) {
    ColumnList *keys = &window->window.partition_keys;
    for (int i = 0; i < unnester->outer_columns.count; i++) {
        Column *column = input.bindings[i].column;
        if (column && find_column_index(*keys, column) < 0)
            LIST_ADD(unnester->optimizer->cx, keys, column);
    }
    return carry_bindings(unnester, input, window);
}

/* Removes the sort that orders the tree's rows, if any, and returns its keys as output columns. */
static SortKeyList extract_order(Optimizer *optimizer, Plan **tree) {
    Plan *plan = *tree;
    if (plan->kind == PLAN_SORT) {
        *tree = plan_get_input(plan);
        return plan->sort_keys;
    }
    if (plan->kind != PLAN_PROJECT && plan->kind != PLAN_FILTER)
        return (SortKeyList){};
    SortKeyList order = extract_order(optimizer, &plan->children.items[0]);
    for (int i = 0; i < order.count; i++)
        add_output_column(optimizer, plan, order.items[i].column);
    return order;
}

/* The limit becomes a filter on row_number(), and a sort restores the order of what remains. */
static Unnested unnest_limit(Unnester *unnester, const Plan *limit, Unnested input) {
    Optimizer *optimizer = unnester->optimizer;
    Binder *binder = optimizer->binder;
    SortKeyList order = extract_order(optimizer, &input.plan);
    Plan *window = plan_new(binder, PLAN_WINDOW, input.plan);
    Expr *call = bind_call(binder, "row_number", (Expr *[1]){}, 0);
    Column *number = column_new(binder, "row_number", call->type);
    LIST_ADD(binder->cx, &window->window.calls,
             (WindowCall){number, call, .end.kind = BOUND_CURRENT_ROW});
    add_output_column(optimizer, window, number);
    Unnested result = partition_by_bindings(unnester, window, input);

    ExprList bounds = {};
    int64_t offset = limit->limit.offset, end = offset + limit->limit.count;
    if (limit->limit.count >= 0 && end < INT32_MAX)
        LIST_ADD(binder->cx, &bounds,
                 BIND_CALL(binder, "<=", number->reference,
                           bind_literal(binder, number->type, value_integer(end))));
    if (offset)
        LIST_ADD(binder->cx, &bounds,
                 BIND_CALL(binder, ">", number->reference,
                           bind_literal(binder, number->type, value_integer(offset))));
    result.plan = create_filter(optimizer, window, bounds);
    if (order.count && limit->limit.count != 1) {
        result.plan = plan_new(binder, PLAN_SORT, result.plan);
        result.plan->sort_keys = order;
    }
    for (int i = 0; i < order.count; i++)
        LIST_ADD(binder->cx, &window->window.order, order.items[i]);
    return result;
}

/* Unions */

static Unnested unnest_union(Unnester *unnester, Plan *plan) {
    Optimizer *optimizer = unnester->optimizer;
    int count = plan->children.count;
    Unnested *branches = NEW_ARRAY(optimizer->cx, Unnested, count);
    bool needs_domain = false;
    for (int i = 0; i < count; i++) {
        Plan *branch = plan->children.items[i];
        plan->children.items[i] = create_identity_projection(optimizer, branch);
        branches[i] = unnest(unnester, branch);
        needs_domain |= !binds_all_of(unnester, branches[i], branches[0]) ||
                        !binds_all_of(unnester, branches[0], branches[i]);
    }
    for (int i = 0; i < count; i++) {
        if (needs_domain)
            branches[i] = join_domain(unnester, branches[i]);
        plan->children.items[i]->children.items[0] = branches[i].plan;
    }
    Unnested result = create_unbound(unnester, plan);
    for (int i = 0; i < unnester->outer_columns.count; i++) {
        const Column *outer = unnester->outer_columns.items[i];
        if (!branches[0].bindings[i].column)
            continue;
        result.bindings[i] = (Binding){column_new(optimizer->binder, outer->name, outer->type),
                                       .is_never_null = true};
        for (int j = 0; j < count; j++) {
            Binding binding = branches[j].bindings[i];
            result.bindings[i].is_never_null &= binding.is_never_null;
            define_column(optimizer, plan->children.items[j],
                          column_new(optimizer->binder, outer->name, outer->type),
                          binding.column->reference);
        }
    }
    return carry_bindings(unnester, result, plan);
}

/* Joins within the right side */

static void substitute_in_tree(Substitution *substitution, Plan *plan) {
    substitute_in_node(substitution, plan);
    for (int i = 0; i < plan->children.count; i++)
        substitute_in_tree(substitution, plan->children.items[i]);
}

/* It stays dependent, now on its own left side only, and is unnested later. */
static Unnested unnest_dependent_join(Unnester *unnester, Plan *plan, Unnested left) {
    Plan *right = plan->children.items[1];
    left = bind_columns(unnester, left, list_free_columns(unnester->optimizer, right));
    left = attach_input(unnester, plan, left);
    Substitution substitution = create_binding_substitution(unnester, left);
    substitute_in_tree(&substitution, right);
    return carry_bindings(unnester, left, plan);
}

static Unnested unnest_full_join(Unnester *unnester, Plan *plan, Unnested left, Unnested right) {
    Optimizer *optimizer = unnester->optimizer;
    left = join_domain(unnester, left);
    right = join_domain(unnester, right);
    match_bindings(unnester, plan, left, right);
    carry_bindings(unnester, right, plan);
    Unnested result = create_unbound(unnester, create_identity_projection(optimizer, plan));
    for (int i = 0; i < unnester->outer_columns.count; i++) {
        const Column *a = left.bindings[i].column, *b = right.bindings[i].column;
        result.bindings[i].column = column_new(optimizer->binder, a->name, a->type);
        define_column(optimizer, result.plan, result.bindings[i].column,
                      BIND_CALL(optimizer->binder, "coalesce", a->reference, b->reference));
    }
    return result;
}

static Unnested unnest_nested_join(Unnester *unnester, Plan *plan) {
    Join *join = &plan->join;
    if (join->kind == JOIN_RIGHT)
        swap_join_sides(plan);
    Unnested left = unnest(unnester, plan_get_input(plan));
    if (join->is_dependent)
        return unnest_dependent_join(unnester, plan, left);
    Unnested right = unnest(unnester, plan->children.items[1]);
    if (join->kind == JOIN_INNER) {
        Expr *condition = join->condition;
        Plan *product =
            create_join(unnester->optimizer, JOIN_INNER, left.plan, right.plan, nullptr);
        Unnested result = match_bindings(unnester, product, left, right);
        return condition ? unnest_filter(unnester, result, condition) : result;
    }
    if (!binds_all_of(unnester, left, right))
        left = join_domain(unnester, left);
    left = attach_input(unnester, plan, left);
    if (join->kind == JOIN_FULL && count_bindings(unnester, left))
        return unnest_full_join(unnester, plan, left, right);
    return match_bindings(unnester, plan, left, right);
}

static Unnested unnest(Unnester *unnester, Plan *plan) {
    Optimizer *optimizer = unnester->optimizer;
    switch (plan->kind) {
    case PLAN_FILTER:
        return unnest_filter(unnester, unnest(unnester, plan_get_input(plan)), plan->condition);
    case PLAN_AGGREGATE:
        return unnest_aggregate(unnester, plan);
    case PLAN_UNION:
        return unnest_union(unnester, plan);
    case PLAN_JOIN:
        return unnest_nested_join(unnester, plan);
    default:
        break;
    }
    if (plan->kind == PLAN_RECURSION && list_free_columns(optimizer, plan).count)
        context_fail(optimizer->cx, plan->recursion.position,
                     "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.CORRELATED_REFERENCE",
                     "A recursive query that reads an outer query's columns is not supported.");
    if (plan->children.count != 1)
        return create_unbound(unnester, plan);
    Unnested input = attach_input(unnester, plan, unnest(unnester, plan_get_input(plan)));
    if (plan->kind == PLAN_WINDOW)
        return partition_by_bindings(unnester, plan, input);
    if (plan->kind == PLAN_LIMIT && count_bindings(unnester, input))
        return unnest_limit(unnester, plan, input);
    if (!plan_is_fused(plan))
        plan->output =
            columns_copy(optimizer->binder, input.plan->output.items, input.plan->output.count);
    return carry_bindings(unnester, input, plan);
}

/* The dependent join itself */

static Unnester create_unnester(Optimizer *optimizer, Plan *join, ColumnList outer_columns) {
    join->join.is_dependent = false;
    return (Unnester){optimizer, join, outer_columns,
                      .outer_set = create_column_set(optimizer, outer_columns)};
}

/* Each outer column is its own binding there. */
static Unnested get_left_side(const Unnester *unnester) {
    Unnested left = create_unbound(unnester, plan_get_input(unnester->join));
    for (int i = 0; i < unnester->outer_columns.count; i++)
        left.bindings[i].column = unnester->outer_columns.items[i];
    return left;
}

Plan *unnest_join(Optimizer *optimizer, Plan *join, ColumnList outer_columns) {
    Unnester unnester = create_unnester(optimizer, join, outer_columns);
    Unnested right = unnest(&unnester, join->children.items[1]);
    return match_bindings(&unnester, join, get_left_side(&unnester), right).plan;
}

Plan *unnest_scalar_aggregate(Optimizer *optimizer, Plan *join, ColumnList outer_columns) {
    Unnester unnester = create_unnester(optimizer, join, outer_columns);
    Unnested groups = group_by_bindings(&unnester, join->children.items[1]);
    return join_groups(&unnester, get_left_side(&unnester), groups).plan;
}
