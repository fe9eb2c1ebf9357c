/* What the public calls on vectors, rows and Arrow arrays share. */
#pragma once

#include "base/context.h"

/* As context_try, for work in which no query is involved: WS_QUERY_ERROR becomes
 * WS_INVALID_ARGUMENT. */
WS_CHECKED static inline ws_status api_try(Context *cx, void (*work)(void *state), void *state,
                                           ws_error *error) {
    if (context_try(cx, work, state) == WS_OK)
        return WS_OK;
    if (cx->error.status == WS_QUERY_ERROR)
        cx->error.status = WS_INVALID_ARGUMENT;
    return error_copy(error, &cx->error);
}

/* The same in a context that lasts for this call. */
WS_CHECKED static inline ws_status api_run(Context *cx, const ws_allocator *allocator,
                                           void (*work)(void *state), void *state,
                                           ws_error *error) {
    context_init(cx, allocator);
    ws_status status = api_try(cx, work, state, error);
    context_destroy(cx);
    return status;
}

/* Fails with WS_INVALID_ARGUMENT. */
#define FAIL_INVALID_ARGUMENT(cx, ...) (error_invalid(&(cx)->error, __VA_ARGS__), context_raise(cx))
