/* The parser's primitives: tokens, syntax errors, names, and the construction of nodes. */
#include "sql/parser.h"

Parser parser_start(Context *cx, Bytes sql, bool has_positions) {
    if (sql.size > MAX_SQL_SIZE)
        context_fail(cx, WS_NO_POSITION, "LIMIT_EXCEEDED", "A statement may have %d MiB of text.",
                     MAX_SQL_SIZE >> 20);
    Parser p = {.cx = cx, .sql = sql.size ? sql : bytes_of(""), .has_positions = has_positions};
    resume_at(&p, p.sql.data);
    return p;
}

int parser_position(const Parser *p) {
    return p->has_positions ? (int)(p->token.text.data - p->sql.data) : WS_NO_POSITION;
}

/* Tokens */

static Token read_token_at(const Parser *p, const uint8_t *byte) {
    return token_first(bytes_slice(p->sql, byte - p->sql.data, p->sql.size));
}

Token token_after(const Parser *p, Token token) {
    return read_token_at(p, token_end(token));
}

void resume_at(Parser *p, const uint8_t *byte) {
    p->token = read_token_at(p, byte);
}

Token take(Parser *p) {
    Token taken = p->token;
    p->last_end = token_end(taken);
    p->token = peek(p);
    return taken;
}

bool accept(Parser *p, const char *text) {
    if (!at(p, text))
        return false;
    take(p);
    return true;
}

bool accept_pair(Parser *p, const char *first, const char *second) {
    return at(p, first) && token_is(peek(p), second) && accept(p, first) && accept(p, second);
}

void expect(Parser *p, const char *text) {
    if (!accept(p, text))
        fail_expecting(p, context_format(p->cx, "'%s'", text));
}

/* Failures */

void fail_expecting(const Parser *p, const char *what) {
    int position = parser_position(p);
    if (p->token.kind == TOKEN_END)
        context_fail(p->cx, position, "PARSE_SYNTAX_ERROR",
                     "Syntax error at the end of the text: expected %s.", what);
    if (p->token.kind == TOKEN_UNCLOSED && p->token.text.data[0] == '/')
        context_fail(p->cx, position, "UNCLOSED_BRACKETED_COMMENT",
                     "This comment is never closed with */. Note that comments nest.");
    if (p->token.kind == TOKEN_UNCLOSED)
        context_fail(p->cx, position, "PARSE_SYNTAX_ERROR",
                     "Syntax error: this quote is never closed.");
    context_fail(p->cx, position, "PARSE_SYNTAX_ERROR", "Syntax error at '%.*s': expected %s.",
                 BYTES_ARG(p->token.text), what);
}

void fail_unsupported(const Parser *p, const char *feature) {
    context_fail(p->cx, parser_position(p), "UNSUPPORTED_FEATURE", "%s is not supported.", feature);
}

void nest(Parser *p) {
    if (++p->nesting > MAX_NESTING)
        context_fail(p->cx, parser_position(p), "LIMIT_EXCEEDED",
                     "Parentheses, calls and subqueries may nest %d levels deep.", MAX_NESTING);
}

void unnest(Parser *p) {
    p->nesting--;
}

/* Names */

/* name: WORD | QUOTED_NAME */
const char *parse_name(Parser *p) {
    Bytes text = p->token.text;
    if (!token_is_name(p->token) || memchr(text.data, 0, (size_t)text.size))
        fail_expecting(p, "a name");
    char *name = context_string(p->cx, text);
    if (take(p).kind == TOKEN_WORD)
        return name;
    char *end = name;
    for (int64_t i = 1; i < text.size - 1; i += text.data[i] == '`' ? 2 : 1)
        *end++ = (char)text.data[i];
    *end = 0;
    return name;
}

/* name_list: name ("," name)* */
NameList parse_name_list(Parser *p) {
    NameList names = {};
    do
        LIST_ADD(p->cx, &names, parse_name(p));
    while (accept(p, ","));
    return names;
}

/* Almost no keyword is reserved, so what follows it tells `SELECT 1 limit, 2` from a clause. */
bool at_bare_alias(const Parser *p) {
    static const char *const clauses[] = {
        "WHERE",  "GROUP",     "HAVING",     "ORDER",   "LIMIT",       "OFFSET",  "UNION",
        "EXCEPT", "INTERSECT", "MINUS",      "LATERAL", "JOIN",        "INNER",   "CROSS",
        "LEFT",   "RIGHT",     "FULL",       "NATURAL", "SEMI",        "ANTI",    "WINDOW",
        "SORT",   "CLUSTER",   "DISTRIBUTE", "PIVOT",   "TABLESAMPLE", "UNPIVOT", "SELECT",
        "ON",     "USING",     nullptr};
    if (!token_is_name(p->token) || at(p, "FROM") || at(p, "FOR"))
        return false;
    return !token_is_any(p->token, clauses) || token_is_any(peek(p), WORDS(",", ")", "FROM"));
}

/* Nodes */

Node *node_new(Parser *p, NodeKind kind, int position, Node *const *args, int count) {
    Node *node = NEW(p->cx, Node);
    node->kind = kind;
    node->position = position;
    node->args = (Node **)context_copy(p->cx, (const void *)args, (size_t)count * sizeof(Node *));
    node->arg_count = count;
    for (int i = 0; i < count; i++)
        node->depth = (int)max64(node->depth, args[i]->depth + 1);
    if (node->depth > MAX_EXPRESSION_DEPTH)
        context_fail(p->cx, position, "LIMIT_EXCEEDED", "An expression may be %d operators deep.",
                     MAX_EXPRESSION_DEPTH);
    if (++p->node_count > MAX_EXPRESSIONS)
        context_fail(p->cx, position, "LIMIT_EXCEEDED",
                     "A statement may hold %d values, names and operators.", MAX_EXPRESSIONS);
    return node;
}

Node *node_call(Parser *p, int position, const char *name, Node *const *args, int count) {
    Node *node = node_new(p, NODE_CALL, position, args, count);
    node->name = name;
    return node;
}

Node *node_literal(Parser *p, int position, const ws_type *type, Value value) {
    Node *node = node_new(p, NODE_LITERAL, position, nullptr, 0);
    node->type = type;
    node->value = value;
    return node;
}

Node *node_string(Parser *p, int position, const char *text) {
    return node_literal(p, position, TYPE(STRING), value_bytes(bytes_of(text)));
}

Node *node_operand(Parser *p, Node *operand) {
    Node *node = node_new(p, NODE_OPERAND, operand->position, nullptr, 0);
    node->owner = operand;
    return node;
}

Node *node_with(Parser *p, Node *operand, Node *body, bool is_reevaluated) {
    Node *node = node_new(p, NODE_WITH, body->position, ITEMS(Node *, operand, body));
    node->is_reevaluated = is_reevaluated;
    return node;
}

Relation *relation_new(Parser *p, RelationKind kind, Relation *input) {
    Relation *relation = NEW(p->cx, Relation);
    *relation = (Relation){.kind = kind, .position = parser_position(p), .input = input};
    return relation;
}
