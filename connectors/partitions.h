/* Discovers partition columns from directory names such as year=2024/region=EU. */
#pragma once

#include "file_format.h"
#include "wholestage/vector.h"

/* All zeros if the files are not partitioned. */
typedef struct Partitions {
    int column_count;
    ws_type *names;          /* a struct of strings */
    const ws_vector *values; /* a struct with an element for each file */
    ws_evaluator *evaluator; /* which owns them */
} Partitions;

/* A column has the type that the location's schema declares, or else the one that Spark infers. The
 * caller destroys the result, even on failure. */
ws_status partitions_discover(ws_engine *engine, const ws_table_location *location,
                              const FileList *files, Partitions *partitions, ws_error *error);
void partitions_destroy(Partitions *partitions);

ws_field partitions_get_column(const Partitions *partitions, int column);
ws_value partitions_get_value(const Partitions *partitions, int column, int file);
ws_column_statistics partitions_compute_statistics(const Partitions *partitions, int column);
