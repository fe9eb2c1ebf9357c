/* Gives a scan the simple conjuncts of the filters directly above it, so that its table can skip
 * blocks and files. The filters stay. */
#include "optimizer/nodes.h"

static void add_scan_filter(Optimizer *optimizer, Plan *scan, const Expr *operand,
                            ws_comparison comparison, const Value *values, int value_count) {
    int index = find_column_index(scan->output, operand->column);
    if (index < 0 || (value_count && type_is_nested(operand->type)))
        return;
    values = context_copy(optimizer->cx, values, (size_t)value_count * sizeof *values);
    LIST_ADD(optimizer->cx, &scan->scan.filters,
             (ScanFilter){scan->scan.columns.items[index], comparison, values, value_count});
}

static void add_constraint(Optimizer *optimizer, Plan *scan, const Expr *constraint) {
    ws_comparison comparison = expr_calls(constraint, "<")    ? WS_IS_LESS
                               : expr_calls(constraint, "<=") ? WS_IS_LESS_OR_EQUAL
                               : expr_calls(constraint, ">")  ? WS_IS_GREATER
                               : expr_calls(constraint, ">=") ? WS_IS_GREATER_OR_EQUAL
                                                              : WS_IS_IN;
    LIST(Value) values = {};
    for (int i = 1; i < constraint->arg_count; i++)
        if (!constraint->args[i]->literal.is_null)
            LIST_ADD(optimizer->cx, &values, constraint->args[i]->literal);
    if (values.count)
        add_scan_filter(optimizer, scan, constraint->args[0], comparison, values.items,
                        values.count);
}

static bool is_string_literal(const Expr *expr) {
    return expr->kind == EXPR_LITERAL && expr->type->kind == WS_STRING && !expr->literal.is_null;
}

/* The ASCII text that every value that passes the conjunct starts with. It may be empty. */
static Bytes find_prefix(const Expr *conjunct) {
    bool is_like = expr_calls(conjunct, "like");
    if ((!is_like && !expr_calls(conjunct, "startswith")) || !is_string_literal(conjunct->args[1]))
        return (Bytes){};
    Bytes text = conjunct->args[1]->literal.bytes;
    int64_t size = 0;
    while (size < text.size && text.data[size] < 0x7F &&
           !(is_like && (strchr("%_", text.data[size]) || text.data[size] == conjunct->option)))
        size++;
    return bytes_slice(text, 0, size);
}

static void add_prefix_range(Optimizer *optimizer, Plan *scan, const Expr *operand, Bytes prefix) {
    uint8_t *successor = context_copy(optimizer->cx, prefix.data, (size_t)prefix.size);
    successor[prefix.size - 1]++;
    Value start = value_bytes(prefix), end = value_bytes((Bytes){successor, prefix.size});
    add_scan_filter(optimizer, scan, operand, WS_IS_GREATER_OR_EQUAL, &start, 1);
    add_scan_filter(optimizer, scan, operand, WS_IS_LESS, &end, 1);
}

static void add_conjunct(Optimizer *optimizer, Plan *scan, const Expr *conjunct) {
    Bytes prefix = find_prefix(conjunct);
    bool is_negated = expr_calls(conjunct, "not");
    const Expr *test = is_negated ? conjunct->args[0] : conjunct;
    if (is_column_constraint(conjunct))
        add_constraint(optimizer, scan, conjunct);
    else if (prefix.size)
        add_prefix_range(optimizer, scan, conjunct->args[0], prefix);
    else if (CALLS_ANY(test, "isnull", "isnotnull"))
        add_scan_filter(optimizer, scan, test->args[0],
                        expr_calls(test, "isnull") != is_negated ? WS_IS_NULL : WS_IS_NOT_NULL,
                        &(Value){}, 0);
}

Plan *add_scan_filters(Optimizer *optimizer, Plan *plan) {
    ExprList conjuncts = {};
    Plan *input = collect_filters(optimizer, plan, &conjuncts);
    rewrite_children(optimizer, input, add_scan_filters);
    for (int i = 0; i < conjuncts.count && input->kind == PLAN_SCAN; i++)
        add_conjunct(optimizer, input, conjuncts.items[i]);
    return plan;
}
