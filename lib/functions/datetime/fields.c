/* Reading one field of a date, a timestamp or an interval. */
#include "functions/datetime/intervals.h"
#include "value/interval_text.h"

static Expr *bind_field(Binder *, Expr *call) {
    call->option = call->function->variant;
    return call;
}

static Lanes emit_field(Ir *ir, const Expr *call, const Lanes *args) {
    Clock clock = clock_from_lanes(ir, args[0]);
    return lanes_integer(ir, call->type, clock_field(ir, clock, (TimeField)call->option));
}

static Int add_interval_days(Ir *ir, const Expr *call, Int days, Lanes interval) {
    days = int_add(ir, days, interval_days(ir, interval));
    ir_fail_if(ir, int_outside(ir, days, INT32_MIN, INT32_MAX), call->position,
               INTERVAL_OVERFLOW_CLASS, "The days of this interval do not fit an int.");
    return int_assume(ir, days, INT32_MIN, INT32_MAX);
}

/* A calendar interval's days include the whole days of its microseconds. */
static Lanes emit_interval_field(Ir *ir, const Expr *call, const Lanes *args) {
    ws_unit unit = (ws_unit)call->option;
    bool is_calendar = args[0].type->kind == WS_INTERVAL;
    Int count = args[0].integer;
    if (is_calendar)
        count = unit <= WS_MONTH ? interval_months(ir, args[0]) : args[0].high;
    if (unit != WS_YEAR && unit != WS_DAY)
        count = INT_BY(remainder, count, interval_unit_size(unit - 1));
    if (unit != WS_SECOND)
        count = INT_BY(divide, count, interval_unit_size(unit));
    if (is_calendar && unit == WS_DAY)
        count = add_interval_days(ir, call, count, args[0]);
    return lanes_integer(ir, call->type, count);
}

static const Keyword field_names[] = {
    {"YEAR Y YEARS YR YRS", FIELD_YEAR},
    {"YEAROFWEEK", FIELD_ISO_YEAR},
    {"QUARTER QTR", FIELD_QUARTER},
    {"MONTH MON MONS MONTHS", FIELD_MONTH},
    {"WEEK W WEEKS", FIELD_ISO_WEEK},
    {"DAY D DAYS", FIELD_DAY},
    {"DAYOFWEEK DOW", FIELD_SUNDAY_WEEKDAY},
    {"DAYOFWEEK_ISO DOW_ISO", FIELD_ISO_WEEKDAY},
    {"DOY", FIELD_DAY_OF_YEAR},
    {"HOUR H HOURS HR HRS", FIELD_HOUR},
    {"MINUTE M MIN MINS MINUTES", FIELD_MINUTE},
    {"SECOND S SEC SECONDS SECS", FIELD_MICROS_OF_MINUTE},
    {},
};

static const ws_type seconds_type = {.kind = WS_DECIMAL, .precision = 8, .scale = 6};

static Expr *extract_by(Expr *call, const Function *overload, int option, const ws_type *type) {
    call->function = overload;
    call->args++;
    call->arg_count = 1;
    call->option = option;
    call->type = type;
    return call;
}

static Expr *extract_from_datetime(Binder *binder, Expr *call, TimeField field) {
    static const Function overload = {.name = "extract", .emit = emit_field};
    if (field < FIELD_HOUR || !type_is_timestamp(call->args[1]->type))
        bind_argument_as(binder, call, 1, field < FIELD_HOUR ? TYPE(DATE) : TYPE(TIMESTAMP));
    return extract_by(call, &overload, (int)field,
                      field == FIELD_MICROS_OF_MINUTE ? &seconds_type : TYPE(INT));
}

/* NULL if the interval has no such field. */
static Expr *extract_from_interval(Expr *call, TimeField field) {
    static const Function overload = {.name = "extract", .emit = emit_interval_field};
    static const TimeField unit_fields[] = {FIELD_YEAR, FIELD_MONTH,  FIELD_DAY,
                                            FIELD_HOUR, FIELD_MINUTE, FIELD_MICROS_OF_MINUTE};
    const ws_type *source = call->args[1]->type;
    bool has_all = source->kind == WS_INTERVAL;
    for (ws_unit unit = WS_YEAR; unit <= WS_SECOND; unit++) {
        if (unit_fields[unit] == field &&
            (has_all || (unit >= source->first_unit && unit <= source->last_unit)))
            return extract_by(call, &overload, (int)unit,
                              unit == WS_SECOND                   ? &seconds_type
                              : unit == WS_YEAR || unit == WS_DAY ? TYPE(INT)
                                                                  : TYPE(TINYINT));
    }
    return nullptr;
}

