/* The interpreter's dispatch loop. It owns no resources, so a call may longjmp out of it. */
#include "ir/builder/frame.h"
#include "jit/interpreter/bytecode.h"

/* On x86-64 and AArch64, integers and doubles are assigned to registers independently, and a
 * function ignores surplus arguments. So one signature can call all that ir_call allows. */
#define PARAMETERS                                                                                 \
    uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,      \
        uint64_t, uint64_t, uint64_t, double, double, double, double
#define CALL_AS(Result)                                                                            \
    ((Result (*)(PARAMETERS))pc->function)(integers[0], integers[1], integers[2], integers[3],     \
                                           integers[4], integers[5], integers[6], integers[7],     \
                                           integers[8], integers[9], integers[10], integers[11],   \
                                           doubles[0], doubles[1], doubles[2], doubles[3])

typedef uint64_t Word __attribute__((may_alias, aligned(1)));
typedef double Double __attribute__((may_alias, aligned(1)));

#define BYTES(operand) (registers + pc->operand)
#define WORD(operand) (*(Word *)BYTES(operand))
#define DOUBLE(operand) (*(Double *)BYTES(operand))
#define SIGNED(operand) ((int64_t)(WORD(operand) << pc->count) >> pc->count)
#define POINTER(word) ((void *)(uintptr_t)(word))
#define ADDRESS() (WORD(a) + WORD(b) * pc->count + pc->immediate)

/* Each handler jumps to the next by itself, which gives each its own branch prediction. */
#define HANDLER_ADDRESS(name) &&handle_##name,
#define HANDLE(name, ...)                                                                          \
    handle_##name : {                                                                              \
        __VA_ARGS__;                                                                               \
        goto *handlers[(++pc)->opcode];                                                            \
    }
#define HANDLE_WORD(name, expression)                                                              \
    HANDLE(name, WORD(result) = (uint64_t)(expression) & pc->immediate)
