/* The rules for operators and predicates, from the highest precedence to the lowest. */
#include "sql/parser.h"
#include "value/utf8.h"

typedef struct Operator {
    const char *symbol;
    int precedence;
    const char *function, *notation;
    bool is_negated;
} Operator;

static const Operator operators[] = {
    {"*", 7, "*", "($1 * $2)", false},
    {"/", 7, "/", "($1 / $2)", false},
    {"%", 7, "%", "($1 % $2)", false},
    {"DIV", 7, "div", "($1 div $2)", false},
    {"+", 6, "+", "($1 + $2)", false},
    {"-", 6, "-", "($1 - $2)", false},
    {"||", 6, "concat", "$|", false},
    {"<<", 5, "shiftleft", "($1 << $2)", false},
    {">>", 5, "shiftright", "($1 >> $2)", false},
    {">>>", 5, "shiftrightunsigned", "($1 >>> $2)", false},
    {"&", 4, "&", "($1 & $2)", false},
    {"^", 3, "^", "($1 ^ $2)", false},
    {"|", 2, "|", "($1 | $2)", false},
    {"=", 1, "=", "($1 = $2)", false},
    {"==", 1, "=", "($1 = $2)", false},
    {"<>", 1, "=", "($1 = $2)", true},
    {"!=", 1, "=", "($1 = $2)", true},
    {"<=>", 1, "<=>", "($1 <=> $2)", false},
    {"<", 1, "<", "($1 < $2)", false},
    {"<=", 1, "<=", "($1 <= $2)", false},
    {"!>", 1, "<=", "($1 <= $2)", false},
    {">", 1, ">", "($1 > $2)", false},
    {">=", 1, ">=", "($1 >= $2)", false},
    {"!<", 1, ">=", "($1 >= $2)", false},
};

static Node *set_notation(const char *notation, Node *call) {
    call->notation = notation;
    return call;
}

static bool node_is_connective(const Node *node) {
    return node->kind == NODE_CALL &&
           (names_match(node->name, "and") || names_match(node->name, "or") ||
            names_match(node->name, "not"));
}

static void negate_subqueries(Node *node) {
    if (node->kind == NODE_SUBQUERY)
        node->is_negated = !node->is_negated;
    for (int i = 0; node_is_connective(node) && i < node->arg_count; i++)
        negate_subqueries(node->args[i]);
}

static Node *negate_if(Parser *p, bool is_negated, Node *node) {
    if (is_negated)
        negate_subqueries(node);
    return is_negated ? set_notation("(NOT $1)", NODE_CALL_OF(p, node->position, "not", node))
                      : node;
}

static Node *create_connective(Parser *p, int position, bool is_and, Node *left, Node *right) {
    return set_notation(is_and ? "($1 AND $2)" : "($1 OR $2)",
                        NODE_CALL_OF(p, position, is_and ? "and" : "or", left, right));
}

/* unary: ("-" | "+" | "~") unary | primary */
static Node *parse_unary(Parser *p) {
    int position = parser_position(p);
    bool is_minus = at(p, "-") && peek(p).kind != TOKEN_NUMBER, is_plus = at(p, "+");
    if (!is_minus && !is_plus && !at(p, "~"))
        return parse_primary(p);
    take(p);
    nest(p);
    Node *operand = parse_unary(p);
    unnest(p);
    if (is_minus)
        return set_notation("(- $1)", NODE_CALL_OF(p, position, "negative", operand));
    if (is_plus)
        return set_notation("(+ $1)", NODE_CALL_OF(p, position, "positive", operand));
    return set_notation("~$1", NODE_CALL_OF(p, position, "~", operand));
}

static const Operator *find_next_operator(const Parser *p) {
    if (at(p, ",") || at(p, ")"))
        return nullptr;
    for (int i = 0; i < COUNT_OF(operators); i++)
        if (at(p, operators[i].symbol))
            return &operators[i];
    return nullptr;
}

/* operation: unary (operator unary)*, where a chain of || is one call */
static Node *parse_operation(Parser *p, int min_precedence) {
    Node *left = parse_unary(p);
    for (const Operator *op; (op = find_next_operator(p)) && op->precedence >= min_precedence;) {
        int position = parser_position(p);
        bool is_chain = token_is(take(p), "||");
        NodeList operands = {};
        LIST_ADD(p->cx, &operands, left);
        do
            LIST_ADD(p->cx, &operands, parse_operation(p, op->precedence + 1));
        while (is_chain && accept(p, "||"));
        left = node_call(p, position, op->function, operands.items, operands.count);
        left = negate_if(p, op->is_negated, set_notation(op->notation, left));
    }
    return left;
}

