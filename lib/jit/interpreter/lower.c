/* Lowers the LLVM instructions and constant expressions that are neither calls nor terminators. */
#include "jit/interpreter/translator.h"

static Register get_operand(Translator *translator, LLVMValueRef value, unsigned index) {
    return get_register(translator, LLVMGetOperand(value, index));
}

static Shape get_operand_shape(Translator *translator, LLVMValueRef value, unsigned index) {
    return get_shape(translator, LLVMGetOperand(value, index));
}

/* Memory */

Instruction fold_address(Translator *translator, Opcode opcode, Register pointer) {
    if (translator->registers.items[pointer].is_variable)
        fail_unsupported_ir(translator, "taking the address of a variable");
    Instruction definition = get_definition(translator, pointer);
    if (definition.opcode != OP_ADDRESS)
        return (Instruction){.opcode = opcode, .a = pointer};
    definition.opcode = opcode;
    definition.result = ZERO_REGISTER;
    return definition;
}

/* As fold_address, for instructions that have no use for a scaled index. */
static Instruction fold_offset(Translator *translator, Opcode opcode, Register pointer) {
    Instruction folded = fold_address(translator, opcode, pointer);
    return folded.b == ZERO_REGISTER ? folded : (Instruction){.opcode = opcode, .a = pointer};
}

static Register lower_element_pointer(Translator *translator, LLVMValueRef value) {
    if (LLVMGetNumOperands(value) != 2 || get_shape(translator, value).is_vector)
        fail_unsupported_ir(translator, "getelementptr with vectors or several indexes");
    int scale = shape_get_size(get_type_shape(translator, LLVMGetGEPSourceElementType(value)));
    Register base = get_operand(translator, value, 0);
    LLVMValueRef index = LLVMGetOperand(value, 1);
    Instruction address;
    if (LLVMIsAConstantInt(index)) {
        address = fold_address(translator, OP_ADDRESS, base);
        address.immediate += (uint64_t)LLVMConstIntGetSExtValue(index) * (uint64_t)scale;
    } else {
        Shape shape = get_shape(translator, index);
        address = fold_offset(translator, OP_ADDRESS, base);
        address.b = emit_conversion(translator, shape, shape_with_bits(shape, 64), true,
                                    get_register(translator, index));
        address.count = (uint32_t)scale;
    }
    return emit_instruction(translator, address, WORD_SIZE);
}

static Instruction make_copy(Shape shape, Register source) {
    if (shape_is_word(shape))
        return (Instruction){.opcode = OP_MOVE, .a = source, .immediate = UINT64_MAX};
    return (Instruction){.opcode = OP_COPY, .count = (uint32_t)shape_get_size(shape), .a = source};
}

static bool has_word_access(Shape shape) {
    int size = shape_get_size(shape);
    return shape_is_word(shape) && !(size & (size - 1));
}

static Opcode get_access_opcode(Opcode byte_opcode, Shape shape) {
    return (Opcode)(byte_opcode + (unsigned)__builtin_ctz((unsigned)shape_get_size(shape)));
}

static Register lower_load(Translator *translator, Shape shape, Register pointer) {
    int size = get_register_size(shape);
    if (translator->registers.items[pointer].is_variable)
        return emit_instruction(translator, make_copy(shape, pointer), size);
    Instruction load = fold_address(translator, OP_LOAD_BYTES, pointer);
    if (has_word_access(shape))
        load.opcode = get_access_opcode(OP_LOAD_8, shape);
    else
        load.c = get_word_constant(translator, (uint64_t)shape_get_size(shape));
    Register result = emit_instruction(translator, load, size);
    int bits = shape.bits * shape.lanes;
    bool has_excess_bits = shape_is_word(shape) && (bits % 8 || !has_word_access(shape));
    return has_excess_bits ? emit_word(translator, OP_MOVE, bits, result, 0) : result;
}

/* Turns the store of a sum into an addition to memory, if the sum's first operand was just loaded
 * from the same address. That is the update of most aggregates. */
