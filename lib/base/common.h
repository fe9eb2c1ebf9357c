/* The few definitions that every file needs. */
#pragma once

#include "wholestage/base.h"

#include <assert.h>
#include <stdckdint.h>
#include <string.h>

/* Aligned as the 8-byte words of rows and values are. */
__extension__ typedef __int128 Int128 __attribute__((aligned(8)));
__extension__ typedef unsigned __int128 UInt128 __attribute__((aligned(8)));

typedef ws_bytes Bytes;

/* For invariants. Release builds leave it out. */
#define ASSERT(condition) assert(condition)

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define PRINTF_LIKE(format_index) [[gnu::format(printf, format_index, (format_index) + 1)]]

/* For helpers of a hot loop, which must be inlined and specialized. */
#define ALWAYS_INLINE [[gnu::always_inline]] static inline

/* Compiles a function once for each of these x86 features. The loader picks among the copies, and
 * does so before ThreadSanitizer is ready for it. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define FOR_EACH_CPU(...) [[gnu::target_clones(__VA_ARGS__, "default")]]
#else
#define FOR_EACH_CPU(...)
#endif

/* A compound literal as two arguments: its items and their count. */
#define ITEMS(type, ...) (type[]){__VA_ARGS__}, COUNT_OF(((type[]){__VA_ARGS__}))

enum {
    /* Spark keeps sizes in a Java int, which bounds a value, a row and a vector alike. */
    MAX_VALUE_SIZE = INT32_MAX - 15,
    /* Buffers that generated code fills end in this many spare bytes, so that it can copy short
     * values with one wide move. */
    PADDING = 64,
    /* The most lanes that generated code works on at once. */
    MAX_WIDTH = 64,
};

static inline int64_t min64(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t round_up(int64_t size, int64_t power_of_two) {
    return (size + power_of_two - 1) & -power_of_two;
}

static inline Bytes bytes_of(const char *text) {
    return (Bytes){(const uint8_t *)text, (int64_t)strlen(text)};
}

static inline Bytes bytes_slice(Bytes bytes, int64_t start, int64_t end) {
    return (Bytes){bytes.data + start, end - start};
}

static inline bool bytes_equal(Bytes a, Bytes b) {
    if (a.size != b.size || a.size == 0)
        return a.size == b.size;
    return a.data[0] == b.data[0] && (a.size == 1 || memcmp(a.data, b.data, (size_t)a.size) == 0);
}

/* The two arguments of "%.*s", cut to a length that suits a message. */
#define BYTES_ARG(bytes) (int)min64((bytes).size, 200), (const char *)(bytes).data
