/* Turns code on virtual registers into final bytecode, by linear scan:
 *
 * 1. Find where each loop ends, and from that the last instruction at which each register is live.
 * 2. Forwards, give each result the most recently freed slot of its size, which is likely cached.
 * 3. Replace registers with offsets and block indexes with instruction indexes. */
#include "jit/interpreter/translator.h"

typedef struct Interval {
    bool is_used;
    int start, end; /* instruction indexes; `start` is 0 for constants and parameters */
    uint32_t offset;
    Register next; /* in a list of those that end at one instruction, or of those that are free */
} Interval;

typedef struct FreeList {
    int size;
    Register first;
} FreeList;

typedef struct Allocator {
    Translator *translator;
    Interval *intervals; /* by register */
    int *labels;         /* the instruction index of each block */
    LIST(FreeList) free_lists;
    int64_t size;      /* of the register file so far */
    int64_t next_word; /* in the cache line that is being filled with words */
} Allocator;

static bool is_jump(const Instruction *instruction) {
    return instruction->opcode >= OP_JUMP && instruction->opcode <= OP_NEXT_LANE;
}

/* For each instruction that starts a loop, the index of the loop's last one; for others 0. A loop
 * is extended over those that start inside it, so that loops nest. */
static int *find_loop_ends(Allocator *allocator) {
    const Instruction *code = allocator->translator->code.items;
    int count = allocator->translator->code.count;
    int *ends = NEW_ARRAY(allocator->translator->cx, int, count);
    for (int i = 0; i < count; i++) {
        if (code[i].opcode == OP_LABEL)
            allocator->labels[code[i].count] = i;
        else if (is_jump(&code[i]) && allocator->labels[code[i].count])
            ends[allocator->labels[code[i].count]] = i;
    }
    for (int i = count - 1; i >= 0; i--)
        for (int inner = i + 1; inner <= ends[i]; inner = (int)max64(inner, ends[inner]) + 1)
            ends[i] = (int)max64(ends[i], ends[inner]);
    return ends;
}

/* A register that is accessed in a loop and defined before it is live to the end of that loop. The
 * definition of a variable is its first assignment, which ir_variable makes dominate the others. */
static void compute_intervals(Allocator *allocator) {
    Translator *translator = allocator->translator;
    const int *loop_ends = find_loop_ends(allocator);
    LIST(int) loops = {}; /* the starts of the enclosing loops, outermost first */
    for (int i = 0; i < translator->code.count; i++) {
        while (loops.count && loop_ends[loops.items[loops.count - 1]] < i)
            loops.count--;
        if (loop_ends[i])
            LIST_ADD(translator->cx, &loops, i);
        const Instruction *instruction = &translator->code.items[i];
        if (instruction->result && !allocator->intervals[instruction->result].start)
            allocator->intervals[instruction->result].start = i;
        const Register accessed[] = {instruction->result, instruction->a, instruction->b,
                                     instruction->c};
        for (int j = 0; j < COUNT_OF(accessed); j++) {
            Interval *interval = &allocator->intervals[accessed[j]];
            interval->is_used = true;
            if (!interval->start || interval->end >= i)
                continue;
            interval->end = i;
            for (int k = loops.count - 1; k >= 0 && loops.items[k] > interval->start; k--)
                interval->end = loop_ends[loops.items[k]];
        }
    }
}

static FreeList *get_free_list(Allocator *allocator, Register value) {
    int size = allocator->translator->registers.items[value].size;
    for (int i = 0; i < allocator->free_lists.count; i++)
        if (allocator->free_lists.items[i].size == size)
            return &allocator->free_lists.items[i];
    LIST_ADD(allocator->translator->cx, &allocator->free_lists, (FreeList){.size = size});
    return &allocator->free_lists.items[allocator->free_lists.count - 1];
}

static int64_t grow_file(Allocator *allocator, int size) {
    if (size == WORD_SIZE) {
        if (allocator->next_word % 64 == 0)
            allocator->next_word = grow_file(allocator, 64);
        return (allocator->next_word += WORD_SIZE) - WORD_SIZE;
    }
    return (allocator->size += size) - size;
}

