/* Estimates the values of columns, the selectivity of conditions and joins, and each node's row
 * count, from the leaves up. */
#include "optimizer/cardinality.h"

#include "optimizer/nodes.h"

#include <math.h>

/* What is assumed in the absence of statistics */
static constexpr double DEFAULT_TABLE_ROW_COUNT = 1e6;
static constexpr double DEFAULT_EXPANSION = 4; /* of a generator or a recursion */
static constexpr double EQUALITY_SELECTIVITY = 0.05;
static constexpr double PATTERN_SELECTIVITY = 0.1;
static constexpr double RANGE_SELECTIVITY = 1.0 / 3;
static constexpr double DEFAULT_SELECTIVITY = 0.5;
static constexpr double MIN_ANTI_JOIN_FANOUT = 0.2;
static constexpr double MAX_ROW_COUNT = 1e30;

double clamp_row_count(double row_count) {
    return fmin(fmax(row_count, 1), MAX_ROW_COUNT);
}

/* Columns */

static ColumnEstimate create_unknown_estimate(double row_count) {
    return (ColumnEstimate){.distinct_count = row_count, .source_row_count = row_count};
}

static void set_estimate(Optimizer *optimizer, const Column *column, ColumnEstimate estimate) {
    hash_map_find_address(optimizer->cx, &optimizer->estimates, column)->value =
        context_copy(optimizer->cx, &estimate, sizeof estimate);
}

/* A projected column's estimate is computed on first use. */
static ColumnEstimate *get_estimate(Optimizer *optimizer, const Column *column) {
    if (!hash_map_find_address(optimizer->cx, &optimizer->estimates, column)->value)
        set_estimate(optimizer, column,
                     column->definition ? estimate_values(optimizer, column->definition)
                                        : create_unknown_estimate(MAX_ROW_COUNT));
    return hash_map_find_address(optimizer->cx, &optimizer->estimates, column)->value;
}

/* The difference between adjacent values of an integer, date or decimal type. */
static double get_resolution(const ws_type *type) {
    return pow(10, -type->scale);
}

static double get_number(const Expr *literal) {
    const ws_type *type = literal->type;
    return type->kind == WS_DECIMAL ? (double)literal->literal.decimal * get_resolution(type)
                                    : (double)literal->literal.integer;
}

ColumnEstimate estimate_values(Optimizer *optimizer, const Expr *expr) {
    if (expr->kind == EXPR_COLUMN)
        return *get_estimate(optimizer, expr->column);
    if (is_widening_cast(expr))
        return estimate_values(optimizer, expr->args[0]);
    ColumnEstimate result = {.distinct_count = expr->is_volatile ? MAX_ROW_COUNT : 1,
                             .source_row_count = 1,
                             .has_statistics = expr->is_constant};
    ColumnList columns = get_read_columns(optimizer, expr);
    for (int i = 0; i < columns.count; i++) {
        const ColumnEstimate *input = get_estimate(optimizer, columns.items[i]);
        result.distinct_count = clamp_row_count(result.distinct_count * input->distinct_count);
        result.source_row_count = fmax(result.source_row_count, input->source_row_count);
    }
    double limit = MAX_ROW_COUNT;
    if (expr->type->kind == WS_BOOLEAN)
        limit = 2;
    else if (expr_calls(expr, "year"))
        limit = ceil(result.distinct_count / 365);
    else if (CALLS_ANY(expr, "quarter", "month", "dayofweek", "weekday"))
        limit = 12;
    else if (CALLS_ANY(expr, "day", "dayofmonth", "weekofyear", "hour", "minute"))
        limit = 60;
    else if (CALLS_ANY(expr, "%", "pmod") && expr->args[1]->kind == EXPR_LITERAL &&
             type_is_integral(expr->type))
        limit = clamp_row_count(fabs(get_number(expr->args[1])));
    result.has_statistics |= limit < result.distinct_count;
    result.distinct_count = fmin(result.distinct_count, limit);
    return result;
}

/* Conditions */

