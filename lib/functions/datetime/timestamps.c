/* The current time, counts since 1970, and conversions between time zones. */
#include "functions/datetime/rules.h"
#include "functions/datetime/seconds.h"
#include "value/time_text.h"

static Expr *bind_current_time(Binder *binder, Expr *call) {
    int64_t value = 0;
    time_parse_word(bind_context(binder), call->type->kind, bytes_of("now"),
                    bind_settings(binder)->zone, bind_now(binder), &value);
    return bind_literal(binder, call->type, value_integer(value));
}

static Expr *bind_session_zone(Binder *binder, Expr *call) {
    const char *name =
        context_string(bind_context(binder), bytes_of(bind_settings(binder)->zone_name));
    return bind_literal(binder, call->type, value_bytes(bytes_of(name)));
}

static Lanes emit_unix_millis(Ir *ir, const Expr *call, const Lanes *args) {
    return lanes_integer(ir, call->type, INT_BY(floor_divide, args[0].integer, MICROS_PER_MILLI));
}

static Lanes emit_unix_seconds(Ir *ir, const Expr *call, const Lanes *args) {
    return lanes_integer(ir, call->type, INT_BY(floor_divide, args[0].integer, MICROS_PER_SECOND));
}

/* The argument must be an integer, with no implicit cast. A count of seconds may be any number. */
static Expr *bind_count(Binder *binder, Expr *call) {
    const ws_type *type = call->args[0]->type;
    if (type_is_integral(type) || type->kind == WS_VOID) {
        bind_argument_as(binder, call, 0, TYPE(BIGINT));
        return call;
    }
    if (call->function->variant != MICROS_PER_SECOND)
        bind_wrong_type(binder, call, 0, "a whole number");
    if (!type_is_numeric(type))
        bind_wrong_type(binder, call, 0, "a number");
    call->function =
        type->kind == WS_DECIMAL ? &timestamp_of_exact_seconds : &timestamp_of_real_seconds;
    call->mode = type->kind == WS_DECIMAL ? MODE_ANSI : MODE_LEGACY;
    return call;
}

/* The variant is the number of microseconds in the unit. */
static Lanes emit_from_count(Ir *ir, const Expr *call, const Lanes *args) {
    Mask overflow = mask_constant(ir, false);
    Int size = int_constant(ir, call->function->variant);
    Int instant = int_multiply_checked(ir, args[0].integer, size, &overflow);
    return check_timestamp_range(ir, call, instant, overflow);
}

static Expr *bind_zone_names(Binder *binder, Expr *call) {
    for (int i = 0; i < call->arg_count; i++)
        if (call->args[i]->type->kind == WS_STRING)
            call->args[i] = bind_zone(binder, call, call->args[i]);
    return call;
}

static Lanes emit_from_utc(Ir *ir, const Expr *call, const Lanes *args) {
    Mask overflow = mask_constant(ir, false);
    Int utc = zone_lanes(ir, &zone_utc);
    Int instant = instant_rezone(ir, args[0].integer, args[1].integer, utc, &overflow);
    return check_timestamp_range(ir, call, instant, overflow);
}

static Lanes emit_to_utc(Ir *ir, const Expr *call, const Lanes *args) {
    Mask overflow = mask_constant(ir, false);
    Int utc = zone_lanes(ir, &zone_utc);
    Int instant = instant_rezone(ir, args[0].integer, utc, args[1].integer, &overflow);
    return check_timestamp_range(ir, call, instant, overflow);
}

static Lanes emit_convert_timezone(Ir *ir, const Expr *call, const Lanes *args) {
    Mask overflow = mask_constant(ir, false);
    Int utc = zone_lanes(ir, &zone_utc);
    Int instant = instant_rezone(ir, args[2].integer, utc, args[0].integer, &overflow);
    Int shown = instant_rezone(ir, instant, args[1].integer, utc, &overflow);
    return check_timestamp_range(ir, call, shown, overflow);
}

