/* Emits a stage's passes. Each is a loop over the source rows with the fused steps and the sink as
 * its body. A wide stage is split into several passes, by groups of output columns. */
#include "ir/stage/stage.h"

#include "ir/builder/codegen_state.h"
#include "ir/stage/boundary.h"
#include "ir/stage/generate.h"

/* Analysis */

static void add_cost(void *cost, const Expr *expr) {
    enum { KERNEL_COST = 30, HEAVY_COST = 8 };
    if (expr->kind != EXPR_CALL || expr->is_constant)
        return;
    bool may_be_heavy = type_is_real(expr->type) || type_is_bytes(expr->type);
    *(int64_t *)cost += expr->function->kernel ? KERNEL_COST : may_be_heavy ? HEAVY_COST : 1;
}

static void walk_join(Walk *walk, const Join *join) {
    for (int i = 0; i < join->keys.count; i++)
        walk_expr(walk, join->keys.items[i].left);
    if (join->condition)
        walk_expr(walk, join->condition);
    if (join->comparison)
        walk_expr(walk, join->comparison);
}

/* From the bottom up, so that a long chain of columns is never walked from its far end. */
static void walk_pass(Walk *walk, const Stage *stage, ColumnGroup group) {
    for (int i = 0; i < stage->steps.count; i++) {
        const Plan *plan = stage->steps.items[i].plan;
        if (plan->kind == PLAN_FILTER)
            walk_expr(walk, plan->condition);
        else if (plan->kind == PLAN_GENERATE)
            walk_expr(walk, plan->generate.call);
        else if (plan->kind == PLAN_JOIN)
            walk_join(walk, &plan->join);
    }
    for (int i = 0; i < group.count; i++)
        walk_expr(walk, group.all->items[group.first + i]->reference);
}

/* All that a pass over these columns evaluates. Adds a rough measure of that work to `*cost`. */
static Walk collect_dependencies(Context *cx, const Stage *stage, ColumnGroup group,
                                 int64_t *cost) {
    Walk walk = {.cx = cx, .visit = add_cost, .state = cost, .enters_definitions = true};
    *cost += group.count;
    walk_pass(&walk, stage, group);
    return walk;
}

static ColumnGroup get_group(const Stage *stage, int first, int size) {
    return (ColumnGroup){&stage->output, first, (int)min64(size, stage->output.count - first)};
}

static ColumnGroup get_all_columns(const Stage *stage) {
    return get_group(stage, 0, stage->output.count);
}

static void detect_volatile(void *is_volatile, const Expr *expr) {
    *(bool *)is_volatile |= expr->is_volatile;
}

bool stage_is_volatile(Context *cx, const Stage *stage) {
    bool is_volatile = false;
    Walk walk = {
        .cx = cx, .visit = detect_volatile, .state = &is_volatile, .enters_definitions = true};
    for (int i = 0; i < stage->source->output.count; i++)
        walk_add(&walk, stage->source->output.items[i]->reference);
    walk_pass(&walk, stage, get_all_columns(stage));
    return is_volatile;
}

static bool is_expanding(const Stage *stage) {
    for (int i = 0; i < stage->steps.count; i++)
        if (stage->steps.items[i].emit || stage->steps.items[i].plan->kind == PLAN_GENERATE)
            return true;
    return false;
}

static int64_t compute_max_row_count(const Stage *stage, int64_t row_count) {
    for (int i = 0; i < stage->steps.count; i++) {
        const StageStep *step = &stage->steps.items[i];
        if (step->plan->kind == PLAN_GENERATE ||
            (step->emit && ckd_mul(&row_count, row_count, step->max_fanout)))
            return INT64_MAX;
    }
    return row_count;
}

/* Each pass computes again what its columns share with others', which must not outweigh the gain.
 */
