/* Emits calls to the interpreter's primitives. */
#include "ir/builder/primitive.h"

/* One declaration serves all element types, since each call carries its own function type. */
LLVMValueRef ir_call_primitive(Ir *ir, const char *name, LLVMTypeRef result, LLVMValueRef *args,
                               int count) {
    LLVMTypeRef parameters[3];
    ASSERT(ir->is_unoptimized && count <= COUNT_OF(parameters));
    for (int i = 0; i < count; i++)
        parameters[i] = LLVMTypeOf(args[i]);
    LLVMTypeRef type = LLVMFunctionType(result, parameters, (unsigned)count, false);
    LLVMValueRef callee = LLVMGetOrInsertFunction(ir->module, name, strlen(name), type);
    return IR(Call2, type, callee, args, (unsigned)count);
}

void ir_store_strided(Ir *ir, LLVMValueRef lanes, LLVMValueRef pointer, int64_t stride) {
    IR_PRIMITIVE(ir, "store_strided", ir->no_value, lanes, pointer, ir_i64(ir, stride));
}
