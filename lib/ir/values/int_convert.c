/* Integers from tables, and to and from floating point. */
#include "ir/values/int.h"

/* Adding an integer below 2^51 to these bits adds it to this double, and the other way round. */
constexpr double BIAS = 0x1.8p52;
constexpr int64_t BIAS_BITS = 0x4338000000000000;
constexpr int64_t MAX_BIASED = (INT64_C(1) << 51) - 1;

static bool converts_longs(const Ir *ir) {
    return ir->is_unoptimized || ir->isa == ISA_AVX512 || ir->isa == ISA_NEON;
}

static LLVMValueRef convert_small_to_double(Ir *ir, LLVMValueRef lanes) {
    LLVMValueRef biased = ir_bitcast(ir, IR(Add, lanes, ir_like(ir, lanes, BIAS_BITS)), ir->f64);
    return IR(FSub, biased, ir_like_real(ir, biased, BIAS));
}

LLVMValueRef int_to_real(Ir *ir, Int a, LLVMTypeRef element) {
    if (ir_element_type(a.lanes) == ir->i32 || int_is_constant(a) || converts_longs(ir))
        return IR(SIToFP, a.lanes, ir_lanes_type(ir, element));
    if (int_within(a, -MAX_BIASED, MAX_BIASED))
        return IR(FPCast, convert_small_to_double(ir, a.lanes), ir_lanes_type(ir, element));
    if (element == ir->f32)
        return IR(SIToFP, a.lanes, ir_lanes_type(ir, element));
    /* Both halves convert exactly, so only their sum rounds. */
    LLVMValueRef high = convert_small_to_double(ir, IR(AShr, a.lanes, ir_like(ir, a.lanes, 32)));
    LLVMValueRef low =
        convert_small_to_double(ir, IR(And, a.lanes, ir_like(ir, a.lanes, UINT32_MAX)));
    return IR(FAdd, IR(FMul, high, ir_like_real(ir, high, 0x1p32)), low);
}

Int int_nearest(Ir *ir, LLVMValueRef real) {
    LLVMValueRef biased = ir_bitcast(ir, IR(FAdd, real, ir_like_real(ir, real, BIAS)), ir->i64);
    return int_from_lanes(ir, IR(Sub, biased, ir_like(ir, biased, BIAS_BITS)));
}

Int int_from_real(Ir *ir, LLVMValueRef real, int64_t min, int64_t max) {
    bool is_narrow = min >= INT32_MIN && max <= INT32_MAX;
    if (!is_narrow && ir->isa == ISA_AVX2 && ir_element_type(real) == ir->f64 &&
        !LLVMIsConstant(real) && min >= -MAX_BIASED && max <= MAX_BIASED)
        return int_assume(ir, int_nearest(ir, IR_INTRINSIC(ir, "llvm.trunc", real)), min, max);
    LLVMValueRef lanes = IR(FPToSI, real, ir_lanes_type(ir, is_narrow ? ir->i32 : ir->i64));
    if (!LLVMIsConstant(lanes) || !ir_uniform(lanes))
        lanes = IR(Freeze, lanes);
    return int_assume(ir, int_from_lanes(ir, lanes), min, max);
}

static LLVMValueRef lookup_in_registers(Ir *ir, const int64_t *table, int count, Int index,
                                        LLVMTypeRef element) {
    LLVMValueRef entries[MAX_WIDTH];
    LLVMValueRef result = nullptr;
    for (int first = 0; first < count; first += ir->width) {
        for (int i = 0; i < ir->width; i++) {
            int64_t entry = table[min64(first + i, count - 1)];
            entries[i] = element == ir->i32 ? ir_i32(ir, entry) : ir_i64(ir, entry);
        }
        LLVMValueRef found = ir_permute(ir, LLVMConstVector(entries, (unsigned)ir->width),
                                        int_lanes(ir, index, ir->i32));
        result = result ? ir_select(ir, INT_IS(SGE, index, first), found, result) : found;
    }
    return result;
}

static LLVMValueRef lookup_in_memory(Ir *ir, const int64_t *table, int count, Int index,
                                     LLVMTypeRef element) {
    LLVMValueRef base = ir_address(ir, ir_data(ir, table, (size_t)count * sizeof *table));
    LLVMValueRef slot = int_lanes(ir, index, ir->i32);
    slot = IR_INTRINSIC(ir, "llvm.umin", slot, ir_like(ir, slot, count - 1));
    LLVMValueRef offset = IR(Shl, ir_resize(ir, slot, ir->i64, false), ir_like(ir, base, 3));
    return ir_gather(ir, element, IR(Add, base, offset), mask_constant(ir, true));
}

Int int_lookup(Ir *ir, const int64_t *table, int count, Int index) {
    enum { MAX_REGISTERS = 4 };
    int64_t first = max64(index.min, 0);
    int64_t last = min64(index.max, count - 1);
    if (first > last)
        return int_constant(ir, count ? table[0] : 0);
    int64_t min = INT64_MAX;
    int64_t max = INT64_MIN;
    for (int64_t i = first; i <= last; i++) {
        min = min64(min, table[i]);
        max = max64(max, table[i]);
    }
    if (min == max)
        return int_constant(ir, min);
    LLVMTypeRef element = min >= INT32_MIN && max <= INT32_MAX ? ir->i32 : ir->i64;
    bool is_small = ir_permutes_in_registers(ir) && last < (int64_t)MAX_REGISTERS * ir->width;
    LLVMValueRef found = is_small ? lookup_in_registers(ir, table, (int)last + 1, index, element)
                                  : lookup_in_memory(ir, table, (int)last + 1, index, element);
    return int_assume(ir, int_from_lanes(ir, found), min, max);
}
