/* Lowers calls: of LLVM's intrinsics, of the builder's primitives, and of C functions. */
#include "jit/interpreter/translator.h"

typedef enum CalleeKind { ARITHMETIC, REDUCTION, MOVEMENT, LANE_ITERATION, SIDE_EFFECT } CalleeKind;

typedef struct Builtin {
    const char *prefix; /* of the function's name, which goes on with the overloaded types */
    CalleeKind kind;
    int operation; /* a LaneOperation, Movement or Opcode */
} Builtin;

static const Builtin builtins[] = {
    {"llvm.umin.", ARITHMETIC, LANE_UMIN},
    {"llvm.umax.", ARITHMETIC, LANE_UMAX},
    {"llvm.smin.", ARITHMETIC, LANE_SMIN},
    {"llvm.smax.", ARITHMETIC, LANE_SMAX},
    {"llvm.abs.", ARITHMETIC, LANE_ABS},
    {"llvm.ctpop.", ARITHMETIC, LANE_CTPOP},
    {"llvm.ctlz.", ARITHMETIC, LANE_CTLZ},
    {"llvm.cttz.", ARITHMETIC, LANE_CTTZ},
    {"llvm.bswap.", ARITHMETIC, LANE_BSWAP},
    {"llvm.fshl.", ARITHMETIC, LANE_FSHL},
    {"llvm.fshr.", ARITHMETIC, LANE_FSHR},
    {"llvm.fabs.", ARITHMETIC, LANE_ABS},
    {"llvm.copysign.", ARITHMETIC, LANE_COPYSIGN},
    {"llvm.sqrt.", ARITHMETIC, LANE_SQRT},
    {"llvm.fma.", ARITHMETIC, LANE_FMA},
    {"llvm.fmuladd.", ARITHMETIC, LANE_FMULADD},
    {"llvm.floor.", ARITHMETIC, LANE_FLOOR},
    {"llvm.ceil.", ARITHMETIC, LANE_CEIL},
    {"llvm.trunc.", ARITHMETIC, LANE_TRUNC},
    {"llvm.rint.", ARITHMETIC, LANE_RINT},
    {"llvm.round.", ARITHMETIC, LANE_ROUND},
    {"llvm.vector.reduce.add.", REDUCTION, LANE_ADD},
    {"llvm.vector.reduce.and.", REDUCTION, LANE_AND},
    {"llvm.vector.reduce.or.", REDUCTION, LANE_OR},
    {"llvm.vector.reduce.xor.", REDUCTION, LANE_XOR},
    {"llvm.vector.reduce.umin.", REDUCTION, LANE_UMIN},
    {"llvm.vector.reduce.umax.", REDUCTION, LANE_UMAX},
    {"llvm.vector.reduce.smin.", REDUCTION, LANE_SMIN},
    {"llvm.vector.reduce.smax.", REDUCTION, LANE_SMAX},
    {"llvm.masked.load.", MOVEMENT, MOVE_MASKED_LOAD},
    {"llvm.memcpy.", SIDE_EFFECT, OP_MEMMOVE},
    {"llvm.memmove.", SIDE_EFFECT, OP_MEMMOVE},
    {"llvm.memset.", SIDE_EFFECT, OP_MEMSET},
    {"llvm.prefetch.", SIDE_EFFECT, OP_PREFETCH},
    {"primitive.next_lane", LANE_ITERATION, OP_NEXT_LANE},
    {"primitive.gather", MOVEMENT, MOVE_GATHER},
    {"primitive.compress", MOVEMENT, MOVE_COMPRESS},
    {"primitive.expand", MOVEMENT, MOVE_EXPAND},
    {"primitive.permute", MOVEMENT, MOVE_PERMUTE},
    {"primitive.running_sum", MOVEMENT, MOVE_RUNNING_SUM},
    {"primitive.store_strided", MOVEMENT, MOVE_STORE_STRIDED},
};

