/* Cardinality estimation, from table statistics and the usual assumptions: values are uniform,
 * predicates are independent, and the join key with fewer values has only values of the other. */
#pragma once

#include "optimizer/rules.h"

/* The values of a column or expression. */
struct ColumnEstimate {
    /* The size of the domain that they come from. Filters on other columns do not reduce it. */
    double distinct_count;
    double source_row_count; /* of the table or aggregate that they come from */
    double min, max;
    bool has_bounds;
    bool has_statistics;  /* otherwise distinct_count is only an upper bound */
    double null_fraction; /* 0 if it is unknown */
};

/* These need the estimates of the nodes that supply the expression's columns. */
ColumnEstimate estimate_values(Optimizer *optimizer, const Expr *expr);

/* The fraction of rows that pass. The estimates of the columns are narrowed to those rows. */
double estimate_selectivity(Optimizer *optimizer, const Expr *condition);

double estimate_group_count(Optimizer *optimizer, ExprList keys, double input_row_count);

/* One side of a join key. */
typedef struct KeyEstimate {
    double domain_size;
    double span;           /* the number of values within its bounds; at least domain_size */
    double distinct_count; /* that the side's rows have */
} KeyEstimate;

KeyEstimate estimate_key(Optimizer *optimizer, const Expr *key, double row_count);

/* The inverse of the selectivity of `a = b`. */
double estimate_key_divisor(KeyEstimate a, KeyEstimate b);

/* The fraction of the probe side's rows whose key is among the build side's. */
double estimate_containment(KeyEstimate probe, KeyEstimate build);

typedef struct JoinEstimate {
    double fanout; /* output rows for each left row */
    int key_count;
} JoinEstimate;

/* For a join whose keys are still in its condition. */
JoinEstimate estimate_join(Optimizer *optimizer, const Plan *join, double left_row_count);

/* To a positive and finite number. */
double clamp_row_count(double row_count);
