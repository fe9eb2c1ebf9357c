/* Emits the reads of range() and of UnsafeRows, and dispatches those of other stored columns. */
#include "ir/stage/source.h"

#include "ir/builder/codegen_state.h"
#include "ir/builder/frame.h"
#include "ir/stage/padding.h"
#include "ir/stage/properties.h"
#include "ir/stage/segment.h"
#include "ir/stage/vector_fields.h"
#include "row/nested.h"

static Int get_id_bounds(Ir *ir, const Plan *plan) {
    if (!ir->settings->range_analysis)
        return (Int){nullptr, INT64_MIN, INT64_MAX};
    int64_t last = range_id(plan, plan->range.count ? plan->range.count - 1 : 0);
    return (Int){nullptr, min64(plan->range.start, last), max64(plan->range.start, last)};
}

static void begin_range(Ir *ir, StageReader *source) {
    const Plan *plan = source->plan;
    bool is_narrow = int_within(get_id_bounds(ir, plan), INT32_MIN, INT32_MAX);
    LLVMTypeRef element = is_narrow ? ir->i32 : ir->i64;
    LLVMValueRef skipped = IR(Mul, ir->codegen->begin, ir_i64(ir, plan->range.step));
    LLVMValueRef first =
        ir_resize(ir, IR(Add, skipped, ir_i64(ir, plan->range.start)), element, true);
    LLVMValueRef lanes = ir_lane_numbers(ir, element);
    LLVMValueRef steps = IR(Mul, lanes, ir_like(ir, lanes, plan->range.step));
    source->next_id = ir_variable(ir, IR(Add, ir_splat(ir, first), steps));
}

static void enter_range(Ir *ir, StageReader *source) {
    const Plan *plan = source->plan;
    LLVMValueRef ids = source->ids = ir_read(ir, source->next_id);
    int64_t stride = (int64_t)((uint64_t)plan->range.step * (uint64_t)ir->width);
    ir_store(ir, IR(Add, ids, ir_like(ir, ids, stride)), source->next_id);
    Int bounds = get_id_bounds(ir, plan);
    Int id = int_assume(ir, int_from_lanes(ir, ids), bounds.min, bounds.max);
    if (plan->output.count)
        ir_define(ir, plan->output.items[0], lanes_integer(ir, TYPE(BIGINT), id));
}

#define INPUT(ir, type, member)                                                                    \
    ir_load(ir, type, IR_MEMBER(ir, IR_FRAME(ir, (ir)->pointer, input), SourceBatch, batch.member))

static Int row_addresses(Ir *ir, const StageReader *source) {
    LLVMBasicBlockRef resume = ir_begin_hoist(ir);
    LLVMValueRef data = ir_address(ir, INPUT(ir, ir->pointer, rows.data));
    LLVMValueRef offsets = INPUT(ir, ir->pointer, rows.offsets);
    LLVMValueRef row_size =
        ir_splat(ir, ir_resize(ir, INPUT(ir, ir->i32, rows.row_size), ir->i64, false));
    ir_end_hoist(ir, resume);

    /* Without offsets no lane is loaded, and with them the product is dropped. */
    Mask has_offsets = ir_splat(ir, IR(IsNotNull, offsets));
    LLVMValueRef listed = ir_masked_load(ir, ir->i32, ir_element(ir, ir->i32, offsets, source->row),
                                         mask_and(ir, ir_active(ir), has_offsets));
    LLVMValueRef rows = IR(Add, ir_splat(ir, source->row), ir_lane_numbers(ir, ir->i64));
    LLVMValueRef start =
        IR(Select, has_offsets, ir_resize(ir, listed, ir->i64, false), IR(Mul, rows, row_size));
    return int_from_lanes(ir, IR(Add, data, start));
}

/* Word `index` of each row's null bits and slots. Loading its neighbours with it and transposing
 * them costs little more, and common subexpression elimination shares that among the fields. */
