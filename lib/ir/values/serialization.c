/* Spark's UnsafeRow format, as serialization layouts. */
#include "ir/values/serialization.h"

#include "ir/builder/control.h"
#include "row/nested.h"

static Serialization create_empty_serialization(Ir *ir) {
    return (Serialization){.size = int_constant(ir, 0)};
}

static void add_segment(Ir *ir, Serialization *serialization, SerializedSegment segment) {
    if (segment.size.max == 0)
        return;
    LIST_ADD(ir->cx, &serialization->segments, segment);
    serialization->size = int_add(ir, serialization->size, segment.size);
}

static void append(Ir *ir, Serialization *serialization, const Serialization *tail) {
    for (int i = 0; i < tail->segments.count; i++)
        LIST_ADD(ir->cx, &serialization->segments, tail->segments.items[i]);
    serialization->size = int_add(ir, serialization->size, tail->size);
}

static Int select_or_zero(Ir *ir, Mask mask, Int number) {
    return int_select(ir, mask, number, int_constant(ir, 0));
}

static void add_word(Ir *ir, Serialization *serialization, LLVMValueRef word, Int size) {
    add_segment(ir, serialization, (SerializedSegment){.word = word, .size = size});
}

static LLVMValueRef zero_word(Ir *ir) {
    return ir_splat(ir, ir_i64(ir, 0));
}

static LLVMValueRef extend_to_word(Ir *ir, Int number) {
    return int_lanes(ir, number, ir->i64);
}

static void add_copy(Ir *ir, Serialization *serialization, Lanes materialized, Mask present) {
    add_segment(ir, serialization,
                (SerializedSegment){.address = extend_to_word(ir, materialized.address),
                                    .is_padded = materialized.is_padded,
                                    .size = select_or_zero(ir, present, materialized.size)});
}

LLVMValueRef serialize_slot(Ir *ir, Lanes value) {
    LLVMValueRef bits =
        lanes_to_bits(ir, value, ir_integer_type(ir, 8 * type_slot_size(value.type)));
    return ir_resize(ir, ir_select(ir, value.nulls, ir_like(ir, bits, 0), bits), ir->i64, false);
}

LLVMValueRef serialize_null_word(Ir *ir, const Lanes *values, int count) {
    LLVMValueRef word = ir_splat(ir, count <= 32 ? ir_i32(ir, 0) : ir_i64(ir, 0));
    for (int i = 0; i < count; i++)
        if (!mask_is_none(values[i].nulls))
            word = ir_select(ir, values[i].nulls,
                             IR(Or, word, ir_like(ir, word, (int64_t)(UINT64_C(1) << i))), word);
    return ir_resize(ir, word, ir->i64, false);
}

/* BigInteger.toByteArray(): as few big-endian bytes as hold the sign. Returns how many. */
static Int wide_decimal_words(Ir *ir, Lanes value, LLVMValueRef words[2]) {
    LLVMValueRef low = extend_to_word(ir, value.integer);
    LLVMValueRef high = extend_to_word(ir, lanes_high_word(ir, value));
    LLVMValueRef sign = IR(AShr, high, ir_like(ir, high, 63));
    Mask is_long = value.high.lanes ? IR(ICmp, LLVMIntNE, high, IR(AShr, low, ir_like(ir, low, 63)))
                                    : mask_constant(ir, false);
    LLVMValueRef top = ir_select(ir, is_long, high, low);
    LLVMValueRef rest = ir_select(ir, is_long, low, zero_word(ir));
    LLVMValueRef sign_bits =
        IR_INTRINSIC(ir, "llvm.ctlz", IR(Xor, top, sign), LLVMConstNull(ir->i1));
    LLVMValueRef unused = IR(And, IR(Sub, sign_bits, ir_like(ir, low, 1)), ir_like(ir, low, 56));
    LLVMValueRef rest_shifted = mask_is_none(is_long) ? rest : IR(Shl, rest, unused);
    words[0] = IR_INTRINSIC(ir, "llvm.bswap", IR_INTRINSIC(ir, "llvm.fshl", top, rest, unused));
    words[1] = mask_is_none(is_long) ? rest : IR_INTRINSIC(ir, "llvm.bswap", rest_shifted);
    Int bytes = int_select(ir, is_long, int_constant(ir, 16), int_constant(ir, 8));
    return int_assume(
        ir, int_subtract(ir, bytes, int_shift_right(ir, int_from_lanes(ir, unused), 3)), 1, 16);
}

/* Adds a value of two words, and returns the size for its slot. A struct keeps 16 bytes for it
 * whatever it holds, so that Spark can update it in place. */
