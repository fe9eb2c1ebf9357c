/* The rules for numbers, strings and typed literals. */
#include "sql/parser.h"
#include "value/interval_text.h"
#include "value/number_text.h"
#include "value/utf8.h"

#include <math.h>

/* Numbers */

typedef struct Number {
    Bytes text; /* with its sign, without its suffix */
    int position;
} Number;

[[noreturn]] static void fail_out_of_range(Parser *p, Number number, const ws_type *type) {
    context_fail(p->cx, number.position, "INVALID_NUMERIC_LITERAL_RANGE",
                 "The number %.*s is outside the range of %s.", BYTES_ARG(number.text),
                 type_name(p->cx, type));
}

static Node *create_integer_literal(Parser *p, Number number, const ws_type *type) {
    int64_t integer, largest = INT64_MAX >> (64 - 8 * type_slot_size(type));
    if (!integer_from_text(number.text, false, &integer) || integer > largest ||
        integer < -largest - 1)
        fail_out_of_range(p, number, type);
    return node_literal(p, number.position, type, value_integer(integer));
}

static Node *create_real_literal(Parser *p, Number number, const ws_type *type) {
    double real = 0;
    float narrow = 0;
    bool is_read = type->kind == WS_FLOAT ? float_from_text(number.text, &narrow)
                                          : double_from_text(number.text, &real);
    if (type->kind == WS_FLOAT)
        real = narrow;
    if (!is_read || isinf(real))
        fail_out_of_range(p, number, type);
    return node_literal(p, number.position, type, value_real(real));
}

static Node *create_decimal_literal(Parser *p, Number number) {
    ParsedDecimal parsed = {};
    bool is_read = decimal_from_text(number.text, &parsed);
    int64_t scale = max64(parsed.head.scale, 0), zeros = scale - parsed.head.scale;
    int64_t precision = max64(parsed.precision + (parsed.head.unscaled ? zeros : 0), scale);
    if (!is_read || precision > WS_MAX_PRECISION)
        context_fail(p->cx, number.position, "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION",
                     "The number %.*s has more than %d digits. A D after it makes it a double.",
                     BYTES_ARG(number.text), WS_MAX_PRECISION);
    Int128 unscaled = parsed.head.unscaled ? parsed.head.unscaled * powers_of_ten[zeros] : 0;
    return node_literal(p, number.position, type_decimal(p->cx, (int)precision, (int)scale),
                        value_decimal(unscaled));
}

static Node *create_unsuffixed_literal(Parser *p, Number number) {
    for (int64_t i = 0; i < number.text.size; i++)
        if (lower_case(number.text.data[i]) == 'e')
            return create_real_literal(p, number, TYPE(DOUBLE));
    int64_t integer;
    if (!integer_from_text(number.text, false, &integer))
        return create_decimal_literal(p, number);
    return create_integer_literal(p, number,
                                  integer == (int32_t)integer ? TYPE(INT) : TYPE(BIGINT));
}

/* number: "-"? NUMBER */
static Node *parse_number(Parser *p) {
    Number number = {.position = parser_position(p)};
    bool is_negative = accept(p, "-");
    Bytes text = take(p).text;
    int64_t end = text.size;
    while (text.data[end - 1] > '9')
        end--;
    Bytes suffix = bytes_slice(text, end, text.size);
    number.text = bytes_slice(text, 0, end);
    if (is_negative)
        number.text = bytes_of(context_format(p->cx, "-%.*s", (int)end, (const char *)text.data));
    switch (suffix.size ? lower_case(suffix.data[0]) : 0) {
    case 'y':
        return create_integer_literal(p, number, TYPE(TINYINT));
    case 's':
        return create_integer_literal(p, number, TYPE(SMALLINT));
    case 'l':
        return create_integer_literal(p, number, TYPE(BIGINT));
    case 'f':
        return create_real_literal(p, number, TYPE(FLOAT));
    case 'd':
        return create_real_literal(p, number, TYPE(DOUBLE));
    case 'b':
        return create_decimal_literal(p, number);
    default:
        return create_unsuffixed_literal(p, number);
    }
}

/* Strings */

/* The value of `count` digits at an offset, or -1 if they are not all there. */
static int64_t read_digits(Bytes text, int64_t offset, int count, int base) {
    if (offset + count > text.size)
        return -1;
    int64_t number = 0;
    for (int i = 0; i < count; i++) {
        int digit = digit_value(text.data[offset + i]);
        if (digit >= base)
            return -1;
        number = number * base + digit;
    }
    return number;
}

