/* SQL text to a plan: the engine's entry point to the parser and the binder. */
#pragma once

#include "plan/function.h"
#include "plan/hash_map.h"
#include "plan/plan.h"
#include "plan/settings.h"
#include "wholestage/write.h"

/* A view or an input of the session. */
typedef struct CatalogTable {
    const char *name;
    const char *definition; /* the statement that created a view; NULL for an input */
} CatalogTable;

typedef LIST(CatalogTable) CatalogTables;
typedef LIST(ws_option) SettingList;

/* How SET shows a setting that has no value. */
#define UNDEFINED_SETTING "<undefined>"

/* What a statement is bound against. Callbacks fail through the context, and return NULL or false
 * for a name that they do not know. */
typedef struct Catalog {
    const Settings *settings;
    const Family *const *families; /* ended by NULL */

    /* Evaluates constants, all at once, into memory of the context. */
    void (*fold)(void *state, Expr *const *exprs, int count, Value *values);

    /* A parameter is a typed value, or, when `*type` is left NULL, text for ws_session_bind_text.
     * `view_name` is that of the view whose text has the parameter, or NULL. */
    bool (*find_parameter)(void *state, const char *view_name, const char *name,
                           const ws_type **type, Value *value);
    /* A view is the text of its CREATE statement. */
    const char *(*find_view)(void *state, const char *name);
    const ws_table *(*find_table)(void *state, const char *name);
    /* The callback fills in the settings of `location`. */
    const ws_table *(*find_files)(void *state, ws_table_location location);
    CatalogTables (*list_tables)(void *state);
    void *state;
    const Function *(*find_function)(void *state, const char *name); /* optional */
    SettingList (*list_settings)(void *state);
} Catalog;

typedef enum StatementKind {
    STATEMENT_QUERY, /* DESCRIBE and SHOW too, as plans of VALUES */
    STATEMENT_EXPLAIN,
    STATEMENT_EXPLAIN_CODEGEN,
    STATEMENT_EXPLAIN_ASSEMBLY,
    STATEMENT_EXPLAIN_ANALYZE,
    STATEMENT_COMMAND, /* returns no rows, and changes the session */
} StatementKind;

typedef struct Statement {
    StatementKind kind;
    Plan *plan; /* of a query, or of what is explained */
    const struct Command *command;
    const ws_insert *insert; /* if the command is one */
    bool uses_seed;          /* it is a query in which a function took a seed from the binder */
    bool is_repeatable;      /* no function took a seed or a time that the settings do not fix */
    Binder *binder;          /* for plan_project and the calls of bind.h */
} Statement;

/* Everything lives in `cx`. The plan has not been through optimize_plan yet. */
Statement statement_bind(Context *cx, const Catalog *catalog, Bytes sql);

/* Nodes that the engine puts on top of a bound plan. */
Plan *plan_project(Binder *binder, Plan *child, const char *const *names, Expr *const *exprs,
                   int count);
Plan *plan_buffer(Binder *binder, Plan *child, ws_format format);

/* The struct of a node's output. */
const ws_type *plan_schema(Context *cx, const Plan *plan);

/* The tree as EXPLAIN prints it, with the planner's stage numbers (Plan -> number) if there are
 * any. */
const char *plan_explain(Context *cx, const Plan *plan, HashMap *stage_numbers);

typedef struct PlanLine {
    const Plan *plan;
    const char *text;
} PlanLine;

typedef LIST(PlanLine) PlanListing;

/* The same, line by line. A node comes before its children. */
PlanListing plan_list_lines(Context *cx, const Plan *plan, HashMap *stage_numbers);
