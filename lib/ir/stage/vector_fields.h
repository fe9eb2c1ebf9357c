/* Access to the members of a ws_vector from generated code. */
#pragma once

#include "ir/builder/control.h"
#include "vector/vector.h"

#define VECTOR_MEMBER(ir, vector, member) IR_MEMBER(ir, vector, ws_vector, member)
#define VECTOR_LOAD(ir, vector, type, member) ir_load(ir, type, VECTOR_MEMBER(ir, vector, member))

/* Children never move, so a vector that is known before the loop has children that are too. */
static inline LLVMValueRef vector_child_pointer(Ir *ir, LLVMValueRef vector, int index) {
    LLVMBasicBlockRef resume = ir_begin_hoist(ir);
    LLVMValueRef children = VECTOR_LOAD(ir, vector, ir->pointer, children);
    LLVMValueRef child = ir_offset(ir, children, index * (int64_t)sizeof(ws_vector));
    ir_end_hoist(ir, resume);
    return child;
}

static inline LLVMTypeRef vector_element_type(Ir *ir, const ws_type *type) {
    return ir_integer_type(ir, 8 * vector_element_size(type));
}
