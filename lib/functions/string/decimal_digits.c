/* Rounds and appends the decimal digits of a number. */
#include "functions/string/decimal_digits.h"

static void drop_last(DecimalDigits *decimal_digits, uint8_t digit) {
    while (decimal_digits->count > 0 && decimal_digits->digits[decimal_digits->count - 1] == digit)
        decimal_digits->count--;
}

DecimalDigits decimal_digits_create(Decimal number) {
    DecimalDigits decimal_digits = {.count = 0};
    if (number.unscaled == 0)
        return decimal_digits;
    decimal_digits.count = decimal_to_text((Decimal){(Int128)get_magnitude(number.unscaled), 0},
                                           decimal_digits.digits);
    decimal_digits.point = decimal_digits.count - number.scale;
    drop_last(&decimal_digits, '0');
    return decimal_digits;
}

void decimal_digits_truncate(DecimalDigits *decimal_digits, int64_t count, bool rounds_up) {
    if (count >= decimal_digits->count)
        return;
    decimal_digits->count = (int)max64(count, 0);
    drop_last(decimal_digits, rounds_up ? '9' : '0');
    if (decimal_digits->count > 0) {
        decimal_digits->digits[decimal_digits->count - 1] += rounds_up;
    } else if (rounds_up) {
        decimal_digits->digits[decimal_digits->count++] = '1';
        decimal_digits->point++;
    } else {
        decimal_digits->point = 0;
    }
}

void decimal_digits_append(Buffer *out, const DecimalDigits *decimal_digits, int64_t start,
                           int64_t end, int64_t group) {
    int64_t count = end - start, commas = group && count > 0 ? (count - 1) / group : 0;
    uint8_t *next = buffer_reserve(out, count + commas);
    for (int64_t i = start, comma_at = end - commas * group; i < end; i++) {
        if (i == comma_at) {
            *next++ = ',';
            comma_at += group;
        }
        *next++ = decimal_digits_get(decimal_digits, i);
    }
    out->size += count + commas;
}

void decimal_digits_append_integer(Buffer *out, int64_t number, int64_t min_digits, int64_t group) {
    DecimalDigits decimal_digits = decimal_digits_create((Decimal){number, 0});
    decimal_digits_append(out, &decimal_digits, min64(decimal_digits.point - min_digits, 0),
                          decimal_digits.point, group);
}
