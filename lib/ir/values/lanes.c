/* The constructors of Lanes, and their conversion to and from constants, words and variables. */
#include "ir/values/lanes.h"

#include "base/buffer.h"
#include "ir/builder/control.h"
#include "row/nested.h"
#include "value/utf8.h"

void type_bounds(const ws_type *type, int64_t *min, int64_t *max) {
    *max = (int64_t)(UINT64_MAX >> (65 - 8 * type_slot_size(type)));
    *min = -*max - 1;
    if (type->kind == WS_DECIMAL && !type_is_wide_decimal(type)) {
        *max = (int64_t)powers_of_ten[type->precision] - 1;
        *min = -*max;
    }
}

static Lanes create_non_null(Ir *ir, const ws_type *type) {
    return (Lanes){.type = type, .nulls = mask_constant(ir, false)};
}

Lanes lanes_boolean(Ir *ir, Mask truth) {
    Lanes value = create_non_null(ir, TYPE(BOOLEAN));
    value.truth = truth;
    return value;
}

Lanes lanes_integer(Ir *ir, const ws_type *type, Int integer) {
    int64_t min;
    int64_t max;
    type_bounds(type, &min, &max);
    Lanes value = create_non_null(ir, type);
    value.integer = int_assume(ir, integer, min, max);
    if (max <= INT32_MAX)
        value.integer.lanes = int_lanes(ir, value.integer, ir->i32);
    return value;
}

Lanes lanes_real(Ir *ir, LLVMValueRef real) {
    Lanes value =
        create_non_null(ir, ir_element_type(real) == ir->f32 ? TYPE(FLOAT) : TYPE(DOUBLE));
    value.real = real;
    return value;
}

Lanes lanes_pair(Ir *ir, const ws_type *type, Int low, Int high) {
    if (type->kind == WS_DECIMAL && !type_is_wide_decimal(type))
        return lanes_integer(ir, type, low);
    Lanes value = create_non_null(ir, type);
    value.integer = low;
    bool is_sign = high.lanes && int_is_constant(high) && high.min == low.min >> 63 &&
                   high.min == low.max >> 63;
    if (type->kind == WS_INTERVAL || !is_sign)
        value.high = high;
    return value;
}

Lanes lanes_bytes(Ir *ir, const ws_type *type, Int address, Int size) {
    Lanes value = create_non_null(ir, type);
    value.address = int_from_lanes(ir, int_lanes(ir, address, ir->i64));
    value.size = int_assume(ir, size, 0, MAX_VALUE_SIZE);
    return value;
}

static Lanes create_concatenation(Ir *ir, const ws_type *type, const Lanes *fragments, int count) {
    Lanes value = create_non_null(ir, type);
    LIST(Lanes) flat = {};
    value.is_ascii = true;
    value.size = int_constant(ir, 0);
    for (const Lanes *fragment = fragments; fragment < fragments + count; fragment++) {
        value.is_ascii &= fragment->is_ascii;
        value.size = int_add(ir, value.size, fragment->size);
        for (int i = 0; i < (fragment->parts ? fragment->part_count : 1); i++)
            LIST_ADD(ir->cx, &flat, fragment->parts ? fragment->parts[i] : *fragment);
    }
    if (flat.count == 0)
        return lanes_constant(ir, type, value_bytes(bytes_of("")));
    value.parts = flat.items;
    value.part_count = flat.count;
    return value;
}

Lanes lanes_from_parts(Ir *ir, const ws_type *type, const Lanes *parts, int count) {
    if (type_is_text(type))
        return create_concatenation(ir, type, parts, count);
    Lanes value = create_non_null(ir, type);
    value.parts = context_copy(ir->cx, parts, (size_t)count * sizeof *parts);
    value.part_count = count;
    return value;
}

static Lanes create_constant_bytes(Ir *ir, const ws_type *type, Bytes bytes) {
    LLVMValueRef address = ir_address(ir, ir_data(ir, bytes.data, (size_t)bytes.size));
    Lanes value = lanes_bytes(ir, type, int_from_lanes(ir, address), int_constant(ir, bytes.size));
    value.is_padded = true;
    value.is_ascii = type_is_text(type) && utf8_is_ascii(bytes);
    return value;
}

