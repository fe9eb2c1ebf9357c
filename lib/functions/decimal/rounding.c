/* round, bround, floor and ceil, where the result is a decimal. */
#include "binder/bind.h"
#include "binder/coerce.h"
#include "functions/decimal/result.h"
#include "functions/decimal/tables.h"
#include "functions/decimal/types.h"

/* Past this many places on either side of the point, all scales act alike. */
enum { MAX_PLACES = 2 * WS_MAX_PRECISION };

/* Leaves the call with one argument, and with the places to keep as its option. */
static Expr *keep_places(Binder *binder, Expr *call, int64_t places) {
    const ws_type *type = call->args[0]->type;
    call->option = max64(min64(places, type->scale), -MAX_PLACES);
    call->arg_count = 1;
    int whole = (int)max64(type->precision - type->scale, -call->option) + 1;
    int scale = (int)max64(call->option, 0);
    call->type = decimal_type_bounded(bind_context(binder), whole + scale, scale);
    return call;
}

static Expr *bind_round(Binder *binder, Expr *call) {
    Value places = bind_constant(binder, call, call->args[1]);
    keep_places(binder, call, places.is_null ? 0 : places.integer);
    return places.is_null ? bind_literal(binder, call->type, value_null()) : call;
}

static Expr *bind_to_whole(Binder *binder, Expr *call) {
    return call->args[0]->type->scale ? keep_places(binder, call, 0) : call->args[0];
}

static Expr *bind_to_places(Binder *binder, Expr *call) {
    Expr *number = call->args[0], *scale = call->args[1];
    Value places = scale->is_constant && scale->type->kind == WS_INT
                       ? bind_constant(binder, call, scale)
                       : value_null();
    if (places.is_null)
        bind_fail(binder, call, "NON_FOLDABLE_ARGUMENT",
                  "The scale of %s must be a constant int that is not NULL.", call->function->name);
    const ws_type *type = decimal_type_implicit(bind_context(binder), number->type);
    call->args[0] = bind_implicit_cast(binder, number, type);
    return call->args[0] ? keep_places(binder, call, places.integer) : nullptr;
}

static Value round_kernel(Call *call, const Value *args) {
    Decimal number = get_decimal_argument(call, args, 0);
    int places = (int)call->expr->option;
    Rounding rounding = (Rounding)call->expr->function->variant;
    Decimal rounded = {decimal_drop_digits(number.unscaled, number.scale - places, rounding),
                       places};
    Int128 result;
    if (!decimal_rescale(rounded, call->expr->type, rounding, &result))
        call_fail(call, "NUMERIC_VALUE_OUT_OF_RANGE.WITHOUT_SUGGESTION",
                  "Rounding %s gives more than 38 digits.", format_argument(call, args, 0));
    return value_decimal(result);
}

static Lanes emit_round(Ir *ir, const Expr *call, const Lanes *args) {
    Fallback fallback = fallback_create(ir);
    Rounding rounding = (Rounding)call->function->variant;
    Wide number =
        wide_shift_point(ir, wide_from_lanes(ir, args[0]), call->option - args[0].type->scale,
                         rounding, &fallback.needs_kernel);
    number = wide_shift_point(ir, number, call->type->scale - call->option, rounding,
                              &fallback.needs_kernel);
    return fallback_finish_decimal(ir, call, args, fallback, number);
}

#define ROUNDS(rounding)                                                                           \
    .emit = emit_round, .kernel = round_kernel, .variant = (rounding), .never_null = true

const Function decimal_rounding_functions[] = {
    {.name = "round",
     .signature = "decimal, const int = 0 -> ?",
     .bind = bind_round,
     ROUNDS(ROUND_HALF_UP)},
    {.name = "bround",
     .signature = "decimal, const int = 0 -> ?",
     .bind = bind_round,
     ROUNDS(ROUND_HALF_EVEN)},
    {.name = "floor", .signature = "decimal -> ?", .bind = bind_to_whole, ROUNDS(ROUND_FLOOR)},
    {.name = "floor", .signature = "any, any -> ?", .bind = bind_to_places, ROUNDS(ROUND_FLOOR)},
    {.name = "ceil", .signature = "decimal -> ?", .bind = bind_to_whole, ROUNDS(ROUND_CEILING)},
    {.name = "ceil", .signature = "any, any -> ?", .bind = bind_to_places, ROUNDS(ROUND_CEILING)},
    {},
};
