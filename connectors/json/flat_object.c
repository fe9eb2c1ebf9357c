#include "json/flat_object.h"

/* Each function takes a position before `end`, and returns a later one, or NULL if the record needs
 * the general parser. */

enum { VECTOR_SIZE = sizeof(ByteVector), SPAN_SIZE = 2 * VECTOR_SIZE };

/* Finds the closing quote of a string with no escape or control character. */
[[gnu::always_inline]]
static inline const uint8_t *find_closing_quote(const uint8_t *next, const uint8_t *end) {
    while (next < end) {
        uint64_t stops = 0;
        for (int i = 0; i < SPAN_SIZE; i += VECTOR_SIZE) {
            ByteVector bytes = load_byte_vector(next + i);
            stops |= collect_sign_bits((bytes == '"') | (bytes == '\\') | ((bytes & ~0x1F) == 0))
                     << i;
        }
        next += __builtin_ctzll(stops | UINT64_C(1) << SPAN_SIZE);
        if (stops)
            return *next == '"' && next < end ? next : nullptr;
    }
    return nullptr;
}

/* A literal, or [-]digits[.digits] of fewer than SPAN_SIZE bytes with no leading zero. */
[[gnu::always_inline]]
static inline const uint8_t *skip_scalar(const uint8_t *next, JsonKind *kind) {
    if (*next > '9') {
        *kind = *next == 'n' ? JSON_NULL : JSON_BOOLEAN;
        return memcmp(next, "null", 4) == 0 || memcmp(next, "true", 4) == 0 ? next + 4
               : memcmp(next, "false", 5) == 0                              ? next + 5
                                                                            : nullptr;
    }
    next += *next == '-';
    ByteVector low = load_byte_vector(next), high = load_byte_vector(next + VECTOR_SIZE);
    uint64_t non_digits = collect_sign_bits((low < '0') | (low > '9')) |
                          collect_sign_bits((high < '0') | (high > '9')) << VECTOR_SIZE |
                          UINT64_MAX << SPAN_SIZE;
    int size = __builtin_ctzll(non_digits);
    if (!size || (*next == '0' && size > 1))
        return nullptr;
    *kind = JSON_INTEGER;
    if (next[size] != '.')
        return next + size;
    *kind = JSON_REAL;
    int real_size = __builtin_ctzll(non_digits & (non_digits - 1));
    return real_size > size + 1 ? next + real_size : nullptr;
}

[[gnu::always_inline]]
static inline bool matches_prefix(const MemberPrefix *prefix, const uint8_t *next) {
    if (prefix->size > SPAN_SIZE)
        return prefix->size <= BLOCK_SIZE && memcmp(prefix->text, next, (size_t)prefix->size) == 0;
    uint64_t differences = UINT64_C(1) << SPAN_SIZE;
    for (int i = 0; i < SPAN_SIZE; i += VECTOR_SIZE)
        differences |=
            collect_sign_bits(load_byte_vector(prefix->text + i) != load_byte_vector(next + i))
            << i;
    return prefix->size && __builtin_ctzll(differences) >= prefix->size;
}

static const uint8_t *skip_spaces(const uint8_t *next, const uint8_t *end) {
    while (next < end && *next == ' ')
        next++;
    return next;
}

static bool cache_prefix(MemberPrefix *prefix, int opener, const uint8_t *start,
                         const uint8_t *end) {
    const uint8_t *key = skip_spaces(start + 1, end) + 1;
    const uint8_t *key_end =
        *start == opener && key[-1] == '"' ? find_closing_quote(key, end) : nullptr;
    if (!key_end || key_end[1] != ':')
        return false;
    *prefix = (MemberPrefix){.size = (int32_t)(skip_spaces(key_end + 2, end) - start),
                             (int32_t)(key - start),
                             (int32_t)(key_end - key)};
    memcpy(prefix->text, start, sizeof prefix->text);
    return true;
}

WITH_BIT_INSTRUCTIONS
const JsonToken *flat_parser_parse(FlatParser *parser, ws_bytes record) {
    int32_t previous_size = parser->tokens->subtree_size, count = 0;
    parser->tokens->subtree_size = 0;
    const uint8_t *next = record.data, *end = record.data + record.size - 1;
    if (record.size < 2 || record.size > INT32_MAX || *end != '}')
        return nullptr;
    bool has_same_keys = true;
    for (; next < end && count < MAX_FLAT_MEMBERS; count++) {
        MemberPrefix *prefix = &parser->prefixes[count];
        if (!matches_prefix(prefix, next)) {
            has_same_keys = false;
            if (!cache_prefix(prefix, count ? ',' : '{', next, end))
                return nullptr;
        }
        JsonToken *token = &parser->tokens[1 + count];
        const uint8_t *value = next + prefix->size;
        if (value >= end)
            return nullptr;
        *token = (JsonToken){{next + prefix->key_offset, prefix->key_size}, {}, JSON_STRING, 1};
        bool is_string = *value == '"';
        value += is_string;
        next = is_string ? find_closing_quote(value, end) : skip_scalar(value, &token->kind);
        if (!next)
            return nullptr;
        token->text = (ws_bytes){value, next - value};
        next += is_string;
    }
    if (next != end)
        return nullptr;
    parser->has_same_keys = has_same_keys && previous_size == count + 1;
    parser->tokens[0] = (JsonToken){.text = record, JSON_OBJECT, count + 1};
    return parser->tokens;
}
