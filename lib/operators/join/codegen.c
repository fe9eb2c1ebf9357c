/* Emits the segments before and after a probe, and the pass that tests the join's condition. */
#include "operators/join/codegen.h"

#include "ir/builder/codegen_state.h"
#include "ir/stage/boundary.h"
#include "operators/join/probe.h"
#include "operators/rows/keys.h"

/* A side of one row needs no probe, since its columns are constants. */
static bool emit_constant_row(StageCodegen *stage, const ProbeStep *step) {
    Ir *ir = stage->ir;
    const Plan *plan = step->join->plan;
    const JoinTable *table = step->table;
    bool is_inner = plan->join.kind == JOIN_INNER;
    if (!table || table->spilled || table->key_count || table->row_count > 1 ||
        !(is_inner || (plan->join.kind == JOIN_SINGLE && !plan->join.condition)))
        return false;
    ColumnList columns = plan->children.items[1]->output;
    for (int i = 0; i < columns.count; i++) {
        int field = step->join->field_indexes[i];
        if (field < 0)
            continue;
        const Column *column = columns.items[i];
        Value value = word_row_get(table->layout, table->rows, field);
        source_add_column(ir, &stage->source, column,
                          (StoredColumn){STORAGE_CONSTANT, .constant = value});
        if (ir->codegen->scope->remapped) /* a generator's lanes cannot read the source */
            ir_define(ir, column, lanes_constant(ir, column->type, value));
    }
    if (plan->join.condition)
        ir_restrict_mask(ir, lanes_true(ir, ir_emit(ir, plan->join.condition)));
    return true;
}

/* The keys go in the buffer word by word, as the first fields of a build row have them. */
static void buffer_keys(Ir *ir, Boundary *boundary, const HashJoin *join, const FieldWords *keys,
                        ProbeSite *site) {
    RowLayout layout = join->build.layout;
    if (join->build.key_count < layout.fields.count)
        layout.word_count = layout.fields.items[join->build.key_count].word_index;
    layout.fields.count = join->build.key_count;
    LLVMValueRef *words = ir_assemble_word_row(ir, &layout, keys);
    site->key_word_count = layout.word_count;
    site->key_offsets = NEW_ARRAY(ir->cx, int64_t, layout.word_count);
    for (int i = 0; i < layout.word_count; i++)
        site->key_offsets[i] = i < layout.null_word_count && LLVMIsNull(words[i])
                                   ? 0
                                   : boundary_add_array(boundary, words[i]);
}

static void add_build_columns(StageCodegen *stage, const ProbeStep *step, bool may_be_null) {
    ColumnList columns = step->join->plan->children.items[1]->output;
    for (int i = 0; i < columns.count; i++) {
        int field = step->join->field_indexes[i];
        if (field < 0)
            continue;
        StoredColumn stored = {STORAGE_MATCH_ROW, get_match_origin(stage->source.level),
                               .index = field, .row_layout = &step->join->build.layout};
        if (step->table)
            stored.properties = step->table->properties[field];
        stored.properties.has_no_nulls &= !may_be_null;
        source_add_column(stage->ir, &stage->source, columns.items[i], stored);
    }
}

static void emit_condition_pass(StageCodegen *stage, const Join *join, ProbeSite *site) {
    Ir *ir = stage->ir;
    site->condition_pass = stage_begin_loop(stage);
    Mask is_found =
        join->condition ? lanes_true(ir, ir_emit(ir, join->condition)) : mask_constant(ir, true);
    LLVMValueRef states = ir_resize(ir, is_found, ir->i8, false);
    if (join->comparison) {
        Lanes comparison = ir_emit_where(ir, join->comparison, is_found);
        states = ir_resize(ir, mask_and(ir, is_found, lanes_true(ir, comparison)), ir->i8, false);
        states = IR(Select, mask_and(ir, is_found, comparison.nulls),
                    ir_like(ir, states, MATCH_UNKNOWN), states);
    }
    site->condition_states = ir_temporary_offset(ir, CHUNK_ROWS + MAX_WIDTH);
    LLVMValueRef row = IR(Add, ir->codegen->begin, ir->codegen->rows_done);
    ir_store(ir, states,
             ir_offset(ir, ir_element(ir, ir->i8, ir->codegen->temporaries, row),
                       site->condition_states));
    stage_end_loop(stage);
}

void join_emit_probe(StageCodegen *stage, const StageStep *stage_step) {
    Ir *ir = stage->ir;
    const ProbeStep *step = stage_step->state;
    const Plan *plan = stage_step->plan;
    const Join *join = &plan->join;
    if (emit_constant_row(stage, step))
        return;
    ProbeSite *site = NEW(ir->cx, ProbeSite);
    *site = (ProbeSite){join, step->table, .condition_pass = -1};
    FieldWords *keys = NEW_ARRAY(ir->cx, FieldWords, join->keys.count);
    for (int i = 0; i < join->keys.count; i++)
        keys[i] = ir_emit_key_field(ir, join->keys.items[i].left, boundary_get_arena(stage));
    const Band *band = &step->join->band;
    LLVMValueRef band_words[2];
    for (int i = 0; i < band->count; i++)
        band_words[i] = band_emit_word(ir, band, i, false).words[0];
    Boundary *boundary = boundary_begin(stage, plan_get_input(plan)->output);
    buffer_keys(ir, boundary, step->join, keys, site);
    for (int i = 0; i < band->count; i++)
        site->band_offsets[i] = boundary_add_array(boundary, band_words[i]);
    boundary_end(boundary, join_probe_rows, site);

    if (join->condition || join->comparison) {
        add_build_columns(stage, step, false);
        emit_condition_pass(stage, join, site);
    }
    add_build_columns(stage, step, join_keeps_unmatched_rows(join->kind));
    if (join->kind == JOIN_MARK)
        source_add_column(ir, &stage->source, join->mark,
                          (StoredColumn){STORAGE_MATCH_MARK, get_match_origin(stage->source.level),
                                         .properties = {.has_no_nulls = !join->comparison &&
                                                                        !join->is_null_aware}});
    site->output_pass = stage_begin_loop(stage);
}

/* A filter that most of the key's range passes costs more than it saves. */
void key_filter_emit(StageCodegen *stage, const StageStep *step) {
    Ir *ir = stage->ir;
    const RankedBitmap *bitmap = step->state;
    if (!bitmap)
        return;
    FieldWords key = ir_emit_key_field(ir, step->plan->key_filter.key, nullptr);
    ColumnProperties bounds = key.properties;
    if (bounds.has_bounds && 2 * (Int128)bitmap->set_count > (Int128)bounds.max - bounds.min)
        return;
    Boundary *boundary = boundary_begin(stage, plan_get_input(step->plan)->output);
    KeyFilterSite *site = NEW(ir->cx, KeyFilterSite);
    *site = (KeyFilterSite){bitmap, boundary_add_array(boundary, key.words[0])};
    boundary_end(boundary, key_filter_select_rows, site);
    site->output_pass = stage_begin_loop(stage);
}
