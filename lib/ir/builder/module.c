/* The LLVM module of a program, and the entry and exit blocks of each of its functions. */
#include "base/system_memory.h"
#include "ir/builder/codegen_state.h"
#include "ir/builder/frame.h"

void ir_dispose(Ir *ir) {
    if (!ir->llvm)
        return;
    LLVMDisposeBuilder(ir->builder);
    LLVMContextDispose(ir->llvm);
    ir->llvm = nullptr;
    ir->codegen->program->module = nullptr;
}

static void run_dispose(void *ir) {
    ir_dispose(ir);
}

/* Without a handler, LLVM prints its remarks and exits on its errors. */
static void ignore_diagnostic(LLVMDiagnosticInfoRef, [[maybe_unused]] void *state) {}

Ir *ir_create(Context *cx, const Settings *settings, InstructionSet isa, Tiers tiers) {
    Ir *ir = NEW(cx, Ir);
    *ir = (Ir){.cx = cx, .settings = settings, .tiers = tiers, .math_isa = isa};
    ir->codegen = NEW(cx, CodegenState);
    Program *program = ir->codegen->program = NEW(cx, Program);
    context_defer(cx, run_dispose, ir);

    system_require_headroom(cx, IR_HEADROOM_BYTES);
    /* A context never forgets a constant, so each module has its own. */
    ir->llvm = LLVMContextCreate();
    LLVMContextSetDiagnosticHandler(ir->llvm, ignore_diagnostic, nullptr);
    ir->module = LLVMModuleCreateWithNameInContext("stage", ir->llvm);
    ir->builder = LLVMCreateBuilderInContext(ir->llvm);
    ir->i1 = ir_integer_type(ir, 1);
    ir->i8 = ir_integer_type(ir, 8);
    ir->i16 = ir_integer_type(ir, 16);
    ir->i32 = ir_integer_type(ir, 32);
    ir->i64 = ir_integer_type(ir, 64);
    ir->f32 = LLVMFloatTypeInContext(ir->llvm);
    ir->f64 = LLVMDoubleTypeInContext(ir->llvm);
    ir->pointer = LLVMPointerTypeInContext(ir->llvm, 0);
    ir->no_value = LLVMVoidTypeInContext(ir->llvm);
    program->settings = settings;

    program->module = ir->module;
    return ir;
}

bool ir_is_too_large(const Ir *ir) {
    enum { MAX_LIVE_VALUES = 256, MAX_INSTRUCTIONS = 40000 };
    const Program *program = ir->codegen->program;
    for (int i = 0; i < program->passes.count; i++)
        if (!program->passes.items[i].is_interpreted &&
            program->passes.items[i].instruction_count > MAX_INSTRUCTIONS)
            return true;
    return program->max_live_values > MAX_LIVE_VALUES;
}

static void set_function_option(Ir *ir, const char *key, const char *value) {
    LLVMAddTargetDependentFunctionAttr(ir->codegen->function, key, value);
}

void ir_begin_pass(Ir *ir) {
    CodegenState *codegen = ir->codegen;
    Program *program = codegen->program;
    ir->is_unoptimized = !(ir->tiers.optimized_passes & get_pass_bit(program->passes.count));
    ir->isa = ir->is_unoptimized ? ISA_BASELINE : ir->math_isa;
    ir->width = ir->is_unoptimized ? ir->tiers.interpreted_width : ir->tiers.optimized_width;
    const char *name = context_format(ir->cx, "pass%d", program->passes.count);
    LIST_ADD(ir->cx, &program->passes,
             (PassInfo){name, ir->width, .is_interpreted = ir->is_unoptimized});
    LLVMTypeRef type =
        LLVMFunctionType(ir->no_value, ITEMS(LLVMTypeRef, ir->pointer, ir->i64, ir->i64), false);
    LLVMValueRef function = LLVMAddFunction(ir->module, name, type);
    const char *parameters[] = {"frame", "begin", "end"};
    for (int i = 0; i < COUNT_OF(parameters); i++)
        LLVMSetValueName2(LLVMGetParam(function, (unsigned)i), parameters[i],
                          strlen(parameters[i]));

    *codegen = (CodegenState){.program = program,
                              .function = function,
                              .begin = LLVMGetParam(function, 1),
                              .end = LLVMGetParam(function, 2),
                              .sole_columns = codegen->sole_columns,
                              .memos = codegen->memos};
    ir_add_attribute(ir, function, "nounwind");
    set_function_option(ir, "prefer-vector-width", "512");
    set_function_option(ir, "probe-stack", "inline-asm");
    codegen->entry = LLVMAppendBasicBlockInContext(ir->llvm, function, "entry");
    codegen->prologue = LLVMAppendBasicBlockInContext(ir->llvm, function, "prologue");
    ir->frame = LLVMGetParam(function, 0);
    LLVMPositionBuilderAtEnd(ir->builder, codegen->prologue);
    codegen->temporaries = IR_FRAME(ir, ir->pointer, temporaries);
    codegen->data = IR_FRAME(ir, ir->pointer, data);
    LLVMPositionBuilderAtEnd(ir->builder,
                             LLVMAppendBasicBlockInContext(ir->llvm, function, "body"));
    codegen->source = codegen->dependency = scope_push(ir, mask_constant(ir, true), true);
}

static int64_t count_instructions(LLVMValueRef function) {
    int64_t count = 0;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction;
             instruction = LLVMGetNextInstruction(instruction))
            count++;
    return count;
}

void ir_end_pass(Ir *ir) {
    CodegenState *codegen = ir->codegen;
    while (codegen->scope)
        ir_close(ir, codegen->scope);
    LLVMBuildRetVoid(ir->builder);
    LLVMBasicBlockRef first_hoisted = LLVMGetNextBasicBlock(codegen->entry);
    LLVMPositionBuilderAtEnd(ir->builder, codegen->prologue);
    LLVMBuildBr(ir->builder, LLVMGetNextBasicBlock(first_hoisted));
    LLVMPositionBuilderAtEnd(ir->builder, codegen->entry);
    LLVMBuildBr(ir->builder, first_hoisted);
    Program *program = codegen->program;
    program->passes.items[program->passes.count - 1].instruction_count =
        count_instructions(codegen->function);
}
