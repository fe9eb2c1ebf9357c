/* The options of CSV and JSON files. */
#pragma once

#include "wholestage/table.h"

typedef enum TextFormat { FORMAT_CSV = 1, FORMAT_JSON = 2 } TextFormat;
typedef enum ParseMode { MODE_PERMISSIVE, MODE_DROP_MALFORMED, MODE_FAIL_FAST } ParseMode;

/* A string is NULL if it is not set and has no default. */
typedef struct TextOptions {
    bool is_strict; /* the rules of read_files(), instead of Spark's */
    ParseMode mode;
    bool is_multiline;
    const char *mode_name, *corrupt_column_name, *encoding, *schema;
    const char *time_zone, *date_pattern, *timestamp_pattern, *ntz_pattern;

    /* CSV */
    bool has_header, infers_types, prefers_date, trims_leading, trims_trailing;
    const char *separator, *quote, *escape, *comment;
    const char *null_value, *empty_value, *nan_value, *positive_infinity, *negative_infinity;
    const char *decimal_separator, *thousands_separator, *skip_rows;

    /* JSON */
    bool allows_single_quotes, allows_non_numeric_numbers;
    bool reads_primitives_as_strings, drops_null_fields;

    char *strings; /* owns the strings above */
} TextOptions;

/* The caller frees `options->strings`, even on failure. */
ws_status text_options_parse(const ws_table_location *location, TextFormat format,
                             TextOptions *options, ws_error *error);
