/* A cursor over text, for parsing numbers, dates, times and intervals. A failed call consumes
 * nothing. */
#pragma once

#include "value/ascii.h"

typedef struct Scan {
    const uint8_t *at, *end;
} Scan;

static inline Scan scan_of(Bytes text) {
    return (Scan){text.data, text.size ? text.data + text.size : text.data};
}

/* Without the spaces and control characters at both ends. */
static inline Scan scan_trimmed(Bytes text) {
    Scan scan = scan_of(text);
    while (scan.at < scan.end && (*scan.at <= ' ' || *scan.at == 0x7F))
        scan.at++;
    while (scan.at < scan.end && (scan.end[-1] <= ' ' || scan.end[-1] == 0x7F))
        scan.end--;
    return scan;
}

static inline bool scan_is_done(const Scan *scan) {
    return scan->at == scan->end;
}

static inline Bytes scan_rest(const Scan *scan) {
    return (Bytes){scan->at, scan->end - scan->at};
}

/* The next byte, or -1. */
static inline int scan_peek(const Scan *scan) {
    return scan_is_done(scan) ? -1 : *scan->at;
}

static inline bool scan_is_at_digit(const Scan *scan) {
    return is_digit(scan_peek(scan));
}

static inline bool scan_byte(Scan *scan, int byte) {
    if (scan_peek(scan) != byte)
        return false;
    scan->at++;
    return true;
}

/* 1 or -1, or 0 if there is none. */
static inline int scan_sign(Scan *scan) {
    return scan_byte(scan, '-') ? -1 : scan_byte(scan, '+');
}

/* Whether there was any white space. */
static inline bool scan_spaces(Scan *scan) {
    const uint8_t *start = scan->at;
    for (int c; (c = scan_peek(scan)) >= '\t' && c <= ' ' && (c <= '\r' || c >= 0x1C);)
        scan->at++;
    return scan->at != start;
}

/* Takes as many digits as it may, which is at most 18. */
static inline bool scan_digits(Scan *scan, int min_digits, int max_digits, int64_t *number) {
    Scan ahead = *scan;
    int64_t sum = 0;
    int count = 0;
    for (; count < max_digits && scan_is_at_digit(&ahead); count++)
        sum = 10 * sum + (*ahead.at++ - '0');
    if (count < min_digits)
        return false;
    *scan = ahead;
    *number = sum;
    return true;
}

/* Takes up to `max_digits` digits of a second's fraction, and returns how many there were. */
static inline int64_t scan_fraction(Scan *scan, int64_t max_digits, int64_t *micros) {
    int64_t count = 0;
    *micros = 0;
    for (int scale = 100000; count < max_digits && scan_is_at_digit(scan); count++, scale /= 10)
        *micros += (int64_t)(*scan->at++ - '0') * scale;
    return count;
}

/* Case-insensitive. */
static inline bool scan_text(Scan *scan, Bytes text) {
    if (scan->end - scan->at < text.size)
        return false;
    for (int64_t i = 0; i < text.size; i++)
        if (lower_case(scan->at[i]) != lower_case(text.data[i]))
            return false;
    scan->at += text.size;
    return true;
}

static inline bool scan_word(Scan *scan, const char *word) {
    return scan_text(scan, bytes_of(word));
}

static inline bool text_is_word(Bytes text, const char *word) {
    Scan scan = scan_of(text);
    return scan_word(&scan, word) && scan_is_done(&scan);
}
