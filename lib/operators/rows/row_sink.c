/* Emits the code that appends rows, spills them, and orders all threads' runs by morsel. */
#include "operators/rows/row_sink.h"

#include "exec/budget.h"
#include "exec/parallel.h"
#include "ir/builder/codegen_state.h"
#include "ir/builder/frame.h"
#include "ir/stage/properties.h"
#include "ir/values/serialization.h"
#include "operators/rows/keys.h"

#include <stdlib.h>

/* Spilling */

static void write_run(LocalRows *local, RowRun run) {
    RowWriter *writer = &local->writer;
    if (run.morsel_index > writer->morsel_index + 1)
        row_writer_flush(writer);
    writer->morsel_index = run.morsel_index;
    row_writer_add_run(writer, run);
}

void local_rows_spill(LocalRows *local) {
    RowContainer *container = local->current;
    const RowSink *sink = local->global->sink;
    local->global->is_spilled = true;
    RowRunList runs = row_container_get_runs(container);
    for (int i = 0; i < runs.count; i++)
        (sink->spill_run ? sink->spill_run : write_run)(local, runs.items[i]);
    int64_t morsel_index = container->open_run.morsel_index;
    context_destroy(container->cx);
    row_container_init(container, container->cx, container->word_count);
    row_container_set_morsel(container, morsel_index);
}

/* Once the sink has spilled, rows are written while they are still in the cache. */
static void make_room(LocalRows *local, int64_t row_count) {
    enum { CACHED_SIZE = 512 << 10 };
    RowContainer *container = local->current;
    const Execution *execution = local->global->execution;
    int64_t size = budget_get_size(container->cx);
    if (local->global->is_spilled ? size > min64(CACHED_SIZE, budget_get_buffer_size(execution))
                                  : budget_should_spill(execution, size, 0))
        local_rows_spill(local);
    if (container->end - container->next < row_count * container->word_count)
        row_container_add_page(container, row_count);
    local->checked_block = container->cx->blocks;
}

/* Generated code */

static LLVMValueRef load_container(Ir *ir, const RowEmitter *emitter) {
    return ir_load(ir, ir->pointer, IR_MEMBER(ir, emitter->local, LocalRows, current));
}

static LLVMValueRef load_arena(Ir *ir, LLVMValueRef container) {
    return ir_load(ir, ir->pointer, IR_MEMBER(ir, container, RowContainer, cx));
}

static void begin_rows(Ir *ir, SinkEmitter *base, ColumnGroup) {
    RowEmitter *emitter = (RowEmitter *)base;
    emitter->local = IR_FRAME(ir, ir->pointer, output);
    IR_CALL(ir, ir->no_value, row_container_set_morsel, load_container(ir, emitter),
            IR_FRAME(ir, ir->i64, morsel_index));
}

static bool has_byte_fields(const RowLayout *layout) {
    for (int i = 0; i < layout->fields.count; i++)
        if (type_is_bytes(layout->fields.items[i].type))
            return true;
    return false;
}

/* Memory is checked for each new page or block of bytes, before any field is evaluated. */
static void emit_room_check(Ir *ir, const RowEmitter *emitter, LLVMValueRef container) {
    const RowLayout *layout = &emitter->sink->layout;
    LLVMValueRef room = IR(Sub, ir_load(ir, ir->i64, IR_MEMBER(ir, container, RowContainer, end)),
                           ir_load(ir, ir->i64, IR_MEMBER(ir, container, RowContainer, next)));
    LLVMValueRef is_due =
        IR(ICmp, LLVMIntSLT, room, ir_i64(ir, 8 * (int64_t)layout->word_count * ir->width));
    if (has_byte_fields(layout)) {
        LLVMValueRef newest = IR_MEMBER(ir, load_arena(ir, container), Context, blocks);
        LLVMValueRef checked = IR_MEMBER(ir, emitter->local, LocalRows, checked_block);
        is_due =
            IR(Or, is_due,
               IR(ICmp, LLVMIntNE, ir_load(ir, ir->i64, newest), ir_load(ir, ir->i64, checked)));
    }
    MaskScope *due = ir_if(ir, is_due, true);
    IR_COLD_CALL(ir, make_room, emitter->local, ir_i64(ir, ir->width));
    ir_close(ir, due);
}

/* A whole register of rows is stored, of which only the active ones are kept. */
static void append_words(Ir *ir, LLVMValueRef container, LLVMValueRef *words, int word_count) {
    int64_t stride = 8 * (int64_t)word_count;
    Mask active = ir_active(ir);
    for (int i = 0; i < word_count && !mask_is_prefix(ir, active); i++)
        words[i] = ir_compress(ir, words[i], active);
    LLVMValueRef next_member = IR_MEMBER(ir, container, RowContainer, next);
    LLVMValueRef next = ir_load(ir, ir->pointer, next_member);
    store_transposed(ir, words, word_count, next, stride);
    ir_store(ir, ir_element(ir, ir->i8, next, IR(Mul, mask_count(ir, active), ir_i64(ir, stride))),
             next_member);
}

