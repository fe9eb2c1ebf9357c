/* The steps of reading JSON files. table.c calls them in this order. */
#pragma once

#include "text/text_table.h"
#include "json/records.h"

/* Sets `table->schema`, once the table has its splits. */
ws_status json_infer_schema(TextTable *table, ws_error *error);

ws_status json_open_split(void *state, int64_t split, const ws_scan *request, ws_reader *reader,
                          ws_error *error);

static inline JsonLayout json_get_layout(const TextTable *table, const TextFile *file) {
    return ((const JsonLayout *)table->file_states)[file - table->files];
}
