/* Rewrites the comparisons in conditions to the form `column op literal`, which estimates, inferred
 * constraints and scan filters rely on: constants are evaluated and go to the right, and a widening
 * cast of the column is removed if the literals are exact in the column's type. */
#include "optimizer/nodes.h"

typedef struct ConstantFolding {
    Optimizer *optimizer;
    ExprList constants; /* that need evaluation */
    Value *values;
    HashMap literals; /* Expr -> its literal */
} ConstantFolding;

static Int128 get_max_value(const ws_type *type) {
    return type->kind == WS_DECIMAL ? powers_of_ten[type->precision] - 1
                                    : ((Int128)1 << (8 * type_slot_size(type) - 1)) - 1;
}

/* Between integers and decimals. Returns NULL if `type` cannot hold the value exactly. */
static Expr *convert_literal(Binder *binder, const Expr *literal, const ws_type *type) {
    if (literal->literal.is_null)
        return bind_literal(binder, type, value_null());
    Int128 value =
        literal->type->kind == WS_DECIMAL ? literal->literal.decimal : literal->literal.integer;
    Int128 divisor = powers_of_ten[max64(literal->type->scale - type->scale, 0)];
    if (value % divisor)
        return nullptr;
    value = value / divisor * powers_of_ten[max64(type->scale - literal->type->scale, 0)];
    bool fits = value <= get_max_value(type) && -value <= get_max_value(type);
    return fits ? bind_literal(binder, type, value_decimal(value)) : nullptr;
}

/* The constant as a literal, or NULL if that needs an evaluation that has not been done. */
static Expr *find_literal(ConstantFolding *folding, Expr *constant) {
    if (constant->kind == EXPR_LITERAL)
        return constant;
    if (is_widening_cast(constant) && constant->args[0]->kind == EXPR_LITERAL)
        return convert_literal(folding->optimizer->binder, constant->args[0], constant->type);
    return hash_map_find_address(folding->optimizer->cx, &folding->literals, constant)->value;
}

static bool is_comparison(const Expr *expr) {
    return !expr->is_constant && CALLS_ANY(expr, "=", "<", "<=", ">", ">=", "in");
}

static bool is_connective(const Expr *expr) {
    return CALLS_ANY(expr, "and", "or", "not");
}

static Expr *collect_constants(Rewriter *rewriter, Expr *expr) {
    ConstantFolding *folding = rewriter->state;
    for (int i = 0; i < expr->arg_count && is_comparison(expr); i++)
        if (expr->args[i]->is_constant && !find_literal(folding, expr->args[i]))
            LIST_ADD(folding->optimizer->cx, &folding->constants, expr->args[i]);
    return is_connective(expr) ? nullptr : expr;
}

static void evaluate_constants(void *state) {
    ConstantFolding *folding = state;
    bind_constants(folding->optimizer->binder, folding->constants.items, folding->constants.count,
                   folding->values);
}

/* A constant that raises an error must do so only if a row reaches it, so then none is folded. */
static void compute_literals(ConstantFolding *folding) {
    Context *cx = folding->optimizer->cx;
    folding->values = NEW_ARRAY(cx, Value, folding->constants.count);
    ws_status status = context_try(cx, evaluate_constants, folding);
    if (status == WS_QUERY_ERROR)
        return;
    context_check(cx, status);
    for (int i = 0; i < folding->constants.count; i++) {
        const Expr *constant = folding->constants.items[i];
        Expr *literal =
            bind_literal(folding->optimizer->binder, constant->type, folding->values[i]);
        hash_map_find_address(cx, &folding->literals, constant)->value = literal;
    }
}

static const char *get_mirrored_operator(const Expr *comparison) {
    const char *name = comparison->function->name;
    if (name[0] == '<')
        return name[1] ? ">=" : ">";
    if (name[0] == '>')
        return name[1] ? "<=" : "<";
    return name;
}

/* Returns the arguments without the cast of the first, or NULL if they need it. */
static Expr **unwrap_cast(Binder *binder, Expr *const *args, int count) {
    if (!is_widening_cast(args[0]))
        return nullptr;
    Expr **unwrapped = NEW_ARRAY(binder->cx, Expr *, count);
    unwrapped[0] = args[0]->args[0];
    for (int i = 1; i < count; i++) {
        if (args[i]->kind == EXPR_LITERAL)
            unwrapped[i] = convert_literal(binder, args[i], unwrapped[0]->type);
        if (!unwrapped[i])
            return nullptr;
    }
    return unwrapped;
}

static Expr *normalize_comparison(Rewriter *rewriter, Expr *expr) {
    Binder *binder = rewriter->binder;
    if (!is_comparison(expr))
        return is_connective(expr) ? nullptr : expr;
    int count = expr->arg_count;
    bool is_mirrored = !expr_calls(expr, "in") && expr->args[0]->is_constant;
    Expr **args = NEW_ARRAY(binder->cx, Expr *, count);
    for (int i = 0; i < count; i++) {
        Expr *arg = expr->args[is_mirrored ? 1 - i : i];
        Expr *literal = arg->is_constant ? find_literal(rewriter->state, arg) : nullptr;
        args[i] = literal ? literal : arg;
    }
    if (args[count - 1]->kind != EXPR_LITERAL)
        return expr;
    for (Expr **unwrapped; (unwrapped = unwrap_cast(binder, args, count));)
        args = unwrapped;
    return bind_call(binder, is_mirrored ? get_mirrored_operator(expr) : expr->function->name, args,
                     count);
}

static void rewrite_conditions(Rewriter *rewriter, Plan *plan) {
    for (int i = 0; i < plan->children.count; i++)
        rewrite_conditions(rewriter, plan->children.items[i]);
    Expr **condition = get_condition(plan);
    if (condition && *condition)
        *condition = expr_rewrite(rewriter, *condition);
}

Plan *fold_constants(Optimizer *optimizer, Plan *plan) {
    ConstantFolding folding = {.optimizer = optimizer};
    rewrite_conditions(&(Rewriter){optimizer->binder, collect_constants, .state = &folding}, plan);
    compute_literals(&folding);
    rewrite_conditions(&(Rewriter){optimizer->binder, normalize_comparison, .state = &folding},
                       plan);
    return plan;
}
