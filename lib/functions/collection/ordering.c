/* Putting the elements of an array in another order. Sorts are stable, as Java's are. */
#include "functions/collection/lambda.h"
#include "functions/collection/rank.h"
#include "functions/random/random.h"
#include "value/random.h"

/* Reversing and shuffling */

ALWAYS_INLINE Value reverse_integers(Context *cx, ArrayView array, int slot_size) {
    ArrayBuilder builder = array_builder_start(cx, array.element, array.count, 0);
    for (int64_t i = 0; i < array.count; i++)
        array_builder_set_slot(&builder, slot_size, array.count - 1 - i,
                               (uint64_t)slots_get_integer(array.slots, slot_size, i));
    return array_builder_finish(&builder);
}

static Value reverse(Call *call, const Value *args) {
    ArrayView array = view_argument(call, args, 0);
    if (view_has_plain_integers(&array, MAX_ARRAY_LENGTH))
        return array.slot_size == 4 ? reverse_integers(call->cx, array, 4)
                                    : reverse_integers(call->cx, array, 8);
    int32_t *order = indexes_alloc(call->cx, array.count);
    for (int64_t i = 0; i < array.count; i++)
        order[i] = (int32_t)(array.count - 1 - i);
    return array_pick(call->cx, &array, order, array.count);
}

/* Fisher and Yates's shuffle, from the inside out. */
static Value shuffle(Call *call, const Value *args) {
    ArrayView array = view_argument(call, args, 0);
    int32_t *order = indexes_alloc(call->cx, array.count);
    for (int32_t i = 0; i < array.count; i++) {
        int32_t j = twister_below(call->stream, i + 1);
        order[i] = j == i ? i : order[j];
        order[j] = i;
    }
    return array_pick(call->cx, &array, order, array.count);
}

static int64_t evaluate_shuffle_seed(Binder *binder, const Expr *call) {
    if (call->arg_count < 2)
        return bind_fresh_seed(binder);
    Expr *seed = call->args[1];
    ws_kind kind = seed->type->kind;
    if (!seed->is_constant || (kind != WS_INT && kind != WS_BIGINT && kind != WS_VOID))
        bind_fail(binder, call, "INVALID_PARAMETER_VALUE.LONG",
                  "The seed of shuffle must be a constant int or bigint.");
    Value value = bind_constant(binder, call, seed);
    return value.is_null ? bind_fresh_seed(binder) : value.integer;
}

static Expr *bind_shuffle(Binder *binder, Expr *call) {
    call->option = evaluate_shuffle_seed(binder, call);
    call->arg_count = 1;
    return call;
}

/* Sorting in Spark's order */

enum { MAX_INSERTION_SORT = 12 };

static void insertion_sort(const Ranking *ranking, Rank *items, int64_t count) {
    for (int64_t i = 1; i < count; i++) {
        Rank item = items[i];
        int64_t to = i;
        for (; to > 0 && comes_before(ranking, item, items[to - 1]); to--)
            items[to] = items[to - 1];
        items[to] = item;
    }
}

/* `spare` has room for half of the items. */
static void merge_sort(Context *cx, const Ranking *ranking, Rank *items, int64_t count,
                       Rank *spare) {
    if (count <= MAX_INSERTION_SORT) {
        insertion_sort(ranking, items, count);
        return;
    }
    int64_t half = count / 2;
    merge_sort(cx, ranking, items, half, spare);
    merge_sort(cx, ranking, items + half, count - half, spare);
    context_check_cancelled(cx);
    memcpy(spare, items, (size_t)half * sizeof *items);
    for (int64_t left = 0, right = half, to = 0; left < half; to++) {
        bool takes_right = right < count && comes_before(ranking, items[right], spare[left]);
        items[to] = takes_right ? items[right++] : spare[left++];
    }
}

