/* Searching text for classes of bytes, eight at a time (SWAR). */
#pragma once

#include "base/common.h"

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* Each of these is zero unless the word has such a byte. */

static inline uint64_t word_has_high_byte(uint64_t word) {
    return word & EACH_BYTE(0x80);
}

static inline uint64_t word_has_byte_below(uint64_t word, uint8_t ascii) {
    return word_has_high_byte((word - EACH_BYTE(ascii)) & ~word);
}

static inline uint64_t word_has_byte(uint64_t word, uint8_t byte) {
    return word_has_byte_below(word ^ EACH_BYTE(byte), 1);
}

static inline uint64_t load_bytes(const uint8_t *data, size_t size) {
    uint64_t word = 0;
    memcpy(&word, data, size);
    return word;
}

/* Whether `test` finds a byte of the text. Loads overlap, so that none passes the end. */
static inline bool text_has(Bytes text, uint64_t (*test)(uint64_t word)) {
    const uint8_t *data = text.data;
    int64_t size = text.size;
    if (size < 4)
        return size &&
               test((EACH_BYTE(data[0]) << 16) | (unsigned)data[size / 2] << 8 | data[size - 1]);
    if (size < 8)
        return test(load_bytes(data, 4) << 32 | load_bytes(data + size - 4, 4));
    uint64_t found = test(load_bytes(data + size - 8, 8));
    for (int64_t i = 0; i < size - 8; i += 8)
        found |= test(load_bytes(data + i, 8));
    return found;
}
