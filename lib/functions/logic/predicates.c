/* Comparisons, three-valued logic and IN. */
#include "binder/coerce.h"
#include "functions/logic/compare.h"
#include "functions/logic/logic.h"
#include "functions/logic/search.h"
#include "functions/real.h"
#include "value/compare.h"
#include "value/time_types.h"

/* Types */

/* Without ANSI mode a string takes the other side's type, and a boolean may equal a number. */
static const ws_type *find_legacy_comparison_type(const Expr *call, const ws_type *a,
                                                  const ws_type *b) {
    if (a->kind == WS_STRING && b->kind == WS_DECIMAL && b->scale > 0)
        return TYPE(DOUBLE);
    if (a->kind == WS_STRING && ((b->kind > WS_VOID && b->kind < WS_YEAR_MONTH) || type_is_text(b)))
        return b;
    if (a->kind == WS_BOOLEAN && type_is_numeric(b) && call->function->variant == LLVMIntEQ)
        return b;
    return nullptr;
}

static const ws_type *find_comparison_type(Binder *binder, const Expr *call) {
    const Expr *left = call->args[0], *right = call->args[1];
    const ws_type *a = left->type, *b = right->type, *type = nullptr;
    bool is_interval = type_is_ansi_interval(a) || type_is_ansi_interval(b);
    if ((type_is_nested(a) || is_interval) && cast_changes(a, b, CHANGE_STRING))
        return nullptr;
    if (!bind_settings(binder)->ansi) {
        type = find_legacy_comparison_type(call, a, b);
        type = type ? type : find_legacy_comparison_type(call, b, a);
    }
    if (a->kind == WS_DECIMAL && type_is_integral(b))
        b = decimal_for_operand(bind_context(binder), right);
    else if (b->kind == WS_DECIMAL && type_is_integral(a))
        a = decimal_for_operand(bind_context(binder), left);
    type = type ? type : bind_common_type(binder, a, b);
    bool is_refused =
        type && type_is_nested(type) &&
        (cast_changes(a, type, CHANGE_DECIMAL) || cast_changes(b, type, CHANGE_DECIMAL));
    return is_refused ? nullptr : type;
}

static Expr *bind_comparison(Binder *binder, Expr *call) {
    Expr **args = call->args;
    if (!type_same_layout(args[0]->type, args[1]->type)) {
        Context *cx = bind_context(binder);
        const ws_type *type = find_comparison_type(binder, call);
        if (!type)
            bind_fail(binder, call, "DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES",
                      "`%s` cannot compare %s with %s. Cast one side to the other's type.",
                      call->function->name, type_name(cx, args[0]->type),
                      type_name(cx, args[1]->type));
        args[0] = coerce(binder, args[0], type);
        args[1] = coerce(binder, args[1], type);
    }
    bind_require_order(binder, call, args[0]->type);
    return call;
}

static Expr *bind_in(Binder *binder, Expr *call) {
    const ws_type *type = call->args[0]->type;
    bool is_uniform = true;
    for (int i = 1; i < call->arg_count; i++)
        is_uniform &= type_same_layout(type, call->args[i]->type);
    if (!is_uniform)
        type = bind_unify(binder, call, call->args, call->arg_count);
    bind_require_order(binder, call, type);
    return call;
}

static Expr *bind_extreme(Binder *binder, Expr *call) {
    Expr **uncast = (Expr **)context_copy(bind_context(binder), (void *)call->args,
                                          (size_t)call->arg_count * sizeof(Expr *));
    call->type = bind_unify(binder, call, call->args, call->arg_count);
    for (int i = 0; i < call->arg_count; i++)
        if (cast_changes(uncast[i]->type, call->type, CHANGE_STRING))
            bind_fail(binder, call, "DATATYPE_MISMATCH.DATA_DIFF_TYPES",
                      "`%s` cannot mix strings with other types. Cast them to one type.",
                      call->function->name);
    bind_require_order(binder, call, call->type);
    return call;
}

/* Comparisons */

static Lanes emit_comparison(Ir *ir, const Expr *call, const Lanes *args) {
    return lanes_boolean(ir, lanes_compare(ir, call, call->function->variant, args[0], args[1]));
}

bool is_equality(const Expr *expr) {
    return expr->kind == EXPR_CALL && expr->function->emit == emit_comparison &&
           expr->function->variant == LLVMIntEQ;
}

static Lanes emit_equal_null(Ir *ir, const Expr *call, const Lanes *args) {
    Mask equal = lanes_compare(ir, call, LLVMIntEQ, args[0], args[1]);
    equal = mask_and_not(ir, equal, mask_or(ir, args[0].nulls, args[1].nulls));
    return lanes_boolean(ir, mask_or(ir, equal, mask_and(ir, args[0].nulls, args[1].nulls)));
}

