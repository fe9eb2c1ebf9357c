/* Variance, skewness, kurtosis, covariance and regression, from central moments. Rows are added by
 * Welford's update and states merged by Chan's and Pébay's formulas, neither of which subtracts
 * large sums. */
#include "binder/bind.h"
#include "functions/aggregate/aggregate.h"

#include <math.h>

typedef enum Statistic {
    POPULATION = 0,
    SAMPLE = 1,
    ROOT = 2,
    SKEWNESS = 4,
    KURTOSIS = 8,
    CORRELATION = 16
} Statistic;

/* The doubles of a state. Variance has the first three; a pair has its second variable in place of
 * the higher moments. */
enum { N, MEAN, M2, M3, M4, Y_MEAN = M3, Y_M2, CO_MOMENT };

static AggregateInput emit_moment_inputs(Ir *, const Expr *call, const Lanes *args, uint64_t) {
    AggregateInput inputs = {.count = call->arg_count};
    for (int i = 0; i < call->arg_count; i++)
        inputs.items[i] = args[i].real;
    return inputs;
}

static LLVMValueRef emit_scaled(Ir *ir, double factor, LLVMValueRef x) {
    return IR(FMul, ir_like_real(ir, x, factor), x);
}

/* Updates a mean and the m2 after it; returns the value's distance from the old mean. */
static LLVMValueRef add_deviation(Ir *ir, LLVMValueRef n, LLVMValueRef *mean, LLVMValueRef x) {
    LLVMValueRef delta = IR(FSub, x, mean[0]);
    LLVMValueRef shift = IR(FDiv, delta, n);
    mean[0] = IR(FAdd, mean[0], shift);
    mean[1] = IR(FAdd, mean[1], IR(FMul, delta, IR(FSub, delta, shift)));
    return delta;
}

static LLVMValueRef add_row(Ir *ir, LLVMValueRef *state, LLVMValueRef x) {
    state[N] = IR(FAdd, state[N], ir_like_real(ir, x, 1));
    return add_deviation(ir, state[N], state + MEAN, x);
}

static void step_variance(Ir *ir, LLVMValueRef *state, const AggregateInput *inputs) {
    add_row(ir, state, inputs->items[0]);
}

/* delta * (delta^(k-1) - shift^(k-1)), given those two powers. */
static LLVMValueRef emit_power_difference(Ir *ir, LLVMValueRef delta, LLVMValueRef delta_power,
                                          LLVMValueRef shift_power) {
    return IR(FMul, delta, IR(FSub, delta_power, shift_power));
}

static void step_shape(Ir *ir, LLVMValueRef *state, const AggregateInput *inputs) {
    LLVMValueRef delta = add_row(ir, state, inputs->items[0]);
    LLVMValueRef shift = IR(FDiv, delta, state[N]);
    LLVMValueRef delta2 = IR(FMul, delta, delta);
    LLVMValueRef shift2 = IR(FMul, shift, shift);
    LLVMValueRef m3 = IR(FSub, state[M3], IR(FMul, emit_scaled(ir, 3, shift), state[M2]));
    state[M3] = IR(FAdd, m3, emit_power_difference(ir, delta, delta2, shift2));
    LLVMValueRef m4 = IR(FSub, state[M4], IR(FMul, emit_scaled(ir, 4, shift), state[M3]));
    m4 = IR(FSub, m4, IR(FMul, emit_scaled(ir, 6, shift2), state[M2]));
    LLVMValueRef delta3 = IR(FMul, delta, delta2);
    state[M4] = IR(FAdd, m4, emit_power_difference(ir, delta, delta3, IR(FMul, shift, shift2)));
}

static void step_pair(Ir *ir, LLVMValueRef *state, const AggregateInput *inputs) {
    LLVMValueRef x_delta = add_row(ir, state, inputs->items[0]);
    add_deviation(ir, state[N], state + Y_MEAN, inputs->items[1]);
    LLVMValueRef y_left = IR(FSub, inputs->items[1], state[Y_MEAN]);
    state[CO_MOMENT] = IR(FAdd, state[CO_MOMENT], IR(FMul, x_delta, y_left));
}

