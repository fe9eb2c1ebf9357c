/* How the connectors report errors. `error` is never NULL here. */
#pragma once

#include "wholestage/base.h"

#define TRY(call)                                                                                  \
    do {                                                                                           \
        ws_status try_status = (call);                                                             \
        if (try_status != WS_OK)                                                                   \
            return try_status;                                                                     \
    } while (0)

/* These fill `*error` and return its status. */
[[gnu::format(printf, 3, 4)]]
ws_status fail(ws_error *error, const char *error_class, const char *format, ...);

static inline ws_status fail_out_of_memory(ws_error *error) {
    fail(error, "OUT_OF_MEMORY", "There is not enough memory.");
    error->status = WS_OUT_OF_MEMORY;
    return WS_OUT_OF_MEMORY;
}

/* Appends errno's text. A closed pipe gives WS_CANCELLED. */
ws_status fail_system(ws_error *error, const char *action, const char *path);

/* Rewrites the error already in `*error` as FAILED_READ_FILE for `path`. */
ws_status fail_to_read(ws_error *error, const char *path);
