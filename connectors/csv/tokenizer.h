/* Splits CSV text into records, and finds the fields that the caller selects. */
#pragma once

#include "text/text_file.h"

enum { NO_CHARACTER = -1 };

typedef struct CsvDialect {
    ws_bytes separator;
    int quote, escape, comment; /* or NO_CHARACTER */
    bool trims_leading, trims_trailing;
    bool is_multiline; /* a quoted field may contain line breaks */
    /* The file's first line ends in CR or CRLF, which becomes LF inside a quoted field. */
    bool has_carriage_returns;
    /* Malformed quotes and UTF-8 are errors, and records of empty fields are skipped. */
    bool is_strict;
    int expected_field_count; /* if it is not 0, any other count is an error */
} CsvDialect;

typedef struct CsvRecord {
    ws_bytes text; /* without its line break */
    int field_count;
} CsvRecord;

typedef struct CsvTokenizer {
    TextReader reader;
    CsvDialect dialect;
    int64_t position; /* of the next record in the chunk */

    const int *selected_fields; /* ascending indexes, or NULL for the first ones */
    int selected_count;

    CsvRecord *records;
    int record_count, record_capacity;
    ws_bytes *cells; /* column by column */
    int32_t *boundaries;
} CsvTokenizer;

/* The caller closes the tokenizer, even on failure. */
ws_status csv_tokenizer_open(CsvTokenizer *tokenizer, TextSplit split, const CsvDialect *dialect,
                             const int *selected_fields, int selected_count,
                             const ws_allocator *allocator, ws_error *error);
void csv_tokenizer_close(CsvTokenizer *tokenizer);

/* Replaces the records with the next ones. There are none at the end of the split. */
ws_status csv_tokenizer_next(CsvTokenizer *tokenizer, ws_error *error);

/* A selected field of each record, unquoted. Its `data` is NULL if it is missing, or is empty and
 * not quoted. */
static inline ws_bytes *csv_get_cells(const CsvTokenizer *tokenizer, int selected_index) {
    return tokenizer->cells + (ptrdiff_t)selected_index * tokenizer->record_capacity;
}

/* The offset of a record in its file. */
static inline int64_t csv_locate_record(const CsvTokenizer *tokenizer, int index) {
    return text_reader_locate(&tokenizer->reader, tokenizer->records[index].text.data);
}
