/* The syntax tree, and the calls that make one from text. Failures jump; see base/context.h. */
#pragma once

#include "base/buffer.h"
#include "base/type.h"
#include "base/value.h"

enum {
    MAX_SQL_SIZE = 16 << 20,
    MAX_NESTING = 1000,           /* of parentheses, calls and subqueries */
    MAX_EXPRESSION_DEPTH = 10000, /* in which each operator of a + b + ... counts */
    MAX_EXPRESSIONS = 1000000,
    MAX_COLUMNS = 32767,
};

typedef struct Node Node;
typedef struct Relation Relation;
typedef struct WindowSpec WindowSpec;
typedef LIST(Node *) NodeList;
typedef LIST(const char *) NameList;

typedef enum NodeKind {
    NODE_LITERAL,      /* `value`, of `type` */
    NODE_TIME_LITERAL, /* the text in `value`, to be read as `type` in the session's zone */
    NODE_PARAMETER,    /* :name */
    NODE_ARGUMENT,     /* :1 in a function's expansion; `value` is the number */
    NODE_NAME,
    NODE_ORDINAL,        /* the column of the input that `value` numbers from 1 */
    NODE_CONSTANT,       /* the literal that args[0] evaluates to */
    NODE_NAMED_ARGUMENT, /* `name` => args[0] */
    NODE_FIELD,          /* args[0].name, where args[0] may turn out to name a table */
    NODE_SUBSCRIPT,      /* args[0][args[1]] */
    NODE_STAR,           /* `owner`.* EXCEPT (args), in which a NODE_ALIAS replaces its column */
    NODE_CALL,           /* of a function or an operator */
    NODE_CAST,           /* of args[0] to `type` */
    NODE_LAMBDA,         /* `names` -> args[0] */
    NODE_ALIAS,          /* args[0] AS `name`, or AS (`names`) */
    NODE_WITH,           /* args[1], in which each NODE_OPERAND stands for args[0] */
    NODE_OPERAND,        /* `owner` is what it stands for */
    NODE_SUBQUERY,       /* (`query`), EXISTS (`query`) or (args) IN (`query`) */
} NodeKind;

typedef enum SubqueryKind { SUBQUERY_SCALAR, SUBQUERY_EXISTS, SUBQUERY_IN } SubqueryKind;

typedef struct Ordering {
    Node *key; /* NULL for ORDER BY ALL */
    bool is_descending, nulls_first;
} Ordering;

typedef LIST(Ordering) OrderingList;

/* An expression. */
struct Node {
    NodeKind kind;
    int position;
    int depth;
    bool is_distinct, ignores_nulls; /* of a call */
    bool is_try;                     /* of a cast */
    bool is_reevaluated;             /* of a NODE_WITH whose operand is evaluated at each use */
    int64_t plan_tag;                /* of a DataFrame's name or star; see binder/lineage.c */
    const char *name;
    Node **args;
    int arg_count;
    const ws_type *type;
    union {
        Value value;
        NameList names;
        Node *owner;
        struct {
            Node *filter;
            const char *notation;     /* of an operator; see sql/print.h */
            const WindowSpec *window; /* OVER */
            const OrderingList *within_group;
        };
        struct {
            Relation *query;
            Bytes query_text;
            SubqueryKind subquery_kind;
            bool is_negated; /* it is under an odd number of NOTs, with only AND and OR between */
        };
    };
};

/* With no offset, a bound that is not the current row is UNBOUNDED. */
typedef struct WindowBound {
    Node *offset;
    bool is_current_row, is_preceding;
} WindowBound;

struct WindowSpec {
    int position;
    const char *reference; /* the name of another window, in place of all the other fields */
    NodeList partition_keys;
    OrderingList order;
    bool has_frame, is_range;
    WindowBound start, end;
};

typedef struct NamedWindow {
    const char *name;
    const WindowSpec *window;
} NamedWindow;

typedef LIST(NodeList) GroupingSets;

typedef enum SelectKind {
    SELECT_STANDARD,
    SELECT_PIPE,           /* has no aggregates */
    SELECT_PIPE_EXTEND,    /* likewise, and the input's qualified names stay valid after it */
    SELECT_PIPE_AGGREGATE, /* the items are the grouping keys, and then the aggregates */

    /* The operators of a DataFrame; see binder/data_frame.c. */
    SELECT_FRAME,
    SELECT_FRAME_ROWS,   /* filters, sorts or limits */
    SELECT_FRAME_EXTEND, /* this and the next two have only their changes as items */
    SELECT_FRAME_RENAME,
    SELECT_FRAME_DROP,
} SelectKind;

typedef struct Select {
    SelectKind kind;
    NodeList items;
    bool is_distinct, groups_by_all;
    Relation *from; /* this, `where` and `having` may be NULL */
    Node *where, *having;
    NodeList groups;            /* every key, in the order of the text */
    GroupingSets grouping_sets; /* of nodes of `groups`; empty for a plain GROUP BY */
    int key_item_count;         /* of a SELECT_PIPE_AGGREGATE */
    NodeList distribution_keys; /* DISTRIBUTE BY, which is only checked */
    OrderingList order;
    Node *limit, *offset;
} Select;

/* A common table expression. */
typedef struct NamedQuery {
    const char *name;
    int position;
    Relation *query;
    bool is_recursive;
    Node *max_level; /* MAX RECURSION LEVEL; may be NULL */
} NamedQuery;

typedef struct Pivot {
    NodeList aggregates, values; /* either may have aliases */
    Node *key;
    bool has_groups; /* a DataFrame's does; otherwise the unread columns are the groups */
    NodeList groups;
} Pivot;

