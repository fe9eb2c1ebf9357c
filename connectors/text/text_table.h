/* What CSV and JSON tables share. A format opens one in this order: text_table_create; the splits
 * of each file, in file order; the schema, which it may infer by text_table_visit_splits; and
 * text_table_finish. */
#pragma once

#include "file_format.h"
#include "text/text_file.h"
#include "text/value_parser.h"

enum { MAX_COLUMN_COUNT = 32767, TARGET_SPLIT_SIZE = 4 << 20 };

typedef struct TextTable {
    TextFormat format;
    TextOptions options;
    TimeFormats time_formats;
    int thread_count;

    TextFile *files;
    int file_count;
    TextSplit *splits;
    int64_t split_count;

    ws_type *schema;    /* NULL until it is inferred, unless the statement declares it */
    int corrupt_column; /* the index of the column for malformed records, or -1 */
    void *file_states;  /* the format's own, from malloc */
} TextTable;

/* Sets `result->state` to the TextTable, and `result->free`. */
ws_status text_table_create(const FileSource *source, TextFormat format, ws_table *result,
                            ws_error *error);

ws_status text_table_add_split(TextTable *table, TextSplit split, ws_error *error);

/* Adds splits that end at line breaks, for the text from `start` on. */
ws_status text_table_split_lines(TextTable *table, const TextFile *file, int64_t start,
                                 ws_error *error);

/* Calls `visit` for each split, on several threads. The error is that of the earliest split. */
typedef ws_status SplitVisitor(void *state, TextSplit split, ws_error *error);
ws_status text_table_visit_splits(const TextTable *table, SplitVisitor *visit, void *state,
                                  ws_error *error);

/* Checks the schema, and fills in `*result` except for open_split. */
ws_status text_table_finish(const FileSource *source, ws_table *result, ws_error *error);

/* Fails for a scan that Spark refuses. */
ws_status text_table_check_scan(const TextTable *table, const ws_scan *scan, ws_error *error);

/* As ws_type_struct, but fails if two names differ at most in letter case. */
ws_status create_unique_struct(const ws_field *fields, int count, ws_type **type, ws_error *error);
