/* The rules for calls, and for the functions whose arguments have a syntax of their own. */
#include "sql/parser.h"

/* Parses the text between the parentheses. If that is an ordinary argument list, it returns NULL
 * and leaves the arguments parsed so far in `args`. */
typedef Node *SpecialForm(Parser *p, int position, const char *name, NodeList *args);

static void add_expression(Parser *p, NodeList *args) {
    LIST_ADD(p->cx, args, parse_expression(p));
}

static void add_word(Parser *p, NodeList *args) {
    int position = parser_position(p);
    LIST_ADD(p->cx, args, node_string(p, position, parse_name(p)));
}

static Node *create_call(Parser *p, int position, const char *name, const NodeList *args) {
    return node_call(p, position, name, args->items, args->count);
}

/* cast: expression "AS" type */
static Node *parse_cast(Parser *p, int position, const char *name, NodeList *args) {
    add_expression(p, args);
    expect(p, "AS");
    Node *cast = node_new(p, NODE_CAST, position, args->items, 1);
    cast->type = parse_type(p);
    if (at(p, "COLLATE"))
        fail_unsupported(p, "COLLATE");
    cast->is_try = names_match(name, "try_cast");
    return cast;
}

/* extract: name "FROM" expression */
static Node *parse_extract(Parser *p, int position, const char *name, NodeList *args) {
    if (!token_is(peek(p), "FROM"))
        return nullptr;
    if (p->token.kind == TOKEN_STRING)
        add_expression(p, args);
    else
        add_word(p, args);
    expect(p, "FROM");
    add_expression(p, args);
    Node *call = create_call(p, position, name, args);
    call->notation = "extract($1 FROM $2)";
    return call;
}

/* substring: expression ("FROM" | ",") expression (("FOR" | ",") expression)? */
static Node *parse_substring(Parser *p, [[maybe_unused]] int position,
                             [[maybe_unused]] const char *name, NodeList *args) {
    add_expression(p, args);
    if (accept(p, "FROM") || accept(p, ","))
        add_expression(p, args);
    if (accept(p, "FOR"))
        add_expression(p, args);
    return nullptr;
}

/* position: value "IN" value */
static Node *parse_position(Parser *p, int position, [[maybe_unused]] const char *name,
                            NodeList *args) {
    nest(p);
    LIST_ADD(p->cx, args, parse_value(p));
    unnest(p);
    if (!accept(p, "IN"))
        return nullptr;
    add_expression(p, args);
    return create_call(p, position, "locate", args);
}

/* overlay: expression "PLACING" expression "FROM" expression ("FOR" expression)? */
static Node *parse_overlay(Parser *p, [[maybe_unused]] int position,
                           [[maybe_unused]] const char *name, NodeList *args) {
    add_expression(p, args);
    if (!accept(p, "PLACING"))
        return nullptr;
    add_expression(p, args);
    expect(p, "FROM");
    add_expression(p, args);
    if (accept(p, "FOR"))
        add_expression(p, args);
    return nullptr;
}

/* trim: ("BOTH" | "LEADING" | "TRAILING")? expression? "FROM" expression */
static Node *parse_trim(Parser *p, int position, const char *name, NodeList *args) {
    bool has_side = token_is_any(p->token, WORDS("BOTH", "LEADING", "TRAILING")) &&
                    !token_is_any(peek(p), WORDS(")", ","));
    Token side = has_side ? take(p) : (Token){};
    if (!at(p, "FROM"))
        add_expression(p, args);
    if (!has_side && !at(p, "FROM"))
        return nullptr;
    expect(p, "FROM");
    add_expression(p, args);
    bool is_leading = token_is(side, "LEADING"), is_trailing = token_is(side, "TRAILING");
    Node *call = create_call(p, position,
                             is_leading    ? "ltrim"
                             : is_trailing ? "rtrim"
                                           : name,
                             args);
    if (args->count == 1)
        return call;
    if (is_leading || is_trailing) {
        call->notation = is_leading ? "TRIM(LEADING $1 FROM $2)" : "TRIM(TRAILING $1 FROM $2)";
        return call;
    }
    call = NODE_CALL_OF(p, position, "btrim", args->items[1], args->items[0]);
    call->notation = "TRIM(BOTH $2 FROM $1)";
    return call;
}

static const char *const time_units[] = {"YEAR",   "QUARTER",     "MONTH",       "WEEK",
                                         "DAY",    "DAYOFYEAR",   "HOUR",        "MINUTE",
                                         "SECOND", "MILLISECOND", "MICROSECOND", nullptr};

/* time_step: name "," expression "," expression. With two arguments, dateadd and its synonyms are
 * other functions, and the name is a column's. */
