/* Bounds, and the integer operations that are not division. */
#include "ir/values/int.h"

typedef struct Bounds {
    Int128 min, max;
} Bounds;

static Bounds get_width_bounds(int bits) {
    Int128 half = (Int128)1 << (bits - 1);
    return (Bounds){-half, half - 1};
}

static bool fits_width(Bounds bounds, int bits) {
    return bounds.min >= get_width_bounds(bits).min && bounds.max <= get_width_bounds(bits).max;
}

static Bounds get_bounds(Int a) {
    return (Bounds){a.min, a.max};
}

static Bounds merge_bounds(Bounds a, Bounds b) {
    return (Bounds){a.min < b.min ? a.min : b.min, a.max > b.max ? a.max : b.max};
}

static int64_t saturate(Int128 number) {
    return number < INT64_MIN ? INT64_MIN : number > INT64_MAX ? INT64_MAX : (int64_t)number;
}

Int int_constant(Ir *ir, int64_t number) {
    bool is_small = fits_width((Bounds){number, number}, 32);
    return (Int){ir_splat(ir, is_small ? ir_i32(ir, number) : ir_i64(ir, number)), number, number};
}

static Int apply_bounds(Ir *ir, LLVMValueRef lanes, Bounds bounds) {
    LLVMValueRef known = LLVMIsConstant(lanes) ? ir_uniform(lanes) : nullptr;
    if (known)
        return int_constant(ir, LLVMConstIntGetSExtValue(known));
    if (!fits_width(bounds, 64))
        bounds = get_width_bounds(64);
    if (bounds.min >= bounds.max)
        return int_constant(ir, (int64_t)bounds.min);
    return (Int){lanes, (int64_t)bounds.min, (int64_t)bounds.max};
}

Int int_from_lanes(Ir *ir, LLVMValueRef lanes) {
    int bits = (int)LLVMGetIntTypeWidth(ir_element_type(lanes));
    return apply_bounds(ir, bits < 32 ? ir_resize(ir, lanes, ir->i32, true) : lanes,
                        get_width_bounds(bits));
}

Int int_from_mask(Ir *ir, Mask mask) {
    return apply_bounds(ir, ir_resize(ir, mask, ir->i32, false), (Bounds){0, 1});
}

LLVMValueRef int_lanes(Ir *ir, Int a, LLVMTypeRef element) {
    return ir_resize(ir, a.lanes, element, a.min < 0);
}

Int int_assume(Ir *ir, Int a, int64_t min, int64_t max) {
    return apply_bounds(ir, a.lanes, (Bounds){max64(a.min, min), min64(a.max, max)});
}

Int int_wrap(Ir *ir, Int a, int bits) {
    if (fits_width(get_bounds(a), bits))
        return a;
    return int_from_lanes(ir, int_lanes(ir, a, ir_integer_type(ir, bits)));
}

static bool is_narrow(Ir *ir, Int a) {
    return !int_is_constant(a) && ir_element_type(a.lanes) == ir->i32;
}

/* Narrowing costs a shuffle, so it pays only where an operand is narrow already. */
static LLVMTypeRef choose_lane_type(Ir *ir, Int a, Int b, Bounds needed) {
    bool has_narrow =
        is_narrow(ir, a) || is_narrow(ir, b) || (int_is_constant(a) && int_is_constant(b));
    return fits_width(needed, 32) && has_narrow ? ir->i32 : ir->i64;
}

/* For operations whose low bits depend only on their operands' low bits. */
static Int emit_modular(Ir *ir, LLVMOpcode operation, Int a, Int b, Bounds result) {
    LLVMTypeRef element = choose_lane_type(ir, a, b, result);
    return apply_bounds(
        ir, IR(BinOp, operation, int_lanes(ir, a, element), int_lanes(ir, b, element)), result);
}

static bool equals_constant(Int a, int64_t number) {
    return a.min == number && a.max == number;
}

static Bounds sum_bounds(Int a, Int b) {
    return (Bounds){(Int128)a.min + b.min, (Int128)a.max + b.max};
}

static Bounds difference_bounds(Int a, Int b) {
    return (Bounds){(Int128)a.min - b.max, (Int128)a.max - b.min};
}

