/* The choice between the hashed and the direct mode of a GroupTable. */
#include "harness/unit.h"
#include "operators/aggregate/table.h"

static const struct {
    int key_bit_count, state_word_count;
    bool expected;
} arrays[] = {{32, 0, true}, {33, 0, false}, {62, 0, false},
              {25, 2, true}, {25, 3, false}, {62, 1000, false}};

LOOP_TEST(an_array_has_room_for_every_key, COUNT_OF(arrays)) {
    Settings settings = {.memory_limit = INT64_MAX, .threads = 1};
    KeyFormat keys = {.value_count = UINT64_C(1) << arrays[_i].key_bit_count};
    ck_assert(group_table_can_use_array(&settings, &keys, arrays[_i].state_word_count) ==
              arrays[_i].expected);
}
