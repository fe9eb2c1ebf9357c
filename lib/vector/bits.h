/* Bitmaps with the least significant bit first, as both Arrow and UnsafeRows have them. */
#pragma once

#include "base/common.h"

static inline uint64_t word_load(const void *address) {
    uint64_t word;
    memcpy(&word, address, sizeof word);
    return word;
}

static inline void word_store(void *address, uint64_t word) {
    memcpy(address, &word, sizeof word);
}

/* As memcpy, without a call for the sizes that most values have. */
ALWAYS_INLINE void short_copy(uint8_t *to, const uint8_t *from, int64_t size) {
    if (size > 16) {
        memcpy(to, from, (size_t)size);
    } else if (size >= 8) {
        memcpy(to, from, 8);
        memcpy(to + size - 8, from + size - 8, 8);
    } else if (size >= 4) {
        memcpy(to, from, 4);
        memcpy(to + size - 4, from + size - 4, 4);
    } else if (size > 0) {
        to[0] = from[0];
        to[size / 2] = from[size / 2];
        to[size - 1] = from[size - 1];
    }
}

static inline bool bit_get(const uint8_t *bits, int64_t index) {
    return bits[index >> 3] >> (index & 7) & 1;
}

static inline void bit_put(uint8_t *bits, int64_t index, bool bit) {
    uint8_t *byte = bits + (index >> 3);
    *byte = (uint8_t)((*byte & ~(1 << (index & 7))) | bit << (index & 7));
}

/* These work on the bits from `start` up to `end`, and touch no byte outside them. */
void bits_fill(uint8_t *bits, int64_t start, int64_t end, bool bit);
int64_t bits_count_clear(const uint8_t *bits, int64_t start, int64_t end);

/* Copies those bits to the start of whole words. The rest of the last word is arbitrary. */
void bits_extract(uint8_t *to, const uint8_t *bits, int64_t start, int64_t end);
