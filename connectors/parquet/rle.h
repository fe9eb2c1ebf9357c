/* Parquet's hybrid of run-length encoding and bit-packing, for levels and dictionary indexes. */
#pragma once

#include "wholestage/base.h"

/* A copy decodes independently of the original. */
typedef struct RleDecoder {
    const uint8_t *next_run, *end;
    int bit_width; /* 0 to 32 */
    int64_t run_remaining;
    const uint8_t *packed; /* the current run, or NULL if it repeats `value` */
    int64_t packed_index;
    uint32_t value;
} RleDecoder;

RleDecoder rle_create(ws_bytes bytes, int bit_width);

/* PLAIN booleans, which are one bit-packed run without a header. */
RleDecoder rle_create_bitmap(ws_bytes bytes);

/* These return false if the data ends first. */
[[nodiscard]] bool rle_decode(RleDecoder *decoder, uint32_t *values, int64_t count);
[[nodiscard]] bool rle_skip(RleDecoder *decoder, int64_t count);

/* Skips `count` values if they lie in one run of `value`. */
bool rle_skip_repeats(RleDecoder *decoder, uint32_t value, int64_t count);
