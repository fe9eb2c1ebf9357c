/* Making maps and taking them apart. A map is two arrays, so most of this only relabels bytes. */
#include "functions/collection/mapping.h"
#include "functions/collection/value_set.h"
#include "functions/logic/compare.h"
#include "value/print.h"

/* Checking keys */

static void check_keys(Call *call, const ArrayView *keys) {
    ValueSet set;
    set_init(call->cx, &set, keys->bytes, keys->element, ZEROS_EQUAL);
    int32_t repeat = 0;
    while (repeat < set.count && set.firsts[repeat] == repeat)
        repeat++;
    if (set.first_null != NOT_FOUND && set.first_null < repeat)
        call_fail(call, "NULL_MAP_KEY", "The key of a map cannot be NULL.");
    if (repeat == keys->count)
        return;
    Buffer text = {.cx = call->cx};
    print_value(&text, keys->element, view_get(keys, repeat), PRINT_SHOW, call->settings->zone);
    call_fail(call, "DUPLICATED_MAP_KEY", "The key %.*s comes twice in one map.",
              BYTES_ARG(buffer_bytes(&text)));
}

static Value check_key_array(Call *call, const Value *args) {
    ArrayView keys = view_argument(call, args, 0);
    check_keys(call, &keys);
    return value_integer(true);
}

/* The lanes that the kernel must look at. A few simple keys are compared with each other here. */
static Mask find_unverified_keys(Ir *ir, const Expr *call, Lanes keys) {
    enum { MAX_COMPARED_KEYS = 6 };
    int count = keys.part_count;
    bool is_simple = count == 1 || type_is_inline(type_child(keys.type, 0));
    if (!keys.parts || count > MAX_COMPARED_KEYS || !is_simple)
        return mask_constant(ir, true);
    Mask unverified = mask_constant(ir, false);
    for (int i = 0; i < count; i++) {
        unverified = mask_or(ir, unverified, keys.parts[i].nulls);
        for (int j = 0; j < i && !mask_is_all(unverified); j++)
            unverified = mask_or(ir, unverified,
                                 lanes_compare(ir, call, LLVMIntEQ, keys.parts[i], keys.parts[j]));
    }
    return unverified;
}

void emit_key_check(Ir *ir, const Expr *call, Lanes keys) {
    Mask unverified = find_unverified_keys(ir, call, keys);
    if (mask_is_none(unverified))
        return;
    MaskScope *checking = ir_if_any(ir, unverified, !mask_is_all(unverified));
    EMIT_STEP(ir, call, TYPE(BOOLEAN), check_key_array, keys);
    ir_close(ir, checking);
}

/* Making maps */

static Lanes emit_from_arrays(Ir *ir, const Expr *call, const Lanes *args) {
    Mask differ = int_compare(ir, LLVMIntNE, lanes_length(ir, args[0]), lanes_length(ir, args[1]));
    ir_fail_if(ir, differ, call->position, "_LEGACY_ERROR_TEMP_2128",
               "A map needs as many values as keys.");
    Lanes sides[2] = {args[0], args[1]};
    sides[0].nulls = sides[1].nulls = mask_constant(ir, false);
    emit_key_check(ir, call, sides[0]);
    return lanes_from_parts(ir, call->type, sides, 2);
}

static Expr *bind_from_arrays(Binder *binder, Expr *call) {
    const ws_type *key = element_type(call->args[0]);
    const ws_type *value = element_type(call->args[1]);
    require_key_type(binder, call, key);
    call->type = type_map(bind_context(binder), key, value);
    return call;
}

/* Where Spark builds a map entry by entry, a key of -0.0 becomes 0.0. */
static Value build_checked_map(Call *call, Bytes key_array, Bytes value_array) {
    ArrayView keys = array_view(key_array, element_type(call->expr));
    check_keys(call, &keys);
    if (type_is_real(keys.element)) {
        Value *plain = array_unpack(call->cx, key_array, keys.element);
        for (int64_t i = 0; i < keys.count; i++)
            plain[i].real += 0.0;
        key_array = array_build(call->cx, keys.element, plain, keys.count);
    }
    return value_bytes(map_build(call->cx, key_array, value_array));
}

