/* Dates, timestamps and intervals from their fields. */
#include "functions/datetime/intervals.h"
#include "value/number_text.h"

#include <inttypes.h>

#define FIELD_CLASS "DATETIME_FIELD_OUT_OF_BOUNDS.WITH_SUGGESTION"

static Int emit_days_from_fields(Ir *ir, const Lanes *args, Mask *is_invalid) {
    CivilLanes date = {args[0].integer, args[1].integer, args[2].integer};
    return civil_lanes_checked_days(ir, date, is_invalid);
}

/* Spark has no try_ for a result that is out of range, only for fields that are. */
static Expr copy_in_ansi_mode(const Expr *call) {
    Expr strict = *call;
    strict.mode = MODE_ANSI;
    return strict;
}

static Value explain_date(Call *call, const Value *args) {
    call_fail(call, FIELD_CLASS,
              "There is no date with the year %" PRId64 ", the month %" PRId64
              " and the day %" PRId64 ".",
              args[0].integer, args[1].integer, args[2].integer);
}

static Lanes emit_make_date(Ir *ir, const Expr *call, const Lanes *args) {
    Mask is_invalid = mask_constant(ir, false);
    Int days = emit_days_from_fields(ir, args, &is_invalid);
    MaskScope *valid = ir_restrict_mask(ir, mask_not(ir, is_invalid));
    Lanes date = check_date_range(ir, call, days);
    ir_close(ir, valid);
    return reject_explained(ir, call, date, is_invalid, explain_date, args);
}

static Value explain_timestamp(Call *call, const Value *args) {
    if (!civil_is_valid((Civil){args[0].integer, (int)args[1].integer, (int)args[2].integer}))
        return explain_date(call, args);
    uint8_t text[NUMBER_TEXT_SIZE];
    Bytes seconds = {text, decimal_to_text((Decimal){args[5].decimal, 6}, text)};
    bool is_in_leap_second = args[5].decimal > MICROS_PER_MINUTE &&
                             args[5].decimal < MICROS_PER_MINUTE + MICROS_PER_SECOND;
    call_fail(call, is_in_leap_second ? "INVALID_FRACTION_OF_SECOND" : FIELD_CLASS,
              "There is no time with the hour %" PRId64 ", the minute %" PRId64
              " and the second %.*s. try_make_timestamp gives NULL instead.",
              args[3].integer, args[4].integer, BYTES_ARG(seconds));
}

static Expr *bind_make_timestamp(Binder *binder, Expr *call) {
    if (call->arg_count == 7)
        call->args[6] = bind_zone(binder, call, call->args[6]);
    return call;
}

/* Exactly 60 seconds are the start of the next minute. */
static Lanes emit_make_timestamp(Ir *ir, const Expr *call, const Lanes *args) {
    static const int64_t limits[] = {23, 59, MICROS_PER_MINUTE};
    Mask is_invalid = mask_constant(ir, false), overflow = is_invalid;
    Int time[COUNT_OF(limits)];
    for (int i = 0; i < COUNT_OF(limits); i++) {
        is_invalid = mask_or(ir, is_invalid, int_outside(ir, args[3 + i].integer, 0, limits[i]));
        time[i] = INT_BY(min, INT_BY(max, args[3 + i].integer, 0), limits[i]);
    }
    Int minutes = int_add(ir, INT_BY(multiply, time[0], 60), time[1]);
    Clock clock = clock_at_midnight(ir, emit_days_from_fields(ir, args, &is_invalid));
    clock.second =
        int_add(ir, INT_BY(multiply, minutes, 60), INT_BY(divide, time[2], MICROS_PER_SECOND));
    clock.micros = INT_BY(remainder, time[2], MICROS_PER_SECOND);

    Int zone = call->arg_count == 7 ? args[6].integer : zone_lanes_for(ir, call->type);
    Int instant = clock_instant(ir, zone, clock, &overflow);
    Expr strict = copy_in_ansi_mode(call);
    Lanes result =
        check_timestamp_range(ir, &strict, instant, mask_and_not(ir, overflow, is_invalid));
    return reject_explained(ir, call, result, is_invalid, explain_timestamp, args);
}

