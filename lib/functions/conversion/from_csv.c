/* from_csv and schema_of_csv. A field that does not fit its type is NULL, as is a missing one. */
#include "functions/conversion/csv_dialect.h"
#include "functions/conversion/parsing.h"
#include "functions/conversion/tables.h"
#include "row/nested.h"
#include "value/interval_text.h"
#include "value/number_text.h"
#include "value/utf8.h"

#include <math.h>

typedef struct CsvOptions {
    ParseOptions parsing;
    CsvDialect dialect;
    Bytes nan, positive_infinity, negative_infinity;
} CsvOptions;

static void *prepare_options(Context *cx, const Call *call, Bytes map) {
    Options options = options_open(cx, call, map);
    CsvOptions result = {parse_options_read(&options), csv_dialect_read(&options, false),
                         options_get_text(&options, "nanValue", "NaN"),
                         options_get_text(&options, "positiveInf", "Inf"),
                         options_get_text(&options, "negativeInf", "-Inf")};
    options_close(&options);
    return context_copy(cx, &result, sizeof result);
}

/* Each of these returns false for text that is no value of the type. */

static bool parse_integer(const ws_type *type, Bytes text, Value *value) {
    int64_t number = 0, max = INT64_MAX >> (64 - 8 * type_slot_size(type));
    bool is_valid = text.size && text.data[0] > ' ' && is_digit(text.data[text.size - 1]) &&
                    integer_from_text(text, false, &number);
    *value = value_integer(number);
    return is_valid && number >= -max - 1 && number <= max;
}

/* Casts also read words such as "inf" and "nan", which Java's parseDouble does not. */
static bool is_java_non_finite(Bytes text) {
    Scan scan = scan_trimmed(text);
    scan_sign(&scan);
    Bytes word = scan_rest(&scan);
    return !is_letter(scan_peek(&scan)) || bytes_equal(word, bytes_of("Infinity")) ||
           bytes_equal(word, bytes_of("NaN"));
}

static bool parse_real(const CsvOptions *options, const ws_type *type, Bytes text, Value *value) {
    *value = value_real(bytes_equal(text, options->nan)                 ? NAN
                        : bytes_equal(text, options->positive_infinity) ? INFINITY
                        : bytes_equal(text, options->negative_infinity) ? -INFINITY
                                                                        : 0);
    if (value->real != 0)
        return true;
    float narrow = 0;
    bool is_valid = type->kind == WS_FLOAT ? float_from_text(text, &narrow)
                                           : double_from_text(text, &value->real);
    if (type->kind == WS_FLOAT)
        value->real = narrow;
    return is_valid && (isfinite(value->real) || is_java_non_finite(text));
}

static bool parse_field(Context *cx, const CsvOptions *options, const ws_type *type, Bytes text,
                        Value *value) {
    if (type_is_text(type)) {
        *value = value_bytes(text);
        return true;
    }
    if (type_is_integral(type))
        return parse_integer(type, text, value);
    if (type_is_real(type))
        return parse_real(options, type, text, value);
    switch (type->kind) {
    case WS_BOOLEAN:
        *value = value_integer(text_is_word(text, "true"));
        return value->integer || text_is_word(text, "false");
    case WS_DECIMAL:
        return parse_decimal_field(cx, type, text, value);
    case WS_DATE:
    case WS_TIMESTAMP:
    case WS_TIMESTAMP_NTZ:
        return parse_time_field(cx, &options->parsing.times, type->kind, text, value);
    case WS_VOID:
        *value = value_null();
        return true;
    default:
        return !interval_parse(type, text, value);
    }
}

static Value parse_csv(Call *call, const Value *args) {
    Context *cx = call->cx;
    const ws_type *type = call->expr->type;
    const CsvOptions *options = call_prepared(call, args, 2, prepare_options);
    Value *fields = create_null_fields(cx, type);
    Scan record = scan_of(utf8_repair(cx, args[0].bytes));
    bool has_next = !scan_is_done(&record), is_malformed = false;
    for (int i = 0; i < type->field_count && args[0].bytes.size; i++) {
        if (i == options->parsing.corrupt_field)
            continue;
        is_malformed |= !has_next;
        if (has_next)
            has_next = csv_read_field(cx, &options->dialect, &record, &fields[i]);
        if (!fields[i].is_null &&
            !parse_field(cx, options, type_child(type, i), fields[i].bytes, &fields[i])) {
            fields[i] = value_null();
            is_malformed = true;
        }
    }
    if (is_malformed || has_next)
        handle_malformed_record(call, &options->parsing, args[0].bytes, fields);
    return value_bytes(struct_build(cx, type, fields));
}

