/* The display names of zones, such as PST or Pacific Standard Time. tzdata does not have Java's
 * names, so only UTC, offsets and some widely used regions have them. */
#pragma once

#include "value/scan.h"

/* The display name of the zone with this id while it is at `offset`, or NULL. */
const char *zone_display_name(const char *id, int offset, bool is_long);

/* Takes a display name, in either case, and returns the id of a zone that has it; or nothing. */
Bytes scan_zone_display_name(Scan *scan, bool is_long);