/* An integer's rank holds all of it, so the elements need not be looked up again. */
ALWAYS_INLINE Value sort_integers(Context *cx, const Ranking *ranking, Rank *items, int size) {
    const ArrayView *array = ranking->array;
    uint64_t sign = UINT64_C(1) << (8 * size - 1);
    uint64_t flip = ranking->direction == ORDER_ASCENDING ? sign : sign - 1;
    for (int64_t i = 0; i < array->count; i++) {
        uint64_t word = 0;
        memcpy(&word, array->slots + i * size, (size_t)size);
        items[i] = (Rank){word ^ flip, 0};
    }
    merge_sort(cx, ranking, items, array->count, items + array->count);
    ArrayBuilder builder = array_builder_start(cx, array->element, array->count, 0);
    for (int64_t i = 0; i < array->count; i++)
        array_builder_set_slot(&builder, size, i, items[i].prefix ^ flip);
    return array_builder_finish(&builder);
}

/* Insertion sort without branches on the data: each new element is compared and exchanged with all
 * the earlier ones. */
ALWAYS_INLINE Value sort_few_integers(Context *cx, ArrayView array, Direction direction,
                                      int slot_size) {
    ArrayBuilder builder = array_builder_start(cx, array.element, array.count, 0);
    int64_t flip = direction == ORDER_ASCENDING ? 0 : -1, keys[MAX_INSERTION_SORT];
    for (int64_t i = 0; i < array.count; i++) {
        int64_t key = slots_get_integer(array.slots, slot_size, i) ^ flip;
        for (int64_t j = 0; j < i; j++) {
            int64_t earlier = keys[j];
            keys[j] = min64(earlier, key);
            key = max64(earlier, key);
        }
        keys[i] = key;
    }
    for (int64_t i = 0; i < array.count; i++)
        array_builder_set_slot(&builder, slot_size, i, (uint64_t)(keys[i] ^ flip));
    return array_builder_finish(&builder);
}

static Value sort_elements(Context *cx, const ArrayView *array, Direction direction,
                           bool nulls_first) {
    if (view_has_plain_integers(array, MAX_INSERTION_SORT))
        return array->slot_size == 4 ? sort_few_integers(cx, *array, direction, 4)
                                     : sort_few_integers(cx, *array, direction, 8);
    Rank *items = context_alloc(cx, (size_t)(array->count + array->count / 2) * sizeof *items);
    Ranking ranking = {array, direction};
    if (view_has_plain_integers(array, MAX_ARRAY_LENGTH))
        return array->slot_size == 4 ? sort_integers(cx, &ranking, items, 4)
                                     : sort_integers(cx, &ranking, items, 8);
    int64_t count = 0;
    int32_t null_index = 0;
    for (int32_t i = 0; i < array->count; i++) {
        if (view_is_null(array, i))
            null_index = i;
        else
            items[count++] = get_rank(&ranking, i);
    }
    merge_sort(cx, &ranking, items, count, items + count);

    int32_t *order = indexes_alloc(cx, array->count);
    int64_t first = nulls_first ? array->count - count : 0;
    for (int64_t i = 0; i < array->count; i++)
        order[i] = i >= first && i < first + count ? items[i - first].index : null_index;
    return array_pick(cx, array, order, array->count);
}

static Value sort_array(Call *call, const Value *args) {
    ArrayView array = view_argument(call, args, 0);
    bool ascends = args[1].integer;
    return sort_elements(call->cx, &array, ascends ? ORDER_ASCENDING : ORDER_DESCENDING, ascends);
}

static Value sort_nulls_last(Call *call, const Value *args) {
    ArrayView array = view_argument(call, args, 0);
    return sort_elements(call->cx, &array, ORDER_ASCENDING, false);
}

static Expr *bind_sort_array(Binder *binder, Expr *call) {
    bind_require_order(binder, call, call->type);
    return call;
}

static Expr *bind_array_sort(Binder *binder, Expr *call) {
    require_typed(binder, call, 0);
    return bind_sort_array(binder, call);
}

/* Sorting by a lambda. Each lane runs a merge sort that stops whenever it needs a comparison, and
 * generated code makes the comparisons of all the lanes at once. */

typedef struct PausedSort {
    int32_t *from, *to;
    int64_t count, run_length;
    int64_t left, left_end, right, right_end, next;
} PausedSort;

