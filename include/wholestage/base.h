/* Errors and allocators: what every other part of the API shares. */
#ifndef WHOLESTAGE_BASE_H
#define WHOLESTAGE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define WS_API extern "C" __attribute__((visibility("default")))
#else
#define WS_API __attribute__((visibility("default")))
#endif
#define WS_CHECKED __attribute__((warn_unused_result))

typedef enum ws_status {
    WS_OK,
    WS_QUERY_ERROR,      /* the SQL is wrong or unsupported, or a row made it fail */
    WS_INVALID_ARGUMENT, /* the call is wrong: an index, a type, a setting or malformed input */
    WS_OUT_OF_MEMORY,
    WS_CANCELLED,
    WS_INTERNAL_ERROR,
} ws_status;

enum { WS_NO_POSITION = -1 };

/* Owned by the caller and filled only on failure. Every call accepts NULL in its place. */
typedef struct ws_error {
    ws_status status;
    int32_t position;     /* a byte offset into the SQL text, or WS_NO_POSITION */
    char error_class[96]; /* Spark's name for the error, such as "DIVIDE_BY_ZERO" */
    char message[920];
} ws_error;

/* Called from any thread. Every call that takes an allocator accepts NULL for malloc's. */
typedef struct ws_allocator {
    /* As realloc: `block` may be NULL, and stays intact when the result is NULL. */
    void *(*resize)(void *state, void *block, size_t size);
    void (*release)(void *state, void *block);
    void *state;
} ws_allocator;

/* Bytes that someone else owns. They do not end in a NUL. */
typedef struct ws_bytes {
    const uint8_t *data;
    int64_t size;
} ws_bytes;

/* The library's version, as "MAJOR.MINOR.PATCH". */
WS_API const char *ws_version(void);

#endif
