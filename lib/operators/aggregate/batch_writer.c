/* Emits code that appends the active lanes to a batch's columns, and passes a full batch to C. */
#include "operators/aggregate/batch_writer.h"

#include "ir/builder/codegen_state.h"
#include "ir/stage/properties.h"
#include "operators/rows/keys.h"

/* Operands */

Operand operand_emit(Ir *ir, const Expr *expr) {
    DictionaryCodes coded = ir_emit_codes(ir, expr);
    if (coded.dictionary)
        return (Operand){coded.codes,
                         {.has_no_nulls = mask_is_none(coded.codes.nulls),
                          .is_padded = true,
                          .is_persistent = true,
                          .dictionary = coded.dictionary}};
    Lanes value = lanes_materialize(ir, ir_emit(ir, expr));
    Operand operand = {value, lanes_get_properties(value)};
    operand.properties.is_persistent = ir_is_persistent(ir, expr);
    return operand;
}

Operand operand_normalize(Ir *ir, const Expr *expr, Operand operand) {
    if (!type_needs_normalizing(expr->type))
        return operand;
    Lanes value = lanes_normalize_key(ir, expr, operand.lanes);
    value.nulls = operand.lanes.nulls;
    return (Operand){value, lanes_get_properties(value)};
}

static bool has_transient_bytes(Operand operand) {
    return type_is_bytes(operand.lanes.type) && !operand.properties.is_persistent;
}

/* Columns */

BatchWriter batch_writer_open(Ir *ir, int table_index, Mask mask) {
    BatchWriter writer = {NEW(ir->cx, BatchLayout), mask};
    *writer.layout = (BatchLayout){table_index, NO_COLUMN};
    LLVMBasicBlockRef resume = ir_begin_hoist(ir);
    writer.variable = ir_variable(ir, ir_i64(ir, 0));
    ir_end_hoist(ir, resume);
    writer.next = ir_element(ir, ir->i64, ir->codegen->temporaries, ir_read(ir, writer.variable));
    return writer;
}

/* Narrow lanes are cheaper to compress than wide ones. */
static void append_lanes(Ir *ir, const BatchWriter *writer, int64_t column, LLVMValueRef lanes) {
    LLVMValueRef pointer = ir_offset(ir, writer->next, column);
    if (ir_element_type(lanes) == ir->i1)
        lanes = ir_resize(ir, lanes, ir->i32, false);
    if (ir_element_type(lanes) == ir->i64)
        ir_store_compressed(ir, lanes, writer->mask, pointer);
    else
        ir_store(ir, ir_resize(ir, ir_compress(ir, lanes, writer->mask), ir->i64, true), pointer);
    ir_split_basic_block(ir);
}

int64_t batch_writer_add_column(Ir *ir, BatchWriter *writer, LLVMValueRef lanes) {
    int64_t column = ir_temporary_offset(ir, sizeof(WordColumn));
    append_lanes(ir, writer, column, lanes);
    return column;
}

/* Keys */

void key_format_add_operand(Context *cx, KeyFormat *format, const ws_type *type, Operand operand) {
    LIST_ADD(cx, &format->fields, (KeyField){type, operand.properties});
}

static Int emit_code(Ir *ir, const KeyField *field, Lanes value) {
    Int code = int_constant(ir, 1);
    bool is_nullable = !field->properties.has_no_nulls;
    if (field->is_packed && field->type->kind != WS_VOID) {
        code = field->type->kind == WS_BOOLEAN ? int_from_mask(ir, value.truth) : value.integer;
        code = INT_BY(subtract, code, (int64_t)(field->code_base + is_nullable));
        code = INT_BY(add, code, is_nullable);
    }
    code = int_select(ir, value.nulls, int_constant(ir, 0), code);
    return int_shift_left(ir, code, field->code_shift);
}

