/* Masks, and their conversion to and from integers.
 *
 * Without mask registers, LLVM is slow to turn an integer into a mask, and to combine masks that
 * come from lanes of different sizes. So there a mask that starts as bits, as NULLs do, stays bits
 * through all logic, and becomes a comparison with each lane's bit only where lanes need it. */
#include "ir/builder/codegen_state.h"

Mask mask_constant(Ir *ir, bool is_set) {
    LLVMTypeRef type = ir_lanes_type(ir, ir->i1);
    return is_set ? LLVMConstAllOnes(type) : LLVMConstNull(type);
}

bool mask_is_none(Mask mask) {
    return LLVMIsNull(mask);
}

bool mask_is_all(Mask mask) {
    return LLVMIsConstant(mask) && mask == LLVMConstAllOnes(LLVMTypeOf(mask));
}

bool mask_is_prefix(Ir *ir, Mask mask) {
    return mask_is_all(mask) || mask == ir->codegen->source->active;
}

Mask mask_first(Ir *ir, LLVMValueRef count) {
    LLVMValueRef limit = ir_splat(ir, IR(Trunc, count, ir->i32));
    return IR(ICmp, LLVMIntSLT, ir_lane_numbers(ir, ir->i32), limit);
}

/* Masks from bits */

static bool keeps_bits(const Ir *ir) {
    return !ir->is_unoptimized && ir->isa != ISA_AVX512 && ir->width > 1 && ir->width <= 32;
}

static LLVMValueRef create_lane_bits(Ir *ir, LLVMTypeRef element) {
    LLVMValueRef bits[MAX_WIDTH];
    for (int i = 0; i < ir->width; i++)
        bits[i] = LLVMConstInt(element, UINT64_C(1) << i, false);
    return LLVMConstVector(bits, (unsigned)ir->width);
}

static Mask compare_bits(Ir *ir, LLVMValueRef bits, LLVMTypeRef element) {
    LLVMValueRef all = ir_splat(ir, ir_resize(ir, bits, element, false));
    return IR(ICmp, LLVMIntEQ, IR(And, all, create_lane_bits(ir, element)),
              create_lane_bits(ir, element));
}

/* The i32 from which mask_from_bits made the mask, if it did. */
static LLVMValueRef find_source_bits(Ir *ir, Mask mask) {
    if (!keeps_bits(ir) || LLVMGetICmpPredicate(mask) != LLVMIntEQ)
        return nullptr;
    LLVMValueRef tested = LLVMGetOperand(mask, 0), bits = create_lane_bits(ir, ir->i32);
    bool is_match = LLVMGetOperand(mask, 1) == bits &&
                    LLVMGetInstructionOpcode(tested) == LLVMAnd &&
                    LLVMGetOperand(tested, 1) == bits;
    return is_match ? ir_uniform(LLVMGetOperand(tested, 0)) : nullptr;
}

Mask mask_from_bits(Ir *ir, LLVMValueRef bits) {
    if (keeps_bits(ir))
        return compare_bits(ir, bits, ir->i32);
    LLVMValueRef packed = ir_resize(ir, bits, ir_integer_type(ir, ir->width), false);
    return ir->width == 1 ? ir_splat(ir, packed) : IR(BitCast, packed, ir_lanes_type(ir, ir->i1));
}

/* Masks as wide as the lanes that they choose between */

static bool is_long(const Ir *ir, LLVMValueRef lanes) {
    return ir_element_type(lanes) == ir->i64 || ir_element_type(lanes) == ir->f64;
}

static bool longs_take_two_registers(const Ir *ir) {
    return ir->isa == ISA_AVX2 && ir->width == 8;
}

/* The operand of `bits` if that is a bitwise NOT; otherwise NULL. */
static LLVMValueRef find_complemented(Ir *ir, LLVMValueRef bits) {
    bool is_match = LLVMIsAInstruction(bits) && LLVMGetInstructionOpcode(bits) == LLVMXor &&
                    LLVMGetOperand(bits, 1) == ir_i32(ir, -1);
    return is_match ? LLVMGetOperand(bits, 0) : nullptr;
}

