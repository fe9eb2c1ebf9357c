#include "parquet/legacy_calendar.h"

#include <stdckdint.h>
#include <stdlib.h>

enum {
    FIRST_GREGORIAN_DAY = -141427, /* 1582-10-15 */
    JULIAN_MARCH_OF_YEAR_0 = -719470,
    DAYS_PER_4_YEARS = 1461,
    SECONDS_PER_DAY = 86400,
    MICROS_PER_SECOND = 1000000,
};

/* With years that start in March, the calendars differ only by the leap days of past centuries. */
int64_t rebase_days(int64_t days) {
    if (days >= FIRST_GREGORIAN_DAY)
        return days;
    int64_t year = floor_divide(4 * (days - JULIAN_MARCH_OF_YEAR_0) + 3, DAYS_PER_4_YEARS);
    return days + 2 - floor_divide(year, 100) + floor_divide(year, 400);
}

/* Reads a zone such as "UTC", "Z", "+08:00", "-0330" or "GMT+8". */
static bool parse_fixed_offset(const char *zone, int64_t *seconds) {
    const char *sign = zone + strspn(zone, "GMTUCZ");
    *seconds = 0;
    if (*sign != '+' && *sign != '-')
        return !*sign;
    char *end;
    long hours = strtol(sign + 1, &end, 10), minutes = 0;
    if (*end == ':') {
        minutes = strtol(end + 1, &end, 10);
    } else if (end - sign > 3) {
        minutes = hours % 100;
        hours /= 100;
    }
    if (*end || hours < 0 || hours > 18 || minutes < 0 || minutes > 59)
        return false;
    *seconds = (hours * 60 + minutes) * (*sign == '-' ? -60 : 60);
    return true;
}

static ws_status get_offsets(const FileSettings *settings, int64_t local_seconds,
                             ZoneOffsets *offsets, ws_error *error) {
    if (!parse_fixed_offset(settings->time_zone, &offsets->standard))
        return settings->module->get_zone_offsets(settings->time_zone, local_seconds, offsets,
                                                  error);
    offsets->local = offsets->standard;
    return WS_OK;
}

ws_status rebase_micros(const FileSettings *settings, int64_t *micros, ws_error *error) {
    if (*micros >= FIRST_MODERN_MICROS)
        return WS_OK;
    int64_t seconds = floor_divide(*micros, MICROS_PER_SECOND);
    ZoneOffsets offsets;
    TRY(get_offsets(settings, seconds, &offsets, error));
    int64_t local = seconds + offsets.standard, days = floor_divide(local, SECONDS_PER_DAY);
    local += (rebase_days(days) - days) * SECONDS_PER_DAY;
    TRY(get_offsets(settings, local, &offsets, error));
    if (ckd_add(micros, *micros, (local - offsets.local - seconds) * MICROS_PER_SECOND))
        return fail_corrupt(error, "a timestamp in the legacy calendar is out of range");
    return WS_OK;
}
