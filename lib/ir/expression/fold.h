/* Constants are evaluated by the emitters that evaluate rows, so the two cannot disagree. */
#pragma once

#include "ir/builder/program.h"

/* Fills in the values that emitting alone folds, as it does for nearly all. If any are left,
 * returns a program for one row that stores them, given a FoldResults as its output. */
Program *fold_emit(Ir *ir, Expr *const *exprs, int count, Value *values);

typedef struct FoldResults {
    Context *cx;
    Expr *const *exprs;
    Value *values;
} FoldResults;

/* Makes the arena in which constants are evaluated observe the cancellation of `cx`, and the part
 * of wholestage.memoryLimit that `cx`, which keeps the earlier constants, does not use. */
void fold_limit_scratch(Context *scratch, const Context *cx, const Settings *settings);
