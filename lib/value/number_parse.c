/* The readers of number_text.h. */
#include "value/charconv.h"
#include "value/number_text.h"
#include "value/scan.h"

#include <math.h>
#include <unictype.h>
#include <unistr.h>

/* Far past every range, yet safe to add a length to. */
constexpr int64_t HUGE_EXPONENT = INT64_C(1) << 40;

/* Unlike Spark's own parsers, Java's do not count DEL as white space. */
static Scan scan_trimmed_as_java(Bytes text) {
    Scan in = scan_of(text);
    while (!scan_is_done(&in) && *in.at <= ' ')
        in.at++;
    while (!scan_is_done(&in) && in.end[-1] <= ' ')
        in.end--;
    return in;
}

static bool take_letter(Scan *in, int lowercase) {
    return scan_byte(in, lowercase) || scan_byte(in, lowercase - 'a' + 'A');
}

/* Each returns the digit's value, or -1 and takes nothing. */
typedef int DigitTaker(Scan *in);

static int take_digit(Scan *in) {
    return scan_is_at_digit(in) ? *in->at++ - '0' : -1;
}

static int take_hex_digit(Scan *in) {
    int letter = lower_case(scan_peek(in));
    if (letter < 'a' || letter > 'f')
        return take_digit(in);
    in->at++;
    return letter - 'a' + 10;
}

/* BigDecimal reads the digits of every script in the basic plane. */
static int take_foreign_digit(Scan *in) {
    ucs4_t character;
    int size = u8_mbtouc(&character, in->at, (size_t)(in->end - in->at));
    int digit = character <= 0xFFFF ? uc_decimal_value(character) : -1;
    in->at += digit < 0 ? 0 : size;
    return digit;
}

static inline int take_any_digit(Scan *in) {
    return scan_peek(in) < 0x80 ? take_digit(in) : take_foreign_digit(in);
}

static bool take_exponent(Scan *in, DigitTaker *take_next, int64_t *exponent) {
    bool is_negative = scan_sign(in) < 0;
    const uint8_t *start = in->at;
    int64_t magnitude = 0;
    for (int digit; (digit = take_next(in)) >= 0;)
        magnitude = min64(magnitude * 10 + digit, HUGE_EXPONENT);
    *exponent = is_negative ? -magnitude : magnitude;
    return in->at != start;
}

bool boolean_from_text(Bytes text, bool *truth) {
    static const char *const words[] = {"false", "true", "0", "1", "f", "t", "no", "yes", "n", "y"};
    Scan in = scan_trimmed(text);
    for (int i = 0; i < COUNT_OF(words); i++) {
        *truth = i % 2;
        if (text_is_word(scan_rest(&in), words[i]))
            return true;
    }
    return false;
}

bool integer_from_text(Bytes text, bool drops_fraction, int64_t *number) {
    Scan in = scan_trimmed(text);
    bool is_negative = scan_sign(&in) < 0;
    if (scan_is_done(&in))
        return false;
    uint64_t magnitude = 0;
    for (int digit; (digit = take_digit(&in)) >= 0;) {
        if (magnitude > INT64_MAX / 10)
            return false;
        magnitude = magnitude * 10 + (uint64_t)digit;
    }
    if (drops_fraction && scan_byte(&in, '.'))
        while (take_digit(&in) >= 0)
            continue;
    *number = (int64_t)(is_negative ? -magnitude : magnitude);
    return scan_is_done(&in) && magnitude <= (uint64_t)INT64_MAX + is_negative;
}

/* Takes digits with at most one point. `*order` is how many places the first that is not zero
 * stands before the point. */
static inline bool take_significand(Scan *in, DigitTaker *take_next, int64_t *order) {
    const uint8_t *start = in->at;
    while (scan_byte(in, '0'))
        continue;
    for (*order = 0; take_next(in) >= 0;)
        ++*order;
    bool has_point = scan_byte(in, '.');
    if (*order == 0)
        while (scan_byte(in, '0'))
            --*order;
    while (take_next(in) >= 0)
        continue;
    return in->at - start > has_point;
}

