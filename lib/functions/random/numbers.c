/* Random numbers. C fills a buffer with the next values, and generated code distributes them to the
 * active lanes in order. */
#include "functions/math/strict.h"
#include "functions/random/random.h"
#include "functions/real.h"
#include "ir/expression/emit.h"
#include "value/random.h"

/* Room for what was left over, a batch, and a load that starts at its end. */
enum { BUFFER_SIZE = MAX_WIDTH + XORSHIFT_BATCH + MAX_WIDTH };

typedef struct RandomBuffer {
    double values[BUFFER_SIZE];
    int64_t next, end;
    XorShift random;
} RandomBuffer;

/* Java's polar method takes a point in the unit circle and scales both its coordinates by a
 * function of its distance. C picks the points, and lanes do the scaling. */
typedef struct Points {
    RandomBuffer coordinates;
    double squared_distances[BUFFER_SIZE];
} Points;

/* Buffers */

static void start_randoms(void *state, int64_t seed, uint64_t rows) {
    RandomBuffer *randoms = state;
    randoms->next = randoms->end = MAX_WIDTH;
    randoms->random = xorshift_seeded(seed);
    xorshift_skip(&randoms->random, 2 * rows);
}

static const StreamKind uniform_stream = {sizeof(RandomBuffer), start_randoms, .can_skip = true};
static const StreamKind normal_stream = {sizeof(Points), start_randoms, .can_skip = false};

/* Moves what is left in a buffer to just before the start of a new batch, and returns its index. */
static int64_t retain_unconsumed(const RandomBuffer *randoms, double *buffer) {
    int64_t count = max64(randoms->end - randoms->next, 0);
    memmove(buffer + MAX_WIDTH - count, buffer + randoms->next, (size_t)count * sizeof *buffer);
    return MAX_WIDTH - count;
}

static void refill_randoms(RandomBuffer *randoms) {
    randoms->next = retain_unconsumed(randoms, randoms->values);
    randoms->end = MAX_WIDTH + XORSHIFT_BATCH;
    xorshift_doubles(&randoms->random, randoms->values + MAX_WIDTH);
}

/* Of the 512 points of a batch about 400 are in the circle, far more than any vector takes. */
static void refill_points(Points *points) {
    RandomBuffer *randoms = &points->coordinates;
    retain_unconsumed(randoms, points->squared_distances);
    refill_randoms(randoms);
    int64_t kept = MAX_WIDTH;
    for (int i = MAX_WIDTH; i < MAX_WIDTH + XORSHIFT_BATCH; i += 2) {
        double x = 2 * randoms->values[i] - 1, y = 2 * randoms->values[i + 1] - 1;
        double square = x * x + y * y;
        randoms->values[kept] = x;
        randoms->values[kept + 1] = y;
        points->squared_distances[kept] = points->squared_distances[kept + 1] = square;
        kept += 2L * ((square < 1) & (square > 0));
    }
    randoms->end = kept;
}

/* Lanes */

/* Claims a value for each active lane, and returns the index of the first. */
static LLVMValueRef claim_randoms(Ir *ir, const Expr *call, LLVMValueRef randoms) {
    LLVMValueRef next = IR_MEMBER(ir, randoms, RandomBuffer, next),
                 count = mask_count(ir, ir_active(ir));
    LLVMValueRef end = ir_load(ir, ir->i64, IR_MEMBER(ir, randoms, RandomBuffer, end));
    LLVMValueRef needed = IR(Add, ir_load(ir, ir->i64, next), count);
    MaskScope *refill = ir_if(ir, IR(ICmp, LLVMIntSGT, needed, end), true);
    if (call->function->stream == &normal_stream)
        IR_CALL(ir, ir->no_value, refill_points, randoms);
    else
        IR_CALL(ir, ir->no_value, refill_randoms, randoms);
    ir_close(ir, refill);
    LLVMValueRef first = ir_load(ir, ir->i64, next);
    ir_store(ir, IR(Add, first, count), next);
    return first;
}

static LLVMValueRef distribute_to_lanes(Ir *ir, LLVMValueRef buffer, LLVMValueRef first) {
    LLVMValueRef front =
        ir_load(ir, ir_lanes_type(ir, ir->f64), ir_element(ir, ir->f64, buffer, first));
    return ir_expand(ir, front, ir_active(ir));
}

