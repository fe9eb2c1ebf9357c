/* Assigns UnsafeRows to the directories of a Hive-style tree, which it numbers from 0.
 *
 * A row is looked up by the bytes of its partition columns. Only a new key is cast to a directory
 * name. That name is looked up too, since different keys can have the same name, as NULL and '' do.
 */
#pragma once

#include "output/key_index.h"
#include "wholestage/engine.h"

#include <pthread.h>
#include <stdio.h>

/* The directories, which the partitioners of several threads share. */
typedef struct PartitionNames {
    pthread_mutex_t lock;
    KeyIndex rows; /* an UnsafeRow of strings for each partition */
} PartitionNames;

typedef struct Partitioner Partitioner;

/* `columns` are indexes into `schema`, outermost directory first. `name_query` selects their
 * directory values as strings from an input of those rows. The arguments are borrowed. Free
 * `*result` even after a failure. */
ws_status partitioner_create(const ws_type *schema, const int *columns, ws_query *name_query,
                             PartitionNames *names, Partitioner **result, ws_error *error);
void partitioner_free(Partitioner *partitioner);

/* Sets a partition for each row of `rows`. */
ws_status partitioner_assign(Partitioner *partitioner, const ws_batch *rows, int64_t *partitions,
                             ws_error *error);

/* Prints column=value/ for each column. Thread-safe once all rows have been assigned. */
ws_status partitioner_print_path(const Partitioner *partitioner, int64_t partition, FILE *path,
                                 ws_error *error);
