/* Functions that check text or make it safe: UTF-8 validity, check digits and quoting. */
#include "functions/string/text.h"

#include <unictype.h>

static Value is_valid_utf8(Call *, const Value *args) {
    return value_integer(utf8_is_valid(args[0].bytes));
}

static Value validate_utf8(Call *call, const Value *args) {
    if (utf8_is_valid(args[0].bytes))
        return args[0];
    if (call->expr->mode == MODE_TRY)
        return value_null();
    call_fail(call, "INVALID_UTF8_STRING",
              "'%.*s' is not valid UTF-8. try_validate_utf8 gives NULL instead.",
              BYTES_ARG(utf8_repair(call->cx, args[0].bytes)));
}

static Value make_valid_utf8(Call *call, const Value *args) {
    Bytes text = args[0].bytes;
    if (utf8_is_valid(text))
        return args[0];
    Buffer out = {.cx = call->cx};
    for (int64_t offset = 0; offset < text.size;)
        utf8_add(&out, utf8_decode_by_subparts(text, &offset));
    return value_bytes(buffer_bytes(&out));
}

/* Every second digit from the right is doubled. Which those are is known only at the end. */
static Value check_luhn(Call *, const Value *args) {
    Bytes text = args[0].bytes;
    int64_t sum = 0, shifted_sum = 0;
    for (int64_t offset = 0; offset < text.size;) {
        uint32_t c = utf8_decode(text, &offset);
        int digit = c - '0' < 10 ? (int)c - '0' : c <= UINT16_MAX ? uc_decimal_value(c) : -1;
        if (digit < 0)
            return value_integer(false);
        int64_t previous_sum = sum;
        sum = shifted_sum + digit;
        shifted_sum = previous_sum + (digit < 5 ? 2 * digit : 2 * digit - 9);
    }
    return value_integer(text.size > 0 && sum % 10 == 0);
}

const Function validate_functions[] = {
    {.name = "is_valid_utf8",
     .signature = "string -> boolean",
     .kernel = is_valid_utf8,
     .never_null = true,
     .summary = "Whether a string is valid UTF-8.",
     .example = "is_valid_utf8(x'61ff')"},
    {.name = "validate_utf8",
     .signature = "string -> string",
     .kernel = validate_utf8,
     .summary = "The string if it is valid UTF-8, and otherwise an error.",
     .example = "validate_utf8('né')"},
    {.name = "try_validate_utf8",
     .alias_of = "validate_utf8",
     .is_try = true,
     .summary = "The string if it is valid UTF-8, and otherwise NULL.",
     .example = "try_validate_utf8(x'61ff')"},
    {.name = "make_valid_utf8",
     .signature = "string -> string",
     .kernel = make_valid_utf8,
     .never_null = true,
     .summary = "The string with U+FFFD for each sequence that is not valid UTF-8.",
     .example = "hex(make_valid_utf8(x'61ff'))"},
    {.name = "luhn_check",
     .signature = "string -> boolean",
     .kernel = check_luhn,
     .never_null = true,
     .summary = "Whether a string of digits ends in its Luhn check digit, as a card number does.",
     .example = "luhn_check('18')"},
    {.name = "quote",
     .signature = "string -> string",
     .expansion = "concat('\\'', replace(make_valid_utf8(:1), '\\'', '\\\\\\''), '\\'')",
     .summary = "The string in single quotes, with a backslash before each of its own.",
     .example = "quote('six o\\'clock')"},
    {},
};
