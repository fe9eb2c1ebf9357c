/* Loads, stores, and the kinds of memory that generated code has. */
#include "ir/builder/codegen_state.h"
#include "ir/builder/primitive.h"

LLVMValueRef ir_element(Ir *ir, LLVMTypeRef element, LLVMValueRef pointer, LLVMValueRef index) {
    return IR(GEP2, element, pointer, &index, 1);
}

LLVMValueRef ir_offset(Ir *ir, LLVMValueRef pointer, int64_t bytes) {
    return bytes ? ir_element(ir, ir->i8, pointer, ir_i64(ir, bytes)) : pointer;
}

LLVMValueRef ir_load(Ir *ir, LLVMTypeRef type, LLVMValueRef pointer) {
    LLVMValueRef load = IR(Load2, type, pointer);
    LLVMSetAlignment(load, 1);
    return load;
}

LLVMValueRef ir_load_data(Ir *ir, LLVMTypeRef type, LLVMValueRef pointer) {
    LLVMValueRef load = ir_load(ir, type, pointer);
    LLVMSetMetadata(load, LLVMGetMDKindIDInContext(ir->llvm, "invariant.load", 14),
                    LLVMMetadataAsValue(ir->llvm, LLVMMDNodeInContext2(ir->llvm, nullptr, 0)));
    return load;
}

void ir_store(Ir *ir, LLVMValueRef value, LLVMValueRef pointer) {
    LLVMSetAlignment(LLVMBuildStore(ir->builder, value, pointer), 1);
}

static LLVMValueRef load_under_mask(Ir *ir, const char *intrinsic, LLVMTypeRef element,
                                    LLVMValueRef from, Mask mask) {
    LLVMTypeRef type = LLVMVectorType(element, LLVMGetVectorSize(LLVMTypeOf(mask)));
    return ir_overloaded(ir, intrinsic, ITEMS(LLVMTypeRef, type, LLVMTypeOf(from)),
                         ITEMS(LLVMValueRef, from, mask, LLVMConstNull(type)));
}

LLVMValueRef ir_masked_load(Ir *ir, LLVMTypeRef element, LLVMValueRef pointer, Mask mask) {
    if (LLVMGetVectorSize(LLVMTypeOf(mask)) == 1)
        return ir_gather(ir, element, ir_address(ir, pointer), mask);
    return load_under_mask(ir, "llvm.masked.load", element, pointer, mask);
}

LLVMValueRef ir_address(Ir *ir, LLVMValueRef pointer) {
    return ir_splat(ir, IR(PtrToInt, pointer, ir->i64));
}

LLVMValueRef ir_safe_addresses(Ir *ir, LLVMValueRef addresses, Mask mask) {
    if (mask_is_all(mask))
        return addresses;
    static const uint8_t zeroes[PADDING];
    if (!ir->codegen->zeroes)
        ir->codegen->zeroes = ir_data(ir, zeroes, sizeof zeroes);
    return ir_select(ir, mask, addresses, ir_address(ir, ir->codegen->zeroes));
}

/* Plain loads beat the gather instruction on AMD, and without one LLVM branches on every lane. */
LLVMValueRef ir_gather(Ir *ir, LLVMTypeRef element, LLVMValueRef addresses, Mask mask) {
    if (ir->is_unoptimized)
        return IR_PRIMITIVE(ir, "gather", ir_lanes_type(ir, element), addresses, mask);
    LaneArray lane_array = lane_array_create(ir, ir_safe_addresses(ir, addresses, mask));
    LLVMValueRef lanes = LLVMGetPoison(ir_lanes_type(ir, element));
    for (int64_t i = 0; i < ir->width; i++) {
        LLVMValueRef pointer =
            IR(IntToPtr, lane_array_get(ir, lane_array, ir_i64(ir, i)), ir->pointer);
        lanes = IR(InsertElement, lanes, ir_load(ir, element, pointer), ir_i32(ir, i));
    }
    return lanes;
}

