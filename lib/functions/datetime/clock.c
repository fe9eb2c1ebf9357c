/* Converts between instants and local times. Offsets come from a zone's table of spans, or from a
 * search in C for the lanes that the table does not cover. */
#include "functions/datetime/clock.h"

#include "value/zone_table.h"

constexpr int64_t MAX_SECONDS = INT64_MAX / MICROS_PER_SECOND;

Int zone_lanes(Ir *ir, const Zone *zone) {
    return int_constant(ir, (intptr_t)zone);
}

Int zone_lanes_for(Ir *ir, const ws_type *type) {
    return zone_lanes(ir, type->kind == WS_TIMESTAMP_NTZ ? &zone_utc : ir->settings->zone);
}

static const Zone *zone_at_address(int64_t address) {
    return (const Zone *)(intptr_t)address;
}

static const Zone *get_constant_zone(Int zone) {
    return int_is_constant(zone) ? zone_at_address(zone.min) : nullptr;
}

static bool is_fixed(Int zone) {
    return get_constant_zone(zone) && zone_is_fixed(get_constant_zone(zone));
}

/* Offsets */

/* A third value for a Timeline parameter, which asks for the offset at the start of a day. */
enum { AT_MIDNIGHT = -1 };

static int64_t search_zone_offset(int64_t zone, int64_t timeline, int64_t seconds) {
    seconds %= INT64_MAX / 2; /* a lane that has overflowed may hold anything */
    if (timeline == AT_MIDNIGHT)
        return zone_midnight_offset(zone_at_address(zone), seconds);
    return zone_offset_at(zone_at_address(zone), (Timeline)timeline, seconds);
}

static Int assume_offset_range(Ir *ir, Int offset) {
    return int_assume(ir, offset, -SECONDS_PER_DAY, SECONDS_PER_DAY);
}

/* The offsets, with those in the mask replaced by a search in C. */
static Int patch_offsets(Ir *ir, Int offsets, Mask mask, Int zone, int timeline, Int seconds) {
    if (mask_is_none(mask))
        return offsets;
    LLVMValueRef variable = ir_variable(ir, int_lanes(ir, offsets, ir->i32)), lane;
    MaskScope *branch = ir_if_any(ir, mask, !mask_is_all(mask));
    ir_each_lane(ir, ir_active(ir), &lane);
    LLVMValueRef found = IR_CALL(
        ir, ir->i64, search_zone_offset, IR(ExtractElement, int_lanes(ir, zone, ir->i64), lane),
        ir_i64(ir, timeline), IR(ExtractElement, int_lanes(ir, seconds, ir->i64), lane));
    ir_store(ir, IR(InsertElement, ir_read(ir, variable), IR(Trunc, found, ir->i32), lane),
             variable);
    ir_close(ir, branch);
    return assume_offset_range(ir, int_from_lanes(ir, ir_read(ir, variable)));
}

/* Reads the zone's spans; `*is_unknown` becomes the lanes that those do not cover. */
static Int gather_offsets(Ir *ir, const int64_t *spans, Int seconds, Mask *is_unknown) {
    Int since = INT_BY(subtract, seconds, SPANS_START);
    Int index = int_shift_right(ir, since, SPAN_BITS);
    Int span_offset = INT_BY(multiply, INT_BY(and, index, SPAN_COUNT - 1), sizeof *spans);
    LLVMValueRef addresses = int_lanes(ir, INT_BY(add, span_offset, (intptr_t)spans), ir->i64);
    Int span = int_from_lanes(ir, ir_gather(ir, ir->i64, addresses, mask_constant(ir, true)));
    *is_unknown =
        mask_or(ir, int_outside(ir, index, 0, SPAN_COUNT - 1), INT_IS(EQ, span, SPAN_CROWDED));

    Mask is_after = int_compare(ir, LLVMIntSGE, INT_BY(and, since, (1 << SPAN_BITS) - 1),
                                int_shift_right(ir, span, 2 * SPAN_OFFSET_BITS));
    Int bits = int_select(ir, is_after, int_shift_right(ir, span, SPAN_OFFSET_BITS), span);
    return assume_offset_range(
        ir, INT_BY(subtract, INT_BY(and, bits, SPAN_OFFSET_MASK), SECONDS_PER_DAY));
}

