/* Loading lanes from column vectors. Those of a caller have no padding, so nothing is read past
 * their ends. */
#include "ir/builder/codegen_state.h"
#include "ir/stage/bitmap.h"
#include "ir/stage/padding.h"
#include "ir/stage/source.h"
#include "ir/stage/vector_fields.h"
#include "row/convert.h"

static LLVMValueRef load_hoisted_data(Ir *ir, LLVMValueRef vector) {
    LLVMBasicBlockRef resume = ir_begin_hoist(ir);
    LLVMValueRef data = VECTOR_LOAD(ir, vector, ir->pointer, data);
    ir_end_hoist(ir, resume);
    return data;
}

static void prefetch_ahead(Ir *ir, LLVMTypeRef element, LLVMValueRef data) {
    enum { LINE = 64, DISTANCE = 1024, READ = 0, KEEP = 3, DATA = 1 };
    int size = (int)LLVMGetIntTypeWidth(element) / 8 * ir->width;
    for (int offset = 0; offset < size && !ir->is_unoptimized; offset += LINE)
        IR_INTRINSIC(ir, "llvm.prefetch", ir_offset(ir, data, DISTANCE + offset), ir_i32(ir, READ),
                     ir_i32(ir, KEEP), ir_i32(ir, DATA));
}

/* Before the loop: where its first element is. Less than a register's worth are copied to the
 * frame, so that the loop can load whole registers. */
static LLVMValueRef locate_first_element(Ir *ir, LLVMTypeRef element, LLVMValueRef data) {
    const CodegenState *codegen = ir->codegen;
    LLVMValueRef first = ir_element(ir, element, data, codegen->begin);
    if (ir->width == 1)
        return first;
    Mask present = mask_first(ir, codegen->source_count);
    LLVMValueRef copy = ir_store_temporary(ir, ir_masked_load(ir, element, first, present));
    LLVMValueRef is_short = IR(ICmp, LLVMIntSLT, codegen->row_count, ir_i64(ir, ir->width));
    return IR(Select, is_short, copy, first);
}

/* The elements that are `skip` positions after this iteration's rows. */
static LLVMValueRef read_data(Ir *ir, LLVMTypeRef element, LLVMValueRef vector, int64_t skip) {
    LLVMBasicBlockRef resume = ir_begin_hoist(ir);
    LLVMValueRef data = ir_element(ir, element, load_hoisted_data(ir, vector), ir_i64(ir, skip));
    data = locate_first_element(ir, element, data);
    ir_end_hoist(ir, resume);
    data = ir_element(ir, element, data, ir->codegen->rows_done);
    prefetch_ahead(ir, element, data);
    return ir_load(ir, ir_lanes_type(ir, element), data);
}

static Lanes read_wide_decimals(Ir *ir, const ws_type *type, LLVMValueRef vector,
                                LLVMValueRef first) {
    Mask masks[] = {ir_active(ir), ir_active(ir)};
    ir_interleave(ir, masks, 2);
    LLVMValueRef data =
        ir_element(ir, vector_element_type(ir, type), load_hoisted_data(ir, vector), first);
    LLVMValueRef front = ir_masked_load(ir, ir->i64, data, masks[0]);
    LLVMValueRef back =
        ir_masked_load(ir, ir->i64, ir_offset(ir, data, 8 * (int64_t)ir->width), masks[1]);
    LLVMValueRef words[2];
    int indexes[MAX_WIDTH];
    for (int word = 0; word < 2; word++) {
        for (int i = 0; i < ir->width; i++)
            indexes[i] = 2 * i + word;
        words[word] = ir_shuffle(ir, front, back, indexes, ir->width);
    }
    return lanes_from_words(ir, type, words, mask_constant(ir, false));
}

static Lanes read_intervals(Ir *ir, LLVMValueRef vector) {
    LLVMValueRef months = read_data(ir, ir->i32, vector_child_pointer(ir, vector, 0), 0);
    LLVMValueRef days = read_data(ir, ir->i32, vector_child_pointer(ir, vector, 1), 0);
    LLVMValueRef time = read_data(ir, ir->i64, vector_child_pointer(ir, vector, 2), 0);
    LLVMValueRef halves[] = {months, days};
    ir_interleave(ir, halves, 2);
    LLVMValueRef words[] = {ir_bitcast(ir, ir_concat(ir, halves, 2), ir->i64), time};
    return lanes_from_words(ir, TYPE(INTERVAL), words, mask_constant(ir, false));
}

