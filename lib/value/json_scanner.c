/* Scans JSON tokens in place, decodes their escapes on demand, and copies values in normal form. */
#include "value/json_scanner.h"

#include "value/byte_search.h"
#include "value/json.h"
#include "value/number_text.h"
#include "value/utf8.h"

#include <math.h>

enum { MAX_JSON_DEPTH = 1000 }; /* as in Jackson */
enum { HIGH_SURROGATES = 0xD800, LOW_SURROGATES = 0xDC00, SURROGATE_COUNT = 0x400 };
enum { FIRST_SUPPLEMENTARY = 0x10000 };

JsonScanner json_start(Context *cx, Bytes text, unsigned extensions) {
    return (JsonScanner){cx, scan_of(utf8_repair(cx, text)), .extensions = extensions};
}

static JsonToken fail_scan(JsonScanner *scanner) {
    scanner->has_failed = true;
    scanner->input.at = scanner->input.end;
    return JSON_INVALID;
}

/* Scanning */

static void skip_comment(JsonScanner *scanner) {
    Scan *input = &scanner->input;
    if (scan_word(input, "//")) {
        while (!scan_is_done(input) && *input->at != '\n' && *input->at != '\r')
            input->at++;
        return;
    }
    int64_t end = scan_word(input, "/*") ? utf8_find(scan_rest(input), bytes_of("*/"), 0) : -1;
    if (end < 0)
        fail_scan(scanner);
    else
        input->at += end + 2;
}

static inline bool is_space(int c) {
    return c == ' ' || c == '\n' || c == '\t' || c == '\r';
}

/* Skips white space and comments, and returns the next byte or -1. */
static inline int peek_token(JsonScanner *scanner) {
    for (;;) {
        int c = scan_peek(&scanner->input);
        if (is_space(c))
            scanner->input.at++;
        else if (c == '/' && scanner->extensions & JSON_COMMENTS)
            skip_comment(scanner);
        else
            return c;
    }
}

bool json_is_at_end(JsonScanner *scanner) {
    return peek_token(scanner) < 0 && !scanner->has_failed;
}

/* After the backslash. */
static bool skip_escape(JsonScanner *scanner) {
    Scan *input = &scanner->input;
    if (scan_is_done(input))
        return false;
    int c = *input->at++;
    for (int i = 0; c == 'u' && i < 4; i++, input->at++)
        if (digit_value(scan_peek(input)) >= 16)
            return false;
    return is_one_of(c, "\"\\/bfnrtu") || scanner->extensions & JSON_ANY_ESCAPE ||
           (c == '\'' && scanner->extensions & JSON_SINGLE_QUOTES);
}

static inline void skip_plain_words(Scan *input, uint8_t quote) {
    for (; input->end - input->at >= 8; input->at += 8) {
        uint64_t word = load_bytes(input->at, 8);
        uint64_t found =
            word_has_byte(word, quote) | word_has_byte(word, '\\') | word_has_byte_below(word, ' ');
        if (found) {
            input->at += __builtin_ctzll(found) / 8;
            return;
        }
    }
}

static JsonToken read_string(JsonScanner *scanner) {
    Scan *input = &scanner->input;
    uint8_t quote = *input->at++;
    const uint8_t *start = input->at;
    scanner->has_escapes = false;
    for (;;) {
        skip_plain_words(input, quote);
        if (scan_is_done(input))
            return fail_scan(scanner);
        uint8_t c = *input->at++;
        if (c == quote)
            break;
        scanner->has_escapes |= c == '\\';
        if (c == '\\' ? !skip_escape(scanner)
                      : c < ' ' && !(scanner->extensions & JSON_CONTROL_CHARACTERS))
            return fail_scan(scanner);
    }
    scanner->text = (Bytes){start, input->at - 1 - start};
    return JSON_STRING;
}

static inline bool is_quote(const JsonScanner *scanner, int c) {
    return c == '"' || (c == '\'' && scanner->extensions & JSON_SINGLE_QUOTES);
}

/* Reads identifier characters, and the ASCII `punctuation`. */
static Bytes read_word(JsonScanner *scanner, const char *punctuation) {
    Scan *input = &scanner->input;
    const uint8_t *start = input->at;
    for (int c;
         is_letter(c = scan_peek(input)) || is_digit(c) || c >= 0x80 || is_one_of(c, punctuation);)
        input->at++;
    scanner->has_escapes = false;
    return scanner->text = (Bytes){start, input->at - start};
}