static Expr *bind_start_of_day(Binder *binder, Expr *call) {
    return bind_cast(binder, bind_exact_kind(binder, call)->args[0], call->type);
}

/* (date, time, zone). The type TIME is not supported, so only a NULL can be the time. */
static Expr *bind_date_and_time(Binder *binder, Expr *call) {
    ws_kind time_kind = call->args[1]->type->kind;
    if (time_kind == WS_STRING)
        bind_fail(binder, call, "UNSUPPORTED_FEATURE", "The type TIME is not supported.");
    if (time_kind != WS_VOID)
        bind_wrong_type(binder, call, 1, "a TIME");
    bind_require_type(binder, call, 0, TYPE(DATE));
    return bind_literal(binder, call->type, value_null());
}

/* The sum of arguments, each times its size. */
static Int emit_weighted_sum(Ir *ir, const Lanes *args, const int64_t *sizes, int count,
                             Mask *overflow) {
    Int sum = int_constant(ir, 0);
    for (int i = 0; i < count; i++) {
        Int part = int_multiply_checked(ir, args[i].integer, int_constant(ir, sizes[i]), overflow);
        sum = int_add_checked(ir, sum, part, overflow);
    }
    return sum;
}

/* `large` times its size plus `small`, all in 32 bits. */
static Int emit_two_unit_count(Ir *ir, const Lanes *args, int size, Mask *overflow) {
    Int large = INT_BY(multiply, args[0].integer, size), sum = int_add(ir, large, args[1].integer);
    *overflow = mask_or(ir, *overflow,
                        mask_or(ir, int_outside(ir, large, INT32_MIN, INT32_MAX),
                                int_outside(ir, sum, INT32_MIN, INT32_MAX)));
    return sum;
}

static const int64_t day_time_sizes[] = {MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, 1};

static Lanes emit_make_ym_interval(Ir *ir, const Expr *call, const Lanes *args) {
    Mask overflow = mask_constant(ir, false);
    Int months = emit_two_unit_count(ir, args, 12, &overflow);
    return check_interval_range(ir, call, months, overflow, INTERVAL_OVERFLOW_CLASS);
}

static Lanes emit_make_dt_interval(Ir *ir, const Expr *call, const Lanes *args) {
    Mask overflow = mask_constant(ir, false);
    Int micros = emit_weighted_sum(ir, args, day_time_sizes, 4, &overflow);
    return check_interval_range(ir, call, micros, overflow, INTERVAL_OVERFLOW_CLASS);
}

static Lanes emit_make_interval(Ir *ir, const Expr *call, const Lanes *args) {
    Mask overflow = mask_constant(ir, false);
    Int months = emit_two_unit_count(ir, args, 12, &overflow);
    Int days = emit_two_unit_count(ir, args + 2, 7, &overflow);
    Int micros = emit_weighted_sum(ir, args + 4, day_time_sizes + 1, 3, &overflow);
    return ir_reject(
        ir, call, interval_lanes(ir, months, days, micros), overflow, "ARITHMETIC_OVERFLOW",
        "A part of the interval is out of range. try_make_interval gives NULL instead.");
}

static Expr *bind_whole_range(Binder *, Expr *call) {
    call->type = &simple_types[call->function->variant];
    return call;
}

#define TIME_FIELDS "int, int, int, int, int, decimal(16,6)"
#define MAKE_TIMESTAMP .bind = bind_make_timestamp, .emit = emit_make_timestamp
#define DATE_AND_TIME .signature = "any, any, string? -> timestamp", .bind = bind_date_and_time
#define DATE_AND_TIME_NTZ .signature = "any, any -> timestamp_ntz", .bind = bind_date_and_time
#define AFTER_YEARS "int = 0, int = 0, int = 0, int = 0, int = 0, decimal(18,6) = 0"