typedef struct SavedEstimate {
    ColumnEstimate *estimate;
    ColumnEstimate value;
} SavedEstimate;

typedef struct Estimator {
    Optimizer *optimizer;
    LIST(SavedEstimate) undo_log; /* of the estimates that conjuncts have narrowed */
} Estimator;

static double estimate_equality(ColumnEstimate values) {
    double selectivity = 1 / values.distinct_count;
    return values.has_statistics ? selectivity : fmax(selectivity, EQUALITY_SELECTIVITY);
}

/* Narrows the bounds, so that the two halves of a BETWEEN combine correctly. */
static double apply_range(ColumnEstimate *values, const Expr *comparison) {
    const Expr *bound = comparison->args[1];
    double step = get_resolution(bound->type), width = values->max - values->min + step;
    double exclusion = CALLS_ANY(comparison, "<", ">") ? step : 0;
    if (CALLS_ANY(comparison, "<", "<="))
        values->max = fmax(fmin(values->max, get_number(bound) - exclusion), values->min);
    else
        values->min = fmin(fmax(values->min, get_number(bound) + exclusion), values->max);
    return (values->max - values->min + step) / width;
}

static ColumnEstimate *save_estimate(Estimator *estimator, const Column *column) {
    ColumnEstimate *values = get_estimate(estimator->optimizer, column);
    LIST_ADD(estimator->optimizer->cx, &estimator->undo_log, (SavedEstimate){values, *values});
    return values;
}

static double apply_not_null(Estimator *estimator, const Expr *operand) {
    if (operand->kind != EXPR_COLUMN)
        return 1;
    ColumnEstimate *values = save_estimate(estimator, operand->column);
    double selectivity = 1 - values->null_fraction;
    values->null_fraction = 0;
    return selectivity;
}

static double apply_constraint(Estimator *estimator, const Expr *constraint) {
    ColumnEstimate *values = save_estimate(estimator, constraint->args[0]->column);
    double selectivity = RANGE_SELECTIVITY;
    if (CALLS_ANY(constraint, "=", "in")) {
        selectivity = fmin((constraint->arg_count - 1) * estimate_equality(*values), 1);
        values->distinct_count = fmin(values->distinct_count, constraint->arg_count - 1);
        values->has_statistics = true;
        return selectivity;
    }
    if (values->has_bounds)
        selectivity = apply_range(values, constraint);
    values->distinct_count = clamp_row_count(values->distinct_count * selectivity);
    return selectivity;
}

static double apply_condition(Estimator *estimator, const Expr *condition);

/* For an operand of OR or NOT, which says nothing about the rows that pass. */
static double estimate_operand(Estimator *estimator, const Expr *operand) {
    int start = estimator->undo_log.count;
    double selectivity = apply_condition(estimator, operand);
    while (estimator->undo_log.count > start) {
        SavedEstimate saved = estimator->undo_log.items[--estimator->undo_log.count];
        *saved.estimate = saved.value;
    }
    return selectivity;
}

static double apply_condition(Estimator *estimator, const Expr *condition) {
    Expr *const *args = condition->args;
    if (condition->is_constant)
        return 1;
    if (expr_calls(condition, "and")) {
        double first = apply_condition(estimator, args[0]);
        return first * apply_condition(estimator, args[1]);
    }
    if (expr_calls(condition, "or"))
        return 1 - (1 - estimate_operand(estimator, args[0])) *
                       (1 - estimate_operand(estimator, args[1]));
    if (expr_calls(condition, "not"))
        return fmax(1 - estimate_operand(estimator, args[0]), EQUALITY_SELECTIVITY);
    if (is_column_constraint(condition))
        return apply_not_null(estimator, args[0]) * apply_constraint(estimator, condition);
    if (CALLS_ANY(condition, "=", "<=>", "in")) {
        double selectivity =
            fmin(estimate_equality(estimate_values(estimator->optimizer, args[0])),
                 estimate_equality(estimate_values(estimator->optimizer, args[1])));
        return fmin((condition->arg_count - 1) * selectivity, 1);
    }
    if (CALLS_ANY(condition, "<", "<=", ">", ">="))
        return RANGE_SELECTIVITY;
    if (CALLS_ANY(condition, "like", "rlike", "contains", "startswith", "endswith"))
        return PATTERN_SELECTIVITY;
    if (expr_calls(condition, "isnull")) {
        double null_fraction = estimate_values(estimator->optimizer, args[0]).null_fraction;
        return null_fraction > 0 ? null_fraction : DEFAULT_SELECTIVITY;
    }
    return expr_calls(condition, "isnotnull") ? apply_not_null(estimator, args[0])
                                              : DEFAULT_SELECTIVITY;
}