static Lanes emit_extreme(Ir *ir, const Expr *call, const Lanes *args) {
    LLVMIntPredicate wins_predicate = call->function->variant;
    Lanes best = args[0];
    for (int i = 1; i < call->arg_count; i++) {
        Lanes next = args[i];
        if (type_is_integral(call->type) && mask_is_none(mask_or(ir, best.nulls, next.nulls))) {
            Int integer =
                (wins_predicate == LLVMIntSLT ? int_min : int_max)(ir, best.integer, next.integer);
            best = lanes_integer(ir, call->type, integer);
            continue;
        }
        Mask wins =
            mask_and_not(ir, lanes_compare(ir, call, wins_predicate, next, best), next.nulls);
        Mask nulls = mask_and(ir, best.nulls, next.nulls);
        best = lanes_select(ir, mask_or(ir, wins, best.nulls), next, best);
        best.nulls = nulls;
    }
    return best;
}

/* IN */

typedef struct Membership {
    Mask is_found;
    Mask saw_null;
} Membership;

static void try_item(Ir *ir, const Expr *call, Lanes value, Lanes item, Mask mask, Membership *in) {
    MaskScope *scope = ir_restrict_mask(ir, mask);
    Mask equal = mask_and(ir, mask, lanes_compare(ir, call, LLVMIntEQ, value, item));
    ir_close(ir, scope);
    in->is_found = mask_or(ir, in->is_found, mask_and_not(ir, equal, item.nulls));
    in->saw_null = mask_or(ir, in->saw_null, item.nulls);
}

static void try_constants(Ir *ir, const Expr *call, Lanes value, Value *keys, int key_count,
                          Membership *in) {
    int count = 0;
    for (int i = 0; i < key_count; i++) {
        if (keys[i].is_null)
            in->saw_null = mask_constant(ir, true);
        else
            keys[count++] = keys[i];
    }
    Search search;
    if (search_constants(ir, call, value, keys, count, &search)) {
        in->is_found = mask_or(ir, in->is_found, search.is_found);
        return;
    }
    for (int i = 0; i < count; i++)
        try_item(ir, call, value, lanes_constant(ir, value.type, keys[i]), mask_constant(ir, true),
                 in);
}

/* Each run of constants is tried at once. Other items are evaluated only where none has matched. */
static Lanes emit_in(Ir *ir, const Expr *call, const Lanes *) {
    Lanes value = lanes_materialize(ir, ir_emit(ir, call->args[0]));
    Value *keys = NEW_ARRAY(ir->cx, Value, call->arg_count);
    Membership in = {mask_constant(ir, false), mask_constant(ir, false)};
    MaskScope *scope = ir_restrict_mask(ir, mask_not(ir, value.nulls));
    for (int i = 1; i < call->arg_count; i++) {
        int count = fold_leading_constants(ir, call->args + i, call->arg_count - i, keys);
        try_constants(ir, call, value, keys, count, &in);
        i += count;
        if (i < call->arg_count) {
            Mask mask = mask_not(ir, in.is_found);
            try_item(ir, call, value, ir_emit_where(ir, call->args[i], mask), mask, &in);
        }
    }
    ir_close(ir, scope);
    Mask nulls = mask_or(ir, value.nulls, mask_and_not(ir, in.saw_null, in.is_found));
    return lanes_or_null(ir, lanes_boolean(ir, in.is_found), nulls);
}

/* Logic */

/* The lanes that decide an OR (with `deciding` true) or an AND whatever the other side is. */
static Mask find_decided_lanes(Ir *ir, Lanes operand, bool deciding) {
    return mask_and_not(ir, deciding ? operand.truth : mask_not(ir, operand.truth), operand.nulls);
}

static Lanes emit_connective(Ir *ir, const Expr *call, const Lanes *) {
    bool deciding = call->function->variant;
    Lanes left = ir_emit(ir, call->args[0]);
    Mask is_decided = find_decided_lanes(ir, left, deciding);
    Lanes right = ir_emit_where(ir, call->args[1], mask_not(ir, is_decided));
    is_decided = mask_or(ir, is_decided, find_decided_lanes(ir, right, deciding));
    Lanes result = lanes_boolean(ir, deciding ? is_decided : mask_not(ir, is_decided));
    return lanes_or_null(ir, result,
                         mask_and_not(ir, mask_or(ir, left.nulls, right.nulls), is_decided));
}

static Lanes emit_not(Ir *ir, const Expr *, const Lanes *args) {
    return lanes_boolean(ir, mask_not(ir, args[0].truth));
}

