/* Compiles a number format, and prints and parses decimals with it. */
#include "functions/conversion/number_format.h"

#include "value/number_text.h"
#include "value/scan.h"

typedef enum Sign { SIGN_NONE, SIGN_ALWAYS, SIGN_MINUS, SIGN_BRACKETS } Sign;

typedef struct DigitRun {
    int length;
    bool is_padded;
} DigitRun;

typedef LIST(DigitRun) DigitRunList;

struct NumberFormat {
    Sign leading_sign, trailing_sign;
    bool has_currency, has_point;
    DigitRunList groups; /* before the point */
    int integer_digits, scale;
};

/* Compiling */

static Sign read_sign(Scan *scan) {
    return scan_word(scan, "S") ? SIGN_ALWAYS : scan_word(scan, "MI") ? SIGN_MINUS : SIGN_NONE;
}

static DigitRun read_run(Scan *scan) {
    DigitRun run = {0, scan_peek(scan) == '0'};
    while (scan_byte(scan, '0') || scan_byte(scan, '9'))
        run.length++;
    return run;
}

static bool read_separator(Scan *scan) {
    return scan_byte(scan, ',') || scan_word(scan, "G");
}

/* Returns NULL, or the error's subclass. */
static const char *read_format(Context *cx, Scan *scan, NumberFormat *format) {
    format->leading_sign = read_sign(scan);
    format->has_currency = scan_byte(scan, '$');
    for (bool has_next = true; has_next;) {
        DigitRun run = read_run(scan);
        has_next = read_separator(scan);
        if (run.length == 0 && (has_next || format->groups.count))
            return "CONT_THOUSANDS_SEPS";
        if (run.length)
            LIST_ADD(cx, &format->groups, run);
        format->integer_digits += run.length;
    }
    format->has_point = scan_byte(scan, '.') || scan_word(scan, "D");
    format->scale = read_run(scan).length;
    if (read_separator(scan))
        return "THOUSANDS_SEPS_MUST_BEFORE_DEC";
    if (scan_byte(scan, '$'))
        return "CUR_MUST_BEFORE_DIGIT";
    format->trailing_sign = scan_word(scan, "PR") ? SIGN_BRACKETS : read_sign(scan);
    if (format->leading_sign && format->leading_sign == format->trailing_sign)
        return "WRONG_NUM_TOKEN";
    if (format->has_point && is_one_of(scan_peek(scan), ".Dd"))
        return "WRONG_NUM_TOKEN";
    if (!scan_is_done(scan))
        return "UNEXPECTED_TOKEN";
    return format->integer_digits + format->scale ? nullptr : "WRONG_NUM_DIGIT";
}

NumberFormat *number_format_compile(Context *cx, int position, Bytes text) {
    NumberFormat *format = NEW(cx, NumberFormat);
    Scan scan = scan_of(text);
    const char *subclass = text.size ? read_format(cx, &scan, format) : "EMPTY";
    if (subclass)
        context_fail(cx, position, context_format(cx, "INVALID_FORMAT.%s", subclass),
                     "The number format '%.*s' is invalid. It needs digits, in the form "
                     "[S|MI] [$] [0|9|,]... [.] [0|9]... [S|MI|PR].",
                     BYTES_ARG(text));
    return format;
}

const ws_type *number_format_get_type(Context *cx, const NumberFormat *format) {
    return type_decimal(cx, format->integer_digits + format->scale, format->scale);
}

/* Printing */

typedef struct Output {
    uint8_t *start, *end;
} Output;

static int get_last_byte(const Output *out) {
    return out->end > out->start ? out->end[-1] : -1;
}

/* Padding goes in front of the signs that precede it. */
static void put_padding(Output *out) {
    uint8_t *target = out->end++;
    for (; target > out->start && is_one_of(target[-1], "<+-"); target--)
        *target = target[-1];
    *target = ' ';
}

/* A point with no digits after it becomes a space. */
static void blank_lone_point(Output *out, uint8_t *point) {
    if (point && *point == '.' && (point + 1 == out->end || point[1] == ' '))
        *point = ' ';
}

/* A sign goes in front of the spaces that precede it. */
static void put_sign(Output *out, Sign sign, bool is_negative, uint8_t *point) {
    if (sign == SIGN_NONE)
        return;
    if (sign == SIGN_MINUS && !is_negative) {
        *out->end++ = ' ';
        return;
    }
    blank_lone_point(out, point);
    uint8_t *target = out->end++;
    *target = ' ';
    if (sign == SIGN_BRACKETS && !is_negative) {
        *out->end++ = ' ';
        return;
    }
    while (target > out->start && target[-1] == ' ')
        target--;
    *target = sign == SIGN_BRACKETS ? '>' : is_negative ? '-' : '+';
}

