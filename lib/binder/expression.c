/* Syntax to typed expressions. */
#include "binder/call.h"
#include "binder/data_frame.h"
#include "binder/overload.h"
#include "binder/subquery.h"
#include "binder/suggest.h"
#include "value/time_text.h"

/* Literals and parameters */

static Expr *bind_time_literal(Binder *binder, const Node *node) {
    /* Only a text that does not start with a year can depend on the clock. */
    Bytes text = node->value.bytes;
    bool has_year = text.size >= 4 && is_digit(text.data[0]) && is_digit(text.data[2]);
    int64_t now = has_year || text_is(text, "epoch") ? 0 : bind_now(binder);
    return bind_literal(binder, node->type,
                        value_integer(time_literal(binder->cx, binder->position, node->type->kind,
                                                   text, bind_settings(binder)->zone, now)));
}

typedef struct ParameterText {
    Context *cx;
    Bytes text;
    const Node *literal;
} ParameterText;

static void read_parameter_text(void *state) {
    ParameterText *parameter = state;
    parameter->literal = parse_lone_literal(parameter->cx, parameter->text);
}

/* Such text is an identifier, like a postal code, which would lose its zeros as a number. */
static bool has_leading_zero(Bytes text) {
    int64_t start = text.size && (text.data[0] == '-' || text.data[0] == '+');
    return text.size >= start + 2 && text.data[start] == '0' && is_digit(text.data[start + 1]);
}

static Expr *bind_named_parameter(Binder *binder, const char *name) {
    const Catalog *catalog = binder->catalog;
    const ws_type *type = nullptr;
    Value value;
    if (!catalog->find_parameter(catalog->state, binder->view_name, name, &type, &value))
        BINDER_FAIL(binder, "UNBOUND_SQL_PARAMETER", "The parameter :%.200s was given no value.",
                    name);
    if (type)
        return bind_literal(binder, type, value);
    ParameterText parameter = {.cx = binder->cx, .text = value.bytes};
    if (!has_leading_zero(value.bytes) &&
        context_try(binder->cx, read_parameter_text, &parameter) == WS_OUT_OF_MEMORY)
        context_raise(binder->cx);
    return parameter.literal ? bind_node(binder, &(NameScope){}, parameter.literal)
                             : bind_literal(binder, TYPE(STRING), value);
}

static Expr *bind_argument(Binder *binder, const NameScope *scope, int64_t number) {
    if (number < 1 || number > scope->argument_count)
        BINDER_FAIL(binder, "INTERNAL_ERROR", "An expansion reads argument %d of %d.", (int)number,
                    scope->argument_count);
    return scope->arguments[number - 1];
}

/* Names, fields and subscripts */

static Expr *bind_name(Binder *binder, const NameScope *scope, const Node *node) {
    const char *name = node->name;
    Expr *expr = find_tagged_column(binder, scope, node);
    if (!expr)
        expr = scope_find(binder, scope, name);
    if (!expr)
        expr = scope_find_outer(binder, scope, node);
    if (expr)
        return expr;
    if (token_is_any((Token){TOKEN_WORD, bytes_of(name)},
                     (const char *[]){"current_date", "current_timestamp", "current_time",
                                      "current_user", "session_user", "user", nullptr}))
        return bind_call(binder, name, nullptr, 0);
    if (names_match(name, "grouping__id"))
        return bind_call(binder, "grouping_id", nullptr, 0);
    scope_fail_unresolved(binder, scope, name);
}

static Expr *bind_ordinal(Binder *binder, const NameScope *scope, int64_t number) {
    int count = 0;
    for (int i = 0; scope->inputs && i < scope->inputs->list.count; i++)
        if (!scope->inputs->list.items[i].is_hidden && ++count == number)
            return scope->inputs->list.items[i].column->reference;
    BINDER_FAIL(binder, "GROUP_BY_POS_OUT_OF_RANGE",
                "There is no column %d: those of the input count from 1 to %d.", (int)number,
                count);
}

