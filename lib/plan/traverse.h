/* Enumerating what one plan node reads and defines, whatever its kind. */
#pragma once

#include "plan/plan.h"

/* The columns that a projection defines, each after those that it reads. This includes the lateral
 * aliases that are no longer in its output. */
ColumnList plan_list_defined_columns(Context *cx, const Plan *projection);

/* Returns the expression to store in place of `expr`, which may be `expr` itself. */
typedef Expr *ExprMapper(void *state, Expr *expr);

/* Maps each expression that the node evaluates. A column that the node names directly, such as a
 * sort key, is passed as its reference and must map to a reference. */
void plan_map_exprs(Context *cx, Plan *plan, ExprMapper *map, void *state);

/* The expressions that plan_map_exprs visits. */
ExprList plan_list_exprs(Context *cx, const Plan *plan);

static inline bool join_outputs_left(JoinKind kind) {
    return kind <= JOIN_MARK;
}

static inline bool join_outputs_right(JoinKind kind) {
    return kind <= JOIN_SINGLE || kind >= JOIN_RIGHT_SEMI;
}
