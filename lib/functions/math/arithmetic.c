/* The arithmetic operators on integers, floats and doubles. */
#include "binder/coerce.h"
#include "functions/math/math.h"

#include <math.h>

typedef enum Operation { NEGATE, ABSOLUTE, REMAINDER, POSITIVE_REMAINDER } Operation;

/* Types */

static bool is_operand(const ws_type *type) {
    return type_is_numeric(type) || type->kind == WS_STRING || type->kind == WS_VOID;
}

/* What a string is read as beside another operand, or NULL. */
static const ws_type *find_string_operand_type(Binder *binder, const ws_type *other) {
    if (!bind_settings(binder)->ansi)
        return TYPE(DOUBLE);
    if (type_is_integral(other))
        return TYPE(BIGINT);
    return type_is_numeric(other) ? TYPE(DOUBLE) : nullptr;
}

const ws_type *find_operand_type(Binder *binder, const Expr *call, const ws_type *for_nulls) {
    const ws_type *a = call->args[0]->type, *b = call->args[1]->type;
    if (!is_operand(a) || !is_operand(b))
        return nullptr;
    if (a->kind == WS_STRING || b->kind == WS_STRING)
        return find_string_operand_type(binder, a->kind == WS_STRING ? b : a);
    const ws_type *type = bind_common_type(binder, a, b);
    if (type && type->kind == WS_VOID)
        return for_nulls;
    return type && type->kind != WS_DECIMAL ? type : nullptr;
}

/* A try function also gives NULL for a string that is no number. */
static Expr *cast_operand(Binder *binder, const Expr *call, Expr *operand, const ws_type *type) {
    if (call->mode == MODE_TRY && operand->type->kind == WS_STRING)
        return bind_cast_in_mode(binder, operand, type, MODE_TRY);
    return coerce(binder, operand, type);
}

Expr *bind_operands(Binder *binder, Expr *call, const ws_type *type) {
    for (int i = 0; i < 2; i++)
        call->args[i] = cast_operand(binder, call, call->args[i], type);
    call->type = type;
    return call;
}

Expr *bind_unless_decimal(Binder *, Expr *call) {
    return call->args[0]->type->kind == WS_DECIMAL ? nullptr : call;
}

static Expr *bind_arithmetic(Binder *binder, Expr *call) {
    const ws_type *type = find_operand_type(binder, call, TYPE(DOUBLE));
    return type ? bind_operands(binder, call, type) : nullptr;
}

static Expr *bind_divide(Binder *binder, Expr *call) {
    const ws_type *type = find_operand_type(binder, call, TYPE(DOUBLE));
    if (!type)
        return nullptr;
    if (call->args[0]->type->kind == WS_STRING || call->args[1]->type->kind == WS_STRING)
        bind_operands(binder, call, type);
    return bind_operands(binder, call, TYPE(DOUBLE));
}

static Expr *bind_div(Binder *binder, Expr *call) {
    const ws_type *type = find_operand_type(binder, call, TYPE(BIGINT));
    if (type && type_is_real(type))
        bind_fail(binder, call, "DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES",
                  "`div` takes integers or decimals, not a %s. Cast it, or use `/`.",
                  type_name(bind_context(binder), type));
    return type ? bind_operands(binder, call, TYPE(BIGINT)) : nullptr;
}

static Expr *bind_positive(Binder *, Expr *call) {
    return call->args[0];
}

/* Overflow */

Lanes fit_integer(Ir *ir, const Expr *call, Int result, Mask wrapped, const char *error_class) {
    if (call->mode == MODE_LEGACY)
        return lanes_integer(ir, call->type, int_wrap(ir, result, integral_bits(call->type)));
    int64_t min, max;
    type_bounds(call->type, &min, &max);
    Mask overflow = mask_or(ir, wrapped, int_outside(ir, result, min, max));
    Lanes fitted = lanes_integer(ir, call->type, result);
    if (mask_is_none(overflow))
        return fitted;
    const char *message = context_format(
        ir->cx,
        "The result of `%s` does not fit the type %s. Cast to a wider type first, or set "
        "spark.sql.ansi.enabled=false to let it wrap.",
        call->function->name, type_name(ir->cx, call->type));
    return ir_reject(ir, call, fitted, overflow, error_class, message);
}

Int add_in_mode(Ir *ir, const Expr *call, Int a, Int b, Mask *beyond_64_bits) {
    return int_add_checked(ir, a, b, call->mode == MODE_LEGACY ? nullptr : beyond_64_bits);
}

/* Addition, subtraction and multiplication */

