/* Functions that take a unit of time: truncating to it, adding it and counting it. */
#include "functions/datetime/rules.h"

typedef enum TimeUnit {
    UNIT_UNKNOWN = -1,
    UNIT_MICROSECOND,
    UNIT_MILLISECOND,
    UNIT_SECOND,
    UNIT_MINUTE,
    UNIT_HOUR,
    UNIT_DAY,
    UNIT_WEEK,
    UNIT_MONTH,
    UNIT_QUARTER,
    UNIT_YEAR,
} TimeUnit;

/* In microseconds up to a week, and then in months. */
static const int64_t unit_sizes[] = {
    1,
    MICROS_PER_MILLI,
    MICROS_PER_SECOND,
    MICROS_PER_MINUTE,
    MICROS_PER_HOUR,
    MICROS_PER_DAY,
    7 * MICROS_PER_DAY,
    1,
    3,
    12,
};

static const Keyword unit_names[] = {
    {"YEAR YYYY YY", UNIT_YEAR},
    {"MONTH MON MM", UNIT_MONTH},
    {"DAY DD", UNIT_DAY},
    {"HOUR", UNIT_HOUR},
    {"WEEK", UNIT_WEEK},
    {"QUARTER", UNIT_QUARTER},
    {"MINUTE", UNIT_MINUTE},
    {"SECOND", UNIT_SECOND},
    {"MILLISECOND", UNIT_MILLISECOND},
    {"MICROSECOND", UNIT_MICROSECOND},
    {},
};

/* Truncating. The unit may differ from row to row; when it does not, its tests fold away. */

static Value find_unit(Call *, const Value *args) {
    const Keyword *unit = keyword_find(unit_names, args[0].bytes);
    return unit ? value_integer(unit->value) : value_null();
}

/* Spark computes the timestamp even beside an unknown unit, unless that is a constant. */
static Value find_varying_unit(Call *call, const Value *args) {
    Value unit = find_unit(call, args);
    return unit.is_null ? value_integer(UNIT_UNKNOWN) : unit;
}

/* The variant is the index of the unit. */
static Expr *bind_truncation(Binder *binder, Expr *call) {
    static const Function overload = {.name = "unit_named", .kernel = find_unit};
    static const Function varying_overload = {.name = "unit_named", .kernel = find_varying_unit};
    Expr **unit = &call->args[call->function->variant];
    /* Spark does not even compute the date for a constant unit that trunc lacks. */
    if (call->type->kind == WS_DATE && (*unit)->kind == EXPR_LITERAL && !(*unit)->literal.is_null) {
        Value known = find_unit(nullptr, &(*unit)->literal);
        if (known.is_null || known.integer < UNIT_WEEK)
            return bind_literal(binder, call->type, value_null());
    }
    *unit = BIND_STEP(binder, call, (*unit)->is_constant ? &overload : &varying_overload,
                      TYPE(TINYINT), *unit);
    return call;
}

static Int emit_unit_size(Ir *ir, Int unit, TimeUnit smallest, TimeUnit largest) {
    Int index = INT_BY(max, INT_BY(min, unit, largest), smallest);
    return int_lookup(ir, unit_sizes + smallest, (int)(largest - smallest) + 1,
                      INT_BY(subtract, index, smallest));
}

static Int round_down(Ir *ir, Int a, Int step) {
    return int_subtract(ir, a, int_floor_modulo(ir, a, step));
}

/* For a week or more. */
static Int emit_first_day(Ir *ir, Int days, Int unit) {
    Int monday = int_subtract(ir, days, days_field(ir, days, FIELD_WEEKDAY));
    CivilLanes date = civil_lanes(ir, days);
    Int first_of_month = INT_BY(add, int_subtract(ir, days, date.day), 1);
    Int months = emit_unit_size(ir, unit, UNIT_MONTH, UNIT_YEAR);
    date.month = INT_BY(add, round_down(ir, INT_BY(subtract, date.month, 1), months), 1);
    date.month = int_assume(ir, date.month, 1, 12);
    date.day = int_constant(ir, 1);
    return int_select(
        ir, INT_IS(EQ, unit, UNIT_WEEK), monday,
        int_select(ir, INT_IS(EQ, unit, UNIT_MONTH), first_of_month, civil_lanes_days(ir, date)));
}

static Lanes emit_trunc(Ir *ir, const Expr *call, const Lanes *args) {
    Int days = int_wrap(ir, emit_first_day(ir, args[0].integer, args[1].integer), 32);
    return lanes_or_null(ir, lanes_integer(ir, call->type, days),
                         INT_IS(SLT, args[1].integer, UNIT_WEEK));
}

