/* Functions in plain C, which generated code calls for each active lane.
 *
 * A kernel allocates its result in call->cx, or points into an argument. Memory there lasts until
 * the next source rows are read. Failures jump; see base/context.h. */
#pragma once

#include "plan/function.h"
#include "plan/settings.h"

typedef struct CallCache CallCache;

/* One call site in the query, on one thread. */
struct Call {
    Context *cx;
    const Expr *expr; /* for types, arg_count, mode, option and function->variant */
    const Settings *settings;
    void *stream; /* the state of function->stream */

    uint64_t constant_args; /* a bit for each of the first 64 arguments */
    CallCache *caches;
    int64_t cache_fills;
};

static inline const ws_type *call_arg_type(const Call *call, int index) {
    return call->expr->args[index]->type;
}

PRINTF_LIKE(3)
[[noreturn]] void call_fail(Call *call, const char *error_class, const char *format, ...);

/* Fails in MODE_ANSI, and otherwise returns NULL. */
PRINTF_LIKE(3) Value call_reject(Call *call, const char *error_class, const char *format, ...);

/* What `prepare` makes of a string argument, such as a compiled pattern. The last few results are
 * kept. It allocates, defers and fails in the context that it is given, which lasts as long as its
 * result; `text` does too. */
typedef void *Preparer(Context *cx, const Call *call, Bytes text);
void *call_prepared(Call *call, const Value *args, int index, Preparer *prepare);

/* Frees what call_prepared has kept. */
void call_release(Call *call);

/* The state behind a random function. It is plain bytes, which the engine saves and restores. */
struct StreamKind {
    size_t size;
    /* Seeds it (the partition is already added to the seed) and skips the values of `rows` rows. */
    void (*start)(void *state, int64_t seed, uint64_t rows);
    /* If not, `rows` is always 0, and a partition runs on one thread. */
    bool can_skip;
};
