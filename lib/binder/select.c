/* A SELECT becomes these nodes, from the bottom up, each only if it is needed:
 *
 *     filter, aggregate, generators, HAVING's filter, windows, projection,
 *     DISTINCT's aggregate, sort, limit
 *
 * Every expression is first bound over the input's rows. The keys of ORDER BY are hidden items at
 * the end of the select list, so they can read the others as lateral aliases. Grouping then lifts
 * all the items at once. Each subquery is joined just below the node that reads it. */
#include "binder/data_frame.h"
#include "binder/subquery.h"
#include "binder/window.h"
#include "value/compare.h"

static void bind_where(Selection *s) {
    Binder *binder = s->binder;
    int before = binder_set_position(binder, s->syntax->where->position);
    NameScope scope = create_scope(s, nullptr, ALIAS_LAST);
    Expr *condition = bind_node(binder, &scope, s->syntax->where);
    if (condition->type->kind != WS_BOOLEAN)
        BINDER_FAIL(binder, "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN",
                    "WHERE needs a boolean, but %s is %s.", expr_text(binder->cx, condition),
                    type_name(binder->cx, condition->type));
    if (condition->has_aggregate)
        BINDER_FAIL(binder, "INVALID_WHERE_CONDITION",
                    "WHERE cannot hold an aggregate. Use HAVING.");
    s->input.plan = add_filter(binder, s->input.plan, condition);
    binder->position = before;
}

/* Groups */

static bool has_group_by(const Select *syntax) {
    return syntax->groups.count || syntax->grouping_sets.count || syntax->groups_by_all ||
           syntax->key_item_count;
}

static bool has_groups(const Selection *s) {
    bool found = has_group_by(s->syntax) || s->syntax->having;
    for (int i = 0; i < s->generators.count; i++)
        found |= s->generators.items[i]->generate.call->has_aggregate;
    for (int i = 0; i < s->visible_count; i++)
        found |= s->items.items[i].value->has_aggregate;
    return found;
}

static Column *add_key(Selection *s, Expr *key) {
    check_reads_only_input(s, key);
    if (contains_window(s->binder, &key, 1))
        BINDER_FAIL(s->binder, "UNSUPPORTED_EXPR_FOR_OPERATOR",
                    "GROUP BY cannot contain a window function.");
    if (key->has_aggregate)
        BINDER_FAIL(s->binder, "GROUP_BY_AGGREGATE",
                    "GROUP BY cannot contain an aggregate, as %s does.",
                    expr_text(s->binder->cx, key));
    return grouping_add_key(&s->grouping, nullptr, key);
}

static Expr *get_key_by_ordinal(Selection *s, const Node *node) {
    for (int i = 0; i < s->syntax->items.count; i++)
        if (s->syntax->items.items[i]->kind == NODE_STAR)
            BINDER_FAIL(s->binder, "STAR_GROUP_BY_POS",
                        "GROUP BY cannot use an ordinal when the select list has a *.");
    Expr *key = s->items.items[find_item_by_ordinal(s, node, "GROUP_BY_POS_OUT_OF_RANGE")].value;
    if (key->has_aggregate)
        BINDER_FAIL(s->binder, "GROUP_BY_POS_AGGREGATE",
                    "GROUP BY cannot contain an aggregate, as %s does.",
                    expr_text(s->binder->cx, key));
    return key;
}

static Column *bind_key(Selection *s, const Node *node) {
    NameScope scope = create_scope(s, &s->aliases, ALIAS_INLINED);
    int before = binder_set_position(s->binder, node->position);
    bool is_ordinal = node->kind == NODE_LITERAL && node->type->kind == WS_INT;
    Column *key =
        add_key(s, is_ordinal ? get_key_by_ordinal(s, node) : bind_node(s->binder, &scope, node));
    s->binder->position = before;
    return key;
}

/* HAVING and ORDER BY can read a computed key of grouping sets by its generated name. */
static void expose_key_name(Selection *s, const Node *node, Column *key) {
    if (node->kind != NODE_CALL)
        return;
    NameScope scope = create_scope(s, &s->aliases, ALIAS_INLINED);
    key->name = create_column_name(s->binder, &scope, node);
    if (names_find_first(s->binder, &s->input.names, key->name))
        return;
    names_add_entry(s->binder, &s->input.names, (NamedColumn){key, .is_implicit = true});
    grouping_mark_resolved(&s->grouping, key);
}

