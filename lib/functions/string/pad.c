/* Padding and repeating. Where the filler is constant and its length bounded, a result is a slice
 * of one long run of it, and nothing is copied. */
#include "functions/string/pad.h"

#include "ir/values/digits.h"

enum { MAX_CONSTANT_RUN = 1024 };

/* Repeats the pattern, which is not empty, over `size` bytes. Returns their end. */
static uint8_t *fill_with_pattern(uint8_t *out, int64_t size, Bytes pattern) {
    int64_t done = min64(pattern.size, size);
    text_put(out, bytes_slice(pattern, 0, done));
    for (; done < size; done *= 2)
        text_put(out + done, (Bytes){out, min64(done, size - done)});
    return out + size;
}

static Bytes repeat_bytes(Context *cx, Bytes pattern, int64_t size) {
    uint8_t *out = text_alloc(cx, size);
    fill_with_pattern(out, size, pattern);
    return (Bytes){out, size};
}

static Lanes emit_run(Ir *ir, const ws_type *type, Bytes pattern, Int size) {
    Lanes run = text_constant(ir, type, repeat_bytes(ir->cx, pattern, size.max));
    return int_is_constant(size) ? run : text_slice(ir, run, int_constant(ir, 0), size);
}

static Value repeat(Call *call, const Value *args) {
    return value_bytes(
        repeat_bytes(call->cx, args[0].bytes, args[0].bytes.size * max64(args[1].integer, 0)));
}

static Lanes emit_repeat(Ir *ir, const Expr *call, const Lanes *args) {
    Bytes pattern;
    Int size = int_multiply(ir, args[0].size, INT_BY(max, args[1].integer, 0));
    if (size.max <= MAX_CONSTANT_RUN && text_as_constant(ir, args[0], &pattern))
        return emit_run(ir, call->type, pattern, size);
    Lanes result = emit_text_kernel(ir, call, args);
    result.is_padded = true;
    return text_assume_size(ir, result, 0, size.max);
}

static Value pad(Call *call, const Value *args) {
    const ws_type *type = call->expr->type;
    Bytes text = args[0].bytes, filler = args[2].bytes;
    int64_t length = args[1].integer;
    if (length < 0 && type->kind == WS_BINARY)
        call_fail(call, "INVALID_PARAMETER_VALUE.LENGTH",
                  "A binary value cannot be padded to the negative length %d.", (int)length);
    int64_t missing = length - text_length(type, text);
    if (missing <= 0 || filler.size == 0)
        return value_bytes(bytes_slice(text, 0, text_skip(type, text, 0, length)));
    int64_t period = text_length(type, filler);
    int64_t added = missing / period * filler.size + text_skip(type, filler, 0, missing % period);
    uint8_t *out = text_alloc(call->cx, text.size + added);
    if (call->expr->option == PAD_LEFT)
        text_put(fill_with_pattern(out, added, filler), text);
    else
        fill_with_pattern(text_put(out, text), added, filler);
    return value_bytes((Bytes){out, text.size + added});
}

Lanes text_widen(Ir *ir, Lanes text, Int width, Bytes filler, PadSide side) {
    if (width.max <= text.size.min)
        return text;
    Int missing = INT_BY(max, int_subtract(ir, width, text.size), 0);
    Lanes run = emit_run(ir, text.type, filler, missing);
    Fragments fragments = fragments_start(ir);
    text_add(&fragments, side == PAD_LEFT ? run : text, mask_constant(ir, true));
    text_add(&fragments, side == PAD_LEFT ? text : run, mask_constant(ir, true));
    Lanes result = text_finish(&fragments, text.type);
    result.size = int_max(ir, width, text.size);
    return result;
}

/* Pads or cuts to exactly `length` bytes. */
static Lanes emit_fitted(Ir *ir, Lanes text, Int length, Bytes filler, PadSide side) {
    if (text.size.max > length.min)
        text = text_slice(ir, lanes_materialize(ir, text), int_constant(ir, 0),
                          int_min(ir, text.size, length));
    Lanes result = text_widen(ir, text, length, filler, side);
    result.size = length;
    return result;
}

