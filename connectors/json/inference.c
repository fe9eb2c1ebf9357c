/* Infers the schema of JSON files as Spark does, from every record.
 *
 * A Shape is a tree of the narrowest types that hold the values seen so far. Each split builds its
 * own, and these are merged in any order. Incompatible types become a string, which can hold any
 * value as JSON text. */
#include "json/json.h"

#include "errors.h"
#include "json/name_index.h"

#include <pthread.h>

typedef struct Shape {
    ws_kind kind;  /* WS_VOID until a value is seen */
    int precision; /* the most digits of a BIGINT or a decimal */
    char *name;    /* of a field */
    int64_t name_size;
    struct Shape *children; /* the fields of a struct, or an array's element */
    int child_count;
    NameIndex names;
} Shape;

typedef struct Inference {
    const TextTable *table;
    pthread_mutex_t lock;
    Shape root;
} Inference;

/* Shapes */

static void free_children(Shape *shape) {
    for (int i = 0; i < shape->child_count; i++) {
        free_children(&shape->children[i]);
        free(shape->children[i].name);
    }
    free(shape->children);
    free(shape->names.slots);
    *shape = (Shape){shape->kind, shape->precision, shape->name, shape->name_size};
}

static bool is_number(ws_kind kind) {
    return kind == WS_BIGINT || kind == WS_DECIMAL || kind == WS_DOUBLE;
}

static void widen_shape(Shape *shape, ws_kind kind, int precision) {
    shape->precision = precision > shape->precision ? precision : shape->precision;
    if (kind == shape->kind || kind == WS_VOID)
        return;
    if (is_number(kind) && is_number(shape->kind))
        kind = kind == WS_DOUBLE || shape->kind == WS_DOUBLE ? WS_DOUBLE : WS_DECIMAL;
    else if (shape->kind != WS_VOID)
        kind = WS_STRING;
    shape->kind = kind;
    free_children(shape);
}

/* Adds the child if it is new. An array's element has the empty name. */
static ws_status find_child(Shape *parent, ws_bytes name, Shape **child, ws_error *error) {
    int index = name_index_find(&parent->names, name);
    if (index < 0) {
        index = parent->child_count;
        if (index == MAX_COLUMN_COUNT)
            return fail(error, "LIMIT_EXCEEDED",
                        "JSON objects have more than %d distinct keys. Give a schema with a map.",
                        MAX_COLUMN_COUNT);
        if (contains_byte(name, 0))
            return fail(error, "UNSUPPORTED_FEATURE", "A JSON key with a NUL is not supported.");
        bool is_full = (index & (index - 1)) == 0; /* the capacity is a power of two */
        if (is_full && !resize_block(nullptr, (void *)&parent->children,
                                     (2 * index + 1) * (int64_t)sizeof(Shape)))
            return fail_out_of_memory(error);
        char *copy = strndup((const char *)name.data, (size_t)name.size);
        parent->children[parent->child_count++] = (Shape){.name = copy, name.size};
        if (!copy || !name_index_add(&parent->names, wrap_string(copy), nullptr))
            return fail_out_of_memory(error);
    }
    *child = &parent->children[index];
    return WS_OK;
}

/* Most objects have their keys in one order, so this tries the child after `*child` first. */
static ws_status find_next_child(Shape *parent, ws_bytes name, Shape **child, ws_error *error) {
    int64_t index = *child ? *child - parent->children + 1 : 0;
    Shape *next = index < parent->child_count ? &parent->children[index] : nullptr;
    if (!next || !are_equal((ws_bytes){(const uint8_t *)next->name, next->name_size}, name))
        return find_child(parent, name, child, error);
    *child = next;
    return WS_OK;
}

static void add_integer(Shape *shape, ws_bytes text) {
    enum { BIGINT_PRECISION = 20, MAX_BIGINT_DIGITS = 19 };
    bool is_negative = text.data[0] == '-';
    int64_t digit_count = text.size - is_negative;
    const char *limit = is_negative ? "-9223372036854775808" : "9223372036854775807";
    if (digit_count < MAX_BIGINT_DIGITS ||
        (digit_count == MAX_BIGINT_DIGITS && memcmp(text.data, limit, (size_t)text.size) <= 0))
        widen_shape(shape, WS_BIGINT, BIGINT_PRECISION);
    else if (digit_count <= WS_MAX_PRECISION)
        widen_shape(shape, WS_DECIMAL, (int)digit_count);
    else
        widen_shape(shape, WS_DOUBLE, 0);
}

static ws_status add_value(Shape *shape, const JsonToken *token, const TextOptions *options,
                           ws_error *error) {
    static const ws_kind kinds[] = {[JSON_BOOLEAN] = WS_BOOLEAN,    [JSON_REAL] = WS_DOUBLE,
                                    [JSON_NON_NUMERIC] = WS_DOUBLE, [JSON_STRING] = WS_STRING,
                                    [JSON_ARRAY] = WS_ARRAY,        [JSON_OBJECT] = WS_STRUCT};
    /* To Spark an empty string has no type, and is then malformed in any column but a string. */
    if (shape->kind == WS_STRING || token->kind == JSON_NULL ||
        (!token->text.size && !options->is_strict))
        return WS_OK;
    if (token->kind < JSON_STRING && options->reads_primitives_as_strings)
        widen_shape(shape, WS_STRING, 0);
    else if (token->kind == JSON_INTEGER)
        add_integer(shape, token->text);
    else
        widen_shape(shape, kinds[token->kind], 0);
    if (shape->kind == WS_STRING)
        return WS_OK;
    Shape *child = nullptr;
    FOR_EACH_CHILD(member, token) {
        TRY(find_next_child(shape, token->kind == JSON_OBJECT ? member->key : wrap_string(""),
                            &child, error));
        TRY(add_value(child, member, options, error));
    }
    return WS_OK;
}