#define HANDLE_ACCESS(bits)                                                                        \
    HANDLE(LOAD_##bits, uint##bits##_t value; memcpy(&value, POINTER(ADDRESS()), sizeof value);    \
           WORD(result) = value)                                                                   \
    HANDLE(STORE_##bits, memcpy(POINTER(ADDRESS()), BYTES(c), (bits) / 8))
#define JUMP_IF(condition)                                                                         \
    if (condition)                                                                                 \
    goto *handlers[(pc = instructions + pc->count)->opcode]

static void execute(const Instruction *restrict instructions, uint8_t *registers) {
    static const void *const handlers[] = {OPCODES(HANDLER_ADDRESS)};
    uint64_t integers[MAX_INTEGER_ARGUMENTS] = {};
    double doubles[MAX_DOUBLE_ARGUMENTS] = {};
    const Instruction *pc = instructions;
    goto *handlers[pc->opcode];

    // clang-format off
    HANDLE_WORD(ADD, WORD(a) + WORD(b))
    HANDLE_WORD(SUB, WORD(a) - WORD(b))
    HANDLE_WORD(MUL, WORD(a) * WORD(b))
    HANDLE_WORD(AND, WORD(a) & WORD(b))
    HANDLE_WORD(OR, WORD(a) | WORD(b))
    HANDLE_WORD(XOR, WORD(a) ^ WORD(b))
    HANDLE_WORD(SHL, WORD(a) << (WORD(b) & 63))
    HANDLE_WORD(LSHR, WORD(a) >> (WORD(b) & 63))
    HANDLE_WORD(ASHR, SIGNED(a) >> (WORD(b) & 63))
    HANDLE_WORD(CTPOP, __builtin_popcountll(WORD(a)))
    HANDLE_WORD(CTTZ, WORD(a) ? (uint32_t)__builtin_ctzll(WORD(a)) : 64 - pc->count)
    HANDLE_WORD(UMIN, WORD(a) < WORD(b) ? WORD(a) : WORD(b))
    HANDLE_WORD(UMAX, WORD(a) > WORD(b) ? WORD(a) : WORD(b))
    HANDLE_WORD(SMIN, min64(SIGNED(a), SIGNED(b)))
    HANDLE_WORD(SMAX, max64(SIGNED(a), SIGNED(b)))
    HANDLE_WORD(EQ, WORD(a) == WORD(b))
    HANDLE_WORD(NE, WORD(a) != WORD(b))
    HANDLE_WORD(ULT, WORD(a) < WORD(b))
    HANDLE_WORD(ULE, WORD(a) <= WORD(b))
    HANDLE_WORD(SLT, SIGNED(a) < SIGNED(b))
    HANDLE_WORD(SLE, SIGNED(a) <= SIGNED(b))
    HANDLE_WORD(MOVE, WORD(a))
    HANDLE_WORD(SIGN_EXTEND, SIGNED(a))
    HANDLE(FADD, DOUBLE(result) = DOUBLE(a) + DOUBLE(b))
    HANDLE(FSUB, DOUBLE(result) = DOUBLE(a) - DOUBLE(b))
    HANDLE(FMUL, DOUBLE(result) = DOUBLE(a) * DOUBLE(b))
    HANDLE(SELECT, WORD(result) = *(Word *)(registers + (WORD(c) ? pc->a : pc->b)))

    HANDLE(ADDRESS, WORD(result) = ADDRESS())
    HANDLE_ACCESS(8)
    HANDLE_ACCESS(16)
    HANDLE_ACCESS(32)
    HANDLE_ACCESS(64)
    HANDLE(ADD_TO_MEMORY, *(Word *)(uintptr_t)ADDRESS() += WORD(c))
    HANDLE(FADD_TO_MEMORY, *(Double *)(uintptr_t)ADDRESS() += DOUBLE(c))
    HANDLE(LOAD_BYTES, memcpy(BYTES(result), POINTER(ADDRESS()), WORD(c)))
    HANDLE(STORE_BYTES, memcpy(POINTER(WORD(a) + pc->immediate), BYTES(c), pc->count))
    HANDLE(COPY, memcpy(BYTES(result), BYTES(a) + pc->immediate, pc->count))
    HANDLE(MEMMOVE, if (WORD(c)) memmove(POINTER(WORD(a)), POINTER(WORD(b)), WORD(c)))
    HANDLE(MEMSET, if (WORD(c)) memset(POINTER(WORD(a)), (int)WORD(b), WORD(c)))
    HANDLE(PREFETCH, __builtin_prefetch(POINTER(ADDRESS())))

handle_STORE_LOOP:
    HANDLE(LOOP, pc->loop(BYTES(result), BYTES(a), BYTES(b), BYTES(c), pc->count))

    HANDLE(ARGUMENT, integers[pc->count] = WORD(a))
    HANDLE(DOUBLE_ARGUMENT, doubles[pc->count] = DOUBLE(a))
    HANDLE(CALL, WORD(result) = CALL_AS(uint64_t))
    HANDLE(CALL_FOR_DOUBLE, DOUBLE(result) = CALL_AS(double))

    HANDLE(JUMP, JUMP_IF(true))
    HANDLE(JUMP_IF, JUMP_IF(WORD(a)))
    HANDLE(JUMP_UNLESS, JUMP_IF(!WORD(a)))
    HANDLE(NEXT_LANE, uint64_t lanes = WORD(a); JUMP_IF(!lanes); WORD(a) = lanes & (lanes - 1);
                      WORD(result) = (uint64_t)__builtin_ctzll(lanes))
handle_RETURN:
    // clang-format on
}

void bytecode_run_pass(Frame *frame, int pass_index, uint64_t begin, uint64_t end) {
    const Bytecode *pass = frame->program->passes.items[pass_index].bytecode;
    uint8_t *registers = frame->temporaries + pass->registers_offset;
    if (!*(Word *)registers)
        memcpy(registers, pass->constants.data, (size_t)pass->constants.size);
    const uint64_t parameters[] = {(uintptr_t)frame, begin, end};
    memcpy(registers + pass->constants.size, parameters, sizeof parameters);
    execute(pass->instructions, registers);
}
