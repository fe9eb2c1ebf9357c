/* Appends lanes to column vectors of each type.
 *
 * Whole registers are stored, also past the selected lanes: vectors have room for that, and the
 * next iteration overwrites it. */
#include "ir/stage/vector_write.h"

#include "ir/builder/codegen_state.h"
#include "ir/builder/frame.h"
#include "ir/stage/bitmap.h"
#include "ir/stage/vector_fields.h"
#include "ir/values/serialization.h"
#include "row/convert.h"
#include "row/nested.h"

/* Arrays of more elements go through C, whose code does not grow with them. */
enum { MAX_INTERLEAVED = 16 };

void emit_reserve(Ir *ir, LLVMValueRef vector, LLVMValueRef capacity) {
    LLVMValueRef is_short =
        IR(ICmp, LLVMIntSGT, capacity, VECTOR_LOAD(ir, vector, ir->i64, capacity));
    MaskScope *grow = ir_if(ir, is_short, true);
    IR_COLD_CALL(ir, frame_grow_vector, ir->frame, vector, capacity);
    ir_close(ir, grow);
}

void emit_set_length(Ir *ir, LLVMValueRef vector, const ws_type *type, LLVMValueRef length) {
    ir_store(ir, length, VECTOR_MEMBER(ir, vector, length));
    if (type->kind == WS_VOID)
        ir_store(ir, length, VECTOR_MEMBER(ir, vector, null_count));
    int fields = type->kind == WS_INTERVAL ? 3 : type->kind == WS_STRUCT ? type->field_count : 0;
    for (int i = 0; i < fields; i++)
        emit_set_length(ir, vector_child_pointer(ir, vector, i),
                        type->kind == WS_STRUCT ? type_child(type, i) : TYPE(INT), length);
}

static LLVMValueRef compress_selected(Ir *ir, LLVMValueRef lanes, Selection selection) {
    return selection.is_prefix ? lanes : ir_compress(ir, lanes, selection.mask);
}

static LLVMValueRef compress_selected_bits(Ir *ir, Mask bits, Selection selection) {
    Mask front = selection.is_prefix ? selection.mask : mask_first(ir, selection.count);
    return mask_bits(ir, mask_and(ir, compress_selected(ir, bits, selection), front));
}

/* Only one byte is read back, which the last iteration's wider store can forward. */
static void store_bits(Ir *ir, LLVMValueRef bitmap, LLVMValueRef position, LLVMValueRef bits,
                       bool is_inverted) {
    LLVMTypeRef word = ir_integer_type(ir, ir->width < 32 ? 32 : 2 * ir->width);
    LLVMValueRef address = ir_element(ir, ir->i8, bitmap, IR(LShr, position, ir_i64(ir, 3)));
    LLVMValueRef shift = ir_resize(ir, IR(And, position, ir_i64(ir, 7)), word, false);
    LLVMValueRef old = ir_resize(ir, ir_load(ir, ir->i8, address), word, false);
    LLVMValueRef later = IR(Shl, LLVMConstAllOnes(word), shift);
    LLVMValueRef added = IR(Shl, ir_resize(ir, bits, word, false), shift);
    ir_store(ir,
             is_inverted ? IR(Xor, IR(Or, old, later), added)
                         : IR(Or, IR(And, old, IR(Not, later)), added),
             address);
}

static bool writes_bitmaps_later(const Ir *ir, Selection selection) {
    return selection.start && ir->width >= 8;
}

static void append_booleans(Ir *ir, LLVMValueRef vector, Mask truth, Selection selection) {
    if (writes_bitmaps_later(ir, selection))
        bitmap_write(ir, vector, BITMAP_BOOLEANS, truth, selection.mask);
    else
        store_bits(ir, VECTOR_LOAD(ir, vector, ir->pointer, data), selection.position,
                   compress_selected_bits(ir, truth, selection), false);
}

static void append_nulls(Ir *ir, LLVMValueRef vector, Mask nulls, Selection selection) {
    if (mask_is_none(nulls))
        return;
    if (writes_bitmaps_later(ir, selection)) {
        bitmap_write(ir, vector, BITMAP_VALIDITY, mask_not(ir, nulls), selection.mask);
        return;
    }
    LLVMValueRef bits = compress_selected_bits(ir, nulls, selection);
    store_bits(ir, VECTOR_LOAD(ir, vector, ir->pointer, validity), selection.position, bits, true);
    LLVMValueRef count =
        IR(Add, VECTOR_LOAD(ir, vector, ir->i64, null_count), IR_INTRINSIC(ir, "llvm.ctpop", bits));
    ir_store(ir, count, VECTOR_MEMBER(ir, vector, null_count));
}