static bool should_split(Context *cx, const Stage *stage, int group_size) {
    enum { MAX_UNSPLIT_COLUMNS = 24 };
    int count = stage->output.count;
    if (group_size == 0 || count <= max64(group_size + group_size / 2, MAX_UNSPLIT_COLUMNS) ||
        is_expanding(stage))
        return false;
    int64_t whole = 0, split = 0;
    collect_dependencies(cx, stage, get_all_columns(stage), &whole);
    for (int first = 0; first < count && 2 * split <= 3 * whole; first += group_size)
        collect_dependencies(cx, stage, get_group(stage, first, group_size), &split);
    return 2 * split <= 3 * whole;
}

/* Whether skipping an iteration saves more than a mispredicted branch costs. */
static bool should_skip_empty_iterations(Context *cx, const Stage *stage) {
    enum { BRANCH_COST = 16 };
    int64_t filters = 0, all = 0;
    collect_dependencies(cx, stage, get_group(stage, 0, 0), &filters);
    collect_dependencies(cx, stage, get_all_columns(stage), &all);
    return all - filters >= BRANCH_COST;
}

/* Loops */

int stage_begin_loop(StageCodegen *stage) {
    Ir *ir = stage->ir;
    ir_begin_pass(ir);
    CodegenState *codegen = ir->codegen;
    LLVMBasicBlockRef resume = ir_begin_hoist(ir);
    codegen->row_count = IR(Sub, codegen->end, codegen->begin);
    codegen->source_count =
        IR_INTRINSIC(ir, "llvm.umin", codegen->row_count, ir_i64(ir, ir->width));
    Mask active = mask_first(ir, codegen->source_count);
    source_begin(ir, &stage->source);
    LLVMValueRef next = ir_variable(ir, ir_i64(ir, 0));
    ir_end_hoist(ir, resume);

    stage->loop = ir_loop(ir);
    LLVMValueRef done = codegen->rows_done = ir_read(ir, next);
    ir_while(ir, stage->loop, IR(ICmp, LLVMIntSLT, done, codegen->row_count));
    ir_store(ir, IR(Add, done, ir_i64(ir, ir->width)), next);
    codegen->source = scope_push(ir, active, true);
    source_enter(ir, &stage->source, IR(Add, codegen->begin, done));
    return codegen->program->passes.count - 1;
}

static void close_loop(StageCodegen *stage) {
    Ir *ir = stage->ir;
    ir_close(ir, ir->codegen->source);
    if (ir->codegen->uses_scratch)
        IR_CALL(ir, ir->no_value, frame_reclaim_scratch, ir->frame);
    ir_close(ir, stage->loop);
}

void stage_end_loop(StageCodegen *stage) {
    close_loop(stage);
    ir_end_pass(stage->ir);
}

/* Steps */

/* Whether only projections lie between the step and the sink. */
static bool is_last_filter(const Stage *stage, int index) {
    while (++index < stage->steps.count)
        if (stage->steps.items[index].plan->kind == PLAN_FILTER || stage->steps.items[index].emit)
            return false;
    return true;
}

/* Skipping empty-mask iterations mispredicts unless selectivity is very low. */
static void emit_filter(const StageCodegen *stage, int index) {
    Ir *ir = stage->ir;
    Mask passes = lanes_true(ir, ir_emit(ir, stage->stage->steps.items[index].plan->condition));
    if (stage->skips_empty_iterations && !mask_is_all(passes)) {
        ir_if_any(ir, passes, false);
        return;
    }
    ir_restrict_mask(ir, passes);
    if (!stage->sink->reports_sparsity || LLVMIsConstant(passes) ||
        !is_last_filter(stage->stage, index))
        return;
    LLVMBasicBlockRef resume = ir_begin_hoist(ir);
    LLVMValueRef is_dense = IR(IsNull, IR_FRAME(ir, ir->i64, is_sparse));
    is_dense = ir_resize(ir, is_dense, ir->i64, false);
    ir_end_hoist(ir, resume);
    ir_if(ir, IR(IsNotNull, IR(Or, mask_bits(ir, ir_active(ir)), is_dense)), false);
}

