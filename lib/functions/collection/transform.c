/* Lambdas that make an array or a map, element by element. */
#include "functions/collection/mapping.h"
#include "functions/collection/value_set.h"

/* What a call makes of elements that are not NULL. */
typedef Lanes ElementsBody(Ir *ir, const Expr *call, const Elements *elements);

static Lanes emit_unless_null(Ir *ir, const Expr *call, Elements elements, ElementsBody *body) {
    MaskScope *present = ir_restrict_mask(ir, mask_not(ir, elements.nulls));
    Lanes result = body(ir, call, &elements);
    ir_close(ir, present);
    return lanes_or_null(ir, result, elements.nulls);
}

static Mapping get_lambda_mapping(const Expr *call) {
    return lambda_mapping(call->args[call->arg_count - 1]);
}

static Lanes emit_map(Ir *ir, const Expr *call, Lanes keys, Lanes values) {
    return lanes_from_parts(ir, call->type, ITEMS(Lanes, keys, values));
}

/* The lambda of an array takes an element, and its index if it has a second parameter. */
static const ws_type *bind_member_lambda(Binder *binder, Expr *call) {
    const ws_type *type = require_typed(binder, call, 0);
    ws_kind kind = type->kind;
    const ws_type *types[] = {type_child(type, 0),
                              kind == WS_MAP ? type_child(type, 1) : TYPE(INT)};
    bool takes_two = kind == WS_MAP || call->args[1]->parameters.count == 2;
    return bind_lambda_argument(binder, call, 1, types, 1 + takes_two);
}

/* Transforming */

static Lanes emit_new_elements(Ir *ir, const Expr *call, const Elements *elements) {
    return emit_mapped(ir, call, get_lambda_mapping(call), elements);
}

static Lanes emit_new_keys(Ir *ir, const Expr *call, const Elements *entries) {
    Lanes keys = emit_new_elements(ir, call, entries);
    emit_key_check(ir, call, keys);
    return emit_map(ir, call, keys, entries->arrays[1]);
}

static Lanes emit_new_values(Ir *ir, const Expr *call, const Elements *entries) {
    return emit_map(ir, call, entries->arrays[0], emit_new_elements(ir, call, entries));
}

static Lanes emit_transform(Ir *ir, const Expr *call, const Lanes *) {
    return emit_unless_null(ir, call, emit_elements(ir, call->args[0]), emit_new_elements);
}

static Lanes emit_transform_keys(Ir *ir, const Expr *call, const Lanes *) {
    return emit_unless_null(ir, call, emit_elements(ir, call->args[0]), emit_new_keys);
}

static Lanes emit_transform_values(Ir *ir, const Expr *call, const Lanes *) {
    return emit_unless_null(ir, call, emit_elements(ir, call->args[0]), emit_new_values);
}

static Expr *bind_transform(Binder *binder, Expr *call) {
    call->type = type_array(bind_context(binder), bind_member_lambda(binder, call));
    return call;
}

static Expr *bind_transform_keys(Binder *binder, Expr *call) {
    const ws_type *key = bind_member_lambda(binder, call);
    require_key_type(binder, call, key);
    call->type = type_map(bind_context(binder), key, type_child(call->args[0]->type, 1));
    return call;
}

static Expr *bind_transform_values(Binder *binder, Expr *call) {
    const ws_type *value = bind_member_lambda(binder, call);
    call->type = type_map(bind_context(binder), element_type(call->args[0]), value);
    return call;
}

/* Filtering */

static Value keep_flagged(Call *call, const Value *args) {
    ArrayView array = view_argument(call, args, 0);
    int32_t *kept = indexes_alloc(call->cx, array.count);
    int64_t count = 0;
    for (int32_t i = 0; i < array.count; i++) {
        kept[count] = i;
        count += args[1].bytes.data[i];
    }
    return count == array.count ? args[0] : array_pick(call->cx, &array, kept, count);
}

