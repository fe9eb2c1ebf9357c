/* format_string. A constant format of strings and plain integers is put together in lanes. */
#include "functions/string/formatter.h"
#include "functions/string/hex.h"
#include "functions/string/pad.h"
#include "ir/values/digits.h"

enum { MAX_WIDTH_IN_LANES = 64, MAX_SPECIFIERS_IN_LANES = 32 };

static void *prepare_format(Context *cx, const Call *call, Bytes text) {
    FormatString format = format_string_parse(cx, text);
    if (format.problem)
        context_fail(cx, call->expr->position, "INVALID_FORMAT.UNEXPECTED_TOKEN",
                     "In the format '%.*s', '%.*s' %s.", BYTES_ARG(text),
                     BYTES_ARG(format.specifiers.items[format.specifiers.count - 1].text),
                     format.problem);
    return context_copy(cx, &format, sizeof format);
}

static Value format_string(Call *call, const Value *args) {
    if (args[0].is_null)
        return value_null();
    const FormatString *format = call_prepared(call, args, 0, prepare_format);
    Buffer out = {.cx = call->cx};
    for (int i = 0; i < format->specifiers.count; i++) {
        const Specifier *specifier = &format->specifiers.items[i];
        if (specifier->argument >= call->expr->arg_count - 1)
            call_fail(call, "INVALID_FORMAT.MISMATCH_INPUT",
                      "There is no argument for '%.*s' in the format.", BYTES_ARG(specifier->text));
        int index = (int)specifier->argument + 1;
        const ws_type *type = call_arg_type(call, index);
        FormatOutcome outcome = format_value(&out, specifier, type, args[index]);
        if (outcome == FORMAT_MISMATCH)
            call_fail(call, "INVALID_FORMAT.MISMATCH_INPUT",
                      "'%.*s' cannot format this %s. Cast it to an integer for %%d or %%x, or to a "
                      "double for %%f.",
                      BYTES_ARG(specifier->text), type_name(call->cx, type));
        if (outcome == FORMAT_UNSUPPORTED)
            call_fail(call, "UNSUPPORTED_FEATURE.FORMAT_SPECIFIER",
                      "'%.*s' is not supported for %s. Make the text with CAST or date_format, and "
                      "use %%s.",
                      BYTES_ARG(specifier->text), type_name(call->cx, type));
    }
    return value_bytes(buffer_bytes(&out));
}

static bool suits_lanes(const Specifier *specifier, const Expr *call, const Lanes *args) {
    if (specifier->argument == NO_ARGUMENT)
        return specifier->width == 0;
    if (specifier->argument >= call->arg_count - 1 || specifier->precision != NO_PRECISION ||
        specifier->width > MAX_WIDTH_IN_LANES ||
        specifier->flags & ~(unsigned)(FLAG_LEFT | FLAG_ZEROS))
        return false;
    const Lanes *value = &args[specifier->argument + 1];
    if (specifier->conversion == 'x')
        return formats_as_integer(value->type);
    if (specifier->is_upper || (specifier->conversion != 'd' && specifier->conversion != 's'))
        return false;
    /* Other strings may be invalid UTF-8, which Java would repair. */
    return formats_as_integer(value->type) ||
           (specifier->conversion == 's' && value->type->kind == WS_STRING && value->is_ascii);
}

static Lanes emit_zero_filled(Ir *ir, Int number, int64_t width) {
    if (number.min >= 0 && width <= MAX_INTEGER_DIGITS)
        return digits_unsigned(ir, number, (int)width);
    Mask is_negative = INT_IS(SLT, number, 0);
    Int digit_count = int_subtract(ir, int_constant(ir, width), int_from_mask(ir, is_negative));
    Fragments fragments = fragments_start(ir);
    fragments_add_text(&fragments, bytes_of("-"), is_negative);
    fragments_add(&fragments,
                  text_widen(ir, digits_unsigned(ir, int_abs(ir, number), 1), digit_count,
                             bytes_of("0"), PAD_LEFT),
                  mask_constant(ir, true));
    return fragments_finish(&fragments);
}

