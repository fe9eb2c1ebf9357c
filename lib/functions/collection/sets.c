/* Arrays as sets. Results keep the order in which their elements were first seen, and one NULL. */
#include "functions/collection/collection.h"
#include "functions/collection/value_set.h"

typedef enum SetOperation { EXCEPT, INTERSECT, DISTINCT } SetOperation;

/* Short arrays of integers are searched directly, with no ValueSet. */
enum { MAX_SEARCHED_INTEGERS = 16 };

ALWAYS_INLINE bool contains_integer(const uint8_t *slots, int slot_size, int64_t count,
                                    int64_t integer) {
    bool is_found = false;
    for (int64_t i = 0; i < count; i++)
        is_found |= slots_get_integer(slots, slot_size, i) == integer;
    return is_found;
}

/* The distinct elements of `array` that `other` has, for INTERSECT, or else that it lacks. */
ALWAYS_INLINE Value filter_integers(Context *cx, ArrayView array, ArrayView other,
                                    SetOperation operation, int slot_size) {
    ArrayBuilder builder = array_builder_start(cx, array.element, array.count, 0);
    int64_t count = 0;
    for (int64_t i = 0; i < array.count; i++) {
        int64_t integer = slots_get_integer(array.slots, slot_size, i);
        bool is_shared = contains_integer(other.slots, slot_size, other.count, integer);
        bool is_kept = (is_shared == (operation == INTERSECT)) &
                       !contains_integer(array.slots, slot_size, i, integer);
        array_builder_set_slot(&builder, slot_size, count, is_kept ? (uint64_t)integer : 0);
        count += is_kept;
    }
    return array_builder_finish_prefix(&builder, array.element, count);
}

ALWAYS_INLINE Value filter_few_integers(Context *cx, ArrayView array, ArrayView other,
                                        SetOperation operation) {
    return array.slot_size == 4 ? filter_integers(cx, array, other, operation, 4)
                                : filter_integers(cx, array, other, operation, 8);
}

static Value distinct(Call *call, const Value *args) {
    ArrayView array = view_argument(call, args, 0);
    if (view_has_plain_integers(&array, MAX_SEARCHED_INTEGERS))
        return filter_few_integers(call->cx, array, (ArrayView){}, DISTINCT);
    ValueSet set;
    set_init(call->cx, &set, args[0].bytes, element_type(call->expr), ZEROS_DIFFER);
    return set_to_array(call->cx, &set);
}

static Value set_union(Call *call, const Value *args) {
    Value both = array_concat(call->cx, element_type(call->expr), args, 2);
    return distinct(call, &both);
}

static void *prepare_set(Context *cx, const Call *call, Bytes array) {
    ValueSet *set = context_alloc(cx, sizeof *set);
    set_init(cx, set, array, element_type(call->expr->args[1]), ZEROS_DIFFER);
    return set;
}

static const ValueSet *get_second_set(Call *call, const Value *args) {
    return call->constant_args == 2 ? call_prepared(call, args, 1, prepare_set)
                                    : prepare_set(call->cx, call, args[1].bytes);
}

static Value filter_by_set(Call *call, const Value *args) {
    ArrayView left = view_argument(call, args, 0), right = view_argument(call, args, 1);
    if (view_has_plain_integers(&left, MAX_SEARCHED_INTEGERS) &&
        view_has_plain_integers(&right, MAX_SEARCHED_INTEGERS))
        return filter_few_integers(call->cx, left, right,
                                   (SetOperation)call->expr->function->variant);
    ValueSet *set = prepare_set(call->cx, call, args[0].bytes);
    const ValueSet *other = get_second_set(call, args);
    int64_t count = 0;
    for (int32_t i = 0; i < set->count; i++) {
        bool is_shared = set_find_element(other, &set->array, set->firsts[i]) != NOT_FOUND;
        set->firsts[count] = set->firsts[i];
        count += is_shared == (call->expr->function->variant == INTERSECT);
    }
    return array_pick(call->cx, &set->array, set->firsts, count);
}

static Value overlap(Call *call, const Value *args) {
    ArrayView array = view_argument(call, args, 0);
    if (array.count == 0 || array_length(args[1].bytes) == 0)
        return value_integer(false);
    const ValueSet *other = get_second_set(call, args);
    for (int64_t i = 0; i < array.count; i++)
        if (!view_is_null(&array, i) && set_find_element(other, &array, i) != NOT_FOUND)
            return value_integer(true);
    bool is_unknown = array_has_nulls(array.bytes) || other->first_null != NOT_FOUND;
    return is_unknown ? value_null() : value_integer(false);
}

static Expr *bind_distinct(Binder *binder, Expr *call) {
    bind_require_order(binder, call, call->type);
    return call;
}

static Expr *bind_overlap(Binder *binder, Expr *call) {
    const ws_type *left = type_child(require_typed(binder, call, 0), 0);
    const ws_type *right = type_child(require_typed(binder, call, 1), 0);
    const ws_type *type = require_common_type(binder, call, left, right, WIDEN_TIGHTLY,
                                              "DATATYPE_MISMATCH.BINARY_ARRAY_DIFF_TYPES");
    bind_require_order(binder, call, type);
    for (int i = 0; i < 2; i++)
        call->args[i] = cast_members(binder, call->args[i], type);
    return call;
}

static Expr *bind_two_sets(Binder *binder, Expr *call) {
    call->type = bind_overlap(binder, call)->args[0]->type;
    return call;
}

const Function set_functions[] = {
    {.name = "array_distinct",
     .signature = "array -> $1",
     .bind = bind_distinct,
     .kernel = distinct,
     .never_null = true,
     .summary = "An array with only the first of each value.",
     .example = "array_distinct(array(7, 4, 7, NULL, NULL))"},
    {.name = "array_union",
     .signature = "array, array -> ?",
     .bind = bind_two_sets,
     .kernel = set_union,
     .never_null = true,
     .summary = "The distinct elements that are in either array.",
     .example = "array_union(array(7, 4), array(4, 9))"},
    {.name = "array_intersect",
     .signature = "array, array -> ?",
     .bind = bind_two_sets,
     .kernel = filter_by_set,
     .variant = INTERSECT,
     .never_null = true,
     .summary = "The distinct elements that are in both arrays.",
     .example = "array_intersect(array(7, 4), array(4, 9))"},
    {.name = "array_except",
     .signature = "array, array -> ?",
     .bind = bind_two_sets,
     .kernel = filter_by_set,
     .variant = EXCEPT,
     .never_null = true,
     .summary = "The distinct elements of the first array that the second lacks.",
     .example = "array_except(array(7, 4), array(4, 9))"},
    {.name = "arrays_overlap",
     .signature = "array, array -> boolean",
     .bind = bind_overlap,
     .kernel = overlap,
     .summary = "Whether two arrays share a value; NULL if only a NULL element might match.",
     .example = "arrays_overlap(array(7, 4), array(4, 9))"},
    {},
};