/* The same updates in C, for states that are not in registers. */

static double update_deviation(double n, double *mean, double x) {
    double delta = x - mean[0];
    double shift = delta / n;
    mean[0] += shift;
    mean[1] += delta * (delta - shift);
    return delta;
}

static void update_moments(const Accumulation *self, void *state, const Value *args) {
    double *moments = state;
    double delta = update_deviation(++moments[N], moments + MEAN, args[0].real);
    if (self->words <= M3)
        return;
    double shift = delta / moments[N];
    double delta2 = delta * delta, shift2 = shift * shift;
    moments[M3] = moments[M3] - 3 * shift * moments[M2] + delta * (delta2 - shift2);
    moments[M4] = moments[M4] - 4 * shift * moments[M3] - 6 * shift2 * moments[M2] +
                  delta * (delta * delta2 - shift * shift2);
}

static void update_pair(const Accumulation *, void *state, const Value *args) {
    double *moments = state;
    double x_delta = update_deviation(++moments[N], moments + MEAN, args[0].real);
    update_deviation(moments[N], moments + Y_MEAN, args[1].real);
    moments[CO_MOMENT] += x_delta * (args[1].real - moments[Y_MEAN]);
}

/* Completes a merge in which one side is empty. */
static bool merge_trivially(const Accumulation *self, double *state, const double *other) {
    bool is_trivial = state[N] == 0 || other[N] == 0;
    if (state[N] == 0)
        memcpy(state, other, 8 * (size_t)self->words);
    return is_trivial;
}

static double merge_deviations(double *mean, const double *other, double n, double other_n) {
    double delta = other[0] - mean[0];
    double shift = delta / (n + other_n);
    mean[0] += shift * other_n;
    mean[1] += other[1] + delta * shift * n * other_n;
    return delta;
}

static void merge_moments(const Accumulation *self, void *state, void *other) {
    double *a = state;
    const double *b = other;
    if (merge_trivially(self, a, b))
        return;
    double m = a[N];
    double n = b[N];
    double m2 = a[M2];
    double delta = merge_deviations(a + MEAN, b + MEAN, m, n);
    double shift = delta / (m + n);
    a[N] += n;
    if (self->words <= M3)
        return;
    a[M4] += b[M4] + shift * shift * shift * delta * m * n * (m * m - m * n + n * n) +
             6 * shift * shift * (m * m * b[M2] + n * n * m2) + 4 * shift * (m * b[M3] - n * a[M3]);
    a[M3] += b[M3] + shift * shift * delta * m * n * (m - n) + 3 * shift * (m * b[M2] - n * m2);
}

static void merge_pair(const Accumulation *self, void *state, void *other) {
    double *a = state;
    const double *b = other;
    if (merge_trivially(self, a, b))
        return;
    double x_delta = merge_deviations(a + MEAN, b + MEAN, a[N], b[N]);
    double y_delta = merge_deviations(a + Y_MEAN, b + Y_MEAN, a[N], b[N]);
    a[CO_MOMENT] += b[CO_MOMENT] + x_delta * y_delta / (a[N] + b[N]) * a[N] * b[N];
    a[N] += b[N];
}

static Value divide_by_freedom(const Accumulation *self, double moment, double n) {
    int statistic = self->call->function->variant;
    double degrees_of_freedom = n - (statistic & SAMPLE);
    if (degrees_of_freedom <= 0)
        return value_null();
    return value_real(statistic & ROOT ? sqrt(moment / degrees_of_freedom)
                                       : moment / degrees_of_freedom);
}

static Value finish_variance(const Accumulation *self, const void *state, int64_t) {
    const double *moments = state;
    return divide_by_freedom(self, moments[M2], moments[N]);
}

