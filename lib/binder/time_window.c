/* window() in a SELECT. Spark computes it below the SELECT, as a column named `window` that the
 * other expressions can read. A row with a NULL timestamp is dropped, and one that is in several
 * sliding windows is repeated. */
#include "binder/call.h"
#include "binder/overload.h"
#include "binder/selection.h"
#include "binder/subquery.h"

static const Node *find_window_call(Binder *binder, Node *const *nodes, int count) {
    binder_charge(binder, count / 8);
    for (int i = 0; i < count; i++) {
        const Node *node = nodes[i];
        if (node->kind != NODE_CALL || !names_match(node->name, "window"))
            node = find_window_call(binder, node->args, node->arg_count);
        if (node)
            return node;
    }
    return nullptr;
}

void add_time_window(Selection *s) {
    Binder *binder = s->binder;
    const Node *node = find_window_call(binder, s->syntax->groups.items, s->syntax->groups.count);
    if (!node)
        node = find_window_call(binder, s->syntax->items.items, s->syntax->items.count);
    if (!node)
        return;
    int before = binder_set_position(binder, node->position);
    NameScope scope = create_scope(s, nullptr, ALIAS_LAST);
    ExprList args = bind_arguments(binder, &scope, node);
    s->time_window =
        bind_overloads(binder, library_find(binder, node->name), args.items, args.count);
    if (s->time_window->has_aggregate)
        BINDER_FAIL(binder, "UNSUPPORTED_FEATURE", "window() of an aggregate is not supported.");
    Plan *plan = add_filter(binder, s->input.plan, BIND_CALL(binder, "isnotnull", args.items[0]));
    Column *column;
    if (s->time_window->type->kind == WS_ARRAY) {
        plan = add_generator(binder, plan, BIND_CALL(binder, "explode", s->time_window));
        column = plan->generate.columns.items[0];
    } else {
        column = attach_column(binder, &plan, s->time_window);
    }
    column->name = "window";
    s->input.plan = plan;
    names_add_entry(binder, &s->input.names, (NamedColumn){column, .is_implicit = true});
    binder->position = before;
}
