/* One value by one specifier. Java sees Spark's internal values, so a date is its count of days. */
#include "functions/string/formatter.h"

#include "functions/string/case.h"
#include "functions/string/decimal_digits.h"
#include "functions/string/hex.h"
#include "value/hash.h"
#include "value/print.h"
#include "value/utf8.h"

#include <math.h>

enum {
    DEFAULT_PRECISION = 6,
    FRACTION_BITS = 52,
    FRACTION_DIGITS = FRACTION_BITS / 4,
    MAX_RADIX_DIGITS = 64
};

static void insert_run(Buffer *out, int64_t offset, uint8_t byte, int64_t count) {
    if (count <= 0)
        return;
    buffer_reserve(out, count);
    memmove(out->data + offset + count, out->data + offset, (size_t)(out->size - offset));
    memset(out->data + offset, byte, (size_t)count);
    out->size += count;
}

/* Text */

/* The precision counts UTF-16 units, and can leave half a character, which Spark prints as '?'. */
static FormatOutcome add_text(Buffer *out, const Specifier *specifier, Bytes text) {
    if (specifier->precision == NO_PRECISION) {
        buffer_add(out, text);
        return FORMAT_DONE;
    }
    int64_t end = utf8_skip_utf16(text, specifier->precision);
    bool cuts_character = utf8_utf16_length(bytes_slice(text, 0, end)) > specifier->precision;
    buffer_add(out, bytes_slice(text, 0, cuts_character ? end - UTF8_MAX_SIZE : end));
    if (cuts_character)
        buffer_add_byte(out, '?');
    return FORMAT_DONE;
}

static FormatOutcome add_string(Buffer *out, const Specifier *specifier, const ws_type *type,
                                Value value) {
    if (type->kind == WS_STRING)
        return add_text(out, specifier, utf8_repair(out->cx, value.bytes));
    if (type_is_bytes(type))
        return FORMAT_UNSUPPORTED;
    Buffer text = {.cx = out->cx};
    print_value(&text, formats_as_integer(type) ? TYPE(BIGINT) : type, value, PRINT_LEGACY_CAST,
                nullptr);
    return add_text(out, specifier, buffer_bytes(&text));
}

static Bytes format_in_radix(Context *cx, uint64_t number, int radix) {
    uint8_t *room = context_alloc(cx, MAX_RADIX_DIGITS);
    return radix_digits(number, radix, HEX_LOWER, room + MAX_RADIX_DIGITS);
}

static FormatOutcome add_hash_code(Buffer *out, const Specifier *specifier, const ws_type *type,
                                   Value value) {
    uint64_t code = (uint64_t)value.integer;
    if (type->kind == WS_STRING)
        code = value_murmur3(type, value, SPARK_HASH_SEED);
    else if (type->kind == WS_BOOLEAN)
        code = value.integer ? 1231 : 1237;
    else if (!formats_as_integer(type))
        return FORMAT_UNSUPPORTED;
    else if (type_slot_size(type) == 8)
        code ^= code >> 32;
    return add_text(out, specifier, format_in_radix(out->cx, (uint32_t)code, 16));
}

static FormatOutcome add_character(Buffer *out, const ws_type *type, Value value) {
    if (!formats_as_integer(type) || type_slot_size(type) == 8 || value.integer < 0 ||
        value.integer > 0x10FFFF)
        return FORMAT_MISMATCH;
    utf8_add(out, (uint32_t)value.integer);
    return FORMAT_DONE;
}

/* Numbers */

/* Where a number's sign and its digits start in the output. */
typedef struct Numeral {
    int64_t start, digits;
    bool has_parentheses;
} Numeral;

static Numeral begin_numeral(Buffer *out, unsigned flags, bool is_negative, const char *prefix) {
    Numeral numeral = {.start = out->size,
                       .has_parentheses = is_negative && flags & FLAG_PARENTHESES};
    if (is_negative)
        buffer_add_byte(out, numeral.has_parentheses ? '(' : '-');
    else if (flags & (FLAG_PLUS | FLAG_SPACE))
        buffer_add_byte(out, flags & FLAG_PLUS ? '+' : ' ');
    buffer_add_text(out, prefix);
    numeral.digits = out->size;
    return numeral;
}

