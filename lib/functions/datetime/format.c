/* Dates and timestamps as text. Generated code writes the years 0 to 9999, and kernels the rest. */
#include "functions/datetime/pattern_lanes.h"
#include "functions/datetime/rules.h"
#include "value/time_text.h"

typedef Lanes PatternWriter(Ir *ir, const TimePattern *pattern, Clock clock);

static Lanes write_or_patch(Ir *ir, const Expr *call, const Lanes *args, const TimePattern *pattern,
                            PatternWriter *write, Kernel *kernel) {
    Clock clock = clock_from_lanes(ir, args[0]);
    if (args[0].type->kind == WS_DATE) /* see bind_date_format */
        clock.offset = int_constant(ir, zone_offset(pattern->zone, 0));
    Mask is_unusual = int_outside(ir, clock.days, FIRST_PLAIN_DAY, LAST_PLAIN_DAY);
    if (ir->is_unoptimized || int_is_constant(args[0].integer) || mask_is_all(is_unusual))
        return ir_call_kernel(ir, call, kernel, args);
    clock.days = INT_BY(min, INT_BY(max, clock.days, FIRST_PLAIN_DAY), LAST_PLAIN_DAY);
    Lanes text = write(ir, pattern, clock);
    return ir_patch_with_kernel(ir, call, text, is_unusual, kernel, args);
}

/* Casts */

static Value to_string(Call *call, const Value *args) {
    Buffer out = {.cx = call->cx};
    ws_kind kind = call_arg_type(call, 0)->kind;
    if (kind == WS_DATE)
        date_print(&out, args[0].integer);
    else
        timestamp_print(&out, args[0].integer,
                        kind == WS_TIMESTAMP ? call->settings->zone : &zone_utc);
    return value_bytes(buffer_bytes(&out));
}

static Lanes emit_to_string(Ir *ir, const Expr *call, const Lanes *args) {
    bool is_date = args[0].type->kind == WS_DATE;
    Bytes source = bytes_of(is_date ? "yyyy-MM-dd" : "yyyy-MM-dd HH:mm:ss.SSSSSS");
    return write_or_patch(ir, call, args, pattern_from_text(ir, source, false),
                          is_date ? pattern_write : pattern_write_trimmed, to_string);
}

/* Patterns */

static void *prepare_pattern(Context *cx, const Call *call, Bytes text) {
    return time_pattern_compile(cx, call->expr->position, text, false,
                                bytes_of(call->settings->zone_name));
}

static Value format(Call *call, const Value *args) {
    const TimePattern *pattern = call_prepared(call, args, 1, prepare_pattern);
    int64_t instant = args[0].integer;
    if (call_arg_type(call, 0)->kind == WS_DATE &&
        !zone_start_of_day(pattern->zone, instant, &instant))
        call_fail(call, "DATETIME_OVERFLOW", "The date is out of range. " TIMESTAMP_RANGE);
    Buffer out = {.cx = call->cx};
    time_pattern_print(&out, pattern, instant);
    return value_bytes(buffer_bytes(&out));
}

/* In a fixed zone every day has a midnight, so a date need not become a timestamp first. */
static Expr *bind_date_format(Binder *binder, Expr *call) {
    if (call->args[0]->type->kind != WS_DATE || !zone_is_fixed(bind_settings(binder)->zone))
        bind_argument_as(binder, call, 0, TYPE(TIMESTAMP));
    return call;
}

static Lanes emit_date_format(Ir *ir, const Expr *call, const Lanes *args) {
    const TimePattern *pattern = pattern_from_lanes(ir, args[1], false);
    if (!pattern || !pattern_is_writable(pattern))
        return ir_call_kernel(ir, call, format, args);
    return write_or_patch(ir, call, args, pattern, pattern_write, format);
}

/* Spark lets this product wrap. */
static Lanes emit_wrapped_micros(Ir *ir, const Expr *call, const Lanes *args) {
    return lanes_integer(ir, call->type, INT_BY(multiply, args[0].integer, MICROS_PER_SECOND));
}

static Expr *bind_from_unixtime(Binder *binder, Expr *call) {
    static const Function overload = {.name = "timestamp_seconds", .emit = emit_wrapped_micros};
    call->args[0] = BIND_STEP(binder, call, &overload, TYPE(TIMESTAMP), call->args[0]);
    return call;
}

/* The variant is the field. */
static Lanes emit_short_name(Ir *ir, const Expr *call, const Lanes *args) {
    PatternStep step = {STEP_NAME, .field = (TimeField)call->function->variant};
    return emit_field_name(ir, &step, days_field(ir, args[0].integer, step.field));
}

const Function time_format_functions[] = {
    {.name = "cast", .signature = "date -> string", .emit = emit_to_string, .never_null = true},
    {.name = "cast",
     .signature = "timestamp -> string",
     .emit = emit_to_string,
     .never_null = true},
    {.name = "cast",
     .signature = "timestamp_ntz -> string",
     .emit = emit_to_string,
     .never_null = true},
    {.name = "date_format",
     .signature = "any, string -> string",
     .bind = bind_date_format,
     .emit = emit_date_format,
     .never_null = true,
     .summary = "Writes a date or timestamp by one of Java's patterns.",
     .example = "date_format(TIMESTAMP'2024-02-29 18:45:30', 'EEE d MMM yyyy, h:mm a')"},
    {.name = "from_unixtime",
     .signature = "bigint, string = " DEFAULT_TIME_PATTERN " -> string",
     .bind = bind_from_unixtime,
     .emit = emit_date_format,
     .never_null = true,
     .summary = "Writes the time so many seconds after 1970, as date_format does.",
     .example = "from_unixtime(1700000000)"},
    {.name = "dayname",
     .signature = "date -> string",
     .emit = emit_short_name,
     .variant = FIELD_WEEKDAY,
     .summary = "The first three letters of the day of the week.",
     .example = "dayname(DATE'2024-02-29')"},
    {.name = "monthname",
     .signature = "date -> string",
     .emit = emit_short_name,
     .variant = FIELD_MONTH,
     .summary = "The first three letters of the month.",
     .example = "monthname(DATE'2024-02-29')"},
    {},
};
