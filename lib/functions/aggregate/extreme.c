/* Minima, maxima and bitwise folds of one word. Each value is first flipped so that the empty
 * state, zero, is the fold's identity. */
#include "binder/bind.h"
#include "functions/aggregate/aggregate.h"
#include "functions/real.h"
#include "ir/stage/properties.h"

#include <math.h>

typedef enum Flip { FLIP_NONE, FLIP_FOR_MAX, FLIP_FOR_MIN, FLIP_ALL } Flip;

static int64_t get_flipped_bits(const Expr *call) {
    static const int64_t bits[] = {0, INT64_MIN, INT64_MAX, -1};
    return bits[call->function->variant];
}

/* An integer in the order of the doubles, with one NaN above them all. */
static LLVMValueRef emit_ordered_bits(Ir *ir, LLVMValueRef bits) {
    LLVMValueRef real = ir_bitcast(ir, bits, ir->f64);
    LLVMValueRef is_nan = real_is_nan(ir, real);
    bits = IR(Select, is_nan, ir_bitcast(ir, ir_like_real(ir, real, NAN), ir->i64), bits);
    LLVMValueRef sign = IR(AShr, bits, ir_like(ir, bits, 63));
    return IR(Xor, bits, IR(And, sign, ir_like(ir, bits, INT64_MAX)));
}

static AggregateInput emit_flipped_inputs(Ir *ir, const Expr *call, const Lanes *args, uint64_t) {
    LLVMValueRef words[2];
    lanes_to_words(ir, args[0], words);
    LLVMValueRef word = type_is_real(call->type) ? emit_ordered_bits(ir, words[0]) : words[0];
    return (AggregateInput){{IR(Xor, word, ir_like(ir, word, get_flipped_bits(call)))}, 1, 1};
}

static Value finish_flipped(const Accumulation *self, const void *state, int64_t) {
    int64_t word = *(const int64_t *)state ^ get_flipped_bits(self->call);
    return value_integer(type_is_real(self->call->type) && word < 0 ? word ^ INT64_MAX : word);
}

static ResultWord describe_bits(const Expr *call, const Lanes *, int64_t) {
    return (ResultWord){!type_is_real(call->type), get_flipped_bits(call)};
}

static ResultWord describe_extreme(const Expr *call, const Lanes *args, int64_t) {
    ColumnProperties values = lanes_get_properties(args[0]);
    return (ResultWord){!type_is_real(call->type), get_flipped_bits(call), values.has_bounds,
                        values.min, values.max};
}

static void step_max(Ir *ir, LLVMValueRef *state, const AggregateInput *inputs) {
    state[0] = IR_INTRINSIC(ir, "llvm.umax", state[0], inputs->items[0]);
}

static void step_or(Ir *ir, LLVMValueRef *state, const AggregateInput *inputs) {
    state[0] = IR(Or, state[0], inputs->items[0]);
}

static void step_xor(Ir *ir, LLVMValueRef *state, const AggregateInput *inputs) {
    state[0] = IR(Xor, state[0], inputs->items[0]);
}

static void merge_max(const Accumulation *, void *state, void *other) {
    if (*(const uint64_t *)other > *(uint64_t *)state)
        *(uint64_t *)state = *(const uint64_t *)other;
}

static void merge_or(const Accumulation *, void *state, void *other) {
    *(uint64_t *)state |= *(const uint64_t *)other;
}

static void merge_xor(const Accumulation *, void *state, void *other) {
    *(uint64_t *)state ^= *(const uint64_t *)other;
}

static void update_max(const Accumulation *self, void *state, const Value *args) {
    int64_t word = args->integer;
    if (type_is_real(self->call->type))
        word = isnan(args->real) ? value_real(NAN).integer : word ^ (word >> 63 & INT64_MAX);
    merge_max(self, state, &(int64_t){word ^ get_flipped_bits(self->call)});
}

static void update_or(const Accumulation *self, void *state, const Value *args) {
    *(int64_t *)state |= args->integer ^ get_flipped_bits(self->call);
}

static void update_xor(const Accumulation *, void *state, const Value *args) {
    *(uint64_t *)state ^= args->words[0];
}

#define FLIPPED                                                                                    \
    .words = 1, .inputs = emit_flipped_inputs, .finish = finish_flipped, .counts_rows = true
static const Aggregate greatest = {FLIPPED,
                                   .step = step_max,
                                   .fold = FOLD_MAX,
                                   .update = update_max,
                                   .describe_result = describe_extreme,
                                   .merge = merge_max,
                                   .ignores_repeats = true};
static const Aggregate any_bits = {FLIPPED,
                                   .step = step_or,
                                   .fold = FOLD_OR,
                                   .update = update_or,
                                   .describe_result = describe_bits,
                                   .merge = merge_or,
                                   .ignores_repeats = true};
static const Aggregate odd_bits = {FLIPPED,
                                   .step = step_xor,
                                   .fold = FOLD_XOR,
                                   .update = update_xor,
                                   .describe_result = describe_bits,
                                   .merge = merge_xor};

/* The two zeros are equal, so Spark keeps whichever comes first. */
static Expr *bind_extreme(Binder *binder, Expr *call) {
    if (!has_word_order(call->type))
        return nullptr;
    if (!type_is_real(call->type))
        return call;
    return BIND_SQL(binder, "if(:1 = 0, :2, :1)", bind_overload(binder, call),
                    BIND_CALL(binder, "first",
                              BIND_SQL(binder, "if(:1 = 0, :1, NULL)", call->args[0]),
                              bind_literal(binder, TYPE(BOOLEAN), value_integer(true))));
}

const Function extreme_functions[] = {
    {"min", "any -> $1", .bind = bind_extreme, .aggregate = &greatest, .variant = FLIP_FOR_MIN,
     .summary = "The least value.", .example = "SELECT min(id - 2) FROM range(5)"},
    {"max", "any -> $1", .bind = bind_extreme, .aggregate = &greatest, .variant = FLIP_FOR_MAX,
     .summary = "The greatest value; NaN is above all numbers.",
     .example = "SELECT max(id - 2) FROM range(5)"},
    {"bit_and", "integral -> $1", .aggregate = &any_bits, .variant = FLIP_ALL,
     .summary = "The bits that are set in every value.",
     .example = "SELECT bit_and(id) FROM range(4, 8)"},
    {"bit_or", "integral -> $1", .aggregate = &any_bits,
     .summary = "The bits that are set in any value.",
     .example = "SELECT bit_or(id) FROM range(5)"},
    {"bit_xor", "integral -> $1", .aggregate = &odd_bits,
     .summary = "The bits that are set in an odd number of values.",
     .example = "SELECT bit_xor(id) FROM range(5)"},
    {"bool_and", "boolean -> boolean", .aggregate = &greatest, .variant = FLIP_FOR_MIN,
     .summary = "Whether every value is true.", .example = "SELECT bool_and(id < 4) FROM range(5)"},
    {"every", .alias_of = "bool_and"},
    {"bool_or", "boolean -> boolean", .aggregate = &any_bits,
     .summary = "Whether any value is true.", .example = "SELECT bool_or(id < 4) FROM range(5)"},
    {"any", .alias_of = "bool_or"},
    {"some", .alias_of = "bool_or"},
    {},
};
