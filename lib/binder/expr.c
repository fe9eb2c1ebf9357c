/* Creating and rewriting expressions. They are interned (hash-consed), so equal ones are one node.
 */
#include "binder/binder.h"

bool expr_is_nondeterministic_call(const Expr *expr) {
    return expr->kind == EXPR_CALL && (expr->function->is_volatile || expr->function->stream);
}

void expr_summarize(Expr *expr) {
    expr->depth = 0;
    expr->is_volatile = expr_is_nondeterministic_call(expr);
    expr->has_aggregate = expr_is_aggregate(expr);
    expr->has_lambda = expr->kind == EXPR_LAMBDA;
    expr->is_constant =
        expr->kind == EXPR_LITERAL ||
        (expr->kind == EXPR_CALL && !expr->is_volatile && !expr->has_aggregate &&
         !expr_is_generator(expr) && !expr->function->window && !expr->function->user_function &&
         expr->function != &subquery_placeholder && expr->function != &window_placeholder);
    for (int i = 0; i < expr->arg_count; i++) {
        const Expr *arg = expr->args[i];
        expr->depth = (int)max64(expr->depth, arg->depth + 1);
        expr->is_volatile |= arg->is_volatile;
        expr->has_aggregate |= arg->has_aggregate;
        expr->has_lambda |= arg->has_lambda;
        /* A nested cast has a lambda for each member, which reads nothing but its parameter. */
        expr->is_constant &=
            arg->is_constant || (arg->kind == EXPR_LAMBDA && expr_calls(expr, "cast"));
    }
}

/* The bytes that identify a literal. 0.0 and -0.0 differ. */
static Bytes get_literal_bytes(const Expr *expr) {
    const Value *value = &expr->literal;
    if (expr->kind != EXPR_LITERAL || value->is_null)
        return (Bytes){};
    if (type_is_bytes(expr->type))
        return value->bytes;
    bool is_wide = expr->type->kind == WS_DECIMAL || expr->type->kind == WS_INTERVAL;
    return (Bytes){(const uint8_t *)value->words, is_wide ? 16 : 8};
}

static uint64_t hash_expr(const Expr *expr) {
    const ws_type *type = expr->type;
    uint64_t hash = hash_mix(type->kind << 16 | (unsigned)(type->precision << 8 | type->scale),
                             (uintptr_t)expr->function);
    for (int i = 0; i < type->field_count; i++)
        hash = hash_mix_bytes(hash, bytes_of(type->fields[i].name));
    hash = hash_mix(hash_mix(hash, (uint64_t)expr->option), (uintptr_t)expr->filter);
    for (int i = 0; i < expr->arg_count; i++)
        hash = hash_mix(hash, (uint64_t)expr->args[i]->id);
    return hash_mix_bytes(hash, get_literal_bytes(expr));
}

bool expr_same_head(const Expr *a, const Expr *b) {
    return a->kind == b->kind && a->function == b->function && a->arg_count == b->arg_count &&
           a->mode == b->mode && a->option == b->option && a->is_distinct == b->is_distinct &&
           a->filter == b->filter && ws_type_equal(a->type, b->type) &&
           a->literal.is_null == b->literal.is_null && a->was_computed == b->was_computed &&
           bytes_equal(get_literal_bytes(a), get_literal_bytes(b));
}

static bool are_exprs_equal(const void *left, const void *right) {
    const Expr *a = left, *b = right;
    if (!expr_same_head(a, b))
        return false;
    for (int i = 0; i < a->arg_count; i++)
        if (a->args[i] != b->args[i])
            return false;
    return true;
}

/* A copy of the unresolved expression, with an id of its own. */
static Expr *register_expr(Binder *binder, const Expr *unresolved) {
    Expr *expr = context_copy(binder->cx, unresolved, sizeof *unresolved);
    expr->id = binder->expr_count++;
    expr->args = (Expr **)context_copy(binder->cx, (const void *)unresolved->args,
                                       (size_t)unresolved->arg_count * sizeof(Expr *));
    if (expr->position <= 0)
        expr->position = binder->position;
    expr_summarize(expr);
    if (expr->depth > 2 * MAX_EXPRESSION_DEPTH) /* casts and expansions add to what was written */
        BINDER_FAIL(binder, "LIMIT_EXCEEDED",
                    "This expression is too deep, with its implicit casts.");
    if (binder->expr_count > MAX_EXPRESSIONS)
        BINDER_FAIL(binder, "LIMIT_EXCEEDED", "A statement may have %d different expressions.",
                    MAX_EXPRESSIONS);
    return expr;
}

