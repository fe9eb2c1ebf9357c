/* Sources that read word rows. */
#pragma once

#include "operators/rows/row_sink.h"

enum { ROW_MORSEL_SIZE = 8192 };

/* Selects among the rows of the runs, by the number of rows before each. */
typedef struct RowSelection {
    const _Atomic uint8_t *flags; /* NULL for all rows */
    uint8_t selected_flag;
} RowSelection;

/* A layout in which column i of the plan's output is field field_indexes[i], or always NULL where
 * that is -1. If `field_indexes` is NULL, it is field i. `properties` is by field, and may be
 * NULL. */
SourceLayout *row_layout_describe(Context *cx, const Plan *plan, const RowLayout *row_layout,
                                  const int *field_indexes, const ColumnProperties *properties);

/* Hands out the selected rows in order. Each of `runs` is a morsel; see stored_rows_split_runs. */
MorselDispatcher *row_dispatcher_create(Context *cx, const SourceLayout *layout, RowRunList runs,
                                        RowSelection selection);

/* Hands out all the rows in order, whether or not they are spilled. */
MorselDispatcher *stored_rows_open(Context *cx, const SourceLayout *layout, const StoredRows *rows);

/* Reads the rows of a sink, any number of times. */
const Source *row_source_create(Context *cx, const Plan *plan, const RowSink *sink,
                                const int *field_indexes);