static Value finish_shape(const Accumulation *self, const void *state, int64_t) {
    const double *moments = state;
    double m2 = moments[M2];
    if (m2 == 0)
        return value_null();
    return value_real(self->call->function->variant == SKEWNESS
                          ? sqrt(moments[N]) * moments[M3] / sqrt(m2 * m2 * m2)
                          : moments[N] * moments[M4] / (m2 * m2) - 3);
}

static Value finish_pair(const Accumulation *self, const void *state, int64_t) {
    const double *moments = state;
    if (self->call->function->variant != CORRELATION)
        return divide_by_freedom(self, moments[CO_MOMENT], moments[N]);
    double spread = sqrt(moments[M2] * moments[Y_M2]);
    if (moments[N] > 1 && spread == 0 && self->call->mode == MODE_ANSI)
        context_fail(self->cx, self->call->position, "DIVIDE_BY_ZERO",
                     "corr is not defined when an argument never varies.");
    return moments[N] <= 1 || spread == 0 ? value_null() : value_real(moments[CO_MOMENT] / spread);
}

typedef enum Regression { SLOPE, INTERCEPT, R_SQUARED, SUM_XX, SUM_XY } Regression;

/* The independent variable is the first of the pair. */
static Value finish_regression(const Accumulation *self, const void *state, int64_t) {
    const double *moments = state;
    Regression statistic = (Regression)self->call->function->variant;
    if (moments[N] == 0 || (statistic < SUM_XX && moments[M2] == 0))
        return value_null();
    double slope = moments[CO_MOMENT] / moments[M2];
    double correlation = moments[CO_MOMENT] / sqrt(moments[M2] * moments[Y_M2]);
    const double results[] = {[SLOPE] = slope,
                              [INTERCEPT] = moments[Y_MEAN] - slope * moments[MEAN],
                              [R_SQUARED] = moments[Y_M2] == 0 ? 1 : correlation * correlation,
                              [SUM_XX] = moments[M2],
                              [SUM_XY] = moments[CO_MOMENT]};
    return value_real(results[statistic]);
}

static const Aggregate variance = {.words = M2 + 1,
                                   .inputs = emit_moment_inputs,
                                   .step = step_variance,
                                   .update = update_moments,
                                   .merge = merge_moments,
                                   .finish = finish_variance};
static const Aggregate shape = {.words = M4 + 1,
                                .inputs = emit_moment_inputs,
                                .step = step_shape,
                                .update = update_moments,
                                .merge = merge_moments,
                                .finish = finish_shape};
static const Aggregate pair = {.words = CO_MOMENT + 1,
                               .inputs = emit_moment_inputs,
                               .step = step_pair,
                               .update = update_pair,
                               .merge = merge_pair,
                               .finish = finish_pair};

static const Aggregate regression = {.words = CO_MOMENT + 1,
                                     .inputs = emit_moment_inputs,
                                     .step = step_pair,
                                     .update = update_pair,
                                     .merge = merge_pair,
                                     .finish = finish_regression};

/* SQL names the dependent variable first. */
static Expr *bind_swapped(Binder *, Expr *call) {
    Expr *dependent = call->args[0];
    call->args[0] = call->args[1];
    call->args[1] = dependent;
    return call;
}

#define REGRESSION(statistic)                                                                      \
    OF_TWO, .bind = bind_swapped, .aggregate = &regression, .variant = (statistic)
#define OF_ONE "double -> double"
#define OF_TWO "double, double -> double"

