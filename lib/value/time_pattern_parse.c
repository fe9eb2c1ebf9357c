/* Parses text by a compiled pattern: the steps set fields, which then resolve to a date and a
 * time. */
#include "value/time_pattern.h"
#include "value/zone_display_names.h"

#include <stdlib.h>

/* The position in the text, and the fields that have been parsed so far. */
typedef struct ParseState {
    Scan scan;
    const Zone *zone;
    uint32_t known; /* a bit for each field */
    int64_t fields[FIELD_COUNT];
} ParseState;

static bool has_field(const ParseState *state, TimeField field) {
    return state->known >> field & 1;
}

static int64_t get_field_or(const ParseState *state, TimeField field, int64_t otherwise) {
    return has_field(state, field) ? state->fields[field] : otherwise;
}

/* False if the field has another value already. */
static bool set_field(ParseState *state, TimeField field, int64_t value) {
    if (has_field(state, field))
        return state->fields[field] == value;
    state->known |= 1U << field;
    state->fields[field] = value;
    return true;
}

static int64_t count_digits_ahead(Scan scan, int max_count) {
    const uint8_t *start = scan.at;
    while (scan.at - start < max_count && scan_is_at_digit(&scan))
        scan.at++;
    return scan.at - start;
}

static bool read_number(ParseState *state, const PatternStep *step) {
    Scan *scan = &state->scan;
    int sign = step->sign == SIGN_NEVER ? 0 : scan_sign(scan);
    int64_t max_digits = step->max_digits, value;
    if (step->reserved_digits) {
        int64_t ahead = count_digits_ahead(*scan, step->max_digits + step->reserved_digits);
        max_digits = max64(step->min_digits, ahead - step->reserved_digits);
    }
    const uint8_t *start = scan->at;
    if (!scan_digits(scan, step->min_digits, (int)max_digits, &value))
        return false;
    bool needs_plus = step->sign == SIGN_IF_WIDE && scan->at - start > step->min_digits;
    if (sign < 0 ? value == 0 : needs_plus != (sign > 0))
        return false;
    value += step->kind == STEP_SHORT_YEAR ? 2000 : 0;
    return set_field(state, step->field, sign < 0 ? -value : value);
}

static bool read_name(ParseState *state, const PatternStep *step) {
    for (int value = 0; value <= MAX_NAMED_VALUE; value++) {
        Bytes name = time_pattern_name(step, value);
        if (name.size && scan_text(&state->scan, name))
            return set_field(state, step->field, value);
    }
    return false;
}

static bool scan_offset_part(Scan *scan, bool has_colon, int64_t *value) {
    Scan ahead = *scan;
    int64_t number;
    if ((has_colon && !scan_byte(&ahead, ':')) || !scan_digits(&ahead, 2, 2, &number) ||
        number > 59)
        return false;
    *scan = ahead;
    *value = number;
    return true;
}

static bool scan_offset(Scan *scan, const PatternStep *step, int min_hour_digits, int64_t *offset) {
    Scan ahead = *scan;
    int sign = scan_sign(&ahead);
    int64_t hours, minutes = 0, seconds = 0;
    if (!sign || !scan_digits(&ahead, min_hour_digits, 2, &hours))
        return false;
    bool has_minutes = scan_offset_part(&ahead, step->has_colons, &minutes);
    if (!has_minutes && step->min_digits == 4)
        return false;
    if (has_minutes && step->max_digits == 6)
        scan_offset_part(&ahead, step->has_colons, &seconds);
    *scan = ahead;
    *offset = sign * (hours * 3600 + minutes * 60 + seconds);
    return true;
}

static bool read_offset(ParseState *state, const PatternStep *step) {
    int64_t offset = 0;
    return (scan_text(&state->scan, step->text) || scan_offset(&state->scan, step, 2, &offset)) &&
           set_field(state, FIELD_OFFSET, offset);
}

/* +01:30 or +01:30:15, and in the short form also +1. */
static bool scan_colon_offset(Scan *scan, bool is_long, int64_t *offset) {
    PatternStep form = {.min_digits = is_long ? 4 : 2, .max_digits = 6, .has_colons = true};
    return scan_offset(scan, &form, is_long ? 2 : 1, offset);
}