/* For a day or less. */
static Int truncate_time(Ir *ir, Int zone, Clock clock, Int unit, Mask *overflow) {
    Int seconds =
        INT_BY(divide, emit_unit_size(ir, unit, UNIT_SECOND, UNIT_DAY), MICROS_PER_SECOND);
    clock.second = round_down(ir, clock.second, seconds);
    clock.micros = int_select(
        ir, INT_IS(SGE, unit, UNIT_SECOND), int_constant(ir, 0),
        round_down(ir, clock.micros, emit_unit_size(ir, unit, UNIT_MICROSECOND, UNIT_MILLISECOND)));
    return clock_instant_near(ir, zone, clock, overflow);
}

static Lanes emit_date_trunc(Ir *ir, const Expr *call, const Lanes *args) {
    Int unit = args[0].integer, zone = zone_lanes_for(ir, call->type);
    Clock clock = clock_at(ir, zone, args[1].integer);
    Mask is_long = INT_IS(SGE, unit, UNIT_WEEK);
    Mask long_overflow = mask_constant(ir, false), short_overflow = long_overflow;
    Int by_date = args[1].integer, by_time = by_date;
    if (!mask_is_none(is_long))
        by_date =
            instant_starting_day(ir, zone, emit_first_day(ir, clock.days, unit), &long_overflow);
    if (!mask_is_all(is_long))
        by_time = truncate_time(ir, zone, clock, unit, &short_overflow);
    Mask is_unknown = INT_IS(EQ, unit, UNIT_UNKNOWN);
    Mask overflow = mask_or(ir, mask_and(ir, long_overflow, is_long),
                            mask_and_not(ir, short_overflow, mask_or(ir, is_long, is_unknown)));
    Int start = int_select(ir, is_long, by_date, by_time);
    return lanes_or_null(ir, check_timestamp_range(ir, call, start, overflow), is_unknown);
}

/* Adding and counting. The unit is a keyword, which the grammar hands over as a string. */

/* timestampadd takes DAYOFYEAR for DAY. timestampdiff fails on it, but only when a row arrives. */
enum { REFUSED_UNIT = -1 };

static Expr *bind_unit_keyword(Binder *binder, Expr *call) {
    const Keyword synonyms[] = {{"DAYOFYEAR", call->function->variant}, {}};
    Value name = call->args[0]->literal;
    const Keyword *unit = name.is_null ? nullptr : keyword_find(unit_names, name.bytes);
    if (!unit && !name.is_null)
        unit = keyword_find(synonyms, name.bytes);
    if (!unit)
        bind_fail(binder, call, "INVALID_PARAMETER_VALUE.DATETIME_UNIT",
                  "The unit of %s must be YEAR, QUARTER, MONTH, WEEK, DAY, HOUR, MINUTE, SECOND, "
                  "MILLISECOND or MICROSECOND.",
                  call->function->name);
    call->option = unit->value;
    return call;
}

static Expr *bind_timestampadd(Binder *binder, Expr *call) {
    if (!type_is_timestamp(call->args[2]->type))
        bind_argument_as(binder, call, 2, TYPE(TIMESTAMP));
    call->type = call->args[2]->type;
    return bind_unit_keyword(binder, call);
}

static Lanes emit_timestampadd(Ir *ir, const Expr *call, const Lanes *args) {
    TimeUnit unit = (TimeUnit)call->option;
    Int zone = zone_lanes_for(ir, call->type), instant = args[2].integer;
    Mask overflow = mask_constant(ir, false);
    bool is_in_days = unit == UNIT_DAY || unit == UNIT_WEEK;
    Int size = int_constant(ir, unit_sizes[unit] / (is_in_days ? MICROS_PER_DAY : 1));
    Int amount = int_multiply_checked(ir, args[1].integer, size, &overflow);
    if (unit < UNIT_DAY) {
        instant = int_add_checked(ir, instant, amount, &overflow);
    } else {
        overflow = mask_or(ir, overflow, int_outside(ir, amount, INT32_MIN, INT32_MAX));
        amount = int_wrap(ir, amount, 32);
        instant = is_in_days ? instant_plus_days(ir, zone, instant, amount, &overflow)
                             : instant_plus_months(ir, zone, instant, amount, &overflow);
    }
    return check_timestamp_range(ir, call, instant, overflow);
}