static LLVMValueRef emit_complement(Ir *ir, LLVMValueRef bits) {
    LLVMValueRef original = find_complemented(ir, bits);
    return original ? original : IR(Not, bits);
}

/* For each byte, eight bytes that are all ones where its bits are set. */
static LLVMValueRef spread_table(Ir *ir) {
    if (ir->codegen->spread_table)
        return ir->codegen->spread_table;
    uint64_t table[256] = {};
    for (unsigned bits = 1; bits < 256; bits++)
        table[bits] = table[bits & (bits - 1)] | UINT64_C(0xFF) << 8 * __builtin_ctz(bits);
    return ir->codegen->spread_table = ir_data(ir, table, sizeof table);
}

/* All ones in the lanes whose bits are set, by one widening load for each register. */
static LLVMValueRef spread_bits(Ir *ir, LLVMValueRef bits, LLVMTypeRef element) {
    LLVMValueRef index = ir_resize(ir, IR(And, bits, ir_i32(ir, 0xFF)), ir->i64, false);
    LLVMValueRef entry = ir_element(ir, ir->i64, spread_table(ir), index);
    int count = element == ir->i64 ? 2 : 1;
    LLVMValueRef registers[2];
    for (int64_t i = 0; i < count; i++) {
        LLVMTypeRef bytes = LLVMVectorType(ir->i8, 8U / count);
        registers[i] =
            ir_resize(ir, ir_load_data(ir, bytes, ir_offset(ir, entry, 4 * i)), element, true);
    }
    return ir_concat(ir, registers, count);
}

static LLVMValueRef select_by_table(Ir *ir, LLVMValueRef bits, LLVMValueRef if_set,
                                    LLVMValueRef if_clear) {
    LLVMTypeRef element = is_long(ir, if_set) ? ir->i64 : ir->i32;
    if (!LLVMIsNull(if_set)) {
        LLVMValueRef lanes = spread_bits(ir, bits, element);
        return IR(Select, IR(ICmp, LLVMIntSLT, lanes, ir_like(ir, lanes, 0)), if_set, if_clear);
    }
    LLVMValueRef kept = spread_bits(ir, emit_complement(ir, bits), element);
    return IR(BitCast, IR(And, kept, ir_bitcast(ir, if_clear, element)), LLVMTypeOf(if_clear));
}

LLVMValueRef ir_select(Ir *ir, Mask mask, LLVMValueRef if_set, LLVMValueRef if_clear) {
    if (mask_is_all(mask) || if_set == if_clear)
        return if_set;
    if (mask_is_none(mask))
        return if_clear;
    LLVMValueRef bits = find_source_bits(ir, mask);
    if (!bits)
        return IR(Select, mask, if_set, if_clear);
    bool clears_ints = ir_element_type(if_set) == ir->i32 && LLVMIsNull(if_set);
    if (longs_take_two_registers(ir) && (is_long(ir, if_set) || clears_ints))
        return select_by_table(ir, bits, if_set, if_clear);
    return IR(Select, is_long(ir, if_set) ? compare_bits(ir, bits, ir->i64) : mask, if_set,
              if_clear);
}

static bool compares_longs(const Ir *ir, Mask mask) {
    return LLVMIsACmpInst(mask) && is_long(ir, LLVMGetOperand(mask, 0));
}

/* LLVM would shuffle the two registers into one first, and be slow to select the shuffles. */
static LLVMValueRef pack_long_comparison(Ir *ir, Mask comparison) {
    bool tests_sign =
        LLVMGetICmpPredicate(comparison) == LLVMIntSLT && LLVMIsNull(LLVMGetOperand(comparison, 1));
    LLVMValueRef signs =
        tests_sign ? LLVMGetOperand(comparison, 0) : ir_resize(ir, comparison, ir->i64, true);
    LLVMValueRef halves[2];
    for (int i = 0; i < 2; i++)
        halves[i] = IR_INTRINSIC(ir, "llvm.x86.avx.movmsk.pd.256",
                                 ir_bitcast(ir, ir_slice(ir, signs, 4 * i, 4), ir->f64));
    return IR(Or, halves[0], IR(Shl, halves[1], ir_i32(ir, 4)));
}

