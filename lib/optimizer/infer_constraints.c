/* Transitive predicates: below a join on a = b, a constraint such as a < 10 implies b < 10.
 *
 * The walk is bottom-up, and records for each column the constraints that its non-NULL values meet.
 * A join adds those of one key as a filter on the other side. Filter pushdown then moves that
 * filter down, and repeats the inference at each join that it passes. */
#include "optimizer/nodes.h"

enum { MAX_CONSTRAINT_COUNT = 8 };

typedef struct Inference {
    Optimizer *optimizer;
    HashMap constraints; /* Column -> ExprList; each is written over that column or an equal one */
} Inference;

static ExprList *get_constraints(Inference *inference, const Column *column) {
    HashSlot *slot =
        hash_map_find_address(inference->optimizer->cx, &inference->constraints, column);
    if (slot->value)
        return slot->value;
    ExprList *constraints = slot->value = NEW(inference->optimizer->cx, ExprList);
    if (column->definition && column->definition->kind == EXPR_COLUMN) {
        const ExprList *inherited = get_constraints(inference, column->definition->column);
        for (int i = 0; i < inherited->count; i++)
            LIST_ADD(inference->optimizer->cx, constraints, inherited->items[i]);
    }
    return constraints;
}

/* Records a constraint for the column. Returns it written over that column, or NULL if not new. */
static Expr *add_constraint(Inference *inference, const Column *column, Expr *constraint) {
    Optimizer *optimizer = inference->optimizer;
    ExprList *known = get_constraints(inference, column);
    if (known->count == MAX_CONSTRAINT_COUNT)
        return nullptr;
    constraint =
        replace_column(optimizer, constraint, constraint->args[0]->column, column->reference);
    for (int i = 0; i < known->count; i++)
        if (replace_column(optimizer, known->items[i], known->items[i]->args[0]->column,
                           column->reference) == constraint)
            return nullptr;
    LIST_ADD(optimizer->cx, known, constraint);
    return constraint;
}

/* Returns the constraints that are new for `target`. */
static ExprList copy_constraints(Inference *inference, const Column *source, const Column *target) {
    ExprList constraints = *get_constraints(inference, source), added = {};
    for (int i = 0; i < constraints.count; i++) {
        Expr *constraint = add_constraint(inference, target, constraints.items[i]);
        if (constraint)
            LIST_ADD(inference->optimizer->cx, &added, constraint);
    }
    return added;
}

static void infer_from_equality(Inference *inference, Plan *join, const Expr *equality) {
    for (int i = 0; i < 2; i++) {
        const Expr *source = equality->args[i], *target = equality->args[1 - i];
        if (!get_constraints(inference, source->column)->count ||
            can_fail(inference->optimizer, target))
            continue;
        for (int side = 0; side < 2; side++) {
            Plan **input = &join->children.items[side];
            if (drops_unmatched_rows(join->join.kind, side) &&
                find_column_index((*input)->output, target->column) >= 0 &&
                find_column_index((*input)->output, source->column) < 0)
                *input = create_filter(inference->optimizer, *input,
                                       copy_constraints(inference, source->column, target->column));
        }
    }
}

static void infer(Inference *inference, Plan *plan) {
    for (int i = 0; i < plan->children.count; i++)
        infer(inference, plan->children.items[i]);
    for (int i = 0; plan->kind == PLAN_AGGREGATE && i < plan->aggregate.keys.count; i++)
        if (plan->aggregate.keys.items[i]->kind == EXPR_COLUMN)
            copy_constraints(inference, plan->aggregate.keys.items[i]->column,
                             plan->output.items[i]);
    Expr **condition = get_condition(plan);
    ExprList conjuncts = split_conjuncts(inference->optimizer, condition ? *condition : nullptr);
    for (int i = 0; i < conjuncts.count; i++) {
        Expr *conjunct = conjuncts.items[i];
        if (plan->kind == PLAN_FILTER && is_column_constraint(conjunct))
            add_constraint(inference, conjunct->args[0]->column, conjunct);
        else if (plan->kind == PLAN_JOIN && is_column_equality(conjunct))
            infer_from_equality(inference, plan, conjunct);
    }
}

Plan *infer_constraints(Optimizer *optimizer, Plan *plan) {
    infer(&(Inference){.optimizer = optimizer}, plan);
    return plan;
}