static Int emit_offset(Ir *ir, Int zone, Timeline timeline, Int seconds) {
    Int offsets = int_constant(ir, 0);
    Mask is_unknown = mask_constant(ir, true);
    const Zone *known = get_constant_zone(zone);
    if (known) {
        ZonePeriod period = zone_period(known, timeline, max64(seconds.min, INT64_MIN / 2));
        if (seconds.max < period.end || period.end == INT64_MAX)
            return int_constant(ir, period.offset);
        offsets = gather_offsets(ir, known->spans[timeline], seconds, &is_unknown);
    }
    return patch_offsets(ir, offsets, is_unknown, zone, (int)timeline, seconds);
}

/* Clocks */

Clock clock_at(Ir *ir, Int zone, Int instant) {
    Int seconds = INT_BY(floor_divide, instant, MICROS_PER_SECOND);
    Int offset = emit_offset(ir, zone, TIMELINE_UTC, seconds);
    seconds = int_add(ir, seconds, offset);
    return (Clock){INT_BY(floor_divide, seconds, SECONDS_PER_DAY),
                   INT_BY(floor_modulo, seconds, SECONDS_PER_DAY),
                   INT_BY(floor_modulo, instant, MICROS_PER_SECOND), offset};
}

Clock clock_at_midnight(Ir *ir, Int days) {
    Int zero = int_constant(ir, 0);
    return (Clock){days, zero, zero, zero};
}

Clock clock_from_lanes(Ir *ir, Lanes time) {
    if (time.type->kind == WS_DATE)
        return clock_at_midnight(ir, time.integer);
    return clock_at(ir, zone_lanes_for(ir, time.type), time.integer);
}

Int clock_field(Ir *ir, Clock clock, TimeField field) {
    if (field < FIELD_HOUR)
        return days_field(ir, clock.days, field);
    Int hour = INT_BY(divide, clock.second, 3600);
    switch (field) {
    case FIELD_HOUR:
        return hour;
    case FIELD_HOUR_1_TO_24:
        return INT_BY(add, INT_BY(remainder, INT_BY(add, hour, 23), 24), 1);
    case FIELD_HOUR_0_TO_11:
        return INT_BY(remainder, hour, 12);
    case FIELD_HOUR_1_TO_12:
        return INT_BY(add, INT_BY(remainder, INT_BY(add, hour, 11), 12), 1);
    case FIELD_HALF_DAY:
        return INT_BY(divide, hour, 12);
    case FIELD_MINUTE:
        return INT_BY(remainder, INT_BY(divide, clock.second, 60), 60);
    case FIELD_SECOND:
        return INT_BY(remainder, clock.second, 60);
    case FIELD_MICROS_OF_MINUTE:
        return int_add(ir, INT_BY(multiply, INT_BY(remainder, clock.second, 60), MICROS_PER_SECOND),
                       clock.micros);
    case FIELD_MICROS:
        return clock.micros;
    default:
        return clock.offset;
    }
}

Int clock_seconds(Ir *ir, Clock clock) {
    return int_add(ir, INT_BY(multiply, clock.days, SECONDS_PER_DAY), clock.second);
}

static Int emit_instant(Ir *ir, Int seconds, Int micros, Mask *overflow) {
    Int instant = int_add(ir, INT_BY(multiply, seconds, MICROS_PER_SECOND), micros);
    if (int_within(seconds, -MAX_SECONDS, MAX_SECONDS - 1))
        return instant;
    /* Only a part of the first second and of the last one fits; the rest changes sign. */
    Mask is_out_of_range = int_outside(ir, seconds, -MAX_SECONDS - 1, MAX_SECONDS);
    Mask has_wrapped = INT_IS(SLT, int_xor(ir, instant, seconds), 0);
    *overflow = mask_or(ir, *overflow, mask_or(ir, is_out_of_range, has_wrapped));
    return instant;
}

