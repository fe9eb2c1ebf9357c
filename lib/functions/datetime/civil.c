/* As in value/calendar.c, years start in March. The constants, which replace divisions, are from
 * Neri and Schneider, "Euclidean affine functions and their application to calendar algorithms". */
#include "functions/datetime/civil.h"

/* Between these two days every fourth year is a leap year. */
enum { MARCH_1900 = -25508, MARCH_2100 = 47541 };

static Int emit_affine(Ir *ir, Int a, int64_t factor, int64_t offset) {
    return INT_BY(add, INT_BY(multiply, a, factor), offset);
}

/* The century, and four times the day within it plus 3. */
static Int split_centuries(Ir *ir, Int days, Int *century) {
    if (int_within(days, MARCH_1900, MARCH_2100 - 1)) {
        *century = int_constant(ir, 19);
        return emit_affine(ir, days, 4, 3 - 4 * MARCH_1900);
    }
    Int quarter_days = emit_affine(ir, days, 4, 4 * DAYS_FROM_MARCH_0 + 3);
    *century = INT_BY(floor_divide, quarter_days, DAYS_PER_ERA);
    Int rest = INT_BY(floor_modulo, quarter_days, DAYS_PER_ERA);
    return int_assume(ir, INT_BY(or, rest, 3), 3, DAYS_PER_ERA + 2);
}

CivilLanes civil_lanes(Ir *ir, Int days) {
    Int century, quarter_days = split_centuries(ir, days, &century);
    Int year = int_add(ir, INT_BY(multiply, century, 100),
                       INT_BY(divide, quarter_days, DAYS_PER_FOUR_YEARS));
    Int in_year = int_shift_right(ir, INT_BY(remainder, quarter_days, DAYS_PER_FOUR_YEARS), 2);
    Int month_and_day = emit_affine(ir, in_year, 2141, 197913);
    Int month = int_shift_right(ir, month_and_day, 16); /* 3 to 14 */
    Int day = INT_BY(add, INT_BY(divide, INT_BY(and, month_and_day, 0xFFFF), 2141), 1);
    Mask is_next_year = INT_IS(SGT, month, 12);
    month = int_select(ir, is_next_year, INT_BY(subtract, month, 12), month);
    return (CivilLanes){int_select(ir, is_next_year, INT_BY(add, year, 1), year),
                        int_assume(ir, month, 1, 12), day};
}

Int civil_lanes_days(Ir *ir, CivilLanes date) {
    Mask is_early = INT_IS(SLT, date.month, 3);
    Int year = int_select(ir, is_early, INT_BY(subtract, date.year, 1), date.year);
    Int month = int_select(ir, is_early, INT_BY(add, date.month, 12), date.month);
    Int century = INT_BY(floor_divide, year, 100);
    Int leap_days = int_add(ir, int_subtract(ir, int_shift_right(ir, year, 2), century),
                            int_shift_right(ir, century, 2));
    Int before_month =
        int_shift_right(ir, emit_affine(ir, int_assume(ir, month, 3, 14), 979, -2919), 5);
    return int_add(ir, int_add(ir, emit_affine(ir, year, 365, -DAYS_FROM_MARCH_0 - 1), leap_days),
                   int_add(ir, before_month, date.day));
}

Int civil_lanes_month_length(Ir *ir, CivilLanes date) {
    Mask may_start_century = INT_IS(EQ, INT_BY(remainder, date.year, 25), 0);
    Int period = int_select(ir, may_start_century, int_constant(ir, 15), int_constant(ir, 3));
    Int leap_day = int_from_mask(ir, INT_IS(EQ, int_and(ir, date.year, period), 0));
    Int long_day = INT_BY(and, int_add(ir, date.month, int_shift_right(ir, date.month, 3)), 1);
    return int_select(ir, INT_IS(EQ, date.month, 2), INT_BY(add, leap_day, 28),
                      INT_BY(add, long_day, 30));
}

