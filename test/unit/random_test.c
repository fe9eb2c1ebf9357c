/* The random number generators, against Spark's values and against their own batched forms. */
#include "harness/unit.h"
#include "value/random.h"

static double next_double(XorShift *random) {
    uint64_t high = xorshift_bits(random, 26);
    return (double)(high << 27 | xorshift_bits(random, 27)) * 0x1p-53;
}

TEST(xorshift_gives_the_first_value_of_spark) {
    XorShift random = xorshift_seeded(0);
    ck_assert(next_double(&random) == 0.7604953758285915);
}

LOOP_TEST(batches_equal_single_values, 8) {
    XorShift single = xorshift_seeded(_i), batched = single;
    double values[XORSHIFT_BATCH];
    for (int batch = 0; batch < 3; batch++) {
        xorshift_doubles(&batched, values);
        int equal = 0;
        for (int i = 0; i < XORSHIFT_BATCH; i++)
            equal += values[i] == next_double(&single);
        ck_assert_int_eq(equal, XORSHIFT_BATCH);
    }
}

TEST(skipping_equals_stepping) {
    XorShift start = xorshift_seeded(7), stepped = start;
    for (uint64_t steps = 0; steps < 1000; steps++) {
        XorShift skipped = start;
        xorshift_skip(&skipped, steps);
        ck_assert_uint_eq(skipped.state, stepped.state);
        xorshift_bits(&stepped, 1);
    }
}

TEST(skipping_a_whole_period_changes_nothing) {
    XorShift start = xorshift_seeded(7), skipped = start;
    xorshift_skip(&skipped, UINT64_MAX);
    ck_assert_uint_eq(skipped.state, start.state);
}

/* Spark's uuid(1) starts with 1ced31d7-59ef. */
TEST(twister_gives_the_first_value_of_spark) {
    Twister random;
    twister_seed(&random, 1);
    ck_assert_uint_eq(twister_long(&random) >> 16, 0x1CED31D759EF);
}

TEST(bounded_values_cover_exactly_their_range) {
    Twister random;
    twister_seed(&random, -3);
    for (int bound = 1; bound <= 9; bound++) {
        uint64_t seen = 0;
        for (int i = 0; i < 500; i++)
            seen |= UINT64_C(1) << twister_below(&random, bound);
        ck_assert_uint_eq(seen, (UINT64_C(1) << bound) - 1);
    }
}
