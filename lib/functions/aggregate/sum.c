/* Counts, sums and averages. Integers and decimals are summed exactly, in as many words as their
 * bounds need, so that only a total that does not fit is an error, in whatever order rows come. */
#include "binder/bind.h"
#include "functions/aggregate/aggregate.h"
#include "functions/decimal/types.h"
#include "value/decimal.h"
#include "value/time_types.h"

static AggregateInput emit_count_inputs(Ir *ir, const Expr *, const Lanes *, uint64_t) {
    return (AggregateInput){{ir_splat(ir, ir_i64(ir, 1))}, 1, 1};
}

static bool has_one_word_total(Lanes value, uint64_t max_rows) {
    int64_t limit = (int64_t)(INT64_MAX / (max_rows ? max_rows : 1));
    return !value.high.lanes && int_within(value.integer, -limit, limit);
}

static AggregateInput emit_exact_inputs(Ir *ir, const Expr *, const Lanes *args,
                                        uint64_t max_rows) {
    AggregateInput inputs = {.items = {int_lanes(ir, args[0].integer, ir->i64)}};
    inputs.count = inputs.words = args[0].high.lanes                      ? 3
                                  : has_one_word_total(args[0], max_rows) ? 1
                                                                          : 2;
    if (inputs.count == 1)
        return inputs;
    Int high = lanes_high_word(ir, args[0]);
    inputs.items[1] = int_lanes(ir, high, ir->i64);
    inputs.items[2] = int_lanes(ir, int_shift_right(ir, high, 63), ir->i64);
    return inputs;
}

static void add_words(Ir *ir, LLVMValueRef *state, const AggregateInput *inputs) {
    LLVMValueRef carry = nullptr;
    for (int i = 0; i < inputs->count; i++) {
        LLVMValueRef partial = IR(Add, state[i], inputs->items[i]);
        LLVMValueRef wrapped = IR(ICmp, LLVMIntULT, partial, state[i]);
        state[i] = carry ? IR(Add, partial, carry) : partial;
        if (carry)
            wrapped = IR(Or, wrapped, IR(ICmp, LLVMIntULT, state[i], partial));
        carry = ir_resize(ir, wrapped, ir->i64, false);
    }
}

static void merge_words(const Accumulation *self, void *state, void *other) {
    uint64_t *sum = state;
    UInt128 carry = 0;
    for (int i = 0; i < self->words; i++, carry >>= 64) {
        carry += (UInt128)sum[i] + ((const uint64_t *)other)[i];
        sum[i] = (uint64_t)carry;
    }
}

static void update_exact(const Accumulation *self, void *state, const Value *args) {
    uint64_t words[] = {args->words[0], args->words[1], args->decimal < 0 ? UINT64_MAX : 0};
    merge_words(self, state, words);
}

static void update_count(const Accumulation *, void *state, const Value *) {
    ++*(int64_t *)state;
}

static ResultWord describe_count(const Expr *, const Lanes *, int64_t max_rows) {
    return (ResultWord){.is_known = true, .has_bounds = true, .max = max_rows};
}

static Value finish_count(const Accumulation *, const void *state, int64_t) {
    return value_integer(*(const int64_t *)state);
}

const Aggregate count_aggregate = {.words = 1,
                                   .inputs = emit_count_inputs,
                                   .step = add_words,
                                   .fold = FOLD_SUM,
                                   .update = update_count,
                                   .merge = merge_words,
                                   .finish = finish_count,
                                   .describe_result = describe_count};

/* False if the total needs more than 128 bits. */
static bool read_total(const Accumulation *self, const int64_t *words, Int128 *total) {
    *total = words[0];
    if (self->words > 1)
        memcpy(total, words, sizeof *total);
    return self->words < 3 || words[2] == words[1] >> 63;
}

static const ws_type *get_sum_type(Context *cx, const ws_type *type) {
    if (type->kind == WS_DECIMAL)
        return decimal_type_bounded(cx, type->precision + 10, type->scale);
    return type_is_integral(type) ? TYPE(BIGINT) : type;
}

