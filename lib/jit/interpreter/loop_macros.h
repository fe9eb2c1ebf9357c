/* Templates for the files that define LaneLoops. */
#pragma once

#include "jit/interpreter/loops.h"

/* Element types, named so that macros can paste a prefix and a size. */
typedef uint8_t U8;
typedef uint16_t U16;
typedef uint32_t U32;
typedef uint64_t U64;
typedef unsigned __int128 U128 __attribute__((aligned(8))); /* an unused operand is a word */
typedef int8_t S8;
typedef int16_t S16;
typedef int32_t S32;
typedef int64_t S64;
typedef __int128 S128 __attribute__((aligned(8)));
typedef float F32;
typedef double F64;

#define FOR_EACH_WORD_SIZE(X, ...)                                                                 \
    X(8, __VA_ARGS__) X(16, __VA_ARGS__) X(32, __VA_ARGS__) X(64, __VA_ARGS__)
#define FOR_EACH_INTEGER_SIZE(X, ...) FOR_EACH_WORD_SIZE(X, __VA_ARGS__) X(128, __VA_ARGS__)
#define FOR_EACH_FLOAT_SIZE(X, ...) X(32, __VA_ARGS__) X(64, __VA_ARGS__)

#define SCALAR_LOOP(name)                                                                          \
    static void name([[maybe_unused]] void *restrict result, [[maybe_unused]] const void *a,       \
                     [[maybe_unused]] const void *b, [[maybe_unused]] const void *c,               \
                     [[maybe_unused]] int64_t count)
#define VECTOR_LOOP(name) FOR_EACH_CPU("arch=x86-64-v4", "arch=x86-64-v3") SCALAR_LOOP(name)

#define AT(Type, array, index) ((const Type *)(array))[index]
#define RESULT_AT(Type, index) ((Type *)result)[index]

/* 128-bit elements are not vectorized, so their blocks are single lanes. */
#define LANES_IN_BLOCK(element_size) ((element_size) > 8 ? 1 : BLOCK_LANES)

/* These declare `i`, for each lane of the blocks that hold `count` lanes. */
#define FOR_EACH_BLOCK_LANE(block_lanes)                                                           \
    for (int64_t first = 0; first < count; first += (block_lanes))                                 \
        for (int64_t j = 0, i = first; j < (block_lanes); j++, i++)
#define FOR_EACH_LANE(element_size) FOR_EACH_BLOCK_LANE(LANES_IN_BLOCK(element_size))

/* The part of a mask that vectorizes best beside elements of this type, and its number of lanes. */
#define MASK_PART(Type)                                                                            \
    typeof(_Generic((char (*)[sizeof(Type) > 4 ? 2 : 1]) nullptr,                                  \
               char (*)[1]: (U32)0,                                                                \
               default: (U64)0))
#define PART_LANES(Part) (8 * (int64_t)sizeof(Part))

/* A table, because SSE2 cannot shift each lane by a different count. */
#define BITS_4(n) 1ULL << (n), 2ULL << (n), 4ULL << (n), 8ULL << (n)
#define BITS_16(n) BITS_4(n), BITS_4((n) + 4), BITS_4((n) + 8), BITS_4((n) + 12)
static const U32 lane_bits_32[] = {BITS_16(0), BITS_16(16)};
static const U64 lane_bits_64[] = {BITS_16(0), BITS_16(16), BITS_16(32), BITS_16(48)};
#define LANE_BIT(Part, lane) _Generic((Part)0, U32: lane_bits_32, U64: lane_bits_64)[lane]
