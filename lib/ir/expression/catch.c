/* Emits the restart loop of a catching subexpression, and calls kernels one lane at a time in
 * it. */
#include "ir/expression/catch.h"

#include "ir/builder/codegen_state.h"
#include "ir/builder/frame.h"

typedef struct Catcher {
    LLVMBasicBlockRef restart;
    LLVMValueRef surviving_lanes; /* a variable of mask bits */
    const MaskScope *remapped;    /* the scope that defines what those lanes mean */
    bool is_used;
} Catcher;

Lanes ir_emit_catching(Ir *ir, const Expr *expr, Mask *has_failed) {
    CodegenState *codegen = ir->codegen;
    /* A restart would repeat the nondeterministic calls of the surviving lanes. */
    if (expr->is_volatile)
        ir_require_single_rows(ir);
    Mask active = ir_active(ir);
    Catcher catcher = {LLVMAppendBasicBlockInContext(ir->llvm, codegen->function, "restart"),
                       ir_variable(ir, mask_bits(ir, active)), codegen->scope->remapped, false};
    LLVMBuildBr(ir->builder, catcher.restart);
    LLVMPositionBuilderAtEnd(ir->builder, catcher.restart);
    Mask surviving = mask_from_bits(ir, ir_read(ir, catcher.surviving_lanes));

    Catcher *outer_catcher = codegen->catcher;
    codegen->catcher = &catcher;
    MaskScope *scope = scope_push(ir, surviving, true);
    Lanes value = lanes_materialize(ir, ir_emit(ir, expr));
    ir_close(ir, scope);
    codegen->catcher = outer_catcher;
    *has_failed = catcher.is_used ? mask_not(ir, surviving) : mask_constant(ir, false);
    return catcher.is_used ? lanes_or_null(ir, value, *has_failed) : value;
}

Lanes ir_emit_or_null(Ir *ir, const Expr *expr) {
    Mask has_failed;
    return ir_emit_catching(ir, expr, &has_failed);
}

bool ir_is_catching(const Ir *ir) {
    return ir->codegen->catcher && !ir->codegen->hoist_depth;
}

/* The bits of the catcher's lanes that own some of the failing lanes. */
static LLVMValueRef get_owner_bits(Ir *ir, const Catcher *catcher, Mask failing) {
    LLVMValueRef bits = mask_bits(ir, failing);
    const MaskScope *scope = ir->codegen->scope->remapped;
    if (scope == catcher->remapped)
        return bits;
    LLVMValueRef lane = IR_INTRINSIC(ir, "llvm.cttz", bits, LLVMConstAllOnes(ir->i1));
    for (; scope != catcher->remapped; scope = scope->parent->remapped)
        lane = IR(And, IR(ZExt, IR(ExtractElement, scope->parents, lane), ir->i64),
                  ir_i64(ir, ir->width - 1));
    return IR(Shl, ir_i64(ir, 1), lane);
}

void ir_catch_lanes(Ir *ir, Mask failing) {
    Catcher *catcher = ir->codegen->catcher;
    catcher->is_used = true;
    MaskScope *failed = ir_if(ir, mask_any(ir, failing), true);
    LLVMValueRef owners = get_owner_bits(ir, catcher, failing);
    ir_store(ir, IR(And, ir_read(ir, catcher->surviving_lanes), IR(Not, owners)),
             catcher->surviving_lanes);
    failed->next = catcher->restart;
    ir_close(ir, failed);
}

typedef struct KernelAttempt {
    Frame *frame;
    int64_t site;
    uint64_t active;
    uint64_t *block;
    int64_t width;
    uint64_t nulls;
} KernelAttempt;

static void run_kernel(void *state) {
    KernelAttempt *attempt = state;
    attempt->nulls |= frame_call_kernel(attempt->frame, attempt->site, attempt->active,
                                        attempt->block, attempt->width);
}

/* Errors that Spark would not have raised, such as our limits and refusals, are never caught. */
static bool try_kernel(KernelAttempt *attempt) {
    Context *cx = &attempt->frame->scratch;
    ws_status status = context_try(cx, run_kernel, attempt);
    if (status != WS_OK &&
        (status != WS_QUERY_ERROR || strcmp(cx->error.error_class, "UNSUPPORTED_FEATURE") == 0 ||
         strcmp(cx->error.error_class, "LIMIT_EXCEEDED") == 0))
        context_raise(cx);
    return status == WS_OK;
}

static uint64_t call_kernel_catching(Frame *frame, int64_t site, uint64_t active, uint64_t *block,
                                     int64_t width, uint64_t *failed_lanes) {
    KernelAttempt attempt = {frame, site, 0, block, width};
    *failed_lanes = 0;
    for (; active; active &= active - 1) {
        attempt.active = active & -active;
        if (!try_kernel(&attempt))
            *failed_lanes |= attempt.active;
    }
    return attempt.nulls;
}

LLVMValueRef ir_call_kernel_catching(Ir *ir, LLVMValueRef site, LLVMValueRef active,
                                     LLVMValueRef block) {
    LLVMValueRef failed_lanes = ir_temporary(ir, sizeof(uint64_t));
    LLVMValueRef nulls = IR_CALL(ir, ir->i64, call_kernel_catching, ir->frame, site, active, block,
                                 ir_i64(ir, ir->width), failed_lanes);
    ir_catch_lanes(ir, mask_from_bits(ir, ir_load(ir, ir->i64, failed_lanes)));
    return nulls;
}
