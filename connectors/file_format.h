/* What a file format implements to be read as a table. A format sees only a list of files: listing,
 * partition columns, partition pruning and the file name column are added around it. */
#pragma once

#include "connectors.h"
#include "file_list.h"

/* Valid only during the call, except for `files`. */
typedef struct FileSource {
    const ConnectorOptions *options;
    const ws_table_location *location; /* its schema lacks the partition columns */
    const FileList *files;             /* valid until the table is freed */
    /* The first split of each file, ascending. It starts as 0, 1, 2..., and a format that does not
     * have one split a file overwrites it. No split spans two files. */
    int64_t *first_splits;
} FileSource;

/* Fills `*table`, which starts zeroed. Its `free`, once set, is called even if this fails. The
 * schema and the statistics must stay valid until then. */
typedef ws_status OpenTable(const FileSource *source, ws_table *table, ws_error *error);

OpenTable parquet_open_table, ipc_open_table, csv_open_table, json_open_table, unsaferow_open_table;

/* The value of the last option with this key, in any letter case, or NULL. */
const char *location_find_option(const ws_table_location *location, const char *key);

/* ws_reader.release for a reader that reuses one batch. */
static inline void release_reused_batch(void *, void *) {}
