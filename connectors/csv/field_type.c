/* Classifies CSV fields. Spark tries each type in the order of FieldClass, from the column's
 * current one on. read_files() accepts only text that converts without loss. */
#include "csv/field_type.h"

#include "errors.h"

/* A double preserves no more decimal digits than this. */
enum { MAX_DOUBLE_DIGITS = 17 };

FieldClassifier field_classifier_create(const TextOptions *options, const TimeFormats *formats) {
    return (FieldClassifier){options, value_parser_create(options, formats, ws_type_of(WS_DOUBLE)),
                             value_parser_create(options, formats, ws_type_of(WS_DATE)),
                             value_parser_create(options, formats, ws_type_of(WS_TIMESTAMP)),
                             value_parser_create(options, formats, ws_type_of(WS_BOOLEAN))};
}

/* Scanning */

static int accept_byte(ws_bytes *text, const char *choices) {
    for (; text->size && *choices; choices++) {
        if (text->data[0] == (uint8_t)*choices) {
            *text = (ws_bytes){text->data + 1, text->size - 1};
            return *choices;
        }
    }
    return 0;
}

/* Returns the number of digits. `*value` saturates. */
static int accept_digits(ws_bytes *text, uint64_t *value) {
    int count = 0;
    for (; count < text->size && is_ascii_digit(text->data[count]); count++)
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, text->data[count] - '0', value))
            *value = UINT64_MAX;
    *text = (ws_bytes){text->data + count, text->size - count};
    return count;
}

static int skip_digits(ws_bytes *text) {
    return accept_digits(text, &(uint64_t){});
}

static int skip_zeros(ws_bytes *text) {
    int count = 0;
    while (accept_byte(text, "0"))
        count++;
    return count;
}

/* [+-]digits[.digits][e[+-]digits] */
typedef struct NumberSyntax {
    int sign; /* the character, or 0 */
    int leading_zero_count, integer_digits, fraction_digits, significant_digits;
    bool has_point, has_exponent;
    int64_t exponent;
    uint64_t magnitude; /* of the integer part */
} NumberSyntax;

static bool scan_number(ws_bytes text, NumberSyntax *number) {
    *number = (NumberSyntax){.sign = accept_byte(&text, "+-")};
    number->leading_zero_count = skip_zeros(&text);
    number->significant_digits = number->integer_digits = accept_digits(&text, &number->magnitude);
    number->has_point = accept_byte(&text, ".");
    if (number->has_point) {
        int zero_count = number->integer_digits ? 0 : skip_zeros(&text), count = skip_digits(&text);
        number->fraction_digits = zero_count + count;
        number->significant_digits += count;
    }
    number->has_exponent = accept_byte(&text, "eE");
    if (number->has_exponent) {
        uint64_t exponent = 0;
        int sign = accept_byte(&text, "+-") == '-' ? -1 : 1;
        if (!accept_digits(&text, &exponent))
            return false;
        number->exponent = sign * (int64_t)(exponent < INT32_MAX ? exponent : INT32_MAX);
    }
    return !text.size &&
           (number->leading_zero_count || number->integer_digits || number->fraction_digits);
}

/* Digits with a decimal comma, or in groups of three with a comma among the separators. */
static bool is_localized_number(ws_bytes text) {
    if (!contains_byte(text, ','))
        return false;
    accept_byte(&text, "+-");
    if (!skip_digits(&text))
        return false;
    for (int count = 3; text.size; count = skip_digits(&text))
        if (count != 3 || !accept_byte(&text, ",.") || !text.size)
            return false;
    return true;
}

/* A day, a month and a year in any order, but not ISO 8601's. A time may follow. */
static bool is_localized_date(ws_bytes text) {
    int first = skip_digits(&text), separator = accept_byte(&text, "/.-");
    int second = skip_digits(&text);
    if (!first || !separator || !second || second > 2 || accept_byte(&text, "/.-") != separator)
        return false;
    int third = skip_digits(&text);
    bool has_year = first == 4 ? third && third <= 2 && separator != '-'
                               : first <= 2 && (third == 4 || (third == 2 && separator == '/'));
    return has_year && (!text.size || text.data[0] == ' ');
}

/* Classification */