const Function timestamp_functions[] = {
    {.name = "current_date",
     .signature = "-> date",
     .bind = bind_current_time,
     .summary = "The date on which the query started, in the session's zone.",
     .example = "current_date() > DATE'2020-01-01'"},
    {.name = "curdate", .alias_of = "current_date"},
    {.name = "current_timestamp",
     .signature = "-> timestamp",
     .bind = bind_current_time,
     .summary = "The instant at which the query started.",
     .example = "current_timestamp() = now()"},
    {.name = "now", .alias_of = "current_timestamp"},
    {.name = "localtimestamp",
     .signature = "-> timestamp_ntz",
     .bind = bind_current_time,
     .summary = "What the session's clock showed when the query started.",
     .example = "date(localtimestamp()) = current_date()"},
    {.name = "current_timezone",
     .signature = "-> string",
     .bind = bind_session_zone,
     .summary = "The session's time zone.",
     .example = "current_timezone()"},

    {.name = "unix_date",
     .signature = "any -> int",
     .bind = bind_exact_kind,
     .variant = WS_DATE,
     .emit = emit_retyped,
     .summary = "The days from 1970-01-01 to a date.",
     .example = "unix_date(DATE'1970-02-01')"},
    {.name = "date_from_unix_date",
     .signature = "int -> date",
     .emit = emit_retyped,
     .summary = "The date so many days after 1970-01-01.",
     .example = "date_from_unix_date(20000)"},
    {.name = "unix_seconds",
     .signature = "any -> bigint",
     .bind = bind_exact_kind,
     .variant = WS_TIMESTAMP,
     .emit = emit_unix_seconds,
     .summary = "A timestamp's seconds since 1970, rounded down.",
     .example = "unix_seconds(TIMESTAMP'1970-01-02 00:00:00.9Z')"},
    {.name = "unix_millis",
     .signature = "any -> bigint",
     .bind = bind_exact_kind,
     .variant = WS_TIMESTAMP,
     .emit = emit_unix_millis,
     .summary = "A timestamp's milliseconds since 1970, rounded down.",
     .example = "unix_millis(TIMESTAMP'1970-01-02 00:00:00.9Z')"},
    {.name = "unix_micros",
     .signature = "any -> bigint",
     .bind = bind_exact_kind,
     .variant = WS_TIMESTAMP,
     .emit = emit_retyped,
     .summary = "A timestamp's microseconds since 1970.",
     .example = "unix_micros(TIMESTAMP'1970-01-02 00:00:00.9Z')"},
    {.name = "timestamp_seconds",
     .signature = "any -> timestamp",
     .bind = bind_count,
     .emit = emit_from_count,
     .variant = MICROS_PER_SECOND,
     .summary = "The timestamp so many seconds after 1970; they may have a fraction.",
     .example = "timestamp_seconds(1700000000.5)"},
    {.name = "timestamp_millis",
     .signature = "any -> timestamp",
     .bind = bind_count,
     .emit = emit_from_count,
     .variant = MICROS_PER_MILLI,
     .summary = "The timestamp so many milliseconds after 1970.",
     .example = "timestamp_millis(1700000000500)"},
    {.name = "timestamp_micros",
     .signature = "any -> timestamp",
     .bind = bind_count,
     .emit = emit_from_count,
     .variant = 1,
     .summary = "The timestamp so many microseconds after 1970.",
     .example = "timestamp_micros(1700000000500000)"},

    {.name = "from_utc_timestamp",
     .signature = "timestamp, string -> timestamp",
     .bind = bind_zone_names,
     .emit = emit_from_utc,
     .summary = "Shifts a timestamp so that in UTC it reads as the zone's clocks did.",
     .example = "from_utc_timestamp(TIMESTAMP'2024-07-01 12:00:00', 'Europe/Paris')"},
    {.name = "to_utc_timestamp",
     .signature = "timestamp, string -> timestamp",
     .bind = bind_zone_names,
     .emit = emit_to_utc,
     .summary = "The instant at which the zone's clocks showed what the timestamp reads in UTC.",
     .example = "to_utc_timestamp(TIMESTAMP'2024-07-01 12:00:00', 'Europe/Paris')"},
    {.name = "convert_timezone",
     .signature = "string, string, timestamp_ntz -> timestamp_ntz",
     .bind = bind_zone_names,
     .emit = emit_convert_timezone,
     .summary = "What the second zone's clocks show when those of the first, by default the "
                "session's, show the given time.",
     .example =
         "convert_timezone('Asia/Tokyo', 'Europe/Paris', TIMESTAMP_NTZ'2024-07-01 12:00:00')"},
    {.name = "convert_timezone",
     .signature = "string, timestamp_ntz -> timestamp_ntz",
     .expansion = "convert_timezone(current_timezone(), :1, :2)"},
    {},
};
