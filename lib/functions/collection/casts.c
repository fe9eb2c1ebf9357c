/* Casts between arrays, maps and structs: a lambda applies the ordinary cast to each member. */
#include "functions/collection/mapping.h"

/* A lambda that casts one member. */
static Expr *bind_member_cast(Binder *binder, const Expr *call, int index) {
    Column *member = bind_parameter(binder, "member", type_child(call->args[0]->type, index));
    Expr *body =
        bind_cast_in_mode(binder, member->reference, type_child(call->type, index), call->mode);
    return bind_lambda_from_body(binder, &member, 1, body);
}

/* The call's arguments become the value and then a lambda for each of its members. */
static Expr *bind_nested_cast(Binder *binder, Expr *call) {
    Context *cx = bind_context(binder);
    const ws_type *from = call->args[0]->type, *to = call->type;
    if (from->field_count != to->field_count ||
        (to->kind == WS_MAP && call->mode != MODE_ANSI &&
         cast_may_give_null(type_child(from, 0), type_child(to, 0))))
        bind_fail(binder, call, "DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION",
                  "%s cannot be cast to %s.", type_name(cx, from), type_name(cx, to));
    if (type_same_layout(from, to))
        return call;
    Expr **args = NEW_ARRAY(cx, Expr *, 1 + to->field_count);
    args[0] = call->args[0];
    for (int i = 0; i < to->field_count; i++)
        args[i + 1] = bind_member_cast(binder, call, i);
    call->args = args;
    call->arg_count = 1 + to->field_count;
    return call;
}

static Lanes cast_elements(Ir *ir, const Expr *call, const Expr *lambda, Lanes array) {
    if (ws_type_equal(type_child(array.type, 0), lambda->type))
        return array;
    Elements elements = elements_from_collection(ir, array);
    return emit_mapped(ir, call, lambda_mapping(lambda), &elements);
}

/* As in Spark, keys that a cast makes equal stay in the map. */
static Lanes emit_member_casts(Ir *ir, const Expr *call, Lanes value) {
    if (value.type->kind == WS_ARRAY)
        return cast_elements(ir, call, call->args[1], value);
    int count = value.type->field_count;
    Lanes *parts = NEW_ARRAY(ir->cx, Lanes, count);
    for (int i = 0; i < count; i++) {
        const Expr *lambda = call->args[i + 1];
        if (value.type->kind == WS_MAP)
            parts[i] = cast_elements(ir, call, lambda, lanes_map_array(ir, value, i));
        else
            parts[i] = emit_lambda(ir, lambda, (Lanes[]){lanes_field(ir, value, i)});
    }
    if (value.type->kind == WS_MAP && call->mode == MODE_TRY)
        emit_key_check(ir, call, parts[0]);
    return lanes_from_parts(ir, call->type, parts, count);
}

static Lanes emit_nested_cast(Ir *ir, const Expr *call, const Lanes *) {
    Lanes value = ir_emit(ir, call->args[0]), result = value;
    if (call->arg_count > 1) {
        MaskScope *present = ir_restrict_mask(ir, mask_not(ir, value.nulls));
        result = emit_member_casts(ir, call, value);
        ir_close(ir, present);
    }
    result.type = call->type;
    return lanes_or_null(ir, result, value.nulls);
}

const Function nested_cast_functions[] = {
    {.name = "cast",
     .signature = "array -> array",
     .bind = bind_nested_cast,
     .emit = emit_nested_cast,
     .nulls = NULLS_LAZY},
    {.name = "cast",
     .signature = "map -> map",
     .bind = bind_nested_cast,
     .emit = emit_nested_cast,
     .nulls = NULLS_LAZY},
    {.name = "cast",
     .signature = "struct -> struct",
     .bind = bind_nested_cast,
     .emit = emit_nested_cast,
     .nulls = NULLS_LAZY},
    {},
};
