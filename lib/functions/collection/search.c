/* Finding one element of an array: an equal one, the least or the greatest. */
#include "functions/collection/collection.h"
#include "functions/collection/rank.h"
#include "functions/collection/scan.h"
#include "functions/collection/value_set.h"
#include "functions/logic/compare.h"
#include "value/compare.h"

/* Equal elements */

static void *prepare_positions(Context *cx, const Call *call, Bytes array) {
    ValueSet *set = NEW(cx, ValueSet);
    set_init(cx, set, array, call_arg_type(call, 1), ZEROS_EQUAL);
    return set;
}

/* Most elements differ in their size or last byte, which needs no call of memcmp. */
static inline bool holds_text_at(const ArrayView *array, int64_t index, Bytes text) {
    Bytes element = view_bytes(array, index);
    int64_t last = text.size - 1;
    if (element.size != text.size)
        return false;
    return last < 0 || (element.data[last] == text.data[last] &&
                        (last == 0 || memcmp(element.data, text.data, (size_t)last) == 0));
}

ALWAYS_INLINE bool holds_at(const ArrayView *array, int64_t index, const Value *value) {
    const ws_type *type = array->element;
    if (view_is_null(array, index))
        return false;
    if (type_is_inline(type) && !type_is_real(type))
        return view_get(array, index).integer == value->integer;
    if (type_is_text(type))
        return holds_text_at(array, index, value->bytes);
    return value_equal(type, view_get(array, index), *value);
}

static Value find_text_position(Call *, const Value *args) {
    ArrayView array = array_view(args[0].bytes, TYPE(STRING));
    for (int64_t i = 0; i < array.count; i++)
        if (!view_is_null(&array, i) && holds_text_at(&array, i, args[1].bytes))
            return value_integer(i + 1);
    return value_integer(-array_has_nulls(array.bytes));
}

static Value find_position(Call *call, const Value *args) {
    if (call->constant_args == 1) {
        const ValueSet *set = call_prepared(call, args, 0, prepare_positions);
        int32_t index = set_find(set, &args[1]);
        return value_integer(index != NOT_FOUND ? index + 1 : -(set->first_null != NOT_FOUND));
    }
    ArrayView array = view_argument(call, args, 0);
    for (int64_t i = 0; i < array.count; i++)
        if (holds_at(&array, i, &args[1]))
            return value_integer(i + 1);
    return value_integer(-array_has_nulls(array.bytes));
}

/* False in the lanes where either is NULL. */
static Mask compare_present(Ir *ir, const Expr *call, LLVMIntPredicate predicate, Lanes a,
                            Lanes b) {
    Mask is_present = mask_not(ir, mask_or(ir, a.nulls, b.nulls));
    if (mask_is_none(is_present))
        return is_present;
    MaskScope *present = ir_restrict_mask(ir, is_present);
    Mask holds =
        lanes_compare(ir, call, predicate, lanes_materialize(ir, a), lanes_materialize(ir, b));
    ir_close(ir, present);
    return mask_and(ir, holds, is_present);
}

Int emit_position(Ir *ir, const Expr *call, Lanes array, Lanes value) {
    Int length = lanes_length(ir, array);
    if (!is_short(length) || type_is_nested(value.type)) {
        Kernel *kernel =
            type_is_text(value.type) && !array.constant ? find_text_position : find_position;
        Int position = can_scan(ir, array)
                           ? scan_position(ir, array, value.integer)
                           : EMIT_STEP(ir, call, TYPE(INT), kernel, array, value).integer;
        return int_assume(ir, position, -1, length.max);
    }
    value = lanes_materialize(ir, value);
    Int position = int_constant(ir, 0);
    Mask has_null = mask_constant(ir, false);
    for (int64_t i = length.max; i > 0; i--) {
        Lanes element = lanes_element(ir, array, int_constant(ir, i - 1));
        Mask is_match = compare_present(ir, call, LLVMIntEQ, element, value);
        position = int_select(ir, is_match, int_constant(ir, i), position);
        has_null = mask_or(ir, has_null, element.nulls);
    }
    Mask is_unknown = mask_and(ir, has_null, INT_IS(EQ, position, 0));
    return int_select(ir, is_unknown, int_constant(ir, -1), position);
}

static Lanes emit_array_position(Ir *ir, const Expr *call, const Lanes *args) {
    Int position = emit_position(ir, call, args[0], args[1]);
    return lanes_integer(ir, TYPE(BIGINT), INT_BY(max, position, 0));
}

static Lanes emit_contains(Ir *ir, const Expr *call, const Lanes *args) {
    Lanes array = args[0].type->kind == WS_MAP ? lanes_map_array(ir, args[0], 0) : args[0];
    Int position = emit_position(ir, call, array, args[1]);
    return lanes_or_null(ir, lanes_boolean(ir, INT_IS(SGT, position, 0)), INT_IS(SLT, position, 0));
}

ALWAYS_INLINE Value remove_integer(Context *cx, ArrayView array, int64_t removed, int slot_size) {
    uint8_t *slots = dense_array_start(cx, array.count, slot_size);
    int64_t count = 0;
    for (int64_t i = 0; i < array.count; i++) {
        int64_t element = slots_get_integer(array.slots, slot_size, i);
        word_store(slots + count * slot_size, (uint64_t)element);
        count += element != removed;
    }
    return dense_array_finish(slots, count, slot_size);
}