double estimate_selectivity(Optimizer *optimizer, const Expr *condition) {
    if (get_tree_size(optimizer, condition) > MAX_TREE_SIZE)
        return DEFAULT_SELECTIVITY;
    return apply_condition(&(Estimator){.optimizer = optimizer}, condition);
}

/* Joins */

KeyEstimate estimate_key(Optimizer *optimizer, const Expr *key, double row_count) {
    ColumnEstimate values = estimate_values(optimizer, key);
    double domain_size = fmin(values.distinct_count, fmax(values.source_row_count, row_count));
    double span = values.has_bounds ? (values.max - values.min) / get_resolution(key->type) + 1 : 0;
    return (KeyEstimate){domain_size, fmax(span, domain_size), fmin(domain_size, row_count)};
}

/* The larger domain counts only within the other's bounds. For example, a date dimension has many
 * more days than its fact table refers to, and a filter on it usually selects from the days that
 * are referred to. */
static double estimate_common_domain(KeyEstimate a, KeyEstimate b) {
    return fmin(fmax(a.domain_size, b.domain_size), fmin(a.span, b.span));
}

double estimate_key_divisor(KeyEstimate a, KeyEstimate b) {
    return fmax(estimate_common_domain(a, b), fmax(a.distinct_count, b.distinct_count));
}

double estimate_containment(KeyEstimate probe, KeyEstimate build) {
    double domain_size = fmax(estimate_common_domain(probe, build), probe.distinct_count);
    return fmin(build.distinct_count / domain_size, 1);
}

JoinEstimate estimate_join(Optimizer *optimizer, const Plan *join, double left_row_count) {
    const Plan *right = join->children.items[1];
    double right_row_count = right->estimated_row_count;
    ColumnSet right_columns = create_column_set(optimizer, right->output);
    ExprList conjuncts = split_conjuncts(optimizer, join->join.condition);
    Estimator estimator = {.optimizer = optimizer};
    JoinEstimate estimate = {};
    double match_count = right_row_count, containment = 1;
    double product = 1, max_divisor = 1, source_row_count = right_row_count;
    for (int i = 0; i < conjuncts.count; i++) {
        JoinKey key;
        if (!match_join_key(optimizer, conjuncts.items[i], &right_columns, &key)) {
            if (get_tree_size(optimizer, conjuncts.items[i]) <= MAX_TREE_SIZE)
                match_count *= estimate_operand(&estimator, conjuncts.items[i]);
            continue;
        }
        KeyEstimate a = estimate_key(optimizer, key.left, left_row_count);
        KeyEstimate b = estimate_key(optimizer, key.right, right_row_count);
        estimate.key_count++;
        product *= estimate_key_divisor(a, b);
        max_divisor = fmax(max_divisor, estimate_key_divisor(a, b));
        containment = fmin(containment, estimate_containment(a, b));
        source_row_count =
            fmax(source_row_count, estimate_values(optimizer, key.right).source_row_count);
    }
    /* A composite key has no more values than its table has rows. */
    match_count /= fmax(fmin(product, source_row_count), max_divisor);
    double matched_fraction = fmin(match_count, containment);
    double fanouts[] = {
        [JOIN_INNER] = match_count,
        [JOIN_LEFT] = match_count + 1 - matched_fraction,
        [JOIN_RIGHT] = fmax(match_count, right_row_count / left_row_count),
        [JOIN_FULL] = fmax(match_count + 1 - matched_fraction, right_row_count / left_row_count),
        [JOIN_SINGLE] = 1,
        [JOIN_SEMI] = matched_fraction,
        [JOIN_ANTI] = fmax(1 - matched_fraction, MIN_ANTI_JOIN_FANOUT),
        [JOIN_MARK] = 1};
    estimate.fanout = fanouts[join->join.kind];
    estimate.key_count += join->join.comparison && !join->join.condition;
    return estimate;
}

