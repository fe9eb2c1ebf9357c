/* Virtual registers, and the LLVM values and constants that they stand for. */
#include "jit/interpreter/translator.h"

void fail_unsupported_ir(Translator *translator, const char *what) {
    context_internal_error(translator->cx, "The interpreter does not support %s.", what);
}

/* The map */

static MapEntry *find_entry(const Translator *translator, const void *key) {
    uint32_t index = (uint32_t)((uintptr_t)key * UINT64_C(0x9E3779B97F4A7C15) >> 32);
    for (;; index++) {
        MapEntry *entry = &translator->map[index & (translator->map_capacity - 1)];
        if (entry->key == key || !entry->key)
            return entry;
    }
}

uint32_t *map_find(Translator *translator, const void *key) {
    MapEntry *entry = find_entry(translator, key);
    return entry->key ? &entry->value : nullptr;
}

void map_add(Translator *translator, const void *key, uint32_t value) {
    if (2 * ++translator->map_count > translator->map_capacity) {
        const MapEntry *old = translator->map;
        uint32_t old_capacity = translator->map_capacity;
        translator->map_capacity = old_capacity ? 4 * old_capacity : 1024;
        translator->map = NEW_ARRAY(translator->cx, MapEntry, translator->map_capacity);
        for (uint32_t i = 0; i < old_capacity; i++)
            if (old[i].key)
                *find_entry(translator, old[i].key) = old[i];
    }
    *find_entry(translator, key) = (MapEntry){key, value};
}

/* Shapes */

Shape get_type_shape(Translator *translator, LLVMTypeRef type) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMIntegerTypeKind:
        return (Shape){.bits = (int)LLVMGetIntTypeWidth(type), .lanes = 1};
    case LLVMPointerTypeKind:
    case LLVMVoidTypeKind:
        return (Shape){.bits = 64, .lanes = 1};
    case LLVMFloatTypeKind:
        return (Shape){.bits = 32, .lanes = 1, .is_float = true};
    case LLVMDoubleTypeKind:
        return (Shape){.bits = 64, .lanes = 1, .is_float = true};
    case LLVMVectorTypeKind:
        Shape shape = get_type_shape(translator, LLVMGetElementType(type));
        shape.lanes = (int)LLVMGetVectorSize(type);
        shape.is_vector = true;
        return shape;
    default:
        fail_unsupported_ir(translator, "aggregate types");
    }
}

Shape get_shape(Translator *translator, LLVMValueRef value) {
    return get_type_shape(translator, LLVMTypeOf(value));
}

int get_array_size(Shape shape) {
    /* A long mask is processed as a vector of words. */
    int block_size = BLOCK_LANES * (shape.bits == 1 ? WORD_SIZE : (shape.bits + 7) / 8);
    return (shape_get_size(shape) + block_size - 1) / block_size * block_size;
}

int get_register_size(Shape shape) {
    return shape_is_word(shape) ? WORD_SIZE : get_array_size(shape);
}

/* Instructions */

Register add_register(Translator *translator, int size) {
    LIST_ADD(translator->cx, &translator->registers,
             (RegisterInfo){.size = size, .definition = -1});
    return (Register)translator->registers.count - 1;
}

void emit_side_effect(Translator *translator, Instruction instruction) {
    LIST_ADD(translator->cx, &translator->code, instruction);
}

Register emit_instruction(Translator *translator, Instruction instruction, int size) {
    instruction.result = add_register(translator, size);
    translator->registers.items[instruction.result].definition = translator->code.count;
    LIST_ADD(translator->cx, &translator->code, instruction);
    return instruction.result;
}

Register emit_word(Translator *translator, Opcode opcode, int bits, Register a, Register b) {
    Instruction instruction = {.opcode = opcode,
                               .count = 64 - (uint32_t)bits,
                               .a = a,
                               .b = b,
                               .immediate = get_low_bits(bits)};
    return emit_instruction(translator, instruction, WORD_SIZE);
}

Instruction get_definition(const Translator *translator, Register value) {
    int definition = translator->registers.items[value].definition;
    return definition < 0 ? (Instruction){.opcode = OP_LABEL} : translator->code.items[definition];
}

/* Constants */

Register add_constant(Translator *translator, const void *data, int size) {
    Register result =
        add_register(translator, size <= WORD_SIZE ? WORD_SIZE : (int)round_up(size, 64));
    translator->registers.items[result].constant = (Bytes){data, size};
    return result;
}

