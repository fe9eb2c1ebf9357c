/* Checks and widens the arguments of functions on arrays and maps. */
#include "functions/collection/typing.h"

#include "value/compare.h"

const ws_type *require_typed(Binder *binder, const Expr *call, int index) {
    const Expr *arg = call->args[index];
    if (arg->kind == EXPR_LITERAL && arg->literal.is_null && element_type(arg)->kind == WS_VOID)
        bind_fail(binder, call, "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE",
                  "Argument %d of %s cannot be an untyped NULL. Cast it to a type.", index + 1,
                  call->function->name);
    return arg->type;
}

void require_int(Binder *binder, Expr *call, int index) {
    const ws_type *type = call->args[index]->type;
    if (!type_is_integral(type) || type->kind == WS_BIGINT)
        bind_wrong_type(binder, call, index, "an int");
    call->args[index] = bind_cast(binder, call->args[index], TYPE(INT));
}

void require_key_type(Binder *binder, const Expr *call, const ws_type *type) {
    if (type_contains(type, WS_MAP))
        bind_fail(binder, call, "DATATYPE_MISMATCH.INVALID_MAP_KEY_TYPE",
                  "The key of a map cannot hold a map, as %s does.",
                  type_name(bind_context(binder), type));
}

const ws_type *require_common_type(Binder *binder, const Expr *call, const ws_type *a,
                                   const ws_type *b, Widening widening, const char *error_class) {
    Context *cx = bind_context(binder);
    const ws_type *common = common_cell_type(binder, a, b);
    unsigned refused = widening | changes_never_implied(binder);
    if (!common || cast_changes(a, common, refused) || cast_changes(b, common, refused))
        bind_fail(binder, call, error_class, "%s cannot mix %s with %s. Cast one to the other.",
                  call->function->name, type_name(cx, a), type_name(cx, b));
    return common;
}

Expr *cast_members(Binder *binder, Expr *collection, const ws_type *type) {
    Context *cx = bind_context(binder);
    if (collection->type->kind == WS_MAP)
        return bind_cast(binder, collection, type_map(cx, type, type_child(collection->type, 1)));
    return bind_cast(binder, collection, type_array(cx, type));
}

const ws_type *unify_with_member(Binder *binder, Expr *call, int index, Widening widening) {
    Expr **args = call->args;
    const char *error_class = args[0]->type->kind == WS_MAP
                                  ? "DATATYPE_MISMATCH.MAP_FUNCTION_DIFF_TYPES"
                                  : "DATATYPE_MISMATCH.ARRAY_FUNCTION_DIFF_TYPES";
    const ws_type *type = require_common_type(binder, call, element_type(args[0]),
                                              args[index]->type, widening, error_class);
    args[0] = cast_members(binder, args[0], type);
    args[index] = bind_cast(binder, args[index], type);
    return type;
}