/* Java's grammar, without the sign: "1.5e3", "0x1.8p3", and either with a d or an f after it. */
static bool read_magnitude(Scan in, bool is_float, double *number) {
    Scan after_prefix = in;
    bool is_hex = scan_byte(&after_prefix, '0') && take_letter(&after_prefix, 'x');
    if (is_hex)
        in = after_prefix;
    const char *start = (const char *)in.at;
    int64_t order, exponent = 0;
    if (!(is_hex ? take_significand(&in, take_hex_digit, &order)
                 : take_significand(&in, take_digit, &order)))
        return false;
    if (take_letter(&in, is_hex ? 'p' : 'e') ? !take_exponent(&in, take_digit, &exponent) : is_hex)
        return false;
    if (!charconv_read(start, (const char *)in.at, is_float, is_hex, number))
        *number = order * (is_hex ? 4 : 1) + exponent > 0 ? INFINITY : 0;
    return scan_is_done(&in) || text_is_word(scan_rest(&in), "d") ||
           text_is_word(scan_rest(&in), "f");
}

static bool real_from_text(Bytes text, bool is_float, double *number) {
    Scan whole = scan_trimmed_as_java(text), in = whole;
    bool is_negative = scan_sign(&in) < 0;
    if (!read_magnitude(in, is_float, number)) {
        /* Spark reads "nan" in any case, and Java reads "NaN" after a sign. */
        *number = NAN;
        if (!text_is_word(scan_rest(&in), "inf") && !text_is_word(scan_rest(&in), "infinity"))
            return text_is_word(scan_rest(&whole), "nan") ||
                   bytes_equal(scan_rest(&in), bytes_of("NaN"));
        *number = INFINITY;
    }
    *number = is_negative ? -*number : *number;
    return true;
}

/* Reads [-]digits[.digits] of at most 15 digits. Both operands of the division are then exact, so
 * the quotient is correctly rounded (Clinger, 1990). */
static bool read_short_double(Bytes text, double *number) {
    enum { MAX_SIZE = 15 };
    const uint8_t *end = text.data + text.size;
    if (!text.size || text.size > MAX_SIZE)
        return false;
    const uint8_t *start = text.data + (text.data[0] == '-'), *next = start;
    int64_t significand = 0, divisor = 1;
    for (; next < end && is_digit(*next); next++)
        significand = significand * 10 + (*next - '0');
    if (next == start)
        return false;
    if (next < end && *next == '.')
        for (next++; next < end && is_digit(*next); next++, divisor *= 10)
            significand = significand * 10 + (*next - '0');
    *number = (double)significand / (double)(start == text.data ? divisor : -divisor);
    return next == end;
}

bool double_from_text(Bytes text, double *number) {
    return read_short_double(text, number) || real_from_text(text, false, number);
}

bool float_from_text(Bytes text, float *number) {
    double wide;
    bool is_number = real_from_text(text, true, &wide);
    *number = (float)wide;
    return is_number;
}

/* Returns how many digits it took. */
static int64_t take_decimal_digits(Scan *in, ParsedDecimal *number) {
    Int128 head = number->head.unscaled;
    int64_t count = 0, precision = number->precision;
    for (int digit; (digit = take_any_digit(in)) >= 0; count++) {
        if (precision < WS_MAX_PRECISION)
            head = head * 10 + digit;
        else if (precision == WS_MAX_PRECISION)
            number->next_digit = digit;
        precision += head != 0;
    }
    number->head.unscaled = head;
    number->precision = precision;
    return count;
}

bool decimal_from_text(Bytes text, ParsedDecimal *number) {
    Scan in = scan_trimmed_as_java(text);
    bool is_negative = scan_sign(&in) < 0;
    *number = (ParsedDecimal){};
    int64_t whole = take_decimal_digits(&in, number), exponent = 0;
    int64_t fraction = scan_byte(&in, '.') ? take_decimal_digits(&in, number) : 0;
    if (take_letter(&in, 'e') && !take_exponent(&in, take_any_digit, &exponent))
        return false;
    int64_t scale = fraction - exponent - max64(number->precision - WS_MAX_PRECISION, 0);
    number->head =
        (Decimal){is_negative ? -number->head.unscaled : number->head.unscaled, (int)scale};
    number->precision = max64(number->precision, 1);
    return scan_is_done(&in) && whole + fraction > 0 && scale == number->head.scale;
}

bool parsed_decimal_rescale(const ParsedDecimal *number, const ws_type *type, Int128 *result) {
    Decimal head = number->head;
    /* At a smaller scale the head alone decides the rounding, and at a larger one it is too long.
     */
    if (head.scale == type->scale && number->next_digit >= 5)
        head.unscaled += head.unscaled < 0 ? -1 : 1;
    return decimal_rescale(head, type, ROUND_HALF_UP, result);
}