/* `dependencies` is NULL when the pass has all the columns. */
static void emit_step(StageCodegen *stage, int index, const Walk *dependencies) {
    const StageStep *step = &stage->stage->steps.items[index];
    bool is_last = index == stage->stage->steps.count - 1;
    for (int i = 0; i < step->plan->eager.count; i++) {
        const Expr *reference = step->plan->eager.items[i]->reference;
        if ((!dependencies || walk_has_seen(dependencies, reference)) &&
            !(is_last && walk_has_seen(&stage->stored, reference)))
            ir_emit(stage->ir, reference);
    }
    if (step->emit)
        step->emit(stage, step);
    else if (step->plan->kind == PLAN_FILTER)
        emit_filter(stage, index);
    else if (step->plan->kind == PLAN_GENERATE)
        generate_open(stage->ir, step->plan);
}

static void emit_row_count(Ir *ir, int step_index) {
    LLVMValueRef counter = ir_offset(ir, IR_FRAME(ir, ir->pointer, step_row_counts),
                                     step_index * (int64_t)sizeof(int64_t));
    ir_store(ir, IR(Add, ir_load(ir, ir->i64, counter), mask_count(ir, ir_active(ir))), counter);
}

static void emit_group(StageCodegen *stage, ColumnGroup group, const Walk *dependencies) {
    Ir *ir = stage->ir;
    SinkEmitter *sink = stage->sink;
    stage_begin_loop(stage);
    for (int i = 0; i < stage->stage->steps.count; i++) {
        emit_step(stage, i, dependencies);
        if (stage->stage->counts_rows && group.first == 0)
            emit_row_count(ir, i);
    }
    if (sink->begin) {
        LLVMBasicBlockRef resume = ir_begin_hoist(ir);
        sink->begin(ir, sink, group);
        ir_end_hoist(ir, resume);
    }
    sink->consume(ir, sink, group);
    close_loop(stage);
    if (sink->end)
        sink->end(ir, sink, group);
    ir_end_pass(ir);
}

static void choose_speculated_columns(StageCodegen *stage) {
    SpeculatedColumns *speculated = &stage->source.speculated;
    Context *cx = speculated->operands.cx = speculated->factors.cx = stage->ir->cx;
    Walk walk = {.cx = cx,
                 .visit = speculation_collect_operands,
                 .state = speculated,
                 .enters_definitions = true};
    walk_pass(&walk, stage->stage, get_all_columns(stage->stage));
}

static void collect_stored_columns(StageCodegen *codegen) {
    const Stage *stage = codegen->stage;
    const Plan *top =
        stage->steps.count ? stage->steps.items[stage->steps.count - 1].plan : nullptr;
    for (int i = 0; top && codegen->sink->group_size && i < stage->output.count; i++)
        if (stage->output.items[i]->projection == top)
            walk_expr(&codegen->stored, stage->output.items[i]->reference);
}

Program *stage_emit(Ir *ir, const Stage *stage, StageOptions options, SinkEmitter *sink) {
    StageCodegen codegen = {
        .ir = ir,
        .stage = stage,
        .source = {.plan = stage->source, .layout = options.layout, .mapper = options.mapper},
        .sink = sink,
        .skips_empty_iterations = should_skip_empty_iterations(ir->cx, stage),
        .stored = {.cx = ir->cx}};
    Program *program = ir->codegen->program;
    program->is_expanding = is_expanding(stage);
    program->speculation = options.speculation;
    sink->max_row_count = compute_max_row_count(stage, options.layout->max_row_count);
    source_init(ir, &codegen.source);
    if (!program->is_expanding && (options.speculation.bits < 64 || options.speculation.is_ascii))
        choose_speculated_columns(&codegen);
    collect_stored_columns(&codegen);
    if (!should_split(ir->cx, stage, sink->group_size)) {
        emit_group(&codegen, get_all_columns(stage), nullptr);
        return program;
    }
    for (int first = 0; first < stage->output.count; first += sink->group_size) {
        ColumnGroup group = get_group(stage, first, sink->group_size);
        Walk dependencies = collect_dependencies(ir->cx, stage, group, &(int64_t){});
        emit_group(&codegen, group, &dependencies);
    }
    return program;
}
