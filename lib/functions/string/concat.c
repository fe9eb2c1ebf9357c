/* Joining and choosing strings. These mostly arrange fragments, which a sink then writes in place.
 */
#include "functions/string/text.h"
#include "row/nested.h"

static bool has_array_argument(const Expr *call) {
    for (int i = 0; i < call->arg_count; i++)
        if (call->args[i]->type->kind == WS_ARRAY)
            return true;
    return false;
}

/* Also called `||`. A chain of those is flattened as its fragments are gathered. */
static Expr *bind_concat(Binder *binder, Expr *call) {
    if (has_array_argument(call))
        return nullptr;
    call->type = bind_text_arguments(binder, call, 0, 1);
    return call;
}

static Lanes emit_concat(Ir *ir, const Expr *call, const Lanes *args) {
    Fragments fragments = fragments_start(ir);
    for (int i = 0; i < call->arg_count; i++)
        text_add(&fragments, args[i], mask_constant(ir, true));
    return text_finish(&fragments, call->type);
}

static Expr *bind_concat_ws(Binder *binder, Expr *call) {
    const ws_type *strings = type_array(bind_context(binder), TYPE(STRING));
    for (int i = 1; i < call->arg_count; i++)
        bind_argument_as(binder, call, i,
                         call->args[i]->type->kind == WS_ARRAY ? strings : TYPE(STRING));
    return call;
}

static Value concat_ws(Call *call, const Value *args) {
    if (args[0].is_null)
        return value_null();
    Buffer out = {.cx = call->cx};
    bool has_previous = false;
    for (int i = 1; i < call->expr->arg_count; i++) {
        bool is_array = call_arg_type(call, i)->kind == WS_ARRAY && !args[i].is_null;
        for (int64_t k = 0, count = is_array ? array_length(args[i].bytes) : 1; k < count; k++) {
            Value item = is_array ? array_get(args[i].bytes, TYPE(STRING), k) : args[i];
            if (item.is_null)
                continue;
            if (has_previous)
                buffer_add(&out, args[0].bytes);
            buffer_add(&out, item.bytes);
            has_previous = true;
        }
    }
    return value_bytes(buffer_bytes(&out));
}

static Lanes emit_concat_ws(Ir *ir, const Expr *call, const Lanes *args) {
    if (has_array_argument(call))
        return emit_kernel(ir, call, args);
    Fragments fragments = fragments_start(ir);
    Mask has_previous = mask_constant(ir, false);
    for (int i = 1; i < call->arg_count; i++) {
        Mask is_present = mask_not(ir, args[i].nulls);
        text_add(&fragments, args[0], mask_and(ir, has_previous, is_present));
        text_add(&fragments, args[i], is_present);
        has_previous = mask_or(ir, has_previous, is_present);
    }
    return lanes_or_null(ir, text_finish(&fragments, call->type), args[0].nulls);
}

static Expr *bind_elt(Binder *binder, Expr *call) {
    call->type = bind_text_arguments(binder, call, 1, 1);
    return call;
}

/* The choices as a table, if all are literals. */
static const Value *list_literal_choices(Context *cx, const Expr *call) {
    Value *table = NEW_ARRAY(cx, Value, call->arg_count - 1);
    for (int i = 1; i < call->arg_count; i++) {
        if (call->args[i]->kind != EXPR_LITERAL)
            return nullptr;
        table[i - 1] = call->args[i]->literal;
    }
    return table;
}

static Lanes emit_choice(Ir *ir, const Expr *call, Int number) {
    const Value *table = list_literal_choices(ir->cx, call);
    if (table)
        return lanes_lookup(ir, call->type, table, call->arg_count - 1,
                            INT_BY(subtract, number, 1));
    Lanes result = ir_emit_where(ir, call->args[1], INT_IS(EQ, number, 1));
    for (int i = 2; i < call->arg_count; i++) {
        Mask is_chosen = INT_IS(EQ, number, i);
        result = lanes_select(ir, is_chosen, ir_emit_where(ir, call->args[i], is_chosen), result);
    }
    return result;
}

static Lanes emit_elt(Ir *ir, const Expr *call, const Lanes *) {
    int count = call->arg_count - 1;
    Lanes number = ir_emit(ir, call->args[0]);
    MaskScope *has_number = ir_restrict_mask(ir, mask_not(ir, number.nulls));
    Mask is_outside = int_outside(ir, number.integer, 1, count);
    Lanes result = ir_reject(
        ir, call, emit_choice(ir, call, number.integer), is_outside, "INVALID_ARRAY_INDEX",
        "The first argument of `elt` must be from 1 to the number of choices.");
    ir_close(ir, has_number);
    return lanes_or_null(ir, result, number.nulls);
}

const Function concat_functions[] = {
    {.name = "concat",
     .signature = "any... -> ?",
     .bind = bind_concat,
     .emit = emit_concat,
     .takes_unmaterialized = true,
     .summary = "Joins strings, binary values or arrays end to end; NULL if any of them is.",
     .example = "concat('row-', 7)"},
    {.name = "concat_ws",
     .signature = "string, any... -> string",
     .bind = bind_concat_ws,
     .emit = emit_concat_ws,
     .kernel = concat_ws,
     .nulls = NULLS_PASSED,
     .takes_unmaterialized = true,
     .summary = "Joins strings and arrays of strings with a separator, leaving out NULLs.",
     .example = "concat_ws('/', 'usr', NULL, array('local', 'bin'))"},
    {.name = "elt",
     .signature = "int, any, any... -> ?",
     .bind = bind_elt,
     .emit = emit_elt,
     .nulls = NULLS_LAZY,
     .summary = "The choice that the first argument names, counting from 1.",
     .example = "elt(2, 'web', 'app', 'shop')"},
    {},
};
