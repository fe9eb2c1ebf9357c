/* Clocks and zones in lanes: value/zone.h for generated code.
 *
 * A zone is the address of its Zone, which is a constant unless rows name their own. Functions with
 * an `overflow` add to it the lanes whose result is too far from 1970 to be a timestamp. */
#pragma once

#include "functions/datetime/civil.h"
#include "value/zone.h"

Int zone_lanes(Ir *ir, const Zone *zone);

/* UTC for a TIMESTAMP_NTZ, and otherwise the session's. */
Int zone_lanes_for(Ir *ir, const ws_type *type);

typedef struct Clock {
    Int days;
    Int second; /* of the day */
    Int micros; /* of the second */
    Int offset;
} Clock;

Clock clock_at(Ir *ir, Int zone, Int instant);
Clock clock_at_midnight(Ir *ir, Int days);  /* in UTC */
Clock clock_from_lanes(Ir *ir, Lanes time); /* a date, or either kind of timestamp */
Int clock_field(Ir *ir, Clock clock, TimeField field);

/* The seconds that the clock shows since 1970. */
Int clock_seconds(Ir *ir, Clock clock);

/* When the zone's clocks show this time, whatever its offset says. */
Int clock_instant(Ir *ir, Int zone, Clock clock, Mask *overflow);

/* The same, but a time that was repeated keeps its offset if it can. */
Int clock_instant_near(Ir *ir, Int zone, Clock clock, Mask *overflow);

/* When the clocks of `to` show what those of `from` show at the instant. */
Int instant_rezone(Ir *ir, Int instant, Int from, Int to, Mask *overflow);

Int instant_starting_day(Ir *ir, Int zone, Int days, Mask *overflow);

/* These move the zone's calendar by a number that fits 32 bits. */
Int instant_plus_months(Ir *ir, Int zone, Int instant, Int months, Mask *overflow);
Int instant_plus_days(Ir *ir, Int zone, Int instant, Int days, Mask *overflow);

/* Whole days of the interval are days of the calendar. */
Int instant_plus_day_time(Ir *ir, Int zone, Int instant, Int micros, Mask *overflow);
