/* Typed expressions. Once bound they are immutable, and equal ones are one node, so that a query
 * is a graph in which common subexpressions are shared. */
#pragma once

#include "base/buffer.h"
#include "base/type.h"
#include "base/value.h"

typedef struct Expr Expr;
typedef struct Function Function;
typedef struct Plan Plan;

/* A named value that a plan node yields, or a lambda's parameter. Its address is its identity. */
typedef struct Column {
    const char *name;
    const ws_type *type;
    Expr *definition;       /* in a projection; otherwise NULL, and its node supplies the value */
    const Plan *projection; /* the one that has the definition */
    Expr *reference;        /* the one EXPR_COLUMN node that reads it */
    bool is_sort_key;       /* ORDER BY added it, so its definition is a key; see ir_emit_key */
} Column;

typedef LIST(Column *) ColumnList;
typedef LIST(Expr *) ExprList;

typedef enum ExprKind { EXPR_LITERAL, EXPR_COLUMN, EXPR_CALL, EXPR_LAMBDA } ExprKind;

/* How a call treats an invalid input or an overflow: it raises an error in MODE_ANSI. */
typedef enum EvalMode { MODE_ANSI, MODE_LEGACY, MODE_TRY } EvalMode;

struct Expr {
    ExprKind kind;
    const ws_type *type; /* a lambda's is its body's; a generator's, a struct of its columns */
    int position;        /* in the SQL text */
    int id;              /* counts from 0 within a query */
    int depth;           /* of the deepest argument, plus one */
    bool has_aggregate;  /* it or an argument is an aggregate call */
    bool has_lambda;     /* it or an argument is a lambda */
    bool is_constant;    /* the same for every row, so bind_constant can evaluate it */
    bool is_volatile;    /* it or an argument is random or reads the row's position */

    Value literal;
    bool was_computed; /* of a literal that the text has as a call or cast, such as int(2) */
    Column *column;

    const Function *function;
    Expr **args; /* a lambda's only argument is its body */
    int arg_count;
    EvalMode mode;
    int64_t option; /* set by the function's bind rule: a seed, a field's index, a unit */

    bool is_distinct; /* of an aggregate call, as is `filter`, which may be NULL */
    Expr *filter;

    ColumnList parameters; /* of a lambda; their types are NULL until bind_lambda */
    const void *syntax;    /* of a lambda, for bind_lambda */
};

/* Whether it is itself a call that is random or reads the row's position. */
bool expr_is_nondeterministic_call(const Expr *expr);