static Expr *bind_extract(Binder *binder, Expr *call) {
    ws_kind kind = call->args[0]->type->kind;
    if (!call->args[0]->is_constant || (kind != WS_STRING && kind != WS_VOID))
        bind_fail(binder, call, "NON_FOLDABLE_ARGUMENT",
                  "The field of %s must be a constant string, such as 'YEAR'.",
                  call->function->name);
    Value name = bind_constant(binder, call, call->args[0]);
    if (name.is_null)
        return bind_literal(binder, TYPE(DOUBLE), name);

    const ws_type *source = call->args[1]->type;
    const Keyword *field = keyword_find(field_names, name.bytes);
    if (field && !type_is_interval(source))
        return extract_from_datetime(binder, call, (TimeField)field->value);
    if (!field || !extract_from_interval(call, (TimeField)field->value))
        bind_fail(binder, call, "INVALID_EXTRACT_FIELD", "A value of type %s has no field '%.*s'.",
                  type_name(bind_context(binder), source), BYTES_ARG(name.bytes));
    return call;
}

#define FIELD(field) .bind = bind_field, .emit = emit_field, .variant = FIELD_##field

const Function field_functions[] = {
    {.name = "year",
     .signature = "date -> int",
     FIELD(YEAR),
     .summary = "The year of a date.",
     .example = "year(DATE'2024-02-29')"},
    {.name = "quarter",
     .signature = "date -> int",
     FIELD(QUARTER),
     .summary = "The quarter of the year, from 1 to 4.",
     .example = "quarter(DATE'2024-08-15')"},
    {.name = "month",
     .signature = "date -> int",
     FIELD(MONTH),
     .summary = "The month, from 1 to 12.",
     .example = "month(DATE'2024-02-29')"},
    {.name = "weekofyear",
     .signature = "date -> int",
     FIELD(ISO_WEEK),
     .summary = "The ISO week: weeks start on Monday, and the first has the year's first Thursday.",
     .example = "weekofyear(DATE'2021-01-03')"},
    {.name = "day",
     .signature = "date -> int",
     FIELD(DAY),
     .summary = "The day of the month.",
     .example = "day(DATE'2024-02-29')"},
    {.name = "dayofmonth", .alias_of = "day"},
    {.name = "dayofyear",
     .signature = "date -> int",
     FIELD(DAY_OF_YEAR),
     .summary = "The day of the year, from 1.",
     .example = "dayofyear(DATE'2024-12-31')"},
    {.name = "dayofweek",
     .signature = "date -> int",
     FIELD(SUNDAY_WEEKDAY),
     .summary = "The day of the week, from 1 for Sunday to 7 for Saturday.",
     .example = "dayofweek(DATE'2024-02-29')"},
    {.name = "weekday",
     .signature = "date -> int",
     FIELD(WEEKDAY),
     .summary = "The day of the week, from 0 for Monday to 6 for Sunday.",
     .example = "weekday(DATE'2024-02-29')"},
    {.name = "hour",
     .signature = "timestamp -> int",
     FIELD(HOUR),
     .summary = "The hour of the day, from 0 to 23.",
     .example = "hour(TIMESTAMP'2024-02-29 18:45:30')"},
    {.name = "hour", .signature = "timestamp_ntz -> int", FIELD(HOUR)},
    {.name = "minute",
     .signature = "timestamp -> int",
     FIELD(MINUTE),
     .summary = "The minute of the hour.",
     .example = "minute(TIMESTAMP'2024-02-29 18:45:30')"},
    {.name = "minute", .signature = "timestamp_ntz -> int", FIELD(MINUTE)},
    {.name = "second",
     .signature = "timestamp -> int",
     FIELD(SECOND),
     .summary = "The whole seconds of the minute.",
     .example = "second(TIMESTAMP'2024-02-29 18:45:30.9')"},
    {.name = "second", .signature = "timestamp_ntz -> int", FIELD(SECOND)},
    {.name = "extract",
     .signature = "any, any -> ?",
     .bind = bind_extract,
     .summary =
         "One field of a date, timestamp or interval: YEAR, YEAROFWEEK, QUARTER, MONTH, WEEK, "
         "DAY, DOW, DOW_ISO, DOY, HOUR, MINUTE, or SECOND with its fraction.",
     .example = "extract(SECOND FROM TIMESTAMP'2024-02-29 18:45:30.25')"},
    {.name = "date_part",
     .signature = "any, any -> ?",
     .bind = bind_extract,
     .summary = "As extract, with the field given as a string.",
     .example = "date_part('hour', INTERVAL '2 05:30' DAY TO MINUTE)"},
    {.name = "datepart", .alias_of = "date_part"},
    {},
};
