/* Finds the end of each kind of token, and splits a script into statements. */
#include "sql/lexer.h"

#include "wholestage/engine.h"

#include <unicase.h>
#include <unistr.h>

enum { UNCLOSED = -1 };

/* Longer symbols come before those that they begin with. */
static const char *const long_symbols[] = {"<=>", ">>>", "<<", ">>", "<=", ">=", "<>", "!=",
                                           "!<",  "!>",  "==", "=>", "->", "||", "|>", "::"};

/* The byte order mark, and the spaces that come along when text is pasted from a page. */
static const char *const wide_spaces[] = {"\xEF\xBB\xBF", "\xC2\xA0",     "\xE2\x80\x82",
                                          "\xE2\x80\x83", "\xE2\x80\x89", "\xE2\x80\xA8",
                                          "\xE2\x80\xAF", "\xE3\x80\x80"};

bool text_is(Bytes text, const char *word) {
    for (int64_t i = 0; i < text.size; i++)
        if (!word[i] || lower_case(text.data[i]) != lower_case((uint8_t)word[i]))
            return false;
    return !word[text.size];
}

uint32_t name_take_folded_letter(const char **name) {
    enum { INVALID_BYTE_BASE = 0x110000 }; /* past all code points */
    const uint8_t *bytes = (const uint8_t *)(*name)++;
    if (*bytes < 0x80)
        return (uint32_t)lower_case(*bytes);
    ucs4_t letter;
    int size = u8_strmbtouc(&letter, bytes);
    if (size < 0)
        return INVALID_BYTE_BASE + *bytes;
    *name += size - 1;
    return uc_tolower(uc_toupper(letter));
}

bool names_match(const char *a, const char *b) {
    while (*a && *b)
        if (name_take_folded_letter(&a) != name_take_folded_letter(&b))
            return false;
    return *a == *b;
}

bool token_is_any(Token token, const char *const *texts) {
    while (*texts && !token_is(token, *texts))
        texts++;
    return *texts != nullptr;
}

static int get_byte(Bytes text, int64_t offset) {
    return offset < text.size ? text.data[offset] : 0;
}

static bool has_prefix_at(Bytes text, int64_t offset, const char *prefix) {
    while (*prefix && get_byte(text, offset) == (uint8_t)*prefix) {
        offset++;
        prefix++;
    }
    return !*prefix;
}

/* The length of the first of `prefixes` that matches at `offset`, or 0. */
static int64_t match_length(Bytes text, int64_t offset, const char *const *prefixes, int count) {
    for (int i = 0; i < count; i++)
        if (has_prefix_at(text, offset, prefixes[i]))
            return (int64_t)strlen(prefixes[i]);
    return 0;
}

