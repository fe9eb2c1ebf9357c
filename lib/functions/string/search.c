/* Finding one string in another, and cutting or replacing where it is found. */
#include "functions/string/alphabet.h"
#include "functions/string/text.h"

static Expr *bind_comparison(Binder *binder, Expr *call) {
    bind_text_arguments(binder, call, 0, 1);
    return call;
}

static Value contains(Call *, const Value *args) {
    return value_integer(utf8_find(args[0].bytes, args[1].bytes, 0) >= 0);
}

static Lanes emit_contains(Ir *ir, const Expr *call, const Lanes *args) {
    Bytes needle;
    if (!text_as_constant(ir, args[1], &needle) || !text_can_find(ir, args[0], needle))
        return emit_kernel(ir, call, args);
    Mask is_found;
    text_find(ir, args[0], needle, &is_found);
    return lanes_boolean(ir, is_found);
}

static Value has_affix(Call *call, const Value *args) {
    Bytes text = args[0].bytes, affix = args[1].bytes;
    int64_t start = call->expr->function->variant == TEXT_START ? 0 : text.size - affix.size;
    return value_integer(affix.size <= text.size &&
                         bytes_equal(bytes_slice(text, start, start + affix.size), affix));
}

static Lanes emit_has_affix(Ir *ir, const Expr *call, const Lanes *args) {
    Bytes affix;
    if (!text_as_constant(ir, args[1], &affix) || affix.size > MAX_AFFIX_IN_LANES)
        return emit_kernel(ir, call, args);
    return lanes_boolean(ir,
                         text_has_affix(ir, args[0], affix, (TextSides)call->function->variant));
}

/* Only a match at the start of a character counts. The empty string is always at 1. */
static int64_t find_position(Bytes text, Bytes needle, int64_t position) {
    if (position < 1 || needle.size == 0)
        return position >= 1;
    for (int64_t offset = utf8_skip(text, 0, position - 1), found;
         (found = utf8_find(text, needle, offset)) >= 0;) {
        for (; offset < found; offset = utf8_next(text, offset))
            position++;
        if (offset == found)
            return position;
    }
    return 0;
}

static Value instr(Call *, const Value *args) {
    return value_integer(find_position(args[0].bytes, args[1].bytes, 1));
}

static Value locate(Call *, const Value *args) {
    return value_integer(find_position(args[1].bytes, args[0].bytes, args[2].integer));
}

static Lanes emit_position(Ir *ir, const Expr *call, const Lanes *args) {
    bool is_locate = call->function->kernel == locate;
    Lanes text = args[is_locate];
    Bytes needle;
    if (!text.is_ascii || !text_as_constant(ir, args[!is_locate], &needle) ||
        !text_can_find(ir, text, needle))
        return emit_kernel(ir, call, args);
    Int start = is_locate ? args[2].integer : int_constant(ir, 1);
    Int skipped = int_min(ir, INT_BY(subtract, INT_BY(max, start, 1), 1), text.size);
    Mask is_found;
    Int offset = text_find(ir, text_from(ir, text, skipped), needle, &is_found);
    Int position = INT_BY(add, int_add(ir, skipped, offset), 1);
    is_found = mask_and(ir, is_found, INT_IS(SGE, start, 1));
    return lanes_integer(ir, call->type, int_select(ir, is_found, position, int_constant(ir, 0)));
}

/* A NULL start gives 0, whatever the strings are. */
static Expr *bind_locate(Binder *binder, Expr *call) {
    return BIND_SQL(binder, "if(:1 IS NULL, 0, :2)", call->args[2], bind_overload(binder, call));
}

/* The text up to the next delimiter, after which `*at` is left; past the text's end if none. */
static Bytes read_field(Bytes text, Bytes delimiter, int64_t *offset) {
    int64_t start = *offset, end = delimiter.size ? utf8_find(text, delimiter, start) : -1;
    *offset = end < 0 ? text.size + 1 : end + delimiter.size;
    return bytes_slice(text, start, end < 0 ? text.size : end);
}

static int64_t count_fields(Bytes text, Bytes delimiter) {
    int64_t count = 0;
    for (int64_t offset = 0; offset <= text.size; count++)
        read_field(text, delimiter, &offset);
    return count;
}

static Value find_in_set(Call *, const Value *args) {
    Bytes list = args[1].bytes;
    for (int64_t offset = 0, number = 1; offset <= list.size; number++)
        if (bytes_equal(read_field(list, bytes_of(","), &offset), args[0].bytes))
            return value_integer(number);
    return value_integer(0);
}

static Value split_part(Call *call, const Value *args) {
    Bytes text = utf8_repair(call->cx, args[0].bytes),
          delimiter = utf8_repair(call->cx, args[1].bytes);
    int64_t number = args[2].integer;
    if (number == 0)
        call_fail(call, "INVALID_INDEX_OF_ZERO",
                  "`split_part` has no part 0. The first is 1, and the last is -1.");
    if (number < 0)
        number += count_fields(text, delimiter) + 1;
    for (int64_t offset = 0; offset <= text.size && number > 0; number--) {
        Bytes field = read_field(text, delimiter, &offset);
        if (number == 1)
            return value_bytes(field);
    }
    return text_empty();
}

