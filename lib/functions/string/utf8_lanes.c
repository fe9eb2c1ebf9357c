#include "functions/string/utf8_lanes.h"

/* A bit for each byte of the block for which `byte predicate bound` holds. */
static LLVMValueRef test_bytes(Ir *ir, LLVMValueRef block, LLVMIntPredicate predicate, int bound) {
    return IR(BitCast, IR(ICmp, predicate, block, ir_like(ir, block, (int8_t)bound)), ir->i64);
}

static LLVMValueRef count_bits(Ir *ir, LLVMValueRef bits) {
    return IR_INTRINSIC(ir, "llvm.ctpop", bits);
}

/* Variables of the loop over one string's blocks */
typedef struct BlockScan {
    LLVMValueRef length, mismatches;
    LLVMValueRef carry; /* the bytes of the next block that must be continuation bytes */
} BlockScan;

/* `size` is the number of bytes from `address` to the string's end, at least 1. Returns the bits of
 * the bytes that start a character. */
static LLVMValueRef scan_block(Ir *ir, const BlockScan *scan, LLVMValueRef address,
                               LLVMValueRef size) {
    static const int min_first_bytes[] = {0xC2, 0xE0, 0xF0}; /* of 2, 3 and 4 bytes or more */
    LLVMValueRef block = ir_load(ir, LLVMVectorType(ir->i8, UTF8_BLOCK_SIZE), address);
    LLVMValueRef excess = IR_INTRINSIC(ir, "llvm.usub.sat", ir_i64(ir, UTF8_BLOCK_SIZE), size);
    LLVMValueRef inside = IR(LShr, ir_i64(ir, -1), excess);
    LLVMValueRef continuations = test_bytes(ir, block, LLVMIntSLT, 0xC0);
    LLVMValueRef expected = ir_read(ir, scan->carry), carry = ir_i64(ir, 0);
    for (int i = 0; i < COUNT_OF(min_first_bytes); i++) {
        LLVMValueRef firsts = test_bytes(ir, block, LLVMIntUGE, min_first_bytes[i]);
        expected = IR(Or, expected, IR(Shl, firsts, ir_i64(ir, i + 1)));
        carry = IR(Or, carry, IR(LShr, firsts, ir_i64(ir, UTF8_BLOCK_SIZE - i - 1)));
    }
    LLVMValueRef mismatches =
        IR(Or, IR(Xor, expected, continuations), test_bytes(ir, block, LLVMIntUGT, 0xF4));
    LLVMValueRef starts = IR(And, IR(Not, continuations), inside);
    ir_store(ir, carry, scan->carry);
    ir_store(ir, IR(Or, ir_read(ir, scan->mismatches), IR(And, mismatches, inside)),
             scan->mismatches);
    ir_store(ir, IR(Add, ir_read(ir, scan->length), count_bits(ir, starts)), scan->length);
    return starts;
}

static void scan_later_blocks(Ir *ir, const BlockScan *scan, LLVMValueRef address,
                              LLVMValueRef size) {
    LLVMValueRef next_offset = ir_variable(ir, ir_i64(ir, UTF8_BLOCK_SIZE));
    MaskScope *loop = ir_loop(ir);
    LLVMValueRef offset = ir_read(ir, next_offset);
    ir_while(ir, loop, IR(ICmp, LLVMIntSLT, offset, size));
    scan_block(ir, scan, ir_element(ir, ir->i8, address, offset), IR(Sub, size, offset));
    ir_store(ir, IR(Add, offset, ir_i64(ir, UTF8_BLOCK_SIZE)), next_offset);
    ir_close(ir, loop);
}

/* The loop over the lanes stores the length -1 for a malformed string. */
CharacterIndex utf8_index_characters(Ir *ir, Lanes text) {
    Mask has_bytes = INT_IS(SGT, text.size, 0);
    LaneArray addresses = lane_array_create(ir, int_lanes(ir, text.address, ir->i64));
    LaneArray sizes = lane_array_create(ir, int_lanes(ir, text.size, ir->i64));
    LLVMValueRef lengths = ir_temporary(ir, 4 * (int64_t)ir->width);
    LLVMValueRef starts = ir_temporary(ir, 8 * (int64_t)ir->width), lane, zero = ir_i64(ir, 0);

    MaskScope *loop = ir_each_lane(ir, mask_and(ir, ir_active(ir), has_bytes), &lane);
    LLVMValueRef address = IR(IntToPtr, lane_array_get(ir, addresses, lane), ir->pointer);
    LLVMValueRef size = lane_array_get(ir, sizes, lane);
    BlockScan scan = {ir_variable(ir, zero), ir_variable(ir, zero), ir_variable(ir, zero)};
    ir_store(ir, scan_block(ir, &scan, address, size), ir_element(ir, ir->i64, starts, lane));
    if (text.size.max > UTF8_BLOCK_SIZE)
        scan_later_blocks(ir, &scan, address, size);
    LLVMValueRef length = IR(Select, IR(IsNull, ir_read(ir, scan.mismatches)),
                             ir_read(ir, scan.length), ir_i64(ir, -1));
    ir_store(ir, IR(Trunc, length, ir->i32), ir_element(ir, ir->i32, lengths, lane));
    ir_close(ir, loop);

    Int counts = int_select(ir, has_bytes,
                            int_from_lanes(ir, ir_load(ir, ir_lanes_type(ir, ir->i32), lengths)),
                            int_constant(ir, 0));
    LLVMValueRef bits = ir_load(ir, ir_lanes_type(ir, ir->i64), starts);
    return (CharacterIndex){int_assume(ir, INT_BY(max, counts, 0), 0, text.size.max),
                            ir_select(ir, has_bytes, bits, ir_like(ir, bits, 0)),
                            INT_IS(SLT, counts, 0)};
}

LLVMValueRef utf8_drop_starts(Ir *ir, LLVMValueRef starts, Int count) {
    LLVMValueRef remaining_starts = ir_variable(ir, starts),
                 next_step = ir_variable(ir, ir_i32(ir, 0));
    LLVMValueRef counts = int_lanes(ir, INT_BY(min, count, UTF8_BLOCK_SIZE), ir->i32);
    Mask active = ir_active(ir);
    MaskScope *loop = ir_loop(ir);
    LLVMValueRef step = ir_read(ir, next_step), bits = ir_read(ir, remaining_starts);
    Mask is_dropping = mask_and(ir, active, IR(ICmp, LLVMIntSLT, ir_splat(ir, step), counts));
    ir_while(ir, loop, mask_any(ir, is_dropping));
    LLVMValueRef cleared = IR(And, bits, IR(Sub, bits, ir_like(ir, bits, 1)));
    ir_store(ir, ir_select(ir, is_dropping, cleared, bits), remaining_starts);
    ir_store(ir, IR(Add, step, ir_i32(ir, 1)), next_step);
    ir_close(ir, loop);
    return ir_read(ir, remaining_starts);
}

Int utf8_get_first_start(Ir *ir, LLVMValueRef starts) {
    LLVMValueRef offsets = IR_INTRINSIC(ir, "llvm.cttz", starts, LLVMConstNull(ir->i1));
    return int_assume(ir, int_from_lanes(ir, offsets), 0, UTF8_BLOCK_SIZE);
}