bool json_parse_non_finite(Bytes text, double *number) {
    static const char *const words[] = {"NaN",  "Infinity",  "+Infinity",
                                        "+INF", "-Infinity", "-INF"};
    for (int i = 0; i < COUNT_OF(words); i++) {
        if (bytes_equal(text, bytes_of(words[i]))) {
            *number = words[i][0] == 'N' ? NAN : words[i][0] == '-' ? -INFINITY : INFINITY;
            return true;
        }
    }
    return false;
}

static JsonToken read_keyword(JsonScanner *scanner) {
    Bytes word = read_word(scanner, "_+-");
    if (bytes_equal(word, bytes_of("true")) || bytes_equal(word, bytes_of("false")))
        return JSON_BOOLEAN;
    if (bytes_equal(word, bytes_of("null")))
        return JSON_NULL;
    return scanner->extensions & JSON_NON_FINITE_NUMBERS && json_parse_non_finite(word, &(double){})
               ? JSON_REAL
               : fail_scan(scanner);
}

static inline bool skip_digits(Scan *input) {
    const uint8_t *start = input->at;
    while (scan_is_at_digit(input))
        input->at++;
    return input->at > start;
}

static JsonToken read_number_or_keyword(JsonScanner *scanner) {
    Scan input = scanner->input;
    scan_byte(&input, '-');
    const uint8_t *digits = input.at;
    if (!skip_digits(&input))
        return read_keyword(scanner);
    const uint8_t *integer_end = input.at;
    bool is_valid =
        *digits != '0' || integer_end == digits + 1 || scanner->extensions & JSON_LEADING_ZEROS;
    if (scan_byte(&input, '.'))
        is_valid &= skip_digits(&input);
    if (scan_byte(&input, 'e') || scan_byte(&input, 'E')) {
        scan_sign(&input);
        is_valid &= skip_digits(&input);
    }
    if (!is_valid || (scanner->depth == 0 && !scan_is_done(&input) && !is_space(*input.at)))
        return fail_scan(scanner);
    scanner->text = (Bytes){scanner->input.at, input.at - scanner->input.at};
    scanner->input = input;
    return input.at == integer_end ? JSON_INTEGER : JSON_REAL;
}

JsonToken json_read_value(JsonScanner *scanner) {
    int c = peek_token(scanner);
    if (is_quote(scanner, c))
        return read_string(scanner);
    if (c != '{' && c != '[')
        return read_number_or_keyword(scanner);
    if (++scanner->depth > MAX_JSON_DEPTH)
        return fail_scan(scanner);
    scanner->input.at++;
    scanner->is_at_first_item = true;
    return c == '{' ? JSON_OBJECT : JSON_ARRAY;
}

static inline bool next_item(JsonScanner *scanner, int closing) {
    bool is_first = scanner->is_at_first_item;
    scanner->is_at_first_item = false;
    if (peek_token(scanner) == closing) {
        scanner->input.at++;
        scanner->depth--;
        return false;
    }
    if (!is_first && !scan_byte(&scanner->input, ','))
        fail_scan(scanner);
    return !scanner->has_failed;
}

bool json_next_element(JsonScanner *scanner) {
    return next_item(scanner, ']');
}

bool json_next_member(JsonScanner *scanner) {
    if (!next_item(scanner, '}'))
        return false;
    if (is_quote(scanner, peek_token(scanner)))
        read_string(scanner);
    else if (!(scanner->extensions & JSON_UNQUOTED_NAMES) || !read_word(scanner, "_$@#*+-").size)
        fail_scan(scanner);
    peek_token(scanner);
    if (!scan_byte(&scanner->input, ':'))
        fail_scan(scanner);
    return !scanner->has_failed;
}

void json_skip(JsonScanner *scanner, JsonToken token) {
    while (token == JSON_OBJECT ? json_next_member(scanner)
                                : token == JSON_ARRAY && json_next_element(scanner))
        json_skip(scanner, json_read_value(scanner));
}

/* Decoding */

static uint32_t decode_code_unit(const uint8_t *hex_digits) {
    uint32_t unit = 0;
    for (int i = 0; i < 4; i++)
        unit = unit << 4 | (uint32_t)digit_value(hex_digits[i]);
    return unit;
}

