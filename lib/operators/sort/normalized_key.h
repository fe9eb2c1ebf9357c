/* Normalized keys: the sort keys of a word row as one string of bits, whose unsigned order is the
 * order of the rows. The string is never stored whole. A sort reads a slice of it for all rows, and
 * the next slice only for the rows that tie. */
#pragma once

#include "ir/stage/layout.h"

typedef struct OrderKey {
    int field_index;
    bool is_descending, nulls_first;
} OrderKey;

typedef struct RowOrder {
    const RowLayout *layout;
    LIST(OrderKey) keys;
    int partition_key_count; /* the first keys are a window's PARTITION BY */
} RowOrder;

/* Negative, zero or positive, as `a` sorts before, with or after `b`. */
int order_key_compare(OrderKey key, const ws_type *type, Value a, Value b);

/* The same for rows, by the keys from `first_key` up to `end_key`. */
int row_order_compare(const RowOrder *order, int first_key, int end_key, const uint64_t *a,
                      const uint64_t *b);

typedef enum KeyPartKind {
    PART_NULL_FLAG,
    PART_INTEGER,
    PART_REAL,
    PART_RANK,   /* of a dictionary code */
    PART_TEXT,   /* of any length */
    PART_OPAQUE, /* has no normalized form, so rows must be compared from here on */
} KeyPartKind;

/* A part of fixed size is the low `bit_count` bits of (its word ^ flipped_bits) - min. */
typedef struct KeyPart {
    KeyPartKind kind;
    int key_index;
    int word_index, null_bit;
    uint64_t flipped_bits, min;
    int bit_count;
    const uint32_t *ranks;
} KeyPart;

typedef struct NormalizedKey {
    const RowOrder *order;
    LIST(KeyPart) parts;
} NormalizedKey;

/* `properties` is by field, and may be NULL. */
NormalizedKey normalized_key_create(Context *cx, const RowOrder *order,
                                    const ColumnProperties *properties, int64_t row_count);

static inline int get_bit_width(uint64_t word) {
    return word ? 64 - __builtin_clzll(word) : 0;
}

typedef struct WordBounds {
    uint64_t min, max;
} WordBounds;

/* Whether scanning the rows for the part's bounds is likely to save a slice. */
bool key_part_needs_bounds(const KeyPart *part);
void key_part_extend_bounds(const KeyPart *part, const uint64_t *const *rows, int count,
                            WordBounds *bounds);
void key_part_set_bounds(KeyPart *part, WordBounds bounds);

typedef struct KeyPosition {
    int part_index;
    int64_t offset; /* in bits, or in bytes of a text */
} KeyPosition;

/* The bits of the key from `start` on that fit the top of a word. A text ends its slice. */
typedef struct KeySlice {
    KeyPosition start, end;
    int bit_count;
    int text_size;           /* the bytes that it has of the text at `end`, or 0 */
    uint64_t partition_mask; /* its bits that come from partition keys */
} KeySlice;

/* A slice has no bits at the end of the key, or at an opaque part. */
KeySlice key_slice_create(const NormalizedKey *key, KeyPosition start, int max_bit_count);

/* ORs each row's slice into its word. */
void key_slice_load(const NormalizedKey *key, const KeySlice *slice, const uint64_t *const *rows,
                    int count, uint64_t *words);

/* Where the key continues for the rows whose slice is that in `word`. */
KeyPosition key_slice_get_next(const NormalizedKey *key, const KeySlice *slice, uint64_t word);