static void bind_keys_and_sets(Selection *s) {
    Context *cx = s->binder->cx;
    HashMap columns = {}; /* Node -> the Column of that key */
    for (int i = 0; i < s->syntax->groups.count; i++) {
        const Node *node = s->syntax->groups.items[i];
        Column *key = bind_key(s, node);
        hash_map_find_address(cx, &columns, node)->value = key;
        if (s->syntax->grouping_sets.count)
            expose_key_name(s, node, key);
    }
    for (int i = 0; i < s->syntax->grouping_sets.count; i++) {
        NodeList set = s->syntax->grouping_sets.items[i];
        ColumnList keys = {};
        for (int j = 0; j < set.count; j++)
            LIST_ADD(cx, &keys, hash_map_find_address(cx, &columns, set.items[j])->value);
        grouping_add_set(&s->grouping, keys);
    }
}

static void bind_groups(Selection *s) {
    Binder *binder = s->binder;
    s->grouping = (Grouping){binder, plan_new(binder, PLAN_AGGREGATE, s->input.plan),
                             .error_class = has_group_by(s->syntax) ? "MISSING_AGGREGATION"
                                                                    : "MISSING_GROUP_BY",
                             .environment = s->environment};
    bind_keys_and_sets(s);
    for (int i = 0; i < s->syntax->key_item_count && i < s->visible_count; i++)
        add_key(s, s->items.items[i].value);
    if (!s->syntax->groups_by_all)
        return;
    Column *named_all = names_find(binder, &s->input.names, nullptr, "all");
    if (named_all)
        add_key(s, named_all->reference);
    for (int i = 0; i < s->visible_count && !named_all; i++)
        if (!s->items.items[i].value->has_aggregate)
            add_key(s, s->items.items[i].value);
    if (!s->grouping.plan->aggregate.keys.count)
        s->grouping.error_class = "UNRESOLVED_ALL_IN_GROUP_BY";
}

static void lift_items(Selection *s) {
    Binder *binder = s->binder;
    int before = binder->position;
    for (int i = 0; i < s->own.capacity; i++)
        if (s->own.slots[i].number)
            grouping_mark_resolved(&s->grouping, s->own.slots[i].key);
    for (int i = 0; i < s->generators.count; i++) {
        Plan *generator = s->generators.items[i];
        generator->generate.call = grouping_lift(&s->grouping, generator->generate.call);
    }
    for (int i = 0; i < s->items.count; i++) {
        SelectItem *item = &s->items.items[i];
        binder_set_position(binder, item->position);
        if (i == s->visible_count)
            s->grouping.error_class = "UNRESOLVED_COLUMN.WITH_SUGGESTION";
        Expr *lifted = grouping_lift(&s->grouping, item->value);
        if (item->is_own)
            item->column->definition = lifted;
        else if (lifted != item->value)
            item->column = column_defined(binder, item->column->name, lifted);
    }
    if (s->having) {
        binder_set_position(binder, s->syntax->having->position);
        s->grouping.error_class = "UNRESOLVED_COLUMN.WITH_SUGGESTION";
        s->having = grouping_lift(&s->grouping, s->having);
    }
    binder->position = before;
}

/* HAVING and ORDER BY */

static Expr *bind_having(Selection *s) {
    NameScope scope = create_scope(s, &s->outputs, ALIAS_UNLESS_KEY);
    Expr *condition = bind_node(s->binder, &scope, s->syntax->having);
    if (contains_window(s->binder, &condition, 1))
        context_fail(
            s->binder->cx, s->syntax->having->position, "UNRESOLVED_COLUMN.WITH_SUGGESTION",
            "HAVING is evaluated before window functions, so it cannot read their aliases.");
    return bind_cast(s->binder, condition, TYPE(BOOLEAN));
}

