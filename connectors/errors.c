#include "errors.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

ws_status fail(ws_error *error, const char *error_class, const char *format, ...) {
    ws_error formatted = {.status = WS_QUERY_ERROR, .position = WS_NO_POSITION};
    snprintf(formatted.error_class, sizeof formatted.error_class, "%s", error_class);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(formatted.message, sizeof formatted.message, format, arguments);
    va_end(arguments);
    *error = formatted; /* last, since an argument may point to error->message */
    return formatted.status;
}

ws_status fail_system(ws_error *error, const char *action, const char *path) {
    int cause = errno;
    fail(error, cause == ENOENT ? "PATH_NOT_FOUND" : "IO_ERROR", "Cannot %s %s: %s.", action, path,
         strerror(cause));
    if (cause == EPIPE)
        error->status = WS_CANCELLED;
    return error->status;
}

ws_status fail_to_read(ws_error *error, const char *path) {
    if (error->status == WS_OUT_OF_MEMORY || error->status == WS_CANCELLED)
        return error->status;
    return fail(error, "FAILED_READ_FILE", "Cannot read %s: %s", path, error->message);
}