/* The whole units in `large` of them plus `small`, which is less than one either way. */
static Int truncate_toward_zero(Ir *ir, Int large, Int small) {
    Mask is_over = mask_and(ir, INT_IS(SGT, large, 0), INT_IS(SLT, small, 0));
    Mask is_under = mask_and(ir, INT_IS(SLT, large, 0), INT_IS(SGT, small, 0));
    return int_add(ir, large,
                   int_subtract(ir, int_from_mask(ir, is_under), int_from_mask(ir, is_over)));
}

static Int count_whole_months(Ir *ir, Clock start, Clock end) {
    Int seconds = int_subtract(ir, end.second, start.second);
    Int time =
        int_select(ir, INT_IS(NE, seconds, 0), seconds, int_subtract(ir, end.micros, start.micros));
    Int days = truncate_toward_zero(ir, int_subtract(ir, end.days, start.days), time);
    days = int_assume(ir, int_add(ir, start.days, days), end.days.min - 1, end.days.max + 1);
    CivilLanes from = civil_lanes(ir, start.days), to = civil_lanes(ir, days);
    return truncate_toward_zero(
        ir, int_subtract(ir, civil_lanes_month_number(ir, to), civil_lanes_month_number(ir, from)),
        int_subtract(ir, to.day, from.day));
}

static Lanes emit_timestampdiff(Ir *ir, const Expr *call, const Lanes *args) {
    if (call->option == REFUSED_UNIT) {
        ir_fail_if(ir, mask_constant(ir, true), call->position,
                   "INVALID_PARAMETER_VALUE.DATETIME_UNIT",
                   "timestampdiff cannot count in DAYOFYEAR. Use DAY.");
        return lanes_integer(ir, call->type, int_constant(ir, 0));
    }
    int64_t size = unit_sizes[call->option];
    Int zone = zone_lanes(ir, ir->settings->zone);
    Clock start = clock_at(ir, zone, args[1].integer), end = clock_at(ir, zone, args[2].integer);
    if (call->option >= UNIT_MONTH)
        return lanes_integer(ir, call->type,
                             INT_BY(divide, count_whole_months(ir, start, end), size));

    Int seconds = int_subtract(ir, clock_seconds(ir, end), clock_seconds(ir, start));
    Int micros = int_subtract(ir, end.micros, start.micros);
    if (call->option >= UNIT_SECOND)
        return lanes_integer(
            ir, call->type,
            INT_BY(divide, truncate_toward_zero(ir, seconds, micros), size / MICROS_PER_SECOND));

    Mask overflow = mask_constant(ir, false);
    Int count =
        int_multiply_checked(ir, seconds, int_constant(ir, MICROS_PER_SECOND / size), &overflow);
    count = int_add_checked(ir, count, INT_BY(divide, micros, size), &overflow);
    count = truncate_toward_zero(ir, count, INT_BY(remainder, micros, size));
    return reject_always(ir, call, lanes_integer(ir, call->type, count), overflow,
                         "ARITHMETIC_OVERFLOW",
                         "The difference does not fit a bigint. Use a larger unit.");
}

const Function time_unit_functions[] = {
    {.name = "trunc",
     .signature = "date, string -> date",
     .bind = bind_truncation,
     .emit = emit_trunc,
     .variant = 1,
     .summary = "The first day of the date's 'year', 'quarter', 'month' or 'week'; NULL for any "
                "other unit.",
     .example = "trunc(DATE'2024-08-15', 'quarter')"},
    {.name = "date_trunc",
     .signature = "string, timestamp -> timestamp",
     .bind = bind_truncation,
     .emit = emit_date_trunc,
     .variant = 0,
     .summary = "The start of the unit, from 'microsecond' to 'year', that holds the timestamp.",
     .example = "date_trunc('hour', TIMESTAMP'2024-02-29 18:45:30')"},
    {.name = "timestampadd",
     .signature = "const string, bigint, any -> ?",
     .bind = bind_timestampadd,
     .emit = emit_timestampadd,
     .variant = UNIT_DAY,
     .summary = "The timestamp so many units later.",
     .example = "timestampadd(HOUR, 8, TIMESTAMP'2024-02-29 18:45:30')"},
    {.name = "timestampdiff",
     .signature = "const string, timestamp, timestamp -> bigint",
     .bind = bind_unit_keyword,
     .emit = emit_timestampdiff,
     .variant = REFUSED_UNIT,
     .summary = "The whole units from the first timestamp to the second, as the clocks show them.",
     .example = "timestampdiff(MONTH, DATE'2024-01-31', DATE'2024-06-30')"},
    {},
};
