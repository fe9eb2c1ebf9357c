/* The arithmetic operators on decimals. The binder has made a decimal of an integer beside one. */
#include "binder/bind.h"
#include "functions/decimal/result.h"
#include "functions/decimal/tables.h"
#include "functions/decimal/types.h"

typedef enum Operator { ADD, SUBTRACT, MULTIPLY, DIVIDE, REMAINDER, PMOD, QUOTIENT } Operator;

enum { MIN_QUOTIENT_SCALE = 6 };

static const ws_type *compute_result_type(Context *cx, Operator operation, const ws_type *a,
                                          const ws_type *b) {
    int a_whole = a->precision - a->scale, b_whole = b->precision - b->scale;
    int scale = (int)max64(a->scale, b->scale);
    switch (operation) {
    case ADD:
    case SUBTRACT:
        return decimal_type_adjusted(cx, (int)max64(a_whole, b_whole) + 1 + scale, scale);
    case MULTIPLY:
        return decimal_type_adjusted(cx, a->precision + b->precision + 1, a->scale + b->scale);
    case DIVIDE:
        scale = (int)max64(MIN_QUOTIENT_SCALE, a->scale + b->precision + 1);
        return decimal_type_adjusted(cx, a_whole + b->scale + scale, scale);
    case QUOTIENT:
        return TYPE(BIGINT);
    default:
        return decimal_type_adjusted(cx, (int)min64(a_whole, b_whole) + scale, scale);
    }
}

static Expr *bind_operator(Binder *binder, Expr *call) {
    const ws_type *a = call->args[0]->type, *b = call->args[1]->type;
    call->type = compute_result_type(bind_context(binder), (Operator)call->function->variant, a, b);
    return call;
}

static bool positive_remainder(Decimal a, Decimal b, const ws_type *type, Int128 *result) {
    if (!decimal_remainder(a, b, type, result))
        return false;
    return *result >= 0 || b.unscaled < 0 ||
           decimal_add((Decimal){*result, type->scale}, b, type, result);
}

static bool compute(Operator operation, Decimal a, Decimal b, const ws_type *type, Int128 *result) {
    switch (operation) {
    case ADD:
        return decimal_add(a, b, type, result);
    case SUBTRACT:
        return decimal_add(a, (Decimal){-b.unscaled, b.scale}, type, result);
    case MULTIPLY:
        return decimal_multiply(a, b, type, result);
    case DIVIDE:
        return decimal_divide(a, b, type, result);
    case REMAINDER:
        return decimal_remainder(a, b, type, result);
    case PMOD:
        return positive_remainder(a, b, type, result);
    default:
        return decimal_quotient(a, b, result);
    }
}

static Value operator_kernel(Call *call, const Value *args) {
    static const char *const symbols[] = {"+", "-", "*", "/", "%", "pmod", "div"};
    Operator operation = (Operator)call->expr->function->variant;
    const ws_type *type = call->expr->type;
    Decimal a = get_decimal_argument(call, args, 0), b = get_decimal_argument(call, args, 1);
    bool is_remainder = operation == REMAINDER || operation == PMOD;
    Int128 result;
    if (operation >= DIVIDE && b.unscaled == 0)
        return call_reject(call, is_remainder ? "REMAINDER_BY_ZERO" : "DIVIDE_BY_ZERO",
                           "The divisor is zero. Use %s to get NULL instead.",
                           is_remainder ? "try_mod" : "try_divide");
    if (compute(operation, a, b, type, &result))
        return operation == QUOTIENT ? value_integer((int64_t)result) : value_decimal(result);
    return call_reject(call, DECIMAL_OUT_OF_RANGE,
                       "%s %s %s does not fit %s. Set spark.sql.ansi.enabled=false to get NULL "
                       "instead.",
                       format_argument(call, args, 0), symbols[operation],
                       format_argument(call, args, 1), type_name(call->cx, type));
}

static Wide rescale_operand(Ir *ir, Lanes operand, int scale, Fallback *fallback) {
    return wide_shift_point(ir, wide_from_lanes(ir, operand), scale - operand.type->scale,
                            ROUND_HALF_UP, &fallback->needs_kernel);
}

static int get_common_scale(const Lanes *args) {
    return (int)max64(args[0].type->scale, args[1].type->scale);
}

static Lanes emit_sum(Ir *ir, const Expr *call, const Lanes *args) {
    Fallback fallback = fallback_create(ir);
    int scale = get_common_scale(args);
    Wide a = rescale_operand(ir, args[0], scale, &fallback),
         b = rescale_operand(ir, args[1], scale, &fallback);
    Wide sum = wide_add(ir, a, call->function->variant == SUBTRACT ? wide_negate(ir, b) : b);
    if (call->type->scale < scale) {
        sum = wide_within_digits(ir, sum, WS_MAX_PRECISION, &fallback.needs_kernel);
        sum = wide_shift_point(ir, sum, call->type->scale - scale, ROUND_HALF_UP,
                               &fallback.needs_kernel);
    }
    return fallback_finish_decimal(ir, call, args, fallback, sum);
}