static Lanes emit_rand(Ir *ir, const Expr *call, const Lanes *) {
    LLVMValueRef randoms = ir_stream(ir, call), first = claim_randoms(ir, call, randoms);
    return lanes_real(ir,
                      distribute_to_lanes(ir, IR_MEMBER(ir, randoms, RandomBuffer, values), first));
}

static Lanes emit_randn(Ir *ir, const Expr *call, const Lanes *) {
    LLVMValueRef points = ir_stream(ir, call), first = claim_randoms(ir, call, points);
    LLVMValueRef coordinate =
        distribute_to_lanes(ir, IR_MEMBER(ir, points, Points, coordinates.values), first);
    LLVMValueRef square =
        distribute_to_lanes(ir, IR_MEMBER(ir, points, Points, squared_distances), first);
    LLVMValueRef log = strict_log(ir, square);
    LLVMValueRef factor = IR_INTRINSIC(ir, "llvm.sqrt", IR(FDiv, REAL_BY(FMul, log, -2), square));
    return lanes_real(ir, IR(FMul, coordinate, factor));
}

/* Binding */

Expr *bind_seed_at(Binder *binder, Expr *call, int index) {
    if (call->arg_count <= index) {
        call->option = bind_fresh_seed(binder);
        return call;
    }
    Expr *seed = call->args[index];
    if (!seed->is_constant)
        bind_fail(binder, call, "SEED_EXPRESSION_IS_UNFOLDABLE",
                  "The seed of `%s` must be a constant.", call->function->name);
    if (seed->type->kind != WS_INT && seed->type->kind != WS_BIGINT && seed->type->kind != WS_VOID)
        bind_fail(binder, call, "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE",
                  "The seed of `%s` must be an int or a bigint, not %s.", call->function->name,
                  type_name(bind_context(binder), seed->type));
    Value value = bind_constant(binder, call, seed);
    call->option = value.is_null ? 0 : value.integer;
    call->arg_count = index;
    return call;
}

static Expr *bind_rand(Binder *binder, Expr *call) {
    return bind_seed_at(binder, call, 0);
}

/* Spark takes one of the two types here, not their common type. */
static const ws_type *choose_uniform_type(const ws_type *a, const ws_type *b) {
    if (type_is_real(a) != type_is_real(b))
        return type_is_real(a) ? a : b;
    if (a->kind != b->kind)
        return a->kind > b->kind ? a : b;
    return a->scale >= b->scale && a->precision - a->scale >= b->precision - b->scale ? a : b;
}

static Expr *bind_uniform(Binder *binder, Expr *call) {
    Expr *min = call->args[0], *max = call->args[1];
    for (int i = 0; i < 2; i++) {
        const Expr *bound = call->args[i];
        if (!bound->is_constant)
            bind_fail(binder, call, "DATATYPE_MISMATCH.NON_FOLDABLE_INPUT",
                      "The bounds of `uniform` must be constants.");
        if (!type_is_numeric(bound->type) && bound->type->kind != WS_VOID)
            return nullptr;
    }
    if (min->type->kind == WS_VOID || max->type->kind == WS_VOID)
        return bind_literal(binder, TYPE(DOUBLE), value_null());
    Expr *seed =
        bind_literal(binder, TYPE(BIGINT), value_integer(bind_seed_at(binder, call, 2)->option));
    Expr *number =
        BIND_SQL(binder, ":1 + (:2 - :1) * rand(:3)", bind_cast(binder, min, TYPE(DOUBLE)),
                 bind_cast(binder, max, TYPE(DOUBLE)), seed);
    return bind_cast(binder, number, choose_uniform_type(min->type, max->type));
}

const Function random_number_functions[] = {
    {.name = "rand",
     .signature = "any? -> double",
     .bind = bind_rand,
     .emit = emit_rand,
     .stream = &uniform_stream,
     .summary = "A random double from 0 up to 1. With a seed, each partition gives Spark's values.",
     .example = "rand(42)"},
    {.name = "random", .alias_of = "rand"},
    {.name = "randn",
     .signature = "any? -> double",
     .bind = bind_rand,
     .emit = emit_randn,
     .stream = &normal_stream,
     .summary = "A random double from the standard normal distribution, with an optional seed.",
     .example = "100 + 15 * randn(42)"},
    {.name = "uniform",
     .signature = "any, any, any? -> ?",
     .bind = bind_uniform,
     .summary = "A random number between two constants, in their type, with an optional seed.",
     .example = "uniform(1, 7, 42)"},
    {},
};
