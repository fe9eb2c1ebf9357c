/* Calls as they are written: arguments by position or name, DISTINCT, FILTER and WITHIN GROUP. */
#pragma once

#include "binder/library.h"
#include "binder/scope.h"

Expr *bind_call_node(Binder *binder, const NameScope *scope, const Node *call);

/* The arguments in order, with stars expanded, and then those that WITHIN GROUP adds. */
ExprList bind_arguments(Binder *binder, const NameScope *scope, const Node *call);

/* Resolves an aggregate call over `args`, which are as bind_arguments returns them. */
Expr *resolve_aggregate(Binder *binder, const Node *call, const Overloads *overloads,
                        ExprList args);

/* Gives each aggregate call in `expr` a DISTINCT, and a FILTER unless `filter` is NULL. */
Expr *add_aggregate_clauses(Binder *binder, Expr *expr, bool is_distinct, Expr *filter);
