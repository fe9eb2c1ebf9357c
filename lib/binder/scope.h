/* Name resolution: the scopes in which expressions are bound. */
#pragma once

#include "binder/binder.h"

typedef struct NamedColumn {
    Column *column;
    const char *table;   /* may be NULL */
    bool is_hidden;      /* only a qualified name finds it, as with the keys of USING */
    bool is_implicit;    /* * does not include it, as with the column of window() */
    bool is_dropped;     /* by a DataFrame's operator, and so only its filters and sorts find it */
    int previous_number; /* one more than the index of an earlier column of this name, or 0 */
} NamedColumn;

/* Columns that can be found by name. They are indexed at the first lookup. */
typedef struct Names {
    LIST(NamedColumn) list;
    HashMap index;
    int indexed_count;
    bool are_lateral; /* aliases that later items of their select list read */
} Names;

void names_add(Binder *binder, Names *names, const char *table, Column *column);
void names_add_entry(Binder *binder, Names *names, NamedColumn named);
void names_append(Binder *binder, Names *names, const Names *more);

ColumnList get_visible_columns(Binder *binder, const Names *names);

/* Whether `table`.* includes it, or * if `table` is NULL. */
bool is_in_table(const NamedColumn *named, const char *table);

/* SELECT id, id makes two columns, but `id` is not ambiguous. */
bool is_copy_of(const Column *copy, const Column *column);

/* The column, or NULL. It fails if there are several. `table` may be NULL, for any. */
Column *names_find(Binder *binder, Names *names, const char *table, const char *name);

/* The first visible column of this name, or NULL. */
const NamedColumn *names_find_first(Binder *binder, Names *names, const char *name);

/* The table that qualifies this visible column, or NULL. */
const char *names_find_table(Binder *binder, Names *names, const Column *column);

/* Keeps the copies among `originals` unambiguous in `renewed`, whose first columns stand for them.
 */
void inherit_duplicates(Binder *binder, ColumnList renewed, ColumnList originals);

/* When a name means an item of the select list. It always does if the input lacks it. */
typedef enum AliasRule {
    ALIAS_LAST,       /* in the select list */
    ALIAS_INLINED,    /* in GROUP BY, where it stands for the item's definition */
    ALIAS_UNLESS_KEY, /* in HAVING: unless the input's column is a grouping key */
    ALIAS_FIRST,      /* in ORDER BY */
    ALIAS_REFUSED,    /* in an aggregate or a window function */
} AliasRule;

typedef struct NameScope NameScope;

typedef struct OuterReference {
    Expr *value; /* over the rows of the outer query */
    /* What the subquery reads: that same column, or a proxy if grouping may yet rewrite `value` */
    Column *column;
} OuterReference;

/* The link from a subquery or a LATERAL relation to the query around it. */
typedef struct Correlation {
    const NameScope *scope;
    LIST(OuterReference) references;
    int read_count; /* of all references together */
} Correlation;

/* What a query inherits from its surroundings: a chain of WITH clauses and views, innermost first.
 */
typedef struct Environment Environment;
struct Environment {
    const Environment *outer;
    Correlation *correlation; /* of the innermost subquery, or NULL */
    const char *view;         /* being bound, and so hiding the WITH queries further out; or NULL */
    HashMap *queries;         /* name -> CommonQuery; may be NULL */
    HashMap *windows;         /* name -> WindowSpec; may be NULL */
    int visible_count;        /* how many of `queries` are defined before this point */
};

static inline Correlation *get_correlation(const Environment *environment) {
    return environment ? environment->correlation : nullptr;
}

struct NameScope {
    Names *inputs, *aliases; /* either may be NULL */
    AliasRule alias_rule;
    HashMap *keys; /* for ALIAS_UNLESS_KEY: Expr -> Column */
    const Environment *environment;
    Expr *time_window; /* the call of window() whose column `inputs` has, or NULL */
    Plan *input_plan;  /* whose columns `inputs` names; may be NULL */
    bool is_select_list, is_join_condition;
    int window_depth; /* the named windows whose keys are being bound */

    ColumnList parameters;  /* of the innermost lambda */
    const NameScope *outer; /* the scope around that lambda */

    Expr *operand; /* of the innermost NODE_WITH; NULL if each use evaluates it anew */

    bool is_expansion;
    Expr *const *arguments;
    int argument_count;
};

/* Each returns NULL for an unknown name. */
Expr *scope_find(Binder *binder, const NameScope *scope, const char *name);
Expr *scope_find_qualified(Binder *binder, const NameScope *scope, const Node *field);

/* The same in the query around a subquery, where `node` is a name or a qualified name. */
Expr *scope_find_outer(Binder *binder, const NameScope *scope, const Node *node);

/* The outer reference that `expr` is, or NULL. */
const OuterReference *find_outer_reference(const Environment *environment, const Expr *expr);

/* Returns what a subquery reads in place of `value`, an expression of the query around it. */
Expr *add_outer_reference(Binder *binder, Correlation *correlation, Expr *value);

/* A counter that grows with each read of an outer reference. */
int count_outer_reads(const Environment *environment);

/* Fails if that counter is no longer `previous_count`. `context` reads as in "in GROUP BY". */
void check_no_outer_read(Binder *binder, const Environment *environment, int previous_count,
                         const char *context);

[[noreturn]] void scope_fail_unresolved(Binder *binder, const NameScope *scope, const char *name);

typedef struct Item {
    const char *name; /* may be NULL */
    Expr *expr;
    const char *table; /* of a column that a star stands for; may be NULL */
} Item;

typedef LIST(Item) ItemList;

/* A struct of the items. One without a name is called col1, col2 and so on. */
Expr *bind_struct(Binder *binder, ItemList fields);

/* Appends what a star stands for. */
void expand_star(Binder *binder, const NameScope *scope, const Node *star, ItemList *items);

/* What Spark calls the column of a select item that has no alias, and that has just been bound. */
const char *create_column_name(Binder *binder, const NameScope *scope, const Node *node);

Expr *bind_node(Binder *binder, const NameScope *scope, const Node *node);

/* The index of a struct's field. It fails if there is none, or several. */
int find_field_index(Binder *binder, const ws_type *type, const char *name);

/* A lambda whose parameters get their types from its function's bind rule. */
Expr *create_unbound_lambda(Binder *binder, const NameScope *scope, const Node *node);

/* As bind_node, where a generator may stand. */
Expr *bind_node_or_generator(Binder *binder, const NameScope *scope, const Node *node);