int find_field_index(Binder *binder, const ws_type *type, const char *name) {
    int found = -1;
    binder_charge(binder, type->field_count / 64);
    for (int i = 0; i < type->field_count; i++) {
        if (!names_match(type->fields[i].name, name))
            continue;
        if (found >= 0)
            BINDER_FAIL(binder, "AMBIGUOUS_REFERENCE_TO_FIELDS",
                        "The struct has several fields named `%.200s`.", name);
        found = i;
    }
    if (found >= 0)
        return found;
    Suggestion suggestion = {.expected = name};
    for (int i = 0; i < type->field_count; i++)
        suggestion_consider(&suggestion, type->fields[i].name);
    BINDER_FAIL(binder, "FIELD_NOT_FOUND", "There is no field `%.200s` in %.400s.%s", name,
                type_name(binder->cx, type), suggestion_text(binder->cx, &suggestion, ""));
}

/* container[key], and container.key too, as Spark makes no difference. */
static Expr *bind_extraction(Binder *binder, Expr *container, Expr *key) {
    const ws_type *type = container->type;

    if (!type_is_nested(type))
        BINDER_FAIL(binder, "INVALID_EXTRACT_BASE_FIELD_TYPE",
                    "Only a struct, an array or a map has parts, but %s is %s.",
                    expr_text(binder->cx, container), type_name(binder->cx, type));
    bool is_name =
        key->kind == EXPR_LITERAL && key->type->kind == WS_STRING && !key->literal.is_null;
    const ws_type *row = type->kind == WS_ARRAY ? type_child(type, 0) : type;
    if (is_name && row->kind == WS_STRUCT)
        return bind_field(
            binder, container,
            find_field_index(binder, row, context_string(binder->cx, key->literal.bytes)));
    if (type->kind == WS_STRUCT)
        BINDER_FAIL(binder, "INVALID_EXTRACT_FIELD_TYPE",
                    "A struct's field is chosen by a string literal, not by %s.",
                    expr_text(binder->cx, key));
    return BIND_CALL(binder, "[]", container, key);
}

static Expr *bind_dotted(Binder *binder, const NameScope *scope, const Node *node) {
    Expr *column = scope_find_qualified(binder, scope, node);
    if (column)
        return column;
    const Node *base = node->args[0];
    if (base->kind == NODE_NAME && !find_tagged_column(binder, scope, base) &&
        !scope_find(binder, scope, base->name)) {
        column = scope_find_outer(binder, scope, node);
        if (column)
            return column;
        if (!scope_find_outer(binder, scope, base))
            scope_fail_unresolved(binder, scope,
                                  context_format(binder->cx, "%s.%s", base->name, node->name));
    }
    return bind_extraction(binder, bind_node(binder, scope, base), bind_string(binder, node->name));
}

static Expr *bind_subscript(Binder *binder, const NameScope *scope, const Node *node) {
    Expr *container = bind_node(binder, scope, node->args[0]);
    return bind_extraction(binder, container, bind_node(binder, scope, node->args[1]));
}

typedef struct PathBinding {
    Binder *binder;
    const NameScope *scope;
    const Node *node;
    Expr *result;
} PathBinding;

static void bind_path_step(void *state) {
    PathBinding *path = state;
    path->result = path->node->kind == NODE_FIELD
                       ? bind_dotted(path->binder, path->scope, path->node)
                       : bind_subscript(path->binder, path->scope, path->node);
}

/* Decorrelation compares outer references, and maps cannot be compared. So a constant path into an
 * outer value that contains a map becomes an outer reference itself. */
static Expr *hoist_outer_path(Binder *binder, const NameScope *scope, Expr *path) {
    if (path->kind != EXPR_CALL || !path->arg_count ||
        !type_contains(path->args[0]->type, WS_MAP) ||
        (path->arg_count > 1 && !path->args[1]->is_constant) || path->arg_count > 2)
        return path;
    const OuterReference *container = find_outer_reference(scope->environment, path->args[0]);
    if (!container)
        return path;
    Expr outer_path = *path;
    outer_path.args = (Expr *[]){container->value, path->args[path->arg_count - 1]};
    return add_outer_reference(binder, scope->environment->correlation,
                               bind_overload(binder, &outer_path));
}

/* In HAVING and ORDER BY a name may be both an alias and a column of the input. If the one that
 * takes precedence lacks the field or element, the other is used. */
