/* The stack of mask scopes, and the basic blocks of branches, loops and failures. */
#include "base/system_memory.h"
#include "ir/builder/codegen_state.h"
#include "ir/builder/frame.h"
#include "ir/builder/primitive.h"
#include "ir/expression/catch.h"

MaskScope *scope_push(Ir *ir, Mask active, bool is_region) {
    MaskScope *parent = ir->codegen->scope;
    MaskScope *scope = NEW(ir->cx, MaskScope);
    *scope = (MaskScope){.parent = parent, .is_open = true, .active = active};
    scope->depth = parent ? parent->depth + 1 : 0;
    scope->restricted =
        parent && !is_region && active == parent->active ? parent->restricted : scope;
    scope->region = parent && !is_region ? parent->region : scope;
    scope->remapped = parent ? parent->remapped : nullptr;
    return ir->codegen->scope = scope;
}

void ir_depend_on(Ir *ir, MaskScope *scope) {
    if (scope->depth > ir->codegen->dependency->depth)
        ir->codegen->dependency = scope;
}

Mask ir_active(Ir *ir) {
    if (ir->codegen->hoist_depth)
        return mask_constant(ir, true);
    MaskScope *scope = ir->codegen->scope;
    ir_depend_on(ir, scope->restricted);
    return scope->active;
}

MaskScope *ir_restrict_mask(Ir *ir, Mask mask) {
    return scope_push(ir, mask_and(ir, ir->codegen->scope->active, mask), false);
}

static LLVMBasicBlockRef append_block(Ir *ir, const char *name) {
    return LLVMAppendBasicBlockInContext(ir->llvm, ir->codegen->function, name);
}

static void emit_branch(Ir *ir, LLVMValueRef condition, LLVMBasicBlockRef if_true,
                        LLVMBasicBlockRef if_false, bool is_rare) {
    LLVMValueRef jump = LLVMBuildCondBr(ir->builder, condition, if_true, if_false);
    if (is_rare) {
        LLVMMetadataRef weights = LLVMMDNodeInContext2(
            ir->llvm,
            ITEMS(LLVMMetadataRef, LLVMMDStringInContext2(ir->llvm, "branch_weights", 14),
                  LLVMValueAsMetadata(ir_i32(ir, 1)), LLVMValueAsMetadata(ir_i32(ir, 4096))));
        LLVMSetMetadata(jump, LLVMGetMDKindIDInContext(ir->llvm, "prof", 4),
                        LLVMMetadataAsValue(ir->llvm, weights));
    }
    LLVMPositionBuilderAtEnd(ir->builder, if_true);
    ir->codegen->steps_in_block = 0;
}

static MaskScope *open_branch(Ir *ir, Mask active, LLVMValueRef condition, bool is_rare) {
    LLVMBasicBlockRef taken = append_block(ir, is_rare ? "rare" : "then");
    MaskScope *scope = scope_push(ir, active, true);
    scope->next = scope->exit = append_block(ir, "join");
    emit_branch(ir, condition, taken, scope->exit, is_rare);
    return scope;
}

MaskScope *ir_if(Ir *ir, LLVMValueRef condition, bool is_rare) {
    return open_branch(ir, ir->codegen->scope->active, condition, is_rare);
}

MaskScope *ir_if_any(Ir *ir, Mask mask, bool is_rare) {
    Mask active = mask_and(ir, ir_active(ir), mask);
    return open_branch(ir, active, mask_any(ir, active), is_rare);
}

void ir_split_basic_block(Ir *ir) {
    enum { MAX_STEPS_IN_BLOCK = 64, STEPS_PER_HEADROOM_CHECK = 256 };
    if (++ir->codegen->step_count % STEPS_PER_HEADROOM_CHECK == 0)
        system_require_headroom(ir->cx, IR_HEADROOM_BYTES);
    if (ir->is_unoptimized || ++ir->codegen->steps_in_block <= MAX_STEPS_IN_BLOCK)
        return;
    MaskScope *never = ir_if(ir, IR(IsNull, IR_FRAME(ir, ir->i64, lanes_per_iteration)), true);
    IR_COLD_CALL(ir, frame_check_cancelled, ir->frame);
    ir_close(ir, never);
}

MaskScope *ir_loop(Ir *ir) {
    MaskScope *loop = scope_push(ir, ir->codegen->scope->active, true);
    loop->next = append_block(ir, "loop");
    LLVMBuildBr(ir->builder, loop->next);
    LLVMPositionBuilderAtEnd(ir->builder, loop->next);
    return loop;
}

