/* Decimal arithmetic on 256-bit intermediate results, so that each operation rounds only once. */
#include "value/decimal.h"

#include "value/number_text.h"

#include <math.h>

/* Of a number that is not zero. */
static int leading_zeros(UInt128 number) {
    uint64_t high = (uint64_t)(number >> 64);
    return high ? __builtin_clzll(high) : 64 + __builtin_clzll((uint64_t)number);
}

int decimal_digits(Int128 unscaled) {
    UInt128 magnitude = get_magnitude(unscaled) | 1;
    int bits = 128 - leading_zeros(magnitude);
    int digits = bits * 1233 >> 12; /* 1233 / 4096 is just below log10(2) */
    return digits + (magnitude >= (UInt128)powers_of_ten[digits]);
}

/* An exact intermediate result. The product of any two decimals fits its 256 bits. */
typedef struct Int256 {
    UInt128 low, high;
    bool is_negative;
} Int256;

static Int256 big_from_int128(Int128 number) {
    return (Int256){get_magnitude(number), 0, number < 0};
}

static Int256 big_product(UInt128 a, UInt128 b, bool is_negative) {
    UInt128 a0 = (uint64_t)a, a1 = a >> 64, b0 = (uint64_t)b, b1 = b >> 64;
    UInt128 first = a0 * b0;
    UInt128 second = a1 * b0 + (first >> 64);
    UInt128 third = a0 * b1 + (uint64_t)second;
    return (Int256){third << 64 | (uint64_t)first, a1 * b1 + (second >> 64) + (third >> 64),
                    is_negative};
}

static Int256 big_at_scale(Decimal a, int scale) {
    return big_product(get_magnitude(a.unscaled), (UInt128)powers_of_ten[scale - a.scale],
                       a.unscaled < 0);
}

/* False if the product takes more than 256 bits. */
static bool big_append_zeros(Int256 *a, int64_t count) {
    for (; count > 0 && (a->low || a->high); count -= WS_MAX_PRECISION) {
        UInt128 factor = (UInt128)powers_of_ten[min64(count, WS_MAX_PRECISION)], carried;
        if (ckd_mul(&carried, a->high, factor))
            return false;
        *a = big_product(a->low, factor, a->is_negative);
        if (ckd_add(&a->high, a->high, carried))
            return false;
    }
    return true;
}

static Int256 big_add(Int256 a, Int256 b) {
    if (a.is_negative == b.is_negative)
        return (Int256){a.low + b.low, a.high + b.high + (a.low + b.low < a.low), a.is_negative};
    if (a.high != b.high ? a.high < b.high : a.low < b.low)
        return big_add(b, a);
    return (Int256){a.low - b.low, a.high - b.high - (a.low < b.low), a.is_negative};
}

/* One step of Knuth's long division: appends a word to `*rest`, which is below the divisor, and
 * divides that. The divisor's top bit is set. */
static uint64_t divide_step(UInt128 *rest, uint64_t word, UInt128 divisor) {
    uint64_t top = (uint64_t)(divisor >> 64), bottom = (uint64_t)divisor;
    uint64_t estimate = *rest >> 64 >= top ? UINT64_MAX : (uint64_t)(*rest / top);
    UInt128 left = *rest - (UInt128)estimate * top;
    for (; left >> 64 == 0 && (UInt128)estimate * bottom > (left << 64 | word); left += top)
        estimate--;
    *rest = (*rest << 64 | word) - estimate * divisor;
    return estimate;
}

/* Leaves the quotient in `*a`, and returns the magnitude of the remainder. */
static UInt128 big_divide(Int256 *a, UInt128 divisor) {
    if (!a->high) {
        UInt128 dividend = a->low;
        a->low /= divisor;
        return dividend - a->low * divisor;
    }
    int shift = leading_zeros(divisor);
    UInt128 rest = (a->high % divisor) << shift | a->low >> 1 >> (127 - shift);
    UInt128 low = a->low << shift;
    uint64_t upper = divide_step(&rest, (uint64_t)(low >> 64), divisor << shift);
    a->low = (UInt128)upper << 64 | divide_step(&rest, (uint64_t)low, divisor << shift);
    a->high /= divisor;
    return rest >> shift;
}

