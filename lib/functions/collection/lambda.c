/* Binds and emits lambda arguments, and decides when to unroll them. */
#include "functions/collection/lambda.h"

const ws_type *bind_lambda_argument(Binder *binder, Expr *call, int index,
                                    const ws_type *const *types, int count) {
    call->args[index] = bind_lambda(binder, call->args[index], types, count);
    return call->args[index]->type;
}

void require_lambda_type(Binder *binder, Expr *call, int index, const ws_type *type) {
    Context *cx = bind_context(binder);
    const Expr *lambda = call->args[index];
    if (lambda->type->kind != WS_VOID && !type_same_layout(lambda->type, type))
        bind_fail(binder, call, "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE",
                  "The lambda of %s must give %s, but it gives %s.", call->function->name,
                  type_name(cx, type), type_name(cx, lambda->type));
    call->args[index] =
        bind_lambda_from_body(binder, lambda->parameters.items, lambda->parameters.count,
                              bind_cast(binder, lambda->args[0], type));
}

Lanes emit_lambda(Ir *ir, const Expr *lambda, const Lanes *values) {
    MaskScope *scope = ir_restrict_mask(ir, mask_constant(ir, true));
    for (int i = 0; i < lambda->parameters.count; i++)
        ir_define(ir, lambda->parameters.items[i], values[i]);
    Lanes result = ir_emit(ir, lambda->args[0]);
    ir_close(ir, scope);
    return result;
}

/* Unrolling */

/* An estimate of how much code an expression makes. It stops counting past the budget. */
static int64_t estimate_code_size(const Expr *expr, int64_t budget) {
    enum { STRING_CALL_SIZE = 8 };
    int64_t size = expr->kind != EXPR_CALL ? 0 : type_is_text(expr->type) ? STRING_CALL_SIZE : 1;
    for (int i = 0; i < expr->arg_count && size <= budget; i++) {
        const Expr *arg = expr->args[i];
        int64_t inner = estimate_code_size(arg, budget - size);
        size += arg->kind == EXPR_LAMBDA ? (inner + 1) * MAX_UNROLLED : inner;
    }
    return size;
}

bool is_worth_unrolling(const Expr *expr, Int count) {
    enum { MAX_UNROLLED_SIZE = 128 };
    if (!is_short(count) || expr->kind != EXPR_LAMBDA)
        return is_short(count);
    return !expr->is_volatile &&
           count.max * estimate_code_size(expr, MAX_UNROLLED_SIZE) <= MAX_UNROLLED_SIZE;
}
