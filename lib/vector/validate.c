/* Branch-free scans of offsets, dictionary indexes and decimals, which the C compiler
 * vectorizes. */
#include "vector/validate.h"

FOR_EACH_CPU("avx2")
bool offsets_are_ascending(const int32_t *offsets, int64_t length) {
    int32_t descents = 0;
    for (int64_t i = 0; i < length; i++)
        descents |= -(offsets[i] > offsets[i + 1]);
    return !descents;
}

FOR_EACH_CPU("avx2")
bool indexes_are_in_range(const int32_t *indexes, int64_t length, int64_t limit) {
    uint32_t largest = 0;
    for (int64_t i = 0; i < length; i++)
        largest = (uint32_t)indexes[i] > largest ? (uint32_t)indexes[i] : largest;
    return !length || largest < limit;
}

/* Whether 4-byte or 8-byte integers are all from -`bound` to `bound` - 1, for a power of two. */
FOR_EACH_CPU("avx2")
static bool are_within_power_of_two(const void *numbers, int size, int64_t length, uint64_t bound) {
    uint32_t narrow_bits = 0;
    uint64_t bits = 0;
    if (size == 4)
        for (int64_t i = 0; i < length; i++)
            narrow_bits |= ((const uint32_t *)numbers)[i] + (uint32_t)bound;
    else
        for (int64_t i = 0; i < length; i++)
            bits |= ((const uint64_t *)numbers)[i] + bound;
    return (bits | narrow_bits) < 2 * bound;
}

bool decimals_are_in_range(const ws_vector *vector) {
    int size = vector_element_size(vector->type);
    Int128 limit = powers_of_ten[vector->type->precision];
    if (size < 16 &&
        are_within_power_of_two(vector->data, size, vector->length,
                                UINT64_C(1) << (63 - __builtin_clzll((uint64_t)limit))))
        return true;
    for (int64_t i = 0; i < vector->length; i++) {
        Int128 number = size == 4   ? ((const int32_t *)vector->data)[i]
                        : size == 8 ? ((const int64_t *)vector->data)[i]
                                    : ((const Int128 *)vector->data)[i];
        if ((number <= -limit || number >= limit) && !vector_is_null(vector, i))
            return false;
    }
    return true;
}
