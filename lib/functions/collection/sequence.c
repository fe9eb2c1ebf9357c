/* sequence(), as an array and as the integers of a loop. */
#include "base/buffer.h"
#include "functions/collection/collection.h"
#include "value/time_types.h"
#include "value/zone.h"

enum { CANCEL_CHECK_INTERVAL = 1 << 16 };

/* How many of start, start + step, ... do not pass `stop`. */
static inline int64_t count_steps(Call *call, int64_t start, int64_t stop, int64_t step) {
    if (start == stop)
        return 1;
    if (step == 0 || (step > 0) != (start < stop))
        call_fail(call, "INVALID_PARAMETER_VALUE.STEP",
                  "A sequence cannot get from %lld to %lld in steps of %lld.", (long long)start,
                  (long long)stop, (long long)step);
    uint64_t distance = (uint64_t)max64(start, stop) - (uint64_t)min64(start, stop);
    uint64_t stride = step > 0 ? (uint64_t)step : -(uint64_t)step;
    uint64_t steps = stride > 1 ? distance / stride : distance;
    if (steps >= MAX_ARRAY_LENGTH)
        call_fail(call, "COLLECTION_SIZE_LIMIT_EXCEEDED.PARAMETER",
                  "This sequence takes %llu steps, and an array holds at most %d elements.",
                  (unsigned long long)steps, MAX_ARRAY_LENGTH);
    return (int64_t)steps + 1;
}

static Value build_arithmetic_sequence(Call *call, int64_t start, int64_t stop, int64_t step) {
    const ws_type *type = element_type(call->expr);
    int64_t count = count_steps(call, start, stop, step);
    int slot_size = type_slot_size(type);
    if (is_dense_length(count))
        return dense_array_fill(call->cx, count, slot_size, (uint64_t)start, (uint64_t)step);
    ArrayBuilder builder = array_builder_start(call->cx, type, count, 0);
    uint64_t number = (uint64_t)start;
    for (int64_t i = 0; i < count; context_check_cancelled(call->cx))
        for (int64_t end = min64(i + CANCEL_CHECK_INTERVAL, count); i < end;
             i++, number += (uint64_t)step)
            array_builder_set_slot(&builder, slot_size, i, number);
    return array_builder_finish(&builder);
}

static int64_t get_default_step(const Value *args) {
    return args[0].integer <= args[1].integer ? 1 : -1;
}

/* Integers */

static Value build_integer_sequence(Call *call, const Value *args) {
    int64_t step = call->expr->arg_count > 2 ? args[2].integer : get_default_step(args);
    return build_arithmetic_sequence(call, args[0].integer, args[1].integer, step);
}

/* With a step of 32 bits, a distance that overflows also exceeds MAX_ARRAY_LENGTH steps. */
static bool is_32_bit_step(Int step) {
    return int_within(step, INT32_MIN, INT32_MAX);
}

/* The count of a sequence whose arguments are not NULL. */
static Int emit_count(Ir *ir, const Expr *call, const Lanes *args, Int step) {
    Mask is_invalid = mask_constant(ir, false);
    Int distance = int_subtract_checked(ir, args[1].integer, args[0].integer, &is_invalid);
    Mask has_distance = INT_IS(NE, distance, 0);
    Int steps = int_abs(ir, distance);
    if (call->arg_count > 2) {
        Mask has_right_sign =
            mask_or(ir, mask_and(ir, INT_IS(SGT, distance, 0), INT_IS(SGT, step, 0)),
                    mask_and(ir, INT_IS(SLT, distance, 0), INT_IS(SLT, step, 0)));
        is_invalid = mask_or(ir, is_invalid, mask_and_not(ir, has_distance, has_right_sign));
        steps = int_divide(ir, steps, INT_BY(max, int_abs(ir, step), 1));
    }
    is_invalid = mask_or(ir, is_invalid, int_outside(ir, steps, 0, MAX_ARRAY_LENGTH - 1));
    if (!mask_is_none(is_invalid)) {
        MaskScope *failing = ir_if_any(ir, is_invalid, true);
        emit_step(ir, call, call->type, build_integer_sequence, args, call->arg_count);
        ir_close(ir, failing);
    }
    if (mask_is_all(is_invalid))
        return int_constant(ir, 0);
    return INT_BY(add, int_assume(ir, steps, 0, MAX_ARRAY_LENGTH - 1), 1);
}

Elements emit_elements(Ir *ir, const Expr *collection) {
    if (collection->kind != EXPR_CALL || collection->function->kernel != build_integer_sequence)
        return elements_from_collection(ir, ir_emit(ir, collection));

    Lanes args[3] = {};
    Mask nulls = mask_constant(ir, false);
    for (int i = 0; i < collection->arg_count; i++) {
        args[i] = ir_emit_where(ir, collection->args[i], mask_not(ir, nulls));
        nulls = mask_or(ir, nulls, args[i].nulls);
        args[i].nulls = mask_constant(ir, false);
    }
    MaskScope *present = ir_restrict_mask(ir, mask_not(ir, nulls));
    Mask is_ascending = int_compare(ir, LLVMIntSLE, args[0].integer, args[1].integer);
    Int step = collection->arg_count > 2
                   ? args[2].integer
                   : int_select(ir, is_ascending, int_constant(ir, 1), int_constant(ir, -1));
    Elements elements = {.first = args[0], .last = args[1], .step = step};
    if (is_32_bit_step(step))
        elements.count = emit_count(ir, collection, args, step);
    else
        elements = elements_from_collection(
            ir, ir_call_kernel(ir, collection, build_integer_sequence, args));
    ir_close(ir, present);
    elements.nulls = nulls;
    return elements;
}

