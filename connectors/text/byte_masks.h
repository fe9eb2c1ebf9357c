/* Classifying text a block at a time, into a bit for each byte. */
#pragma once

#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { BLOCK_SIZE = 64 };

/* Signed, so bytes past ASCII are negative. */
typedef signed char ByteVector [[gnu::vector_size(16)]];

static inline ByteVector load_byte_vector(const uint8_t *address) {
    ByteVector bytes;
    memcpy(&bytes, address, sizeof bytes);
    return bytes;
}

/* Packs the sign bit of each byte, which converts the result of a comparison to a bitmask. */
static inline uint64_t collect_sign_bits(ByteVector bytes) {
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8((__m128i)bytes);
#else
    uint64_t mask = 0;
    for (size_t i = 0; i < sizeof bytes; i++)
        mask |= (uint64_t)(bytes[i] < 0) << i;
    return mask;
#endif
}

/* Compiles a function for x86-64-v3 too, which has POPCNT and BMI. The ifunc resolver would run
 * before ThreadSanitizer is initialized. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define WITH_BIT_INSTRUCTIONS [[gnu::target_clones("arch=x86-64-v3", "default")]]
#else
#define WITH_BIT_INSTRUCTIONS
#endif