void ir_while(Ir *ir, MaskScope *loop, LLVMValueRef condition) {
    LLVMBasicBlockRef iteration = append_block(ir, "iteration");
    if (!loop->exit)
        loop->exit = append_block(ir, "done");
    emit_branch(ir, condition, iteration, loop->exit, false);
}

MaskScope *ir_each_lane(Ir *ir, Mask mask, LLVMValueRef *lane) {
    if (ir->width == 1) {
        *lane = ir_i64(ir, 0);
        return ir_if(ir, mask_any(ir, mask), false);
    }
    LLVMValueRef remaining = ir_variable(ir, mask_bits(ir, mask));
    MaskScope *loop = ir_loop(ir);
    if (ir->is_unoptimized) {
        *lane = IR_PRIMITIVE(ir, "next_lane", ir->i64, remaining);
        ir_while(ir, loop, IR(ICmp, LLVMIntNE, *lane, ir_i64(ir, -1)));
        return loop;
    }
    LLVMValueRef bits = ir_read(ir, remaining);
    ir_while(ir, loop, IR(IsNotNull, bits));
    *lane = IR_INTRINSIC(ir, "llvm.cttz", bits, LLVMConstAllOnes(ir->i1));
    ir_store(ir, IR(And, bits, IR(Sub, bits, ir_i64(ir, 1))), remaining);
    return loop;
}

MaskScope *ir_remap_lanes(Ir *ir, LLVMValueRef parents, Mask active) {
    MaskScope *scope = scope_push(ir, active, true);
    scope->remapped = scope;
    scope->parents = parents;
    return scope;
}

LLVMValueRef ir_get_lanes_per_iteration(Ir *ir) {
    return IR_INTRINSIC(ir, "llvm.umin", IR_FRAME(ir, ir->i64, lanes_per_iteration),
                        ir_i64(ir, ir->width));
}

void ir_require_single_rows(Ir *ir) {
    ir->codegen->program->needs_single_rows = true;
}

void ir_close(Ir *ir, MaskScope *scope) {
    while (scope->is_open) {
        MaskScope *innermost = ir->codegen->scope;
        if (innermost->next) {
            LLVMBuildBr(ir->builder, innermost->next);
            LLVMMoveBasicBlockAfter(innermost->exit, LLVMGetInsertBlock(ir->builder));
            LLVMPositionBuilderAtEnd(ir->builder, innermost->exit);
        }
        innermost->is_open = false;
        ir->codegen->scope = innermost->parent;
    }
}

void ir_close_failing(Ir *ir, MaskScope *scope, LLVMValueRef call) {
    ir_add_attribute(ir, LLVMGetCalledValue(call), "noreturn");
    LLVMBuildUnreachable(ir->builder);
    LLVMPositionBuilderAtEnd(ir->builder, scope->exit);
    scope->next = nullptr;
    ir_close(ir, scope);
}

LLVMBasicBlockRef ir_begin_hoist(Ir *ir) {
    if (ir->codegen->hoist_depth++)
        return nullptr;
    LLVMBasicBlockRef resume = LLVMGetInsertBlock(ir->builder);
    LLVMPositionBuilderAtEnd(ir->builder, ir->codegen->prologue);
    return resume;
}

void ir_end_hoist(Ir *ir, LLVMBasicBlockRef resume) {
    if (--ir->codegen->hoist_depth)
        return;
    ir->codegen->prologue = LLVMGetInsertBlock(ir->builder);
    LLVMPositionBuilderAtEnd(ir->builder, resume);
}

/* The first failing lane need not be found here: the engine replays the batch row by row. */
void ir_fail_if(Ir *ir, Mask mask, int position, const char *error_class, const char *message) {
    if (mask_is_none(mask))
        return;
    Mask failing = mask_and(ir, ir_active(ir), mask);
    if (mask_is_none(failing))
        return;
    if (ir_is_catching(ir)) {
        ir_catch_lanes(ir, failing);
        return;
    }
    Program *program = ir->codegen->program;
    LLVMValueRef site = ir_i64(ir, program->failures.count);
    LIST_ADD(ir->cx, &program->failures, (Failure){position, error_class, message});
    MaskScope *failed = ir_if(ir, mask_any(ir, failing), true);
    ir_close_failing(ir, failed, IR_COLD_CALL(ir, frame_fail, ir->frame, site));
}

void ir_check_cancelled(Ir *ir) {
    LLVMValueRef flag = ir_load(ir, ir->i8, IR_FRAME(ir, ir->pointer, scratch.is_cancelled));
    LLVMSetVolatile(flag, true);
    MaskScope *cancelled = ir_if(ir, IR(IsNotNull, flag), true);
    ir_close_failing(ir, cancelled, IR_COLD_CALL(ir, context_raise_cancelled, ir->frame));
}