static FormatOutcome end_numeral(Buffer *out, Numeral numeral, int64_t zero_filled_width) {
    if (numeral.has_parentheses)
        buffer_add_byte(out, ')');
    insert_run(out, numeral.digits, '0', zero_filled_width - (out->size - numeral.start));
    return FORMAT_DONE;
}

static int64_t zero_filled_width(const Specifier *specifier) {
    return specifier->flags & FLAG_ZEROS ? specifier->width : 0;
}

static int get_group_size(const Specifier *specifier) {
    return specifier->flags & FLAG_GROUPS ? 3 : 0;
}

static FormatOutcome add_integer(Buffer *out, const Specifier *specifier, const ws_type *type,
                                 int64_t number) {
    unsigned flags = specifier->flags;
    if (specifier->conversion == 'd') {
        Numeral numeral = begin_numeral(out, flags, number < 0, "");
        decimal_digits_append_integer(out, number, 1, get_group_size(specifier));
        return end_numeral(out, numeral, zero_filled_width(specifier));
    }
    if (flags & (FLAG_PLUS | FLAG_SPACE | FLAG_PARENTHESES))
        return FORMAT_MISMATCH;
    bool is_octal = specifier->conversion == 'o';
    uint64_t bits = (uint64_t)number & UINT64_MAX >> (64 - 8 * type_slot_size(type));
    Numeral numeral = begin_numeral(out, 0, false,
                                    !(flags & FLAG_ALTERNATE) ? ""
                                    : is_octal                ? "0"
                                                              : "0x");
    buffer_add(out, format_in_radix(out->cx, bits, is_octal ? 8 : 16));
    return end_numeral(out, numeral, zero_filled_width(specifier));
}

static void round_half_up(DecimalDigits *decimal_digits, int64_t count) {
    decimal_digits_truncate(decimal_digits, count,
                            decimal_digits_get(decimal_digits, count) >= '5');
}

static void add_fraction(Buffer *out, const Specifier *specifier,
                         const DecimalDigits *decimal_digits, int64_t start, int64_t places) {
    if (places > 0 || specifier->flags & FLAG_ALTERNATE)
        buffer_add_byte(out, '.');
    decimal_digits_append(out, decimal_digits, start, start + places, 0);
}

static void add_fixed(Buffer *out, const Specifier *specifier, DecimalDigits *decimal_digits,
                      int64_t places) {
    round_half_up(decimal_digits, decimal_digits->point + places);
    decimal_digits_append(out, decimal_digits, min64(decimal_digits->point - 1, 0),
                          decimal_digits->point, get_group_size(specifier));
    add_fraction(out, specifier, decimal_digits, decimal_digits->point, places);
}

static int get_exponent(const DecimalDigits *decimal_digits) {
    return decimal_digits->count ? decimal_digits->point - 1 : 0;
}

static void add_scientific(Buffer *out, const Specifier *specifier, DecimalDigits *decimal_digits,
                           int64_t places) {
    round_half_up(decimal_digits, 1 + places);
    decimal_digits_append(out, decimal_digits, 0, 1, 0);
    add_fraction(out, specifier, decimal_digits, 1, places);
    buffer_add_text(out, get_exponent(decimal_digits) < 0 ? "e-" : "e+");
    decimal_digits_append_integer(out, get_exponent(decimal_digits), 2, 0);
}

/* Java rounds the shortest digits of the double, not its exact value. */
static void add_decimal_real(Buffer *out, const Specifier *specifier, double magnitude) {
    DecimalDigits decimal_digits = decimal_digits_create(decimal_from_double(magnitude));
    int64_t precision =
        specifier->precision == NO_PRECISION ? DEFAULT_PRECISION : specifier->precision;
    if (specifier->conversion != 'g') {
        (specifier->conversion == 'e' ? add_scientific : add_fixed)(out, specifier, &decimal_digits,
                                                                    precision);
        return;
    }
    precision = max64(precision, 1);
    round_half_up(&decimal_digits, precision);
    int exponent = get_exponent(&decimal_digits);
    if (exponent >= -4 && exponent < precision)
        add_fixed(out, specifier, &decimal_digits, precision - 1 - exponent);
    else
        add_scientific(out, specifier, &decimal_digits, precision - 1);
}

