/* Reads a split of one table as columns of another: reordered, and with constants among them. */
#pragma once

#include "wholestage/table.h"

enum { CONSTANT_COLUMN = -1 };

typedef struct ColumnSource {
    int column;        /* an index into the source table's schema, or CONSTANT_COLUMN */
    ws_value constant; /* which must outlive the reader */
} ColumnSource;

typedef struct Projection {
    const ws_table *source; /* of WS_COLUMNS */
    const ws_type *schema;  /* which the scan refers to; it must outlive the reader */
    ColumnSource (*get_source)(const void *state, int column);
    const void *state;
} Projection;

/* If a constant fails one of the scan's filters, the split is not opened and has no rows. */
ws_status projection_open_split(const Projection *projection, int64_t split, const ws_scan *scan,
                                ws_reader *result, ws_error *error);
