/* Measuring, searching, decoding and repairing UTF-8, with word-at-a-time paths for ASCII. */
#include "value/utf8.h"

enum { MALFORMED = -1, WORD_SIZE = 8, SHORT_TEXT_SIZE = 64, BLOCK_SIZE = 32 };

constexpr uint64_t SIGN_BITS = 0x8080808080808080;

static bool starts_ascii_word(Bytes text, int64_t offset) {
    uint64_t word;
    if (text.size - offset < WORD_SIZE)
        return false;
    memcpy(&word, text.data + offset, WORD_SIZE);
    return !(word & SIGN_BITS);
}

/* The bitwise OR of a block's words. */
ALWAYS_INLINE uint64_t merge_block_words(const uint8_t *block) {
    uint64_t words[BLOCK_SIZE / WORD_SIZE];
    memcpy(words, block, BLOCK_SIZE);
    return words[0] | words[1] | words[2] | words[3];
}

int64_t utf8_ascii_prefix(Bytes text) {
    int64_t offset = 0;
    while (text.size - offset >= BLOCK_SIZE && !(merge_block_words(text.data + offset) & SIGN_BITS))
        offset += BLOCK_SIZE;
    while (starts_ascii_word(text, offset))
        offset += WORD_SIZE;
    if (offset > 0 && text.size - offset < WORD_SIZE &&
        starts_ascii_word(text, text.size - WORD_SIZE))
        return text.size;
    while (offset < text.size && text.data[offset] < 0x80)
        offset++;
    return offset;
}

FOR_EACH_CPU("avx2")
static int64_t count_leading_bytes(Bytes text) {
    int64_t count = 0, offset = 0;
    for (; offset + BLOCK_SIZE <= text.size; offset += BLOCK_SIZE) {
        uint8_t block_count = 0;
        for (int i = 0; i < BLOCK_SIZE; i++)
            block_count += !utf8_is_continuation(text.data[offset + i]);
        count += block_count;
    }
    for (; offset < text.size; offset++)
        count += !utf8_is_continuation(text.data[offset]);
    return count;
}

int64_t utf8_length(Bytes text) {
    int64_t length = utf8_ascii_prefix(text);
    Bytes rest = bytes_slice(text, length, text.size);
    if (rest.size > BLOCK_SIZE && utf8_is_valid(rest))
        return length + count_leading_bytes(rest);
    for (int64_t offset = length; offset < text.size; offset += utf8_width(text.data[offset]))
        length++;
    return length;
}

int64_t utf8_skip(Bytes text, int64_t offset, int64_t count) {
    for (; count >= WORD_SIZE && starts_ascii_word(text, offset); count -= WORD_SIZE)
        offset += WORD_SIZE;
    for (; count > 0 && offset < text.size; count--)
        offset += utf8_width(text.data[offset]);
    return min64(offset, text.size);
}

int64_t utf8_previous(Bytes text, int64_t offset) {
    int64_t start = offset - 1;
    while (start > 0 && offset - start < UTF8_MAX_SIZE && utf8_is_continuation(text.data[start]))
        start--;
    return utf8_next(text, start) >= offset ? start : offset - 1;
}

/* memmem takes linear time, but on a short text its set-up costs more than the search. */
int64_t utf8_find(Bytes text, Bytes needle, int64_t from) {
    int64_t last = text.size - needle.size;
    if (from > last)
        return -1;
    if (needle.size == 0)
        return from;
    if (needle.size == 1 || text.size - from > SHORT_TEXT_SIZE) {
        const uint8_t *start = text.data + from;
        size_t size = (size_t)(text.size - from);
        const uint8_t *found = needle.size == 1
                                   ? memchr(start, needle.data[0], size)
                                   : memmem(start, size, needle.data, (size_t)needle.size);
        return found ? found - text.data : -1;
    }
    uint8_t first_byte = needle.data[0], last_byte = needle.data[needle.size - 1];
    for (const uint8_t *next = text.data + from; next <= text.data + last; next++)
        if (*next == first_byte && next[needle.size - 1] == last_byte &&
            memcmp(next, needle.data, (size_t)needle.size) == 0)
            return next - text.data;
    return -1;
}

/* The second byte rules out overlong forms and code points past U+10FFFF. */
static bool may_follow(uint8_t first, int index, uint8_t byte) {
    int min = index == 1 && first == 0xE0 ? 0xA0 : index == 1 && first == 0xF0 ? 0x90 : 0x80;
    int max = index == 1 && first == 0xF4 ? 0x8F : 0xBF;
    return byte >= min && byte <= max;
}

static bool is_surrogate(uint32_t code_point) {
    return code_point >= 0xD800 && code_point <= 0xDFFF;
}