/* Nodes. Each function sets the estimates of the node's own columns, and returns its row count. */

static double estimate_scan(Optimizer *optimizer, const Plan *scan) {
    const ws_table *table = scan->scan.table;
    double row_count =
        table->row_count < 0 ? DEFAULT_TABLE_ROW_COUNT : clamp_row_count((double)table->row_count);
    for (int i = 0; i < scan->output.count; i++) {
        const Column *column = scan->output.items[i];
        ws_column_statistics statistics = {};
        if (table->statistics)
            statistics = table->statistics[scan->scan.columns.items[i]];
        ColumnEstimate estimate = create_unknown_estimate(row_count);
        estimate.has_bounds = statistics.has_bounds && statistics.min <= statistics.max;
        estimate.null_fraction = fmin(fmax(statistics.null_fraction, 0), 1);
        estimate.has_statistics = estimate.has_bounds || statistics.distinct_count > 0;
        if (estimate.has_bounds) {
            double min = (double)statistics.min, max = (double)statistics.max;
            estimate.min = min * get_resolution(column->type);
            estimate.max = max * get_resolution(column->type);
            estimate.distinct_count = fmin(estimate.distinct_count, max - min + 1);
        }
        if (statistics.distinct_count > 0)
            estimate.distinct_count =
                fmin(estimate.distinct_count, (double)statistics.distinct_count);
        set_estimate(optimizer, column, estimate);
    }
    return row_count;
}

static double estimate_range(Optimizer *optimizer, const Plan *plan) {
    double row_count = clamp_row_count((double)plan->range.count);
    double first = (double)plan->range.start;
    double last = first + (row_count - 1) * (double)plan->range.step;
    set_estimate(optimizer, plan->output.items[0],
                 (ColumnEstimate){row_count, row_count, fmin(first, last), fmax(first, last),
                                  .has_bounds = true, .has_statistics = true});
    return row_count;
}

/* Keys whose sources have the same row count are taken to be of one table, whose rows bound their
 * combinations. */
double estimate_group_count(Optimizer *optimizer, ExprList keys, double input_row_count) {
    typedef struct Source {
        double row_count, combination_count;
    } Source;
    LIST(Source) sources = {};
    for (int i = 0; i < keys.count; i++) {
        ColumnEstimate key = estimate_values(optimizer, keys.items[i]);
        int index = 0;
        while (index < sources.count && sources.items[index].row_count != key.source_row_count)
            index++;
        if (index == sources.count)
            LIST_ADD(optimizer->cx, &sources, (Source){key.source_row_count, 1});
        Source *source = &sources.items[index];
        source->combination_count = fmin(source->combination_count * key.distinct_count,
                                         fmax(source->row_count, key.distinct_count));
    }
    double group_count = 1;
    for (int i = 0; i < sources.count; i++)
        group_count = fmin(group_count * sources.items[i].combination_count, input_row_count);
    return group_count;
}

static double estimate_aggregate(Optimizer *optimizer, const Plan *plan) {
    ExprList keys = plan->aggregate.keys;
    double row_count =
        estimate_group_count(optimizer, keys, plan_get_input(plan)->estimated_row_count);
    for (int i = 0; i < keys.count; i++) {
        ColumnEstimate estimate = estimate_values(optimizer, keys.items[i]);
        estimate.source_row_count = fmax(estimate.distinct_count, row_count);
        set_estimate(optimizer, plan->output.items[i], estimate);
    }
    for (int i = keys.count; i < plan->output.count; i++)
        set_estimate(optimizer, plan->output.items[i], create_unknown_estimate(row_count));
    return row_count;
}

