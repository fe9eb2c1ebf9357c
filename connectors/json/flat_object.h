/* A fast path for the most common JSON record: an object of plain strings, numbers and literals.
 *
 * Consecutive records usually have the same keys. So the text that precedes each value, from the
 * comma to the colon, is cached, and the next record is only compared with it. Any record that this
 * parser rejects goes to the general parser, which reports the errors. */
#pragma once

#include "text/byte_masks.h"
#include "json/module.h"

enum { MAX_FLAT_MEMBERS = 512 };

typedef struct MemberPrefix {
    uint8_t text[BLOCK_SIZE];
    int32_t size; /* 0 if none is cached */
    int32_t key_offset, key_size;
} MemberPrefix;

/* It starts zeroed. */
typedef struct FlatParser {
    MemberPrefix prefixes[MAX_FLAT_MEMBERS];
    JsonToken tokens[1 + MAX_FLAT_MEMBERS];
    bool has_same_keys; /* the last two calls gave objects with equal keys in equal tokens */
} FlatParser;

/* Returns the object's token, or NULL. The record is valid UTF-8, and a block of readable bytes
 * follows it. */
const JsonToken *flat_parser_parse(FlatParser *parser, ws_bytes record);