/* A subnormal number starts with "0.", unless it is rounded. */
static void add_hexadecimal_real(Buffer *out, int64_t precision, double magnitude) {
    int64_t places = precision == NO_PRECISION ? 1 : max64(precision, 1);
    bool is_rounded = precision != NO_PRECISION && places < FRACTION_DIGITS;
    int exponent =
        magnitude == 0 ? 0 : (int)max64(ilogb(magnitude), is_rounded ? INT32_MIN : -1022);
    int kept_bits = is_rounded ? 4 * (int)places : FRACTION_BITS;
    uint64_t bits = (uint64_t)rint(ldexp(magnitude, kept_bits - exponent))
                    << (FRACTION_BITS - kept_bits);
    if (bits >> FRACTION_BITS == 2) {
        bits /= 2;
        exponent++;
    }
    buffer_add_text(out, bits >> FRACTION_BITS ? "1." : "0.");
    Bytes digits = format_in_radix(out->cx, bits | UINT64_C(1) << FRACTION_BITS, 16);
    while (digits.size > 1 && digits.data[digits.size - 1] == '0')
        digits.size--;
    buffer_add(out, bytes_slice(digits, 1, digits.size));
    insert_run(out, out->size, '0', places - (digits.size - 1));
    buffer_format(out, "p%d", exponent);
}

static FormatOutcome add_real(Buffer *out, const Specifier *specifier, double number) {
    if (isnan(number)) {
        buffer_add_text(out, "NaN");
        return FORMAT_DONE;
    }
    bool is_hexadecimal = specifier->conversion == 'a';
    const char *prefix = isinf(number) ? "Infinity" : is_hexadecimal ? "0x" : "";
    Numeral numeral = begin_numeral(out, specifier->flags, signbit(number), prefix);
    if (isinf(number))
        return end_numeral(out, numeral, 0);
    if (is_hexadecimal)
        add_hexadecimal_real(out, specifier->precision, fabs(number));
    else
        add_decimal_real(out, specifier, fabs(number));
    return end_numeral(out, numeral, zero_filled_width(specifier));
}

static FormatOutcome convert_value(Buffer *out, const Specifier *specifier, const ws_type *type,
                                   Value value) {
    char conversion = specifier->conversion;
    if (specifier->argument == NO_ARGUMENT)
        return add_text(out, specifier, specifier->text);
    if (conversion == 'b') {
        bool truth = !value.is_null && (type->kind != WS_BOOLEAN || value.integer);
        return add_text(out, specifier, bytes_of(truth ? "true" : "false"));
    }
    if (conversion == 't')
        return FORMAT_UNSUPPORTED;
    if (value.is_null)
        return add_text(out, specifier, bytes_of("null"));
    switch (conversion) {
    case 's':
        return add_string(out, specifier, type, value);
    case 'h':
        return add_hash_code(out, specifier, type, value);
    case 'c':
        return add_character(out, type, value);
    case 'd':
    case 'o':
    case 'x':
        return formats_as_integer(type) ? add_integer(out, specifier, type, value.integer)
                                        : FORMAT_MISMATCH;
    default:
        return type_is_real(type) ? add_real(out, specifier, value.real) : FORMAT_MISMATCH;
    }
}

static Bytes get_appended_bytes(Buffer *out, int64_t start) {
    return bytes_slice(buffer_bytes(out), start, out->size);
}

FormatOutcome format_value(Buffer *out, const Specifier *specifier, const ws_type *type,
                           Value value) {
    int64_t start = out->size;
    FormatOutcome outcome = convert_value(out, specifier, type, value);
    if (specifier->is_upper) {
        Bytes upper = text_in_case(out->cx, get_appended_bytes(out, start), UPPER_CASE);
        out->size = start;
        buffer_add(out, upper);
    }
    if (specifier->width > 0)
        insert_run(out, specifier->flags & FLAG_LEFT ? out->size : start, ' ',
                   specifier->width - utf8_utf16_length(get_appended_bytes(out, start)));
    return outcome;
}
