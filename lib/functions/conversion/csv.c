/* csv_line: one record of RFC 4180. NULL is an empty field, and the empty string is "". */
#include "functions/conversion/fields.h"
#include "functions/conversion/fragments.h"
#include "functions/conversion/tables.h"
#include "value/byte_search.h"
#include "value/json.h"
#include "value/print.h"

static inline uint64_t has_special_byte(uint64_t word) {
    return word_has_byte(word, '"') | word_has_byte(word, ',') | word_has_byte(word, '\n') |
           word_has_byte(word, '\r');
}

static Bytes quote(Context *cx, Bytes text) {
    if (text.size && !text_has(text, has_special_byte))
        return text;
    uint8_t *start = context_alloc(cx, 2 * (size_t)text.size + 2), *end = start;
    *end++ = '"';
    for (int64_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        *end = '"';
        end += byte == '"';
        *end++ = byte;
    }
    *end++ = '"';
    context_check_size(cx, end - start);
    return (Bytes){start, end - start};
}

/* Binary and nested values read as they do in JSON. */
static inline Bytes format_bytes_field(Call *call, const ws_type *type, Bytes bytes) {
    if (type->kind == WS_STRING)
        return quote(call->cx, bytes);
    Buffer text = {.cx = call->cx};
    if (type->kind == WS_BINARY)
        json_add_base64(&text, bytes);
    else
        json_write(&text, type, value_bytes(bytes), &(JsonStyle){.zone = call->settings->zone});
    return quote(call->cx, buffer_bytes(&text));
}

static Value field_kernel(Call *call, const Value *args) {
    return value_bytes(format_bytes_field(call, call_arg_type(call, 0), args[0].bytes));
}

static Value line_kernel(Call *call, const Value *args) {
    Buffer out = {.cx = call->cx};
    for (int i = 0; i < call->expr->arg_count; i++) {
        const ws_type *type = call_arg_type(call, i);
        if (i)
            buffer_add_byte(&out, ',');
        if (args[i].is_null)
            continue;
        if (type_is_bytes(type))
            buffer_add(&out, format_bytes_field(call, type, args[i].bytes));
        else
            print_value(&out, type, args[i], PRINT_CAST, call->settings->zone);
    }
    buffer_add_byte(&out, '\n');
    return value_bytes(buffer_bytes(&out));
}

static Lanes emit_line(Ir *ir, const Expr *call, const Lanes *args) {
    Fragments line = fragments_start(ir);
    for (int i = 0; i < call->arg_count; i++) {
        fragments_add_text(&line, bytes_of(i ? "," : ""), mask_constant(ir, true));
        fragments_add(&line, args[i], mask_not(ir, args[i].nulls));
    }
    fragments_add_text(&line, bytes_of("\n"), mask_constant(ir, true));
    return fragments_finish(&line);
}

static const Function field_overload = {
    .name = "csv_field", .kernel = field_kernel, .never_null = true};
static const Function line_overload = {
    .name = "csv_line", .emit = emit_line, .nulls = NULLS_PASSED, .takes_unmaterialized = true};

static Expr *bind_line(Binder *binder, Expr *call) {
    if (call->arg_count > MAX_FIELDS_IN_LANES)
        return call;
    int fields_left = MAX_FIELDS_IN_LANES - call->arg_count;
    for (int i = 0; i < call->arg_count; i++) {
        Expr *value = call->args[i];
        if (type_is_nested(value->type))
            value = bind_json(binder, value, &fields_left);
        call->args[i] = type_is_bytes(value->type)
                            ? bind_text_overload(binder, &field_overload, &value, 1)
                            : bind_cast_in_mode(binder, value, TYPE(STRING), MODE_ANSI);
    }
    call->function = &line_overload;
    return call;
}

const Function csv_functions[] = {
    {.name = "csv_line",
     .signature = "any... -> string",
     .bind = bind_line,
     .kernel = line_kernel,
     .nulls = NULLS_PASSED,
     .never_null = true},
    {},
};
