/* Parses intervals as unit ranges ('1 02:03') or unit lists ('1 day 2 hours'), and prints them. */
#include "value/interval_text.h"

#include "value/scan.h"
#include "value/time_text.h"

#define FORMAT_ERROR(reason) "INVALID_INTERVAL_FORMAT." reason

/* A field of a year-month or day-time interval. */
static const struct {
    const char *name;
    int64_t size;
    char separator;     /* from the field before */
    int leading_digits; /* the most that it may have at the start of a day-time range */
} fields[] = {
    [WS_YEAR] = {"YEAR", 12, 0, 0},
    [WS_MONTH] = {"MONTH", 1, '-', 0},
    [WS_DAY] = {"DAY", MICROS_PER_DAY, 0, 9},
    [WS_HOUR] = {"HOUR", MICROS_PER_HOUR, ' ', 10},
    [WS_MINUTE] = {"MINUTE", MICROS_PER_MINUTE, ':', 12},
    [WS_SECOND] = {"SECOND", MICROS_PER_SECOND, ':', 13},
};

int64_t interval_unit_size(ws_unit unit) {
    return fields[unit].size;
}

/* Takes all the digits and returns how many. A number past 64 bits stays past them. */
static int64_t scan_long_number(Scan *scan, Int128 *number) {
    const uint8_t *start = scan->at;
    for (*number = 0; scan_is_at_digit(scan); scan->at++)
        if (fits_int64(*number))
            *number = 10 * *number + (*scan->at - '0');
    return scan->at - start;
}

/* Ranges: '1 02:03', or INTERVAL '1 02:03' DAY TO MINUTE */

/* Returns whether the fields are well formed; they may still be out of range. */
static bool read_fields(Scan *scan, const ws_type *type, Int128 *total, bool *is_in_range) {
    int sign = scan_sign(scan);
    *total = 0;
    *is_in_range = true;
    for (ws_unit unit = type->first_unit; unit <= type->last_unit; unit++) {
        bool is_first = unit == type->first_unit;
        if (!is_first && !scan_byte(scan, fields[unit].separator))
            return false;
        Int128 number;
        int64_t digits = scan_long_number(scan, &number);
        bool is_limited = type->kind == WS_DAY_TIME && type->first_unit != type->last_unit;
        if (!digits || (is_limited && digits > (is_first ? fields[unit].leading_digits : 2)))
            return false;
        *is_in_range &= is_first || number * fields[unit].size < fields[unit - 1].size;
        *total += number * fields[unit].size;
    }
    int64_t fraction = 0;
    if (type->last_unit == WS_SECOND && scan_byte(scan, '.') && !scan_fraction(scan, 9, &fraction))
        return false;
    *total = (*total + fraction) * (sign < 0 ? -1 : 1);
    return true;
}

static bool read_qualifier(Scan *scan, const ws_type *type) {
    if (!scan_spaces(scan) || !scan_word(scan, fields[type->first_unit].name))
        return false;
    return type->first_unit == type->last_unit ||
           (scan_spaces(scan) && scan_word(scan, "TO") && scan_spaces(scan) &&
            scan_word(scan, fields[type->last_unit].name));
}

static const char *parse_range(const ws_type *type, Bytes text, int sign, Value *value) {
    Scan scan = scan_trimmed(text);
    Int128 total;
    bool is_in_range, is_well_formed;
    if (scan_word(&scan, "INTERVAL")) {
        is_well_formed = scan_spaces(&scan);
        sign *= scan_sign(&scan) < 0 ? -1 : 1;
        is_well_formed = is_well_formed && scan_byte(&scan, '\'') &&
                         read_fields(&scan, type, &total, &is_in_range) && scan_byte(&scan, '\'') &&
                         read_qualifier(&scan, type);
    } else {
        is_well_formed = read_fields(&scan, type, &total, &is_in_range);
    }
    if (!is_well_formed || !scan_is_done(&scan))
        return type->kind == WS_YEAR_MONTH ? FORMAT_ERROR("UNMATCHED_FORMAT_STRING")
                                           : FORMAT_ERROR("UNMATCHED_FORMAT_STRING_WITH_NOTICE");
    total *= sign;
    if (!is_in_range || !fits_int64(total) ||
        (type->kind == WS_YEAR_MONTH && !fits_int32((int64_t)total)))
        return FORMAT_ERROR("INTERVAL_PARSING");
    *value = value_integer((int64_t)total);
    return nullptr;
}