/* Dates and timestamps */

typedef struct TimeStep {
    int64_t months, days, micros;
} TimeStep;

static TimeStep get_time_step(const Call *call, const Value *args) {
    if (call->expr->arg_count < 3)
        return (TimeStep){.days = get_default_step(args)};
    Value step = args[2];
    switch (call_arg_type(call, 2)->kind) {
    case WS_YEAR_MONTH:
        return (TimeStep){.months = step.integer};
    case WS_DAY_TIME:
        return (TimeStep){0, step.integer / MICROS_PER_DAY, step.integer % MICROS_PER_DAY};
    default:
        return (TimeStep){step.interval.months, step.interval.days, step.interval.microseconds};
    }
}

static void check_in_range(Call *call, bool is_in_range) {
    if (!is_in_range)
        call_fail(call, "DATETIME_OVERFLOW", "This sequence runs past the range of timestamps.");
}

/* Element `n` is computed from the start, not from the previous element, so that a short month does
 * not change the day of later ones. */
static int64_t compute_element(Call *call, const Zone *zone, int64_t start, TimeStep step,
                               int64_t n) {
    int64_t micros = 0, instant = 0;
    check_in_range(
        call, !ckd_mul(&micros, step.micros, n) &&
                  zone_add_interval(zone, start, step.months * n, step.days * n, micros, &instant));
    return instant;
}

static Value build_calendar_sequence(Call *call, int64_t start, int64_t stop, TimeStep step) {
    const ws_type *type = element_type(call->expr);
    const Zone *zone = type->kind == WS_TIMESTAMP_NTZ ? &zone_utc : call->settings->zone;
    if (type->kind == WS_DATE)
        check_in_range(call, zone_start_of_day(zone, start, &start) &&
                                 zone_start_of_day(zone, stop, &stop));

    /* The shortest that a step can be determines its direction, and bounds the count. */
    Int128 shortest = (Int128)(step.months * 28 + step.days) * MICROS_PER_DAY + step.micros;
    check_in_range(call, shortest == (int64_t)shortest);
    int64_t estimate = count_steps(call, start, stop, (int64_t)shortest);
    context_check_size(call->cx, estimate * type_slot_size(type));

    Buffer slots = {.cx = call->cx};
    int64_t count = 0, instant = start;
    while (shortest > 0 ? instant <= stop : instant >= (Int128)stop - 1) {
        int64_t word = type->kind == WS_DATE ? zone_wall_time(zone, instant).days : instant;
        buffer_add(&slots, (Bytes){(const uint8_t *)&word, type_slot_size(type)});
        instant = compute_element(call, zone, start, step, ++count);
        context_check_cancelled(call->cx);
        /* A step whose months and days have opposite signs may never reach `stop`. */
        if (count > 2 * estimate + 2)
            call_fail(call, "INVALID_PARAMETER_VALUE.STEP",
                      "The step of this sequence does not lead to its end.");
    }
    ArrayBuilder builder = array_builder_start(call->cx, type, count, 0);
    memcpy(builder.slots, buffer_bytes(&slots).data, (size_t)slots.size);
    return array_builder_finish(&builder);
}

static Value build_time_sequence(Call *call, const Value *args) {
    int64_t start = args[0].integer, stop = args[1].integer;
    TimeStep step = get_time_step(call, args);
    bool is_date = call_arg_type(call, 0)->kind == WS_DATE;
    if (step.months == 0 && step.days == 0) {
        if (is_date)
            call_fail(call, "INVALID_PARAMETER_VALUE.STEP",
                      "A sequence of dates needs a step of a day or more.");
        return build_arithmetic_sequence(call, start, stop, step.micros);
    }
    if (is_date && step.months == 0 && step.micros == 0)
        return build_arithmetic_sequence(call, start, stop, step.days);
    return build_calendar_sequence(call, start, stop, step);
}

/* Binding */

/* Returns the type of the elements. */
static const ws_type *unify_bounds(Binder *binder, Expr *call) {
    bool has_interval = call->arg_count > 2 && type_is_interval(call->args[2]->type);
    const ws_type *type = bind_unify(binder, call, call->args, call->arg_count - has_interval);
    bool is_time = type_is_datetime(type);
    if (is_time ? call->arg_count > 2 && !has_interval : !type_is_integral(type) || has_interval)
        bind_fail(binder, call, "DATATYPE_MISMATCH.SEQUENCE_WRONG_INPUT_TYPES",
                  "A sequence runs over integers by an integer, or over dates or timestamps by an "
                  "interval.");
    call->type = type_array(bind_context(binder), type);
    return type;
}

static Expr *bind_sequence(Binder *binder, Expr *call) {
    static const Function time_overload = {
        .name = "sequence", .kernel = build_time_sequence, .never_null = true};
    if (!type_is_integral(unify_bounds(binder, call)))
        call->function = &time_overload;
    return call;
}

const Function sequence_functions[] = {
    {.name = "sequence",
     .signature = "any, any, any? -> ?",
     .bind = bind_sequence,
     .kernel = build_integer_sequence,
     .never_null = true,
     .summary = "The integers, dates or timestamps from a start to an end, both included, by a "
                "step that is 1 or a day unless given.",
     .example = "sequence(DATE '2024-01-31', DATE '2024-04-01', INTERVAL 1 MONTH)"},
    {},
};
