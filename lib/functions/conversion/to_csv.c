/* to_csv: a struct as one record in Spark's dialect, which escapes quotes with a backslash. */
#include "functions/conversion/csv_dialect.h"
#include "functions/conversion/tables.h"
#include "row/nested.h"
#include "value/print.h"
#include "value/time_types.h"
#include "value/utf8.h"

typedef struct CsvStyle {
    JsonStyle times;
    CsvDialect dialect;
    Bytes empty_text;
    bool quotes_all;
    bool has_null_text;
    bool needs_quotes[UINT8_MAX + 1]; /* by byte; a longer separator is searched for */
} CsvStyle;

static void *prepare_style(Context *cx, const Call *call, Bytes map) {
    Options options = options_open(cx, call, map);
    CsvStyle style = {options_get_time_style(&options, false),
                      csv_dialect_read(&options, true),
                      options_get_text(&options, "emptyValue", "\"\""),
                      options_get_flag(&options, "quoteAll", false),
                      !options_get(&options, "nullValue").is_null,
                      {['\n'] = true, ['\r'] = true}};
    style.needs_quotes[style.dialect.quote] = options_get_flag(&options, "escapeQuotes", true);
    if (style.dialect.separator.size == 1)
        style.needs_quotes[style.dialect.separator.data[0]] = true;
    options_close(&options);
    return context_copy(cx, &style, sizeof style);
}

static void print_field(Buffer *out, const CsvStyle *style, const ws_type *type, Value value);

static void print_member(Buffer *out, const CsvStyle *style, const ws_type *type, Value value,
                         bool is_first) {
    if (value.is_null ? style->has_null_text : !is_first)
        buffer_add_byte(out, ' ');
    if (value.is_null)
        buffer_add(out, style->dialect.null_text);
    else
        print_field(out, style, type, value);
}

static void print_nested(Buffer *out, const CsvStyle *style, const ws_type *type, Bytes bytes) {
    Bytes items = type->kind == WS_MAP ? map_key_array(bytes) : bytes;
    int64_t count = type->kind == WS_STRUCT ? type->field_count : array_length(items);
    buffer_add_byte(out, type->kind == WS_ARRAY ? '[' : '{');
    for (int64_t i = 0; i < count; i++) {
        buffer_add_text(out, i ? "," : "");
        const ws_type *item_type = type_child(type, type->kind == WS_STRUCT ? (int)i : 0);
        print_member(out, style, item_type,
                     type->kind == WS_STRUCT ? struct_get(bytes, type, (int)i)
                                             : array_get(items, item_type, i),
                     i == 0);
        if (type->kind == WS_MAP) {
            buffer_add_text(out, " ->");
            print_member(out, style, type_child(type, 1),
                         array_get(map_value_array(bytes), type_child(type, 1), i), false);
        }
    }
    buffer_add_byte(out, type->kind == WS_ARRAY ? ']' : '}');
}

static void print_field(Buffer *out, const CsvStyle *style, const ws_type *type, Value value) {
    if (type->kind == WS_STRING)
        buffer_add(out, utf8_repair(out->cx, value.bytes));
    else if (type_is_nested(type))
        print_nested(out, style, type, value.bytes);
    else if (type_is_datetime(type))
        json_print_time(out, type->kind, value.integer, &style->times);
    else
        print_value(out, type, value, type->kind == WS_BINARY ? PRINT_SHOW : PRINT_LEGACY_CAST,
                    style->times.zone);
}

static bool needs_quotes(const CsvStyle *style, Bytes text, bool is_first) {
    bool is_needed = style->quotes_all || (is_first && text.size && text.data[0] == '#');
    for (int64_t i = 0; i < text.size; i++)
        is_needed |= style->needs_quotes[text.data[i]];
    Bytes separator = style->dialect.separator;
    return is_needed || (separator.size > 1 && utf8_find(text, separator, 0) >= 0);
}

static void write_field(Buffer *out, const CsvStyle *style, Bytes text, bool is_first) {
    const CsvDialect *dialect = &style->dialect;
    if (!needs_quotes(style, text, is_first)) {
        buffer_add(out, text);
        return;
    }
    buffer_add_byte(out, dialect->quote);
    for (int64_t i = 0; i < text.size; i++) {
        if (text.data[i] == dialect->quote || text.data[i] == dialect->escape)
            buffer_add_byte(out, dialect->escape);
        buffer_add_byte(out, text.data[i]);
    }
    buffer_add_byte(out, dialect->quote);
}

static Value format_csv(Call *call, const Value *args) {
    const CsvStyle *style = call_prepared(call, args, 1, prepare_style);
    const ws_type *type = call_arg_type(call, 0);
    Buffer field = {.cx = call->cx}, out = {.cx = call->cx};
    buffer_reserve(&field, USUAL_TEXT_SIZE);
    buffer_reserve(&out, USUAL_TEXT_SIZE);
    for (int i = 0; i < type->field_count; i++) {
        if (i)
            buffer_add(&out, style->dialect.separator);
        Value value = struct_get(args[0].bytes, type, i);
        field.size = 0;
        if (value.is_null)
            buffer_add(&field, style->dialect.null_text);
        else
            print_field(&field, style, type_child(type, i), value);
        Bytes text = csv_trim(&style->dialect, buffer_bytes(&field));
        if (text.size == 0 && !style->dialect.trims_start)
            text = buffer_bytes(&field); /* all of it is leading white space */
        if (text.size || value.is_null)
            write_field(&out, style, text, i == 0);
        else
            buffer_add(&out, style->empty_text);
    }
    return out.size ? value_bytes(buffer_bytes(&out)) : value_null();
}

static Expr *bind_to_csv(Binder *binder, Expr *call) {
    const ws_type *type = call->args[0]->type;
    bind_options(binder, call, 1, prepare_style);
    if (type->kind != WS_STRUCT && type->kind != WS_VOID)
        bind_fail(binder, call, "DATATYPE_MISMATCH.UNSUPPORTED_INPUT_TYPE",
                  "to_csv takes a struct, not %s.", type_name(bind_context(binder), type));
    return call;
}

const Function to_csv_functions[] = {
    {.name = "to_csv",
     .signature = "any, any? -> string",
     .bind = bind_to_csv,
     .kernel = format_csv,
     .summary = "A struct as one CSV record. A map of options may set sep, quote, escape, "
                "quoteAll, escapeQuotes, nullValue, emptyValue, ignoreLeadingWhiteSpace, "
                "ignoreTrailingWhiteSpace, timeZone, dateFormat, timestampFormat and "
                "timestampNTZFormat.",
     .example = "to_csv(struct(7, 'tea, green'))"},
    {},
};
