/* Matches arguments against each overload's signature, first exactly and then with implicit casts.
 * If none matches, the error describes the closest one. */
#include "binder/overload.h"

#include "binder/coerce.h"

/* A call, and how its arguments fit the overload that was tried last. */
typedef struct Match {
    Binder *binder;
    const Overloads *overloads;
    Expr **args;
    int count;
    const ws_type **types; /* that the arguments would be cast to */
    const ws_type *generic;
    int mismatch_index; /* the first argument that does not fit; `count` if T has no type */
} Match;

typedef enum Fit { FITS_EXACTLY, FITS_WITH_CASTS, DOES_NOT_FIT } Fit;

/* Fitting */

static const ws_type *find_generic_type(Match *match, const Signature *signature) {
    int count = 0;
    for (int i = 0; i < match->count; i++) {
        const Pattern *pattern = &signature_parameter(signature, i)->pattern;
        const ws_type *type = match->args[i]->type;
        if (pattern->is_generic && (!pattern->in_array || type->kind == WS_ARRAY))
            match->types[count++] = pattern->in_array ? type_child(type, 0) : type;
    }
    const ws_type *common = unify_types(match->binder, match->types, count);
    if (!common || (signature->generic_kinds & KIND_BIT(common->kind)))
        return common;
    return implicit_type(match->binder, common, &(Pattern){.kinds = signature->generic_kinds});
}

static const ws_type *get_pattern_type(const Match *match, const Pattern *pattern) {
    const ws_type *type = pattern->is_generic ? match->generic : pattern->type;
    return type && pattern->in_array ? type_array(match->binder->cx, type) : type;
}

/* What an argument would be cast to, or NULL. */
static const ws_type *find_argument_type(const Match *match, const Pattern *pattern,
                                         const Expr *arg) {
    if (arg->kind == EXPR_LAMBDA || !pattern->kinds)
        return pattern->kinds ? nullptr : arg->type;
    const ws_type *type = implicit_type(match->binder, arg->type, pattern);
    return type && pattern->is_generic ? get_pattern_type(match, pattern) : type;
}

static Fit match_overload(Match *match, const Overload *overload) {
    const Signature *signature = overload->signature;
    match->mismatch_index = match->count;
    if (!signature_takes(signature, match->count))
        return DOES_NOT_FIT;
    match->generic = find_generic_type(match, signature);
    if (!match->generic)
        return DOES_NOT_FIT;
    Fit result = FITS_EXACTLY;
    for (int i = 0; i < match->count; i++) {
        const Parameter *parameter = signature_parameter(signature, i);
        const Expr *arg = match->args[i];
        match->types[i] = find_argument_type(match, &parameter->pattern, arg);
        if (overload->function->takes_no_casts && arg->type->kind != WS_VOID &&
            !pattern_matches(&parameter->pattern, arg->type))
            match->types[i] = nullptr;
        if (!match->types[i] || (parameter->is_constant && !arg->is_constant)) {
            match->mismatch_index = i;
            return DOES_NOT_FIT;
        }
        if (!ws_type_equal(match->types[i], arg->type))
            result = FITS_WITH_CASTS;
    }
    return result;
}

static bool is_decimal_operator(const Overloads *overloads) {
    for (int i = 0; i < overloads->list.count; i++)
        if (strstr(overloads->list.items[i].function->signature, "decimal, decimal ->"))
            return true;
    return false;
}

/* Beside a decimal, an integer or a NULL becomes one too. But Spark divides a NULL as a double. */
static void make_operands_decimal(Match *match) {
    Binder *binder = match->binder;
    const Overloads *overloads = match->overloads;
    for (int side = 0; side < 2 && match->count == 2; side++) {
        Expr **operand = &match->args[side];
        const ws_type *other = match->args[1 - side]->type;
        if (other->kind != WS_DECIMAL || (*operand)->kind == EXPR_LAMBDA ||
            !is_decimal_operator(overloads))
            continue;
        bool is_dividend = side == 0 && (strcmp(overloads->name, "/") == 0 ||
                                         strcmp(overloads->name, "try_divide") == 0);
        if (type_is_integral((*operand)->type))
            *operand = coerce(binder, *operand, decimal_for_operand(binder->cx, *operand));
        else if ((*operand)->type->kind == WS_VOID)
            *operand = coerce(binder, *operand, is_dividend ? TYPE(DOUBLE) : other);
    }
}

/* Making the call */

static Expr *create_unresolved_call(Binder *binder, const Function *function, Expr *const *args,
                                    int count) {
    binder_charge(binder, 4);
    Expr *unresolved = NEW(binder->cx, Expr);
    *unresolved = (Expr){EXPR_CALL,           .position = binder->position,
                         .id = UNRESOLVED_ID, .function = function,
                         .arg_count = count,  .mode = binder_mode(binder)};
    unresolved->args =
        (Expr **)context_copy(binder->cx, (const void *)args, (size_t)count * sizeof(Expr *));
    expr_summarize(unresolved);
    return unresolved;
}

