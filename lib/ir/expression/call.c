/* From generated code to kernels, and to the state of random functions. */
#include "ir/builder/codegen_state.h"
#include "ir/builder/frame.h"
#include "ir/expression/catch.h"
#include "ir/expression/fold.h"
#include "ir/stage/source.h"
#include "row/nested.h"

/* Threads can share a partition only if a row's random values follow from its index. */
static int64_t add_stream(Ir *ir, const StreamKind *kind, int64_t seed) {
    Program *program = ir->codegen->program;
    StreamSite site = {kind, seed, program->state_size};
    program->state_size += round_up((int64_t)kind->size, 64);
    LIST_ADD(ir->cx, &program->streams, site);
    program->is_sequential |= !kind->can_skip || program->segments.count ||
                              ir->codegen->scope->restricted != ir->codegen->source;
    return site.offset;
}

static LLVMValueRef emit_stream_address(Ir *ir, const StreamKind *kind, int64_t seed) {
    ir_active(ir);
    return ir_offset(ir, IR_FRAME(ir, ir->pointer, state), add_stream(ir, kind, seed));
}

LLVMValueRef ir_stream(Ir *ir, const Expr *call) {
    return emit_stream_address(ir, call->function->stream, call->option);
}

Int ir_partition(Ir *ir) {
    LLVMValueRef partition = ir_splat(ir, IR(Trunc, IR_FRAME(ir, ir->i64, partition), ir->i32));
    const Plan *source = ir->codegen->reader->plan;
    return int_assume(ir, int_from_lanes(ir, partition), 0,
                      source->kind == PLAN_RANGE ? source->range.partitions - 1 : INT32_MAX);
}

static void start_counter(void *state, [[maybe_unused]] int64_t seed, uint64_t rows) {
    memcpy(state, &rows, sizeof rows);
}

Int ir_rows_before(Ir *ir) {
    static const StreamKind counter = {sizeof(uint64_t), start_counter, true};
    LLVMValueRef address = emit_stream_address(ir, &counter, 0);
    LLVMValueRef before = ir_load(ir, ir->i64, address);
    Mask active = ir_active(ir);
    ir_store(ir, IR(Add, before, mask_count(ir, active)), address);
    LLVMValueRef ranks = ir_expand(ir, ir_lane_numbers(ir, ir->i32), active);
    return int_from_lanes(ir, IR(Add, ir_splat(ir, before), ir_resize(ir, ranks, ir->i64, false)));
}

static KernelSite describe_site(Ir *ir, const Expr *call, Kernel *kernel, const Lanes *args) {
    Value *values = NEW_ARRAY(ir->cx, Value, call->arg_count);
    KernelSite site = {.expr = call, .kernel = kernel, .args = values};
    for (int i = 0; i < call->arg_count; i++) {
        if (!lanes_as_constant(ir, args[i], &values[i]))
            LIST_ADD(ir->cx, &site.varying_args, i);
        else if (i < 64)
            site.constant_args |= UINT64_C(1) << i;
    }
    return site;
}

typedef struct ConstantCall {
    Call call;
    const KernelSite *site;
    Context *result_cx;
    Value result;
} ConstantCall;

static void run_constant_call(void *state) {
    ConstantCall *folding = state;
    folding->result = folding->site->kernel(&folding->call, folding->site->args);
}

static void copy_result(void *state) {
    ConstantCall *folding = state;
    folding->result = value_copy(folding->result_cx, folding->call.expr->type, folding->result);
}

/* A call that fails, or exceeds the memory limit, is left for run time, where no row may reach it.
 */
static bool fold_call(Ir *ir, const KernelSite *site, Value *result) {
    Context scratch;
    context_init(&scratch, &ir->cx->allocator);
    fold_limit_scratch(&scratch, ir->cx, ir->settings);
    ConstantCall folding = {{.cx = &scratch,
                             .expr = site->expr,
                             .settings = ir->settings,
                             .constant_args = site->constant_args},
                            site,
                            ir->cx,
                            value_null()};
    bool is_folded = context_try(&scratch, run_constant_call, &folding) == WS_OK;
    ws_status copy_status = is_folded ? context_try(ir->cx, copy_result, &folding) : WS_OK;
    call_release(&folding.call);
    context_destroy(&scratch);
    context_check(ir->cx, copy_status);
    context_check_cancelled(ir->cx);
    if (scratch.error.status == WS_INTERNAL_ERROR)
        context_check(ir->cx, error_copy(&ir->cx->error, &scratch.error));
    *result = folding.result;
    return is_folded;
}