static bool total_fits(const ws_type *summed, Int128 total) {
    if (summed->kind == WS_DECIMAL)
        return decimal_fits(total, (int)min64(summed->precision + 10, WS_MAX_PRECISION));
    return summed->kind == WS_YEAR_MONTH ? total == (int32_t)total : total == (int64_t)total;
}

static ResultWord describe_sum(const Expr *call, const Lanes *args, int64_t max_rows) {
    if (!has_one_word_total(args[0], (uint64_t)max_rows) ||
        args[0].integer.min > args[0].integer.max)
        return (ResultWord){};
    ResultWord total = {.is_known = true,
                        .has_bounds = true,
                        .min = min64(args[0].integer.min, 0) * max_rows,
                        .max = max64(args[0].integer.max, 0) * max_rows};
    const ws_type *summed = call->args[0]->type;
    return total_fits(summed, total.min) && total_fits(summed, total.max) ? total : (ResultWord){};
}

/* Intervals overflow in legacy mode too. */
static Value handle_overflow(const Accumulation *self, const char *error_class) {
    const Expr *call = self->call;
    bool is_interval = !type_is_numeric(call->type);
    if (call->mode == MODE_TRY || (call->mode == MODE_LEGACY && !is_interval))
        return value_null();
    context_fail(self->cx, call->position,
                 is_interval ? "INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION" : error_class,
                 "The %s does not fit its type. Use try_%s to get NULL instead.",
                 call->function->name, call->function->name);
}

static Value finish_sum(const Accumulation *self, const void *state, int64_t) {
    const ws_type *summed = self->call->args[0]->type;
    Int128 total;
    if (read_total(self, state, &total) && total_fits(summed, total))
        return value_decimal(total);
    if (type_is_integral(summed) && self->call->mode == MODE_LEGACY)
        return value_integer((int64_t)total);
    return handle_overflow(self, "ARITHMETIC_OVERFLOW");
}

/* Spark averages decimals of up to 11 digits as doubles, which shows at ties. */
static bool average_decimal(const ws_type *summed, const ws_type *type, Int128 total, int64_t rows,
                            Int128 *average) {
    enum { MAX_DOUBLE_PRECISION = 15 };
    if (type->precision > MAX_DOUBLE_PRECISION)
        return decimal_divide((Decimal){total, summed->scale}, (Decimal){rows, 0}, type, average);
    double unit = decimal_to_double((Decimal){1, -summed->scale});
    return decimal_rescale(decimal_from_double((double)total / (double)rows / unit), type,
                           ROUND_HALF_UP, average);
}

static Value finish_average(const Accumulation *self, const void *state, int64_t rows) {
    const ws_type *summed = self->call->args[0]->type;
    Int128 total;
    bool fits_128_bits = read_total(self, state, &total);
    if (type_is_integral(summed))
        return value_real((double)total / (double)rows);
    if (!fits_128_bits || !total_fits(summed, total))
        return handle_overflow(self, "ARITHMETIC_OVERFLOW");
    if (summed->kind != WS_DECIMAL)
        return value_integer(
            (int64_t)((2 * total + (total < 0 ? -rows : rows)) / (2 * (Int128)rows)));
    Int128 average;
    return average_decimal(summed, self->call->type, total, rows, &average)
               ? value_decimal(average)
               : handle_overflow(self, "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION");
}

#define EXACT                                                                                      \
    .inputs = emit_exact_inputs, .step = add_words, .fold = FOLD_SUM, .update = update_exact,      \
    .merge = merge_words, .counts_rows = true
static const Aggregate exact_sum = {EXACT, .finish = finish_sum, .describe_result = describe_sum};
static const Aggregate exact_average = {EXACT, .finish = finish_average, .is_average = true};

/* Doubles */

static AggregateInput emit_real_inputs(Ir *, const Expr *, const Lanes *args, uint64_t) {
    return (AggregateInput){{args[0].real}, 1, 1};
}

