/* count_min_sketch: the sketch of Cormode and Muthukrishnan (2005), in Spark's binary format.
 *
 * The sketch is a table of `depth` rows of `width` counters. Each value increments one counter in
 * each row, chosen by that row's hash function. A bound call has the arguments (value, depth,
 * width, seed), of which the last three are literals. */
#include "binder/bind.h"
#include "functions/aggregate/aggregate.h"
#include "functions/aggregate/java_random.h"
#include "value/hash.h"

#include <math.h>
#include <stdlib.h>

enum { ARG_VALUE, ARG_DEPTH, ARG_WIDTH, ARG_SEED };
enum { FORMAT_VERSION = 1, HEADER_SIZE = 20 };

typedef struct Sketch {
    int64_t value_count;
    uint64_t *words; /* each row's multiplier, and then the counters; NULL until the first value */
} Sketch;

static int64_t get_parameter(const Expr *call, int index) {
    return call->args[index]->literal.integer;
}

static int64_t count_words(const Expr *call) {
    return get_parameter(call, ARG_DEPTH) * (1 + get_parameter(call, ARG_WIDTH));
}

/* A multiplier is Java's nextInt(INT32_MAX). */
static uint64_t *create_words(Context *cx, const Expr *call) {
    uint64_t *words = NEW_ARRAY(cx, uint64_t, count_words(call));
    uint64_t random_state = java_random_seed((int32_t)get_parameter(call, ARG_SEED));
    for (int64_t row = 0; row < get_parameter(call, ARG_DEPTH); row++)
        do
            words[row] = java_random_next_bits(&random_state, 31);
        while (words[row] == INT32_MAX);
    return words;
}

static int64_t hash_integer(int64_t value, uint64_t multiplier) {
    uint64_t product = multiplier * (uint64_t)value;
    return (int64_t)((product + (product >> 32)) & INT32_MAX);
}

static void update_sketch(const Accumulation *self, void *state, const Value *args) {
    Sketch *sketch = state;
    const Expr *call = self->call;
    if (sketch->value_count++ == 0)
        sketch->words = create_words(self->cx, call);
    const ws_type *type = call->args[ARG_VALUE]->type;
    bool is_text = type_is_text(type);
    uint32_t text_hash = is_text ? value_murmur3(type, args[ARG_VALUE], 0) : 0;
    uint32_t text_step = is_text ? value_murmur3(type, args[ARG_VALUE], text_hash) : 0;
    int64_t depth = get_parameter(call, ARG_DEPTH), width = get_parameter(call, ARG_WIDTH);
    for (int64_t row = 0; row < depth; row++, text_hash += text_step) {
        int64_t hash = is_text ? llabs((int32_t)text_hash)
                               : hash_integer(args[ARG_VALUE].integer, sketch->words[row]);
        sketch->words[depth + row * width + (uint32_t)hash % (uint32_t)width]++;
    }
}

static void merge_sketches(const Accumulation *self, void *state, void *other) {
    Sketch *sketch = state;
    const Sketch *merged = other;
    sketch->value_count += merged->value_count;
    if (!sketch->words)
        sketch->words = merged->words;
    else if (merged->words)
        for (int64_t i = get_parameter(self->call, ARG_DEPTH); i < count_words(self->call); i++)
            sketch->words[i] += merged->words[i];
}

static void visit_sketch(const Accumulation *self, void *state, StateCodec *codec) {
    Sketch *sketch = state;
    if (sketch->words)
        CODEC_VISIT(codec, sketch->words, 8 * count_words(self->call));
}

static uint8_t *put_big_endian(uint8_t *out, uint64_t number, int size) {
    while (size-- > 0)
        *out++ = (uint8_t)(number >> 8 * size);
    return out;
}

