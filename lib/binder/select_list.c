/* The items of a select list: expressions, stars and generators. */
#include "binder/data_frame.h"
#include "binder/window.h"

static int *get_item_number(Selection *s, const Expr *expr) {
    return &hash_map_find_address(s->binder->cx, &s->item_numbers, expr)->number;
}

static int *get_own_flag(Selection *s, const Column *column) {
    return &hash_map_find_address(s->binder->cx, &s->own, column)->number;
}

Column *add_select_item(Selection *s, const char *name, Expr *value, bool is_aliased) {
    Binder *binder = s->binder;
    bool is_new = !*get_item_number(s, value);
    bool is_passed = is_new && !is_aliased && value->kind == EXPR_COLUMN &&
                     strcmp(value->column->name, name) == 0 &&
                     !find_outer_reference(s->environment, value);
    Column *column = is_passed ? value->column : column_defined(binder, name, value);
    LIST_ADD(binder->cx, &s->items,
             (SelectItem){column, value, !is_passed, is_aliased, .position = binder->position});
    if (s->items.count > MAX_COLUMNS)
        BINDER_FAIL(binder, "LIMIT_EXCEEDED", "Column count %d exceeds the maximum of %d.",
                    s->items.count, MAX_COLUMNS);
    if (is_new)
        *get_item_number(s, value) = s->items.count;
    if (!is_passed) {
        *get_item_number(s, column->reference) = s->items.count;
        *get_own_flag(s, column) = 1;
    }
    if (is_aliased)
        names_add(binder, &s->aliases, nullptr, column);
    return column;
}

int find_or_add_item(Selection *s, const Node *node, Expr *value) {
    int before = binder_set_position(s->binder, node->position);
    if (!*get_item_number(s, value))
        add_select_item(s, expr_text(s->binder->cx, value), value, false);
    s->binder->position = before;
    return *get_item_number(s, value) - 1;
}

static Expr *reject_alias(Rewriter *rewriter, Expr *expr) {
    Selection *s = rewriter->state;
    if (expr->kind == EXPR_COLUMN && *get_own_flag(s, expr->column) &&
        (s->visible_count || expr->column->definition))
        BINDER_FAIL(
            s->binder,
            s->visible_count ? "UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_GROUP_BY"
                             : "UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_GENERATOR",
            "%s cannot read `%.200s`, which the same SELECT makes. Define it in a subquery.",
            s->visible_count ? "A grouping key" : "A generator", expr->column->name);
    return nullptr;
}

void check_reads_only_input(Selection *s, Expr *expr) {
    expr_rewrite(&(Rewriter){s->binder, reject_alias, .state = s}, expr);
}

static void add_generated_items(Selection *s, const Node *item, const Node *node, Expr *call) {
    check_reads_only_input(s, call);
    if (contains_window(s->binder, &call, 1))
        BINDER_FAIL(s->binder, "UNSUPPORTED_EXPR_FOR_OPERATOR",
                    "A generator cannot contain a window function.");
    NameList aliases = {};
    if (item->kind == NODE_ALIAS && item->name)
        LIST_ADD(s->binder->cx, &aliases, item->name);
    else if (item->kind == NODE_ALIAS)
        aliases = item->names;
    Plan *generator = generator_new(s->binder, node->name, call, aliases);
    LIST_ADD(s->binder->cx, &s->generators, generator);
    for (int i = 0; i < generator->generate.columns.count; i++) {
        Column *column = generator->generate.columns.items[i];
        add_select_item(s, column->name, column->reference, false);
        names_add(s->binder, &s->aliases, nullptr, column);
        *get_own_flag(s, column) = 1;
    }
}