/* A negative number is written in as many bits as its type has. */
static Lanes emit_hexadecimal(Ir *ir, const Specifier *specifier, Lanes value) {
    int bits = 8 * type_slot_size(value.type);
    Int number = value.integer;
    if (bits < 64 && number.min < 0)
        number = INT_BY(and, number, (INT64_C(1) << bits) - 1);
    int64_t width = specifier->flags & FLAG_ZEROS ? specifier->width : 1;
    Lanes digits = hex_digits(ir, number, (int)min64(width, MAX_HEX_DIGITS),
                              specifier->is_upper ? HEX_UPPER : HEX_LOWER);
    return text_widen(ir, digits, int_constant(ir, width), bytes_of("0"), PAD_LEFT);
}

static Lanes emit_converted(Ir *ir, const Specifier *specifier, Lanes value) {
    if (value.type->kind == WS_STRING)
        return value;
    if (specifier->conversion == 'x')
        return emit_hexadecimal(ir, specifier, value);
    return specifier->flags & FLAG_ZEROS ? emit_zero_filled(ir, value.integer, specifier->width)
                                         : digits_signed(ir, value.integer);
}

static Lanes emit_specifier(Ir *ir, const Specifier *specifier, Lanes value) {
    Lanes text = text_constant(ir, TYPE(STRING), bytes_of(specifier->is_upper ? "NULL" : "null"));
    if (mask_is_none(value.nulls)) {
        text = emit_converted(ir, specifier, value);
    } else if (!mask_is_all(value.nulls)) {
        MaskScope *present = ir_restrict_mask(ir, mask_not(ir, value.nulls));
        Lanes converted = lanes_materialize(ir, emit_converted(ir, specifier, value));
        ir_close(ir, present);
        converted.nulls = mask_constant(ir, false);
        text = lanes_select(ir, value.nulls, text, converted);
    }
    return text_widen(ir, text, int_constant(ir, specifier->width), bytes_of(" "),
                      specifier->flags & FLAG_LEFT ? PAD_RIGHT : PAD_LEFT);
}

static Lanes emit_format_string(Ir *ir, const Expr *call, const Lanes *args) {
    Bytes constant;
    if (!text_as_constant(ir, args[0], &constant))
        return emit_kernel(ir, call, args);
    FormatString format = format_string_parse(ir->cx, constant);
    bool is_in_lanes = !format.problem && format.specifiers.count <= MAX_SPECIFIERS_IN_LANES;
    for (int i = 0; i < format.specifiers.count && is_in_lanes; i++)
        is_in_lanes = suits_lanes(&format.specifiers.items[i], call, args);
    if (!is_in_lanes)
        return emit_kernel(ir, call, args);
    Fragments fragments = fragments_start(ir);
    for (int i = 0; i < format.specifiers.count; i++) {
        const Specifier *specifier = &format.specifiers.items[i];
        if (specifier->argument == NO_ARGUMENT)
            fragments_add_text(&fragments, specifier->text, mask_constant(ir, true));
        else
            text_add(&fragments, emit_specifier(ir, specifier, args[specifier->argument + 1]),
                     mask_constant(ir, true));
    }
    return fragments_finish(&fragments);
}

static Expr *bind_format_string(Binder *binder, Expr *call) {
    const Expr *format = call->args[0];
    if (format->kind == EXPR_LITERAL && !format->literal.is_null &&
        utf8_find(format->literal.bytes, bytes_of("%0$"), 0) >= 0)
        bind_fail(binder, call, "INVALID_PARAMETER_VALUE.ZERO_INDEX",
                  "A format counts its arguments from %%1$, and has no %%0$.");
    return call;
}

const Function format_string_functions[] = {
    {.name = "format_string",
     .signature = "string, any... -> string",
     .bind = bind_format_string,
     .emit = emit_format_string,
     .kernel = format_string,
     .nulls = NULLS_PASSED,
     .takes_unmaterialized = true,
     .summary = "Fills in a printf-style format as Java's String.format does, except for the %t "
                "conversions.",
     .example = "format_string('%s-%04d', 'INV', 42)"},
    {.name = "printf", .alias_of = "format_string"},
    {},
};
