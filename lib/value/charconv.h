/* The C++ library's <charconv>: the shortest text of binary floating point, and back. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

typedef enum Notation {
    NOTATION_FIXED,      /* 0.00125 */
    NOTATION_SCIENTIFIC, /* 1.25e-03 */

} Notation;

/* Returns the end of the text, which must fit. With `is_float`, the number is a widened float. */
char *charconv_write(char *start, char *end, double number, bool is_float, Notation notation);

/* The same in scientific notation, rounded to so many digits after the point. */
char *charconv_write_rounded(char *start, char *end, double number, int fraction_digits);

/* Reads well-formed text with no sign or 0x. False if it would round to zero or to infinity. */
bool charconv_read(const char *start, const char *end, bool is_float, bool is_hex, double *number);

#ifdef __cplusplus
}
#endif