void bind_select_item(Selection *s, const Node *item) {
    Binder *binder = s->binder;
    NameScope scope = create_scope(s, &s->aliases, ALIAS_LAST);
    scope.is_select_list = true;
    if (item->kind == NODE_STAR) {
        ItemList columns = {};
        expand_star(binder, &scope, item, &columns);
        for (int i = 0; i < columns.count; i++) {
            add_select_item(s, columns.items[i].name, columns.items[i].expr, false);
            s->items.items[s->items.count - 1].table = columns.items[i].table;
        }
        return;
    }
    bool is_aliased = item->kind == NODE_ALIAS;
    const Node *node = is_aliased ? item->args[0] : item;
    Expr *value = bind_node_or_generator(binder, &scope, node);
    if (expr_is_generator(value))
        add_generated_items(s, item, node, value);
    else if (is_aliased && !item->name)
        bind_node(binder, &scope, item); /* fails */
    else
        add_select_item(s, is_aliased ? item->name : create_column_name(binder, &scope, node),
                        value, is_aliased);
    bool keeps_table =
        s->syntax->kind == SELECT_STANDARD || s->syntax->kind == SELECT_PIPE_AGGREGATE;
    SelectItem *added = &s->items.items[s->items.count - 1];
    if (keeps_table && value->kind == EXPR_COLUMN && !added->is_own)
        added->table = names_find_table(binder, &s->input.names, added->column);
}

/* The hidden keys of USING stay readable by their qualified names in the next pipe operator. */
static void keep_hidden_columns(Selection *s) {
    for (int i = 0; i < s->input.names.list.count; i++) {
        NamedColumn named = s->input.names.list.items[i];
        if (!named.is_hidden)
            continue;
        add_select_item(s, named.column->name, named.column->reference, false);
        s->items.items[s->items.count - 1].table = named.table;
    }
}

static void check_pipe_item(const Selection *s, int index) {
    const SelectItem *item = &s->items.items[index];
    Context *cx = s->binder->cx;
    if (s->syntax->kind != SELECT_PIPE_AGGREGATE) {
        if (item->value->has_aggregate)
            context_fail(cx, item->position, "PIPE_OPERATOR_CONTAINS_AGGREGATE_FUNCTION",
                         "Only |> AGGREGATE can contain an aggregate.");
    } else if (s->has_windows || expr_is_grouping_call(item->value)) {
        context_fail(cx, item->position,
                     "UNSUPPORTED_FEATURE.PIPE_OPERATOR_AGGREGATE_UNSUPPORTED_CASE",
                     "|> AGGREGATE cannot contain a window function, grouping or grouping_id.");
    } else if (index >= s->syntax->key_item_count && !item->value->has_aggregate) {
        context_fail(cx, item->position,
                     "PIPE_OPERATOR_AGGREGATE_EXPRESSION_CONTAINS_NO_AGGREGATE_FUNCTION",
                     "Each expression of |> AGGREGATE must contain an aggregate.");
    }
}

void bind_select_list(Selection *s) {
    s->aliases.are_lateral = true;
    bool has_only_changes = s->syntax->kind >= SELECT_FRAME_EXTEND;
    if (has_only_changes)
        bind_changed_columns(s);
    for (int i = 0; i < s->syntax->items.count && !has_only_changes; i++) {
        int before = binder_set_position(s->binder, s->syntax->items.items[i]->position);
        bind_select_item(s, s->syntax->items.items[i]);
        s->binder->position = before;
    }
    s->aliases.are_lateral = false;
    s->visible_count = s->items.count;
    ExprList values = {};
    for (int i = 0; i < s->visible_count; i++)
        LIST_ADD(s->binder->cx, &values, s->items.items[i].value);
    s->has_windows = contains_window(s->binder, values.items, values.count);
    for (int i = 0; i < s->visible_count; i++) {
        names_add(s->binder, &s->outputs, nullptr, s->items.items[i].column);
        const SelectItem *item = &s->items.items[i];
        if (item->value->kind != EXPR_COLUMN &&
            !names_find_first(s->binder, &s->aliases, item->column->name))
            names_add(s->binder, &s->aliases, nullptr,
                      item->column); /* GROUP BY can use its generated name */
        if (s->syntax->kind != SELECT_STANDARD && s->syntax->kind < SELECT_FRAME)
            check_pipe_item(s, i);
    }
    if (s->syntax->kind == SELECT_PIPE_EXTEND)
        keep_hidden_columns(s);
    s->result_count = s->items.count;
}

int find_item_by_ordinal(const Selection *s, const Node *node, const char *error_class) {
    if (node->kind != NODE_LITERAL || node->type->kind != WS_INT)
        return -1;
    int number = (int)node->value.integer;
    if (number < 1 || number > s->visible_count)
        context_fail(s->binder->cx, node->position, error_class,
                     "There is no column %d: those of the select list count from 1 to %d.", number,
                     s->visible_count);
    return number - 1;
}