static int64_t space_length(Bytes text, int64_t offset) {
    int byte = get_byte(text, offset);
    if (byte >= 0x80)
        return match_length(text, offset, wide_spaces, COUNT_OF(wide_spaces));
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static bool is_word_byte(int byte) {
    return is_digit(byte) || byte == '_' || is_letter(byte);
}

/* Each skip_ function returns the offset after what starts at `offset`. */

static int64_t skip_line(Bytes text, int64_t offset) {
    while (offset < text.size && text.data[offset] != '\n' && text.data[offset] != '\r')
        offset += has_prefix_at(text, offset, "\\\n") ? 2 : 1;
    return offset;
}

/* Comments nest. A hint is read as one. */
static int64_t skip_comment(Bytes text, int64_t offset) {
    int64_t depth = 0;
    while (offset < text.size) {
        int change = has_prefix_at(text, offset, "/*") - has_prefix_at(text, offset, "*/");
        offset += change ? 2 : 1;
        depth += change;
        if (depth == 0)
            return offset;
    }
    return UNCLOSED;
}

/* Stops at a comment that is not closed. */
static int64_t skip_space(Bytes text, int64_t offset) {
    for (;;) {
        int64_t end = has_prefix_at(text, offset, "--")   ? skip_line(text, offset)
                      : has_prefix_at(text, offset, "/*") ? skip_comment(text, offset)
                                                          : offset + space_length(text, offset);
        if (end <= offset)
            return offset;
        offset = end;
    }
}

static int64_t skip_quoted(Bytes text, int64_t offset, bool is_raw) {
    int quote = text.data[offset++];
    for (; offset < text.size; offset++) {
        int byte = text.data[offset];
        if (byte == quote && (is_raw || get_byte(text, offset + 1) != quote))
            return offset + 1;
        if (byte == quote || (byte == '\\' && quote != '`' && !is_raw))
            offset++;
    }
    return UNCLOSED;
}

static int64_t skip_digits(Bytes text, int64_t offset) {
    while (is_digit(get_byte(text, offset)))
        offset++;
    return offset;
}

static int64_t skip_word(Bytes text, int64_t offset) {
    while (is_word_byte(get_byte(text, offset)))
        offset++;
    return offset;
}

static int64_t skip_exponent(Bytes text, int64_t offset) {
    int64_t digits =
        offset + 1 + (get_byte(text, offset + 1) == '+' || get_byte(text, offset + 1) == '-');
    bool has_exponent =
        lower_case(get_byte(text, offset)) == 'e' && is_digit(get_byte(text, digits));
    return has_exponent ? skip_digits(text, digits) : offset;
}

/* What starts with a digit may be a name after all, as 1st is. */
static int64_t skip_number(Bytes text, int64_t start, TokenKind *kind) {
    int64_t integer_end = skip_digits(text, start);
    int64_t offset =
        get_byte(text, integer_end) == '.' ? skip_digits(text, integer_end + 1) : integer_end;
    offset = skip_exponent(text, offset);
    Bytes suffix = bytes_slice(text, offset, skip_word(text, offset));
    bool is_real_suffix = text_is(suffix, "D") || text_is(suffix, "F") || text_is(suffix, "BD");
    bool is_integer_suffix = text_is(suffix, "L") || text_is(suffix, "S") || text_is(suffix, "Y");
    if (!suffix.size || is_real_suffix || (is_integer_suffix && offset == integer_end)) {
        *kind = TOKEN_NUMBER;
        return offset + suffix.size;
    }
    *kind = integer_end > start ? TOKEN_WORD : TOKEN_SYMBOL;
    return max64(skip_word(text, start), start + 1);
}

static int64_t skip_symbol(Bytes text, int64_t offset) {
    if (strchr("<>!=-|:", text.data[offset]))
        return offset + max64(match_length(text, offset, long_symbols, COUNT_OF(long_symbols)), 1);
    do
        offset++;
    while ((get_byte(text, offset) & 0xC0) == 0x80); /* a message shows the whole character */
    return offset;
}

static int64_t skip_token(Bytes text, int64_t offset, TokenKind *kind) {
    int first = text.data[offset], second = get_byte(text, offset + 1);
    bool is_raw = lower_case(first) == 'r' && (second == '\'' || second == '"');
    if (is_raw || first == '\'' || first == '"' || first == '`') {
        *kind = first == '`' ? TOKEN_QUOTED_NAME : TOKEN_STRING;
        return skip_quoted(text, offset + is_raw, is_raw);
    }
    if (is_digit(first) || (first == '.' && is_digit(second)))
        return skip_number(text, offset, kind);
    if (has_prefix_at(text, offset, "/*"))
        return UNCLOSED;
    *kind = is_word_byte(first) ? TOKEN_WORD : TOKEN_SYMBOL;
    return *kind == TOKEN_WORD ? skip_word(text, offset) : skip_symbol(text, offset);
}

Token token_first(Bytes text) {
    int64_t start = skip_space(text, 0);
    TokenKind kind = TOKEN_END;
    int64_t end = start < text.size ? skip_token(text, start, &kind) : start;
    if (end == UNCLOSED)
        return (Token){TOKEN_UNCLOSED, bytes_slice(text, start, text.size)};
    return (Token){kind, bytes_slice(text, start, end)};
}

bool ws_find_statement(const char *sql, size_t size, size_t *start, size_t *end) {
    Bytes text = {(const uint8_t *)sql, (int64_t)size};
    bool is_found = false;
    for (int64_t next = 0; next < text.size;) {
        Token token = token_first(bytes_slice(text, next, text.size));
        size_t offset = (size_t)(token.text.data - text.data);
        next = token_end(token) - text.data;
        bool is_semicolon = token_is(token, ";");
        if (is_found && is_semicolon) {
            *end = offset;
            break;
        }
        if (!is_found && !is_semicolon && token.kind != TOKEN_END) {
            is_found = true;
            *start = offset;
            *end = size;
        }
    }
    return is_found;
}
