/* Subscripts, fields and sizes, all in lanes. */
#include "functions/collection/mapping.h"

/* Elements of arrays */

/* The element, with the lanes of `is_outside` still to be made NULL. */
static Lanes emit_element_in_bounds(Ir *ir, Lanes array, Int index, Int length, Mask is_outside) {
    if (mask_is_all(is_outside) || length.max == 0)
        return lanes_null(ir, type_child(array.type, 0));
    MaskScope *within = ir_restrict_mask(ir, mask_not(ir, is_outside));
    Lanes element = lanes_element(ir, array, int_assume(ir, index, 0, length.max - 1));
    ir_close(ir, within);
    return element;
}

static Mask is_out_of_bounds(Ir *ir, Int index, Int length) {
    return mask_or(ir, INT_IS(SLT, index, 0), int_compare(ir, LLVMIntSGE, index, length));
}

typedef enum Origin { FROM_ZERO, FROM_ONE } Origin;

static Value reject_index(Call *call, const Value *args) {
    long long index = args[0].integer, length = args[1].integer;
    if (call->expr->option == FROM_ZERO)
        call_fail(call, "INVALID_ARRAY_INDEX",
                  "Index %lld is outside an array of %lld elements, which count from 0. Use get() "
                  "to have NULL instead.",
                  index, length);
    call_fail(call, "INVALID_ARRAY_INDEX_IN_ELEMENT_AT",
              "Index %lld is outside an array of %lld elements, which count from 1. Use "
              "try_element_at() to have NULL instead.",
              index, length);
}

static Lanes emit_subscript(Ir *ir, const Expr *call, const Lanes *args) {
    Int length = lanes_length(ir, args[0]), index = int_wrap(ir, args[1].integer, 32);
    if (call->option == FROM_ONE) {
        ir_fail_if(ir, INT_IS(EQ, index, 0), call->position, "INVALID_INDEX_OF_ZERO",
                   "There is no element 0: the first is 1, and the last is -1.");
        index =
            int_add(ir, index, int_select(ir, INT_IS(SLT, index, 0), length, int_constant(ir, -1)));
    }
    Mask is_outside = is_out_of_bounds(ir, index, length);
    if (call->mode != MODE_ANSI)
        return lanes_or_null(ir, emit_element_in_bounds(ir, args[0], index, length, is_outside),
                             is_outside);
    if (!mask_is_none(is_outside)) {
        MaskScope *failing = ir_if_any(ir, is_outside, true);
        EMIT_STEP(ir, call, TYPE(BOOLEAN), reject_index, args[1],
                  lanes_integer(ir, TYPE(INT), length));
        ir_close(ir, failing);
    }
    return emit_element_in_bounds(ir, args[0], index, length, is_outside);
}

static Expr *bind_subscript(Binder *binder, Expr *call) {
    const ws_type *base = call->args[0]->type, *index = call->args[1]->type;
    if (base->kind == WS_MAP)
        return nullptr;
    if (base->kind != WS_ARRAY)
        bind_fail(binder, call, "INVALID_EXTRACT_BASE_FIELD_TYPE",
                  "Only an array or a map takes a subscript, and this is %s.",
                  type_name(bind_context(binder), base));
    if (index->kind == WS_VOID)
        call->args[1] = bind_cast(binder, call->args[1], TYPE(INT));
    else if (!type_is_integral(index))
        bind_wrong_type(binder, call, 1, "an integer");
    call->type = type_child(base, 0);
    return call;
}

static Expr *bind_get(Binder *binder, Expr *call) {
    call->type = type_child(require_typed(binder, call, 0), 0);
    call->mode = MODE_TRY;
    return call;
}

static Expr *bind_element_at(Binder *binder, Expr *call) {
    call->type = type_child(require_typed(binder, call, 0), 0);
    require_int(binder, call, 1);
    call->option = FROM_ONE;
    return call;
}

/* Values of maps */

static Lanes emit_lookup(Ir *ir, const Expr *call, const Lanes *args) {
    Lanes keys = lanes_map_array(ir, args[0], 0), values = lanes_map_array(ir, args[0], 1);
    Int index = INT_BY(subtract, emit_position(ir, call, keys, args[1]), 1);
    Mask is_absent = INT_IS(SLT, index, 0);
    Lanes value = emit_element_in_bounds(ir, values, index, lanes_length(ir, keys), is_absent);
    return lanes_or_null(ir, value, is_absent);
}

static Expr *finish_lookup(Binder *binder, Expr *call) {
    bind_require_order(binder, call, call->args[1]->type);
    call->type = type_child(call->args[0]->type, 1);
    return call;
}

/* A subscript is cast to the type of the keys, whereas element_at widens both. */
static Expr *bind_key_subscript(Binder *binder, Expr *call) {
    const ws_type *key_type = element_type(call->args[0]);
    Expr *key = bind_implicit_cast(binder, call->args[1], key_type);
    if (!key || cast_changes(call->args[1]->type, key_type, changes_never_implied(binder)))
        bind_wrong_type(binder, call, 1, type_name(bind_context(binder), key_type));
    call->args[1] = key;
    return finish_lookup(binder, call);
}

