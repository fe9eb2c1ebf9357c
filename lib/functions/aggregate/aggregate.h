/* What the files of this family share. */
#pragma once

#include "ir/expression/aggregate.h"

extern const Function sum_functions[], extreme_functions[], pick_functions[], moment_functions[],
    percentile_functions[], percentile_approx_functions[], histogram_functions[], mode_functions[],
    hyperloglog_functions[], count_min_functions[], listagg_functions[], grouping_functions[],
    product_functions[];

/* What WITHIN GROUP passes for each sort key; see plan/function.h. */
enum { ARGS_PER_ORDERING = 3 };

/* For the overload of a call that is valid only with WITHIN GROUP. */
BindRule bind_missing_ordering;

/* Fails unless the call has `arg_count` arguments and one sort key. Returns whether that is DESC.
 */
bool bind_single_ordering(Binder *binder, const Expr *call, int arg_count);

/* count(*), which the engine also uses to tell which groups have rows. */
extern const Aggregate count_aggregate;

/* Whether min and max of this type run in generated code. Others are picked in C. */
static inline bool has_word_order(const ws_type *type) {
    return type_is_inline(type) && type->kind != WS_VOID;
}
