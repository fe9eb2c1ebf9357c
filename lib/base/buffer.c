/* Growing a Buffer, and formatting into it. An outgrown block stays in the arena. */
#include "base/buffer.h"

#include <stdio.h>

enum { FIRST_CAPACITY = 56 };

void buffer_grow(Buffer *buffer, int64_t extra) {
    context_check_size(buffer->cx, extra);
    context_check_size(buffer->cx, buffer->size + extra);
    int64_t capacity = max64(buffer->size + extra + 1, max64(2 * buffer->capacity, FIRST_CAPACITY));
    capacity = min64(capacity, MAX_VALUE_SIZE + 1);
    uint8_t *data = context_alloc(buffer->cx, (size_t)capacity);
    if (buffer->size)
        memcpy(data, buffer->data, (size_t)buffer->size);
    buffer->data = data;
    buffer->capacity = capacity;
}

void buffer_format(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(nullptr, 0, format, arguments);
    va_end(arguments);
    char *end = (char *)buffer_reserve(buffer, (int64_t)size + 1);
    va_start(arguments, format);
    buffer->size += vsnprintf(end, (size_t)size + 1, format, arguments);
    va_end(arguments);
}
