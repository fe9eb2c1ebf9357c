/* Creating, copying, comparing and naming data types. */
#include "base/type.h"

#include "base/memory.h"

#include <stdio.h>

const ws_type simple_types[] = {
    [WS_VOID] = {.kind = WS_VOID},
    [WS_BOOLEAN] = {.kind = WS_BOOLEAN},
    [WS_TINYINT] = {.kind = WS_TINYINT},
    [WS_SMALLINT] = {.kind = WS_SMALLINT},
    [WS_INT] = {.kind = WS_INT},
    [WS_BIGINT] = {.kind = WS_BIGINT},
    [WS_FLOAT] = {.kind = WS_FLOAT},
    [WS_DOUBLE] = {.kind = WS_DOUBLE},
    [WS_DECIMAL] = {.kind = WS_DECIMAL, .precision = 10},
    [WS_DATE] = {.kind = WS_DATE},
    [WS_TIMESTAMP] = {.kind = WS_TIMESTAMP},
    [WS_TIMESTAMP_NTZ] = {.kind = WS_TIMESTAMP_NTZ},
    [WS_YEAR_MONTH] = {.kind = WS_YEAR_MONTH, .first_unit = WS_YEAR, .last_unit = WS_MONTH},
    [WS_DAY_TIME] = {.kind = WS_DAY_TIME, .first_unit = WS_DAY, .last_unit = WS_SECOND},
    [WS_INTERVAL] = {.kind = WS_INTERVAL},
    [WS_STRING] = {.kind = WS_STRING},
    [WS_BINARY] = {.kind = WS_BINARY},
};

#define POWERS_OF_TEN_FROM(n)                                                                      \
    (n), (n) * 10, (n) * 100, (n) * 1000, (n) * 10000, (n) * 100000, (n) * 1000000,                \
        (n) * 10000000, (n) * 100000000, (n) * 1000000000, (n) * 10000000000, (n) * 100000000000,  \
        (n) * 1000000000000
constexpr Int128 TEN_TO_13 = 10'000'000'000'000;
constexpr Int128 TEN_TO_26 = TEN_TO_13 * TEN_TO_13;
const Int128 powers_of_ten[WS_MAX_PRECISION + 1] = {
    POWERS_OF_TEN_FROM((Int128)1), POWERS_OF_TEN_FROM(TEN_TO_13), POWERS_OF_TEN_FROM(TEN_TO_26)};

/* Creating */

const ws_type *type_decimal(Context *cx, int precision, int scale) {
    if (precision > WS_MAX_PRECISION)
        context_fail(cx, WS_NO_POSITION, "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION",
                     "Decimal precision %d exceeds max precision %d.", precision, WS_MAX_PRECISION);
    if (precision < 1 || scale < 0 || scale > precision)
        context_fail(cx, WS_NO_POSITION, "INVALID_DECIMAL_TYPE",
                     "decimal(%d,%d) needs a precision of 1 or more and a scale from 0 to that.",
                     precision, scale);
    ws_type type = {.kind = WS_DECIMAL, .precision = precision, .scale = scale};
    return context_copy(cx, &type, sizeof type);
}

const ws_type *type_interval(Context *cx, ws_unit first, ws_unit last) {
    if (first > last || last > WS_SECOND || (first <= WS_MONTH) != (last <= WS_MONTH))
        context_fail(cx, WS_NO_POSITION, "INVALID_INTERVAL_TYPE",
                     "An interval's units run within YEAR TO MONTH or within DAY TO SECOND.");
    ws_kind kind = first <= WS_MONTH ? WS_YEAR_MONTH : WS_DAY_TIME;
    ws_type type = {.kind = kind, .first_unit = first, .last_unit = last};
    return context_copy(cx, &type, sizeof type);
}

/* Types share their children, so a short query can describe a huge tree. Stops past `budget`. */
static int64_t count_nodes(const ws_type *type, int64_t budget) {
    int64_t count = 1;
    for (int i = 0; i < type->field_count && count <= budget; i++)
        count += count_nodes(type_child(type, i), budget - count);
    return count;
}

static const ws_type *create_nested_type(Context *cx, ws_kind kind, const ws_field *fields,
                                         int count) {
    enum { MAX_NODE_COUNT = 1000000 };
    ws_type *type = NEW(cx, ws_type);
    *type = (ws_type){.kind = kind, .depth = 1, .field_count = count};
    type->fields = context_copy(cx, fields, (size_t)count * sizeof *fields);
    for (int i = 0; i < count; i++)
        type->depth = (int)max64(type->depth, fields[i].type->depth + 1);
    if (type->depth > WS_MAX_TYPE_DEPTH || count_nodes(type, MAX_NODE_COUNT) > MAX_NODE_COUNT)
        context_fail(cx, WS_NO_POSITION, "LIMIT_EXCEEDED",
                     "A type may nest %d levels deep and have %d fields in all.", WS_MAX_TYPE_DEPTH,
                     MAX_NODE_COUNT);
    return type;
}

const ws_type *type_array(Context *cx, const ws_type *element) {
    return create_nested_type(cx, WS_ARRAY, &(ws_field){"element", element}, 1);
}