void batch_writer_add_keys(Ir *ir, BatchWriter *writer, const KeyFormat *format,
                           const Operand *operands) {
    constexpr int64_t COLUMN_SIZE = sizeof(WordColumn);
    int64_t columns = writer->layout->key_columns =
        ir_temporary_offset(ir, format->word_count * COLUMN_SIZE);
    Int *packed_words = NEW_ARRAY(ir->cx, Int, format->packed_word_count);
    for (int i = 0; i < format->packed_word_count; i++)
        packed_words[i] = int_constant(ir, 0);
    for (int i = 0; i < format->fields.count; i++) {
        const KeyField *field = &format->fields.items[i];
        if (field->code_bit_count)
            packed_words[field->code_word_index] = int_add(ir, packed_words[field->code_word_index],
                                                           emit_code(ir, field, operands[i].lanes));
        if (field->is_packed)
            continue;
        FieldWords value = lanes_to_field(ir, operands[i].lanes, nullptr);
        for (int word = 0; word < type_get_word_count(field->type); word++)
            append_lanes(ir, writer, columns + (field->word_index + word) * COLUMN_SIZE,
                         value.words[word]);
    }
    for (int i = 0; i < format->packed_word_count; i++)
        append_lanes(ir, writer, columns + i * COLUMN_SIZE, packed_words[i].lanes);
    writer->has_transient_bytes |= format->has_transient_bytes;
}

/* Arguments */

static ArgumentInput add_argument(Ir *ir, BatchWriter *writer, const Expr *arg, Operand operand) {
    ArgumentInput input = {operand.properties.dictionary, {NO_COLUMN, NO_COLUMN}, NO_COLUMN};
    if (arg->kind == EXPR_LITERAL)
        return input;
    LLVMValueRef words[2];
    lanes_to_words(ir, operand.lanes, words);
    for (int i = 0; i < type_get_word_count(operand.lanes.type); i++)
        input.columns[i] = batch_writer_add_column(ir, writer, words[i]);
    if (!mask_is_none(operand.lanes.nulls))
        input.null_column = batch_writer_add_column(ir, writer, operand.lanes.nulls);
    writer->has_transient_bytes |= has_transient_bytes(operand);
    return input;
}

void batch_writer_add_update(Ir *ir, BatchWriter *writer, int accumulator, const Expr *call,
                             const Operand *args, Mask mask) {
    UpdateInput input = {
        accumulator, mask == writer->mask ? NO_COLUMN : batch_writer_add_column(ir, writer, mask),
        NEW_ARRAY(ir->cx, ArgumentInput, call->arg_count),
        ir_temporary_offset(ir, call->arg_count * (int64_t)sizeof(Value))};
    for (int i = 0; i < call->arg_count; i++)
        input.arguments[i] = add_argument(ir, writer, call->args[i], args[i]);
    LIST_ADD(ir->cx, &writer->layout->updates, input);
}

/* Handing batches over */

/* Time in C is not counted toward optimizing the stage, which would not reduce it. */
static void consume_untimed(Frame *frame, const BatchLayout *layout, int64_t row_count) {
    int timed_pass = frame_switch_timer(frame, NO_PASS);
    aggregate_consume_batch(frame, layout, row_count);
    frame_switch_timer(frame, timed_pass);
}

static void consume_batch_from(Ir *ir, const BatchWriter *writer, int64_t min_row_count,
                               bool is_rare) {
    LLVMValueRef count = ir_read(ir, writer->variable);
    MaskScope *is_full = ir_if(ir, IR(ICmp, LLVMIntSGE, count, ir_i64(ir, min_row_count)), is_rare);
    IR_COLD_CALL(ir, consume_untimed, ir->frame, ir_pointer(ir, writer->layout), count);
    ir_store(ir, ir_i64(ir, 0), writer->variable);
    ir_close(ir, is_full);
}

/* Transient bytes are valid only in this iteration. */
void batch_writer_commit(Ir *ir, const BatchWriter *writer) {
    ir_store(ir, IR(Add, ir_read(ir, writer->variable), mask_count(ir, writer->mask)),
             writer->variable);
    consume_batch_from(ir, writer, writer->has_transient_bytes ? 1 : BATCH_ROW_THRESHOLD,
                       !writer->has_transient_bytes);
}

void batch_writer_flush(Ir *ir, const BatchWriter *writer) {
    if (!writer->has_transient_bytes)
        consume_batch_from(ir, writer, 1, false);
}