static Lanes emit_binary(Ir *ir, const Expr *call, const Lanes *args) {
    static const LLVMOpcode on_reals[] = {
        [INT_ADD] = LLVMFAdd, [INT_SUBTRACT] = LLVMFSub, [INT_MULTIPLY] = LLVMFMul};
    IntOperation operation = call->function->variant;
    if (type_is_real(call->type))
        return lanes_real(ir, IR(BinOp, on_reals[operation], args[0].real, args[1].real));
    Mask overflow = mask_constant(ir, false);
    Int result = int_checked(ir, operation, args[0].integer, args[1].integer,
                             call->type->kind == WS_BIGINT ? 64 : 32,
                             call->mode == MODE_LEGACY ? nullptr : &overflow);
    bool is_small = call->type->kind < WS_INT;
    return fit_integer(ir, call, result, overflow,
                       is_small ? "BINARY_ARITHMETIC_OVERFLOW" : "ARITHMETIC_OVERFLOW");
}

static Lanes emit_unary(Ir *ir, const Expr *call, const Lanes *args) {
    bool negates = call->function->variant == NEGATE;
    if (type_is_real(call->type))
        return lanes_real(ir, negates ? IR(FNeg, args[0].real) : real_abs(ir, args[0].real));
    Int number = args[0].integer;
    Mask overflow = INT_IS(EQ, number, INT64_MIN);
    if (call->mode != MODE_LEGACY && number.max > INT64_MIN)
        number = int_assume(ir, number, -INT64_MAX, INT64_MAX);
    Int result = negates ? int_negate(ir, number) : int_abs(ir, number);
    return fit_integer(ir, call, result, overflow, "ARITHMETIC_OVERFLOW");
}

/* Division */

/* Outside ANSI mode, the null rule has taken those lanes out. */
static Mask find_zero_divisors(Ir *ir, const Expr *call, Lanes divisor) {
    return call->mode == MODE_ANSI ? lanes_is_zero(ir, divisor) : mask_constant(ir, false);
}

static Lanes reject_zero_divisor(Ir *ir, const Expr *call, Lanes quotient, Lanes divisor) {
    return ir_reject(
        ir, call, quotient, find_zero_divisors(ir, call, divisor), "DIVIDE_BY_ZERO",
        "Division by zero. Use try_divide, or nullif on the divisor, to get NULL instead.");
}

static Lanes emit_divide(Ir *ir, const Expr *call, const Lanes *args) {
    return reject_zero_divisor(ir, call, lanes_real(ir, IR(FDiv, args[0].real, args[1].real)),
                               args[1]);
}

static Lanes emit_div(Ir *ir, const Expr *call, const Lanes *args) {
    Int a = args[0].integer, b = args[1].integer;
    Mask overflow = mask_and(ir, INT_IS(EQ, a, INT64_MIN), INT_IS(EQ, b, -1));
    Lanes quotient = fit_integer(ir, call, int_divide(ir, a, b), overflow, "ARITHMETIC_OVERFLOW");
    return reject_zero_divisor(ir, call, quotient, args[1]);
}

static Value remainder_kernel(Call *, const Value *args) {
    return value_real(fmod(args[0].real, args[1].real));
}

/* A rounded quotient below 2^52 truncates to the true one or the next. Either way a fused
 * multiplication leaves an exact difference. */
static Lanes real_remainder(Ir *ir, const Expr *call, Lanes a, Lanes b) {
    Lanes args[] = {a, b};
    if (ir->math_isa == ISA_BASELINE)
        return ir_call_kernel(ir, call, remainder_kernel, args);
    LLVMValueRef dividend = real_convert(ir, a.real, ir->f64);
    LLVMValueRef x = real_abs(ir, dividend), y = real_abs(ir, real_convert(ir, b.real, ir->f64));
    LLVMValueRef quotient = IR_INTRINSIC(ir, "llvm.trunc", IR(FDiv, x, y));
    LLVMValueRef rest = IR_INTRINSIC(ir, "llvm.fma", IR(FNeg, quotient), y, x);
    rest = ir_select(ir, REAL_IS(OLT, rest, 0), IR(FAdd, rest, y), rest);
    Mask needs_fallback = mask_or(ir, REAL_IS(OGE, quotient, 0x1p52), real_is_nan(ir, rest));
    rest = real_convert(ir, IR_INTRINSIC(ir, "llvm.copysign", rest, dividend),
                        real_element(ir, a.type));
    return ir_patch_with_kernel(ir, call, lanes_real(ir, rest), needs_fallback, remainder_kernel,
                                args);
}

/* Spark's pmod is (r + b) % b where r = a % b is negative, even if the sum rounds or wraps. */
static Lanes real_pmod(Ir *ir, const Expr *call, Lanes a, Lanes b) {
    Lanes rest = real_remainder(ir, call, a, b);
    Lanes raised = real_remainder(ir, call, lanes_real(ir, IR(FAdd, rest.real, b.real)), b);
    return lanes_select(ir, REAL_IS(OLT, rest.real, 0), raised, rest);
}

static Int integer_pmod(Ir *ir, const ws_type *type, Int a, Int b) {
    if (b.min >= 0)
        return int_floor_modulo(ir, a, b);
    Int rest = int_remainder(ir, a, b);
    if (a.min >= 0)
        return rest;
    Int raised = int_wrap(ir, int_add(ir, rest, b), type->kind == WS_BIGINT ? 64 : 32);
    return int_select(ir, INT_IS(SLT, rest, 0), int_remainder(ir, raised, b), rest);
}