/* The text after the delimiter, and in `*field` the text before it; all of it if there is none. */
static Lanes emit_next_field(Ir *ir, Lanes text, Bytes delimiter, Lanes *field) {
    Mask is_found;
    Int end = text_find(ir, text, delimiter, &is_found);
    *field = text_slice(ir, text, int_constant(ir, 0), int_select(ir, is_found, end, text.size));
    return text_from(ir, text,
                     int_select(ir, is_found, INT_BY(add, end, delimiter.size), text.size));
}

/* ASCII needs no repair. */
static Lanes emit_split_part(Ir *ir, const Expr *call, const Lanes *args) {
    enum { MAX_PARTS_IN_LANES = 8 };
    Lanes rest = args[0], field = rest;
    Int number = args[2].integer;
    Bytes delimiter;
    if (!rest.is_ascii || !int_is_constant(number) || !int_within(number, 1, MAX_PARTS_IN_LANES) ||
        !text_as_constant(ir, args[1], &delimiter) || !text_can_find(ir, rest, delimiter))
        return emit_text_kernel(ir, call, args);
    for (int64_t i = 0; i < number.min; i++)
        rest = emit_next_field(ir, rest, delimiter, &field);
    return field;
}

/* The offset of an occurrence by its number from 1, or -1. Occurrences may overlap. */
static int64_t find_occurrence(Bytes text, Bytes needle, int64_t number) {
    int64_t offset = -1;
    do
        offset = utf8_find(text, needle, offset + 1);
    while (offset >= 0 && --number > 0);
    return offset;
}

static int64_t count_occurrences(Bytes text, Bytes needle) {
    int64_t count = 0;
    for (int64_t offset = -1; (offset = utf8_find(text, needle, offset + 1)) >= 0;)
        count++;
    return count;
}

static Value substring_index(Call *, const Value *args) {
    Bytes text = args[0].bytes, delimiter = args[1].bytes;
    int64_t count = args[2].integer;
    if (count == 0 || delimiter.size == 0)
        return value_bytes(bytes_slice(text, 0, 0));
    int64_t number = count > 0 ? count : count_occurrences(text, delimiter) + count + 1;
    int64_t offset = number > 0 ? find_occurrence(text, delimiter, number) : -1;
    if (offset < 0)
        return args[0];
    return value_bytes(count > 0 ? bytes_slice(text, 0, offset)
                                 : bytes_slice(text, offset + delimiter.size, text.size));
}

/* An upper bound for a small text, and the exact count where that may save much memory. */
static int64_t compute_max_occurrences(Bytes text, Bytes old, Bytes new) {
    enum { SMALL_SIZE = 1024 };
    return text.size * new.size <= SMALL_SIZE ? text.size : count_fields(text, old) - 1;
}

static Value replace(Call *call, const Value *args) {
    Bytes text = args[0].bytes, old = args[1].bytes, new = args[2].bytes;
    int64_t offset = 0, room = text.size;
    Bytes first = read_field(text, old, &offset);
    if (offset > text.size)
        return args[0];
    if (new.size > old.size)
        room += compute_max_occurrences(text, old, new) * (new.size - old.size);
    uint8_t *out = text_alloc(call->cx, room), *end = text_put(out, first);
    while (offset <= text.size)
        end = text_put(text_put(end, new), read_field(text, old, &offset));
    return value_bytes((Bytes){out, end - out});
}

static Lanes emit_replace(Ir *ir, const Expr *call, const Lanes *args) {
    Lanes text = args[0];
    Bytes old, new;
    if (!text_as_constant(ir, args[1], &old) || !text_as_constant(ir, args[2], &new) ||
        !text_can_replace(ir, text, old, new))
        return emit_text_kernel(ir, call, args);
    Lanes result = ir_patch_with_kernel(ir, call, text_replace(ir, text, old, new),
                                        INT_IS(SGT, text.size, MAX_REPLACED_SIZE), replace, args);
    result.is_ascii = text.is_ascii && utf8_is_ascii(new);
    result.is_padded = true;
    return result;
}

static Bytes trim_characters(Bytes text, const Alphabet *characters, TextSides sides) {
    int64_t start = 0, end = text.size;
    while (sides & TEXT_START && start < end && alphabet_find_position(characters, text, start))
        start = utf8_next(text, start);
    while (sides & TEXT_END && start < end &&
           alphabet_find_position(characters, text, utf8_previous(text, end)))
        end = utf8_previous(text, end);
    return bytes_slice(text, start, max64(start, end));
}

