/* The public constructors and accessors of types. */
#include "base/type.h"

#include <stdlib.h>

typedef struct TypeConstruction {
    Context cx;
    ws_type description;
    const ws_type *result;
} TypeConstruction;

static void construct_type(void *state) {
    TypeConstruction *construction = state;
    Context *cx = &construction->cx;
    const ws_type *description = &construction->description;
    if (description->kind == WS_DECIMAL)
        construction->result = type_decimal(cx, description->precision, description->scale);
    else if (description->kind == WS_ARRAY)
        construction->result = type_array(cx, type_child(description, 0));
    else if (description->kind == WS_MAP)
        construction->result = type_map(cx, type_child(description, 0), type_child(description, 1));
    else if (description->kind == WS_STRUCT)
        construction->result = type_struct(cx, description->fields, description->field_count);
    else
        construction->result = type_interval(cx, description->first_unit, description->last_unit);
}

static ws_status create_owned_type(ws_type description, ws_type **type, ws_error *error) {
    *type = nullptr;
    for (int i = 0; i < description.field_count; i++)
        if (!description.fields[i].name || !description.fields[i].type)
            return error_invalid(error, "Field %d lacks a name or a type.", i);
    TypeConstruction construction = {.description = description};
    context_init(&construction.cx, nullptr);
    ws_status status = context_try(&construction.cx, construct_type, &construction);
    if (status == WS_OK)
        *type = type_clone(&construction.cx.allocator, construction.result);
    context_destroy(&construction.cx);
    if (status == WS_QUERY_ERROR)
        return error_invalid(error, "%s", construction.cx.error.message);
    return *type ? WS_OK : error_out_of_memory(error);
}

ws_status ws_type_decimal(int precision, int scale, ws_type **type, ws_error *error) {
    return create_owned_type((ws_type){.kind = WS_DECIMAL, .precision = precision, .scale = scale},
                             type, error);
}

ws_status ws_type_interval(ws_unit first, ws_unit last, ws_type **type, ws_error *error) {
    return create_owned_type((ws_type){.first_unit = first, .last_unit = last}, type, error);
}

ws_status ws_type_array(const ws_type *element, ws_type **type, ws_error *error) {
    ws_field field = {"", element};
    return create_owned_type((ws_type){.kind = WS_ARRAY, .field_count = 1, .fields = &field}, type,
                             error);
}

ws_status ws_type_map(const ws_type *key, const ws_type *value, ws_type **type, ws_error *error) {
    ws_field fields[] = {{"", key}, {"", value}};
    return create_owned_type((ws_type){.kind = WS_MAP, .field_count = 2, .fields = fields}, type,
                             error);
}

ws_status ws_type_struct(const ws_field *fields, int count, ws_type **type, ws_error *error) {
    if (count < 0)
        return error_invalid(error, "A struct cannot have %d fields.", count);
    return create_owned_type((ws_type){.kind = WS_STRUCT, .field_count = count, .fields = fields},
                             type, error);
}

void ws_type_free(ws_type *type) {
    free(type);
}

const ws_type *ws_type_of(ws_kind kind) {
    return kind <= WS_BINARY && kind != WS_DECIMAL ? &simple_types[kind] : nullptr;
}

ws_kind ws_type_kind(const ws_type *type) {
    return type->kind;
}

int ws_type_precision(const ws_type *type) {
    return type->precision;
}

int ws_type_scale(const ws_type *type) {
    return type->scale;
}

ws_unit ws_type_first_unit(const ws_type *type) {
    return type->first_unit;
}

ws_unit ws_type_last_unit(const ws_type *type) {
    return type->last_unit;
}

int ws_type_field_count(const ws_type *type) {
    return type->field_count;
}

ws_field ws_type_field(const ws_type *type, int index) {
    return index >= 0 && index < type->field_count ? type->fields[index] : (ws_field){};
}
