/* Parses the date and timestamp formats of Spark's casts, and prints their standard forms. */
#include "value/time_text.h"

#include "base/type.h"
#include "value/scan.h"

#include <time.h>

/* [+-]yyyy[-[m]m[-[d]d]]. Only a whole date may have anything after it. */
static bool read_date(Scan *scan, int year_digits, int64_t *days) {
    int sign = scan_sign(scan);
    int64_t year, month = 1, day = 1;
    if (!scan_digits(scan, 4, year_digits, &year))
        return false;
    if (!scan_is_done(scan) && !(scan_byte(scan, '-') && scan_digits(scan, 1, 2, &month)))
        return false;
    if (!scan_is_done(scan) && !(scan_byte(scan, '-') && scan_digits(scan, 1, 2, &day)))
        return false;
    Civil date = {sign < 0 ? -year : year, (int)month, (int)day};
    if (!civil_is_valid(date))
        return false;
    *days = civil_to_days(date);
    return true;
}

static bool scan_time_separator(Scan *scan) {
    return scan_byte(scan, ' ') || scan_byte(scan, 'T');
}

static bool date_parse(Bytes text, int64_t *days) {
    Scan scan = scan_trimmed(text);
    return read_date(&scan, 7, days) && fits_int32(*days) &&
           (scan_is_done(&scan) || scan_time_separator(&scan));
}

/* [h]h[:[m]m[:[s]s[.fraction]]]. Only a whole time may have anything after it. */
static bool read_time(Scan *scan, int64_t *micros) {
    int64_t hour, minute = 0, second = 0, fraction = 0;
    if (!scan_digits(scan, 1, 2, &hour))
        return false;
    if (!scan_is_done(scan) && !(scan_byte(scan, ':') && scan_digits(scan, 1, 2, &minute)))
        return false;
    if (!scan_is_done(scan) && !(scan_byte(scan, ':') && scan_digits(scan, 1, 2, &second)))
        return false;
    if (scan_byte(scan, '.'))
        scan_fraction(scan, INT64_MAX, &fraction);
    *micros = (hour * 3600 + minute * 60 + second) * MICROS_PER_SECOND + fraction;
    return hour < 24 && minute < 60 && second < 60;
}

/* A zone that ends the text replaces `*zone`. */
static bool read_zone(Context *cx, Scan scan, const Zone **zone) {
    if (scan_is_done(&scan))
        return true;
    scan = scan_trimmed(scan_rest(&scan));
    *zone = zone_find(cx, scan_rest(&scan));
    return *zone != nullptr;
}

static bool read_date_and_time(Context *cx, Bytes text, WallTime *time, const Zone **zone) {
    Scan scan = scan_trimmed(text);
    time->micros = 0;
    return read_date(&scan, 6, &time->days) &&
           (scan_is_done(&scan) || (scan_time_separator(&scan) && read_time(&scan, &time->micros) &&
                                    read_zone(cx, scan, zone)));
}

/* A time without a date is recognized by a T as the first byte, or by its colon. */
static bool read_time_alone(Context *cx, Bytes text, int64_t *micros, const Zone **zone) {
    Scan scan = scan_trimmed(text);
    bool is_marked = scan.at == text.data && scan_byte(&scan, 'T');
    return (is_marked || scan_rest(&scan).size > 2) && read_time(&scan, micros) &&
           read_zone(cx, scan, zone);
}

static int64_t get_current_day(const Zone *zone, int64_t now) {
    return zone_wall_time(zone, now == NOW_FROM_CLOCK ? time(nullptr) * MICROS_PER_SECOND : now)
        .days;
}

static bool timestamp_parse(Context *cx, Bytes text, const Zone *zone, int64_t now,
                            int64_t *instant) {
    WallTime time;
    if (!read_date_and_time(cx, text, &time, &zone)) {
        if (!read_time_alone(cx, text, &time.micros, &zone))
            return false;
        time.days = get_current_day(zone, now);
    }
    return zone_instant(zone, time, instant);
}

