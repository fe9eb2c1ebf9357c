/* Byte strings and memory, as the text formats use them. */
#pragma once

#include "wholestage/base.h"

#include <stdlib.h>
#include <string.h>

/* The two arguments of "%.*s", cut to a length that suits a message. */
#define EXCERPT(bytes) (int)((bytes).size < 100 ? (bytes).size : 100), (const char *)(bytes).data

static inline ws_bytes wrap_string(const char *text) {
    return (ws_bytes){(const uint8_t *)text, (int64_t)strlen(text)};
}

static inline bool are_equal(ws_bytes a, ws_bytes b) {
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, (size_t)a.size) == 0);
}

static inline bool contains_byte(ws_bytes text, int byte) {
    return memchr(text.data, byte, (size_t)text.size);
}

/* As in Java, every control character counts as white space. */
static inline ws_bytes trim_leading(ws_bytes text) {
    while (text.size && text.data[0] <= ' ')
        text = (ws_bytes){text.data + 1, text.size - 1};
    return text;
}

static inline ws_bytes trim_trailing(ws_bytes text) {
    while (text.size && text.data[text.size - 1] <= ' ')
        text.size--;
    return text;
}

static inline ws_bytes trim_spaces(ws_bytes text) {
    return trim_trailing(trim_leading(text));
}

/* Reallocates the pointer at `address`, which is unchanged on failure. A NULL allocator is
 * malloc's. */
static inline bool resize_block(const ws_allocator *allocator, void *address, int64_t size) {
    void *block;
    memcpy((void *)&block, address, sizeof block);
    size_t nonzero_size = size ? (size_t)size : 1;
    block = allocator ? allocator->resize(allocator->state, block, nonzero_size)
                      : realloc(block, nonzero_size);
    if (block)
        memcpy(address, (const void *)&block, sizeof block);
    return block;
}

static inline void release_block(const ws_allocator *allocator, void *block) {
    if (!allocator)
        free(block);
    else if (block)
        allocator->release(allocator->state, block);
}
