/* The random number generators that Spark uses, value for value. Their states are plain bytes. */
#pragma once

#include "base/common.h"

/* Spark's XORShiftRandom, behind rand(), randn() and randstr(). */
typedef struct XorShift {
    uint64_t state;
} XorShift;

static inline uint64_t xorshift_step(uint64_t state) {
    state ^= state << 21;
    state ^= state >> 35;
    return state ^ state << 4;
}

XorShift xorshift_seeded(int64_t seed);

/* The same as this many steps, in time that grows with its logarithm. */
void xorshift_skip(XorShift *random, uint64_t steps);

/* The next 1 to 32 bits, in one step. */
static inline uint32_t xorshift_bits(XorShift *random, int bits) {
    random->state = xorshift_step(random->state);
    return (uint32_t)(random->state & ((UINT64_C(1) << bits) - 1));
}

enum { XORSHIFT_BATCH = 1024 };

/* The next XORSHIFT_BATCH of Java's nextDouble(), which takes two steps. */
void xorshift_doubles(XorShift *random, double *values);

enum { TWISTER_WORDS = 624 };

/* The MersenneTwister of Apache Commons Math, behind uuid() and shuffle(). */
typedef struct Twister {
    uint32_t words[TWISTER_WORDS];
    int next;
} Twister;

void twister_seed(Twister *random, int64_t seed);
uint64_t twister_long(Twister *random);

/* nextInt(bound): from 0 up to a positive bound, which is left out. */
int32_t twister_below(Twister *random, int32_t bound);