static LLVMValueRef load_row_word(Ir *ir, StageReader *source, int64_t index) {
    if (ir->is_unoptimized) {
        LLVMValueRef rows = ir_load(ir, ir_lanes_type(ir, ir->i64), source->row_pointers);
        return ir_gather(ir, ir->i64, IR(Add, rows, ir_like(ir, rows, 8 * index)),
                         mask_constant(ir, true));
    }
    int64_t count = source->layout->schema->field_count;
    int64_t words = null_bits_size(count) / 8 + count;
    int tile = (int)min64(isa_register_bits(ir->isa) / 64, ir->width);
    while (tile > words)
        tile /= 2;
    int64_t first = min64(index / tile * tile, words - tile);
    LLVMValueRef *rows = NEW_ARRAY(ir->cx, LLVMValueRef, ir->width);
    for (int64_t lane = 0; lane < ir->width; lane++) {
        LLVMValueRef row = ir_load(ir, ir->pointer, ir_offset(ir, source->row_pointers, 8 * lane));
        rows[lane] =
            ir_load(ir, LLVMVectorType(ir->i64, (unsigned)tile), ir_offset(ir, row, 8 * first));
    }
    int indexes[MAX_WIDTH];
    for (int count_left = ir->width, stride = tile; count_left > 1; count_left /= 2) {
        /* Each round joins pairs of vectors, and halves the words that it keeps of each row. */
        int size = (int)LLVMGetVectorSize(LLVMTypeOf(rows[0]));
        int kept = stride > 1 ? stride / 2 : 1;
        int skip = stride > 1 ? (int)(index - first) & kept : 0;
        int result_size = stride > 1 ? size : 2 * size;
        for (int i = 0; i < result_size; i++)
            indexes[i] = i / kept * stride + skip + i % kept;
        for (int64_t i = 0; i < count_left / 2; i++)
            rows[i] = ir_shuffle(ir, rows[2 * i], rows[2 * i + 1], indexes, result_size);
        stride = kept;
    }
    return rows[0];
}

static void enter_rows(Ir *ir, StageReader *source) {
    source->row_addresses = row_addresses(ir, source);
    /* Lanes past the end read the first row of the iteration. */
    LLVMValueRef addresses = source->row_addresses.lanes;
    LLVMValueRef first = ir_splat(ir, IR(ExtractElement, addresses, ir_i32(ir, 0)));
    source->row_pointers = ir_store_temporary(ir, ir_select(ir, ir_active(ir), addresses, first));
}

static LLVMValueRef load_rows_end(Ir *ir) {
    LLVMBasicBlockRef resume = ir_begin_hoist(ir);
    LLVMValueRef data = INPUT(ir, ir->pointer, rows.data);
    LLVMValueRef end = ir_element(ir, ir->i8, data, INPUT(ir, ir->i64, rows.size));
    ir_end_hoist(ir, resume);
    return end;
}

static Lanes read_row_field(Ir *ir, StageReader *source, const ws_type *type, int ordinal) {
    Mask nulls =
        lanes_null_bit(ir, load_row_word(ir, source, ordinal / 64), int_constant(ir, ordinal));
    LLVMValueRef slot = load_row_word(
        ir, source, null_bits_size(source->layout->schema->field_count) / 8 + ordinal);
    return lanes_padded(ir, lanes_from_slot(ir, type, source->row_addresses, slot, nulls),
                        load_rows_end(ir));
}

void source_add_column(Ir *ir, StageReader *source, const Column *column, StoredColumn stored) {
    if (!ir->settings->range_analysis)
        stored.properties.has_bounds = false;
    hash_map_find_address(ir->cx, &source->stored, column)->value =
        context_copy(ir->cx, &stored, sizeof stored);
    source->has_dictionaries |= stored.properties.dictionary != nullptr;
}

const StoredColumn *source_find_column(const StageReader *source, const Column *column) {
    return source ? hash_map_get(&source->stored, column) : nullptr;
}