Register get_word_constant(Translator *translator, uint64_t word) {
    return get_register(translator, LLVMConstInt(translator->i64, word, false));
}

/* Writes an integer, floating-point, null or undefined scalar to zeroed words. */
static void read_scalar(Translator *translator, LLVMValueRef scalar, int bits, uint64_t words[2]) {
    LLVMContextRef llvm = LLVMGetTypeContext(translator->i64);
    if (LLVMIsAConstantFP(scalar))
        scalar = LLVMConstBitCast(scalar, LLVMIntTypeInContext(llvm, (unsigned)bits));
    if (!LLVMIsAConstantInt(scalar))
        return;
    if (bits > 64) {
        /* Only a builder can fold a shift. It inserts nothing. */
        LLVMBuilderRef builder = LLVMCreateBuilderInContext(llvm);
        LLVMValueRef high =
            LLVMBuildLShr(builder, scalar, LLVMConstInt(LLVMTypeOf(scalar), 64, false), "");
        LLVMDisposeBuilder(builder);
        words[1] = LLVMConstIntGetZExtValue(high);
        scalar = LLVMConstTrunc(scalar, translator->i64);
    }
    words[0] = LLVMConstIntGetZExtValue(scalar);
}

static Bytes read_constant(Translator *translator, LLVMValueRef constant, Shape shape) {
    size_t size = (size_t)shape_get_size(shape);
    if (LLVMIsAConstantDataVector(constant))
        return (Bytes){(const uint8_t *)LLVMGetRawDataValues(constant, &size), (int64_t)size};
    uint8_t *data = context_zeroed(translator->cx, size, 1);
    for (int i = 0; i < shape.lanes && !LLVMIsNull(constant) && !LLVMIsUndef(constant); i++) {
        uint64_t words[2] = {};
        read_scalar(translator,
                    shape.is_vector ? LLVMGetAggregateElement(constant, (unsigned)i) : constant,
                    shape.bits, words);
        if (shape.bits == 1)
            data[i / 8] |= (uint8_t)(words[0] << i % 8);
        else
            memcpy(data + (size_t)i * (size_t)shape.bits / 8, words, size / (size_t)shape.lanes);
    }
    return (Bytes){data, (int64_t)size};
}

static Register translate_constant(Translator *translator, LLVMValueRef constant, Shape shape) {
    if (shape_is_word(shape) && LLVMIsNull(constant))
        return ZERO_REGISTER;
    Bytes bytes = read_constant(translator, constant, shape);
    Register result = add_constant(translator, bytes.data, (int)bytes.size);
    size_t element_size = (size_t)shape.bits / 8;
    if (shape.is_vector && shape.bits >= 8 && shape.bits <= 64 &&
        memcmp(bytes.data, bytes.data + element_size, (size_t)bytes.size - element_size) == 0) {
        Register source = add_constant(translator, bytes.data, (int)element_size);
        translator->registers.items[result].splat_bits = shape.bits;
        translator->registers.items[result].splat_source = source;
    }
    return result;
}

/* LLVM leaves some casts of constants unfolded. They are computed anew at each use. */
static Register insert_expressions(Translator *translator, LLVMValueRef vector, Shape shape,
                                   Register result) {
    for (int i = 0; i < shape.lanes; i++) {
        LLVMValueRef element = LLVMGetOperand(vector, (unsigned)i);
        if (LLVMIsAConstantExpr(element))
            result = emit_movement(translator, MOVE_INSERT, shape,
                                   (Operands){result, get_register(translator, element),
                                              get_word_constant(translator, (uint64_t)i)});
    }
    return result;
}

Register get_register(Translator *translator, LLVMValueRef value) {
    const uint32_t *known = map_find(translator, value);
    if (known)
        return *known;
    if (LLVMIsAConstantExpr(value))
        return lower_operation(translator, value, LLVMGetConstOpcode(value));
    if (!LLVMIsConstant(value) || LLVMIsAGlobalValue(value))
        fail_unsupported_ir(translator, "a global, or a use that its definition does not dominate");
    Shape shape = get_shape(translator, value);
    Register literal = translate_constant(translator, value, shape);
    Register result = LLVMIsAConstantVector(value)
                          ? insert_expressions(translator, value, shape, literal)
                          : literal;
    if (result == literal)
        map_add(translator, value, result);
    return result;
}
