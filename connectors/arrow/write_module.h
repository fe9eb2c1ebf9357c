/* Writes Parquet and Arrow IPC files through Arrow C++: an interface of the module
 * wholestage-arrow.so. Batches cross it in Arrow's C data interface. */
#pragma once

#include <stdint.h>
#include <stdio.h>

struct ArrowArrayStream;

typedef enum Container { CONTAINER_PARQUET, CONTAINER_IPC_FILE, CONTAINER_IPC_STREAM } Container;

typedef struct WriteOptions {
    Container container;
    const char *codec;
    int64_t row_group_rows;
    int threads;
    const char *spark_schema; /* in Spark's JSON, for the types that Parquet has no name for */
} WriteOptions;

typedef struct WriteError {
    int system_error;        /* the errno of a failed write, or 0 */
    const char *error_class; /* NULL for IO_ERROR */
    char message[600];
} WriteError;

typedef struct WriteModule {
    /* Drains the stream, which the caller releases. */
    bool (*write)(struct ArrowArrayStream *stream, FILE *out, const WriteOptions *options,
                  WriteError *write_error);
} WriteModule;
