/* Copies bitmaps between vectors and the frame, and emits the loop's accesses to the copies. */
#include "ir/stage/bitmap.h"

#include "ir/builder/codegen_state.h"
#include "ir/stage/vector_fields.h"
#include "vector/compaction.h"

static_assert((int)MAX_COPIED_BITS <= MAX_COMPACTED_BITS);

static void copy_bits_in(uint8_t *copy, const ws_vector *vector, const uint8_t *bitmap,
                         int64_t begin, int64_t end) {
    if (bitmap)
        bits_extract(copy, bitmap, vector->first_bit + begin, vector->first_bit + end);
    else
        memset(copy, 0xFF, (size_t)(end - begin + 7) / 8);
}

/* The vector's bits past its length are set, and it has room for a word more. */
FOR_EACH_CPU("popcnt")
static void copy_validity_out(ws_vector *vector, const uint8_t *copy, int64_t position,
                              int64_t count) {
    uint8_t *to = vector->validity + position / 8;
    int shift = position % 8;
    int64_t null_count = 0;
    for (; !shift && count > 0; count -= 64, copy += 8, to += 8) {
        uint64_t valid = word_load(copy) | (count < 64 ? UINT64_MAX << count : 0);
        null_count += __builtin_popcountll(~valid);
        word_store(to, valid);
    }
    for (; count > 0; count -= 64, copy += 8, to += 8) {
        uint64_t nulls = ~word_load(copy) & UINT64_MAX >> max64(64 - count, 0);
        null_count += __builtin_popcountll(nulls);
        word_store(to, word_load(to) & ~(nulls << shift));
        if (shift)
            to[8] &= (uint8_t)~(nulls >> (64 - shift));
    }
    vector->null_count += null_count;
}

/* Clears the rest of the last word that it writes. */
static void copy_booleans_out(ws_vector *vector, const uint8_t *copy, int64_t position,
                              int64_t count) {
    uint8_t *to = (uint8_t *)vector->data + position / 8;
    int shift = position % 8;
    uint64_t carried = *to & ((1U << shift) - 1);
    for (; count > 0; count -= 64, copy += 8, to += 8) {
        uint64_t word = word_load(copy) & UINT64_MAX >> max64(64 - count, 0);
        word_store(to, carried | word << shift);
        carried = word >> 1 >> (63 - shift);
    }
    *to = (uint8_t)carried;
}

/* Returns its offset in the frame. */
static int64_t allocate_copy(Ir *ir) {
    ir->codegen->program->copies_bitmaps = true;
    return ir_temporary_offset(ir, MAX_COPIED_BITS / 8);
}

/* Grouped so that all the copies share a register. */
static LLVMValueRef get_iteration_byte(Ir *ir, int64_t copy) {
    LLVMValueRef index = IR(LShr, ir->codegen->rows_done, ir_i64(ir, 3));
    return ir_offset(ir, ir_element(ir, ir->i8, ir->codegen->temporaries, index), copy);
}

Mask bitmap_read(Ir *ir, LLVMValueRef vector, BitmapKind kind) {
    CodegenState *codegen = ir->codegen;
    int64_t copy = allocate_copy(ir);
    LLVMBasicBlockRef resume = ir_begin_hoist(ir);
    LLVMValueRef bitmap = kind == BITMAP_VALIDITY ? VECTOR_LOAD(ir, vector, ir->pointer, validity)
                                                  : VECTOR_LOAD(ir, vector, ir->pointer, data);
    IR_CALL(ir, ir->no_value, copy_bits_in, ir_offset(ir, codegen->temporaries, copy), vector,
            bitmap, codegen->begin, codegen->end);
    ir_end_hoist(ir, resume);

    LLVMTypeRef type = ir_integer_type(ir, (int)max64(ir->width, 8));
    LLVMValueRef bits =
        ir_resize(ir, ir_load(ir, type, get_iteration_byte(ir, copy)), ir->i64, false);
    if (ir->width < 8)
        bits = IR(LShr, bits, IR(And, codegen->rows_done, ir_i64(ir, 7)));
    return mask_from_bits(ir, bits);
}

static void store_iteration_bits(Ir *ir, int64_t copy, Mask bits) {
    LLVMTypeRef type = ir_integer_type(ir, ir->width);
    ir_store(ir, ir_resize(ir, mask_bits(ir, bits), type, false), get_iteration_byte(ir, copy));
}

/* Iterations in which no row is stored may never get here. */
static void emit_selection(Ir *ir, Mask stored) {
    CodegenState *codegen = ir->codegen;
    int64_t offset = ir_temporary_offset(ir, sizeof(BitmapCompaction));
    LLVMBasicBlockRef resume = ir_begin_hoist(ir);
    codegen->compaction = ir_offset(ir, codegen->temporaries, offset);
    IR_CALL(ir, ir->no_value, compaction_clear, codegen->compaction, codegen->row_count);
    ir_end_hoist(ir, resume);
    store_iteration_bits(ir, offset + (int64_t)offsetof(BitmapCompaction, chosen), stored);
}

void bitmap_write(Ir *ir, LLVMValueRef vector, BitmapKind kind, Mask bits, Mask stored) {
    if (!mask_is_prefix(ir, stored) && !ir->codegen->compaction)
        emit_selection(ir, stored);
    int64_t copy = allocate_copy(ir);
    LIST_ADD(ir->cx, &ir->codegen->bitmaps, (WrittenBitmap){vector, kind, copy});
    store_iteration_bits(ir, copy, bits);
}

void bitmap_flush(Ir *ir, LLVMValueRef position, LLVMValueRef count) {
    const CodegenState *codegen = ir->codegen;
    if (codegen->compaction)
        IR_CALL(ir, ir->no_value, compaction_prepare, codegen->compaction, count);
    for (int i = 0; i < codegen->bitmaps.count; i++) {
        WrittenBitmap bitmap = codegen->bitmaps.items[i];
        LLVMValueRef copy = ir_offset(ir, codegen->temporaries, bitmap.copy);
        if (codegen->compaction)
            IR_CALL(ir, ir->no_value, compaction_apply, codegen->compaction, copy);
        if (bitmap.kind == BITMAP_VALIDITY)
            IR_CALL(ir, ir->no_value, copy_validity_out, bitmap.vector, copy, position, count);
        else
            IR_CALL(ir, ir->no_value, copy_booleans_out, bitmap.vector, copy, position, count);
    }
}
