/* Binds time zones and keywords, and checks results for overflow. */
#include "functions/datetime/rules.h"

#include "value/scan.h"

Expr *bind_step(Binder *binder, const Expr *call, const Function *overload, const ws_type *type,
                Expr **args, int count) {
    return bind_overload(binder, &(Expr){.kind = EXPR_CALL,
                                         .type = type,
                                         .position = call->position,
                                         .function = overload,
                                         .args = args,
                                         .arg_count = count,
                                         .mode = call->mode});
}

Expr *bind_exact_kind(Binder *binder, Expr *call) {
    bind_require_type(binder, call, 0, &simple_types[call->function->variant]);
    return call;
}

static Value find_zone(Call *call, const Value *args) {
    const Zone *zone = zone_find(call->cx, args[0].bytes);
    if (!zone)
        call_fail(call, "INVALID_TIMEZONE",
                  "'%.*s' is not a time zone. Use a region such as 'Europe/Paris', or an offset "
                  "such as '+05:30'.",
                  BYTES_ARG(args[0].bytes));
    return value_integer((intptr_t)zone);
}

Expr *bind_zone(Binder *binder, const Expr *call, Expr *name) {
    static const Function overload = {.name = "time_zone", .kernel = find_zone, .never_null = true};
    return BIND_STEP(binder, call, &overload, TYPE(BIGINT), name);
}

const Keyword *keyword_find(const Keyword *keywords, Bytes name) {
    for (; keywords->names; keywords++) {
        for (const char *word = keywords->names; *word; word += *word == ' ') {
            int64_t size = 0;
            while (word[size] > ' ')
                size++;
            Scan scan = scan_of(name);
            if (size == name.size && scan_text(&scan, (Bytes){(const uint8_t *)word, size}))
                return keywords;
            word += size;
        }
    }
    return nullptr;
}

Lanes emit_retyped(Ir *ir, const Expr *call, const Lanes *args) {
    return lanes_integer(ir, call->type, args[0].integer);
}

Lanes reject_always(Ir *ir, const Expr *call, Lanes result, Mask lanes, const char *error_class,
                    const char *message) {
    if (call->mode == MODE_TRY)
        return lanes_or_null(ir, result, lanes);
    ir_fail_if(ir, lanes, call->position, error_class, message);
    return result;
}

Value call_reject_always(Call *call, const char *error_class, const char *format, ...) {
    if (call->expr->mode == MODE_TRY)
        return value_null();
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&call->cx->error, WS_QUERY_ERROR, call->expr->position, error_class, format,
                   arguments);
    va_end(arguments);
    context_raise(call->cx);
}

Lanes reject_explained(Ir *ir, const Expr *call, Lanes result, Mask lanes, Kernel *explain,
                       const Lanes *args) {
    if (call->mode != MODE_ANSI || mask_is_none(lanes))
        return lanes_or_null(ir, result, lanes);
    MaskScope *rare = ir_if_any(ir, lanes, true);
    ir_call_kernel(ir, call, explain, args);
    ir_close(ir, rare);
    return result;
}

Lanes check_date_range(Ir *ir, const Expr *call, Int days) {
    return reject_always(ir, call, lanes_integer(ir, call->type, days),
                         int_outside(ir, days, INT32_MIN, INT32_MAX), "ARITHMETIC_OVERFLOW",
                         "The result is out of range. Dates run from the year -5877641 to the "
                         "year 5881580.");
}

Lanes check_timestamp_range(Ir *ir, const Expr *call, Int instant, Mask overflow) {
    return reject_always(ir, call, lanes_integer(ir, call->type, instant), overflow,
                         "DATETIME_OVERFLOW", "The result is out of range. " TIMESTAMP_RANGE);
}

Lanes check_interval_range(Ir *ir, const Expr *call, Int count, Mask overflow,
                           const char *error_class) {
    if (call->type->kind == WS_YEAR_MONTH)
        overflow = mask_or(ir, overflow, int_outside(ir, count, INT32_MIN, INT32_MAX));
    return reject_always(ir, call, lanes_integer(ir, call->type, count), overflow, error_class,
                         "The result is out of range. " INTERVAL_RANGE);
}