Expr *bind_overload(Binder *binder, const Expr *unresolved) {
    Expr resolved = *unresolved;
    if (resolved.function)
        resolved.kind = EXPR_CALL;
    for (int i = 0; i < resolved.arg_count; i++)
        if (resolved.args[i]->id == UNRESOLVED_ID)
            resolved.args[i] = bind_overload(binder, resolved.args[i]);
    if (resolved.kind == EXPR_COLUMN || resolved.kind == EXPR_LAMBDA ||
        expr_is_nondeterministic_call(&resolved))
        return register_expr(binder, &resolved);
    HashSlot *slot =
        hash_map_find(binder->cx, &binder->exprs, &resolved, hash_expr(&resolved), are_exprs_equal);
    if (!slot->value)
        slot->key = slot->value = register_expr(binder, &resolved);
    return slot->value;
}

Expr *bind_literal(Binder *binder, const ws_type *type, Value value) {
    return bind_overload(binder, &(Expr){.kind = EXPR_LITERAL,
                                         .type = type,
                                         .literal = value.is_null ? value_null() : value});
}

Expr *bind_boolean(Binder *binder, bool value) {
    return bind_literal(binder, TYPE(BOOLEAN), value_integer(value));
}

Expr *bind_string(Binder *binder, const char *text) {
    return bind_literal(binder, TYPE(STRING), value_bytes(bytes_of(text)));
}

Expr *bind_conjunction(Binder *binder, Expr *left, Expr *right) {
    if (!left || !right)
        return left ? left : right;
    return BIND_CALL(binder, "and", left, right);
}

Column *column_new(Binder *binder, const char *name, const ws_type *type) {
    Column *column = NEW(binder->cx, Column);
    *column = (Column){.name = name, .type = type};
    column->reference = bind_overload(binder, &(Expr){EXPR_COLUMN, type, .column = column});
    return column;
}

Column *column_defined(Binder *binder, const char *name, Expr *definition) {
    Column *column = column_new(binder, name, definition->type);
    column->definition = definition;
    return column;
}

Column *bind_parameter(Binder *binder, const char *name, const ws_type *type) {
    return column_new(binder, name, type);
}

Expr *bind_lambda_from_body(Binder *binder, Column *const *parameters, int count, Expr *body) {
    return bind_overload(binder, &(Expr){EXPR_LAMBDA, body->type, .args = &body, .arg_count = 1,
                                         .parameters = columns_copy(binder, parameters, count)});
}

static bool are_equivalent(Binder *binder, HashMap *parameters, const Expr *a, const Expr *b) {
    binder_charge(binder, 1);
    if (a == b)
        return true;
    bool are_subqueries = a->function == &subquery_placeholder && b->function == a->function;
    if (!(are_subqueries ? are_same_subquery(binder, a, b) : expr_same_head(a, b)) ||
        a->parameters.count != b->parameters.count)
        return false;
    if (a->kind == EXPR_COLUMN)
        return hash_map_find_address(binder->cx, parameters, a->column)->value == b->column;
    for (int i = 0; i < a->parameters.count; i++)
        hash_map_find_address(binder->cx, parameters, a->parameters.items[i])->value =
            b->parameters.items[i];
    for (int i = 0; i < a->arg_count; i++)
        if (!are_equivalent(binder, parameters, a->args[i], b->args[i]))
            return false;
    return true;
}

bool expr_is_equivalent(Binder *binder, const Expr *a, const Expr *b) {
    return are_equivalent(binder, &(HashMap){}, a, b);
}

static Expr *rewrite_arguments(Rewriter *rewriter, Expr *expr) {
    Expr **args = NEW_ARRAY(rewriter->binder->cx, Expr *, expr->arg_count);
    bool is_changed = false;
    for (int i = 0; i < expr->arg_count; i++) {
        args[i] = expr_rewrite(rewriter, expr->args[i]);
        is_changed |= args[i] != expr->args[i];
    }
    if (!is_changed)
        return expr;
    Expr *unresolved = context_copy(rewriter->binder->cx, expr, sizeof *expr);
    unresolved->args = args;
    return bind_overload(rewriter->binder, unresolved);
}

Expr *expr_rewrite(Rewriter *rewriter, Expr *expr) {
    Context *cx = rewriter->binder->cx;
    Expr *result = hash_map_find_address(cx, &rewriter->done, expr)->value;
    if (result)
        return result;
    result = rewriter->replace(rewriter, expr);
    if (!result)
        result = rewrite_arguments(rewriter, expr);
    hash_map_find_address(cx, &rewriter->done, expr)->value = result;
    return result;
}
