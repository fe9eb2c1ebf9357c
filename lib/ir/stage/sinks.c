/* The sinks that fill batches: column vectors, UnsafeRows and text. */
#include "ir/builder/codegen_state.h"
#include "ir/builder/frame.h"
#include "ir/stage/bitmap.h"
#include "ir/stage/stage.h"
#include "ir/stage/vector_fields.h"
#include "ir/stage/vector_write.h"
#include "ir/values/serialization.h"
#include "row/nested.h"

enum { COLUMNS_PER_PASS = 8, FIELDS_PER_PASS = 64 /* so that a pass owns a word of null bits */ };

typedef struct BatchSink BatchSink;
typedef void Append(Ir *ir, BatchSink *sink, ColumnGroup group, Selection selection);

struct BatchSink {
    SinkEmitter base;
    Append *append;
    const ws_type *schema;    /* of rows */
    int64_t elements_per_row; /* elements of the output vector */
    LLVMValueRef output, first, count;
    bool takes_every_row; /* then `count`, a variable, stays at `first` */
};

static Lanes emit_column(Ir *ir, ColumnGroup group, int index) {
    return ir_emit(ir, group.all->items[group.first + index]->reference);
}

static void begin_batch(Ir *ir, SinkEmitter *base, ColumnGroup) {
    BatchSink *sink = (BatchSink *)base;
    LLVMBasicBlockRef resume = ir_begin_hoist(ir);
    if (ir->codegen->program->is_expanding)
        IR_COLD_CALL(ir, frame_make_room, ir->frame, ir->codegen->row_count);
    sink->output = IR_FRAME(ir, ir->pointer, output);
    sink->first = IR_FRAME(ir, ir->i64, count);
    ir_end_hoist(ir, resume);
    sink->count = ir_variable(ir, sink->first);
    sink->takes_every_row = false;
}

static void publish_count(Ir *ir, LLVMValueRef count) {
    ir_store(ir, count, IR_MEMBER(ir, ir->frame, Frame, count));
}

/* After a generator, the number of rows is not known before the loop. */
static void emit_make_room(Ir *ir, const BatchSink *sink, LLVMValueRef row_count) {
    LLVMValueRef needed = IR(Add, ir_read(ir, sink->count), row_count);
    MaskScope *full =
        ir_if(ir, IR(ICmp, LLVMIntSGT, needed, IR_FRAME(ir, ir->i64, row_capacity)), true);
    IR_COLD_CALL(ir, frame_make_room, ir->frame, row_count);
    ir_store(ir, IR_FRAME(ir, ir->i64, count), sink->count);
    ir_close(ir, full);
}

static void consume_batch(Ir *ir, SinkEmitter *base, ColumnGroup group) {
    BatchSink *sink = (BatchSink *)base;
    CodegenState *codegen = ir->codegen;
    Mask active = ir_active(ir);
    bool is_generated = codegen->scope->remapped;
    Selection selection = {.mask = active,
                           .is_prefix = mask_is_prefix(ir, active),
                           .start = is_generated ? nullptr : sink->first};
    if (selection.is_prefix && !is_generated) {
        selection.count = codegen->source_count;
        selection.position = IR(Add, sink->first, codegen->rows_done);
        sink->append(ir, sink, group, selection);
        sink->takes_every_row = true;
        return;
    }
    selection.count = mask_count(ir, active);
    if (is_generated)
        emit_make_room(ir, sink, selection.count);
    selection.position = ir_read(ir, sink->count);
    LLVMValueRef count = IR(Add, selection.position, selection.count);
    sink->append(ir, sink, group, selection);
    ir_store(ir, count, sink->count);
    /* The rows that a source row generated before its error are delivered too. */
    if (is_generated)
        publish_count(ir, count);
}

static LLVMValueRef emit_final_count(Ir *ir, const BatchSink *sink) {
    return sink->takes_every_row ? IR(Add, sink->first, ir->codegen->row_count)
                                 : ir_read(ir, sink->count);
}

static void end_batch(Ir *ir, SinkEmitter *base, ColumnGroup) {
    enum { SPARSE_RATIO = 32 };
    BatchSink *sink = (BatchSink *)base;
    LLVMValueRef count = emit_final_count(ir, sink);
    publish_count(ir, count);
    if (sink->takes_every_row)
        return;
    LLVMValueRef scaled = IR(Mul, IR(Sub, count, sink->first), ir_i64(ir, SPARSE_RATIO));
    LLVMValueRef is_sparse = IR(ICmp, LLVMIntSLT, scaled, ir->codegen->row_count);
    ir_store(ir, ir_resize(ir, is_sparse, ir->i64, false),
             IR_MEMBER(ir, ir->frame, Frame, is_sparse));
}

static BatchSink *create_sink(Context *cx, Append *append, int group_size) {
    BatchSink *sink = NEW(cx, BatchSink);
    *sink = (BatchSink){
        .base = {begin_batch, end_batch, consume_batch, group_size, .reports_sparsity = true},
        .append = append,
        .elements_per_row = 1};
    return sink;
}

