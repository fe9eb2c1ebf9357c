/* Reads Arrow IPC files and streams through Arrow C++: an interface of the module
 * wholestage-arrow.so. Errors have a status and a message, which does not name the file. */
#pragma once

#include "wholestage/table.h"

typedef struct IpcModule {
    /* Streams the scan's columns, in memory from its allocator. Without a scan, the stream has the
     * file's whole schema and no batches. */
    ws_status (*open_stream)(const char *path, const ws_scan *scan, struct ArrowArrayStream *stream,
                             ws_error *error);
} IpcModule;