static LLVMValueRef locate_element(Ir *ir, LLVMValueRef vector, LLVMTypeRef element,
                                   LLVMValueRef position) {
    return ir_element(ir, element, VECTOR_LOAD(ir, vector, ir->pointer, data), position);
}

static LLVMValueRef locate_destination(Ir *ir, LLVMValueRef vector, LLVMTypeRef element,
                                       Selection selection) {
    if (!selection.start)
        return locate_element(ir, vector, element, selection.position);
    LLVMBasicBlockRef resume = ir_begin_hoist(ir);
    LLVMValueRef base =
        locate_element(ir, vector, element, selection.is_prefix ? selection.start : ir_i64(ir, 0));
    ir_end_hoist(ir, resume);
    return ir_element(ir, element, base,
                      selection.is_prefix ? ir->codegen->rows_done : selection.position);
}

static LLVMValueRef compress_with_zero_nulls(Ir *ir, LLVMValueRef lanes, Mask nulls,
                                             Selection selection) {
    return compress_selected(ir, ir_select(ir, nulls, ir_like(ir, lanes, 0), lanes), selection);
}

static void append_lanes(Ir *ir, LLVMValueRef vector, LLVMValueRef lanes, Selection selection) {
    ir_store(ir, lanes, locate_destination(ir, vector, ir_element_type(lanes), selection));
}

/* Integers are packed before they are widened. */
static void append_word(Ir *ir, LLVMValueRef vector, Lanes value, Selection selection) {
    LLVMTypeRef element = vector_element_type(ir, value.type);
    bool is_real = type_is_real(value.type);
    LLVMValueRef lanes = is_real ? lanes_to_bits(ir, value, element) : value.integer.lanes;
    lanes = ir_select(ir, value.nulls, ir_like(ir, lanes, 0), lanes);
    LLVMValueRef to = locate_destination(ir, vector, element, selection);
    if (!selection.is_prefix && ir_element_type(lanes) == element)
        ir_store_compressed(ir, lanes, selection.mask, to);
    else
        ir_store(ir,
                 ir_resize(ir, compress_selected(ir, lanes, selection), element,
                           !is_real && value.integer.min < 0),
                 to);
}

static void append_pair(Ir *ir, LLVMValueRef vector, Lanes value, Selection selection) {
    LLVMValueRef words[2];
    lanes_to_words(ir, value, words);
    for (int i = 0; i < 2; i++)
        words[i] = compress_with_zero_nulls(ir, words[i], value.nulls, selection);
    if (value.type->kind == WS_DECIMAL) {
        store_transposed(
            ir, words, 2,
            locate_destination(ir, vector, vector_element_type(ir, value.type), selection), 16);
        return;
    }
    LLVMValueRef days = IR(LShr, words[0], ir_like(ir, words[0], 32));
    LLVMValueRef fields[] = {ir_resize(ir, words[0], ir->i32, false),
                             ir_resize(ir, days, ir->i32, false), words[1]};
    for (int i = 0; i < COUNT_OF(fields); i++)
        append_lanes(ir, vector_child_pointer(ir, vector, i), fields[i], selection);
}

static Mask get_present_lanes(Ir *ir, Lanes value, Selection selection) {
    return mask_and_not(ir, selection.mask, value.nulls);
}

/* Stores the offset after each selected value, given that among this iteration's values. */
static void append_ends(Ir *ir, LLVMValueRef vector, LLVMValueRef base, LLVMValueRef ends,
                        Selection selection) {
    ends = compress_selected(ir, ir_resize(ir, ends, ir->i32, false), selection);
    ir_store(ir, IR(Add, ends, ir_splat(ir, IR(Trunc, base, ir->i32))),
             ir_offset(ir, locate_destination(ir, vector, ir->i32, selection), sizeof(int32_t)));
}

