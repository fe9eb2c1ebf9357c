/* Emits an aggregation's keys, its DISTINCT sets, and the update of each accumulator. */
#include "operators/aggregate/codegen.h"

#include "functions/aggregate/aggregate.h"
#include "ir/builder/codegen_state.h"
#include "ir/stage/source.h"
#include "ir/values/serialization.h"
#include "operators/aggregate/batch_writer.h"

typedef struct AggregateEmitter {
    SinkEmitter base;
    const AggregateSink *sink;
    GroupFormat *format;
    Operand *keys;
    BatchWriter *group_writer; /* NULL if there are no keys */
    LIST(BatchWriter *) writers;
    LLVMValueRef **registers; /* by accumulator: a variable for each word, or NULL */
} AggregateEmitter;

/* A call's arguments in this iteration. */
typedef struct Arguments {
    Operand *operands;
    Lanes *lanes;
    Mask mask; /* active, passing the filter, and not NULL */
} Arguments;

static Arguments emit_arguments(Ir *ir, const Expr *call) {
    Arguments args = {NEW_ARRAY(ir->cx, Operand, call->arg_count),
                      NEW_ARRAY(ir->cx, Lanes, call->arg_count)};
    MaskScope *filtered = ir_restrict_mask(
        ir, call->filter ? lanes_true(ir, ir_emit(ir, call->filter)) : mask_constant(ir, true));
    args.mask = ir_active(ir);
    for (int i = 0; i < call->arg_count; i++) {
        Operand *operand = &args.operands[i];
        *operand = operand_emit(ir, call->args[i]);
        if (call->function->nulls != NULLS_PASSED) {
            args.mask = mask_and_not(ir, args.mask, operand->lanes.nulls);
            operand->lanes.nulls = mask_constant(ir, false);
            operand->properties.has_no_nulls = true;
        }
        args.lanes[i] = operand->lanes;
    }
    ir_close(ir, filtered);
    return args;
}

static BatchWriter *open_writer(Ir *ir, AggregateEmitter *emitter, int table_index, Mask mask) {
    BatchWriter *writer = NEW(ir->cx, BatchWriter);
    *writer = batch_writer_open(ir, table_index, mask);
    LIST_ADD(ir->cx, &emitter->writers, writer);
    return writer;
}

/* Keys */

static void emit_keys(Ir *ir, AggregateEmitter *emitter) {
    ExprList keys = emitter->sink->plan->aggregate.keys;
    KeyFormat *format = &emitter->format->keys[GROUP_TABLE];
    emitter->keys = NEW_ARRAY(ir->cx, Operand, keys.count);
    for (int i = 0; i < keys.count; i++) {
        const Expr *key = keys.items[i];
        if (key->is_volatile)
            ir_emit_key(ir, key);
        emitter->keys[i] = operand_normalize(ir, key, operand_emit(ir, key));
        key_format_add_operand(ir->cx, format, key->type, emitter->keys[i]);
    }
    key_format_finish(format);
    if (!keys.count)
        return;
    emitter->group_writer = open_writer(ir, emitter, GROUP_TABLE, ir_active(ir));
    batch_writer_add_keys(ir, emitter->group_writer, format, emitter->keys);
}

static void emit_set(Ir *ir, AggregateEmitter *emitter, int table_index) {
    const TablePlan *set = &emitter->sink->tables.items[table_index];
    int key_count = emitter->sink->plan->aggregate.keys.count;
    KeyFormat *format = &emitter->format->keys[table_index];
    Arguments args = emit_arguments(ir, set->call);
    Operand *operands = NEW_ARRAY(ir->cx, Operand, set->key_layout.fields.count);
    MaskScope *present = ir_restrict_mask(ir, args.mask);
    for (int i = 0; i < set->key_layout.fields.count; i++) {
        int arg = i - key_count;
        operands[i] = arg < 0 ? emitter->keys[i]
                              : operand_normalize(ir, set->call->args[arg], args.operands[arg]);
        key_format_add_operand(ir->cx, format, set->key_layout.fields.items[i].type, operands[i]);
    }
    ir_close(ir, present);
    key_format_finish(format);
    BatchWriter *writer = open_writer(ir, emitter, table_index, args.mask);
    batch_writer_add_keys(ir, writer, format, operands);
    batch_writer_commit(ir, writer);
}

/* States in registers */