Lanes lanes_constant(Ir *ir, const ws_type *type, Value value) {
    if (value.is_null || type->kind == WS_VOID)
        value = value_null();
    Lanes lanes;
    if (type_is_bytes(type)) {
        lanes = create_constant_bytes(ir, type, value.bytes);
    } else {
        LLVMValueRef words[] = {ir_splat(ir, ir_i64(ir, (int64_t)value.words[0])),
                                ir_splat(ir, ir_i64(ir, (int64_t)value.words[1]))};
        lanes = lanes_from_words(ir, type, words, mask_constant(ir, false));
    }
    lanes.nulls = mask_constant(ir, value.is_null);
    lanes.constant = context_copy(ir->cx, &value, sizeof value);
    return lanes;
}

Lanes lanes_null(Ir *ir, const ws_type *type) {
    return lanes_constant(ir, type, value_null());
}

Lanes lanes_or_null(Ir *ir, Lanes value, Mask nulls) {
    if (!mask_is_none(nulls))
        value.constant = nullptr;
    value.nulls = mask_or(ir, value.nulls, nulls);
    return value;
}

Mask lanes_true(Ir *ir, Lanes boolean) {
    if (mask_is_all(boolean.nulls))
        return mask_constant(ir, false);
    return mask_and_not(ir, boolean.truth, boolean.nulls);
}

Mask lanes_is_zero(Ir *ir, Lanes number) {
    if (type_is_real(number.type))
        return IR(FCmp, LLVMRealOEQ, number.real, ir_like_real(ir, number.real, 0));
    bool has_high_word = type_is_wide_decimal(number.type) && number.high.lanes;
    return INT_IS(EQ, has_high_word ? int_or(ir, number.integer, number.high) : number.integer, 0);
}

Int lanes_high_word(Ir *ir, Lanes decimal) {
    return decimal.high.lanes ? decimal.high : int_shift_right(ir, decimal.integer, 63);
}

/* Constants */

static bool parts_as_constant(Ir *ir, Lanes value, Value *constant) {
    Value *parts = NEW_ARRAY(ir->cx, Value, value.part_count);
    for (int i = 0; i < value.part_count; i++)
        if (!lanes_as_constant(ir, value.parts[i], &parts[i]))
            return false;
    const ws_type *type = value.type;
    if (type->kind == WS_ARRAY)
        *constant = value_bytes(array_build(ir->cx, type_child(type, 0), parts, value.part_count));
    else if (type->kind == WS_MAP)
        *constant = value_bytes(map_build(ir->cx, parts[0].bytes, parts[1].bytes));
    else
        *constant = value_bytes(struct_build(ir->cx, type, parts));
    return true;
}

static bool bytes_as_constant(Lanes value, Value *constant) {
    if (!value.constant || value.constant->is_null)
        return false;
    *constant = *value.constant;
    return value.parts || int_within(value.size, constant->bytes.size, constant->bytes.size);
}

static bool fragments_as_constant(Ir *ir, Lanes value, Value *constant) {
    if (!int_is_constant(value.size) || value.size.min > MAX_VALUE_SIZE)
        return false;
    Value fragment;
    for (int i = 0; i < value.part_count; i++)
        if (value.parts[i].size.max > 0 && !bytes_as_constant(value.parts[i], &fragment))
            return false;
    Buffer joined = {.cx = ir->cx};
    for (int i = 0; i < value.part_count; i++)
        if (value.parts[i].size.max > 0)
            buffer_add(&joined, value.parts[i].constant->bytes);
    *constant = value_bytes(buffer_bytes(&joined));
    return true;
}

static bool real_as_constant(LLVMValueRef real, Value *constant) {
    LLVMValueRef known = LLVMIsConstant(real) ? ir_uniform(real) : nullptr;
    LLVMBool loses_bits;
    if (known)
        *constant = value_real(LLVMConstRealGetDouble(known, &loses_bits));
    return known != nullptr;
}

bool lanes_as_constant(Ir *ir, Lanes value, Value *constant) {
    *constant = value_null();
    if (!mask_is_none(value.nulls))
        return mask_is_all(value.nulls);
    if (type_is_bytes(value.type))
        return bytes_as_constant(value, constant) ||
               (value.parts &&
                (type_is_text(value.type) ? fragments_as_constant(ir, value, constant)
                                          : parts_as_constant(ir, value, constant)));
    if (type_is_real(value.type))
        return real_as_constant(value.real, constant);
    if (value.type->kind == WS_BOOLEAN) {
        *constant = value_integer(mask_is_all(value.truth));
        return mask_is_all(value.truth) || mask_is_none(value.truth);
    }
    *constant = value_integer(value.integer.min);
    if (value.high.lanes)
        constant->words[1] = (uint64_t)value.high.min;
    return int_is_constant(value.integer) && (!value.high.lanes || int_is_constant(value.high));
}