static Instruction fuse_addition(const Translator *translator, Instruction store) {
    enum { MAX_DISTANCE = 8 };
    Instruction sum = get_definition(translator, store.c);
    Instruction load = get_definition(translator, sum.a);
    int load_index = translator->registers.items[sum.a].definition;
    if (store.opcode != OP_STORE_64 || (sum.opcode != OP_ADD && sum.opcode != OP_FADD) ||
        sum.count != 0 || load.opcode != OP_LOAD_64 || load.a != store.a || load.b != store.b ||
        load.count != store.count || load.immediate != store.immediate ||
        translator->code.count - load_index > MAX_DISTANCE)
        return store;
    for (int i = load_index; i < translator->code.count; i++)
        if (translator->code.items[i].opcode >= OP_FIRST_SIDE_EFFECT)
            return store;
    store.opcode = sum.opcode == OP_ADD ? OP_ADD_TO_MEMORY : OP_FADD_TO_MEMORY;
    store.c = sum.b;
    return store;
}

static void lower_store(Translator *translator, Shape shape, Register value, Register pointer) {
    Instruction store;
    if (translator->registers.items[pointer].is_variable) {
        store = make_copy(shape, value);
        store.result = pointer;
    } else if (has_word_access(shape)) {
        store = fold_address(translator, get_access_opcode(OP_STORE_8, shape), pointer);
        store.c = value;
        store = fuse_addition(translator, store);
    } else {
        store = fold_offset(translator, OP_STORE_BYTES, pointer);
        store.c = value;
        store.count = (uint32_t)shape_get_size(shape);
    }
    emit_side_effect(translator, store);
}

static Register lower_alloca(Translator *translator, LLVMValueRef value) {
    Shape shape = get_type_shape(translator, LLVMGetAllocatedType(value));
    Register variable = add_register(translator, get_register_size(shape));
    translator->registers.items[variable].is_variable = true;
    return variable;
}

/* Comparisons */

typedef struct Predicate {
    LaneOperation operation;
    bool is_inverted;
} Predicate;

static const Predicate integer_predicates[] = {
    [LLVMIntEQ] = {LANE_EQ, false},   [LLVMIntNE] = {LANE_EQ, true},
    [LLVMIntULT] = {LANE_ULT, false}, [LLVMIntUGE] = {LANE_ULT, true},
    [LLVMIntUGT] = {LANE_UGT, false}, [LLVMIntULE] = {LANE_UGT, true},
    [LLVMIntSLT] = {LANE_LT, false},  [LLVMIntSGE] = {LANE_LT, true},
    [LLVMIntSGT] = {LANE_GT, false},  [LLVMIntSLE] = {LANE_GT, true}};

static const Predicate float_predicates[LLVMRealPredicateTrue + 1] = {
    [LLVMRealOEQ] = {LANE_EQ, false},  [LLVMRealUNE] = {LANE_EQ, true},
    [LLVMRealOLT] = {LANE_LT, false},  [LLVMRealUGE] = {LANE_LT, true},
    [LLVMRealOGT] = {LANE_GT, false},  [LLVMRealULE] = {LANE_GT, true},
    [LLVMRealOLE] = {LANE_LE, false},  [LLVMRealUGT] = {LANE_LE, true},
    [LLVMRealOGE] = {LANE_GE, false},  [LLVMRealULT] = {LANE_GE, true},
    [LLVMRealONE] = {LANE_ONE, false}, [LLVMRealUEQ] = {LANE_ONE, true},
    [LLVMRealUNO] = {LANE_UNO, false}, [LLVMRealORD] = {LANE_UNO, true}};

static Register lower_comparison(Translator *translator, LLVMValueRef value, Predicate predicate) {
    if (predicate.operation < LANE_EQ)
        fail_unsupported_ir(translator, "the predicates true and false");
    Register a = get_operand(translator, value, 0), b = get_operand(translator, value, 1);
    return emit_comparison(translator, predicate.operation, predicate.is_inverted,
                           get_operand_shape(translator, value, 0), a, b);
}

/* Vectors */

static Register lower_select(Translator *translator, LLVMValueRef value, Shape shape) {
    Operands operands = {get_operand(translator, value, 1), get_operand(translator, value, 2),
                         get_operand(translator, value, 0)};
    if (!get_operand_shape(translator, value, 0).is_vector) {
        Instruction select = {
            .opcode = OP_SELECT, .a = operands.a, .b = operands.b, .c = operands.c};
        if (shape_is_word(shape))
            return emit_instruction(translator, select, WORD_SIZE);
        Shape mask = {.bits = 1, .lanes = shape.lanes, .is_vector = true};
        operands.c = emit_movement(translator, MOVE_SPLAT, mask, (Operands){.a = operands.c});
    }
    return emit_movement(translator, MOVE_SELECT, shape, operands);
}

