/* from_json: JSON text to a value of a given type.
 *
 * A value that does not fit its type makes the nearest enclosing struct field NULL, and the rest of
 * the record is kept. A syntax error loses the whole record. */
#include "functions/conversion/parsing.h"
#include "functions/conversion/tables.h"
#include "row/nested.h"
#include "value/calendar.h"
#include "value/interval_text.h"
#include "value/json_scanner.h"
#include "value/number_text.h"

#include <nettle/base64.h>

typedef struct JsonOptions {
    ParseOptions parsing;
    unsigned extensions;
} JsonOptions;

typedef struct JsonReader {
    JsonScanner scanner;
    const JsonOptions *options;
    const ws_type *mismatched_type; /* the first that a value did not fit, or NULL */
} JsonReader;

static void *prepare_options(Context *cx, const Call *call, Bytes map) {
    Options options = options_open(cx, call, map);
    JsonOptions result = {parse_options_read(&options), options_get_json_extensions(&options)};
    options_close(&options);
    return context_copy(cx, &result, sizeof result);
}

/* Scalars. Each function returns false if the token does not fit the type. */

static bool decode_base64(Context *cx, Bytes text, Value *value) {
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    size_t size = BASE64_DECODE_LENGTH((size_t)text.size);
    uint8_t *bytes = context_alloc(cx, size);
    bool is_valid =
        base64_decode_update(&decoder, &size, bytes, (size_t)text.size, (const char *)text.data) &&
        base64_decode_final(&decoder);
    *value = value_bytes((Bytes){bytes, (int64_t)size});
    return is_valid;
}

static bool convert_date(const JsonReader *reader, Bytes text, Value *value) {
    const JsonStyle *style = &reader->options->parsing.times;
    /* Old versions of Spark wrote the number of days. */
    return parse_time_field(reader->scanner.cx, style, WS_DATE, text, value) ||
           (!style->date_pattern && text.size && text.data[0] > ' ' &&
            integer_from_text(text, false, &value->integer) && fits_int32(value->integer));
}

static bool convert_string(const JsonReader *reader, const ws_type *type, Value *value) {
    Context *cx = reader->scanner.cx;
    Bytes text = json_get_string(&reader->scanner);
    switch (type->kind) {
    case WS_FLOAT:
    case WS_DOUBLE:
        return reader->options->extensions & JSON_NON_FINITE_NUMBERS &&
               json_parse_non_finite(text, &value->real);
    case WS_DECIMAL:
        return parse_decimal_field(cx, type, text, value);
    case WS_DATE:
        return convert_date(reader, text, value);
    case WS_TIMESTAMP:
    case WS_TIMESTAMP_NTZ:
        return parse_time_field(cx, &reader->options->parsing.times, type->kind, text, value);
    case WS_YEAR_MONTH:
    case WS_DAY_TIME:
    case WS_INTERVAL:
        return !interval_parse(type, text, value);
    default:
        return type->kind == WS_BINARY && decode_base64(cx, text, value);
    }
}

static bool convert_integer(Bytes text, const ws_type *type, Value *value) {
    int64_t number;
    if (!integer_from_text(text, false, &number))
        return false;
    if (type->kind == WS_TIMESTAMP)
        return !ckd_mul(&value->integer, number, MICROS_PER_SECOND);
    /* Jackson also takes an unsigned byte. */
    bool is_unsigned_byte = type->kind == WS_TINYINT && number >= 0 && number <= UINT8_MAX;
    int spare_bits = 64 - 8 * type_slot_size(type);
    *value = value_integer((int64_t)((uint64_t)number << spare_bits) >> spare_bits);
    return value->integer == number || is_unsigned_byte;
}

