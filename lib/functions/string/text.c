#include "functions/string/text.h"

/* A value with more fragments is materialized, so that nested concatenations cannot make the code
 * grow exponentially. */
enum { MAX_SHARED_PARTS = 32 };

const ws_type *bind_text_arguments(Binder *binder, Expr *call, int first, int step) {
    bool is_binary = first < call->arg_count;
    for (int i = first; i < call->arg_count; i += step)
        is_binary = is_binary && call->args[i]->type->kind == WS_BINARY;
    if (is_binary)
        return TYPE(BINARY);
    for (int i = first; i < call->arg_count; i += step)
        bind_argument_as(binder, call, i, TYPE(STRING));
    return TYPE(STRING);
}

Bytes text_trim_spaces(Bytes text, TextSides sides) {
    int64_t start = 0, end = text.size;
    while (sides & TEXT_START && start < end && text.data[start] == ' ')
        start++;
    while (sides & TEXT_END && start < end && text.data[end - 1] == ' ')
        end--;
    return bytes_slice(text, start, end);
}

bool text_as_constant(Ir *ir, Lanes text, Bytes *constant) {
    Value value;
    if (!lanes_as_constant(ir, text, &value) || value.is_null)
        return false;
    *constant = value.bytes;
    return true;
}

Lanes text_constant(Ir *ir, const ws_type *type, Bytes text) {
    return lanes_constant(ir, type, value_bytes(text));
}

Lanes text_slice(Ir *ir, Lanes text, Int offset, Int size) {
    Lanes slice = lanes_bytes(ir, text.type, int_add(ir, text.address, offset),
                              int_assume(ir, size, 0, text.size.max));
    slice.is_ascii = text.is_ascii;
    slice.is_padded = text.is_padded;
    return slice;
}

Lanes text_from(Ir *ir, Lanes text, Int offset) {
    return text_slice(ir, text, offset, int_subtract(ir, text.size, offset));
}

Lanes text_assume_size(Ir *ir, Lanes text, int64_t min, int64_t max) {
    if (!mask_is_all(text.nulls))
        text.size = int_assume(ir, text.size, min, max);
    return text;
}

void text_add(Fragments *fragments, Lanes text, Mask shown) {
    if (text.part_count > MAX_SHARED_PARTS)
        text = lanes_materialize(fragments->ir, text);
    if (text.size.max > 0)
        fragments_add(fragments, text, shown);
}

Lanes text_finish(Fragments *fragments, const ws_type *type) {
    Lanes text = fragments_finish(fragments);
    text.type = type;
    return text;
}

/* Compares in the widest words that fit the affix. The last may overlap the one before. */
Mask text_has_affix(Ir *ir, Lanes text, Bytes affix, TextSides side) {
    Mask matches = INT_IS(SGE, text.size, affix.size);
    Int start = text.address;
    if (side == TEXT_END)
        start = int_add(ir, start, INT_BY(subtract, text.size, affix.size));
    int step = affix.size >= 8 ? 8 : affix.size >= 4 ? 4 : affix.size >= 2 ? 2 : 1;
    for (int64_t done = 0; done < affix.size; done += step) {
        int64_t offset = min64(done, affix.size - step), expected = 0;
        memcpy(&expected, affix.data + offset, (size_t)step);
        LLVMValueRef words = ir_gather(ir, ir_integer_type(ir, 8 * step),
                                       int_lanes(ir, INT_BY(add, start, offset), ir->i64),
                                       mask_and(ir, matches, ir_active(ir)));
        words = ir_resize(ir, words, ir->i64, false);
        matches = mask_and(ir, matches, IR(ICmp, LLVMIntEQ, words, ir_like(ir, words, expected)));
    }
    return matches;
}

/* Offsets are tried a register at a time, with a load for each byte of the needle. */
enum { OFFSETS_PER_STEP = 32, MAX_NEEDLE_IN_LANES = 16 };

bool text_can_find(const Ir *ir, Lanes text, Bytes needle) {
    return text_can_scan(ir, text) && needle.size > 0 && needle.size <= MAX_NEEDLE_IN_LANES;
}

