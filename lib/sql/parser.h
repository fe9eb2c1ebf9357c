/* The state of the recursive-descent parser, its primitives, and the rules that several files use.
 */
#pragma once

#include "sql/lexer.h"
#include "sql/syntax.h"

typedef struct Parser {
    Context *cx;
    Bytes sql;
    Token token;             /* the next one to be taken */
    const uint8_t *last_end; /* of the token that was taken last */
    bool has_positions, is_expansion;
    int nesting, node_count;
    const NodeList *arguments; /* the values of the parameters in a #QUERY, or NULL */
    int used_argument_count;
    Buffer *nullability; /* in a DataFrame's type, gets a digit for each type: 0 for NOT NULL; or
                            NULL */
} Parser;

#define WORDS(...) ((const char *const[]){__VA_ARGS__, nullptr})

Parser parser_start(Context *cx, Bytes sql, bool has_positions);
int parser_position(const Parser *p);
Token token_after(const Parser *p, Token token);
Token take(Parser *p);

/* Makes the next token the first at or after this byte. */
void resume_at(Parser *p, const uint8_t *byte);

static inline bool at(const Parser *p, const char *text) {
    return token_is(p->token, text);
}

static inline Token peek(const Parser *p) {
    return token_after(p, p->token);
}

/* Each takes its keywords or symbols if all of them come next. */
bool accept(Parser *p, const char *text);
bool accept_pair(Parser *p, const char *first, const char *second);
void expect(Parser *p, const char *text);

[[noreturn]] void fail_expecting(const Parser *p, const char *what);
[[noreturn]] void fail_unsupported(const Parser *p, const char *feature);

/* A recursive rule calls these on entry and exit, which enforces MAX_NESTING. */
void nest(Parser *p);
void unnest(Parser *p);

const char *parse_name(Parser *p);
NameList parse_name_list(Parser *p);

Node *node_new(Parser *p, NodeKind kind, int position, Node *const *args, int count);
Node *node_call(Parser *p, int position, const char *name, Node *const *args, int count);
Node *node_literal(Parser *p, int position, const ws_type *type, Value value);
Node *node_string(Parser *p, int position, const char *text);
#define NODE_CALL_OF(p, position, name, ...)                                                       \
    node_call(p, position, name, ITEMS(Node *, __VA_ARGS__))

/* Rules. Those named accept_ take nothing and return NULL where they do not apply. */
Node *accept_literal(Parser *p);
Bytes parse_string(Parser *p);
bool accept_unit(Parser *p, ws_unit *unit);
const ws_type *parse_type(Parser *p);
const ws_type *parse_fields(Parser *p);
Node *parse_primary(Parser *p);
Node *parse_call(Parser *p);
Node *parse_value(Parser *p);
Node *parse_expression(Parser *p);
Node *parse_named_expression(Parser *p);
NodeList parse_expressions(Parser *p);
NodeList parse_named_expressions(Parser *p);
OrderingList parse_orderings(Parser *p);
WindowSpec *parse_window(Parser *p);
void parse_select_list(Parser *p, Select *select);
void parse_group_by(Parser *p, Select *select);
Relation *parse_query(Parser *p);
Relation *parse_subquery(Parser *p);
Relation *parse_from(Parser *p);
Relation *parse_values(Parser *p);
Relation *parse_table(Parser *p);

/* Rules that extend a relation that has been parsed. */
Relation *parse_table_alias(Parser *p, Relation *input);
Relation *parse_join(Parser *p, Relation *left);
Relation *parse_lateral_views(Parser *p, Relation *relation);
Relation *parse_pivot_or_unpivot(Parser *p, Relation *input);
Relation *parse_sample(Parser *p, Relation *input);
Relation *parse_window_clause(Parser *p, Relation *query);
Relation *parse_set_operand(Parser *p, Relation *left);
Relation *parse_result_clauses(Parser *p, Relation *query);
Relation *parse_pipe(Parser *p, Relation *query);

/* The forms that start with #, and a parameter in a #QUERY. */
const ws_type *parse_data_frame_type(Parser *p);
Node *parse_data_frame_atom(Parser *p);
Relation *parse_data_frame_source(Parser *p);
Relation *parse_data_frame_operator(Parser *p, Relation *input);
Node *accept_query_argument(Parser *p);

/* Takes an ALL that stands alone, and so is not a column name in an expression. */
bool accept_lone_all(Parser *p);

/* The operand of a construct that uses it more than once, and that construct. */
Node *node_operand(Parser *p, Node *operand);
Node *node_with(Parser *p, Node *operand, Node *body, bool is_reevaluated);

Relation *relation_new(Parser *p, RelationKind kind, Relation *input);

/* A SELECT from `input` with no items yet, and one with a star. */
Relation *select_new(Parser *p, Relation *input);
Relation *select_all(Parser *p, Relation *input);

/* `input` under a name, and with the column names that come next, if any do. */
Relation *parse_column_aliases(Parser *p, Relation *input, const char *name);

bool at_query(const Parser *p);
bool at_join(const Parser *p);
bool at_pivot(const Parser *p);
bool at_set_operator(const Parser *p);
bool at_result_clause(const Parser *p);

/* Whether a parenthesis comes next that encloses a query, not an expression or a join. */
bool at_subquery(const Parser *p);

/* Parses a subquery as an expression. Only IN has `operands`. */
Node *parse_subquery_expression(Parser *p, int position, SubqueryKind kind, Node *const *operands,
                                int operand_count);

/* Whether a name comes next that is an alias without AS, not the start of the next clause. */
bool at_bare_alias(const Parser *p);