static void step_registers(Ir *ir, AggregateEmitter *emitter, int accumulator,
                           const AggregateInput *inputs, Mask mask) {
    int word_count = emitter->format->states[accumulator].word_count;
    LLVMValueRef *registers = emitter->registers[accumulator] =
        NEW_ARRAY(ir->cx, LLVMValueRef, word_count);
    LLVMBasicBlockRef resume = ir_begin_hoist(ir);
    for (int i = 0; i < word_count; i++)
        registers[i] = ir_variable(ir, LLVMConstNull(LLVMTypeOf(inputs->items[0])));
    ir_end_hoist(ir, resume);
    LLVMValueRef *state = NEW_ARRAY(ir->cx, LLVMValueRef, word_count);
    for (int i = 0; i < word_count; i++)
        state[i] = ir_read(ir, registers[i]);
    emitter->sink->accumulators.items[accumulator].aggregate->step(ir, state, inputs);
    for (int i = 0; i < word_count; i++)
        ir_store(ir, ir_select(ir, mask, state[i], ir_read(ir, registers[i])), registers[i]);
}

static void flush_registers(Ir *ir, const AggregateEmitter *emitter, int accumulator) {
    int word_count = emitter->format->states[accumulator].word_count;
    LLVMValueRef *words = NEW_ARRAY(ir->cx, LLVMValueRef, word_count);
    for (int i = 0; i < word_count; i++)
        words[i] = ir_bitcast(ir, ir_read(ir, emitter->registers[accumulator][i]), ir->i64);
    LLVMValueRef states = ir_temporary(ir, 8 * (int64_t)word_count * ir->width);
    store_transposed(ir, words, word_count, states, 8 * (int64_t)word_count);
    IR_CALL(ir, ir->no_value, aggregate_merge_lanes, IR_FRAME(ir, ir->pointer, output),
            ir_i64(ir, accumulator), states, ir_i64(ir, ir->width));
}

/* States in tables */

static void add_fold(Ir *ir, AggregateEmitter *emitter, int accumulator,
                     const AggregateInput *inputs, Mask mask) {
    BatchWriter *writer = emitter->group_writer;
    FoldInput input = {emitter->sink->accumulators.items[accumulator].aggregate->fold,
                       emitter->format->states[accumulator],
                       {NO_COLUMN, NO_COLUMN}};
    for (int i = 0; i < (input.state.word_count == 3 ? 2 : 1); i++) {
        LLVMValueRef words = ir_bitcast(ir, inputs->items[i], ir->i64);
        if (mask != writer->mask)
            words = ir_select(ir, mask, words, ir_like(ir, words, 0));
        input.columns[i] = batch_writer_add_column(ir, writer, words);
    }
    if (input.fold == FOLD_SUM && input.state.word_count == 1)
        LIST_ADD(ir->cx, &writer->layout->word_sums, input);
    else
        LIST_ADD(ir->cx, &writer->layout->other_folds, input);
}

static void add_update(Ir *ir, AggregateEmitter *emitter, int index, Arguments args) {
    const Accumulator *accumulator = &emitter->sink->accumulators.items[index];
    BatchWriter *writer = emitter->group_writer;
    if (!writer && accumulator->aggregate->deciding_lanes)
        args.mask = accumulator->aggregate->deciding_lanes(ir, accumulator->call, args.mask);
    if (!writer)
        writer = open_writer(ir, emitter, GROUP_TABLE, args.mask);
    batch_writer_add_update(ir, writer, index, accumulator->call, args.operands, args.mask);
    if (!emitter->group_writer)
        batch_writer_commit(ir, writer);
}

/* Accumulators */

static void require_row_count(Ir *ir, AggregateEmitter *emitter) {
    GroupFormat *format = emitter->format;
    if (format->states[ROW_COUNT_ACCUMULATOR].word_count)
        return;
    group_format_add_state(format, ROW_COUNT_ACCUMULATOR, 1);
    if (!emitter->group_writer) {
        AggregateInput ones = count_aggregate.inputs(ir, nullptr, nullptr, 0);
        step_registers(ir, emitter, ROW_COUNT_ACCUMULATOR, &ones, ir_active(ir));
        return;
    }
    BatchLayout *layout = emitter->group_writer->layout;
    FoldInput input = {FOLD_SUM, format->states[ROW_COUNT_ACCUMULATOR], {NO_COLUMN, NO_COLUMN}};
    LIST_ADD(ir->cx, &layout->word_sums, input);
    layout->word_sums.items[layout->word_sums.count - 1] = layout->word_sums.items[0];
    layout->word_sums.items[0] = input;
}

