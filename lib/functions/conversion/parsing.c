/* Parses the times, decimals and schemas of from_json and from_csv. */
#include "functions/conversion/parsing.h"

#include "sql/syntax.h"
#include "value/number_text.h"
#include "value/time_pattern.h"
#include "value/time_text.h"

static int find_corrupt_field(Options *options) {
    Bytes name = options_get_text(options, "columnNameOfCorruptRecord", "_corrupt_record");
    const ws_type *type = options->call->type;
    for (int i = 0; type->kind == WS_STRUCT && i < type->field_count; i++) {
        if (!bytes_equal(name, bytes_of(type->fields[i].name)))
            continue;
        if (type_child(type, i)->kind != WS_STRING)
            context_fail(options->cx, options->call->position, "INVALID_CORRUPT_RECORD_TYPE",
                         "The field %.*s for malformed records must be a string.", BYTES_ARG(name));
        return i;
    }
    return -1;
}

ParseOptions parse_options_read(Options *options) {
    Bytes mode = options_get_text(options, "mode", "PERMISSIVE");
    if (text_is_word(mode, "DROPMALFORMED"))
        context_fail(options->cx, options->call->position, "PARSE_MODE_UNSUPPORTED",
                     "The mode of %s must be PERMISSIVE or FAILFAST.",
                     options->call->function->name);
    return (ParseOptions){options_get_time_style(options, true), text_is_word(mode, "FAILFAST"),
                          find_corrupt_field(options)};
}

/* Fields */

static bool has_zone_suffix(Bytes timestamp) {
    Scan scan = scan_trimmed(timestamp);
    while (!scan_is_done(&scan) && *scan.at != ':')
        scan.at++;
    while (scan_is_at_digit(&scan) || is_one_of(scan_peek(&scan), ":."))
        scan.at++;
    return !scan_is_done(&scan);
}

bool parse_time_by_pattern(Context *cx, const TimePattern *pattern, ws_kind kind, Bytes text,
                           int64_t *result) {
    WallTime time;
    int offset;
    if (!time_pattern_parse(cx, pattern, text, &time, &offset))
        return false;
    if (kind != WS_DATE)
        return wall_time_instant(time, kind == WS_TIMESTAMP ? offset : 0, result);
    *result = time.days;
    return fits_int32(time.days);
}

bool parse_time_field(Context *cx, const JsonStyle *style, ws_kind kind, Bytes text, Value *value) {
    const TimePattern *pattern = json_style_get_pattern(style, kind);
    *value = value_integer(0);
    if (pattern)
        return parse_time_by_pattern(cx, pattern, kind, text, &value->integer);
    return !(kind == WS_TIMESTAMP_NTZ && has_zone_suffix(text)) &&
           time_parse(cx, kind, text, style->zone, NOW_FROM_CLOCK, &value->integer);
}

static bool parse_untrimmed_decimal(Bytes text, ParsedDecimal *number) {
    Scan trimmed = scan_trimmed(text);
    return scan_rest(&trimmed).size == text.size && decimal_from_text(text, number);
}

bool parse_decimal_field(Context *cx, const ws_type *type, Bytes text, Value *value) {
    Buffer digits = {.cx = cx};
    if (text.size && memchr(text.data, ',', (size_t)text.size)) {
        for (int64_t i = 0; i < text.size; i++)
            if (text.data[i] != ',')
                buffer_add_byte(&digits, text.data[i]);
        text = buffer_bytes(&digits);
    }
    ParsedDecimal number;
    *value = value_decimal(0);
    return parse_untrimmed_decimal(text, &number) &&
           parsed_decimal_rescale(&number, type, &value->decimal);
}

const ws_type *infer_decimal_type(Context *cx, Bytes text) {
    ParsedDecimal number;
    if (!parse_untrimmed_decimal(text, &number) || number.head.scale < 0)
        return nullptr;
    int64_t precision = max64(number.precision, number.head.scale);
    return precision <= WS_MAX_PRECISION ? type_decimal(cx, (int)precision, number.head.scale)
                                         : nullptr;
}

/* Records */

Value *create_null_fields(Context *cx, const ws_type *type) {
    Value *fields = context_alloc(cx, (size_t)type->field_count * sizeof *fields);
    for (int i = 0; i < type->field_count; i++)
        fields[i] = value_null();
    return fields;
}