static Node *parse_time_step(Parser *p, int position, const char *name, NodeList *args) {
    bool is_unit = token_is_any(p->token, time_units), is_quoted = p->token.kind == TOKEN_STRING;
    Token unit = p->token;
    bool is_single = (is_quoted || token_is_name(unit)) && token_is(peek(p), ",");
    *args = parse_expressions(p);
    if (args->count != 3 || !is_single)
        return nullptr;
    if (!is_unit)
        context_fail(p->cx, args->items[0]->position,
                     is_quoted ? "INVALID_PARAMETER_VALUE.DATETIME_UNIT" : "UNRESOLVED_ROUTINE",
                     "%s needs a unit without quotes, such as DAY or HOUR, but got %.*s.", name,
                     BYTES_ARG(unit.text));
    args->items[0] = node_string(p, args->items[0]->position, args->items[0]->name);
    bool adds = lower_case(name[strlen(name) - 1]) == 'd';
    return create_call(p, position, adds ? "timestampadd" : "timestampdiff", args);
}

static const struct {
    const char *name;
    SpecialForm *parse;
} special_forms[] = {
    {"cast", parse_cast},
    {"try_cast", parse_cast},
    {"extract", parse_extract},
    {"substring", parse_substring},
    {"substr", parse_substring},
    {"position", parse_position},
    {"overlay", parse_overlay},
    {"trim", parse_trim},
    {"timestampadd", parse_time_step},
    {"dateadd", parse_time_step},
    {"date_add", parse_time_step},
    {"timestampdiff", parse_time_step},
    {"timediff", parse_time_step},
    {"datediff", parse_time_step},
    {"date_diff", parse_time_step},
};

/* null_treatment: (("IGNORE" | "RESPECT") "NULLS")? */
static void parse_null_treatment(Parser *p, Node *call) {
    if (accept_pair(p, "IGNORE", "NULLS"))
        call->ignores_nulls = true;
    else
        accept_pair(p, "RESPECT", "NULLS");
}

/* argument: (name "=>")? expression */
static Node *parse_argument(Parser *p) {
    if (!token_is_name(p->token) || !token_is(peek(p), "=>"))
        return parse_expression(p);
    int position = parser_position(p);
    const char *name = parse_name(p);
    take(p);
    Node *argument = node_new(p, NODE_NAMED_ARGUMENT, position, ITEMS(Node *, parse_expression(p)));
    argument->name = name;
    return argument;
}

/* arguments: ("DISTINCT" | "ALL")? (argument ("," argument)*)? null_treatment
 * Only struct() takes aliases. Some arguments may have been read already. */
static Node *parse_arguments(Parser *p, int position, const char *name, NodeList *args) {
    bool is_distinct = !args->count && accept(p, "DISTINCT");
    if (!args->count && at(p, "ALL") && !token_is_any(peek(p), WORDS(")", ",")))
        take(p);
    bool takes_aliases = names_match(name, "struct");
    while (args->count ? accept(p, ",") : !at(p, ")")) {
        LIST_ADD(p->cx, args, takes_aliases ? parse_named_expression(p) : parse_argument(p));
    }
    Node *call = create_call(p, position, name, args);
    call->is_distinct = is_distinct;
    parse_null_treatment(p, call);
    return call;
}

/* call_clauses: ("WITHIN" "GROUP" "(" "ORDER" "BY" orderings ")")?
 *               ("FILTER" "(" "WHERE" expression ")")? null_treatment ("OVER" window)? */
static void parse_call_clauses(Parser *p, Node *call) {
    if (accept_pair(p, "WITHIN", "GROUP")) {
        expect(p, "(");
        expect(p, "ORDER");
        expect(p, "BY");
        OrderingList order = parse_orderings(p);
        call->within_group = context_copy(p->cx, &order, sizeof order);
        expect(p, ")");
    }
    if (accept_pair(p, "FILTER", "(")) {
        expect(p, "WHERE");
        call->filter = parse_expression(p);
        call->depth = (int)max64(call->depth, call->filter->depth + 1);
        expect(p, ")");
    }
    parse_null_treatment(p, call);
    if (at(p, "OVER") && (token_is(peek(p), "(") || token_is_name(peek(p))) &&
        !token_is(peek(p), "FROM") && accept(p, "OVER"))
        call->window = parse_window(p);
}

/* call: name "(" (a special form | arguments) ")" call_clauses */
Node *parse_call(Parser *p) {
    int position = parser_position(p);
    const char *name = parse_name(p);
    if (names_match(name, "identifier"))
        fail_unsupported(p, "IDENTIFIER()");
    expect(p, "(");
    NodeList args = {};
    Node *call = nullptr;
    for (int i = 0; i < COUNT_OF(special_forms); i++)
        if (names_match(name, special_forms[i].name) && !at(p, ")"))
            call = special_forms[i].parse(p, position, name, &args);
    if (!call)
        call = parse_arguments(p, position, name, &args);
    expect(p, ")");
    if (call->kind == NODE_CALL)
        parse_call_clauses(p, call);
    return call;
}
