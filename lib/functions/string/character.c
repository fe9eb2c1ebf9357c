/* Functions that go through a string a character at a time. */
#include "functions/string/alphabet.h"
#include "functions/string/text.h"
#include "value/ascii.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unictype.h>

enum { LATIN1_COUNT = 256, SOUNDEX_SIZE = 4 };

constexpr int64_t MAX_EDIT_CELLS = 2'000'000'000;

static Value ascii(Call *, const Value *args) {
    return value_integer(args[0].bytes.size ? utf8_decode(args[0].bytes, &(int64_t){}) : 0);
}

static Lanes emit_ascii(Ir *ir, const Expr *call, const Lanes *args) {
    if (!args[0].is_ascii)
        return emit_bounded_kernel(ir, call, args, 0x10FFFF);
    Mask has_first = mask_and(ir, ir_active(ir), INT_IS(SGT, args[0].size, 0));
    LLVMValueRef first = ir_gather(ir, ir->i8, int_lanes(ir, args[0].address, ir->i64), has_first);
    return lanes_integer(ir, call->type,
                         int_assume(ir, int_from_lanes(ir, first), 0, ASCII_COUNT - 1));
}

/* A slice of a constant that gives each Latin-1 character two bytes. */
static Lanes emit_chr(Ir *ir, const Expr *call, const Lanes *args) {
    uint8_t *table = NEW_ARRAY(ir->cx, uint8_t, 2 * LATIN1_COUNT + UTF8_MAX_SIZE);
    for (size_t code = 0; code < LATIN1_COUNT; code++)
        utf8_encode((uint32_t)code, table + 2 * code);
    Int number = args[0].integer;
    Int code =
        int_within(number, 0, LATIN1_COUNT - 1) ? number : INT_BY(and, number, LATIN1_COUNT - 1);
    Int size = int_select(ir, INT_IS(SLT, number, 0), int_constant(ir, 0),
                          INT_BY(add, int_from_mask(ir, INT_IS(SGE, code, ASCII_COUNT)), 1));
    Lanes all = text_constant(ir, call->type, (Bytes){table, 2 * (int64_t)LATIN1_COUNT});
    Lanes result = text_slice(ir, all, INT_BY(multiply, code, 2), size);
    result.is_ascii = code.max < ASCII_COUNT;
    return result;
}

static void *prepare_sources(Context *cx, const Call *call, Bytes text) {
    return alphabet_prepare(cx, call, utf8_repair(cx, text));
}

typedef LIST(uint32_t) Characters;

static void *prepare_targets(Context *cx, const Call *, Bytes text) {
    Characters *targets = NEW(cx, Characters);
    for (int64_t offset = 0; offset < text.size;)
        LIST_ADD(cx, targets, utf8_decode(text, &offset));
    return targets;
}

/* A character is dropped if it has no counterpart, or if that is NUL. */
static Value translate(Call *call, const Value *args) {
    const Alphabet *sources = call_prepared(call, args, 1, prepare_sources);
    const Characters *targets = call_prepared(call, args, 2, prepare_targets);
    Bytes text = utf8_repair(call->cx, args[0].bytes);
    Buffer out = {.cx = call->cx};
    for (int64_t offset = 0; offset < text.size;) {
        int32_t position = alphabet_find_position(sources, text, offset);
        uint32_t c = utf8_decode(text, &offset);
        if (position == 0)
            utf8_add(&out, c);
        else if (position <= targets->count && targets->items[position - 1])
            utf8_add(&out, targets->items[position - 1]);
    }
    return value_bytes(buffer_bytes(&out));
}

typedef enum MaskArgument { MASK_UPPER = 1, MASK_LOWER, MASK_DIGIT, MASK_OTHER } MaskArgument;

static Expr *bind_mask(Binder *binder, Expr *call) {
    for (int i = MASK_UPPER; i <= MASK_OTHER; i++) {
        Value replacement = bind_constant(binder, call, call->args[i]);
        if (!replacement.is_null && utf8_length(replacement.bytes) != 1)
            bind_fail(binder, call, "DATATYPE_MISMATCH.INPUT_SIZE_NOT_ONE",
                      "Argument %d of `mask` must be one character or NULL, not '%.*s'.", i + 1,
                      BYTES_ARG(replacement.bytes));
    }
    return call;
}

static MaskArgument find_mask_argument(uint32_t c) {
    if (c < ASCII_COUNT)
        return c - 'A' < 26   ? MASK_UPPER
               : c - 'a' < 26 ? MASK_LOWER
               : c - '0' < 10 ? MASK_DIGIT
                              : MASK_OTHER;
    return c > UINT16_MAX                              ? MASK_OTHER
           : uc_is_general_category(c, UC_CATEGORY_Lu) ? MASK_UPPER
           : uc_is_general_category(c, UC_CATEGORY_Ll) ? MASK_LOWER
           : uc_is_general_category(c, UC_CATEGORY_Nd) ? MASK_DIGIT
                                                       : MASK_OTHER;
}

/* Spark masks UTF-16 units: a character past U+FFFF is two others, and cannot be a replacement. */
static Value mask(Call *call, const Value *args) {
    if (args[0].is_null)
        return value_null();
    uint32_t replacements[MASK_OTHER + 1];
    for (int i = MASK_UPPER; i <= MASK_OTHER; i++)
        replacements[i] = args[i].is_null ? 0 : utf8_decode(args[i].bytes, &(int64_t){});
    Buffer out = {.cx = call->cx};
    for (int64_t offset = 0; offset < args[0].bytes.size;) {
        uint32_t c = utf8_decode(args[0].bytes, &offset);
        MaskArgument kind = find_mask_argument(c);
        uint32_t replacement = replacements[kind] > UINT16_MAX ? '?' : replacements[kind];
        utf8_add(&out, args[kind].is_null ? c : replacement);
        if (c > UINT16_MAX && !args[kind].is_null)
            utf8_add(&out, replacement);
    }
    return value_bytes(buffer_bytes(&out));
}

