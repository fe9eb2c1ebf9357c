/* Spark's order of values, in lanes; see value/compare.h. */
#pragma once

#include "ir/expression/emit.h"

/* Compares two values of one type, for LLVMIntEQ, LLVMIntNE or a signed predicate. A lane in which
 * either is NULL comes out arbitrary. `origin` is any expression nearby, for its position. */
Mask lanes_compare(Ir *ir, const Expr *origin, LLVMIntPredicate predicate, Lanes a, Lanes b);

/* A synthetic call, for running an overload's kernel on lanes of one type. */
Expr *create_kernel_call(Ir *ir, const Expr *origin, const Function *overload,
                         const ws_type *arg_type, int arg_count, const ws_type *result);
