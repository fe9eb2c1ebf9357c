/* The method is the parallel-suffix compress of Warren's "Hacker's Delight". Its costly half
 * depends on the selection mask alone, so all the bitmaps share it. */
#include "vector/compaction.h"

#include "vector/bits.h"

static int64_t get_group_count(const BitmapCompaction *compaction) {
    return (compaction->count + 255) / 256;
}

void compaction_clear(BitmapCompaction *compaction, int64_t count) {
    compaction->count = count;
    memset(compaction->chosen, 0, (size_t)get_group_count(compaction) * sizeof(FourWords));
}

/* A bit moves as far as there are gaps below it. Each round handles one binary digit of that count.
 */
FOR_EACH_CPU("avx2")
void compaction_prepare(BitmapCompaction *compaction, int64_t chosen_count) {
    compaction->moves_bits = chosen_count > 0 && chosen_count < compaction->count;
    for (int64_t i = 0; compaction->moves_bits && i < get_group_count(compaction); i++) {
        FourWords positions = compaction->chosen[i], gaps = ~positions << 1;
#pragma GCC unroll 6
        for (int round = 0; round < COMPACTION_ROUNDS; round++) {
            FourWords odd = gaps;
#pragma GCC unroll 6
            for (int step = 0; step < COMPACTION_ROUNDS; step++)
                odd ^= odd << (1 << step);
            FourWords moving = compaction->moves[i][round] = positions & odd;
            positions = (positions ^ moving) | moving >> (1 << round);
            gaps &= ~odd;
        }
    }
}

/* Closes the gaps between the words, each of which has its chosen bits at the bottom. */
ALWAYS_INLINE void join_words(const BitmapCompaction *compaction, uint8_t *bits) {
    uint64_t pending = 0;
    int64_t done = 0;
    for (int64_t offset = 0; 8 * offset < compaction->count; offset += 8) {
        uint64_t word = word_load(bits + offset);
        int shift = done & 63;
        int count = __builtin_popcountll(word_load((const uint8_t *)compaction->chosen + offset));
        pending |= word << shift;
        word_store(bits + (done >> 6) * 8, pending);
        pending = shift + count < 64 ? pending : word >> 1 >> (63 - shift);
        done += count;
    }
    if (done & 63)
        word_store(bits + (done >> 6) * 8, pending);
}

FOR_EACH_CPU("arch=x86-64-v3")
void compaction_apply(const BitmapCompaction *compaction, void *bits) {
    if (!compaction->moves_bits)
        return;
    FourWords *groups = bits;
    for (int64_t i = 0; i < get_group_count(compaction); i++) {
        FourWords kept = groups[i] & compaction->chosen[i];
#pragma GCC unroll 6
        for (int round = 0; round < COMPACTION_ROUNDS; round++) {
            FourWords moving = kept & compaction->moves[i][round];
            kept = (kept ^ moving) | moving >> (1 << round);
        }
        groups[i] = kept;
    }
    join_words(compaction, bits);
}