/* Reads an escape that gives a character by number, and returns its length, or 0. */
static int read_numeric_escape(Bytes text, int64_t *code) {
    if (text.data[1] == 'U') {
        *code = read_digits(text, 2, 8, 16);
        return *code >= 0 && *code <= 0x10FFFF ? 10 : 0;
    }
    if (text.data[1] != 'u') {
        *code = read_digits(text, 1, 3, 8);
        return *code >= 0 && *code < 0x80 ? 4 : 0;
    }
    *code = read_digits(text, 2, 4, 16);
    int64_t low = read_digits(text, 8, 4, 16);
    if (*code >= 0xD800 && *code < 0xDC00 && low >= 0xDC00 && low < 0xE000 &&
        memcmp(text.data + 6, "\\u", 2) == 0) {
        *code = 0x10000 + ((*code - 0xD800) << 10) + (low - 0xDC00);
        return 12;
    }
    return *code >= 0 ? 6 : 0;
}

/* Appends what the escape at the start of the text stands for, and returns its length. */
static int add_escape(Buffer *out, Bytes text) {
    static const char letters[] = "0bnrtZ", controls[] = "\0\b\n\r\t\x1A";
    int64_t code;
    int length = read_numeric_escape(text, &code);
    if (length) {
        utf8_add(out, (uint32_t)code);
        return length;
    }
    int byte = text.data[1];
    const char *letter = memchr(letters, byte, sizeof letters - 1);
    if (byte == '%' || byte == '_') /* kept for LIKE to read */
        buffer_add_byte(out, '\\');
    buffer_add_byte(out, letter ? controls[letter - letters] : byte);
    return 2;
}

static void add_unquoted(Buffer *out, Bytes quoted) {
    int quote = quoted.data[quoted.size - 1];
    bool is_raw = quoted.data[0] != quote;
    Bytes text = bytes_slice(quoted, 1 + is_raw, quoted.size - 1);
    for (int64_t i = 0; i < text.size;) {
        int byte = text.data[i];
        if (byte == '\\' && !is_raw) {
            i += add_escape(out, bytes_slice(text, i, text.size));
            continue;
        }
        buffer_add_byte(out, byte);
        i += byte == quote ? 2 : 1;
    }
}

/* string: STRING+ */
Bytes parse_string(Parser *p) {
    if (p->token.kind != TOKEN_STRING)
        fail_expecting(p, "a string in quotes");
    Buffer out = {.cx = p->cx};
    while (p->token.kind == TOKEN_STRING)
        add_unquoted(&out, take(p).text);
    return buffer_bytes(&out);
}

/* binary: "X" string, in which an odd first digit is a byte by itself */
static Node *parse_binary(Parser *p) {
    int position = parser_position(p);
    take(p);
    Bytes digits = parse_string(p);
    Buffer out = {.cx = p->cx};
    for (int64_t i = 0; i < digits.size;) {
        int count = (digits.size - i) % 2 ? 1 : 2;
        int64_t byte = read_digits(digits, i, count, 16);
        if (byte < 0)
            context_fail(p->cx, position, "INVALID_TYPED_LITERAL",
                         "X'%.*s' may hold only hexadecimal digits.", BYTES_ARG(digits));
        buffer_add_byte(&out, (int)byte);
        i += count;
    }
    return node_literal(p, position, TYPE(BINARY), value_bytes(buffer_bytes(&out)));
}

/* Times and intervals */

/* time: ("DATE" | "TIMESTAMP" | "TIMESTAMP_LTZ" | "TIMESTAMP_NTZ") string */
static Node *parse_time(Parser *p) {
    Node *node = node_new(p, NODE_TIME_LITERAL, parser_position(p), nullptr, 0);
    node->type = parse_type(p);
    node->value = value_bytes(parse_string(p));
    return node;
}

static bool is_interval_unit(Token token) {
    static const char *const units[] = {
        "YEAR",        "YEARS",        "MONTH",       "MONTHS",       "WEEK",       "WEEKS",
        "DAY",         "DAYS",         "HOUR",        "HOURS",        "MINUTE",     "MINUTES",
        "SECOND",      "SECONDS",      "MILLISECOND", "MILLISECONDS", "NANOSECOND", "NANOSECONDS",
        "MICROSECOND", "MICROSECONDS", nullptr};
    return token_is_any(token, units);
}

/* Whether an amount and its unit start at this token. */
static bool starts_amount(const Parser *p, Token token) {
    if (token_is(token, "-") || token_is(token, "+"))
        token = token_after(p, token);
    return (token.kind == TOKEN_NUMBER || token.kind == TOKEN_STRING) &&
           is_interval_unit(token_after(p, token));
}

