/* Division in lanes. No vector unit has an instruction for it, so each kind of bound has its own
 * method: a narrow multiplication, floating-point division, or a 128-bit reciprocal. */
#include "ir/builder/control.h"
#include "ir/values/induction.h"
#include "value/calendar.h"

#include <math.h>

/* Below this, a double's rounding errors stay under half the gap between two quotients. */
constexpr int64_t EXACT_IN_DOUBLES = (INT64_C(1) << 50) - 1;

static uint64_t get_magnitude(int64_t number) {
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

static uint64_t get_max_magnitude(Int a) {
    return get_magnitude(a.min) > get_magnitude(a.max) ? get_magnitude(a.min)
                                                       : get_magnitude(a.max);
}

static int ceiling_log2(uint64_t number) {
    return number <= 1 ? 0 : 64 - __builtin_clzll(number - 1);
}

static bool is_power_of_two(uint64_t number) {
    return (number & (number - 1)) == 0;
}

/* Finds the least shift at which x * factor >> shift is x / divisor for all x up to `max`. */
static UInt128 compute_reciprocal(uint64_t divisor, uint64_t max, int *shift) {
    for (*shift = 0;; ++*shift) {
        UInt128 one = (UInt128)1 << *shift;
        UInt128 factor = (one + divisor - 1) / divisor;
        if ((factor * divisor - one) * max < one)
            return factor;
    }
}

static LLVMValueRef shift_down(Ir *ir, LLVMValueRef lanes, int count) {
    return IR(LShr, lanes, ir_like(ir, lanes, count));
}

/* Rounding x / d - 1/2 + 1/(2d) to the nearest integer floors x / d. */
static LLVMValueRef divide_through_doubles(Ir *ir, Int a, uint64_t divisor) {
    LLVMValueRef real = int_to_real(ir, a, ir->f64);
    LLVMValueRef inverse = ir_like_real(ir, real, 1 / (double)divisor);
    LLVMValueRef bias = ir_like_real(ir, real, 0.5 / (double)divisor - 0.5);
    return int_nearest(ir, IR_INTRINSIC(ir, "llvm.fmuladd", real, inverse, bias)).lanes;
}

/* `a` is read as unsigned, and is at most `max`, which is at most 2^63. */
static LLVMValueRef divide_unsigned(Ir *ir, Int a, uint64_t max, uint64_t divisor) {
    if (is_power_of_two(divisor))
        return shift_down(ir, a.lanes, ceiling_log2(divisor));
    int shift;
    UInt128 factor = compute_reciprocal(divisor, max, &shift);
    bool is_narrow = ir_element_type(a.lanes) == ir->i32;
    if (is_narrow && max <= UINT32_MAX / factor)
        return shift_down(ir, IR(Mul, a.lanes, ir_like(ir, a.lanes, (int64_t)factor)), shift);
    if (is_narrow)
        return IR(UDiv, a.lanes, ir_like(ir, a.lanes, (int64_t)divisor));
    if (max <= UINT32_MAX && factor <= UINT32_MAX) {
        LLVMValueRef low = IR(And, a.lanes, ir_like(ir, a.lanes, UINT32_MAX));
        return shift_down(ir, IR(Mul, low, ir_like(ir, low, (int64_t)factor)), shift);
    }
    if (max <= EXACT_IN_DOUBLES && divisor <= EXACT_IN_DOUBLES / 4)
        return divide_through_doubles(ir, a, divisor);
    int scale = (int)max64(64 - shift, 0);
    LLVMValueRef high =
        int_multiply_high(ir, a.lanes, ir_like(ir, a.lanes, (int64_t)(factor << scale)));
    return shift_down(ir, high, shift + scale - 64);
}

/* AVX2 has no cheap way to take the sign off a long and put it back, and doubles need none. */
static bool should_truncate_doubles(Ir *ir, Int a, uint64_t divisor) {
    return ir->isa != ISA_BASELINE && a.min < 0 && ir_element_type(a.lanes) == ir->i64 &&
           get_max_magnitude(a) <= EXACT_IN_DOUBLES && divisor > 1 && divisor <= EXACT_IN_DOUBLES &&
           !is_power_of_two(divisor);
}

/* The inverse is rounded up, so that a multiple of the divisor does not truncate to one less. */
static LLVMValueRef divide_and_truncate(Ir *ir, LLVMValueRef real, uint64_t divisor) {
    double inverse = 1 / (double)divisor;
    if (fma(inverse, (double)divisor, -1) < 0)
        inverse = nextafter(inverse, 1);
    return IR_INTRINSIC(ir, "llvm.trunc", IR(FMul, real, ir_like_real(ir, real, inverse)));
}

static Int remainder_through_doubles(Ir *ir, Int a, uint64_t divisor) {
    LLVMValueRef real = int_to_real(ir, a, ir->f64);
    LLVMValueRef quotient = divide_and_truncate(ir, real, divisor);
    LLVMValueRef negated = ir_like_real(ir, real, -(double)divisor);
    return int_nearest(ir, IR_INTRINSIC(ir, "llvm.fmuladd", quotient, negated, real));
}

static Int divide_magnitudes(Ir *ir, Int a, uint64_t divisor) {
    uint64_t max = get_max_magnitude(a);
    Int quotient = int_from_lanes(ir, divide_unsigned(ir, int_abs(ir, a), max, divisor));
    quotient = int_assume(ir, quotient, 0, (int64_t)(max / divisor));
    return int_select(ir, INT_IS(SLT, a, 0), int_negate(ir, quotient), quotient);
}

/* The divisor is 2 or more. */
static Int divide_by_positive(Ir *ir, Int a, uint64_t divisor) {
    if (get_max_magnitude(a) < divisor)
        return int_constant(ir, 0);
    Int quotient =
        should_truncate_doubles(ir, a, divisor)
            ? int_nearest(ir, divide_and_truncate(ir, int_to_real(ir, a, ir->f64), divisor))
            : divide_magnitudes(ir, a, divisor);
    return int_assume(ir, quotient, (int64_t)(a.min / (Int128)divisor),
                      (int64_t)(a.max / (Int128)divisor));
}

static int64_t java_divide(int64_t a, int64_t b) {
    return b == 0 ? 0 : b == -1 ? (int64_t)(0 - (uint64_t)a) : a / b;
}

static Int divide_as_reals(Ir *ir, Int a, Int b) {
    enum { EXACT_IN_FLOATS = 1 << 22 };
    int64_t max = (int64_t)get_max_magnitude(a);
    bool is_small = max <= EXACT_IN_FLOATS && get_max_magnitude(b) <= EXACT_IN_FLOATS;
    LLVMTypeRef real = is_small ? ir->f32 : ir->f64;
    LLVMValueRef dividend = int_to_real(ir, a, real);
    return int_from_real(ir, IR(FDiv, dividend, int_to_real(ir, b, real)), -max, max);
}

/* With a reciprocal that is rounded down, each estimate leaves a remainder that is not negative.
 * The first determines all but 14 bits of the quotient, and the second all but its last step. */
static Int divide_in_two_steps(Ir *ir, Int a, Int b) {
    LLVMTypeRef reals = ir_lanes_type(ir, ir->f64);
    LLVMValueRef left = int_lanes(ir, int_abs(ir, a), ir->i64);
    LLVMValueRef divisor = int_lanes(ir, int_abs(ir, b), ir->i64);
    LLVMValueRef inverse = IR(UIToFP, divisor, reals);
    inverse = IR(FDiv, ir_like_real(ir, inverse, 1 - 0x1p-50), inverse);
    LLVMValueRef quotient = ir_like(ir, left, 0);
    for (int step = 0; step < 2; step++) {
        LLVMValueRef estimate = IR(FMul, IR(UIToFP, left, reals), inverse);
        LLVMValueRef part = IR(Freeze, IR(FPToSI, estimate, LLVMTypeOf(left)));
        quotient = IR(Add, quotient, part);
        left = IR(Sub, left, IR(Mul, part, divisor));
    }
    Int quotient_magnitude = int_add(ir, int_from_lanes(ir, quotient),
                                     int_from_mask(ir, IR(ICmp, LLVMIntUGE, left, divisor)));
    return int_select(ir, INT_IS(SLT, int_xor(ir, a, b), 0), int_negate(ir, quotient_magnitude),
                      quotient_magnitude);
}

static Int divide_by_lanes(Ir *ir, Int a, Int b) {
    Mask is_large = int_outside(ir, a, -EXACT_IN_DOUBLES, EXACT_IN_DOUBLES);
    Int quick = divide_as_reals(ir, int_assume(ir, a, -EXACT_IN_DOUBLES, EXACT_IN_DOUBLES), b);
    if (mask_is_none(is_large))
        return quick;
    LLVMValueRef quotient = ir_variable(ir, int_lanes(ir, quick, ir->i64));
    MaskScope *slow = ir_if(ir, mask_any(ir, is_large), false);
    ir_store(ir, int_lanes(ir, divide_in_two_steps(ir, a, b), ir->i64), quotient);
    ir_close(ir, slow);
    return int_from_lanes(ir, ir_read(ir, quotient));
}

Int int_divide(Ir *ir, Int a, Int b) {
    if (int_is_constant(b)) {
        if (int_is_constant(a) || b.min == 0)
            return int_constant(ir, java_divide(a.min, b.min));
        Int quotient =
            get_magnitude(b.min) == 1 ? a : divide_by_positive(ir, a, get_magnitude(b.min));
        return b.min < 0 ? int_negate(ir, quotient) : quotient;
    }
    Int quotient = divide_by_lanes(ir, a, b);
    if (a.min == INT64_MIN)
        return quotient;
    int64_t max = (int64_t)get_max_magnitude(a) / max64(b.min, 1);
    return int_assume(ir, quotient, a.min >= 0 && b.min >= 0 ? 0 : -max, max);
}

/* a - quotient * b, which is known to lie within the bounds. */
static Int compute_remainder(Ir *ir, Int a, Int b, Int quotient, int64_t min, int64_t max) {
    LLVMTypeRef element = min >= INT32_MIN && max <= INT32_MAX ? ir->i32 : ir->i64;
    LLVMValueRef multiple = int_lanes(ir, quotient, element);
    multiple = IR(Mul, multiple, int_lanes(ir, b, element));
    return int_assume(ir, int_from_lanes(ir, IR(Sub, int_lanes(ir, a, element), multiple)), min,
                      max);
}

/* Whether a remainder is cheaper to take from reduce_congruent's result than from the number
 * itself. */
static bool should_fold(Int a, Int b) {
    enum { MAX_FOLDED = 1 << 17 };
    return int_is_constant(b) && b.min > 0 && b.min < MAX_FOLDED &&
           !is_power_of_two((uint64_t)b.min) && !int_is_constant(a) &&
           get_max_magnitude(a) > EXACT_IN_DOUBLES;
}

/* `high` above the low half of `a`, as a smaller number that leaves the same remainder. */
static Int fold_halves(Ir *ir, Int high, Int a, int64_t modulus) {
    return int_add(ir, INT_BY(multiply, high, (INT64_C(1) << 32) % modulus),
                   INT_BY(and, a, UINT32_MAX));
}

/* A number that is not negative, fits a double, and is congruent to `a`. */
static Int reduce_congruent(Ir *ir, Int a, int64_t modulus) {
    return INT_BY(add, fold_halves(ir, int_shift_right(ir, a, 32), a, modulus), modulus << 31);
}

/* The same with the sign of `a`, which is read as unsigned and then has its 2^64 taken off. */
static Int reduce_congruent_with_sign(Ir *ir, Int a, int64_t modulus) {
    Int high = INT_BY(and, int_shift_right(ir, a, 32), UINT32_MAX);
    Int excess = int_constant(ir, (modulus << 32) + (int64_t)(((Int128)1 << 64) % modulus));
    return int_subtract(ir, fold_halves(ir, high, a, modulus),
                        int_select(ir, INT_IS(SLT, a, 0), excess, int_constant(ir, 0)));
}

/* Computes floorMod as an induction variable, unless the bounds or a bit mask make it cheaper. */
static bool try_induction_modulo(Ir *ir, Int a, Int b, Int *modulo) {
    return int_is_constant(b) && b.min > 0 && !is_power_of_two((uint64_t)b.min) &&
           !int_within(a, 1 - b.min, b.min - 1) && induction_compute_modulo(ir, a, b.min, modulo);
}

/* From floorMod(a, b), for a positive constant `b`. */
static Int copy_sign(Ir *ir, Int a, Int b, Int modulo) {
    if (a.min >= 0)
        return modulo;
    Mask is_below_zero = mask_and(ir, INT_IS(SLT, a, 0), INT_IS(NE, modulo, 0));
    return int_assume(ir, int_select(ir, is_below_zero, int_subtract(ir, modulo, b), modulo),
                      1 - b.min, b.min - 1);
}

Int int_remainder(Ir *ir, Int a, Int b) {
    Int stepped;
    if (try_induction_modulo(ir, a, b, &stepped))
        return copy_sign(ir, a, b, stepped);
    if (should_fold(a, b))
        return int_remainder(ir, reduce_congruent_with_sign(ir, a, b.min), b);
    if (get_max_magnitude(b) <= 1)
        return int_constant(ir, 0);
    int64_t max_remainder = (int64_t)(get_max_magnitude(b) - 1);
    if (int_is_constant(b) && int_within(a, -max_remainder, max_remainder))
        return a;
    if (int_is_constant(b) && a.min >= 0 && is_power_of_two(get_magnitude(b.min)))
        return INT_BY(and, a, max_remainder);
    int64_t min = max64(min64(a.min, 0), -max_remainder),
            max = min64(max64(a.max, 0), max_remainder);
    if (int_is_constant(b) && should_truncate_doubles(ir, a, get_magnitude(b.min)))
        return int_assume(ir, remainder_through_doubles(ir, a, get_magnitude(b.min)), min, max);
    return compute_remainder(ir, a, b, int_divide(ir, a, b), min, max);
}

/* The lanes in which truncating differs from flooring. */
static Mask find_floor_corrections(Ir *ir, Int remainder, Int b) {
    Mask signs_differ = INT_IS(SLT, int_xor(ir, remainder, b), 0);
    return mask_and(ir, signs_differ, INT_IS(NE, remainder, 0));
}

Int int_floor_divide(Ir *ir, Int a, Int b) {
    if (!int_is_constant(b) || b.min <= 0) {
        Int quotient = int_divide(ir, a, b);
        return int_subtract(
            ir, quotient,
            int_from_mask(ir, find_floor_corrections(ir, int_remainder(ir, a, b), b)));
    }
    if (is_power_of_two((uint64_t)b.min))
        return int_shift_right(ir, a, ceiling_log2((uint64_t)b.min));
    if (a.min >= 0)
        return int_divide(ir, a, b);
    /* For a negative a, floor(a / b) is ~(~a / b). */
    Int sign = int_shift_right(ir, a, 63);
    Int folded = int_assume(ir, int_xor(ir, a, sign), 0, max64(a.max, ~a.min));
    return int_assume(ir, int_xor(ir, int_divide(ir, folded, b), sign), floor_divide(a.min, b.min),
                      floor_divide(a.max, b.min));
}

Int int_floor_modulo(Ir *ir, Int a, Int b) {
    Int stepped;
    if (try_induction_modulo(ir, a, b, &stepped))
        return stepped;
    if (should_fold(a, b))
        return int_remainder(ir, reduce_congruent(ir, a, b.min), b);
    if (a.min >= 0 && b.min >= 0)
        return int_remainder(ir, a, b);
    if (int_is_constant(b) && b.min > 0)
        return is_power_of_two((uint64_t)b.min)
                   ? INT_BY(and, a, b.min - 1)
                   : compute_remainder(ir, a, b, int_floor_divide(ir, a, b), 0, b.min - 1);
    Int remainder = int_remainder(ir, a, b);
    Int modulo = int_select(ir, find_floor_corrections(ir, remainder, b), int_add(ir, remainder, b),
                            remainder);
    return int_assume(ir, modulo, b.min < 0 ? b.min + 1 : 0, b.max > 0 ? b.max - 1 : 0);
}
