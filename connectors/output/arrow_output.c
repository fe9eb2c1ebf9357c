#include "output/arrow_output.h"

#include "arrow/loader.h"
#include "errors.h"
#include "wholestage/arrow.h"

#include <errno.h>

static ws_status fail_to_write(const char *name, const WriteError *write_error,
                               const ws_error *query_error, ws_error *error) {
    if (write_error->system_error) {
        errno = write_error->system_error;
        return fail_system(error, "write", name);
    }
    if (query_error->status == WS_OK)
        return fail(error, write_error->error_class ? write_error->error_class : "IO_ERROR",
                    "Cannot write %s: %s", name, write_error->message);
    *error = *query_error;
    return error->status;
}

ws_status arrow_write_cursor(ws_cursor *cursor, FILE *out, const char *name,
                             const WriteOptions *options, ws_error *error) {
    const WriteModule *module = arrow_load_symbol("wholestage_write_module", error);
    if (!module)
        return error->status;
    struct ArrowArrayStream stream;
    TRY(ws_cursor_export_arrow(cursor, &stream, error));
    WriteError write_error = {};
    ws_status status =
        module->write(&stream, out, options, &write_error)
            ? WS_OK
            : fail_to_write(name, &write_error, ws_arrow_stream_error(&stream), error);
    stream.release(&stream);
    return status;
}
