/* The keys of ORDER BY. Each is an item of the select list, which is hidden if it had to be added.
 */
#include "binder/selection.h"
#include "plan/walk.h"

/* Spark resolves ORDER BY against the aggregate only if nothing but HAVING's filter lies between
 * them. If HAVING needs a key or an aggregate that is not selected, a projection does too, and
 * ORDER BY can then read only the selected columns and the keys that are plain columns. */

static bool is_selected(Selection *s, const Expr *expr) {
    const Column *key = grouping_find(&s->grouping, expr);
    binder_charge(s->binder, s->visible_count / 8);
    for (int i = 0; i < s->visible_count; i++) {
        const Expr *value = s->items.items[i].value;
        if (expr_is_equivalent(s->binder, value, expr) ||
            (key && key == grouping_find(&s->grouping, value)))
            return true;
    }
    return false;
}

typedef struct HavingSearch {
    Selection *selection;
    bool has_unselected;
} HavingSearch;

static Expr *find_unselected(Rewriter *rewriter, Expr *expr) {
    HavingSearch *search = rewriter->state;
    Selection *s = search->selection;
    if (expr->is_constant || expr_is_grouping_call(expr) ||
        expr->function == &subquery_placeholder || is_selected(s, expr))
        return expr;
    search->has_unselected |= expr_is_aggregate(expr) || grouping_find(&s->grouping, expr);
    return nullptr;
}

static Expr *check_readable_above_having(Rewriter *rewriter, Expr *expr) {
    Selection *s = rewriter->state;
    if (expr_is_grouping_call(expr))
        return expr;
    if (expr->kind == EXPR_COLUMN && !grouping_find(&s->grouping, expr) &&
        columns_find(s->binder, s->input.plan->output, expr->column) >= 0)
        BINDER_FAIL(s->binder, "UNRESOLVED_COLUMN.WITH_SUGGESTION",
                    "ORDER BY cannot read `%.200s`, because HAVING uses a key or an aggregate that "
                    "is not selected. Select the sort key, and sort by its alias.",
                    expr->column->name);
    return nullptr;
}

static void note_aggregate(void *has_aggregate, const Expr *expr) {
    *(bool *)has_aggregate |= expr_is_aggregate(expr) && !expr_is_grouping_call(expr);
}

static void check_key_above_having(Selection *s, Expr *key) {
    HavingSearch search = {.selection = s};
    expr_rewrite(&(Rewriter){s->binder, find_unselected, .state = &search}, s->having);
    if (!search.has_unselected)
        return;
    expr_rewrite(&(Rewriter){s->binder, check_readable_above_having, .state = s}, key);
    bool has_aggregate = false;
    walk_expr(&(Walk){s->binder->cx, note_aggregate, &has_aggregate}, key);
    if (has_aggregate)
        BINDER_FAIL(
            s->binder, "UNSUPPORTED_EXPR_FOR_OPERATOR",
            "ORDER BY cannot contain an aggregate, because HAVING uses a key or an aggregate "
            "that is not selected. Select the sort key, and sort by its alias.");
}

/* IN or EXISTS can be a sort key only if the aggregate computes it. Returns its item, or -1. */
static int find_grouped_subquery(Selection *s, const Node *node) {
    if (!s->grouping.plan || node->kind != NODE_SUBQUERY || node->subquery_kind == SUBQUERY_SCALAR)
        return -1;
    NameScope scope = create_scope(s, &s->outputs, ALIAS_UNLESS_KEY);
    Expr *key = bind_node(s->binder, &scope, node);
    return is_selected(s, key) || grouping_find(&s->grouping, key) ? find_or_add_item(s, node, key)
                                                                   : -1;
}

int bind_sort_key(Selection *s, const Node *node) {
    int index = find_item_by_ordinal(s, node, "ORDER_BY_POS_OUT_OF_RANGE");
    if (index < 0)
        index = find_grouped_subquery(s, node);
    if (index >= 0)
        return index;
    NameScope scope = create_scope(s, &s->outputs, ALIAS_FIRST);
    Expr *key = bind_node(s->binder, &scope, node);
    int before = binder_set_position(s->binder, node->position);
    if (key->has_aggregate && (!s->grouping.plan || s->has_windows))
        BINDER_FAIL(s->binder,
                    expr_is_grouping_call(key) ? "UNSUPPORTED_GROUPING_EXPRESSION"
                                               : "UNSUPPORTED_EXPR_FOR_OPERATOR",
                    "ORDER BY can contain an aggregate only in a query with groups and no window "
                    "functions.");
    if (s->having)
        check_key_above_having(s, key);
    s->binder->position = before;
    index = find_or_add_item(s, node, key);
    if (index >= s->visible_count && key->is_volatile)
        s->items.items[index].column->is_sort_key = true;
    return index;
}
