/* Word rows (row/word_row.h) in pages, which one thread appends to. Rows never move. A partitioned
 * operator keeps a container for each partition. */
#pragma once

#include "row/word_row.h"

/* Rows that lie end to end, all from one morsel. */
typedef struct RowRun {
    uint64_t *rows;
    int64_t count;
    union {
        int64_t morsel_index;
        int64_t rows_before; /* in the results of stored_rows_split_runs */
    };
} RowRun;

typedef LIST(RowRun) RowRunList;
typedef struct RowPage RowPage;

typedef struct RowContainer {
    uint64_t *next, *end; /* of the newest page; generated code appends here too */
    Context *cx;          /* for failing, for the allocator, and for the list of runs */
    int word_count;
    RowPage *pages;
    int64_t page_size;
    RowRunList runs;
    RowRun open_run;
} RowContainer;

/* The pages are freed with `cx`, or earlier by row_container_clear. */
void row_container_init(RowContainer *container, Context *cx, int word_count);
void row_container_clear(RowContainer *container);

/* Starts a page with room for at least this many rows. */
void row_container_add_page(RowContainer *container, int64_t row_count);

/* An uninitialized row. */
static inline uint64_t *row_container_append(RowContainer *container) {
    if (container->end - container->next < container->word_count)
        row_container_add_page(container, 1);
    uint64_t *row = container->next;
    container->next += container->word_count;
    return row;
}

/* Tags the rows that are appended from now on. */
void row_container_set_morsel(RowContainer *container, int64_t morsel_index);

/* All the rows so far, in order. */
RowRunList row_container_get_runs(RowContainer *container);