void emit_append_bytes(Ir *ir, LLVMValueRef vector, Lanes value, Selection selection) {
    MaskScope *present = scope_push(ir, get_present_lanes(ir, value, selection), false);
    Serialization serialization = serialization_create(ir, value, mask_constant(ir, true));
    serialization_check_size(ir, &serialization);
    Placement placement = serialization_compute_offsets(ir, &serialization, ir_active(ir));
    LLVMValueRef bytes = vector_child_pointer(ir, vector, 0);
    LLVMValueRef used = VECTOR_LOAD(ir, bytes, ir->i64, length);
    LLVMValueRef length = IR(Add, used, placement.total);
    emit_reserve(ir, bytes,
                 IR(Add, length, ir_i64(ir, serialization_get_overrun(ir, &serialization))));
    serialization_write(ir, &serialization, placement, locate_element(ir, bytes, ir->i8, used));
    ir_store(ir, length, VECTOR_MEMBER(ir, bytes, length));
    append_ends(ir, vector, used, placement.ends.lanes, selection);
    ir_close(ir, present);
}

static void append_struct(Ir *ir, LLVMValueRef vector, Lanes value, Selection selection) {
    for (int i = 0; i < value.type->field_count; i++) {
        MaskScope *present = scope_push(ir, get_present_lanes(ir, value, selection), false);
        Lanes field = lanes_or_null(ir, lanes_field(ir, value, i), value.nulls);
        ir_close(ir, present);
        emit_append(ir, vector_child_pointer(ir, vector, i), field, selection);
    }
}

/* Arrays and maps whose length is known at compile time */

static bool can_interleave(Lanes value) {
    if (value.type->kind == WS_MAP)
        return value.parts && can_interleave(value.parts[0]) && can_interleave(value.parts[1]);
    return value.parts && value.part_count <= MAX_INTERLEAVED;
}

/* Converts a short constant array or map to its unmaterialized form, which can be interleaved. */
static Lanes unmaterialize_constant(Ir *ir, Lanes value) {
    bool is_known = value.constant && !value.constant->is_null;
    if (value.type->kind == WS_MAP && (value.parts || is_known)) {
        Lanes sides[] = {unmaterialize_constant(ir, lanes_map_array(ir, value, 0)),
                         unmaterialize_constant(ir, lanes_map_array(ir, value, 1))};
        return lanes_or_null(ir, lanes_from_parts(ir, value.type, sides, 2), value.nulls);
    }
    if (value.parts || !is_known || array_length(value.constant->bytes) > MAX_INTERLEAVED)
        return value;
    const ws_type *element = type_child(value.type, 0);
    int count = (int)array_length(value.constant->bytes);
    Lanes items[MAX_INTERLEAVED];
    for (int i = 0; i < count; i++)
        items[i] = lanes_constant(ir, element, array_get(value.constant->bytes, element, i));
    return lanes_from_parts(ir, value.type, items, count);
}

static void interleave_packed(Ir *ir, LLVMValueRef *vectors, int count, Selection rows) {
    for (int i = 0; i < count; i++)
        vectors[i] = compress_selected(ir, vectors[i], rows);
    ir_interleave(ir, vectors, count);
}

/* Reorders the elements of the rows' arrays as they go in the child: row by row. */
static void interleave_elements(Ir *ir, Lanes *elements, int count, Selection rows) {
    LLVMValueRef words[2][MAX_INTERLEAVED] = {};
    Mask nulls[MAX_INTERLEAVED];
    bool is_padded = true;
    for (int i = 0; i < count; i++) {
        Lanes element = lanes_materialize(ir, elements[i]);
        LLVMValueRef pair[2];
        lanes_to_words(ir, element, pair);
        words[0][i] = pair[0];
        words[1][i] = pair[1];
        nulls[i] = element.nulls;
        is_padded &= element.is_padded;
    }
    interleave_packed(ir, nulls, count, rows);
    for (int word = 0; word < 2 && words[word][0]; word++)
        interleave_packed(ir, words[word], count, rows);
    for (int i = 0; i < count; i++) {
        elements[i] = lanes_from_words(ir, elements[i].type,
                                       (LLVMValueRef[]){words[0][i], words[1][i]}, nulls[i]);
        elements[i].is_padded = is_padded;
    }
}