static Lanes read_text(Ir *ir, const ws_type *type, LLVMValueRef vector) {
    LLVMValueRef starts = read_data(ir, ir->i32, vector, 0);
    LLVMValueRef ends = read_data(ir, ir->i32, vector, 1);
    LLVMValueRef bytes = ir_address(ir, load_hoisted_data(ir, vector_child_pointer(ir, vector, 0)));
    Int address = int_from_lanes(ir, IR(Add, bytes, ir_resize(ir, starts, ir->i64, false)));
    return lanes_bytes(ir, type, address, int_from_lanes(ir, IR(Sub, ends, starts)));
}

static LLVMValueRef load_text_end(Ir *ir, LLVMValueRef vector) {
    LLVMBasicBlockRef resume = ir_begin_hoist(ir);
    LLVMValueRef bytes = vector_child_pointer(ir, vector, 0);
    LLVMValueRef end = ir_element(ir, ir->i8, load_hoisted_data(ir, bytes),
                                  VECTOR_LOAD(ir, bytes, ir->i64, length));
    ir_end_hoist(ir, resume);
    return end;
}

static Lanes read_struct(Ir *ir, const ws_type *type, LLVMValueRef vector, LLVMValueRef first) {
    Lanes *fields = NEW_ARRAY(ir->cx, Lanes, type->field_count);
    for (int i = 0; i < type->field_count; i++)
        fields[i] = vector_emit_read(ir, type_child(type, i), vector_child_pointer(ir, vector, i),
                                     first, &(StoredColumn){});
    return lanes_from_parts(ir, type, fields, type->field_count);
}

static Lanes read_collections(Ir *ir, const ws_type *type, LLVMValueRef vector,
                              LLVMValueRef first) {
    LLVMValueRef memory[] = {ir_temporary(ir, 8 * (int64_t)ir->width),
                             ir_temporary(ir, 8 * (int64_t)ir->width)};
    IR_CALL(ir, ir->no_value, vector_get_collections, ir->frame, vector, first,
            mask_bits(ir, ir_active(ir)), memory[0], memory[1]);
    LLVMValueRef words[2];
    for (int i = 0; i < 2; i++)
        words[i] = ir_load(ir, ir_lanes_type(ir, ir->i64), memory[i]);
    Lanes value = lanes_from_words(ir, type, words, mask_constant(ir, false));
    value.is_padded = true;
    return value;
}

static Lanes read_values(Ir *ir, const ws_type *type, LLVMValueRef vector, LLVMValueRef first) {
    switch (type->kind) {
    case WS_BOOLEAN:
        return lanes_boolean(ir, bitmap_read(ir, vector, BITMAP_BOOLEANS));
    case WS_INTERVAL:
        return read_intervals(ir, vector);
    case WS_STRING:
    case WS_BINARY:
        return read_text(ir, type, vector);
    case WS_ARRAY:
    case WS_MAP:
        return read_collections(ir, type, vector, first);
    case WS_STRUCT:
        return read_struct(ir, type, vector, first);
    default:
        if (type_is_wide_decimal(type))
            return read_wide_decimals(ir, type, vector, first);
        return lanes_from_bits(ir, type, read_data(ir, vector_element_type(ir, type), vector, 0));
    }
}

static Lanes read_narrowed(Ir *ir, const ws_type *type, LLVMValueRef vector, int element_size) {
    return lanes_from_bits(ir, type,
                           read_data(ir, ir_integer_type(ir, 8 * element_size), vector, 0));
}

Lanes vector_emit_read(Ir *ir, const ws_type *type, LLVMValueRef vector, LLVMValueRef first,
                       const StoredColumn *stored) {
    if (type->kind == WS_VOID)
        return lanes_null(ir, type);
    Mask nulls = stored->properties.has_no_nulls
                     ? mask_constant(ir, false)
                     : mask_not(ir, bitmap_read(ir, vector, BITMAP_VALIDITY));
    Lanes value = stored->element_size ? read_narrowed(ir, type, vector, stored->element_size)
                                       : read_values(ir, type, vector, first);
    value = lanes_or_null(ir, value, nulls);
    return type_is_text(type) && !stored->properties.is_padded
               ? lanes_padded(ir, value, load_text_end(ir, vector))
               : value;
}