static Expr *bind_path(Binder *binder, const NameScope *scope, const Node *node) {
    PathBinding path = {binder, scope, .node = node};
    bool has_alternative = scope->alias_rule == ALIAS_FIRST ||
                           (scope->alias_rule == ALIAS_UNLESS_KEY && node->kind == NODE_FIELD);
    const Node *base = node->args[0];
    if (has_alternative && base->kind == NODE_NAME &&
        names_find_first(binder, scope->aliases, base->name) &&
        names_find_first(binder, scope->inputs, base->name)) {
        int position = binder->position;
        ws_status status = context_try(binder->cx, bind_path_step, &path);
        if (status == WS_OK)
            return path.result;
        if (status != WS_QUERY_ERROR)
            context_raise(binder->cx);
        binder->position = position;
        NameScope *other = context_copy(binder->cx, scope, sizeof *scope);
        other->alias_rule = scope->alias_rule == ALIAS_FIRST ? ALIAS_LAST : ALIAS_FIRST;
        path.scope = other;
    }
    bind_path_step(&path);
    return hoist_outer_path(binder, scope, path.result);
}

/* Lambdas */

typedef struct Closure {
    const Node *node;
    const NameScope *scope;
} Closure;

Expr *create_unbound_lambda(Binder *binder, const NameScope *scope, const Node *node) {
    Expr lambda = {EXPR_LAMBDA, .type = TYPE(VOID)};
    lambda.syntax = context_copy(binder->cx, &(Closure){node, scope}, sizeof(Closure));
    HashMap seen = {};
    for (int i = 0; i < node->names.count; i++) {
        Column *parameter = NEW(binder->cx, Column);
        parameter->name = node->names.items[i];
        if (hash_map_find_name(binder->cx, &seen, parameter->name)->number++)
            BINDER_FAIL(binder, "INVALID_LAMBDA_FUNCTION_CALL.DUPLICATE_ARG_NAMES",
                        "A lambda has two parameters named `%.200s`.", parameter->name);
        columns_add(binder, &lambda.parameters, parameter);
    }
    return bind_overload(binder, &lambda);
}

Expr *bind_lambda(Binder *binder, const Expr *lambda, const ws_type *const *types, int count) {
    if (lambda->kind == EXPR_LAMBDA && !lambda->syntax) /* a bind rule has made it */
        return (Expr *)lambda;
    if (lambda->kind != EXPR_LAMBDA) { /* a value stands for a lambda that ignores its parameters */
        ColumnList parameters = {};
        for (int i = 0; i < count; i++)
            columns_add(binder, &parameters, bind_parameter(binder, "unused", types[i]));
        return bind_lambda_from_body(binder, parameters.items, count, (Expr *)lambda);
    }
    if (lambda->parameters.count != count)
        BINDER_FAIL(binder, "INVALID_LAMBDA_FUNCTION_CALL.NUM_ARGS_MISMATCH",
                    "This function's lambda takes %d parameter%s, not %d.", count,
                    count == 1 ? "" : "s", lambda->parameters.count);
    const Closure *closure = lambda->syntax;
    NameScope *inner = context_copy(binder->cx, closure->scope, sizeof *inner);
    inner->outer = closure->scope;
    inner->parameters = (ColumnList){};
    for (int i = 0; i < count; i++)
        columns_add(binder, &inner->parameters,
                    bind_parameter(binder, lambda->parameters.items[i]->name, types[i]));
    bool was_trying = binder->is_trying;
    binder->is_trying &= inner->is_expansion;
    Expr *body = bind_node(binder, inner, closure->node->args[0]);
    binder->is_trying = was_trying;
    Expr *bound = bind_lambda_from_body(binder, inner->parameters.items, count, body);
    bound->syntax = closure;
    return bound;
}

/* The rest */

static Expr *bind_cast_node(Binder *binder, const NameScope *scope, const Node *node) {
    EvalMode mode = node->is_try || binder->is_trying ? MODE_TRY : binder_mode(binder);
    return bind_cast_in_mode(binder, bind_node(binder, scope, node->args[0]), node->type, mode);
}

static Expr *bind_with_operand(Binder *binder, const NameScope *scope, const Node *node) {
    NameScope *inner = context_copy(binder->cx, scope, sizeof *scope);
    inner->operand = bind_node(binder, scope, node->args[0]);
    if (node->is_reevaluated && inner->operand->is_volatile)
        inner->operand = nullptr;
    return bind_node(binder, inner, node->args[1]);
}

