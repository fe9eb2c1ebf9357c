/* Flattens a tree of joins into relations, key classes and predicates, and rebuilds a plan from the
 * order that order_joins.c chooses. */
#include "optimizer/join_graph.h"

#include "optimizer/nodes.h"

#include <math.h>

/* How many filters and projections may lie between two joins of a graph. */
enum { MAX_JOIN_DISTANCE = 16 };

static bool only_renames(const Plan *projection) {
    for (int i = 0; i < projection->output.count; i++) {
        const Expr *expr = projection->output.items[i]->reference;
        while (expr->kind == EXPR_COLUMN && expr->column->projection == projection)
            expr = expr->column->definition;
        if (expr->kind == EXPR_CALL)
            return false;
    }
    return true;
}

bool is_reorderable(Optimizer *optimizer, const Plan *plan) {
    for (int distance = 0; distance < MAX_JOIN_DISTANCE; distance++, plan = plan_get_input(plan)) {
        if (plan->kind == PLAN_JOIN)
            return plan->join.kind != JOIN_RIGHT && plan->join.kind != JOIN_FULL &&
                   is_deterministic_node(optimizer, plan);
        if (plan->kind == PLAN_FILTER ? plan->condition->is_volatile
                                      : plan->kind != PLAN_PROJECT || !only_renames(plan))
            break;
    }
    return false;
}

/* From a tree to a graph */

static void **get_column_relation(JoinGraph *graph, const Column *column) {
    return &hash_map_find_address(graph->optimizer->cx, &graph->column_relations, column)->value;
}

static JoinRelation *add_relation(JoinGraph *graph, Plan *plan) {
    Optimizer *optimizer = graph->optimizer;
    JoinRelation *relation = NEW(optimizer->cx, JoinRelation);
    relation->plan = order_joins(optimizer, plan);
    relation->self = relation->component = (RelationSet)1 << graph->relations.count;
    LIST_ADD(optimizer->cx, &graph->relations, relation);
    for (int i = 0; i < relation->plan->output.count; i++)
        *get_column_relation(graph, relation->plan->output.items[i]) = relation;
    return relation;
}

/* The relations that an expression reads. One that can fail must not see the rows that the joins
 * below it drop as the query is written, so it requires every relation connected to those too. */
static RelationSet find_required_relations(JoinGraph *graph, const Expr *expr, bool can_fail) {
    ColumnList columns = get_read_columns(graph->optimizer, expr);
    RelationSet required = 0;
    for (int i = 0; i < columns.count; i++) {
        const JoinRelation *relation = *get_column_relation(graph, columns.items[i]);
        required |= can_fail ? relation->component : relation->self;
    }
    return required;
}

static void connect_relations(JoinGraph *graph, RelationSet relations) {
    for (int i = 0; i < graph->relations.count; i++)
        if (graph->relations.items[i]->self & relations)
            relations |= graph->relations.items[i]->component;
    for (int i = 0; i < graph->relations.count; i++)
        if (graph->relations.items[i]->self & relations)
            graph->relations.items[i]->component = relations;
}

static double get_max_row_count(const JoinGraph *graph, RelationSet relations) {
    double row_count = 1;
    for (int i = 0; i < graph->relations.count; i++)
        if (graph->relations.items[i]->self & relations)
            row_count = fmax(row_count, graph->relations.items[i]->plan->estimated_row_count);
    return row_count;
}

/* The only relation that the expression reads, if that is joined by an inner join; or NULL. */
static JoinRelation *find_sole_relation(JoinGraph *graph, const Expr *expr) {
    ColumnList columns = get_read_columns(graph->optimizer, expr);
    JoinRelation *relation =
        columns.count ? *get_column_relation(graph, columns.items[0]) : nullptr;
    bool is_sole = relation && find_required_relations(graph, expr, false) == relation->self;
    return is_sole && !relation->join ? relation : nullptr;
}

static KeyClass *get_class(JoinGraph *graph, Expr *expr, JoinRelation *relation) {
    Optimizer *optimizer = graph->optimizer;
    HashSlot *slot = hash_map_find_address(optimizer->cx, &graph->expr_classes, expr);
    if (!slot->value) {
        KeyClass *class = slot->value = NEW(optimizer->cx, KeyClass);
        KeyEstimate estimate = estimate_key(optimizer, expr, relation->plan->estimated_row_count);
        LIST_ADD(optimizer->cx, &class->members, (KeyMember){expr, relation, estimate});
        class->relations = relation->self;
        relation->source_row_count =
            fmax(relation->source_row_count, estimate_values(optimizer, expr).source_row_count);
        LIST_ADD(optimizer->cx, &graph->classes, class);
    }
    return slot->value;
}

