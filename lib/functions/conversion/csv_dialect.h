/* The options that from_csv, schema_of_csv and to_csv share, and the splitting of one record as
 * Spark's univocity parser does it. */
#pragma once

#include "functions/conversion/options.h"
#include "value/scan.h"

typedef struct CsvDialect {
    Bytes separator, null_text;
    uint8_t quote, escape;
    bool trims_start, trims_end;
} CsvDialect;

/* White space is trimmed by default only `is_for_writing`. */
CsvDialect csv_dialect_read(Options *options, bool is_for_writing);

/* Removes the white space that the dialect ignores. */
Bytes csv_trim(const CsvDialect *dialect, Bytes text);

/* Reads a field, which may be NULL, and the separator after it. Returns whether there was one. */
bool csv_read_field(Context *cx, const CsvDialect *dialect, Scan *record, Value *field);