static bool timestamp_ntz_parse(Context *cx, Bytes text, int64_t *micros) {
    WallTime time;
    const Zone *ignored;
    return read_date_and_time(cx, text, &time, &ignored) && wall_time_instant(time, 0, micros);
}

bool time_parse(Context *cx, ws_kind kind, Bytes text, const Zone *zone, int64_t now,
                int64_t *value) {
    return kind == WS_DATE        ? date_parse(text, value)
           : kind == WS_TIMESTAMP ? timestamp_parse(cx, text, zone, now, value)
                                  : timestamp_ntz_parse(cx, text, value);
}

bool time_parse_word(Context *cx, ws_kind kind, Bytes text, const Zone *zone, int64_t now,
                     int64_t *value) {
    Scan scan = scan_trimmed(text);
    const Zone *ignored;
    if (scan_word(&scan, "epoch")) {
        *value = 0;
        return read_zone(cx, scan, &ignored);
    }

    WallTime time = zone_wall_time(zone, now);
    bool is_now = text_is_word(scan_rest(&scan), "now");
    if (!is_now) {
        int step = scan_word(&scan, "tomorrow") ? 1 : -scan_word(&scan, "yesterday");
        if ((!step && !scan_word(&scan, "today")) || !read_zone(cx, scan, &ignored))
            return false;
        time = (WallTime){time.days + step, 0};
    }
    *value = kind == WS_DATE ? time.days : now;
    if (kind == WS_TIMESTAMP_NTZ)
        return wall_time_instant(time, 0, value);
    return kind == WS_DATE || is_now || zone_instant(zone, time, value);
}

int64_t time_literal(Context *cx, int position, ws_kind kind, Bytes text, const Zone *zone,
                     int64_t now) {
    int64_t value;
    if (!time_parse(cx, kind, text, zone, now, &value) &&
        !time_parse_word(cx, kind, text, zone, now, &value))
        context_fail(cx, position, "INVALID_TYPED_LITERAL",
                     "'%.*s' is not a valid %s. Write it like '2024-12-31%s'.", BYTES_ARG(text),
                     type_name(cx, &simple_types[kind]), kind == WS_DATE ? "" : " 23:59:59");
    return value;
}

void print_padded(Buffer *out, uint64_t number, int min_digits) {
    int count = 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10)
        count++;
    count = (int)max64(count, min_digits);
    uint8_t *digits = buffer_reserve(out, count);
    out->size += count;
    for (; count > 0; number /= 10)
        digits[--count] = (uint8_t)('0' + number % 10);
}

void print_fraction(Buffer *out, int64_t micros) {
    if (micros == 0)
        return;
    buffer_add_byte(out, '.');
    print_padded(out, (uint64_t)micros, 6);
    while (out->data[out->size - 1] == '0')
        out->size--;
}

static void print_pair(Buffer *out, char separator, unsigned number) {
    uint8_t *text = buffer_reserve(out, 3);
    text[0] = (uint8_t)separator;
    text[1] = (uint8_t)('0' + number / 10);
    text[2] = (uint8_t)('0' + number % 10);
    out->size += 3;
}

void date_print(Buffer *out, int64_t days) {
    Civil date = civil_from_days(days);
    if (date.year < 0 || date.year > 9999)
        buffer_add_byte(out, date.year < 0 ? '-' : '+');
    print_padded(out, (uint64_t)max64(date.year, -date.year), 4);
    print_pair(out, '-', (unsigned)date.month);
    print_pair(out, '-', (unsigned)date.day);
}

void timestamp_print(Buffer *out, int64_t instant, const Zone *zone) {
    WallTime time = zone_wall_time(zone, instant);
    unsigned second = (unsigned)(time.micros / MICROS_PER_SECOND);
    date_print(out, time.days);
    print_pair(out, ' ', second / 3600);
    print_pair(out, ':', second / 60 % 60);
    print_pair(out, ':', second % 60);
    print_fraction(out, time.micros % MICROS_PER_SECOND);
}
