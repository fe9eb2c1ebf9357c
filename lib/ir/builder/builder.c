/* Types, constants, conversions and calls. */
#include "ir/builder/codegen_state.h"

LLVMTypeRef ir_integer_type(Ir *ir, int bits) {
    return LLVMIntTypeInContext(ir->llvm, (unsigned)bits);
}

LLVMTypeRef ir_lanes_type(Ir *ir, LLVMTypeRef element) {
    return LLVMVectorType(element, (unsigned)ir->width);
}

static LLVMValueRef create_integer_constant(LLVMTypeRef type, int64_t number) {
    unsigned unused_bits = 64 - (unsigned)min64(LLVMGetIntTypeWidth(type), 64);
    int64_t wrapped = (int64_t)((uint64_t)number << unused_bits) >> unused_bits;
    return LLVMConstInt(type, (unsigned long long)wrapped, true);
}

LLVMValueRef ir_i32(Ir *ir, int64_t number) {
    return create_integer_constant(ir->i32, number);
}

LLVMValueRef ir_i64(Ir *ir, int64_t number) {
    return create_integer_constant(ir->i64, number);
}

static bool is_vector(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

static LLVMTypeRef get_scalar_type(LLVMTypeRef type) {
    return is_vector(type) ? LLVMGetElementType(type) : type;
}

static LLVMValueRef broadcast(Ir *ir, LLVMValueRef scalar, unsigned count) {
    if (LLVMIsConstant(scalar) && count <= MAX_WIDTH) {
        LLVMValueRef elements[MAX_WIDTH];
        for (unsigned i = 0; i < count; i++)
            elements[i] = scalar;
        return LLVMConstVector(elements, count);
    }
    LLVMValueRef none = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(scalar), count));
    LLVMValueRef first = IR(InsertElement, none, scalar, ir_i32(ir, 0));
    return IR(ShuffleVector, first, none, LLVMConstNull(LLVMVectorType(ir->i32, count)));
}

static LLVMValueRef broadcast_like(Ir *ir, LLVMValueRef model, LLVMValueRef scalar) {
    LLVMTypeRef type = LLVMTypeOf(model);
    return is_vector(type) ? broadcast(ir, scalar, LLVMGetVectorSize(type)) : scalar;
}

LLVMValueRef ir_like(Ir *ir, LLVMValueRef model, int64_t number) {
    return broadcast_like(ir, model,
                          create_integer_constant(get_scalar_type(LLVMTypeOf(model)), number));
}

LLVMValueRef ir_like_real(Ir *ir, LLVMValueRef model, double number) {
    return broadcast_like(ir, model, LLVMConstReal(get_scalar_type(LLVMTypeOf(model)), number));
}

LLVMValueRef ir_splat(Ir *ir, LLVMValueRef scalar) {
    return broadcast(ir, scalar, (unsigned)ir->width);
}

static LLVMValueRef find_uniform_constant(LLVMValueRef lanes) {
    LLVMValueRef first = LLVMGetAggregateElement(lanes, 0);
    if (!first || !(LLVMIsAConstantInt(first) || LLVMIsAConstantFP(first)))
        return nullptr;
    unsigned count = LLVMGetVectorSize(LLVMTypeOf(lanes));
    if (LLVMIsAConstantDataVector(lanes)) {
        size_t size;
        const char *data = LLVMGetRawDataValues(lanes, &size);
        return memcmp(data, data + size / count, size - size / count) == 0 ? first : nullptr;
    }
    for (unsigned i = 1; i < count && !LLVMIsNull(lanes); i++)
        if (LLVMGetAggregateElement(lanes, i) != first)
            return nullptr;
    return first;
}

LLVMValueRef ir_uniform(LLVMValueRef lanes) {
    if (LLVMIsConstant(lanes))
        return find_uniform_constant(lanes);
    if (!LLVMIsAShuffleVectorInst(lanes))
        return nullptr;
    for (unsigned i = 0; i < LLVMGetNumMaskElements(lanes); i++)
        if (LLVMGetMaskValue(lanes, i) != 0)
            return nullptr;
    LLVMValueRef first = LLVMGetOperand(lanes, 0);
    bool sets_lane_0 = LLVMIsAInsertElementInst(first) && LLVMIsNull(LLVMGetOperand(first, 2));
    return sets_lane_0 ? LLVMGetOperand(first, 1) : nullptr;
}

LLVMValueRef ir_lane_numbers(Ir *ir, LLVMTypeRef element) {
    LLVMValueRef numbers[MAX_WIDTH];
    for (int i = 0; i < ir->width; i++)
        numbers[i] = create_integer_constant(element, i);
    return LLVMConstVector(numbers, (unsigned)ir->width);
}