void row_sink_emit_append(Ir *ir, SinkEmitter *base, ColumnGroup) {
    const RowEmitter *emitter = (RowEmitter *)base;
    const RowSink *sink = emitter->sink;
    Program *program = ir->codegen->program;
    program->max_live_values = (int)max64(program->max_live_values, sink->fields.count);
    LLVMValueRef container = load_container(ir, emitter), arena = load_arena(ir, container);
    emit_room_check(ir, emitter, container);
    FieldWords *fields = NEW_ARRAY(ir->cx, FieldWords, sink->layout.fields.count);
    for (int i = 0; i < sink->layout.fields.count; i++) {
        fields[i] = i >= sink->fields.count
                        ? sink->emit_extra_field(ir, sink, i - sink->fields.count)
                    : i < sink->key_count ? ir_emit_key_field(ir, sink->fields.items[i], arena)
                                          : ir_emit_field(ir, sink->fields.items[i], arena);
        emitter->properties[i] = fields[i].properties;
        emitter->properties[i].is_persistent = true;
    }
    append_words(ir, container, ir_assemble_word_row(ir, &sink->layout, fields),
                 sink->layout.word_count);
}

SinkEmitter *row_sink_create_emitter(const void *state, Context *cx) {
    const RowSink *sink = state;
    RowEmitter emitter = {{.begin = begin_rows, .consume = row_sink_emit_append},
                          sink,
                          NEW_ARRAY(cx, ColumnProperties, sink->layout.fields.count)};
    return context_copy(cx, &emitter, sizeof emitter);
}

/* Threads */

void stored_rows_init(StoredRows *rows, const Sink *base, Execution *execution, Context *cx) {
    const RowSink *sink = (const RowSink *)base;
    *rows = (StoredRows){&sink->layout, .execution = execution, .cx = cx, .sink = sink};
    context_defer(cx, spilled_rows_free, &rows->spilled);
}

void *stored_rows_create(const Sink *base, Execution *execution, Context *cx) {
    StoredRows *rows = NEW(cx, StoredRows);
    stored_rows_init(rows, base, execution, cx);
    return rows;
}

RowContainer *local_rows_create_container(const LocalRows *local) {
    RowContainer *container = context_aligned(local->memory, sizeof *container);
    row_container_init(container, budget_create_context(local->global->execution, local->memory),
                       local->global->layout->word_count);
    return container;
}

void local_rows_init(LocalRows *local, StoredRows *global, Context *memory) {
    enum { BLOCKS_PER_SOURCE = 8 };
    int64_t block_size =
        budget_choose_block_size(budget_get_source_size(global->execution), BLOCKS_PER_SOURCE);
    *local = (LocalRows){
        .global = global, .memory = memory, .writer = {&local->format, memory, block_size}};
    local->current = local_rows_create_container(local);
}

static void *create_local(void *global, Context *memory) {
    LocalRows *local = context_aligned(memory, sizeof *local);
    local_rows_init(local, global, memory);
    return local;
}

/* `properties` may be NULL, for none so far. */
static ColumnProperties *merge_properties(Context *cx, ColumnProperties *properties,
                                          const ColumnProperties *added, int count) {
    for (int i = 0; properties && i < count; i++)
        properties[i] = column_properties_merge(properties[i], added[i]);
    return properties ? properties : context_copy(cx, added, (size_t)count * sizeof *added);
}

void local_rows_attach(void *state, const SinkEmitter *emitter, Frame *frame) {
    LocalRows *local = frame->output = state;
    const RowLayout *layout = local->global->layout;
    local->properties =
        merge_properties(local->memory, local->properties,
                         ((const RowEmitter *)emitter)->properties, layout->fields.count);
    local->format = spill_format_create(local->memory, &local->global->execution->spill_file,
                                        layout, local->properties);
}

/* Finalizing */

/* The rank keeps the runs of one morsel in order. */
typedef struct RankedRun {
    RowRun run;
    int rank;
} RankedRun;

static int compare_runs(const void *left, const void *right) {
    const RankedRun *a = left, *b = right;
    if (a->run.morsel_index != b->run.morsel_index)
        return a->run.morsel_index < b->run.morsel_index ? -1 : 1;
    return a->rank - b->rank;
}

static void collect_runs(StoredRows *rows) {
    LIST(RankedRun) ranked = {};
    for (int i = 0; i < rows->containers.count; i++) {
        RowRunList runs = row_container_get_runs(rows->containers.items[i]);
        for (int j = 0; j < runs.count; j++)
            LIST_ADD(rows->cx, &ranked, (RankedRun){runs.items[j], j});
    }
    if (ranked.count)
        qsort(ranked.items, (size_t)ranked.count, sizeof *ranked.items, compare_runs);
    for (int i = 0; i < ranked.count; i++) {
        LIST_ADD(rows->cx, &rows->runs, ranked.items[i].run);
        rows->count += ranked.items[i].run.count;
    }
}