static bool rounds_away(Int256 quotient, UInt128 rest, UInt128 divisor, Rounding rounding) {
    switch (rounding) {
    case ROUND_HALF_UP:
        return rest >= divisor - rest;
    case ROUND_HALF_EVEN:
        return rest + (quotient.low & 1) > divisor - rest;
    case ROUND_FLOOR:
        return rest && quotient.is_negative;
    case ROUND_CEILING:
        return rest && !quotient.is_negative;
    default:
        return false;
    }
}

static Int256 big_divide_rounding(Int256 a, UInt128 divisor, Rounding rounding) {
    UInt128 rest = big_divide(&a, divisor);
    return big_add(a, (Int256){rounds_away(a, rest, divisor, rounding), 0, a.is_negative});
}

static Int256 big_drop_digits(Int256 a, int64_t count, Rounding rounding) {
    /* Any count past the digits of 256 bits acts alike. */
    count = min64(count, 80);
    while (count > WS_MAX_PRECISION) {
        /* A sticky bit for the dropped digits lets the rounding happen once. */
        int step = (int)min64(count - 2, WS_MAX_PRECISION);
        UInt128 rest = big_divide(&a, (UInt128)powers_of_ten[step]);
        a.low |= rest != 0;
        count -= step;
    }
    return big_divide_rounding(a, (UInt128)powers_of_ten[count], rounding);
}

static Int128 big_low(Int256 a) {
    return (Int128)(a.is_negative ? -a.low : a.low);
}

static bool big_store(Int256 a, int precision, Int128 *result) {
    *result = big_low(a);
    return !a.high && a.low < (UInt128)powers_of_ten[precision];
}

static bool big_rescale(Int256 a, int scale, const ws_type *type, Rounding rounding,
                        Int128 *result) {
    if (scale > type->scale)
        a = big_drop_digits(a, (int64_t)scale - type->scale, rounding);
    return big_append_zeros(&a, (int64_t)type->scale - scale) &&
           big_store(a, type->precision, result);
}

static int larger_scale(Decimal a, Decimal b) {
    return a.scale > b.scale ? a.scale : b.scale;
}

bool decimal_rescale(Decimal a, const ws_type *type, Rounding rounding, Int128 *result) {
    int64_t zeros = (int64_t)type->scale - a.scale;
    if (zeros >= 0 && zeros <= type->precision) {
        *result = (Int128)((UInt128)a.unscaled * (UInt128)powers_of_ten[zeros]);
        return decimal_fits(a.unscaled, type->precision - (int)zeros);
    }
    return big_rescale(big_from_int128(a.unscaled), a.scale, type, rounding, result);
}

Int128 decimal_drop_digits(Int128 unscaled, int64_t count, Rounding rounding) {
    return big_low(big_drop_digits(big_from_int128(unscaled), count, rounding));
}

bool decimal_add(Decimal a, Decimal b, const ws_type *type, Int128 *result) {
    int scale = larger_scale(a, b);
    Int256 sum = big_add(big_at_scale(a, scale), big_at_scale(b, scale));
    return big_rescale(sum, scale, type, ROUND_HALF_UP, result);
}

bool decimal_multiply(Decimal a, Decimal b, const ws_type *type, Int128 *result) {
    Int256 product = big_product(get_magnitude(a.unscaled), get_magnitude(b.unscaled),
                                 (a.unscaled < 0) != (b.unscaled < 0));
    return big_rescale(product, a.scale + b.scale, type, ROUND_HALF_UP, result);
}