/* A bit for each of a step's offsets, set if the needle starts there. */
static LLVMValueRef emit_step_matches(Ir *ir, LLVMValueRef start, Bytes needle) {
    LLVMValueRef matches = nullptr;
    for (int64_t i = 0; i < needle.size; i++) {
        LLVMValueRef bytes =
            ir_load(ir, LLVMVectorType(ir->i8, OFFSETS_PER_STEP), ir_offset(ir, start, i));
        LLVMValueRef same = IR(ICmp, LLVMIntEQ, bytes, ir_like(ir, bytes, (int8_t)needle.data[i]));
        matches = matches ? IR(And, matches, same) : same;
    }
    return IR(BitCast, matches, ir->i32);
}

/* Stores the first offset at which the needle starts, or else one that is past `last`. */
static void seek_needle(Ir *ir, LLVMValueRef text, LLVMValueRef last, Bytes needle,
                        LLVMValueRef result) {
    LLVMValueRef next = ir_variable(ir, ir_i64(ir, 0));
    MaskScope *steps = ir_loop(ir);
    LLVMValueRef cursor = ir_read(ir, next), after = IR(Add, cursor, ir_i64(ir, OFFSETS_PER_STEP));
    LLVMValueRef matches = emit_step_matches(ir, ir_element(ir, ir->i8, text, cursor), needle);
    LLVMValueRef skipped = IR_INTRINSIC(ir, "llvm.cttz", matches, LLVMConstNull(ir->i1));
    LLVMValueRef offset = IR(Add, cursor, ir_resize(ir, skipped, ir->i64, false));
    ir_store(ir, offset, result);
    ir_store(ir, after, next);
    /* One test, as whether there is a match is hard to predict. */
    LLVMValueRef reached = IR_INTRINSIC(ir, "llvm.smin", offset, last);
    ir_while(ir, steps, IR(ICmp, LLVMIntEQ, reached, after));
    ir_close(ir, steps);
}

Int text_find(Ir *ir, Lanes text, Bytes needle, Mask *is_found) {
    Int last = INT_BY(subtract, text.size, needle.size);
    Mask has_room = INT_IS(SGE, last, 0);
    LaneArray addresses = lane_array_create(ir, int_lanes(ir, text.address, ir->i64));
    LaneArray lasts = lane_array_create(ir, int_lanes(ir, last, ir->i64));
    LLVMValueRef results = ir_temporary(ir, 8 * (int64_t)ir->width), lane;
    MaskScope *loop = ir_each_lane(ir, mask_and(ir, ir_active(ir), has_room), &lane);
    seek_needle(ir, IR(IntToPtr, lane_array_get(ir, addresses, lane), ir->pointer),
                lane_array_get(ir, lasts, lane), needle, ir_element(ir, ir->i64, results, lane));
    ir_close(ir, loop);
    Int offset = int_from_lanes(ir, ir_load(ir, ir_lanes_type(ir, ir->i64), results));
    *is_found = mask_and(ir, has_room, int_compare(ir, LLVMIntSLE, offset, last));
    return int_assume(ir, offset, 0, max64(last.max, 0));
}

bool text_can_replace(const Ir *ir, Lanes text, Bytes needle, Bytes replacement) {
    return text_can_find(ir, text, needle) && replacement.size <= OFFSETS_PER_STEP;
}

/* Appends one value, with its replacements, at the pointer in the variable `output`. Each step
 * copies a whole register and then the replacement, and advances over only what belongs there. */
static void append_replaced(Ir *ir, LLVMValueRef text, LLVMValueRef size, Bytes needle,
                            Bytes replacement, LLVMValueRef output) {
    LLVMTypeRef block = LLVMVectorType(ir->i8, OFFSETS_PER_STEP);
    LLVMValueRef next_offset = ir_variable(ir, ir_i64(ir, 0)), zero = ir_i64(ir, 0);
    LLVMValueRef needle_size = ir_i64(ir, needle.size), step = ir_i64(ir, OFFSETS_PER_STEP);
    LLVMValueRef inserted = ir_data(ir, replacement.data, (size_t)replacement.size);
    MaskScope *steps = ir_loop(ir);
    LLVMValueRef offset = ir_read(ir, next_offset), out = ir_read(ir, output);
    LLVMValueRef start = ir_element(ir, ir->i8, text, offset), remaining = IR(Sub, size, offset);
    LLVMValueRef matches = emit_step_matches(ir, start, needle);
    LLVMValueRef skipped =
        IR(ZExt, IR_INTRINSIC(ir, "llvm.cttz", matches, LLVMConstNull(ir->i1)), ir->i64);
    LLVMValueRef is_match = IR(And, IR(IsNotNull, matches),
                               IR(ICmp, LLVMIntSLE, IR(Add, skipped, needle_size), remaining));
    LLVMValueRef copied =
        IR(Select, is_match, skipped, IR_INTRINSIC(ir, "llvm.smin", remaining, step));
    ir_store(ir, ir_load(ir, block, start), out);
    out = ir_element(ir, ir->i8, out, copied);
    ir_store(ir, ir_load_data(ir, block, inserted), out);
    ir_store(ir,
             ir_element(ir, ir->i8, out, IR(Select, is_match, ir_i64(ir, replacement.size), zero)),
             output);
    offset = IR(Add, IR(Add, offset, copied), IR(Select, is_match, needle_size, zero));
    ir_store(ir, offset, next_offset);
    ir_while(ir, steps, IR(ICmp, LLVMIntSLT, offset, size));
    ir_close(ir, steps);
}