static Int add_pair(Ir *ir, Serialization *region, Lanes value, Mask present, bool is_in_struct) {
    LLVMValueRef words[2];
    Int size = int_constant(ir, 16);
    if (value.type->kind == WS_DECIMAL)
        size = select_or_zero(ir, mask_not(ir, value.nulls), wide_decimal_words(ir, value, words));
    else
        lanes_to_words(ir, value, words);
    for (int64_t i = 0; i < 2; i++) {
        Mask is_kept = present;
        if (!is_in_struct)
            is_kept =
                mask_and(ir, mask_and_not(ir, present, value.nulls), INT_IS(SGT, size, 8 * i));
        add_word(ir, region, ir_select(ir, value.nulls, zero_word(ir), words[i]),
                 select_or_zero(ir, is_kept, int_constant(ir, 8)));
    }
    return size;
}

static Int add_bytes(Ir *ir, Serialization *region, Lanes value, Mask present) {
    Serialization bytes = serialization_create(ir, value, mask_and_not(ir, present, value.nulls));
    append(ir, region, &bytes);
    if (type_is_text(value.type))
        add_word(ir, region, zero_word(ir), INT_BY(and, int_negate(ir, bytes.size), 7));
    return bytes.size;
}

/* Adds a value to the variable-length region that starts at `start`, and returns its slot. */
static LLVMValueRef add_item(Ir *ir, Serialization *region, int64_t start, Lanes value,
                             Mask present, bool is_in_struct) {
    if (type_is_inline(value.type))
        return serialize_slot(ir, value);
    Int offset = INT_BY(add, region->size, start);
    bool is_pair = !type_is_bytes(value.type);
    Int size = is_pair ? add_pair(ir, region, value, present, is_in_struct)
                       : add_bytes(ir, region, value, present);
    Int slot = int_or(ir, int_shift_left(ir, offset, 32), size);
    return extend_to_word(
        ir, is_pair && is_in_struct ? slot : select_or_zero(ir, mask_not(ir, value.nulls), slot));
}

static Serialization serialize_items(Ir *ir, Lanes container, Mask present) {
    bool is_struct = container.type->kind == WS_STRUCT;
    int count = container.part_count;
    int64_t slot_size = is_struct ? 8 : type_slot_size(type_child(container.type, 0));
    int64_t start = (is_struct ? 0 : 8) + null_bits_size(count) + round_up(count * slot_size, 8);
    Int word_size = select_or_zero(ir, present, int_constant(ir, 8));

    Serialization serialization = create_empty_serialization(ir);
    if (!is_struct)
        add_word(ir, &serialization, ir_splat(ir, ir_i64(ir, count)), word_size);
    for (int i = 0; i < count; i += 64)
        add_word(ir, &serialization,
                 serialize_null_word(ir, container.parts + i, (int)min64(count - i, 64)),
                 word_size);
    Serialization region = create_empty_serialization(ir);
    for (int i = 0; i < count; i++) {
        ir_split_basic_block(ir);
        LLVMValueRef slot = add_item(ir, &region, start, container.parts[i], present, is_struct);
        int64_t shift = i * slot_size % 8 * 8;
        if (shift == 0) {
            add_word(ir, &serialization, slot, word_size);
        } else if (word_size.max > 0) {
            LLVMValueRef *word =
                &serialization.segments.items[serialization.segments.count - 1].word;
            *word = IR(Or, *word, IR(Shl, slot, ir_like(ir, slot, shift)));
        }
    }
    append(ir, &serialization, &region);
    return serialization;
}

static Serialization serialize_map(Ir *ir, Lanes map, Mask present) {
    Serialization keys = serialization_create(ir, map.parts[0], present);
    Serialization values = serialization_create(ir, map.parts[1], present);
    Serialization serialization = create_empty_serialization(ir);
    add_word(ir, &serialization, extend_to_word(ir, keys.size),
             select_or_zero(ir, present, int_constant(ir, 8)));
    append(ir, &serialization, &keys);
    append(ir, &serialization, &values);
    return serialization;
}

/* A short constant is cheaper as words, which may spare the serialization its loop over lanes. */
static bool add_known_words(Ir *ir, Serialization *serialization, Lanes value, Mask present) {
    Value known;
    if (value.parts || value.size.max > PADDING || !lanes_as_constant(ir, value, &known))
        return false;
    for (int64_t offset = 0; offset < known.bytes.size; offset += 8) {
        int64_t word = 0;
        int64_t size = min64(known.bytes.size - offset, 8);
        memcpy(&word, known.bytes.data + offset, (size_t)size);
        add_word(ir, serialization, ir_splat(ir, ir_i64(ir, word)),
                 select_or_zero(ir, present, int_constant(ir, size)));
    }
    return true;
}

Serialization serialization_create(Ir *ir, Lanes value, Mask present) {
    if (value.parts && type_is_nested(value.type))
        return value.type->kind == WS_MAP ? serialize_map(ir, value, present)
                                          : serialize_items(ir, value, present);
    Serialization serialization = create_empty_serialization(ir);
    for (int i = 0; i < (value.parts ? value.part_count : 1); i++) {
        Lanes fragment = value.parts ? value.parts[i] : value;
        if (!add_known_words(ir, &serialization, fragment, present))
            add_copy(ir, &serialization, fragment, present);
    }
    return serialization;
}
