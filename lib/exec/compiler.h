/* Makes a stage runnable in one of two tiers: interpreted, which costs next to nothing to prepare,
 * or optimized by LLVM. */
#pragma once

#include "ir/stage/stage.h"
#include "jit/backend.h"
#include "jit/jit.h"

/* Any thread may compile. */
typedef struct Compiler {
    const Settings *settings;
    Jit *jit;
    const Target *target;
    _Atomic int64_t *elapsed_nanoseconds; /* in compiler_try */
    bool counts_rows;                     /* see Stage */
} Compiler;

/* As context_try. The parser, the emitter and LLVM all recurse as deep as a query nests, so the
 * work gets a stack of its own, and the limits hold whatever stack the caller has. */
WS_CHECKED ws_status compiler_try(const Compiler *compiler, Context *cx, void (*work)(void *state),
                                  void *state);

/* Allocates and fails in `cx`. Returns NULL if one of `optimized_passes` is too large to optimize.
 * A program speculates only if all its passes are optimized. */
const Program *compile_stage(const Compiler *compiler, Context *cx, const Stage *stage,
                             StageOptions options, SinkEmitter *sink, PassSet optimized_passes);

/* About how long it would take to optimize these passes of a program. */
double estimate_optimizing_seconds(const Program *program, PassSet passes);

/* The optimized code as text. */
Bytes compile_listing(const Compiler *compiler, Context *cx, const Stage *stage,
                      StageOptions options, SinkEmitter *sink, Listing listing);

/* Evaluates constants into memory of `cx`. */
void compile_and_fold(const Compiler *compiler, Context *cx, Expr *const *exprs, int count,
                      Value *values);
