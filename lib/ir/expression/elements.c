/* Reads array elements in lanes, and maps each (row, element) lane back to its row. */
#include "ir/expression/elements.h"

/* Arrays */

/* What is read from an array's header once per row, so that an element takes one load. */
struct ArrayHeader {
    Int length;
    Int slots; /* their address; its `lanes` is NULL for an array that is constant or unmaterialized
                */
    Mask may_have_nulls;
};

static LLVMValueRef load_null_word(Ir *ir, Lanes array, Int index) {
    Int offset = INT_BY(add, int_shift_left(ir, int_shift_right(ir, index, 6), 3), 8);
    LLVMValueRef addresses = int_lanes(ir, int_add(ir, array.address, offset), ir->i64);
    return ir_gather(ir, ir->i64, addresses, ir_active(ir));
}

static ArrayHeader read_header(Ir *ir, Lanes array) {
    ArrayHeader header = {.length = lanes_length(ir, array)};
    if (array.parts || array.constant || mask_is_all(array.nulls))
        return header;
    Int null_words = int_shift_right(ir, INT_BY(add, header.length, 63), 6);
    header.slots = int_add(ir, array.address, INT_BY(add, int_shift_left(ir, null_words, 3), 8));
    MaskScope *filled = ir_restrict_mask(ir, INT_IS(SGT, header.length, 0));
    Mask starts_with_nulls = IR(IsNotNull, load_null_word(ir, array, int_constant(ir, 0)));
    ir_close(ir, filled);
    header.may_have_nulls = mask_or(ir, starts_with_nulls, INT_IS(SGT, null_words, 1));
    return header;
}

static Lanes read_element(Ir *ir, Lanes array, const ArrayHeader *header, Int index) {
    if (!header->slots.lanes)
        return lanes_element(ir, array, index);
    LLVMValueRef nulls = ir_variable(ir, mask_constant(ir, false));
    MaskScope *nullable = ir_if_any(ir, header->may_have_nulls, false);
    ir_store(ir, lanes_null_bit(ir, load_null_word(ir, array, index), index), nulls);
    ir_close(ir, nullable);

    const ws_type *type = type_child(array.type, 0);
    Int address = int_add(ir, header->slots, INT_BY(multiply, index, type_slot_size(type)));
    LLVMValueRef slot = ir_gather(ir, ir_integer_type(ir, 8 * type_slot_size(type)),
                                  int_lanes(ir, address, ir->i64), ir_active(ir));
    Lanes element = lanes_from_slot(ir, type, array.address, slot, ir_read(ir, nulls));
    element.is_padded = array.is_padded;
    return element;
}

static Lanes read_element_or_null(Ir *ir, Lanes array, const ArrayHeader *header, Int index) {
    Mask is_past = int_compare(ir, LLVMIntSGE, index, header->length);
    if (mask_is_all(is_past))
        return lanes_null(ir, type_child(array.type, 0));
    MaskScope *within = ir_restrict_mask(ir, mask_not(ir, is_past));
    Lanes element = read_element(ir, array, header, index);
    ir_close(ir, within);
    return lanes_or_null(ir, element, is_past);
}

/* Elements */

Elements elements_zip(Ir *ir, const Lanes *arrays, int count) {
    ArrayHeader *headers = NEW_ARRAY(ir->cx, ArrayHeader, count);
    Elements elements = {
        .nulls = mask_constant(ir, false), .headers = headers, .array_count = count};
    elements.arrays = context_copy(ir->cx, arrays, (size_t)count * sizeof *arrays);
    for (int i = 0; i < count; i++)
        elements.nulls = mask_or(ir, elements.nulls, arrays[i].nulls);
    MaskScope *present = ir_restrict_mask(ir, mask_not(ir, elements.nulls));
    for (int i = 0; i < count; i++)
        headers[i] = read_header(ir, arrays[i]);
    ir_close(ir, present);

    elements.count = headers[0].length;
    for (int i = 1; i < count; i++) {
        Int length = headers[i].length;
        elements.is_ragged |= !mask_is_all(int_compare(ir, LLVMIntEQ, length, elements.count));
        elements.count = int_max(ir, elements.count, length);
    }
    return elements;
}

Elements elements_from_collection(Ir *ir, Lanes collection) {
    if (collection.type->kind == WS_ARRAY)
        return elements_zip(ir, &collection, 1);
    MaskScope *present = ir_restrict_mask(ir, mask_not(ir, collection.nulls));
    Lanes sides[2];
    for (int side = 0; side < 2; side++)
        sides[side] = lanes_map_array(ir, collection, side);
    Elements entries = elements_zip(ir, sides, 2);
    ir_close(ir, present);
    entries.nulls = collection.nulls;
    entries.is_ragged = false;
    return entries;
}

static Lanes compute_sequence_element(Ir *ir, const Elements *elements, Int index) {
    Int first = elements->first.integer, last = elements->last.integer;
    Int number = int_add(ir, first, int_multiply(ir, index, elements->step));
    number = int_assume(ir, number, min64(first.min, last.min), max64(first.max, last.max));
    return lanes_integer(ir, elements->first.type, number);
}

void elements_read(Ir *ir, const Elements *elements, Int index, Lanes *values) {
    if (elements->array_count == 0)
        values[0] = compute_sequence_element(ir, elements, index);
    for (int i = 0; i < elements->array_count; i++) {
        Lanes array = elements->arrays[i];
        if (elements->is_ragged || elements->count.max == 0)
            values[i] = read_element_or_null(ir, array, &elements->headers[i], index);
        else
            values[i] = read_element(ir, array, &elements->headers[i], index);
    }
}

