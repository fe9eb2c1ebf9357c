/* For unnest.c: the columns that stand for the outer columns within a subquery, and the domain from
 * which they can be taken, the distinct values of the outer columns. */
#pragma once

#include "optimizer/nodes.h"

typedef struct Unnester {
    Optimizer *optimizer;
    Plan *join;
    ColumnList outer_columns;
    ColumnSet outer_set;
    SharedQuery *outer_query; /* the join's left side, once a domain has made it shared */
} Unnester;

typedef struct Binding {
    Column *column; /* NULL if the tree does not depend on the outer column */
    bool is_never_null;
} Binding;

/* For any values of the outer columns, the rows whose bindings equal those values are the rows that
 * the original tree gives. */
typedef struct Unnested {
    Plan *plan;
    Binding *bindings; /* one for each outer column */
} Unnested;

Unnested create_unbound(const Unnester *unnester, Plan *plan);

int count_bindings(const Unnester *unnester, Unnested tree);

bool binds_all_of(const Unnester *unnester, Unnested tree, Unnested other);

/* Makes `parent` the root of the tree, and adds the bindings to its output. */
Unnested carry_bindings(const Unnester *unnester, Unnested tree, Plan *parent);

/* Sets the children of `join`, and makes it match the outer columns that both bind. */
Unnested match_bindings(const Unnester *unnester, Plan *join, Unnested left, Unnested right);

Unnested create_domain(Unnester *unnester);

/* Binds every outer column. */
Unnested join_domain(Unnester *unnester, Unnested tree);

/* Binds the outer columns among `columns`. */
Unnested bind_columns(Unnester *unnester, Unnested tree, ColumnList columns);

Substitution create_binding_substitution(const Unnester *unnester, Unnested tree);

/* Makes `input` the node's first child, and rewrites the node to read that child's bindings. */
Unnested attach_input(Unnester *unnester, Plan *plan, Unnested input);
