/* One SQL value, as C code sees it. Its type is passed separately. */
#pragma once

#include "base/common.h"
#include "wholestage/type.h"

typedef struct Value {
    union {
        int64_t integer; /* booleans, integers, dates, timestamps and one-number intervals */
        double real;     /* doubles, and floats widened */
        Int128 decimal;  /* unscaled, at every precision */
        ws_interval interval;
        Bytes bytes; /* strings and binary; arrays, maps and structs in UnsafeRow format */
        uint64_t words[2];
    };
    bool is_null;
} Value;

static inline Value value_null(void) {
    return (Value){.words = {0, 0}, .is_null = true};
}

static inline Value value_integer(int64_t integer) {
    return (Value){.decimal = integer};
}

static inline Value value_real(double real) {
    Value value = {.words = {0, 0}};
    value.real = real;
    return value;
}

static inline Value value_decimal(Int128 unscaled) {
    return (Value){.decimal = unscaled};
}

static inline Value value_interval(ws_interval interval) {
    return (Value){.interval = interval};
}

static inline Value value_bytes(Bytes bytes) {
    return (Value){.bytes = bytes};
}
