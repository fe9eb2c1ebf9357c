/* 128-bit arithmetic on pairs of 64-bit lanes. Range analysis omits the high word where it can. */
#include "functions/decimal/wide.h"

constexpr Int128 INT128_MAX = (Int128)(~(UInt128)0 >> 1);
constexpr Int128 INT128_MIN = -INT128_MAX - 1;

/* Long division of two words takes four steps with a divisor this long, and more past it. */
enum { MAX_DIVISOR_DIGITS = 14 };

static Int128 min128(Int128 a, Int128 b) {
    return a < b ? a : b;
}

static Int128 max128(Int128 a, Int128 b) {
    return a > b ? a : b;
}

static bool fits_word(Int128 min, Int128 max) {
    return min >= INT64_MIN && max <= INT64_MAX;
}

static Int get_high_word(Ir *ir, Wide a) {
    return a.high.lanes ? a.high : int_shift_right(ir, a.low, 63);
}

/* The bounds must be in order. `high` is not read if they fit a word. */
static Wide create_bounded(Ir *ir, Int low, Int high, Int128 min, Int128 max) {
    if (fits_word(min, max))
        return wide_from_int(int_assume(ir, low, (int64_t)min, (int64_t)max));
    return (Wide){low, int_assume(ir, high, (int64_t)(min >> 64), (int64_t)(max >> 64)), min, max};
}

static Wide assume(Ir *ir, Wide a, Int128 min, Int128 max) {
    min = max128(min, a.min);
    max = min128(max, a.max);
    return min > max ? wide_constant(ir, 0) : create_bounded(ir, a.low, a.high, min, max);
}

static Wide assume_digits(Ir *ir, Wide a, int digits) {
    return assume(ir, a, 1 - powers_of_ten[digits], powers_of_ten[digits] - 1);
}

Wide wide_constant(Ir *ir, Int128 number) {
    return create_bounded(ir, int_constant(ir, (int64_t)number),
                          int_constant(ir, (int64_t)(number >> 64)), number, number);
}

Wide wide_from_lanes(Ir *ir, Lanes decimal) {
    Wide a = wide_from_int(decimal.integer);
    if (type_is_wide_decimal(decimal.type) && decimal.high.lanes) {
        bool is_exact = int_is_constant(a.low);
        a.high = decimal.high;
        a.min = (Int128)((UInt128)a.high.min << 64 | (is_exact ? (uint64_t)a.low.min : 0));
        a.max = (Int128)((UInt128)a.high.max << 64 | (is_exact ? (uint64_t)a.low.min : UINT64_MAX));
    }
    return assume_digits(ir, a, decimal.type->precision);
}

Lanes wide_to_lanes(Ir *ir, const ws_type *type, Wide a) {
    a = assume_digits(ir, a, type->precision);
    return type_is_wide_decimal(type) ? lanes_pair(ir, type, a.low, a.high)
                                      : lanes_integer(ir, type, a.low);
}

static Mask is_below_unsigned(Ir *ir, Int a, Int b) {
    return IR(ICmp, LLVMIntULT, int_lanes(ir, a, ir->i64), int_lanes(ir, b, ir->i64));
}

static Mask is_less(Ir *ir, Wide a, Wide b) {
    if (a.max < b.min || a.min >= b.max)
        return mask_constant(ir, a.max < b.min);
    if (!a.high.lanes && !b.high.lanes)
        return int_compare(ir, LLVMIntSLT, a.low, b.low);
    Int left = get_high_word(ir, a), right = get_high_word(ir, b);
    Mask is_tied = int_compare(ir, LLVMIntEQ, left, right);
    return mask_or(ir, int_compare(ir, LLVMIntSLT, left, right),
                   mask_and(ir, is_tied, is_below_unsigned(ir, a.low, b.low)));
}

Mask wide_is_negative(Ir *ir, Wide a) {
    return INT_IS(SLT, a.high.lanes ? a.high : a.low, 0);
}

Wide wide_within(Ir *ir, Wide a, Int128 min, Int128 max, Mask *needs_kernel) {
    Mask outside =
        mask_or(ir, is_less(ir, a, wide_constant(ir, min)), is_less(ir, wide_constant(ir, max), a));
    *needs_kernel = mask_or(ir, *needs_kernel, outside);
    return assume(ir, a, min, max);
}

Wide wide_within_digits(Ir *ir, Wide a, int digits, Mask *needs_kernel) {
    return wide_within(ir, a, 1 - powers_of_ten[digits], powers_of_ten[digits] - 1, needs_kernel);
}

