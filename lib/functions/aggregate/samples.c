/* Converts samples, and checks the arguments of percentiles and histograms. */
#include "functions/aggregate/samples.h"

#include "row/nested.h"
#include "value/decimal.h"
#include "value/time_types.h"
#include "value/word_sort.h"

Value sample_to_value(const ws_type *type, double sample) {
    if (type_is_real(type))
        return value_real(type->kind == WS_FLOAT ? (float)sample : sample);
    if (type->kind != WS_DECIMAL)
        return value_integer(sample >= 0x1p63    ? INT64_MAX
                             : sample <= -0x1p63 ? INT64_MIN
                                                 : (int64_t)sample);
    Int128 unscaled;
    return decimal_rescale(decimal_from_double(sample), type, ROUND_HALF_UP, &unscaled)
               ? value_decimal(unscaled)
               : value_null();
}

void samples_append_in_order(const Accumulation *self, void *state, const Value *args) {
    *word_log_append(self->cx, state, self->morsel, 1) =
        sample_encode(self->call->args[0]->type, args[0]);
}

LogScan samples_scan(const Accumulation *self, const WordLog *log) {
    LogScan scan = log_scan_open(self->cx, log);
    if (!self->call->is_distinct)
        return scan;
    int64_t count = word_log_count(log);
    context_check_size(self->cx, count);
    WordLog sorted = {};
    uint64_t *keys = word_log_append(self->cx, &sorted, 0, (int)count);
    log_scan_read(&scan, keys, count);
    words_sort(keys, keys + count);
    return log_scan_open(self->cx, &sorted);
}

const ws_type *bind_sample(Binder *binder, Expr *call, bool takes_times) {
    const ws_type *type = call->args[0]->type;
    if (type_is_ansi_interval(type) || (takes_times && type_is_datetime(type)))
        return type;
    bind_argument_as(binder, call, 0, TYPE(DOUBLE));
    return type_is_numeric(type) ? type : TYPE(DOUBLE);
}

static Percentages unpack_percentages(Context *cx, const Expr *literal) {
    if (literal->type->kind != WS_ARRAY)
        return (Percentages){&literal->literal, 1};
    Bytes array = literal->literal.bytes;
    return (Percentages){array_unpack(cx, array, TYPE(DOUBLE)), (int)array_length(array)};
}

void bind_percentages(Binder *binder, Expr *call, const ws_type *result) {
    Context *cx = bind_context(binder);
    bool is_array = call->args[1]->type->kind == WS_ARRAY;
    const ws_type *type = is_array ? type_array(cx, TYPE(DOUBLE)) : TYPE(DOUBLE);
    bind_argument_as(binder, call, 1, type);
    Value constant = bind_constant(binder, call, call->args[1]);
    if (constant.is_null)
        bind_fail(binder, call, "DATATYPE_MISMATCH.UNEXPECTED_NULL",
                  "The percentage of %s must not be NULL.", call->function->name);
    call->args[1] = bind_literal(binder, type, constant);
    Percentages percentages = unpack_percentages(cx, call->args[1]);
    for (int i = 0; i < percentages.count; i++) {
        Value percentage = percentages.items[i];
        if (percentage.is_null)
            bind_wrong_type(binder, call, 1, "an array without NULLs");
        if (!(percentage.real >= 0 && percentage.real <= 1))
            bind_fail(binder, call, "DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE",
                      "The percentage of %s must be from 0 to 1, but it is %g.",
                      call->function->name, percentage.real);
    }
    call->type = is_array ? type_array(cx, result) : result;
}

void bind_require_count(Binder *binder, const Expr *call, int index, int min) {
    Value count = call->args[index]->literal;
    if (count.is_null || count.integer < min || count.integer > INT32_MAX)
        bind_fail(binder, call,
                  count.is_null ? "DATATYPE_MISMATCH.UNEXPECTED_NULL"
                                : "DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE",
                  "Argument %d of %s must be from %d to %d.", index + 1, call->function->name, min,
                  INT32_MAX);
}

Percentages percentages_get(const Accumulation *self) {
    return unpack_percentages(self->cx, self->call->args[1]);
}

Value percentages_build_result(const Accumulation *self, const double *samples, int count) {
    const ws_type *type = self->call->type;
    if (type->kind != WS_ARRAY)
        return sample_to_value(type, samples[0]);
    const ws_type *element = type_child(type, 0);
    Value *values = NEW_ARRAY(self->cx, Value, count);
    for (int i = 0; i < count; i++)
        values[i] = sample_to_value(element, samples[i]);
    return value_bytes(array_build(self->cx, element, values, count));
}