/* An index into `builtins` followed by the program's symbols. */
static uint32_t find_callee(Translator *translator, LLVMValueRef function) {
    const char *name = LLVMGetValueName2(function, &(size_t){});
    const Program *program = translator->program;
    for (int i = 0; i < program->symbols.count; i++)
        if (strcmp(name, program->symbols.items[i].name) == 0)
            return (uint32_t)(COUNT_OF(builtins) + i);
    for (int i = 0; i < COUNT_OF(builtins); i++)
        if (strncmp(name, builtins[i].prefix, strlen(builtins[i].prefix)) == 0)
            return (uint32_t)i;
    fail_unsupported_ir(translator, context_format(translator->cx, "the function '%s'", name));
}

static Register lower_builtin(Translator *translator, LLVMValueRef call, const Builtin *builtin) {
    Register registers[3] = {};
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call) && i < COUNT_OF(registers); i++)
        registers[i] = get_register(translator, LLVMGetOperand(call, i));
    Operands operands = {registers[0], registers[1], registers[2]};
    Shape shape = get_shape(translator, LLVMGetOperand(call, 0));
    switch (builtin->kind) {
    case ARITHMETIC:
        return emit_arithmetic(translator, (LaneOperation)builtin->operation, shape, operands);
    case REDUCTION:
        return emit_reduction(translator, (LaneOperation)builtin->operation, shape, operands.a);
    case MOVEMENT:
        if (builtin->operation != MOVE_STORE_STRIDED)
            shape = get_shape(translator, call);
        if (builtin->operation == MOVE_MASKED_LOAD && shape.lanes > 64)
            fail_unsupported_ir(translator, "masked loads of more than 64 lanes");
        return emit_movement(translator, (Movement)builtin->operation, shape, operands);
    case LANE_ITERATION: /* the branch that follows fills in the target */
        return emit_instruction(translator, (Instruction){.opcode = OP_NEXT_LANE, .a = operands.a},
                                WORD_SIZE);
    default:
        Instruction instruction = {.opcode = (Opcode)builtin->operation,
                                   .a = operands.a,
                                   .b = operands.b,
                                   .c = operands.c};
        emit_side_effect(translator, instruction.opcode == OP_PREFETCH
                                         ? fold_address(translator, OP_PREFETCH, operands.a)
                                         : instruction);
        return ZERO_REGISTER;
    }
}

static Shape get_argument_shape(Translator *translator, LLVMValueRef value) {
    Shape shape = get_shape(translator, value);
    if (shape.is_vector || shape.bits > 64 || (shape.is_float && shape.bits != 64))
        fail_unsupported_ir(translator,
                            "C calls with types other than integers, pointers and doubles");
    return shape;
}

static Register lower_c_call(Translator *translator, LLVMValueRef call, AnyFunction *function) {
    uint32_t integer_count = 0, double_count = 0;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        LLVMValueRef argument = LLVMGetOperand(call, i);
        bool is_double = get_argument_shape(translator, argument).is_float;
        emit_side_effect(translator,
                         (Instruction){.opcode = is_double ? OP_DOUBLE_ARGUMENT : OP_ARGUMENT,
                                       .count = is_double ? double_count++ : integer_count++,
                                       .a = get_register(translator, argument)});
    }
    if (integer_count > MAX_INTEGER_ARGUMENTS || double_count > MAX_DOUBLE_ARGUMENTS)
        fail_unsupported_ir(translator, "C calls with so many arguments");
    Shape shape = get_argument_shape(translator, call);
    Instruction instruction = {.opcode = shape.is_float ? OP_CALL_FOR_DOUBLE : OP_CALL,
                               .function = function};
    Register result = emit_instruction(translator, instruction, WORD_SIZE);
    return shape.bits < 64 ? emit_word(translator, OP_MOVE, shape.bits, result, 0) : result;
}

Register lower_call(Translator *translator, LLVMValueRef call) {
    LLVMValueRef function = LLVMGetCalledValue(call);
    if (!LLVMIsAFunction(function))
        fail_unsupported_ir(translator, "indirect calls");
    if (!map_find(translator, function))
        map_add(translator, function, find_callee(translator, function));
    int callee = (int)*map_find(translator, function);
    if (callee < COUNT_OF(builtins))
        return lower_builtin(translator, call, &builtins[callee]);
    return lower_c_call(translator, call,
                        translator->program->symbols.items[callee - COUNT_OF(builtins)].address);
}
