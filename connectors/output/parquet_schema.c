#include "output/parquet_schema.h"

#include "errors.h"
#include "schema.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static ws_status fail_unsupported_type(const char *description, const char *name,
                                       const char *remedy, ws_error *error) {
    return fail(error, "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "Parquet cannot hold %s `%s`. %s.",
                description, name, remedy);
}

ws_status check_unique_field_names(const ws_type *type, const char *format_name, ws_error *error) {
    ws_field *fields = schema_copy_fields(type);
    if (!fields)
        return fail_out_of_memory(error);
    const char *duplicate;
    ws_status status = schema_find_duplicate(fields, ws_type_field_count(type), &duplicate, error);
    free(fields);
    if (duplicate)
        return fail(error, "COLUMN_ALREADY_EXISTS",
                    "%s cannot hold two columns named `%s`. Rename one with AS.", format_name,
                    duplicate);
    return status;
}

/* `column` is NULL for the schema itself. */
static ws_status check_type(const ws_type *type, const char *column, ws_error *error) {
    if (ws_type_kind(type) == WS_INTERVAL)
        return fail_unsupported_type("the calendar interval in", column, "Cast it to a string",
                                     error);
    if (ws_type_kind(type) == WS_STRUCT && ws_type_field_count(type) == 0)
        return fail_unsupported_type("the empty struct in", column, "Give it a field", error);
    if (ws_type_kind(type) == WS_MAP && ws_type_kind(ws_type_field(type, 0).type) == WS_VOID)
        return fail_unsupported_type("the map without a key type in", column,
                                     "Cast it to one that has", error);
    if (ws_type_kind(type) == WS_STRUCT)
        TRY(check_unique_field_names(type, "Parquet", error));
    for (int i = 0; ws_type_field(type, i).type; i++) {
        ws_field field = ws_type_field(type, i);
        TRY(check_type(field.type, column ? column : field.name, error));
    }
    return WS_OK;
}

ws_status parquet_schema_check(const ws_type *schema, ws_error *error) {
    return check_type(schema, nullptr, error);
}

static void print_type(FILE *out, const ws_type *type);

static void print_fields(FILE *out, const ws_type *type) {
    for (int i = 0; i < ws_type_field_count(type); i++) {
        ws_field field = ws_type_field(type, i);
        fprintf(out, "%s{\"name\":\"", i ? "," : "");
        for (const char *byte = field.name; *byte; byte++)
            fprintf(out, (uint8_t)*byte < ' ' || strchr("\"\\", *byte) ? "\\u%04x" : "%c", *byte);
        fputs("\",\"type\":", out);
        print_type(out, field.type);
        fputs(",\"nullable\":true,\"metadata\":{}}", out);
    }
}

static void print_leaf(FILE *out, const ws_type *type) {
    static const char *const integers[] = {
        [WS_TINYINT] = "byte", [WS_SMALLINT] = "short", [WS_INT] = "integer", [WS_BIGINT] = "long"};
    ws_kind kind = ws_type_kind(type);
    char name[64];
    ws_type_name(type, name, sizeof name);
    fprintf(out, "\"%s\"", kind >= WS_TINYINT && kind <= WS_BIGINT ? integers[kind] : name);
}

static void print_type(FILE *out, const ws_type *type) {
    switch (ws_type_kind(type)) {
    case WS_ARRAY:
        fputs("{\"type\":\"array\",\"elementType\":", out);
        print_type(out, ws_type_field(type, 0).type);
        fputs(",\"containsNull\":true}", out);
        break;
    case WS_MAP:
        fputs("{\"type\":\"map\",\"keyType\":", out);
        print_type(out, ws_type_field(type, 0).type);
        fputs(",\"valueType\":", out);
        print_type(out, ws_type_field(type, 1).type);
        fputs(",\"valueContainsNull\":true}", out);
        break;
    case WS_STRUCT:
        fputs("{\"type\":\"struct\",\"fields\":[", out);
        print_fields(out, type);
        fputs("]}", out);
        break;
    default:
        print_leaf(out, type);
    }
}

char *parquet_schema_json(const ws_type *schema) {
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return nullptr;
    print_type(out, schema);
    fclose(out);
    return text;
}