static void assign_slot(Allocator *allocator, Register value) {
    Interval *interval = &allocator->intervals[value];
    FreeList *list = get_free_list(allocator, value);
    if (list->first) {
        interval->offset = allocator->intervals[list->first].offset;
        list->first = allocator->intervals[list->first].next;
    } else {
        interval->offset = (uint32_t)grow_file(allocator, list->size);
    }
}

static Bytes lay_out_constants(Allocator *allocator) {
    const Translator *translator = allocator->translator;
    const RegisterInfo *registers = translator->registers.items;
    grow_file(allocator, WORD_SIZE);
    for (int i = 0; i < translator->registers.count; i++)
        if (registers[i].constant.data && allocator->intervals[i].is_used)
            assign_slot(allocator, (Register)i);
    uint8_t *data = context_zeroed(translator->output, (size_t)allocator->size, 1);
    data[0] = 1;
    for (int i = 0; i < translator->registers.count; i++)
        if (registers[i].constant.data && allocator->intervals[i].is_used)
            memcpy(data + allocator->intervals[i].offset, registers[i].constant.data,
                   (size_t)registers[i].constant.size);
    allocator->next_word = 0;
    return (Bytes){data, allocator->size};
}

/* A result gets its slot before the operands free theirs, so that they never overlap. */
static void assign_slots(Allocator *allocator) {
    const Translator *translator = allocator->translator;
    Interval *intervals = allocator->intervals;
    Register *ending = NEW_ARRAY(translator->cx, Register, translator->code.count);
    for (Register i = 0; i < PARAMETER_COUNT; i++)
        assign_slot(allocator, FIRST_PARAMETER + i);
    for (int i = 0; i < translator->code.count; i++) {
        Register result = translator->code.items[i].result;
        if (result && intervals[result].start == i) {
            assign_slot(allocator, result);
            intervals[result].next = ending[intervals[result].end];
            ending[intervals[result].end] = result;
        }
        while (ending[i]) {
            Register freed = ending[i];
            FreeList *list = get_free_list(allocator, freed);
            ending[i] = intervals[freed].next;
            intervals[freed].next = list->first;
            list->first = freed;
        }
    }
}

static const Instruction *resolve_operands(Allocator *allocator) {
    const Translator *translator = allocator->translator;
    const Interval *intervals = allocator->intervals;
    Instruction *code =
        context_aligned(translator->output,
                        (translator->code.count - translator->block_count) * (int64_t)sizeof *code);
    int count = 0;
    for (int i = 0; i < translator->code.count; i++) {
        if (translator->code.items[i].opcode == OP_LABEL)
            allocator->labels[translator->code.items[i].count] = count;
        else
            code[count++] = translator->code.items[i];
    }
    for (Instruction *instruction = code; instruction < code + count; instruction++) {
        instruction->result = intervals[instruction->result].offset;
        instruction->a = intervals[instruction->a].offset;
        instruction->b = intervals[instruction->b].offset;
        instruction->c = intervals[instruction->c].offset;
        if (is_jump(instruction))
            instruction->count = (uint32_t)allocator->labels[instruction->count];
    }
    return code;
}

Bytecode allocate_registers(Translator *translator) {
    /* A loop may read a whole block from a smaller register at the end of the file. */
    enum { OVERREAD_SIZE = 16 * BLOCK_LANES };
    Allocator allocator = {.translator = translator,
                           .intervals =
                               NEW_ARRAY(translator->cx, Interval, translator->registers.count),
                           .labels = NEW_ARRAY(translator->cx, int, translator->block_count)};
    compute_intervals(&allocator);
    Bytecode bytecode = {.constants = lay_out_constants(&allocator)};
    assign_slots(&allocator);
    if (allocator.size > UINT32_MAX)
        context_out_of_memory(translator->cx);
    bytecode.instructions = resolve_operands(&allocator);
    bytecode.registers_offset = translator->program->temporaries_size;
    translator->program->temporaries_size += allocator.size + OVERREAD_SIZE;
    return bytecode;
}
