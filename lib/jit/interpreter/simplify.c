/* Removes dead instructions, and the copies to and from variables that nothing needs, in one
 * backward pass over code on virtual registers. */
#include "jit/interpreter/translator.h"

/* What the instructions after the current one do with a register. Indexes are 0 for none. */
typedef struct Usage {
    int last_read, next_write;
    Register replacement; /* the variable that its readers read instead */
} Usage;

static bool is_variable(const Translator *translator, Register value) {
    return translator->registers.items[value].is_variable;
}

static bool is_whole_copy(const Instruction *instruction) {
    return (instruction->opcode == OP_MOVE && instruction->immediate == UINT64_MAX) ||
           (instruction->opcode == OP_COPY && instruction->immediate == 0);
}

/* Whether `previous` can write straight to the variable that `copy` assigns its result to. */
static bool can_merge_assignment(const Translator *translator, const Usage *usages,
                                 const Instruction *previous, const Instruction *copy) {
    const RegisterInfo *registers = translator->registers.items;
    return is_variable(translator, copy->result) && is_whole_copy(copy) && copy->a &&
           previous->result == copy->a && previous->a != copy->result &&
           !usages[copy->a].last_read && !is_variable(translator, copy->a) &&
           registers[copy->a].size == registers[copy->result].size;
}

/* Whether the variable that `copy` reads stays unchanged for as long as the copy is read. Only
 * instructions on words may overwrite an operand. */
static bool can_skip_read(const Translator *translator, const Usage *usages,
                          const Instruction *copy, int block_end) {
    if (!is_variable(translator, copy->a) || is_variable(translator, copy->result) ||
        !is_whole_copy(copy))
        return false;
    int last_read = usages[copy->result].last_read, next_write = usages[copy->a].next_write;
    return last_read < block_end &&
           (!next_write || last_read < next_write ||
            (last_read == next_write && translator->code.items[next_write].opcode < OP_LOAD_BYTES));
}

static void record_accesses(Usage *usages, const Instruction *instruction, int index) {
    const Register operands[] = {instruction->a, instruction->b, instruction->c};
    for (int i = 0; i < COUNT_OF(operands); i++)
        usages[operands[i]].last_read = (int)max64(usages[operands[i]].last_read, index);
    usages[instruction->opcode == OP_NEXT_LANE ? instruction->a : instruction->result].next_write =
        index;
}

static Register replace_operand(const Usage *usages, Register operand) {
    return usages[operand].replacement ? usages[operand].replacement : operand;
}

void simplify_code(Translator *translator) {
    Instruction *code = translator->code.items;
    Usage *usages = NEW_ARRAY(translator->cx, Usage, translator->registers.count);
    bool *is_removed = NEW_ARRAY(translator->cx, bool, translator->code.count);
    for (int i = translator->code.count - 1, block_end = i + 1; i > 0; i--) {
        const Instruction *instruction = &code[i];
        is_removed[i] = true;
        if (instruction->opcode < OP_FIRST_SIDE_EFFECT && !usages[instruction->result].last_read &&
            !is_variable(translator, instruction->result))
            continue;
        if (can_merge_assignment(translator, usages, &code[i - 1], instruction)) {
            code[i - 1].result = instruction->result;
        } else if (can_skip_read(translator, usages, instruction, block_end)) {
            usages[instruction->result].replacement = instruction->a;
        } else {
            is_removed[i] = false;
            record_accesses(usages, instruction, i);
            block_end = instruction->opcode == OP_LABEL ? i : block_end;
        }
    }
    int count = 0;
    for (int i = 0; i < translator->code.count; i++) {
        code[i].a = replace_operand(usages, code[i].a);
        code[i].b = replace_operand(usages, code[i].b);
        code[i].c = replace_operand(usages, code[i].c);
        if (!is_removed[i])
            code[count++] = code[i];
    }
    translator->code.count = count;
}