static Expr *bind_from_csv(Binder *binder, Expr *call) {
    Context *cx = bind_context(binder);
    bind_schema(binder, call);
    if (call->type->kind != WS_STRUCT)
        bind_fail(binder, call, "INVALID_SCHEMA.NON_STRUCT_TYPE",
                  "The schema of from_csv must be a struct, not %s.", type_name(cx, call->type));
    for (int i = 0; i < call->type->field_count; i++)
        if (type_is_nested(type_child(call->type, i)))
            bind_fail(binder, call, "UNSUPPORTED_DATATYPE", "from_csv cannot read a field of %s.",
                      type_name(cx, type_child(call->type, i)));
    bind_options(binder, call, 2, prepare_options);
    bind_require_type(binder, call, 0, TYPE(STRING));
    return call;
}

/* Without a dateFormat, only yyyy-MM-dd is inferred to be a date. */
static bool may_infer_date(const CsvOptions *options, Bytes text) {
    return options->parsing.times.date_pattern || (text.size == 10 && text.data[4] == '-' &&
                                                   text.data[7] == '-' && is_digit(text.data[9]));
}

static const ws_type *infer_field_type(Context *cx, const CsvOptions *options, Bytes text) {
    const ws_type *decimal = infer_decimal_type(cx, text);
    const ws_type *candidates[] = {TYPE(INT),
                                   TYPE(BIGINT),
                                   decimal && decimal->scale == 0 ? decimal : nullptr,
                                   TYPE(DOUBLE),
                                   may_infer_date(options, text) ? TYPE(DATE) : nullptr,
                                   TYPE(TIMESTAMP),
                                   TYPE(BOOLEAN)};
    for (int i = 0; i < COUNT_OF(candidates); i++)
        if (candidates[i] && parse_field(cx, options, candidates[i], text, &(Value){}))
            return candidates[i];
    return TYPE(STRING);
}

static Value infer_schema(Call *call, const Value *args) {
    Context *cx = call->cx;
    const CsvOptions *options = call_prepared(call, args, 1, prepare_options);
    Scan record = scan_of(args[0].bytes);
    LIST(ws_field) fields = {};
    for (bool has_next = true; has_next;) {
        Value field;
        has_next = csv_read_field(cx, &options->dialect, &record, &field);
        LIST_ADD(
            cx, &fields,
            (ws_field){context_format(cx, "_c%d", fields.count),
                       field.is_null ? TYPE(STRING) : infer_field_type(cx, options, field.bytes)});
    }
    return format_schema(cx, type_struct(cx, fields.items, fields.count));
}

static Expr *bind_csv_schema(Binder *binder, Expr *call) {
    bind_sample_record(binder, call);
    bind_options(binder, call, 1, prepare_options);
    return call;
}

const Function from_csv_functions[] = {
    {.name = "from_csv",
     .signature = "any, any, any? -> ?",
     .bind = bind_from_csv,
     .kernel = parse_csv,
     .never_null = true,
     .summary = "One CSV record as a struct of a constant schema, with NULL for what does not fit. "
                "A map of options may set sep, quote, escape, nullValue, nanValue, positiveInf, "
                "negativeInf, ignoreLeadingWhiteSpace, ignoreTrailingWhiteSpace, mode, "
                "columnNameOfCorruptRecord, timeZone, dateFormat, timestampFormat and "
                "timestampNTZFormat.",
     .example = "from_csv('7,\"tea, green\"', 'id INT, item STRING').item"},
    {.name = "schema_of_csv",
     .signature = "any, any? -> string",
     .bind = bind_csv_schema,
     .kernel = infer_schema,
     .never_null = true,
     .summary = "The schema of a constant CSV record, given the options of from_csv.",
     .example = "schema_of_csv('7,2.5,tea')"},
    {},
};