static Value serialize_sketch(Context *cx, const Expr *call, Sketch sketch) {
    uint8_t *start = context_alloc(cx, (size_t)(HEADER_SIZE + 8 * count_words(call)));
    uint8_t *end = put_big_endian(start, FORMAT_VERSION, 4);
    end = put_big_endian(end, (uint64_t)sketch.value_count, 8);
    end = put_big_endian(end, (uint64_t)get_parameter(call, ARG_DEPTH), 4);
    end = put_big_endian(end, (uint64_t)get_parameter(call, ARG_WIDTH), 4);
    for (int64_t i = 0; i < count_words(call); i++)
        end = put_big_endian(end, sketch.words[i], 8);
    return value_bytes((Bytes){start, end - start});
}

static Value finish_sketch(const Accumulation *self, const void *state, int64_t) {
    const Sketch *sketch = state;
    return sketch->words ? serialize_sketch(self->cx, self->call, *sketch) : value_null();
}

static const Aggregate count_min = {.words = sizeof(Sketch) / 8,
                                    .update = update_sketch,
                                    .merge = merge_sketches,
                                    .visit_memory = visit_sketch,
                                    .finish = finish_sketch};

static Value evaluate_parameter(Binder *binder, const Expr *call, int index) {
    Value value = bind_constant(binder, call, call->args[index]);
    if (value.is_null)
        bind_fail(binder, call, "DATATYPE_MISMATCH.UNEXPECTED_NULL",
                  "Argument %d of count_min_sketch must not be NULL.", index + 1);
    return value;
}

static void check_argument_types(Binder *binder, Expr *call) {
    const ws_type *value_type = call->args[ARG_VALUE]->type;
    if (value_type->kind == WS_VOID)
        bind_argument_as(binder, call, ARG_VALUE, TYPE(INT));
    else if (!type_is_integral(value_type) && !type_is_text(value_type))
        bind_wrong_type(binder, call, ARG_VALUE, "an integer, a string or a binary value");
    bind_require_type(binder, call, ARG_DEPTH, TYPE(DOUBLE));
    bind_require_type(binder, call, ARG_WIDTH, TYPE(DOUBLE));
    if (call->args[ARG_SEED]->type->kind != WS_BIGINT)
        bind_require_type(binder, call, ARG_SEED, TYPE(INT));
}

/* The aggregate is NULL without values, for which the function's result is the empty sketch. */
static Expr *bind_sketch(Binder *binder, Expr *call) {
    Context *cx = bind_context(binder);
    check_argument_types(binder, call);
    double epsilon = evaluate_parameter(binder, call, 1).real;
    double confidence = evaluate_parameter(binder, call, 2).real;
    Value seed = evaluate_parameter(binder, call, ARG_SEED);
    double depth = ceil(-log1p(-confidence) / log(2)), width = ceil(2 / epsilon);
    if (!(depth >= 1 && width >= 1 && HEADER_SIZE + 8 * depth * (1 + width) <= MAX_VALUE_SIZE))
        bind_fail(binder, call, "DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE",
                  "count_min_sketch needs a positive epsilon and a confidence between 0 and 1 that "
                  "give a sketch of at most %lld bytes, but got %g and %g.",
                  (long long)MAX_VALUE_SIZE, epsilon, confidence);
    call->args[ARG_DEPTH] = bind_literal(binder, TYPE(BIGINT), value_integer((int64_t)depth));
    call->args[ARG_WIDTH] = bind_literal(binder, TYPE(BIGINT), value_integer((int64_t)width));
    call->args[ARG_SEED] = bind_literal(binder, TYPE(BIGINT), seed);
    Value empty = serialize_sketch(cx, call, (Sketch){.words = create_words(cx, call)});
    return BIND_CALL(binder, "coalesce", bind_overload(binder, call),
                     bind_literal(binder, TYPE(BINARY), empty));
}

const Function count_min_functions[] = {
    {"count_min_sketch", "any, any, any, any -> binary", .bind = bind_sketch,
     .aggregate = &count_min,
     .summary = "A count-min sketch of integers, strings or binaries, in Spark's binary format, "
                "given a relative error, a confidence and a seed.",
     .example = "SELECT length(count_min_sketch(id, 0.1D, 0.9D, 1)) FROM range(5)"},
    {},
};