static Expr *expand_call(Binder *binder, const Expr *unresolved) {
    bool was_trying = binder->is_trying;
    binder->is_trying = unresolved->mode == MODE_TRY;
    Expr *expr =
        bind_sql(binder, unresolved->function->expansion, unresolved->args, unresolved->arg_count);
    binder->is_trying = was_trying;
    return expr;
}

/* Returns NULL if the overload's bind rule declines. */
static Expr *resolve_call(Binder *binder, Expr *unresolved) {
    Expr *expr =
        unresolved->function->bind ? unresolved->function->bind(binder, unresolved) : unresolved;
    if (!expr || expr->id != UNRESOLVED_ID)
        return expr;
    if (expr->function && expr->function->expansion)
        return expand_call(binder, expr);
    if (!expr->type)
        BINDER_FAIL(binder, "INTERNAL_ERROR", "%s has no result type.", unresolved->function->name);
    return bind_overload(binder, expr);
}

static ExprList cast_arguments(const Match *match, const Signature *signature) {
    Binder *binder = match->binder;
    ExprList args = {};
    for (int i = 0; i < match->count; i++)
        LIST_ADD(binder->cx, &args, coerce(binder, match->args[i], match->types[i]));
    for (int i = match->count; i < signature->parameters.count; i++) {
        const Parameter *parameter = &signature->parameters.items[i];
        if (!parameter->default_sql)
            break;
        Expr *arg = bind_sql(binder, parameter->default_sql, args.items, args.count);
        const ws_type *type = get_pattern_type(match, &parameter->pattern);
        LIST_ADD(binder->cx, &args, type ? coerce(binder, arg, type) : arg);
    }
    for (int i = 0; i < args.count; i++)
        if (signature_parameter(signature, i)->is_constant)
            args.items[i] = bind_literal(binder, args.items[i]->type,
                                         bind_constant(binder, nullptr, args.items[i]));
    return args;
}

static Expr *apply_overload(const Match *match, const Overload *overload) {
    Binder *binder = match->binder;
    const Signature *signature = overload->signature;
    ExprList args = cast_arguments(match, signature);
    Expr *unresolved = create_unresolved_call(binder, overload->function, args.items, args.count);
    unresolved->type = signature->result_argument
                           ? unresolved->args[signature->result_argument - 1]->type
                           : get_pattern_type(match, &signature->result);
    if (overload->is_try || binder->is_trying)
        unresolved->mode = MODE_TRY;
    return resolve_call(binder, unresolved);
}

/* Failing */

[[noreturn]] static void fail_argument_count(const Match *match) {
    const Overloads *overloads = match->overloads;
    Buffer forms = {.cx = match->binder->cx};
    for (int i = 0; i < overloads->list.count; i++) {
        const char *text = overloads->list.items[i].function->signature;
        int length = (int)max64(strstr(text, "->") - text - 1, 0);
        buffer_format(&forms, "%s(%.*s)", i ? " or " : "", length, text);
    }
    BINDER_FAIL(match->binder, "WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
                "%s cannot take %d argument%s. It takes %s.", overloads->name, match->count,
                match->count == 1 ? "" : "s", buffer_string(&forms));
}

[[noreturn]] static void fail_argument(const Match *match, const Parameter *parameter) {
    Binder *binder = match->binder;
    const char *name = match->overloads->name;
    const Expr *arg = match->args[match->mismatch_index];
    int number = match->mismatch_index + 1;
    if (arg->kind == EXPR_LAMBDA)
        BINDER_FAIL(binder, "INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION",
                    "Argument %d of %s cannot be a lambda.", number, name);
    if (match->types[match->mismatch_index])
        BINDER_FAIL(binder, "DATATYPE_MISMATCH.NON_FOLDABLE_INPUT",
                    "Argument %d of %s must be a constant, but %s may differ from row to row.",
                    number, name, expr_text(binder->cx, arg));
    BINDER_FAIL(binder, "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE",
                "Argument %d of %s must be %.*s, but %s is %s.", number, name,
                BYTES_ARG(parameter->text), expr_text(binder->cx, arg),
                type_name(binder->cx, arg->type));
}

