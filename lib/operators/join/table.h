/* The build side of a join: its rows in one array, grouped by key, and a directory into them.
 *
 * - One integer key within a moderate range gets a bitmap (bitmap.h).
 *   A probe tests one bit, and a key's rank among the set bits is its bucket.
 * - Other keys are hashed. Each bucket has a small Bloom filter beside its start, so that most
 *   probes without a match touch no row (Birler et al., DaMoN 2024).
 * - Without keys, all rows are in one bucket, which may be sorted for a band join (band.h).
 *
 * The rows of a bucket keep the order of the input, so the matches of a row do not depend on the
 * number of threads. */
#pragma once

#include "operators/join/bitmap.h"
#include "operators/rows/keys.h"
#include "operators/rows/row_sink.h"

typedef struct JoinBucket {
    int32_t start;
    uint32_t bloom;
} JoinBucket;

typedef struct SpilledJoin SpilledJoin;

typedef struct JoinTable {
    const RowLayout *layout;
    const ColumnProperties *properties;
    int key_count;

    /* First those that can match, then those with a NULL key, and then one row of NULLs. */
    uint64_t *rows;
    int64_t matchable_count, row_count;
    const uint64_t *key_null_masks;    /* by null word: the bits of all keys */
    const uint64_t *strict_null_masks; /* the bits of the keys that are not null-safe */

    RankedBitmap bitmap; /* if its `words` are set */
    JoinBucket *buckets; /* and one more for the end; NULL if a rank is a row's index */
    int hash_shift;
    /* For keys with bytes: these spare bits of a row's last null word are those of its hash. */
    uint64_t tag_mask;
    int32_t max_bucket_size;
    int64_t *band_words[2]; /* by bound and then by row: the running maximum; may be NULL */

    _Atomic uint8_t *is_matched; /* by row, if the join needs to know */
    SpilledJoin *spilled;        /* if the rows are on disk */
} JoinTable;

typedef struct JoinTableOptions {
    const bool *is_null_safe; /* by key */
    bool needs_rows;          /* otherwise only the presence of a key is asked for */
    bool tracks_matches;
    bool is_partition; /* of a spilled join, so it has one thread and a small share of memory */
} JoinTableOptions;

/* The bytes that building takes for each row besides its copy: buckets and temporary arrays. */
enum { JOIN_ROW_OVERHEAD = 28 };

/* A table with only its counts, and a bitmap if the keys suit one. The rows may be spilled. */
JoinTable *join_table_create(const StoredRows *rows, JoinTableOptions options);

/* The most that a bitmap of keys may take. */
int64_t join_get_max_bitmap_size(const Execution *execution);

/* Copies the rows, and releases them. */
JoinTable *join_table_build(StoredRows *rows, JoinTableOptions options);

/* Two bits, from the end of the hash that does not choose the bucket. */
static inline uint32_t get_bloom_bits(uint64_t hash) {
    return UINT32_C(1) << hash % 32 | UINT32_C(1) << (hash >> 5) % 32;
}

static inline const uint64_t *join_table_get_row(const JoinTable *table, int64_t index) {
    return table->rows + index * table->layout->word_count;
}

/* Whether the row has a NULL in a key that is not null-safe. */
static inline bool join_table_is_unmatchable(const JoinTable *table, KeyColumns keys,
                                             int64_t index) {
    for (int i = 0; 64 * i < table->key_count; i++)
        if (keys.words[i] && keys.words[i][index * keys.stride] & table->strict_null_masks[i])
            return true;
    return false;
}