/* Returns whether the conjunct is an equality that a class now represents. */
static bool add_to_class(JoinGraph *graph, const Expr *conjunct) {
    Context *cx = graph->optimizer->cx;
    if (!expr_calls(conjunct, "=") || can_fail(graph->optimizer, conjunct))
        return false;
    JoinRelation *left = find_sole_relation(graph, conjunct->args[0]);
    JoinRelation *right = find_sole_relation(graph, conjunct->args[1]);
    if (!left || !right || left == right)
        return false;
    KeyClass *class = get_class(graph, conjunct->args[0], left);
    KeyClass *merged = get_class(graph, conjunct->args[1], right);
    if (class == merged)
        return true;
    for (int i = 0; i < merged->members.count; i++) {
        KeyMember member = merged->members.items[i];
        LIST_ADD(cx, &class->members, member);
        hash_map_find_address(cx, &graph->expr_classes, member.expr)->value = class;
    }
    class->relations |= merged->relations;
    *merged = (KeyClass){};
    return true;
}

static JoinPredicate create_predicate(JoinGraph *graph, Expr *conjunct, RelationSet available) {
    Optimizer *optimizer = graph->optimizer;
    JoinPredicate predicate = {conjunct, .required = find_required_relations(
                                             graph, conjunct, can_fail(optimizer, conjunct))};
    if (!predicate.required)
        predicate.required = available;
    KeyEstimate keys[2];
    for (int i = 0; i < 2 && is_equality_call(conjunct); i++) {
        const Expr *operand = conjunct->args[i];
        predicate.sides[i] = find_required_relations(graph, operand, can_fail(optimizer, operand));
        keys[i] = estimate_key(optimizer, operand, get_max_row_count(graph, predicate.sides[i]));
    }
    if (predicate.sides[0] && predicate.sides[1] && !(predicate.sides[0] & predicate.sides[1])) {
        predicate.required = predicate.sides[0] | predicate.sides[1];
        predicate.selectivity = 1 / estimate_key_divisor(keys[0], keys[1]);
    } else {
        predicate.sides[0] = predicate.sides[1] = 0;
        predicate.selectivity = estimate_selectivity(optimizer, conjunct);
    }
    return predicate;
}

static void add_predicates(JoinGraph *graph, Expr *condition, RelationSet available) {
    ExprList conjuncts = split_conjuncts(graph->optimizer, condition);
    for (int i = 0; i < conjuncts.count; i++) {
        Expr *conjunct = conjuncts.items[i] = substitute(&graph->aliases, conjuncts.items[i]);
        if (!add_to_class(graph, conjunct))
            LIST_ADD(graph->optimizer->cx, &graph->predicates,
                     create_predicate(graph, conjunct, available));
    }
    for (int i = 0; i < conjuncts.count; i++)
        connect_relations(graph, find_required_relations(graph, conjuncts.items[i], false));
}

static RelationSet add_fixed_join(JoinGraph *graph, Plan *join) {
    Optimizer *optimizer = graph->optimizer;
    JoinRelation *relation = add_relation(graph, join->children.items[1]);
    join->children.items[1] = relation->plan;
    relation->join = join;
    if (join->join.mark)
        *get_column_relation(graph, join->join.mark) = relation;
    substitute_in_node(&graph->aliases, join);
    ExprList exprs = plan_list_exprs(optimizer->cx, join);
    for (int i = 0; i < exprs.count; i++)
        relation->required |= find_required_relations(graph, exprs.items[i],
                                                      join->join.kind == JOIN_SINGLE ||
                                                          can_fail(optimizer, exprs.items[i]));
    relation->required &= ~relation->self;
    relation->estimate =
        estimate_join(optimizer, join, get_max_row_count(graph, relation->required));
    connect_relations(graph, relation->required | relation->self);
    return relation->self;
}

static RelationSet add_tree(JoinGraph *graph, Plan *plan) {
    Optimizer *optimizer = graph->optimizer;
    if (graph->join_count == MAX_RELATION_COUNT - 1 || !is_reorderable(optimizer, plan))
        return add_relation(graph, plan)->self;
    graph->join_count += plan->kind == PLAN_JOIN;
    RelationSet relations = add_tree(graph, plan_get_input(plan));
    if (plan->kind == PLAN_FILTER) {
        add_predicates(graph, plan->condition, relations);
    } else if (plan->kind == PLAN_PROJECT) {
        ColumnList defined = plan_list_defined_columns(optimizer->cx, plan);
        for (int i = 0; i < defined.count; i++)
            add_replacement(&graph->aliases, defined.items[i],
                            substitute(&graph->aliases, defined.items[i]->definition));
    } else if (plan->join.kind == JOIN_INNER) {
        relations |= add_tree(graph, plan->children.items[1]);
        add_predicates(graph, plan->join.condition, relations);
    } else {
        relations |= add_fixed_join(graph, plan);
    }
    return relations;
}

