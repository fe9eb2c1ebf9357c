/* Unless both operands are numbers, try_add and the other try_ operators also give NULL for an
 * error in an operand. These overloads are tried first. They wrap such operands and then resolve
 * the call again. */
#include "functions/logic/logic.h"
#include "ir/expression/catch.h"

static Lanes emit_try(Ir *ir, const Expr *call, const Lanes *) {
    return ir_emit_or_null(ir, call->args[0]);
}

static const Function try_overload = {.name = "try", .emit = emit_try, .nulls = NULLS_LAZY};

static bool may_fail(const Expr *operand) {
    while (operand->kind == EXPR_COLUMN && operand->column->definition)
        operand = operand->column->definition;
    return operand->kind == EXPR_CALL && operand->function != &try_overload &&
           !operand->function->aggregate;
}

Expr *bind_null_on_error(Binder *binder, Expr *expr) {
    if (!may_fail(expr))
        return expr;
    return bind_overload(
        binder,
        &(Expr){.function = &try_overload, .type = expr->type, .args = &expr, .arg_count = 1});
}

static Expr *bind_operands(Binder *binder, Expr *call) {
    Expr **args = call->args;
    if ((type_is_numeric(args[0]->type) && type_is_numeric(args[1]->type)) ||
        (!may_fail(args[0]) && !may_fail(args[1])))
        return nullptr;
    for (int i = 0; i < 2; i++)
        args[i] = bind_null_on_error(binder, args[i]);
    return bind_call(binder, call->function->name, args, 2);
}

#define CATCHES_OPERANDS .signature = "any, any -> ?", .bind = bind_operands

const Function try_functions[] = {
    {.name = "try_add", CATCHES_OPERANDS},      {.name = "try_subtract", CATCHES_OPERANDS},
    {.name = "try_multiply", CATCHES_OPERANDS}, {.name = "try_divide", CATCHES_OPERANDS},
    {.name = "try_mod", CATCHES_OPERANDS},      {},
};
