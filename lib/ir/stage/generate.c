/* Emits a generator's loop over (row, element) pairs, and defines its columns in that loop. */
#include "ir/stage/generate.h"

#include "ir/builder/codegen_state.h"
#include "plan/walk.h"

static void spread_fields(Ir *ir, Lanes row, Lanes *fields) {
    for (int i = 0; i < row.type->field_count; i++)
        fields[i] = lanes_field_or_null(ir, row, i);
}

static void read_columns(Ir *ir, const Generator *generator, const Elements *elements, Int index,
                         Lanes *columns) {
    if (generator->has_position)
        *columns++ = lanes_integer(ir, TYPE(INT), index);
    elements_read(ir, elements, index, columns);
    if (generator->spreads_fields)
        spread_fields(ir, columns[0], columns);
}

/* One row may yield any number of others, so what they leave in scratch memory is freed as they go.
 */
enum { PAIRS_BETWEEN_RECLAIMS = 1024 };

static void reclaim_scratch(Context *scratch, ContextMark *mark, int64_t position) {
    if (position == PAIRS_BETWEEN_RECLAIMS)
        *mark = context_mark(scratch);
    else
        context_rewind(scratch, *mark);
}

static void emit_reclaim(Ir *ir, LLVMValueRef position) {
    LLVMValueRef is_due = IR(IsNull, IR(And, position, ir_i64(ir, PAIRS_BETWEEN_RECLAIMS - 1)));
    MaskScope *due = ir_if(ir, IR(And, is_due, IR(IsNotNull, position)), true);
    IR_COLD_CALL(ir, reclaim_scratch, ir->frame, ir_temporary(ir, sizeof(ContextMark)), position);
    ir_close(ir, due);
}

/* A source can be read only in its own lanes, so the columns that pass through are read first. */
static void read_passed_columns(Ir *ir, const Plan *node) {
    Walk generated = {.cx = ir->cx};
    for (int i = 0; i < node->generate.columns.count; i++)
        walk_add(&generated, node->generate.columns.items[i]->reference);
    for (int i = 0; i < node->output.count; i++)
        if (!walk_has_seen(&generated, node->output.items[i]->reference))
            ir_emit(ir, node->output.items[i]->reference);
}

MaskScope *generate_open(Ir *ir, const Plan *node) {
    const Expr *call = node->generate.call;
    const ColumnList *columns = &node->generate.columns;
    read_passed_columns(ir, node);
    Elements outer = call->function->generator->emit(ir, call);

    /* An outer generator gives a row of NULLs where it would give none. */
    Int found = int_select(ir, outer.nulls, int_constant(ir, 0), outer.count);
    Pairs pairs = pairs_count(ir, node->generate.is_outer ? INT_BY(max, found, 1) : found);
    MaskScope *loop = pairs_open(ir, &pairs);
    emit_reclaim(ir, pairs.position);
    Mask is_filler = node->generate.is_outer ? INT_IS(EQ, pairs_int(ir, &pairs, found), 0)
                                             : mask_constant(ir, false);

    Lanes *values = NEW_ARRAY(ir->cx, Lanes, columns->count + 1);
    MaskScope *present = ir_restrict_mask(ir, mask_not(ir, is_filler));
    Elements inner = pairs_elements(ir, &pairs, &outer);
    read_columns(ir, call->function->generator, &inner, pairs.index, values);
    ir_close(ir, present);
    for (int i = 0; i < columns->count; i++)
        ir_define(ir, columns->items[i], lanes_or_null(ir, values[i], is_filler));
    return loop;
}