const Function make_functions[] = {
    {.name = "make_date",
     .signature = "int, int, int -> date",
     .emit = emit_make_date,
     .summary = "The date with this year, month and day.",
     .example = "make_date(2024, 2, 29)"},
    {.name = "make_timestamp",
     .signature = TIME_FIELDS ", string? -> timestamp",
     MAKE_TIMESTAMP,
     .summary = "The timestamp with this year, month, day, hour, minute and second, in the named "
                "zone or the session's; or the start of a date.",
     .example = "make_timestamp(2024, 2, 29, 18, 45, 30.5, 'Asia/Tokyo')"},
    {.name = "make_timestamp",
     .signature = "any -> timestamp",
     .bind = bind_start_of_day,
     .variant = WS_DATE},
    {.name = "make_timestamp_ltz",
     .signature = TIME_FIELDS ", string? -> timestamp",
     MAKE_TIMESTAMP,
     .summary = "As make_timestamp from fields.",
     .example = "make_timestamp_ltz(2024, 2, 29, 18, 45, 30)"},
    {.name = "make_timestamp_ntz",
     .signature = TIME_FIELDS " -> timestamp_ntz",
     MAKE_TIMESTAMP,
     .summary = "The timestamp without a zone that has these fields.",
     .example = "make_timestamp_ntz(2024, 2, 29, 18, 45, 60)"},
    {.name = "try_make_timestamp",
     .signature = TIME_FIELDS ", string? -> timestamp",
     MAKE_TIMESTAMP,
     .is_try = true,
     .summary = "As make_timestamp, but NULL for a field that is out of range.",
     .example = "try_make_timestamp(2023, 2, 29, 0, 0, 0)"},
    {.name = "try_make_timestamp",
     .signature = "any -> timestamp",
     .bind = bind_start_of_day,
     .variant = WS_DATE},
    {.name = "try_make_timestamp_ltz",
     .signature = TIME_FIELDS ", string? -> timestamp",
     MAKE_TIMESTAMP,
     .is_try = true,
     .summary = "As make_timestamp_ltz, but NULL for a field that is out of range.",
     .example = "try_make_timestamp_ltz(2024, 13, 1, 0, 0, 0)"},
    {.name = "try_make_timestamp_ntz",
     .signature = TIME_FIELDS " -> timestamp_ntz",
     MAKE_TIMESTAMP,
     .is_try = true,
     .summary = "As make_timestamp_ntz, but NULL for a field that is out of range.",
     .example = "try_make_timestamp_ntz(2024, 1, 1, 24, 0, 0)"},
    {.name = "make_timestamp", DATE_AND_TIME},
    {.name = "make_timestamp_ltz", DATE_AND_TIME},
    {.name = "make_timestamp_ntz", DATE_AND_TIME_NTZ},
    {.name = "try_make_timestamp", DATE_AND_TIME},
    {.name = "try_make_timestamp_ltz", DATE_AND_TIME},
    {.name = "try_make_timestamp_ntz", DATE_AND_TIME_NTZ},

    {.name = "make_ym_interval",
     .signature = "int = 0, int = 0 -> ?",
     .bind = bind_whole_range,
     .variant = WS_YEAR_MONTH,
     .emit = emit_make_ym_interval,
     .summary = "The interval of so many years and months.",
     .example = "make_ym_interval(1, 18)"},
    {.name = "make_dt_interval",
     .signature = "int = 0, int = 0, int = 0, decimal(18,6) = 0 -> ?",
     .bind = bind_whole_range,
     .variant = WS_DAY_TIME,
     .emit = emit_make_dt_interval,
     .summary = "The interval of so many days, hours, minutes and seconds.",
     .example = "make_dt_interval(1, 30, 0, 0.5)"},
    {.name = "make_interval",
     .signature = "int = 0, " AFTER_YEARS " -> interval",
     .emit = emit_make_interval,
     .summary = "The calendar interval of so many years, months, weeks, days, hours, minutes and "
                "seconds.",
     .example = "make_interval(1, 2, 0, 3, 4)"},
    {.name = "try_make_interval",
     .signature = "int, " AFTER_YEARS " -> interval",
     .emit = emit_make_interval,
     .is_try = true,
     .summary = "As make_interval, but NULL on overflow.",
     .example = "try_make_interval(200000000)"},
    {},
};
