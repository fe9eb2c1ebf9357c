/* Roots, powers, logarithms and trigonometry, all on doubles. */
#include "functions/math/math.h"
#include "functions/math/sine.h"
#include "functions/math/sleef.h"
#include "functions/math/strict.h"

#include <float.h>
#include <math.h>

typedef enum LogBase { BASE_E, BASE_2, BASE_10 } LogBase;

static Lanes emit_sleef(Ir *ir, const Expr *call, const Lanes *args) {
    LLVMValueRef y = call->arg_count > 1 ? args[1].real : nullptr;
    return lanes_real(ir, sleef_call(ir, call->function->variant, args[0].real, y));
}

/* For functions that leave tiny numbers as they are, of which SLEEF loses the very smallest. */
static LLVMValueRef call_sleef_unless_tiny(Ir *ir, SleefFunction function, LLVMValueRef x) {
    return ir_select(ir, REAL_IS(OLT, real_abs(ir, x), 0x1p-1000), x,
                     sleef_call(ir, function, x, nullptr));
}

/* Trigonometry */

static Lanes emit_circular(Ir *ir, const Expr *call, const Lanes *args) {
    SleefFunction function = call->function->variant;
    LLVMValueRef x = args[0].real;
    return lanes_real(ir, function == SLEEF_TAN ? call_sleef_unless_tiny(ir, function, x)
                                                : emit_sine_or_cosine(ir, function, x));
}

static Lanes emit_reciprocal(Ir *ir, const Expr *call, const Lanes *args) {
    LLVMValueRef divisor = emit_circular(ir, call, args).real;
    return lanes_real(ir, IR(FDiv, ir_like_real(ir, divisor, 1), divisor));
}

/* Spark adds zero to both sides, so that a negative zero counts as a positive one. */
static Lanes emit_atan2(Ir *ir, const Expr *, const Lanes *args) {
    return lanes_real(ir, sleef_call(ir, SLEEF_ATAN2, REAL_BY(FAdd, args[0].real, 0),
                                     REAL_BY(FAdd, args[1].real, 0)));
}

/* Roots and powers */

static LLVMValueRef emit_square_root(Ir *ir, LLVMValueRef x) {
    double known;
    return real_is_constant(x, &known) ? ir_like_real(ir, x, sqrt(known))
                                       : IR_INTRINSIC(ir, "llvm.sqrt", x);
}

static Lanes emit_sqrt(Ir *ir, const Expr *, const Lanes *args) {
    return lanes_real(ir, emit_square_root(ir, args[0].real));
}

static Lanes emit_exp(Ir *ir, const Expr *, const Lanes *args) {
    return lanes_real(ir, strict_exp(ir, args[0].real));
}

static Lanes emit_pow(Ir *ir, const Expr *, const Lanes *args) {
    LLVMValueRef x = args[0].real, y = args[1].real;
    if (mask_is_all(REAL_IS(OEQ, y, 2)))
        return lanes_real(ir, IR(FMul, x, x));
    if (mask_is_all(REAL_IS(OEQ, y, 0.5)))
        return lanes_real(ir, real_replace(ir, emit_square_root(ir, REAL_BY(FAdd, x, 0)),
                                           REAL_IS(OEQ, x, -INFINITY), INFINITY));
    /* Java, unlike C, leaves 1 to an infinite or NaN power undefined. */
    Mask is_undefined =
        mask_and(ir, REAL_IS(OEQ, real_abs(ir, x), 1), REAL_IS(UEQ, real_abs(ir, y), INFINITY));
    return lanes_real(ir, real_replace(ir, sleef_call(ir, SLEEF_POW, x, y), is_undefined, NAN));
}

/* Logarithms */

static Lanes emit_logarithm(Ir *ir, const Expr *call, const Lanes *args) {
    LogBase base = call->function->variant;
    LLVMValueRef x = args[0].real, log = base == BASE_10 ? strict_log10(ir, x) : strict_log(ir, x);
    if (base == BASE_2)
        log = REAL_BY(FDiv, log, M_LN2);
    return lanes_or_null(ir, lanes_real(ir, log), REAL_IS(OLE, x, 0));
}

static Lanes emit_log_in_base(Ir *ir, const Expr *, const Lanes *args) {
    LLVMValueRef base = args[0].real, x = args[1].real;
    Lanes log = lanes_real(ir, IR(FDiv, strict_log(ir, x), strict_log(ir, base)));
    return lanes_or_null(ir, log, mask_or(ir, REAL_IS(OLE, base, 0), REAL_IS(OLE, x, 0)));
}

/* SLEEF's log1p overflows near the largest doubles. */
static Value log1p_kernel(Call *, const Value *args) {
    return value_real(log1p(args[0].real));
}

