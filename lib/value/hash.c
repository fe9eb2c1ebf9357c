/* Murmur3 and XXH64 over the bytes that Spark hashes for each type. */
#include "value/hash.h"

#include "row/nested.h"

#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef uint64_t Hasher(const void *data, size_t size, uint64_t seed);

static uint32_t rotate_left(uint32_t word, int count) {
    return word << count | word >> (32 - count);
}

static uint32_t murmur3_step(uint32_t hash, uint32_t word) {
    hash ^= rotate_left(word * MURMUR3_C1, 15) * MURMUR3_C2;
    return rotate_left(hash, 13) * 5 + MURMUR3_STEP;
}

/* No library has this variant: Spark takes each byte of the tail as a signed word of its own. */
static uint64_t murmur3(const void *data, size_t size, uint64_t seed) {
    const int8_t *bytes = data;
    uint32_t hash = (uint32_t)seed, word;
    size_t offset = 0;
    for (; size - offset >= sizeof word; offset += sizeof word) {
        memcpy(&word, bytes + offset, sizeof word);
        hash = murmur3_step(hash, word);
    }
    for (; offset < size; offset++)
        hash = murmur3_step(hash, (uint32_t)(int32_t)bytes[offset]);
    hash ^= (uint32_t)size;
    hash = (hash ^ hash >> 16) * MURMUR3_FINAL1;
    hash = (hash ^ hash >> 13) * MURMUR3_FINAL2;
    return hash ^ hash >> 16;
}

static uint64_t xxhash64(const void *data, size_t size, uint64_t seed) {
    return XXH64(data, size, seed);
}

/* Hashes the fewest big-endian bytes that keep the sign, as BigInteger.toByteArray gives. */
static uint64_t hash_wide_decimal(Hasher *hasher, Int128 unscaled, uint64_t seed) {
    enum { SIZE = sizeof unscaled };
    int8_t bytes[SIZE];
    for (int i = 0; i < SIZE; i++)
        bytes[i] = (int8_t)(unscaled >> 8 * (SIZE - 1 - i));
    size_t skipped = 0;
    while (skipped + 1 < SIZE && bytes[skipped] == -(bytes[skipped + 1] < 0))
        skipped++;
    return hasher(bytes + skipped, SIZE - skipped, seed);
}

static uint64_t hash_real(Hasher *hasher, const ws_type *type, double real, uint64_t seed) {
    double normal = isnan(real) ? (double)NAN : real + 0.0;
    float narrow = (float)normal;
    return type->kind == WS_FLOAT ? hasher(&narrow, sizeof narrow, seed)
                                  : hasher(&normal, sizeof normal, seed);
}

static uint64_t hash_value(Hasher *hasher, const ws_type *type, Value value, uint64_t seed);

/* Element i of each array in turn: one array's elements, or a map's keys and values. */
static uint64_t hash_arrays(Hasher *hasher, const ws_type *type, const Bytes *arrays,
                            uint64_t seed) {
    for (int64_t i = 0, length = array_length(arrays[0]); i < length; i++) {
        for (int side = 0; side < type->field_count; side++) {
            const ws_type *element = type_child(type, side);
            seed = hash_value(hasher, element, array_get(arrays[side], element, i), seed);
        }
    }
    return seed;
}

static uint64_t hash_value(Hasher *hasher, const ws_type *type, Value value, uint64_t seed) {
    if (value.is_null)
        return seed;
    if (type_is_wide_decimal(type))
        return hash_wide_decimal(hasher, value.decimal, seed);
    switch (type->kind) {
    case WS_FLOAT:
    case WS_DOUBLE:
        return hash_real(hasher, type, value.real, seed);
    case WS_INTERVAL:
        /* Spark's generated code leaves the days out. */
        seed = hasher(&value.interval.microseconds, sizeof value.interval.microseconds, seed);
        return hasher(&value.interval.months, sizeof value.interval.months, seed);
    case WS_STRING:
    case WS_BINARY:
        return hasher(value.bytes.data, (size_t)value.bytes.size, seed);
    case WS_ARRAY:
        return hash_arrays(hasher, type, &value.bytes, seed);
    case WS_MAP:
        return hash_arrays(hasher, type,
                           (Bytes[]){map_key_array(value.bytes), map_value_array(value.bytes)},
                           seed);
    case WS_STRUCT:
        for (int i = 0; i < type->field_count; i++)
            seed = hash_value(hasher, type_child(type, i), struct_get(value.bytes, type, i), seed);
        return seed;
    default:
        return hasher(&value.integer, (size_t)max64(type_slot_size(type), sizeof(int32_t)), seed);
    }
}

uint32_t value_murmur3(const ws_type *type, Value value, uint32_t seed) {
    return (uint32_t)hash_value(murmur3, type, value, seed);
}

uint64_t value_xxhash64(const ws_type *type, Value value, uint64_t seed) {
    return hash_value(xxhash64, type, value, seed);
}
