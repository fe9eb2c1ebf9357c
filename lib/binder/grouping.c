/* Collects an aggregate's keys and calls, and rewrites expressions to read its output columns. */
#include "binder/grouping.h"

#include "binder/subquery.h"

/* Whether an expression that is written twice may make two nodes. */
static bool is_unshared(const Binder *binder, const Expr *expr) {
    return expr->has_lambda || expr->is_volatile ||
           (binder->subqueries.count && expr->kind == EXPR_CALL);
}

static Column *find_equivalent(Grouping *grouping, const Expr *expr) {
    Binder *binder = grouping->binder;
    Column *column = hash_map_find_address(binder->cx, &grouping->results, expr)->value;
    for (int i = 0; !column && is_unshared(binder, expr) && i < grouping->unshared_keys.count;
         i++) {
        const Expr *key = grouping->unshared_keys.items[i];
        if (expr_is_equivalent(binder, key, expr))
            column = hash_map_find_address(binder->cx, &grouping->results, key)->value;
    }
    return column;
}

/* Spark takes b + a for the key a + b. */
static Column *find_swapped(Grouping *grouping, const Expr *expr) {
    const char *name = expr->kind == EXPR_CALL ? expr->function->name : "";
    bool commutes =
        is_infix(name, expr->arg_count) &&
        (strchr("+*&|^=", name[0]) || expr_calls(expr, "and") || expr_calls(expr, "or"));
    if (!commutes)
        return nullptr;
    Expr swapped = *expr;
    swapped.args = (Expr *[]){expr->args[1], expr->args[0]};
    return find_equivalent(grouping, bind_overload(grouping->binder, &swapped));
}

Column *grouping_find(Grouping *grouping, const Expr *expr) {
    Column *column = find_equivalent(grouping, expr);
    return column ? column : find_swapped(grouping, expr);
}

static Column *add_result(Grouping *grouping, const char *name, Expr *expr) {
    Binder *binder = grouping->binder;
    Column *column = column_new(binder, name ? name : expr_text(binder->cx, expr), expr->type);
    columns_add(binder, &grouping->plan->output, column);
    hash_map_find_address(binder->cx, &grouping->results, expr)->value = column;
    return column;
}

Column *grouping_add_key(Grouping *grouping, const char *name, Expr *key) {
    Column *column = grouping_find(grouping, key);
    if (column)
        return column;
    LIST_ADD(grouping->binder->cx, &grouping->plan->aggregate.keys, key);
    if (is_unshared(grouping->binder, key))
        LIST_ADD(grouping->binder->cx, &grouping->unshared_keys, key);
    return add_result(grouping, name, key);
}

void grouping_mark_resolved(Grouping *grouping, const Column *column) {
    hash_map_find_address(grouping->binder->cx, &grouping->resolved, column)->number = 1;
}

[[noreturn]] static void fail_ungrouped(const Grouping *grouping, const char *name) {
    Binder *binder = grouping->binder;
    if (grouping->is_distinct)
        BINDER_FAIL(binder, "UNRESOLVED_COLUMN.WITH_SUGGESTION",
                    "After SELECT DISTINCT, ORDER BY can use only what is selected, which `%.200s` "
                    "is not.",
                    name);
    BINDER_FAIL(
        binder, grouping->error_class,
        "`%.200s` may differ within a group. Add it to GROUP BY, or wrap it in an aggregate "
        "such as any_value().",
        name);
}

/* a || b || c is one call here, but nested calls in Spark, where it contains the key a || b.
 * Returns the call with that key among its arguments, or NULL. */
static Expr *split_at_key(Grouping *grouping, const Expr *call) {
    if (!expr_calls(call, "concat"))
        return nullptr;
    ExprList keys = grouping->plan->aggregate.keys;
    for (int i = 0; i < keys.count; i++) {
        int count = keys.items[i]->arg_count;
        binder_charge(grouping->binder, 1);
        if (keys.items[i]->function != call->function || count < 2 || count >= call->arg_count ||
            memcmp((const void *)keys.items[i]->args, (const void *)call->args,
                   (size_t)count * sizeof(Expr *)) != 0)
            continue;
        Expr split = *call;
        split.arg_count -= count - 1;
        split.args =
            (Expr **)context_copy(grouping->binder->cx, (const void *)(call->args + count - 1),
                                  (size_t)split.arg_count * sizeof(Expr *));
        split.args[0] = keys.items[i];
        return bind_overload(grouping->binder, &split);
    }
    return nullptr;
}

static Expr *lift_expr(Rewriter *rewriter, Expr *expr) {
    Grouping *grouping = rewriter->state;
    Context *cx = grouping->binder->cx;
    if (expr->is_constant)
        return expr;
    Column *column = grouping_find(grouping, expr);
    if (column)
        return column->reference;
    Expr *split = split_at_key(grouping, expr);
    if (split)
        return expr_rewrite(rewriter, split);
    if (!grouping->is_distinct && expr_is_grouping_call(expr))
        return grouping_lift_function(grouping, expr);
    if (expr_is_aggregate(expr)) {
        if (grouping->is_distinct)
            fail_ungrouped(grouping, expr_text(cx, expr));
        LIST_ADD(cx, &grouping->plan->aggregate.calls, expr);
        return add_result(grouping, nullptr, expr)->reference;
    }
    for (int i = 0; i < expr->parameters.count; i++)
        grouping_mark_resolved(grouping, expr->parameters.items[i]);
    if (expr->kind == EXPR_COLUMN && !find_outer_reference(grouping->environment, expr) &&
        !hash_map_find_address(cx, &grouping->resolved, expr->column)->number)
        fail_ungrouped(grouping, expr->column->name);
    return nullptr;
}

Expr *grouping_lift(Grouping *grouping, Expr *expr) {
    Column *key = grouping->set_index ? grouping_find(grouping, expr) : nullptr;
    if (key) /* even a constant is NULL in the sets that lack it */
        return key->reference;
    grouping->rewriter = (Rewriter){grouping->binder, lift_expr, grouping, grouping->rewriter.done};
    return expr_rewrite(&grouping->rewriter, expr);
}

Plan *grouping_finish(Grouping *grouping) {
    Plan *plan = grouping->plan, **input = &plan->children.items[0];
    ExprList keys = plan->aggregate.keys, calls = plan->aggregate.calls;
    for (int i = 0; i < keys.count; i++)
        keys.items[i] = attach_subqueries(grouping->binder, input, keys.items[i]);
    for (int i = 0; i < calls.count; i++)
        calls.items[i] = attach_subqueries(grouping->binder, input, calls.items[i]);
    if (grouping->set_index)
        grouping_expand_sets(grouping);
    return plan;
}