static void add_real(Ir *ir, LLVMValueRef *state, const AggregateInput *inputs) {
    state[0] = IR(FAdd, state[0], inputs->items[0]);
}

static void update_real(const Accumulation *, void *state, const Value *args) {
    *(double *)state += args->real;
}

static void merge_real(const Accumulation *, void *state, void *other) {
    *(double *)state += *(const double *)other;
}

static Value finish_real_sum(const Accumulation *, const void *state, int64_t) {
    return value_real(*(const double *)state);
}

static Value finish_real_average(const Accumulation *, const void *state, int64_t rows) {
    return value_real(*(const double *)state / (double)rows);
}

#define REAL                                                                                       \
    .words = 1, .inputs = emit_real_inputs, .step = add_real, .fold = FOLD_REAL_SUM,               \
    .update = update_real, .merge = merge_real, .counts_rows = true
static const Aggregate real_sum = {REAL, .finish = finish_real_sum};
static const Aggregate real_average = {REAL, .finish = finish_real_average, .is_average = true};

/* Binding */

static bool is_exact(const ws_type *type) {
    return type_is_integral(type) || type->kind == WS_DECIMAL || type_is_ansi_interval(type);
}

static Expr *bind_exact_sum(Binder *binder, Expr *call) {
    call->type = get_sum_type(bind_context(binder), call->args[0]->type);
    return is_exact(call->args[0]->type) ? call : nullptr;
}

static Expr *bind_exact_average(Binder *binder, Expr *call) {
    const ws_type *type = call->args[0]->type;
    if (!is_exact(type))
        return nullptr;
    if (type->kind == WS_DECIMAL)
        call->type =
            decimal_type_bounded(bind_context(binder), type->precision + 4, type->scale + 4);
    else
        call->type = type_is_integral(type) ? TYPE(DOUBLE) : &simple_types[type->kind];
    return call;
}

/* Spark takes a timestamp here as its seconds, which no other function does. */
static Expr *bind_real(Binder *binder, Expr *call) {
    Expr *arg = call->args[0];
    arg = arg->type->kind == WS_TIMESTAMP ? bind_cast(binder, arg, TYPE(DOUBLE))
                                          : bind_implicit_cast(binder, arg, TYPE(DOUBLE));
    if (!arg)
        bind_fail(binder, call, "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE",
                  "%s takes a number or an interval, not %s.", call->function->name,
                  type_name(bind_context(binder), call->args[0]->type));
    call->args[0] = arg;
    return call;
}

const Function sum_functions[] = {
    {"count", "any... -> bigint", .aggregate = &count_aggregate,
     .summary = "The number of rows in which no argument is NULL; count(*) counts them all.",
     .example = "SELECT count(*), count(nullif(id, 1)), count(DISTINCT id % 2) FROM range(5)"},
    {"count_if", "boolean -> bigint", .expansion = "count(if(:1, true, NULL))",
     .summary = "The number of rows in which the condition is true.",
     .example = "SELECT count_if(id > 2) FROM range(5)"},
    {"sum", "any -> ?", .bind = bind_exact_sum, .aggregate = &exact_sum,
     .summary = "The total of numbers or intervals.", .example = "SELECT sum(id) FROM range(5)"},
    {"sum", "any -> double", .bind = bind_real, .aggregate = &real_sum},
    {"try_sum", .alias_of = "sum", .is_try = true,
     .summary = "As sum, but NULL when the total does not fit.",
     .example = "SELECT try_sum(9223372036854775807 - id) FROM range(5)"},
    {"avg", "any -> ?", .bind = bind_exact_average, .aggregate = &exact_average,
     .summary = "The mean of numbers or intervals.", .example = "SELECT avg(id) FROM range(4)"},
    {"avg", "any -> double", .bind = bind_real, .aggregate = &real_average},
    {"mean", .alias_of = "avg"},
    {"try_avg", .alias_of = "avg", .is_try = true,
     .summary = "As avg, but NULL when the total or the mean does not fit.",
     .example = "SELECT try_avg(id) FROM range(4)"},
    {},
};