static Value from_entries(Call *call, const Value *args) {
    ArrayView entries = view_argument(call, args, 0);
    if (array_has_nulls(entries.bytes))
        return value_null();
    Value *members = context_alloc(call->cx, (size_t)entries.count * sizeof *members);
    Bytes sides[2];
    for (int side = 0; side < 2; side++) {
        for (int64_t i = 0; i < entries.count; i++)
            members[i] = struct_get(view_get(&entries, i).bytes, entries.element, side);
        sides[side] =
            array_build(call->cx, type_child(entries.element, side), members, entries.count);
    }
    return build_checked_map(call, sides[0], sides[1]);
}

static Expr *bind_from_entries(Binder *binder, Expr *call) {
    const ws_type *entry = type_child(require_typed(binder, call, 0), 0);
    if (entry->kind != WS_STRUCT || entry->field_count != 2)
        bind_wrong_type(binder, call, 0, "an array of structs of two fields");
    require_key_type(binder, call, type_child(entry, 0));
    call->type = type_map(bind_context(binder), type_child(entry, 0), type_child(entry, 1));
    return call;
}

static Value concat_maps(Call *call, const Value *args) {
    int count = call->expr->arg_count;
    Value *arrays = context_alloc(call->cx, (size_t)count * sizeof *arrays);
    Bytes sides[2];
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < count; i++)
            arrays[i] = value_bytes((side ? map_value_array : map_key_array)(args[i].bytes));
        sides[side] =
            array_concat(call->cx, type_child(call->expr->type, side), arrays, count).bytes;
    }
    return build_checked_map(call, sides[0], sides[1]);
}

static Expr *bind_concat_maps(Binder *binder, Expr *call) {
    for (int i = 0; i < call->arg_count; i++)
        require_typed(binder, call, i);
    call->type = call->arg_count ? bind_unify(binder, call, call->args, call->arg_count)
                                 : type_map(bind_context(binder), TYPE(STRING), TYPE(STRING));
    return call;
}

/* Taking maps apart */

enum { KEYS, VALUES };

static Lanes emit_side(Ir *ir, const Expr *call, const Lanes *args) {
    return lanes_map_array(ir, args[0], call->function->variant);
}

static Expr *bind_side(Binder *binder, Expr *call) {
    const ws_type *map = call->args[0]->type;
    call->type = type_array(bind_context(binder), type_child(map, call->function->variant));
    return call;
}

static Lanes emit_entries(Ir *ir, const Expr *call, const Lanes *args) {
    Elements entries = elements_from_collection(ir, args[0]);
    return emit_zipped(ir, call, &entries);
}

static Expr *bind_entries(Binder *binder, Expr *call) {
    Context *cx = bind_context(binder);
    const ws_type *map = call->args[0]->type;
    call->type = type_array(cx, type_struct(cx, map->fields, 2));
    return call;
}

const Function map_functions[] = {
    {.name = "map_from_arrays",
     .signature = "array, array -> ?",
     .bind = bind_from_arrays,
     .emit = emit_from_arrays,
     .takes_unmaterialized = true,
     .summary = "A map of an array of keys and an array of as many values.",
     .example = "map_from_arrays(array('tea', 'cake'), array(3, 5))"},
    {.name = "map_from_entries",
     .signature = "array -> ?",
     .bind = bind_from_entries,
     .kernel = from_entries,
     .summary = "A map of an array of (key, value) structs.",
     .example = "map_from_entries(array(struct('tea', 3), struct('cake', 5)))"},
    {.name = "map_concat",
     .signature = "map... -> ?",
     .bind = bind_concat_maps,
     .kernel = concat_maps,
     .never_null = true,
     .summary = "The entries of all the maps, which must share no key.",
     .example = "map_concat(map('tea', 3), map('cake', 5))"},
    {.name = "map_keys",
     .signature = "map -> ?",
     .bind = bind_side,
     .emit = emit_side,
     .variant = KEYS,
     .takes_unmaterialized = true,
     .summary = "The keys of a map, as an array.",
     .example = "map_keys(map('tea', 3, 'cake', 5))"},
    {.name = "map_values",
     .signature = "map -> ?",
     .bind = bind_side,
     .emit = emit_side,
     .variant = VALUES,
     .takes_unmaterialized = true,
     .summary = "The values of a map, as an array.",
     .example = "map_values(map('tea', 3, 'cake', 5))"},
    {.name = "map_entries",
     .signature = "map -> ?",
     .bind = bind_entries,
     .emit = emit_entries,
     .takes_unmaterialized = true,
     .summary = "The entries of a map, as an array of (key, value) structs.",
     .example = "map_entries(map('tea', 3, 'cake', 5))"},
    {},
};
