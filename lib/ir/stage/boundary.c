/* Emits the end of a segment's loop, which buffers row indexes and computed columns. */
#include "ir/stage/boundary.h"

#include "ir/builder/codegen_state.h"
#include "ir/stage/word_write.h"

typedef struct BufferedColumn {
    const Column *column;
    StoredColumn stored;
} BufferedColumn;

struct Boundary {
    StageCodegen *stage;
    LLVMValueRef segment;
    LLVMValueRef count_variable, position;
    bool keeps_every_row;
    Walk visited;
    LIST(BufferedColumn) columns;
};

static LLVMValueRef load_next_segment(const StageCodegen *stage) {
    Ir *ir = stage->ir;
    LLVMBasicBlockRef resume = ir_begin_hoist(ir);
    LLVMValueRef segment = ir_offset(ir, IR_FRAME(ir, ir->pointer, segments),
                                     stage->source.level * (int64_t)sizeof(Segment));
    ir_end_hoist(ir, resume);
    return segment;
}

LLVMValueRef boundary_get_arena(const StageCodegen *stage) {
    return IR_MEMBER(stage->ir, load_next_segment(stage), Segment, buffered_bytes);
}

int64_t boundary_add_array(Boundary *boundary, LLVMValueRef lanes) {
    Ir *ir = boundary->stage->ir;
    LLVMTypeRef element = ir_element_type(lanes);
    int64_t size = LLVMGetIntTypeWidth(element) / 8;
    int64_t offset = ir_array_offset(ir, size * (CHUNK_ROWS + MAX_WIDTH));
    LLVMValueRef destination = ir_offset(
        ir, ir_element(ir, element, ir->codegen->temporaries, boundary->position), offset);
    if (boundary->keeps_every_row)
        ir_store(ir, lanes, destination);
    else
        ir_store_compressed(ir, lanes, ir_active(ir), destination);
    return offset;
}

static void buffer_column(Boundary *boundary, const Column *column) {
    Ir *ir = boundary->stage->ir;
    FieldWords field = ir_emit_field(ir, column->reference, boundary_get_arena(boundary->stage));
    StoredColumn stored = {STORAGE_BUFFER, get_position_origin(boundary->stage->source.level + 1),
                           field.properties};
    for (int i = 0; i < 2 && field.words[i]; i++)
        stored.buffer_offsets[i] = boundary_add_array(boundary, field.words[i]);
    if (!field.properties.has_no_nulls)
        stored.buffer_offsets[2] =
            boundary_add_array(boundary, ir_resize(ir, field.nulls, ir->i64, false));
    LIST_ADD(ir->cx, &boundary->columns, (BufferedColumn){column, stored});
}

/* A column that has not been computed yet stays lazy, so its own inputs are buffered instead. */
static void buffer_computed_columns(Boundary *boundary, const Expr *expr) {
    if (!walk_add(&boundary->visited, expr))
        return;
    for (int i = 0; i < expr->arg_count; i++)
        buffer_computed_columns(boundary, expr->args[i]);
    if (expr->kind != EXPR_COLUMN || source_find_column(&boundary->stage->source, expr->column))
        return;
    const Expr *definition = expr->column->definition;
    bool is_trivial = definition && (definition->kind == EXPR_COLUMN || definition->is_constant);
    if (!is_trivial && ir_is_computed(boundary->stage->ir, expr))
        buffer_column(boundary, expr->column);
    else if (definition)
        buffer_computed_columns(boundary, definition);
}

/* A generator makes any number of rows, so the buffer may fill in the middle of the loop. */
static void flush_if_full(Boundary *boundary) {
    Ir *ir = boundary->stage->ir;
    LLVMValueRef count = ir_read(ir, boundary->count_variable);
    LLVMValueRef is_replaying =
        IR(ICmp, LLVMIntEQ, IR_FRAME(ir, ir->i64, lanes_per_iteration), ir_i64(ir, 1));
    LLVMValueRef is_full = IR(ICmp, LLVMIntSGT, count, ir_i64(ir, CHUNK_ROWS - ir->width));
    MaskScope *full = ir_if(ir, IR(Or, is_full, is_replaying), true);
    IR_COLD_CALL(ir, segment_flush, ir->frame, ir_i64(ir, boundary->stage->source.level + 1));
    ir_store(ir, ir_i64(ir, 0), boundary->count_variable);
    ir_close(ir, full);
}

Boundary *boundary_begin(StageCodegen *stage, ColumnList columns) {
    Ir *ir = stage->ir;
    Boundary *boundary = NEW(ir->cx, Boundary);
    *boundary = (Boundary){.stage = stage,
                           .keeps_every_row =
                               mask_is_prefix(ir, ir_active(ir)) && !ir->codegen->scope->remapped,
                           .visited = {.cx = ir->cx}};
    LLVMBasicBlockRef resume = ir_begin_hoist(ir);
    boundary->segment = load_next_segment(stage);
    boundary->count_variable = ir_variable(ir, ir_load(ir, ir->i64, boundary->segment));
    ir_end_hoist(ir, resume);
    boundary->position = ir_read(ir, boundary->count_variable);
    for (int i = 0; i < columns.count; i++)
        buffer_computed_columns(boundary, columns.items[i]->reference);
    return boundary;
}

/* For each lane, the lane of the loop's input that it comes from. */
static LLVMValueRef emit_input_lanes(Ir *ir, const MaskScope *remapped) {
    if (!remapped)
        return ir_lane_numbers(ir, ir->i32);
    return ir_permute(ir, emit_input_lanes(ir, remapped->parent->remapped), remapped->parents);
}

static LLVMValueRef emit_row_indexes(Ir *ir, int level) {
    LLVMValueRef first = IR(Add, ir->codegen->begin, ir->codegen->rows_done);
    if (level == 0) {
        LLVMBasicBlockRef resume = ir_begin_hoist(ir);
        LLVMValueRef chunk_begin = IR_FRAME(ir, ir->i64, chunk_begin);
        ir_end_hoist(ir, resume);
        first = IR(Sub, first, chunk_begin);
    }
    return IR(Add, ir_splat(ir, IR(Trunc, first, ir->i32)),
              emit_input_lanes(ir, ir->codegen->scope->remapped));
}

void boundary_end(Boundary *boundary, SegmentHandler *handler, const void *argument) {
    StageCodegen *stage = boundary->stage;
    Ir *ir = stage->ir;
    Program *program = ir->codegen->program;
    SegmentSite site = {handler, argument, .keeps_every_row = boundary->keeps_every_row};
    if (!site.keeps_every_row)
        site.row_indexes = boundary_add_array(boundary, emit_row_indexes(ir, stage->source.level));
    LLVMValueRef count = IR(Add, boundary->position, mask_count(ir, ir_active(ir)));
    ir_store(ir, count, boundary->count_variable);
    ir_store(ir, count, boundary->segment);
    if (ir->codegen->scope->remapped)
        flush_if_full(boundary);
    stage_end_loop(stage);

    LIST_ADD(ir->cx, &program->segments, site);
    stage->source.level++;
    while (program->last_load_levels.count <= get_match_origin(stage->source.level))
        LIST_ADD(ir->cx, &program->last_load_levels, 0);
    for (int i = 0; i < boundary->columns.count; i++)
        source_add_column(ir, &stage->source, boundary->columns.items[i].column,
                          boundary->columns.items[i].stored);
}
