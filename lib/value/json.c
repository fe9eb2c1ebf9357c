/* A recursive JSON writer for Values, with Jackson's escapes and pretty-printing. */
#include "value/json.h"

#include "row/nested.h"
#include "value/byte_search.h"
#include "value/number_text.h"
#include "value/print.h"
#include "value/time_pattern.h"
#include "value/time_text.h"
#include "value/utf8.h"

#include <math.h>
#include <nettle/base64.h>
#include <stdlib.h>

typedef struct Writer {
    Buffer *out;
    const JsonStyle *style;
    int depth; /* of objects, as arrays are not indented */
} Writer;

static void write_value(Writer *writer, const ws_type *type, const Value *value);

static bool needs_escape(uint8_t byte) {
    return byte < ' ' || byte == '"' || byte == '\\';
}

void json_add_escape(Buffer *out, uint8_t byte) {
    static const char letters[128] = {['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
                                      ['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't'};
    if (letters[byte])
        buffer_add(out, (Bytes){ITEMS(uint8_t, '\\', (uint8_t)letters[byte])});
    else
        buffer_add(out, (Bytes){ITEMS(uint8_t, '\\', 'u', '0', '0', hex_digit(byte >> 4),
                                      hex_digit(byte & 15))});
}

static inline uint64_t has_unusual_byte(uint64_t word) {
    return word_has_byte_below(word, ' ') | word_has_byte(word, '"') | word_has_byte(word, '\\') |
           word_has_high_byte(word);
}

Bytes json_escape(Context *cx, Bytes text) {
    if (!text_has(text, has_unusual_byte))
        return text;
    text = utf8_repair(cx, text);
    Buffer out = {.cx = cx};
    int64_t copied = 0;
    for (int64_t i = 0; i < text.size; i++) {
        if (!needs_escape(text.data[i]))
            continue;
        buffer_add(&out, bytes_slice(text, copied, i));
        json_add_escape(&out, text.data[i]);
        copied = i + 1;
    }
    if (!copied)
        return text;
    buffer_add(&out, bytes_slice(text, copied, text.size));
    return buffer_bytes(&out);
}

void json_add_base64(Buffer *out, Bytes bytes) {
    int64_t size = BASE64_ENCODE_RAW_LENGTH(bytes.size);
    if (size)
        base64_encode_raw((char *)buffer_reserve(out, size), (size_t)bytes.size, bytes.data);
    out->size += size;
}

static void add_padded(Buffer *out, int before, int64_t number, int digits) {
    uint8_t *end = buffer_reserve(out, NUMBER_TEXT_SIZE);
    /* A leading 1 keeps the zeros after it. */
    out->size += integer_to_text((int64_t)powers_of_ten[digits] + number, end);
    *end = (uint8_t)before;
}

static void add_wall_time(Buffer *out, WallTime time) {
    date_print(out, time.days);
    add_padded(out, 'T', time.micros / MICROS_PER_HOUR, 2);
    add_padded(out, ':', time.micros / MICROS_PER_MINUTE % 60, 2);
    add_padded(out, ':', time.micros / MICROS_PER_SECOND % 60, 2);
    add_padded(out, '.', time.micros / MICROS_PER_MILLI % 1000, 3);
}

static void add_instant(Buffer *out, int64_t instant, const Zone *zone) {
    int offset = zone_offset(zone, instant), seconds = abs(offset);
    add_wall_time(out, wall_time_at(instant, offset));
    if (!offset) {
        buffer_add_byte(out, 'Z');
        return;
    }
    add_padded(out, offset < 0 ? '-' : '+', seconds / 3600, 2);
    add_padded(out, ':', seconds / 60 % 60, 2);
    if (seconds % 60)
        add_padded(out, ':', seconds % 60, 2);
}

const TimePattern *json_style_get_pattern(const JsonStyle *style, ws_kind kind) {
    return kind == WS_DATE            ? style->date_pattern
           : kind == WS_TIMESTAMP     ? style->timestamp_pattern
           : kind == WS_TIMESTAMP_NTZ ? style->ntz_pattern
                                      : nullptr;
}

void json_print_time(Buffer *out, ws_kind kind, int64_t time, const JsonStyle *style) {
    const TimePattern *pattern = json_style_get_pattern(style, kind);
    if (pattern && kind == WS_DATE && ckd_mul(&time, time, MICROS_PER_DAY))
        context_fail(out->cx, WS_NO_POSITION, "UNSUPPORTED_FEATURE",
                     "dateFormat does not support dates beyond the range of timestamps.");
    if (pattern)
        time_pattern_print(out, pattern, time);
    else if (kind == WS_DATE)
        date_print(out, time);
    else if (kind == WS_TIMESTAMP)
        add_instant(out, time, style->zone);
    else
        add_wall_time(out, wall_time_at(time, 0));
}

static void write_quoted(Writer *writer, const ws_type *type, const Value *value) {
    Buffer *out = writer->out;
    buffer_add_byte(out, '"');
    if (json_style_get_pattern(writer->style, type->kind)) {
        Buffer text = {.cx = out->cx};
        json_print_time(&text, type->kind, value->integer, writer->style);
        buffer_add(out, json_escape(out->cx, buffer_bytes(&text)));
    } else if (type->kind == WS_STRING) {
        buffer_add(out, json_escape(out->cx, value->bytes));
    } else if (type->kind == WS_BINARY) {
        json_add_base64(out, value->bytes);
    } else if (type->kind == WS_TIMESTAMP || type->kind == WS_TIMESTAMP_NTZ) {
        json_print_time(out, type->kind, value->integer, writer->style);
    } else {
        print_value(out, type, *value, PRINT_LEGACY_CAST, writer->style->zone);
    }
    buffer_add_byte(out, '"');
}

static void start_line(Writer *writer) {
    buffer_add_byte(writer->out, '\n');
    for (int i = 0; i < writer->depth; i++)
        buffer_add_text(writer->out, "  ");
}

static void open_object(Writer *writer) {
    buffer_add_byte(writer->out, '{');
    writer->depth++;
}

/* A key that is a date, a timestamp or a one-number interval shows as that number. One that is
 * nested or binary shows as its JSON, where Spark prints what Java has for the object. */
static void write_key(Writer *writer, int64_t index, const ws_type *type, Value key) {
    if (index)
        buffer_add_byte(writer->out, ',');
    if (writer->style->is_pretty)
        start_line(writer);
    bool is_count = type->kind >= WS_DATE && type->kind <= WS_DAY_TIME;
    if (type_is_nested(type)) {
        Buffer text = {.cx = writer->out->cx};
        json_write(&text, type, key, &(JsonStyle){.zone = writer->style->zone});
        write_quoted(writer, TYPE(STRING), &(Value){.bytes = buffer_bytes(&text)});
    } else {
        write_quoted(writer, is_count ? TYPE(BIGINT) : type, &key);
    }
    buffer_add(writer->out, writer->style->is_pretty ? bytes_of(" : ") : bytes_of(":"));
}

static void close_object(Writer *writer, int64_t count) {
    writer->depth--;
    if (writer->style->is_pretty && count)
        start_line(writer);
    else if (writer->style->is_pretty)
        buffer_add_byte(writer->out, ' ');
    buffer_add_byte(writer->out, '}');
}

static void write_struct(Writer *writer, const ws_type *type, Bytes row) {
    int count = 0;
    open_object(writer);
    for (int i = 0; i < type->field_count; i++) {
        Value field = struct_get(row, type, i);
        if (field.is_null && !writer->style->keeps_null_fields)
            continue;
        write_key(writer, count++, TYPE(STRING), value_bytes(bytes_of(type->fields[i].name)));
        write_value(writer, type_child(type, i), &field);
    }
    close_object(writer, count);
}

static void write_map(Writer *writer, const ws_type *type, Bytes map) {
    const ws_type *key = type_child(type, 0), *value = type_child(type, 1);
    Bytes keys = map_key_array(map), values = map_value_array(map);
    int64_t length = array_length(keys);
    open_object(writer);
    for (int64_t i = 0; i < length; i++) {
        write_key(writer, i, key, array_get(keys, key, i));
        Value item = array_get(values, value, i);
        write_value(writer, value, &item);
    }
    close_object(writer, length);
}

static void write_array(Writer *writer, const ws_type *element, Bytes array) {
    bool is_pretty = writer->style->is_pretty;
    buffer_add_byte(writer->out, '[');
    for (int64_t i = 0, length = array_length(array); i < length; i++) {
        if (i)
            buffer_add_byte(writer->out, ',');
        if (is_pretty)
            buffer_add_byte(writer->out, ' ');
        Value item = array_get(array, element, i);
        write_value(writer, element, &item);
    }
    if (is_pretty)
        buffer_add_byte(writer->out, ' ');
    buffer_add_byte(writer->out, ']');
}

static void write_value(Writer *writer, const ws_type *type, const Value *value) {
    if (value->is_null || type->kind == WS_BOOLEAN)
        print_value(writer->out, type, *value, PRINT_LEGACY_CAST, writer->style->zone);
    else if (type_is_real(type) ? isfinite(value->real) : type_is_numeric(type))
        print_number(writer->out, type, value, PRINT_LEGACY_CAST);
    else if (type->kind == WS_ARRAY)
        write_array(writer, type_child(type, 0), value->bytes);
    else if (type->kind == WS_MAP)
        write_map(writer, type, value->bytes);
    else if (type->kind == WS_STRUCT)
        write_struct(writer, type, value->bytes);
    else
        write_quoted(writer, type, value);
}

void json_write(Buffer *out, const ws_type *type, Value value, const JsonStyle *style) {
    write_value(&(Writer){out, style, 0}, type, &value);
}
