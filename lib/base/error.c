/* The constructors of ws_error, and the library's version. */
#include "base/error.h"

#include <stdio.h>

const char *ws_version(void) {
    return WS_VERSION;
}

ws_status error_set_list(ws_error *error, ws_status status, int position, const char *error_class,
                         const char *format, va_list arguments) {
    if (error) {
        error->status = status;
        error->position = position;
        (void)snprintf(error->error_class, sizeof error->error_class, "%s", error_class);
        (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    }
    return status;
}

ws_status error_set(ws_error *error, ws_status status, const char *error_class, const char *format,
                    ...) {
    va_list arguments;
    va_start(arguments, format);
    error_set_list(error, status, WS_NO_POSITION, error_class, format, arguments);
    va_end(arguments);
    return status;
}

ws_status error_invalid(ws_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_set_list(error, WS_INVALID_ARGUMENT, WS_NO_POSITION, "INVALID_ARGUMENT", format,
                   arguments);
    va_end(arguments);
    return WS_INVALID_ARGUMENT;
}

ws_status error_out_of_memory(ws_error *error) {
    return error_set(error, WS_OUT_OF_MEMORY, "UNABLE_TO_ACQUIRE_MEMORY", "Out of memory.");
}

ws_status error_cancelled(ws_error *error) {
    return error_set(error, WS_CANCELLED, "OPERATION_CANCELED", "The query was cancelled.");
}

ws_status error_copy(ws_error *error, const ws_error *from) {
    if (error && error != from)
        *error = *from;
    return from->status;
}
