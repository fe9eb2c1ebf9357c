/* Expands a path in a query to a list of files. */
#pragma once

#include "wholestage/table.h"

typedef struct FileList {
    char *pattern; /* the path as the query spelled it */
    char **paths;
    int *partition_depths; /* how many of the directories above each file are within the table */
    int count;
} FileList;

/* Expands a file, a directory tree or a glob pattern into at least one file, in name order. Like
 * Spark, it omits hidden and uncommitted files, and empty files unless all are empty. The caller
 * frees the list, even on failure. */
ws_status file_list_find(const ws_table_location *location, FileList *list, ws_error *error);
void file_list_free(FileList *list);

/* Adds `directory`/`name`, or only `name` if `directory` is empty. */
ws_status file_list_add(FileList *list, const char *directory, const char *name,
                        int partition_depth, ws_error *error);
