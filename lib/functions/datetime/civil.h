/* The calendar in lanes: value/calendar.h for generated code. Days are counted from 1970, and fit
 * 40 bits. */
#pragma once

#include "ir/expression/emit.h"
#include "value/calendar.h"

typedef struct CivilLanes {
    Int year, month, day;
} CivilLanes;

CivilLanes civil_lanes(Ir *ir, Int days);

/* A day past the end of its month counts on into the next. */
Int civil_lanes_days(Ir *ir, CivilLanes date);

/* For any fields, adding to `*is_invalid` the lanes in which they are no date. */
Int civil_lanes_checked_days(Ir *ir, CivilLanes date, Mask *is_invalid);

Int civil_lanes_month_length(Ir *ir, CivilLanes date);

/* The months since January of the year 0. */
Int civil_lanes_month_number(Ir *ir, CivilLanes date);

/* A day that the new month lacks becomes its last. */
Int days_plus_months(Ir *ir, Int days, Int months);

/* A field before FIELD_HOUR. */
Int days_field(Ir *ir, Int days, TimeField field);
