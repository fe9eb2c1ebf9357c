/* A number as its decimal digits, for the functions that lay digits out by a format. */
#pragma once

#include "base/buffer.h"
#include "value/number_text.h"

/* The magnitude is 0.digits times 10 to the power `point`. Zero has no digits. */
typedef struct DecimalDigits {
    uint8_t digits[NUMBER_TEXT_SIZE];
    int count; /* without zeros at the end */
    int point;
} DecimalDigits;

DecimalDigits decimal_digits_create(Decimal number);

/* Keeps the first `count` digits, which may be none or fewer, and adds one to the last if asked. */
void decimal_digits_truncate(DecimalDigits *decimal_digits, int64_t count, bool rounds_up);

/* The digit at any index, with zeros on both sides of the stored ones. */
static inline uint8_t decimal_digits_get(const DecimalDigits *decimal_digits, int64_t index) {
    return index >= 0 && index < decimal_digits->count ? decimal_digits->digits[index] : '0';
}

/* Appends the digits from `start` up to `end`. Unless `group` is 0, commas separate them into
 * groups of that size from the right. */
void decimal_digits_append(Buffer *out, const DecimalDigits *decimal_digits, int64_t start,
                           int64_t end, int64_t group);

/* Appends a number's magnitude, with zeros in front up to `min_digits`. */
void decimal_digits_append_integer(Buffer *out, int64_t number, int64_t min_digits, int64_t group);