static ws_status merge_shape(Shape *total, const Shape *part, ws_error *error) {
    widen_shape(total, part->kind, part->precision);
    for (int i = 0; total->kind != WS_STRING && i < part->child_count; i++) {
        Shape *child;
        TRY(find_child(total, wrap_string(part->children[i].name), &child, error));
        TRY(merge_shape(child, &part->children[i], error));
    }
    return WS_OK;
}

/* Splits */

static ws_status add_malformed_record(Shape *root, const JsonReader *reader, ws_error *error) {
    const TextOptions *options = reader->options;
    if (options->mode == MODE_FAIL_FAST) {
        ws_status status = json_reader_report(reader, error);
        return options->is_strict || status != WS_QUERY_ERROR
                   ? status
                   : fail(error, "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", "%s",
                          error->message);
    }
    if (options->mode == MODE_PERMISSIVE) {
        Shape *column;
        TRY(find_child(root, wrap_string(options->corrupt_column_name), &column, error));
        widen_shape(column, WS_STRING, 0);
    }
    return WS_OK;
}

static ws_status add_rows(Shape *root, JsonReader *reader, ws_error *error) {
    for (;;) {
        TRY(json_reader_next(reader, error));
        if (reader->is_at_end)
            return WS_OK;
        TRY(reader->row ? add_value(root, reader->row, reader->options, error)
                        : add_malformed_record(root, reader, error));
    }
}

static ws_status summarize_split(void *state, TextSplit split, ws_error *error) {
    Inference *inference = state;
    const TextTable *table = inference->table;
    Shape root = {.kind = WS_STRUCT};
    JsonReader reader;
    ws_status status = json_reader_open(&reader, split, &table->options,
                                        json_get_layout(table, split.file), nullptr, error);
    if (status == WS_OK)
        status = add_rows(&root, &reader, error);
    json_reader_close(&reader);
    pthread_mutex_lock(&inference->lock);
    if (status == WS_OK)
        status = merge_shape(&inference->root, &root, error);
    pthread_mutex_unlock(&inference->lock);
    free_children(&root);
    return status;
}

/* Types */

/* `type` is NULL for a shape that Spark leaves out, such as an empty struct. */
typedef struct ResolvedType {
    const ws_type *type;
    ws_type *owned;
} ResolvedType;

static ws_status resolve_shape(const Shape *shape, const TextOptions *options, ResolvedType *result,
                               ws_error *error);

static int compare_fields(const void *a, const void *b) {
    return strcmp(((const ws_field *)a)->name, ((const ws_field *)b)->name);
}

static ws_status resolve_struct(const Shape *shape, const TextOptions *options, ws_type **type,
                                ws_error *error) {
    ws_field *fields = calloc((size_t)shape->child_count + 1, sizeof *fields);
    ResolvedType *types = calloc((size_t)shape->child_count + 1, sizeof *types);
    ws_status status = fields && types ? WS_OK : fail_out_of_memory(error);
    int count = 0;
    for (int i = 0; fields && types && status == WS_OK && i < shape->child_count; i++) {
        status = resolve_shape(&shape->children[i], options, &types[i], error);
        if (types[i].type && *shape->children[i].name)
            fields[count++] = (ws_field){shape->children[i].name, types[i].type};
    }
    if (status == WS_OK && count) {
        qsort(fields, (size_t)count, sizeof *fields, compare_fields);
        status = create_unique_struct(fields, count, type, error);
    }
    for (int i = 0; types && i < shape->child_count; i++)
        ws_type_free(types[i].owned);
    free(fields);
    free(types);
    return status;
}

static ws_status resolve_array(const Shape *shape, const TextOptions *options, ws_type **type,
                               ws_error *error) {
    ResolvedType element = {};
    TRY(resolve_shape(shape->child_count ? shape->children : &(Shape){}, options, &element, error));
    ws_status status = element.type ? ws_type_array(element.type, type, error) : WS_OK;
    ws_type_free(element.owned);
    return status;
}

static ws_status resolve_shape(const Shape *shape, const TextOptions *options, ResolvedType *result,
                               ws_error *error) {
    if (shape->kind == WS_STRUCT)
        TRY(resolve_struct(shape, options, &result->owned, error));
    else if (shape->kind == WS_ARRAY)
        TRY(resolve_array(shape, options, &result->owned, error));
    else if (shape->kind == WS_DECIMAL)
        TRY(ws_type_decimal(shape->precision, 0, &result->owned, error));
    else if (shape->kind != WS_VOID || !options->drops_null_fields)
        result->type = ws_type_of(shape->kind == WS_VOID ? WS_STRING : shape->kind);
    if (result->owned)
        result->type = result->owned;
    return WS_OK;
}

ws_status json_infer_schema(TextTable *table, ws_error *error) {
    Inference inference = {table, PTHREAD_MUTEX_INITIALIZER, {.kind = WS_STRUCT}};
    ws_status status = text_table_visit_splits(table, summarize_split, &inference, error);
    if (status == WS_OK)
        status = resolve_struct(&inference.root, &table->options, &table->schema, error);
    free_children(&inference.root);
    if (status != WS_OK || table->schema)
        return status;
    if (table->options.is_strict)
        return fail(error, "UNABLE_TO_INFER_SCHEMA", "%s has no JSON object with a value.",
                    table->files[0].path);
    return ws_type_struct(nullptr, 0, &table->schema, error);
}