static Expr *bind_by_kind(Binder *binder, const NameScope *scope, const Node *node) {
    switch (node->kind) {
    case NODE_LITERAL:
        return bind_literal(binder, node->type, node->value);
    case NODE_TIME_LITERAL:
        return bind_time_literal(binder, node);
    case NODE_PARAMETER:
        return bind_named_parameter(binder, node->name);
    case NODE_ARGUMENT:
        return bind_argument(binder, scope, node->value.integer);
    case NODE_NAME:
        return bind_name(binder, scope, node);
    case NODE_ORDINAL:
        return bind_ordinal(binder, scope, node->value.integer);
    case NODE_CONSTANT:
        Expr *constant = bind_node(binder, scope, node->args[0]);
        return bind_literal(binder, constant->type, bind_constant(binder, nullptr, constant));
    case NODE_NAMED_ARGUMENT:
        BINDER_FAIL(binder, "NAMED_PARAMETERS_NOT_SUPPORTED",
                    "This function takes no named arguments.");
    case NODE_FIELD:
    case NODE_SUBSCRIPT:
        return bind_path(binder, scope, node);
    case NODE_CALL:
        return bind_call_node(binder, scope, node);
    case NODE_CAST:
        return bind_cast_node(binder, scope, node);
    case NODE_WITH:
        return bind_with_operand(binder, scope, node);
    case NODE_SUBQUERY:
        return bind_subquery(binder, scope, node);
    case NODE_OPERAND:
        return scope->operand ? scope->operand : bind_node(binder, scope, node->owner);
    case NODE_ALIAS:
        if (!node->name)
            BINDER_FAIL(binder, "MULTI_ALIAS_WITHOUT_GENERATOR",
                        "Only a generator, such as explode, takes a list of aliases.");
        return bind_node(binder, scope, node->args[0]);
    case NODE_STAR:
        BINDER_FAIL(binder, "INVALID_USAGE_OF_STAR_OR_REGEX",
                    "A * may stand only in a select list or among a function's arguments.");
    case NODE_LAMBDA:
        break;
    }
    BINDER_FAIL(binder, "INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION",
                "A lambda may stand only as an argument of a function such as transform.");
}

Expr *bind_node_or_generator(Binder *binder, const NameScope *scope, const Node *node) {
    int before = binder_set_position(binder, node->position);
    binder_charge(binder, 1);
    Expr *expr = bind_by_kind(binder, scope, node);
    if (expr->kind == EXPR_LITERAL && type_is_integral(expr->type) &&
        (node->kind == NODE_CALL || node->kind == NODE_CAST))
        expr = bind_overload(binder, &(Expr){EXPR_LITERAL, expr->type, .literal = expr->literal,
                                             .was_computed = true});
    if (!scope->is_expansion && scope->inputs)
        hash_map_find_address(binder->cx, &binder->node_values, node)->value = expr;
    binder->position = before;
    return expr;
}

Expr *bind_node(Binder *binder, const NameScope *scope, const Node *node) {
    Expr *expr = bind_node_or_generator(binder, scope, node);
    if (expr_is_generator(expr) && !scope->is_expansion)
        context_fail(binder->cx, node->position, "UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS",
                     "%s makes rows, so it must be a whole item of a select list, or stand in FROM "
                     "or LATERAL VIEW.",
                     node->name);
    return expr;
}

static bool are_texts_equal(const void *a, const void *b) {
    return strcmp(a, b) == 0;
}

Expr *bind_sql(Binder *binder, const char *sql, Expr *const *args, int count) {
    Context *cx = binder->cx;
    HashSlot *slot = hash_map_find(cx, &binder->expansions, sql, hash_mix_bytes(0, bytes_of(sql)),
                                   are_texts_equal);
    if (!slot->value) {
        slot->key = context_string(cx, bytes_of(sql));
        slot->value = parse_expansion(cx, bytes_of(slot->key));
    }
    NameScope scope = {.is_expansion = true, .arguments = args, .argument_count = count};
    return bind_node(binder, &scope, slot->value);
}
