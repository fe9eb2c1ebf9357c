/* Translates each pass to bytecode. The basic blocks are laid out in reverse postorder, in which a
 * definition precedes its uses and the only backward jumps are those of loops. */
#include "jit/interpreter.h"
#include "jit/interpreter/translator.h"

typedef struct Visit {
    LLVMBasicBlockRef block;
    unsigned successors_left;
} Visit;

static Visit begin_visit(Translator *translator, LLVMBasicBlockRef block) {
    map_add(translator, block, 0);
    return (Visit){block, LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(block))};
}

/* Returns the reachable blocks in postorder, and maps each to its index there. The last successor
 * is visited first, so that the code of a true condition comes right after its branch. */
static LLVMBasicBlockRef *order_blocks(Translator *translator, LLVMValueRef function) {
    unsigned capacity = LLVMCountBasicBlocks(function);
    LLVMBasicBlockRef *blocks = NEW_ARRAY(translator->cx, LLVMBasicBlockRef, capacity);
    Visit *stack = NEW_ARRAY(translator->cx, Visit, capacity);
    stack[0] = begin_visit(translator, LLVMGetEntryBasicBlock(function));
    for (int depth = 1; depth;) {
        Visit *top = &stack[depth - 1];
        if (top->successors_left) {
            LLVMBasicBlockRef successor =
                LLVMGetSuccessor(LLVMGetBasicBlockTerminator(top->block), --top->successors_left);
            if (!map_find(translator, successor))
                stack[depth++] = begin_visit(translator, successor);
        } else {
            *map_find(translator, top->block) = (uint32_t)translator->block_count;
            blocks[translator->block_count++] = top->block;
            depth--;
        }
    }
    return blocks;
}

static uint32_t get_successor_index(Translator *translator, LLVMValueRef terminator,
                                    unsigned index) {
    return *map_find(translator, LLVMGetSuccessor(terminator, index));
}

static void emit_jump_unless(Translator *translator, Register condition, uint32_t block_index) {
    Instruction jump = {.opcode = OP_JUMP_UNLESS, .count = block_index, .a = condition};
    Instruction test = get_definition(translator, condition);
    const RegisterInfo *tested = &translator->registers.items[test.a];
    if (get_definition(translator, test.a).opcode == OP_NEXT_LANE &&
        tested->definition == translator->code.count - 2) {
        translator->code.items[tested->definition].count = block_index;
        return;
    }
    if ((test.opcode == OP_EQ || test.opcode == OP_NE) && test.b == ZERO_REGISTER) {
        jump.opcode = test.opcode == OP_EQ ? OP_JUMP_IF : OP_JUMP_UNLESS;
        jump.a = test.a;
    }
    emit_side_effect(translator, jump);
}

static void lower_terminator(Translator *translator, LLVMValueRef terminator,
                             uint32_t block_index) {
    unsigned successor_count = LLVMGetNumSuccessors(terminator);
    if (!successor_count) {
        emit_side_effect(translator, (Instruction){.opcode = OP_RETURN});
        return;
    }
    for (unsigned i = 1; i < successor_count; i++) {
        Register condition;
        if (LLVMIsASwitchInst(terminator)) {
            Register selector = get_register(translator, LLVMGetOperand(terminator, 0));
            condition = emit_word(translator, OP_NE, 64, selector,
                                  get_register(translator, LLVMGetSwitchCaseValue(terminator, i)));
        } else {
            condition = get_register(translator, LLVMGetCondition(terminator));
        }
        emit_jump_unless(translator, condition, get_successor_index(translator, terminator, i));
    }
    uint32_t target = get_successor_index(translator, terminator, 0);
    if (target + 1 != block_index)
        emit_side_effect(translator, (Instruction){.opcode = OP_JUMP, .count = target});
}

static void lower_block(Translator *translator, LLVMBasicBlockRef block, uint32_t block_index) {
    emit_side_effect(translator, (Instruction){.opcode = OP_LABEL, .count = block_index});
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
    for (LLVMValueRef value = LLVMGetFirstInstruction(block); value != terminator;
         value = LLVMGetNextInstruction(value)) {
        LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
        bool is_used = LLVMGetFirstUse(value);
        if (!is_used && opcode != LLVMCall && opcode != LLVMStore)
            continue;
        Register result = opcode == LLVMCall ? lower_call(translator, value)
                                             : lower_operation(translator, value, opcode);
        if (is_used)
            map_add(translator, value, result);
    }
    lower_terminator(translator, terminator, block_index);
}

static Bytecode translate_pass(Translator *translator, LLVMValueRef function) {
    static const uint64_t zero = 0;
    add_constant(translator, &zero, sizeof zero);
    for (unsigned i = 0; i < PARAMETER_COUNT; i++)
        map_add(translator, LLVMGetParam(function, i), add_register(translator, WORD_SIZE));
    LLVMBasicBlockRef *blocks = order_blocks(translator, function);
    for (int i = translator->block_count - 1; i >= 0; i--)
        lower_block(translator, blocks[i], (uint32_t)i);
    simplify_code(translator);
    return allocate_registers(translator);
}

static void destroy_scratch(void *scratch) {
    context_destroy(scratch);
}

void interpreter_load(Context *cx, Program *program) {
    Context *scratch = NEW(cx, Context);
    context_init(scratch, &cx->allocator);
    scratch->parent = cx;
    context_defer(cx, destroy_scratch, scratch);

    for (PassInfo *pass = program->passes.items;
         pass < program->passes.items + program->passes.count; pass++) {
        if (!pass->is_interpreted)
            continue;
        Translator translator = {.cx = scratch,
                                 .output = cx,
                                 .program = program,
                                 .i64 =
                                     LLVMInt64TypeInContext(LLVMGetModuleContext(program->module))};
        LLVMValueRef function = LLVMGetNamedFunction(program->module, pass->name);
        Bytecode bytecode = translate_pass(&translator, function);
        pass->bytecode = context_copy(cx, &bytecode, sizeof bytecode);
        LLVMDeleteFunction(function);
        context_reset(scratch);
    }
    context_destroy(scratch);

    program->interpret = bytecode_run_pass;
}