static bool convert_number(const JsonScanner *scanner, JsonToken token, const ws_type *type,
                           Value *value) {
    if (type->kind == WS_DECIMAL)
        return parse_decimal_field(scanner->cx, type, scanner->text, value);
    if (!type_is_real(type))
        return token == JSON_INTEGER && (type_is_integral(type) || type->kind == WS_TIMESTAMP) &&
               convert_integer(scanner->text, type, value);
    float narrow;
    double number = type->kind == WS_FLOAT && float_from_text(scanner->text, &narrow)
                        ? narrow
                        : json_get_double(scanner);
    *value = value_real(token == JSON_INTEGER && number == 0 ? 0 : number);
    return true;
}

/* Containers */

static bool read_value(JsonReader *reader, JsonToken token, const ws_type *type, Value *value);

/* The index of the last field with this name, or -1. */
static int find_field(const ws_type *type, Bytes name) {
    int index = type->field_count - 1;
    for (; index >= 0; index--) {
        const char *field = type->fields[index].name;
        if ((name.size == 0 || (uint8_t)field[0] == name.data[0]) &&
            bytes_equal(bytes_of(field), name))
            break;
    }
    return index;
}

static Value *read_fields(JsonReader *reader, const ws_type *type, int ignored_field) {
    JsonScanner *scanner = &reader->scanner;
    Value *fields = create_null_fields(scanner->cx, type);
    while (json_next_member(scanner)) {
        int index = find_field(type, json_get_string(scanner));
        JsonToken token = json_read_value(scanner);
        Value field;
        if (index < 0 || index == ignored_field)
            json_skip(scanner, token);
        else if (read_value(reader, token, type_child(type, index), &field))
            fields[index] = field;
    }
    return fields;
}

/* Reads an array's elements or a map's entries. */
static bool read_collection(JsonReader *reader, const ws_type *type, Value *value) {
    JsonScanner *scanner = &reader->scanner;
    Context *cx = scanner->cx;
    bool is_map = type->kind == WS_MAP, all_fit = true;
    const ws_type *item_type = type_child(type, is_map);
    LIST(Value) keys = {}, items = {};
    while (is_map ? json_next_member(scanner) : json_next_element(scanner)) {
        if (is_map)
            LIST_ADD(cx, &keys, value_bytes(json_get_string(scanner)));
        Value item;
        all_fit &= read_value(reader, json_read_value(scanner), item_type, &item);
        LIST_ADD(cx, &items, item);
    }
    if (!all_fit)
        return false;
    Bytes array = array_build(cx, item_type, items.items, items.count);
    *value = value_bytes(
        is_map ? map_build(cx, array_build(cx, TYPE(STRING), keys.items, keys.count), array)
               : array);
    return true;
}

static bool convert_value(JsonReader *reader, JsonToken token, const ws_type *type, Value *value) {
    JsonScanner *scanner = &reader->scanner;
    if (token == JSON_NULL)
        *value = value_null();
    else if (type->kind == WS_STRING)
        *value = value_bytes(json_read_as_text(scanner, token));
    else if (token == JSON_STRING)
        return convert_string(reader, type, value);
    else if (token == JSON_INTEGER || token == JSON_REAL)
        return convert_number(scanner, token, type, value);
    else if (token == JSON_BOOLEAN && type->kind == WS_BOOLEAN)
        *value = value_integer(scanner->text.data[0] == 't');
    else if (token == JSON_OBJECT && type->kind == WS_STRUCT)
        *value = value_bytes(struct_build(scanner->cx, type, read_fields(reader, type, -1)));
    else if (token == JSON_OBJECT ? type->kind == WS_MAP
                                  : token == JSON_ARRAY && type->kind == WS_ARRAY)
        return read_collection(reader, type, value);
    else {
        json_skip(scanner, token);
        return false;
    }
    return true;
}

/* Reads all of the value that began with `token`, and returns whether it fits the type. */
static bool read_value(JsonReader *reader, JsonToken token, const ws_type *type, Value *value) {
    *value = value_integer(0);
    bool fits = convert_value(reader, token, type, value);
    if (!fits && !reader->mismatched_type)
        reader->mismatched_type = type;
    return fits;
}

/* Records */