/* Lists of units: '1 day 2 hours' */

typedef struct Unit {
    const char *name;
    ws_unit field;
    int64_t size; /* in months, days or microseconds, by its field */
} Unit;

static const Unit units[] = {
    {"year", WS_YEAR, 12},
    {"month", WS_MONTH, 1},
    {"week", WS_DAY, 7},
    {"day", WS_DAY, 1},
    {"hour", WS_HOUR, MICROS_PER_HOUR},
    {"minute", WS_MINUTE, MICROS_PER_MINUTE},
    {"second", WS_SECOND, MICROS_PER_SECOND},
    {"millisecond", WS_SECOND, MICROS_PER_MILLI},
    {"microsecond", WS_SECOND, 1},
};

typedef struct UnitList {
    ws_interval sum;
    ws_unit first, last;
} UnitList;

static const Unit *scan_unit(Scan *scan) {
    for (const Unit *unit = units; unit < units + COUNT_OF(units); unit++) {
        if (scan_word(scan, unit->name)) {
            scan_word(scan, "s");
            return scan_spaces(scan) || scan_is_done(scan) ? unit : nullptr;
        }
    }
    return nullptr;
}

static bool add_amount(UnitList *list, ws_unit field, Int128 amount) {
    list->first = field < list->first ? field : list->first;
    list->last = field > list->last ? field : list->last;
    if (field > WS_DAY)
        return fits_int64(amount) &&
               !ckd_add(&list->sum.microseconds, list->sum.microseconds, (int64_t)amount);
    int32_t *sum = field == WS_DAY ? &list->sum.days : &list->sum.months;
    return fits_int64(amount) && !ckd_add(sum, *sum, (int64_t)amount);
}

static const char *read_amount(Scan *scan, UnitList *list) {
    int sign = scan_sign(scan);
    scan_spaces(scan);
    Int128 number;
    int64_t digits = scan_long_number(scan, &number), fraction = 0;
    bool has_point = scan_byte(scan, '.');
    digits += has_point ? scan_fraction(scan, 9, &fraction) : 0;
    if (scan_is_at_digit(scan))
        return FORMAT_ERROR("INVALID_PRECISION");
    if ((!digits && !(sign && has_point)) || !scan_spaces(scan))
        return FORMAT_ERROR("INVALID_VALUE");

    const Unit *unit = scan_unit(scan);
    if (!unit)
        return FORMAT_ERROR("INVALID_UNIT");
    if (has_point && unit->size != MICROS_PER_SECOND)
        return FORMAT_ERROR("INVALID_FRACTION");
    Int128 amount = (number * unit->size + fraction) * (sign < 0 ? -1 : 1);
    return add_amount(list, unit->field, amount) ? nullptr : FORMAT_ERROR("ARITHMETIC_EXCEPTION");
}

static const char *parse_units(Bytes text, UnitList *list) {
    *list = (UnitList){.first = WS_SECOND, .last = WS_YEAR};
    Scan scan = scan_trimmed(text);
    if (scan_word(&scan, "interval") && !scan_spaces(&scan))
        return FORMAT_ERROR("INVALID_PREFIX");
    const char *error_class;
    do
        error_class = read_amount(&scan, list);
    while (!error_class && !scan_is_done(&scan));
    return error_class;
}

const char *interval_parse(const ws_type *type, Bytes text, Value *value) {
    if (type->kind != WS_INTERVAL)
        return parse_range(type, text, 1, value);
    UnitList list;
    const char *error_class = parse_units(text, &list);
    *value = value_interval(list.sum);
    return error_class;
}

/* Literals */

IntervalLiteral interval_literal_range(Context *cx, int position, Bytes text, bool is_negated,
                                       ws_unit first, ws_unit last) {
    if (first >= last || (first <= WS_MONTH) != (last <= WS_MONTH))
        context_fail(cx, position, FORMAT_ERROR("UNSUPPORTED_FROM_TO_EXPRESSION"),
                     "No interval runs from %s to %s. Use YEAR TO MONTH, or a range between DAY "
                     "and SECOND.",
                     fields[first].name, fields[last].name);
    IntervalLiteral literal = {.type = type_interval(cx, first, last)};
    const char *error_class = parse_range(literal.type, text, is_negated ? -1 : 1, &literal.value);
    if (error_class)
        context_fail(cx, position, error_class,
                     "'%.*s' is not a valid %s: a field is missing, malformed or out of range.",
                     BYTES_ARG(text), type_name(cx, literal.type));
    return literal;
}