typedef struct PausedSorts {
    int32_t earlier[MAX_WIDTH], later[MAX_WIDTH]; /* the indexes to compare */
    int64_t counts[MAX_WIDTH];
    int32_t *orders[MAX_WIDTH]; /* of the sorts that are done */
    PausedSort lanes[MAX_WIDTH];
} PausedSorts;

/* Returns false once the indexes in `from` are sorted. */
static bool advance_to_comparison(PausedSort *sort) {
    while (sort->left == sort->left_end || sort->right == sort->right_end) {
        while (sort->left < sort->left_end)
            sort->to[sort->next++] = sort->from[sort->left++];
        while (sort->right < sort->right_end)
            sort->to[sort->next++] = sort->from[sort->right++];
        if (sort->next == sort->count) {
            int32_t *merged = sort->to;
            sort->to = sort->from;
            sort->from = merged;
            sort->next = 0;
            sort->run_length *= 2;
        }
        if (sort->run_length >= sort->count)
            return false;
        sort->left = sort->next;
        sort->left_end = sort->right = min64(sort->left + sort->run_length, sort->count);
        sort->right_end = min64(sort->right + sort->run_length, sort->count);
    }
    return true;
}

/* These take and return a bit for each lane that awaits a comparison. */
static uint64_t pause_sort(PausedSorts *sorts, int lane) {
    PausedSort *sort = &sorts->lanes[lane];
    if (!advance_to_comparison(sort)) {
        sorts->orders[lane] = sort->from;
        return 0;
    }
    sorts->earlier[lane] = sort->from[sort->left];
    sorts->later[lane] = sort->from[sort->right];
    return UINT64_C(1) << lane;
}

static uint64_t start_paused_sorts(Context *cx, PausedSorts *sorts, uint64_t lanes) {
    uint64_t waiting = 0;
    for (; lanes; lanes &= lanes - 1) {
        int lane = __builtin_ctzll(lanes);
        int64_t count = sorts->counts[lane];
        int32_t *order = indexes_alloc(cx, 2 * count);
        for (int32_t i = 0; i < count; i++)
            order[i] = i;
        sorts->lanes[lane] = (PausedSort){order, order + count, count, .run_length = 1};
        waiting |= pause_sort(sorts, lane);
    }
    return waiting;
}

static uint64_t resume_paused_sorts(PausedSorts *sorts, uint64_t lanes, uint64_t later_is_less) {
    uint64_t waiting = 0;
    for (; lanes; lanes &= lanes - 1) {
        int lane = __builtin_ctzll(lanes);
        PausedSort *sort = &sorts->lanes[lane];
        int64_t *winner = later_is_less >> lane & 1 ? &sort->right : &sort->left;
        sort->to[sort->next++] = sort->from[(*winner)++];
        waiting |= pause_sort(sorts, lane);
    }
    return waiting;
}

static Value pick_in_order(Call *call, const Value *args) {
    ArrayView array = view_argument(call, args, 0);
    return array_pick(call->cx, &array, (const void *)args[1].bytes.data, array.count);
}

static Lanes emit_elements_at(Ir *ir, Lanes array, LLVMValueRef indexes) {
    Int index = int_from_lanes(ir, ir_load(ir, ir_lanes_type(ir, ir->i32), indexes));
    return lanes_element(ir, array, int_assume(ir, index, 0, INT32_MAX));
}

/* Like Java's sort, this asks only whether a later element is less than an earlier one. So
 * comparators that never give 0, or never -1, have the same effect as in Spark. */
static Mask emit_comparison(Ir *ir, const Expr *call, Lanes array, LLVMValueRef sorts) {
    Lanes later = emit_elements_at(ir, array, IR_MEMBER(ir, sorts, PausedSorts, later));
    Lanes earlier = emit_elements_at(ir, array, IR_MEMBER(ir, sorts, PausedSorts, earlier));
    Lanes comparison = emit_lambda(ir, call->args[1], (Lanes[]){later, earlier});
    ir_fail_if(ir, comparison.nulls, call->position, "COMPARATOR_RETURNS_NULL",
               "The comparator gave NULL. It must give a negative number, 0 or a positive one.");
    return INT_IS(SLT, comparison.integer, 0);
}

