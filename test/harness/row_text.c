#include "harness/row_text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistr.h>

enum { MICROS_PER_SECOND = 1000000, SECONDS_PER_DAY = 86400, MAX_LONG_DIGITS = 18 };

typedef struct Printer {
    FILE *out;
    uint8_t *data;
    size_t size;
    bool blank_floats;
} Printer;

static void print_value(const Printer *p, const ws_type *type, size_t base, size_t slot);

void print_escaped(FILE *out, const void *text, size_t size) {
    const uint8_t *bytes = text;
    for (size_t offset = 0; offset < size;) {
        ucs4_t code;
        int length = u8_mbtoucr(&code, bytes + offset, size - offset);
        if (length < 0 || code < 0x20 || (code >= 0x7f && code < 0xa0)) {
            fprintf(out, "\\x%02x", bytes[offset++]);
            continue;
        }
        if (code == '\\')
            fputc('\\', out);
        offset += fwrite(bytes + offset, 1, (size_t)length, out);
    }
}

/* A row under test may be malformed, so every offset is checked. */
static bool contains_range(const Printer *p, size_t offset, size_t size) {
    if (offset <= p->size && size <= p->size - offset)
        return true;
    fputs("<outside the row>", p->out);
    return false;
}

static int64_t read_int(const Printer *p, size_t offset, size_t width) {
    uint64_t bits = 0;
    if (contains_range(p, offset, width))
        memcpy(&bits, p->data + offset, width);
    size_t unused = 64 - 8 * width;
    return (int64_t)(bits << unused) >> unused;
}

static size_t get_slot_width(const ws_type *type) {
    switch (ws_type_kind(type)) {
    case WS_BOOLEAN:
    case WS_TINYINT:
        return 1;
    case WS_SMALLINT:
        return 2;
    case WS_INT:
    case WS_FLOAT:
    case WS_DATE:
    case WS_YEAR_MONTH:
        return 4;
    default:
        return 8;
    }
}

static size_t get_bitmap_size(size_t count) {
    return (count + 63) / 64 * 8;
}

static bool print_if_null(const Printer *p, size_t bitmap, size_t index) {
    bool is_null = read_int(p, bitmap + index / 8, 1) >> index % 8 & 1;
    if (is_null)
        fputs("NULL", p->out);
    return is_null;
}

static void print_fields(const Printer *p, const ws_type *type, size_t base, const char *between) {
    size_t count = (size_t)ws_type_field_count(type);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? between : "", p->out);
        if (!print_if_null(p, base, i))
            print_value(p, ws_type_field(type, (int)i).type, base,
                        base + get_bitmap_size(count) + 8 * i);
    }
}

static void print_array(const Printer *p, const ws_type *element, size_t base) {
    size_t count = (size_t)read_int(p, base, 8);
    if (!contains_range(p, base, count))
        return;
    fputc('[', p->out);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? ", " : "", p->out);
        if (!print_if_null(p, base + 8, i))
            print_value(p, element, base,
                        base + 8 + get_bitmap_size(count) + get_slot_width(element) * i);
    }
    fputc(']', p->out);
}

