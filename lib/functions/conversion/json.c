/* to_json and json_line. */
#include "functions/conversion/fields.h"
#include "functions/conversion/fragments.h"
#include "functions/conversion/numerals.h"
#include "functions/conversion/options.h"
#include "functions/conversion/tables.h"
#include "row/nested.h"
#include "value/print.h"

static void *prepare_style(Context *cx, const Call *call, Bytes map) {
    Options options = options_open(cx, call, map);
    JsonStyle style = options_get_time_style(&options, false);
    style.keeps_null_fields = !options_get_flag(&options, "ignoreNullFields", true);
    style.is_pretty = options_get_flag(&options, "pretty", false);
    options_close(&options);
    return context_copy(cx, &style, sizeof style);
}

static inline Value format_json(Call *call, Value value, const JsonStyle *style) {
    Buffer out = {.cx = call->cx};
    buffer_reserve(&out, USUAL_TEXT_SIZE);
    json_write(&out, call_arg_type(call, 0), value, style);
    return value_bytes(buffer_bytes(&out));
}

static Value json_kernel(Call *call, const Value *args) {
    return format_json(call, args[0],
                       call->expr->arg_count > 1 ? call_prepared(call, args, 1, prepare_style)
                                                 : &(JsonStyle){.zone = call->settings->zone});
}

/* The arguments are a NULL that carries a struct's type, and then its fields. */
static Value fields_kernel(Call *call, const Value *args) {
    return format_json(call, value_bytes(struct_build(call->cx, call_arg_type(call, 0), args + 1)),
                       &(JsonStyle){.zone = call->settings->zone});
}

static Value escape_kernel(Call *call, const Value *args) {
    return value_bytes(json_escape(call->cx, args[0].bytes));
}

static Lanes emit_field(Ir *ir, const Expr *call, const Lanes *args) {
    return lanes_field(ir, args[0], (int)call->option);
}

/* Whether the text that bind_json gives for it still needs quotes. */
static bool is_quoted(const ws_type *type) {
    return type->kind >= WS_DATE && type->kind <= WS_STRING;
}

/* The arguments are a struct, and the text of each of its fields. */
static Lanes emit_object(Ir *ir, const Expr *call, const Lanes *args) {
    const ws_type *type = args[0].type;
    Fragments object = fragments_start(ir);
    Mask has_fields = mask_constant(ir, false);
    fragments_add_text(&object, bytes_of("{"), mask_constant(ir, true));
    for (int i = 0; i + 1 < call->arg_count; i++) {
        Mask shown = mask_not(ir, args[i + 1].nulls);
        Bytes quote = bytes_of(is_quoted(type_child(type, i)) ? "\"" : "");
        fragments_add_text(&object, bytes_of(","), mask_and(ir, has_fields, shown));
        fragments_add_text(&object, bytes_of("\""), shown);
        fragments_add_text(&object, json_escape(ir->cx, bytes_of(type->fields[i].name)), shown);
        fragments_add_text(&object, bytes_of("\":"), shown);
        fragments_add_text(&object, quote, shown);
        fragments_add(&object, args[i + 1], shown);
        fragments_add_text(&object, quote, shown);
        has_fields = mask_or(ir, has_fields, shown);
    }
    fragments_add_text(&object, bytes_of("}"), mask_constant(ir, true));
    return lanes_or_null(ir, fragments_finish(&object), args[0].nulls);
}

static Lanes emit_line(Ir *ir, const Expr *, const Lanes *args) {
    Fragments line = fragments_start(ir);
    fragments_add(&line, args[0], mask_constant(ir, true));
    fragments_add_text(&line, bytes_of("\n"), mask_constant(ir, true));
    return fragments_finish(&line);
}

static const Function value_overload = {
    .name = "to_json", .kernel = json_kernel, .never_null = true};
static const Function real_overload = {
    .name = "json_number", .emit = emit_numeral, .kernel = json_kernel, .never_null = true};
static const Function escape_overload = {
    .name = "json_escape", .kernel = escape_kernel, .never_null = true};
static const Function field_overload = {
    .name = "json_field", .emit = emit_field, .takes_unmaterialized = true};
static const Function object_overload = {.name = "json_object",
                                         .emit = emit_object,
                                         .nulls = NULLS_PASSED,
                                         .takes_unmaterialized = true};
static const Function fields_overload = {
    .name = "json_fields", .kernel = fields_kernel, .nulls = NULLS_PASSED, .never_null = true};

