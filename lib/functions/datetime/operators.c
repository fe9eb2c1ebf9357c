/* + and - where an operand is a date, a timestamp or an interval. */
#include "functions/datetime/intervals.h"

static Lanes emit_timestamp_plus(Ir *ir, const Expr *call, const Lanes *args) {
    Int zone = zone_lanes_for(ir, call->type), instant = args[0].integer;
    Mask overflow = mask_constant(ir, false);
    if (args[1].type->kind == WS_YEAR_MONTH) {
        instant = instant_plus_months(ir, zone, instant, args[1].integer, &overflow);
    } else if (args[1].type->kind == WS_DAY_TIME) {
        instant = instant_plus_day_time(ir, zone, instant, args[1].integer, &overflow);
    } else {
        instant = instant_plus_months(ir, zone, instant, interval_months(ir, args[1]), &overflow);
        instant = instant_plus_days(ir, zone, instant, interval_days(ir, args[1]), &overflow);
        instant = int_add_checked(ir, instant, args[1].high, &overflow);
    }
    return check_timestamp_range(ir, call, instant, overflow);
}

/* Legacy mode lets the microseconds of a calendar interval pass from the start of the day. */
static Value date_plus_time(Call *call, const Value *args) {
    const Zone *zone = call->settings->zone;
    ws_interval interval = args[1].interval;
    int64_t instant;
    if (!zone_start_of_day(zone, args[0].integer, &instant) ||
        !zone_add_interval(zone, instant, interval.months, interval.days, interval.microseconds,
                           &instant))
        call_fail(call, "DATETIME_OVERFLOW", "The result is out of range. " TIMESTAMP_RANGE);
    return value_integer(zone_wall_time(zone, instant).days);
}

static Lanes date_plus_calendar(Ir *ir, const Expr *call, const Lanes *args) {
    Int days = days_plus_months(ir, args[0].integer, interval_months(ir, args[1]));
    Lanes date = check_date_range(ir, call, int_add(ir, days, interval_days(ir, args[1])));
    Mask has_time = INT_IS(NE, args[1].high, 0);
    if (call->mode == MODE_LEGACY)
        return ir_patch_with_kernel(ir, call, date, has_time, date_plus_time, args);
    return ir_reject(ir, call, date, has_time, "INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION",
                     "Hours, minutes and seconds cannot be added to a date. Cast it to a timestamp "
                     "first.");
}

static Lanes emit_date_plus(Ir *ir, const Expr *call, const Lanes *args) {
    Int days = args[0].integer, count = args[1].integer;
    if (args[1].type->kind == WS_INTERVAL)
        return date_plus_calendar(ir, call, args);
    if (args[1].type->kind == WS_YEAR_MONTH)
        return check_date_range(ir, call, days_plus_months(ir, days, count));
    days = int_add(ir, days, INT_BY(divide, count, MICROS_PER_DAY));
    return lanes_integer(ir, call->type, int_wrap(ir, days, 32));
}

static Lanes emit_between_dates(Ir *ir, const Expr *call, const Lanes *args) {
    Mask overflow = mask_constant(ir, false);
    Int days = int_subtract(ir, args[0].integer, args[1].integer);
    Int micros = int_multiply_checked(ir, days, int_constant(ir, MICROS_PER_DAY), &overflow);
    return check_interval_range(ir, call, micros, overflow, "ARITHMETIC_OVERFLOW");
}

/* Spark subtracts what the clocks show, not the instants. */
static Lanes emit_between_timestamps(Ir *ir, const Expr *call, const Lanes *args) {
    Mask overflow = mask_constant(ir, false);
    Int zone = zone_lanes_for(ir, args[0].type), utc = zone_lanes(ir, &zone_utc);
    Int end = instant_rezone(ir, args[0].integer, zone, utc, &overflow);
    Int start = instant_rezone(ir, args[1].integer, zone, utc, &overflow);
    Int micros = int_subtract_checked(ir, end, start, &overflow);
    return check_interval_range(ir, call, micros, overflow, "ARITHMETIC_OVERFLOW");
}

/* Binding. Each rule returns NULL for operands that are not its own. */

static bool is_kind(const Expr *expr, ws_kind kind) {
    return expr->type->kind == kind;
}

