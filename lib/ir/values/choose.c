/* Choosing among values: by a mask, by lane, or from a table. */
#include "base/buffer.h"
#include "ir/builder/control.h"
#include "ir/values/lanes.h"
#include "value/utf8.h"

static Lanes materialize_where(Ir *ir, Lanes value, Mask mask) {
    if (!value.parts)
        return value;
    MaskScope *scope = ir_restrict_mask(ir, mask);
    value = lanes_materialize(ir, value);
    ir_close(ir, scope);
    return value;
}

static Mask select_masks(Ir *ir, Mask mask, Mask if_set, Mask if_clear) {
    if (if_set == if_clear)
        return if_set;
    Mask set = mask_and(ir, mask, if_set);
    return mask_or(ir, set, mask_and_not(ir, if_clear, mask));
}

static Lanes select_values(Ir *ir, Mask mask, Lanes a, Lanes b) {
    if (a.type->kind == WS_BOOLEAN)
        return lanes_boolean(ir, select_masks(ir, mask, a.truth, b.truth));
    if (type_is_real(a.type))
        return lanes_real(ir, ir_select(ir, mask, a.real, b.real));
    a = materialize_where(ir, a, mask);
    b = materialize_where(ir, b, b.parts ? mask_not(ir, mask) : mask);
    Lanes chosen = {.type = a.type,
                    .integer = int_select(ir, mask, a.integer, b.integer),
                    .is_padded = a.is_padded && b.is_padded,
                    .is_ascii = a.is_ascii && b.is_ascii};
    if (a.high.lanes || b.high.lanes) {
        Int high = lanes_high_word(ir, a);
        chosen.high = int_select(ir, mask, high, lanes_high_word(ir, b));
    }
    return chosen;
}

Lanes lanes_select(Ir *ir, Mask mask, Lanes if_set, Lanes if_clear) {
    if (mask_is_all(mask) || mask_is_none(mask))
        return mask_is_all(mask) ? if_set : if_clear;
    Lanes chosen = mask_is_all(if_set.nulls)     ? if_clear
                   : mask_is_all(if_clear.nulls) ? if_set
                                                 : select_values(ir, mask, if_set, if_clear);
    chosen.nulls = select_masks(ir, mask, if_set.nulls, if_clear.nulls);
    chosen.constant = nullptr;
    return chosen;
}

Lanes lanes_permute(Ir *ir, Lanes value, LLVMValueRef indexes) {
    value.nulls = ir_permute(ir, value.nulls, indexes);
    if (value.integer.lanes)
        value.integer.lanes = ir_permute(ir, value.integer.lanes, indexes);
    if (value.high.lanes)
        value.high.lanes = ir_permute(ir, value.high.lanes, indexes);
    if (value.parts) {
        Lanes *parts = NEW_ARRAY(ir->cx, Lanes, value.part_count);
        for (int i = 0; i < value.part_count; i++)
            parts[i] = lanes_permute(ir, value.parts[i], indexes);
        value.parts = parts;
    }
    return value;
}

/* The values go into one block, so that the table holds offsets and no addresses. */
static Lanes lookup_bytes(Ir *ir, const ws_type *type, const Value *table, int count, Int index) {
    int64_t *offsets = NEW_ARRAY(ir->cx, int64_t, count);
    int64_t *sizes = NEW_ARRAY(ir->cx, int64_t, count);
    Buffer block = {.cx = ir->cx};
    for (int i = 0; i < count; i++) {
        if (table[i].is_null)
            continue;
        offsets[i] = block.size;
        sizes[i] = table[i].bytes.size;
        buffer_add(&block, table[i].bytes);
    }
    Bytes bytes = buffer_bytes(&block);
    Int base = int_from_lanes(ir, ir_address(ir, ir_data(ir, bytes.data, (size_t)bytes.size)));
    Int address = int_add(ir, base, int_lookup(ir, offsets, count, index));
    Lanes found = lanes_bytes(ir, type, address, int_lookup(ir, sizes, count, index));
    found.is_padded = true;
    found.is_ascii = type_is_text(type) && utf8_is_ascii(bytes);
    return found;
}

static Int lookup_word(Ir *ir, const Value *table, int count, Int index, int word) {
    int64_t *words = NEW_ARRAY(ir->cx, int64_t, count);
    for (int i = 0; i < count; i++)
        words[i] = table[i].is_null ? 0 : (int64_t)table[i].words[word];
    return int_lookup(ir, words, count, index);
}

static bool decimals_fit_long(const Value *table, int count) {
    for (int i = 0; i < count; i++)
        if (!table[i].is_null && table[i].decimal != table[i].integer)
            return false;
    return true;
}

static Lanes lookup_fixed(Ir *ir, const ws_type *type, const Value *table, int count, Int index) {
    Int low = lookup_word(ir, table, count, index, 0);
    if (type->kind == WS_BOOLEAN || type_is_real(type)) {
        LLVMValueRef words[2] = {int_lanes(ir, low, ir->i64)};
        return lanes_from_words(ir, type, words, mask_constant(ir, false));
    }
    if (type_is_inline(type) || (type->kind == WS_DECIMAL && decimals_fit_long(table, count)))
        return lanes_integer(ir, type, low);
    return lanes_pair(ir, type, low, lookup_word(ir, table, count, index, 1));
}

Lanes lanes_lookup(Ir *ir, const ws_type *type, const Value *table, int count, Int index) {
    if (int_is_constant(index) || count == 0) {
        bool exists = index.min >= 0 && index.min < count;
        return lanes_constant(ir, type, exists ? table[index.min] : value_null());
    }
    int64_t *nulls = NEW_ARRAY(ir->cx, int64_t, count);
    for (int i = 0; i < count; i++)
        nulls[i] = table[i].is_null;
    Lanes found = type_is_bytes(type) ? lookup_bytes(ir, type, table, count, index)
                                      : lookup_fixed(ir, type, table, count, index);
    return lanes_or_null(ir, found, INT_IS(NE, int_lookup(ir, nulls, count, index), 0));
}
