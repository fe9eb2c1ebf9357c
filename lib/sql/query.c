/* The rules for SELECT and the clauses around it. */
#include "sql/parser.h"

bool at_query(const Parser *p) {
    return token_is_any(p->token, WORDS("SELECT", "WITH", "VALUES", "TABLE", "FROM")) &&
           !token_is_any(peek(p), WORDS(")", ",", ".", "[", "->"));
}

/* In ((SELECT ...) x, the token x decides whether the outer parenthesis encloses a query. */
bool at_subquery(const Parser *p) {
    static const char *const continuations[] = {
        ")",      "UNION", "INTERSECT", "EXCEPT",     "MINUS",  "ORDER", "LIMIT",
        "OFFSET", "SORT",  "CLUSTER",   "DISTRIBUTE", "WINDOW", "|>",    nullptr};
    Parser ahead = *p;
    int open_count = 0;
    while (accept(&ahead, "("))
        open_count++;
    if (!open_count || !at_query(&ahead))
        return false;
    for (int depth = open_count; open_count > 1 && ahead.token.kind != TOKEN_END;) {
        Token token = take(&ahead);
        depth += token_is(token, "(") - token_is(token, ")");
        if (depth == open_count - 1 && !token_is_any(ahead.token, continuations))
            return false;
        open_count = (int)min64(open_count, depth);
    }
    return true;
}

/* subquery: "(" query ")" */
Relation *parse_subquery(Parser *p) {
    if (!accept(p, "("))
        fail_expecting(p, "a query");
    nest(p);
    Relation *query = parse_query(p);
    unnest(p);
    expect(p, ")");
    return query;
}

Node *parse_subquery_expression(Parser *p, int position, SubqueryKind kind, Node *const *operands,
                                int operand_count) {
    Node *node = node_new(p, NODE_SUBQUERY, position, operands, operand_count);
    node->subquery_kind = kind;
    const uint8_t *start = p->token.text.data;
    node->query = parse_subquery(p);
    node->query_text = (Bytes){start, p->last_end - start};
    return node;
}

Relation *select_new(Parser *p, Relation *input) {
    Relation *relation = relation_new(p, RELATION_SELECT, nullptr);
    relation->select = NEW(p->cx, Select);
    relation->select->from = input;
    return relation;
}

Relation *select_all(Parser *p, Relation *input) {
    Relation *relation = select_new(p, input);
    LIST_ADD(p->cx, &relation->select->items, node_new(p, NODE_STAR, input->position, nullptr, 0));
    return relation;
}

bool accept_lone_all(Parser *p) {
    Token next = peek(p);
    bool is_alone = next.kind != TOKEN_SYMBOL || token_is_any(next, WORDS(")", ";", "|>"));
    return is_alone && accept(p, "ALL");
}

/* select_list: ("DISTINCT" | "ALL")? named_expressions */
void parse_select_list(Parser *p, Select *select) {
    if (!token_is_any(peek(p), WORDS(",", "FROM")))
        select->is_distinct = !accept(p, "ALL") && accept(p, "DISTINCT");
    select->items = parse_named_expressions(p);
}

/* select: "SELECT" select_list ("FROM" from)? lateral_views ("WHERE" expression)?
 *         ("GROUP" "BY" group_by)? ("HAVING" expression)? window_clause
 * `from` is the FROM clause if that came first, or NULL. */
static Relation *parse_select(Parser *p, Relation *from) {
    Relation *relation = select_new(p, nullptr);
    Select *select = relation->select;
    expect(p, "SELECT");
    parse_select_list(p, select);
    if (at(p, "USING") && peek(p).kind == TOKEN_STRING)
        fail_unsupported(p, "TRANSFORM with a script");
    select->from = !from && accept(p, "FROM") ? parse_from(p) : parse_lateral_views(p, from);
    if (accept(p, "WHERE"))
        select->where = parse_expression(p);
    if (accept_pair(p, "GROUP", "BY"))
        parse_group_by(p, select);
    if (accept(p, "HAVING"))
        select->having = parse_expression(p);
    return parse_window_clause(p, relation);
}