LLVMValueRef ir_variable(Ir *ir, LLVMValueRef initial) {
    LLVMBasicBlockRef here = LLVMGetInsertBlock(ir->builder);
    LLVMPositionBuilderAtEnd(ir->builder, ir->codegen->entry);
    LLVMValueRef variable = IR(Alloca, LLVMTypeOf(initial));
    LLVMPositionBuilderAtEnd(ir->builder, here);
    ir_store(ir, initial, variable);
    return variable;
}

LLVMValueRef ir_read(Ir *ir, LLVMValueRef variable) {
    return ir_load(ir, LLVMGetAllocatedType(variable), variable);
}

int64_t ir_temporary_offset(Ir *ir, int64_t size) {
    Program *program = ir->codegen->program;
    int64_t offset = program->temporaries_size;
    program->temporaries_size += round_up(size, 64);
    return offset;
}

/* Arrays lie before the temporaries. */
int64_t ir_array_offset(Ir *ir, int64_t size) {
    return -(ir->codegen->program->arrays_size += round_up(size, 64));
}

LLVMValueRef ir_temporary(Ir *ir, int64_t size) {
    return ir_offset(ir, ir->codegen->temporaries, ir_temporary_offset(ir, size));
}

LLVMValueRef ir_store_temporary(Ir *ir, LLVMValueRef lanes) {
    LLVMValueRef memory = ir_temporary(ir, 8 * (int64_t)ir->width);
    LLVMValueRef store = LLVMBuildStore(ir->builder, lanes, memory);
    LLVMSetAlignment(store, 64);
    /* Or LLVM would turn the loads that follow back into slower extractions from the register. */
    LLVMSetVolatile(store, ir->width > 1);
    return memory;
}

LaneArray lane_array_create(Ir *ir, LLVMValueRef lanes) {
    LLVMValueRef scalar =
        ir->width == 1 ? IR(ExtractElement, lanes, ir_i32(ir, 0)) : ir_uniform(lanes);
    return (LaneArray){scalar, scalar ? nullptr : ir_store_temporary(ir, lanes),
                       ir_element_type(lanes)};
}

LLVMValueRef lane_array_get(Ir *ir, LaneArray lane_array, LLVMValueRef lane) {
    if (lane_array.scalar)
        return lane_array.scalar;
    return ir_load(ir, lane_array.element,
                   ir_element(ir, lane_array.element, lane_array.memory, lane));
}

LLVMValueRef lane_array_load(Ir *ir, LaneArray lane_array) {
    if (lane_array.scalar)
        return ir_splat(ir, lane_array.scalar);
    return ir_load(ir, ir_lanes_type(ir, lane_array.element), lane_array.memory);
}

LLVMValueRef ir_data(Ir *ir, const void *data, size_t size) {
    void *copy = context_aligned(ir->cx, (int64_t)size);
    return ir_pointer(ir, size ? memcpy(copy, data, size) : copy);
}

LLVMValueRef ir_pointer(Ir *ir, const void *address) {
    Program *program = ir->codegen->program;
    int64_t slot = program->data.count;
    LIST_ADD(ir->cx, &program->data, address);
    LLVMBasicBlockRef resume = ir_begin_hoist(ir);
    LLVMValueRef pointer = ir_load(ir, ir->pointer, ir_offset(ir, ir->codegen->data, 8 * slot));
    ir_end_hoist(ir, resume);
    return pointer;
}

LLVMValueRef ir_scratch(Ir *ir, LLVMValueRef size) {
    LLVMValueRef next_member = IR_MEMBER(ir, ir->frame, Context, next);
    LLVMValueRef end = ir_load(ir, ir->i64, IR_MEMBER(ir, ir->frame, Context, end));
    LLVMValueRef room = IR(Sub, end, ir_load(ir, ir->i64, next_member));
    MaskScope *exhausted = ir_if(ir, IR(ICmp, LLVMIntUGE, size, room), true);
    IR_COLD_CALL(ir, context_add_block, ir->frame, size);
    ir_close(ir, exhausted);

    ir->codegen->uses_scratch = true;
    LLVMValueRef block = ir_load(ir, ir->pointer, next_member);
    LLVMValueRef rounded = IR(And, IR(Add, size, ir_i64(ir, 7)), ir_i64(ir, -8));
    ir_store(ir, ir_element(ir, ir->i8, block, rounded), next_member);
    return block;
}
