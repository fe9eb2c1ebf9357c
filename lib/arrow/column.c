/* Reading Arrow's format strings. */
#include "arrow/column.h"
#include "vector/api.h"

#include <stdio.h>
#include <stdlib.h>

enum { MILLIS_PER_DAY = 86400000, MAX_COLUMNS = 1000000 };

static const char UNSUPPORTED_TYPE[] = "UNSUPPORTED_ARROWTYPE";

typedef struct Format {
    const char *text; /* one that ends in a colon takes parameters */
    ws_kind kind;
    Encoding encoding;
    int32_t width, multiplier, divisor;
    int children; /* ANY for a struct */
} Format;

enum { ANY = -1 };

static const Format formats[] = {
    {"n", WS_VOID, .encoding = ENCODING_NULL},
    {"b", WS_BOOLEAN, .encoding = ENCODING_BITS},
    {"c", WS_TINYINT, ENCODING_SIGNED, .width = 1},
    {"s", WS_SMALLINT, ENCODING_SIGNED, .width = 2},
    {"i", WS_INT, ENCODING_SIGNED, .width = 4},
    {"l", WS_BIGINT, ENCODING_SIGNED, .width = 8},
    {"C", WS_SMALLINT, ENCODING_UNSIGNED, .width = 1},
    {"S", WS_INT, ENCODING_UNSIGNED, .width = 2},
    {"I", WS_BIGINT, ENCODING_UNSIGNED, .width = 4},
    {"L", WS_DECIMAL, ENCODING_UNSIGNED, .width = 8},
    {"e", WS_FLOAT, ENCODING_HALF_FLOAT, .width = 2},
    {"f", WS_FLOAT, ENCODING_SIGNED, .width = 4},
    {"g", WS_DOUBLE, ENCODING_SIGNED, .width = 8},
    {"d:", WS_DECIMAL, .encoding = ENCODING_SIGNED},
    {"tdD", WS_DATE, ENCODING_SIGNED, .width = 4},
    {"tdm", WS_DATE, ENCODING_SIGNED, .width = 8, .divisor = MILLIS_PER_DAY},
    {"tss:", WS_TIMESTAMP, ENCODING_SIGNED, .width = 8, .multiplier = 1000000},
    {"tsm:", WS_TIMESTAMP, ENCODING_SIGNED, .width = 8, .multiplier = 1000},
    {"tsu:", WS_TIMESTAMP, ENCODING_SIGNED, .width = 8},
    {"tsn:", WS_TIMESTAMP, ENCODING_SIGNED, .width = 8, .divisor = 1000},
    {"tDs", WS_DAY_TIME, ENCODING_SIGNED, .width = 8, .multiplier = 1000000},
    {"tDm", WS_DAY_TIME, ENCODING_SIGNED, .width = 8, .multiplier = 1000},
    {"tDu", WS_DAY_TIME, ENCODING_SIGNED, .width = 8},
    {"tDn", WS_DAY_TIME, ENCODING_SIGNED, .width = 8, .divisor = 1000},
    {"tiM", WS_YEAR_MONTH, ENCODING_SIGNED, .width = 4},
    {"tiD", WS_INTERVAL, ENCODING_INTERVAL, .width = 8},
    {"tin", WS_INTERVAL, ENCODING_INTERVAL, .width = 16},
    {"u", WS_STRING, ENCODING_OFFSETS, .width = 4},
    {"U", WS_STRING, ENCODING_OFFSETS, .width = 8},
    {"vu", WS_STRING, .encoding = ENCODING_TEXT_VIEW},
    {"z", WS_BINARY, ENCODING_OFFSETS, .width = 4},
    {"Z", WS_BINARY, ENCODING_OFFSETS, .width = 8},
    {"vz", WS_BINARY, .encoding = ENCODING_TEXT_VIEW},
    {"w:", WS_BINARY, .encoding = ENCODING_FIXED_SIZE},
    {"+l", WS_ARRAY, ENCODING_OFFSETS, .width = 4, .children = 1},
    {"+L", WS_ARRAY, ENCODING_OFFSETS, .width = 8, .children = 1},
    {"+vl", WS_ARRAY, ENCODING_LIST_VIEW, .width = 4, .children = 1},
    {"+vL", WS_ARRAY, ENCODING_LIST_VIEW, .width = 8, .children = 1},
    {"+w:", WS_ARRAY, ENCODING_FIXED_SIZE, .children = 1},
    {"+m", WS_MAP, ENCODING_OFFSETS, .width = 4, .children = 1},
    {"+s", WS_STRUCT, ENCODING_STRUCT, .children = ANY},
    {"+r", .encoding = ENCODING_RUN_END, .children = 2},
};

