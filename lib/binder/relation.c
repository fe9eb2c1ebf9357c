/* The dispatch on a relation's kind, and the kinds that only name rows: tables, views and aliases.
 */
#include "binder/relation.h"

#include "binder/data_frame.h"

/* Views and WITH queries that read each other add to the nesting that the parser has seen. */
enum { MAX_RELATION_DEPTH = 30000 };

/* Tables */

BoundRelation bind_correlated(Binder *binder, const Environment *environment,
                              const Relation *relation, Correlation *correlation) {
    Environment inner = {environment, .correlation = correlation};
    BoundRelation subquery = bind_relation(binder, &inner, relation);
    drop_ignored_sort(binder, &inner, subquery.plan);
    return subquery;
}

BoundRelation bind_view(Binder *binder, const Environment *environment, const Command *create) {
    for (const Environment *enclosing = environment; enclosing; enclosing = enclosing->outer) {
        binder_charge(binder, 1);
        if (enclosing->view && names_match(enclosing->view, create->name))
            BINDER_FAIL(binder, "RECURSIVE_VIEW", "The view `%.200s` would read itself.",
                        create->name);
    }
    return bind_relation(binder, &(Environment){environment, .view = create->name}, create->query);
}

static BoundRelation read_view(Binder *binder, const Environment *environment, const char *sql) {
    Bytes text = bytes_of(sql);
    binder_charge(binder, text.size / 2);
    Command create = parse_command(binder->cx, text, false);
    const char *outer_name = binder->view_name;
    binder->view_name = create.name;
    BoundRelation relation = bind_view(binder, environment, &create);
    binder->view_name = outer_name;
    return relation;
}

BoundRelation bind_scan(Binder *binder, const ws_table *table, const char *name) {
    Plan *plan = plan_new(binder, PLAN_SCAN, nullptr);
    plan->scan.table = table;
    for (int i = 0; i < table->schema->field_count - table->has_file_name_column; i++) {
        ws_field field = table->schema->fields[i];
        columns_add(binder, &plan->output, column_new(binder, field.name, field.type));
        LIST_ADD(binder->cx, &plan->scan.columns, i);
    }
    return create_bound_relation(binder, plan, name);
}

static BoundRelation bind_file(Binder *binder, const Relation *file) {
    const Catalog *catalog = binder->catalog;
    const ws_table *input = catalog->find_files(
        catalog->state, (ws_table_location){.format = file->format, .path = file->name});
    if (!input)
        BINDER_FAIL(binder, "TABLE_OR_VIEW_NOT_FOUND",
                    "There is no table %.200s.%.200s, and no way here to read it as a file.",
                    file->format, file->name);
    return bind_scan(binder, input, file->name);
}

static BoundRelation bind_table(Binder *binder, const Environment *environment, const char *name) {
    const Catalog *catalog = binder->catalog;
    BoundRelation common = read_common_query(binder, environment, name);
    if (common.plan)
        return common;
    const char *view = catalog->find_view(catalog->state, name);
    if (view)
        return read_view(binder, environment, view);
    const ws_table *input = catalog->find_table(catalog->state, name);
    if (!input)
        BINDER_FAIL(binder, "TABLE_OR_VIEW_NOT_FOUND",
                    "There is no view, input or WITH query named `%.200s`. Rows can come from "
                    "range(n), VALUES or parquet.`path`.",
                    name);
    return bind_scan(binder, input, name);
}

/* Aliases */

static const char *get_alias_count_error_class(const Relation *input) {
    if (input->kind == RELATION_VALUES)
        return "INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH";
    return input->kind == RELATION_FUNCTION ? "NUM_TABLE_VALUE_ALIASES_MISMATCH"
                                            : "ASSIGNMENT_ARITY_MISMATCH";
}

