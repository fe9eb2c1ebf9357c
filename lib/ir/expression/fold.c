/* Emits constants as a one-row pass, which stores those that do not fold while they are emitted. */
#include "ir/expression/fold.h"

#include "ir/builder/codegen_state.h"
#include "ir/builder/frame.h"
#include "row/nested.h"

static void keep_constant(Frame *frame, int64_t index, uint64_t low, uint64_t high,
                          uint64_t is_null) {
    FoldResults *results = frame->output;
    Value value = is_null ? value_null() : (Value){.words = {low, high}};
    results->values[index] = value_copy(results->cx, results->exprs[index]->type, value);
}

static void emit_keep(Ir *ir, int index, Lanes value) {
    LLVMValueRef words[2];
    lanes_to_words(ir, lanes_materialize(ir, value), words);
    for (int i = 0; i < 2; i++)
        words[i] = words[i] ? IR(ExtractElement, words[i], ir_i32(ir, 0)) : ir_i64(ir, 0);
    IR_CALL(ir, ir->no_value, keep_constant, ir->frame, ir_i64(ir, index), words[0], words[1],
            mask_bits(ir, value.nulls));
}

Program *fold_emit(Ir *ir, Expr *const *exprs, int count, Value *values) {
    Program *program = ir->codegen->program;
    ir_begin_pass(ir);
    for (int i = 0; i < count; i++) {
        Lanes value = ir_emit(ir, exprs[i]);
        if (!lanes_as_constant(ir, value, &values[i]))
            emit_keep(ir, i, value);
    }
    ir_end_pass(ir);
    /* A known value still has to run if something on the way to it may fail, which takes a call. */
    return program->symbols.count ? program : nullptr;
}

void fold_limit_scratch(Context *scratch, const Context *cx, const Settings *settings) {
    enum { MIN_SCRATCH_SIZE = 1 << 20 }; /* or a large plan would leave nothing of a small limit */
    scratch->is_cancelled = cx->is_cancelled;
    scratch->max_size = max64(
        settings->memory_limit - settings->cached_bytes - context_get_size(cx), MIN_SCRATCH_SIZE);
}
