/* PIVOT, which is an aggregate with a FILTER for each value, and UNPIVOT, which is a generator. */
#include "binder/call.h"
#include "binder/coerce.h"
#include "binder/grouping.h"
#include "binder/subquery.h"
#include "binder/window.h"
#include "plan/walk.h"
#include "value/compare.h"

static const Node *strip_alias(const Node *node) {
    return node->kind == NODE_ALIAS ? node->args[0] : node;
}

/* The node must just have been bound. */
static const char *get_item_name(Binder *binder, const NameScope *scope, const Node *node) {
    return node->kind == NODE_ALIAS && node->name
               ? node->name
               : create_column_name(binder, scope, strip_alias(node));
}

/* The visible columns of `input` that `walk` has not seen. */
static ColumnList find_unread_columns(Binder *binder, const BoundRelation *input,
                                      const Walk *walk) {
    ColumnList visible = get_visible_columns(binder, &input->names), unread = {};
    for (int i = 0; i < visible.count; i++)
        if (!walk_has_seen(walk, visible.items[i]->reference))
            columns_add(binder, &unread, visible.items[i]);
    return unread;
}

/* PIVOT */

/* The value of the key that `node` selects, and the name of its column. */
static Item bind_pivot_value(Binder *binder, const NameScope *scope, const Node *node,
                             const ws_type *key_type) {
    int before = binder_set_position(binder, node->position);
    Expr *value = bind_node(binder, scope, strip_alias(node));
    if (!value->is_constant)
        BINDER_FAIL(binder, "NON_LITERAL_PIVOT_VALUES", "PIVOT needs constant values, but got %s.",
                    expr_text(binder->cx, value));
    if (value->type->kind != WS_VOID && (type_is_nested(key_type) || type_is_nested(value->type)) &&
        (value->type->kind != key_type->kind || value->type->field_count != key_type->field_count))
        BINDER_FAIL(binder, "PIVOT_VALUE_DATA_TYPE_MISMATCH",
                    "The value %s of PIVOT cannot be cast to %s.", expr_text(binder->cx, value),
                    type_name(binder->cx, key_type));
    Item item = {node_field_name(node), .expr = bind_cast(binder, value, key_type)};
    if (node->kind != NODE_ALIAS) {
        Value text = bind_constant(binder, nullptr, bind_cast(binder, value, TYPE(STRING)));
        item.name = text.is_null ? "null" : context_string(binder->cx, text.bytes);
    }
    binder->position = before;
    return item;
}

BoundRelation bind_pivot(Binder *binder, const Environment *environment, const Relation *relation) {
    const Pivot *pivot = &relation->pivot;
    BoundRelation input = bind_relation(binder, environment, relation->input);
    NameScope scope = {&input.names, .environment = environment};
    Walk walk = {.cx = binder->cx};
    Expr *key = bind_node(binder, &scope, pivot->key);
    if (key->has_aggregate || !type_is_orderable(key->type))
        BINDER_FAIL(binder, "INCOMPARABLE_PIVOT_COLUMN", "PIVOT cannot compare %s.",
                    expr_text(binder->cx, key));
    walk_expr(&walk, key);

    /* Where no row has the value, Spark gives NULL if all results are numbers, even for a count. */
    bool is_null_if_empty = true;
    ItemList aggregates = {};
    for (int i = 0; i < pivot->aggregates.count; i++) {
        const Node *node = pivot->aggregates.items[i];
        Expr *value = bind_node(binder, &scope, strip_alias(node));
        walk_expr(&walk, value);
        is_null_if_empty &= type_is_numeric(value->type) || value->type->kind == WS_BOOLEAN;
        LIST_ADD(binder->cx, &aggregates,
                 (Item){get_item_name(binder, &scope, node), .expr = value});
    }

    Grouping grouping = {binder, plan_new(binder, PLAN_AGGREGATE, input.plan),
                         .error_class = "MISSING_AGGREGATION", .environment = environment};
    ColumnList columns =
        pivot->has_groups ? (ColumnList){} : find_unread_columns(binder, &input, &walk);
    ColumnList key_sources = columns_copy(binder, columns.items, columns.count);
    for (int i = 0; i < columns.count; i++)
        columns.items[i] =
            grouping_add_key(&grouping, columns.items[i]->name, columns.items[i]->reference);
    for (int i = 0; i < pivot->groups.count; i++) {
        Expr *group = bind_node(binder, &scope, pivot->groups.items[i]);
        if (group->has_aggregate || contains_window(binder, &group, 1))
            BINDER_FAIL(
                binder, "GROUP_BY_AGGREGATE",
                "The groups of PIVOT cannot contain an aggregate or a window function, as %s does.",
                expr_text(binder->cx, group));
        columns_add(binder, &columns,
                    column_defined(binder, get_item_name(binder, &scope, pivot->groups.items[i]),
                                   grouping_add_key(&grouping, nullptr, group)->reference));
    }
    for (int i = 0; i < pivot->values.count; i++) {
        Item value = bind_pivot_value(binder, &scope, pivot->values.items[i], key->type);
        Expr *filter = BIND_CALL(binder, "<=>", key, value.expr);
        for (int j = 0; j < aggregates.count; j++) {
            Expr *cell = aggregates.items[j].expr;
            if (is_null_if_empty && !expr_calls(cell, "sum") && !expr_calls(cell, "min") &&
                !expr_calls(cell, "max"))
                cell = BIND_SQL(binder, "if(count(*) > 0, :1, NULL)", cell);
            cell = grouping_lift(&grouping, add_aggregate_clauses(binder, cell, false, filter));
            const char *name =
                aggregates.count == 1
                    ? value.name
                    : context_format(binder->cx, "%s_%s", value.name, aggregates.items[j].name);
            columns_add(binder, &columns, column_defined(binder, name, cell));
        }
    }
    Plan *plan = grouping_finish(&grouping);
    for (int i = 0; i < columns.count; i++)
        if (columns.items[i]->definition)
            columns.items[i]->definition =
                attach_subqueries(binder, &plan, columns.items[i]->definition);
    BoundRelation result =
        create_bound_relation(binder, plan_projection(binder, plan, columns), nullptr);
    for (int i = 0; i < key_sources.count; i++)
        result.names.list.items[i].table =
            names_find_table(binder, &input.names, key_sources.items[i]);
    return result;
}

