/* The steps of sorter.c that one thread takes on a range of entries. */
#pragma once

#include "operators/sort/sorter.h"

enum { SORT_BATCH_SIZE = 256 };

typedef struct Sorter {
    SortedRows sorted;
    uint64_t *spare; /* as long as sorted.entries */
    NormalizedKey key;
    int id_bits;
    Execution *execution;
} Sorter;

/* Entries whose rows have equal keys before `slice`. Those with equal slices are in input order. */
typedef struct SortRange {
    int64_t first, count;
    KeySlice slice;
    int depth; /* the number of slices so far */
} SortRange;

/* Sets the range's next slice, from `position` on. Returns false if the rows are equal. If the
 * slice has no bits, they must be compared. */
bool sort_range_advance(const Sorter *sorter, Context *cx, SortRange *range, KeyPosition position);

/* Puts the slice in the top bits of the entries. */
void sort_range_load(const Sorter *sorter, SortRange range);

/* Sorts a loaded range to the end of the key, and sets the boundaries inside it. */
void sort_range_finish(const Sorter *sorter, Context *cx, SortRange range);

/* By comparison: sorts a range, merges its two sorted sides, and sets the boundaries inside it. */
void sort_range_merge_sort(const Sorter *sorter, Context *cx, SortRange range);
void sort_range_merge(const Sorter *sorter, Context *cx, SortRange range, int64_t left_count);
void sort_range_compare_neighbors(const Sorter *sorter, Context *cx, SortRange range);

typedef struct EntrySummary {
    WordBounds bounds;
    bool is_sorted;
} EntrySummary;

EntrySummary summarize_entries(const uint64_t *entries, int64_t count);

/* A radix pass puts an entry in bucket (entry >> shift) - base. */
typedef struct Digit {
    int shift, bucket_count;
    uint64_t base;
} Digit;

/* The highest bits of the slice, at most `bit_count`, in which entries within `bounds` differ. */
Digit choose_digit(const Sorter *sorter, WordBounds bounds, int bit_count);

static inline SortRange sort_range_narrow(SortRange range, int64_t first, int64_t end) {
    return (SortRange){first, end - first, range.slice, range.depth};
}

/* For the entry at `index`, given the bits in which its slice differs from that before it. */
static inline void sorter_set_boundary(const Sorter *sorter, const KeySlice *slice, int64_t index,
                                       uint64_t difference) {
    if (sorter->sorted.boundaries)
        sorter->sorted.boundaries[index] =
            difference & slice->partition_mask ? BOUNDARY_PARTITION : BOUNDARY_PEER_GROUP;
}
