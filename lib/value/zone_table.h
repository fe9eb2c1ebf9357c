/* The representation of a zone: what zone_names.c loads, and what zone.c and generated code search.
 */
#pragma once

#include "value/zone.h"

/* The years 1902 to 2173 are cut into spans of 48 days, so that one load finds an offset. A span
 * holds, from its low bits up, the offset before its change and the one after it, each plus a day,
 * and the seconds from its start to the change. */
enum {
    SPAN_BITS = 22,
    SPAN_COUNT = 2048,
    SPAN_OFFSET_BITS = 20,
    SPAN_OFFSET_MASK = (1 << SPAN_OFFSET_BITS) - 1,
    SPAN_CROWDED = -1, /* more than one change */
};
constexpr int64_t SPANS_START = INT32_MIN;

struct Zone {
    int count;               /* of changes; a fixed zone has none, and no spans */
    const int32_t *offsets;  /* before each change, and after the last */
    const int64_t *times[2]; /* of each change, by Timeline */
    const int64_t *spans[2];
};

/* Computes a span from the offsets and times. */
int64_t zone_span(const Zone *zone, Timeline timeline, int index);
