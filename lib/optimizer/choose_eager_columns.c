/* Decides the evaluation order: which projected columns are computed ahead of their first use, as
 * Plan.eager describes. This determines which rows can raise an error, so it follows Spark. */
#include "optimizer/rules.h"

/* The emitter recurses through a lazy column's definition, and may repeat it under each guard. A
 * column that is deeper than this, or reads more lazy columns in all, is eager. */
enum { MAX_LAZY_DEPTH = 300, MAX_LAZY_READ_COUNT = 2000 };

/* Of an expression, or of the column that it reads. */
typedef struct Usage {
    bool is_measured, is_computed;
    const Plan *reader; /* the node that `use_count` is about */
    int use_count;
    int depth, read_count; /* with lazy columns expanded */
} Usage;

/* The state for one node. */
typedef struct Scheduler {
    Optimizer *optimizer;
    Usage *usages; /* by expression id */
    Plan *plan;
    ColumnList repeated; /* the projected columns that the node reads more than once */
} Scheduler;

static Usage *get_usage(const Scheduler *scheduler, const Column *column) {
    return &scheduler->usages[column->reference->id];
}

static void count_uses(Scheduler *scheduler, const Expr *expr) {
    Usage *usage = &scheduler->usages[expr->id];
    if (usage->reader != scheduler->plan) {
        usage->reader = scheduler->plan;
        usage->use_count = 0;
    }
    if (++usage->use_count == 2 && expr->kind == EXPR_COLUMN && expr->column->definition)
        LIST_ADD(scheduler->optimizer->cx, &scheduler->repeated, expr->column);
    if (usage->use_count > 1 || expr->is_constant)
        return;
    for (int i = 0; i < expr->arg_count; i++)
        count_uses(scheduler, expr->args[i]);
    if (expr->filter)
        count_uses(scheduler, expr->filter);
}

static void make_eager(Scheduler *scheduler, Column *column) {
    Usage *usage = get_usage(scheduler, column);
    if (!column->definition || usage->is_computed)
        return;
    usage->is_computed = true;
    usage->depth = usage->read_count = 0;
    LIST_ADD(scheduler->optimizer->cx, &scheduler->plan->eager, column);
}

/* A column is measured when its projection is reached, which is before any reader. */
static const Usage *measure_expr(Scheduler *scheduler, const Expr *expr) {
    Usage *usage = &scheduler->usages[expr->id];
    if (usage->is_measured || expr->kind == EXPR_COLUMN)
        return usage;
    usage->is_measured = true;
    for (int i = 0; i < expr->arg_count; i++) {
        const Usage *arg = measure_expr(scheduler, expr->args[i]);
        usage->depth = (int)max64(usage->depth, arg->depth + 1);
        usage->read_count =
            (int)min64(usage->read_count + arg->read_count, MAX_LAZY_READ_COUNT + 1);
    }
    return usage;
}

/* Returns whether the column ends too long a chain of lazy columns. */
static bool measure_column(Scheduler *scheduler, const Column *column) {
    const Usage *definition = measure_expr(scheduler, column->definition);
    Usage *usage = get_usage(scheduler, column);
    usage->depth = definition->depth + 1;
    usage->read_count = definition->read_count + 1;
    return definition->read_count &&
           (usage->depth > MAX_LAZY_DEPTH || usage->read_count > MAX_LAZY_READ_COUNT);
}

static void schedule(Optimizer *optimizer, Plan *plan, bool is_guarded);

/* Spark evaluates a column ahead once a node uses it twice. But it also moves a filter below
 * deterministic projections, and then the filter guards such a column. */
static void schedule_projection(Scheduler *scheduler, bool is_guarded) {
    Plan *plan = scheduler->plan;
    ColumnList defined = plan_list_defined_columns(scheduler->optimizer->cx, plan);
    for (int i = 0; i < plan->output.count; i++)
        count_uses(scheduler, plan->output.items[i]->reference);
    for (int i = defined.count - 1; i >= 0; i--) {
        count_uses(scheduler, defined.items[i]->definition);
        is_guarded &= !defined.items[i]->definition->is_volatile;
    }
    schedule(scheduler->optimizer, plan_get_input(plan), is_guarded);
    for (int i = 0; i < scheduler->repeated.count && !is_guarded; i++)
        if (scheduler->repeated.items[i]->projection != plan)
            make_eager(scheduler, scheduler->repeated.items[i]);
    for (int i = 0; i < defined.count; i++) {
        Column *column = defined.items[i];
        if (measure_column(scheduler, column) || column->definition->is_volatile ||
            (get_usage(scheduler, column)->use_count > 1 && !is_guarded))
            make_eager(scheduler, column);
    }
}

static void schedule_aggregate(Scheduler *scheduler) {
    ExprList exprs = plan_list_exprs(scheduler->optimizer->cx, scheduler->plan);
    for (int i = 0; i < exprs.count; i++)
        count_uses(scheduler, exprs.items[i]);
    schedule(scheduler->optimizer, plan_get_input(scheduler->plan), false);
    for (int i = 0; i < scheduler->repeated.count; i++)
        make_eager(scheduler, scheduler->repeated.items[i]);
}

/* The columns of a child whose rows are stored are no longer lazy. */
static void schedule_stored_child(const Scheduler *scheduler, Plan *child) {
    schedule(scheduler->optimizer, child, false);
    for (int i = 0; i < child->output.count; i++)
        *get_usage(scheduler, child->output.items[i]) = (Usage){.is_computed = true};
}

static void schedule(Optimizer *optimizer, Plan *plan, bool is_guarded) {
    Scheduler scheduler = {optimizer, optimizer->rule_state, .plan = plan};
    Plan *input = plan_get_input(plan);
    switch (plan->kind) {
    case PLAN_PROJECT:
        schedule_projection(&scheduler, is_guarded);
        break;
    case PLAN_FILTER:
        schedule(optimizer, input, !plan->condition->is_volatile);
        break;
    case PLAN_KEY_FILTER:
        schedule(optimizer, input, is_guarded);
        break;
    case PLAN_GENERATE:
        schedule(optimizer, input, false);
        for (int i = 0; i < plan->output.count; i++)
            make_eager(&scheduler, plan->output.items[i]);
        break;
    case PLAN_JOIN:
        schedule(optimizer, input, is_guarded);
        schedule_stored_child(&scheduler, plan->children.items[1]);
        break;
    case PLAN_AGGREGATE:
        schedule_aggregate(&scheduler);
        break;
    default:
        for (int i = 0; i < plan->children.count; i++)
            schedule_stored_child(&scheduler, plan->children.items[i]);
        break;
    }
}

Plan *choose_eager_columns(Optimizer *optimizer, Plan *plan) {
    if (!optimizer->rule_state)
        optimizer->rule_state = NEW_ARRAY(optimizer->cx, Usage, optimizer->binder->expr_count);
    schedule(optimizer, plan, false);
    return plan;
}
