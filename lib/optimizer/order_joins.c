/* Cost-based join ordering, with bushy trees.
 *
 * A tree of joins becomes a graph (join_graph.h). While it has too many relations to enumerate,
 * greedy operator ordering joins the pair with the smallest result. Dynamic programming over
 * subsets then orders what remains. Both avoid cross products unless the graph is disconnected. */
#include "optimizer/join_graph.h"

#include <math.h>

enum { MAX_ENUMERATED_COUNT = 9 };

/* About nanoseconds for each row */
static constexpr double BUILD_COST = 15;
static constexpr double PROBE_COST = 2;
static constexpr double COMPOSITE_KEY_COST =
    6;                                        /* for the rows that a key filter on one key passes */
static constexpr double NESTED_LOOP_COST = 1; /* for each pair */
static constexpr double OUTPUT_COST = 3;

/* Estimating one join */

typedef struct Candidate {
    JoinTree tree;
    bool is_valid;
    bool is_connected; /* it is no cross product */
} Candidate;

/* Of the subtrees that contain the relation. No more of its rows than that survive. */
static double find_min_row_count(const JoinTree *tree, const JoinRelation *relation) {
    if (tree->relation)
        return tree->input.row_count;
    const JoinTree *child = tree->left->relations & relation->self ? tree->left : tree->right;
    return fmin(tree->input.row_count, find_min_row_count(child, relation));
}

static KeyEstimate estimate_side_key(const KeyClass *class, const JoinTree *side) {
    KeyEstimate result = {INFINITY, INFINITY, INFINITY};
    for (int i = 0; i < class->members.count; i++) {
        const KeyMember *member = &class->members.items[i];
        if (member->relation->self & side->relations) {
            result.domain_size = fmin(result.domain_size, member->estimate.domain_size);
            result.span = fmin(result.span, member->estimate.span);
            result.distinct_count =
                fmin(fmin(result.distinct_count, member->estimate.distinct_count),
                     find_min_row_count(side, member->relation));
        }
    }
    return result;
}

/* For an inner join, by the classes that have members on both sides. */
static JoinEstimate estimate_keys(const JoinGraph *graph, const JoinTree *left,
                                  const JoinTree *right) {
    int key_count = 0;
    double product = 1, max_divisor = 1;
    RelationSet with_all_keys = left->relations | right->relations;
    for (int i = 0; i < graph->classes.count; i++) {
        const KeyClass *class = graph->classes.items[i];
        if (!(class->relations & left->relations) || !(class->relations & right->relations))
            continue;
        double divisor =
            estimate_key_divisor(estimate_side_key(class, left), estimate_side_key(class, right));
        key_count++;
        product *= divisor;
        max_divisor = fmax(max_divisor, divisor);
        with_all_keys &= class->relations;
    }
    /* A composite key between two tables has no more values than the smaller table has rows. */
    if (key_count > 1 && (with_all_keys & left->relations) && (with_all_keys & right->relations))
        for (int i = 0; i < graph->relations.count; i++)
            if (graph->relations.items[i]->self & with_all_keys)
                product = fmin(product, graph->relations.items[i]->source_row_count);
    return (JoinEstimate){right->input.row_count / fmax(product, max_divisor), key_count};
}

static bool is_key_between(const JoinPredicate *predicate, const JoinTree *left,
                           const JoinTree *right) {
    for (int i = 0; i < 2 && predicate->sides[0]; i++)
        if (is_subset(predicate->sides[i], left->relations) &&
            is_subset(predicate->sides[1 - i], right->relations))
            return true;
    return false;
}

static double compute_cost(JoinInput probe, JoinInput build, int key_count, double match_count) {
    double cost = BUILD_COST * build.row_count;
    if (!key_count)
        return cost + NESTED_LOOP_COST * probe.row_count * (build.row_count - 1);
    if (key_count > 1)
        cost += COMPOSITE_KEY_COST * fmin(probe.row_count, match_count);
    return cost + PROBE_COST * probe.row_count + OUTPUT_COST * match_count;
}

static Candidate create_candidate(const JoinGraph *graph, const JoinTree *left,
                                  const JoinTree *right) {
    if (get_fixed_join(left)) {
        const JoinTree *other = right;
        right = left;
        left = other;
    }
    const Plan *fixed = get_fixed_join(right);
    if (fixed && (get_fixed_join(left) || !is_subset(right->relation->required, left->relations)))
        return (Candidate){};
    JoinEstimate estimate = fixed ? right->relation->estimate : estimate_keys(graph, left, right);
    bool is_connected = fixed || estimate.key_count;
    double match_count = left->input.row_count * estimate.fanout, selectivity = 1;
    for (int i = 0; i < graph->predicates.count; i++) {
        const JoinPredicate *predicate = &graph->predicates.items[i];
        if (!is_predicate_applied(predicate, left, right))
            continue;
        bool is_key = !fixed && is_key_between(predicate, left, right);
        is_connected = true;
        estimate.key_count += is_key;
        *(is_key ? &match_count : &selectivity) *= predicate->selectivity;
    }

    bool is_swapped =
        (estimate.key_count || !fixed) &&
        should_build_left(fixed ? fixed->join.kind : JOIN_INNER, left->input, right->input);
    JoinInput probe = (is_swapped ? right : left)->input,
              build = (is_swapped ? left : right)->input;
    JoinTree tree = {.relations = left->relations | right->relations,
                     .left = left,
                     .right = right,
                     .input = {clamp_row_count(match_count * selectivity),
                               fmax(probe.max_source_row_count, build.max_source_row_count),
                               probe.range_row_count},
                     .cost = left->cost + right->cost +
                             compute_cost(probe, build, estimate.key_count, match_count)};
    return (Candidate){tree, true, is_connected};
}