static void add_sort_key(Selection *s, Plan *sort, Ordering ordering, int index) {
    const Expr *key = s->items.items[index].value;
    if (!type_is_orderable(key->type))
        context_fail(s->binder->cx, s->items.items[index].position,
                     "DATATYPE_MISMATCH.INVALID_ORDERING_TYPE",
                     "ORDER BY cannot sort by %s, because %s has no order.",
                     expr_text(s->binder->cx, key), type_name(s->binder->cx, key->type));
    LIST_ADD(s->binder->cx, &sort->sort_keys,
             (SortKey){nullptr, ordering.is_descending, ordering.nulls_first});
    LIST_ADD(s->binder->cx, &s->sort_items, index);
}

/* A sort with no child yet. */
static Plan *bind_order(Selection *s) {
    Plan *sort = plan_new(s->binder, PLAN_SORT, nullptr);
    for (int i = 0; i < s->syntax->order.count; i++) {
        Ordering ordering = s->syntax->order.items[i];
        Column *named_all =
            ordering.key ? nullptr : names_find(s->binder, &s->outputs, nullptr, "all");
        binder_charge(s->binder, ordering.key ? 1 : s->visible_count);
        if (ordering.key)
            add_sort_key(s, sort, ordering, bind_sort_key(s, ordering.key));
        for (int j = 0; j < s->visible_count && !ordering.key; j++)
            if (!named_all || named_all == s->items.items[j].column)
                add_sort_key(s, sort, ordering, j);
    }
    return sort;
}

static void bind_order_clauses(Selection *s) {
    NameScope scope = create_scope(s, &s->outputs, ALIAS_FIRST);
    for (int i = 0; i < s->syntax->distribution_keys.count; i++)
        bind_node(s->binder, &scope, s->syntax->distribution_keys.items[i]);
    if (s->syntax->order.count)
        s->sort = bind_order(s);
}

/* Putting the nodes together */

/* Projects the first `count` items. Returns `child` itself if it outputs exactly those columns. */
static Plan *project_items(Selection *s, Plan *child, int count) {
    ColumnList defined = {};
    ExprList definitions = {};
    for (int i = 0; i < count; i++) {
        Column *column = s->items.items[i].column;
        if (column_is_unprojected(column)) {
            LIST_ADD(s->binder->cx, &defined, column);
            LIST_ADD(s->binder->cx, &definitions, column->definition);
        }
    }
    attach_windows(s->binder, &child, definitions);
    for (int i = 0; i < defined.count; i++)
        defined.items[i]->definition = attach_subqueries(s->binder, &child, definitions.items[i]);
    ColumnList columns = {};
    bool is_identity = count == child->output.count;
    for (int i = 0; i < count; i++) {
        columns_add(s->binder, &columns, s->items.items[i].column);
        is_identity = is_identity && columns.items[i] == child->output.items[i];
    }
    return is_identity ? child : plan_projection(s->binder, child, columns);
}

static Column *add_distinct_key(Grouping *distinct, const SelectItem *item) {
    Binder *binder = distinct->binder;
    check_comparable(binder, item->column);
    Column *key = grouping_add_key(distinct, item->column->name, item->column->reference);
    hash_map_find_address(binder->cx, &distinct->results, item->value)->value = key;
    return key;
}

/* Makes the items those of the distinct rows. Sort keys are computed again from the visible items.
 */
static Plan *add_distinct(Selection *s, Plan *child) {
    Binder *binder = s->binder;
    check_has_columns(binder, s->visible_count);
    Grouping distinct = {binder, plan_new(binder, PLAN_AGGREGATE, child), .is_distinct = true,
                         .environment = s->environment};
    for (int i = 0; i < s->items.count; i++) {
        SelectItem *item = &s->items.items[i];
        int before = binder_set_position(binder, item->position);
        if (i < s->visible_count)
            item->column = add_distinct_key(&distinct, item);
        else
            item->column =
                column_defined(binder, item->column->name, grouping_lift(&distinct, item->value));
        binder->position = before;
    }
    Plan *plan = project_items(s, distinct.plan, s->items.count);
    inherit_duplicates(binder, plan->output, child->output);
    return plan;
}