/* A date, a timestamp, or a string that holds one, moved by an interval. */
static Expr *bind_time_shift(Binder *binder, const Expr *call, Expr *time, Expr *interval) {
    static const Function date_plus = {.name = "+", .emit = emit_date_plus, .never_null = true};
    static const Function timestamp_plus = {.name = "+", .emit = emit_timestamp_plus};
    bool has_hours = is_kind(interval, WS_DAY_TIME) && interval->type->last_unit != WS_DAY;
    if (is_kind(time, WS_DATE) && !has_hours)
        return BIND_STEP(binder, call, &date_plus, time->type, time, interval);
    if (type_is_timestamp(time->type))
        return BIND_STEP(binder, call, &timestamp_plus, time->type, time, interval);
    if (!is_kind(time, WS_DATE) && (!is_kind(time, WS_STRING) || is_kind(interval, WS_YEAR_MONTH)))
        return nullptr;
    Expr *start = bind_cast_in_mode(binder, time, TYPE(TIMESTAMP), call->mode);
    Expr *moved = BIND_STEP(binder, call, &timestamp_plus, start->type, start, interval);
    return is_kind(time, WS_STRING) ? bind_cast(binder, moved, time->type) : moved;
}

static Expr *bind_two_intervals(Binder *binder, const Expr *call, bool is_difference) {
    Expr *a = call->args[0], *b = call->args[1];
    if (is_kind(a, WS_VOID) && type_is_ansi_interval(b->type))
        a = bind_cast(binder, a, b->type);
    if (is_kind(b, WS_VOID) && (is_difference ? type_is_interval : type_is_ansi_interval)(a->type))
        b = bind_cast(binder, b, a->type);
    if (!type_is_interval(a->type) || a->type->kind != b->type->kind)
        return nullptr;
    return bind_interval_sum(binder, call, a, b, is_difference);
}

static Expr *bind_time_plus(Binder *binder, const Expr *call, Expr *time, Expr *amount) {
    if (type_is_datetime(time->type) && is_kind(amount, WS_VOID))
        amount = bind_cast(binder, amount, TYPE(DAY_TIME));
    if (type_is_interval(amount->type))
        return bind_time_shift(binder, call, time, amount);
    if (is_kind(time, WS_DATE) && type_is_numeric(amount->type))
        return BIND_CALL(binder, "date_add", time, amount);
    return nullptr;
}

static Expr *bind_add(Binder *binder, Expr *call) {
    Expr *sum = bind_two_intervals(binder, call, false);
    if (!sum)
        sum = bind_time_plus(binder, call, call->args[0], call->args[1]);
    return sum ? sum : bind_time_plus(binder, call, call->args[1], call->args[0]);
}

/* The type in which two times are subtracted, or NULL. */
static const ws_type *find_difference_type(Binder *binder, const Expr *a, const Expr *b) {
    const ws_type *latest = TYPE(VOID);
    for (int i = 0; i < 2; i++) {
        const ws_type *type = (i ? b : a)->type;
        if (!type_is_datetime(type) && type->kind != WS_VOID && type->kind != WS_STRING)
            return nullptr;
        if (type_is_datetime(type) && type->kind > latest->kind)
            latest = type;
    }
    bool needs_ansi = is_kind(b, WS_STRING) || (is_kind(a, WS_STRING) && type_is_timestamp(latest));
    return type_is_datetime(latest) && (!needs_ansi || bind_settings(binder)->ansi) ? latest
                                                                                    : nullptr;
}

static Expr *bind_between(Binder *binder, const Expr *call, Expr *a, Expr *b) {
    static const Function dates = {.name = "-", .emit = emit_between_dates};
    static const Function timestamps = {.name = "-", .emit = emit_between_timestamps};
    const ws_type *type = find_difference_type(binder, a, b);
    if (!type)
        return nullptr;
    bool is_in_days = type->kind == WS_DATE;
    return BIND_STEP(binder, call, is_in_days ? &dates : &timestamps,
                     type_interval(bind_context(binder), WS_DAY, is_in_days ? WS_DAY : WS_SECOND),
                     bind_cast_in_mode(binder, a, type, call->mode),
                     bind_cast_in_mode(binder, b, type, call->mode));
}

static Expr *bind_subtract(Binder *binder, Expr *call) {
    Expr *a = call->args[0], *b = call->args[1];
    Expr *difference = bind_two_intervals(binder, call, true);
    if (difference)
        return difference;
    if (type_is_interval(b->type))
        return bind_time_shift(binder, call, a, bind_interval_negation(binder, call, b));
    if (is_kind(a, WS_DATE) && type_is_numeric(b->type))
        return BIND_CALL(binder, "date_sub", a, b);
    return bind_between(binder, call, a, b);
}

const Function time_operator_functions[] = {
    {.name = "+", .signature = "any, any -> ?", .bind = bind_add},
    {.name = "try_add", .signature = "any, any -> ?", .bind = bind_add, .is_try = true},
    {.name = "-", .signature = "any, any -> ?", .bind = bind_subtract},
    {.name = "try_subtract", .signature = "any, any -> ?", .bind = bind_subtract, .is_try = true},
    {},
};
