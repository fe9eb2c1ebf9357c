/* The command line's arguments. */
#pragma once

#include "output/file_options.h"

enum { DEFAULT_MAX_ROWS = -1 }; /* --max-rows was not given */

typedef struct Assignment {
    char *key;
    const char *value;
} Assignment;

typedef struct Assignments {
    Assignment *items;
    int count;
} Assignments;

typedef struct Options {
    const char *sql;
    const char *sql_path;
    Assignments settings;
    Assignments parameters;
    const char *row_schema; /* the columns of UnsafeRow inputs */

    OutputRequest output;
    FileOptions files; /* resolved from `output` */
    int max_rows;
    /* These hold what `output` points to. */
    const char *codec, *row_group_size;
    ws_option writer_options[2];
    char *partition_text;
    const char **partition_columns;

    bool bench;
    bool json;
    ws_format sink;
    const char *trace_path;
} Options;

/* Exits after --help, --version or wrong usage. `*options` must not move afterwards. */
void options_parse(Options *options, int argc, char **argv);
void options_free(Options *options);
