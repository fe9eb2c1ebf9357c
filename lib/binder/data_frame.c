/* What a DataFrame's operators do beyond SQL's. Each of them is a SELECT, with these differences:
 *
 * - withColumns, withColumnsRenamed and drop give only their changes to the input's columns.
 * - A column that is passed on keeps its table name and its lineage (see lineage.c).
 * - A column that is not passed on stays in the plan as a dropped one, which a later filter or sort
 *   can still read. The optimizer prunes it if none does. */
#include "binder/data_frame.h"

void expose_dropped_columns(Selection *s) {
    Names *names = &s->input.names;
    for (int i = 0; i < names->list.count; i++) {
        NamedColumn *named = &names->list.items[i];
        if (!named->is_dropped)
            continue;
        named->is_hidden = names_find_first(s->binder, names, named->column->name);
        named->is_dropped = false;
    }
}

/* Changes */

static void extend_columns(Selection *s, ColumnList columns) {
    Binder *binder = s->binder;
    NodeList changes = s->syntax->items;
    HashMap numbers = {}; /* a new column's name -> one more than its index in `changes` */
    bool *is_replacement = NEW_ARRAY(binder->cx, bool, changes.count);
    for (int i = 0; i < changes.count; i++) {
        HashSlot *slot = hash_map_find_name(binder->cx, &numbers, changes.items[i]->name);
        if (slot->number)
            BINDER_FAIL(binder, "COLUMN_ALREADY_EXISTS", "The column `%.200s` is given twice.",
                        changes.items[i]->name);
        slot->number = i + 1;
    }
    for (int i = 0; i < columns.count; i++) {
        Column *column = columns.items[i];
        int number = hash_map_find_name(binder->cx, &numbers, column->name)->number;
        if (number) {
            is_replacement[number - 1] = true;
            bind_select_item(s, changes.items[number - 1]);
        } else {
            add_select_item(s, column->name, column->reference, false);
        }
    }
    for (int i = 0; i < changes.count; i++)
        if (!is_replacement[i])
            bind_select_item(s, changes.items[i]);
}

/* Each renaming applies to the result of those before it. */
static void rename_columns(Selection *s, ColumnList columns) {
    NodeList changes = s->syntax->items;
    for (int i = 0; i < columns.count; i++) {
        const char *name = columns.items[i]->name;
        binder_charge(s->binder, changes.count / 64);
        for (int j = 0; j < changes.count; j++)
            if (names_match(changes.items[j]->args[0]->name, name))
                name = changes.items[j]->name;
        add_select_item(s, name, columns.items[i]->reference, name != columns.items[i]->name);
    }
}

typedef struct DropTarget {
    Selection *selection;
    const Node *node;
    Expr *value;
} DropTarget;

static void bind_drop_target(void *state) {
    DropTarget *target = state;
    NameScope scope = create_scope(target->selection, nullptr, ALIAS_LAST);
    target->value = bind_node(target->selection->binder, &scope, target->node);
}

/* A string drops every column of that name. An expression drops the column that it is, if any. */
static void drop_columns(Selection *s, ColumnList columns) {
    Context *cx = s->binder->cx;
    HashMap names = {}, values = {};
    for (int i = 0; i < s->syntax->items.count; i++) {
        DropTarget target = {s, .node = s->syntax->items.items[i]};
        if (target.node->kind == NODE_LITERAL && target.node->type->kind == WS_STRING)
            hash_map_find_name(cx, &names, context_string(cx, target.node->value.bytes))->number++;
        else if (context_try(cx, bind_drop_target, &target) == WS_OK)
            hash_map_find_address(cx, &values, target.value)->number++;
        else if (!strstr(cx->error.error_class, "UNRESOLVED_COLUMN"))
            context_raise(cx);
    }
    for (int i = 0; i < columns.count; i++) {
        Column *column = columns.items[i];
        if (!hash_map_find_name(cx, &names, column->name)->number &&
            !hash_map_find_address(cx, &values, column->reference)->number)
            add_select_item(s, column->name, column->reference, false);
    }
}

void bind_changed_columns(Selection *s) {
    ColumnList columns = {};
    for (int i = 0; i < s->input.names.list.count; i++) {
        const NamedColumn *named = &s->input.names.list.items[i];
        if (!named->is_hidden && !named->is_implicit)
            columns_add(s->binder, &columns, named->column);
    }
    if (s->syntax->kind == SELECT_FRAME_EXTEND)
        extend_columns(s, columns);
    else if (s->syntax->kind == SELECT_FRAME_RENAME)
        rename_columns(s, columns);
    else
        drop_columns(s, columns);
}

/* The result's names */

void keep_unselected_columns(Selection *s) {
    Binder *binder = s->binder;
    if (s->grouping.plan || s->syntax->is_distinct)
        return;
    HashMap selected = {};
    for (int i = 0; i < s->visible_count; i++)
        hash_map_find_address(binder->cx, &selected, s->items.items[i].column)->number = 1;
    for (int i = 0; i < s->input.names.list.count; i++) {
        const NamedColumn *named = &s->input.names.list.items[i];
        Column *column = named->column;
        bool is_shadowed = !named->table && !named->is_hidden &&
                           names_find_first(binder, &s->outputs, column->name);
        if (is_shadowed || hash_map_find_address(binder->cx, &selected, column)->number++)
            continue;
        LIST_ADD(binder->cx, &s->items,
                 (SelectItem){column, column->reference, .position = binder->position});
        hash_map_find_address(binder->cx, &s->item_numbers, column->reference)->number =
            s->items.count;
    }
    s->result_count = s->items.count;
}

void inherit_column_names(Selection *s, Names *result) {
    Binder *binder = s->binder;
    HashMap inputs = {}; /* a column's reference -> its NamedColumn */
    for (int i = 0; i < s->input.names.list.count; i++) {
        NamedColumn *named = &s->input.names.list.items[i];
        hash_map_find_address(binder->cx, &inputs, named->column->reference)->value = named;
    }
    for (int i = 0; i < result->list.count; i++) {
        const SelectItem *item = &s->items.items[i];
        const NamedColumn *input = hash_map_find_address(binder->cx, &inputs, item->value)->value;
        if (!input)
            continue;
        NamedColumn *output = &result->list.items[i];
        ColumnAnnotations *annotations = get_annotations(binder, output->column);
        annotations->metadata = get_annotations(binder, input->column)->metadata;
        if (item->is_aliased)
            continue;
        annotations->lineage = get_annotations(binder, input->column)->lineage;
        output->table = input->table;
        /* The hidden keys of USING stay as they are. */
        if (output->is_hidden && (!input->is_hidden || input->is_implicit))
            output->is_dropped = output->is_implicit = true;
    }
}