static bool read_gmt_offset(ParseState *state, const PatternStep *step) {
    int64_t offset = 0;
    if (!scan_word(&state->scan, "GMT"))
        return false;
    int next = scan_peek(&state->scan);
    return ((next != '+' && next != '-') ||
            scan_colon_offset(&state->scan, step->is_long, &offset)) &&
           set_field(state, FIELD_OFFSET, offset);
}

static bool is_in_region_name(int c) {
    return is_letter(c) || is_digit(c) || is_one_of(c, "/_+-");
}

/* The longest name of a region that the text starts with. */
static const Zone *scan_region(Context *cx, Scan *scan) {
    Scan ahead = *scan;
    while (ahead.at - scan->at < MAX_REGION_SIZE && is_in_region_name(scan_peek(&ahead)))
        ahead.at++;
    for (; ahead.at - scan->at > 1; ahead.at--) {
        const Zone *zone = zone_find_region(cx, (Bytes){scan->at, ahead.at - scan->at});
        if (zone) {
            *scan = ahead;
            return zone;
        }
    }
    return nullptr;
}

static bool read_zone(Context *cx, ParseState *state, const PatternStep *step) {
    Scan *scan = &state->scan;
    int64_t offset = 0;
    bool has_prefix = scan_word(scan, "UTC") || scan_word(scan, "GMT") || scan_word(scan, "UT");
    if (scan_colon_offset(scan, true, &offset) || has_prefix)
        return set_field(state, FIELD_OFFSET, offset);

    Scan after_display_name = *scan;
    Bytes id = step->kind == STEP_ZONE_NAME
                   ? scan_zone_display_name(&after_display_name, step->is_long)
                   : (Bytes){};
    if (id.size && !is_in_region_name(scan_peek(&after_display_name))) {
        *scan = after_display_name;
        state->zone = zone_find(cx, id);
    } else {
        state->zone = scan_region(cx, scan);
    }
    return state->zone || (scan_word(scan, "Z") && set_field(state, FIELD_OFFSET, 0));
}

static bool read_step(Context *cx, ParseState *state, const PatternStep *step) {
    int64_t micros;
    switch (step->kind) {
    case STEP_NUMBER:
    case STEP_SHORT_YEAR:
        return read_number(state, step);
    case STEP_FRACTION:
        return scan_fraction(&state->scan, step->max_digits, &micros) &&
               set_field(state, FIELD_MICROS, micros);
    case STEP_NAME:
        return read_name(state, step);
    case STEP_OFFSET:
        return read_offset(state, step);
    case STEP_GMT_OFFSET:
        return read_gmt_offset(state, step);
    case STEP_ZONE_ID:
    case STEP_ZONE_NAME:
        return read_zone(cx, state, step);
    default:
        return scan_text(&state->scan, step->text);
    }
}

/* Goes through the steps from `*index` to the end of their section, reading while they fit. */
static bool read_section(Context *cx, ParseState *state, const TimePattern *pattern, int *index) {
    bool fits = true;
    while (*index < pattern->steps.count) {
        const PatternStep *step = &pattern->steps.items[(*index)++];
        if (step->kind == STEP_END_OPTIONAL)
            break;
        if (step->kind == STEP_OPTIONAL) {
            ParseState attempt = *state;
            if (read_section(cx, &attempt, pattern, index))
                *state = attempt;
        } else {
            fits = fits && read_step(cx, state, step);
        }
    }
    return fits;
}

static bool is_within(const ParseState *state, TimeField field, int64_t min, int64_t max) {
    int64_t value = get_field_or(state, field, min);
    return value >= min && value <= max;
}

static bool set_date(ParseState *state, int64_t days) {
    Civil date = civil_from_days(days);
    return set_field(state, FIELD_YEAR, date.year) && set_field(state, FIELD_MONTH, date.month) &&
           set_field(state, FIELD_DAY, date.day);
}