Int clock_instant(Ir *ir, Int zone, Clock clock, Mask *overflow) {
    Int seconds = clock_seconds(ir, clock);
    Int offset = emit_offset(ir, zone, TIMELINE_WALL, seconds);
    return emit_instant(ir, int_subtract(ir, seconds, offset), clock.micros, overflow);
}

Int clock_instant_near(Ir *ir, Int zone, Clock clock, Mask *overflow) {
    if (is_fixed(zone))
        return clock_instant(ir, zone, clock, overflow);
    Int seconds = clock_seconds(ir, clock);
    Int actual = emit_offset(ir, zone, TIMELINE_UTC, int_subtract(ir, seconds, clock.offset));
    Int offset = int_select(ir, int_compare(ir, LLVMIntEQ, actual, clock.offset), clock.offset,
                            emit_offset(ir, zone, TIMELINE_WALL, seconds));
    return emit_instant(ir, int_subtract(ir, seconds, offset), clock.micros, overflow);
}

/* Instants */

Int instant_rezone(Ir *ir, Int instant, Int from, Int to, Mask *overflow) {
    Int seconds = INT_BY(floor_divide, instant, MICROS_PER_SECOND);
    Int ahead = emit_offset(ir, from, TIMELINE_UTC, seconds);
    Int behind = emit_offset(ir, to, TIMELINE_WALL, int_add(ir, seconds, ahead));
    Int shift = INT_BY(multiply, int_subtract(ir, ahead, behind), MICROS_PER_SECOND);
    return int_add_checked(ir, instant, shift, overflow);
}

Int instant_starting_day(Ir *ir, Int zone, Int days, Mask *overflow) {
    Int midnight = INT_BY(multiply, days, SECONDS_PER_DAY);
    Int offset = emit_offset(ir, zone, TIMELINE_WALL, midnight);
    Int actual = emit_offset(ir, zone, TIMELINE_UTC, int_subtract(ir, midnight, offset));
    Mask was_skipped = int_compare(ir, LLVMIntNE, actual, offset);
    offset = patch_offsets(ir, offset, was_skipped, zone, AT_MIDNIGHT, midnight);
    return emit_instant(ir, int_subtract(ir, midnight, offset), int_constant(ir, 0), overflow);
}

Int instant_plus_months(Ir *ir, Int zone, Int instant, Int months, Mask *overflow) {
    if (int_within(months, 0, 0))
        return instant;
    Clock clock = clock_at(ir, zone, instant);
    clock.days = days_plus_months(ir, clock.days, months);
    return clock_instant_near(ir, zone, clock, overflow);
}

Int instant_plus_days(Ir *ir, Int zone, Int instant, Int days, Mask *overflow) {
    if (int_within(days, 0, 0))
        return instant;
    if (is_fixed(zone) && int_within(days, INT64_MIN / MICROS_PER_DAY, INT64_MAX / MICROS_PER_DAY))
        return int_add_checked(ir, instant, INT_BY(multiply, days, MICROS_PER_DAY), overflow);
    Clock clock = clock_at(ir, zone, instant);
    clock.days = int_add(ir, clock.days, days);
    return clock_instant_near(ir, zone, clock, overflow);
}

Int instant_plus_day_time(Ir *ir, Int zone, Int instant, Int micros, Mask *overflow) {
    if (!is_fixed(zone)) {
        Int days = INT_BY(divide, micros, MICROS_PER_DAY);
        instant = instant_plus_days(ir, zone, instant, days, overflow);
        micros = INT_BY(remainder, micros, MICROS_PER_DAY);
    }
    return int_add_checked(ir, instant, micros, overflow);
}