/* Handing a constructor's fields to a kernel compiles much faster than materializing the struct in
 * lanes. */
static Expr *bind_long_object(Binder *binder, Expr *row) {
    if (row->kind != EXPR_CALL || strcmp(row->function->name, "named_struct") != 0)
        return bind_text_overload(binder, &value_overload, &row, 1);
    Expr **args = NEW_ARRAY(bind_context(binder), Expr *, row->arg_count + 1);
    args[0] = bind_literal(binder, row->type, value_null());
    for (int i = 0; i < row->arg_count; i++)
        args[i + 1] = row->args[i];
    return bind_text_overload(binder, &fields_overload, args, row->arg_count + 1);
}

static Expr *bind_object(Binder *binder, Expr *row, int *fields_left) {
    int count = row->type->field_count;
    if (count > *fields_left)
        return bind_long_object(binder, row);
    *fields_left -= count;
    Expr **args = NEW_ARRAY(bind_context(binder), Expr *, count + 1);
    args[0] = row;
    for (int i = 0; i < count; i++) {
        Expr field = {.function = &field_overload,
                      .type = type_child(row->type, i),
                      .args = args,
                      .arg_count = 1,
                      .option = i};
        args[i + 1] = bind_json(binder, bind_overload(binder, &field), fields_left);
    }
    return bind_text_overload(binder, &object_overload, args, count + 1);
}

Expr *bind_json(Binder *binder, Expr *value, int *fields_left) {
    switch (value->type->kind) {
    case WS_FLOAT:
    case WS_DOUBLE:
        return bind_text_overload(binder, &real_overload, &value, 1);
    case WS_TIMESTAMP:
        return BIND_SQL(binder, "date_format(:1, \"yyyy-MM-dd'T'HH:mm:ss.SSSXXXXX\")", value);
    case WS_TIMESTAMP_NTZ:
        return BIND_SQL(binder, "date_format(:1, \"yyyy-MM-dd'T'HH:mm:ss.SSS\")", value);
    case WS_STRING:
        return bind_text_overload(binder, &escape_overload, &value, 1);
    case WS_BINARY:
    case WS_ARRAY:
    case WS_MAP:
        return bind_text_overload(binder, &value_overload, &value, 1);
    case WS_STRUCT:
        return bind_object(binder, value, fields_left);
    default:
        return bind_cast_in_mode(binder, value, TYPE(STRING), MODE_LEGACY);
    }
}

/* Spark prints such a key as whichever Java object happens to hold it. */
static bool has_opaque_key(const ws_type *type) {
    bool has_one = type->kind == WS_MAP && type_child(type, 0)->kind >= WS_BINARY;
    for (int i = 0; i < type->field_count && !has_one; i++)
        has_one = has_opaque_key(type_child(type, i));
    return has_one;
}

static Expr *bind_to_json(Binder *binder, Expr *call) {
    const ws_type *type = call->args[0]->type;
    if (call->arg_count > 1)
        bind_options(binder, call, 1, prepare_style);
    if (!type_is_nested(type) && type->kind != WS_VOID)
        bind_fail(binder, call, "DATATYPE_MISMATCH.INVALID_JSON_SCHEMA",
                  "to_json takes a struct, an array or a map, not %s.",
                  type_name(bind_context(binder), type));
    if (has_opaque_key(type))
        bind_fail(binder, call, "UNSUPPORTED_FEATURE",
                  "to_json does not support maps with binary or nested keys. Turn the keys into "
                  "strings with transform_keys.");
    return call->arg_count > 1 ? call
                               : bind_json(binder, call->args[0], &(int){MAX_FIELDS_IN_LANES});
}

static Expr *bind_line(Binder *binder, Expr *call) {
    call->args[0] = bind_json(binder, call->args[0], &(int){MAX_FIELDS_IN_LANES});
    return call;
}

const Function json_functions[] = {
    {.name = "to_json",
     .signature = "any, any? -> string",
     .bind = bind_to_json,
     .kernel = json_kernel,
     .never_null = true,
     .summary = "A struct, array or map as JSON; a map of options may set ignoreNullFields, "
                "pretty, timeZone, dateFormat, timestampFormat and timestampNTZFormat.",
     .example = "to_json(named_struct('id', 7, 'tags', array('new', 'sale')))"},
    {.name = "json_line",
     .signature = "struct -> string",
     .bind = bind_line,
     .emit = emit_line,
     .takes_unmaterialized = true},
    {},
};
