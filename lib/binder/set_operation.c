/* UNION, INTERSECT and EXCEPT. Only a union is a node of its own. The DISTINCT forms of the others
 * are semi and anti joins, and the ALL forms count each distinct row and then repeat it. */
#include "binder/coerce.h"
#include "binder/relation.h"

const ws_type *get_set_column_type(Binder *binder, const ws_type *a, const ws_type *b) {
    return type_same_layout(a, b) ? a : bind_common_type(binder, a, b);
}

void check_has_columns(Binder *binder, int column_count) {
    if (!column_count)
        BINDER_FAIL(binder, "UNSUPPORTED_FEATURE",
                    "A result, a DISTINCT or a set operation of no columns is not supported.");
}

void check_column_count(Binder *binder, const Plan *first, const Plan *branch) {
    check_has_columns(binder, first->output.count);
    if (branch->output.count != first->output.count)
        BINDER_FAIL(
            binder, "NUM_COLUMNS_MISMATCH",
            "The queries of a set operation must have equal column counts, but have %d and %d.",
            first->output.count, branch->output.count);
}

void check_comparable(Binder *binder, const Column *column) {
    if (type_contains(column->type, WS_MAP))
        BINDER_FAIL(binder, "UNSUPPORTED_FEATURE.SET_OPERATION_ON_MAP_TYPE",
                    "DISTINCT and set operations cannot compare maps, which `%.200s` contains.",
                    column->name);
}

/* Spark widens a chain of unions pair by pair, so a value is cast through the type of each longer
 * prefix of the chain. Appends the result for each branch to its list in `widened`. */
static void widen_column(Binder *binder, PlanList branches, int index, ColumnList *widened) {
    const Column *first = branches.items[0]->output.items[index];
    Expr **values = NEW_ARRAY(binder->cx, Expr *, branches.count);
    const ws_type *type = first->type;
    for (int i = 0; i < branches.count; i++) {
        values[i] = branches.items[i]->output.items[index]->reference;
        const ws_type *wider = get_set_column_type(binder, type, values[i]->type);
        if (!wider)
            BINDER_FAIL(
                binder, "INCOMPATIBLE_COLUMN_TYPE",
                "Column %d of this set operation is %s at first, and %s in query %d. Add a CAST.",
                index + 1, type_name(binder->cx, type), type_name(binder->cx, values[i]->type),
                i + 1);
        for (int j = ws_type_equal(wider, type) ? i : 0; j <= i; j++)
            values[j] = coerce(binder, values[j], wider);
        type = wider;
    }
    for (int i = 0; i < branches.count; i++)
        columns_add(binder, &widened[i], column_defined(binder, first->name, values[i]));
}

/* Ends each branch in a projection of new columns, which have the types of the result. */
static void widen_branches(Binder *binder, PlanList branches) {
    ColumnList *widened = NEW_ARRAY(binder->cx, ColumnList, branches.count);
    for (int i = 0; i < branches.items[0]->output.count; i++)
        widen_column(binder, branches, i, widened);
    for (int i = 0; i < branches.count; i++)
        branches.items[i] = plan_projection(binder, branches.items[i], widened[i]);
}

static Plan *create_union(Binder *binder, PlanList branches) {
    Plan *plan = plan_new(binder, PLAN_UNION, nullptr);
    plan->children = branches;
    plan->output = columns_renew(binder, branches.items[0]->output);
    return plan;
}

/* Groups by the first `key_count` columns. */
static Plan *group_rows(Binder *binder, Plan *child, int key_count) {
    Plan *plan = plan_new(binder, PLAN_AGGREGATE, child);
    plan->output = columns_renew(binder, (ColumnList){child->output.items, .count = key_count});
    for (int i = 0; i < key_count; i++) {
        check_comparable(binder, child->output.items[i]);
        LIST_ADD(binder->cx, &plan->aggregate.keys, child->output.items[i]->reference);
    }
    return plan;
}

Plan *combine_union(Binder *binder, PlanList branches, bool is_distinct) {
    widen_branches(binder, branches);
    Plan *plan = create_union(binder, branches);
    return is_distinct ? group_rows(binder, plan, plan->output.count) : plan;
}