/* value: operation */
Node *parse_value(Parser *p) {
    return parse_operation(p, 0);
}

/* between: value "AND" value */
static Node *parse_between(Parser *p, int position, Node *subject) {
    Node *low = NODE_CALL_OF(p, position, ">=", node_operand(p, subject), parse_value(p));
    expect(p, "AND");
    Node *high = NODE_CALL_OF(p, position, "<=", node_operand(p, subject), parse_value(p));
    Node *both =
        NODE_CALL_OF(p, position, "and", set_notation("$1, $2", low), set_notation("$2", high));
    return node_with(p, subject, set_notation("between($1, $2)", both), false);
}

/* Whether the parentheses that come next are directly followed by a closing one. */
static bool at_lone_group(const Parser *p) {
    Parser ahead = *p;
    int depth = 0;
    do {
        Token token = take(&ahead);
        depth += token_is(token, "(") - token_is(token, ")");
    } while (depth && ahead.token.kind != TOKEN_END);
    return at(&ahead, ")");
}

/* in: subquery | "(" expressions ")" */
static Node *parse_in(Parser *p, int position, Node *subject) {
    Parser ahead = *p; /* in IN ((SELECT ...)), Spark sees a list of one scalar subquery */
    bool is_list = accept(&ahead, "(") && at_subquery(&ahead) && at_lone_group(&ahead);
    if (!is_list && at_subquery(p)) {
        bool is_row = node_is_struct(subject);
        return parse_subquery_expression(p, position, SUBQUERY_IN,
                                         is_row ? subject->args : &subject,
                                         is_row ? subject->arg_count : 1);
    }
    expect(p, "(");
    NodeList args = {};
    LIST_ADD(p->cx, &args, subject);
    do
        LIST_ADD(p->cx, &args, parse_expression(p));
    while (accept(p, ","));
    expect(p, ")");
    return set_notation("($1 IN ($*))", node_call(p, position, "in", args.items, args.count));
}

/* like_list: ("ANY" | "SOME" | "ALL") "(" expressions ")". A NOT applies to each pattern. */
static Node *parse_like_list(Parser *p, const char *function, Node *subject, bool is_negated) {
    int position = parser_position(p);
    bool needs_all = token_is(take(p), "ALL");
    expect(p, "(");
    NodeList patterns = parse_expressions(p);
    expect(p, ")");
    Node *result = nullptr;
    for (int i = 0; i < patterns.count; i++) {
        Node *test =
            NODE_CALL_OF(p, position, function, node_operand(p, subject), patterns.items[i]);
        test = negate_if(p, is_negated, test);
        result = result ? create_connective(p, position, needs_all, result, test) : test;
    }
    const char *operand = function[0] == 'i' ? "lower($1)" : "$1";
    return set_notation(context_format(p->cx, "%slike%s(%s)", is_negated ? "not" : "",
                                       needs_all ? "all" : "any", operand),
                        node_with(p, subject, result, false));
}

/* escape: string */
static Node *parse_escape(Parser *p) {
    Node *escape = accept_literal(p);
    if (utf8_length(escape->value.bytes) != 1)
        context_fail(p->cx, escape->position, "INVALID_ESC",
                     "ESCAPE needs one character, not '%.*s'.", BYTES_ARG(escape->value.bytes));
    return escape;
}

/* like: ("LIKE" | "ILIKE") (like_list | value ("ESCAPE" escape)?) */
static Node *parse_like(Parser *p, Node *subject, bool is_negated) {
    int position = parser_position(p);
    bool ignores_case = token_is(take(p), "ILIKE");
    const char *function = ignores_case ? "ilike" : "like";
    if (token_is_any(p->token, WORDS("ANY", "SOME", "ALL")) && token_is(peek(p), "("))
        return parse_like_list(p, function, subject, is_negated);
    Node *args[3] = {subject, parse_value(p)};
    if (at(p, "ESCAPE") && peek(p).kind == TOKEN_STRING && accept(p, "ESCAPE"))
        args[2] = parse_escape(p);
    Node *call = node_call(p, position, function, args, args[2] ? 3 : 2);
    const char *notation = ignores_case ? nullptr
                           : args[2]    ? "$1 LIKE $2 ESCAPE '$3'"
                                        : "$1 LIKE $2";
    return negate_if(p, is_negated, set_notation(notation, call));
}

static Node *create_null_test(Parser *p, int position, Node *subject, bool is_negated) {
    return set_notation(is_negated ? "($1 IS NOT NULL)" : "($1 IS NULL)",
                        NODE_CALL_OF(p, position, is_negated ? "isnotnull" : "isnull", subject));
}