static Value trim(Call *call, const Value *args) {
    TextSides sides = (TextSides)call->expr->function->variant;
    if (call->expr->arg_count == 1)
        return value_bytes(text_trim_spaces(args[0].bytes, sides));
    return value_bytes(
        trim_characters(args[0].bytes, call_prepared(call, args, 1, alphabet_prepare), sides));
}

/* All but btrim take the characters to remove first. */
static Expr *bind_trim(Binder *, Expr *call) {
    Expr *text = call->args[call->arg_count - 1];
    call->args[call->arg_count - 1] = call->args[0];
    call->args[0] = text;
    return call;
}

const Function find_functions[] = {
    {.name = "contains",
     .signature = "any, any -> boolean",
     .bind = bind_comparison,
     .emit = emit_contains,
     .kernel = contains,
     .never_null = true,
     .summary = "Whether the second string or binary value occurs in the first.",
     .example = "contains('lighthouse', 'tho')"},
    {.name = "startswith",
     .signature = "any, any -> boolean",
     .bind = bind_comparison,
     .emit = emit_has_affix,
     .kernel = has_affix,
     .variant = TEXT_START,
     .never_null = true,
     .summary = "Whether the first string or binary value starts with the second.",
     .example = "startswith('lighthouse', 'light')"},
    {.name = "endswith",
     .signature = "any, any -> boolean",
     .bind = bind_comparison,
     .emit = emit_has_affix,
     .kernel = has_affix,
     .variant = TEXT_END,
     .never_null = true,
     .summary = "Whether the first string or binary value ends with the second.",
     .example = "endswith('lighthouse', 'use')"},
    {.name = "instr",
     .signature = "string, string -> int",
     .emit = emit_position,
     .speculation = SPECULATE_ASCII,
     .kernel = instr,
     .never_null = true,
     .summary = "The position of the second string in the first, from 1, or 0.",
     .example = "instr('lighthouse', 'h')"},
    {.name = "locate",
     .signature = "string, string, int = 1 -> int",
     .bind = bind_locate,
     .emit = emit_position,
     .speculation = SPECULATE_ASCII,
     .kernel = locate,
     .never_null = true,
     .summary = "The position of the first string in the second, at or after a start, or 0.",
     .example = "locate('h', 'lighthouse', 5)"},
    {.name = "position", .alias_of = "locate"},
    {.name = "find_in_set",
     .signature = "string, string -> int",
     .kernel = find_in_set,
     .never_null = true,
     .summary = "The position of a string in a comma-separated list, from 1, or 0.",
     .example = "find_in_set('tue', 'mon,tue,wed')"},
    {.name = "split_part",
     .signature = "string, string, int -> string",
     .emit = emit_split_part,
     .speculation = SPECULATE_ASCII,
     .kernel = split_part,
     .never_null = true,
     .summary = "One of the parts between plain delimiters, from 1 or backward from -1; empty if "
                "there are too few.",
     .example = "split_part('10.0.4.7', '.', -2)"},
    {.name = "substring_index",
     .signature = "string, string, int -> string",
     .emit = emit_slice_kernel,
     .kernel = substring_index,
     .never_null = true,
     .summary =
         "What precedes the nth delimiter, or for a negative n what follows the nth from the end.",
     .example = "substring_index('/var/log/syslog', '/', -1)"},
    {.name = "replace",
     .signature = "string, string, string = '' -> string",
     .emit = emit_replace,
     .kernel = replace,
     .never_null = true,
     .summary = "Puts the third string, or nothing, in place of each occurrence of the second.",
     .example = "replace('blue wool rug', ' ', '-')"},
    {.name = "trim",
     .signature = "string, string? -> string",
     .bind = bind_trim,
     .emit = emit_slice_kernel,
     .kernel = trim,
     .variant = TEXT_BOTH,
     .never_null = true,
     .summary = "Takes spaces off both ends; given two strings, takes the first one's characters "
                "off the second.",
     .example = "trim(BOTH '*' FROM '**bold**')"},
    {.name = "ltrim",
     .signature = "string, string? -> string",
     .bind = bind_trim,
     .emit = emit_slice_kernel,
     .kernel = trim,
     .variant = TEXT_START,
     .never_null = true,
     .summary = "As trim, at the start only.",
     .example = "ltrim('0', '00420')"},
    {.name = "rtrim",
     .signature = "string, string? -> string",
     .bind = bind_trim,
     .emit = emit_slice_kernel,
     .kernel = trim,
     .variant = TEXT_END,
     .never_null = true,
     .summary = "As trim, at the end only.",
     .example = "rtrim('0', '4.2500')"},
    {.name = "btrim",
     .signature = "string, string? -> string",
     .emit = emit_slice_kernel,
     .kernel = trim,
     .variant = TEXT_BOTH,
     .never_null = true,
     .summary = "Takes spaces, or the second string's characters, off both ends of the first.",
     .example = "btrim('[1, 2]', '[]')"},
    {},
};
