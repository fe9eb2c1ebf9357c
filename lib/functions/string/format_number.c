/* format_number, which follows java.text.DecimalFormat for the United States. */
#include "functions/string/decimal_digits.h"
#include "functions/string/text.h"
#include "value/charconv.h"

#include <math.h>

enum {
    /* Java writes no more digits than these for anything but a decimal. */
    MAX_WHOLE_DIGITS = 309,
    MAX_FRACTION_DIGITS = 340,
    CURRENCY_SIGN = 0xA4,
    PER_MILLE_SIGN = 0x2030,
};

typedef struct Affixes {
    Bytes prefix, suffix;
} Affixes;

typedef struct NumberFormat {
    Affixes positive, negative;
    int64_t min_integer, max_integer; /* the latter only shapes an exponent */
    int64_t min_fraction, max_fraction;
    int64_t group;
    int64_t exponent_digits; /* 0 for no exponent */
    int shift;               /* 2 for per cent, 3 for per mille */
    bool keeps_point;
} NumberFormat;

static NumberFormat create_standard_format(int64_t places) {
    Bytes none = bytes_of("");
    return (NumberFormat){.positive = {none, none},
                          .negative = {bytes_of("-"), none},
                          .min_integer = 1,
                          .min_fraction = places,
                          .max_fraction = places,
                          .group = 3};
}

/* Patterns */

typedef struct PatternReader {
    Context *cx;
    int position;
    Bytes text;
    int64_t offset;
    NumberFormat *format;
    /* The digit signs: so many #, then 0, then # again. The others are -1 until their sign is met.
     */
    int64_t leading, zeros, trailing, point, group;
} PatternReader;

static void require(const PatternReader *reader, bool condition, const char *otherwise) {
    if (!condition)
        context_fail(reader->cx, reader->position, "INVALID_FORMAT.UNEXPECTED_TOKEN",
                     "The number pattern '%.*s' %s.", BYTES_ARG(reader->text), otherwise);
}

static bool is_at(const PatternReader *reader, const char *signs) {
    return reader->offset < reader->text.size && reader->text.data[reader->offset] &&
           strchr(signs, reader->text.data[reader->offset]);
}

static bool accept(PatternReader *reader, const char *sign) {
    Bytes bytes = bytes_of(sign);
    int64_t end = min64(reader->offset + bytes.size, reader->text.size);
    bool is_there = bytes_equal(bytes_slice(reader->text, reader->offset, end), bytes);
    reader->offset = is_there ? end : reader->offset;
    return is_there;
}

static void read_affix(PatternReader *reader, Buffer *affix, int *shift) {
    bool is_quoted = false;
    while (reader->offset < reader->text.size && (is_quoted || !is_at(reader, "#0,.;"))) {
        uint32_t c = utf8_decode(reader->text, &reader->offset);
        if (c == '\'' && !accept(reader, "'")) {
            is_quoted = !is_quoted;
        } else if (c == CURRENCY_SIGN && !is_quoted) {
            buffer_add_text(affix, accept(reader, "\u00A4") ? "USD" : "$");
        } else {
            if ((c == '%' || c == PER_MILLE_SIGN) && !is_quoted) {
                require(reader, *shift == 0, "has more than one per cent or per mille sign");
                *shift = c == '%' ? 2 : 3;
            }
            utf8_add(affix, c);
        }
    }
    require(reader, !is_quoted, "has a quote that is not closed");
}

static void read_digit_signs(PatternReader *reader) {
    while (is_at(reader, "#0,.")) {
        uint8_t sign = reader->text.data[reader->offset++];
        if (sign == ',') {
            reader->group = 0;
        } else if (sign == '.') {
            require(reader, reader->point < 0, "has two points");
            reader->point = reader->leading + reader->zeros + reader->trailing;
        } else {
            require(reader, sign == '#' || reader->trailing == 0, "has a # between zeros");
            ++*(sign == '0'     ? &reader->zeros
                : reader->zeros ? &reader->trailing
                                : &reader->leading);
            reader->group += reader->group >= 0 && reader->point < 0;
        }
    }
    if (accept(reader, "E")) {
        require(reader, reader->format->exponent_digits == 0, "has two exponents");
        while (accept(reader, "0"))
            reader->format->exponent_digits++;
        require(reader, reader->format->exponent_digits && reader->leading + reader->zeros,
                "needs digits on both sides of the E");
    }
}

