/* to_date, to_timestamp and unix_timestamp: a cast without a pattern, and parsing with one. */
#include "functions/datetime/pattern_lanes.h"
#include "functions/datetime/rules.h"

static void *prepare_pattern(Context *cx, const Call *call, Bytes text) {
    return time_pattern_compile(cx, call->expr->position, text, true,
                                bytes_of(call->settings->zone_name));
}

static Value parse(Call *call, const Value *args) {
    const TimePattern *pattern = call_prepared(call, args, 1, prepare_pattern);
    WallTime time;
    int offset;
    if (!time_pattern_parse(call->cx, pattern, args[0].bytes, &time, &offset))
        return call_reject(call, "CANNOT_PARSE_TIMESTAMP",
                           "'%.*s' is not a valid time in the pattern '%.*s'. try_to_timestamp and "
                           "try_to_date give NULL instead.",
                           BYTES_ARG(args[0].bytes), BYTES_ARG(args[1].bytes));
    int64_t instant;
    if (!wall_time_instant(time, call->expr->type->kind == WS_TIMESTAMP ? offset : 0, &instant))
        call_fail(call, "DATETIME_OVERFLOW", "'%.*s' is out of range. " TIMESTAMP_RANGE,
                  BYTES_ARG(args[0].bytes));
    return value_integer(instant);
}

static Lanes emit_parse(Ir *ir, const Expr *call, const Lanes *args) {
    return pattern_read(ir, call, pattern_from_lanes(ir, args[1], true), parse, args);
}

/* Spark ignores the pattern for what is a time already, and keeps its microseconds as they are,
 * whichever kind of timestamp is requested. */
static Expr *bind_parsed(Binder *binder, Expr *call, const ws_type *type) {
    static const Function parse_overload = {
        .name = "parse_timestamp", .emit = emit_parse, .never_null = true};
    static const Function relabel_overload = {.name = "relabel", .emit = emit_retyped};
    Expr *source = call->args[0];
    if (!type_is_datetime(source->type)) {
        bind_argument_as(binder, call, 0, TYPE(STRING));
        return bind_step(binder, call, &parse_overload, type, call->args, 2);
    }
    if (source->type->kind == WS_DATE)
        source = bind_cast(binder, source, TYPE(TIMESTAMP));
    return BIND_STEP(binder, call, &relabel_overload, type, source);
}

static Expr *bind_conversion(Binder *binder, Expr *call) {
    const ws_type *source = call->args[0]->type, *type = call->type;
    if (call->arg_count == 2)
        return bind_cast(
            binder, bind_parsed(binder, call, type_is_timestamp(type) ? type : TYPE(TIMESTAMP)),
            type);
    if (!type_is_datetime(source) && !(type_is_numeric(source) && type->kind == WS_TIMESTAMP))
        bind_argument_as(binder, call, 0, TYPE(STRING));
    return bind_cast_in_mode(binder, call->args[0], type,
                             call->mode == MODE_ANSI ? MODE_ANSI : MODE_LEGACY);
}

/* Unlike unix_seconds, this rounds toward zero. */
static Lanes emit_whole_seconds(Ir *ir, const Expr *call, const Lanes *args) {
    return lanes_integer(ir, call->type, INT_BY(divide, args[0].integer, MICROS_PER_SECOND));
}

static Expr *bind_unix_timestamp(Binder *binder, Expr *call) {
    static const Function overload = {.name = "unix_timestamp", .emit = emit_whole_seconds};
    const ws_type *source = call->args[0]->type;
    if (!type_is_datetime(source) && source->kind != WS_STRING && source->kind != WS_VOID)
        bind_wrong_type(binder, call, 0, "a string, a date or a timestamp");
    return BIND_STEP(binder, call, &overload, call->type,
                     bind_parsed(binder, call, TYPE(TIMESTAMP)));
}

const Function time_parse_functions[] = {
    {.name = "to_date",
     .signature = "any, string? -> date",
     .bind = bind_conversion,
     .summary = "Reads a date by a pattern, or without one as a cast does.",
     .example = "to_date('29/02/2024', 'dd/MM/yyyy')"},
    {.name = "try_to_date",
     .signature = "any, string? -> date",
     .bind = bind_conversion,
     .is_try = true,
     .summary = "As to_date, but NULL for text that does not fit.",
     .example = "try_to_date('2023-02-29')"},
    {.name = "to_timestamp",
     .signature = "any, string? -> timestamp",
     .bind = bind_conversion,
     .summary = "Reads a timestamp by a pattern, or without one as a cast does.",
     .example = "to_timestamp('Feb 29 2024 6:45 PM', 'MMM d yyyy h:mm a')"},
    {.name = "to_timestamp_ltz", .alias_of = "to_timestamp"},
    {.name = "to_timestamp_ntz",
     .signature = "any, string? -> timestamp_ntz",
     .bind = bind_conversion,
     .summary = "As to_timestamp, for a timestamp without a zone; one in the text is ignored.",
     .example = "to_timestamp_ntz('2024-02-29 18:45:30+09:00')"},
    {.name = "try_to_timestamp",
     .signature = "any, string? -> timestamp",
     .bind = bind_conversion,
     .is_try = true,
     .summary = "As to_timestamp, but NULL for text that does not fit.",
     .example = "try_to_timestamp('25:00', 'HH:mm')"},
    {.name = "unix_timestamp",
     .signature = "any = now(), string = " DEFAULT_TIME_PATTERN " -> bigint",
     .bind = bind_unix_timestamp,
     .summary = "The seconds since 1970 of a time, of text in a pattern, or of the query's start.",
     .example = "unix_timestamp('2024-02-29', 'yyyy-MM-dd')"},
    {.name = "to_unix_timestamp",
     .signature = "any, string = " DEFAULT_TIME_PATTERN " -> bigint",
     .bind = bind_unix_timestamp,
     .summary = "As unix_timestamp, but the time must be given.",
     .example = "to_unix_timestamp('2024-02-29 18:45:30')"},
    {},
};
