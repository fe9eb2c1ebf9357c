/* Walks an expression, applying each function's null rule, and reuses what it can.
 *
 * A value is remembered with the deepest scope that it depends on. Pure arithmetic depends on none,
 * so it is reused even after the guard under which it first appeared. A check or a kernel covers
 * only the active lanes, so its value lasts only as long as they do. */
#include "ir/builder/codegen_state.h"
#include "ir/stage/dictionary.h"
#include "ir/stage/source.h"
#include "plan/walk.h"

static Memo *find_memo(Ir *ir, const Expr *expr) {
    HashSlot *slot = hash_map_find_address(ir->cx, &ir->codegen->memos, expr);
    Memo *memo = slot->value;
    while (memo && !memo->scope->is_open)
        memo = memo->older;
    return slot->value = memo;
}

static void memoize_value(Ir *ir, const Expr *expr, Lanes value, MaskScope *scope) {
    Memo *memo = NEW(ir->cx, Memo);
    *memo = (Memo){value, scope, find_memo(ir, expr)};
    hash_map_find_address(ir->cx, &ir->codegen->memos, expr)->value = memo;
}

bool ir_is_computed(Ir *ir, const Expr *expr) {
    return find_memo(ir, expr);
}

void ir_define(Ir *ir, const Column *column, Lanes value) {
    ir->codegen->scope->defines_columns = true;
    memoize_value(ir, column->reference, value, ir->codegen->scope);
}

/* Permutes a value from the outer lanes into the remapped ones. */
static Lanes remap_memoized_value(Ir *ir, const Memo *memo, const MaskScope *remapped) {
    if (remapped == memo->scope->remapped)
        return memo->value;
    return lanes_permute(ir, remap_memoized_value(ir, memo, remapped->parent->remapped),
                         remapped->parents);
}

static Lanes apply_type_bounds(Ir *ir, Lanes value) {
    if (value.type->kind == WS_BOOLEAN || type_is_real(value.type) || type_is_bytes(value.type))
        return value;
    LLVMValueRef words[2];
    lanes_to_words(ir, value, words);
    return lanes_from_words(ir, value.type, words, value.nulls);
}

/* Sets `constant` if the value is known at compile time. */
static Lanes resolve_constant(Ir *ir, const ws_type *type, Lanes value) {
    Value known;
    if (mask_is_all(value.nulls))
        return lanes_null(ir, type);
    value.type = type;
    if (!lanes_as_constant(ir, value, &known)) {
        value.constant = nullptr;
        return ir->settings->range_analysis ? value : apply_type_bounds(ir, value);
    }
    if (value.parts && type_is_text(type))
        return lanes_constant(ir, type, known);
    value.constant = context_copy(ir->cx, &known, sizeof known);
    return value;
}

static Lanes run_body(Ir *ir, const Expr *call, Lanes *args) {
    const Function *function = call->function;
    if (!function->emit && !function->kernel)
        context_internal_error(ir->cx, "%s has no body.", function->name);
    if (!function->emit)
        return ir_call_kernel(ir, call, function->kernel, args);
    for (int i = 0; args && !function->takes_unmaterialized && i < call->arg_count; i++)
        args[i] = lanes_materialize(ir, args[i]);
    return function->emit(ir, call, args);
}

static Lanes emit_null_propagating(Ir *ir, const Expr *call, Lanes *args) {
    bool is_division = call->function->nulls == NULLS_OF_DIVISION;
    MaskScope *scope = ir_restrict_mask(ir, mask_constant(ir, true));
    Mask nulls = mask_constant(ir, false);
    for (int n = 0; n < call->arg_count && !mask_is_all(nulls); n++) {
        int i = is_division ? call->arg_count - 1 - n : n;
        args[i] = ir_emit(ir, call->args[i]);
        if (is_division && n == 0 && call->mode != MODE_ANSI)
            args[i].nulls = mask_or(ir, args[i].nulls, lanes_is_zero(ir, args[i]));
        if (mask_is_none(args[i].nulls))
            continue;
        nulls = mask_or(ir, nulls, args[i].nulls);
        ir_restrict_mask(ir, mask_not(ir, args[i].nulls));
        args[i].nulls = mask_constant(ir, false);
    }
    Lanes result = mask_is_all(nulls) ? lanes_null(ir, call->type)
                                      : lanes_or_null(ir, run_body(ir, call, args), nulls);
    ir_close(ir, scope);
    return result;
}

static Lanes emit_call(Ir *ir, const Expr *call) {
    if (call->function->nulls == NULLS_LAZY)
        return run_body(ir, call, nullptr);
    int varying = 0;
    for (int i = 0; i < call->arg_count; i++)
        varying += !call->args[i]->is_constant;
    Program *program = ir->codegen->program;
    program->max_live_values = (int)max64(program->max_live_values, varying);
    Lanes *args = NEW_ARRAY(ir->cx, Lanes, call->arg_count);
    if (call->function->nulls != NULLS_PASSED)
        return emit_null_propagating(ir, call, args);
    for (int i = 0; i < call->arg_count; i++)
        args[i] = ir_emit(ir, call->args[i]);
    return run_body(ir, call, args);
}

