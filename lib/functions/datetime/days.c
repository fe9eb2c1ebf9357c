/* Counting in days and months. */
#include "functions/datetime/rules.h"
#include "functions/real.h"
#include "value/scan.h"

/* As in Java, a count of days wraps silently. */
static Lanes wrap_days(Ir *ir, const Expr *call, Int days) {
    return lanes_integer(ir, call->type, int_wrap(ir, days, 32));
}

static Lanes emit_sum(Ir *ir, const Expr *call, const Lanes *args) {
    return wrap_days(ir, call, int_add(ir, args[0].integer, args[1].integer));
}

static Lanes emit_difference(Ir *ir, const Expr *call, const Lanes *args) {
    return wrap_days(ir, call, int_subtract(ir, args[0].integer, args[1].integer));
}

/* The days are never narrowed from a wider number, and legacy mode reads only a constant string. */
static Expr *bind_day_count(Binder *binder, Expr *call) {
    Expr *days = call->args[1];
    ws_kind kind = days->type->kind;
    if (kind == WS_STRING ? !bind_settings(binder)->ansi && !days->is_constant
                          : kind > WS_INT || kind == WS_BOOLEAN)
        bind_wrong_type(binder, call, 1, "an int, a smallint or a tinyint");
    call->args[1] = bind_cast_in_mode(binder, days, TYPE(INT), MODE_ANSI);
    return call;
}

static Lanes emit_add_months(Ir *ir, const Expr *call, const Lanes *args) {
    return check_date_range(ir, call, days_plus_months(ir, args[0].integer, args[1].integer));
}

static Lanes emit_last_day(Ir *ir, const Expr *call, const Lanes *args) {
    CivilLanes date = civil_lanes(ir, args[0].integer);
    Int left = int_subtract(ir, civil_lanes_month_length(ir, date), date.day);
    return wrap_days(ir, call, int_add(ir, args[0].integer, left));
}

static Value find_weekday(Call *call, const Value *args) {
    Bytes name = args[0].bytes;
    for (int weekday = 0; weekday < 7; weekday++) {
        Scan full = scan_of(bytes_of(weekday_names[weekday]));
        if (scan_text(&full, name) && (name.size == 2 || name.size == 3 || scan_is_done(&full)))
            return value_integer(weekday);
    }
    return call_reject(call, "ILLEGAL_DAY_OF_WEEK",
                       "'%.*s' is not a day of the week, such as 'Monday', 'Mon' or 'Mo'.",
                       BYTES_ARG(name));
}

static Expr *bind_next_day(Binder *binder, Expr *call) {
    static const Function overload = {
        .name = "weekday_named", .kernel = find_weekday, .never_null = true};
    call->args[1] = BIND_STEP(binder, call, &overload, TYPE(TINYINT), call->args[1]);
    return call;
}

static Lanes emit_next_day(Ir *ir, const Expr *call, const Lanes *args) {
    Int tomorrow = INT_BY(add, args[0].integer, 1);
    Int gap = int_subtract(ir, args[1].integer, days_field(ir, tomorrow, FIELD_WEEKDAY));
    return wrap_days(ir, call, int_add(ir, tomorrow, INT_BY(floor_modulo, gap, 7)));
}

/* Where an instant lies in its month. */
typedef struct MonthPosition {
    Int month, day, seconds;
    Mask is_last_day;
} MonthPosition;

static MonthPosition emit_month_position(Ir *ir, Int instant) {
    Int zone = zone_lanes(ir, ir->settings->zone);
    Clock clock = clock_at(ir, zone, instant);
    CivilLanes date = civil_lanes(ir, clock.days);
    Int elapsed = clock.second;
    if (!zone_is_fixed(ir->settings->zone)) {
        Mask ignored = mask_constant(ir, false); /* the difference is right even if this wraps */
        Int start = instant_starting_day(ir, zone, clock.days, &ignored);
        elapsed = INT_BY(divide, int_subtract(ir, instant, start), MICROS_PER_SECOND);
    }
    return (MonthPosition){
        civil_lanes_month_number(ir, date), date.day,
        int_add(ir, INT_BY(multiply, date.day, SECONDS_PER_DAY), elapsed),
        int_compare(ir, LLVMIntEQ, date.day, civil_lanes_month_length(ir, date))};
}

static Lanes emit_months_between(Ir *ir, const Expr *, const Lanes *args) {
    MonthPosition a = emit_month_position(ir, args[0].integer),
                  b = emit_month_position(ir, args[1].integer);
    Mask is_whole = mask_or(ir, int_compare(ir, LLVMIntEQ, a.day, b.day),
                            mask_and(ir, a.is_last_day, b.is_last_day));
    LLVMValueRef whole = int_to_real(ir, int_subtract(ir, a.month, b.month), ir->f64);
    LLVMValueRef seconds = int_to_real(ir, int_subtract(ir, a.seconds, b.seconds), ir->f64);
    LLVMValueRef exact = IR(FAdd, whole, REAL_BY(FDiv, seconds, 31.0 * SECONDS_PER_DAY));
    LLVMValueRef scaled = REAL_BY(FMul, exact, 1e8);
    scaled = IR_INTRINSIC(ir, "llvm.floor", REAL_BY(FAdd, scaled, 0.5));
    LLVMValueRef rounded = REAL_BY(FDiv, scaled, 1e8);
    return lanes_real(ir,
                      ir_select(ir, is_whole, whole, ir_select(ir, args[2].truth, rounded, exact)));
}

const Function day_functions[] = {
    {.name = "date_add",
     .signature = "date, any -> date",
     .bind = bind_day_count,
     .emit = emit_sum,
     .summary = "The date so many days later.",
     .example = "date_add(DATE'2024-02-28', 2)"},
    {.name = "dateadd", .alias_of = "date_add"},
    {.name = "date_sub",
     .signature = "date, any -> date",
     .bind = bind_day_count,
     .emit = emit_difference,
     .summary = "The date so many days earlier.",
     .example = "date_sub(DATE'2024-03-01', 1)"},
    {.name = "datediff",
     .signature = "date, date -> int",
     .emit = emit_difference,
     .summary = "The days from the second date to the first.",
     .example = "datediff(DATE'2024-03-01', DATE'2024-01-01')"},
    {.name = "date_diff", .alias_of = "datediff"},
    {.name = "add_months",
     .signature = "date, int -> date",
     .emit = emit_add_months,
     .summary = "The date so many months later, or the last day of that month if it is too short.",
     .example = "add_months(DATE'2024-01-31', 1)"},
    {.name = "last_day",
     .signature = "date -> date",
     .emit = emit_last_day,
     .summary = "The last day of the date's month.",
     .example = "last_day(DATE'2024-02-10')"},
    {.name = "next_day",
     .signature = "date, string -> date",
     .bind = bind_next_day,
     .emit = emit_next_day,
     .summary = "The first later date that falls on the named day of the week.",
     .example = "next_day(DATE'2024-02-29', 'Mon')"},
    {.name = "months_between",
     .signature = "timestamp, timestamp, boolean = true -> double",
     .emit = emit_months_between,
     .summary =
         "The months from the second time to the first, counting a part of one in 31sts, and "
         "rounded to 8 places unless the third argument is false.",
     .example = "months_between(DATE'2024-03-15', DATE'2024-01-01')"},
    {},
};
