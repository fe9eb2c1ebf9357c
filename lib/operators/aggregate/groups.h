/* The run-time state of an aggregation. */
#pragma once

#include "operators/aggregate/format.h"
#include "operators/aggregate/table.h"
#include "storage/spilled_rows.h"

/* Tables in one format. */
typedef struct Groups {
    const GroupFormat *format; /* NULL if there are no tables yet */
    GroupTable **tables;
} Groups;

/* One thread's state: the Frame's output. */
typedef struct LocalGroups {
    Execution *execution;
    const AggregateSink *sink;
    Context *memory;          /* of the tables and states alone */
    Groups current;           /* in the format of the program that is attached */
    Groups general;           /* what programs of other formats have left */
    int64_t conversion_count; /* to the general format, spills included */
    /* This thread has had all morsels from the first up to the end, so they can count as one. */
    int64_t first_morsel, end_morsel;

    Context *lasting_cx;
    SpilledRows *partitions; /* by table and then by partition; NULL until it spills */
} LocalGroups;

/* Some rows of a table, for one thread to read. */
typedef struct RowSpan {
    const GroupTable *table;
    int64_t first, count;
    int64_t rows_before; /* in all earlier spans, without duplicates */
} RowSpan;

typedef LIST(RowSpan) RowSpanList;

/* The result of the sink. */
typedef struct AggregateResult {
    const GroupFormat *format;
    RowSpanList spans;
    int64_t group_count;
    int64_t max_span_row_count;

    bool is_spilled; /* so there are no spans, but result rows */
    SpilledRows spilled;
    SpillFormat spill_format;
} AggregateResult;

/* Allocates and fails in `cx`. */
LocalGroups *local_groups_create(Context *cx, Execution *execution, const AggregateSink *sink);

/* Frees all tables and states. */
void local_groups_clear(LocalGroups *local);

/* Without keys, the tables have one group, even if there are no rows. */
Groups groups_create(const LocalGroups *local, const GroupFormat *format);

/* The states of that group. */
static inline uint64_t *groups_get_only_states(const Groups *groups) {
    return group_table_get_row(groups->tables[GROUP_TABLE], 0) + 1;
}

/* Merges the states of `count` groups in `format`, which start at word `first_word` of their rows,
 * into states in the general format. */
void groups_merge_states(Context *memory, const GroupFormat *format, uint64_t *const *rows,
                         int first_word, uint64_t *const *general_states, int count);

/* Moves local->current into local->general. */
void groups_convert_to_general(LocalGroups *local, Context *scratch);

/* Feeds the entries of a DISTINCT set in `span` to their accumulators in local->current. */
void groups_fold_set(LocalGroups *local, Context *scratch, int table_index, RowSpan span);
