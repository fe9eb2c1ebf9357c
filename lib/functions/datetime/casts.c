/* Casts to and from dates and timestamps, but for those to strings, which format.c has. */
#include "functions/datetime/pattern_lanes.h"
#include "functions/datetime/rules.h"
#include "functions/datetime/seconds.h"
#include "functions/decimal/wide.h"
#include "functions/math/math.h"
#include "value/time_text.h"

#include <math.h>

/* From strings */

/* A constant may be a word such as 'today', or a time alone, and so depend on the query's start.
 * Asking for that keeps the query out of the cache, so a plain date does not. */
static Expr *bind_from_string(Binder *binder, Expr *call) {
    Context *cx = bind_context(binder);
    const Settings *settings = bind_settings(binder);
    const Expr *text = call->args[0];
    call->option = settings->has_now ? settings->now : NOW_FROM_CLOCK;
    int64_t value;
    if (text->kind != EXPR_LITERAL || text->literal.is_null ||
        time_parse(cx, WS_DATE, text->literal.bytes, settings->zone, 0, &value))
        return call;
    call->option = bind_now(binder);
    if (time_parse_word(cx, call->type->kind, text->literal.bytes, settings->zone, call->option,
                        &value))
        return bind_literal(binder, call->type, value_integer(value));
    return call;
}

static Value from_string(Call *call, const Value *args) {
    const Expr *cast = call->expr;
    int64_t value;
    if (time_parse(call->cx, cast->type->kind, args[0].bytes, call->settings->zone, cast->option,
                   &value))
        return value_integer(value);
    if (cast->mode != MODE_ANSI) /* without naming the type, which allocates */
        return value_null();
    call_fail(call, "CAST_INVALID_INPUT", "'%.*s' is not a valid %s. try_cast gives NULL instead.",
              BYTES_ARG(args[0].bytes), type_name(call->cx, cast->type));
}

static Lanes emit_from_string(Ir *ir, const Expr *call, const Lanes *args) {
    Bytes usual = bytes_of(call->type->kind == WS_DATE ? "yyyy-MM-dd" : "yyyy-MM-dd HH:mm:ss");
    return pattern_read(ir, call, pattern_from_text(ir, usual, true), from_string, args);
}

/* Between dates and timestamps */

static Lanes emit_start_of_day(Ir *ir, const Expr *call, const Lanes *args) {
    Mask overflow = mask_constant(ir, false);
    Int instant =
        instant_starting_day(ir, zone_lanes_for(ir, call->type), args[0].integer, &overflow);
    return check_timestamp_range(ir, call, instant, overflow);
}

static Lanes emit_to_date(Ir *ir, const Expr *call, const Lanes *args) {
    return lanes_integer(ir, call->type, clock_from_lanes(ir, args[0]).days);
}

static Lanes emit_same_local_time(Ir *ir, const Expr *call, const Lanes *args) {
    Mask overflow = mask_constant(ir, false);
    Int instant = instant_rezone(ir, args[0].integer, zone_lanes_for(ir, args[0].type),
                                 zone_lanes_for(ir, call->type), &overflow);
    return check_timestamp_range(ir, call, instant, overflow);
}

/* To numbers, which count seconds */

static Lanes emit_to_integral(Ir *ir, const Expr *call, const Lanes *args) {
    int64_t min, max;
    type_bounds(call->type, &min, &max);
    Int seconds = INT_BY(floor_divide, args[0].integer, MICROS_PER_SECOND);
    return ir_reject(ir, call, lanes_integer(ir, call->type, seconds),
                     int_outside(ir, seconds, min, max), "CAST_OVERFLOW",
                     "The timestamp's seconds since 1970 do not fit the type. Cast to bigint, or "
                     "use try_cast to get NULL.");
}

static Lanes emit_to_real(Ir *ir, const Expr *call, const Lanes *args) {
    LLVMValueRef micros = int_to_real(ir, args[0].integer, ir->f64);
    LLVMValueRef seconds = REAL_BY(FDiv, micros, MICROS_PER_SECOND);
    return lanes_real(ir, real_convert(ir, seconds, real_element(ir, call->type)));
}

static Expr *bind_to_decimal(Binder *binder, Expr *call) {
    return bind_cast_in_mode(binder, bind_cast(binder, call->args[0], TYPE(DOUBLE)), call->type,
                             call->mode);
}

/* From numbers */

static Lanes emit_from_integral(Ir *ir, const Expr *call, const Lanes *args) {
    Int seconds = args[0].integer, micros = INT_BY(multiply, seconds, MICROS_PER_SECOND);
    micros = int_select(ir, INT_IS(SLT, seconds, INT64_MIN / MICROS_PER_SECOND),
                        int_constant(ir, INT64_MIN), micros);
    micros = int_select(ir, INT_IS(SGT, seconds, INT64_MAX / MICROS_PER_SECOND),
                        int_constant(ir, INT64_MAX), micros);
    return lanes_integer(ir, call->type, micros);
}

static Lanes emit_from_real(Ir *ir, const Expr *call, const Lanes *args) {
    LLVMValueRef seconds = real_convert(ir, args[0].real, ir->f64);
    LLVMValueRef micros = REAL_BY(FMul, seconds, MICROS_PER_SECOND);
    Lanes result = lanes_integer(ir, call->type, real_to_int_saturating(ir, micros, 64));
    result = ir_reject(ir, call, result, REAL_IS(UEQ, real_abs(ir, seconds), INFINITY),
                       "CAST_INVALID_INPUT",
                       "NaN and the infinities are not timestamps. try_cast gives NULL.");
    if (call->mode == MODE_LEGACY)
        return result;
    return ir_reject(ir, call, result, REAL_IS(OGT, real_abs(ir, micros), 0x1p63), "CAST_OVERFLOW",
                     "The number of seconds is out of range. " TIMESTAMP_RANGE);
}

