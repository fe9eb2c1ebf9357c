/* The rules for the forms that start with #, into which the Python package translates PySpark's
 * plans. They express what a DataFrame can do and SQL cannot; binder/data_frame.c has their
 * meaning. Spark's SQL has no #, so they change no statement of its own. They are not for users.
 *
 * SQL that a user wrote arrives in a string literal and is parsed by itself, so it cannot change
 * the structure of the statement around it. */
#include "sql/parser.h"

static int64_t parse_integer(Parser *p) {
    const Node *literal = accept_literal(p);
    if (!literal || !type_is_integral(literal->type))
        fail_expecting(p, "an integer");
    return literal->value.integer;
}

/* Embedded text */

static Parser start_embedded(Parser *p) {
    Parser inner = parser_start(p->cx, parse_string(p), false);
    inner.nesting = p->nesting;
    inner.node_count = p->node_count;
    nest(&inner);
    return inner;
}

static void finish_embedded(Parser *p, const Parser *inner) {
    if (inner->token.kind != TOKEN_END)
        fail_expecting(inner, "the end of the text");
    p->node_count = inner->node_count;
}

/* A second name after the first makes a list of columns, except in types such as INTERVAL DAY. */
static bool at_column_list(const Parser *p) {
    Token next = peek(p);
    if (at(p, "INTERVAL"))
        return token_is_name(next) &&
               !token_is_any(next, WORDS("YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"));
    return token_is(next, ":") || (token_is_name(next) && !token_is(next, "WITHOUT"));
}

/* A string that holds a type or a list of columns. */
static const ws_type *parse_embedded_type(Parser *p, Buffer *nullability) {
    Parser inner = start_embedded(p);
    inner.nullability = nullability;
    bool is_list = at_column_list(&inner);
    if (is_list)
        buffer_add_byte(nullability, '1');
    const ws_type *type = is_list ? parse_fields(&inner) : parse_type(&inner);
    finish_embedded(p, &inner);
    return type;
}

/* data_frame_type: "#" "TYPE" string */
const ws_type *parse_data_frame_type(Parser *p) {
    expect(p, "#");
    expect(p, "TYPE");
    return parse_embedded_type(p, &(Buffer){.cx = p->cx});
}

/* Expressions */

/* column: NUMBER "," (name | "*"), where the number is the ID of the plan that has the column */
static Node *parse_plan_column(Parser *p, int position) {
    int64_t plan_id = parse_integer(p);
    expect(p, ",");
    Node *node = node_new(p, accept(p, "*") ? NODE_STAR : NODE_NAME, position, nullptr, 0);
    if (node->kind == NODE_NAME)
        node->name = parse_name(p);
    node->plan_tag = plan_id + 1;
    return node;
}

/* data_frame_atom: "#" ("COLUMN" "(" column ")" | "ORDINAL" "(" NUMBER ")" |
 *                       "CONSTANT" "(" expression ")" | "ALIAS" "(" named_expression ")" |
 *                       "EXPRESSION" "(" string ")") */
Node *parse_data_frame_atom(Parser *p) {
    int position = parser_position(p);
    expect(p, "#");
    Node *node;
    if (accept_pair(p, "COLUMN", "(")) {
        node = parse_plan_column(p, position);
    } else if (accept_pair(p, "ORDINAL", "(")) {
        node = node_new(p, NODE_ORDINAL, position, nullptr, 0);
        node->value = value_integer(parse_integer(p));
    } else if (accept_pair(p, "CONSTANT", "(")) {
        node = node_new(p, NODE_CONSTANT, position, ITEMS(Node *, parse_expression(p)));
    } else if (accept_pair(p, "ALIAS", "(")) {
        node = parse_named_expression(p);
    } else if (accept_pair(p, "EXPRESSION", "(")) {
        Parser inner = start_embedded(p);
        node = parse_named_expression(&inner);
        finish_embedded(p, &inner);
    } else {
        fail_expecting(p, "COLUMN, ORDINAL, CONSTANT, ALIAS or EXPRESSION after #");
    }
    expect(p, ")");
    return node;
}

Node *accept_query_argument(Parser *p) {
    bool is_named = at(p, ":");
    if (!p->arguments || (!is_named && !at(p, "?")))
        return nullptr;
    take(p);
    const char *name = is_named ? parse_name(p) : nullptr;
    for (int i = is_named ? 0 : p->used_argument_count++; i < p->arguments->count; i++) {
        Node *argument = p->arguments->items[i];
        if (argument->kind != NODE_ALIAS && !is_named)
            return argument;
        if (argument->kind == NODE_ALIAS && is_named && strcmp(argument->name, name) == 0)
            return argument->args[0];
    }
    context_fail(p->cx, WS_NO_POSITION, "UNBOUND_SQL_PARAMETER",
                 "The parameter %s%.200s was given no value.", is_named ? ":" : "?",
                 is_named ? name : "");
}

/* Sources */

static Relation *create_annotation(Parser *p, Relation *input, AnnotationKind kind) {
    Relation *relation = relation_new(p, RELATION_ANNOTATION, input);
    relation->annotation.kind = kind;
    return relation;
}