Lanes text_replace(Ir *ir, Lanes text, Bytes needle, Bytes replacement) {
    int64_t max_growth = max64((replacement.size + needle.size - 1) / needle.size, 1);
    Mask is_short = mask_and(ir, ir_active(ir), INT_IS(SLE, text.size, MAX_REPLACED_SIZE));
    LLVMValueRef sizes = int_lanes(ir, text.size, ir->i64);
    LLVMValueRef total = IR_INTRINSIC(ir, "llvm.vector.reduce.add",
                                      ir_select(ir, is_short, sizes, ir_like(ir, sizes, 0)));
    LLVMValueRef output = ir_variable(ir, ir_scratch(ir, IR(Mul, total, ir_i64(ir, max_growth))));
    LaneArray address_array = lane_array_create(ir, int_lanes(ir, text.address, ir->i64));
    LaneArray size_array = lane_array_create(ir, sizes);
    LLVMValueRef starts = ir_temporary(ir, 8 * (int64_t)ir->width), lane;
    LLVMValueRef ends = ir_temporary(ir, 8 * (int64_t)ir->width);

    MaskScope *loop = ir_each_lane(ir, is_short, &lane);
    ir_store(ir, ir_read(ir, output), ir_element(ir, ir->i64, starts, lane));
    append_replaced(ir, IR(IntToPtr, lane_array_get(ir, address_array, lane), ir->pointer),
                    lane_array_get(ir, size_array, lane), needle, replacement, output);
    ir_store(ir, ir_read(ir, output), ir_element(ir, ir->i64, ends, lane));
    ir_close(ir, loop);

    Int start = int_from_lanes(ir, ir_load(ir, ir_lanes_type(ir, ir->i64), starts));
    Int size =
        int_subtract(ir, int_from_lanes(ir, ir_load(ir, ir_lanes_type(ir, ir->i64), ends)), start);
    return lanes_bytes(ir, text.type, start,
                       int_assume(ir, size, 0, MAX_REPLACED_SIZE * max_growth));
}

Lanes emit_kernel(Ir *ir, const Expr *call, const Lanes *args) {
    Lanes *materialized = NEW_ARRAY(ir->cx, Lanes, call->arg_count);
    for (int i = 0; i < call->arg_count; i++)
        materialized[i] = lanes_materialize(ir, args[i]);
    return ir_call_kernel(ir, call, call->function->kernel, materialized);
}

Lanes emit_bounded_kernel(Ir *ir, const Expr *call, const Lanes *args, int64_t max) {
    Lanes result = emit_kernel(ir, call, args);
    result.integer = int_assume(ir, result.integer, 0, max);
    return result;
}

Lanes emit_ascii_kernel(Ir *ir, const Expr *call, const Lanes *args) {
    Lanes result = emit_kernel(ir, call, args);
    result.is_ascii = result.is_padded = true;
    return result;
}

Lanes emit_text_kernel(Ir *ir, const Expr *call, const Lanes *args) {
    bool is_ascii = true;
    for (int i = 0; i < call->arg_count; i++)
        is_ascii = is_ascii && (!type_is_bytes(args[i].type) || args[i].is_ascii);
    Lanes result = emit_kernel(ir, call, args);
    result.is_ascii |= is_ascii;
    return result;
}

Lanes emit_slice_kernel(Ir *ir, const Expr *call, const Lanes *args) {
    Lanes result = emit_kernel(ir, call, args);
    result.is_ascii |= args[0].is_ascii;
    result.is_padded |= args[0].is_padded;
    return text_assume_size(ir, result, 0, args[0].size.max);
}