void handle_malformed_record(Call *call, const ParseOptions *options, Bytes text, Value *fields) {
    if (options->fails_fast)
        call_fail(call, "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION",
                  "'%.*s' is not a valid %s. The mode PERMISSIVE gives NULLs instead.",
                  BYTES_ARG(text), type_name(call->cx, call->expr->type));
    if (options->corrupt_field >= 0)
        fields[options->corrupt_field] = value_bytes(text);
}

/* Schemas */

typedef struct TypeText {
    Context *cx;
    Bytes rest;
    const ws_type *type;
} TypeText;

static void parse_type_text(void *state) {
    TypeText *text = state;
    text->type = parse_type_prefix(text->cx, &text->rest);
}

/* NULL unless all of the text is one type. */
static const ws_type *try_parse_type(Context *cx, Bytes source) {
    TypeText text = {cx, source, nullptr};
    ws_status status = context_try(cx, parse_type_text, &text);
    if (status != WS_OK &&
        (status != WS_QUERY_ERROR || strcmp(cx->error.error_class, "UNSUPPORTED_FEATURE") == 0))
        context_raise(cx);
    return text.rest.size ? nullptr : text.type;
}

void bind_schema(Binder *binder, Expr *call) {
    Context *cx = bind_context(binder);
    Expr *argument = call->args[1];
    Value schema = argument->is_constant && argument->type->kind == WS_STRING
                       ? bind_constant(binder, call, argument)
                       : value_null();
    if (schema.is_null)
        bind_fail(binder, call, "INVALID_SCHEMA.NON_STRING_LITERAL",
                  "The schema of %s must be a constant string, such as 'id INT, name STRING'.",
                  call->function->name);
    if (schema.bytes.size && schema.bytes.data[0] == '{')
        bind_fail(binder, call, "UNSUPPORTED_FEATURE",
                  "A schema in JSON is not supported. Write it as 'id INT, name STRING'.");
    call->args[1] = bind_literal(binder, TYPE(STRING), schema);
    Bytes as_struct =
        bytes_of(context_format(cx, "STRUCT<%s\n>", context_string(cx, schema.bytes)));
    call->type = try_parse_type(cx, as_struct);
    if (!call->type || call->type->field_count == 0)
        call->type = try_parse_type(cx, schema.bytes);
    if (!call->type)
        bind_fail(binder, call, "PARSE_SYNTAX_ERROR",
                  "The schema '%.*s' is neither a type nor a list of names and types.",
                  BYTES_ARG(schema.bytes));
}

void bind_sample_record(Binder *binder, Expr *call) {
    Value record = bind_constant(binder, call, call->args[0]);
    if (record.is_null)
        bind_fail(binder, call, "DATATYPE_MISMATCH.UNEXPECTED_NULL",
                  "Argument 1 of %s must not be NULL.", call->function->name);
    bind_require_type(binder, call, 0, TYPE(STRING));
}

static void print_field_name(Buffer *out, const char *name) {
    bool is_plain = *name && !is_digit(*name);
    for (const char *c = name; *c; c++)
        is_plain &= is_letter(*c) || is_digit(*c) || *c == '_';
    buffer_add_text(out, is_plain ? "" : "`");
    for (const char *c = name; *c; c++)
        buffer_add(out, *c == '`' ? bytes_of("``") : (Bytes){(const uint8_t *)c, 1});
    buffer_add_text(out, is_plain ? ": " : "`: ");
}

/* No map is ever inferred. */
static void print_schema(Buffer *out, const ws_type *type) {
    if (!type_is_nested(type)) {
        for (const char *c = type_name(out->cx, type); *c; c++)
            buffer_add_byte(out, upper_case(*c));
        return;
    }
    buffer_add_text(out, type->kind == WS_STRUCT ? "STRUCT<" : "ARRAY<");
    for (int i = 0; i < type->field_count; i++) {
        buffer_add_text(out, i ? ", " : "");
        if (type->kind == WS_STRUCT)
            print_field_name(out, type->fields[i].name);
        print_schema(out, type_child(type, i));
    }
    buffer_add_byte(out, '>');
}

Value format_schema(Context *cx, const ws_type *type) {
    Buffer out = {.cx = cx};
    print_schema(&out, type);
    return value_bytes(buffer_bytes(&out));
}
