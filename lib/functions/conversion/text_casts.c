/* Casts to and from strings and binary, but for those of times and from strings to decimals. */
#include "binder/bind.h"
#include "functions/conversion/numerals.h"
#include "functions/conversion/tables.h"
#include "ir/expression/emit.h"
#include "ir/values/digits.h"
#include "value/number_text.h"
#include "value/print.h"

static Value reject_malformed(Call *call, Bytes text) {
    if (call->expr->mode != MODE_ANSI)
        return value_null();
    call_fail(call, "CAST_INVALID_INPUT",
              "'%.*s' is not a valid %s. Use try_cast to get NULL instead.", BYTES_ARG(text),
              type_name(call->cx, call->expr->type));
}

static Value to_boolean(Call *call, const Value *args) {
    bool truth;
    return boolean_from_text(args[0].bytes, &truth) ? value_integer(truth)
                                                    : reject_malformed(call, args[0].bytes);
}

static Value to_integer(Call *call, const Value *args) {
    int64_t number, max = INT64_MAX >> (64 - 8 * type_slot_size(call->expr->type));
    bool is_valid = integer_from_text(args[0].bytes, call->expr->mode == MODE_LEGACY, &number) &&
                    number >= -max - 1 && number <= max;
    return is_valid ? value_integer(number) : reject_malformed(call, args[0].bytes);
}

static Lanes emit_to_integer(Ir *ir, const Expr *call, const Lanes *args) {
    if (ir->is_unoptimized || !args[0].is_padded || args[0].constant)
        return ir_call_kernel(ir, call, to_integer, args);
    Mask is_unread;
    Int number = digits_read(ir, args[0], &is_unread);
    int64_t min, max;
    type_bounds(call->type, &min, &max);
    is_unread = mask_or(ir, is_unread, int_outside(ir, number, min, max));
    return ir_patch_with_kernel(ir, call, lanes_integer(ir, call->type, number), is_unread,
                                to_integer, args);
}

static Value to_float(Call *call, const Value *args) {
    float number;
    return float_from_text(args[0].bytes, &number) ? value_real(number)
                                                   : reject_malformed(call, args[0].bytes);
}

static Value to_double(Call *call, const Value *args) {
    double number;
    return double_from_text(args[0].bytes, &number) ? value_real(number)
                                                    : reject_malformed(call, args[0].bytes);
}

static Value print_argument(Call *call, Value value, PrintStyle style) {
    Buffer out = {.cx = call->cx};
    buffer_reserve(&out, USUAL_TEXT_SIZE);
    print_value(&out, call_arg_type(call, 0), value, style, call->settings->zone);
    return value_bytes(buffer_bytes(&out));
}

static Value to_string(Call *call, const Value *args) {
    return print_argument(call, args[0],
                          call->expr->mode == MODE_LEGACY ? PRINT_LEGACY_CAST : PRINT_CAST);
}

static Value show_cell(Call *call, const Value *args) {
    return print_argument(call, args[0], PRINT_SHOW);
}

static Lanes emit_same_bytes(Ir *, const Expr *call, const Lanes *args) {
    Lanes bytes = args[0];
    bytes.type = call->type;
    return bytes;
}

static Expr *bind_to_big_endian(Binder *binder, Expr *call) {
    if (call->mode == MODE_LEGACY)
        return call;
    bool is_ansi = call->mode == MODE_ANSI;
    bind_fail(binder, call,
              is_ansi ? "DATATYPE_MISMATCH.CAST_WITH_CONF_SUGGESTION"
                      : "DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION",
              "Only CAST with spark.sql.ansi.enabled=false turns %s into binary.",
              type_name(bind_context(binder), call->args[0]->type));
}

static Value to_big_endian(Call *call, const Value *args) {
    int size = type_slot_size(call_arg_type(call, 0));
    uint8_t *bytes = context_alloc(call->cx, (size_t)size);
    for (int i = 0; i < size; i++)
        bytes[i] = (uint8_t)(args[0].integer >> 8 * (size - 1 - i));
    return value_bytes((Bytes){bytes, size});
}

#define CAST(from_to) .name = "cast", .signature = (from_to), .never_null = true

const Function text_cast_functions[] = {
    {CAST("string -> boolean"), .kernel = to_boolean},
    {CAST("string -> integral"), .emit = emit_to_integer},
    {CAST("string -> float"), .kernel = to_float},
    {CAST("string -> double"), .kernel = to_double},
    {CAST("string -> binary"), .emit = emit_same_bytes},
    {CAST("integral -> binary"), .bind = bind_to_big_endian, .kernel = to_big_endian},
    {CAST("binary -> string"), .emit = emit_same_bytes},
    {CAST("boolean -> string"), .emit = emit_numeral, .kernel = to_string},
    {CAST("numeric -> string"), .emit = emit_numeral, .kernel = to_string},
    {CAST("array -> string"), .kernel = to_string},
    {CAST("map -> string"), .kernel = to_string},
    {CAST("struct -> string"), .kernel = to_string},
    {"#show_cell", .alias_of = "show_cell"}, /* for DataFrames */
    {.name = "show_cell",
     .signature = "any -> string",
     .kernel = show_cell,
     .nulls = NULLS_PASSED,
     .never_null = true},
    {},
};
