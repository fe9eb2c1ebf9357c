/* The one switch over plan kinds that knows where each node keeps its expressions. */
#include "plan/traverse.h"

#include "plan/walk.h"

static void add_defined_columns(Walk *visited, const Plan *projection, const Expr *expr,
                                ColumnList *columns) {
    bool is_input = expr->kind == EXPR_COLUMN && expr->column->projection != projection;
    if (is_input || expr->is_constant || !walk_add(visited, expr))
        return;
    for (int i = 0; i < expr->arg_count; i++)
        add_defined_columns(visited, projection, expr->args[i], columns);
    if (expr->kind == EXPR_COLUMN) {
        add_defined_columns(visited, projection, expr->column->definition, columns);
        LIST_ADD(visited->cx, columns, expr->column);
    }
}

ColumnList plan_list_defined_columns(Context *cx, const Plan *projection) {
    Walk visited = {.cx = cx};
    ColumnList columns = {};
    for (int i = 0; i < projection->output.count; i++)
        add_defined_columns(&visited, projection, projection->output.items[i]->reference, &columns);
    return columns;
}

typedef struct Mapping {
    ExprMapper *map;
    void *state;
} Mapping;

static void map_expr(Mapping mapping, Expr **expr) {
    if (*expr)
        *expr = mapping.map(mapping.state, *expr);
}

static void map_column(Mapping mapping, Column **column) {
    if (*column)
        *column = mapping.map(mapping.state, (*column)->reference)->column;
}

static void map_sort_keys(Mapping mapping, SortKeyList keys) {
    for (int i = 0; i < keys.count; i++)
        map_column(mapping, &keys.items[i].column);
}

static void map_join(Mapping mapping, Join *join) {
    for (int i = 0; i < join->keys.count; i++) {
        map_expr(mapping, &join->keys.items[i].left);
        map_expr(mapping, &join->keys.items[i].right);
    }
    map_expr(mapping, &join->condition);
    map_expr(mapping, &join->comparison);
}

static void map_window(Mapping mapping, Window *window) {
    for (int i = 0; i < window->partition_keys.count; i++)
        map_column(mapping, &window->partition_keys.items[i]);
    map_sort_keys(mapping, window->order);
    for (int i = 0; i < window->calls.count; i++) {
        WindowCall *call = &window->calls.items[i];
        map_expr(mapping, &call->call);
        map_column(mapping, &call->start.key);
        map_column(mapping, &call->start.limit);
        map_column(mapping, &call->end.key);
        map_column(mapping, &call->end.limit);
    }
}

void plan_map_exprs(Context *cx, Plan *plan, ExprMapper *map, void *state) {
    Mapping mapping = {map, state};
    switch (plan->kind) {
    case PLAN_PROJECT: {
        ColumnList columns = plan_list_defined_columns(cx, plan);
        for (int i = 0; i < columns.count; i++)
            map_expr(mapping, &columns.items[i]->definition);
        break;
    }
    case PLAN_FILTER:
        map_expr(mapping, &plan->condition);
        break;
    case PLAN_GENERATE:
        map_expr(mapping, &plan->generate.call);
        break;
    case PLAN_KEY_FILTER:
        map_expr(mapping, &plan->key_filter.key);
        break;
    case PLAN_JOIN:
        map_join(mapping, &plan->join);
        break;
    case PLAN_AGGREGATE:
        for (int i = 0; i < plan->aggregate.keys.count; i++)
            map_expr(mapping, &plan->aggregate.keys.items[i]);
        for (int i = 0; i < plan->aggregate.calls.count; i++)
            map_expr(mapping, &plan->aggregate.calls.items[i]);
        break;
    case PLAN_USER_CALL:
        for (int i = 0; i < plan->user_call.calls.count; i++)
            map_expr(mapping, &plan->user_call.calls.items[i]);
        break;
    case PLAN_SORT:
        map_sort_keys(mapping, plan->sort_keys);
        break;
    case PLAN_WINDOW:
        map_window(mapping, &plan->window);
        break;
    default:
        break;
    }
}

typedef struct ExprCollector {
    Context *cx;
    ExprList exprs;
} ExprCollector;

static Expr *collect_expr(void *state, Expr *expr) {
    ExprCollector *collector = state;
    LIST_ADD(collector->cx, &collector->exprs, expr);
    return expr;
}

ExprList plan_list_exprs(Context *cx, const Plan *plan) {
    ExprCollector collector = {.cx = cx};
    plan_map_exprs(cx, (Plan *)plan, collect_expr, &collector);
    return collector.exprs;
}
