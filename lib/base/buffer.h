/* A growable byte buffer in a context's arena. Start with `Buffer out = {.cx = cx};`. */
#pragma once

#include "base/context.h"

typedef struct Buffer {
    Context *cx;
    uint8_t *data;
    int64_t size;
    int64_t capacity;
} Buffer;

void buffer_grow(Buffer *buffer, int64_t extra);

/* Returns the end of the contents, with room for `extra` more bytes. The caller adds to `size`. */
static inline uint8_t *buffer_reserve(Buffer *buffer, int64_t extra) {
    if (extra >= buffer->capacity - buffer->size)
        buffer_grow(buffer, extra);
    return buffer->data + buffer->size;
}

static inline void buffer_add(Buffer *buffer, Bytes bytes) {
    if (bytes.size)
        memcpy(buffer_reserve(buffer, bytes.size), bytes.data, (size_t)bytes.size);
    buffer->size += bytes.size;
}

static inline void buffer_add_byte(Buffer *buffer, int byte) {
    *buffer_reserve(buffer, 1) = (uint8_t)byte;
    buffer->size++;
}

static inline void buffer_add_text(Buffer *buffer, const char *text) {
    buffer_add(buffer, bytes_of(text));
}

PRINTF_LIKE(2) void buffer_format(Buffer *buffer, const char *format, ...);

static inline Bytes buffer_bytes(Buffer *buffer) {
    buffer_reserve(buffer, 0);
    return (Bytes){buffer->data, buffer->size};
}

/* The contents, ended by a NUL. */
static inline char *buffer_string(Buffer *buffer) {
    *buffer_reserve(buffer, 1) = 0;
    return (char *)buffer->data;
}
