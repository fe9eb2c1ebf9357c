/* Recognizes an affine function of range()'s id in the emitted IR, and carries its remainder
 * through the loop in a variable. */
#include "ir/values/induction.h"

#include "ir/builder/codegen_state.h"
#include "ir/stage/source.h"

enum { MAX_TRACE_DEPTH = 8, MAX_VARIABLES_PER_PASS = 32 /* as each holds a register throughout */ };

/* The values in the first and the last row, between which nothing wraps. */
typedef struct InductionVariable {
    Int128 first, last;
} InductionVariable;

static bool is_within(InductionVariable variable, Int128 min, Int128 max) {
    return variable.first >= min && variable.first <= max && variable.last >= min &&
           variable.last <= max;
}

static bool combine_terms(LLVMOpcode operation, InductionVariable a, InductionVariable b,
                          InductionVariable *result) {
    bool b_is_fixed = b.first == b.last;
    switch (operation) {
    case LLVMAdd:
        *result = (InductionVariable){a.first + b.first, a.last + b.last};
        return true;
    case LLVMSub:
        *result = (InductionVariable){a.first - b.first, a.last - b.last};
        return true;
    case LLVMMul:
        *result = (InductionVariable){a.first * b.first, a.last * b.last};
        return b_is_fixed || a.first == a.last;
    default:
        *result = a;
        return operation == LLVMAnd && b_is_fixed && b.first == UINT32_MAX &&
               is_within(a, 0, UINT32_MAX);
    }
}

static bool trace_expression(const StageReader *source, LLVMValueRef lanes, int depth,
                             InductionVariable *variable);

static bool trace_operation(const StageReader *source, LLVMValueRef lanes, int depth,
                            InductionVariable *variable) {
    LLVMOpcode operation = LLVMGetInstructionOpcode(lanes);
    if (operation == LLVMSExt || operation == LLVMZExt || operation == LLVMTrunc)
        return trace_expression(source, LLVMGetOperand(lanes, 0), depth, variable) &&
               (operation != LLVMZExt || is_within(*variable, 0, INT64_MAX));
    InductionVariable a, b;
    return LLVMIsABinaryOperator(lanes) &&
           trace_expression(source, LLVMGetOperand(lanes, 0), depth, &a) &&
           trace_expression(source, LLVMGetOperand(lanes, 1), depth, &b) &&
           combine_terms(operation, a, b, variable);
}

/* Follows the instructions back to the source's ids. */
static bool trace_expression(const StageReader *source, LLVMValueRef lanes, int depth,
                             InductionVariable *variable) {
    const Plan *plan = source->plan;
    if (lanes == source->ids)
        *variable = (InductionVariable){range_id(plan, 0), range_id(plan, plan->range.count - 1)};
    else if (LLVMIsConstant(lanes) && ir_uniform(lanes))
        variable->first = variable->last = LLVMConstIntGetSExtValue(ir_uniform(lanes));
    else if (depth == MAX_TRACE_DEPTH || !trace_operation(source, lanes, depth + 1, variable))
        return false;
    Int128 half = (Int128)1 << (LLVMGetIntTypeWidth(ir_element_type(lanes)) - 1);
    return is_within(*variable, -half, half - 1);
}

static uint64_t floor_modulo(Int128 number, int64_t modulus) {
    return (uint64_t)((number % modulus + modulus) % modulus);
}

static uint64_t compute_term_modulo(uint64_t first, uint64_t step, uint64_t row, uint64_t modulus) {
    return (uint64_t)((first + (UInt128)step * row) % modulus);
}

/* For two numbers below the modulus. */
static LLVMValueRef add_modulo(Ir *ir, LLVMValueRef a, LLVMValueRef b, int64_t modulus) {
    LLVMValueRef sum = IR(Add, a, b);
    return IR_INTRINSIC(ir, "llvm.umin", sum, IR(Sub, sum, ir_like(ir, sum, modulus)));
}

static LLVMValueRef emit_initial_lanes(Ir *ir, uint64_t first, uint64_t step, int64_t modulus) {
    LLVMTypeRef element = modulus <= INT32_MAX ? ir->i32 : ir->i64;
    LLVMValueRef offsets[MAX_WIDTH];
    for (int i = 0; i < ir->width; i++)
        offsets[i] = LLVMConstInt(element, compute_term_modulo(0, step, i, modulus), false);
    LLVMValueRef start = IR_CALL(ir, ir->i64, compute_term_modulo, ir_i64(ir, first),
                                 ir_i64(ir, step), ir->codegen->begin, ir_i64(ir, modulus));
    return add_modulo(ir, ir_splat(ir, ir_resize(ir, start, element, false)),
                      LLVMConstVector(offsets, (unsigned)ir->width), modulus);
}

bool induction_compute_modulo(Ir *ir, Int a, int64_t modulus, Int *modulo) {
    StageReader *source = ir->codegen->reader;
    InductionVariable variable;
    if (!source || !source->ids || source->plan->range.count < 2 || ir->width == 1 ||
        !ir->settings->range_analysis || ir->codegen->induction_count == MAX_VARIABLES_PER_PASS ||
        int_is_constant(a) || !trace_expression(source, a.lanes, 0, &variable))
        return false;
    ir->codegen->induction_count++;
    uint64_t step =
        floor_modulo((variable.last - variable.first) / (source->plan->range.count - 1), modulus);
    LLVMBasicBlockRef here = LLVMGetInsertBlock(ir->builder);
    LLVMBasicBlockRef resume = ir_begin_hoist(ir);
    LLVMValueRef next = ir_variable(
        ir, emit_initial_lanes(ir, floor_modulo(variable.first, modulus), step, modulus));
    ir_end_hoist(ir, resume);

    /* At the top of the iteration, since this block may be skipped or repeated. */
    LLVMPositionBuilderBefore(ir->builder, source->ids);
    LLVMValueRef lanes = ir_read(ir, next);
    LLVMValueRef stride = ir_like(ir, lanes, compute_term_modulo(0, step, ir->width, modulus));
    ir_store(ir, add_modulo(ir, lanes, stride, modulus), next);
    LLVMPositionBuilderAtEnd(ir->builder, here);
    *modulo = int_assume(ir, int_from_lanes(ir, lanes), 0, modulus - 1);
    return true;
}
