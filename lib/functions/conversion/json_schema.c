/* schema_of_json: infers the type of each value, widens those of an array's elements to a common
 * one, and finally removes what the text leaves undetermined. */
#include "functions/conversion/parsing.h"
#include "functions/conversion/tables.h"
#include "value/json_scanner.h"
#include "value/number_text.h"

#include <stdlib.h>

typedef struct InferenceOptions {
    unsigned extensions;
    bool has_only_strings, prefers_decimal, drops_null_fields;
} InferenceOptions;

typedef LIST(ws_field) FieldList;

static void *prepare_options(Context *cx, const Call *call, Bytes map) {
    Options options = options_open(cx, call, map);
    InferenceOptions result = {options_get_json_extensions(&options),
                               options_get_flag(&options, "primitivesAsString", false),
                               options_get_flag(&options, "prefersDecimal", false),
                               options_get_flag(&options, "dropFieldIfAllNull", false)};
    options_close(&options);
    return context_copy(cx, &result, sizeof result);
}

/* Widening */

static const ws_type *widen_types(Context *cx, const ws_type *a, const ws_type *b);

/* The fields of both are sorted by name. */
static const ws_type *widen_structs(Context *cx, const ws_type *a, const ws_type *b) {
    FieldList fields = {};
    for (int i = 0, j = 0; i < a->field_count || j < b->field_count;) {
        int order = i == a->field_count   ? 1
                    : j == b->field_count ? -1
                                          : strcmp(a->fields[i].name, b->fields[j].name);
        ws_field field = order <= 0 ? a->fields[i++] : b->fields[j++];
        if (order == 0)
            field.type = widen_types(cx, field.type, type_child(b, j++));
        LIST_ADD(cx, &fields, field);
    }
    return type_struct(cx, fields.items, fields.count);
}

static int count_integer_digits(const ws_type *type) {
    enum { BIGINT_DIGITS = 20 };
    return type->kind == WS_BIGINT ? BIGINT_DIGITS : type->precision - type->scale;
}

static const ws_type *widen_types(Context *cx, const ws_type *a, const ws_type *b) {
    if (a->kind == WS_VOID || b->kind == WS_VOID || ws_type_equal(a, b))
        return a->kind == WS_VOID ? b : a;
    if (a->kind == WS_ARRAY && b->kind == WS_ARRAY)
        return type_array(cx, widen_types(cx, type_child(a, 0), type_child(b, 0)));
    if (a->kind == WS_STRUCT && b->kind == WS_STRUCT)
        return widen_structs(cx, a, b);
    if (!type_is_numeric(a) || !type_is_numeric(b))
        return TYPE(STRING);
    int scale = (int)max64(a->scale, b->scale);
    int precision = scale + (int)max64(count_integer_digits(a), count_integer_digits(b));
    return type_is_real(a) || type_is_real(b) || precision > WS_MAX_PRECISION
               ? TYPE(DOUBLE)
               : type_decimal(cx, precision, scale);
}

/* Inference */

static const ws_type *infer_scalar_type(const JsonScanner *scanner, JsonToken token,
                                        const InferenceOptions *options) {
    if (token == JSON_NULL || token == JSON_INVALID ||
        (token == JSON_STRING && scanner->text.size == 0))
        return TYPE(VOID);
    if (token != JSON_STRING && options->has_only_strings)
        return TYPE(STRING);
    if (token == JSON_BOOLEAN)
        return TYPE(BOOLEAN);
    if (token == JSON_INTEGER && integer_from_text(scanner->text, false, &(int64_t){}))
        return TYPE(BIGINT);
    const ws_type *decimal = token == JSON_INTEGER || options->prefers_decimal
                                 ? infer_decimal_type(scanner->cx, scanner->text)
                                 : nullptr;
    return decimal ? decimal : token == JSON_STRING ? TYPE(STRING) : TYPE(DOUBLE);
}

static int compare_field_names(const void *a, const void *b) {
    return strcmp(((const ws_field *)a)->name, ((const ws_field *)b)->name);
}

static const ws_type *infer_type(JsonScanner *scanner, const InferenceOptions *options) {
    Context *cx = scanner->cx;
    JsonToken token = json_read_value(scanner);
    if (token == JSON_ARRAY) {
        const ws_type *element = TYPE(VOID);
        while (json_next_element(scanner))
            element = widen_types(cx, element, infer_type(scanner, options));
        return type_array(cx, element);
    }
    if (token != JSON_OBJECT)
        return infer_scalar_type(scanner, token, options);
    FieldList fields = {};
    while (json_next_member(scanner)) {
        const char *name = context_string(cx, json_get_string(scanner));
        LIST_ADD(cx, &fields, (ws_field){name, infer_type(scanner, options)});
    }
    if (fields.count)
        qsort(fields.items, (size_t)fields.count, sizeof *fields.items, compare_field_names);
    return type_struct(cx, fields.items, fields.count);
}

/* Makes VOID a string or drops it, and drops empty structs. Returns NULL if nothing remains. */
static const ws_type *prune_type(Context *cx, const ws_type *type,
                                 const InferenceOptions *options) {
    if (type->kind == WS_VOID)
        return options->drops_null_fields ? nullptr : TYPE(STRING);
    if (!type_is_nested(type))
        return type;
    FieldList fields = {};
    for (int i = 0; i < type->field_count; i++) {
        ws_field field = {type->fields[i].name, prune_type(cx, type_child(type, i), options)};
        if (field.type && (type->kind == WS_ARRAY || *field.name))
            LIST_ADD(cx, &fields, field);
    }
    if (fields.count == 0)
        return nullptr;
    return type->kind == WS_ARRAY ? type_array(cx, fields.items[0].type)
                                  : type_struct(cx, fields.items, fields.count);
}

static Value infer_schema(Call *call, const Value *args) {
    Context *cx = call->cx;
    const InferenceOptions *options = call_prepared(call, args, 1, prepare_options);
    JsonScanner scanner = json_start(cx, args[0].bytes, options->extensions);
    const ws_type *type = json_is_at_end(&scanner) ? TYPE(VOID) : infer_type(&scanner, options);
    if (scanner.has_failed)
        call_fail(call, "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION",
                  "'%.*s' is not valid JSON.", BYTES_ARG(args[0].bytes));
    const ws_type *pruned = prune_type(cx, type, options), *empty = type_struct(cx, nullptr, 0);
    if (!pruned && type->kind == WS_ARRAY && type_child(type, 0)->kind == WS_STRUCT)
        pruned = type_array(cx, empty);
    return format_schema(cx, pruned ? pruned : type->kind == WS_STRUCT ? empty : TYPE(STRING));
}

static Expr *bind_json_schema(Binder *binder, Expr *call) {
    bind_sample_record(binder, call);
    bind_options(binder, call, 1, prepare_options);
    return call;
}

const Function json_schema_functions[] = {
    {.name = "schema_of_json",
     .signature = "any, any? -> string",
     .bind = bind_json_schema,
     .kernel = infer_schema,
     .never_null = true,
     .summary = "The schema of constant JSON text. A map of options may set primitivesAsString, "
                "prefersDecimal, dropFieldIfAllNull, and the allow options of from_json.",
     .example = "schema_of_json('{\"id\": 7, \"prices\": [1, 2.5]}')"},
    {},
};