/* amount: ("+" | "-")? (NUMBER | string) */
static Bytes parse_amount(Parser *p, bool *is_negated) {
    *is_negated = !accept(p, "+") && accept(p, "-");
    return p->token.kind == TOKEN_STRING ? parse_string(p) : take(p).text;
}

static void add_amount(Buffer *out, Bytes amount, bool is_negated) {
    bool has_minus = amount.size && amount.data[0] == '-';
    if (is_negated && !has_minus)
        buffer_add_byte(out, '-');
    buffer_add(out, bytes_slice(amount, is_negated && has_minus, amount.size));
    buffer_add_byte(out, ' ');
}

/* unit_range: unit "TO" unit */
static IntervalLiteral parse_unit_range(Parser *p, int position, Bytes amount, bool is_negated) {
    ws_unit first, last;
    if (!accept_unit(p, &first) || !accept(p, "TO") || !accept_unit(p, &last))
        fail_expecting(p, "YEAR, MONTH, DAY, HOUR, MINUTE or SECOND");
    return interval_literal_range(p->cx, position, amount, is_negated, first, last);
}

/* interval_body: string | amount unit_range | (amount unit)+ */
static IntervalLiteral parse_interval_body(Parser *p, int position) {
    if (!starts_amount(p, p->token))
        return interval_literal_quoted(p->cx, position, parse_string(p));
    Buffer units = {.cx = p->cx};
    do {
        bool is_negated;
        Bytes amount = parse_amount(p, &is_negated);
        if (!units.size && token_is(peek(p), "TO"))
            return parse_unit_range(p, position, amount, is_negated);
        for (int64_t i = 0; i < amount.size; i++)
            if (is_letter(amount.data[i]))
                context_fail(p->cx, position, "INVALID_INTERVAL_FORMAT.INVALID_VALUE",
                             "The amount '%.*s' before an interval's unit must be a number.",
                             BYTES_ARG(amount));
        if (units.size)
            buffer_add_byte(&units, ' ');
        add_amount(&units, amount, is_negated);
        buffer_add(&units, take(p).text);
    } while (starts_amount(p, p->token));
    return interval_literal_units(p->cx, position, buffer_bytes(&units));
}

/* interval: "INTERVAL" interval_body */
static Node *parse_interval(Parser *p) {
    int position = parser_position(p);
    take(p);
    IntervalLiteral interval = parse_interval_body(p, position);
    return node_literal(p, position, interval.type, interval.value);
}

/* Literals that start with a word. */
static Node *accept_word_literal(Parser *p) {
    int position = parser_position(p);
    if (accept(p, "NULL"))
        return node_literal(p, position, TYPE(VOID), value_null());
    if (at(p, "TRUE") || at(p, "FALSE"))
        return node_literal(p, position, TYPE(BOOLEAN), value_integer(token_is(take(p), "TRUE")));
    Token next = peek(p);
    if (at(p, "INTERVAL") && (next.kind == TOKEN_STRING || starts_amount(p, next)))
        return parse_interval(p);
    if (next.kind != TOKEN_STRING)
        return nullptr;
    if (at(p, "X"))
        return parse_binary(p);
    if (token_is_any(p->token,
                     WORDS("DATE", "TIMESTAMP", "TIMESTAMP_LTZ", "TIMESTAMP_NTZ", "TIME")))
        return parse_time(p);
    return nullptr;
}

/* literal: number | string | "NULL" | "TRUE" | "FALSE" | binary | time | interval */
Node *accept_literal(Parser *p) {
    int position = parser_position(p);
    if (p->token.kind == TOKEN_NUMBER || (at(p, "-") && peek(p).kind == TOKEN_NUMBER))
        return parse_number(p);
    if (p->token.kind == TOKEN_STRING)
        return node_literal(p, position, TYPE(STRING), value_bytes(parse_string(p)));
    return p->token.kind == TOKEN_WORD ? accept_word_literal(p) : nullptr;
}

Node *parse_lone_literal(Context *cx, Bytes text) {
    Parser p = parser_start(cx, text, false);
    const uint8_t *start = p.token.text.data;
    Node *literal = accept_literal(&p);
    if (!literal || p.token.kind != TOKEN_END || start != text.data)
        return nullptr;
    /* A comment is no part of a literal: 1--2 is text. */
    Token last = token_first(text);
    while (token_after(&p, last).kind != TOKEN_END)
        last = token_after(&p, last);
    return token_end(last) == text.data + text.size ? literal : nullptr;
}
