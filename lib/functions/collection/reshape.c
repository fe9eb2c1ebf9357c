/* Cutting, joining and extending arrays. */
#include "base/buffer.h"
#include "functions/collection/mapping.h"

/* Cutting */

static Value slice(Call *call, const Value *args) {
    ArrayView array = view_argument(call, args, 0);
    int64_t start = args[1].integer, length = args[2].integer;
    if (start == 0)
        call_fail(call, "INVALID_PARAMETER_VALUE.START",
                  "A slice cannot start at 0: the first element is 1, and the last is -1.");
    if (length < 0)
        call_fail(call, "INVALID_PARAMETER_VALUE.LENGTH", "A slice cannot have %lld elements.",
                  (long long)length);
    start += start < 0 ? array.count : -1;
    bool is_empty = start < 0 || start >= array.count;
    ArrayRun run = {&array, start, min64(length, array.count - start)};
    if (!is_empty && type_is_inline(array.element) && array_is_dense(array.bytes)) {
        uint8_t *slots = dense_array_start(call->cx, run.count, array.slot_size);
        short_copy(slots, array.slots + start * array.slot_size, run.count * array.slot_size);
        return dense_array_finish(slots, run.count, array.slot_size);
    }
    return array_from_runs(call->cx, array.element, &run, !is_empty);
}

static Value compact(Call *call, const Value *args) {
    ArrayView array = view_argument(call, args, 0);
    if (!array_has_nulls(array.bytes))
        return args[0];
    int32_t *kept = indexes_alloc(call->cx, array.count);
    int64_t count = 0;
    for (int32_t i = 0; i < array.count; i++)
        if (!view_is_null(&array, i))
            kept[count++] = i;
    return array_pick(call->cx, &array, kept, count);
}

/* Joining */

static Value concat(Call *call, const Value *args) {
    return array_concat(call->cx, element_type(call->expr), args, call->expr->arg_count);
}

static Lanes emit_concat(Ir *ir, const Expr *call, const Lanes *args) {
    LIST(Lanes) elements = {};
    for (int i = 0; i < call->arg_count; i++) {
        Int length = lanes_length(ir, args[i]);
        if (!int_is_constant(length) || elements.count + length.max > MAX_UNROLLED)
            return emit_step(ir, call, call->type, concat, args, call->arg_count);
        for (int64_t j = 0; j < length.max; j++)
            LIST_ADD(ir->cx, &elements, lanes_element(ir, args[i], int_constant(ir, j)));
    }
    return elements.count ? lanes_from_parts(ir, call->type, elements.items, elements.count)
                          : args[0];
}

static Expr *bind_concat(Binder *binder, Expr *call) {
    for (int i = 0; i < call->arg_count; i++)
        require_typed(binder, call, i);
    call->type = bind_unify(binder, call, call->args, call->arg_count);
    return call;
}

static Value flatten(Call *call, const Value *args) {
    ArrayView outer = view_argument(call, args, 0);
    if (array_has_nulls(outer.bytes))
        return value_null();
    Value *arrays = context_alloc(call->cx, (size_t)outer.count * sizeof *arrays);
    for (int64_t i = 0; i < outer.count; i++)
        arrays[i].bytes = view_bytes(&outer, i);
    return array_concat(call->cx, element_type(call->expr), arrays, outer.count);
}

static Expr *bind_flatten(Binder *binder, Expr *call) {
    call->type = type_child(require_typed(binder, call, 0), 0);
    if (call->type->kind != WS_ARRAY)
        bind_wrong_type(binder, call, 0, "an array of arrays");
    return call;
}

static Value join(Call *call, const Value *args) {
    ArrayView array = view_argument(call, args, 0);
    Buffer out = {.cx = call->cx};
    buffer_reserve(&out, array.bytes.size);
    bool is_first = true;
    for (int64_t i = 0; i < array.count; i++) {
        bool is_null = view_is_null(&array, i);
        if (is_null && call->expr->arg_count < 3)
            continue;
        if (!is_first)
            buffer_add(&out, args[1].bytes);
        buffer_add(&out, is_null ? args[2].bytes : view_bytes(&array, i));
        is_first = false;
    }
    return value_bytes(buffer_bytes(&out));
}

