/* Values as Spark's JSON writer prints them. */
#pragma once

#include "base/buffer.h"
#include "base/type.h"
#include "base/value.h"

typedef struct TimePattern TimePattern;
typedef struct Zone Zone;

typedef struct JsonStyle {
    const Zone *zone;
    /* For dates, timestamps and those with no zone. NULL stands for ISO 8601, to the millisecond.
     */
    const TimePattern *date_pattern, *timestamp_pattern, *ntz_pattern;
    bool keeps_null_fields;
    bool is_pretty;
} JsonStyle;

/* Appends a value of any type, which may be NULL. */
void json_write(Buffer *out, const ws_type *type, Value value, const JsonStyle *style);

/* NULL for a kind that has no pattern. */
const TimePattern *json_style_get_pattern(const JsonStyle *style, ws_kind kind);

/* Appends a date or a timestamp, without quotes or escapes. */
void json_print_time(Buffer *out, ws_kind kind, int64_t time, const JsonStyle *style);

/* Appends the escape for a control character, a quote or a backslash. */
void json_add_escape(Buffer *out, uint8_t byte);

/* What goes between the quotes of a JSON string: the text itself, unless it needs escapes. */
Bytes json_escape(Context *cx, Bytes text);

/* What goes between the quotes for binary. */
void json_add_base64(Buffer *out, Bytes bytes);