/* One object may stand for an array of structs. */
static Value read_root_collection(JsonReader *reader, JsonToken token, const ws_type *type) {
    bool is_single =
        token == JSON_OBJECT && type->kind == WS_ARRAY && type_child(type, 0)->kind == WS_STRUCT;
    const ws_type *root_type = is_single ? type_child(type, 0) : type;
    Value value;
    if (!read_value(reader, token, root_type, &value) || reader->scanner.has_failed)
        return value_null();
    return is_single ? value_bytes(array_build(reader->scanner.cx, root_type, &value, 1)) : value;
}

static void check_record(Call *call, const JsonReader *reader, bool is_complete, Bytes text,
                         Value *fields) {
    const ParseOptions *options = &reader->options->parsing;
    if (is_complete && reader->mismatched_type && options->fails_fast)
        call_fail(call, "CANNOT_PARSE_JSON_FIELD",
                  "A value in '%.*s' is not a valid %s. The mode PERMISSIVE gives NULL instead.",
                  BYTES_ARG(text), type_name(call->cx, reader->mismatched_type));
    if (!is_complete || reader->mismatched_type)
        handle_malformed_record(call, options, text, fields);
}

static Value parse_json(Call *call, const Value *args) {
    const ws_type *type = call->expr->type;
    const JsonOptions *options = call_prepared(call, args, 2, prepare_options);
    JsonReader reader = {json_start(call->cx, args[0].bytes, options->extensions), options,
                         nullptr};
    if (json_is_at_end(&reader.scanner))
        return value_null();
    JsonToken token = json_read_value(&reader.scanner);
    if (type->kind != WS_STRUCT) {
        Value collection = read_root_collection(&reader, token, type);
        check_record(call, &reader, !collection.is_null, args[0].bytes, nullptr);
        return collection;
    }
    Value *fields =
        token == JSON_OBJECT ? read_fields(&reader, type, options->parsing.corrupt_field) : nullptr;
    bool is_complete = fields && !reader.scanner.has_failed;
    if (!is_complete)
        fields = create_null_fields(call->cx, type);
    check_record(call, &reader, is_complete, args[0].bytes, fields);
    return value_bytes(struct_build(call->cx, type, fields));
}

static bool has_only_string_keys(const ws_type *type) {
    bool is_valid = type->kind != WS_MAP || type_child(type, 0)->kind == WS_STRING;
    for (int i = 0; i < type->field_count; i++)
        is_valid &= has_only_string_keys(type_child(type, i));
    return is_valid;
}

static Expr *bind_from_json(Binder *binder, Expr *call) {
    bind_schema(binder, call);
    if (!type_is_nested(call->type) || !has_only_string_keys(call->type))
        bind_fail(binder, call,
                  type_is_nested(call->type) ? "DATATYPE_MISMATCH.INVALID_JSON_MAP_KEY_TYPE"
                                             : "DATATYPE_MISMATCH.INVALID_JSON_SCHEMA",
                  "from_json reads structs, arrays, and maps with string keys, not %s.",
                  type_name(bind_context(binder), call->type));
    bind_options(binder, call, 2, prepare_options);
    bind_require_type(binder, call, 0, TYPE(STRING));
    return call;
}

const Function from_json_functions[] = {
    {.name = "from_json",
     .signature = "any, any, any? -> ?",
     .bind = bind_from_json,
     .kernel = parse_json,
     .summary = "JSON text as a value of a constant schema, with NULL for what does not fit. A map "
                "of options may set mode, columnNameOfCorruptRecord, timeZone, dateFormat, "
                "timestampFormat, timestampNTZFormat, allowComments, allowSingleQuotes, "
                "allowUnquotedFieldNames, allowUnquotedControlChars, allowNumericLeadingZeros, "
                "allowNonNumericNumbers and allowBackslashEscapingAnyCharacter.",
     .example = "from_json('{\"id\": 7, \"tags\": [\"new\"]}', 'id INT, tags ARRAY<STRING>')"},
    {},
};