static IntervalLiteral unit_list_literal(Context *cx, int position, Bytes text, bool is_quoted) {
    UnitList list;
    const char *error_class = parse_units(text, &list);
    if (error_class)
        context_fail(cx, position, is_quoted ? "INVALID_TYPED_LITERAL" : error_class,
                     "'%.*s' is not a valid interval. Write whole numbers and units, like "
                     "'1 day 2 hours'; only seconds may have a fraction.",
                     BYTES_ARG(text));
    if (list.first <= WS_MONTH && list.last > WS_MONTH)
        context_fail(cx, position, FORMAT_ERROR("MIXED_UNITS"),
                     "The interval '%.*s' mixes years or months with smaller units. Add two "
                     "intervals one after the other, or use make_interval.",
                     BYTES_ARG(text));

    Int128 micros = (Int128)list.sum.days * MICROS_PER_DAY + list.sum.microseconds;
    if (!fits_int64(micros))
        context_fail(cx, position, "INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION",
                     "The interval '%.*s' is past the limit of 106751991 days.", BYTES_ARG(text));
    return (IntervalLiteral){
        type_interval(cx, list.first, list.last),
        value_integer(list.last <= WS_MONTH ? list.sum.months : (int64_t)micros)};
}

IntervalLiteral interval_literal_units(Context *cx, int position, Bytes text) {
    return unit_list_literal(cx, position, text, false);
}

IntervalLiteral interval_literal_quoted(Context *cx, int position, Bytes text) {
    return unit_list_literal(cx, position, text, true);
}

/* Printing */

static uint64_t print_sign(Buffer *out, int64_t number) {
    if (number < 0)
        buffer_add_byte(out, '-');
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

static void print_range(Buffer *out, const ws_type *type, int64_t total) {
    const char *first = fields[type->first_unit].name, *last = fields[type->last_unit].name;
    buffer_add_text(out, "INTERVAL '");
    uint64_t rest = print_sign(out, total);
    for (ws_unit unit = type->first_unit; unit <= type->last_unit; unit++) {
        if (unit != type->first_unit)
            buffer_add_byte(out, fields[unit].separator);
        print_padded(out, rest / (uint64_t)fields[unit].size, unit > WS_DAY ? 2 : 1);
        rest %= (uint64_t)fields[unit].size;
    }
    if (type->last_unit == WS_SECOND)
        print_fraction(out, (int64_t)rest);
    buffer_add_text(out, "' ");
    buffer_add_text(out, first);
    if (type->first_unit != type->last_unit) {
        buffer_add_text(out, " TO ");
        buffer_add_text(out, last);
    }
}

static void print_unit_list(Buffer *out, ws_interval interval) {
    const struct {
        int64_t amount;
        const char *unit;
    } parts[] = {
        {interval.months / 12, " years "},
        {interval.months % 12, " months "},
        {interval.days, " days "},
        {interval.microseconds / MICROS_PER_HOUR, " hours "},
        {interval.microseconds % MICROS_PER_HOUR / MICROS_PER_MINUTE, " minutes "},
    };
    int64_t start = out->size, micros = interval.microseconds % MICROS_PER_MINUTE;
    for (int i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i].amount) {
            print_padded(out, print_sign(out, parts[i].amount), 1);
            buffer_add_text(out, parts[i].unit);
        }
    }
    if (micros || out->size == start) {
        uint64_t size = print_sign(out, micros);
        print_padded(out, size / MICROS_PER_SECOND, 1);
        print_fraction(out, (int64_t)(size % MICROS_PER_SECOND));
        buffer_add_text(out, " seconds ");
    }
    out->size--; /* the last space */
}

void interval_print(Buffer *out, const ws_type *type, Value value) {
    if (type->kind == WS_INTERVAL)
        print_unit_list(out, value.interval);
    else
        print_range(out, type, value.integer);
}
