/* The logical plan: a tree of relational operators, which the binder makes and the optimizer
 * rewrites. */
#pragma once

#include "plan/expr.h"
#include "wholestage/table.h"

typedef LIST(Plan *) PlanList;

typedef enum PlanKind {
    /* One child, whose rows stream through */
    PLAN_PROJECT,
    PLAN_FILTER,
    PLAN_GENERATE,
    PLAN_KEY_FILTER,

    PLAN_JOIN, /* the probe side, which streams through, and then the build side */

    /* No children */
    PLAN_RANGE,
    PLAN_VALUES,
    PLAN_SCAN,
    PLAN_SHARED_SCAN,
    PLAN_RECURSIVE_SCAN,

    /* One child, which ends a pipeline */
    PLAN_LIMIT,
    PLAN_AGGREGATE,
    PLAN_SORT,
    PLAN_WINDOW,
    PLAN_USER_CALL,
    PLAN_BUFFER, /* only converts to columns or to rows */

    PLAN_UNION,     /* two or more children, matched by position */
    PLAN_RECURSION, /* the anchor, and then the step, matched by position */
} PlanKind;

typedef struct SortKey {
    Column *column; /* of the child */
    bool is_descending, nulls_first;
} SortKey;

typedef LIST(SortKey) SortKeyList;

/* A pair of rows matches if every key is equal and the condition is true. */
typedef enum JoinKind {
    /* The output is any of the columns of both sides. */
    JOIN_INNER,
    JOIN_LEFT,
    JOIN_RIGHT,
    JOIN_FULL,
    JOIN_SINGLE, /* as JOIN_LEFT, but a second match raises SCALAR_SUBQUERY_TOO_MANY_ROWS */

    /* The output is any of the left columns, and for JOIN_MARK the mark. */
    JOIN_SEMI,
    JOIN_ANTI,
    JOIN_MARK,

    /* The output is any of the right columns. */
    JOIN_RIGHT_SEMI,
    JOIN_RIGHT_ANTI,
} JoinKind;

/* An equality between the sides. The two expressions have the same type. */
typedef struct JoinKey {
    Expr *left, *right;
    bool is_null_safe; /* <=> rather than = */
} JoinKey;

typedef struct Join {
    JoinKind kind;
    LIST(JoinKey) keys; /* the binder leaves none, and the optimizer takes them from `condition` */
    Expr *condition;    /* may be NULL */

    /* JOIN_MARK. The mark is whether any pair matches, or with `comparison` the three-valued OR of
     * that expression over the matching pairs, as IN needs. */
    Column *mark;
    Expr *comparison;
    /* In place of `comparison`, for a join with no condition: its only key is that comparison. */
    bool is_null_aware;

    /* The right side may read the left side's columns. The optimizer removes every such join. */
    bool is_dependent;
    int position; /* in the SQL text */
} Join;

typedef enum FrameBoundKind {
    BOUND_UNBOUNDED,
    BOUND_CURRENT_ROW,
    BOUND_OFFSET,
} FrameBoundKind;

typedef struct FrameBound {
    FrameBoundKind kind;
    int64_t row_offset; /* in a ROWS frame; negative for PRECEDING */
    /* In a RANGE frame: two columns of the child, of one type. `key` is the sort key, cast if need
     * be, and `limit` is its value at this bound of the row's frame, such as key - 3. */
    Column *key, *limit;
} FrameBound;

typedef struct WindowCall {
    Column *result;
    /* Of an aggregate or a window function. Its arguments and filter are columns of the child, or
     * literals. */
    Expr *call;
    bool is_range; /* otherwise ROWS */
    FrameBound start, end;
} WindowCall;

typedef struct Window {
    ColumnList partition_keys; /* of the child */
    SortKeyList order;
    LIST(WindowCall) calls;
    /* If not 0, a filter above keeps only rows in which the first call, a row_number, rank or
     * dense_rank, is at most this. The operator may then drop the others. */
    int64_t rank_limit;
} Window;

/* As ws_filter, which it becomes. */
typedef struct ScanFilter {
    int column;
    ws_comparison comparison;
    const Value *values;
    int value_count;
} ScanFilter;

/* A query that runs once, however many PLAN_SHARED_SCANs read it. */
typedef struct SharedQuery {
    Plan *plan;
    const char *name;
} SharedQuery;

/* Every Column of `output` is either made by this node or one of a child's, passed on. Limits,
 * sorts and buffers have their child's output. A union, a recursion and every leaf make new
 * columns.
 *
 * A projected column's definition reads the child's columns, and may read earlier ones of its own
 * projection (lateral aliases), even those that are no longer in its output. */
struct Plan {
    PlanKind kind;
    PlanList children;
    ColumnList output;
    double estimated_row_count; /* set by the optimizer */

    /* Projected columns are lazy: each is computed at its first use, under that use's guards. Those
     * in this list are instead computed in order, for every row that reaches this node, before the
     * node's own work. See optimizer/choose_eager_columns.c. */
    ColumnList eager;

    union {
        Expr *condition;
        struct {
            Expr *call;
            bool is_outer;
            ColumnList columns; /* one for each field of the call's type, used or not */
        } generate;
        /* May drop the rows whose `key` is not among the values that the build side of `join` has
         * for one of its keys. That join is above this node, which is under its probe side. */
        struct {
            const Plan *join;
            int key_index;
            Expr *key; /* of that key's type; it cannot fail */
        } key_filter;
        Join join;

        struct {
            int64_t start, step;
            uint64_t count;
            int32_t partitions;
        } range; /* its output is `id`, used or not */
        struct {
            const Value *cells; /* row after row, in the order of `output` */
            int64_t count;
        } values; /* SELECT without FROM reads one row of no columns */
        struct {
            const ws_table *table;
            LIST(int) columns;        /* for each of `output`, its index in the schema; ascending */
            LIST(ScanFilter) filters; /* implied by a filter above, which stays */
        } scan;
        struct {
            SharedQuery *query;
            ColumnList columns; /* for each of `output`, a column of the query's output */
        } shared_scan;
        /* Reads the rows of the last iteration of this node, which is above it. The outputs of the
         * two match by position. */
        const Plan *recursive_scan;

        struct {
            int64_t offset, count; /* a count of -1 takes all */
        } limit;
        struct {
            ExprList keys, calls; /* its output is the keys and then the calls */
        } aggregate;
        SortKeyList sort_keys;
        Window window; /* its output is any of the child's columns and the calls' results */
        /* Its output is any of the child's columns and the results. */
        struct {
            ExprList
                calls; /* of user-defined functions, whose arguments are columns of the child */
            ColumnList results;
        } user_call;
        ws_format buffer_format;

        struct {
            int64_t max_level_count, max_row_count; /* past these it fails; -1 for no limit */
            int position;
        } recursion;
    };
};

/* The only child, or the probe side of a join; NULL for a leaf. */
static inline Plan *plan_get_input(const Plan *plan) {
    return plan->children.count ? plan->children.items[0] : nullptr;
}

static inline bool plan_is_fused(const Plan *plan) {
    return plan->kind <= PLAN_KEY_FILTER;
}
