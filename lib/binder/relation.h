/* Queries to plans. */
#pragma once

#include "binder/scope.h"

/* A plan, and the names by which the query around it knows its columns. */
typedef struct BoundRelation {
    Plan *plan;
    Names names;
} BoundRelation;

/* A NULL relation is one row of no columns. A query's plan outputs exactly its visible columns. */
BoundRelation bind_relation(Binder *binder, const Environment *environment,
                            const Relation *relation);

/* The same for a relation that may read correlation->scope. */
BoundRelation bind_correlated(Binder *binder, const Environment *environment,
                              const Relation *relation, Correlation *correlation);

/* Removes a sort that Spark ignores. `environment` is the one in which `subquery` was bound. */
void drop_ignored_sort(Binder *binder, const Environment *environment, Plan *subquery);

/* The query of a CREATE VIEW, which may not come to read that view. */
BoundRelation bind_view(Binder *binder, const Environment *environment, const Command *create);

/* One function for each kind of relation */

BoundRelation bind_select(Binder *binder, const Environment *environment, const Select *select);
BoundRelation bind_join(Binder *binder, const Environment *environment, const Relation *relation);
BoundRelation bind_set_operation(Binder *binder, const Environment *environment,
                                 const Relation *operation);
BoundRelation bind_with(Binder *binder, const Environment *environment, const Relation *with);
BoundRelation bind_pivot(Binder *binder, const Environment *environment, const Relation *relation);
BoundRelation bind_unpivot(Binder *binder, const Environment *environment,
                           const Relation *relation);
BoundRelation bind_values(Binder *binder, const Environment *environment, const Relation *values);
BoundRelation bind_range(Binder *binder, const Environment *environment, const Node *call);
/* The value of a constant expression, cast to a string. */
const char *bind_text_argument(Binder *binder, const Node *node);

BoundRelation bind_read_files(Binder *binder, const Node *call);
BoundRelation bind_scan(Binder *binder, const ws_table *table, const char *name);

/* `source` with the rows that `view`, a LATERAL VIEW or a table function, generates. */
BoundRelation bind_generator(Binder *binder, const Environment *environment, BoundRelation source,
                             const Relation *view);

/* Reads the WITH query of this name. The plan is NULL if there is none. */
BoundRelation read_common_query(Binder *binder, const Environment *environment, const char *name);

/* Names */

BoundRelation create_bound_relation(Binder *binder, Plan *plan, const char *table);
BoundRelation apply_alias(Binder *binder, BoundRelation input, const Relation *alias);

/* The relation's plan, with only the columns that * stands for. */
Plan *project_visible(Binder *binder, BoundRelation relation);

/* input_file_name() over the scope's input. */
Expr *bind_file_name(Binder *binder, const NameScope *scope);

/* Nodes */

/* A filter over `child`, with the subqueries of `condition` attached below it. */
Plan *add_filter(Binder *binder, Plan *child, Expr *condition);

/* Passes on the output of `*plan` with one more column, which has a definition. */
void attach_alias(Binder *binder, Plan **plan, Column *column);

/* Whether a table function is a generator, unlike range(). */
bool is_generator_name(const char *name);

/* A generator's node, with no child yet. Its columns take the aliases, if there are any. */
Plan *generator_new(Binder *binder, const char *name, Expr *call, NameList aliases);
Plan *generator_attach(Binder *binder, Plan *generator, Plan *child);
Plan *add_generator(Binder *binder, Plan *child, Expr *call);

/* Set operations */

/* Binds queries that must have equal column counts. */
PlanList bind_branches(Binder *binder, const Environment *environment, Relation *const *branches,
                       int count);
Plan *combine_union(Binder *binder, PlanList branches, bool is_distinct);

/* The type in which a set operation or IN compares columns of two types, or NULL. */
const ws_type *get_set_column_type(Binder *binder, const ws_type *a, const ws_type *b);

/* Casts every `width`th cell, from `first` on, to the type that they have in common. */
const ws_type *unify_cells(Binder *binder, ExprList cells, int first, int width,
                           const char *error_class);

/* Checks */

void check_has_columns(Binder *binder, int column_count);
void check_column_count(Binder *binder, const Plan *first, const Plan *branch);

/* Fails if DISTINCT cannot compare the column's values. */
void check_comparable(Binder *binder, const Column *column);

/* Fails if Binder.recursive_read_count is no longer `previous_count`. */
void check_no_recursive_read(Binder *binder, int previous_count, const char *context);
