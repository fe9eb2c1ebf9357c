/* to_char, to_number and to_binary: conversions that a format argument directs. */
#include "binder/coerce.h"
#include "functions/conversion/fields.h"
#include "functions/conversion/number_format.h"
#include "functions/conversion/tables.h"
#include "functions/decimal/types.h"
#include "functions/logic/logic.h"
#include "ir/expression/kernel.h"
#include "value/scan.h"
#include "value/time_types.h"

static void *prepare_format(Context *cx, const Call *call, Bytes text) {
    return number_format_compile(cx, call->expr->position, text);
}

/* Checks the format in the second argument. Returns NULL if that is NULL. */
static const NumberFormat *bind_number_format(Binder *binder, Expr *call) {
    bind_argument_as(binder, call, 1, TYPE(STRING));
    Value text = bind_constant(binder, call, call->args[1]);
    call->args[1] = bind_literal(binder, TYPE(STRING), text);
    return text.is_null ? nullptr
                        : number_format_compile(bind_context(binder), call->position, text.bytes);
}

/* to_number */

static Value parse_number(Call *call, const Value *args) {
    Int128 unscaled;
    if (number_format_parse(call_prepared(call, args, 1, prepare_format), args[0].bytes, &unscaled))
        return value_decimal(unscaled);
    if (call->expr->mode == MODE_TRY)
        return value_null();
    call_fail(call, "INVALID_FORMAT.MISMATCH_INPUT",
              "'%.*s' does not match the format '%.*s'. try_to_number gives NULL instead.",
              BYTES_ARG(args[0].bytes), BYTES_ARG(args[1].bytes));
}

static Expr *bind_to_number(Binder *binder, Expr *call) {
    const NumberFormat *format = bind_number_format(binder, call);
    call->type = format ? number_format_get_type(bind_context(binder), format) : TYPE(DECIMAL);
    return call;
}

/* to_char */

static Value print_number(Call *call, const Value *args) {
    Decimal number = {args[0].decimal, call_arg_type(call, 0)->scale};
    return value_bytes(
        number_format_print(call->cx, call_prepared(call, args, 1, prepare_format), number));
}

static Expr *bind_number_to_char(Binder *binder, Expr *call) {
    const ws_type *type = call->args[0]->type;
    if (!type_is_numeric(type) && type->kind != WS_STRING && type->kind != WS_VOID)
        bind_wrong_type(binder, call, 0, "a number, a date, a timestamp or a binary");
    call->args[0] =
        bind_cast(binder, call->args[0], decimal_type_implicit(bind_context(binder), type));
    bind_number_format(binder, call);
    return call;
}

static Expr *bind_binary_to_char(Binder *binder, Expr *call) {
    if (!call->args[1]->is_constant)
        bind_fail(binder, call, "NON_FOLDABLE_ARGUMENT", "The format of to_char must be constant.");
    Value format = bind_constant(binder, call, call->args[1]);
    bool is_text = !format.is_null && call->args[1]->type->kind == WS_STRING;
    if (is_text && text_is_word(format.bytes, "utf-8"))
        return BIND_SQL(binder, "decode(:1, 'utf-8')", call->args[0]);
    if (is_text && (text_is_word(format.bytes, "hex") || text_is_word(format.bytes, "base64")))
        return BIND_CALL(binder, context_string(bind_context(binder), format.bytes), call->args[0]);
    bind_fail(binder, call, "INVALID_PARAMETER_VALUE.BINARY_FORMAT",
              "The format of to_char for a binary must be 'hex', 'base64' or 'utf-8'.");
}

static Expr *bind_to_char(Binder *binder, Expr *call) {
    const ws_type *type = call->args[0]->type;
    if (type_is_datetime(type))
        return bind_call(binder, "date_format", call->args, 2);
    return type->kind == WS_BINARY ? bind_binary_to_char(binder, call)
                                   : bind_number_to_char(binder, call);
}

/* to_binary */

[[noreturn]] static void fail_conversion(Call *call, Bytes text, const char *format) {
    call_fail(call, "CONVERSION_INVALID_INPUT",
              "'%.*s' is not valid %s. try_to_binary gives NULL instead.", BYTES_ARG(text), format);
}

