/* approx_count_distinct: HyperLogLog++ (Heule, Nunkesser and Hall, EDBT 2013) with dense registers,
 * over Spark's xxhash64, so that the estimate is Spark's. The call's option is the precision: the
 * number of hash bits that choose a register. */
#include "binder/bind.h"
#include "functions/aggregate/aggregate.h"
#include "functions/aggregate/hyperloglog_bias.h"
#include "value/hash.h"

#include <math.h>

enum { MAX_PRECISION = 24, NEIGHBOR_COUNT = 6 };

/* A register is the most leading zeros, plus one, among the remaining bits of its hashes. */
typedef struct Sketch {
    uint8_t *registers; /* NULL until the first value */
} Sketch;

static void update_sketch(const Accumulation *self, void *state, const Value *args) {
    Sketch *sketch = state;
    int precision = (int)self->call->option;
    if (!sketch->registers)
        sketch->registers = NEW_ARRAY(self->cx, uint8_t, 1 << precision);
    uint64_t hash = args[0].words[0];
    uint8_t *target = &sketch->registers[hash >> (64 - precision)];
    int rank = __builtin_clzll(hash << precision | UINT64_C(1) << (precision - 1)) + 1;
    *target = (uint8_t)max64(*target, rank);
}

static void merge_sketches(const Accumulation *self, void *state, void *other) {
    Sketch *sketch = state;
    uint8_t *merged = ((Sketch *)other)->registers;
    if (merged && !sketch->registers)
        sketch->registers = context_copy(self->cx, merged, (size_t)1 << self->call->option);
    else if (merged)
        for (int i = 0; i < 1 << self->call->option; i++)
            sketch->registers[i] = (uint8_t)max64(sketch->registers[i], merged[i]);
}

static void visit_sketch(const Accumulation *self, void *state, StateCodec *codec) {
    Sketch *sketch = state;
    if (sketch->registers)
        CODEC_VISIT(codec, sketch->registers, 1 << self->call->option);
}

/* The mean bias of the nearest raw estimates. The tables are not quite sorted, so the result
 * depends on the exact steps of the binary search. */
static double estimate_bias(const BiasTable *table, double estimate) {
    const double *estimates = table->estimates;
    int low = 0;
    for (int high = table->count - 1; low <= high;) {
        int middle = (low + high) / 2;
        if (estimates[middle] < estimate)
            low = middle + 1;
        else
            high = middle - 1;
    }
    int start = (int)max64(low - NEIGHBOR_COUNT + 1, 0);
    int end = (int)min64(start + NEIGHBOR_COUNT, table->count);
    for (;
         end < table->count && fabs(estimate - estimates[end]) < fabs(estimate - estimates[start]);
         end++)
        start++;
    double total = 0;
    for (int i = start; i < end; i++)
        total += table->biases[i];
    return total / (end - start);
}

static Value finish_sketch(const Accumulation *self, const void *state, int64_t) {
    static const double small_alphas[] = {[4] = 0.673, [5] = 0.697, [6] = 0.709};
    const Sketch *sketch = state;
    if (!sketch->registers)
        return value_integer(0);
    int precision = (int)self->call->option;
    double size = 1 << precision, harmonic_sum = 0, zero_count = 0;
    for (int i = 0; i < 1 << precision; i++) {
        harmonic_sum += 1 / (double)(UINT64_C(1) << sketch->registers[i]);
        zero_count += sketch->registers[i] == 0;
    }
    double alpha =
        precision < COUNT_OF(small_alphas) ? small_alphas[precision] : 0.7213 / (1 + 1.079 / size);
    double estimate = alpha * size * size / harmonic_sum;
    const BiasTable *table = precision <= MAX_BIAS_PRECISION
                                 ? &hyperloglog_bias_tables[precision - MIN_BIAS_PRECISION]
                                 : nullptr;
    if (zero_count > 0) {
        double linear_count = size * log(size / zero_count);
        if (estimate <= 2.5 * size || (table && linear_count <= table->linear_counting_threshold))
            return value_integer(llround(linear_count));
    }
    if (table && estimate < 5 * size)
        estimate -= estimate_bias(table, estimate);
    return value_integer(llround(estimate));
}

static const Aggregate hyperloglog = {.words = sizeof(Sketch) / 8,
                                      .update = update_sketch,
                                      .merge = merge_sketches,
                                      .visit_memory = visit_sketch,
                                      .finish = finish_sketch,
                                      .has_copyable_state = true,
                                      .ignores_repeats = true};

static Value hash_with_maps(Call *call, const Value *args) {
    return value_integer((int64_t)value_xxhash64(call_arg_type(call, 0), args[0], SPARK_HASH_SEED));
}

/* The function xxhash64 runs in generated code, but refuses maps. */
static Expr *bind_hash(Binder *binder, Expr *value) {
    static const Function overload = {"xxhash64", .kernel = hash_with_maps, .never_null = true};
    if (!type_contains(value->type, WS_MAP))
        return BIND_SQL(binder, "if(:1 IS NULL, NULL, xxhash64(:1))", value);
    return bind_overload(
        binder,
        &(Expr){.function = &overload, .type = TYPE(BIGINT), .args = &value, .arg_count = 1});
}

static Expr *bind_sketch(Binder *binder, Expr *call) {
    Expr *error = call->args[1];
    if (!error->is_constant || (error->type->kind != WS_DOUBLE && error->type->kind != WS_DECIMAL))
        bind_wrong_type(binder, call, 1, "a constant double or decimal");
    Value deviation = bind_constant(binder, call, bind_cast(binder, error, TYPE(DOUBLE)));
    double precision = deviation.is_null ? 0 : ceil(2 * log(1.106 / deviation.real) / log(2));
    if (!(precision >= MIN_BIAS_PRECISION && precision <= MAX_PRECISION))
        bind_fail(binder, call, "FAILED_FUNCTION_CALL",
                  "The relative error of approx_count_distinct must be from 0.0003 to 0.39.");
    call->option = (int64_t)precision;
    call->args[0] = bind_hash(binder, call->args[0]);
    call->arg_count = 1;
    return call;
}

const Function hyperloglog_functions[] = {
    {"approx_count_distinct", "any, any = 0.05D -> bigint", .bind = bind_sketch,
     .aggregate = &hyperloglog,
     .summary = "An estimate of the number of distinct values, with this relative standard error.",
     .example = "SELECT approx_count_distinct(id % 1000) FROM range(5000)"},
    {},
};