static double estimate_union(Optimizer *optimizer, const Plan *plan) {
    double row_count = 0;
    for (int i = 0; i < plan->children.count; i++) {
        const Plan *branch = plan->children.items[i];
        row_count += branch->estimated_row_count;
        for (int j = 0; j < plan->output.count; j++) {
            ColumnEstimate values = *get_estimate(optimizer, branch->output.items[j]);
            if (i > 0) {
                const ColumnEstimate *earlier = get_estimate(optimizer, plan->output.items[j]);
                /* A constant usually tags its branch. */
                values.distinct_count = values.distinct_count == 1
                                            ? earlier->distinct_count + 1
                                            : fmax(values.distinct_count, earlier->distinct_count);
                values.source_row_count += earlier->source_row_count;
                values.min = fmin(values.min, earlier->min);
                values.max = fmax(values.max, earlier->max);
                values.has_bounds &= earlier->has_bounds;
                values.has_statistics &= earlier->has_statistics;
            }
            set_estimate(optimizer, plan->output.items[j], values);
        }
    }
    return row_count;
}

static double estimate_without_statistics(Optimizer *optimizer, const Plan *plan,
                                          double row_count) {
    for (int i = 0; i < plan->output.count; i++)
        set_estimate(optimizer, plan->output.items[i],
                     create_unknown_estimate(clamp_row_count(row_count)));
    return row_count;
}

/* A generator of constants, as for grouping sets, gives every row the same values. */
static double estimate_generator(Optimizer *optimizer, const Plan *plan, double row_count) {
    double value_count =
        get_read_columns(optimizer, plan->generate.call).count ? row_count : DEFAULT_EXPANSION;
    for (int i = 0; i < plan->generate.columns.count; i++)
        set_estimate(optimizer, plan->generate.columns.items[i],
                     create_unknown_estimate(value_count));
    return row_count;
}

static double estimate_node(Optimizer *optimizer, const Plan *plan) {
    double input = plan->children.count ? plan_get_input(plan)->estimated_row_count : 0;
    switch (plan->kind) {
    case PLAN_FILTER:
        return input * estimate_selectivity(optimizer, plan->condition);
    case PLAN_GENERATE:
        return estimate_generator(optimizer, plan, input * DEFAULT_EXPANSION);
    case PLAN_JOIN:
        return input * estimate_join(optimizer, plan, input).fanout;
    case PLAN_RANGE:
        return estimate_range(optimizer, plan);
    case PLAN_VALUES:
        return estimate_without_statistics(optimizer, plan, (double)plan->values.count);
    case PLAN_SCAN:
        return estimate_scan(optimizer, plan);
    case PLAN_SHARED_SCAN:
        for (int i = 0; i < plan->output.count; i++)
            set_estimate(optimizer, plan->output.items[i],
                         *get_estimate(optimizer, plan->shared_scan.columns.items[i]));
        return estimate_row_counts(optimizer, plan->shared_scan.query->plan)->estimated_row_count;
    case PLAN_RECURSIVE_SCAN:
        return estimate_without_statistics(
            optimizer, plan, plan_get_input(plan->recursive_scan)->estimated_row_count);
    case PLAN_LIMIT:
        input -= (double)plan->limit.offset;
        return plan->limit.count < 0 ? input : fmin(input, (double)plan->limit.count);
    case PLAN_AGGREGATE:
        return estimate_aggregate(optimizer, plan);
    case PLAN_UNION:
        return estimate_union(optimizer, plan);
    case PLAN_RECURSION:
        return estimate_without_statistics(optimizer, plan, input * DEFAULT_EXPANSION);
    default:
        return input;
    }
}

/* Estimating a filter narrows its columns' estimates, so no node is estimated twice. */
Plan *estimate_row_counts(Optimizer *optimizer, Plan *plan) {
    if (plan->estimated_row_count == 0) {
        rewrite_children(optimizer, plan, estimate_row_counts);
        plan->estimated_row_count = clamp_row_count(estimate_node(optimizer, plan));
    }
    return plan;
}