/* term: select | "FROM" from select? | values | "TABLE" table | subquery */
static Relation *parse_term(Parser *p) {
    if (at(p, "SELECT"))
        return parse_select(p, nullptr);
    if (at(p, "VALUES"))
        return parse_values(p);
    if (accept(p, "TABLE"))
        return parse_table(p);
    if (!accept(p, "FROM"))
        return parse_subquery(p);
    Relation *from = parse_from(p);
    if (at(p, "SELECT"))
        return parse_select(p, from);
    return at(p, "|>") ? from : select_all(p, from);
}

/* Set operations */

bool at_set_operator(const Parser *p) {
    return token_is_any(p->token, WORDS("UNION", "INTERSECT", "EXCEPT", "MINUS"));
}

/* set_operator: ("UNION" | "INTERSECT" | "EXCEPT" | "MINUS") ("ALL" | "DISTINCT")?
 * Returns the operation, with `left` as its first branch. */
static Relation *parse_set_operator(Parser *p, Relation *left) {
    RelationKind kind = at(p, "UNION")       ? RELATION_UNION
                        : at(p, "INTERSECT") ? RELATION_INTERSECT
                                             : RELATION_EXCEPT;
    Relation *operation = relation_new(p, kind, nullptr);
    take(p);
    operation->is_distinct = accept(p, "DISTINCT") || !accept(p, "ALL");
    /* A chain of UNIONs is one node, unless ALL follows DISTINCT. */
    if (kind == RELATION_UNION && left->kind == kind &&
        (operation->is_distinct || !left->is_distinct))
        operation->branches = left->branches;
    else
        LIST_ADD(p->cx, &operation->branches, left);
    return operation;
}

/* set_operand: set_operator term */
Relation *parse_set_operand(Parser *p, Relation *left) {
    Relation *operation = parse_set_operator(p, left);
    LIST_ADD(p->cx, &operation->branches, parse_term(p));
    return operation;
}

/* intersections: ("INTERSECT" ... term)* */
static Relation *parse_intersections(Parser *p, Relation *left) {
    while (at(p, "INTERSECT"))
        left = parse_set_operand(p, left);
    return left;
}

/* set_operations: intersections (set_operator term intersections)* */
static Relation *parse_set_operations(Parser *p, Relation *left) {
    Relation *result = parse_intersections(p, left);
    while (at_set_operator(p)) {
        result = parse_set_operator(p, result);
        LIST_ADD(p->cx, &result->branches, parse_intersections(p, parse_term(p)));
    }
    return result;
}

/* ORDER BY and LIMIT */

/* ordering: ("ALL" | expression) ("ASC" | "DESC")? ("NULLS" ("FIRST" | "LAST"))? */
static Ordering parse_ordering(Parser *p, bool allows_all) {
    Ordering ordering = {.key = allows_all && accept_lone_all(p) ? nullptr : parse_expression(p)};
    ordering.is_descending = !accept(p, "ASC") && accept(p, "DESC");
    ordering.nulls_first = accept_pair(p, "NULLS", "FIRST") ||
                           (!accept_pair(p, "NULLS", "LAST") && !ordering.is_descending);
    return ordering;
}

static void append_orderings(Parser *p, OrderingList *order, bool allows_all) {
    do
        LIST_ADD(p->cx, order, parse_ordering(p, allows_all));
    while (accept(p, ","));
}

/* orderings: ordering ("," ordering)* */
OrderingList parse_orderings(Parser *p) {
    OrderingList order = {};
    append_orderings(p, &order, false);
    return order;
}

/* order: "ORDER" "BY" orderings | "CLUSTER" "BY" expressions |
 *        ("DISTRIBUTE" "BY" expressions)? ("SORT" "BY" orderings)?
 * Rows are never shuffled: after DISTRIBUTE BY or CLUSTER BY they are all in one partition. */
