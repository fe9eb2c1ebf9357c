/* What the tests of the public API share. */
#pragma once

#include "base/type.h"
#include "base/value.h"
#include "harness/unit.h"
#include "wholestage/wholestage.h"

#include <stdatomic.h>

/* A call passes `&last_error` to these. */
extern thread_local ws_error last_error;

#define ASSERT_OK(call)                                                                            \
    do {                                                                                           \
        if ((call) != WS_OK)                                                                       \
            ck_abort_msg("%s: [%s] %s", #call, last_error.error_class, last_error.message);        \
    } while (0)

#define ASSERT_FAILS(call, expected_class)                                                         \
    do {                                                                                           \
        ck_assert_msg((call) != WS_OK, "%s succeeded", #call);                                     \
        ck_assert_str_eq(last_error.error_class, expected_class);                                  \
    } while (0)

/* An arena that lasts until the process ends, for types and expected values. */
Context *test_context(void);

#define ARRAY_OF(element) type_array(test_context(), element)
#define MAP_OF(key, value) type_map(test_context(), key, value)
#define STRUCT_OF(...) type_struct(test_context(), ITEMS(ws_field, __VA_ARGS__))
#define DECIMAL_OF(precision, scale) type_decimal(test_context(), precision, scale)

/* Counts its blocks, and fails the allocation with a given number. */
typedef struct TestAllocator {
    ws_allocator allocator;
    atomic_long calls, live_blocks, live_bytes;
    long failing_call;  /* counted from 1; 0 for none */
    bool keeps_failing; /* from that call on */
} TestAllocator;

const ws_allocator *test_allocator_init(TestAllocator *allocator);

bool is_sanitized(void);

ws_vector *create_vector(const ws_type *type, int64_t capacity);

/* Such as "[1, null]", "{1 -> a}" or "(1, a)", read through the public API. */
const char *format_view(const ws_view *view);

/* The elements as an array. */
const char *format_vector(const ws_vector *vector);

/* From a generator that `*seed` holds. The values are in test_context(). */
const ws_type *random_schema(uint64_t *seed);
Value random_value(uint64_t *seed, const ws_type *type);
Bytes random_row(uint64_t *seed, const ws_type *schema);
uint64_t random_below(uint64_t *seed, uint64_t bound);

/* A struct vector of random rows. */
ws_vector *random_columns(uint64_t *seed, const ws_type *schema, int64_t count);

/* The rows of a query that compiles, as WS_CSV or WS_JSONL, or the class of its error. */
const char *get_query_output(ws_format format, const char *sql);