static Lanes sort_by_lambda(Ir *ir, const Expr *call, Lanes array) {
    if (call->args[1]->is_volatile)
        ir_require_single_rows(ir);
    ir_emit(ir, call->args[1]);
    Int count = lanes_length(ir, array);
    LLVMValueRef sorts = ir_temporary(ir, sizeof(PausedSorts));
    ir_store(ir, int_lanes(ir, count, ir->i64), IR_MEMBER(ir, sorts, PausedSorts, counts));
    LLVMValueRef variable = ir_variable(ir, IR_CALL(ir, ir->i64, start_paused_sorts, ir->frame,
                                                    sorts, mask_bits(ir, ir_active(ir))));

    MaskScope *loop = ir_loop(ir);
    ir_check_cancelled(ir);
    LLVMValueRef waiting = ir_read(ir, variable);
    ir_while(ir, loop, IR(IsNotNull, waiting));
    ir_restrict_mask(ir, mask_from_bits(ir, waiting));
    LLVMValueRef is_less = mask_bits(ir, emit_comparison(ir, call, array, sorts));
    ir_store(ir, IR_CALL(ir, ir->i64, resume_paused_sorts, sorts, waiting, is_less), variable);
    ir_close(ir, loop);

    LLVMValueRef orders =
        ir_load(ir, ir_lanes_type(ir, ir->i64), IR_MEMBER(ir, sorts, PausedSorts, orders));
    Lanes order = lanes_bytes(ir, TYPE(BINARY), int_from_lanes(ir, orders), count);
    return EMIT_STEP(ir, call, call->type, pick_in_order, array, order);
}

static Lanes emit_sort_by_lambda(Ir *ir, const Expr *call, const Lanes *) {
    Lanes array = lanes_materialize(ir, ir_emit(ir, call->args[0]));
    MaskScope *present = ir_restrict_mask(ir, mask_not(ir, array.nulls));
    Lanes result = lanes_length(ir, array).max < 2 ? array : sort_by_lambda(ir, call, array);
    ir_close(ir, present);
    return lanes_or_null(ir, result, array.nulls);
}

static Expr *bind_sort_by_lambda(Binder *binder, Expr *call) {
    require_typed(binder, call, 0);
    const ws_type *comparison =
        BIND_LAMBDA_ARGUMENT(binder, call, 1, element_type(call), element_type(call));
    if (comparison->kind != WS_INT)
        bind_fail(binder, call, "DATATYPE_MISMATCH.UNEXPECTED_RETURN_TYPE",
                  "A comparator must give an int, but this one gives %s.",
                  type_name(bind_context(binder), comparison));
    return element_type(call)->kind == WS_VOID ? call->args[0] : call;
}

const Function ordering_functions[] = {
    {.name = "reverse", .signature = "array -> $1", .kernel = reverse, .never_null = true},
    {.name = "shuffle",
     .signature = "array, any? -> $1",
     .bind = bind_shuffle,
     .kernel = shuffle,
     .never_null = true,
     .stream = &twister_stream,
     .summary = "An array in random order, which a seed makes repeatable.",
     .example = "shuffle(array('a', 'b', 'c', 'd'), 7)"},
    {.name = "sort_array",
     .signature = "array, const boolean = true -> $1",
     .bind = bind_sort_array,
     .kernel = sort_array,
     .takes_no_casts = true,
     .never_null = true,
     .summary = "An array in rising order with NULLs first, or given false, in falling order with "
                "NULLs last.",
     .example = "sort_array(array(6, NULL, 8, 2), false)"},
    {.name = "array_sort",
     .signature = "array -> $1",
     .bind = bind_array_sort,
     .kernel = sort_nulls_last,
     .never_null = true,
     .summary = "An array in rising order with NULLs last, or in the order of a lambda that is "
                "negative when its first element belongs before its second.",
     .example = "array_sort(array('cake', 'tea', 'scone'), (a, b) -> length(a) - length(b))"},
    {.name = "array_sort",
     .signature = "array, lambda -> $1",
     .bind = bind_sort_by_lambda,
     .emit = emit_sort_by_lambda,
     .nulls = NULLS_LAZY},
    {},
};
