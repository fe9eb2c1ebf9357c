/* Creating, copying and inspecting plan nodes, for the rules. */
#pragma once

#include "optimizer/expressions.h"

/* Each conjunct guards the later ones, which may take several nodes. Returns `child` itself if
 * there are no conjuncts. */
Plan *create_filter(Optimizer *optimizer, Plan *child, ExprList conjuncts);

/* It outputs every column that its kind allows, except for a mark. */
Plan *create_join(Optimizer *optimizer, JoinKind kind, Plan *left, Plan *right, Expr *condition);

/* Makes `column` one that `projection` computes, and appends it to the output if it is absent. */
void define_column(Optimizer *optimizer, Plan *projection, Column *column, Expr *definition);

/* A projection that passes on all of the child's columns. */
Plan *create_identity_projection(Optimizer *optimizer, Plan *child);

/* Appends a column to the node's output if it is absent. */
void add_output_column(Optimizer *optimizer, Plan *plan, Column *column);

bool are_columns_equal(ColumnList a, ColumnList b);

/* The node with exactly this output, which is a selection of its own. May add a projection. */
Plan *restrict_output(Optimizer *optimizer, Plan *plan, ColumnList output);

/* A deep copy with new columns, whose output matches the original's by position. */
Plan *copy_plan(Optimizer *optimizer, const Plan *plan);

/* A scan of all of the query's columns, as new columns. */
Plan *create_shared_scan(Optimizer *optimizer, SharedQuery *query);

/* Moves the tree into a new shared query, and returns a scan of it with the tree's output. */
Plan *share_plan(Optimizer *optimizer, Plan *plan, const char *name);

/* Exchanges a join's children, and mirrors its kind and keys. */
void swap_join_sides(Plan *plan);

/* Whether dropping rows of a side, 0 or 1, drops exactly the output rows that come from them. */
bool passes_filter_to(JoinKind kind, int side);

/* Whether the rows of a side, 0 or 1, that match nothing have no effect on the output. */
bool drops_unmatched_rows(JoinKind kind, int side);

/* Whether the join only asks if its right side has a row. */
bool is_existence_test(const Plan *join);

/* Whether it is one row of no columns, the source of a SELECT without FROM. */
bool is_empty_tuple(const Plan *plan);

/* The address of a filter's or a join's condition; NULL for any other node. */
Expr **get_condition(Plan *plan);

/* Skips the deterministic filters at the top of the tree, and appends their conjuncts in evaluation
 * order. Returns the node below them. */
Plan *collect_filters(Optimizer *optimizer, Plan *plan, ExprList *conjuncts);

/* Whether none of the node's own expressions is volatile. */
bool is_deterministic_node(Optimizer *optimizer, const Plan *plan);
bool is_deterministic_tree(Optimizer *optimizer, const Plan *plan);

/* Whether running the tree again costs about as much as reading its stored result. */
bool is_cheap_tree(const Plan *plan);

/* Whether it reads the working table of a recursion above it, and so cannot run just once. */
bool reads_outer_recursion(const Plan *plan);

/* The columns that the tree reads and that none of its nodes outputs. */
ColumnList list_free_columns(Optimizer *optimizer, const Plan *plan);
