/* ORDER BY with LIMIT, in bounded memory. Each thread stores rows as a RowSink does. When it has
 * about twice the limit, it sorts them and copies those within the limit to its other buffer, still
 * in input order. The first key of the last of them is its cutoff: generated code drops the rows
 * that sort after that before it evaluates their other columns, and a table may skip them.
 * All threads may start with a cutoff from cutoff_search.h. `finalize` sorts what is left. */
#include "operators/sort/top_n.h"

#include "exec/budget.h"
#include "exec/worker.h"
#include "ir/builder/codegen_state.h"
#include "ir/builder/frame.h"
#include "ir/stage/properties.h"
#include "operators/sort/cutoff_search.h"
#include "operators/sort/sort.h"
#include "optimizer/expressions.h"
#include "row/nested.h"

#include <math.h>

enum { MIN_ROWS_BETWEEN_COMPACTIONS = 512 };

typedef struct TopGlobal {
    StoredRows base;
    Cutoff cutoff; /* the initial one; it has a column only if a table may skip rows by it */
} TopGlobal;

typedef struct TopLocal {
    LocalRows base;

    /* For generated code */
    int64_t free_row_count;
    Value cutoff;         /* NULL while there is none */
    uint64_t cutoff_word; /* the last integer or double that passes */
    int64_t nulls_pass;

    const SortSink *sink;
    RowContainer *spare;
    Context *cutoff_memory;
} TopLocal;

static const ws_type *get_first_key_type(const SortSink *sink) {
    return sink->rows.fields.items[sink->order.keys.items[0].field_index]->type;
}

/* Compaction */

static void set_cutoff(TopLocal *local, Value cutoff) {
    OrderKey key = local->sink->order.keys.items[0];
    context_reset(local->cutoff_memory);
    local->cutoff = value_copy(local->cutoff_memory, get_first_key_type(local->sink), cutoff);
    local->nulls_pass = cutoff.is_null || key.nulls_first;
    if (!cutoff.is_null)
        local->cutoff_word = cutoff.words[0];
    else if (type_is_real(get_first_key_type(local->sink)))
        local->cutoff_word = value_real(NAN).words[0];
    else
        local->cutoff_word = (uint64_t)(key.is_descending ? INT64_MIN : INT64_MAX);
}

static const uint64_t *copy_row(RowContainer *target, const RowLayout *layout,
                                const uint64_t *row) {
    uint64_t *copy =
        memcpy(row_container_append(target), row, (size_t)layout->word_count * sizeof *row);
    for (int i = 0; i < layout->fields.count; i++) {
        uint64_t *words = copy + layout->fields.items[i].word_index;
        if (!type_is_bytes(layout->fields.items[i].type) || !words[0])
            continue;
        Bytes bytes = words_get_bytes(words[0], words[1]);
        words[0] = (uintptr_t)context_copy(target->cx, bytes.data, (size_t)bytes.size);
    }
    return copy;
}

/* After a spill the buffer may have too few rows. */
static void compact_top_rows(TopLocal *local) {
    const SortSink *sink = local->sink;
    const RowLayout *layout = &sink->rows.layout;
    RowContainer *source = local->base.current, *target = local->spare;
    StoredRows rows = {layout, row_container_get_runs(source),
                       .execution = local->base.global->execution, .cx = source->cx};
    for (int i = 0; i < rows.runs.count; i++)
        rows.count += rows.runs.items[i].count;
    local->free_row_count = max64(sink->limit, MIN_ROWS_BETWEEN_COMPACTIONS);
    if (rows.count <= sink->limit)
        return;
    if (budget_should_spill(rows.execution, budget_get_size(rows.cx),
                            budget_get_size(rows.cx) + rows.count * SORTED_ROW_OVERHEAD)) {
        local_rows_spill(&local->base);
        return;
    }
    const SortedRows *sorted = sort_rows(&rows, &sink->order, false);

    uint64_t *kept_ids = NEW_ARRAY(rows.cx, uint64_t, sorted->id_mask / 64 + 1);
    for (int64_t i = 0; i < sink->limit; i++) {
        uint64_t id = sorted->entries[i] & sorted->id_mask;
        kept_ids[id / 64] |= UINT64_C(1) << id % 64;
    }
    const uint64_t *last_row = sorted_rows_get(sorted, sink->limit - 1);
    for (uint64_t i = 0; i <= sorted->id_mask / 64; i++)
        for (uint64_t bits = kept_ids[i]; bits; bits &= bits - 1) {
            execution_check_cancelled(rows.execution, rows.cx);
            uint64_t id = 64 * i + (uint64_t)__builtin_ctzll(bits);
            const uint64_t *row = sorted_rows_decode(sorted, id);
            row_container_set_morsel(target, sorted_rows_get_block(sorted, id)->morsel_index);
            const uint64_t *copy = copy_row(target, layout, row);
            if (row == last_row)
                set_cutoff(local, word_row_get(layout, copy, sink->order.keys.items->field_index));
        }
    row_container_set_morsel(target, source->open_run.morsel_index);
    context_destroy(rows.cx);
    row_container_init(source, rows.cx, layout->word_count);
    local->base.current = target;
    local->spare = source;
}