Wide wide_add(Ir *ir, Wide a, Wide b) {
    Int128 min, max;
    if (ckd_add(&min, a.min, b.min) || ckd_add(&max, a.max, b.max))
        min = INT128_MIN, max = INT128_MAX;
    Int low = int_add(ir, a.low, b.low), high = {};
    if (!fits_word(min, max))
        high = int_add(ir, int_add(ir, get_high_word(ir, a), get_high_word(ir, b)),
                       int_from_mask(ir, is_below_unsigned(ir, low, a.low)));
    return create_bounded(ir, low, high, min, max);
}

Wide wide_negate(Ir *ir, Wide a) {
    Int128 min = a.min == INT128_MIN ? INT128_MIN : -a.max;
    Int128 max = a.min == INT128_MIN ? INT128_MAX : -a.min;
    Int high = {};
    if (!fits_word(min, max))
        high = int_subtract(ir, int_negate(ir, get_high_word(ir, a)),
                            int_from_mask(ir, INT_IS(NE, a.low, 0)));
    return create_bounded(ir, int_negate(ir, a.low), high, min, max);
}

static Wide select_wide(Ir *ir, Mask mask, Wide a, Wide b) {
    if (mask_is_all(mask) || mask_is_none(mask))
        return mask_is_all(mask) ? a : b;
    Int128 min = min128(a.min, b.min), max = max128(a.max, b.max);
    Int high = {};
    if (!fits_word(min, max))
        high = int_select(ir, mask, get_high_word(ir, a), get_high_word(ir, b));
    return create_bounded(ir, int_select(ir, mask, a.low, b.low), high, min, max);
}

Wide wide_negate_where(Ir *ir, Mask mask, Wide a) {
    return mask_is_none(mask) ? a : select_wide(ir, mask, wide_negate(ir, a), a);
}

Wide wide_abs(Ir *ir, Wide a) {
    return assume(ir, wide_negate_where(ir, wide_is_negative(ir, a), a), 0, INT128_MAX);
}

static int count_max_digits(Wide a) {
    return decimal_digits(max128(-a.min, a.max));
}

/* False if the product may have more than 38 digits. */
static bool compute_product_bounds(Wide a, Wide b, Int128 *min, Int128 *max) {
    *min = INT128_MAX, *max = INT128_MIN;
    for (int corner = 0; corner < 4; corner++) {
        Int128 product;
        if (ckd_mul(&product, corner & 1 ? a.min : a.max, corner & 2 ? b.min : b.max) ||
            !decimal_fits(product, WS_MAX_PRECISION))
            return false;
        *min = min128(*min, product);
        *max = max128(*max, product);
    }
    return true;
}

static Int emit_product_high_word(Ir *ir, Wide a, Wide b) {
    LLVMValueRef carried =
        int_multiply_high(ir, int_lanes(ir, a.low, ir->i64), int_lanes(ir, b.low, ir->i64));
    Int crossed = int_add(ir, int_multiply(ir, a.low, get_high_word(ir, b)),
                          int_multiply(ir, get_high_word(ir, a), b.low));
    return int_add(ir, int_from_lanes(ir, carried), crossed);
}

Wide wide_multiply(Ir *ir, Wide a, Wide b, Mask *needs_kernel) {
    if (count_max_digits(a) < count_max_digits(b))
        return wide_multiply(ir, b, a, needs_kernel);
    Int128 min, max;
    if (!compute_product_bounds(a, b, &min, &max)) {
        if (b.min != b.max)
            b = wide_within_digits(ir, b, WS_MAX_PRECISION / 2, needs_kernel);
        a = wide_within_digits(ir, a, WS_MAX_PRECISION - count_max_digits(b), needs_kernel);
        compute_product_bounds(a, b, &min, &max);
    }
    Int high = fits_word(min, max) ? (Int){} : emit_product_high_word(ir, a, b);
    return create_bounded(ir, int_multiply(ir, a.low, b.low), high, min, max);
}

/* Leaves the remainder in `*rest`. Both are taken as positive. */
static Int divide_word(Ir *ir, Int *rest, Int divisor) {
    Int quotient = int_divide(ir, *rest, divisor);
    *rest = int_assume(ir, int_subtract(ir, *rest, int_multiply(ir, quotient, divisor)), 0,
                       divisor.max - 1);
    return quotient;
}

