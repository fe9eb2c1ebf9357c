/* The default allocator: realloc and free. */
#include "base/memory.h"

#include <stdlib.h>

static void *system_resize([[maybe_unused]] void *state, void *block, size_t size) {
    return realloc(block, size);
}

static void system_release([[maybe_unused]] void *state, void *block) {
    free(block);
}

ws_allocator allocator_or_default(const ws_allocator *allocator) {
    return allocator ? *allocator : (ws_allocator){system_resize, system_release, nullptr};
}
