/* Spark 2, and later versions on request, wrote dates and timestamps as java.sql does: in the
 * Julian calendar before 1582, and with today's standard offset before 1900. These give the value
 * that has the same fields in the proleptic Gregorian calendar. */
#pragma once

#include "parquet/common.h"

/* 1900-01-01 in UTC, from which on timestamps need no rebasing. */
constexpr int64_t FIRST_MODERN_MICROS = -2208988800000000;
constexpr int64_t MICROS_PER_DAY = 86400000000;

static inline int64_t floor_divide(int64_t dividend, int64_t divisor) {
    return dividend / divisor - (dividend % divisor < 0);
}

int64_t rebase_days(int64_t days);
ws_status rebase_micros(const FileSettings *settings, int64_t *micros, ws_error *error);
