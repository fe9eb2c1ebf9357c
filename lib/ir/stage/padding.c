/* Copies the values that end within PADDING bytes of their buffer's end to scratch memory. */
#include "ir/stage/padding.h"

#include "ir/builder/codegen_state.h"
#include "ir/builder/frame.h"

static void copy_values(Frame *frame, uint64_t lanes, const void **addresses,
                        const int32_t *sizes) {
    for (; lanes; lanes &= lanes - 1) {
        int lane = __builtin_ctzll(lanes);
        addresses[lane] = context_copy(&frame->scratch, addresses[lane], (size_t)sizes[lane]);
    }
}

Lanes lanes_padded(Ir *ir, Lanes value, LLVMValueRef end) {
    if (!type_is_bytes(value.type))
        return value;
    LLVMBasicBlockRef resume = ir_begin_hoist(ir);
    Int limit = int_from_lanes(ir, ir_address(ir, ir_offset(ir, end, -PADDING)));

    ir_end_hoist(ir, resume);

    Mask is_last = int_compare(ir, LLVMIntSGT, int_add(ir, value.address, value.size), limit);
    LLVMValueRef addresses = ir_variable(ir, int_lanes(ir, value.address, ir->i64));
    MaskScope *copying = ir_if_any(ir, mask_and_not(ir, is_last, value.nulls), true);
    LLVMValueRef memory = ir_store_temporary(ir, ir_read(ir, addresses));
    IR_COLD_CALL(ir, copy_values, ir->frame, mask_bits(ir, ir_active(ir)), memory,
                 ir_store_temporary(ir, int_lanes(ir, value.size, ir->i32)));
    ir_store(ir, ir_load(ir, ir_lanes_type(ir, ir->i64), memory), addresses);
    ir_close(ir, copying);
    value.address = int_from_lanes(ir, ir_read(ir, addresses));
    value.is_padded = true;
    return value;
}
