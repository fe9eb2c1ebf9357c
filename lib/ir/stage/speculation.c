/* Chooses the columns to speculate on, and emits the guards that trigger deoptimization. */
#include "ir/stage/speculation.h"

#include "ir/builder/codegen_state.h"
#include "ir/builder/frame.h"
#include "value/utf8.h"
#include "vector/vector.h"

/* A product of two numbers of FACTOR_BITS fits a long. USUAL_BITS hold milliseconds since 1970, and
 * a short sum of them fits a double. LARGE_BITS hold nanoseconds, and a sum of four fits a long. */
enum { FACTOR_BITS = 32, USUAL_BITS = 48, LARGE_BITS = 62 };

/* What is known of a value mostly carries over to a result of its kind, as in coalesce. */
static void note_operand(Walk *noted, const Expr *operand, ws_kind kind) {
    if (operand->type->kind != kind || !walk_add(noted, operand))
        return;
    if (operand->kind == EXPR_COLUMN && operand->column->definition)
        note_operand(noted, operand->column->definition, kind);
    for (int i = 0; i < operand->arg_count; i++)
        note_operand(noted, operand->args[i], kind);
}

void speculation_collect_operands(void *state, const Expr *expr) {
    SpeculatedColumns *speculated = state;
    speculated->is_nondeterministic |= expr->is_volatile;
    SpeculationKind kind =
        expr->kind == EXPR_CALL ? expr->function->speculation : SPECULATE_NOTHING;
    for (int i = 0; kind != SPECULATE_NOTHING && i < expr->arg_count; i++) {
        note_operand(&speculated->operands, expr->args[i],
                     kind == SPECULATE_ASCII ? WS_STRING : WS_BIGINT);
        if (kind == SPECULATE_FACTORS && !expr->args[1 - i]->is_constant)
            note_operand(&speculated->factors, expr->args[i], WS_BIGINT);
    }
}

[[noreturn]] static void deoptimize(Frame *frame, Speculation weaker) {
    frame->needs_deoptimization = true;
    frame->weaker_speculation = weaker;
    context_internal_error(&frame->scratch, "The input violates the stage's speculation.");
}

/* `magnitudes` is the OR of the lanes, each complemented if it is negative. */
[[noreturn]] static void deoptimize_for_magnitude(Frame *frame, uint64_t magnitudes) {
    int needed = 65 - __builtin_clzll(magnitudes);
    Speculation weaker = frame->program->speculation;
    weaker.bits = needed <= USUAL_BITS ? USUAL_BITS : needed <= LARGE_BITS ? LARGE_BITS : 64;
    deoptimize(frame, weaker);
}

/* NULL lanes are tested too, which is cheaper than leaving them out. */
static Int speculate_small(Ir *ir, Int number, int bits) {
    int64_t half = INT64_C(1) << (bits - 1);
    LLVMValueRef lanes = int_lanes(ir, number, ir->i64);
    LLVMValueRef excess =
        IR(And, IR(Add, lanes, ir_like(ir, lanes, half)), ir_like(ir, lanes, -2 * half));
    MaskScope *wrong =
        ir_if(ir, IR(IsNotNull, IR_INTRINSIC(ir, "llvm.vector.reduce.or", excess)), true);
    LLVMValueRef magnitudes = IR_INTRINSIC(ir, "llvm.vector.reduce.or",
                                           IR(Xor, lanes, IR(AShr, lanes, ir_like(ir, lanes, 63))));
    ir_close_failing(ir, wrong, IR_COLD_CALL(ir, deoptimize_for_magnitude, ir->frame, magnitudes));
    return int_assume(ir, number, -half, half - 1);
}

static void check_ascii_speculation(Frame *frame, const ws_vector *vector, int64_t begin,
                                    int64_t end) {
    const int32_t *offsets = vector->data;
    Bytes all = {vector->children[0].data, vector->children[0].length};
    if (!utf8_is_ascii(bytes_slice(all, offsets[begin], offsets[end])))
        deoptimize(frame, (Speculation){frame->program->speculation.bits, false});
}

/* The strings of a vector lie end to end, so one scan before the loop covers them. */
static void speculate_ascii(Ir *ir, LLVMValueRef vector) {
    LLVMBasicBlockRef resume = ir_begin_hoist(ir);
    IR_COLD_CALL(ir, check_ascii_speculation, ir->frame, vector, ir->codegen->begin,
                 ir->codegen->end);
    ir_end_hoist(ir, resume);
}

/* Random state could not be handed from one program to the next. */
Lanes speculation_apply(Ir *ir, const SpeculatedColumns *speculated, const Column *column,
                        Lanes value, LLVMValueRef vector) {
    if (speculated->is_nondeterministic || !walk_has_seen(&speculated->operands, column->reference))
        return value;
    Program *program = ir->codegen->program;
    bool is_factor = walk_has_seen(&speculated->factors, column->reference);
    int bits = (int)max64(program->speculation.bits, is_factor ? FACTOR_BITS : USUAL_BITS);
    if (column->type->kind == WS_BIGINT && bits < 64) {
        value.integer = speculate_small(ir, value.integer, bits);
        program->is_speculative = true;
    } else if (column->type->kind == WS_STRING && vector && program->speculation.is_ascii) {
        speculate_ascii(ir, vector);
        value.is_ascii = program->is_speculative = true;
    }
    return value;
}
