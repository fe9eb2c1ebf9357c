#include "partition_type.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char DIGITS[] = "0123456789";

/* The syntax of Java's BigDecimal. */
typedef struct Number {
    const char *end; /* NULL if the text does not start with a number */
    long precision, scale;
} Number;

static Number scan_number(const char *text) {
    text += *text == '+' || *text == '-';
    size_t digit_count = strspn(text, DIGITS);
    Number number = {text + digit_count};
    if (*number.end == '.') {
        number.scale = (long)strspn(number.end + 1, DIGITS);
        number.end += 1 + number.scale;
    }
    if (!digit_count && !number.scale)
        return (Number){};
    for (const char *digit = text; digit < number.end; digit++)
        number.precision += *digit != '.' && (*digit != '0' || number.precision);
    number.precision += !number.precision;
    const char *exponent = number.end + 1;
    if (tolower(*number.end) == 'e' && isdigit(exponent[*exponent == '+' || *exponent == '-'])) {
        char *end;
        long power = strtol(exponent, &end, 10);
        number.scale -= power > INT32_MAX ? INT32_MAX : power < -INT32_MAX ? -INT32_MAX : power;
        number.end = end;
    }
    return number;
}

/* The syntax of Java's Double.parseDouble, without hexadecimal. */
static bool is_double(const char *text) {
    text += strspn(text, " ");
    const char *word = text + (*text == '+' || *text == '-'), *end = scan_number(text).end;
    if (!end)
        return strcmp(word, "NaN") == 0 || strcmp(word, "Infinity") == 0;
    end += *end && strchr("dDfF", *end);
    return !end[strspn(end, " ")];
}

/* In `shape`, 0 stands for any digit. */
static bool has_shape(const char *text, const char *shape) {
    for (; *shape; text++, shape++)
        if (*shape == '0' ? !isdigit((unsigned char)*text) : *text != *shape)
            return false;
    return !*text;
}

static bool is_valid_time(const char *text, const char *format) {
    struct tm fields = {};
    if (!strptime(text, format, &fields))
        return false;
    struct tm normalized = fields;
    timegm(&normalized);
    return normalized.tm_mday == fields.tm_mday && normalized.tm_sec == fields.tm_sec;
}

static PartitionType infer_type(const char *encoded, const char *decoded) {
    Number number = scan_number(encoded);
    if (number.end && !*number.end) {
        char *end;
        errno = 0;
        long long integer = strtoll(encoded, &end, 10);
        if (!*end && !errno)
            return integer == (int32_t)integer ? (PartitionType){WS_INT, 10}
                                               : (PartitionType){WS_BIGINT, 20};
        if (number.scale <= 0 && number.precision - number.scale <= WS_MAX_PRECISION)
            return (PartitionType){WS_DECIMAL, (int)(number.precision - number.scale)};
    }
    if (is_double(encoded))
        return (PartitionType){.kind = WS_DOUBLE};
    if ((has_shape(decoded, "0000-00-00 00:00:00") ||
         has_shape(decoded, "0000-00-00 00:00:00.0")) &&
        is_valid_time(decoded, "%F %T"))
        return (PartitionType){.kind = WS_TIMESTAMP};
    return (PartitionType){.kind = has_shape(encoded, "0000-00-00") && is_valid_time(encoded, "%F")
                                       ? WS_DATE
                                       : WS_STRING};
}

/* The common type must hold both exactly, so that of BIGINT and DOUBLE is STRING. */
static ws_kind find_common_kind(ws_kind low, ws_kind high) {
    bool are_integers =
        low >= WS_INT && low <= WS_BIGINT && (high == WS_BIGINT || high == WS_DECIMAL);
    if (low == WS_VOID || low == high || are_integers || (low == WS_INT && high == WS_DOUBLE) ||
        (low == WS_DATE && high == WS_TIMESTAMP))
        return high;
    return WS_STRING;
}

void partition_type_add_value(PartitionType *type, const char *encoded, const char *decoded) {
    PartitionType other = infer_type(encoded, decoded);
    type->kind = type->kind < other.kind ? find_common_kind(type->kind, other.kind)
                                         : find_common_kind(other.kind, type->kind);
    if (other.precision > type->precision)
        type->precision = other.precision;
}

void partition_type_get_name(PartitionType type, char *name, size_t capacity) {
    if (type.kind == WS_DECIMAL)
        snprintf(name, capacity, "decimal(%d,0)", type.precision);
    else
        ws_type_name(ws_type_of(type.kind), name, capacity);
}
