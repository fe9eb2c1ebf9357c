/* window(), which assigns a timestamp to intervals of a fixed length, and window_time(). */
#include "functions/window/time_window.h"
#include "binder/bind.h"
#include "value/calendar.h"
#include "value/time_types.h"

static Expr *bind_to_microseconds(Binder *binder, Expr *time) {
    return BIND_SQL(binder,
                    time->type->kind == WS_TIMESTAMP
                        ? "unix_micros(:1)"
                        : "timestampdiff(MICROSECOND, TIMESTAMP_NTZ'1970-01-01', :1)",
                    time);
}

static Expr *bind_from_microseconds(Binder *binder, Expr *microseconds, const ws_type *type) {
    return BIND_SQL(binder,
                    type->kind == WS_TIMESTAMP
                        ? "timestamp_micros(:1)"
                        : "timestampadd(MICROSECOND, :1, TIMESTAMP_NTZ'1970-01-01')",
                    microseconds);
}

/* The microseconds of an argument such as '5 minutes'. */
static int64_t parse_duration(Binder *binder, const Expr *call, int index) {
    Expr *text = call->args[index];
    Value value =
        bind_constant(binder, call, bind_cast_in_mode(binder, text, TYPE(INTERVAL), MODE_LEGACY));
    int64_t microseconds;
    if (value.is_null || value.interval.months ||
        ckd_mul(&microseconds, value.interval.days, MICROS_PER_DAY) ||
        ckd_add(&microseconds, microseconds, value.interval.microseconds))
        bind_fail(binder, call, "CANNOT_PARSE_INTERVAL",
                  "Argument %d of window must be a duration without months, such as '5 minutes'.",
                  index + 1);
    return microseconds;
}

static Expr *bind_bigint(Binder *binder, int64_t value) {
    return bind_literal(binder, TYPE(BIGINT), value_integer(value));
}

static Expr *bind_bounds(Binder *binder, Expr *start, Expr *length, const ws_type *type) {
    return BIND_SQL(binder, "named_struct('start', :1, 'end', :2)",
                    bind_from_microseconds(binder, start, type),
                    bind_from_microseconds(binder, BIND_CALL(binder, "+", start, length), type));
}

/* Returns the one window if they do not overlap, and otherwise an array of all, latest first. */
static Expr *bind_window(Binder *binder, Expr *call) {
    if (!type_is_timestamp(call->args[0]->type))
        bind_argument_as(binder, call, 0, TYPE(TIMESTAMP));
    int64_t length = parse_duration(binder, call, 1), slide = parse_duration(binder, call, 2);
    int64_t offset = parse_duration(binder, call, 3);
    if (slide <= 0 || slide > length || offset >= slide || offset <= -slide)
        bind_fail(binder, call, "DATATYPE_MISMATCH.PARAMETER_CONSTRAINT_VIOLATION",
                  "The slide of window must be positive, at most its length, and greater than its "
                  "offset.");
    const ws_type *type = call->args[0]->type;
    Expr *time = bind_to_microseconds(binder, call->args[0]);
    Expr *elapsed = BIND_SQL(binder, "pmod(:1 - :2, :3)", time, bind_bigint(binder, offset),
                             bind_bigint(binder, slide));
    Expr *latest = BIND_CALL(binder, "-", time, elapsed);
    if (slide == length)
        return bind_bounds(binder, latest, bind_bigint(binder, length), type);
    Expr *starts = BIND_SQL(binder, "sequence(:1, :2 - :3 + 1, -:4)", latest, time,
                            bind_bigint(binder, length), bind_bigint(binder, slide));
    Column *start = bind_parameter(binder, "start", TYPE(BIGINT));
    Expr *bounds = bind_bounds(binder, start->reference, bind_bigint(binder, length), type);
    return BIND_CALL(binder, "transform", starts, bind_lambda_from_body(binder, &start, 1, bounds));
}

static Expr *bind_window_time(Binder *binder, Expr *call) {
    const ws_type *window = call->args[0]->type;
    if (window->field_count != 2 || !type_is_timestamp(type_child(window, 1)))
        bind_wrong_type(binder, call, 0, "a result of window()");
    return BIND_SQL(binder, ":1['end'] - INTERVAL '0.000001' SECOND", call->args[0]);
}

const Function time_window_functions[] = {
    {.name = "window",
     .signature = "any, const string, const string = :2, const string = '0 seconds' -> ?",
     .bind = bind_window,
     .summary = "Adds the column `window` to a SELECT: a row for each interval of this length, "
                "slide and offset that contains the timestamp.",
     .example = "SELECT window(TIMESTAMP'2025-01-01 10:07:00', '5 minutes')"},
    {.name = "window_time",
     .signature = "struct -> ?",
     .bind = bind_window_time,
     .summary = "The last microsecond of a result of window().",
     .example = "SELECT window_time(window(TIMESTAMP'2025-01-01 10:07:00', '5 minutes')) AS t"},
    {},
};