static Lanes emit_product(Ir *ir, const Expr *call, const Lanes *args) {
    Fallback fallback = fallback_create(ir);
    Wide product = wide_multiply(ir, wide_from_lanes(ir, args[0]), wide_from_lanes(ir, args[1]),
                                 &fallback.needs_kernel);
    int places = call->type->scale - args[0].type->scale - args[1].type->scale;
    product = wide_shift_point(ir, product, places, ROUND_HALF_UP, &fallback.needs_kernel);
    return fallback_finish_decimal(ir, call, args, fallback, product);
}

static Lanes emit_division(Ir *ir, const Expr *call, const Lanes *args) {
    Fallback fallback = fallback_create(ir);
    int scale = (int)max64(call->type->scale + args[1].type->scale, args[0].type->scale);
    Wide a = rescale_operand(ir, args[0], scale, &fallback);
    Wide b = rescale_operand(ir, args[1], scale - call->type->scale, &fallback);
    fallback.invalid = lanes_is_zero(ir, args[1]);
    Wide quotient = wide_divide(ir, a, b, &fallback.needs_kernel);
    return fallback_finish_decimal(ir, call, args, fallback, quotient);
}

static Int rescale_to_word(Ir *ir, Lanes operand, int scale, Fallback *fallback) {
    Wide number = rescale_operand(ir, operand, scale, fallback);
    return wide_within(ir, number, -INT64_MAX, INT64_MAX, &fallback->needs_kernel).low;
}

/* div, % and pmod. */
static Lanes emit_whole_division(Ir *ir, const Expr *call, const Lanes *args) {
    Fallback fallback = fallback_create(ir);
    Int a = rescale_to_word(ir, args[0], get_common_scale(args), &fallback);
    Int b = rescale_to_word(ir, args[1], get_common_scale(args), &fallback);
    fallback.invalid = INT_IS(EQ, b, 0);
    if (call->function->variant == QUOTIENT)
        return fallback_finish(ir, call, args, fallback,
                               lanes_integer(ir, call->type, int_divide(ir, a, b)));
    Int rest = int_remainder(ir, a, b);
    if (call->function->variant == PMOD)
        rest = int_select(ir, INT_IS(SLT, rest, 0), int_add(ir, rest, INT_BY(max, b, 0)), rest);
    return fallback_finish_decimal(ir, call, args, fallback, wide_from_int(rest));
}

static Lanes emit_negative(Ir *ir, const Expr *call, const Lanes *args) {
    return wide_to_lanes(ir, call->type, wide_negate(ir, wide_from_lanes(ir, args[0])));
}

static Lanes emit_abs(Ir *ir, const Expr *call, const Lanes *args) {
    return wide_to_lanes(ir, call->type, wide_abs(ir, wide_from_lanes(ir, args[0])));
}

#define OPERATOR(operation, emitter)                                                               \
    .signature = "decimal, decimal -> ?", .bind = bind_operator, .emit = (emitter),                \
    .kernel = operator_kernel, .variant = (operation), .never_null = true,                         \
    .nulls = (operation) >= DIVIDE ? NULLS_OF_DIVISION : NULLS_PROPAGATE

const Function decimal_arithmetic_functions[] = {
    {.name = "+", OPERATOR(ADD, emit_sum)},
    {.name = "-", OPERATOR(SUBTRACT, emit_sum)},
    {.name = "*", OPERATOR(MULTIPLY, emit_product)},
    {.name = "/", OPERATOR(DIVIDE, emit_division)},
    {.name = "%", OPERATOR(REMAINDER, emit_whole_division)},
    {.name = "pmod", OPERATOR(PMOD, emit_whole_division)},
    {.name = "div", OPERATOR(QUOTIENT, emit_whole_division)},
    {.name = "try_add", OPERATOR(ADD, emit_sum), .is_try = true},
    {.name = "try_subtract", OPERATOR(SUBTRACT, emit_sum), .is_try = true},
    {.name = "try_multiply", OPERATOR(MULTIPLY, emit_product), .is_try = true},
    {.name = "try_divide", OPERATOR(DIVIDE, emit_division), .is_try = true},
    {.name = "try_mod", OPERATOR(REMAINDER, emit_whole_division), .is_try = true},
    {.name = "negative", .signature = "decimal -> $1", .emit = emit_negative},
    {.name = "abs", .signature = "decimal -> $1", .emit = emit_abs},
    {},
};
