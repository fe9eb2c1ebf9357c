/* Nothing is known of an input's values, but few BIGINTs come near the bounds of their type, and
 * most text is ASCII. So a stage may assume that of the columns where it pays: small numbers need
 * few checks and divide quickly, and ASCII is measured and cut in lanes. The code tests this
 * as it loads. If it is wrong, frame_run_rows fails with `needs_deoptimization`, and the rows need
 * a program that was emitted with the frame's `weaker_speculation`. */
#pragma once

#include "ir/values/lanes.h"
#include "plan/walk.h"

typedef struct Speculation {
    int bits; /* that the numbers fit, with their sign */
    bool is_ascii;
} Speculation;

constexpr Speculation FULL_SPECULATION = {32, true};
constexpr Speculation NO_SPECULATION = {64, false};

/* The columns of a stage to speculate on. */
typedef struct SpeculatedColumns {
    Walk operands, factors;
    bool is_nondeterministic;
} SpeculatedColumns;

/* A visitor for all the expressions of a stage, whose state is a SpeculatedColumns. */
void speculation_collect_operands(void *state, const Expr *expr);

/* The value that was loaded for a column, with what is assumed about it. `vector` is the ws_vector
 * that holds it, if one does. */
Lanes speculation_apply(Ir *ir, const SpeculatedColumns *speculated, const Column *column,
                        Lanes value, LLVMValueRef vector);