const Function moment_functions[] = {
    {"var_samp", OF_ONE, .aggregate = &variance, .variant = SAMPLE,
     .summary = "The variance of a sample.", .example = "SELECT var_samp(id) FROM range(2)"},
    {"variance", .alias_of = "var_samp"},
    {"var_pop", OF_ONE, .aggregate = &variance, .variant = POPULATION,
     .summary = "The variance of a whole population.",
     .example = "SELECT var_pop(id) FROM range(2)"},
    {"stddev_samp", OF_ONE, .aggregate = &variance, .variant = SAMPLE | ROOT,
     .summary = "The standard deviation of a sample.",
     .example = "SELECT stddev_samp(id) FROM range(3)"},
    {"stddev", .alias_of = "stddev_samp"},
    {"std", .alias_of = "stddev_samp"},
    {"stddev_pop", OF_ONE, .aggregate = &variance, .variant = POPULATION | ROOT,
     .summary = "The standard deviation of a whole population.",
     .example = "SELECT stddev_pop(id) FROM range(2)"},
    {"skewness", OF_ONE, .aggregate = &shape, .variant = SKEWNESS,
     .summary = "How lopsided the values are about their mean.",
     .example = "SELECT round(skewness(id * id), 3) FROM range(5)"},
    {"kurtosis", OF_ONE, .aggregate = &shape, .variant = KURTOSIS,
     .summary = "How much heavier the values' tails are than a normal distribution's.",
     .example = "SELECT round(kurtosis(id), 3) FROM range(5)"},
    {"covar_samp", OF_TWO, .aggregate = &pair, .variant = SAMPLE,
     .summary = "The covariance of a sample of pairs.",
     .example = "SELECT covar_samp(id, -id) FROM range(2)"},
    {"covar_pop", OF_TWO, .aggregate = &pair, .variant = POPULATION,
     .summary = "The covariance of a whole population of pairs.",
     .example = "SELECT covar_pop(id, -id) FROM range(2)"},
    {"corr", OF_TWO, .aggregate = &pair, .variant = CORRELATION,
     .summary = "Pearson's correlation coefficient.",
     .example = "SELECT round(corr(id, id * id), 3) FROM range(5)"},
    {"regr_slope", REGRESSION(SLOPE),
     .summary = "The slope of the least-squares line through the pairs (y, x).",
     .example = "SELECT regr_slope(2 * id + 1, id) FROM range(3)"},
    {"regr_intercept", REGRESSION(INTERCEPT),
     .summary = "The value of the least-squares line through the pairs (y, x) where x is 0.",
     .example = "SELECT regr_intercept(2 * id + 1, id) FROM range(3)"},
    {"regr_r2", REGRESSION(R_SQUARED),
     .summary = "The coefficient of determination of the pairs (y, x).",
     .example = "SELECT regr_r2(2 * id + 1, id) FROM range(3)"},
    {"regr_sxx", REGRESSION(SUM_XX),
     .summary = "The sum of the squared deviations of x, over the pairs (y, x).",
     .example = "SELECT regr_sxx(2 * id + 1, id) FROM range(3)"},
    {"regr_syy", OF_TWO, .aggregate = &regression, .variant = SUM_XX,
     .summary = "The sum of the squared deviations of y, over the pairs (y, x).",
     .example = "SELECT regr_syy(2 * id + 1, id) FROM range(3)"},
    {"regr_sxy", OF_TWO, .aggregate = &regression, .variant = SUM_XY,
     .summary = "The sum of the products of the deviations, over the pairs (y, x).",
     .example = "SELECT regr_sxy(2 * id + 1, id) FROM range(3)"},
    {"regr_count", "numeric, numeric -> bigint", .expansion = "count(:1, :2)",
     .summary = "The number of pairs (y, x) in which neither is NULL.",
     .example = "SELECT regr_count(2 * id + 1, id) FROM range(3)"},
    {"regr_avgx", "numeric, numeric -> ?", .expansion = "avg(if(:1 IS NULL, NULL, :2))",
     .summary = "The mean of x, over the pairs (y, x) in which neither is NULL.",
     .example = "SELECT regr_avgx(2 * id + 1, id) FROM range(3)"},
    {"regr_avgy", "numeric, numeric -> ?",
     .expansion = "avg(if(:1 IS NULL OR :2 IS NULL, NULL, :1))",
     .summary = "The mean of y, over the pairs (y, x) in which neither is NULL.",
     .example = "SELECT regr_avgy(2 * id + 1, id) FROM range(3)"},
    {},
};