void arrow_column_fail(Context *cx, const ArrowColumn *column, const char *error_class,
                       const char *format, ...) {
    char problem[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    if (*column->path)
        error_set(&cx->error, WS_INVALID_ARGUMENT, error_class,
                  "Column `%.400s`, of Arrow type \"%.80s\", %s.", column->path, column->format,
                  problem);
    else
        error_set(&cx->error, WS_INVALID_ARGUMENT, error_class,
                  "The input, of Arrow type \"%.80s\", %s.", column->format, problem);
    context_raise(cx);
}

[[noreturn]] static void refuse_type(Context *cx, const ArrowColumn *column, const char *reason) {
    arrow_column_fail(cx, column, UNSUPPORTED_TYPE, "cannot be read: %s", reason);
}

static const Format *find_format(Context *cx, const ArrowColumn *column) {
    for (int i = 0; i < COUNT_OF(formats); i++) {
        size_t size = strlen(formats[i].text);
        if (strncmp(column->format, formats[i].text, size + (formats[i].text[size - 1] != ':')) ==
            0)
            return &formats[i];
    }
    if (strncmp(column->format, "tt", 2) == 0)
        refuse_type(cx, column, "there is no type for a time of day");
    if (strncmp(column->format, "+u", 2) == 0)
        refuse_type(cx, column, "there is no type for a union");
    refuse_type(cx, column, "the format is unknown");
}

/* Reads the next of some numbers with commas between them. */
static int32_t read_parameter(Context *cx, const ArrowColumn *column, const char **text) {
    char *end;
    long long number = strtoll(*text, &end, 10);
    if (end == *text || (*end && *end != ',') || number < 0 || number > INT32_MAX)
        refuse_type(cx, column, "its parameters must be non-negative integers");
    *text = end + (*end == ',');
    return (int32_t)number;
}

static const ws_type *parse_decimal_type(Context *cx, ArrowColumn *column, const char *parameters) {
    if (column->encoding == ENCODING_UNSIGNED)
        return type_decimal(cx, 20, 0);
    int32_t precision = read_parameter(cx, column, &parameters);
    int32_t scale = read_parameter(cx, column, &parameters);
    int32_t bits = *parameters ? read_parameter(cx, column, &parameters) : 128;
    if (precision < 1 || precision > WS_MAX_PRECISION || scale > precision)
        refuse_type(cx, column, "a decimal has 1 to 38 digits, and a scale from 0 to that");
    if (bits != 32 && bits != 64 && bits != 128 && bits != 256)
        refuse_type(cx, column, "a decimal has 32, 64, 128 or 256 bits");
    column->width = bits / 8;
    return type_decimal(cx, precision, scale);
}

static const char *get_name(const ArrowSchema *schema) {
    return schema->name ? schema->name : "";
}

static const ws_type *create_struct_type(Context *cx, const ArrowColumn *column,
                                         const ArrowSchema *schema) {
    ws_field *fields = NEW_ARRAY(cx, ws_field, column->child_count);
    for (int i = 0; i < column->child_count; i++)
        fields[i] = (ws_field){context_string(cx, bytes_of(get_name(schema->children[i]))),
                               column->children[i].type};
    return type_struct(cx, fields, column->child_count);
}

static const ws_type *create_map_type(Context *cx, const ArrowColumn *column) {
    const ArrowColumn *entries = column->children;
    if (entries->encoding != ENCODING_STRUCT || entries->child_count != 2)
        refuse_type(cx, column, "a map's entries are structs of two fields");
    return type_map(cx, entries->children[0].type, entries->children[1].type);
}

/* The first child picks from the second, as indices or as the ends of runs. */
static const ws_type *get_encoded_type(Context *cx, const ArrowColumn *column) {
    const char *format = column->children[0].format;
    if (strlen(format) != 1 || !strchr("csilCSIL", *format) || column->children[0].child_count)
        refuse_type(cx, column, "indices and the ends of runs are integers");
    return column->children[1].type;
}

static const ws_type *parse_column_type(Context *cx, ArrowColumn *column, const Format *format,
                                        const ArrowSchema *schema) {
    const char *parameters = column->format + strlen(format->text);
    if (format->encoding == ENCODING_FIXED_SIZE)
        column->width = read_parameter(cx, column, &parameters);
    if (format->encoding == ENCODING_RUN_END)
        return get_encoded_type(cx, column);
    switch (format->kind) {
    case WS_DECIMAL:
        return parse_decimal_type(cx, column, parameters);
    case WS_TIMESTAMP:
        return *parameters ? TYPE(TIMESTAMP) : TYPE(TIMESTAMP_NTZ);
    case WS_ARRAY:
        return type_array(cx, column->children->type);
    case WS_MAP:
        return create_map_type(cx, column);
    case WS_STRUCT:
        return create_struct_type(cx, column, schema);
    default:
        return ws_type_of(format->kind);
    }
}

static void parse_column(Context *cx, ArrowColumn *column, const ArrowSchema *schema,
                         const char *path, int depth);

static void add_children(Context *cx, ArrowColumn *column, int count) {
    column->children = NEW_ARRAY(cx, ArrowColumn, count);
    column->child_count = count;
    for (int i = 0; i < count; i++)
        column->children[i].truncates_nanoseconds = column->truncates_nanoseconds;
}

static void parse_dictionary(Context *cx, ArrowColumn *column, const ArrowSchema *schema,
                             int depth) {
    ArrowSchema indices = *schema;
    indices.dictionary = nullptr;
    column->encoding = ENCODING_DICTIONARY;
    column->has_checked_values = true;
    add_children(cx, column, 2);
    parse_column(cx, &column->children[0], &indices, column->path, depth + 1);
    parse_column(cx, &column->children[1], schema->dictionary, column->path, depth + 1);
    column->type = get_encoded_type(cx, column);
}

typedef struct ColumnParse {
    Context *cx;
    ArrowColumn *column;
    const ArrowSchema *schema;
    const char *path;
} ColumnParse;

static void run_parse(void *state) {
    const ColumnParse *call = state;
    parse_column(call->cx, call->column, call->schema, call->path, 1);
}

static void parse_table_column(Context *cx, ArrowColumn *column, const ArrowSchema *schema,
                               const char *path) {
    if (context_try(cx, run_parse, &(ColumnParse){cx, column, schema, path}) == WS_OK)
        return;
    if (strcmp(cx->error.error_class, UNSUPPORTED_TYPE) != 0)
        context_raise(cx);
    *column = (ArrowColumn){.type = TYPE(BINARY),
                            .refusal = context_copy(cx, &cx->error, sizeof cx->error)};
}

static void parse_children(Context *cx, ArrowColumn *column, const Format *format,
                           const ArrowSchema *schema, int depth) {
    int64_t count = schema->n_children;
    if (format->children == ANY ? count < 0 || count > MAX_COLUMNS : count != format->children)
        refuse_type(cx, column, "it has the wrong number of children");
    add_children(cx, column, (int)count);
    for (int i = 0; i < count; i++) {
        const char *path = column->path;
        if (format->kind == WS_STRUCT)
            path = context_format(cx, "%.400s%s%s", path, *path ? "." : "",
                                  get_name(schema->children[i]));
        if (column->is_table)
            parse_table_column(cx, &column->children[i], schema->children[i], path);
        else
            parse_column(cx, &column->children[i], schema->children[i], path, depth + 1);
        column->has_checked_values |= column->children[i].has_checked_values;
    }
}

static void parse_column(Context *cx, ArrowColumn *column, const ArrowSchema *schema,
                         const char *path, int depth) {
    column->path = path;
    column->format = context_string(cx, bytes_of(schema->format ? schema->format : ""));
    if (depth > 2 * WS_MAX_TYPE_DEPTH + 2) /* a map takes two levels */
        arrow_column_fail(cx, column, "LIMIT_EXCEEDED", "is nested more than %d levels deep",
                          WS_MAX_TYPE_DEPTH);
    if (schema->dictionary) {
        parse_dictionary(cx, column, schema, depth);
        return;
    }
    const Format *format = find_format(cx, column);
    column->encoding = format->encoding;
    column->width = format->width;
    column->multiplier = format->multiplier;
    column->divisor = format->divisor;
    parse_children(cx, column, format, schema, depth);
    column->type = parse_column_type(cx, column, format, schema);
    if (column->encoding == ENCODING_SIGNED && !column->multiplier && !column->divisor &&
        column->width == vector_element_size(column->type))
        column->encoding = ENCODING_SAME;
    column->has_checked_values |= column->multiplier || column->divisor ||
                                  column->encoding == ENCODING_INTERVAL ||
                                  format->kind == WS_DECIMAL || format->kind == WS_MAP;
}

static ArrowColumn *parse_root(Context *cx, const ArrowSchema *schema, ArrowColumn options) {
    if (!schema->release)
        FAIL_INVALID_ARGUMENT(cx, "The Arrow schema has been released.");
    ArrowColumn *column = context_copy(cx, &options, sizeof options);
    parse_column(cx, column, schema, "", 0);
    return column;
}

ArrowColumn *arrow_column_parse(Context *cx, const ArrowSchema *schema) {
    return parse_root(cx, schema, (ArrowColumn){});
}

ArrowColumn *arrow_table_parse(Context *cx, const ArrowSchema *schema, bool truncates_nanoseconds) {
    bool is_struct = schema->release && schema->format && strcmp(schema->format, "+s") == 0;
    ArrowColumn *table = parse_root(
        cx, schema,
        (ArrowColumn){.is_table = is_struct, .truncates_nanoseconds = truncates_nanoseconds});
    if (table->encoding != ENCODING_STRUCT)
        FAIL_INVALID_ARGUMENT(cx, "The Arrow stream holds a single column, not a table.");
    return table;
}