static Lanes emit_is_null(Ir *ir, const Expr *call, const Lanes *args) {
    return lanes_boolean(ir, call->function->variant ? args[0].nulls : mask_not(ir, args[0].nulls));
}

static Lanes emit_is_nan(Ir *ir, const Expr *, const Lanes *args) {
    return lanes_boolean(ir, mask_and_not(ir, real_is_nan(ir, args[0].real), args[0].nulls));
}

#define COMPARISON(predicate)                                                                      \
    .signature = "any, any -> boolean", .bind = bind_comparison, .emit = emit_comparison,          \
    .variant = (predicate)

const Function predicate_functions[] = {
    {.name = "=",
     COMPARISON(LLVMIntEQ),
     .summary = "Whether two values are equal. NaN equals NaN, and the two zeros are equal.",
     .example = "array(1, NULL) = array(1, NULL)"},
    {.name = "<",
     COMPARISON(LLVMIntSLT),
     .summary = "Whether the left value comes first. Strings compare by their bytes.",
     .example = "'Z' < 'a'"},
    {.name = "<=",
     COMPARISON(LLVMIntSLE),
     .summary = "Whether the left value comes first or equals the right.",
     .example = "3 <= 3.0"},
    {.name = ">",
     COMPARISON(LLVMIntSGT),
     .summary = "Whether the left value comes last. NaN comes after every number.",
     .example = "double('NaN') > 1e308"},
    {.name = ">=",
     COMPARISON(LLVMIntSGE),
     .summary = "Whether the left value comes last or equals the right.",
     .example = "date'2024-03-01' >= '2024-02-29'"},
    {.name = "<=>",
     .signature = "any, any -> boolean",
     .bind = bind_comparison,
     .emit = emit_equal_null,
     .nulls = NULLS_PASSED,
     .variant = LLVMIntEQ,
     .summary = "Equality that is never NULL: a NULL equals a NULL and nothing else.",
     .example = "7 <=> NULL"},
    {.name = "equal_null", .alias_of = "<=>"},
    {.name = "in",
     .signature = "any, any, any... -> boolean",
     .bind = bind_in,
     .emit = emit_in,
     .nulls = NULLS_LAZY,
     .summary = "Whether the value equals an item; NULL if it equals none and one is NULL.",
     .example = "5 IN (2, 3, 5, 7)"},
    {.name = "least",
     .signature = "any, any, any... -> ?",
     .bind = bind_extreme,
     .emit = emit_extreme,
     .nulls = NULLS_PASSED,
     .variant = LLVMIntSLT,
     .summary = "The smallest argument that is not NULL.",
     .example = "least(8, NULL, 3)"},
    {.name = "greatest",
     .signature = "any, any, any... -> ?",
     .bind = bind_extreme,
     .emit = emit_extreme,
     .nulls = NULLS_PASSED,
     .variant = LLVMIntSGT,
     .summary = "The largest argument that is not NULL.",
     .example = "greatest(8, NULL, 3)"},
    {.name = "and",
     .signature = "boolean, boolean -> boolean",
     .emit = emit_connective,
     .nulls = NULLS_LAZY,
     .variant = false,
     .summary = "True if both sides are. The right is not evaluated where the left is false.",
     .example = "NULL AND 1 > 2"},
    {.name = "or",
     .signature = "boolean, boolean -> boolean",
     .emit = emit_connective,
     .nulls = NULLS_LAZY,
     .variant = true,
     .summary = "True if either side is. The right is not evaluated where the left is true.",
     .example = "NULL OR 1 < 2"},
    {.name = "not",
     .signature = "boolean -> boolean",
     .emit = emit_not,
     .summary = "The opposite truth value.",
     .example = "NOT 1 > 2"},
    {.name = "isnull",
     .signature = "any -> boolean",
     .emit = emit_is_null,
     .nulls = NULLS_PASSED,
     .variant = true,
     .takes_unmaterialized = true,
     .summary = "Whether the value is NULL.",
     .example = "isnull(try_divide(1, 0))"},
    {.name = "isnotnull",
     .signature = "any -> boolean",
     .emit = emit_is_null,
     .nulls = NULLS_PASSED,
     .variant = false,
     .takes_unmaterialized = true,
     .summary = "Whether the value is other than NULL.",
     .example = "isnotnull('')"},
    {.name = "isnan",
     .signature = "double -> boolean",
     .emit = emit_is_nan,
     .nulls = NULLS_PASSED,
     .summary = "Whether the number is NaN; false for NULL.",
     .example = "isnan(sqrt(-4))"},
    {},
};