static bool can_finish_in_memory(const StoredRows *rows) {
    int64_t size = 0;
    for (int i = 0; i < rows->containers.count; i++)
        size += budget_get_size(rows->containers.items[i]->cx);
    return !rows->is_spilled &&
           (!rows->count ||
            budget_can_finalize(rows->execution, size, rows->count * rows->sink->finish_row_size));
}

static void spill_remaining_rows(void *locals, Context *cx, int64_t index) {
    LocalRows *local = ((void *const *)locals)[index];
    local->memory->parent = cx;
    local_rows_spill(local);
    row_writer_flush(&local->writer);
    local->memory->parent = local->global->cx;
}

/* Each thread's blocks are in the order of their morsels already. */
static void collect_blocks(StoredRows *rows, LocalRows *const *locals, int local_count) {
    for (;;) {
        SpilledRows *earliest = nullptr;
        for (int i = 0; i < local_count; i++) {
            SpilledRows *blocks = &locals[i]->writer.rows;
            if (blocks->first &&
                (!earliest || blocks->first->morsel_index < earliest->first->morsel_index))
                earliest = blocks;
        }
        if (!earliest)
            return;
        spilled_rows_add_block(&rows->spilled, spilled_rows_take_block(earliest));
    }
}

static void spill_all_rows(StoredRows *rows, void *const *locals, int local_count) {
    parallel_for(rows->execution, rows->cx, local_count, spill_remaining_rows, (void *)locals);
    collect_blocks(rows, (LocalRows *const *)locals, local_count);
    rows->count = rows->spilled.row_count;
    rows->runs.count = rows->containers.count = 0;
    for (int i = 0; i < rows->layout->fields.count; i++)
        rows->properties[i] = spilled_column_describe(rows->properties[i]);
    for (int i = 0; i < local_count && !rows->sink->spill_run; i++)
        context_destroy(((LocalRows *)locals[i])->memory);
}

void stored_rows_finalize(void *global, void *const *locals, int local_count) {
    StoredRows *rows = global;
    int field_count = rows->layout->fields.count;
    for (int i = 0; i < local_count; i++) {
        const LocalRows *local = locals[i];
        LIST_ADD(rows->cx, &rows->containers, local->current);
        rows->properties =
            merge_properties(rows->cx, rows->properties, local->properties, field_count);
    }
    if (!local_count)
        rows->properties = NEW_ARRAY(rows->cx, ColumnProperties, field_count);
    collect_runs(rows);
    if (!can_finish_in_memory(rows))
        spill_all_rows(rows, locals, local_count);
    rows->is_spilled = rows->is_spilled && (rows->count || rows->sink->spill_run);
    if (rows->is_spilled)
        rows->format = spill_format_create(rows->cx, &rows->execution->spill_file, rows->layout,
                                           rows->properties);
    if (rows->sink->finish)
        rows->finished = rows->sink->finish(rows);
}

/* Planning, and the result */

int row_sink_add_column(RowSink *sink, Context *cx, const Column *column) {
    for (int i = 0; i < sink->key_count && !type_needs_normalizing(column->type); i++)
        if (sink->fields.items[i] == column->reference)
            return i;
    LIST_ADD(cx, &sink->fields, column->reference);
    return sink->fields.count - 1;
}

void row_sink_init(RowSink *sink, Context *cx) {
    static const SinkMethods methods = {row_sink_create_emitter, stored_rows_create, create_local,
                                        local_rows_attach, .finalize = stored_rows_finalize};
    int count = sink->fields.count + sink->extra_field_count;
    const ws_type **types = NEW_ARRAY(cx, const ws_type *, count);
    for (int i = 0; i < count; i++)
        types[i] = i < sink->fields.count ? sink->fields.items[i]->type : TYPE(BIGINT);
    sink->base.methods = &methods;
    sink->layout = row_layout_create(cx, types, count);
}

void stored_rows_release(StoredRows *rows) {
    for (int i = 0; i < rows->containers.count; i++)
        row_container_clear(rows->containers.items[i]);
    rows->runs.count = 0;
    spilled_rows_free(&rows->spilled);
}

RowRunList stored_rows_split_runs(Context *cx, const StoredRows *rows, int64_t max_count) {
    RowRunList runs = {};
    int64_t rows_before = 0;
    for (const RowRun *run = rows->runs.items; run < rows->runs.items + rows->runs.count; run++) {
        for (int64_t first = 0; first < run->count; first += max_count)
            LIST_ADD(cx, &runs,
                     (RowRun){run->rows + first * rows->layout->word_count,
                              min64(run->count - first, max_count),
                              .rows_before = rows_before + first});
        rows_before += run->count;
    }
    return runs;
}