/* Reads a code point or an unpaired surrogate from a string that read_string accepted. */
static uint32_t decode_character(Bytes text, int64_t *offset) {
    static const char controls[128] = {
        ['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t'};
    uint32_t c = utf8_decode(text, offset);
    if (c != '\\')
        return c;
    c = utf8_decode(text, offset);
    if (c != 'u')
        return c < sizeof controls && controls[c] ? (uint32_t)controls[c] : c;
    c = decode_code_unit(text.data + *offset);
    *offset += 4;
    const uint8_t *next = text.data + *offset;
    if (c - HIGH_SURROGATES >= SURROGATE_COUNT || *offset == text.size || next[0] != '\\' ||
        next[1] != 'u' || decode_code_unit(next + 2) - LOW_SURROGATES >= SURROGATE_COUNT)
        return c;
    *offset += 6;
    return FIRST_SUPPLEMENTARY + (c - HIGH_SURROGATES) * SURROGATE_COUNT +
           (decode_code_unit(next + 2) - LOW_SURROGATES);
}

Bytes json_get_string(const JsonScanner *scanner) {
    if (!scanner->has_escapes)
        return scanner->text;
    Buffer out = {.cx = scanner->cx};
    buffer_reserve(&out, scanner->text.size);
    for (int64_t offset = 0; offset < scanner->text.size;)
        utf8_add(&out, decode_character(scanner->text, &offset));
    return buffer_bytes(&out);
}

double json_get_double(const JsonScanner *scanner) {
    double number = 0;
    if (!double_from_text(scanner->text, &number))
        json_parse_non_finite(scanner->text, &number);
    return number;
}

/* Copying */

static void copy_string(const JsonScanner *scanner, Buffer *out, bool escapes_surrogates) {
    Bytes text = scanner->text;
    buffer_add_byte(out, '"');
    if (!scanner->has_escapes && utf8_is_ascii(text)) {
        buffer_add(out, json_escape(scanner->cx, text));
        text.size = 0;
    }
    for (int64_t offset = 0; offset < text.size;) {
        uint32_t c = decode_character(text, &offset);
        if (c < ' ' || c == '"' || c == '\\')
            json_add_escape(out, (uint8_t)c);
        else if (escapes_surrogates && c >= FIRST_SUPPLEMENTARY)
            buffer_format(out, "\\u%X\\u%X",
                          HIGH_SURROGATES + (c - FIRST_SUPPLEMENTARY) / SURROGATE_COUNT,
                          LOW_SURROGATES + c % SURROGATE_COUNT);
        else if (escapes_surrogates && c - HIGH_SURROGATES < 2 * SURROGATE_COUNT)
            buffer_format(out, "\\u%X", c);
        else
            utf8_add(out, c);
    }
    buffer_add_byte(out, '"');
}

static void copy_integer(Bytes text, Buffer *out) {
    Scan digits = scan_of(text);
    bool is_negative = scan_byte(&digits, '-');
    while (scan_rest(&digits).size > 1 && *digits.at == '0')
        digits.at++;
    if (is_negative && *digits.at != '0')
        buffer_add_byte(out, '-');
    buffer_add(out, scan_rest(&digits));
}

void json_copy(JsonScanner *scanner, JsonToken token, Buffer *out, bool escapes_surrogates) {
    if (token == JSON_STRING) {
        copy_string(scanner, out, escapes_surrogates);
    } else if (token == JSON_INTEGER) {
        copy_integer(scanner->text, out);
    } else if (token == JSON_REAL) {
        json_write(out, TYPE(DOUBLE), value_real(json_get_double(scanner)), &(JsonStyle){});
    } else if (token == JSON_BOOLEAN || token == JSON_NULL) {
        buffer_add(out, scanner->text);
    } else if (token != JSON_INVALID) {
        bool is_object = token == JSON_OBJECT;
        buffer_add_byte(out, is_object ? '{' : '[');
        for (bool is_first = true; (is_object ? json_next_member : json_next_element)(scanner);
             is_first = false) {
            if (!is_first)
                buffer_add_byte(out, ',');
            if (is_object) {
                copy_string(scanner, out, escapes_surrogates);
                buffer_add_byte(out, ':');
            }
            json_copy(scanner, json_read_value(scanner), out, escapes_surrogates);
        }
        buffer_add_byte(out, is_object ? '}' : ']');
    }
}

Bytes json_read_as_text(JsonScanner *scanner, JsonToken token) {
    if (token == JSON_STRING)
        return json_get_string(scanner);
    Buffer out = {.cx = scanner->cx};
    json_copy(scanner, token, &out, true);
    return buffer_bytes(&out);
}
