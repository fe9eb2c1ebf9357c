/* Writes a query's result to a file or a directory, which appears whole or not at all:
 *
 *     output_write_query(session, sql, size, &(OutputRequest){.path = "a.parquet"}, &error);
 *
 * and enables INSERT OVERWRITE DIRECTORY:
 *
 *     ws_session_handle_inserts(session, output_handle_insert, nullptr); */
#pragma once

#include "wholestage/write.h"

#include <stdio.h>

typedef struct OutputControl OutputControl; /* see output/control.h */

/* What to do if the path exists. */
typedef enum SaveMode { SAVE_ERROR, SAVE_OVERWRITE, SAVE_APPEND, SAVE_IGNORE } SaveMode;

typedef struct OutputRequest {
    const char *path; /* a local path or a file: URI */
    FILE *stream;     /* is written if `path` is NULL */
    /* parquet, csv, json or jsonl, arrow, unsaferow or table. By default the extension of `path`
     * chooses, and otherwise it is csv. */
    const char *format;
    SaveMode mode;

    /* As DataFrameWriter: `path` is a directory with a _SUCCESS marker, and CSV has Spark's
     * dialect, with no header. Otherwise `path` is one file unless it has parts or partitions, and
     * CSV is RFC 4180 with a header. */
    bool follows_spark;

    /* Spark's writer options, such as compression, header and sep; rowGroupRows for Parquet; and
     * numRows and maxWidth for a table. Any other is refused. */
    const ws_option *options;
    int option_count;

    const char *const *partition_columns; /* outermost directory first */
    int partition_column_count;

    /* If not 0, the rows are spread over this many files; see output/job.h. */
    int part_count;
    bool writes_one_part; /* that with the index `part` */
    int part;
    uint64_t fingerprint;

    OutputControl *control; /* optional */
} OutputRequest;

/* An error's position is an offset into `sql`. */
WS_CHECKED ws_status output_write_query(ws_session *session, const char *sql, size_t size,
                                        const OutputRequest *request, ws_error *error);

/* A ws_insert_handler, whose state is an OutputControl or NULL. */
ws_status output_handle_insert(void *control, ws_session *session, const ws_insert *insert,
                               ws_error *error);