static Value remove_equal(Call *call, const Value *args) {
    ArrayView array = view_argument(call, args, 0);
    if (type_is_plain_integer(array.element) && array_is_dense(array.bytes))
        return array.slot_size == 4 ? remove_integer(call->cx, array, args[1].integer, 4)
                                    : remove_integer(call->cx, array, args[1].integer, 8);
    int32_t *kept = indexes_alloc(call->cx, array.count);
    int64_t count = 0;
    for (int32_t i = 0; i < array.count; i++)
        if (!holds_at(&array, i, &args[1]))
            kept[count++] = i;
    return count == array.count ? args[0] : array_pick(call->cx, &array, kept, count);
}

static Expr *bind_search(Binder *binder, Expr *call) {
    require_typed(binder, call, 0);
    bind_require_order(binder, call, unify_with_member(binder, call, 1, WIDEN_TIGHTLY));
    return call;
}

static Expr *bind_remove(Binder *binder, Expr *call) {
    call->type = bind_search(binder, call)->args[0]->type;
    return call;
}

static Expr *bind_contains(Binder *binder, Expr *call) {
    require_typed(binder, call, 0);
    if (call->args[1]->type->kind == WS_VOID)
        bind_fail(binder, call, "DATATYPE_MISMATCH.NULL_TYPE",
                  "%s does not take an untyped NULL. Cast it to a type.", call->function->name);
    bind_require_order(binder, call, unify_with_member(binder, call, 1, WIDEN_DECIMALS));
    return call;
}

/* The least and the greatest. Of equal ones, the first wins. */

static Value find_extreme(Call *call, const Value *args) {
    ArrayView array = view_argument(call, args, 0);
    Ranking ranking = {&array, (Direction)call->expr->function->variant};
    Rank best = {.index = NOT_FOUND};
    for (int32_t i = 0; i < array.count; i++) {
        if (view_is_null(&array, i))
            continue;
        Rank rank = get_rank(&ranking, i);
        if (best.index == NOT_FOUND || comes_before(&ranking, rank, best))
            best = rank;
    }
    return best.index == NOT_FOUND ? value_null() : view_get(&array, best.index);
}

static Lanes emit_extreme(Ir *ir, const Expr *call, const Lanes *args) {
    Int length = lanes_length(ir, args[0]);
    if (!is_short(length) && can_scan(ir, args[0]))
        return scan_extreme(ir, args[0], call->function->variant == ORDER_ASCENDING);
    if (!is_short(length) || length.max == 0 || !type_is_inline(call->type))
        return ir_call_kernel(ir, call, find_extreme, args);
    LLVMIntPredicate wins_predicate =
        call->function->variant == ORDER_ASCENDING ? LLVMIntSLT : LLVMIntSGT;
    Lanes best = lanes_element(ir, args[0], int_constant(ir, 0));
    for (int64_t i = 1; i < length.max; i++) {
        Lanes element = lanes_element(ir, args[0], int_constant(ir, i));
        Mask wins =
            mask_or(ir, best.nulls, compare_present(ir, call, wins_predicate, element, best));
        Mask nulls = mask_and(ir, best.nulls, element.nulls);
        best = lanes_select(ir, wins, element, best);
        best.nulls = nulls;
    }
    return best;
}

static Expr *bind_extreme(Binder *binder, Expr *call) {
    call->type = element_type(call->args[0]);
    bind_require_order(binder, call, call->type);
    return call;
}

const Function search_functions[] = {
    {.name = "array_contains",
     .signature = "array, any -> boolean",
     .bind = bind_contains,
     .emit = emit_contains,
     .takes_unmaterialized = true,
     .summary = "Whether an array holds a value; NULL if it does not, but holds a NULL.",
     .example = "array_contains(array('tea', 'cake'), 'tea')"},
    {.name = "map_contains_key",
     .signature = "map, any -> boolean",
     .bind = bind_contains,
     .emit = emit_contains,
     .takes_unmaterialized = true,
     .summary = "Whether a map has a key.",
     .example = "map_contains_key(map('tea', 3), 'cake')"},
    {.name = "array_position",
     .signature = "array, any -> bigint",
     .bind = bind_search,
     .emit = emit_array_position,
     .takes_unmaterialized = true,
     .summary = "Where a value first stands in an array, from 1, or else 0.",
     .example = "array_position(array(40, 50, 60, 50), 50)"},
    {.name = "array_remove",
     .signature = "array, any -> ?",
     .bind = bind_remove,
     .kernel = remove_equal,
     .never_null = true,
     .summary = "An array without the elements that equal a value.",
     .example = "array_remove(array(0, 4, NULL, 0), 0)"},
    {.name = "array_min",
     .signature = "array -> ?",
     .bind = bind_extreme,
     .emit = emit_extreme,
     .variant = ORDER_ASCENDING,
     .takes_unmaterialized = true,
     .summary = "The least element of an array, NULLs aside.",
     .example = "array_min(array(8, NULL, 5))"},
    {.name = "array_max",
     .signature = "array -> ?",
     .bind = bind_extreme,
     .emit = emit_extreme,
     .variant = ORDER_DESCENDING,
     .takes_unmaterialized = true,
     .summary = "The greatest element of an array, NULLs aside.",
     .example = "array_max(array(8, NULL, 5))"},
    {},
};