static StoredColumn describe_source_column(Ir *ir, const StageReader *source, int index) {
    if (source->plan->kind == PLAN_RANGE) {
        Int bounds = get_id_bounds(ir, source->plan);
        return (StoredColumn){
            STORAGE_RANGE, ORIGIN_SOURCE,
            .properties = {.has_bounds = true, .min = bounds.min, .max = bounds.max}};
    }
    const SourceLayout *layout = source->layout;
    SourceColumn column = layout->columns[index];
    if (column.is_always_null)
        return (StoredColumn){STORAGE_CONSTANT, .constant = value_null()};
    StorageKind kind = column.is_in_word_row       ? STORAGE_WORD_ROW
                       : layout->format == WS_ROWS ? STORAGE_UNSAFE_ROW
                                                   : STORAGE_VECTOR;
    return (StoredColumn){kind,         ORIGIN_SOURCE,       column.properties,
                          column.index, column.element_size, .row_layout = layout->row_layout};
}

void source_init(Ir *ir, StageReader *source) {
    for (int i = 0; i < source->plan->output.count; i++)
        source_add_column(ir, source, source->plan->output.items[i],
                          describe_source_column(ir, source, i));
}

static LLVMValueRef load_vector_pointer(Ir *ir, const StoredColumn *stored) {
    LLVMBasicBlockRef resume = ir_begin_hoist(ir);
    LLVMValueRef vector = vector_child_pointer(ir, INPUT(ir, ir->pointer, columns), stored->index);
    ir_end_hoist(ir, resume);
    return vector;
}

static bool is_read_in_place(const StageReader *source, const StoredColumn *stored) {
    return source->level == 0 &&
           (stored->kind == STORAGE_VECTOR || stored->kind == STORAGE_UNSAFE_ROW);
}

Lanes source_read(Ir *ir, StageReader *source, const Column *column) {
    const StoredColumn *stored = source_find_column(source, column);
    if (stored->kind == STORAGE_CONSTANT)
        return lanes_constant(ir, column->type, stored->constant);
    ColumnProperties properties = stored->properties;
    if (!is_read_in_place(source, stored) || properties.dictionary)
        return lanes_assume_properties(ir, gather_emit_read(ir, source, column->type, stored),
                                       properties);
    LLVMValueRef vector =
        stored->kind == STORAGE_VECTOR ? load_vector_pointer(ir, stored) : nullptr;
    Lanes value = vector ? vector_emit_read(ir, column->type, vector, source->row, stored)
                         : read_row_field(ir, source, column->type, stored->index);
    value = lanes_assume_properties(ir, value, properties);
    return properties.has_bounds || properties.is_ascii
               ? value
               : speculation_apply(ir, &source->speculated, column, value, vector);
}

Lanes source_read_codes(Ir *ir, StageReader *source, const StoredColumn *stored) {
    MaskScope *all_rows = scope_push(ir, ir->codegen->source->active, false);
    MaskScope *dependency = ir->codegen->dependency;
    Lanes codes =
        is_read_in_place(source, stored)
            ? vector_emit_read(ir, TYPE(INT), load_vector_pointer(ir, stored), source->row, stored)
            : gather_emit_codes(ir, source, stored);
    ir_close(ir, all_rows);
    ir->codegen->dependency = dependency;
    codes.integer =
        int_assume(ir, codes.integer, 0, max64(stored->properties.dictionary->count - 1, 0));
    return codes;
}

void source_begin(Ir *ir, StageReader *source) {
    source->ids = nullptr;
    if (source->level == 0 && source->plan->kind == PLAN_RANGE)
        begin_range(ir, source);
}

void source_enter(Ir *ir, StageReader *source, LLVMValueRef row) {
    source->row = row;
    ir->codegen->reader = source;
    if (source->level > 0)
        return;
    if (source->plan->kind == PLAN_RANGE)
        enter_range(ir, source);
    else if (source->layout->format == WS_ROWS)
        enter_rows(ir, source);
}