static Lanes emit_log1p(Ir *ir, const Expr *call, const Lanes *args) {
    LLVMValueRef x = args[0].real;
    Lanes log = lanes_real(ir, call_sleef_unless_tiny(ir, SLEEF_LOG1P, x));
    log = ir_patch_with_kernel(ir, call, log, REAL_IS(OGT, x, 1e300), log1p_kernel, args);
    return lanes_or_null(ir, log, REAL_IS(OLE, x, -1));
}

/* Hyperbolic functions */

static Value hyperbolic_kernel(Call *call, const Value *args) {
    double x = args[0].real;
    return value_real(call->expr->function->variant == SLEEF_SINH ? sinh(x) : cosh(x));
}

/* SLEEF overflows a little before the result does. */
static Lanes emit_sinh_or_cosh(Ir *ir, const Expr *call, const Lanes *args) {
    Mask is_huge = REAL_IS(OGT, real_abs(ir, args[0].real), 709);
    return ir_patch_with_kernel(ir, call, emit_sleef(ir, call, args), is_huge, hyperbolic_kernel,
                                args);
}

/* Spark's formula for asinh and acosh: log(x + sqrt(x^2 + addend)), or where the square would
 * overflow, log |x| + log 2 with the sign of x. */
static LLVMValueRef emit_inverse_hyperbolic(Ir *ir, LLVMValueRef x, double addend) {
    LLVMValueRef size = real_abs(ir, x), square = IR(FMul, x, x);
    LLVMValueRef sum = IR(FAdd, x, emit_square_root(ir, REAL_BY(FAdd, square, addend)));
    Mask is_huge = REAL_IS(OGE, size, sqrt(DBL_MAX));
    LLVMValueRef log = strict_log(ir, ir_select(ir, is_huge, size, sum));
    LLVMValueRef huge = IR_INTRINSIC(ir, "llvm.copysign", REAL_BY(FAdd, log, M_LN2), x);
    return ir_select(ir, is_huge, huge, real_replace(ir, log, REAL_IS(OEQ, sum, 0), -INFINITY));
}

static Lanes emit_asinh(Ir *ir, const Expr *, const Lanes *args) {
    return lanes_real(ir, emit_inverse_hyperbolic(ir, args[0].real, 1));
}

static Lanes emit_acosh(Ir *ir, const Expr *, const Lanes *args) {
    LLVMValueRef x = args[0].real;
    return lanes_real(
        ir, real_replace(ir, emit_inverse_hyperbolic(ir, x, -1), REAL_IS(OLT, x, 1), NAN));
}

static Lanes emit_atanh(Ir *ir, const Expr *, const Lanes *args) {
    LLVMValueRef x = args[0].real;
    LLVMValueRef difference = call_sleef_unless_tiny(ir, SLEEF_LOG1P, x);
    difference = IR(FSub, difference, call_sleef_unless_tiny(ir, SLEEF_LOG1P, IR(FNeg, x)));
    return lanes_real(ir, REAL_BY(FMul, difference, 0.5));
}

#define OF_DOUBLE(emitter) .signature = "double -> double", .emit = (emitter)