static Expr *bind_element_at_key(Binder *binder, Expr *call) {
    unify_with_member(binder, call, 1, WIDEN_TIGHTLY);
    return finish_lookup(binder, call);
}

/* Fields */

static Lanes emit_field(Ir *ir, const Expr *call, const Lanes *args) {
    return lanes_field(ir, args[0], (int)call->option);
}

static Lanes emit_element_field(Ir *ir, const Expr *call, const Lanes *row) {
    return lanes_field_or_null(ir, *row, (int)call->option);
}

static Lanes emit_field_of_each(Ir *ir, const Expr *call, const Lanes *args) {
    Elements rows = elements_from_collection(ir, args[0]);
    return emit_mapped(ir, call, (Mapping){element_type(call), emit_element_field, call}, &rows);
}

static Expr *bind_one_field(Binder *, Expr *call) {
    const Expr *row = call->args[0];
    /* The other fields of a struct that is made here are never computed, so they cannot fail. */
    if (row->kind == EXPR_CALL && strcmp(row->function->name, "named_struct") == 0 &&
        !type_is_nested(call->type))
        return row->args[call->option];
    return call;
}

const char *get_accessed_field_name(const Expr *expr) {
    if (expr->kind != EXPR_CALL || strcmp(expr->function->name, ".") != 0)
        return nullptr;
    const ws_type *row = expr->args[0]->type;
    return (row->kind == WS_ARRAY ? type_child(row, 0) : row)->fields[expr->option].name;
}

/* Sizes */

static Lanes emit_size(Ir *ir, const Expr *call, const Lanes *) {
    Elements elements = emit_elements(ir, call->args[0]);
    if (call->mode == MODE_LEGACY)
        return lanes_integer(ir, TYPE(INT),
                             int_select(ir, elements.nulls, int_constant(ir, -1), elements.count));
    return lanes_or_null(ir, lanes_integer(ir, TYPE(INT), elements.count), elements.nulls);
}

static Expr *bind_size(Binder *binder, Expr *call) {
    ws_kind kind = call->args[0]->type->kind;
    if (kind == WS_VOID)
        call->args[0] =
            bind_cast(binder, call->args[0], type_array(bind_context(binder), TYPE(VOID)));
    else if (kind != WS_ARRAY && kind != WS_MAP)
        bind_wrong_type(binder, call, 0, "an array or a map");
    return call;
}

const Function accessor_functions[] = {
    {.name = "[]",
     .signature = "any, any -> ?",
     .bind = bind_subscript,
     .emit = emit_subscript,
     .takes_unmaterialized = true},
    {.name = "[]",
     .signature = "map, any -> ?",
     .bind = bind_key_subscript,
     .emit = emit_lookup,
     .takes_unmaterialized = true},
    {.name = ".",
     .signature = "struct -> ?",
     .bind = bind_one_field,
     .emit = emit_field,
     .takes_unmaterialized = true},
    {.name = ".",
     .signature = "array -> ?",

     .emit = emit_field_of_each,
     .takes_unmaterialized = true},

    {.name = "get",
     .signature = "array, int -> ?",
     .bind = bind_get,
     .emit = emit_subscript,
     .takes_unmaterialized = true,
     .summary = "The element at an index from 0, or NULL if there is none.",
     .example = "get(array('x', 'y'), 5)"},
    {.name = "element_at",
     .signature = "array, any -> ?",
     .bind = bind_element_at,
     .emit = emit_subscript,
     .takes_unmaterialized = true,
     .summary = "An array's element, counted from 1 or back from -1, or a map's value for a key.",
     .example = "element_at(array('web', 'app', 'kiosk'), -1)"},
    {.name = "element_at",
     .signature = "map, any -> ?",
     .bind = bind_element_at_key,
     .emit = emit_lookup,
     .takes_unmaterialized = true},
    {.name = "try_element_at",
     .signature = "array, any -> ?",
     .bind = bind_element_at,
     .emit = emit_subscript,
     .is_try = true,
     .takes_unmaterialized = true,
     .summary = "As element_at, but NULL for an index past either end.",
     .example = "try_element_at(array('web', 'app'), 3)"},
    {.name = "try_element_at",
     .signature = "map, any -> ?",
     .bind = bind_element_at_key,
     .emit = emit_lookup,
     .takes_unmaterialized = true},

    {.name = "size",
     .signature = "any -> int",
     .bind = bind_size,
     .emit = emit_size,
     .nulls = NULLS_LAZY,
     .summary = "How many elements an array or map has; without ANSI mode, -1 for NULL.",
     .example = "size(map('tea', 3, 'cake', 5))"},
    {.name = "cardinality", .alias_of = "size"},
    {.name = "array_size",
     .signature = "array -> int",

     .emit = emit_size,
     .nulls = NULLS_LAZY,
     .is_try = true,
     .summary = "How many elements an array has; NULL for NULL in every mode.",
     .example = "array_size(array(4, NULL, 6))"},
    {},
};