/* Words */

static bool has_second_word(const ws_type *type) {
    return type->kind >= WS_INTERVAL || type->kind == WS_DECIMAL;
}

void lanes_to_words(Ir *ir, Lanes value, LLVMValueRef words[2]) {
    if (value.type->kind == WS_BOOLEAN)
        words[0] = ir_resize(ir, value.truth, ir->i64, false);
    else if (type_is_real(value.type))
        words[0] = ir_bitcast(ir, IR(FPCast, value.real, ir_lanes_type(ir, ir->f64)), ir->i64);
    else
        words[0] = int_lanes(ir, value.integer, ir->i64);
    words[1] =
        has_second_word(value.type) ? int_lanes(ir, lanes_high_word(ir, value), ir->i64) : nullptr;
}

static Lanes from_words(Ir *ir, const ws_type *type, LLVMValueRef words[2]) {
    if (type->kind == WS_BOOLEAN)
        return lanes_boolean(ir, IR(IsNotNull, words[0]));
    if (type_is_real(type))
        return lanes_real(ir, IR(FPCast, ir_bitcast(ir, words[0], ir->f64),
                                 ir_lanes_type(ir, type->kind == WS_FLOAT ? ir->f32 : ir->f64)));
    if (type_is_inline(type))
        return lanes_integer(ir, type, int_from_lanes(ir, words[0]));
    if (type_is_bytes(type))
        return lanes_bytes(ir, type, int_from_lanes(ir, words[0]), int_from_lanes(ir, words[1]));
    return lanes_pair(ir, type, int_from_lanes(ir, words[0]), int_from_lanes(ir, words[1]));
}

Lanes lanes_from_words(Ir *ir, const ws_type *type, LLVMValueRef words[2], Mask nulls) {
    Lanes value = from_words(ir, type, words);
    value.nulls = type->kind == WS_VOID ? mask_constant(ir, true) : nulls;
    return value;
}

LLVMValueRef lanes_to_bits(Ir *ir, Lanes value, LLVMTypeRef element) {
    if (value.type->kind == WS_BOOLEAN)
        return ir_resize(ir, value.truth, element, false);
    if (type_is_real(value.type))
        return ir_bitcast(ir, value.real, element);
    return int_lanes(ir, value.integer, element);
}

Lanes lanes_from_bits(Ir *ir, const ws_type *type, LLVMValueRef bits) {
    if (type->kind == WS_VOID)
        return lanes_null(ir, type);
    if (type->kind == WS_BOOLEAN)
        return lanes_boolean(ir, IR(IsNotNull, bits));
    if (type_is_real(type))
        return lanes_real(ir, ir_bitcast(ir, bits, type->kind == WS_FLOAT ? ir->f32 : ir->f64));
    return lanes_integer(ir, type, int_from_lanes(ir, bits));
}

/* Variables */

LanesVariable lanes_variable(Ir *ir, Lanes initial) {
    LLVMValueRef words[2];
    lanes_to_words(ir, lanes_materialize(ir, initial), words);
    LanesVariable variable = {.type = initial.type, .nulls = ir_variable(ir, initial.nulls)};
    for (int i = 0; i < 2 && words[i]; i++)
        variable.words[i] = ir_variable(ir, words[i]);
    return variable;
}

static void write_active(Ir *ir, LLVMValueRef variable, LLVMValueRef lanes) {
    ir_store(ir, ir_select(ir, ir_active(ir), lanes, ir_read(ir, variable)), variable);
}

void lanes_write(Ir *ir, const LanesVariable *variable, Lanes value) {
    LLVMValueRef words[2];
    lanes_to_words(ir, lanes_materialize(ir, value), words);
    write_active(ir, variable->nulls, value.nulls);
    for (int i = 0; i < 2 && words[i]; i++)
        write_active(ir, variable->words[i], words[i]);
}

Lanes lanes_read(Ir *ir, const LanesVariable *variable) {
    LLVMValueRef words[2] = {};
    for (int i = 0; i < 2 && variable->words[i]; i++)
        words[i] = ir_read(ir, variable->words[i]);
    return lanes_from_words(ir, variable->type, words, ir_read(ir, variable->nulls));
}
