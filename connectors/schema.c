#include "schema.h"

#include "errors.h"

#include <stdlib.h>
#include <string.h>

int schema_find_field(const ws_type *type, const char *name, int hint) {
    int count = ws_type_field_count(type), found = -1;
    if (hint < count && strcmp(ws_type_field(type, hint).name, name) == 0)
        return hint;
    for (int i = 0; i < count; i++) {
        const char *candidate = ws_type_field(type, i).name;
        if (strcmp(candidate, name) == 0)
            return i;
        if (found < 0 && strcasecmp(candidate, name) == 0)
            found = i;
    }
    return found;
}

ws_status schema_find(const FileSource *source, AddFileSchema *add_file_schema, void *state,
                      ws_type **schema, ws_error *error) {
    const ws_table_location *location = source->location;
    if (location->schema)
        return schema_merge(schema, location->schema, error);
    const char *option = location_find_option(location, "mergeSchema");
    bool is_merged = option ? strcasecmp(option, "true") == 0 : !location->format;
    for (int i = 0; i < (is_merged ? source->files->count : 1); i++)
        if (add_file_schema(state, i, schema, error) != WS_OK)
            return fail_to_read(error, source->files->paths[i]);
    return WS_OK;
}

ws_status schema_create_nested(ws_kind kind, const ws_field *fields, int count, ws_type **type,
                               ws_error *error) {
    if (kind == WS_ARRAY)
        return ws_type_array(fields[0].type, type, error);
    if (kind == WS_MAP)
        return ws_type_map(fields[0].type, fields[1].type, type, error);
    return ws_type_struct(fields, count, type, error);
}

static bool is_wider(ws_kind kind, ws_kind other) {
    return other == WS_VOID || (other >= WS_TINYINT && other < kind && kind <= WS_BIGINT) ||
           (other == WS_FLOAT && kind == WS_DOUBLE);
}

/* Both types are arrays, maps or structs. */
static ws_status merge_nested(const ws_type *first, const ws_type *second, ws_type **merged,
                              ws_error *error) {
    int count = ws_type_field_count(first), capacity = count + ws_type_field_count(second);
    ws_field *fields = calloc((size_t)capacity + 1, sizeof *fields);
    ws_type **created = calloc((size_t)capacity + 1, sizeof *created);
    ws_status status = fields && created ? WS_OK : fail_out_of_memory(error);
    for (int i = 0; status == WS_OK && i < count; i++)
        fields[i] = ws_type_field(first, i);
    for (int i = 0; status == WS_OK && i < ws_type_field_count(second); i++) {
        ws_field field = ws_type_field(second, i);
        int index = schema_find_field(first, field.name, i);
        ws_kind kind = ws_type_kind(field.type);
        if (index < 0) {
            fields[count++] = field;
        } else if (is_wider(kind, ws_type_kind(fields[index].type))) {
            fields[index].type = field.type;
        } else if (kind >= WS_ARRAY && kind == ws_type_kind(fields[index].type)) {
            status = merge_nested(fields[index].type, field.type, &created[i], error);
            fields[index].type = created[i];
        }
    }
    if (status == WS_OK)
        status = schema_create_nested(ws_type_kind(first), fields, count, merged, error);
    for (int i = 0; created && i < capacity; i++)
        ws_type_free(created[i]);
    free(created);
    free(fields);
    return status;
}

ws_status schema_merge(ws_type **schema, const ws_type *other, ws_error *error) {
    ws_type *merged;
    TRY(merge_nested(*schema ? *schema : other, other, &merged, error));
    ws_type_free(*schema);
    *schema = merged;
    return WS_OK;
}

ws_status fail_type_mismatch(ws_error *error, const char *column, const ws_type *found,
                             const ws_type *expected) {
    char found_name[200], expected_name[200];
    ws_type_name(found, found_name, sizeof found_name);
    ws_type_name(expected, expected_name, sizeof expected_name);
    return fail(error, "FAILED_READ_FILE", "column `%s` has the type %s here, but %s in the table.",
                column, found_name, expected_name);
}

ws_field *schema_copy_fields(const ws_type *schema) {
    int count = ws_type_field_count(schema);
    ws_field *fields = calloc((size_t)count + 1, sizeof *fields);
    for (int i = 0; fields && i < count; i++)
        fields[i] = ws_type_field(schema, i);
    return fields;
}

ws_status schema_copy(const ws_type *schema, ws_type **copy, ws_error *error) {
    ws_field *fields = schema_copy_fields(schema);
    if (!fields)
        return fail_out_of_memory(error);
    ws_status status = ws_type_struct(fields, ws_type_field_count(schema), copy, error);
    free(fields);
    return status;
}

static int compare_field_names(const void *a, const void *b, void *fields) {
    return strcasecmp(((const ws_field *)fields)[*(const int *)a].name,
                      ((const ws_field *)fields)[*(const int *)b].name);
}

ws_status schema_mark_duplicates(const ws_field *fields, int count, bool *is_duplicate,
                                 ws_error *error) {
    int *order = calloc((size_t)count + 1, sizeof *order);
    if (!order)
        return fail_out_of_memory(error);
    for (int i = 0; i < count; i++) {
        order[i] = i;
        is_duplicate[i] = false;
    }
    qsort_r(order, (size_t)count, sizeof *order, compare_field_names, (void *)fields);
    for (int i = 1; i < count; i++)
        if (compare_field_names(&order[i - 1], &order[i], (void *)fields) == 0)
            is_duplicate[order[i - 1]] = is_duplicate[order[i]] = true;
    free(order);
    return WS_OK;
}

ws_status schema_find_duplicate(const ws_field *fields, int count, const char **name,
                                ws_error *error) {
    *name = nullptr;
    bool *is_duplicate = calloc((size_t)count + 1, sizeof *is_duplicate);
    if (!is_duplicate)
        return fail_out_of_memory(error);
    ws_status status = schema_mark_duplicates(fields, count, is_duplicate, error);
    for (int i = 0; status == WS_OK && i < count && !*name; i++)
        if (is_duplicate[i])
            *name = fields[i].name;
    free(is_duplicate);
    return status;
}