static Expr *bind_join(Binder *binder, Expr *call) {
    bind_argument_as(binder, call, 0, type_array(bind_context(binder), TYPE(STRING)));
    return call;
}

static Lanes emit_zip(Ir *ir, const Expr *call, const Lanes *args) {
    if (call->arg_count == 0)
        return lanes_from_parts(ir, call->type, args, 0);
    Elements elements = elements_zip(ir, args, call->arg_count);
    return emit_zipped(ir, call, &elements);
}

static Expr *bind_zip(Binder *binder, Expr *call) {
    Context *cx = bind_context(binder);
    ws_field *fields = NEW_ARRAY(cx, ws_field, call->arg_count);
    for (int i = 0; i < call->arg_count; i++) {
        const Expr *arg = call->args[i];
        const char *name =
            arg->kind == EXPR_COLUMN ? arg->column->name : get_accessed_field_name(arg);
        fields[i].name = name ? name : context_format(cx, "%d", i);
        fields[i].type = element_type(call->args[i]);
    }
    call->type = type_array(cx, type_struct(cx, fields, call->arg_count));
    return call;
}

/* Extending. The new element may be NULL, so each rule wraps it in an array, which never is. */

static void check_length(Call *call, int64_t length, const char *error_class) {
    if (length > MAX_ARRAY_LENGTH)
        call_fail(call, error_class, "%s would make %lld elements, and an array holds at most %d.",
                  call->expr->function->name, (long long)length, MAX_ARRAY_LENGTH);
}

static Expr *bind_new_element(Binder *binder, Expr *call) {
    int last = call->arg_count - 1;
    require_typed(binder, call, 0);
    unify_with_member(binder, call, last, WIDEN_TIGHTLY);
    call->args[last] = BIND_CALL(binder, "array", call->args[last]);
    call->type = call->args[0]->type;
    return call;
}

static Lanes emit_prepend(Ir *ir, const Expr *call, const Lanes *args) {
    return emit_concat(ir, call, (Lanes[]){args[1], args[0]});
}

static Value insert_dense(Context *cx, ArrayView array, int64_t index, ArrayView added) {
    int64_t slot_size = array.slot_size, head_size = index * slot_size;
    uint8_t *slots = dense_array_start(cx, array.count + 1, slot_size);
    short_copy(slots, array.slots, head_size);
    word_store(slots + head_size, word_load(added.slots));
    short_copy(slots + head_size + slot_size, array.slots + head_size,
               array.count * slot_size - head_size);
    return dense_array_finish(slots, array.count + 1, slot_size);
}

static Value insert(Call *call, const Value *args) {
    ArrayView array = view_argument(call, args, 0), added = view_argument(call, args, 2);
    int64_t position = args[1].integer;
    if (position == 0)
        call_fail(call, "INVALID_INDEX_OF_ZERO",
                  "There is no position 0: the first is 1, and the last is -1.");
    int64_t index = position > 0 ? position - 1 : array.count + 1 + position;
    int64_t split = min64(max64(index, 0), array.count);
    if (index == split && array.count < MAX_DENSE_LENGTH && type_is_inline(array.element) &&
        array_is_dense(array.bytes) && array_is_dense(added.bytes))
        return insert_dense(call->cx, array, index, added);
    int64_t gap_before = max64(index - array.count, 0), gap_after = max64(-index, 0);
    check_length(call, array.count + 1 + gap_before + gap_after,
                 "COLLECTION_SIZE_LIMIT_EXCEEDED.FUNCTION");
    ArrayRun runs[] = {{&array, 0, split},
                       {.count = gap_before},
                       {&added, 0, 1},
                       {.count = gap_after},
                       {&array, split, array.count - split}};
    return array_from_runs(call->cx, array.element, runs, COUNT_OF(runs));
}

