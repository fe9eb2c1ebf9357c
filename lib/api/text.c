/* The public calls that read types and values from text. */
#include "wholestage/text.h"

#include "base/memory.h"
#include "functions/conversion/parsing.h"
#include "sql/syntax.h"
#include "value/number_text.h"
#include "value/time_pattern.h"
#include "value/time_text.h"
#include "value/time_types.h"
#include "value/utf8.h"
#include "vector/api.h"

typedef struct TypeParse {
    Context cx;
    const char *text;
    ws_type **type;
} TypeParse;

static void parse_whole_type(void *state) {
    TypeParse *parse = state;
    Bytes rest = bytes_of(parse->text);
    const ws_type *type = parse_type_prefix(&parse->cx, &rest);
    if (rest.size)
        context_fail(&parse->cx, WS_NO_POSITION, "PARSE_SYNTAX_ERROR",
                     "'%.200s' has text after its type.", parse->text);
    *parse->type = type_clone(&parse->cx.allocator, type);
    if (!*parse->type)
        context_out_of_memory(&parse->cx);
}

ws_status ws_type_parse(const char *text, ws_type **type, ws_error *error) {
    *type = nullptr;
    TypeParse parse = {.text = text, .type = type};
    return api_run(&parse.cx, nullptr, parse_whole_type, &parse, error);
}

struct ws_time_format {
    Context cx;
    const char *pattern_text, *zone_name;
    const Zone *zone;
    const TimePattern *pattern;
};

static void compile_format(void *state) {
    ws_time_format *format = state;
    Context *cx = &format->cx;
    format->zone_name = context_string(cx, bytes_of(format->zone_name));
    format->zone = zone_find(cx, bytes_of(format->zone_name));
    if (!format->zone)
        context_fail(cx, WS_NO_POSITION, "INVALID_TIMEZONE", "'%.200s' is not a time zone.",
                     format->zone_name);
    if (format->pattern_text) {
        format->pattern_text = context_string(cx, bytes_of(format->pattern_text));
        format->pattern = time_pattern_compile(cx, WS_NO_POSITION, bytes_of(format->pattern_text),
                                               true, bytes_of(format->zone_name));
    }
}

ws_status ws_time_format_create(const char *pattern, const char *time_zone,
                                const ws_allocator *allocator, ws_time_format **result,
                                ws_error *error) {
    ws_allocator chosen = allocator_or_default(allocator);
    ws_time_format *format = *result = memory_zeroed(&chosen, sizeof *format);
    if (!format)
        return error_out_of_memory(error);
    *format = (ws_time_format){.pattern_text = pattern, .zone_name = time_zone};
    context_init(&format->cx, &chosen);
    if (context_try(&format->cx, compile_format, format) == WS_OK)
        return WS_OK;
    ws_status status = error_copy(error, &format->cx.error);
    ws_time_format_free(format);
    *result = nullptr;
    return status;
}

void ws_time_format_free(ws_time_format *format) {
    if (!format)
        return;
    ws_allocator allocator = format->cx.allocator;
    context_destroy(&format->cx);
    memory_release(&allocator, format);
}

typedef struct TimeParse {
    Context *cx;
    const ws_time_format *format;
    Bytes text;
    ws_value *value;
} TimeParse;

static void parse_time(void *state) {
    const TimeParse *parse = state;
    const ws_time_format *format = parse->format;
    ws_kind kind = parse->value->kind;
    int64_t *result = &parse->value->integer;
    if (format->pattern
            ? !parse_time_by_pattern(parse->cx, format->pattern, kind, parse->text, result)
            : !time_parse(parse->cx, kind, parse->text, format->zone, NOW_FROM_CLOCK, result))
        *parse->value = ws_null();
}

static bool parse_number(const ws_type *type, Bytes text, ws_value *value) {
    if (type->kind == WS_DOUBLE)
        return double_from_text(text, &value->real);
    if (type->kind == WS_FLOAT) {
        float number = 0;
        bool is_valid = float_from_text(text, &number);
        value->real = number;
        return is_valid;
    }
    if (type->kind == WS_DECIMAL) {
        ParsedDecimal parsed;
        Int128 unscaled;
        if (!decimal_from_text(text, &parsed) || !parsed_decimal_rescale(&parsed, type, &unscaled))
            return false;
        value->decimal = (ws_unscaled){(uint64_t)unscaled, (int64_t)(unscaled >> 64)};
        return true;
    }
    int64_t max = INT64_MAX >> (64 - 8 * type_slot_size(type));
    return integer_from_text(text, false, &value->integer) && value->integer <= max &&
           value->integer >= ~max;
}

ws_status ws_parse_value(const ws_type *type, ws_bytes text, const ws_time_format *format,
                         ws_value *value, ws_error *error) {
    *value = (ws_value){.kind = type->kind};
    if (type_is_datetime(type) && format) {
        Context cx;
        return api_run(&cx, &format->cx.allocator, parse_time,
                       &(TimeParse){&cx, format, text, value}, error);
    }
    if (type->kind == WS_BOOLEAN) {
        bool truth;
        *value = boolean_from_text(text, &truth) ? ws_integer(WS_BOOLEAN, truth) : ws_null();
    } else if (!type_is_numeric(type)) {
        return error_invalid(error, "`type` must be a boolean or a number, or a date or a "
                                    "timestamp with a `format`.");
    } else if (!parse_number(type, text, value)) {
        *value = ws_null();
    }
    return WS_OK;
}

bool ws_utf8_is_valid(ws_bytes text) {
    return utf8_is_valid(text);
}

int64_t ws_utf8_repair(ws_bytes text, uint8_t *output) {
    int64_t size = 0;
    for (int64_t offset = 0; offset < text.size;)
        size += utf8_encode(utf8_decode(text, &offset), output + size);
    return size;
}
