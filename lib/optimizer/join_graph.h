/* A tree of joins as a set of relations and the predicates between them, and back. */
#pragma once

#include "optimizer/cardinality.h"
#include "optimizer/choose_build_sides.h"
#include "optimizer/expressions.h"

/* A larger tree is ordered in parts of this size. */
enum { MAX_RELATION_COUNT = 256 };

typedef unsigned _BitInt(MAX_RELATION_COUNT) RelationSet;

static inline bool is_subset(RelationSet subset, RelationSet set) {
    return !(subset & ~set);
}

typedef struct JoinRelation {
    Plan *plan;
    RelationSet self;
    RelationSet component;   /* the relations that the predicates read so far connect it to */
    double source_row_count; /* of the table that its keys come from */

    /* Set for the right side of a left, single, semi, anti or mark join. Such a relation joins only
     * as a right side, to a tree that has all of `required`. */
    Plan *join;
    RelationSet required;
    JoinEstimate estimate;
} JoinRelation;

typedef struct JoinPredicate {
    Expr *expr;
    RelationSet required;
    RelationSet sides[2]; /* what each operand of an equality requires; otherwise empty */
    double selectivity;
} JoinPredicate;

typedef struct KeyMember {
    Expr *expr;
    const JoinRelation *relation;
    KeyEstimate estimate;
} KeyMember;

/* An equivalence class: expressions of one relation each, which equalities make all equal. */
typedef struct KeyClass {
    LIST(KeyMember) members;
    RelationSet relations;
} KeyClass;

typedef struct JoinGraph {
    Optimizer *optimizer;
    LIST(JoinRelation *) relations;
    LIST(JoinPredicate) predicates; /* other than those of the classes, in evaluation order */
    LIST(KeyClass *) classes;

    int join_count;
    HashMap column_relations; /* Column -> JoinRelation */
    HashMap expr_classes;     /* Expr -> KeyClass */
    Substitution aliases;     /* of the projections between the joins */
} JoinGraph;

/* One order of some of the relations. */
typedef struct JoinTree {
    RelationSet relations;
    const JoinRelation *relation; /* of a leaf */
    const struct JoinTree *left, *right;
    JoinInput input;
    double cost;
} JoinTree;

/* Whether it is a join that can be reordered, perhaps under filters and renaming projections. */
bool is_reorderable(Optimizer *optimizer, const Plan *plan);

/* Takes the tree apart, and calls order_joins on each relation. */
JoinGraph *create_join_graph(Optimizer *optimizer, Plan *plan);

/* The join of a leaf that may only be a right side; otherwise NULL. */
static inline Plan *get_fixed_join(const JoinTree *tree) {
    return tree->relation ? tree->relation->join : nullptr;
}

/* Whether the predicate is evaluated where these trees are joined. */
static inline bool is_predicate_applied(const JoinPredicate *predicate, const JoinTree *left,
                                        const JoinTree *right) {
    return is_subset(predicate->required, left->relations | right->relations) &&
           !is_subset(predicate->required, left->relations) &&
           (!is_subset(predicate->required, right->relations) || get_fixed_join(right));
}

/* The plan for an order of all the relations, with the output of the tree that the graph is of. */
Plan *create_join_plan(JoinGraph *graph, const JoinTree *tree, ColumnList output);
