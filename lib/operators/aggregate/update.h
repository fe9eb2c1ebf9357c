/* Batches of rows on their way from generated code to a thread's tables. Generated code appends
 * the active lanes to WordColumns among the frame's temporaries, which are named by offset. */
#pragma once

#include "ir/builder/frame.h"
#include "operators/aggregate/groups.h"

enum { NO_COLUMN = -1 };

/* What is folded into one state. A row that is NULL or filtered out has zeros. */
typedef struct FoldInput {
    Fold fold;
    StateField state;
    int64_t columns[2]; /* the second has the high words of a three-word sum; NO_COLUMN is ones */
} FoldInput;

typedef struct ArgumentInput {
    const Dictionary *dictionary; /* if so, the first column has codes */
    int64_t columns[2];           /* NO_COLUMN for a literal, or an unused word */
    int64_t null_column;
} ArgumentInput;

/* What Aggregate.update gets. */
typedef struct UpdateInput {
    int accumulator;
    int64_t mask_column; /* NO_COLUMN for all rows */
    ArgumentInput *arguments;
    int64_t values; /* the offset of room for a Value for each argument */
} UpdateInput;

typedef struct BatchLayout {
    int table_index;
    int64_t key_columns; /* NO_COLUMN if there are no keys */
    LIST(FoldInput) word_sums;
    LIST(FoldInput) other_folds;
    LIST(UpdateInput) updates;
} BatchLayout;

/* Finds the groups of `count` rows in the frame's LocalGroups, and updates their states. */
void aggregate_consume_batch(Frame *frame, const BatchLayout *layout, int64_t count);

/* Without keys: merges the states of `width` lanes, which lie end to end, into the only group. */
void aggregate_merge_lanes(LocalGroups *local, int64_t accumulator, uint64_t *states,
                           int64_t width);
