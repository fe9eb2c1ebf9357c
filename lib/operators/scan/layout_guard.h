/* Keeps a table's batches and the layout that programs assume in agreement.
 *
 * The first layout assumes that the table's statistics are correct. Each batch is checked against
 * it, and one that breaks a bound or has a NULL causes a weaker layout, and so another program. The
 * dictionaries of all batches are merged into one for each column, to which their codes are
 * translated. A layout has a snapshot of it, so new entries cause a new layout too. A column whose
 * dictionary keeps growing is decoded to plain strings from then on. */
#pragma once

#include "ir/stage/layout.h"
#include "plan/plan.h"

typedef struct LayoutGuard LayoutGuard;
typedef struct LayoutGuardCursor LayoutGuardCursor;

/* The layouts and dictionaries last as long as `cx`. Without `uses_statistics`, every batch gets
 * `plain_layout`. */
LayoutGuard *layout_guard_create(Context *cx, const Plan *scan, const SourceLayout *plain_layout,
                                 bool uses_statistics);

/* One thread's state, which is allocated and fails in `cx`. */
LayoutGuardCursor *layout_guard_open_cursor(LayoutGuard *guard, Context *cx);

/* Returns a layout that the batch fits, after replacing any columns by others in `memory`. */
const SourceLayout *layout_guard_admit(LayoutGuardCursor *cursor, Context *memory, ws_batch *batch);

ColumnProperties statistics_get_properties(ws_column_statistics statistics, const ws_type *type);
