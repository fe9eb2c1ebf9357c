/* The narrowest type that holds the CSV fields seen so far. */
#pragma once

#include "text/byte_masks.h"
#include "text/value_parser.h"

/* Numbers are in widening order. */
typedef enum FieldClass {
    FIELD_NULL,
    FIELD_INT,
    FIELD_BIGINT,
    FIELD_WIDE_INTEGER,
    FIELD_DOUBLE,
    FIELD_LOCALIZED_NUMBER, /* 1,5 or 1,234.5, which read_files() needs an option for */
    FIELD_DATE,
    FIELD_TIMESTAMP,
    FIELD_LOCALIZED_DATE, /* 01/02/2024, likewise */
    FIELD_BOOLEAN,
    FIELD_STRING,
} FieldClass;

/* It starts zeroed. */
typedef struct FieldType {
    FieldClass class;
    int integer_digits, scale, significant_digits; /* the maximum of each */
    bool needs_floating_point;                     /* an exponent, NaN or an infinity was seen */
} FieldType;

typedef struct FieldClassifier {
    const TextOptions *options;
    ValueParser real, date, timestamp, boolean;
} FieldClassifier;

FieldClassifier field_classifier_create(const TextOptions *options, const TimeFormats *formats);

/* A quick test that the text is a plain number which would not widen `type`. It may miss some. It
 * reads a ByteVector at `text`, whatever its size. */
static inline bool field_type_has_number(const FieldType *type, ws_bytes text) {
    enum { MAX_INT_DIGITS = 9 };
    if (text.size >= (int64_t)sizeof(ByteVector) || type->class < FIELD_INT ||
        type->class > FIELD_DOUBLE)
        return false;
    ByteVector bytes = load_byte_vector(text.data);
    int sign_size = text.data[0] == '-';
    uint64_t non_digits =
        (collect_sign_bits((bytes < '0') | (bytes > '9')) | UINT64_MAX << text.size) >> sign_size;
    const uint8_t *digits = text.data + sign_size;
    int64_t size = text.size - sign_size, integer_digits = __builtin_ctzll(non_digits);
    bool has_fraction = (type->class == FIELD_DOUBLE) & (digits[integer_digits] == '.') &
                        (__builtin_ctzll(non_digits & (non_digits - 1)) == size) &
                        (size - integer_digits - 1 <= type->scale);
    bool has_leading_zero = digits[0] == '0';
    return (integer_digits > 0) & (!has_leading_zero | (integer_digits == 1)) &
           (integer_digits - has_leading_zero <= type->integer_digits) &
           ((type->class > FIELD_INT) | (integer_digits <= MAX_INT_DIGITS)) &
           ((integer_digits == size) | has_fraction);
}

/* Widens `*type` to hold `text`, which is not a NULL. */
ws_status field_type_add(FieldType *type, const FieldClassifier *classifier, ws_bytes text,
                         ws_error *error);
void field_type_merge(FieldType *type, const FieldType *other, const TextOptions *options);

/* Sets `*result`, and `*owned` too if the caller must free it. */
ws_status field_type_resolve(const FieldType *type, const TextOptions *options,
                             const ws_type **result, ws_type **owned, ws_error *error);