/* An uncorrelated subquery could join anywhere. It goes where its first predicate is, or last. */
static void anchor_uncorrelated_relations(JoinGraph *graph) {
    RelationSet inner_relations = 0;
    for (int i = 0; i < graph->relations.count; i++)
        if (!graph->relations.items[i]->join)
            inner_relations |= graph->relations.items[i]->self;
    for (int i = 0; i < graph->relations.count; i++) {
        JoinRelation *relation = graph->relations.items[i];
        for (int j = 0; j < graph->predicates.count && relation->join && !relation->required; j++)
            if (graph->predicates.items[j].required & relation->self)
                relation->required = graph->predicates.items[j].required & inner_relations;
        if (relation->join && !relation->required)
            relation->required = inner_relations;
    }
}

JoinGraph *create_join_graph(Optimizer *optimizer, Plan *plan) {
    JoinGraph *graph = NEW(optimizer->cx, JoinGraph);
    *graph = (JoinGraph){optimizer, .aliases = create_substitution(optimizer)};
    add_tree(graph, plan);
    anchor_uncorrelated_relations(graph);
    return graph;
}

/* From an order to a plan */

/* The member of the largest relation, which is likely to be the one that streams. */
static const KeyMember *find_representative(const KeyClass *class, const JoinTree *tree) {
    const KeyMember *best = nullptr;
    for (int i = 0; i < class->members.count; i++) {
        const KeyMember *member = &class->members.items[i];
        if ((member->relation->self & tree->relations) &&
            (!best || member->relation->plan->estimated_row_count >
                          best->relation->plan->estimated_row_count))
            best = member;
    }
    return best;
}

/* Makes all the members in `tree` equal. Those of a side already are, unless they are all in one
 * relation, where no join has compared them. */
static void add_equalities(JoinGraph *graph, const KeyClass *class, const JoinTree *tree,
                           ExprList *conjuncts) {
    Binder *binder = graph->optimizer->binder;
    const KeyMember *left = find_representative(class, tree->left);
    const KeyMember *right = find_representative(class, tree->right);
    if (!left || !right)
        return;
    LIST_ADD(binder->cx, conjuncts, BIND_CALL(binder, "=", left->expr, right->expr));
    for (int i = 0; i < class->members.count; i++) {
        const KeyMember *member = &class->members.items[i];
        if (member != left && member->relation->self == (class->relations & tree->left->relations))
            LIST_ADD(binder->cx, conjuncts, BIND_CALL(binder, "=", member->expr, right->expr));
        if (member != right &&
            member->relation->self == (class->relations & tree->right->relations))
            LIST_ADD(binder->cx, conjuncts, BIND_CALL(binder, "=", left->expr, member->expr));
    }
}

static Plan *add_estimated_filter(Optimizer *optimizer, Plan *input, ExprList conjuncts,
                                  double row_count) {
    Plan *plan = create_filter(optimizer, input, conjuncts);
    plan->estimated_row_count = row_count;
    return plan;
}

static Plan *create_subplan(JoinGraph *graph, const JoinTree *tree) {
    Optimizer *optimizer = graph->optimizer;
    ExprList conjuncts = {};
    for (int i = 0; i < graph->classes.count && !tree->relation; i++)
        add_equalities(graph, graph->classes.items[i], tree, &conjuncts);
    for (int i = 0; i < graph->predicates.count; i++) {
        const JoinPredicate *predicate = &graph->predicates.items[i];
        if (tree->relation ? predicate->required == tree->relations
                           : is_predicate_applied(predicate, tree->left, tree->right))
            LIST_ADD(optimizer->cx, &conjuncts, predicate->expr);
    }
    if (tree->relation)
        return create_filter(optimizer, tree->relation->plan, conjuncts);

    Plan *left = create_subplan(graph, tree->left);
    const Plan *fixed = get_fixed_join(tree->right);
    if (!fixed) {
        Plan *join = create_join(optimizer, JOIN_INNER, left, create_subplan(graph, tree->right),
                                 combine_conjuncts(optimizer, conjuncts));
        join->estimated_row_count = tree->input.row_count;
        return join;
    }
    Plan *join =
        create_join(optimizer, fixed->join.kind, left, tree->right->relation->plan, nullptr);
    join->join = fixed->join;
    if (join->join.mark)
        LIST_ADD(optimizer->cx, &join->output, join->join.mark);
    join->estimated_row_count =
        clamp_row_count(left->estimated_row_count * tree->right->relation->estimate.fanout);
    return add_estimated_filter(optimizer, join, conjuncts, tree->input.row_count);
}

Plan *create_join_plan(JoinGraph *graph, const JoinTree *tree, ColumnList output) {
    Optimizer *optimizer = graph->optimizer;
    Plan *projection = create_identity_projection(optimizer, create_subplan(graph, tree));
    projection->output = output;
    for (int i = 0; i < output.count; i++) {
        Column *column = output.items[i];
        Expr *value = substitute(&graph->aliases, column->reference);
        if (value != column->reference) {
            column->definition = value;
            column->projection = projection;
        }
    }
    return projection;
}