/* Generated code */

/* For keys of two words, none of which is NULL. */
static uint64_t test_cutoff_lanes(const TopLocal *local, uint64_t lanes, const uint64_t *low_words,
                                  const uint64_t *high_words) {
    const ws_type *type = get_first_key_type(local->sink);
    uint64_t passing = lanes;
    for (; lanes && !local->cutoff.is_null; lanes &= lanes - 1) {
        int lane = __builtin_ctzll(lanes);
        Value key = {.words = {low_words[lane], high_words[lane]}};
        if (order_key_compare(local->sink->order.keys.items[0], type, key, local->cutoff) > 0)
            passing &= ~(UINT64_C(1) << lane);
    }
    return passing;
}

#define LOAD_LOCAL(type, member) ir_load(ir, type, IR_MEMBER(ir, emitter->local, TopLocal, member))

/* The lanes that may sort before the cutoff. NaN passes on either side. */
static Mask emit_cutoff_test(Ir *ir, const RowEmitter *emitter) {
    const SortSink *sink = (const SortSink *)emitter->sink;
    OrderKey key = sink->order.keys.items[0];
    Lanes value = ir_emit(ir, sink->rows.fields.items[key.field_index]);
    if (value.type->kind == WS_VOID)
        return mask_constant(ir, true);
    LLVMValueRef words[2];
    lanes_to_words(ir, lanes_materialize(ir, value), words);
    Mask passes;
    if (type_is_real(value.type)) {
        passes =
            IR(FCmp, key.is_descending ? LLVMRealUGE : LLVMRealULE,
               ir_bitcast(ir, words[0], ir->f64), ir_splat(ir, LOAD_LOCAL(ir->f64, cutoff_word)));
    } else if (type_is_inline(value.type)) {
        passes = IR(ICmp, key.is_descending ? LLVMIntSGE : LLVMIntSLE, words[0],
                    ir_splat(ir, LOAD_LOCAL(ir->i64, cutoff_word)));
    } else {
        LLVMValueRef lanes = mask_bits(ir, mask_and_not(ir, ir_active(ir), value.nulls));
        passes = mask_from_bits(ir, IR_CALL(ir, ir->i64, test_cutoff_lanes, emitter->local, lanes,
                                            ir_store_temporary(ir, words[0]),
                                            ir_store_temporary(ir, words[1])));
    }
    Mask nulls_pass = ir_splat(ir, IR(IsNotNull, LOAD_LOCAL(ir->i64, nulls_pass)));
    return mask_or(ir, mask_and_not(ir, passes, value.nulls),
                   mask_and(ir, nulls_pass, value.nulls));
}

static void detect_side_effect(void *is_found, const Expr *expr) {
    *(bool *)is_found |= expr->is_volatile || (expr->kind == EXPR_CALL && !is_total_call(expr));
}

/* Whether it can fail or is nondeterministic. */
static bool has_side_effect(Context *cx, const Expr *expr) {
    bool is_found = false;
    Walk walk = {
        .cx = cx, .visit = detect_side_effect, .state = &is_found, .enters_definitions = true};
    walk_expr(&walk, expr);
    return is_found;
}

/* Columns with side effects are evaluated for every row, as in Spark. */
static void emit_unconditional_columns(Ir *ir, ExprList columns) {
    for (int i = 0; i < columns.count; i++)
        if (has_side_effect(ir->cx, columns.items[i]))
            ir_emit(ir, columns.items[i]);
}