const ws_type *type_map(Context *cx, const ws_type *key, const ws_type *value) {
    return create_nested_type(cx, WS_MAP, (ws_field[]){{"key", key}, {"value", value}}, 2);
}

const ws_type *type_struct(Context *cx, const ws_field *fields, int count) {
    return create_nested_type(cx, WS_STRUCT, fields, count);
}

/* Copying */

static size_t measure_name(const char *name) {
    return (size_t)round_up((int64_t)strlen(name) + 1, 8);
}

static size_t measure_flat_type(const ws_type *type) {
    size_t size = sizeof *type;
    for (int i = 0; i < type->field_count; i++)
        size += sizeof(ws_field) + measure_name(type->fields[i].name) +
                measure_flat_type(type_child(type, i));
    return size;
}

static void *allocate_from(uint8_t **space, size_t size) {
    *space += size;
    return *space - size;
}

/* Simple types stay shared, which makes them quick to compare. */
static ws_type *flatten_type(const ws_type *type, uint8_t **space) {
    ws_type *copy = memcpy(allocate_from(space, sizeof *copy), type, sizeof *copy);
    ws_field *fields = allocate_from(space, (size_t)type->field_count * sizeof *fields);
    for (int i = 0; i < type->field_count; i++) {
        const char *name = type->fields[i].name;
        fields[i].name = memcpy(allocate_from(space, measure_name(name)), name, strlen(name) + 1);
        const ws_type *child = type_child(type, i);
        bool is_simple = !type_is_nested(child) && child == &simple_types[child->kind];
        fields[i].type = is_simple ? child : flatten_type(child, space);
    }
    copy->fields = fields;
    return copy;
}

ws_type *type_clone(const ws_allocator *allocator, const ws_type *type) {
    uint8_t *space = memory_resize(allocator, nullptr, measure_flat_type(type));
    return space ? flatten_type(type, &space) : nullptr;
}

const ws_type *type_copy(Context *cx, const ws_type *type) {
    uint8_t *space = context_alloc(cx, measure_flat_type(type));
    return flatten_type(type, &space);
}

/* Comparing */

static bool types_match(const ws_type *a, const ws_type *b, bool with_names) {
    if (a == b)
        return true;
    if (a->kind != b->kind || a->precision != b->precision || a->scale != b->scale ||
        a->first_unit != b->first_unit || a->last_unit != b->last_unit ||
        a->field_count != b->field_count)
        return false;
    for (int i = 0; i < a->field_count; i++) {
        ws_field left = a->fields[i], right = b->fields[i];
        if ((with_names && strcmp(left.name, right.name) != 0) ||
            (left.type != right.type && !types_match(left.type, right.type, with_names)))
            return false;
    }
    return true;
}

bool ws_type_equal(const ws_type *a, const ws_type *b) {
    return types_match(a, b, true);
}

bool type_same_layout(const ws_type *a, const ws_type *b) {
    return types_match(a, b, false);
}

bool type_contains(const ws_type *type, ws_kind kind) {
    for (int i = 0; i < type->field_count; i++)
        if (type_contains(type_child(type, i), kind))
            return true;
    return type->kind == kind;
}

/* Naming */

static const char *const kind_names[] = {
    "void",     "boolean", "tinyint", "smallint",  "int",           "bigint",   "float",
    "double",   "decimal", "date",    "timestamp", "timestamp_ntz", "interval", "interval",
    "interval", "string",  "binary",  "array",     "map",           "struct"};

static const char *const unit_names[] = {"year", "month", "day", "hour", "minute", "second"};

typedef struct NameWriter {
    char *text;
    size_t capacity, length;
} NameWriter;

PRINTF_LIKE(2) static void append_format(NameWriter *out, const char *format, ...) {
    size_t room = out->length < out->capacity ? out->capacity - out->length : 0;
    va_list arguments;
    va_start(arguments, format);
    out->length +=
        (size_t)vsnprintf(room ? out->text + out->length : nullptr, room, format, arguments);
    va_end(arguments);
}

static void append_type_name(NameWriter *out, const ws_type *type) {
    append_format(out, "%s", kind_names[type->kind]);
    if (type->kind == WS_DECIMAL)
        append_format(out, "(%d,%d)", type->precision, type->scale);
    if (type->kind == WS_YEAR_MONTH || type->kind == WS_DAY_TIME)
        append_format(out, " %s", unit_names[type->first_unit]);
    if (type->last_unit != type->first_unit)
        append_format(out, " to %s", unit_names[type->last_unit]);
    if (!type_is_nested(type))
        return;
    append_format(out, "<");
    for (int i = 0; i < type->field_count; i++) {
        if (i)
            append_format(out, ",");
        if (type->kind == WS_STRUCT)
            append_format(out, "%s:", type->fields[i].name);
        append_type_name(out, type_child(type, i));
    }
    append_format(out, ">");
}

size_t ws_type_name(const ws_type *type, char *text, size_t capacity) {
    NameWriter out = {.capacity = capacity};
    out.text = text;
    append_type_name(&out, type);
    return out.length;
}

const char *type_name(Context *cx, const ws_type *type) {
    size_t size = ws_type_name(type, nullptr, 0) + 1;
    char *name = context_alloc(cx, size);
    ws_type_name(type, name, size);
    return name;
}