static Value check_hex(Call *call, const Value *args) {
    Bytes text = args[0].bytes;
    for (int64_t i = 0; i < text.size; i++)
        if (digit_value(text.data[i]) >= 16)
            fail_conversion(call, text, "hex");
    return args[0];
}

/* Padding is optional, and white space may stand anywhere before it. */
static Value check_base64(Call *call, const Value *args) {
    Scan scan = scan_of(args[0].bytes);
    int64_t digit_count = 0, padding = 0;
    do {
        for (int c; is_letter(c = scan_peek(&scan)) || is_digit(c) || c == '+' || c == '/';
             scan.at++)
            digit_count++;
    } while (scan_spaces(&scan));
    while (scan_byte(&scan, '='))
        padding++;
    if (!scan_is_done(&scan) || digit_count % 4 == 1 || (padding && padding != (-digit_count & 3)))
        fail_conversion(call, args[0].bytes, "base64");
    return args[0];
}

static Expr *bind_decoding(Binder *binder, Expr *call) {
    static const Function hex = {"check_hex", .kernel = check_hex, .never_null = true};
    static const Function base64 = {"check_base64", .kernel = check_base64, .never_null = true};
    Expr *text = call->args[0];
    Value format = call->args[1]->literal;
    if (format.is_null)
        return bind_literal(binder, TYPE(BINARY), value_null());
    if (text_is_word(format.bytes, "hex"))
        return BIND_CALL(binder, "unhex", bind_text_overload(binder, &hex, &text, 1));
    if (text_is_word(format.bytes, "base64"))
        return BIND_CALL(binder, "unbase64", bind_text_overload(binder, &base64, &text, 1));
    if (text_is_word(format.bytes, "utf-8") || text_is_word(format.bytes, "utf8"))
        return BIND_SQL(binder, "encode(:1, 'utf-8')", text);
    if (call->mode != MODE_TRY)
        bind_fail(binder, call, "DATATYPE_MISMATCH.INVALID_ARG_VALUE",
                  "The format of to_binary must be 'hex', 'base64' or 'utf-8', not '%.*s'.",
                  BYTES_ARG(format.bytes));
    return bind_literal(binder, TYPE(BINARY), value_null());
}

static Expr *bind_to_binary(Binder *binder, Expr *call) {
    Value format = call->args[1]->literal;
    if (call->mode == MODE_TRY && !format.is_null && text_is_word(format.bytes, "hex"))
        return BIND_CALL(binder, "unhex",
                         bind_null_on_error(binder, call->args[0])); /* which never fails */
    Expr *binary = bind_decoding(binder, call);
    return call->mode == MODE_TRY ? bind_null_on_error(binder, binary) : binary;
}

const Function formatted_functions[] = {
    {.name = "to_number",
     .signature = "string, string -> ?",
     .bind = bind_to_number,
     .kernel = parse_number,
     .summary = "Reads a decimal in a constant format: 9 is an optional digit, and 0 starts a run "
                "of required ones; . or D is the point, and , or G a separator; $ is itself; S is "
                "+ or -, MI is only -, and PR is angle brackets for a negative number.",
     .example = "to_number('-$1,250.5', 'S$9,999.99')"},
    {.name = "try_to_number",
     .alias_of = "to_number",
     .is_try = true,
     .summary = "As to_number, but NULL for text that does not match the format.",
     .example = "try_to_number('12', '000')"},
    {.name = "to_char",
     .signature = "any, any -> string",
     .bind = bind_to_char,
     .kernel = print_number,
     .never_null = true,
     .summary = "A number in a format of to_number, with # for digits that do not fit; a date or "
                "timestamp in a pattern of date_format; or a binary as 'hex', 'base64' or 'utf-8'.",
     .example = "to_char(-1250.5, 'S$9,999.00')"},
    {.name = "to_varchar", .alias_of = "to_char"},
    {.name = "to_binary",
     .signature = "string, const string = 'hex' -> binary",
     .bind = bind_to_binary,
     .summary = "The bytes that a string encodes as 'hex', 'base64' or 'utf-8'.",
     .example = "to_binary('dGVh', 'base64')"},
    {.name = "try_to_binary",
     .alias_of = "to_binary",
     .is_try = true,
     .summary = "As to_binary, but NULL for any error.",
     .example = "try_to_binary('tea')"},
    {},
};
