/* A C interface to std::to_chars and std::from_chars. */
#include "value/charconv.h"

#include <charconv>

using std::chars_format;

char *charconv_write(char *start, char *end, double number, bool is_float, Notation notation) {

    auto format = notation == NOTATION_FIXED ? chars_format::fixed : chars_format::scientific;
    return is_float ? std::to_chars(start, end, static_cast<float>(number), format).ptr
                    : std::to_chars(start, end, number, format).ptr;
}

char *charconv_write_rounded(char *start, char *end, double number, int fraction_digits) {
    return std::to_chars(start, end, number, chars_format::scientific, fraction_digits).ptr;
}

bool charconv_read(const char *start, const char *end, bool is_float, bool is_hex, double *number) {
    auto format = is_hex ? chars_format::hex : chars_format::general;
    if (!is_float)
        return std::from_chars(start, end, *number, format).ec == std::errc();
    float narrow = 0;
    bool is_in_range = std::from_chars(start, end, narrow, format).ec == std::errc();
    *number = narrow;
    return is_in_range;
}
