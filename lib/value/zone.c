/* Finds a zone's offset at an instant or a local time: by its span table, or else by binary search
 * over its transitions. */
#include "value/zone_table.h"

constexpr int64_t SECONDS_PER_ERA = (int64_t)DAYS_PER_ERA * SECONDS_PER_DAY;

const Zone zone_utc = {.offsets = (const int32_t[]){0}};

bool zone_is_fixed(const Zone *zone) {
    return zone->count == 0;
}

static int count_transitions_up_to(const int64_t *times, int count, int64_t seconds) {
    int low = 0;
    for (int half; (half = count / 2) > 0; count -= half)
        low += times[low + half] <= seconds ? half : 0;
    return low + (times[low] <= seconds);
}

ZonePeriod zone_period(const Zone *zone, Timeline timeline, int64_t seconds) {
    if (zone_is_fixed(zone))
        return (ZonePeriod){zone->offsets[0], INT64_MAX};

    const int64_t *times = zone->times[timeline];
    int64_t last = times[zone->count - 1], skipped = 0;
    if (seconds >= last) {
        /* Only a yearly rule reaches this far, and it repeats with the calendar. */
        bool repeats = last >= SECONDS_PER_ERA;
        if (!repeats)
            return (ZonePeriod){zone->offsets[zone->count], INT64_MAX};
        skipped = ((seconds - last) / SECONDS_PER_ERA + 1) * SECONDS_PER_ERA;
    }
    int index = count_transitions_up_to(times, zone->count, seconds - skipped);
    return (ZonePeriod){zone->offsets[index], times[index] + skipped};
}

int64_t zone_span(const Zone *zone, Timeline timeline, int index) {
    int64_t start = SPANS_START + ((int64_t)index << SPAN_BITS), end = start + (1 << SPAN_BITS);
    ZonePeriod before = zone_period(zone, timeline, start);
    ZonePeriod after = before.end < end ? zone_period(zone, timeline, before.end) : before;
    if (after.end < end)
        return SPAN_CROWDED;
    return (min64(before.end, end) - start) << (2 * SPAN_OFFSET_BITS) |
           (int64_t)(after.offset + SECONDS_PER_DAY) << SPAN_OFFSET_BITS |
           (before.offset + SECONDS_PER_DAY);
}

int zone_offset_at(const Zone *zone, Timeline timeline, int64_t seconds) {
    if (zone_is_fixed(zone))
        return zone->offsets[0];
    uint64_t since = (uint64_t)(seconds - SPANS_START), index = since >> SPAN_BITS;
    int64_t span = index < SPAN_COUNT ? zone->spans[timeline][index] : SPAN_CROWDED;
    if (span == SPAN_CROWDED)
        return zone_period(zone, timeline, seconds).offset;
    bool is_after = (int64_t)(since % (1 << SPAN_BITS)) >= span >> (2 * SPAN_OFFSET_BITS);
    return (int)((span >> (is_after ? SPAN_OFFSET_BITS : 0)) & SPAN_OFFSET_MASK) - SECONDS_PER_DAY;
}

int zone_midnight_offset(const Zone *zone, int64_t midnight) {
    ZonePeriod period = zone_period(zone, TIMELINE_WALL, midnight);
    int actual = zone_offset_at(zone, TIMELINE_UTC, midnight - period.offset);
    return actual == period.offset ? actual : (int)(midnight - (period.end - actual));
}

int zone_offset(const Zone *zone, int64_t instant) {
    return zone_offset_at(zone, TIMELINE_UTC, floor_divide(instant, MICROS_PER_SECOND));
}

WallTime zone_wall_time(const Zone *zone, int64_t instant) {
    return wall_time_at(instant, zone_offset(zone, instant));
}

bool zone_instant(const Zone *zone, WallTime time, int64_t *instant) {
    return wall_time_instant(time, zone_offset_at(zone, TIMELINE_WALL, wall_time_seconds(time)),
                             instant);
}

bool zone_start_of_day(const Zone *zone, int64_t days, int64_t *instant) {
    int offset = zone_midnight_offset(zone, days * SECONDS_PER_DAY);
    return wall_time_instant((WallTime){days, 0}, offset, instant);
}

/* A time that was repeated keeps the offset that it started from, if it can. */
static bool add_to_calendar(const Zone *zone, int64_t months, int64_t days, int64_t *instant) {
    if (months == 0 && days == 0)
        return true;
    int offset = zone_offset(zone, *instant);
    WallTime time = wall_time_at(*instant, offset);
    time.days = (months ? days_add_months(time.days, months) : time.days) + days;
    if (zone_offset_at(zone, TIMELINE_UTC, wall_time_seconds(time) - offset) == offset)
        return wall_time_instant(time, offset, instant);
    return zone_instant(zone, time, instant);
}

bool zone_add_interval(const Zone *zone, int64_t instant, int64_t months, int64_t days,
                       int64_t micros, int64_t *result) {
    return fits_int32(months) && fits_int32(days) && add_to_calendar(zone, months, 0, &instant) &&
           add_to_calendar(zone, 0, days, &instant) && !ckd_add(result, instant, micros);
}