static void parse_order(Parser *p, Select *select) {
    if (accept_pair(p, "ORDER", "BY")) {
        append_orderings(p, &select->order, true);
    } else if (accept_pair(p, "CLUSTER", "BY")) {
        NodeList keys = parse_expressions(p);
        for (int i = 0; i < keys.count; i++)
            LIST_ADD(p->cx, &select->order, (Ordering){keys.items[i], .nulls_first = true});
    } else {
        if (accept_pair(p, "DISTRIBUTE", "BY"))
            select->distribution_keys = parse_expressions(p);
        else if (at(p, "SORT"))
            LIST_ADD(p->cx, &select->order,
                     (Ordering){.key = node_call(p, parser_position(p), "spark_partition_id",
                                                 nullptr, 0)});
        if (accept_pair(p, "SORT", "BY"))
            append_orderings(p, &select->order, true);
    }
    if (token_is_any(p->token, WORDS("CLUSTER", "DISTRIBUTE", "SORT")))
        context_fail(p->cx, parser_position(p),
                     "UNSUPPORTED_FEATURE.COMBINATION_QUERY_RESULT_CLAUSES",
                     "Of ORDER BY, CLUSTER BY, DISTRIBUTE BY and SORT BY, only the last two can be "
                     "combined.");
}

bool at_result_clause(const Parser *p) {
    return token_is_any(
        p->token, WORDS("ORDER", "CLUSTER", "DISTRIBUTE", "SORT", "WINDOW", "LIMIT", "OFFSET"));
}

/* The SELECT to which the result clauses of `query` can be added, or NULL. */
static Select *find_open_select(const Relation *query) {
    if (query->kind == RELATION_WINDOW_CLAUSE)
        query = query->input;
    Select *select = query->kind == RELATION_SELECT ? query->select : nullptr;
    return select && !select->order.count && !select->limit && !select->offset ? select : nullptr;
}

/* result_clauses: order window_clause ("LIMIT" ("ALL" | expression))? ("OFFSET" expression)? */
Relation *parse_result_clauses(Parser *p, Relation *query) {
    if (!at_result_clause(p))
        return query;
    if (!find_open_select(query))
        query = select_all(p, query);
    Select *select = find_open_select(query);
    parse_order(p, select);
    query = parse_window_clause(p, query);
    if (accept(p, "LIMIT") && !accept(p, "ALL"))
        select->limit = parse_expression(p);
    if (accept(p, "OFFSET"))
        select->offset = parse_expression(p);
    return query;
}

/* body: term set_operations result_clauses (pipe set_operations result_clauses)* */
static Relation *parse_body(Parser *p) {
    for (Relation *query = parse_term(p);; query = parse_pipe(p, query)) {
        query = parse_result_clauses(p, parse_set_operations(p, query));
        if (!at(p, "|>"))
            return query;
    }
}

/* named_query: name column_aliases ("MAX" "RECURSION" "LEVEL" NUMBER)? "AS"? subquery */
static NamedQuery parse_named_query(Parser *p, bool is_recursive) {
    NamedQuery named = {.position = parser_position(p), .is_recursive = is_recursive};
    named.name = parse_name(p);
    named.query = parse_column_aliases(p, nullptr, named.name);
    if (accept_pair(p, "MAX", "RECURSION")) {
        expect(p, "LEVEL");
        named.max_level = accept_literal(p);
        if (!named.max_level || named.max_level->type->kind != WS_INT)
            fail_expecting(p, "an INT literal after MAX RECURSION LEVEL");
    }
    accept(p, "AS");
    named.query->input = parse_subquery(p);
    return named;
}

/* query: ("WITH" "RECURSIVE"? named_query ("," named_query)*)? body */
Relation *parse_query(Parser *p) {
    if (!at(p, "WITH"))
        return parse_body(p);
    Relation *with = relation_new(p, RELATION_WITH, nullptr);
    take(p);
    bool is_recursive = !token_is_any(peek(p), WORDS("AS", "(")) && accept(p, "RECURSIVE");
    do
        LIST_ADD(p->cx, &with->named, parse_named_query(p, is_recursive));
    while (accept(p, ","));
    with->input = parse_body(p);
    return with;
}