/* Digit signs count wherever they stand, but in the pattern for negative numbers not at all. */
static Affixes read_subpattern(PatternReader *reader, bool is_negative) {
    Buffer prefix = {.cx = reader->cx}, suffix = {.cx = reader->cx};
    int ignored_shift = 0, *shift = is_negative ? &ignored_shift : &reader->format->shift;
    read_affix(reader, &prefix, shift);
    require(reader, !is_at(reader, ";"), "has a ; before any digit");
    while (is_at(reader, "#0,.")) {
        while (is_negative && is_at(reader, "#0,.E"))
            reader->offset++;
        read_digit_signs(reader);
        read_affix(reader, &suffix, shift);
    }
    return (Affixes){buffer_bytes(&prefix), buffer_bytes(&suffix)};
}

static void resolve_digits(PatternReader *reader) {
    int64_t total = reader->leading + reader->zeros + reader->trailing, point = reader->point;
    /* A pattern with a point and no zero has the # next to the point taken for one. */
    if (reader->zeros == 0 && reader->leading > 0 && point >= 0) {
        reader->leading = max64(point, 1) - 1;
        reader->zeros = 1;
    }
    int64_t required = reader->leading + reader->zeros, integer = point >= 0 ? point : total;
    require(reader, integer >= reader->leading && integer <= required && reader->group != 0,
            "has its digit signs, commas and point out of order");
    NumberFormat *format = reader->format;
    format->min_integer = integer - reader->leading;
    format->max_integer = integer;
    format->min_fraction = required - integer;
    format->max_fraction = total - integer;
    format->group = max64(reader->group, 0);
    format->keeps_point = point == 0 || point == total;
}

static void *prepare_format(Context *cx, const Call *call, Bytes text) {
    NumberFormat *format = NEW(cx, NumberFormat);
    *format = create_standard_format(0);
    if (text.size == 0)
        return format;
    PatternReader reader = {cx,          call->expr->position, text, .format = format,
                            .point = -1, .group = -1};
    Affixes positive = read_subpattern(&reader, false), negative = positive;
    resolve_digits(&reader);
    if (accept(&reader, ";") && reader.offset < text.size)
        negative = read_subpattern(&reader, true);
    require(&reader, reader.offset == text.size, "has a second ;");
    if (bytes_equal(negative.prefix, positive.prefix) &&
        bytes_equal(negative.suffix, positive.suffix)) {
        Buffer prefix = {.cx = cx};
        buffer_add_byte(&prefix, '-');
        buffer_add(&prefix, positive.prefix);
        negative.prefix = buffer_bytes(&prefix);
    }
    format->positive = positive;
    format->negative = negative;
    return format;
}

/* Digits */

/* DecimalFormat converts doubles by an older algorithm than Double.toString does. Whole ones that
 * fit a long keep all but the digits which lie below a quarter of their precision. */
static DecimalDigits decimal_digits_from_double(double magnitude) {
    if (magnitude < 0x1p53 || magnitude >= 0x1p63)
        return decimal_digits_create(decimal_from_double(magnitude));
    int dropped = magnitude >= 0x1p61 ? 2 : magnitude >= 0x1p58 ? 1 : 0;
    return decimal_digits_create(
        (Decimal){decimal_drop_digits((int64_t)magnitude, dropped, ROUND_HALF_UP), -dropped});
}

/* Whether a double is below (-1), at or above the shortest digits that stand for it, which end
 * in 5. */
static int compare_with_tie(double magnitude, const DecimalDigits *decimal_digits) {
    char exact[NUMBER_TEXT_SIZE + 16];
    *charconv_write_rounded(exact, exact + sizeof exact, magnitude, NUMBER_TEXT_SIZE) = '\0';
    const char *fraction = strchr(exact, 'e') - NUMBER_TEXT_SIZE,
               *rest = fraction + decimal_digits->count - 1;
    if ((decimal_digits->count == 1 ? exact[0] : rest[-1]) < '5')
        return -1;
    return rest[strspn(rest, "0")] != 'e';
}

/* Half to even. `binary` is the double that the digits stand for, or 0 if they are exact. */
static void round_digits(DecimalDigits *decimal_digits, int64_t count, double binary) {
    int side = decimal_digits_get(decimal_digits, count) - '5';
    if (side == 0 && count + 1 < decimal_digits->count)
        side = 1;
    /* Java misses the tie in 5E-4 and smaller ones, which it holds as the digits "50". */
    else if (side == 0 && binary != 0 && (count > 0 || binary >= 1e-3))
        side = compare_with_tie(binary, decimal_digits);
    decimal_digits_truncate(decimal_digits, count,
                            side > 0 ||
                                (side == 0 && decimal_digits_get(decimal_digits, count - 1) % 2));
}

