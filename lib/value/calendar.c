/* Conversions between day numbers and civil dates, and month arithmetic. */
#include "value/calendar.h"

const char *const month_names[12] = {"January",   "February", "March",    "April",
                                     "May",       "June",     "July",     "August",
                                     "September", "October",  "November", "December"};

const char *const weekday_names[7] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                      "Friday", "Saturday", "Sunday"};

/* Both directions count years from March, which puts the leap day last and makes a month's first
 * day a linear function of its number. The method is Neri and Schneider's. */
Civil civil_from_days(int64_t days) {
    int64_t quarter_days = 4 * (days + DAYS_FROM_MARCH_0) + 3;
    int64_t century = floor_divide(quarter_days, DAYS_PER_ERA);
    uint32_t in_century = (uint32_t)(quarter_days - century * DAYS_PER_ERA) | 3;
    uint32_t in_year = in_century % DAYS_PER_FOUR_YEARS / 4;
    uint32_t month = (5 * in_year + 2) / 153;
    bool is_next_year = month >= 10;
    return (Civil){100 * century + in_century / DAYS_PER_FOUR_YEARS + is_next_year,
                   (int)month + (is_next_year ? -9 : 3),
                   (int)(in_year - (153 * month + 2) / 5 + 1)};
}

int64_t civil_to_days(Civil date) {
    int64_t year = date.year - (date.month < 3);
    int month = date.month + (date.month < 3 ? 9 : -3);
    int64_t century = floor_divide(year, 100);
    int64_t leap_days = (year >> 2) - century + (century >> 2);
    return 365 * year + leap_days + (153 * month + 2) / 5 + date.day - 1 - DAYS_FROM_MARCH_0;
}

static bool year_is_leap(int64_t year) {
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static int month_length(int64_t year, int month) {
    return month == 2 ? 28 + year_is_leap(year) : 30 + ((month + month / 8) & 1);
}

bool civil_is_valid(Civil date) {
    return date.year >= -MAX_YEAR && date.year <= MAX_YEAR && date.month >= 1 && date.month <= 12 &&
           date.day >= 1 && (date.day <= 28 || date.day <= month_length(date.year, date.month));
}

int64_t days_add_months(int64_t days, int64_t months) {
    Civil date = civil_from_days(days);
    months += date.month - 1;
    date.year += floor_divide(months, 12);
    date.month = (int)floor_modulo(months, 12) + 1;
    date.day = (int)min64(date.day, month_length(date.year, date.month));
    return civil_to_days(date);
}
