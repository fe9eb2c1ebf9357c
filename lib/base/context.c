/* The arena, a list of blocks of growing size, and failure handling with setjmp and longjmp. */
#include "base/context.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>

enum { FIRST_BLOCK_SIZE = 16 << 10, DEFAULT_MAX_GROWTH = 32 << 20 };

struct ArenaBlock {
    ArenaBlock *older;
    size_t size;
    uint8_t data[];
};

struct Cleanup {
    Cleanup *older;
    void (*run)(void *state);
    void *state;
};

void context_init(Context *cx, const ws_allocator *allocator) {
    static const atomic_bool never_cancelled = false;
    *cx = (Context){.allocator = allocator_or_default(allocator),
                    .is_cancelled = &never_cancelled,
                    .max_growth = DEFAULT_MAX_GROWTH};
}

static void run_cleanups(Context *cx, const Cleanup *until) {
    while (cx->cleanups != until) {
        Cleanup *cleanup = cx->cleanups;
        cx->cleanups = cleanup->older;
        cleanup->run(cleanup->state);
    }
}

static void release_blocks(Context *cx, ArenaBlock **newest, const ArenaBlock *until) {
    while (*newest != until) {
        ArenaBlock *block = *newest;
        *newest = block->older;
        memory_release(&cx->allocator, block);
    }
}

static void set_next_address(Context *cx, uint8_t *next) {
    cx->next = next;
    cx->end = next ? cx->blocks->data + cx->blocks->size : nullptr;
}

ContextMark context_mark(const Context *cx) {
    return (ContextMark){cx->next, cx->blocks, cx->cleanups};
}

/* The newest block stays, so that a loop which rewinds converges on one that is large enough. */
void context_rewind(Context *cx, ContextMark mark) {
    run_cleanups(cx, mark.cleanup);
    if (cx->blocks == mark.block) {
        cx->next = mark.next;
        return;
    }
    release_blocks(cx, &cx->blocks->older, mark.block);
    set_next_address(cx, cx->blocks->data);
}

void context_reset(Context *cx) {
    context_rewind(cx, (ContextMark){});
}

void context_destroy(Context *cx) {
    run_cleanups(cx, nullptr);
    release_blocks(cx, &cx->blocks, nullptr);
    set_next_address(cx, nullptr);
}

ws_status context_try(Context *cx, void (*work)(void *state), void *state) {
    jmp_buf here;
    jmp_buf *outer = cx->on_failure;
    cx->on_failure = &here;
    if (setjmp(here)) {
        cx->on_failure = outer;
        return cx->error.status;
    }
    work(state);
    cx->on_failure = outer;
    return WS_OK;
}

void context_raise(Context *cx) {
    for (; !cx->on_failure; cx = cx->parent)
        cx->parent->error = cx->error;
    longjmp(*cx->on_failure, 1);
}

void context_fail(Context *cx, int position, const char *error_class, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&cx->error, WS_QUERY_ERROR, position, error_class, format, arguments);
    va_end(arguments);
    context_raise(cx);
}

void context_internal_error(Context *cx, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&cx->error, WS_INTERNAL_ERROR, WS_NO_POSITION, "INTERNAL_ERROR", format,
                   arguments);
    va_end(arguments);
    context_raise(cx);
}

void context_out_of_memory(Context *cx) {
    error_out_of_memory(&cx->error);
    context_raise(cx);
}

void context_raise_cancelled(Context *cx) {
    error_cancelled(&cx->error);
    context_raise(cx);
}

int64_t context_get_size(const Context *cx) {
    int64_t size = 0;
    for (const ArenaBlock *block = cx->blocks; block; block = block->older)
        size += (int64_t)block->size;
    return size;
}

void context_check_size(Context *cx, int64_t size) {
    if (size < 0 || size > MAX_VALUE_SIZE)
        context_fail(cx, WS_NO_POSITION, "VALUE_TOO_LARGE",
                     "Value size %" PRIu64 " exceeds the maximum of 2 GiB.", (uint64_t)size);
}

static bool add_block(Context *cx, size_t at_least) {
    if (at_least > SIZE_MAX / 4)
        return false;
    int64_t step = cx->blocks ? min64(2 * (int64_t)cx->blocks->size, cx->max_growth) : 0;
    size_t size =
        (size_t)(round_up(max64(step, FIRST_BLOCK_SIZE), 8) + round_up((int64_t)at_least, 8));
    ArenaBlock *block = memory_resize(&cx->allocator, nullptr, sizeof *block + size + PADDING);
    if (!block)
        return false;
    *block = (ArenaBlock){cx->blocks, size};
    cx->blocks = block;
    set_next_address(cx, block->data);
    return true;
}

void context_add_block(Context *cx, size_t size) {
    context_check_cancelled(cx);
    if (cx->max_size && size > (size_t)max64(cx->max_size - context_get_size(cx), 0))
        context_check(cx, error_set(&cx->error, WS_OUT_OF_MEMORY, "UNABLE_TO_ACQUIRE_MEMORY",
                                    "Evaluating a constant needs more memory than "
                                    "wholestage.memoryLimit allows."));
    if (!add_block(cx, size))
        context_out_of_memory(cx);
}

void context_defer(Context *cx, void (*cleanup)(void *state), void *state) {
    if ((size_t)(cx->end - cx->next) <= sizeof(Cleanup) && !add_block(cx, sizeof(Cleanup))) {
        cleanup(state);
        context_out_of_memory(cx);
    }
    Cleanup *entry = context_alloc(cx, sizeof *entry);
    *entry = (Cleanup){cx->cleanups, cleanup, state};
    cx->cleanups = entry;
}

void *context_zeroed(Context *cx, size_t count, size_t size) {
    size_t total;
    if (ckd_mul(&total, count, size))
        context_out_of_memory(cx);
    return memset(context_alloc(cx, total), 0, total);
}

void *context_aligned(Context *cx, int64_t size) {
    enum { CACHE_LINE = 64 };
    uint8_t *block = context_zeroed(cx, (size_t)size + CACHE_LINE + PADDING, 1);
    return block + (-(uintptr_t)block & (CACHE_LINE - 1));
}

void *context_copy(Context *cx, const void *data, size_t size) {
    void *copy = context_alloc(cx, size);
    return size ? memcpy(copy, data, size) : copy;
}

char *context_string(Context *cx, Bytes text) {
    char *copy = context_zeroed(cx, (size_t)text.size + 1, 1);
    return text.size ? memcpy(copy, text.data, (size_t)text.size) : copy;
}

char *context_format(Context *cx, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(nullptr, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = context_alloc(cx, size);
    va_start(arguments, format);
    (void)vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void *context_grow_list(Context *cx, void *items, int *capacity, size_t item_size) {
    if (*capacity > INT32_MAX / 2)
        context_out_of_memory(cx);
    int grown = *capacity ? 2 * *capacity : 8;
    void *larger = context_alloc(cx, (size_t)grown * item_size);
    if (items)
        memcpy(larger, items, (size_t)*capacity * item_size);
    *capacity = grown;
    return larger;
}
