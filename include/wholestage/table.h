/* Tables that queries scan in parallel, any number of times. ws_input is the simple form of one. */
#ifndef WHOLESTAGE_TABLE_H
#define WHOLESTAGE_TABLE_H

#include "wholestage/engine.h"
#include "wholestage/value.h"

/* What is known of a column. All zeros means nothing. The engine checks every batch against
 * whatever it relies on, so false statistics cost time and never change a result. */
typedef struct ws_column_statistics {
    /* For integers, dates, timestamps, one-number intervals, and the unscaled values of decimals:
     * every value that is not NULL is from `min` to `max`. */
    bool has_bounds;
    int64_t min, max;
    bool has_no_nulls;
    int64_t distinct_count; /* an estimate, or 0 */
    double null_fraction;   /* an estimate, or 0 */
    /* For strings: batches are expected to be dictionary-encoded, and the table to have about
     * `distinct_count` values in all. */
    bool is_dictionary_encoded;
} ws_column_statistics;

typedef enum ws_comparison {
    WS_IS_IN, /* equal to one of the values */
    WS_IS_LESS,
    WS_IS_LESS_OR_EQUAL,
    WS_IS_GREATER,
    WS_IS_GREATER_OR_EQUAL,
    WS_IS_NULL,
    WS_IS_NOT_NULL,
} ws_comparison;

/* A condition that every row of the result meets. The values have the column's type, and none is
 * NULL. Spark's order applies: NaN is above all numbers, and strings compare as bytes. */
typedef struct ws_filter {
    int column; /* an index into the table's schema */
    ws_comparison comparison;
    const ws_value *values;
    int value_count;
    bool keeps_nulls; /* a row in which the column is NULL passes too */
} ws_filter;

/* What a query reads from one split. It stays valid until the split's reader is closed. */
typedef struct ws_scan {
    const int *columns; /* of each batch, as ascending indexes into the schema; there may be none */
    int column_count;
    /* The reader may leave out any row that fails one of these, and the engine tests the rest. */
    const ws_filter *filters;
    int filter_count;
    const ws_allocator
        *allocator; /* counts against wholestage.memoryLimit; any thread may use it */
} ws_scan;

typedef struct ws_table {
    const ws_type *schema; /* copied */
    ws_format format;      /* WS_COLUMNS or WS_ROWS */
    const char *label;     /* optional, for EXPLAIN; copied */

    int64_t row_count;                      /* an estimate, or -1 */
    const ws_column_statistics *statistics; /* optional, one for each column; copied */

    /* The table is its splits, in order. Several threads open and read different splits at once. */
    int64_t split_count;
    ws_status (*open_split)(void *state, int64_t split, const ws_scan *scan, ws_reader *reader,
                            ws_error *error);
    void (*free)(void *state); /* optional; called once nothing needs the table */
    void *state;

    /* Otherwise each batch is released before the next is requested, so that a reader can reuse its
     * buffers. With this, the threads share one reader at a time and hold several of its batches.
     */
    bool has_shared_readers;
    bool needs_all_columns; /* batches always have every column */
    bool is_single_pass; /* a split can be opened only once, so the engine buffers it to reread */
    /* The schema's last column is the string that input_file_name() gives. No `*` selects it. */
    bool has_file_name_column;
    /* Reading fewer columns, or with a selective filter, costs much less. The engine may then read
     * one column first, to find a filter for the others. */
    bool decodes_on_demand;
} ws_table;

/* Lets queries read `FROM name`. The session takes the table over, even on failure. */
WS_API WS_CHECKED ws_status ws_session_add_table(ws_session *session, const char *name,
                                                 const ws_table *table, ws_error *error);

typedef struct ws_option {
    const char *key, *value;
} ws_option;

/* Files that a statement names: as format.`path`, with USING and OPTIONS, or in read_files(). */
typedef struct ws_table_location {
    const char *format; /* NULL in read_files(), which goes by the options and the extension */
    const char *path;
    const ws_option *options;
    int option_count;
    const ws_type *schema; /* the columns that the statement declares, or NULL */

    /* The session's settings */
    const char *time_zone;
    int thread_count;
    bool truncates_nanoseconds;
} ws_table_location;

/* Fills `*table`, which the engine takes over. It replaces any resolver of
 * ws_session_resolve_files.
 */
typedef ws_status ws_table_resolver(void *state, const ws_table_location *location, ws_table *table,
                                    ws_error *error);
WS_API void ws_session_resolve_tables(ws_session *session, ws_table_resolver *resolver,
                                      void *state);

#endif
