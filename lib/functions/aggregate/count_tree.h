/* A multiset with order statistics, for aggregates over a sliding frame: a treap of counted keys. A
 * node stays when its count falls to 0. */
#pragma once

#include "base/type.h"
#include "base/value.h"

typedef struct CountNode {
    struct CountNode *children[2];
    uint64_t key, priority;
    int64_t count, total; /* of the node, and of its subtree */
    Value value;

    /* For the user to cache something about the subtree. Any change there sets the tag to 0. */
    int64_t summary_tag;
    const struct CountNode *summary;
} CountNode;

/* Starts zeroed. */
typedef struct CountTree {
    CountNode *root;
    int64_t distinct_count; /* of the nodes whose count is not 0 */
} CountTree;

/* Adds `count`, which may be negative. If `type` is not NULL, nodes have a copy of `value`, which
 * tells apart those with equal keys unless the type is inline. */
void count_tree_add(Context *cx, CountTree *tree, uint64_t key, const ws_type *type, Value value,
                    int64_t count);

static inline int64_t count_tree_get_total(const CountTree *tree) {
    return tree->root ? tree->root->total : 0;
}

/* The key at an index in ascending order, which must be below the root's total. */
uint64_t count_tree_select(const CountTree *tree, int64_t index);