static Register lower_shuffle(Translator *translator, LLVMValueRef value, Shape shape) {
    LLVMValueRef scalar = ir_uniform(value);
    if (scalar)
        return emit_movement(translator, MOVE_SPLAT, shape,
                             (Operands){.a = get_register(translator, scalar)});
    Shape from = get_operand_shape(translator, value, 0);
    int32_t *indexes = NEW_ARRAY(translator->cx, int32_t, shape.lanes);
    for (int i = 0; i < shape.lanes; i++) {
        int index = (int)max64(LLVMGetMaskValue(value, (unsigned)i), 0);
        indexes[i] = index < from.lanes ? index : ~(index - from.lanes);
    }
    Register a = get_operand(translator, value, 0), b = get_operand(translator, value, 1);
    return emit_shuffle(translator, from, a, b, indexes, shape.lanes);
}

static Operands get_operands(Translator *translator, LLVMValueRef value) {
    Register registers[3] = {};
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        registers[i] = get_operand(translator, value, (unsigned)i);
    return (Operands){registers[0], registers[1], registers[2]};
}

static Register lower_bitcast(Translator *translator, LLVMValueRef value, Shape shape) {
    Register source = get_operand(translator, value, 0);
    if (!shape_is_word(shape) || shape_is_word(get_operand_shape(translator, value, 0)))
        return source;
    return emit_word(translator, OP_MOVE, shape.bits * shape.lanes, source, 0);
}

static LaneOperation get_lane_operation(Translator *translator, LLVMOpcode opcode) {
    // clang-format off
    switch (opcode) {
    case LLVMAdd: case LLVMFAdd: return LANE_ADD;
    case LLVMSub: case LLVMFSub: return LANE_SUB;
    case LLVMMul: case LLVMFMul: return LANE_MUL;
    case LLVMAnd: return LANE_AND;
    case LLVMOr: return LANE_OR;
    case LLVMXor: return LANE_XOR;
    case LLVMShl: return LANE_SHL;
    case LLVMLShr: return LANE_LSHR;
    case LLVMAShr: return LANE_ASHR;
    case LLVMUDiv: return LANE_UDIV;
    case LLVMURem: return LANE_UREM;
    case LLVMSDiv: return LANE_SDIV;
    case LLVMSRem: return LANE_SREM;
    case LLVMFDiv: return LANE_FDIV;
    case LLVMFNeg: return LANE_FNEG;
    default: fail_unsupported_ir(translator, context_format(translator->cx, "LLVMOpcode %d", opcode));
    }
    // clang-format on
}

Register lower_operation(Translator *translator, LLVMValueRef value, LLVMOpcode opcode) {
    Shape shape = get_shape(translator, value);
    switch (opcode) {
    case LLVMAlloca:
        return lower_alloca(translator, value);
    case LLVMGetElementPtr:
        return lower_element_pointer(translator, value);
    case LLVMLoad:
        return lower_load(translator, shape, get_operand(translator, value, 0));
    case LLVMStore:
        Operands operands = get_operands(translator, value);
        lower_store(translator, get_operand_shape(translator, value, 0), operands.a, operands.b);
        return ZERO_REGISTER;
    case LLVMICmp:
        return lower_comparison(translator, value, integer_predicates[LLVMGetICmpPredicate(value)]);
    case LLVMFCmp:
        return lower_comparison(translator, value, float_predicates[LLVMGetFCmpPredicate(value)]);
    case LLVMSelect:
        return lower_select(translator, value, shape);
    case LLVMShuffleVector:
        return lower_shuffle(translator, value, shape);
    case LLVMExtractElement:
        return emit_movement(translator, MOVE_EXTRACT, get_operand_shape(translator, value, 0),
                             get_operands(translator, value));
    case LLVMInsertElement:
        return emit_movement(translator, MOVE_INSERT, shape, get_operands(translator, value));
    case LLVMBitCast:
    case LLVMFreeze:
        return lower_bitcast(translator, value, shape);
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
    case LLVMFPTrunc:
    case LLVMFPExt:
    case LLVMFPToUI:
    case LLVMFPToSI:
    case LLVMUIToFP:
    case LLVMSIToFP:
    case LLVMPtrToInt:
    case LLVMIntToPtr:
        return emit_conversion(translator, get_operand_shape(translator, value, 0), shape,
                               opcode == LLVMSExt || opcode == LLVMFPToSI || opcode == LLVMSIToFP,
                               get_operand(translator, value, 0));
    default:
        LaneOperation operation = get_lane_operation(translator, opcode);
        return emit_arithmetic(translator, operation, shape, get_operands(translator, value));
    }
}