/* Only for ROUND_HALF_UP and ROUND_DOWN, whose results an earlier truncation cannot change. */
static bool divide(Decimal a, Decimal b, const ws_type *type, Rounding rounding, Int128 *result) {
    Int256 dividend = {get_magnitude(a.unscaled), 0, (a.unscaled < 0) != (b.unscaled < 0)};
    UInt128 divisor = get_magnitude(b.unscaled);
    int zeros = type->scale - a.scale + b.scale;
    if (zeros < 0) {
        big_divide(&dividend, divisor);
        divisor = (UInt128)powers_of_ten[-zeros];
    }
    return big_append_zeros(&dividend, zeros) &&
           big_store(big_divide_rounding(dividend, divisor, rounding), type->precision, result);
}

bool decimal_divide(Decimal a, Decimal b, const ws_type *type, Int128 *result) {
    return divide(a, b, type, ROUND_HALF_UP, result);
}

bool decimal_quotient(Decimal a, Decimal b, Int128 *result) {
    static const ws_type whole = {.kind = WS_DECIMAL, .precision = WS_MAX_PRECISION};
    return divide(a, b, &whole, ROUND_DOWN, result);
}

bool decimal_remainder(Decimal a, Decimal b, const ws_type *type, Int128 *result) {
    int scale = larger_scale(a, b);
    Int256 rest = big_at_scale(a, scale), divisor = big_at_scale(b, scale);
    /* Only one of them is scaled up, so a divisor past 128 bits is the larger. */
    if (!divisor.high) {
        Int256 quotient = rest;
        rest = (Int256){big_divide(&quotient, divisor.low), 0, rest.is_negative};
    }
    return big_rescale(rest, scale, type, ROUND_HALF_UP, result);
}

Decimal decimal_from_double(double number) {
    uint8_t text[NUMBER_TEXT_SIZE];
    ParsedDecimal parsed = {};
    decimal_from_text((Bytes){text, double_to_text(number, text)}, &parsed);
    return parsed.head;
}

/* The magnitude is about `bits * unit`, where the unit is a power of two. The last of its 62 or
 * more bits is set if any after them is, so that converting them rounds as the whole would. */
typedef struct Binary {
    int64_t bits;
    double unit;
} Binary;

static Binary to_binary(Decimal a) {
    UInt128 rest = get_magnitude(a.unscaled), divisor = (UInt128)powers_of_ten[a.scale];
    int up = leading_zeros(rest | 1) - 1, down = leading_zeros(divisor);
    rest <<= up;
    uint64_t bits = divide_step(&rest, 0, divisor << down);
    return (Binary){(int64_t)(bits >> 1 | (bits & 1) | (rest != 0)),
                    ldexp(a.unscaled < 0 ? -1 : 1, down - up - 63)};
}

/* Such as "125e-40", for the parsers to round where there is no power of ten to divide by. */
static Bytes format_with_exponent(Decimal a, uint8_t text[2 * NUMBER_TEXT_SIZE]) {
    int size = decimal_to_text((Decimal){a.unscaled, 0}, text);
    text[size++] = 'e';
    return (Bytes){text, size + integer_to_text(-(int64_t)a.scale, text + size)};
}

double decimal_to_double(Decimal a) {
    if (a.scale >= 0 && a.scale <= WS_MAX_PRECISION) {
        Binary binary = to_binary(a);
        return (double)binary.bits * binary.unit;
    }
    uint8_t text[2 * NUMBER_TEXT_SIZE];
    double number;
    return double_from_text(format_with_exponent(a, text), &number) ? number : NAN;
}

float decimal_to_float(Decimal a) {
    if (a.scale >= 0 && a.scale <= WS_MAX_PRECISION) {
        Binary binary = to_binary(a);
        return (float)((float)binary.bits * binary.unit);
    }
    uint8_t text[2 * NUMBER_TEXT_SIZE];
    float number;
    return float_from_text(format_with_exponent(a, text), &number) ? number : NAN;
}