/* Columns and text */

static void append_columns(Ir *ir, BatchSink *sink, ColumnGroup group, Selection selection) {
    for (int i = 0; i < group.count; i++)
        emit_append(ir, vector_child_pointer(ir, sink->output, group.first + i),
                    emit_column(ir, group, i), selection);
}

static void end_columns(Ir *ir, SinkEmitter *base, ColumnGroup group) {
    BatchSink *sink = (BatchSink *)base;
    end_batch(ir, base, group);
    LLVMValueRef count = emit_final_count(ir, sink);
    bitmap_flush(ir, sink->first, IR(Sub, count, sink->first));
    for (int i = group.first; i < group.first + group.count; i++)
        emit_set_length(ir, vector_child_pointer(ir, sink->output, i), group.all->items[i]->type,
                        count);
}

SinkEmitter *sink_for_columns(Context *cx) {
    BatchSink *sink = create_sink(cx, append_columns, COLUMNS_PER_PASS);
    sink->base.end = end_columns;
    return &sink->base;
}

static void append_text(Ir *ir, BatchSink *sink, ColumnGroup group, Selection selection) {
    emit_append_bytes(ir, sink->output, emit_column(ir, group, 0), selection);
}

SinkEmitter *sink_for_text(Context *cx) {
    return &create_sink(cx, append_text, 0)->base;
}

/* Rows */

int64_t fixed_row_size(const ws_type *schema) {
    for (int i = 0; i < schema->field_count; i++)
        if (!type_is_inline(type_child(schema, i)))
            return 0;
    return struct_fixed_size(schema);
}

static void append_varying_rows(Ir *ir, BatchSink *sink, ColumnGroup group, Selection selection) {
    Program *program = ir->codegen->program;
    program->max_live_values = (int)max64(program->max_live_values, group.count);
    Lanes *fields = NEW_ARRAY(ir->cx, Lanes, group.count);
    for (int i = 0; i < group.count; i++)
        fields[i] = emit_column(ir, group, i);
    emit_append_bytes(ir, sink->output, lanes_from_parts(ir, sink->schema, fields, group.count),
                      selection);
}

static LLVMValueRef emit_null_word(Ir *ir, const Lanes *fields, int count, int first,
                                   Selection selection) {
    return ir_compress(ir, serialize_null_word(ir, fields + first, (int)min64(count - first, 64)),
                       selection.mask);
}

/* A pass stores a run of each row's words. That of the first starts with all the null bits, so a
 * later pass stores its own word of them only if it can hold any. */
static void append_fixed_rows(Ir *ir, BatchSink *sink, ColumnGroup group, Selection selection) {
    int64_t stride = 8 * sink->elements_per_row;
    LLVMValueRef data = VECTOR_LOAD(ir, sink->output, ir->pointer, data);
    LLVMValueRef rows =
        ir_element(ir, ir->i8, data, IR(Mul, selection.position, ir_i64(ir, stride)));
    int null_words = (int)(null_bits_size(group.all->count) / 8);
    int leading = group.first == 0 ? null_words : 0;
    int count = leading + group.count;
    LLVMValueRef *words = NEW_ARRAY(ir->cx, LLVMValueRef, count);
    LLVMValueRef memory =
        count > MAX_WORDS_IN_REGISTERS ? ir_temporary(ir, 8 * (int64_t)count * ir->width) : nullptr;
    Lanes *fields = NEW_ARRAY(ir->cx, Lanes, group.count);
    for (int i = 0; i < group.count; i++) {
        fields[i] = emit_column(ir, group, i);
        words[leading + i] = ir_compress(ir, serialize_slot(ir, fields[i]), selection.mask);
        if (memory)
            store_temporary_word(ir, memory, leading + i, words[leading + i]);
    }
    for (int i = 0; i < leading; i++) {
        words[i] = 64 * i < group.count ? emit_null_word(ir, fields, group.count, 64 * i, selection)
                                        : ir_splat(ir, ir_i64(ir, 0));
        if (memory)
            store_temporary_word(ir, memory, i, words[i]);
    }
    LLVMValueRef start = ir_offset(ir, rows, 8 * (int64_t)(null_words + group.first - leading));
    if (memory)
        copy_temporary_words(ir, memory, count, start, stride);
    else
        store_transposed(ir, words, count, start, stride);
    LLVMValueRef own_nulls =
        group.first ? emit_null_word(ir, fields, group.count, 0, selection) : nullptr;
    if (own_nulls && !LLVMIsNull(own_nulls))
        store_transposed(ir, &own_nulls, 1, ir_offset(ir, rows, group.first / 8), stride);
}

SinkEmitter *sink_for_rows(Context *cx, const ws_type *schema) {
    int64_t size = fixed_row_size(schema);
    BatchSink *sink = size ? create_sink(cx, append_fixed_rows, FIELDS_PER_PASS)
                           : create_sink(cx, append_varying_rows, 0);
    sink->schema = schema;
    sink->elements_per_row = size ? size / 8 : 1;
    return &sink->base;
}
