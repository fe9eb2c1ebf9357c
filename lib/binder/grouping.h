/* GROUP BY and DISTINCT: expressions over rows become expressions over groups. */
#pragma once

#include "binder/scope.h"

/* Start with `binder` and `plan`, an aggregate node, and add the keys before anything is lifted. */
typedef struct Grouping {
    Binder *binder;
    Plan *plan;
    const char *error_class; /* for a column that is not grouped */
    HashMap results;         /* a key or an aggregate call -> its Column */
    ExprList unshared_keys;  /* those that an equal expression would not share a node with */
    HashMap resolved;        /* columns that need no lifting, each with the number 1 */
    bool is_distinct;
    const Environment *environment; /* whose outer references are the same for every group */

    /* With grouping sets */
    Column *set_index; /* of the output, after the keys; otherwise NULL */
    int set_key_count;
    LIST(uint64_t) set_ids; /* the grouping_id() of each set */

    Rewriter rewriter;
} Grouping;

/* The column that holds a key. Equal keys share one. */
Column *grouping_add_key(Grouping *grouping, const char *name, Expr *key);

/* Adds a grouping set, after all keys. `keys` are columns that grouping_add_key has returned. */
void grouping_add_set(Grouping *grouping, ColumnList keys);

/* The column that holds a key or an aggregate call, or NULL. */
Column *grouping_find(Grouping *grouping, const Expr *expr);

/* Declares a column to have one value for each group already. */
void grouping_mark_resolved(Grouping *grouping, const Column *column);

/* Rewrites an expression over the aggregate's output, to which it adds the calls that it finds. It
 * fails if a column of the input is left. */
Expr *grouping_lift(Grouping *grouping, Expr *expr);

/* Attaches the subqueries of the keys and the calls below the aggregate, and returns it. */
Plan *grouping_finish(Grouping *grouping);

/* The parts of grouping_lift and grouping_finish that deal with grouping sets */

/* The value of a call of grouping() or grouping_id(). */
Expr *grouping_lift_function(Grouping *grouping, const Expr *call);
void grouping_expand_sets(Grouping *grouping);
