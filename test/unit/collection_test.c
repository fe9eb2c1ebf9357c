/* The building blocks of the array functions, against naive implementations. */
#include "functions/collection/value_set.h"
#include "unit/fixtures.h"
#include "value/compare.h"

enum { ROUNDS = 100, MAX_COUNT = 150 };

typedef struct Sample {
    const ws_type *type;
    Value items[MAX_COUNT];
    ArrayView view;
} Sample;

/* An array of a random type, in which values repeat. */
static Sample random_sample(uint64_t *seed) {
    Sample sample = {.type = type_child(random_schema(seed), 0)};
    int64_t count = 1 + (int64_t)random_below(seed, random_below(seed, 2) ? 8 : MAX_COUNT);
    for (int64_t i = 0; i < count; i++)
        sample.items[i] = i && random_below(seed, 3) == 0
                              ? sample.items[random_below(seed, (uint64_t)i)]
                              : random_value(seed, sample.type);
    Bytes array = array_build(test_context(), sample.type, sample.items, count);
    sample.view = array_view(array, sample.type);
    return sample;
}

static void assert_array(Value array, const ws_type *type, const Value *items, int64_t count) {
    ck_assert(bytes_equal(array.bytes, array_build(test_context(), type, items, count)));
}

LOOP_TEST(picking_lays_out_as_building_does, ROUNDS) {
    uint64_t seed = (uint64_t)_i + 1;
    Sample sample = random_sample(&seed);
    int64_t count = (int64_t)random_below(&seed, MAX_COUNT);
    int32_t indexes[MAX_COUNT];
    Value expected[MAX_COUNT];
    for (int64_t i = 0; i < count; i++) {
        indexes[i] = (int32_t)random_below(&seed, (uint64_t)sample.view.count);
        expected[i] = sample.items[indexes[i]];
    }
    assert_array(array_pick(test_context(), &sample.view, indexes, count), sample.type, expected,
                 count);
}

LOOP_TEST(runs_lay_out_as_building_does, ROUNDS) {
    uint64_t seed = (uint64_t)_i + 1;
    Sample sample = random_sample(&seed);
    int64_t split = (int64_t)random_below(&seed, (uint64_t)sample.view.count);
    ArrayRun runs[] = {
        {&sample.view, split, sample.view.count - split}, {.count = 2}, {&sample.view, 0, split}};
    Value expected[MAX_COUNT + 2];
    int64_t count = 0;
    for (const ArrayRun *run = runs; run < runs + COUNT_OF(runs); run++)
        for (int64_t i = 0; i < run->count; i++)
            expected[count++] = run->from ? sample.items[run->start + i] : value_null();
    assert_array(array_from_runs(test_context(), sample.type, runs, COUNT_OF(runs)), sample.type,
                 expected, count);
}

LOOP_TEST(a_set_finds_the_first_equal_value, ROUNDS) {
    uint64_t seed = (uint64_t)_i + 1;
    Sample sample = random_sample(&seed);
    ValueSet set;
    set_init(test_context(), &set, sample.view.bytes, sample.type, ZEROS_EQUAL);
    for (int64_t i = 0; i < sample.view.count; i++) {
        Value expected = i % 2 ? sample.items[i] : random_value(&seed, sample.type);
        int64_t first = 0;
        while (first < sample.view.count &&
               value_compare(sample.type, sample.items[first], expected))
            first++;
        ck_assert_int_eq(set_find(&set, &expected), first < sample.view.count ? first : NOT_FOUND);
    }
}