static void consume_top_rows(Ir *ir, SinkEmitter *base, ColumnGroup group) {
    const RowEmitter *emitter = (RowEmitter *)base;
    emit_unconditional_columns(ir, emitter->sink->fields);
    MaskScope *passing = ir_if_any(ir, emit_cutoff_test(ir, emitter), true);
    row_sink_emit_append(ir, base, group);
    LLVMValueRef free_row_count =
        IR(Sub, LOAD_LOCAL(ir->i64, free_row_count), mask_count(ir, ir_active(ir)));
    ir_store(ir, free_row_count, IR_MEMBER(ir, emitter->local, TopLocal, free_row_count));
    ir_if(ir, IR(ICmp, LLVMIntSLT, free_row_count, ir_i64(ir, 0)), true);
    IR_CALL(ir, ir->no_value, compact_top_rows, emitter->local);
    ir_close(ir, passing);
}

static SinkEmitter *create_emitter(const void *sink, Context *cx) {
    SinkEmitter *emitter = row_sink_create_emitter(sink, cx);
    emitter->consume = consume_top_rows;
    return emitter;
}

/* Run time */

/* Which rows a table skips depends on timing, so they must have no effect. */
static const Column *find_skipping_column(Context *cx, const SortSink *sink) {
    const Stage *stage = &sink->rows.base.pipeline->stage;
    const Expr *key = sink->rows.fields.items[sink->order.keys.items[0].field_index];
    while (key->kind == EXPR_COLUMN && key->column->definition)
        key = key->column->definition;
    bool is_safe =
        stage->source->kind == PLAN_SCAN && key->kind == EXPR_COLUMN &&
        (type_has_bounds(key->type) || type_is_real(key->type) || type_is_text(key->type));
    for (int i = 0; is_safe && i < sink->rows.fields.count; i++)
        is_safe = !has_side_effect(cx, sink->rows.fields.items[i]);
    for (int i = 0; is_safe && i < stage->steps.count; i++) {
        const Plan *plan = stage->steps.items[i].plan;
        is_safe = plan->kind == PLAN_PROJECT ||
                  (plan->kind == PLAN_FILTER && !has_side_effect(cx, plan->condition));
        for (int j = 0; is_safe && j < plan->eager.count; j++)
            is_safe = !has_side_effect(cx, plan->eager.items[j]->reference);
    }
    return is_safe ? key->column : nullptr;
}

static bool passes_all_rows(const Stage *stage) {
    for (int i = 0; i < stage->steps.count; i++)
        if (stage->steps.items[i].plan->kind != PLAN_PROJECT)
            return false;
    return true;
}

static void *create_global(const Sink *base, Execution *execution, Context *cx) {
    const SortSink *sink = (const SortSink *)base;
    const Stage *stage = &base->pipeline->stage;
    OrderKey key = sink->order.keys.items[0];
    TopGlobal *global = NEW(cx, TopGlobal);
    stored_rows_init(&global->base, base, execution, cx);
    global->cutoff = (Cutoff){find_skipping_column(cx, sink),
                              key.is_descending ? WS_IS_GREATER_OR_EQUAL : WS_IS_LESS_OR_EQUAL,
                              value_null(), key.nulls_first};
    if (global->cutoff.column && passes_all_rows(stage))
        global->cutoff.value =
            cutoff_search(execution, cx, stage->source, global->cutoff, sink->limit);
    return global;
}

static Cutoff find_cutoff(const void *global, void *state) {
    enum { MAX_EAGERLY_COMPACTED_LIMIT = 4096 };
    TopLocal *local = state;
    Cutoff cutoff = ((const TopGlobal *)global)->cutoff;
    if (!local || !cutoff.column || !cutoff.value.is_null)
        return cutoff;
    if (local->sink->limit <= MAX_EAGERLY_COMPACTED_LIMIT)
        compact_top_rows(local);
    cutoff.value = local->cutoff;
    return cutoff;
}

static void *create_local(void *global, Context *memory) {
    TopLocal *local = context_aligned(memory, sizeof *local);
    local_rows_init(&local->base, global, memory);
    local->sink = (const SortSink *)local->base.global->sink;
    local->spare = local_rows_create_container(&local->base);
    local->cutoff_memory = budget_create_context(local->base.global->execution, memory);
    local->free_row_count = max64(2 * local->sink->limit, MIN_ROWS_BETWEEN_COMPACTIONS);
    set_cutoff(local, ((const TopGlobal *)global)->cutoff.value);
    return local;
}

const SinkMethods top_n_methods = {create_emitter,
                                   create_global,
                                   create_local,
                                   local_rows_attach,
                                   .finalize = stored_rows_finalize,
                                   find_cutoff};