static Plan *combine_distinct(Binder *binder, JoinKind kind, Plan *left, Plan *right) {
    Plan *join = plan_join(binder, kind, left, right);
    Plan *result = group_rows(binder, join, join->output.count);
    for (int i = 0; i < left->output.count; i++) {
        Expr *equality = BIND_CALL(binder, "<=>", left->output.items[i]->reference,
                                   right->output.items[i]->reference);
        join->join.condition = bind_conjunction(binder, join->join.condition, equality);
    }
    return result;
}

static Expr *add_count(Binder *binder, Plan *aggregate, Expr *argument) {
    Expr *call =
        argument ? BIND_CALL(binder, "count", argument) : bind_call(binder, "count", nullptr, 0);
    Column *count = column_new(binder, "count", call->type);
    LIST_ADD(binder->cx, &aggregate->aggregate.calls, call);
    columns_add(binder, &aggregate->output, count);
    return count->reference;
}

static Plan *combine_all(Binder *binder, bool is_intersect, PlanList sides) {
    int column_count = sides.items[0]->output.count;
    for (int i = 0; i < 2; i++) { /* a tag, which is NULL on the right side */
        Expr *tag = bind_literal(binder, TYPE(BOOLEAN), i ? value_null() : value_integer(true));
        attach_alias(binder, &sides.items[i], column_defined(binder, "is_left", tag));
    }
    Plan *both = create_union(binder, sides), *groups = group_rows(binder, both, column_count);
    Expr *left_count = add_count(binder, groups, both->output.items[column_count]->reference);
    Expr *total_count = add_count(binder, groups, nullptr);
    Expr *copy_count = BIND_SQL(binder, is_intersect ? "least(:1, :2 - :1)" : ":1 - (:2 - :1)",
                                left_count, total_count);
    Plan *plan = add_filter(binder, groups, BIND_SQL(binder, ":1 > 0", copy_count));
    plan = add_generator(binder, plan, BIND_SQL(binder, "explode(sequence(1L, :1))", copy_count));
    return plan_projection(binder, plan, columns_copy(binder, groups->output.items, column_count));
}

static void add_branch(Binder *binder, PlanList *plans, BoundRelation branch, int position) {
    LIST_ADD(binder->cx, plans, project_visible(binder, branch));
    int before = binder_set_position(binder, position);
    check_column_count(binder, plans->items[0], plans->items[plans->count - 1]);
    binder->position = before;
}

PlanList bind_branches(Binder *binder, const Environment *environment, Relation *const *branches,
                       int count) {
    PlanList plans = {};
    for (int i = 0; i < count; i++)
        add_branch(binder, &plans, bind_relation(binder, environment, branches[i]),
                   branches[i]->position);
    return plans;
}

static Plan *combine_branches(Binder *binder, const Relation *operation, PlanList branches) {
    if (operation->kind == RELATION_UNION)
        return combine_union(binder, branches, operation->is_distinct);
    bool is_intersect = operation->kind == RELATION_INTERSECT;
    widen_branches(binder, branches);
    return operation->is_distinct ? combine_distinct(binder, is_intersect ? JOIN_SEMI : JOIN_ANTI,
                                                     branches.items[0], branches.items[1])
                                  : combine_all(binder, is_intersect, branches);
}

/* The result's columns keep the qualifiers of the first branch. */
BoundRelation bind_set_operation(Binder *binder, const Environment *environment,
                                 const Relation *operation) {
    BoundRelation first = {};
    ColumnList originals = {};
    PlanList branches = {};
    for (int i = 0; i < operation->branches.count; i++) {
        const Relation *syntax = operation->branches.items[i];
        BoundRelation branch = bind_relation(binder, environment, syntax);
        add_branch(binder, &branches, branch, syntax->position);
        if (i == 0) {
            first = branch;
            originals = branches.items[0]->output;
        }
    }
    BoundRelation result = {.plan = combine_branches(binder, operation, branches)};
    inherit_duplicates(binder, result.plan->output, originals);
    for (int i = 0; i < originals.count; i++)
        names_add(binder, &result.names, names_find_table(binder, &first.names, originals.items[i]),
                  result.plan->output.items[i]);
    return result;
}