static LLVMValueRef get_block_row(Ir *ir, LLVMValueRef block, int64_t row) {
    return ir_offset(ir, block, 8 * row * ir->width);
}

/* Fills the block that frame_call_kernel describes. Words that are never stored stay zero. */
static LLVMValueRef pass_arguments(Ir *ir, const KernelSite *site, const Lanes *args) {
    int64_t count = site->varying_args.count;
    LLVMValueRef block = ir_temporary(ir, 8 * (2 * (count + 1) * ir->width + count));
    for (int64_t i = 0; i < count; i++) {
        ir_split_basic_block(ir);
        Lanes arg = lanes_materialize(ir, args[site->varying_args.items[i]]);
        LLVMValueRef words[2];
        lanes_to_words(ir, arg, words);
        for (int word = 0; word < 2 && words[word]; word++)
            ir_store(ir, words[word], get_block_row(ir, block, 2 * (i + 1) + word));
        if (!mask_is_none(arg.nulls))
            ir_store(ir, mask_bits(ir, arg.nulls),
                     ir_offset(ir, get_block_row(ir, block, 2 * (count + 1)), 8 * i));
    }
    return block;
}

/* Over range(1), `id` is a known value. Folding its uses saves nothing, and would move the query's
 * work into ws_prepare, which cannot be cancelled. */
static bool is_worth_folding(const Ir *ir, const Expr *call) {
    const Plan *source = ir->codegen->reader ? ir->codegen->reader->plan : nullptr;
    return call->is_constant || !source || source->kind != PLAN_RANGE || source->range.count != 1;
}

Lanes ir_call_kernel(Ir *ir, const Expr *call, Kernel *kernel, const Lanes *args) {
    const Function *function = call->function;
    KernelSite site = describe_site(ir, call, kernel, args);
    Value known;
    bool is_volatile = expr_is_nondeterministic_call(call);
    if (site.varying_args.count == 0 && !is_volatile && is_worth_folding(ir, call) &&
        fold_call(ir, &site, &known))
        return lanes_constant(ir, call->type, known);

    if (function->stream)
        site.stream_offset = add_stream(ir, function->stream, call->option);
    LLVMValueRef block = pass_arguments(ir, &site, args);
    Program *program = ir->codegen->program;
    LLVMValueRef index = ir_i64(ir, program->kernels.count);
    LIST_ADD(ir->cx, &program->kernels, site);
    LLVMValueRef active = mask_bits(ir, ir_active(ir));
    LLVMValueRef nulls = ir_is_catching(ir) ? ir_call_kernel_catching(ir, index, active, block)
                                            : IR_CALL(ir, ir->i64, frame_call_kernel, ir->frame,
                                                      index, active, block, ir_i64(ir, ir->width));
    LLVMValueRef words[2];
    for (int i = 0; i < 2; i++)
        words[i] = ir_load(ir, ir_lanes_type(ir, ir->i64), get_block_row(ir, block, i));
    bool never_null = function->never_null && call->mode == MODE_ANSI;
    return lanes_from_words(ir, call->type, words,
                            never_null ? mask_constant(ir, false) : mask_from_bits(ir, nulls));
}

Lanes ir_patch_with_kernel(Ir *ir, const Expr *call, Lanes fast, Mask mask, Kernel *kernel,
                           const Lanes *args) {
    if (mask_is_none(mask))
        return fast;
    if (mask_is_all(mask))
        return ir_call_kernel(ir, call, kernel, args);
    fast.type = call->type;
    LanesVariable variable = lanes_variable(ir, fast);
    MaskScope *slow = ir_if_any(ir, mask, true);
    Lanes patch = ir_call_kernel(ir, call, kernel, args);
    lanes_write(ir, &variable, patch);
    ir_close(ir, slow);
    Lanes patched = lanes_read(ir, &variable);
    if (mask_is_none(fast.nulls) && mask_is_none(patch.nulls))
        patched.nulls = fast.nulls;
    return patched;
}
