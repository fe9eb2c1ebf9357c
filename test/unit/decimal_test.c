/* Decimal arithmetic, and the conversions between decimals, doubles and text. */
#include "harness/unit.h"
#include "value/number_text.h"

#include <math.h>
#include <stdlib.h>

enum { ROUNDS = 20000 };

static uint64_t generate_random_bits(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state ^ *state >> 32;
}

/* Of any length, and often with runs of set bits, which stress long division. */
static Decimal generate_random_decimal(uint64_t *state) {
    UInt128 bits = (UInt128)generate_random_bits(state) << 64 | generate_random_bits(state);
    if (generate_random_bits(state) % 4 == 0)
        bits |= ~(UInt128)0 << generate_random_bits(state) % 128;
    Int128 magnitude = (Int128)(bits >> (2 + generate_random_bits(state) % 126));
    return (Decimal){generate_random_bits(state) % 2 ? magnitude : -magnitude,
                     (int)(generate_random_bits(state) % 39)};
}

static ws_type create_widest_type(int scale) {
    return (ws_type){.kind = WS_DECIMAL, .precision = WS_MAX_PRECISION, .scale = scale};
}

TEST(digits_are_counted_at_every_power_of_ten) {
    ck_assert_int_eq(decimal_digits(0), 1);
    for (int i = 1; i <= WS_MAX_PRECISION; i++) {
        ck_assert(powers_of_ten[i] == powers_of_ten[i - 1] * 10);
        ck_assert_int_eq(decimal_digits(powers_of_ten[i] - 1), i);
        ck_assert_int_eq(decimal_digits(-powers_of_ten[i]), i + 1);
    }
}

TEST(each_rounding_treats_ties_and_signs_its_own_way) {
    static const int numbers[] = {25, 35, -25, 21, -21};
    static const int expected[][5] = {
        [ROUND_HALF_UP] = {3, 4, -3, 2, -2}, [ROUND_HALF_EVEN] = {2, 4, -2, 2, -2},
        [ROUND_DOWN] = {2, 3, -2, 2, -2},    [ROUND_FLOOR] = {2, 3, -3, 2, -3},
        [ROUND_CEILING] = {3, 4, -2, 3, -2},
    };
    for (Rounding rounding = 0; rounding <= ROUND_CEILING; rounding++)
        for (int i = 0; i < COUNT_OF(numbers); i++)
            ck_assert(decimal_drop_digits(numbers[i], 1, rounding) == expected[rounding][i]);
    ck_assert(decimal_drop_digits(1, INT32_MAX, ROUND_CEILING) == 1);
    ck_assert(decimal_drop_digits(powers_of_ten[38] - 1, 39, ROUND_HALF_UP) == 0);
}

/* With a divisor of at least 1, the error in a rounded product is too small to move
 * the quotient. */
TEST(division_undoes_multiplication) {
    uint64_t state = 1;
    int checked = 0;
    for (int i = 0; i < ROUNDS; i++) {
        Decimal a = generate_random_decimal(&state), b = generate_random_decimal(&state),
                product = a;
        b.scale = decimal_digits(b.unscaled) - 1;
        ws_type type = create_widest_type(a.scale);
        Int128 quotient;
        if (!b.unscaled || !decimal_multiply(a, b, &type, &product.unscaled))
            continue;
        ck_assert(decimal_divide(product, b, &type, &quotient) && quotient == a.unscaled);
        checked++;
    }
    ck_assert_int_gt(checked, ROUNDS / 2);
}

TEST(decimals_read_back_and_convert_as_the_c_library_does) {
    uint64_t state = 2;
    for (int i = 0; i < ROUNDS; i++) {
        Decimal number = generate_random_decimal(&state);
        uint8_t text[NUMBER_TEXT_SIZE + 1];
        int size = i % 2 ? decimal_to_text(number, text) : decimal_to_scientific_text(number, text);
        text[size] = 0;
        ParsedDecimal parsed;
        ck_assert(decimal_from_text((Bytes){text, size}, &parsed) &&
                  parsed.head.unscaled == number.unscaled && parsed.head.scale == number.scale);
        ck_assert(decimal_to_double(number) == strtod((char *)text, nullptr) &&
                  decimal_to_float(number) == strtof((char *)text, nullptr));
    }
}

TEST(doubles_survive_text_and_decimals) {
    uint64_t state = 3;
    for (int i = 0; i < ROUNDS; i++) {
        uint64_t bits = generate_random_bits(&state);
        double number, parsed;
        memcpy(&number, &bits, sizeof number);
        if (!isfinite(number))
            continue;
        uint8_t text[NUMBER_TEXT_SIZE];
        ck_assert(double_from_text((Bytes){text, double_to_text(number, text)}, &parsed) &&
                  parsed == number && decimal_to_double(decimal_from_double(number)) == number);
    }
}
