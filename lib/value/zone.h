/* Time zones, from the system's tzdata. An offset is the seconds that clocks are ahead of UTC. */
#pragma once

#include "base/context.h"
#include "value/calendar.h"

enum { MAX_ZONE_OFFSET = 18 * 3600, MAX_REGION_SIZE = 48 };

typedef struct Zone Zone;

/* Also the zone in which a TIMESTAMP_NTZ is computed. */
extern const Zone zone_utc;

/* The zone that Spark knows by this name (Asia/Tokyo, PST, +05:30, UTC+1, Z), or NULL. It is valid
 * for the life of the process, on any thread. */
const Zone *zone_find(Context *cx, Bytes text);

/* The same for a name in the database, and nothing else. */
const Zone *zone_find_region(Context *cx, Bytes text);

/* How Java spells the name of a known zone: PST is America/Los_Angeles, and UTC+1 is UTC+01:00. */
const char *zone_id(Context *cx, Bytes text);

bool zone_is_fixed(const Zone *zone);

/* How a count of seconds since 1970 is read: as an instant, or as a time on the zone's clocks. */
typedef enum Timeline { TIMELINE_UTC, TIMELINE_WALL } Timeline;

typedef struct ZonePeriod {
    int offset;
    int64_t end; /* the first second that may have another offset */
} ZonePeriod;

/* A wall time that was skipped or repeated gets the offset from before the change, as in Java. */
ZonePeriod zone_period(const Zone *zone, Timeline timeline, int64_t seconds);

int zone_offset_at(const Zone *zone, Timeline timeline, int64_t seconds);

/* The seconds to subtract from a local midnight to get the day's first instant. This differs from
 * the zone's offsets if a transition skips midnight. */
int zone_midnight_offset(const Zone *zone, int64_t midnight);

int zone_offset(const Zone *zone, int64_t instant);
WallTime zone_wall_time(const Zone *zone, int64_t instant);

/* The functions below return false when the result is too far from 1970 to be a timestamp. */

bool zone_instant(const Zone *zone, WallTime time, int64_t *instant);

bool zone_start_of_day(const Zone *zone, int64_t days, int64_t *instant);

/* Moves the zone's calendar by months and then by days, and then adds the microseconds to the
 * instant. */
bool zone_add_interval(const Zone *zone, int64_t instant, int64_t months, int64_t days,
                       int64_t micros, int64_t *result);
