/* The writers of number_text.h. The readers are in number_parse.c. */
#include "value/number_text.h"

#include "value/byte_search.h"
#include "value/charconv.h"

#include <float.h>
#include <math.h>

enum { GROUP_DIGITS = 8, GROUP_BASE = 100000000 };

/* The values of eight digits in memory order. Each step divides all the parts of the word
 * at once. */
static inline uint64_t split_group(uint32_t number) {
    uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    uint64_t hundreds = fours * 5243 >> 19 & 0x0000007F0000007F;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = twos * 103 >> 10 & 0x000F000F000F000F;
    return tens | (twos - 10 * tens) << 8;
}

static inline int write_group(uint64_t digits, int skipped, uint8_t *text) {
    digits = (digits | EACH_BYTE('0')) >> 8 * skipped;
    memcpy(text, &digits, sizeof digits);
    return GROUP_DIGITS - skipped;
}

static int write_word(uint64_t number, uint8_t *text) {
    uint64_t digits = split_group((uint32_t)(number % GROUP_BASE));
    if (number < GROUP_BASE)
        return write_group(digits, __builtin_ctzll(digits | UINT64_C(1) << 56) / 8, text);
    int size = write_word(number / GROUP_BASE, text);
    return size + write_group(digits, 0, text + size);
}

static int write_digits(UInt128 number, uint8_t *text) {
    if (number <= UINT64_MAX)
        return write_word((uint64_t)number, text);
    UInt128 head = number / GROUP_BASE;
    int size = write_digits(head, text);
    return size + write_group(split_group((uint32_t)(number - head * GROUP_BASE)), 0, text + size);
}

int integer_to_text(int64_t number, uint8_t *text) {
    int sign = number < 0;
    *text = '-';
    return sign + write_word((uint64_t)get_magnitude(number), text + sign);
}

int decimal_to_text(Decimal number, uint8_t *text) {
    int sign = number.unscaled < 0;
    int zeros = (int)max64(number.scale + 1 - decimal_digits(number.unscaled), 0);
    text[0] = '-';
    memset(text + sign, '0', WS_MAX_PRECISION);
    int size = sign + zeros + write_digits(get_magnitude(number.unscaled), text + sign + zeros);
    if (!number.scale)
        return size;
    uint8_t *point = text + size - number.scale;
    memmove(point + 1, point, (size_t)number.scale);
    *point = '.';
    return size + 1;
}

int decimal_to_scientific_text(Decimal number, uint8_t *text) {
    int fraction = decimal_digits(number.unscaled) - 1, exponent = fraction - number.scale;
    if (exponent >= -MAX_PLAIN_SCALE)
        return decimal_to_text(number, text);
    int size = decimal_to_text((Decimal){number.unscaled, fraction}, text);
    text[size++] = 'E';
    return size + integer_to_text(exponent, text + size);
}

static char *append(char *text, const char *word) {
    return mempcpy(text, word, strlen(word));
}

/* From 0.001 up to ten million. */
static char *write_fixed(char *text, char *limit, double number, bool is_float) {
    char *end = charconv_write(text, limit, number, is_float, NOTATION_FIXED);
    return number == (int32_t)number ? append(end, ".0") : end;
}

static char *write_scientific(char *text, char *limit, double number, bool is_float) {
    char *end = charconv_write(text, limit, number, is_float, NOTATION_SCIENTIFIC);
    /* Java shows at least two digits, and picks the nearest pair. Only among subnormal numbers can
     * that be other than the one digit and a zero. */
    if (text[1] == 'e' && number < (is_float ? FLT_MIN : DBL_MIN))
        end = charconv_write_rounded(text, limit, number, 1);
    char *mark = end[-4] == 'e' ? end - 4 : end - 5;
    bool is_small = mark[1] == '-';
    int exponent = 0;
    for (const char *digit = mark + 2; digit < end; digit++)
        exponent = exponent * 10 + (*digit - '0');
    end = append(mark == text + 1 ? append(mark, ".0") : mark, is_small ? "E-" : "E");
    return end + integer_to_text(exponent, (uint8_t *)end);
}

static int real_to_text(double number, bool is_float, char *text) {
    char *digits = text + (signbit(number) != 0), *limit = text + NUMBER_TEXT_SIZE, *end;
    double magnitude = fabs(number);
    *text = '-';
    if ((magnitude >= MIN_PLAIN_REAL && magnitude < MAX_PLAIN_REAL) || magnitude == 0)
        end = write_fixed(digits, limit, magnitude, is_float);
    else if (isfinite(number))
        end = write_scientific(digits, limit, magnitude, is_float);
    else
        end = isnan(number) ? append(text, "NaN") : append(digits, "Infinity");
    return (int)(end - text);
}

int double_to_text(double number, uint8_t *text) {
    return real_to_text(number, false, (char *)text);
}

int float_to_text(float number, uint8_t *text) {
    return real_to_text(number, true, (char *)text);
}
