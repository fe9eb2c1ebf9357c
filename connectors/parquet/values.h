/* The decoded values of one leaf, in the layout of the engine's vectors. Each call that appends
 * takes its values from the front of a page, and fails if the page has too few. */
#pragma once

#include "parquet/numbers.h"
#include "parquet/rle.h"

typedef enum ValueLayout {
    LAYOUT_NUMBERS, /* a boolean takes a byte */
    LAYOUT_TEXT,    /* count + 1 int32 offsets into `bytes` */
    LAYOUT_CODES,   /* int32 indexes into a dictionary of text */
} ValueLayout;

typedef struct Values {
    const NumberConverter *converter;
    const ws_allocator *allocator;
    ValueLayout layout;
    int64_t count;
    Buffer data, bytes;
} Values;

Values values_create(const NumberConverter *converter, const ws_allocator *allocator);
void values_free(Values *values);

/* Makes room for `count` more. The calls that append expect it. */
ws_status values_reserve(Values *values, int64_t count, ws_error *error);

ws_status values_append_plain(Values *values, ws_bytes *page, int64_t count, ws_error *error);
ws_status values_skip_plain(const Values *values, ws_bytes *page, int64_t count, ws_error *error);

/* These take at most BATCH_ROWS values. */
ws_status values_append_booleans(Values *values, RleDecoder *bits, int64_t count, ws_error *error);
ws_status values_append_indexed(Values *values, const Values *dictionary, RleDecoder *indexes,
                                int64_t count, ws_error *error);

/* Spreads the values from `first` on over `count` elements, and zeroes or empties those for which
 * `is_valid` is 0. */
void values_insert_nulls(Values *values, int64_t first, const uint8_t *is_valid, int64_t count);

static inline ws_bytes values_get_text(const Values *values, int64_t index) {
    const int32_t *offsets = (const int32_t *)values->data.data + index;
    return (ws_bytes){(const uint8_t *)values->bytes.data + offsets[0], offsets[1] - offsets[0]};
}

static inline ws_status fail_truncated_page(ws_error *error) {
    return fail_corrupt(error, "a page has fewer values than its header claims");
}