/* A consonant's digit; '0' for a letter that separates equal digits, as vowels do; '-' for H and W,
 * which don't. */
static uint8_t get_soundex_code(uint8_t byte) {
    static const char codes[] = "0123012-02245501262301-202";
    return is_letter(byte) ? (uint8_t)codes[(byte | 0x20) - 'a'] : '0';
}

static Value soundex(Call *call, const Value *args) {
    static const uint8_t zeros[SOUNDEX_SIZE] = {'0', '0', '0', '0'};
    Bytes text = args[0].bytes;
    if (text.size == 0 || !is_letter(text.data[0]))
        return args[0];
    uint8_t *out = memcpy(context_alloc(call->cx, SOUNDEX_SIZE), zeros, SOUNDEX_SIZE),
            last = get_soundex_code(text.data[0]);
    out[0] = (uint8_t)upper_case(text.data[0]);
    for (int64_t i = 1, size = 1; i < text.size && size < SOUNDEX_SIZE; i++) {
        uint8_t code = get_soundex_code(text.data[i]);
        if (code > '0' && code != last)
            out[size++] = code;
        last = code == '-' ? last : code;
    }
    return value_bytes((Bytes){out, SOUNDEX_SIZE});
}

static uint32_t *list_character_keys(Context *cx, Bytes text, int64_t *count) {
    uint32_t *keys = context_alloc(cx, (size_t)text.size * sizeof *keys);
    *count = 0;
    for (int64_t offset = 0; offset < text.size; offset = utf8_next(text, offset))
        keys[(*count)++] = get_character_key(text, offset);
    return keys;
}

/* The distance if it is within `band`, and otherwise something larger. Only the cells that near to
 * the diagonal are worked out. */
static int64_t compute_edit_distance(Context *cx, const uint32_t *a, int64_t a_count,
                                     const uint32_t *b, int64_t b_count, int64_t band) {
    int64_t *row = NEW_ARRAY(cx, int64_t, b_count + 1);
    for (int64_t j = 0; j <= b_count; j++)
        row[j] = j;
    for (int64_t i = 1; i <= a_count; i++) {
        context_check_cancelled(cx);
        int64_t first = max64(i - band, 1), last = min64(i + band, b_count);
        int64_t diagonal = row[first - 1], left = row[first - 1] = i;
        for (int64_t j = first; j <= last; j++) {
            left = min64(left + 1, min64(row[j] + 1, diagonal + (a[i - 1] != b[j - 1])));
            diagonal = row[j];
            row[j] = left;
        }
    }
    return row[b_count];
}

static Value levenshtein(Call *call, const Value *args) {
    int64_t a_count, b_count;
    const uint32_t *a = list_character_keys(call->cx, args[0].bytes, &a_count);
    const uint32_t *b = list_character_keys(call->cx, args[1].bytes, &b_count);
    int64_t band = call->expr->arg_count == 3 ? args[2].integer : INT32_MAX;
    if (llabs(a_count - b_count) > band)
        return value_integer(-1);
    if (a_count * min64(b_count, 2 * band + 1) > MAX_EDIT_CELLS)
        call_fail(call, "LIMIT_EXCEEDED",
                  "`levenshtein` would take too long on %" PRId64 " and %" PRId64
                  " characters. Give it a small threshold as a third argument.",
                  a_count, b_count);
    int64_t distance = compute_edit_distance(call->cx, a, a_count, b, b_count, band);
    return value_integer(distance <= band ? distance : -1);
}

const Function character_functions[] = {
    {.name = "ascii",
     .signature = "string -> int",
     .emit = emit_ascii,
     .speculation = SPECULATE_ASCII,
     .kernel = ascii,
     .never_null = true,
     .summary = "The code point of the first character, or 0 for the empty string.",
     .example = "ascii('€5')"},
    {.name = "chr",
     .signature = "bigint -> string",
     .emit = emit_chr,
     .summary = "The Latin-1 character for a number modulo 256; empty for a negative one.",
     .example = "chr(65 + 2)"},
    {.name = "char", .alias_of = "chr"},
    {.name = "translate",
     .signature = "string, string, string -> string",
     .emit = emit_text_kernel,
     .kernel = translate,
     .never_null = true,
     .summary =
         "Changes each character of the second string to the one at its position in the third, "
         "or drops it.",
     .example = "translate('1.234,50', ',.', '.')"},
    {.name = "mask",
     .signature = "string, string = 'X', string = 'x', string = 'n', string = NULL -> string",
     .takes_no_casts = true,
     .bind = bind_mask,
     .kernel = mask,
     .nulls = NULLS_PASSED,
     .summary = "Hides capitals, small letters, digits and other characters behind a sign each; a "
                "NULL sign leaves its kind as it is.",
     .example = "mask('Flat 12b')"},
    {.name = "soundex",
     .signature = "string -> string",
     .emit = emit_text_kernel,
     .kernel = soundex,
     .takes_no_casts = true,
     .never_null = true,
     .summary = "A four-character code that English names which sound alike share.",
     .example = "soundex('Catherine')"},
    {.name = "levenshtein",
     .signature = "string, string, int? -> int",
     .kernel = levenshtein,
     .never_null = true,
     .summary = "How many characters must be added, dropped or changed to make one string the "
                "other; -1 if more than a threshold.",
     .example = "levenshtein('harbour', 'arbor')"},
    {},
};
