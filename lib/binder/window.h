/* Window functions. Like a subquery (see subquery.h), a call with OVER is first a placeholder. Its
 * arguments are all that the window reads, so that grouping can rewrite them. */
#pragma once

#include "binder/library.h"
#include "binder/scope.h"

Expr *bind_window_call(Binder *binder, const NameScope *outer, const Node *node,
                       const Overloads *overloads);

/* The definition of a window that may be given by name. */
const WindowSpec *resolve_window(Binder *binder, const Environment *environment,
                                 const WindowSpec *window);

/* Whether one of `exprs`, or a lateral alias that it reads, has a window placeholder. */
bool contains_window(Binder *binder, Expr *const *exprs, int count);

/* Replaces the placeholders in `exprs` with columns of PLAN_WINDOW nodes, which it adds over
 * `*plan`: one for each distinct combination of partition keys and sort keys. */
void attach_windows(Binder *binder, Plan **plan, ExprList exprs);