/* One instruction, where LLVM would truncate with five. */
static LLVMValueRef extract_low_halves(Ir *ir, LLVMValueRef longs) {
    int evens[16];
    for (int i = 0; i < COUNT_OF(evens); i++)
        evens[i] = 2 * i;
    return ir_shuffle(ir, ir_bitcast(ir, longs, ir->i32), nullptr, evens, COUNT_OF(evens));
}

LLVMValueRef ir_resize(Ir *ir, LLVMValueRef value, LLVMTypeRef element, bool is_signed) {
    LLVMTypeRef type = LLVMTypeOf(value);
    LLVMTypeRef target =
        is_vector(type) ? LLVMVectorType(element, LLVMGetVectorSize(type)) : element;
    bool is_two_registers = ir->isa == ISA_AVX512 && type == LLVMVectorType(ir->i64, 16);
    if (is_two_registers && element == ir->i32 && !LLVMIsConstant(value) && !ir_uniform(value))
        return extract_low_halves(ir, value);
    return IR(IntCast2, value, target, is_signed);
}

unsigned ir_get_scalar_bits(Ir *ir, LLVMTypeRef type) {
    if (LLVMGetTypeKind(type) == LLVMIntegerTypeKind)
        return LLVMGetIntTypeWidth(type);
    return type == ir->f32 ? 32 : 64;
}

LLVMValueRef ir_bitcast(Ir *ir, LLVMValueRef lanes, LLVMTypeRef element) {
    unsigned bits =
        LLVMGetVectorSize(LLVMTypeOf(lanes)) * ir_get_scalar_bits(ir, ir_element_type(lanes));
    return IR(BitCast, lanes, LLVMVectorType(element, bits / ir_get_scalar_bits(ir, element)));
}

LLVMValueRef ir_overloaded(Ir *ir, const char *name, LLVMTypeRef *types, int type_count,
                           LLVMValueRef *args, int count) {
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    if (!id)
        context_internal_error(ir->cx, "LLVM has no intrinsic %s.", name);
    size_t overloads = LLVMIntrinsicIsOverloaded(id) ? (size_t)type_count : 0;
    LLVMValueRef callee = LLVMGetIntrinsicDeclaration(ir->module, id, types, overloads);
    return IR(Call2, LLVMGlobalGetValueType(callee), callee, args, (unsigned)count);
}

LLVMValueRef ir_intrinsic(Ir *ir, const char *name, LLVMValueRef *args, int count) {
    return ir_overloaded(ir, name, ITEMS(LLVMTypeRef, LLVMTypeOf(args[0])), args, count);
}

void ir_add_attribute(Ir *ir, LLVMValueRef function, const char *name) {
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    LLVMAddAttributeAtIndex(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(ir->llvm, kind, 0));
}

static LLVMValueRef declare_function(Ir *ir, Symbol symbol, LLVMTypeRef type) {
    Program *program = ir->codegen->program;
    for (int i = 0; i < program->symbols.count; i++)
        if (program->symbols.items[i].address == symbol.address)
            return LLVMGetNamedFunction(ir->module, program->symbols.items[i].name);
    if (LLVMGetNamedFunction(ir->module, symbol.name))
        context_internal_error(ir->cx, "Two functions are named %s.", symbol.name);
    symbol.name = context_string(ir->cx, bytes_of(symbol.name));
    LIST_ADD(ir->cx, &program->symbols, symbol);
    LLVMValueRef callee = LLVMAddFunction(ir->module, symbol.name, type);
    ir_add_attribute(ir, callee, "nounwind");
    ir_add_attribute(ir, callee, "nonlazybind");
    return callee;
}

LLVMValueRef ir_call(Ir *ir, const char *name, AnyFunction *function, LLVMTypeRef result,
                     LLVMValueRef *args, int count) {
    LLVMTypeRef *parameters = NEW_ARRAY(ir->cx, LLVMTypeRef, count);
    for (int i = 0; i < count; i++) {
        parameters[i] = LLVMTypeOf(args[i]);
        ir->codegen->uses_scratch |= args[i] == ir->frame;
    }
    LLVMTypeRef type = LLVMFunctionType(result, parameters, (unsigned)count, false);
    return IR(Call2, type, declare_function(ir, (Symbol){name, function}, type), args,
              (unsigned)count);
}

LLVMValueRef ir_cold_call(Ir *ir, const char *name, AnyFunction *function, LLVMValueRef *args,
                          int count) {
    bool uses_scratch = ir->codegen->uses_scratch;
    LLVMValueRef call = ir_call(ir, name, function, ir->no_value, args, count);
    ir->codegen->uses_scratch = uses_scratch;
    ir_add_attribute(ir, LLVMGetCalledValue(call), "cold");
    return call;
}
