/* Lambdas that reduce an array to one value. Each element depends on the one before, so a lane
 * stays a row, and all the rows step through their arrays together. */
#include "functions/collection/lambda.h"
#include "functions/collection/reclaim.h"

typedef enum Fold { FOLD_AGGREGATE, FOLD_EXISTS, FOLD_FORALL } Fold;

/* The lanes whose result an element can still change. Later elements of the others never fail. */
static Mask is_undecided(Ir *ir, Fold fold, Lanes state) {
    if (fold == FOLD_AGGREGATE)
        return mask_constant(ir, true);
    return mask_or(ir, state.nulls, fold == FOLD_FORALL ? state.truth : mask_not(ir, state.truth));
}

static Lanes emit_next_state(Ir *ir, Fold fold, const Expr *lambda, Lanes state, Lanes element) {
    if (fold == FOLD_AGGREGATE)
        return lanes_materialize(ir, emit_lambda(ir, lambda, (Lanes[]){state, element}));
    Lanes result = emit_lambda(ir, lambda, &element);
    return lanes_or_null(ir, result, mask_and(ir, state.nulls, is_undecided(ir, fold, result)));
}

static Lanes fold_unrolled(Ir *ir, Fold fold, const Expr *lambda, const Elements *elements,
                           Lanes state) {
    for (int64_t i = 0; i < elements->count.max; i++) {
        Mask is_open = is_undecided(ir, fold, state);
        MaskScope *open = ir_restrict_mask(ir, is_open);
        Lanes element;
        elements_read(ir, elements, int_constant(ir, i), &element);
        Lanes next = emit_next_state(ir, fold, lambda, state, element);
        ir_close(ir, open);
        state = lanes_select(ir, is_open, next, state);
    }
    return state;
}

static Lanes fold_in_loop(Ir *ir, Fold fold, const Expr *lambda, const Elements *elements,
                          Lanes initial) {
    if (lambda->is_volatile)
        ir_require_single_rows(ir);
    ir_emit(ir, lambda);
    LanesVariable variable = lanes_variable(ir, initial);
    LLVMValueRef counter = ir_variable(ir, ir_i32(ir, 0));

    MaskScope *loop = ir_loop(ir);
    ir_check_cancelled(ir);
    LLVMValueRef iteration = ir_read(ir, counter);
    if (type_is_bytes(initial.type))
        emit_reclaim(ir, &variable, iteration);
    Int index = int_from_lanes(ir, ir_splat(ir, iteration));
    Lanes state = lanes_read(ir, &variable), element;
    Mask is_open = mask_and(ir, int_compare(ir, LLVMIntSLT, index, elements->count),
                            is_undecided(ir, fold, state));
    ir_while(ir, loop, mask_any(ir, mask_and(ir, ir_active(ir), is_open)));
    ir_store(ir, IR(Add, iteration, ir_i32(ir, 1)), counter);
    ir_restrict_mask(ir, is_open);
    elements_read(ir, elements, int_assume(ir, index, 0, max64(elements->count.max, 1) - 1),
                  &element);
    lanes_write(ir, &variable, emit_next_state(ir, fold, lambda, state, element));
    ir_close(ir, loop);
    return lanes_read(ir, &variable);
}

static Lanes emit_fold(Ir *ir, const Expr *call, const Lanes *) {
    Fold fold = (Fold)call->function->variant;
    const Expr *lambda = call->args[fold == FOLD_AGGREGATE ? 2 : 1];
    Elements elements = emit_elements(ir, call->args[0]);
    MaskScope *present = ir_restrict_mask(ir, mask_not(ir, elements.nulls));
    Lanes state = fold == FOLD_AGGREGATE
                      ? lanes_materialize(ir, ir_emit(ir, call->args[1]))
                      : lanes_boolean(ir, mask_constant(ir, fold == FOLD_FORALL));
    state = is_worth_unrolling(lambda, elements.count)
                ? fold_unrolled(ir, fold, lambda, &elements, state)
                : fold_in_loop(ir, fold, lambda, &elements, state);
    if (call->arg_count == 4)
        state = emit_lambda(ir, call->args[3], &state);
    ir_close(ir, present);
    return lanes_or_null(ir, state, elements.nulls);
}

static Expr *bind_aggregate(Binder *binder, Expr *call) {
    const ws_type *element = type_child(require_typed(binder, call, 0), 0);
    const ws_type *state = call->args[1]->type;
    BIND_LAMBDA_ARGUMENT(binder, call, 2, state, element);
    require_lambda_type(binder, call, 2, state);
    call->type = call->arg_count == 4 ? BIND_LAMBDA_ARGUMENT(binder, call, 3, state) : state;
    return call;
}

static Expr *bind_quantifier(Binder *binder, Expr *call) {
    const ws_type *element = type_child(require_typed(binder, call, 0), 0);
    BIND_LAMBDA_ARGUMENT(binder, call, 1, element);
    require_lambda_type(binder, call, 1, TYPE(BOOLEAN));
    return call;
}

const Function fold_functions[] = {
    {.name = "aggregate",
     .signature = "array, any, lambda, lambda? -> ?",
     .bind = bind_aggregate,
     .emit = emit_fold,
     .nulls = NULLS_LAZY,
     .variant = FOLD_AGGREGATE,
     .summary = "Carries a starting value through a lambda of that value and each element, and "
                "then through an optional last lambda.",
     .example = "aggregate(array(2, 3, 4), 1, (product, x) -> product * x, product -> -product)"},
    {.name = "reduce", .alias_of = "aggregate"},
    {.name = "exists",
     .signature = "array, lambda -> boolean",
     .bind = bind_quantifier,
     .emit = emit_fold,
     .nulls = NULLS_LAZY,
     .variant = FOLD_EXISTS,
     .summary = "Whether a lambda is true for some element; it stops at the first such.",
     .example = "exists(array(4, 9, 16), x -> x % 2 = 1)"},
    {.name = "forall",
     .signature = "array, lambda -> boolean",
     .bind = bind_quantifier,
     .emit = emit_fold,
     .nulls = NULLS_LAZY,
     .variant = FOLD_FORALL,
     .summary = "Whether a lambda is true for every element; it stops at the first false.",
     .example = "forall(array(4, 9, 16), x -> x > 5)"},
    {},
};