typedef struct UnpivotRow {
    NodeList values;
    const char *label; /* may be NULL */
} UnpivotRow;

typedef struct Unpivot {
    LIST(UnpivotRow) rows; /* made from each row of the input */
    bool includes_nulls;
} Unpivot;

typedef enum JoinType {
    JOIN_TYPE_INNER, /* a cross join too */
    JOIN_TYPE_LEFT,
    JOIN_TYPE_RIGHT,
    JOIN_TYPE_FULL,
    JOIN_TYPE_SEMI,
    JOIN_TYPE_ANTI,
} JoinType;

typedef struct JoinClause {
    JoinType type;
    bool is_natural, is_lateral;
    Relation *right;
    Node *condition; /* may be NULL */
    NameList using_columns;
} JoinClause;

/* What a DataFrame's plan says of its columns; see binder/lineage.c. */
typedef enum AnnotationKind {
    ANNOTATION_PLAN_ID,
    ANNOTATION_NULLABILITY, /* `text` is as parse_nullability takes it */
    ANNOTATION_METADATA,    /* `text` is JSON, for the column that the relation names */
    ANNOTATION_CACHED,      /* the table that the relation names has the rows */
} AnnotationKind;

typedef struct Annotation {
    AnnotationKind kind;
    int64_t plan_tag;
    Bytes text;
} Annotation;

typedef enum RelationKind {
    RELATION_SELECT,
    RELATION_VALUES,
    RELATION_TABLE,        /* `name`, or `format`.`name` for a file */
    RELATION_FUNCTION,     /* range() or a generator */
    RELATION_LATERAL_VIEW, /* `input` with the rows that `call`, a generator, makes of each row */
    RELATION_JOIN,         /* of `input` and join.right */
    RELATION_ALIAS,        /* `input` AS `name` (`columns`) */
    RELATION_UNION,        /* of two or more `branches` */
    RELATION_INTERSECT,    /* of two `branches` */
    RELATION_EXCEPT,       /* likewise */
    RELATION_PIVOT,
    RELATION_UNPIVOT,       /* its labels are the column `name`, and its values `columns` */
    RELATION_WINDOW_CLAUSE, /* `input`, which may use `windows` */
    RELATION_ANNOTATION,    /* `input`, with an `annotation` */
    RELATION_WITH,          /* `input`, which may read `named` */
} RelationKind;

/* A query, or anything else that yields rows. */
struct Relation {
    RelationKind kind;
    int position;
    Relation *input;
    const char *name; /* the table's, or an alias; may be NULL */
    NameList columns;
    union {
        Select *select;
        NodeList rows;
        const char *format;
        struct {
            Node *call;
            bool is_outer;
        };
        JoinClause join;
        Pivot pivot;
        Unpivot unpivot;
        Annotation annotation;
        struct {
            LIST(Relation *) branches;
            bool is_distinct;
        };
        LIST(NamedWindow) windows;
        LIST(NamedQuery) named;
    };
};

typedef enum CommandKind {
    COMMAND_QUERY,
    COMMAND_EXPLAIN,
    COMMAND_EXPLAIN_CODEGEN,
    COMMAND_EXPLAIN_ASSEMBLY,
    COMMAND_EXPLAIN_ANALYZE,
    COMMAND_DESCRIBE_QUERY,
    COMMAND_DESCRIBE_AS_JSON,
    COMMAND_DESCRIBE_FUNCTION,
    COMMAND_SHOW_FUNCTIONS,
    COMMAND_SET,
    COMMAND_CREATE_VIEW,
    COMMAND_DESCRIBE_TABLE,
    COMMAND_SHOW_TABLES,
    COMMAND_SHOW_VIEWS,
    COMMAND_SHOW_COLUMNS,
    COMMAND_DROP_VIEW,
    COMMAND_CACHE_TABLE,
    COMMAND_UNCACHE_TABLE,
    COMMAND_REFRESH_TABLE,
    COMMAND_CLEAR_CACHE,
    COMMAND_SHOW_SETTINGS,
    COMMAND_INSERT_DIRECTORY,
} CommandKind;

/* A statement. */
typedef struct Command {
    CommandKind kind;
    Relation *query;
    const char *name;  /* of a function, setting or view */
    int position;      /* of that name */
    const char *value; /* of a setting, or the pattern of SHOW if it has one */
    bool replaces;     /* CREATE OR REPLACE */
    bool is_optional;  /* IF EXISTS */
    bool is_lazy;      /* CACHE LAZY TABLE */

    NameList comments; /* of the columns that a view declares; NULL for one without */
    const struct ws_table_location *location; /* of a view with USING, which has no query */

    /* Of INSERT OVERWRITE DIRECTORY, whose format and options are in `location` */
    Node *path; /* NULL if `location` has it */
    NameList partition_columns;
    Bytes insert_clause;
} Command;

/* Text other than the current statement, such as a view's, is parsed without positions. */
Command parse_command(Context *cx, Bytes sql, bool has_positions);

/* An expression in which :1, :2 and so on may occur. */
Node *parse_expansion(Context *cx, Bytes sql);

/* The literal that is all of the text, or NULL. */
Node *parse_lone_literal(Context *cx, Bytes text);

/* Reads a type from the start of `*text`, and leaves the rest there. */
const ws_type *parse_type_prefix(Context *cx, Bytes *text);

/* The name that an expression gives to a column or field that it makes, or NULL. */
const char *node_field_name(const Node *node);

/* Whether it is struct(...) or a list in parentheses. */
bool node_is_struct(const Node *node);

/* Whether a call is count(*). */
bool node_counts_rows(const Node *call);