const Function transcendental_functions[] = {
    {.name = "e",
     .signature = "-> double",
     .expansion = "2.718281828459045D",
     .summary = "The base of natural logarithms.",
     .example = "e()"},
    {.name = "pi",
     .signature = "-> double",
     .expansion = "3.141592653589793D",
     .summary = "Half a turn, in radians.",
     .example = "pi()"},
    {.name = "degrees",
     .signature = "double -> double",
     .expansion = ":1 * 57.29577951308232D",
     .summary = "An angle in radians, as degrees.",
     .example = "degrees(pi() / 2)"},
    {.name = "radians",
     .signature = "double -> double",
     .expansion = ":1 * 0.017453292519943295D",
     .summary = "An angle in degrees, as radians.",
     .example = "radians(90)"},
    {.name = "sqrt",
     OF_DOUBLE(emit_sqrt),
     .summary = "The square root; NaN for a negative number.",
     .example = "sqrt(81)"},
    {.name = "cbrt",
     OF_DOUBLE(emit_sleef),
     .variant = SLEEF_CBRT,
     .summary = "The cube root.",
     .example = "cbrt(-64)"},
    {.name = "hypot",
     .signature = "double, double -> double",
     .emit = emit_sleef,
     .variant = SLEEF_HYPOT,
     .summary = "The distance of a point from the origin, with no overflow on the way.",
     .example = "hypot(5, 12)"},
    {.name = "pow",
     .signature = "double, double -> double",
     .emit = emit_pow,
     .summary = "The first number raised to the power of the second.",
     .example = "pow(2, 10)"},
    {.name = "power", .alias_of = "pow"},
    {.name = "exp", OF_DOUBLE(emit_exp), .summary = "e raised to this power.", .example = "exp(2)"},
    {.name = "expm1",
     OF_DOUBLE(emit_sleef),
     .variant = SLEEF_EXPM1,
     .summary = "exp(x) - 1, accurate near zero.",
     .example = "expm1(1e-20)"},
    {.name = "ln",
     OF_DOUBLE(emit_logarithm),
     .variant = BASE_E,
     .summary = "The natural logarithm; NULL for zero or less.",
     .example = "ln(10)"},
    {.name = "log",
     .signature = "double, double -> double",
     .emit = emit_log_in_base,
     .summary = "The logarithm of the last argument to the base before it, or to e; NULL if either "
                "is zero or less.",
     .example = "log(4, 64)"},
    {.name = "log", OF_DOUBLE(emit_logarithm), .variant = BASE_E},
    {.name = "log2",
     OF_DOUBLE(emit_logarithm),
     .variant = BASE_2,
     .summary = "The logarithm to base 2; NULL for zero or less.",
     .example = "log2(1024)"},
    {.name = "log10",
     OF_DOUBLE(emit_logarithm),
     .variant = BASE_10,
     .summary = "The logarithm to base 10; NULL for zero or less.",
     .example = "log10(0.001)"},
    {.name = "log1p",
     OF_DOUBLE(emit_log1p),
     .summary = "ln(1 + x), accurate near zero; NULL for -1 or less.",
     .example = "log1p(1e-20)"},
    {.name = "sin",
     OF_DOUBLE(emit_circular),
     .variant = SLEEF_SIN,
     .summary = "The sine of an angle in radians.",
     .example = "sin(pi() / 2)"},
    {.name = "cos",
     OF_DOUBLE(emit_circular),
     .variant = SLEEF_COS,
     .summary = "The cosine of an angle in radians.",
     .example = "cos(pi())"},
    {.name = "tan",
     OF_DOUBLE(emit_circular),
     .variant = SLEEF_TAN,
     .summary = "The tangent of an angle in radians.",
     .example = "tan(0.5)"},
    {.name = "csc",
     OF_DOUBLE(emit_reciprocal),
     .variant = SLEEF_SIN,
     .summary = "1 / sin(x).",
     .example = "csc(0.5)"},
    {.name = "sec",
     OF_DOUBLE(emit_reciprocal),
     .variant = SLEEF_COS,
     .summary = "1 / cos(x).",
     .example = "sec(0.5)"},
    {.name = "cot",
     OF_DOUBLE(emit_reciprocal),
     .variant = SLEEF_TAN,
     .summary = "1 / tan(x).",
     .example = "cot(0.5)"},
    {.name = "asin",
     OF_DOUBLE(emit_sleef),
     .variant = SLEEF_ASIN,
     .summary = "The angle with this sine; NaN outside -1 to 1.",
     .example = "asin(1)"},
    {.name = "acos",
     OF_DOUBLE(emit_sleef),
     .variant = SLEEF_ACOS,
     .summary = "The angle with this cosine; NaN outside -1 to 1.",
     .example = "acos(-1)"},
    {.name = "atan",
     OF_DOUBLE(emit_sleef),
     .variant = SLEEF_ATAN,
     .summary = "The angle with this tangent.",
     .example = "atan(1)"},
    {.name = "atan2",
     .signature = "double, double -> double",
     .emit = emit_atan2,
     .summary = "The direction of a point, given as y and then x, from -pi to pi.",
     .example = "atan2(1, -1)"},
    {.name = "sinh",
     OF_DOUBLE(emit_sinh_or_cosh),
     .variant = SLEEF_SINH,
     .summary = "The hyperbolic sine.",
     .example = "sinh(2)"},
    {.name = "cosh",
     OF_DOUBLE(emit_sinh_or_cosh),
     .variant = SLEEF_COSH,
     .summary = "The hyperbolic cosine.",
     .example = "cosh(2)"},
    {.name = "tanh",
     OF_DOUBLE(emit_sleef),
     .variant = SLEEF_TANH,
     .summary = "The hyperbolic tangent.",
     .example = "tanh(2)"},
    {.name = "asinh",
     OF_DOUBLE(emit_asinh),
     .summary = "The inverse of sinh.",
     .example = "asinh(2)"},
    {.name = "acosh",
     OF_DOUBLE(emit_acosh),
     .summary = "The inverse of cosh; NaN below 1.",
     .example = "acosh(2)"},
    {.name = "atanh",
     OF_DOUBLE(emit_atanh),
     .summary = "The inverse of tanh; NaN outside -1 to 1.",
     .example = "atanh(0.5)"},
    {},
};