static FieldType classify_number(const NumberSyntax *number) {
    FieldType type = {FIELD_DOUBLE, number->integer_digits, number->fraction_digits,
                      number->significant_digits, number->has_exponent};
    bool is_negative = number->sign == '-';
    if (!number->has_point && !number->has_exponent)
        type.class = number->magnitude <= (uint64_t)INT32_MAX + is_negative   ? FIELD_INT
                     : number->magnitude <= (uint64_t)INT64_MAX + is_negative ? FIELD_BIGINT
                     : number->integer_digits <= WS_MAX_PRECISION             ? FIELD_WIDE_INTEGER
                                                                              : FIELD_DOUBLE;
    return type;
}

/* Sets the class of `type` if `parser` accepts the text. */
static ws_status try_parser(const ValueParser *parser, ws_bytes text, FieldClass class,
                            FieldType *type, ws_error *error) {
    if (type->class != FIELD_STRING)
        return WS_OK;
    ws_value value;
    TRY(parse_value(parser, text, &value, error));
    if (value.kind != WS_VOID)
        *type = (FieldType){class, .needs_floating_point = true};
    return WS_OK;
}

/* Spark's pattern yyyy-MM-dd, in which a year of more digits has a sign. */
static bool has_iso_date_syntax(ws_bytes text) {
    int sign = accept_byte(&text, "+-"), year_digits = skip_digits(&text);
    return (sign ? year_digits > 4 || (sign == '-' && year_digits == 4) : year_digits == 4) &&
           accept_byte(&text, "-") && skip_digits(&text) == 2 && accept_byte(&text, "-") &&
           skip_digits(&text) == 2 && !text.size;
}

static ws_status classify_as_spark(const FieldClassifier *classifier, FieldClass current,
                                   ws_bytes text, FieldType *type, ws_error *error) {
    const TextOptions *options = classifier->options;
    NumberSyntax number;
    if (current <= FIELD_DOUBLE && scan_number(text, &number)) {
        *type = classify_number(&number);
        /* Any other number whose BigDecimal has a scale of 0 is a decimal, such as 1.5E1. */
        bool is_integral = number.exponent == number.fraction_digits &&
                           number.significant_digits <= WS_MAX_PRECISION;
        if (is_integral && (type->class == FIELD_DOUBLE || current == FIELD_WIDE_INTEGER))
            type->class = FIELD_WIDE_INTEGER;
        type->integer_digits = type->class == FIELD_INT      ? 10
                               : type->class == FIELD_BIGINT ? 20
                               : number.significant_digits   ? number.significant_digits
                                                             : 1;
        return WS_OK;
    }
    if (current <= FIELD_DOUBLE)
        TRY(try_parser(&classifier->real, text, FIELD_DOUBLE, type, error));
    if (current <= FIELD_DATE && options->prefers_date &&
        (options->date_pattern || has_iso_date_syntax(text)))
        TRY(try_parser(&classifier->date, text, FIELD_DATE, type, error));
    if (current <= FIELD_TIMESTAMP)
        TRY(try_parser(&classifier->timestamp, text, FIELD_TIMESTAMP, type, error));
    return try_parser(&classifier->boolean, text, FIELD_BOOLEAN, type, error);
}

/* Postal codes, telephone numbers and the like, which a numeric type would change. */
static bool is_numeric_identifier(const NumberSyntax *number) {
    enum { MIN_TELEPHONE_DIGITS = 8 };
    return number->leading_zero_count > !number->integer_digits ||
           (!number->has_point && !number->has_exponent &&
            number->integer_digits >=
                (number->sign == '+' ? MIN_TELEPHONE_DIGITS : WS_MAX_PRECISION + 1));
}