/* Long division, bringing down as many bits at a time as fit beside a remainder. */
static Wide divide_magnitude(Ir *ir, Wide a, Int divisor, Mask *is_exact) {
    Int rest = a.high.lanes ? a.high : a.low;
    Int top = divide_word(ir, &rest, divisor);
    Wide quotient = wide_from_int(top);
    if (a.high.lanes) {
        /* Lanes divide by lanes much faster while the dividends fit in doubles. */
        int room = __builtin_clzll((uint64_t)divisor.max) - (int_is_constant(divisor) ? 1 : 14);
        int step = room >= 32 ? 32 : room >= 22 ? 22 : 16;
        Int low = int_constant(ir, 0);
        for (int left = 64; left > 0; left -= step) {
            int bits = (int)min64(step, left);
            Int next =
                INT_BY(and, int_shift_right(ir, a.low, left - bits), (INT64_C(1) << bits) - 1);
            rest = int_add(ir, int_shift_left(ir, rest, bits), next);
            low = int_add(ir, int_shift_left(ir, low, bits), divide_word(ir, &rest, divisor));
        }
        quotient = create_bounded(ir, low, top, a.min / divisor.max, a.max / divisor.min);
    }
    *is_exact = mask_and(ir, *is_exact, INT_IS(EQ, rest, 0));
    return quotient;
}

Wide wide_divide(Ir *ir, Wide a, Wide b, Mask *needs_kernel) {
    Mask is_negative = wide_is_negative(ir, a), flips = wide_is_negative(ir, b);
    is_negative =
        mask_or(ir, mask_and_not(ir, is_negative, flips), mask_and_not(ir, flips, is_negative));
    a = wide_abs(ir, a);
    b = wide_abs(ir, b);
    bool is_short = a.max < powers_of_ten[MAX_LONG_PRECISION];
    b = wide_within_digits(ir, b, is_short ? MAX_LONG_PRECISION : MAX_DIVISOR_DIGITS, needs_kernel);
    Int divisor = INT_BY(max, b.low, 1);
    Mask is_exact = mask_constant(ir, false);
    Wide biased = wide_add(ir, a, wide_from_int(int_shift_right(ir, divisor, 1)));
    Wide quotient = assume(ir, divide_magnitude(ir, biased, divisor, &is_exact), 0, a.max);
    return wide_negate_where(ir, is_negative, quotient);
}

/* What to add to a magnitude so that cutting it to a multiple of `unit` rounds it. */
static Wide emit_rounding_bias(Ir *ir, Int128 unit, Rounding rounding, Mask is_negative) {
    if (rounding == ROUND_HALF_UP || rounding == ROUND_HALF_EVEN)
        return wide_constant(ir, unit / 2);
    Mask rounds_away_from_zero = rounding == ROUND_DOWN    ? mask_constant(ir, false)
                                 : rounding == ROUND_FLOOR ? is_negative
                                                           : mask_not(ir, is_negative);
    return select_wide(ir, rounds_away_from_zero, wide_constant(ir, unit - 1),
                       wide_constant(ir, 0));
}

static Wide drop_digits(Ir *ir, Wide a, int count, Rounding rounding) {
    Mask is_negative = wide_is_negative(ir, a);
    a = wide_add(ir, wide_abs(ir, a),
                 emit_rounding_bias(ir, powers_of_ten[count], rounding, is_negative));
    Mask is_tie = mask_constant(ir, rounding == ROUND_HALF_EVEN);
    while (count > 0) {
        int step = (int)min64(count, a.high.lanes ? MAX_DIVISOR_DIGITS : MAX_LONG_PRECISION);
        a = divide_magnitude(ir, a, int_constant(ir, (int64_t)powers_of_ten[step]), &is_tie);
        count -= step;
    }
    /* Ties were rounded up. Subtract 1 from those that became odd. */
    Int excess = int_and(ir, a.low, int_from_mask(ir, is_tie));
    a = assume(ir, wide_add(ir, a, wide_from_int(int_negate(ir, excess))), 0, INT128_MAX);
    return wide_negate_where(ir, is_negative, a);
}

Wide wide_shift_point(Ir *ir, Wide a, int64_t places, Rounding rounding, Mask *needs_kernel) {
    if (places >= WS_MAX_PRECISION || places <= -WS_MAX_PRECISION)
        return wide_within(ir, a, 0, 0, needs_kernel);
    if (places < 0)
        return drop_digits(ir, a, (int)-places, rounding);
    return places ? wide_multiply(ir, a, wide_constant(ir, powers_of_ten[places]), needs_kernel)
                  : a;
}
