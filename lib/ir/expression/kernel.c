/* The errors of kernels, and each call site's cache of prepared arguments. */
#include "ir/expression/kernel.h"

#include "base/memory.h"

struct CallCache {
    CallCache *next;
    int index;
    Preparer *prepare;
    Context cx;
    const Call *call;
    Bytes text;
    void *prepared;
    bool is_ready;
    int64_t filled_at;
};

[[noreturn]] static void fail_list(Call *call, const char *error_class, const char *format,
                                   va_list arguments) {
    error_set_list(&call->cx->error, WS_QUERY_ERROR, call->expr->position, error_class, format,
                   arguments);
    context_raise(call->cx);
}

void call_fail(Call *call, const char *error_class, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fail_list(call, error_class, format, arguments);
}

Value call_reject(Call *call, const char *error_class, const char *format, ...) {
    if (call->expr->mode != MODE_ANSI)
        return value_null();
    va_list arguments;
    va_start(arguments, format);
    fail_list(call, error_class, format, arguments);
}

static CallCache *create_cache(Call *call, int index, Preparer *prepare) {
    CallCache *cache = memory_zeroed(&call->cx->allocator, sizeof *cache);
    if (!cache)
        context_out_of_memory(call->cx);
    *cache = (CallCache){.next = call->caches, .index = index, .prepare = prepare, .call = call};
    context_init(&cache->cx, &call->cx->allocator);
    cache->cx.parent = call->cx;
    return call->caches = cache;
}

/* The cache that holds the text, or else the one to fill with it. */
static CallCache *find_cache(Call *call, int index, Preparer *prepare, Bytes text) {
    enum { MAX_CACHED_TEXTS = 16 };
    bool is_constant = index < 64 && call->constant_args >> index & 1;
    int count = 0;
    CallCache *oldest = nullptr;
    for (CallCache *cache = call->caches; cache; cache = cache->next) {
        if (cache->index != index || cache->prepare != prepare)
            continue;
        if (cache->is_ready && (is_constant || bytes_equal(cache->text, text)))
            return cache;
        count++;
        if (!oldest || cache->filled_at < oldest->filled_at)
            oldest = cache;
    }
    CallCache *cache = count < MAX_CACHED_TEXTS ? create_cache(call, index, prepare) : oldest;
    cache->is_ready = false;
    cache->filled_at = call->cache_fills++;
    return cache;
}

static void fill_cache(void *state) {
    CallCache *cache = state;
    cache->text.data = context_copy(&cache->cx, cache->text.data, (size_t)cache->text.size);
    cache->prepared = cache->prepare(&cache->cx, cache->call, cache->text);
    cache->is_ready = true;
}

void *call_prepared(Call *call, const Value *args, int index, Preparer *prepare) {
    CallCache *cache = find_cache(call, index, prepare, args[index].bytes);
    if (cache->is_ready)
        return cache->prepared;
    context_reset(&cache->cx);
    cache->text = args[index].bytes;
    if (context_try(&cache->cx, fill_cache, cache) != WS_OK) {
        call->cx->error = cache->cx.error;
        call->cx->error.position = call->expr->position;
        context_raise(call->cx);
    }
    return cache->prepared;
}

void call_release(Call *call) {
    while (call->caches) {
        CallCache *cache = call->caches;
        call->caches = cache->next;
        context_destroy(&cache->cx);
        memory_release(&call->cx->allocator, cache);
    }
}
