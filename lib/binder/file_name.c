/* input_file_name(). A scan does not output its table's file name column until this function is
 * called above it; the column is then added to each node in between. */
#include "binder/relation.h"

static Column *expose_file_name(Binder *binder, Plan *plan);

static Expr *get_file_name(Binder *binder, Plan *plan) {
    Column *column = expose_file_name(binder, plan);
    return column ? column->reference : bind_string(binder, "");
}

static Column *expose_in_scan(Binder *binder, Plan *plan) {
    const ws_table *table = plan->scan.table;
    if (!table->has_file_name_column)
        return nullptr;
    LIST_ADD(binder->cx, &plan->scan.columns, table->schema->field_count - 1);
    return column_new(binder, "input_file_name()", TYPE(STRING));
}

static Column *expose_in_shared_scan(Binder *binder, Plan *plan) {
    Column *source = expose_file_name(binder, plan->shared_scan.query->plan);
    if (!source)
        return nullptr;
    columns_add(binder, &plan->shared_scan.columns, source);
    return column_new(binder, source->name, source->type);
}

static Column *expose_in_union(Binder *binder, Plan *plan) {
    for (int i = 0; i < plan->children.count; i++) {
        Plan **branch = &plan->children.items[i];
        ColumnList columns = columns_copy(binder, (*branch)->output.items, (*branch)->output.count);
        columns_add(binder, &columns,
                    column_defined(binder, "input_file_name()", get_file_name(binder, *branch)));
        *branch = plan_projection(binder, *branch, columns);
    }
    return column_new(binder, "input_file_name()", TYPE(STRING));
}

static Column *expose_in_join(Binder *binder, Plan *plan) {
    Column *left = expose_file_name(binder, plan->children.items[0]);
    Column *right =
        plan->join.kind < JOIN_SINGLE ? expose_file_name(binder, plan->children.items[1]) : nullptr;
    if (left && right)
        BINDER_FAIL(binder, "MULTI_SOURCES_UNSUPPORTED_FOR_EXPRESSION",
                    "input_file_name() is ambiguous when both sides of a join read files.");
    return left ? left : right;
}

static Column *create_file_name(Binder *binder, Plan *plan) {
    switch (plan->kind) {
    case PLAN_SCAN:
        return expose_in_scan(binder, plan);
    case PLAN_SHARED_SCAN:
        return expose_in_shared_scan(binder, plan);
    case PLAN_UNION:
        return expose_in_union(binder, plan);
    case PLAN_JOIN:
        return expose_in_join(binder, plan);
    case PLAN_PROJECT:
    case PLAN_FILTER:
    case PLAN_GENERATE:
    case PLAN_LIMIT:
    case PLAN_SORT:
    case PLAN_WINDOW:
        return expose_file_name(binder, plan_get_input(plan));
    default:
        return nullptr;
    }
}

/* The column of `plan` that holds the file name, or NULL if its rows come from no file. */
static Column *expose_file_name(Binder *binder, Plan *plan) {
    binder_charge(binder, 1);
    Column *column = hash_map_find_address(binder->cx, &binder->file_names, plan)->value;
    if (column)
        return column;
    column = create_file_name(binder, plan);
    if (column)
        columns_add(binder, &plan->output, column);
    hash_map_find_address(binder->cx, &binder->file_names, plan)->value = column;
    return column;
}

Expr *bind_file_name(Binder *binder, const NameScope *scope) {
    return scope->input_plan ? get_file_name(binder, scope->input_plan) : bind_string(binder, "");
}