static Expr *bind_insert(Binder *binder, Expr *call) {
    require_int(binder, call, 1);
    return bind_new_element(binder, call);
}

static Value repeat(Call *call, const Value *args) {
    ArrayView element = view_argument(call, args, 0);
    check_length(call, args[1].integer, "COLLECTION_SIZE_LIMIT_EXCEEDED.PARAMETER");
    int64_t count = max64(args[1].integer, 0);
    if (count <= MAX_DENSE_LENGTH && type_is_inline(element.element) &&
        array_is_dense(element.bytes))
        return dense_array_fill(call->cx, count, element.slot_size, word_load(element.slots), 0);
    return array_repeat(call->cx, &element, count);
}

static Expr *bind_repeat(Binder *binder, Expr *call) {
    if (call->args[1]->type->kind == WS_VOID)
        call->args[1] = bind_cast(binder, call->args[1], TYPE(INT));
    if (call->args[1]->type->kind != WS_INT)
        bind_wrong_type(binder, call, 1, "an int");
    call->args[0] = BIND_CALL(binder, "array", call->args[0]);
    call->type = call->args[0]->type;
    return call;
}

const Function reshape_functions[] = {
    {.name = "slice",
     .signature = "array, int, int -> $1",
     .kernel = slice,
     .never_null = true,
     .summary = "So many elements of an array, from a position that counts from 1 or back from -1.",
     .example = "slice(array('a', 'b', 'c', 'd'), -3, 2)"},
    {.name = "array_compact",
     .signature = "array -> $1",
     .kernel = compact,
     .never_null = true,
     .summary = "An array without its NULLs.",
     .example = "array_compact(array(NULL, 8, NULL, 9))"},

    {.name = "concat",
     .signature = "array, array... -> ?",
     .bind = bind_concat,
     .emit = emit_concat,
     .takes_unmaterialized = true},
    {.name = "flatten",
     .signature = "array -> ?",
     .bind = bind_flatten,
     .kernel = flatten,
     .summary = "The elements of an array of arrays in one array, or NULL if one of them is NULL.",
     .example = "flatten(array(array('a'), array(), array('b', 'c')))"},
    {.name = "array_join",
     .signature = "array, string, string? -> string",
     .takes_no_casts = true,
     .bind = bind_join,
     .kernel = join,
     .never_null = true,
     .summary = "The elements as text with a separator between; NULLs are left out, unless text "
                "for them is given.",
     .example = "array_join(array('tea', NULL, 'cake'), ' + ', '?')"},
    {.name = "arrays_zip",
     .signature = "array... -> ?",
     .bind = bind_zip,
     .emit = emit_zip,
     .takes_unmaterialized = true,
     .summary = "An array of structs with a field from each array; short ones give NULLs.",
     .example = "arrays_zip(array('tea', 'cake'), array(3))"},

    {.name = "array_append",
     .signature = "array, any -> ?",
     .bind = bind_new_element,
     .emit = emit_concat,
     .takes_unmaterialized = true,
     .summary = "An array with one more element at its end.",
     .example = "array_append(array(5, 6), NULL)"},
    {.name = "array_prepend",
     .signature = "array, any -> ?",
     .bind = bind_new_element,
     .emit = emit_prepend,
     .takes_unmaterialized = true,
     .summary = "An array with one more element at its start.",
     .example = "array_prepend(array(5, 6), 4)"},
    {.name = "array_insert",
     .signature = "array, any, any -> ?",
     .bind = bind_insert,
     .kernel = insert,
     .never_null = true,
     .summary = "An array with a value put in at a position from 1, or back from -1; NULLs fill "
                "any gap.",
     .example = "array_insert(array('a', 'b'), 4, 'd')"},
    {.name = "array_repeat",
     .signature = "any, any -> ?",
     .bind = bind_repeat,
     .kernel = repeat,
     .never_null = true,
     .summary = "An array of one value, so many times.",
     .example = "array_repeat('na', 4)"},
    {},
};
