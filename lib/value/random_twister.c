/* MT19937, seeded from an array of the seed's two halves. */
#include "value/random.h"

enum { MIDDLE_WORD = 397 };

static uint32_t mix_high_bits(uint32_t word) {
    return word ^ word >> 30;
}

/* Seeding cycles over the words after the first. On wrapping, the last word is copied to the first.
 */
static int next_to_seed(uint32_t *words, int index) {
    if (index + 1 < TWISTER_WORDS)
        return index + 1;
    words[0] = words[index];
    return 1;
}

void twister_seed(Twister *random, int64_t seed) {
    uint32_t *words = random->words;
    words[0] = 19650218;
    for (uint32_t i = 1; i < TWISTER_WORDS; i++)
        words[i] = 1812433253U * mix_high_bits(words[i - 1]) + i;

    uint32_t halves[] = {(uint32_t)((uint64_t)seed >> 32), (uint32_t)seed};
    int index = 1;
    for (uint32_t i = 0; i < TWISTER_WORDS; i++, index = next_to_seed(words, index))
        words[index] =
            (words[index] ^ mix_high_bits(words[index - 1]) * 1664525U) + halves[i % 2] + i % 2;
    for (int i = 1; i < TWISTER_WORDS; i++, index = next_to_seed(words, index))
        words[index] =
            (words[index] ^ mix_high_bits(words[index - 1]) * 1566083941U) - (uint32_t)index;
    words[0] = 0x80000000U;
    random->next = TWISTER_WORDS;
}

static int wrap_index(int index) {
    return index < TWISTER_WORDS ? index : index - TWISTER_WORDS;
}

static void twist(uint32_t *words) {
    for (int i = 0; i < TWISTER_WORDS; i++) {
        uint32_t joined = (words[i] & 0x80000000U) | (words[wrap_index(i + 1)] & 0x7FFFFFFFU);
        words[i] = words[wrap_index(i + MIDDLE_WORD)] ^ joined >> 1 ^ (joined & 1) * 0x9908B0DFU;
    }
}

static uint32_t next_word(Twister *random) {
    if (random->next == TWISTER_WORDS) {
        twist(random->words);
        random->next = 0;
    }
    uint32_t word = random->words[random->next++];
    word ^= word >> 11;
    word ^= word << 7 & 0x9D2C5680U;
    word ^= word << 15 & 0xEFC60000U;
    return word ^ word >> 18;
}

uint64_t twister_long(Twister *random) {
    uint64_t high = next_word(random);
    return high << 32 | next_word(random);
}

int32_t twister_below(Twister *random, int32_t bound) {
    int64_t bits = next_word(random) >> 1;
    if ((bound & (bound - 1)) == 0)
        return (int32_t)(bits * bound >> 31);
    /* The last, incomplete run of `bound` numbers would favour the small results. */
    while (bits - bits % bound + (bound - 1) > INT32_MAX)
        bits = next_word(random) >> 1;
    return (int32_t)(bits % bound);
}
