/* Creates, carries and matches the bindings of outer columns, and builds the domain. */
#include "optimizer/bindings.h"

Unnested create_unbound(const Unnester *unnester, Plan *plan) {
    return (Unnested){plan,
                      NEW_ARRAY(unnester->optimizer->cx, Binding, unnester->outer_columns.count)};
}

int count_bindings(const Unnester *unnester, Unnested tree) {
    int count = 0;
    for (int i = 0; i < unnester->outer_columns.count; i++)
        count += tree.bindings[i].column != nullptr;
    return count;
}

bool binds_all_of(const Unnester *unnester, Unnested tree, Unnested other) {
    for (int i = 0; i < unnester->outer_columns.count; i++)
        if (other.bindings[i].column && !tree.bindings[i].column)
            return false;
    return true;
}

Unnested carry_bindings(const Unnester *unnester, Unnested tree, Plan *parent) {
    for (int i = 0; i < unnester->outer_columns.count; i++)
        if (tree.bindings[i].column)
            add_output_column(unnester->optimizer, parent, tree.bindings[i].column);
    return (Unnested){parent, tree.bindings};
}

Unnested match_bindings(const Unnester *unnester, Plan *join, Unnested left, Unnested right) {
    Optimizer *optimizer = unnester->optimizer;
    Unnested result = create_unbound(unnester, join);
    Expr *condition = nullptr;
    for (int i = 0; i < unnester->outer_columns.count; i++) {
        Binding a = left.bindings[i], b = right.bindings[i];
        result.bindings[i] = a.column ? a : b;
        if (a.column && b.column)
            condition = bind_conjunction(optimizer->binder, condition,
                                         BIND_CALL(optimizer->binder,
                                                   a.is_never_null || b.is_never_null ? "=" : "<=>",
                                                   a.column->reference, b.column->reference));
    }
    join->join.condition = bind_conjunction(optimizer->binder, condition, join->join.condition);
    join->children.items[0] = left.plan;
    join->children.items[1] = right.plan;
    return carry_bindings(unnester, result, join);
}

/* The domain */

/* Another source of the left side's rows, which matches it by position. */
static Plan *reread_left_side(Unnester *unnester) {
    Optimizer *optimizer = unnester->optimizer;
    Plan **left = &unnester->join->children.items[0];
    if (!unnester->outer_query) {
        if (reads_outer_recursion(*left) ||
            (is_cheap_tree(*left) && is_deterministic_tree(optimizer, *left)))
            return copy_plan(optimizer, *left);
        *left = share_plan(optimizer, *left, "outer");
        unnester->outer_query = (*left)->shared_scan.query;
    }
    return create_shared_scan(optimizer, unnester->outer_query);
}

Unnested create_domain(Unnester *unnester) {
    Binder *binder = unnester->optimizer->binder;
    Plan *rows = reread_left_side(unnester);
    Unnested domain = create_unbound(unnester, plan_new(binder, PLAN_AGGREGATE, rows));
    for (int i = 0; i < unnester->outer_columns.count; i++) {
        const Column *outer = unnester->outer_columns.items[i];
        if (type_contains(outer->type, WS_MAP))
            context_fail(
                binder->cx, unnester->join->join.position,
                "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY."
                "UNSUPPORTED_CORRELATED_REFERENCE_DATA_TYPE",
                "This subquery cannot read the outer column `%.200s`, which contains a map.",
                outer->name);
        int index = find_column_index(plan_get_input(unnester->join)->output, outer);
        LIST_ADD(binder->cx, &domain.plan->aggregate.keys, rows->output.items[index]->reference);
        domain.bindings[i].column = column_new(binder, outer->name, outer->type);
    }
    return carry_bindings(unnester, domain, domain.plan);
}

Unnested join_domain(Unnester *unnester, Unnested tree) {
    if (count_bindings(unnester, tree) == unnester->outer_columns.count)
        return tree;
    Unnested domain = create_domain(unnester);
    if (is_empty_tuple(tree.plan))
        return domain;
    Plan *join = create_join(unnester->optimizer, JOIN_INNER, tree.plan, domain.plan, nullptr);
    return match_bindings(unnester, join, tree, domain);
}

Unnested bind_columns(Unnester *unnester, Unnested tree, ColumnList columns) {
    for (int i = 0; i < columns.count; i++) {
        const Column *column = columns.items[i];
        if (column_set_contains(&unnester->outer_set, column) &&
            !tree.bindings[find_column_index(unnester->outer_columns, column)].column)
            return join_domain(unnester, tree);
    }
    return tree;
}

Substitution create_binding_substitution(const Unnester *unnester, Unnested tree) {
    Substitution substitution = create_substitution(unnester->optimizer);
    for (int i = 0; i < unnester->outer_columns.count; i++)
        if (tree.bindings[i].column)
            add_replacement(&substitution, unnester->outer_columns.items[i],
                            tree.bindings[i].column->reference);
    return substitution;
}

Unnested attach_input(Unnester *unnester, Plan *plan, Unnested input) {
    ExprList exprs = plan_list_exprs(unnester->optimizer->cx, plan);
    for (int i = 0; i < exprs.count; i++)
        input =
            bind_columns(unnester, input, get_read_columns(unnester->optimizer, exprs.items[i]));
    Substitution substitution = create_binding_substitution(unnester, input);
    substitute_in_node(&substitution, plan);
    plan->children.items[0] = input.plan;
    return input;
}
