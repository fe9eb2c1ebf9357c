/* Emits the loads of fields, elements and lengths from UnsafeRow bytes, or picks them from an
 * unmaterialized or constant container. */
#include "ir/values/access.h"

#include "ir/builder/control.h"
#include "row/nested.h"

static Int load_word(Ir *ir, Int address, Mask mask) {
    return int_from_lanes(ir, ir_gather(ir, ir->i64, int_lanes(ir, address, ir->i64), mask));
}

/* A wide decimal is 1 to 16 big-endian bytes, padded to whole words. */
static Lanes load_wide_decimal(Ir *ir, const ws_type *type, Int address, Int size, Mask mask) {
    Mask is_long = INT_IS(SGT, size, 8);
    LLVMValueRef first = IR_INTRINSIC(ir, "llvm.bswap", load_word(ir, address, mask).lanes);
    Int second_word = load_word(ir, INT_BY(add, address, 8), mask_and(ir, mask, is_long));
    LLVMValueRef second = IR_INTRINSIC(ir, "llvm.bswap", int_lanes(ir, second_word, ir->i64));
    LLVMValueRef unused_bits = int_lanes(ir, INT_BY(and, INT_BY(multiply, size, -8), 63), ir->i64);
    LLVMValueRef top = IR(AShr, first, unused_bits);
    LLVMValueRef below = IR_INTRINSIC(ir, "llvm.fshr", first, second, unused_bits);
    LLVMValueRef sign = IR(AShr, first, ir_like(ir, first, 63));
    Int low = int_from_lanes(ir, ir_select(ir, is_long, below, top));
    return lanes_pair(ir, type, low, int_from_lanes(ir, ir_select(ir, is_long, top, sign)));
}

Lanes lanes_from_slot(Ir *ir, const ws_type *type, Int container, LLVMValueRef slot, Mask nulls) {
    if (type_is_inline(type)) {
        LLVMTypeRef element = ir_integer_type(ir, 8 * type_slot_size(type));
        return lanes_or_null(ir, lanes_from_bits(ir, type, ir_resize(ir, slot, element, false)),
                             nulls);
    }
    Int address = int_add(ir, container, int_shift_right(ir, int_from_lanes(ir, slot), 32));
    Int size = int_from_lanes(ir, ir_resize(ir, slot, ir->i32, false));
    if (type_is_bytes(type))
        return lanes_or_null(ir, lanes_bytes(ir, type, address, size), nulls);
    Mask present = mask_and_not(ir, ir_active(ir), nulls);
    if (type->kind == WS_DECIMAL)
        return lanes_or_null(ir, load_wide_decimal(ir, type, address, size, present), nulls);
    Int low = load_word(ir, address, present);
    Int high = load_word(ir, INT_BY(add, address, 8), present);
    return lanes_or_null(ir, lanes_pair(ir, type, low, high), nulls);
}

Mask lanes_null_bit(Ir *ir, LLVMValueRef null_word, Int index) {
    LLVMValueRef shift = int_lanes(ir, INT_BY(and, index, 63), ir->i64);
    return IR(IsNotNull, IR(And, null_word, IR(Shl, ir_like(ir, shift, 1), shift)));
}

/* Item `index` of a struct or an array, whose null bits and slots start at these offsets. */
static Lanes load_item(Ir *ir, Lanes container, const ws_type *type, Int index, int64_t null_bits,
                       Int slots, int slot_size) {
    Mask active = ir_active(ir);
    Int word_offset = INT_BY(add, int_shift_left(ir, int_shift_right(ir, index, 6), 3), null_bits);
    Int null_word = load_word(ir, int_add(ir, container.address, word_offset), active);
    Mask nulls = lanes_null_bit(ir, int_lanes(ir, null_word, ir->i64), index);
    Int slot_offset = int_add(ir, slots, INT_BY(multiply, index, slot_size));
    LLVMValueRef address = int_lanes(ir, int_add(ir, container.address, slot_offset), ir->i64);
    LLVMValueRef slot = ir_gather(ir, ir_integer_type(ir, 8 * slot_size), address, active);
    Lanes item = lanes_from_slot(ir, type, container.address, slot, nulls);
    item.is_padded = container.is_padded;
    return item;
}

