/* A step of XORShift is linear over the bits of its state, so any number of steps is a product with
 * one 64 x 64 bit matrix. That lets a thread start in the middle of a stream, and lets vector lanes
 * each run their own substream of it. */
#include "value/random.h"

#include "value/hash.h"

#include <pthread.h>

enum {
    STEPS_PER_DOUBLE = 2,
    SUBSTREAM_COUNT = 32, /* several vectors of them, to hide the latency of a step */
    SUBSTREAM_LENGTH = XORSHIFT_BATCH / SUBSTREAM_COUNT,
};

typedef double Quad __attribute__((vector_size(4 * 8), aligned(8), may_alias));

/* What becomes of each single bit of a state: after 2^n steps, and at the start of each substream.
 */
static uint64_t jumps[64][64];
alignas(64) static uint64_t substream_starts[64][SUBSTREAM_COUNT];
static pthread_once_t tables_once = PTHREAD_ONCE_INIT;

static uint64_t jump(const uint64_t matrix[64], uint64_t state) {
    uint64_t result = 0;
    for (; state; state &= state - 1)
        result ^= matrix[__builtin_ctzll(state)];
    return result;
}

static void build_tables(void) {
    for (int bit = 0; bit < 64; bit++) {
        substream_starts[bit][0] = UINT64_C(1) << bit;
        jumps[0][bit] = xorshift_step(UINT64_C(1) << bit);
    }
    for (int power = 1; power < 64; power++)
        for (int bit = 0; bit < 64; bit++)
            jumps[power][bit] = jump(jumps[power - 1], jumps[power - 1][bit]);

    const uint64_t *substream_jump = jumps[__builtin_ctz(SUBSTREAM_LENGTH * STEPS_PER_DOUBLE)];
    for (int i = 1; i < SUBSTREAM_COUNT; i++)
        for (int bit = 0; bit < 64; bit++)
            substream_starts[bit][i] = jump(substream_jump, substream_starts[bit][i - 1]);
}

/* Spark hashes the seed's big-endian bytes twice, first from Scala's seed for arrays. */
XorShift xorshift_seeded(int64_t seed) {
    Value bytes = value_integer((int64_t)__builtin_bswap64((uint64_t)seed));
    uint32_t low = value_murmur3(TYPE(BIGINT), bytes, 0x3C074A61);
    uint64_t high = value_murmur3(TYPE(BIGINT), bytes, low);
    return (XorShift){high << 32 | low};
}

void xorshift_skip(XorShift *random, uint64_t steps) {
    pthread_once(&tables_once, build_tables);
    for (; steps; steps &= steps - 1)
        random->state = jump(jumps[__builtin_ctzll(steps)], random->state);
}

static inline double double_with_bits(uint64_t bits) {
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

/* Fills a column for each substream, and returns the state in which the last one ends. The loops
 * over the substreams become vector code. */
FOR_EACH_CPU("avx512f", "avx2")
static uint64_t generate_columns(uint64_t state, double rows[][SUBSTREAM_COUNT]) {
    uint64_t states[SUBSTREAM_COUNT] = {};
    for (; state; state &= state - 1) {
        const uint64_t *starts = substream_starts[__builtin_ctzll(state)];
#pragma GCC unroll 8
        for (int i = 0; i < SUBSTREAM_COUNT; i++)
            states[i] ^= starts[i];
    }
    for (int row = 0; row < SUBSTREAM_LENGTH; row++) {
#pragma GCC unroll 8
        for (int i = 0; i < SUBSTREAM_COUNT; i++) {
            uint64_t first = xorshift_step(states[i]);
            states[i] = xorshift_step(first);
            /* As the last bits of 2^26 and of 0.5, the 26 and 27 bits have their final weights. */
            double high = double_with_bits((first & 0x3FFFFFF) | 0x4190000000000000);
            double low = double_with_bits((states[i] & 0x7FFFFFF) | 0x3FE0000000000000);
            rows[row][i] = (high - (0x1p26 + 0.5)) + low;
        }
    }
    return states[SUBSTREAM_COUNT - 1];
}

FOR_EACH_CPU("avx512f", "avx2")
static void transpose(double rows[][SUBSTREAM_COUNT], double columns[][SUBSTREAM_LENGTH]) {
    for (int column = 0; column < SUBSTREAM_COUNT; column += 4) {
        for (int row = 0; row < SUBSTREAM_LENGTH; row += 4) {
            Quad a = *(Quad *)&rows[row][column], b = *(Quad *)&rows[row + 1][column];
            Quad c = *(Quad *)&rows[row + 2][column], d = *(Quad *)&rows[row + 3][column];
            Quad even_ab = __builtin_shufflevector(a, b, 0, 4, 2, 6);
            Quad odd_ab = __builtin_shufflevector(a, b, 1, 5, 3, 7);
            Quad even_cd = __builtin_shufflevector(c, d, 0, 4, 2, 6);
            Quad odd_cd = __builtin_shufflevector(c, d, 1, 5, 3, 7);
            *(Quad *)&columns[column][row] = __builtin_shufflevector(even_ab, even_cd, 0, 1, 4, 5);
            *(Quad *)&columns[column + 1][row] =
                __builtin_shufflevector(odd_ab, odd_cd, 0, 1, 4, 5);
            *(Quad *)&columns[column + 2][row] =
                __builtin_shufflevector(even_ab, even_cd, 2, 3, 6, 7);
            *(Quad *)&columns[column + 3][row] =
                __builtin_shufflevector(odd_ab, odd_cd, 2, 3, 6, 7);
        }
    }
}

void xorshift_doubles(XorShift *random, double *values) {
    alignas(64) double rows[SUBSTREAM_LENGTH][SUBSTREAM_COUNT];
    pthread_once(&tables_once, build_tables);
    random->state = generate_columns(random->state, rows);
    transpose(rows, (double (*)[SUBSTREAM_LENGTH])values);
}
