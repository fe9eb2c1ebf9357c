/* Casts to and from intervals. A number counts the last unit of the interval's type. */
#include "functions/datetime/intervals.h"
#include "functions/decimal/wide.h"
#include "value/interval_text.h"

static int64_t get_last_unit_size(const ws_type *type) {
    return interval_unit_size(type->last_unit);
}

static Value to_string(Call *call, const Value *args) {
    Buffer out = {.cx = call->cx};
    interval_print(&out, call_arg_type(call, 0), args[0]);
    return value_bytes(buffer_bytes(&out));
}

static Value from_string(Call *call, const Value *args) {
    const ws_type *type = call->expr->type;
    Value value;
    const char *error_class = interval_parse(type, args[0].bytes, &value);
    if (!error_class)
        return value;
    if (type->kind == WS_INTERVAL)
        return value_null();
    return call_reject_always(call, error_class,
                              "'%.*s' is not a valid %s. try_cast gives NULL instead.",
                              BYTES_ARG(args[0].bytes), type_name(call->cx, type));
}

static Lanes emit_to_other_units(Ir *ir, const Expr *call, const Lanes *args) {
    Int count = args[0].integer;
    int64_t size = get_last_unit_size(call->type);
    if (call->type->last_unit != WS_SECOND)
        count = INT_BY(multiply, INT_BY(divide, count, size), size);
    return lanes_integer(ir, call->type, count);
}

static Lanes emit_to_integral(Ir *ir, const Expr *call, const Lanes *args) {
    int64_t min, max;
    type_bounds(call->type, &min, &max);
    Int count = INT_BY(divide, args[0].integer, get_last_unit_size(args[0].type));
    return reject_always(ir, call, lanes_integer(ir, call->type, count),
                         int_outside(ir, count, min, max), "CAST_OVERFLOW",
                         "The interval does not fit the type. Cast to bigint, or use try_cast to "
                         "get NULL.");
}

static Lanes emit_from_integral(Ir *ir, const Expr *call, const Lanes *args) {
    Mask overflow = mask_constant(ir, false);
    Int size = int_constant(ir, get_last_unit_size(call->type));
    Int count = int_multiply_checked(ir, args[0].integer, size, &overflow);
    return check_interval_range(ir, call, count, overflow, "CAST_OVERFLOW");
}

static Lanes emit_seconds(Ir *ir, const Expr *call, const Lanes *args) {
    return wide_to_lanes(ir, call->type, wide_from_int(args[0].integer));
}

static Expr *bind_to_decimal(Binder *binder, Expr *call) {
    static const Function overload = {.name = "seconds", .emit = emit_seconds};
    Expr *interval = call->args[0];
    Expr *number = interval->type->last_unit == WS_SECOND
                       ? BIND_STEP(binder, call, &overload,
                                   type_decimal(bind_context(binder), 19, 6), interval)
                       : bind_cast(binder, interval, TYPE(BIGINT));
    return bind_cast_in_mode(binder, number, call->type,
                             call->mode == MODE_TRY ? MODE_TRY : MODE_ANSI);
}

static Value from_decimal(Call *call, const Value *args) {
    Decimal number = {args[0].decimal, call_arg_type(call, 0)->scale};
    return interval_scale(call, decimal_multiply, get_last_unit_size(call->expr->type), number,
                          "CAST_OVERFLOW");
}

const Function interval_cast_functions[] = {
    {.name = "cast", .signature = "year_month -> string", .kernel = to_string, .never_null = true},
    {.name = "cast", .signature = "day_time -> string", .kernel = to_string, .never_null = true},
    {.name = "cast", .signature = "interval -> string", .kernel = to_string, .never_null = true},
    {.name = "cast",
     .signature = "string -> year_month",
     .kernel = from_string,
     .never_null = true},
    {.name = "cast", .signature = "string -> day_time", .kernel = from_string, .never_null = true},
    {.name = "cast", .signature = "string -> interval", .kernel = from_string},
    {.name = "cast", .signature = "year_month -> year_month", .emit = emit_to_other_units},
    {.name = "cast", .signature = "day_time -> day_time", .emit = emit_to_other_units},
    {.name = "cast", .signature = "year_month -> integral", .emit = emit_to_integral},
    {.name = "cast", .signature = "day_time -> integral", .emit = emit_to_integral},
    {.name = "cast", .signature = "integral -> year_month", .emit = emit_from_integral},
    {.name = "cast", .signature = "integral -> day_time", .emit = emit_from_integral},
    {.name = "cast", .signature = "year_month -> decimal", .bind = bind_to_decimal},
    {.name = "cast", .signature = "day_time -> decimal", .bind = bind_to_decimal},
    {.name = "cast",
     .signature = "decimal -> year_month",
     .kernel = from_decimal,
     .never_null = true},
    {.name = "cast",
     .signature = "decimal -> day_time",
     .kernel = from_decimal,
     .never_null = true},
    {},
};
