/* The binder's work limit, error position, random seed and clock, and constant evaluation. */
#include "binder/binder.h"

#include <sys/random.h>
#include <time.h>

/* A step takes about 100 bytes, so this keeps the binder well within a gigabyte. */
enum { MAX_STEPS = 6000000 };

Context *bind_context(Binder *binder) {
    return binder->cx;
}

const Settings *bind_settings(const Binder *binder) {
    return binder->catalog->settings;
}

void binder_charge(Binder *binder, int64_t steps) {
    binder->steps += steps;
    if (binder->steps > MAX_STEPS)
        BINDER_FAIL(binder, "LIMIT_EXCEEDED",
                    "This statement is too large, with each *, view and WITH query written out.");
}

int binder_set_position(Binder *binder, int position) {
    int before = binder->position;
    if (position != WS_NO_POSITION)
        binder->position = position;
    return before;
}

void bind_fail(Binder *binder, const Expr *at, const char *error_class, const char *format, ...) {
    /* A column or a literal is one node wherever it is used, so its position may be another's. */
    int position =
        at && at->kind == EXPR_CALL && at->id == UNRESOLVED_ID ? at->position : binder->position;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&binder->cx->error, WS_QUERY_ERROR, position, error_class, format, arguments);
    va_end(arguments);
    context_raise(binder->cx);
}

int64_t bind_fresh_seed(Binder *binder) {
    if (!binder->has_seed) {
        if (getentropy(&binder->seed, sizeof binder->seed) != 0)
            BINDER_FAIL(binder, "INTERNAL_ERROR", "The system gave no random seed. Set one.");
        binder->has_seed = true;
        binder->is_repeatable = false;
    }
    uint64_t stream = hash_mix(1, (uint64_t)binder->seed);
    return (int64_t)hash_mix(hash_mix(stream, (uint64_t)binder->seeds_taken++), 0);
}

int64_t bind_now(Binder *binder) {
    if (!binder->has_now) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        binder->now = now.tv_sec * 1000000 + now.tv_nsec / 1000;
        binder->has_now = true;
        binder->is_repeatable = false;
    }
    return binder->now;
}

Value bind_constant(Binder *binder, const Expr *call, Expr *expr) {
    if (expr->kind == EXPR_LITERAL)
        return expr->literal;
    if (!expr->is_constant)
        bind_fail(binder, call, "DATATYPE_MISMATCH.NON_FOLDABLE_INPUT",
                  "%s needs a constant here, but %s may differ from row to row.",
                  call && call->function ? call->function->name : "The query",
                  expr_text(binder->cx, expr));
    Value *value = hash_map_find_address(binder->cx, &binder->constants, expr)->value;
    if (!value) {
        value = NEW(binder->cx, Value);
        bind_constants(binder, &expr, 1, value);
        hash_map_find_address(binder->cx, &binder->constants, expr)->value = value;
    }
    return *value;
}

void bind_constants(Binder *binder, Expr *const *exprs, int count, Value *values) {
    ExprList calls = {};
    for (int i = 0; i < count; i++)
        if (exprs[i]->kind != EXPR_LITERAL)
            LIST_ADD(binder->cx, &calls, exprs[i]);
    Value *results = NEW_ARRAY(binder->cx, Value, calls.count);
    if (calls.count)
        binder->catalog->fold(binder->catalog->state, calls.items, calls.count, results);
    for (int i = 0; i < count; i++)
        values[i] = exprs[i]->kind == EXPR_LITERAL ? exprs[i]->literal : *results++;
}