/* Greedy operator ordering */

static bool is_better_candidate(const Candidate *a, const Candidate *b) {
    if (a->is_valid != b->is_valid || a->is_connected != b->is_connected)
        return a->is_valid + a->is_connected > b->is_valid + b->is_connected;
    return a->tree.input.row_count < b->tree.input.row_count;
}

/* Joins pairs of `trees` until MAX_ENUMERATED_COUNT remain, which it moves to the front. */
static void join_greedily(const JoinGraph *graph, const JoinTree **trees, int count) {
    Context *cx = graph->optimizer->cx;
    Candidate **candidates = NEW_ARRAY(cx, Candidate *, count); /* [j][i] for i < j */
    for (int j = 0; j < count; j++) {
        candidates[j] = NEW_ARRAY(cx, Candidate, j);
        for (int i = 0; i < j; i++)
            candidates[j][i] = create_candidate(graph, trees[i], trees[j]);
    }
    for (int remaining = count; remaining > MAX_ENUMERATED_COUNT; remaining--) {
        const Candidate *best = &(Candidate){};
        int first = 0, second = 0;
        for (int j = 0; j < count; j++) {
            for (int i = 0; i < j && trees[j]; i++) {
                if (trees[i] && is_better_candidate(&candidates[j][i], best)) {
                    best = &candidates[j][i];
                    first = i;
                    second = j;
                }
            }
        }
        trees[first] = context_copy(cx, &best->tree, sizeof best->tree);
        trees[second] = nullptr;
        for (int i = 0; i < count; i++) {
            if (trees[i] && i < first)
                candidates[first][i] = create_candidate(graph, trees[i], trees[first]);
            else if (trees[i] && i > first)
                candidates[i][first] = create_candidate(graph, trees[first], trees[i]);
        }
    }
    for (int i = 0, kept_count = 0; i < count; i++)
        if (trees[i])
            trees[kept_count++] = trees[i];
}

/* Dynamic programming. Returns NULL if every order has a cross product and none is allowed. */
static const JoinTree *enumerate_orders(const JoinGraph *graph, const JoinTree *const *trees,
                                        int count, bool allows_cross_products) {
    unsigned all = (1U << count) - 1;
    JoinTree *best = NEW_ARRAY(graph->optimizer->cx, JoinTree, all + 1); /* by subset of `trees` */
    bool *is_solved = NEW_ARRAY(graph->optimizer->cx, bool, all + 1);
    for (int i = 0; i < count; i++) {
        best[1U << i] = *trees[i];
        is_solved[1U << i] = true;
    }
    for (unsigned set = 1; set <= all; set++) {
        unsigned rest = set & (set - 1); /* the first tree stays on the left, as it is written */
        for (unsigned right = rest & -rest; right; right = (right - rest) & rest) {
            if (!is_solved[set ^ right] || !is_solved[right])
                continue;
            Candidate candidate = create_candidate(graph, &best[set ^ right], &best[right]);
            if (!candidate.is_valid || (!candidate.is_connected && !allows_cross_products))
                continue;
            if (!is_solved[set] || candidate.tree.cost < best[set].cost)
                best[set] = candidate.tree;
            is_solved[set] = true;
        }
    }
    return is_solved[all] ? &best[all] : nullptr;
}

static const JoinTree *create_leaf(const JoinGraph *graph, const JoinRelation *relation) {
    JoinTree *leaf = NEW(graph->optimizer->cx, JoinTree);
    *leaf = (JoinTree){relation->self, relation, .input = describe_join_input(relation->plan)};
    return leaf;
}

Plan *order_joins(Optimizer *optimizer, Plan *plan) {
    if (!is_reorderable(optimizer, plan)) {
        rewrite_children(optimizer, plan, order_joins);
        return estimate_row_counts(optimizer, plan);
    }
    JoinGraph *graph = create_join_graph(optimizer, plan);
    int count = graph->relations.count;
    const JoinTree **trees = NEW_ARRAY(optimizer->cx, const JoinTree *, count);
    for (int i = 0; i < count; i++)
        trees[i] = create_leaf(graph, graph->relations.items[i]);
    if (count > MAX_ENUMERATED_COUNT) {
        join_greedily(graph, trees, count);
        count = MAX_ENUMERATED_COUNT;
    }
    const JoinTree *tree = enumerate_orders(graph, trees, count, false);
    if (!tree)
        tree = enumerate_orders(graph, trees, count, true);
    return create_join_plan(graph, tree, plan->output);
}
