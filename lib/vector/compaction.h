/* Bitmap compaction: moves the selected bits of bitmaps to their fronts, for the NULLs of rows that
 * pass a filter. The instruction for this, pext, is missing or very slow on many CPUs. */
#pragma once

#include "base/common.h"

enum { MAX_COMPACTED_BITS = 4096, COMPACTION_ROUNDS = 6 };

typedef uint64_t FourWords [[gnu::vector_size(32), gnu::may_alias]];

typedef struct BitmapCompaction {
    FourWords chosen[MAX_COMPACTED_BITS / 256]; /* a bitmap, which the caller fills */
    /* The bits that move down by 1, 2, 4 and so on, in turn, within their word. */
    FourWords moves[MAX_COMPACTED_BITS / 256][COMPACTION_ROUNDS];
    int64_t count;
    bool moves_bits;
} BitmapCompaction;

/* Clears `chosen` for a selection among `count` bits, which the caller then fills in. */
void compaction_clear(BitmapCompaction *compaction, int64_t count);

/* Computes `moves` from `chosen`, which has `chosen_count` set bits. */
void compaction_prepare(BitmapCompaction *compaction, int64_t chosen_count);

/* The bits are aligned to 32 bytes, and fill a multiple of that. Those after the chosen ones are
 * left arbitrary. */
void compaction_apply(const BitmapCompaction *compaction, void *bits);
