/* Parses a signature with the SQL lexer and type parser. */
#include "binder/signature.h"

#include "sql/lexer.h"
#include "sql/syntax.h"

#define KIND_RANGE(first, last) (KIND_BIT((last) + 1) - KIND_BIT(first))

static const struct {
    const char *name;
    KindSet kinds;
} classes[] = {
    {"any", ALL_KINDS},
    {"integral", KIND_RANGE(WS_TINYINT, WS_BIGINT)},
    {"real", KIND_RANGE(WS_FLOAT, WS_DOUBLE)},
    {"numeric", KIND_RANGE(WS_TINYINT, WS_DECIMAL)},
    {"decimal", KIND_BIT(WS_DECIMAL)},
    {"year_month", KIND_BIT(WS_YEAR_MONTH)},
    {"day_time", KIND_BIT(WS_DAY_TIME)},
    {"array", KIND_BIT(WS_ARRAY)},
    {"map", KIND_BIT(WS_MAP)},
    {"struct", KIND_BIT(WS_STRUCT)},
    {"lambda", 0},
};

typedef struct Reader {
    Context *cx;
    Bytes rest;
    Signature *signature;
} Reader;

static Token next_token(Reader *in) {
    Token token = token_first(in->rest);
    in->rest = bytes_slice(in->rest, token_end(token) - in->rest.data, in->rest.size);
    return token;
}

static bool accept_token(Reader *in, const char *text) {
    Reader ahead = *in;
    if (!token_is(next_token(&ahead), text))
        return false;
    *in = ahead;
    return true;
}

static bool accept_ellipsis(Reader *in) {
    int count = 0;
    while (accept_token(in, "."))
        count++;
    return count > 0;
}

/* element: "T" (":" element)? | class | type */
static Pattern read_element(Reader *in) {
    if (accept_token(in, "T")) {
        if (accept_token(in, ":"))
            in->signature->generic_kinds = read_element(in).kinds;
        return (Pattern){.kinds = ALL_KINDS, .is_generic = true};
    }
    Reader ahead = *in;
    Token name = next_token(&ahead);
    bool has_parts = accept_token(&ahead, "<") || accept_token(&ahead, "(");
    for (int i = 0; i < COUNT_OF(classes) && !has_parts; i++) {
        if (token_is(name, classes[i].name)) {
            *in = ahead;
            return (Pattern){.kinds = classes[i].kinds};
        }
    }
    const ws_type *type = parse_type_prefix(in->cx, &in->rest);
    return (Pattern){.kinds = KIND_BIT(type->kind), .type = type};
}

/* pattern: "array" "<" element ">" | element */
static Pattern read_pattern(Reader *in) {
    Reader ahead = *in;
    if (!accept_token(&ahead, "array") || !accept_token(&ahead, "<"))
        return read_element(in);
    *in = ahead;
    Pattern pattern = read_element(in);
    pattern.in_array = true;

    accept_token(in, ">");
    return pattern;
}

/* The text up to the next comma outside parentheses. */
static const char *read_default_sql(Reader *in) {
    const uint8_t *start = in->rest.data;
    for (int depth = 0;;) {
        Token token = token_first(in->rest);
        if (token.kind == TOKEN_END || (depth == 0 && token_is(token, ",")))
            return context_string(in->cx, (Bytes){start, in->rest.data - start});
        depth += token_is(token, "(") - token_is(token, ")");
        next_token(in);
    }
}

/* parameter: "const"? pattern ("?" | "=" SQL | "...")? */
static void read_parameter(Reader *in) {
    Signature *signature = in->signature;
    Parameter parameter = {.is_constant = accept_token(in, "const")};
    const uint8_t *start = token_first(in->rest).text.data;
    parameter.pattern = read_pattern(in);
    parameter.text = (Bytes){start, in->rest.data - start};
    while (parameter.text.data[parameter.text.size - 1] == ' ')
        parameter.text.size--;
    if (accept_token(in, "="))
        parameter.default_sql = read_default_sql(in);
    else if (accept_ellipsis(in))
        signature->is_variadic = true;
    else if (!accept_token(in, "?"))
        signature->required_count++;
    LIST_ADD(in->cx, &signature->parameters, parameter);
}

/* signature: (parameter ("," parameter)*)? "->" ("?" | "$" NUMBER | pattern) */
const Signature *signature_parse(Context *cx, const char *text) {
    Signature *signature = NEW(cx, Signature);
    signature->generic_kinds = ALL_KINDS;
    Reader in = {cx, bytes_of(text), signature};
    Token first = token_first(in.rest);
    if (!token_is(first, "->")) {
        in.rest.size = strstr(text, "->") - text;
        do
            read_parameter(&in);
        while (accept_token(&in, ","));
        if (token_first(in.rest).kind != TOKEN_END)
            context_fail(cx, WS_NO_POSITION, "INTERNAL_ERROR", "Malformed signature: %s", text);
    }
    in.rest = bytes_of(strstr(text, "->") + 2);
    if (accept_token(&in, "$"))
        signature->result_argument = next_token(&in).text.data[0] - '0';
    else if (accept_token(&in, "?"))
        signature->result.kinds = ALL_KINDS;
    else
        signature->result = read_pattern(&in);
    return signature;
}

bool signature_takes(const Signature *signature, int arg_count) {
    return arg_count >= signature->required_count &&
           (signature->is_variadic || arg_count <= signature->parameters.count);
}

const Parameter *signature_parameter(const Signature *signature, int index) {
    return &signature->parameters.items[min64(index, signature->parameters.count - 1)];
}

bool pattern_matches(const Pattern *pattern, const ws_type *type) {
    if (pattern->in_array) {
        if (type->kind != WS_ARRAY)
            return false;
        type = type_child(type, 0);
    }
    return pattern->type ? ws_type_equal(pattern->type, type)
                         : (pattern->kinds & KIND_BIT(type->kind)) != 0;
}
