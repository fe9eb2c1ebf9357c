/* Filling, counting and extracting ranges of bits, in whole bytes or words where possible. */
#include "vector/bits.h"

void bits_fill(uint8_t *bits, int64_t start, int64_t end, bool bit) {
    while (start < end && start % 8)
        bit_put(bits, start++, bit);
    while (start < end && end % 8)
        bit_put(bits, --end, bit);
    if (start < end)
        memset(bits + start / 8, bit ? 0xFF : 0, (size_t)(end - start) / 8);
}

FOR_EACH_CPU("popcnt")
int64_t bits_count_clear(const uint8_t *bits, int64_t start, int64_t end) {
    int64_t set = 0, index = start;
    for (; index < end && index % 8; index++)
        set += bit_get(bits, index);
    for (; index + 64 <= end; index += 64)
        set += __builtin_popcountll(word_load(bits + index / 8));
    for (; index < end; index += 8)
        set += __builtin_popcount(bits[index / 8] & 0xFF >> max64(index + 8 - end, 0));
    return end - start - set;
}

void bits_extract(uint8_t *to, const uint8_t *bits, int64_t start, int64_t end) {
    const uint8_t *from = bits + start / 8;
    int64_t size = (end + 7) / 8 - start / 8;
    int shift = start % 8;
    if (!shift) {
        short_copy(to, from, size);
        return;
    }
    for (; size > 8; size -= 8, from += 8, to += 8)
        word_store(to, word_load(from) >> shift | (uint64_t)from[8] << (64 - shift));
    uint64_t last = 0;
    for (int64_t i = 0; i < size; i++)
        last |= (uint64_t)from[i] << 8 * i;
    word_store(to, last >> shift);
}