static Lanes emit_pad(Ir *ir, const Expr *call, const Lanes *args) {
    Bytes filler;
    Int length = args[1].integer;
    bool may_fail = call->type->kind == WS_BINARY && length.min < 0;
    if (text_counts_bytes(args[0]) && text_counts_bytes(args[2]) && !may_fail &&
        length.max <= MAX_CONSTANT_RUN && text_as_constant(ir, args[2], &filler) && filler.size > 0)
        return emit_fitted(ir, args[0], INT_BY(max, length, 0), filler, (PadSide)call->option);
    return emit_text_kernel(ir, call, args);
}

static Lanes emit_zero_pad(Ir *ir, const Expr *call, const Lanes *args) {
    Int number = args[0].integer;
    Lanes digits = number.min >= 0 ? digits_unsigned(ir, number, (int)call->option)
                                   : digits_signed(ir, number);
    return emit_fitted(ir, digits, int_constant(ir, call->option), bytes_of("0"), PAD_LEFT);
}

/* lpad(integer, n, '0'), with n as its option. digits_unsigned writes the zeros at no extra
 * cost. */
static const Function zero_pad = {.name = "zero_pad", .emit = emit_zero_pad};

static bool is_known(const Expr *expr) {
    return expr->kind == EXPR_LITERAL && !expr->literal.is_null;
}

static bool pads_integer_with_zeros(const Expr *call) {
    const Expr *text = call->args[0], *length = call->args[1], *filler = call->args[2];
    return call->option == PAD_LEFT && call->type->kind == WS_STRING && text->kind == EXPR_CALL &&
           strcmp(text->function->name, "cast") == 0 && type_is_integral(text->args[0]->type) &&
           is_known(length) && length->literal.integer > 0 &&
           length->literal.integer <= MAX_INTEGER_DIGITS && is_known(filler) &&
           bytes_equal(filler->literal.bytes, bytes_of("0"));
}

static Expr *bind_pad(Binder *binder, Expr *call) {
    call->type = bind_text_arguments(binder, call, 0, 2);
    call->option = call->function->variant;
    if (call->arg_count == 2) {
        Bytes filler = {(const uint8_t *)(call->type->kind == WS_BINARY ? "\0" : " "), 1};
        return BIND_CALL(binder, call->function->name, call->args[0], call->args[1],
                         bind_literal(binder, call->type, value_bytes(filler)));
    }
    if (pads_integer_with_zeros(call)) {
        call->function = &zero_pad;
        call->option = call->args[1]->literal.integer;
        call->args[0] = call->args[0]->args[0];
        call->arg_count = 1;
    }
    return call;
}

const Function pad_functions[] = {
    {.name = "lpad",
     .signature = "any, int, any? -> ?",
     .bind = bind_pad,
     .emit = emit_pad,
     .speculation = SPECULATE_ASCII,
     .kernel = pad,
     .variant = PAD_LEFT,
     .never_null = true,
     .takes_unmaterialized = true,
     .summary = "Brings a string or binary value to a length by filling on the left (with spaces "
                "or zero bytes by default), or by cutting its end.",
     .example = "lpad('42', 5, '0')"},
    {.name = "rpad",
     .signature = "any, int, any? -> ?",
     .bind = bind_pad,
     .emit = emit_pad,
     .speculation = SPECULATE_ASCII,
     .kernel = pad,
     .variant = PAD_RIGHT,
     .never_null = true,
     .takes_unmaterialized = true,
     .summary = "As lpad, but fills on the right.",
     .example = "rpad('Total', 10, '.')"},
    {.name = "repeat",
     .signature = "string, int -> string",
     .emit = emit_repeat,
     .kernel = repeat,
     .never_null = true,
     .summary = "A string so many times over.",
     .example = "repeat('-=', 3)"},
    {.name = "space",
     .signature = "int -> string",
     .expansion = "repeat(' ', :1)",
     .summary = "So many spaces.",
     .example = "concat('[', space(3), ']')"},
    {},
};
