/* The steps of reading CSV files. table.c calls them in this order. */
#pragma once

#include "csv/tokenizer.h"
#include "text/text_table.h"

/* What the first lines of a file determine. TextTable.file_states has one for each file. */
typedef struct CsvLayout {
    CsvDialect dialect;
    int64_t data_start; /* after the header */
    uint8_t detected_separator;
} CsvLayout;

/* The first record of a file. It starts zeroed, and stays so for a file without records. */
typedef struct CsvHeader {
    int field_count;
    char **fields;
    char *text;
} CsvHeader;

/* The caller frees `header`, even on failure. */
ws_status csv_read_layout(const TextOptions *options, const TextFile *file, CsvLayout *layout,
                          CsvHeader *header, ws_error *error);
void csv_header_free(CsvHeader *header);

/* Sets `table->schema`, once the table has its splits. */
ws_status csv_infer_schema(TextTable *table, const CsvHeader *header, ws_error *error);

ws_status csv_open_split(void *state, int64_t split, const ws_scan *request, ws_reader *reader,
                         ws_error *error);

static inline const CsvDialect *csv_get_dialect(const TextTable *table, const TextFile *file) {
    return &((const CsvLayout *)table->file_states)[file - table->files].dialect;
}