static Lanes emit_kept_members(Ir *ir, const Expr *call, const Elements *elements) {
    Lanes flags = emit_flags(ir, get_lambda_mapping(call), elements), kept[2] = {};
    for (int i = 0; i < elements->array_count; i++) {
        Lanes array = elements->arrays[i];
        kept[i] = EMIT_STEP(ir, call, array.type, keep_flagged, array, flags);
    }
    return call->type->kind == WS_MAP ? emit_map(ir, call, kept[0], kept[1]) : kept[0];
}

static Lanes emit_filter(Ir *ir, const Expr *call, const Lanes *) {
    Lanes collection = lanes_materialize(ir, ir_emit(ir, call->args[0]));
    return emit_unless_null(ir, call, elements_from_collection(ir, collection), emit_kept_members);
}

static Expr *bind_filter(Binder *binder, Expr *call) {
    bind_member_lambda(binder, call);
    require_lambda_type(binder, call, 1, TYPE(BOOLEAN));
    call->type = call->args[0]->type;
    return call;
}

/* Zipping */

/* The second argument is not evaluated where the first is NULL. */
static void emit_operands(Ir *ir, const Expr *call, Lanes operands[2]) {
    operands[0] = ir_emit(ir, call->args[0]);
    MaskScope *present = ir_restrict_mask(ir, mask_not(ir, operands[0].nulls));
    operands[1] = ir_emit(ir, call->args[1]);
    ir_close(ir, present);
}

static Lanes emit_zip_with(Ir *ir, const Expr *call, const Lanes *) {
    Lanes arrays[2];
    emit_operands(ir, call, arrays);
    return emit_unless_null(ir, call, elements_zip(ir, arrays, 2), emit_new_elements);
}

static Expr *bind_zip_with(Binder *binder, Expr *call) {
    const ws_type *left = type_child(require_typed(binder, call, 0), 0);
    const ws_type *right = type_child(require_typed(binder, call, 1), 0);
    call->type =
        type_array(bind_context(binder), BIND_LAMBDA_ARGUMENT(binder, call, 2, left, right));
    return call;
}

static Value unite_keys(Call *call, const Value *args) {
    const ws_type *type = element_type(call->expr);
    Value sides[] = {value_bytes(map_key_array(args[0].bytes)),
                     value_bytes(map_key_array(args[1].bytes))};
    ValueSet keys;
    set_init(call->cx, &keys, array_concat(call->cx, type, sides, 2).bytes, type, ZEROS_DIFFER);
    return set_to_array(call->cx, &keys);
}

/* A map's value for each key of an array, or NULL. */
static Value look_up_values(Call *call, const Value *args) {
    const ws_type *type = element_type(call->expr);
    ArrayView expected = view_argument(call, args, 1);
    ValueSet keys;
    set_init(call->cx, &keys, map_key_array(args[0].bytes), expected.element, ZEROS_DIFFER);
    Value *values = context_alloc(call->cx, (size_t)expected.count * sizeof *values);
    for (int64_t i = 0; i < expected.count; i++) {
        int32_t index = set_find_element(&keys, &expected, i);
        values[i] = index == NOT_FOUND ? value_null()
                                       : array_get(map_value_array(args[0].bytes), type, index);
    }
    return value_bytes(array_build(call->cx, type, values, expected.count));
}

static Lanes emit_map_zip_with(Ir *ir, const Expr *call, const Lanes *) {
    Lanes maps[2], arrays[3];
    emit_operands(ir, call, maps);
    Mask nulls = mask_or(ir, maps[0].nulls, maps[1].nulls);
    MaskScope *present = ir_restrict_mask(ir, mask_not(ir, nulls));
    for (int i = 0; i < 2; i++)
        maps[i] = lanes_materialize(ir, maps[i]);
    arrays[0] = emit_step(ir, call, type_array(ir->cx, element_type(call)), unite_keys, maps, 2);
    for (int i = 0; i < 2; i++) {
        const ws_type *values = type_array(ir->cx, type_child(maps[i].type, 1));
        arrays[i + 1] = EMIT_STEP(ir, call, values, look_up_values, maps[i], arrays[0]);
    }
    Elements entries = elements_zip(ir, arrays, 3);
    Lanes result = emit_new_values(ir, call, &entries);
    ir_close(ir, present);
    return lanes_or_null(ir, result, nulls);
}

