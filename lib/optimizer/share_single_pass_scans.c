/* A table that can be read only once becomes a shared query if the statement would read it again:
 * from a second scan, or from the step of a recursion. */
#include "optimizer/nodes.h"

static SharedQuery *create_table_query(Optimizer *optimizer, const ws_table *table) {
    Plan *scan = plan_new(optimizer->binder, PLAN_SCAN, nullptr);
    scan->scan.table = table;
    for (int i = 0; i < table->schema->field_count; i++) {
        ws_field field = table->schema->fields[i];
        LIST_ADD(optimizer->cx, &scan->scan.columns, i);
        LIST_ADD(optimizer->cx, &scan->output,
                 column_new(optimizer->binder, field.name, field.type));
    }
    SharedQuery *query = NEW(optimizer->cx, SharedQuery);
    *query = (SharedQuery){scan, table->label ? table->label : "input"};
    return query;
}

static void redirect_scan(Optimizer *optimizer, Plan *scan) {
    if (!optimizer->rule_state)
        optimizer->rule_state = NEW(optimizer->cx, HashMap);
    HashSlot *slot = hash_map_find_address(optimizer->cx, optimizer->rule_state, scan->scan.table);
    if (!slot->value)
        slot->value = create_table_query(optimizer, scan->scan.table);
    SharedQuery *query = slot->value;
    ColumnList columns = {};
    for (int i = 0; i < scan->scan.columns.count; i++)
        LIST_ADD(optimizer->cx, &columns, query->plan->output.items[scan->scan.columns.items[i]]);
    *scan = (Plan){PLAN_SHARED_SCAN, .output = scan->output, .shared_scan = {query, columns}};
}

static void redirect_scans(Optimizer *optimizer, Plan *plan, bool is_repeated) {
    for (int i = 0; i < plan->children.count; i++)
        redirect_scans(optimizer, plan->children.items[i],
                       is_repeated || (plan->kind == PLAN_RECURSION && i > 0));
    if (plan->kind == PLAN_SCAN && plan->scan.table->is_single_pass &&
        (is_repeated || *get_reader_count(optimizer, plan->scan.table) > 1))
        redirect_scan(optimizer, plan);
}

Plan *share_single_pass_scans(Optimizer *optimizer, Plan *plan) {
    redirect_scans(optimizer, plan, false);
    return plan;
}