static Lanes emit_remainder(Ir *ir, const Expr *call, const Lanes *args) {
    bool is_pmod = call->function->variant == POSITIVE_REMAINDER;
    Lanes a = args[0], b = args[1], rest;
    if (type_is_real(call->type))
        rest = is_pmod ? real_pmod(ir, call, a, b) : real_remainder(ir, call, a, b);
    else
        rest = lanes_integer(ir, call->type,
                             is_pmod ? integer_pmod(ir, call->type, a.integer, b.integer)
                                     : int_remainder(ir, a.integer, b.integer));
    return ir_reject(ir, call, rest, find_zero_divisors(ir, call, b), "REMAINDER_BY_ZERO",
                     "Remainder of a division by zero. Use try_mod, or nullif on the divisor, to "
                     "get NULL instead.");
}

#define BINARY(operation, speculation_kind)                                                        \
    .signature = "any, any -> ?", .bind = bind_arithmetic, .emit = emit_binary,                    \
    .speculation = (speculation_kind), .variant = (operation)
#define MODULO(operation)                                                                          \
    .signature = "any, any -> ?", .bind = bind_arithmetic, .emit = emit_remainder,                 \
    .nulls = NULLS_OF_DIVISION, .speculation = SPECULATE_SMALL, .variant = (operation)
#define DIVISION                                                                                   \
    .signature = "any, any -> double", .bind = bind_divide, .emit = emit_divide,                   \
    .nulls = NULLS_OF_DIVISION

const Function arithmetic_functions[] = {
    {.name = "+",
     BINARY(INT_ADD, SPECULATE_SMALL),
     .summary = "The sum. An integer overflow is an error in ANSI mode, and otherwise wraps.",
     .example = "40 + 2"},
    {.name = "-",
     BINARY(INT_SUBTRACT, SPECULATE_SMALL),
     .summary = "The difference.",
     .example = "40 - 2"},
    {.name = "*",
     BINARY(INT_MULTIPLY, SPECULATE_FACTORS),
     .summary = "The product.",
     .example = "6 * 7"},
    {.name = "/",
     DIVISION,
     .summary = "The quotient, a double for integers. A zero divisor is an error in ANSI mode, and "
                "otherwise gives NULL.",
     .example = "7 / 2"},
    {.name = "div",
     .signature = "any, any -> bigint",
     .bind = bind_div,
     .emit = emit_div,
     .speculation = SPECULATE_SMALL,
     .nulls = NULLS_OF_DIVISION,
     .summary = "The quotient without its fraction, as a bigint.",
     .example = "-7 div 2"},
    {.name = "%",
     MODULO(REMAINDER),
     .summary = "The remainder, which has the sign of the dividend.",
     .example = "-7 % 4"},
    {.name = "mod", .alias_of = "%"},
    {.name = "pmod",
     MODULO(POSITIVE_REMAINDER),
     .summary = "The remainder, which is never negative for a positive divisor.",
     .example = "pmod(-7, 4)"},
    {.name = "try_add",
     BINARY(INT_ADD, SPECULATE_SMALL),
     .is_try = true,
     .summary = "The sum, or NULL if it overflows.",
     .example = "try_add(127Y, 1Y)"},
    {.name = "try_subtract",
     BINARY(INT_SUBTRACT, SPECULATE_SMALL),
     .is_try = true,
     .summary = "The difference, or NULL if it overflows.",
     .example = "try_subtract(-128Y, 1Y)"},
    {.name = "try_multiply",
     BINARY(INT_MULTIPLY, SPECULATE_FACTORS),
     .is_try = true,
     .summary = "The product, or NULL if it overflows.",
     .example = "try_multiply(65536, 65536)"},
    {.name = "try_divide",
     DIVISION,
     .is_try = true,
     .summary = "The quotient, or NULL if the divisor is zero.",
     .example = "try_divide(7, 0)"},
    {.name = "try_mod",
     MODULO(REMAINDER),
     .is_try = true,
     .summary = "The remainder, or NULL if the divisor is zero.",
     .example = "try_mod(7, 0)"},
    {.name = "negative",
     .signature = "numeric -> $1",
     .bind = bind_unless_decimal,
     .emit = emit_unary,
     .variant = NEGATE,
     .summary = "The number with its sign turned, as `-x`.",
     .example = "negative(7)"},
    {.name = "positive",
     .signature = "numeric -> $1",
     .bind = bind_positive,
     .summary = "The number itself, as `+x`.",
     .example = "positive(-7)"},
    {.name = "abs",
     .signature = "numeric -> $1",
     .bind = bind_unless_decimal,
     .emit = emit_unary,
     .variant = ABSOLUTE,
     .summary = "The number without its sign.",
     .example = "abs(-7)"},
    {},
};
