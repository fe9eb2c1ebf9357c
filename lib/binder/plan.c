/* Making the nodes of a plan. */
#include "binder/binder.h"

enum { MAX_PLAN_NODES = 50000 };

void columns_add(Binder *binder, ColumnList *columns, Column *column) {
    if (columns->count == MAX_COLUMNS)
        BINDER_FAIL(binder, "LIMIT_EXCEEDED", "A query may have %d columns.", MAX_COLUMNS);
    binder_charge(binder, 1);
    LIST_ADD(binder->cx, columns, column);
}

ColumnList columns_copy(Binder *binder, Column *const *columns, int count) {
    binder_charge(binder, count);
    size_t size = (size_t)count * sizeof(Column *);
    return (ColumnList){(Column **)context_copy(binder->cx, (const void *)columns, size), count,
                        count};
}

ColumnList columns_renew(Binder *binder, ColumnList columns) {
    ColumnList renewed = {};
    for (int i = 0; i < columns.count; i++)
        columns_add(binder, &renewed,
                    column_new(binder, columns.items[i]->name, columns.items[i]->type));
    return renewed;
}

int columns_find(Binder *binder, ColumnList columns, const Column *column) {
    binder_charge(binder, columns.count / 64);
    int index = columns.count - 1;
    while (index >= 0 && columns.items[index] != column)
        index--;
    return index;
}

Plan *plan_new(Binder *binder, PlanKind kind, Plan *child) {
    if (++binder->plan_count > MAX_PLAN_NODES)
        BINDER_FAIL(binder, "LIMIT_EXCEEDED",
                    "With each view and WITH query written out, a plan may have %d operators.",
                    MAX_PLAN_NODES);
    Plan *plan = NEW(binder->cx, Plan);
    plan->kind = kind;
    if (child)
        LIST_ADD(binder->cx, &plan->children, child);
    if (child && kind != PLAN_PROJECT && kind != PLAN_AGGREGATE)
        plan->output = columns_copy(binder, child->output.items, child->output.count);
    return plan;
}

Plan *plan_projection(Binder *binder, Plan *child, ColumnList columns) {
    Plan *plan = plan_new(binder, PLAN_PROJECT, child);
    plan->output = columns;
    for (int i = 0; i < columns.count; i++)
        if (column_is_unprojected(columns.items[i]))
            columns.items[i]->projection = plan;
    return plan;
}

Plan *plan_values(Binder *binder, ColumnList columns, const Value *cells, int64_t row_count) {
    Plan *plan = plan_new(binder, PLAN_VALUES, nullptr);
    plan->output = columns;
    plan->values.cells = cells;
    plan->values.count = row_count;
    return plan;
}

Plan *plan_project(Binder *binder, Plan *child, const char *const *names, Expr *const *exprs,
                   int count) {
    ColumnList columns = {};
    for (int i = 0; i < count; i++)
        columns_add(binder, &columns, column_defined(binder, names[i], exprs[i]));
    return plan_projection(binder, child, columns);
}

Plan *plan_buffer(Binder *binder, Plan *child, ws_format format) {
    Plan *plan = plan_new(binder, PLAN_BUFFER, child);
    plan->buffer_format = format;
    return plan;
}

const ws_type *plan_schema(Context *cx, const Plan *plan) {
    ws_field *fields = NEW_ARRAY(cx, ws_field, plan->output.count);
    for (int i = 0; i < plan->output.count; i++)
        fields[i] = (ws_field){plan->output.items[i]->name, plan->output.items[i]->type};
    return type_struct(cx, fields, plan->output.count);
}