static Bounds scaled_bounds(Int a, Int128 factor) {
    return factor < 0 ? (Bounds){a.max * factor, a.min * factor}
                      : (Bounds){a.min * factor, a.max * factor};
}

static Bounds product_bounds(Int a, Int b) {
    return merge_bounds(scaled_bounds(a, b.min), scaled_bounds(a, b.max));
}

Int int_add(Ir *ir, Int a, Int b) {
    if (equals_constant(a, 0) || equals_constant(b, 0))
        return equals_constant(a, 0) ? b : a;
    return emit_modular(ir, LLVMAdd, a, b, sum_bounds(a, b));
}

Int int_subtract(Ir *ir, Int a, Int b) {
    return equals_constant(b, 0) ? a : emit_modular(ir, LLVMSub, a, b, difference_bounds(a, b));
}

/* Shows LLVM that the value fits 32 bits, for targets that have no 64-bit vector multiplication. */
static Int assume_half_range(Ir *ir, Int a, bool is_signed) {
    if (ir->is_unoptimized || ir->isa == ISA_AVX512 || ir_element_type(a.lanes) != ir->i64)
        return a;
    LLVMValueRef half = ir_like(ir, a.lanes, 32);
    if (is_signed)
        a.lanes = IR(AShr, IR(Shl, a.lanes, half), half);
    else if (int_within(a, 0, UINT32_MAX))
        a.lanes = IR(And, a.lanes, ir_like(ir, a.lanes, UINT32_MAX));
    return a;
}

Int int_multiply(Ir *ir, Int a, Int b) {
    if (equals_constant(a, 1) || equals_constant(b, 1))
        return equals_constant(a, 1) ? b : a;
    Bounds both = merge_bounds(get_bounds(a), get_bounds(b));
    bool is_signed =
        both.min < 0 && fits_width(both, 32) && !int_is_constant(a) && !int_is_constant(b);
    return emit_modular(ir, LLVMMul, assume_half_range(ir, a, is_signed),
                        assume_half_range(ir, b, is_signed), product_bounds(a, b));
}

Int int_negate(Ir *ir, Int a) {
    return int_subtract(ir, int_constant(ir, 0), a);
}

Int int_abs(Ir *ir, Int a) {
    if (a.min >= 0 || a.max <= 0)
        return a.min >= 0 ? a : int_negate(ir, a);
    Bounds result = merge_bounds((Bounds){0, a.max}, (Bounds){0, -(Int128)a.min});
    LLVMValueRef lanes = int_lanes(ir, a, choose_lane_type(ir, a, a, result));
    return apply_bounds(ir, IR_INTRINSIC(ir, "llvm.abs", lanes, LLVMConstNull(ir->i1)), result);
}

/* Overflow */

static Mask both_signs_set(Ir *ir, Int a, Int b) {
    return INT_IS(SLT, int_and(ir, a, b), 0);
}

/* The lanes in which a + shift does not fit `bits` bits. */
static Mask shift_overflows(Ir *ir, Int a, Int128 shift, int bits) {
    Bounds limits = get_width_bounds(bits);
    return int_outside(ir, a, saturate(limits.min - shift), saturate(limits.max - shift));
}

static Mask sum_overflows(Ir *ir, Int a, Int b, Int sum, int bits) {
    if (int_is_constant(b))
        return shift_overflows(ir, a, b.min, bits);
    return both_signs_set(ir, int_xor(ir, a, sum), int_xor(ir, b, sum));
}

static Mask difference_overflows(Ir *ir, Int a, Int b, Int difference, int bits) {
    if (int_is_constant(b))
        return shift_overflows(ir, a, -(Int128)b.min, bits);
    return both_signs_set(ir, int_xor(ir, a, b), int_xor(ir, a, difference));
}

static Mask scaling_overflows(Ir *ir, Int a, int64_t factor, int bits) {
    int64_t to_min = saturate(get_width_bounds(bits).min / factor);
    int64_t to_max = saturate(get_width_bounds(bits).max / factor);
    return int_outside(ir, a, min64(to_min, to_max), max64(to_min, to_max));
}

/* A product that wraps either comes out with the wrong sign, or is so far past the limit that a
 * rounded estimate cannot miss it. Adding zero takes the sign off a zero. */
