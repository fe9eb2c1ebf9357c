/* Converts lanes to the words of a field, and copies the bytes that must outlive the iteration. */
#include "ir/stage/word_write.h"

#include "ir/builder/codegen_state.h"
#include "ir/stage/dictionary.h"
#include "ir/stage/properties.h"
#include "ir/stage/source.h"
#include "ir/values/serialization.h"
#include "vector/bits.h"

static void copy_lane_bytes(Context *arena, uint64_t lanes, const uint8_t **addresses,
                            const int64_t *sizes) {
    for (; lanes; lanes &= lanes - 1) {
        int lane = __builtin_ctzll(lanes);
        uint8_t *copy = context_alloc(arena, (size_t)sizes[lane]);
        short_copy(copy, addresses[lane], sizes[lane]);
        addresses[lane] = copy;
    }
}

static void clear_null_lanes(Ir *ir, FieldWords *field) {
    for (int i = 0; i < 2 && field->words[i]; i++)
        field->words[i] =
            ir_select(ir, field->nulls, ir_like(ir, field->words[i], 0), field->words[i]);
}

FieldWords lanes_to_field(Ir *ir, Lanes value, LLVMValueRef arena) {
    value = lanes_materialize(ir, value);
    FieldWords field = {.nulls = value.nulls, .properties = lanes_get_properties(value)};
    lanes_to_words(ir, value, field.words);
    if (type_is_inline(value.type))
        field.words[1] = nullptr;
    if (arena && type_is_bytes(value.type)) {
        LLVMValueRef addresses = ir_store_temporary(ir, field.words[0]);
        IR_CALL(ir, ir->no_value, copy_lane_bytes, arena,
                mask_bits(ir, mask_and_not(ir, ir_active(ir), value.nulls)), addresses,
                ir_store_temporary(ir, field.words[1]));
        field.words[0] = ir_load(ir, ir_lanes_type(ir, ir->i64), addresses);
        field.properties.is_padded = true;
    }
    clear_null_lanes(ir, &field);
    return field;
}

/* A code is unspecified in the lanes that are inactive or NULL. */
static void decode_lanes(const Bytes *entries, uint64_t lanes, const uint8_t **addresses,
                         int64_t *codes_and_sizes) {
    for (; lanes; lanes &= lanes - 1) {
        int lane = __builtin_ctzll(lanes);
        int64_t code = codes_and_sizes[lane];
        addresses[lane] = entries[code].data;
        codes_and_sizes[lane] = code << 32 | entries[code].size;
    }
}

static FieldWords convert_codes_to_field(Ir *ir, DictionaryCodes coded) {
    FieldWords field = {.nulls = coded.codes.nulls,
                        .properties = {.has_no_nulls = mask_is_none(coded.codes.nulls),
                                       .is_padded = true,
                                       .is_persistent = true,
                                       .dictionary = coded.dictionary}};
    LLVMValueRef memory[] = {ir_temporary(ir, 8 * (int64_t)ir->width),
                             ir_store_temporary(ir, int_lanes(ir, coded.codes.integer, ir->i64))};
    IR_CALL(ir, ir->no_value, decode_lanes, ir_pointer(ir, coded.dictionary->entries),
            mask_bits(ir, mask_and_not(ir, ir_active(ir), field.nulls)), memory[0], memory[1]);
    for (int i = 0; i < 2; i++)
        field.words[i] = ir_load(ir, ir_lanes_type(ir, ir->i64), memory[i]);
    clear_null_lanes(ir, &field);
    return field;
}

bool ir_is_persistent(const Ir *ir, const Expr *expr) {
    while (expr && expr->kind == EXPR_COLUMN) {
        const StoredColumn *stored = source_find_column(ir->codegen->reader, expr->column);
        if (stored)
            return stored->properties.is_persistent;
        expr = expr->column->definition;
    }
    return false;
}

FieldWords ir_emit_field(Ir *ir, const Expr *expr, LLVMValueRef arena) {
    DictionaryCodes coded = ir_emit_codes(ir, expr);
    if (coded.dictionary)
        return convert_codes_to_field(ir, coded);
    bool is_kept = ir_is_persistent(ir, expr);
    FieldWords field = lanes_to_field(ir, ir_emit(ir, expr), is_kept ? nullptr : arena);
    field.properties.is_persistent = is_kept;
    return field;
}

LLVMValueRef *ir_assemble_word_row(Ir *ir, const RowLayout *layout, const FieldWords *fields) {
    LLVMValueRef *words = NEW_ARRAY(ir->cx, LLVMValueRef, layout->word_count);
    Lanes *nulls = NEW_ARRAY(ir->cx, Lanes, layout->fields.count + 1);
    for (int i = 0; i < layout->fields.count; i++) {
        RowField field = layout->fields.items[i];
        nulls[i].nulls = fields[i].nulls;
        for (int word = 0; word < type_get_word_count(field.type); word++)
            words[field.word_index + word] = fields[i].words[word];
    }
    for (int i = 0; i < layout->null_word_count; i++) {
        int first = 64 * i;
        words[i] =
            serialize_null_word(ir, nulls + first, (int)min64(layout->fields.count - first, 64));
    }
    return words;
}
