/* Emits a stage's IR, and passes it to the interpreter or to the JIT. */
#include "exec/compiler.h"

#include "base/fiber.h"
#include "base/system_memory.h"
#include "base/thread.h"
#include "exec/profile.h"
#include "ir/builder/codegen_state.h"
#include "ir/builder/frame.h"

#include "ir/expression/fold.h"
#include "jit/interpreter.h"

typedef struct CompilerTask {
    Context *cx;
    Context stack_memory;
    void (*work)(void *state);
    void *state;
    ws_status status;
} CompilerTask;

static void run_task(void *state) {
    CompilerTask *task = state;
    task->status = context_try(task->cx, task->work, task->state);
}

static void run_on_new_stack(void *state) {
    enum { STACK_SIZE = 128 << 20 };
    CompilerTask *task = state;
    fiber_resume(fiber_create(&task->stack_memory, STACK_SIZE, run_task, task));
}

ws_status compiler_try(const Compiler *compiler, Context *cx, void (*work)(void *state),
                       void *state) {
    int64_t start_time = get_monotonic_nanoseconds();
    CompilerTask task = {.cx = cx, .work = work, .state = state};
    context_init(&task.stack_memory, &cx->allocator);
    if (profile_try(profile_get_current_owner(), ACTIVITY_COMPILE, &task.stack_memory,
                    run_on_new_stack, &task) != WS_OK)
        task.status = error_out_of_memory(&cx->error);
    context_destroy(&task.stack_memory);
    *compiler->elapsed_nanoseconds += get_monotonic_nanoseconds() - start_time;
    return task.status;
}

/* Fitted to measurements, and good to a factor of three. */
double estimate_optimizing_seconds(const Program *program, PassSet passes) {
    double seconds = 4e-3;
    for (int i = 0; i < program->passes.count; i++) {
        double count = (double)program->passes.items[i].instruction_count;
        if (passes & get_pass_bit(i))
            seconds += 1e-3 + count * (5e-5 + count * 1e-8);
    }
    return seconds;
}

static Ir *emit_stage(const Compiler *compiler, Context *cx, const Stage *stage,
                      StageOptions options, SinkEmitter *sink, PassSet optimized_passes) {
    enum { BACKEND_BASE_BYTES = 24 << 20, BACKEND_BYTES_PER_INSTRUCTION = 4 << 10 };
    const Settings *settings = compiler->settings;
    int width = settings->vector_width;
    Ir *ir = ir_create(cx, settings, compiler->target->isa,
                       (Tiers){optimized_passes, width ? width : target_width(compiler->target),
                               width ? width : MAX_WIDTH});
    if (!settings->range_analysis || optimized_passes != ALL_PASSES)
        options.speculation = NO_SPECULATION;
    const Program *program = stage_emit(ir, stage, options, sink);
    int64_t instruction_count = 0;
    for (int i = 0; i < program->passes.count; i++)
        instruction_count += program->passes.items[i].instruction_count;
    if (optimized_passes && !ir_is_too_large(ir))
        system_require_headroom(cx, BACKEND_BASE_BYTES +
                                        BACKEND_BYTES_PER_INSTRUCTION * instruction_count);
    return ir;
}

const Program *compile_stage(const Compiler *compiler, Context *cx, const Stage *stage,
                             StageOptions options, SinkEmitter *sink, PassSet optimized_passes) {
    Ir *ir = emit_stage(compiler, cx, stage, options, sink, optimized_passes);
    Program *program = optimized_passes && ir_is_too_large(ir) ? nullptr : ir->codegen->program;
    if (program && optimized_passes != ALL_PASSES)
        interpreter_load(cx, program);
    if (program && optimized_passes)
        jit_compile(compiler->jit, cx, program, compiler->target);
    ir_dispose(ir);
    return program;
}

Bytes compile_listing(const Compiler *compiler, Context *cx, const Stage *stage,
                      StageOptions options, SinkEmitter *sink, Listing listing) {
    Ir *ir = emit_stage(compiler, cx, stage, options, sink, ALL_PASSES);
    Bytes text = ir_is_too_large(ir)
                     ? bytes_of("; This stage is too large to optimize, so it is interpreted.\n")
                     : backend_list(cx, ir->codegen->program, compiler->target, listing);
    ir_dispose(ir);
    return text;
}

void compile_and_fold(const Compiler *compiler, Context *cx, Expr *const *exprs, int count,
                      Value *values) {
    Ir *ir =
        ir_create(cx, compiler->settings, target_find("")->isa, (Tiers){.interpreted_width = 1});
    Program *program = fold_emit(ir, exprs, count, values);
    if (program)
        interpreter_load(cx, program);
    ir_dispose(ir);
    if (!program)
        return;
    Frame *frame = frame_create(cx, program, &cx->allocator);
    fold_limit_scratch(&frame->scratch, cx, compiler->settings);
    frame->output = &(FoldResults){cx, exprs, values};
    if (frame_run_rows(frame, 0, 1) != WS_OK)
        context_check(cx, error_copy(&cx->error, &frame->scratch.error));
}
