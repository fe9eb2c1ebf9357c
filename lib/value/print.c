/* Prints a Value of any type, recursing into arrays, maps and structs. */
#include "value/print.h"

#include "row/nested.h"
#include "value/interval_text.h"
#include "value/number_text.h"
#include "value/time_text.h"

typedef struct Printer {
    Buffer *out;
    PrintStyle style;
    const Zone *zone;
} Printer;

static void print(const Printer *printer, const ws_type *type, const Value *value);

static int number_to_text(const ws_type *type, const Value *value, PrintStyle style,
                          uint8_t *text) {
    switch (type->kind) {
    case WS_FLOAT:
        return float_to_text((float)value->real, text);
    case WS_DOUBLE:
        return double_to_text(value->real, text);
    case WS_DECIMAL:
        return style == PRINT_LEGACY_CAST
                   ? decimal_to_scientific_text((Decimal){value->decimal, type->scale}, text)
                   : decimal_to_text((Decimal){value->decimal, type->scale}, text);
    default:
        return integer_to_text(value->integer, text);
    }
}

void print_number(Buffer *out, const ws_type *type, const Value *value, PrintStyle style) {
    uint8_t *end = buffer_reserve(out, NUMBER_TEXT_SIZE);
    out->size += number_to_text(type, value, style, end);
}

static void print_hex(Buffer *out, Bytes bytes) {
    buffer_add_byte(out, '[');
    for (int64_t i = 0; i < bytes.size; i++) {
        if (i)
            buffer_add_byte(out, ' ');
        buffer_add_byte(out, hex_digit(bytes.data[i] >> 4));
        buffer_add_byte(out, hex_digit(bytes.data[i] & 15));
    }
    buffer_add_byte(out, ']');
}

static void print_element(const Printer *printer, const char *before, Bytes array,
                          const ws_type *type, int64_t index) {
    Value element = array_get(array, type, index);
    for (; *before; before++)
        buffer_add_byte(printer->out, *before);
    print(printer, type, &element);
}

static void print_array(const Printer *printer, const ws_type *element, Bytes array) {
    buffer_add_byte(printer->out, '[');
    for (int64_t i = 0, length = array_length(array); i < length; i++)
        print_element(printer, i ? ", " : "", array, element, i);
    buffer_add_byte(printer->out, ']');
}

static void print_map(const Printer *printer, const ws_type *type, Bytes map) {
    const ws_type *key = type_child(type, 0), *value = type_child(type, 1);
    Bytes keys = map_key_array(map), values = map_value_array(map);
    buffer_add_byte(printer->out, '{');
    for (int64_t i = 0, length = array_length(keys); i < length; i++) {
        print_element(printer, i ? ", " : "", keys, key, i);
        print_element(printer, " -> ", values, value, i);
    }
    buffer_add_byte(printer->out, '}');
}

static void print_struct(const Printer *printer, const ws_type *type, Bytes row) {
    buffer_add_byte(printer->out, '{');
    for (int i = 0; i < type->field_count; i++) {
        Value field = struct_get(row, type, i);
        if (i)
            buffer_add_text(printer->out, ", ");
        print(printer, type_child(type, i), &field);
    }
    buffer_add_byte(printer->out, '}');
}

static void print(const Printer *printer, const ws_type *type, const Value *value) {
    Buffer *out = printer->out;
    switch (value->is_null ? WS_VOID : type->kind) {
    case WS_VOID:
        buffer_add_text(out, printer->style == PRINT_SHOW ? "NULL" : "null");
        break;
    case WS_BOOLEAN:
        buffer_add_text(out, value->integer ? "true" : "false");
        break;
    case WS_DATE:
        date_print(out, value->integer);
        break;
    case WS_TIMESTAMP:
    case WS_TIMESTAMP_NTZ:
        timestamp_print(out, value->integer,
                        type->kind == WS_TIMESTAMP ? printer->zone : &zone_utc);
        break;
    case WS_YEAR_MONTH:
    case WS_DAY_TIME:
    case WS_INTERVAL:
        interval_print(out, type, *value);
        break;
    case WS_STRING:
    case WS_BINARY:
        if (type->kind == WS_BINARY && printer->style == PRINT_SHOW)
            print_hex(out, value->bytes);
        else
            buffer_add(out, value->bytes);
        break;
    case WS_ARRAY:
        print_array(printer, type_child(type, 0), value->bytes);
        break;
    case WS_MAP:
        print_map(printer, type, value->bytes);
        break;
    case WS_STRUCT:
        print_struct(printer, type, value->bytes);
        break;
    default:
        print_number(out, type, value, printer->style);
    }
}

void print_value(Buffer *out, const ws_type *type, Value value, PrintStyle style,
                 const Zone *zone) {
    print(&(Printer){out, style, zone}, type, &value);
}