static bool is_known(Lanes value) {
    return value.constant && !value.constant->is_null;
}

Lanes lanes_field(Ir *ir, Lanes row, int index) {
    const ws_type *type = type_child(row.type, index);
    if (mask_is_all(row.nulls))
        return lanes_null(ir, type);
    if (row.parts)
        return row.parts[index];
    if (is_known(row))
        return lanes_constant(ir, type, struct_get(row.constant->bytes, row.type, index));
    Int slots = int_constant(ir, null_bits_size(row.type->field_count));
    return load_item(ir, row, type, int_constant(ir, index), 0, slots, 8);
}

static Int load_size(Ir *ir, Int address) {
    LLVMValueRef size = ir_gather(ir, ir->i32, int_lanes(ir, address, ir->i64), ir_active(ir));
    return int_assume(ir, int_from_lanes(ir, size), 0, MAX_VALUE_SIZE);
}

Int lanes_length(Ir *ir, Lanes array_or_map) {
    if (mask_is_all(array_or_map.nulls))
        return int_constant(ir, 0);
    if (array_or_map.type->kind == WS_MAP && (array_or_map.parts || is_known(array_or_map)))
        return lanes_length(ir, lanes_map_array(ir, array_or_map, 0));
    if (array_or_map.parts)
        return int_constant(ir, array_or_map.part_count);
    if (is_known(array_or_map))
        return int_constant(ir, array_length(array_or_map.constant->bytes));
    return load_size(ir,
                     INT_BY(add, array_or_map.address, array_or_map.type->kind == WS_MAP ? 8 : 0));
}

static Lanes choose_part(Ir *ir, Lanes array, Int index) {
    int first = (int)min64(max64(index.min, 0), array.part_count - 1);
    Lanes chosen = array.parts[first];
    for (int i = first + 1; i < array.part_count && i <= index.max; i++)
        chosen = lanes_select(ir, INT_IS(EQ, index, i), array.parts[i], chosen);
    return chosen;
}

Lanes lanes_element(Ir *ir, Lanes array, Int index) {
    const ws_type *type = type_child(array.type, 0);
    Value known;
    if (lanes_as_constant(ir, array, &known)) {
        if (known.is_null)
            return lanes_null(ir, type);
        const Value *items = array_unpack(ir->cx, known.bytes, type);
        return lanes_lookup(ir, type, items, (int)array_length(known.bytes), index);
    }
    if (array.parts)
        return array.part_count ? choose_part(ir, array, index) : lanes_null(ir, type);
    Int null_words = int_shift_right(ir, INT_BY(add, lanes_length(ir, array), 63), 6);
    Int slots = INT_BY(add, int_shift_left(ir, null_words, 3), 8);
    return load_item(ir, array, type, index, 8, slots, type_slot_size(type));
}

Lanes lanes_map_array(Ir *ir, Lanes map, int side) {
    const ws_type *type = type_array(ir->cx, type_child(map.type, side));
    if (mask_is_all(map.nulls))
        return lanes_null(ir, type);
    if (map.parts)
        return map.parts[side];
    if (is_known(map)) {
        Bytes bytes = map.constant->bytes;
        return lanes_constant(ir, type,
                              value_bytes(side ? map_value_array(bytes) : map_key_array(bytes)));
    }
    Int keys_size = load_size(ir, map.address);
    Int start = side ? INT_BY(add, keys_size, 8) : int_constant(ir, 8);
    Int size = side ? int_subtract(ir, map.size, start) : keys_size;
    Lanes array = lanes_bytes(ir, type, int_add(ir, map.address, start), size);
    array.is_padded = map.is_padded;
    return array;
}