static Expr *bind_map_zip_with(Binder *binder, Expr *call) {
    const ws_type *left = require_typed(binder, call, 0);
    const ws_type *right = require_typed(binder, call, 1);
    const ws_type *left_key = type_child(left, 0), *right_key = type_child(right, 0);
    const ws_type *key = bind_common_type(binder, left_key, right_key);
    if (!key || may_lose_keys(left, right, key))
        bind_fail(binder, call, "DATATYPE_MISMATCH.MAP_ZIP_WITH_DIFF_TYPES",
                  "map_zip_with cannot mix keys of %s and %s. Cast one to the other.",
                  type_name(bind_context(binder), left_key),
                  type_name(bind_context(binder), right_key));
    bind_require_order(binder, call, key);
    for (int i = 0; i < 2; i++)
        call->args[i] = cast_members(binder, call->args[i], key);
    const ws_type *value =
        BIND_LAMBDA_ARGUMENT(binder, call, 2, key, type_child(left, 1), type_child(right, 1));
    call->type = type_map(bind_context(binder), key, value);
    return call;
}

const Function transform_functions[] = {
    {.name = "transform",
     .signature = "array, lambda -> ?",
     .bind = bind_transform,
     .emit = emit_transform,
     .nulls = NULLS_LAZY,
     .summary = "An array of the lambda's result for each element, and optionally its index.",
     .example = "transform(array(10, 20), (x, i) -> x + i)"},
    {.name = "transform_keys",
     .signature = "map, lambda -> ?",
     .bind = bind_transform_keys,
     .emit = emit_transform_keys,
     .nulls = NULLS_LAZY,
     .summary = "A map with the lambda's result for each entry as its key.",
     .example = "transform_keys(map('tea', 3), (k, v) -> upper(k))"},
    {.name = "transform_values",
     .signature = "map, lambda -> ?",
     .bind = bind_transform_values,
     .emit = emit_transform_values,
     .nulls = NULLS_LAZY,
     .summary = "A map with the lambda's result for each entry as its value.",
     .example = "transform_values(map('tea', 3), (k, v) -> v * 100)"},
    {.name = "filter",
     .signature = "array, lambda -> ?",
     .bind = bind_filter,
     .emit = emit_filter,
     .nulls = NULLS_LAZY,

     .summary =
         "The elements for which a lambda of the element, and optionally its index, is true.",
     .example = "filter(array(4, 9, 16), x -> x > 5)"},
    {.name = "map_filter",
     .signature = "map, lambda -> ?",
     .bind = bind_filter,
     .emit = emit_filter,
     .nulls = NULLS_LAZY,

     .summary = "The entries for which a lambda of the key and the value is true.",
     .example = "map_filter(map('tea', 3, 'cake', 5), (k, v) -> v < 4)"},
    {.name = "zip_with",
     .signature = "array, array, lambda -> ?",
     .bind = bind_zip_with,
     .emit = emit_zip_with,
     .nulls = NULLS_LAZY,
     .summary = "An array of the lambda's result for each pair of elements; the shorter array "
                "gives NULLs.",
     .example = "zip_with(array(2, 3), array(10, 20), (a, b) -> a * b)"},
    {.name = "map_zip_with",
     .signature = "map, map, lambda -> ?",
     .bind = bind_map_zip_with,
     .emit = emit_map_zip_with,
     .nulls = NULLS_LAZY,
     .summary = "A map of each key of either map to a lambda of that key and its two values.",
     .example = "map_zip_with(map('tea', 3), map('tea', 1, 'jam', 2), (k, a, b) -> nvl(a, 0) + b)"},
    {},
};