/* Missing fields default to those of 1970-01-01, and redundant fields must agree. */
static bool resolve_date(ParseState *state, int64_t *days) {
    const int64_t *fields = state->fields;
    if (has_field(state, FIELD_YEAR_OF_ERA) && has_field(state, FIELD_ERA)) {
        int64_t year = fields[FIELD_YEAR_OF_ERA];
        if (year < 1 || !set_field(state, FIELD_YEAR, fields[FIELD_ERA] ? year : 1 - year))
            return false;
    }
    if (has_field(state, FIELD_MODIFIED_JULIAN_DAY) &&
        !set_date(state, fields[FIELD_MODIFIED_JULIAN_DAY] - MODIFIED_JULIAN_1970))
        return false;
    set_field(state, FIELD_YEAR, 1970);
    if (!is_within(state, FIELD_YEAR, -MAX_YEAR, MAX_YEAR))
        return false;
    if (has_field(state, FIELD_DAY_OF_YEAR) &&
        !set_date(state,
                  civil_to_days((Civil){fields[FIELD_YEAR], 1, 1}) + fields[FIELD_DAY_OF_YEAR] - 1))
        return false;
    if (!is_within(state, FIELD_MONTH, 1, 12) || !is_within(state, FIELD_DAY, 1, 31))
        return false;
    Civil date = {fields[FIELD_YEAR], (int)get_field_or(state, FIELD_MONTH, 1),
                  (int)get_field_or(state, FIELD_DAY, 1)};
    *days = civil_to_days(date);
    return civil_is_valid(date);
}

static bool resolve_time(ParseState *state, int64_t *micros) {
    const int64_t *fields = state->fields;
    if (!is_within(state, FIELD_HOUR, 0, 23) || !is_within(state, FIELD_HOUR_1_TO_24, 1, 24) ||
        !is_within(state, FIELD_HOUR_0_TO_11, 0, 11) ||
        !is_within(state, FIELD_HOUR_1_TO_12, 1, 12) || !is_within(state, FIELD_MINUTE, 0, 59) ||
        !is_within(state, FIELD_SECOND, 0, 59))
        return false;
    if (has_field(state, FIELD_HOUR_1_TO_24) &&
        !set_field(state, FIELD_HOUR, fields[FIELD_HOUR_1_TO_24] % 24))
        return false;
    if (has_field(state, FIELD_HOUR_1_TO_12) &&
        !set_field(state, FIELD_HOUR_0_TO_11, fields[FIELD_HOUR_1_TO_12] % 12))
        return false;
    if (has_field(state, FIELD_HOUR) &&
        !(set_field(state, FIELD_HALF_DAY, fields[FIELD_HOUR] / 12) &&
          set_field(state, FIELD_HOUR_0_TO_11, fields[FIELD_HOUR] % 12)))
        return false;
    int64_t hour =
        12 * get_field_or(state, FIELD_HALF_DAY, 0) + get_field_or(state, FIELD_HOUR_0_TO_11, 0);
    *micros = hour * MICROS_PER_HOUR + get_field_or(state, FIELD_MINUTE, 0) * MICROS_PER_MINUTE +
              get_field_or(state, FIELD_SECOND, 0) * MICROS_PER_SECOND +
              get_field_or(state, FIELD_MICROS, 0);
    return true;
}

bool time_pattern_parse(Context *cx, const TimePattern *pattern, Bytes text, WallTime *time,
                        int *offset) {
    ParseState state; /* fields are set before they are read, so they are not cleared */
    state.scan = scan_of(text);
    state.zone = nullptr;
    state.known = 0;
    int index = 0;
    if (!read_section(cx, &state, pattern, &index) || !scan_is_done(&state.scan) ||
        !resolve_date(&state, &time->days) || !resolve_time(&state, &time->micros))
        return false;
    if (has_field(&state, FIELD_OFFSET) && !state.zone)
        *offset = (int)state.fields[FIELD_OFFSET];
    else
        *offset = zone_offset_at(state.zone ? state.zone : pattern->zone, TIMELINE_WALL,
                                 wall_time_seconds(*time));
    return abs(*offset) <= MAX_ZONE_OFFSET;
}
