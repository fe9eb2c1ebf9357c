/* Memory and failure for one unit of work, such as compiling a query or running a batch.
 *
 * The work allocates from the context's arena and never frees. When it fails, or memory runs out,
 * control jumps back to context_try. So parsers, emitters and kernels check no results and cannot
 * leak. Anything that the arena does not own is registered with context_defer. No jump may cross a
 * held lock or another library's frames. */
#pragma once

#include "base/error.h"

#include <setjmp.h>
#include <stdatomic.h>

typedef struct ArenaBlock ArenaBlock;
typedef struct Cleanup Cleanup;

typedef struct Context {
    uint8_t *next; /* the first free byte; generated code advances it too */
    uint8_t *end;
    ArenaBlock *blocks;
    Cleanup *cleanups;
    ws_allocator allocator;
    jmp_buf *on_failure;
    struct Context *parent; /* takes the failures that happen outside any context_try here */
    const atomic_bool *is_cancelled; /* never NULL; by default it points to a constant false */
    int64_t max_size;   /* of all blocks, from wholestage.memoryLimit; 0 for no limit */
    int64_t max_growth; /* the most that a new block exceeds the request by */
    ws_error error;
} Context;

void context_init(Context *cx, const ws_allocator *allocator);

/* Runs the cleanups, newest first, and frees all that was allocated. A reset keeps one block. */
void context_reset(Context *cx);
void context_destroy(Context *cx);

/* A point to which the arena can go back, freeing what was allocated and deferred since. */
typedef struct ContextMark {
    uint8_t *next;
    ArenaBlock *block;
    Cleanup *cleanup;
} ContextMark;

ContextMark context_mark(const Context *cx);
void context_rewind(Context *cx, ContextMark mark);

/* Calls work(state). After a failure, cx->error describes it. Calls may nest. */
WS_CHECKED ws_status context_try(Context *cx, void (*work)(void *state), void *state);

/* Fails with WS_QUERY_ERROR, at a byte offset into the SQL text or at WS_NO_POSITION. */
PRINTF_LIKE(4)
[[noreturn]] void context_fail(Context *cx, int position, const char *error_class,
                               const char *format, ...);

PRINTF_LIKE(2) [[noreturn]] void context_internal_error(Context *cx, const char *format, ...);

/* Fails with what is in cx->error already. */
[[noreturn]] void context_raise(Context *cx);
[[noreturn]] void context_out_of_memory(Context *cx);

/* For calls that were given &cx->error. */
static inline void context_check(Context *cx, ws_status status) {
    if (status != WS_OK)
        context_raise(cx);
}

static inline bool context_is_cancelled(const Context *cx) {
    return atomic_load_explicit(cx->is_cancelled, memory_order_relaxed);
}

[[noreturn]] void context_raise_cancelled(Context *cx);

/* For each step of a long loop. Allocating a new block checks too. */
static inline void context_check_cancelled(Context *cx) {
    if (context_is_cancelled(cx))
        context_raise_cancelled(cx);
}

/* The bytes in the arena's blocks. */
int64_t context_get_size(const Context *cx);

/* Fails unless one value may have this many bytes. */
void context_check_size(Context *cx, int64_t size);

/* Calls cleanup(state) when the context is reset or destroyed, or at once if this call fails. */
void context_defer(Context *cx, void (*cleanup)(void *state), void *state);

/* Moves on to a block with room for `size` bytes. */
void context_add_block(Context *cx, size_t size);

/* Uninitialised, aligned to 8, and followed by PADDING bytes that may be read. Those may be written
 * too, until the next allocation. */
static inline void *context_alloc(Context *cx, size_t size) {
    if (size >= (size_t)(cx->end - cx->next))
        context_add_block(cx, size);
    void *block = cx->next;
    cx->next += round_up((int64_t)size, 8);
    return block;
}

void *context_zeroed(Context *cx, size_t count, size_t size);
void *context_aligned(Context *cx, int64_t size); /* zeroes, from the start of a cache line */
void *context_copy(Context *cx, const void *data, size_t size);
char *context_string(Context *cx, Bytes text);
PRINTF_LIKE(2) char *context_format(Context *cx, const char *format, ...);

#define NEW(cx, type) ((type *)context_zeroed(cx, 1, sizeof(type)))
#define NEW_ARRAY(cx, type, count) ((type *)context_zeroed(cx, (size_t)(count), sizeof(type)))

/* A growing array in a context. It starts zeroed. */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items;                                                                               \
        int count;                                                                                 \
        int capacity;                                                                              \
    }

void *context_grow_list(Context *cx, void *items, int *capacity, size_t item_size);

#define LIST_ADD(cx, list, ...)                                                                    \
    do {                                                                                           \
        typeof(*(list)->items) added_ = __VA_ARGS__;                                               \
        if ((list)->count == (list)->capacity)                                                     \
            (list)->items = (typeof((list)->items))context_grow_list(                              \
                cx, (void *)(list)->items, &(list)->capacity, sizeof added_);                      \
        (list)->items[(list)->count++] = added_;                                                   \
    } while (0)
