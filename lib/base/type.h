/* The internal representation of data types. Those created here are allocated in a context. */
#pragma once

#include "base/context.h"
#include "wholestage/type.h"

enum { MAX_INT_PRECISION = 9, MAX_LONG_PRECISION = 18 };

struct ws_type {
    ws_kind kind;
    int precision, scale;          /* of a decimal */
    ws_unit first_unit, last_unit; /* of a year-month or day-time interval */
    int depth;                     /* 0 unless nested */
    int field_count;
    const ws_field *fields;
};

extern const ws_type simple_types[];

/* By exponent. That of a precision is the exclusive bound of a decimal's unscaled value. */
extern const Int128 powers_of_ten[WS_MAX_PRECISION + 1];

/* TYPE(BIGINT): the static type of a kind that needs no parameters. */
#define TYPE(kind) (&simple_types[WS_##kind])

/* These fail on an invalid type, such as a precision of 39 or nesting past the limit. They
 * refer to the types and names that they are given. */
const ws_type *type_decimal(Context *cx, int precision, int scale);
const ws_type *type_interval(Context *cx, ws_unit first, ws_unit last);
const ws_type *type_array(Context *cx, const ws_type *element);
const ws_type *type_map(Context *cx, const ws_type *key, const ws_type *value);
const ws_type *type_struct(Context *cx, const ws_field *fields, int count);

/* A deep copy in one block, which memory_release frees; NULL when out of memory. */
ws_type *type_clone(const ws_allocator *allocator, const ws_type *type);
const ws_type *type_copy(Context *cx, const ws_type *type);

/* As DESCRIBE shows it. */
const char *type_name(Context *cx, const ws_type *type);

/* Equal but for the names of struct fields. */
bool type_same_layout(const ws_type *a, const ws_type *b);
bool type_contains(const ws_type *type, ws_kind kind);

static inline const ws_type *type_child(const ws_type *type, int index) {
    return type->fields[index].type;
}

static inline bool type_is_integral(const ws_type *type) {
    return type->kind >= WS_TINYINT && type->kind <= WS_BIGINT;
}

static inline bool type_is_real(const ws_type *type) {
    return type->kind == WS_FLOAT || type->kind == WS_DOUBLE;
}

static inline bool type_is_numeric(const ws_type *type) {
    return type->kind >= WS_TINYINT && type->kind <= WS_DECIMAL;
}

static inline bool type_is_text(const ws_type *type) {
    return type->kind == WS_STRING || type->kind == WS_BINARY;
}

static inline bool type_is_nested(const ws_type *type) {
    return type->kind >= WS_ARRAY;
}

/* Whether its values are Bytes. */
static inline bool type_is_bytes(const ws_type *type) {
    return type->kind >= WS_STRING;
}

static inline bool type_is_wide_decimal(const ws_type *type) {
    return type->kind == WS_DECIMAL && type->precision > MAX_LONG_PRECISION;
}

/* Whether a value lies in its slot of an UnsafeRow or array, not in the variable-length region. */
static inline bool type_is_inline(const ws_type *type) {
    return type->kind < WS_INTERVAL && !type_is_wide_decimal(type);
}

/* Whether its values are signed integers of 4 or 8 bytes, and compare as such. */
static inline bool type_is_plain_integer(const ws_type *type) {
    return type->kind >= WS_INT && type_is_inline(type) && !type_is_real(type);
}

/* The bytes that an element's slot takes in an UnsafeArray. */
static inline int type_slot_size(const ws_type *type) {
    static const uint8_t halving_counts[WS_STRUCT + 1] = {
        [WS_BOOLEAN] = 3, [WS_TINYINT] = 3, [WS_SMALLINT] = 2,  [WS_INT] = 1,
        [WS_FLOAT] = 1,   [WS_DATE] = 1,    [WS_YEAR_MONTH] = 1};
    return 8 >> halving_counts[type->kind];
}