/* Reports against the overload that the most arguments fit. */
[[noreturn]] static void fail_to_match(Match *match) {
    Binder *binder = match->binder;
    const Overloads *overloads = match->overloads;
    const Overload *closest = nullptr;
    int fitting = -1;
    for (int i = 0; i < overloads->list.count; i++) {
        const Overload *overload = &overloads->list.items[i];
        match_overload(match, overload);
        if (signature_takes(overload->signature, match->count) && match->mismatch_index > fitting) {
            closest = overload;
            fitting = match->mismatch_index;
        }
    }
    if (!closest)
        fail_argument_count(match);
    const char *types = format_type_names(binder->cx, match->args, match->count);
    if (is_infix(overloads->name, match->count)) {
        bool differ = !ws_type_equal(match->args[0]->type, match->args[1]->type);
        BINDER_FAIL(binder,
                    differ ? "DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES"
                           : "DATATYPE_MISMATCH.BINARY_OP_WRONG_TYPE",
                    "The operator %s does not work on %s. Add a CAST.", overloads->name, types);
    }
    match_overload(match, closest);
    if (match->mismatch_index < match->count)
        fail_argument(match, signature_parameter(closest->signature, match->mismatch_index));
    bool needs_one_type = !match->generic && closest->signature->generic_kinds == ALL_KINDS;
    BINDER_FAIL(binder,
                needs_one_type ? "DATATYPE_MISMATCH.DATA_DIFF_TYPES"
                               : "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE",
                "%s does not work on %s. Add a CAST.", overloads->name, types);
}

/* Calls */

Expr *bind_overloads(Binder *binder, const Overloads *overloads, Expr *const *args, int count) {
    binder_charge(binder, 1);
    Match match = {binder, overloads, NEW_ARRAY(binder->cx, Expr *, count), count,
                   .types = NEW_ARRAY(binder->cx, const ws_type *, count)};
    for (int i = 0; i < count; i++)
        match.args[i] = args[i]->id == UNRESOLVED_ID ? bind_overload(binder, args[i]) : args[i];

    make_operands_decimal(&match);
    for (Fit expected = FITS_EXACTLY; expected <= FITS_WITH_CASTS; expected++) {
        for (int i = 0; i < overloads->list.count; i++) {
            const Overload *overload = &overloads->list.items[i];
            Expr *call = match_overload(&match, overload) == expected
                             ? apply_overload(&match, overload)
                             : nullptr;
            if (call)
                return call;
        }
    }
    fail_to_match(&match);
}

static const Overloads *get_builtin(Binder *binder, const char *name) {
    const Overloads *overloads = library_find(binder, name);
    return overloads ? overloads : library_find_listed(binder, name);
}

Expr *bind_call(Binder *binder, const char *name, Expr *const *args, int count) {
    return bind_overloads(binder, get_builtin(binder, name), args, count);
}

/* Casts and fields, whose result type is known beforehand, and whose argument is never cast. */

static Expr *bind_to_type(Binder *binder, const char *name, Expr *arg, const Expr *resolved) {
    const Overloads *overloads = get_builtin(binder, name);
    for (int i = 0; i < overloads->list.count; i++) {
        const Overload *overload = &overloads->list.items[i];
        if (!pattern_matches(&signature_parameter(overload->signature, 0)->pattern, arg->type) ||
            !pattern_matches(&overload->signature->result, resolved->type))
            continue;
        Expr *unresolved = create_unresolved_call(binder, overload->function, &arg, 1);
        unresolved->type = resolved->type;
        unresolved->mode = resolved->mode;
        unresolved->option = resolved->option;
        Expr *call = resolve_call(binder, unresolved);
        if (call)
            return call;
    }
    return nullptr;
}

Expr *bind_field(Binder *binder, Expr *container, int index) {
    bool is_array = container->type->kind == WS_ARRAY;
    const ws_type *type =
        type_child(is_array ? type_child(container->type, 0) : container->type, index);
    Expr resolved = {.type = is_array ? type_array(binder->cx, type) : type,
                     .mode = binder_mode(binder),
                     .option = index};
    return bind_to_type(binder, ".", container, &resolved);
}

/* A void call such as raise_error() yields nothing, but must still be evaluated. */
static Expr *cast_void(Binder *binder, Expr *expr, const ws_type *type) {
    Expr *null = bind_literal(binder, type, value_null());
    if (expr->kind == EXPR_LITERAL || (expr->kind == EXPR_COLUMN && !expr->column->definition))
        return null;
    return BIND_CALL(binder, "case", BIND_CALL(binder, "isnull", expr), null, null);
}

Expr *bind_cast_in_mode(Binder *binder, Expr *expr, const ws_type *type, EvalMode mode) {
    if (expr->id == UNRESOLVED_ID)
        expr = bind_overload(binder, expr);
    if (ws_type_equal(expr->type, type))
        return expr;
    if (expr->type->kind == WS_VOID)
        return cast_void(binder, expr, type);
    Expr *cast = bind_to_type(binder, "cast", expr, &(Expr){.type = type, .mode = mode});
    if (!cast)
        BINDER_FAIL(binder, "DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION",
                    "%s is %s, which cannot be cast to %s.", expr_text(binder->cx, expr),
                    type_name(binder->cx, expr->type), type_name(binder->cx, type));
    bool is_null = expr->kind == EXPR_LITERAL && expr->literal.is_null;
    return is_null ? bind_literal(binder, type, value_null()) : cast;
}

Expr *bind_cast(Binder *binder, Expr *expr, const ws_type *type) {
    return bind_cast_in_mode(binder, expr, type, binder_mode(binder));
}