static Lanes emit_column(Ir *ir, const Column *column) {
    CodegenState *codegen = ir->codegen;
    bool is_read = source_find_column(codegen->reader, column);
    if (column->definition && !is_read)
        return (column->is_sort_key ? ir_emit_key : ir_emit)(ir, column->definition);
    if (!is_read || codegen->scope->remapped)
        context_internal_error(ir->cx, "The column %s has no value here.", column->name);
    /* A source's value holds for all its rows, whichever are active now. */
    MaskScope *dependency = codegen->dependency;
    MaskScope *all_rows = scope_push(ir, codegen->source->active, false);
    Lanes value = source_read(ir, codegen->reader, column);
    ir_close(ir, all_rows);
    codegen->dependency = dependency;
    return value;
}

typedef struct Captures {
    Ir *ir;
    ColumnList parameters;
} Captures;

static void visit_capture(void *state, const Expr *expr) {
    Captures *captures = state;
    for (int i = 0; i < expr->parameters.count; i++)
        LIST_ADD(captures->ir->cx, &captures->parameters, expr->parameters.items[i]);
    if (expr->kind != EXPR_COLUMN)
        return;
    for (int i = 0; i < captures->parameters.count; i++)
        if (captures->parameters.items[i] == expr->column)
            return;
    ir_emit(captures->ir, expr);
}

/* Outer columns are computed once per row, not once per element. */
static Lanes emit_captures(Ir *ir, const Expr *lambda) {
    Walk walk = {.cx = ir->cx, .visit = visit_capture, .state = &(Captures){.ir = ir}};
    walk_expr(&walk, lambda);
    ir_depend_on(ir, ir->codegen->scope);
    return lanes_null(ir, lambda->type);
}

static Lanes evaluate(Ir *ir, const Expr *expr) {
    if (expr->kind == EXPR_CALL && !expr->is_constant)
        ir_split_basic_block(ir);
    switch (expr->kind) {
    case EXPR_LITERAL:
        return lanes_constant(ir, expr->type, expr->literal);
    case EXPR_COLUMN:
        return resolve_constant(ir, expr->type, emit_column(ir, expr->column));
    case EXPR_LAMBDA:
        return emit_captures(ir, expr);
    default:
        Lanes value;
        return resolve_constant(
            ir, expr->type, dictionary_emit_lookup(ir, expr, &value) ? value : emit_call(ir, expr));
    }
}

/* A scope that changes nothing must not end a value's life, or its nondeterministic calls would be
 * repeated. */
static MaskScope *find_enclosing_scope(MaskScope *scope) {
    while (!scope->is_open || (scope->restricted != scope && !scope->defines_columns))
        scope = scope->parent;
    return scope;
}

Lanes ir_emit(Ir *ir, const Expr *expr) {
    CodegenState *codegen = ir->codegen;
    MaskScope *scope = codegen->scope;
    const Memo *memo = find_memo(ir, expr);
    if (memo && memo->scope->remapped == scope->remapped) {
        ir_depend_on(ir, memo->scope);
        return memo->value;
    }
    MaskScope *outer_dependency = codegen->dependency;
    codegen->dependency = scope->region;
    Lanes value = memo ? remap_memoized_value(ir, memo, scope->remapped) : evaluate(ir, expr);
    MaskScope *dependency = find_enclosing_scope(codegen->dependency);
    memoize_value(ir, expr, value, dependency);
    codegen->dependency = outer_dependency;
    ir_depend_on(ir, dependency);
    return value;
}

static void emit_nondeterministic_calls(Ir *ir, const Expr *expr, bool is_in_lambda) {
    if (!expr->is_volatile)
        return;
    bool may_need_parameters = false;
    for (int i = 0; is_in_lambda && i < expr->arg_count; i++)
        may_need_parameters |= !expr->args[i]->is_constant;
    if (expr_is_nondeterministic_call(expr) && !may_need_parameters)
        ir_emit(ir, expr);
    else
        for (int i = 0; i < expr->arg_count; i++)
            emit_nondeterministic_calls(ir, expr->args[i],
                                        is_in_lambda || expr->kind == EXPR_LAMBDA);
}

Lanes ir_emit_key(Ir *ir, const Expr *key) {
    emit_nondeterministic_calls(ir, key, false);
    return ir_emit(ir, key);
}

Lanes ir_emit_where(Ir *ir, const Expr *expr, Mask mask) {
    if (mask_is_none(mask))
        return lanes_null(ir, expr->type);
    MaskScope *scope = ir_restrict_mask(ir, mask);
    Lanes value = lanes_materialize(ir, ir_emit(ir, expr));
    ir_close(ir, scope);
    return value;
}

Lanes ir_reject(Ir *ir, const Expr *call, Lanes result, Mask lanes, const char *error_class,
                const char *message) {
    if (call->mode != MODE_ANSI)
        return lanes_or_null(ir, result, lanes);
    ir_fail_if(ir, lanes, call->position, error_class, message);
    return result;
}