Lanes lanes_field_or_null(Ir *ir, Lanes row, int index) {
    MaskScope *present = ir_restrict_mask(ir, mask_not(ir, row.nulls));
    Lanes field = lanes_field(ir, row, index);
    ir_close(ir, present);
    return lanes_or_null(ir, field, row.nulls);
}

/* Pairs */

Pairs pairs_count(Ir *ir, Int counts) {
    LLVMValueRef lanes = int_lanes(ir, counts, ir->i64);
    lanes = ir_select(ir, ir_active(ir), lanes, ir_like(ir, lanes, 0));
    Pairs pairs = {.counts = counts, .ends = ir_running_sum(ir, lanes)};
    pairs.starts = IR(Sub, pairs.ends, lanes);
    pairs.total = IR(ExtractElement, pairs.ends, ir_i32(ir, ir->width - 1));
    return pairs;
}

/* A pair's row is the first that ends after it. All the lanes bisect at once, in 32 bits, since
 * only the ends within this iteration must be distinguished. */
static LLVMValueRef find_parents(Ir *ir, const Pairs *pairs) {
    LLVMValueRef ends = IR(Sub, pairs->ends, ir_splat(ir, pairs->position));
    ends = IR_INTRINSIC(ir, "llvm.smax", ends, ir_like(ir, ends, 0));
    ends = IR_INTRINSIC(ir, "llvm.smin", ends, ir_like(ir, ends, ir->width));
    ends = ir_resize(ir, ends, ir->i32, true);

    LLVMValueRef lane = ir_lane_numbers(ir, ir->i32), parents = ir_like(ir, lane, 0);
    for (int step = ir->width / 2; step > 0; step /= 2) {
        LLVMValueRef end = ir_permute(ir, ends, IR(Add, parents, ir_like(ir, lane, step - 1)));
        LLVMValueRef later = IR(Add, parents, ir_like(ir, lane, step));
        parents = ir_select(ir, IR(ICmp, LLVMIntSLE, end, lane), later, parents);
    }
    return parents;
}

/* An index fits 32 bits, so the numbers of pairs may wrap. */
static Int find_indexes(Ir *ir, const Pairs *pairs) {
    LLVMValueRef position = ir_splat(ir, IR(Trunc, pairs->position, ir->i32));
    LLVMValueRef numbers = IR(Add, position, ir_lane_numbers(ir, ir->i32));
    LLVMValueRef starts = ir_resize(ir, pairs->starts, ir->i32, true);
    Int index = int_from_lanes(ir, IR(Sub, numbers, ir_permute(ir, starts, pairs->parents)));
    return int_assume(ir, index, 0, max64(pairs->counts.max, 1) - 1);
}

MaskScope *pairs_open(Ir *ir, Pairs *pairs) {
    LLVMValueRef next = ir_variable(ir, ir_i64(ir, 0));
    LLVMValueRef per_iteration = ir_get_lanes_per_iteration(ir);
    MaskScope *loop = ir_loop(ir);
    pairs->position = ir_read(ir, next);
    ir_while(ir, loop, IR(ICmp, LLVMIntSLT, pairs->position, pairs->total));
    ir_check_cancelled(ir);
    ir_store(ir, IR(Add, pairs->position, per_iteration), next);

    LLVMValueRef left = IR(Sub, pairs->total, pairs->position);
    pairs->parents = find_parents(ir, pairs);
    ir_remap_lanes(ir, pairs->parents,
                   mask_first(ir, IR_INTRINSIC(ir, "llvm.smin", left, per_iteration)));
    pairs->index = find_indexes(ir, pairs);
    return loop;
}

Int pairs_int(Ir *ir, const Pairs *pairs, Int outer) {
    return lanes_permute(ir, lanes_integer(ir, TYPE(BIGINT), outer), pairs->parents).integer;
}

static ArrayHeader pairs_header(Ir *ir, const Pairs *pairs, ArrayHeader header) {
    header.length = pairs_int(ir, pairs, header.length);
    if (header.slots.lanes) {
        header.slots = pairs_int(ir, pairs, header.slots);
        header.may_have_nulls = ir_permute(ir, header.may_have_nulls, pairs->parents);
    }
    return header;
}

Elements pairs_elements(Ir *ir, const Pairs *pairs, const Elements *outer) {
    Elements inner = *outer;
    inner.nulls = mask_constant(ir, false);
    inner.count = pairs_int(ir, pairs, outer->count);
    if (outer->array_count == 0) {
        inner.first = lanes_permute(ir, outer->first, pairs->parents);
        inner.step = pairs_int(ir, pairs, outer->step);
        return inner;
    }
    Lanes *arrays = NEW_ARRAY(ir->cx, Lanes, outer->array_count);
    ArrayHeader *headers = NEW_ARRAY(ir->cx, ArrayHeader, outer->array_count);
    for (int i = 0; i < outer->array_count; i++) {
        arrays[i] = lanes_permute(ir, outer->arrays[i], pairs->parents);
        headers[i] = pairs_header(ir, pairs, outer->headers[i]);
    }
    inner.headers = headers;
    inner.arrays = arrays;
    return inner;
}