/* schema: string. The result has one column of that type, with its nullability. */
static Relation *parse_schema(Parser *p) {
    Buffer nullability = {.cx = p->cx};
    Relation *query = select_new(p, nullptr);
    Node *null =
        node_literal(p, query->position, parse_embedded_type(p, &nullability), value_null());
    LIST_ADD(p->cx, &query->select->items, null);
    Relation *relation = create_annotation(p, query, ANNOTATION_NULLABILITY);
    relation->annotation.text = buffer_bytes(&nullability);
    return relation;
}

/* data_frame_source: "#" ("SCHEMA" schema | "INPUT" subquery |
 *                         "QUERY" "(" string ("," named_expression)* ")")
 * Unlike a subquery, the last two keep the table names of their columns. The expressions are the
 * values of the query's parameters: ? takes those without an alias in order. */
Relation *parse_data_frame_source(Parser *p) {
    expect(p, "#");
    if (accept(p, "SCHEMA"))
        return parse_schema(p);
    if (accept(p, "INPUT"))
        return parse_subquery(p);
    expect(p, "QUERY");
    expect(p, "(");
    Parser inner = start_embedded(p);
    NodeList arguments = accept(p, ",") ? parse_named_expressions(p) : (NodeList){};
    for (int i = 0; i < arguments.count; i++)
        if (arguments.items[i]->kind == NODE_ALIAS && !arguments.items[i]->name)
            fail_expecting(p, "one name for each parameter");
    expect(p, ")");
    inner.arguments = &arguments;
    Relation *query = parse_query(&inner);
    while (accept(&inner, ";"))
        continue;
    finish_embedded(p, &inner);
    return query;
}

/* Operators */

static Relation *create_select(Parser *p, Relation *input, SelectKind kind) {
    Relation *relation = kind == SELECT_FRAME_ROWS ? select_all(p, input) : select_new(p, input);
    relation->select->kind = kind;
    return relation;
}

/* select: select_list? ("GROUP" "BY" group_by)? ("HAVING" expression)? result_clauses */
static Relation *parse_projection(Parser *p, Relation *input) {
    Relation *relation = create_select(p, input, SELECT_FRAME);
    if (!at(p, "|>") && !at(p, ")") && p->token.kind != TOKEN_END)
        parse_select_list(p, relation->select);
    if (accept_pair(p, "GROUP", "BY"))
        parse_group_by(p, relation->select);
    if (accept(p, "HAVING"))
        relation->select->having = parse_expression(p);
    return parse_result_clauses(p, relation);
}

/* rows: ("WHERE" expression)? result_clauses */
static Relation *parse_rows(Parser *p, Relation *input) {
    Relation *relation = create_select(p, input, SELECT_FRAME_ROWS);
    if (accept(p, "WHERE"))
        relation->select->where = parse_expression(p);
    return parse_result_clauses(p, relation);
}

/* changes: named_expressions, each with one alias unless they are dropped */
static Relation *parse_changes(Parser *p, Relation *input, SelectKind kind) {
    Relation *relation = create_select(p, input, kind);
    NodeList items = relation->select->items = parse_named_expressions(p);
    for (int i = 0; i < items.count && kind != SELECT_FRAME_DROP; i++) {
        const Node *item = items.items[i];
        if (item->kind != NODE_ALIAS || !item->name ||
            (kind == SELECT_FRAME_RENAME && item->args[0]->kind != NODE_NAME))
            fail_expecting(p, "a list of columns with aliases");
    }
    return relation;
}

/* data_frame_operator: "#" (NUMBER | "SELECT" select | "ROWS" rows |
 *     ("EXTEND" | "RENAME" | "DROP") changes | "NAMES" name_list |
 *     "NULLABILITY" string | "METADATA" name string | "CACHED" name) */
Relation *parse_data_frame_operator(Parser *p, Relation *input) {
    expect(p, "#");
    if (accept(p, "SELECT"))
        return parse_projection(p, input);
    if (accept(p, "ROWS"))
        return parse_rows(p, input);
    if (accept(p, "EXTEND"))
        return parse_changes(p, input, SELECT_FRAME_EXTEND);
    if (accept(p, "RENAME"))
        return parse_changes(p, input, SELECT_FRAME_RENAME);
    if (accept(p, "DROP"))
        return parse_changes(p, input, SELECT_FRAME_DROP);
    Relation *relation;
    if (accept(p, "NAMES")) {
        relation = relation_new(p, RELATION_ALIAS, input);
        relation->name = "toDF";
        relation->columns = parse_name_list(p);
    } else if (accept(p, "NULLABILITY")) {
        relation = create_annotation(p, input, ANNOTATION_NULLABILITY);
        relation->annotation.text = parse_string(p);
    } else if (accept(p, "METADATA")) {
        relation = create_annotation(p, input, ANNOTATION_METADATA);
        relation->name = parse_name(p);
        relation->annotation.text = parse_string(p);
    } else if (accept(p, "CACHED")) {
        relation = create_annotation(p, input, ANNOTATION_CACHED);
        relation->name = parse_name(p);
    } else {
        relation = create_annotation(p, input, ANNOTATION_PLAN_ID);
        relation->annotation.plan_tag = parse_integer(p) + 1;
    }
    return relation;
}
