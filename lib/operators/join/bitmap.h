/* A set of integer keys as a bitmap, interleaved with the count of the bits before each word. */
#pragma once

#include "storage/spilled_rows.h"

typedef struct RankedBitmap {
    int64_t min;
    uint64_t range;
    uint64_t *words; /* 32 bits and above them a rank; bit `range` exists, and is clear */
    int32_t set_count;
} RankedBitmap;

/* Sets a bit for each value of an integer field, unless the bitmap would exceed `max_size` bytes or
 * be too sparse. */
bool ranked_bitmap_build(RankedBitmap *bitmap, Context *cx, RunScan *rows, const RowLayout *layout,
                         int field_index, int64_t max_size);

/* Stores the indexes of the keys that are set, and returns how many those are. */
int ranked_bitmap_select(const RankedBitmap *bitmap, const uint64_t *keys, int count,
                         int32_t *indexes);

/* Whether every key in the range is set, as is usual for a dimension table. A key's rank is then
 * its distance from `min`. */
static inline bool ranked_bitmap_is_full(const RankedBitmap *bitmap) {
    return (uint64_t)bitmap->set_count == bitmap->range;
}

static inline int32_t ranked_bitmap_get_rank(const RankedBitmap *bitmap, uint64_t key) {
    uint64_t offset = key - (uint64_t)bitmap->min, word = bitmap->words[offset / 32];
    return (int32_t)(word >> 32) +
           __builtin_popcount((uint32_t)word & ~(UINT32_MAX << offset % 32));
}