Int civil_lanes_checked_days(Ir *ir, CivilLanes date, Mask *is_invalid) {
    Mask is_out_of_range = mask_or(ir, int_outside(ir, date.year, -MAX_YEAR, MAX_YEAR),
                                   int_outside(ir, date.month, 1, 12));
    date.month = INT_BY(min, INT_BY(max, date.month, 1), 12);
    Mask is_past_end = int_compare(ir, LLVMIntSGT, date.day, civil_lanes_month_length(ir, date));
    Mask has_no_day = mask_or(ir, INT_IS(SLT, date.day, 1), is_past_end);
    *is_invalid = mask_or(ir, *is_invalid, mask_or(ir, is_out_of_range, has_no_day));
    date.day = INT_BY(min, INT_BY(max, date.day, 1), 31);
    return civil_lanes_days(ir, date);
}

Int civil_lanes_month_number(Ir *ir, CivilLanes date) {
    return int_add(ir, emit_affine(ir, date.year, 12, -1), date.month);
}

Int days_plus_months(Ir *ir, Int days, Int months) {
    if (int_within(months, 0, 0))
        return days;
    CivilLanes date = civil_lanes(ir, days);
    Int number = int_add(ir, civil_lanes_month_number(ir, date), months);
    date.year = INT_BY(floor_divide, number, 12);
    date.month = INT_BY(add, INT_BY(floor_modulo, number, 12), 1);
    date.day = int_min(ir, date.day, civil_lanes_month_length(ir, date));
    return civil_lanes_days(ir, date);
}

static Int emit_weekday(Ir *ir, Int days) {
    return INT_BY(floor_modulo, INT_BY(add, days, 3), 7);
}

/* An ISO week belongs to the year of its Thursday. */
static Int emit_week_thursday(Ir *ir, Int days) {
    return INT_BY(add, int_subtract(ir, days, emit_weekday(ir, days)), 3);
}

static Int emit_day_of_year(Ir *ir, Int days) {
    CivilLanes year_start = {civil_lanes(ir, days).year, int_constant(ir, 1), int_constant(ir, 0)};
    return int_assume(ir, int_subtract(ir, days, civil_lanes_days(ir, year_start)), 1, 366);
}

static Int divide_up(Ir *ir, Int a, int divisor) {
    return INT_BY(divide, INT_BY(add, a, divisor - 1), divisor);
}

Int days_field(Ir *ir, Int days, TimeField field) {
    switch (field) {
    case FIELD_ERA:
        return int_from_mask(ir, INT_IS(SGT, civil_lanes(ir, days).year, 0));
    case FIELD_YEAR:
        return civil_lanes(ir, days).year;
    case FIELD_YEAR_OF_ERA: {
        Int year = civil_lanes(ir, days).year;
        return int_max(ir, year, emit_affine(ir, year, -1, 1));
    }
    case FIELD_ISO_YEAR:
        return civil_lanes(ir, emit_week_thursday(ir, days)).year;
    case FIELD_QUARTER:
        return divide_up(ir, civil_lanes(ir, days).month, 3);
    case FIELD_MONTH:
        return civil_lanes(ir, days).month;
    case FIELD_ISO_WEEK:
        return divide_up(ir, emit_day_of_year(ir, emit_week_thursday(ir, days)), 7);
    case FIELD_WEEK_OF_MONTH:
        return divide_up(ir, civil_lanes(ir, days).day, 7);
    case FIELD_DAY:
        return civil_lanes(ir, days).day;
    case FIELD_DAY_OF_YEAR:
        return emit_day_of_year(ir, days);
    case FIELD_WEEKDAY:
        return emit_weekday(ir, days);
    case FIELD_ISO_WEEKDAY:
        return INT_BY(add, emit_weekday(ir, days), 1);
    case FIELD_SUNDAY_WEEKDAY:
        return INT_BY(add, INT_BY(floor_modulo, INT_BY(add, days, 4), 7), 1);
    default:
        return INT_BY(add, days, MODIFIED_JULIAN_1970);
    }
}