static void emit_accumulator(Ir *ir, AggregateEmitter *emitter, int index, Arguments args) {
    const Accumulator *accumulator = &emitter->sink->accumulators.items[index];
    const Aggregate *aggregate = accumulator->aggregate;
    GroupFormat *format = emitter->format;
    bool is_distinct = accumulator->table_index != GROUP_TABLE;
    if (aggregate == &count_aggregate && !is_distinct && args.mask == ir_active(ir)) {
        if (accumulator->is_null_test && emitter->group_writer)
            return;
        require_row_count(ir, emitter);
        format->states[index] = format->states[ROW_COUNT_ACCUMULATOR];
        format->states[index].is_alias = true;
        return;
    }
    AggregateInput inputs = {};
    if (aggregate->inputs)
        inputs =
            aggregate->inputs(ir, accumulator->call, args.lanes, (uint64_t)format->max_row_count);
    group_format_add_state(format, index, inputs.words ? inputs.words : aggregate->words);
    if (is_distinct)
        return;
    if (aggregate->step && !emitter->group_writer)
        step_registers(ir, emitter, index, &inputs, args.mask);
    else if (aggregate->fold)
        add_fold(ir, emitter, index, &inputs, args.mask);
    else
        add_update(ir, emitter, index, args);
}

/* Accumulators are numbered in the order of the calls that first use them. */
static void emit_calls(Ir *ir, AggregateEmitter *emitter) {
    ExprList calls = emitter->sink->plan->aggregate.calls;
    GroupFormat *format = emitter->format;
    for (int i = 0, next = ROW_COUNT_ACCUMULATOR + 1; i < calls.count; i++) {
        const Expr *call = calls.items[i];
        ResultPlan result = emitter->sink->results[i];
        Arguments args = emit_arguments(ir, call);
        for (; next <= max64(result.accumulator, result.row_count_accumulator); next++)
            emit_accumulator(ir, emitter, next, args);
        if (call->function->aggregate->describe_result)
            format->results[i] =
                call->function->aggregate->describe_result(call, args.lanes, format->max_row_count);
    }
}

/* The emitter */

static void begin_groups(Ir *ir, SinkEmitter *base, ColumnGroup) {
    AggregateEmitter *emitter = (AggregateEmitter *)base;
    const AggregateSink *sink = emitter->sink;
    *emitter = (AggregateEmitter){*base, sink, group_format_create(ir->cx, sink),
                                  .registers =
                                      NEW_ARRAY(ir->cx, LLVMValueRef *, sink->accumulators.count)};
    emitter->format->max_row_count = base->max_row_count;
    if (base->max_row_count < INT64_MAX)
        emitter->format->source_layout = ir->codegen->reader->layout;
}

static void consume_rows(Ir *ir, SinkEmitter *base, ColumnGroup) {
    AggregateEmitter *emitter = (AggregateEmitter *)base;
    const AggregateSink *sink = emitter->sink;
    const GroupFormat *format = emitter->format;
    for (int i = 0; i < sink->plan->eager.count; i++)
        ir_emit(ir, sink->plan->eager.items[i]->reference);
    emit_keys(ir, emitter);
    emit_calls(ir, emitter);
    for (int i = GROUP_TABLE + 1; i < sink->tables.count; i++)
        emit_set(ir, emitter, i);
    if (!emitter->group_writer)
        return;
    if (format->state_word_count &&
        group_table_can_use_array(ir->settings, format->keys, format->state_word_count + 1))
        require_row_count(ir, emitter);
    batch_writer_commit(ir, emitter->group_writer);
}

static void end_groups(Ir *ir, SinkEmitter *base, ColumnGroup) {
    const AggregateEmitter *emitter = (AggregateEmitter *)base;
    for (int i = 0; i < emitter->sink->accumulators.count; i++)
        if (emitter->registers[i])
            flush_registers(ir, emitter, i);
    for (int i = 0; i < emitter->writers.count; i++)
        batch_writer_flush(ir, emitter->writers.items[i]);
}

SinkEmitter *aggregate_create_emitter(const void *sink, Context *cx) {
    AggregateEmitter *emitter = NEW(cx, AggregateEmitter);
    *emitter = (AggregateEmitter){
        {.begin = begin_groups, .end = end_groups, .consume = consume_rows}, sink};
    return &emitter->base;
}

const GroupFormat *aggregate_emitter_get_format(const SinkEmitter *emitter) {
    return ((const AggregateEmitter *)emitter)->format;
}