/* UNPIVOT */

/* Appends the row's label and values to `cells`. */
static void bind_unpivot_row(Binder *binder, const NameScope *scope, UnpivotRow row,
                             int value_count, ExprList *cells) {
    if (row.values.count != value_count)
        BINDER_FAIL(binder, "UNPIVOT_VALUE_SIZE_MISMATCH",
                    "Each list of UNPIVOT must have %d columns, but one has %d.", value_count,
                    row.values.count);
    Buffer label = {.cx = binder->cx};
    for (int i = 0; i < value_count; i++) {
        const char *name = node_field_name(row.values.items[i]);
        if (!name)
            BINDER_FAIL(binder, "PARSE_SYNTAX_ERROR", "Syntax error: UNPIVOT needs column names.");
        buffer_format(&label, "%s%s", i ? "_" : "", name);
    }
    LIST_ADD(binder->cx, cells, bind_string(binder, row.label ? row.label : buffer_string(&label)));
    for (int i = 0; i < value_count; i++)
        LIST_ADD(binder->cx, cells, bind_node(binder, scope, row.values.items[i]));
}

BoundRelation bind_unpivot(Binder *binder, const Environment *environment,
                           const Relation *relation) {
    const Unpivot *unpivot = &relation->unpivot;
    BoundRelation input = bind_relation(binder, environment, relation->input);
    int width = 1 + relation->columns.count;
    ExprList args = {};
    LIST_ADD(binder->cx, &args,
             bind_literal(binder, TYPE(INT), value_integer(unpivot->rows.count)));
    for (int i = 0; i < unpivot->rows.count; i++)
        bind_unpivot_row(binder, &(NameScope){.inputs = &input.names}, unpivot->rows.items[i],
                         width - 1, &args);
    Walk walk = {.cx = binder->cx};
    for (int i = 0; i < args.count; i++)
        walk_expr(&walk, args.items[i]);
    ExprList cells = {args.items + 1, .count = args.count - 1};
    for (int i = 1; i < width; i++)
        unify_cells(binder, cells, i, width, "UNPIVOT_VALUE_DATA_TYPE_MISMATCH");

    Plan *plan =
        add_generator(binder, input.plan, bind_call(binder, "stack", args.items, args.count));
    ColumnList columns = find_unread_columns(binder, &input, &walk);
    Expr *has_value = nullptr;
    for (int i = 0; i < width; i++) {
        Column *column = plan->generate.columns.items[i];
        column->name = i ? relation->columns.items[i - 1] : relation->name;
        columns_add(binder, &columns, column);
        if (i)
            has_value = has_value
                            ? BIND_SQL(binder, ":1 OR :2 IS NOT NULL", has_value, column->reference)
                            : BIND_CALL(binder, "isnotnull", column->reference);
    }
    if (!unpivot->includes_nulls)
        plan = add_filter(binder, plan, has_value);
    return create_bound_relation(binder, plan_projection(binder, plan, columns), nullptr);
}
