/* Insertion and selection in a treap whose priorities are hashes of the keys. */
#include "functions/aggregate/count_tree.h"

#include "row/nested.h"
#include "value/compare.h"

#include <xxhash.h>

typedef struct Addition {
    Context *cx;
    CountTree *tree;
    uint64_t key;
    const ws_type *type;
    Value value;
    int64_t count;
} Addition;

static int64_t get_total(const CountNode *node) {
    return node ? node->total : 0;
}

/* The child on that side takes the node's position. */
static CountNode *rotate_node(CountNode *node, int side) {
    CountNode *child = node->children[side];
    node->children[side] = child->children[!side];
    child->children[!side] = node;
    child->total = node->total;
    node->total = node->count + get_total(node->children[0]) + get_total(node->children[1]);
    return child;
}

static CountNode *add_to_subtree(const Addition *addition, CountNode *node) {
    uint64_t key = addition->key;
    if (!node) {
        node = NEW(addition->cx, CountNode);
        *node = (CountNode){.key = key, XXH3_64bits(&key, sizeof key)};
        if (addition->type)
            node->value = value_copy(addition->cx, addition->type, addition->value);
    }
    node->total += addition->count;
    node->summary_tag = 0;
    int order = (key > node->key) - (key < node->key);
    if (!order && addition->type && !type_is_inline(addition->type))
        order = value_compare(addition->type, addition->value, node->value);
    if (!order) {
        addition->tree->distinct_count += !node->count - !(node->count + addition->count);
        node->count += addition->count;
        return node;
    }
    int side = order > 0;
    CountNode *child = node->children[side] = add_to_subtree(addition, node->children[side]);
    return child->priority > node->priority ? rotate_node(node, side) : node;
}

void count_tree_add(Context *cx, CountTree *tree, uint64_t key, const ws_type *type, Value value,
                    int64_t count) {
    tree->root = add_to_subtree(&(Addition){cx, tree, key, type, value, count}, tree->root);
}

uint64_t count_tree_select(const CountTree *tree, int64_t index) {
    for (const CountNode *node = tree->root;;) {
        int64_t lower_count = get_total(node->children[0]);
        if (index >= lower_count && index - lower_count < node->count)
            return node->key;
        bool is_higher = index >= lower_count;
        index -= is_higher ? lower_count + node->count : 0;
        node = node->children[is_higher];
    }
}
