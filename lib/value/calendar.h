/* The proleptic Gregorian calendar, on days and microseconds since 1970. It knows no zones. */
#pragma once

#include "base/common.h"

constexpr int64_t MICROS_PER_MILLI = 1000;
constexpr int64_t MICROS_PER_SECOND = 1'000'000;
constexpr int64_t MICROS_PER_MINUTE = 60 * MICROS_PER_SECOND;
constexpr int64_t MICROS_PER_HOUR = 60 * MICROS_PER_MINUTE;
constexpr int64_t MICROS_PER_DAY = 24 * MICROS_PER_HOUR;

enum {
    SECONDS_PER_DAY = 86400,
    DAYS_PER_FOUR_YEARS = 1461, /* four years with a leap day */
    DAYS_PER_ERA = 146097,      /* 400 years, after which dates and weekdays repeat */
    DAYS_FROM_MARCH_0 = 719468, /* 0000-03-01 to 1970-01-01 */
    MAX_YEAR = 999999999,       /* as in java.time */
};

/* For a positive divisor. */
static inline int64_t floor_divide(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}

static inline int64_t floor_modulo(int64_t a, int64_t b) {
    return a % b + (a % b < 0 ? b : 0);
}

static inline bool fits_int32(int64_t number) {
    return number >= INT32_MIN && number <= INT32_MAX;
}

static inline bool fits_int64(Int128 number) {
    return number == (int64_t)number;
}

typedef struct Civil {
    int64_t year;
    int month, day; /* from 1 */
} Civil;

Civil civil_from_days(int64_t days);
int64_t civil_to_days(Civil date);
bool civil_is_valid(Civil date);

/* 0 for Monday, up to 6. */
static inline int get_weekday(int64_t days) {
    return (int)floor_modulo(days + 3, 7);
}

/* A day that the new month lacks becomes its last. */
int64_t days_add_months(int64_t days, int64_t months);

/* In English: January first, and Monday first. */
extern const char *const month_names[12];
extern const char *const weekday_names[7];

/* A local date and time. Unlike a count of microseconds, it cannot overflow when a zone's offset is
 * added. */
typedef struct WallTime {
    int64_t days;
    int64_t micros; /* since midnight */
} WallTime;

static inline int64_t wall_time_seconds(WallTime time) {
    return time.days * SECONDS_PER_DAY + time.micros / MICROS_PER_SECOND;
}

/* The local time of an instant, `offset` seconds ahead of UTC. */
static inline WallTime wall_time_at(int64_t instant, int offset) {
    int64_t micros = instant % MICROS_PER_DAY + offset * MICROS_PER_SECOND;
    return (WallTime){instant / MICROS_PER_DAY + floor_divide(micros, MICROS_PER_DAY),
                      floor_modulo(micros, MICROS_PER_DAY)};
}

/* The inverse; false if no timestamp is that far from 1970. */
static inline bool wall_time_instant(WallTime time, int offset, int64_t *instant) {
    Int128 micros = (Int128)time.days * MICROS_PER_DAY + time.micros - offset * MICROS_PER_SECOND;
    *instant = (int64_t)micros;
    return fits_int64(micros);
}

/* The fields of a date, and then those of a time of day. */
typedef enum TimeField {
    FIELD_ERA, /* 0 before the year 1 */
    FIELD_YEAR,
    FIELD_YEAR_OF_ERA,
    FIELD_ISO_YEAR, /* the one that the ISO week belongs to */
    FIELD_QUARTER,
    FIELD_MONTH,
    FIELD_ISO_WEEK,
    FIELD_WEEK_OF_MONTH, /* 1 for the first seven days */
    FIELD_DAY,
    FIELD_DAY_OF_YEAR,
    FIELD_WEEKDAY,        /* Monday is 0 */
    FIELD_ISO_WEEKDAY,    /* Monday is 1 */
    FIELD_SUNDAY_WEEKDAY, /* Sunday is 1 */
    FIELD_MODIFIED_JULIAN_DAY,

    FIELD_HOUR,
    FIELD_HOUR_1_TO_24,
    FIELD_HOUR_0_TO_11,
    FIELD_HOUR_1_TO_12,
    FIELD_HALF_DAY, /* 1 from noon */
    FIELD_MINUTE,
    FIELD_SECOND,
    FIELD_MICROS_OF_MINUTE,
    FIELD_MICROS,
    FIELD_OFFSET,
    FIELD_COUNT,
} TimeField;

enum { MODIFIED_JULIAN_1970 = 40587 };
