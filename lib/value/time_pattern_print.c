/* Formats an instant by a compiled pattern. */
#include "value/decimal.h"
#include "value/time_pattern.h"
#include "value/time_text.h"
#include "value/zone_display_names.h"

#include <stdlib.h>

/* Fills in the fields that a pattern can name. */
static void read_fields(const Zone *zone, int64_t instant, int64_t fields[FIELD_COUNT]) {
    int offset = zone_offset(zone, instant);
    WallTime time = wall_time_at(instant, offset);
    Civil date = civil_from_days(time.days);
    int second = (int)(time.micros / MICROS_PER_SECOND), hour = second / 3600;

    fields[FIELD_ERA] = date.year > 0;
    fields[FIELD_YEAR] = date.year;
    fields[FIELD_YEAR_OF_ERA] = date.year > 0 ? date.year : 1 - date.year;
    fields[FIELD_QUARTER] = (date.month + 2) / 3;
    fields[FIELD_MONTH] = date.month;
    fields[FIELD_WEEK_OF_MONTH] = (date.day + 6) / 7;
    fields[FIELD_DAY] = date.day;
    fields[FIELD_DAY_OF_YEAR] = time.days - civil_to_days((Civil){date.year, 1, 1}) + 1;
    fields[FIELD_WEEKDAY] = get_weekday(time.days);
    fields[FIELD_MODIFIED_JULIAN_DAY] = time.days + MODIFIED_JULIAN_1970;
    fields[FIELD_HOUR] = hour;
    fields[FIELD_HOUR_1_TO_24] = hour ? hour : 24;
    fields[FIELD_HOUR_0_TO_11] = hour % 12;
    fields[FIELD_HOUR_1_TO_12] = (hour + 11) % 12 + 1;
    fields[FIELD_HALF_DAY] = hour / 12;
    fields[FIELD_MINUTE] = second / 60 % 60;
    fields[FIELD_SECOND] = second % 60;
    fields[FIELD_MICROS] = time.micros % MICROS_PER_SECOND;
    fields[FIELD_OFFSET] = offset;
}

static void print_number(Buffer *out, const PatternStep *step, int64_t value) {
    if (value < 0)
        buffer_add_byte(out, '-');
    else if (step->sign == SIGN_IF_WIDE && value >= powers_of_ten[step->min_digits])
        buffer_add_byte(out, '+');
    print_padded(out, (uint64_t)llabs(value), step->min_digits);
}

static void print_offset_part(Buffer *out, int value, bool has_colon) {
    if (has_colon)
        buffer_add_byte(out, ':');
    print_padded(out, (uint64_t)value, 2);
}

static void print_offset(Buffer *out, const PatternStep *step, int offset) {
    int hours = abs(offset) / 3600, minutes = abs(offset) / 60 % 60;
    int seconds = step->max_digits == 6 ? abs(offset) % 60 : 0;
    if (hours + minutes + seconds == 0) {
        buffer_add(out, step->text);
        return;
    }
    buffer_add_byte(out, offset < 0 ? '-' : '+');
    print_offset_part(out, hours, false);
    if (minutes || step->min_digits == 4)
        print_offset_part(out, minutes, step->has_colons);
    if (seconds)
        print_offset_part(out, seconds, step->has_colons);
}

static void print_gmt_offset(Buffer *out, const PatternStep *step, int offset) {
    buffer_add_text(out, "GMT");
    if (offset == 0)
        return;
    buffer_add_byte(out, offset < 0 ? '-' : '+');
    print_padded(out, (uint64_t)abs(offset) / 3600, step->is_long ? 2 : 1);
    if (step->is_long || offset % 3600)
        print_offset_part(out, abs(offset) / 60 % 60, true);
    if (offset % 60)
        print_offset_part(out, abs(offset) % 60, true);
}

void time_pattern_print_step(Buffer *out, const TimePattern *pattern, const PatternStep *step,
                             int64_t value) {
    switch (step->kind) {
    case STEP_TEXT:
        buffer_add(out, step->text);
        break;
    case STEP_NUMBER:
        print_number(out, step, value);
        break;
    case STEP_SHORT_YEAR:
        print_padded(out, (uint64_t)llabs(value) % 100, 2);
        break;
    case STEP_FRACTION:
        print_padded(out, (uint64_t)value * 1000, 9);
        out->size -= 9 - step->max_digits;
        break;
    case STEP_NAME:
        buffer_add(out, time_pattern_name(step, value));
        break;
    case STEP_OFFSET:
        print_offset(out, step, (int)value);
        break;
    case STEP_GMT_OFFSET:
        print_gmt_offset(out, step, (int)value);
        break;
    case STEP_ZONE_ID:
        buffer_add_text(out, pattern->zone_id);
        break;
    case STEP_ZONE_NAME:
        buffer_add_text(out, zone_display_name(pattern->zone_id, (int)value, step->is_long));
        break;
    case STEP_OPTIONAL:
    case STEP_END_OPTIONAL:
        break;
    }
}

void time_pattern_print(Buffer *out, const TimePattern *pattern, int64_t instant) {
    int64_t fields[FIELD_COUNT];
    read_fields(pattern->zone, instant, fields);
    for (int i = 0; i < pattern->steps.count; i++) {
        const PatternStep *step = &pattern->steps.items[i];
        time_pattern_print_step(out, pattern, step, fields[step->field]);
    }
}