static Mask product_overflows(Ir *ir, Int a, Int b, Int product, int bits) {
    if (int_is_constant(b))
        return scaling_overflows(ir, a, b.min, bits);
    LLVMTypeRef real = bits == 32 ? ir->f32 : ir->f64, integer = ir_integer_type(ir, bits);
    LLVMValueRef left = int_to_real(ir, a, real), right = int_to_real(ir, b, real);
    LLVMValueRef estimate =
        IR_INTRINSIC(ir, "llvm.fmuladd", left, right, ir_like_real(ir, left, 0));
    LLVMValueRef far = ir_like_real(ir, left, 1.5 * (double)get_width_bounds(bits).max);
    LLVMValueRef room = IR(FSub, far, IR_INTRINSIC(ir, "llvm.fabs", estimate));
    LLVMValueRef signs =
        IR(Xor, ir_bitcast(ir, estimate, integer), int_lanes(ir, product, integer));
    return INT_IS(SLT, int_from_lanes(ir, IR(Or, signs, ir_bitcast(ir, room, integer))), 0);
}

Int int_checked(Ir *ir, IntOperation operation, Int a, Int b, int bits, Mask *overflow) {
    static const struct {
        LLVMOpcode opcode;
        Int (*wrapping)(Ir *ir, Int a, Int b);
        Bounds (*exact)(Int a, Int b);
        Mask (*overflows)(Ir *ir, Int a, Int b, Int result, int bits);
    } operations[] = {
        [INT_ADD] = {LLVMAdd, int_add, sum_bounds, sum_overflows},
        [INT_SUBTRACT] = {LLVMSub, int_subtract, difference_bounds, difference_overflows},
        [INT_MULTIPLY] = {LLVMMul, int_multiply, product_bounds, product_overflows},
    };
    if (operation != INT_SUBTRACT && int_is_constant(a) && !int_is_constant(b))
        return int_checked(ir, operation, b, a, bits, overflow);
    Bounds exact = operations[operation].exact(a, b);
    Int result = bits == 64 || fits_width(exact, bits)
                     ? operations[operation].wrapping(ir, a, b)
                     : int_from_lanes(ir, IR(BinOp, operations[operation].opcode,
                                             int_lanes(ir, a, ir->i32), int_lanes(ir, b, ir->i32)));
    if (!overflow || fits_width(exact, bits))
        return result;
    *overflow = mask_or(ir, *overflow, operations[operation].overflows(ir, a, b, result, bits));
    return int_assume(ir, result, saturate(exact.min), saturate(exact.max));
}

LLVMValueRef int_multiply_high(Ir *ir, LLVMValueRef a, LLVMValueRef b) {
    LLVMValueRef half = ir_like(ir, a, 32);
    LLVMValueRef low_bits = ir_like(ir, a, UINT32_MAX);
    LLVMValueRef a0 = IR(And, a, low_bits);
    LLVMValueRef a1 = IR(LShr, a, half);
    LLVMValueRef b0 = IR(And, b, low_bits);
    LLVMValueRef b1 = IR(LShr, b, half);
    LLVMValueRef carry = IR(LShr, IR(Mul, a0, b0), half);
    LLVMValueRef first = IR(Add, IR(Mul, a1, b0), carry);
    LLVMValueRef first_low = IR(And, first, low_bits);
    LLVMValueRef second = IR(Add, IR(Mul, a0, b1), first_low);
    LLVMValueRef top = IR(Mul, a1, b1);
    top = IR(Add, top, IR(LShr, first, half));
    return IR(Add, top, IR(LShr, second, half));
}

/* Bounds that hold for any bitwise operation on the two. */
static Bounds bit_bounds(Int a, Int b) {
    Bounds both = merge_bounds(get_bounds(a), get_bounds(b));
    Int128 ones = 0;
    while (ones < both.max || ~ones > both.min)
        ones = 2 * ones + 1;
    return (Bounds){both.min < 0 ? ~ones : 0, ones};
}

Int int_and(Ir *ir, Int a, Int b) {
    int64_t max = min64(a.min >= 0 ? a.max : INT64_MAX, b.min >= 0 ? b.max : INT64_MAX);
    return emit_modular(ir, LLVMAnd, a, b,
                        a.min >= 0 || b.min >= 0 ? (Bounds){0, max} : bit_bounds(a, b));
}