const Function timestamp_of_real_seconds = {.name = "timestamp_seconds", .emit = emit_from_real};

/* As BigDecimal.longValue does, this cuts the fraction and wraps. */
static Value from_decimal(Call *call, const Value *args) {
    int extra_digits = call_arg_type(call, 0)->scale - 6;
    if (extra_digits > 0)
        return value_integer((int64_t)(args[0].decimal / powers_of_ten[extra_digits]));
    return value_integer(
        (int64_t)((uint64_t)args[0].decimal * (uint64_t)powers_of_ten[-extra_digits]));
}

static Value from_exact_decimal(Call *call, const Value *args) {
    static const ws_type micros_type = {.kind = WS_DECIMAL, .precision = 19, .scale = 6};
    Decimal seconds = {args[0].decimal, call_arg_type(call, 0)->scale};
    if (seconds.scale > 6 && seconds.unscaled % powers_of_ten[seconds.scale - 6] != 0)
        call_fail(call, "NUMERIC_VALUE_OUT_OF_RANGE",
                  "The seconds are finer than a microsecond. Round them to 6 places first.");
    Int128 micros;
    if (!decimal_rescale(seconds, &micros_type, ROUND_DOWN, &micros) || !fits_int64(micros))
        call_fail(call, "DATETIME_OVERFLOW", "The seconds are out of range. " TIMESTAMP_RANGE);
    return value_integer((int64_t)micros);
}

/* Generated code converts the values that need neither rounding nor a second word, and `kernel` the
 * rest. */
static Lanes emit_decimal_seconds(Ir *ir, const Expr *call, Kernel *kernel, const Lanes *args) {
    int missing_digits = 6 - args[0].type->scale;
    if (missing_digits < 0)
        return ir_call_kernel(ir, call, kernel, args);
    Mask overflow = mask_constant(ir, false);
    Int unscaled =
        wide_within(ir, wide_from_lanes(ir, args[0]), INT64_MIN, INT64_MAX, &overflow).low;
    Int scale = int_constant(ir, (int64_t)powers_of_ten[missing_digits]);
    Lanes fast =
        lanes_integer(ir, call->type, int_multiply_checked(ir, unscaled, scale, &overflow));
    return ir_patch_with_kernel(ir, call, fast, overflow, kernel, args);
}

static Lanes emit_from_decimal(Ir *ir, const Expr *call, const Lanes *args) {
    return emit_decimal_seconds(ir, call, from_decimal, args);
}

static Lanes emit_from_exact_decimal(Ir *ir, const Expr *call, const Lanes *args) {
    return emit_decimal_seconds(ir, call, from_exact_decimal, args);
}

const Function timestamp_of_exact_seconds = {
    .name = "timestamp_seconds", .emit = emit_from_exact_decimal, .never_null = true};

/* Only in legacy mode */

static Expr *bind_legacy(Binder *, Expr *call) {
    return call->mode == MODE_LEGACY ? call : nullptr;
}

static Lanes emit_null(Ir *ir, const Expr *call, const Lanes *) {
    return lanes_null(ir, call->type);
}

static Lanes emit_to_boolean(Ir *ir, const Expr *, const Lanes *args) {
    return lanes_boolean(ir, INT_IS(NE, args[0].integer, 0));
}

static Lanes emit_from_boolean(Ir *ir, const Expr *call, const Lanes *args) {
    return lanes_integer(ir, call->type, int_from_mask(ir, args[0].truth));
}

const Function time_cast_functions[] = {
    {.name = "cast",
     .signature = "string -> date",
     .bind = bind_from_string,
     .emit = emit_from_string,
     .never_null = true},
    {.name = "cast",
     .signature = "string -> timestamp",
     .bind = bind_from_string,
     .emit = emit_from_string,
     .never_null = true},
    {.name = "cast",
     .signature = "string -> timestamp_ntz",
     .bind = bind_from_string,
     .emit = emit_from_string,
     .never_null = true},

    {.name = "cast", .signature = "date -> timestamp", .emit = emit_start_of_day},
    {.name = "cast", .signature = "date -> timestamp_ntz", .emit = emit_start_of_day},
    {.name = "cast", .signature = "timestamp -> date", .emit = emit_to_date},
    {.name = "cast", .signature = "timestamp_ntz -> date", .emit = emit_to_date},
    {.name = "cast", .signature = "timestamp -> timestamp_ntz", .emit = emit_same_local_time},
    {.name = "cast", .signature = "timestamp_ntz -> timestamp", .emit = emit_same_local_time},

    {.name = "cast", .signature = "timestamp -> integral", .emit = emit_to_integral},
    {.name = "cast", .signature = "timestamp -> real", .emit = emit_to_real},
    {.name = "cast", .signature = "timestamp -> decimal", .bind = bind_to_decimal},
    {.name = "cast", .signature = "integral -> timestamp", .emit = emit_from_integral},
    {.name = "cast", .signature = "real -> timestamp", .emit = emit_from_real},
    {.name = "cast",
     .signature = "decimal -> timestamp",
     .emit = emit_from_decimal,
     .never_null = true},

    {.name = "cast", .signature = "date -> numeric", .bind = bind_legacy, .emit = emit_null},
    {.name = "cast", .signature = "date -> boolean", .bind = bind_legacy, .emit = emit_null},
    {.name = "cast",
     .signature = "timestamp -> boolean",
     .bind = bind_legacy,
     .emit = emit_to_boolean},
    {.name = "cast",
     .signature = "boolean -> timestamp",
     .bind = bind_legacy,
     .emit = emit_from_boolean},
    {},
};
