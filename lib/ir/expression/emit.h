/* Expressions to IR: the header that a function's emitter includes. */
#pragma once

#include "ir/builder/control.h"
#include "ir/expression/kernel.h"
#include "ir/values/access.h"
#include "ir/values/lanes.h"
#include "plan/function.h"

/* Evaluates an expression for the active lanes, or reuses an evaluation that covers them. The
 * result may be unmaterialized. */
Lanes ir_emit(Ir *ir, const Expr *expr);

/* The same, for the active lanes that are in the mask. The result is materialized. */
Lanes ir_emit_where(Ir *ir, const Expr *expr, Mask mask);

/* Gives a column its value until the innermost scope closes. */
void ir_define(Ir *ir, const Column *column, Lanes value);

/* The result of a call that cannot be computed in these lanes: an error in MODE_ANSI, and otherwise
 * NULL. */
Lanes ir_reject(Ir *ir, const Expr *call, Lanes result, Mask lanes, const char *error_class,
                const char *message);

/* Calls a kernel for each active lane; `args` has call->arg_count values of the arguments' types.
 * With constant arguments it runs now, and the result is a constant. */
Lanes ir_call_kernel(Ir *ir, const Expr *call, Kernel *kernel, const Lanes *args);

/* `fast`, with the active lanes of the mask replaced by the kernel's results. */
Lanes ir_patch_with_kernel(Ir *ir, const Expr *call, Lanes fast, Mask mask, Kernel *kernel,
                           const Lanes *args);

/* The address of the state of call->function->stream, for an emitter that takes one value in each
 * active lane. */
LLVMValueRef ir_stream(Ir *ir, const Expr *call);

/* The partition that the rows belong to. */
Int ir_partition(Ir *ir);

/* How many rows of the partition were active at this point before each lane's. */
Int ir_rows_before(Ir *ir);

/* A key of GROUP BY or ORDER BY. Spark generates its random numbers once per row, even those in a
 * branch or a lambda. */
Lanes ir_emit_key(Ir *ir, const Expr *key);