static int64_t bind_row_count(Selection *s, const Node *node, const char *clause) {
    Binder *binder = s->binder;
    int before = binder_set_position(binder, node->position);
    Expr *expr = bind_node(binder, &(NameScope){.inputs = &s->outputs}, node);
    Value value = expr->is_constant ? bind_constant(binder, nullptr, expr) : value_null();
    const char *fault = !expr->is_constant           ? "IS_UNFOLDABLE"
                        : expr->type->kind != WS_INT ? "DATA_TYPE"
                        : value.is_null              ? "IS_NULL"
                        : value.integer < 0          ? "IS_NEGATIVE"
                                                     : nullptr;
    if (fault)
        BINDER_FAIL(binder, context_format(binder->cx, "INVALID_LIMIT_LIKE_EXPRESSION.%s", fault),
                    "%s needs a constant int of 0 or more, but got the %s %s.", clause,
                    type_name(binder->cx, expr->type), expr_text(binder->cx, expr));
    binder->position = before;
    return value.integer;
}

static Plan *add_limit(Selection *s, Plan *child) {
    const Select *syntax = s->syntax;
    Plan *plan = plan_new(s->binder, PLAN_LIMIT, child);
    plan->limit.count = syntax->limit ? bind_row_count(s, syntax->limit, "LIMIT") : -1;
    plan->limit.offset = syntax->offset ? bind_row_count(s, syntax->offset, "OFFSET") : 0;
    return plan;
}

static Plan *assemble_plan(Selection *s) {
    Binder *binder = s->binder;
    Plan *plan = s->grouping.plan ? grouping_finish(&s->grouping) : s->input.plan;
    for (int i = 0; i < s->generators.count; i++)
        plan = generator_attach(binder, s->generators.items[i], plan);
    if (s->having)
        plan = add_filter(binder, plan, s->having);
    plan = project_items(s, plan, s->syntax->is_distinct ? s->visible_count : s->items.count);
    if (s->syntax->is_distinct)
        plan = add_distinct(s, plan);
    if (s->sort) {
        LIST_ADD(binder->cx, &s->sort->children, plan);
        s->sort->output = columns_copy(binder, plan->output.items, plan->output.count);
        for (int i = 0; i < s->sort_items.count; i++)
            s->sort->sort_keys.items[i].column = plan->output.items[s->sort_items.items[i]];
        plan = s->sort;
    }
    if (s->syntax->limit || s->syntax->offset)
        plan = add_limit(s, plan);
    return project_items(s, plan, s->result_count);
}

BoundRelation bind_select(Binder *binder, const Environment *environment, const Select *select) {
    Selection *s = NEW(binder->cx, Selection);
    s->binder = binder;
    s->environment = environment;
    s->syntax = select;
    int recursive_read_count = binder->recursive_read_count;
    s->input = bind_relation(binder, environment, select->from);
    if (select->kind == SELECT_FRAME_ROWS)
        expose_dropped_columns(s);
    if (select->where)
        bind_where(s);
    int outer_read_count = count_outer_reads(environment);
    add_time_window(s);
    bind_select_list(s);
    if (has_groups(s)) {
        bind_groups(s);
        check_no_outer_read(binder, environment, outer_read_count,
                            "in GROUP BY or beside an aggregate");
    }
    if (select->kind >= SELECT_FRAME)
        keep_unselected_columns(s);
    if (select->having)
        s->having = bind_having(s);
    outer_read_count = count_outer_reads(environment);
    bind_order_clauses(s);
    check_no_outer_read(binder, environment, outer_read_count, "in ORDER BY");
    if (s->grouping.plan || s->sort || s->has_windows)
        check_no_recursive_read(binder, recursive_read_count,
                                "below an aggregate, a window or ORDER BY");
    if (s->grouping.plan)
        lift_items(s);
    BoundRelation result = {.plan = assemble_plan(s)};
    for (int i = 0; i < s->result_count; i++)
        names_add_entry(binder, &result.names,
                        (NamedColumn){s->items.items[i].column, s->items.items[i].table,
                                      .is_hidden = i >= s->visible_count});
    if (select->kind >= SELECT_FRAME)
        inherit_column_names(s, &result.names);
    return result;
}
