/* A shared query need only produce the rows that some reader keeps. For each column that all the
 * readers filter on, this pushes the OR of their conditions into the query. */
#include "optimizer/nodes.h"

/* The rule's state maps a SharedQuery to the ExprList of its readers' conditions. */
static ExprList *get_reader_conditions(Optimizer *optimizer, const SharedQuery *query) {
    HashSlot *slot = hash_map_find_address(optimizer->cx, optimizer->rule_state, query);
    if (!slot->value)
        slot->value = NEW(optimizer->cx, ExprList);
    return slot->value;
}

static void collect_reader_conditions(Optimizer *optimizer, Plan *plan) {
    ExprList conjuncts = {};
    plan = collect_filters(optimizer, plan, &conjuncts);
    for (int i = 0; i < plan->children.count; i++)
        collect_reader_conditions(optimizer, plan->children.items[i]);
    if (plan->kind != PLAN_SHARED_SCAN)
        return;
    Substitution substitution = create_substitution(optimizer);
    for (int i = 0; i < plan->output.count; i++)
        add_replacement(&substitution, plan->output.items[i],
                        plan->shared_scan.columns.items[i]->reference);
    Expr *condition = combine_conjuncts(optimizer, conjuncts);
    ExprList *conditions = get_reader_conditions(optimizer, plan->shared_scan.query);
    LIST_ADD(optimizer->cx, conditions,
             condition ? substitute(&substitution, condition)
                       : bind_boolean(optimizer->binder, true));
}

static Plan *filter_query(Optimizer *optimizer, const SharedQuery *query) {
    Expr *disjunction = combine_disjuncts(optimizer, *get_reader_conditions(optimizer, query));
    ColumnList columns = get_read_columns(optimizer, disjunction);
    ExprList conjuncts = {};
    for (int i = 0; i < columns.count; i++) {
        ColumnSet column =
            create_column_set(optimizer, (ColumnList){&columns.items[i], .count = 1});
        Expr *implied = derive_implied_condition(optimizer, disjunction, &column);
        if (implied)
            LIST_ADD(optimizer->cx, &conjuncts, implied);
    }
    if (!conjuncts.count)
        return query->plan;
    return push_filters(optimizer, create_filter(optimizer, query->plan, conjuncts));
}

Plan *filter_shared_queries(Optimizer *optimizer, Plan *plan) {
    if (optimizer->current_query)
        plan = filter_query(optimizer, optimizer->current_query);
    else
        optimizer->rule_state = NEW(optimizer->cx, HashMap);
    collect_reader_conditions(optimizer, plan);
    return plan;
}