static void add_fixed(Buffer *out, const NumberFormat *format, DecimalDigits *decimal_digits,
                      double binary) {
    round_digits(decimal_digits, decimal_digits->point + format->max_fraction, binary);
    int64_t point = decimal_digits->point,
            places = max64(decimal_digits->count - point, format->min_fraction);
    int64_t integer_digits = max64(max64(point, format->min_integer), places == 0);
    decimal_digits_append(out, decimal_digits, point - integer_digits, point, format->group);
    if (places > 0 || format->keeps_point)
        buffer_add_byte(out, '.');
    decimal_digits_append(out, decimal_digits, point, point + places, 0);
}

/* A pattern such as ##0.0E0 keeps the exponent to multiples of its integer digits. */
static void add_scientific(Buffer *out, const NumberFormat *format, DecimalDigits *decimal_digits,
                           double binary) {
    int64_t step = format->max_integer, integer_digits = format->min_integer;
    round_digits(decimal_digits, step + format->max_fraction, binary);
    if (step > 1 && step > integer_digits)
        integer_digits =
            decimal_digits->count ? ((decimal_digits->point - 1) % step + step) % step + 1 : 1;
    int64_t exponent = decimal_digits->count ? decimal_digits->point - integer_digits : 0;
    int64_t total = max64(max64(decimal_digits->count, integer_digits),
                          format->min_integer + format->min_fraction);
    decimal_digits_append(out, decimal_digits, 0, integer_digits, 0);
    if (total > integer_digits || format->keeps_point)
        buffer_add_byte(out, '.');
    decimal_digits_append(out, decimal_digits, integer_digits, total, 0);
    buffer_add_text(out, exponent < 0 ? "E-" : "E");
    decimal_digits_append_integer(out, exponent, format->exponent_digits, 0);
}

static void add_magnitude(Buffer *out, NumberFormat *format, const ws_type *type, Value number) {
    double binary =
        type_is_real(type) ? fabs(number.real) * (double)powers_of_ten[format->shift] : 0;
    if (isinf(binary)) {
        buffer_add_text(out, "\u221E");
        return;
    }
    Int128 exact = type->kind == WS_DECIMAL ? number.decimal : number.integer;
    DecimalDigits decimal_digits =
        type_is_real(type) ? decimal_digits_from_double(binary)
                           : decimal_digits_create((Decimal){exact, type->scale - format->shift});
    if (type->kind != WS_DECIMAL) {
        format->min_integer = min64(format->min_integer, MAX_WHOLE_DIGITS);
        format->min_fraction = min64(format->min_fraction, MAX_FRACTION_DIGITS);
    }
    (format->exponent_digits ? add_scientific : add_fixed)(out, format, &decimal_digits, binary);
}

static Value format_number(Call *call, const Value *args) {
    const ws_type *type = call_arg_type(call, 0);
    bool has_pattern = call_arg_type(call, 1)->kind == WS_STRING;
    if (!has_pattern && args[1].integer < 0)
        return value_null();
    NumberFormat format = has_pattern
                              ? *(NumberFormat *)call_prepared(call, args, 1, prepare_format)
                              : create_standard_format(args[1].integer);
    if (type_is_real(type) && isnan(args[0].real))
        return value_bytes(bytes_of("NaN"));
    bool is_negative = type_is_real(type)         ? signbit(args[0].real) != 0
                       : type->kind == WS_DECIMAL ? args[0].decimal < 0
                                                  : args[0].integer < 0;
    const Affixes *affixes = is_negative ? &format.negative : &format.positive;
    Buffer out = {.cx = call->cx};
    buffer_add(&out, affixes->prefix);
    add_magnitude(&out, &format, type, args[0]);
    buffer_add(&out, affixes->suffix);
    return value_bytes(buffer_bytes(&out));
}

/* Spark casts neither argument. */
static Expr *bind_format_number(Binder *binder, Expr *call) {
    if (!type_is_numeric(call->args[0]->type))
        bind_require_type(binder, call, 0, TYPE(DOUBLE));
    if (call->args[1]->type->kind != WS_STRING)
        bind_require_type(binder, call, 1, TYPE(INT));
    return call;
}

const Function format_number_functions[] = {
    {.name = "format_number",
     .signature = "any, any -> string",
     .bind = bind_format_number,
     .kernel = format_number,
     .summary = "A number with commas between thousands and so many decimal places, or by a "
                "pattern of Java's DecimalFormat; ties round to even.",
     .example = "format_number(1234567.891, 2)"},
    {},
};
