/* The checks of arguments that many bind rules share. */
#include "binder/bind.h"
#include "value/compare.h"

void bind_wrong_type(Binder *binder, const Expr *call, int index, const char *expected) {
    bind_fail(binder, call, "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE",
              "Argument %d of %s must be %s, but it is %s.", index + 1, call->function->name,
              expected, type_name(bind_context(binder), call->args[index]->type));
}

void bind_argument_as(Binder *binder, Expr *call, int index, const ws_type *type) {
    Expr *cast = bind_implicit_cast(binder, call->args[index], type);
    if (!cast)
        bind_wrong_type(binder, call, index, type_name(bind_context(binder), type));
    call->args[index] = cast;
}

void bind_require_type(Binder *binder, Expr *call, int index, const ws_type *type) {
    ws_kind kind = call->args[index]->type->kind;
    if (kind != type->kind && kind != WS_VOID)
        bind_wrong_type(binder, call, index, type_name(bind_context(binder), type));
    bind_argument_as(binder, call, index, type);
}

void bind_require_order(Binder *binder, const Expr *call, const ws_type *type) {
    if (!type_is_orderable(type))
        bind_fail(
            binder, call, "DATATYPE_MISMATCH.INVALID_ORDERING_TYPE",
            "`%s` cannot compare values of type %s: maps and calendar intervals have no order.",
            call->function->name, type_name(bind_context(binder), type));
}
