/* UTF-8 text as Spark reads it. A string may hold any bytes, and there are two views of bad ones.
 *
 * Positions and lengths go by first bytes alone: utf8_width says how far to step, whatever follows.
 * Decoding is Java's: each malformed sequence reads as U+FFFD. */
#pragma once

#include "base/buffer.h"

enum { UTF8_REPLACEMENT = 0xFFFD, UTF8_MAX_SIZE = 4 };

/* The bytes of a character that starts with this one; 1 if none can. */
static inline int utf8_width(uint8_t first) {
    if (first < 0xC2 || first > 0xF4)
        return 1;
    return first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;
}

/* The offset of the character after the one at `offset`, and at most the text's size. */
static inline int64_t utf8_next(Bytes text, int64_t offset) {
    return min64(offset + utf8_width(text.data[offset]), text.size);
}

/* The offset of the character before the one at `offset`, which is not the first. */
int64_t utf8_previous(Bytes text, int64_t offset);

/* How many bytes at the start are ASCII. */
int64_t utf8_ascii_prefix(Bytes text);

static inline bool utf8_is_ascii(Bytes text) {
    return utf8_ascii_prefix(text) == text.size;
}

/* The number of characters. */
int64_t utf8_length(Bytes text);

/* The offset that lies `count` characters after the offset `offset`, and at most the text's size.
 */
int64_t utf8_skip(Bytes text, int64_t offset, int64_t count);

/* The offset of the needle's first occurrence at or after `from`, byte for byte, or -1. */
int64_t utf8_find(Bytes text, Bytes needle, int64_t from);

static inline bool utf8_is_continuation(uint8_t byte) {
    return (byte & 0xC0) == 0x80;
}

uint32_t utf8_decode_sequence(Bytes text, int64_t *offset);

/* Reads the code point at `*at`, which must be inside the text, and moves past it. */
static inline uint32_t utf8_decode(Bytes text, int64_t *offset) {
    if (text.data[*offset] < 0x80)
        return text.data[(*offset)++];
    uint8_t first = text.data[*offset];
    if (utf8_width(first) == 2 && *offset + 1 < text.size &&
        utf8_is_continuation(text.data[*offset + 1])) {
        *offset += 2;
        return (first & 0x1FU) << 6 | (text.data[*offset - 1] & 0x3FU);
    }
    int64_t end = *offset; /* a copy, so that the caller's offset can stay in a register */
    uint32_t code_point = utf8_decode_sequence(text, &end);
    *offset = end;
    return code_point;
}

/* The same, but each byte of an encoded surrogate is a U+FFFD, as where Spark repairs text itself.
 */
static inline uint32_t utf8_decode_by_subparts(Bytes text, int64_t *offset) {
    if (text.data[*offset] != 0xED || *offset + 1 == text.size || text.data[*offset + 1] < 0xA0)
        return utf8_decode(text, offset);
    ++*offset;
    return UTF8_REPLACEMENT;
}

bool utf8_is_valid(Bytes text);

/* The text itself if it is valid, or else a copy with U+FFFD for each malformed sequence. */
Bytes utf8_repair(Context *cx, Bytes text);

/* Writes a code point, and returns its size. A surrogate becomes '?', as it does in Java. */
int utf8_encode(uint32_t code_point, uint8_t out[UTF8_MAX_SIZE]);

static inline void utf8_add(Buffer *out, uint32_t code_point) {
    if (code_point < 0x80)
        buffer_add_byte(out, (int)code_point);
    else
        out->size += utf8_encode(code_point, buffer_reserve(out, UTF8_MAX_SIZE));
}

/* The length of valid text as a Java string, in which a character past U+FFFF counts twice. */
int64_t utf8_utf16_length(Bytes text);

/* The offset of the first character that starts at or after so many of those units. */
int64_t utf8_skip_utf16(Bytes text, int64_t units);
