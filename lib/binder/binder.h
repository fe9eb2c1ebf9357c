/* The binder's internal state, and the constructors of expressions, columns and plan nodes. */
#pragma once

#include "binder/bind.h"
#include "binder/statement.h"
#include "plan/hash_map.h"
#include "sql/lexer.h"
#include "sql/syntax.h"

typedef struct Subquery Subquery;
typedef struct WindowTemplate WindowTemplate;

struct Binder {
    Context *cx;
    const Catalog *catalog;
    int position;          /* of what is being bound */
    bool is_trying;        /* within the expansion of a try_ function */
    const char *view_name; /* of the stored view that is being bound, or NULL */
    bool has_user_calls;

    HashMap exprs;      /* Expr -> its one node */
    HashMap functions;  /* name -> Overloads */
    HashMap expansions; /* SQL text -> Node */
    HashMap constants;  /* Expr -> Value */

    HashMap node_values; /* Node -> the Expr that it was last bound to, for naming columns */
    HashMap annotations; /* Column -> ColumnAnnotations */
    HashMap originals;   /* Column -> an earlier one that it duplicates; see inherit_duplicates */
    HashMap file_names;  /* Plan -> its Column for input_file_name() */

    /* Each is indexed by the option of a placeholder call. */
    LIST(Subquery *) subqueries;
    LIST(WindowTemplate *) windows;

    int recursive_read_count; /* of the recursive queries that are being bound */
    int expr_count, plan_count, relation_depth;
    int64_t steps;

    bool has_seed, has_now, is_repeatable;
    int64_t seed, now;
    int64_t seeds_taken;
};

/* Counts work against a limit. CTEs and lambdas are bound anew for each use, so a short text can
 * ask for any amount. */
void binder_charge(Binder *binder, int64_t steps);

/* Sets the position for errors, unless it is WS_NO_POSITION. Returns the previous one. */
int binder_set_position(Binder *binder, int position);

#define BINDER_FAIL(binder, ...) context_fail((binder)->cx, (binder)->position, __VA_ARGS__)

static inline EvalMode binder_mode(const Binder *binder) {
    return binder->catalog->settings->ansi ? MODE_ANSI : MODE_LEGACY;
}

/* The id of an expression that is still being made. */
enum { UNRESOLVED_ID = -1 };

/* The functions of the calls that stand for subqueries and windows; see binder/subquery.h. */
extern const Function subquery_placeholder, window_placeholder;

Expr *bind_boolean(Binder *binder, bool value);
Expr *bind_string(Binder *binder, const char *text);

/* `left` AND `right`. If either is NULL, the result is the other. */
Expr *bind_conjunction(Binder *binder, Expr *left, Expr *right);

/* Sets the depth and the flags that follow from the function and the arguments. */
void expr_summarize(Expr *expr);

/* Whether two expressions are equal but for their arguments and columns. */
bool expr_same_head(const Expr *a, const Expr *b);

/* Whether they are equal but for the identity of nondeterministic calls, lambdas and subqueries. */
bool expr_is_equivalent(Binder *binder, const Expr *a, const Expr *b);

/* Whether two placeholders stand for subqueries with the same text. */
bool are_same_subquery(const Binder *binder, const Expr *a, const Expr *b);

/* The values of constants; those that are not literals are evaluated together. */
void bind_constants(Binder *binder, Expr *const *exprs, int count, Value *values);

static inline bool expr_calls(const Expr *expr, const char *name) {
    return expr->kind == EXPR_CALL && strcmp(expr->function->name, name) == 0;
}

static inline bool expr_is_aggregate(const Expr *expr) {
    return expr->kind == EXPR_CALL && expr->function->aggregate;
}

static inline bool expr_is_grouping_call(const Expr *expr) {
    return expr_calls(expr, "grouping") || expr_calls(expr, "grouping_id");
}

static inline bool expr_is_generator(const Expr *expr) {
    return expr->kind == EXPR_CALL && expr->function->generator;
}

/* Whether a call is written as an operator between its arguments. */
bool is_infix(const char *name, int arg_count);

void expr_print(Buffer *out, const Expr *expr); /* truncates a very long one */
const char *expr_text(Context *cx, const Expr *expr);

/* The types of some expressions, as a list for a message. */
const char *format_type_names(Context *cx, Expr *const *exprs, int count);

/* Rebuilds expressions with parts replaced, visiting each shared part once. */
typedef struct Rewriter Rewriter;
struct Rewriter {
    Binder *binder;
    /* Returns what takes the expression's place, or NULL to go on with its arguments. */
    Expr *(*replace)(Rewriter *rewriter, Expr *expr);
    void *state;
    HashMap done;
};

Expr *expr_rewrite(Rewriter *rewriter, Expr *expr);

Column *column_new(Binder *binder, const char *name, const ws_type *type);
Column *column_defined(Binder *binder, const char *name, Expr *definition);

/* Whether it is an item of a select list that is still being bound. */
static inline bool column_is_unprojected(const Column *column) {
    return column->definition && !column->projection;
}

/* A node with its child's output, or with none. */
Plan *plan_new(Binder *binder, PlanKind kind, Plan *child);
Plan *plan_projection(Binder *binder, Plan *child, ColumnList columns);
/* A join with no condition, and with all the columns that its kind can output. */
Plan *plan_join(Binder *binder, JoinKind kind, Plan *left, Plan *right);
Plan *plan_values(Binder *binder, ColumnList columns, const Value *cells, int64_t row_count);

/* Appends a column to a node's output, or to a list that will be one. */
void columns_add(Binder *binder, ColumnList *columns, Column *column);

/* The index of `column`, or -1. */
int columns_find(Binder *binder, ColumnList columns, const Column *column);
ColumnList columns_copy(Binder *binder, Column *const *columns, int count);

/* New columns with the same names and types. */
ColumnList columns_renew(Binder *binder, ColumnList columns);
