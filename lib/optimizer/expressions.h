/* Analyzing and rewriting expressions, for the rules. */
#pragma once

#include "optimizer/rules.h"
#include "plan/walk.h"

/* Sets of columns */

typedef struct ColumnSet {
    Walk references;
} ColumnSet;

ColumnSet create_column_set(Optimizer *optimizer, ColumnList columns);

/* Returns whether the column was absent. */
static inline bool column_set_add(ColumnSet *set, const Column *column) {
    return walk_add(&set->references, column->reference);
}

static inline bool column_set_contains(const ColumnSet *set, const Column *column) {
    return walk_has_seen(&set->references, column->reference);
}

/* -1 if the column is absent. */
int find_column_index(ColumnList columns, const Column *column);

/* Properties */

/* The columns that an expression reads, without lambda parameters. Definitions are not entered. */
ColumnList get_read_columns(Optimizer *optimizer, const Expr *expr);

bool reads_any_column(Optimizer *optimizer, const Expr *expr, const ColumnSet *set);
bool reads_only_columns(Optimizer *optimizer, const Expr *expr, const ColumnSet *set);

/* False only if no row can make the expression, or a lazy column that it reads, raise an error. */
bool can_fail(Optimizer *optimizer, const Expr *expr);

/* Whether a call returns for all values of its arguments. */
bool is_total_call(const Expr *call);

/* Rules neither analyze nor create expressions of a larger tree size. */
enum { MAX_TREE_SIZE = 2000 };

/* The number of nodes other than constants, counting a shared one at each use. It saturates. */
int get_tree_size(Optimizer *optimizer, const Expr *expr);

bool calls_any(const Expr *expr, const char *const *names, int count);
#define CALLS_ANY(expr, ...) calls_any(expr, ITEMS(const char *, __VA_ARGS__))

/* Whether a cast keeps every value exactly, and so keeps their order. */
bool is_widening_cast(const Expr *expr);

/* Whether it is = or <=>. */
bool is_equality_call(const Expr *expr);

/* Whether it is `column = column`. */
bool is_column_equality(const Expr *expr);

/* Whether it equates an expression of `right_columns` with one of other columns. Sets `*key`. */
bool match_join_key(Optimizer *optimizer, const Expr *expr, const ColumnSet *right_columns,
                    JoinKey *key);

/* Whether it is `column op literal` for =, <, <=, > or >=, or `column IN (literals)`. */
bool is_column_constraint(const Expr *expr);

/* Conditions. A NULL condition is true. */

/* Appends the operands of nested calls of `connective`, "and" or "or", from left to right. */
void add_operands(Optimizer *optimizer, ExprList *operands, Expr *expr, const char *connective);
ExprList split_conjuncts(Optimizer *optimizer, Expr *condition);

/* These drop duplicates, and return NULL for an empty list. */
Expr *combine_conjuncts(Optimizer *optimizer, ExprList conjuncts);
Expr *combine_disjuncts(Optimizer *optimizer, ExprList disjuncts);

/* The strongest condition on `columns` alone, made of parts that cannot fail, that `condition`
 * implies; NULL if there is none. */
Expr *derive_implied_condition(Optimizer *optimizer, Expr *condition, const ColumnSet *columns);

/* Substitution */

/* Replaces columns by expressions. Add every replacement before the first call of substitute. */
typedef struct Substitution {
    Rewriter rewriter;
} Substitution;

Substitution create_substitution(Optimizer *optimizer);
void add_replacement(Substitution *substitution, const Column *column, Expr *replacement);
Expr *substitute(Substitution *substitution, Expr *expr);
void substitute_in_node(Substitution *substitution, Plan *plan);

Expr *replace_column(Optimizer *optimizer, Expr *expr, const Column *column, Expr *replacement);

/* Rewrites expressions over a node's output as expressions over the output of one child. */
typedef struct Lowering {
    Optimizer *optimizer;
    Substitution substitution;
    ColumnSet unavailable; /* the node's own columns that no such expression gives */
} Lowering;

Lowering create_lowering(Optimizer *optimizer, const Plan *plan, int child_index);

/* Returns NULL unless filtering the child by the result equals filtering the node by `expr`. The
 * node is a projection, generator, aggregate, sort, window or union that is_deterministic_node. */
Expr *lower_expr(Lowering *lowering, Expr *expr);