/* Unlike most decoders, Java's takes an encoded surrogate for one malformed sequence, not three. */
static inline int32_t decode(Bytes text, int64_t *offset) {
    uint8_t first = text.data[(*offset)++];
    int width = utf8_width(first);
    if (width == 1)
        return first < 0x80 ? first : MALFORMED;
    uint32_t code_point = first & (0x7FU >> width);
    for (int i = 1; i < width; i++) {
        if (*offset == text.size || !may_follow(first, i, text.data[*offset]))
            return MALFORMED;
        code_point = code_point << 6 | (text.data[(*offset)++] & 0x3FU);
    }
    return is_surrogate(code_point) ? MALFORMED : (int32_t)code_point;
}

uint32_t utf8_decode_sequence(Bytes text, int64_t *offset) {
    int32_t code_point = decode(text, offset);
    return code_point == MALFORMED ? UTF8_REPLACEMENT : (uint32_t)code_point;
}

/* Tests each byte of a block against the three before it, in a loop that GCC vectorizes. It sets
 * the flags of the malformed ones. */
ALWAYS_INLINE void test_block(const uint8_t *block, uint8_t *restrict is_malformed) {
    for (int i = 0; i < BLOCK_SIZE; i++) {
        uint8_t byte = block[i], previous = block[i - 1];
        bool must_continue = (previous >= 0xC0) | (block[i - 2] >= 0xE0) | (block[i - 3] >= 0xF0);
        bool is_overlong = ((byte & 0xFE) == 0xC0) | ((previous == 0xE0) & (byte < 0xA0)) |
                           ((previous == 0xF0) & (byte < 0x90));
        bool is_excluded = (byte > 0xF4) | ((previous == 0xF4) & (byte >= 0x90)) |
                           ((previous == 0xED) & (byte >= 0xA0));
        is_malformed[i] |= (must_continue ^ utf8_is_continuation(byte)) | is_overlong | is_excluded;
    }
}

/* For a block at either end of the text, outside which it reads zeros. */
ALWAYS_INLINE void test_padded_block(Bytes text, int64_t offset, uint8_t *is_malformed) {
    uint8_t padded[UTF8_MAX_SIZE + BLOCK_SIZE] = {};
    int64_t start = max64(offset - UTF8_MAX_SIZE, 0), end = min64(offset + BLOCK_SIZE, text.size);
    memcpy(padded + UTF8_MAX_SIZE - (offset - start), text.data + start, (size_t)(end - start));
    test_block(padded + UTF8_MAX_SIZE, is_malformed);
}

/* The last block reaches past the text, which detects a truncated character. */
FOR_EACH_CPU("avx2")
static bool are_blocks_valid(Bytes text) {
    uint8_t is_malformed[BLOCK_SIZE] = {};
    test_padded_block(text, 0, is_malformed);
    int64_t offset = BLOCK_SIZE;
    for (; offset + BLOCK_SIZE <= text.size; offset += BLOCK_SIZE)
        test_block(text.data + offset, is_malformed);
    if (offset <= text.size)
        test_padded_block(text, offset, is_malformed);
    return !merge_block_words(is_malformed);
}

bool utf8_is_valid(Bytes text) {
    int64_t offset = utf8_ascii_prefix(text);
    return offset == text.size || are_blocks_valid(bytes_slice(text, offset, text.size));
}

Bytes utf8_repair(Context *cx, Bytes text) {
    if (utf8_is_valid(text))
        return text;
    Buffer out = {.cx = cx};
    for (int64_t offset = 0; offset < text.size;)
        utf8_add(&out, utf8_decode(text, &offset));
    return buffer_bytes(&out);
}

int utf8_encode(uint32_t code_point, uint8_t out[UTF8_MAX_SIZE]) {
    if (code_point < 0x80 || is_surrogate(code_point)) {
        out[0] = code_point < 0x80 ? (uint8_t)code_point : '?';
        return 1;
    }
    int size = code_point < 0x800 ? 2 : code_point < 0x10000 ? 3 : 4;
    for (int i = size - 1; i > 0; i--, code_point >>= 6)
        out[i] = (uint8_t)(0x80 | (code_point & 0x3F));
    out[0] = (uint8_t)(0xFF00U >> size | code_point);
    return size;
}

int64_t utf8_utf16_length(Bytes text) {
    int64_t length = 0;
    for (int64_t i = 0; i < text.size; i++)
        length += !utf8_is_continuation(text.data[i]) + (text.data[i] >= 0xF0);
    return length;
}

int64_t utf8_skip_utf16(Bytes text, int64_t units) {
    int64_t offset = 0;
    for (; units > 0 && offset < text.size; offset = utf8_next(text, offset))
        units -= utf8_width(text.data[offset]) == UTF8_MAX_SIZE ? 2 : 1;
    return offset;
}