static void put_integer(Output *out, const NumberFormat *format, Bytes digits, bool overflows) {
    int64_t index = digits.size - format->integer_digits;
    for (int i = 0; i < format->groups.count; i++) {
        DigitRun group = format->groups.items[i];
        if (i && is_digit(get_last_byte(out)))
            *out->end++ = ',';
        else if (i)
            put_padding(out);
        for (int64_t end = index + group.length; index < end; index++) {
            if (overflows || index >= 0 || group.is_padded)
                *out->end++ = overflows ? '#' : index >= 0 ? digits.data[index] : '0';
            else
                put_padding(out);
        }
    }
}

Bytes number_format_print(Context *cx, const NumberFormat *format, Decimal number) {
    bool is_negative = number.unscaled < 0;
    uint8_t text[NUMBER_TEXT_SIZE];
    Bytes integer = {text, decimal_to_text(number, text)};
    Bytes fraction = bytes_slice(integer, integer.size - number.scale, integer.size);
    integer.size -= number.scale ? number.scale + 1 : 0;
    while (integer.size && (integer.data[0] == '-' || integer.data[0] == '0'))
        integer = bytes_slice(integer, 1, integer.size);
    while (fraction.size && fraction.data[fraction.size - 1] == '0')
        fraction.size--;
    bool overflows = integer.size > format->integer_digits || fraction.size > format->scale;

    enum { MAX_SYMBOLS = 6 };
    size_t size = (size_t)format->integer_digits + (size_t)format->groups.count +
                  (size_t)format->scale + MAX_SYMBOLS;
    uint8_t *start = context_alloc(cx, size), *point = nullptr;
    Output out = {start, start};
    if (format->trailing_sign == SIGN_BRACKETS && is_negative)
        *out.end++ = '<';
    put_sign(&out, format->leading_sign, is_negative, nullptr);
    if (format->has_currency)
        *out.end++ = '$';
    put_integer(&out, format, integer, overflows);
    if (format->has_point) {
        if (get_last_byte(&out) == ' ')
            out.end[-1] = '0';
        point = out.end;
        *out.end++ = '.';
    }
    for (int i = 0; i < format->scale; i++)
        *out.end++ = overflows ? '#' : i < fraction.size ? fraction.data[i] : '0';
    put_sign(&out, format->trailing_sign, is_negative, point);
    blank_lone_point(&out, point);
    return (Bytes){start, out.end - start};
}

/* Parsing */

typedef struct NumberReader {
    Scan input;
    UInt128 digits; /* it may wrap, but only for text that does not match */
    int64_t digit_count;
    bool is_negative;
} NumberReader;

static void parse_sign(NumberReader *reader, Sign sign) {
    if (sign == SIGN_ALWAYS)
        reader->is_negative ^= scan_sign(&reader->input) < 0;
    else if (sign == SIGN_MINUS)
        reader->is_negative ^= scan_byte(&reader->input, '-');
}

/* Returns the number of digits. White space among them is ignored. */
static int64_t parse_run(NumberReader *reader) {
    int64_t previous_count = reader->digit_count;
    do {
        for (; scan_is_at_digit(&reader->input); reader->digit_count++)
            reader->digits = 10 * reader->digits + (unsigned)(*reader->input.at++ - '0');
    } while (scan_spaces(&reader->input));
    return reader->digit_count - previous_count;
}

/* The text's groups are matched with the format's from the right. */
static bool parse_groups(NumberReader *reader, const DigitRun *groups, int count) {
    int64_t lengths[WS_MAX_PRECISION];
    int length_count = 0;
    do {
        if (length_count == count)
            return false;
        lengths[length_count++] = parse_run(reader);
    } while (scan_byte(&reader->input, ','));
    for (int i = count - 1; i >= 0; i--) {
        int64_t length = length_count ? lengths[--length_count] : 0;
        if (groups[i].is_padded ? length != groups[i].length : length > groups[i].length)
            return false;
    }
    return true;
}

bool number_format_parse(const NumberFormat *format, Bytes text, Int128 *unscaled) {
    NumberReader reader = {.input = scan_of(text)};
    Scan *input = &reader.input;
    bool has_bracket = format->trailing_sign == SIGN_BRACKETS && scan_byte(input, '<');
    parse_sign(&reader, format->leading_sign);
    if ((format->has_currency && !scan_byte(input, '$')) ||
        (format->groups.count &&
         !parse_groups(&reader, format->groups.items, format->groups.count)))
        return false;
    bool has_point = format->has_point && scan_byte(input, '.');
    int64_t fraction_digits = has_point && format->scale ? parse_run(&reader) : 0;
    parse_sign(&reader, format->trailing_sign);
    if ((has_bracket && !scan_byte(input, '>')) || !scan_is_done(input) ||
        reader.digit_count == 0 || fraction_digits > format->scale)
        return false;
    Int128 magnitude = (Int128)reader.digits * powers_of_ten[format->scale - fraction_digits];
    *unscaled = reader.is_negative != has_bracket ? -magnitude : magnitude;
    return true;
}