/* Masks as integers */

static bool is_source_mask(const Ir *ir, Mask mask) {
    return keeps_bits(ir) && ir->codegen->source_count && mask == ir->codegen->source->active;
}

/* An integer of `width` bits. */
static LLVMValueRef pack_mask(Ir *ir, Mask mask) {
    if (ir->width == 1)
        return IR(ExtractElement, mask, ir_i32(ir, 0));
    if (LLVMGetInstructionOpcode(mask) == LLVMAnd && is_source_mask(ir, LLVMGetOperand(mask, 0))) {
        LLVMValueRef source = pack_mask(ir, LLVMGetOperand(mask, 0));
        return IR(And, source, pack_mask(ir, LLVMGetOperand(mask, 1)));
    }
    LLVMValueRef bits = is_source_mask(ir, mask)
                            ? IR(Not, IR(Shl, ir_i64(ir, -1), ir->codegen->source_count))
                            : find_source_bits(ir, mask);
    if (!bits && longs_take_two_registers(ir) && compares_longs(ir, mask))
        bits = pack_long_comparison(ir, mask);
    LLVMTypeRef type = ir_integer_type(ir, ir->width);
    return bits ? ir_resize(ir, bits, type, false) : IR(BitCast, mask, type);
}

LLVMValueRef mask_any(Ir *ir, Mask mask) {
    return IR(IsNotNull, pack_mask(ir, mask));
}

LLVMValueRef mask_bits(Ir *ir, Mask mask) {
    return ir_resize(ir, pack_mask(ir, mask), ir->i64, false);
}

LLVMValueRef mask_count(Ir *ir, Mask mask) {
    return IR_INTRINSIC(ir, "llvm.ctpop", mask_bits(ir, mask));
}

/* Logic */

static LLVMValueRef convert_to_bits(Ir *ir, Mask mask) {
    LLVMValueRef bits = find_source_bits(ir, mask);
    return bits ? bits : ir_resize(ir, pack_mask(ir, mask), ir->i32, false);
}

static Mask combine_masks(Ir *ir, LLVMOpcode operation, Mask a, Mask b) {
    if (!find_source_bits(ir, a) && !find_source_bits(ir, b))
        return IR(BinOp, operation, a, b);
    LLVMValueRef left = convert_to_bits(ir, a);
    LLVMValueRef right = convert_to_bits(ir, b);
    if (!find_complemented(ir, left) || !find_complemented(ir, right))
        return mask_from_bits(ir, IR(BinOp, operation, left, right));
    /* NULLs come from validity bits and end as them, so a complement on the outside cancels. */
    LLVMOpcode dual = operation == LLVMAnd ? LLVMOr : LLVMAnd;
    return mask_from_bits(
        ir, IR(Not, IR(BinOp, dual, emit_complement(ir, left), emit_complement(ir, right))));
}

Mask mask_not(Ir *ir, Mask mask) {
    LLVMValueRef bits = find_source_bits(ir, mask);
    return bits ? mask_from_bits(ir, emit_complement(ir, bits)) : IR(Not, mask);
}

Mask mask_and(Ir *ir, Mask a, Mask b) {
    if (mask_is_none(a) || mask_is_all(b) || a == b)
        return a;
    return mask_is_none(b) || mask_is_all(a) ? b : combine_masks(ir, LLVMAnd, a, b);
}

Mask mask_and_not(Ir *ir, Mask a, Mask b) {
    return mask_is_none(a) ? a : mask_and(ir, a, mask_not(ir, b));
}

Mask mask_or(Ir *ir, Mask a, Mask b) {
    if (mask_is_all(a) || mask_is_none(b) || a == b)
        return a;
    return mask_is_all(b) || mask_is_none(a) ? b : combine_masks(ir, LLVMOr, a, b);
}