BoundRelation apply_alias(Binder *binder, BoundRelation input, const Relation *alias) {
    ColumnList visible = get_visible_columns(binder, &input.names);
    NameList names = alias->columns;
    if (names.count && names.count != visible.count)
        BINDER_FAIL(binder, get_alias_count_error_class(alias->input),
                    "`%.200s` has %d column%s, so it needs as many names, not %d.", alias->name,
                    visible.count, visible.count == 1 ? "" : "s", names.count);
    bool is_leaf = !input.plan->children.count; /* nothing has read its columns yet */
    BoundRelation result = {.plan = input.plan};
    for (int i = 0; i < visible.count; i++) {
        if (names.count && is_leaf)
            visible.items[i]->name = names.items[i];
        else if (names.count)
            visible.items[i] = column_defined(binder, names.items[i], visible.items[i]->reference);
        names_add(binder, &result.names, alias->name, visible.items[i]);
    }
    if (names.count && !is_leaf)
        result.plan = plan_projection(binder, input.plan, visible);
    return result;
}

Plan *project_visible(Binder *binder, BoundRelation relation) {
    ColumnList columns = get_visible_columns(binder, &relation.names);
    bool is_identity = columns.count == relation.plan->output.count;
    for (int i = 0; is_identity && i < columns.count; i++)
        is_identity = columns.items[i] == relation.plan->output.items[i];
    return is_identity ? relation.plan : plan_projection(binder, relation.plan, columns);
}

/* Dispatch */

static BoundRelation bind_window_clause(Binder *binder, const Environment *outer,
                                        const Relation *clause) {
    HashMap windows = {};
    for (int i = 0; i < clause->windows.count; i++) {
        NamedWindow named = clause->windows.items[i];
        HashSlot *slot = hash_map_find_name(binder->cx, &windows, named.name);
        if (slot->value)
            context_fail(binder->cx, named.window->position,
                         "INVALID_SQL_SYNTAX.REPETITIVE_WINDOW_DEFINITION",
                         "WINDOW defines `%.200s` twice.", named.name);
        slot->value = (void *)named.window;
    }
    return bind_relation(binder, &(Environment){outer, get_correlation(outer), .windows = &windows},
                         clause->input);
}

static BoundRelation bind_by_kind(Binder *binder, const Environment *environment,
                                  const Relation *relation) {
    switch (relation->kind) {
    case RELATION_SELECT:
        return bind_select(binder, environment, relation->select);
    case RELATION_VALUES:
        return bind_values(binder, environment, relation);
    case RELATION_TABLE:
        return relation->format ? bind_file(binder, relation)
                                : bind_table(binder, environment, relation->name);
    case RELATION_FUNCTION:
        if (names_match(relation->call->name, "range"))
            return bind_range(binder, environment, relation->call);
        if (names_match(relation->call->name, "read_files"))
            return bind_read_files(binder, relation->call);
        [[fallthrough]];
    case RELATION_LATERAL_VIEW:
        return bind_generator(binder, environment,
                              bind_relation(binder, environment, relation->input), relation);
    case RELATION_JOIN:
        return bind_join(binder, environment, relation);
    case RELATION_ALIAS:
        return apply_alias(binder, bind_relation(binder, environment, relation->input), relation);
    case RELATION_UNION:
    case RELATION_INTERSECT:
    case RELATION_EXCEPT:
        return bind_set_operation(binder, environment, relation);
    case RELATION_PIVOT:
        return bind_pivot(binder, environment, relation);
    case RELATION_UNPIVOT:
        return bind_unpivot(binder, environment, relation);
    case RELATION_WINDOW_CLAUSE:
        return bind_window_clause(binder, environment, relation);
    case RELATION_ANNOTATION:
        return bind_annotation(binder, environment, relation);
    case RELATION_WITH:
        break;
    }
    return bind_with(binder, environment, relation);
}

BoundRelation bind_relation(Binder *binder, const Environment *environment,
                            const Relation *relation) {
    if (!relation)
        return (BoundRelation){.plan = plan_values(binder, (ColumnList){}, nullptr, 1)};
    int before = binder_set_position(binder, relation->position);
    binder_charge(binder, 1);
    if (++binder->relation_depth > MAX_RELATION_DEPTH)
        BINDER_FAIL(binder, "LIMIT_EXCEEDED",
                    "The depth of nested queries exceeds the maximum of %d.", MAX_RELATION_DEPTH);
    BoundRelation source = bind_by_kind(binder, environment, relation);
    if (--binder->relation_depth == 0)
        check_has_columns(binder, source.plan->output.count);
    binder->position = before;
    return source;
}