/* is: "NOT"? ("NULL" | "UNKNOWN" | "TRUE" | "FALSE" | "DISTINCT" "FROM" value) */
static Node *parse_is(Parser *p, int position, Node *subject) {
    bool is_negated = accept(p, "NOT") || accept(p, "!");
    if (accept(p, "NULL"))
        return create_null_test(p, position, subject, is_negated);
    if (accept(p, "UNKNOWN")) { /* the `not` is there to demand a boolean */
        Node *truth = set_notation("$1", NODE_CALL_OF(p, position, "not", subject));
        return create_null_test(p, position, truth, is_negated);
    }
    bool is_distinct = accept_pair(p, "DISTINCT", "FROM");
    if (!is_distinct && !at(p, "TRUE") && !at(p, "FALSE"))
        fail_expecting(p, "NULL, TRUE, FALSE, UNKNOWN or DISTINCT FROM");
    Node *other = is_distinct ? parse_value(p) : accept_literal(p);
    return negate_if(p, is_negated != is_distinct,
                     set_notation("($1 <=> $2)", NODE_CALL_OF(p, position, "<=>", subject, other)));
}

/* predicate: value ("IS" is | "NOT"? ("BETWEEN" between | "IN" in | like | "RLIKE" value))? */
static Node *parse_predicate(Parser *p) {
    static const char *const negatable[] = {"BETWEEN", "IN",     "LIKE", "ILIKE",
                                            "RLIKE",   "REGEXP", nullptr};
    Node *subject = parse_value(p);
    int position = parser_position(p);
    if (accept(p, "IS"))
        return parse_is(p, position, subject);
    bool is_negated = (at(p, "NOT") || at(p, "!")) && token_is_any(peek(p), negatable);
    if (is_negated)
        take(p);
    if (at(p, "LIKE") || at(p, "ILIKE"))
        return parse_like(p, subject, is_negated);
    if (accept(p, "BETWEEN"))
        subject = parse_between(p, position, subject);
    else if (accept(p, "IN"))
        subject = parse_in(p, position, subject);
    else if (accept(p, "RLIKE") || accept(p, "REGEXP"))
        subject = set_notation("RLIKE($1, $2)",
                               NODE_CALL_OF(p, position, "rlike", subject, parse_value(p)));
    return negate_if(p, is_negated, subject);
}

/* negation: ("NOT" | "!") negation | predicate */
static Node *parse_negation(Parser *p) {
    int position = parser_position(p);
    if (!accept(p, "NOT") && !accept(p, "!"))
        return parse_predicate(p);
    nest(p);
    Node *negation = negate_if(p, true, parse_negation(p));
    unnest(p);
    negation->position = position;
    return negation;
}

/* conjunction: negation ("AND" negation)* */
static Node *parse_conjunction(Parser *p) {
    Node *left = parse_negation(p);
    for (int position; position = parser_position(p), accept(p, "AND");)
        left = create_connective(p, position, true, left, parse_negation(p));
    return left;
}

/* expression: conjunction ("OR" conjunction)* */
Node *parse_expression(Parser *p) {
    nest(p);
    Node *left = parse_conjunction(p);
    for (int position; position = parser_position(p), accept(p, "OR");)
        left = create_connective(p, position, false, left, parse_conjunction(p));
    unnest(p);
    return left;
}

/* expressions: expression ("," expression)* */
NodeList parse_expressions(Parser *p) {
    NodeList list = {};
    do
        LIST_ADD(p->cx, &list, parse_expression(p));
    while (accept(p, ","));
    return list;
}

/* named_expression: expression ("AS"? name | "AS" "(" name_list ")")? */
Node *parse_named_expression(Parser *p) {
    Node *value = parse_expression(p);
    if (!accept(p, "AS") && !at_bare_alias(p))
        return value;
    Node *alias = node_new(p, NODE_ALIAS, value->position, &value, 1);
    if (accept(p, "(")) {
        alias->names = parse_name_list(p);
        expect(p, ")");
    } else {
        alias->name = parse_name(p);
    }
    return alias;
}

/* named_expressions: named_expression ("," named_expression)* */
NodeList parse_named_expressions(Parser *p) {
    NodeList list = {};
    do
        LIST_ADD(p->cx, &list, parse_named_expression(p));
    while (accept(p, ","));
    return list;
}

Node *parse_expansion(Context *cx, Bytes sql) {
    Parser p = parser_start(cx, sql, false);
    p.is_expansion = true;
    Node *node = parse_expression(&p);
    if (p.token.kind != TOKEN_END)
        fail_expecting(&p, "the end of the expression");
    return node;
}