static void print_real(FILE *out, double value, bool single) {
    if (!isfinite(value)) {
        fputs(isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity", out);
        return;
    }
    char text[32];
    int digits = single ? 6 : 15;
    do
        snprintf(text, sizeof text, "%.*g", digits++, value);
    while ((single ? (float)strtod(text, nullptr) : strtod(text, nullptr)) != value);
    fputs(text, out);
}

static void print_float(const Printer *p, size_t slot, size_t width) {
    union {
        float single;
        double full;
    } value;
    if (!contains_range(p, slot, width))
        return;
    memcpy(&value, p->data + slot, width);
    bool single = width == sizeof(float);
    double number = single ? value.single : value.full;
    print_real(p->out, number, single);
    if (p->blank_floats)
        memset(p->data + slot, 0, width);
    else if (isnan(number))
        memcpy(p->data + slot, single ? (void *)&(float){NAN} : &(double){NAN}, width);
}

static void print_decimal(FILE *out, __int128 unscaled, int scale) {
    char text[48] = "";
    char *first = text + sizeof text - 1;
    unsigned __int128 rest =
        unscaled < 0 ? -(unsigned __int128)unscaled : (unsigned __int128)unscaled;
    for (int digit_index = 0; rest || digit_index <= scale; digit_index++, rest /= 10) {
        if (digit_index == scale && scale > 0)
            *--first = '.';
        *--first = (char)('0' + rest % 10);
    }
    fprintf(out, "%s%s", unscaled < 0 ? "-" : "", first);
}

static __int128 read_big_endian(const uint8_t *bytes, size_t size) {
    unsigned __int128 value = size && bytes[0] >= 0x80 ? ~(unsigned __int128)0 : 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[i];
    return (__int128)value;
}

static struct tm print_date(FILE *out, time_t seconds) {
    struct tm time;
    gmtime_r(&seconds, &time);
    fprintf(out, "%04d-%02d-%02d", time.tm_year + 1900, time.tm_mon + 1, time.tm_mday);
    return time;
}

static void print_timestamp(FILE *out, int64_t micros) {
    int fraction = (int)(micros % MICROS_PER_SECOND);
    struct tm time = print_date(out, micros / MICROS_PER_SECOND - (fraction < 0));
    fprintf(out, " %02d:%02d:%02d", time.tm_hour, time.tm_min, time.tm_sec);
    if (fraction)
        fprintf(out, ".%06d", fraction < 0 ? fraction + MICROS_PER_SECOND : fraction);
}

/* A value that lies outside its slot. */
static void print_payload(const Printer *p, const ws_type *type, size_t offset, size_t size) {
    if (!contains_range(p, offset, size))
        return;
    switch (ws_type_kind(type)) {
    case WS_DECIMAL:
        print_decimal(p->out, read_big_endian(p->data + offset, size), ws_type_scale(type));
        break;
    case WS_INTERVAL:
        fprintf(p->out, "(%" PRId64 ", %" PRId64 ", %" PRId64 ")", read_int(p, offset, 4),
                read_int(p, offset + 4, 4), read_int(p, offset + 8, 8));
        break;
    case WS_STRING:
        fputc('\'', p->out);
        print_escaped(p->out, p->data + offset, size);
        fputc('\'', p->out);
        break;
    case WS_BINARY:
        fputs("X'", p->out);
        for (size_t i = 0; i < size; i++)
            fprintf(p->out, "%02x", p->data[offset + i]);
        fputc('\'', p->out);
        break;
    case WS_ARRAY:
        print_array(p, ws_type_field(type, 0).type, offset);
        break;
    case WS_MAP:
        print_array(p, ws_type_field(type, 0).type, offset + 8);
        fputs(" -> ", p->out);
        print_array(p, ws_type_field(type, 1).type, offset + 8 + (uint32_t)read_int(p, offset, 8));
        break;
    default:
        fputc('{', p->out);
        print_fields(p, type, offset, ", ");
        fputc('}', p->out);
    }
}

static void print_value(const Printer *p, const ws_type *type, size_t base, size_t slot) {
    ws_kind kind = ws_type_kind(type);
    int64_t value = read_int(p, slot, get_slot_width(type));
    if (kind == WS_BOOLEAN)
        fputs(value ? "true" : "false", p->out);
    else if (kind == WS_FLOAT || kind == WS_DOUBLE)
        print_float(p, slot, get_slot_width(type));
    else if (kind == WS_DATE)
        print_date(p->out, value * SECONDS_PER_DAY);
    else if (kind == WS_TIMESTAMP || kind == WS_TIMESTAMP_NTZ)
        print_timestamp(p->out, value);
    else if (kind == WS_DECIMAL && ws_type_precision(type) <= MAX_LONG_DIGITS)
        print_decimal(p->out, value, ws_type_scale(type));
    else if (kind == WS_DECIMAL || kind >= WS_INTERVAL)
        print_payload(p, type, base + (uint32_t)(value >> 32), (uint32_t)value);
    else
        fprintf(p->out, "%" PRId64, value);
}

void print_row(FILE *out, const ws_type *schema, uint8_t *data, size_t size, bool blank_floats) {
    print_fields(&(Printer){out, data, size, blank_floats}, schema, 0, " | ");
}
