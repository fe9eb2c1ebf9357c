/* Writes a query's result as Parquet or Arrow IPC. */
#pragma once

#include "arrow/write_module.h"
#include "wholestage/engine.h"

/* Drains a WS_COLUMNS cursor into `out`. `name` names the stream in error messages. */
ws_status arrow_write_cursor(ws_cursor *cursor, FILE *out, const char *name,
                             const WriteOptions *options, ws_error *error);