static void append_elements(Ir *ir, LLVMValueRef child, Lanes array, Selection rows) {
    int count = array.part_count;
    LLVMValueRef total = IR(Mul, rows.count, ir_i64(ir, count));
    LLVMValueRef length = IR(Add, rows.position, total);
    /* Registers of elements past the total are stored as well. */
    emit_reserve(ir, child, IR(Add, rows.position, ir_i64(ir, (int64_t)count * ir->width)));
    Lanes *elements = context_copy(ir->cx, array.parts, (size_t)count * sizeof *elements);
    if (count == 1)
        emit_append(ir, child, elements[0], rows);
    if (count > 1)
        interleave_elements(ir, elements, count, rows);
    for (int64_t i = 0; count > 1 && i < count; i++) {
        LLVMValueRef done = IR_INTRINSIC(ir, "llvm.umin", total, ir_i64(ir, i * ir->width));
        LLVMValueRef now =
            IR_INTRINSIC(ir, "llvm.umin", IR(Sub, total, done), ir_i64(ir, ir->width));
        emit_append(ir, child, elements[i],
                    (Selection){.mask = mask_first(ir, now),
                                .is_prefix = true,
                                .count = now,
                                .position = IR(Add, rows.position, done)});
    }
    emit_set_length(ir, child, type_child(array.type, 0), length);
}

static void append_interleaved(Ir *ir, LLVMValueRef vector, Lanes value, Selection selection) {
    bool is_map = value.type->kind == WS_MAP;
    Selection rows = selection;
    rows.start = nullptr;
    if (!mask_is_none(value.nulls)) {
        rows.mask = get_present_lanes(ir, value, selection);
        rows.is_prefix = false;
        rows.count = mask_count(ir, rows.mask);
    }
    rows.position = VECTOR_LOAD(ir, vector_child_pointer(ir, vector, 0), ir->i64, length);
    MaskScope *present = scope_push(ir, rows.mask, false);
    for (int side = 0; side <= is_map; side++)
        append_elements(ir, vector_child_pointer(ir, vector, side),
                        is_map ? value.parts[side] : value, rows);
    ir_close(ir, present);

    LLVMValueRef lengths =
        ir_splat(ir, ir_i32(ir, is_map ? value.parts[0].part_count : value.part_count));
    if (!rows.is_prefix)
        lengths = ir_select(ir, rows.mask, lengths, ir_like(ir, lengths, 0));
    append_ends(ir, vector, rows.position, ir_running_sum(ir, lengths), selection);
}

/* Other arrays and maps */

static void append_collections(Frame *frame, ws_vector *vector, int64_t position, uint64_t lanes,
                               const Bytes *values) {
    Bytes selected[MAX_WIDTH];
    int count = 0;
    for (; lanes; lanes &= lanes - 1) {
        Bytes bytes = values[__builtin_ctzll(lanes)];
        frame_charge(frame, bytes.size);
        selected[count++] = bytes.size ? bytes : (Bytes){};
    }
    vector->length = position;
    vector_append_nested(&frame->scratch, vector, selected, count);
}

/* A size of zero stands for NULL, as no array or map has it. */
static void append_through_c(Ir *ir, LLVMValueRef vector, Lanes value, Selection selection) {
    MaskScope *selected = scope_push(ir, selection.mask, false);
    LLVMValueRef words[2];
    lanes_to_words(ir, lanes_materialize(ir, value), words);
    ir_close(ir, selected);
    words[1] = ir_select(ir, value.nulls, ir_like(ir, words[1], 0), words[1]);
    LLVMValueRef values = ir_temporary(ir, (int64_t)sizeof(Bytes) * ir->width);
    store_transposed(ir, words, 2, values, sizeof(Bytes));
    IR_CALL(ir, ir->no_value, append_collections, ir->frame, vector, selection.position,
            mask_bits(ir, selection.mask), values);
}

void emit_append(Ir *ir, LLVMValueRef vector, Lanes value, Selection selection) {
    ws_kind kind = value.type->kind;
    if (kind == WS_ARRAY || kind == WS_MAP) {
        Lanes parts = unmaterialize_constant(ir, value);
        if (!can_interleave(parts)) {
            append_through_c(ir, vector, value, selection);
            return;
        }
        append_interleaved(ir, vector, parts, selection);
    } else if (kind == WS_STRUCT) {
        append_struct(ir, vector, value, selection);
    } else if (type_is_text(value.type)) {
        emit_append_bytes(ir, vector, value, selection);
    } else if (kind == WS_BOOLEAN) {
        append_booleans(ir, vector, lanes_true(ir, value), selection);
    } else if (!type_is_inline(value.type)) {
        append_pair(ir, vector, value, selection);
    } else if (kind != WS_VOID) {
        append_word(ir, vector, value, selection);
    }
    append_nulls(ir, vector, value.nulls, selection);
}