static ws_status classify_strictly(const FieldClassifier *classifier, ws_bytes text,
                                   FieldType *type, ws_error *error) {
    const TextOptions *options = classifier->options;
    uint8_t buffer[MAX_NUMBER_SIZE];
    NumberSyntax number;
    ws_bytes normalized = normalize_number(options, text, buffer);
    if (scan_number(normalized, &number)) {
        if (!is_numeric_identifier(&number))
            *type = classify_number(&number);
        return WS_OK;
    }
    if (!is_ascii_digit(text.data[text.size > 1]) && !is_ascii_digit(text.data[0])) {
        if (text.size > 2 && !contains_byte(text, '.')) /* NaN and the infinities */
            TRY(try_parser(&classifier->real, text, FIELD_DOUBLE, type, error));
        TRY(try_parser(&classifier->boolean, text, FIELD_BOOLEAN, type, error));
    }
    bool starts_with_date = text.size >= 10 && has_iso_date_syntax((ws_bytes){text.data, 10});
    if (options->date_pattern || (starts_with_date && text.size == 10))
        TRY(try_parser(&classifier->date, text, FIELD_DATE, type, error));
    if (options->timestamp_pattern || (starts_with_date && text.size > 10))
        TRY(try_parser(&classifier->timestamp, text, FIELD_TIMESTAMP, type, error));
    if (type->class != FIELD_STRING)
        return WS_OK;
    if (!options->decimal_separator && !options->thousands_separator &&
        is_localized_number(normalized))
        type->class = FIELD_LOCALIZED_NUMBER;
    if (!options->date_pattern && !options->timestamp_pattern && is_localized_date(text))
        type->class = FIELD_LOCALIZED_DATE;
    return WS_OK;
}

ws_status field_type_add(FieldType *type, const FieldClassifier *classifier, ws_bytes text,
                         ws_error *error) {
    FieldType field = {.class = FIELD_STRING};
    TRY(classifier->options->is_strict
            ? classify_strictly(classifier, text, &field, error)
            : classify_as_spark(classifier, type->class, text, &field, error));
    field_type_merge(type, &field, classifier->options);
    return WS_OK;
}

/* Merging */

/* Whether the timestamp parser reads whatever the date parser does. */
static bool can_widen_dates(const TextOptions *options) {
    const char *date = options->date_pattern, *timestamp = options->timestamp_pattern;
    return date && timestamp ? strcmp(date, timestamp) == 0 : date == timestamp;
}

static FieldClass merge_classes(FieldClass a, FieldClass b, const TextOptions *options) {
    FieldClass narrow = a < b ? a : b, wide = a < b ? b : a;
    bool is_compatible =
        narrow == wide || narrow == FIELD_NULL || wide <= FIELD_LOCALIZED_NUMBER ||
        (narrow >= FIELD_DATE && wide <= FIELD_LOCALIZED_DATE && can_widen_dates(options));
    return is_compatible ? wide : FIELD_STRING;
}

static void update_maximum(int *maximum, int value) {
    *maximum = value > *maximum ? value : *maximum;
}

void field_type_merge(FieldType *type, const FieldType *other, const TextOptions *options) {
    type->class = merge_classes(type->class, other->class, options);
    update_maximum(&type->integer_digits, other->integer_digits);
    update_maximum(&type->scale, other->scale);
    update_maximum(&type->significant_digits, other->significant_digits);
    type->needs_floating_point |= other->needs_floating_point;
}

ws_status field_type_resolve(const FieldType *type, const TextOptions *options,
                             const ws_type **result, ws_type **owned, ws_error *error) {
    static const ws_kind kinds[] = {[FIELD_NULL] = WS_STRING,     [FIELD_INT] = WS_INT,
                                    [FIELD_BIGINT] = WS_BIGINT,   [FIELD_DOUBLE] = WS_DOUBLE,
                                    [FIELD_DATE] = WS_DATE,       [FIELD_TIMESTAMP] = WS_TIMESTAMP,
                                    [FIELD_BOOLEAN] = WS_BOOLEAN, [FIELD_STRING] = WS_STRING};
    bool is_too_precise = options->is_strict && type->class == FIELD_DOUBLE &&
                          !type->needs_floating_point &&
                          type->significant_digits > MAX_DOUBLE_DIGITS &&
                          type->integer_digits + type->scale <= WS_MAX_PRECISION;
    if (is_too_precise || type->class == FIELD_WIDE_INTEGER) {
        int scale = is_too_precise ? type->scale : 0;
        TRY(ws_type_decimal(type->integer_digits + scale, scale, owned, error));
        *result = *owned;
    } else {
        /* read_files() infers BIGINT for any integer, because products of INT overflow easily. */
        *result = ws_type_of(options->is_strict && type->class == FIELD_INT ? WS_BIGINT
                                                                            : kinds[type->class]);
    }
    return WS_OK;
}
