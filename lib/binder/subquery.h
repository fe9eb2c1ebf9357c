/* Subqueries in expressions, which become joins.
 *
 * The plan that a subquery joins is not known while its expression is bound: in a select list it
 * may be the input or the aggregate. So binding has two steps:
 *
 *  1. bind_subquery returns a placeholder call. Its arguments are the operands of IN and the outer
 *     references, so rewriting the expression, as grouping does, rewrites those too.
 *  2. attach_subqueries joins each placeholder's subquery to a plan, and replaces the placeholder
 *     with the join's result column. */
#pragma once

#include "binder/relation.h"

Expr *bind_subquery(Binder *binder, const NameScope *scope, const Node *node);

/* Extends `*plan` so that `expr` can be evaluated over it, and returns the expression to use. */
Expr *attach_subqueries(Binder *binder, Plan **plan, Expr *expr);

/* The same, after projecting the aliases that `expr` reads and that no projection has yet. */
Expr *attach_dependencies(Binder *binder, Plan **plan, Expr *expr);

/* Defines the proxy columns through which a subquery reads its outer references. `values` are those
 * references after rewriting, or NULL if they are unchanged. */
Plan *project_proxies(Binder *binder, Plan *plan, const Correlation *correlation,
                      Expr *const *values);

/* The column that holds the value of `expr`, which is projected over `*plan` if necessary. */
Column *attach_column(Binder *binder, Plan **plan, Expr *expr);