Int int_or(Ir *ir, Int a, Int b) {
    if (equals_constant(a, 0) || equals_constant(b, 0))
        return equals_constant(a, 0) ? b : a;
    return emit_modular(ir, LLVMOr, a, b, bit_bounds(a, b));
}

Int int_xor(Ir *ir, Int a, Int b) {
    return emit_modular(ir, LLVMXor, a, b, bit_bounds(a, b));
}

Int int_shift_left(Ir *ir, Int a, int count) {
    if (count == 0)
        return a;
    Bounds result = scaled_bounds(a, (Int128)1 << count);
    LLVMValueRef lanes =
        int_lanes(ir, a, count < 32 ? choose_lane_type(ir, a, a, result) : ir->i64);
    return apply_bounds(ir, IR(Shl, lanes, ir_like(ir, lanes, count)), result);
}

Int int_shift_right(Ir *ir, Int a, int count) {
    if (count == 0)
        return a;
    int64_t max_count = LLVMGetIntTypeWidth(ir_element_type(a.lanes)) - 1;
    LLVMValueRef lanes = IR(BinOp, a.min < 0 ? LLVMAShr : LLVMLShr, a.lanes,
                            ir_like(ir, a.lanes, min64(count, max_count)));
    return apply_bounds(ir, lanes, (Bounds){a.min >> count, a.max >> count});
}

Int int_select(Ir *ir, Mask mask, Int if_set, Int if_clear) {
    if (mask_is_all(mask) || mask_is_none(mask))
        return mask_is_all(mask) ? if_set : if_clear;
    Bounds result = merge_bounds(get_bounds(if_set), get_bounds(if_clear));
    LLVMTypeRef element = choose_lane_type(ir, if_set, if_clear, result);
    LLVMValueRef set = int_lanes(ir, if_set, element);
    return apply_bounds(ir, ir_select(ir, mask, set, int_lanes(ir, if_clear, element)), result);
}

Int int_min(Ir *ir, Int a, Int b) {
    Int smaller = int_select(ir, int_compare(ir, LLVMIntSLE, a, b), a, b);
    return int_assume(ir, smaller, INT64_MIN, min64(a.max, b.max));
}

Int int_max(Ir *ir, Int a, Int b) {
    Int greatest = int_select(ir, int_compare(ir, LLVMIntSGE, a, b), a, b);
    return int_assume(ir, greatest, max64(a.min, b.min), INT64_MAX);
}

Mask int_compare(Ir *ir, LLVMIntPredicate predicate, Int a, Int b) {
    enum { LESS = 1, EQUAL = 2, GREATER = 4 };
    static const int accepted[] = {[LLVMIntEQ] = EQUAL,         [LLVMIntNE] = LESS | GREATER,
                                   [LLVMIntSLT] = LESS,         [LLVMIntSGT] = GREATER,
                                   [LLVMIntSLE] = LESS | EQUAL, [LLVMIntSGE] = GREATER | EQUAL};
    int possible = (a.min < b.max ? LESS : 0) | (a.max > b.min ? GREATER : 0) |
                   (a.min <= b.max && b.min <= a.max ? EQUAL : 0);
    int passing = possible & accepted[predicate];
    if (passing == 0 || passing == possible)
        return mask_constant(ir, passing != 0);
    LLVMTypeRef element = choose_lane_type(ir, a, b, merge_bounds(get_bounds(a), get_bounds(b)));
    LLVMValueRef left = int_lanes(ir, a, element);
    return IR(ICmp, predicate, left, int_lanes(ir, b, element));
}

Mask int_outside(Ir *ir, Int a, int64_t min, int64_t max) {
    if (a.min >= min || a.max <= max || min > max) {
        Mask below = INT_IS(SLT, a, min);
        return mask_or(ir, below, INT_IS(SGT, a, max));
    }
    /* Once `min` is moved to the bottom of the lanes' type, what was below wraps to the top. */
    uint64_t min_value = (uint64_t)(is_narrow(ir, a) ? INT32_MIN : INT64_MIN);
    uint64_t shift = min_value - (uint64_t)min;
    LLVMValueRef moved = IR(Add, a.lanes, ir_like(ir, a.lanes, (int64_t)shift));
    return IR(ICmp, LLVMIntSGT, moved, ir_like(ir, moved, (int64_t)(shift + (uint64_t)max)));
}
