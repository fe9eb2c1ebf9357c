/* upper, lower and initcap. Most strings keep their size, and are mapped in place in a copy. */
#include "functions/string/case.h"

#include "functions/string/text.h"
#include "value/byte_search.h"
#include "vector/bits.h"

#include <pthread.h>
#include <unicase.h>
#include <unictype.h>

/* No mapping makes a character more than three times as long. Given that much room, libunistring
 * allocates nothing. */
enum { MAX_GROWTH = 3 };

enum { SHARP_S = 0xDF, CAPITAL_SIGMA = 0x3A3, FINAL_SIGMA = 0x3C2 };

/* Flips the case of the ASCII letters from `a` on, in up to eight bytes. Adding to the low 7 bits
 * of a byte carries into its top bit if they are at least some value. */
static uint64_t flip_ascii(uint64_t bytes, uint64_t a) {
    uint64_t low_bits = bytes & EACH_BYTE(0x7F);
    uint64_t is_letter = (low_bits + EACH_BYTE(0x80 - a)) & ~(low_bits + EACH_BYTE(0x80 - a - 26));
    return bytes ^ ((is_letter & ~bytes) >> 2 & EACH_BYTE(0x20));
}

static uint8_t map_ascii_byte(uint8_t byte, LetterCase letters) {
    return (uint8_t)flip_ascii(byte, letters == LOWER_CASE ? 'A' : 'a');
}

static Bytes map_ascii(Context *cx, Bytes text, LetterCase letters) {
    uint8_t *out = text_alloc(cx, text.size), a = letters == UPPER_CASE ? 'a' : 'A';
    for (int64_t offset = 0; offset < text.size && text.size >= 8; offset += 8) {
        int64_t start = min64(offset, text.size - 8);
        word_store(out + start, flip_ascii(word_load(text.data + start), a));
    }
    for (int64_t offset = 0; offset < text.size && text.size < 8; offset++)
        out[offset] = (uint8_t)flip_ascii(text.data[offset], a);
    for (int64_t offset = 0; letters == TITLE_CASE && offset < text.size; offset++)
        if (offset == 0 || text.data[offset - 1] == ' ')
            out[offset] = map_ascii_byte(out[offset], UPPER_CASE);
    return (Bytes){out, text.size};
}

/* Whether the nearest letter before an offset (-1) or from it on (1) has case. The same few
 * characters are skipped at most twice, since a sigma ends the search. */
static bool meets_cased_letter(Bytes text, int64_t offset, int direction) {
    while (direction < 0 ? offset > 0 : offset < text.size) {
        if (direction < 0)
            offset = utf8_previous(text, offset);
        uint32_t c =
            direction < 0 ? utf8_decode(text, &(int64_t){offset}) : utf8_decode(text, &offset);
        if (!uc_is_property_case_ignorable(c))
            return uc_is_property_cased(c);
    }
    return false;
}

/* Covers the characters that Unicode's SpecialCasing.txt turns into several. */
static bool may_expand(uint32_t c) {
    return c == SHARP_S || c == 0x130 || c == 0x149 || c == 0x1F0 || c == 0x390 || c == 0x3B0 ||
           c == 0x587 || (c >= 0x1E96 && c <= 0x1E9A) || (c >= 0x1F50 && c <= 0x1FFC) ||
           (c >= 0xFB00 && c <= 0xFB17);
}

/* Whole strings take libunistring several times as long as single characters do. */
static size_t put_mapped(Context *cx, uint8_t *out, uint32_t c, LetterCase letters) {
    if (!may_expand(c))
        return (size_t)utf8_encode(letters == UPPER_CASE   ? uc_toupper(c)
                                   : letters == LOWER_CASE ? uc_tolower(c)
                                                           : uc_totitle(c),
                                   out);
    uint8_t bytes[UTF8_MAX_SIZE];
    size_t size = (size_t)utf8_encode(c, bytes), room = MAX_GROWTH * size;
    if (!(letters == UPPER_CASE   ? u8_toupper
          : letters == LOWER_CASE ? u8_tolower
                                  : u8_totitle)(bytes, size, nullptr, nullptr, out, &room))
        context_out_of_memory(cx);
    return room;
}

/* The next byte that is not ASCII at or after `offset`, or else an offset past the end. `text` is
 * followed by the arena's padding. */
static int64_t skip_ascii(Bytes text, int64_t offset) {
    for (; offset < text.size; offset += 8) {
        uint64_t high_bits = word_has_high_byte(word_load(text.data + offset));
        if (high_bits)
            return offset + __builtin_ctzll(high_bits) / 8;
    }
    return offset;
}

/* Maps one character beyond ASCII in place. Returns false if it is malformed, changes its size or
 * depends on its neighbors. */
static bool map_character(uint32_t c, LetterCase letters, uint8_t *bytes, int64_t size) {
    if (c == SHARP_S && letters == UPPER_CASE) {
        bytes[0] = bytes[1] = 'S';
        return true;
    }
    if (c == UTF8_REPLACEMENT || (letters == UPPER_CASE ? may_expand(c) : c == CAPITAL_SIGMA))
        return false;
    return utf8_encode(letters == UPPER_CASE ? uc_toupper(c) : uc_tolower(c), bytes) == size;
}

/* The bytes that map_character gives for each code point of two bytes, or zeros where it fails.
 * The first index is whether the case is UPPER_CASE. */
enum { MIN_TWO_BYTES = 0x80, MIN_THREE_BYTES = 0x800 };
static uint8_t two_byte_mappings[2][MIN_THREE_BYTES][2];

static void fill_two_byte_mappings(void) {
    uint8_t bytes[UTF8_MAX_SIZE];
    for (int is_upper = 0; is_upper < 2; is_upper++)
        for (uint32_t c = MIN_TWO_BYTES; c < MIN_THREE_BYTES; c++)
            if (map_character(c, is_upper ? UPPER_CASE : LOWER_CASE, bytes, 2))
                memcpy(two_byte_mappings[is_upper][c], bytes, 2);
}

/* From U+3000 to U+9FFF are the scripts of China and Japan, which have no case. */
static bool starts_caseless_character(const uint8_t *bytes, int64_t size) {
    return size >= 3 && bytes[0] >= 0xE3 && bytes[0] <= 0xE9 && utf8_is_continuation(bytes[1]) &&
           utf8_is_continuation(bytes[2]);
}

/* Applies map_character to a copy in the arena, up to the first failure. */
static bool map_in_place(Bytes copy, LetterCase letters) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    uint8_t *bytes = (uint8_t *)copy.data;
    int64_t offset = skip_ascii(copy, 0);
    if (offset < copy.size)
        pthread_once(&once, fill_two_byte_mappings);
    while (offset < copy.size) {
        int64_t start = offset;
        if (starts_caseless_character(bytes + start, copy.size - start)) {
            offset += 3;
        } else {
            uint32_t c = utf8_decode(copy, &offset);
            if (c < MIN_THREE_BYTES && two_byte_mappings[letters == UPPER_CASE][c][0])
                memcpy(bytes + start, two_byte_mappings[letters == UPPER_CASE][c], 2);
            else if (!map_character(c, letters, bytes + start, offset - start))
                return false;
        }
        if (bytes[offset] < 0x80)
            offset = skip_ascii(copy, offset);
    }
    return true;
}

Bytes text_in_case(Context *cx, Bytes text, LetterCase letters) {
    if (letters != TITLE_CASE || utf8_is_ascii(text)) {
        Bytes copy = map_ascii(cx, text, letters);
        if (map_in_place(copy, letters))
            return copy;
    }
    uint8_t *out = context_alloc(cx, MAX_GROWTH * (size_t)text.size), *end = out;
    for (int64_t offset = 0; offset < text.size;) {
        int64_t start = offset;
        bool is_inside_word = start > 0 && text.data[start - 1] != ' ';
        LetterCase expected = letters == TITLE_CASE && is_inside_word ? LOWER_CASE : letters;
        uint32_t c = utf8_decode_by_subparts(text, &offset);
        if (c < 0x80)
            *end++ = map_ascii_byte((uint8_t)c, expected);
        else if (c == CAPITAL_SIGMA && expected == LOWER_CASE &&
                 meets_cased_letter(text, start, -1) && !meets_cased_letter(text, offset, 1))
            end += utf8_encode(FINAL_SIGMA, end);
        else
            end += put_mapped(cx, end, c, expected);
    }
    context_check_size(cx, end - out);
    return (Bytes){out, end - out};
}

static Value change_case(Call *call, const Value *args) {
    return value_bytes(
        text_in_case(call->cx, args[0].bytes, (LetterCase)call->expr->function->variant));
}

static bool is_upper_or_lower(const Expr *call) {
    return call->function->variant == UPPER_CASE || call->function->variant == LOWER_CASE;
}

/* It runs on into the arena's padding. */
FOR_EACH_CPU("avx2")
static void flip_ascii_in_place(uint8_t *text, int64_t size, uint64_t a) {
    for (const uint8_t *end = text + size; text < end; text += PADDING)
        for (int offset = 0; offset < PADDING; offset += 8)
            word_store(text + offset, flip_ascii(word_load(text + offset), a));
}

static Lanes change_ascii_case(Ir *ir, Lanes text, LetterCase letters) {
    Block block;
    Lanes copy = lanes_lay_out(ir, text, &block);
    IR_CALL(ir, ir->no_value, flip_ascii_in_place, block.start, block.size,
            ir_i64(ir, letters == UPPER_CASE ? 'a' : 'A'));
    return copy;
}

static Lanes emit_change_case(Ir *ir, const Expr *call, const Lanes *args) {
    Lanes text = args[0];
    Lanes result;
    if (text.is_ascii && is_upper_or_lower(call) && !text_as_constant(ir, text, &(Bytes){}))
        result = change_ascii_case(ir, text, (LetterCase)call->function->variant);
    else
        result = emit_text_kernel(ir, call, &text);
    result.is_padded = true;
    if (text.is_ascii)
        result.size = text.size;
    return result;
}

const Function case_functions[] = {
    {.name = "upper",
     .signature = "string -> string",
     .emit = emit_change_case,
     .speculation = SPECULATE_ASCII,
     .takes_unmaterialized = true,
     .kernel = change_case,
     .variant = UPPER_CASE,
     .never_null = true,
     .summary = "The string in capitals.",
     .example = "upper('Straße')"},
    {.name = "ucase", .alias_of = "upper"},
    {.name = "lower",
     .signature = "string -> string",
     .emit = emit_change_case,
     .speculation = SPECULATE_ASCII,
     .takes_unmaterialized = true,
     .kernel = change_case,
     .variant = LOWER_CASE,
     .never_null = true,
     .summary = "The string in small letters.",
     .example = "lower('ÉCOLE')"},
    {.name = "lcase", .alias_of = "lower"},
    {.name = "initcap",
     .signature = "string -> string",
     .emit = emit_change_case,
     .kernel = change_case,
     .variant = TITLE_CASE,
     .never_null = true,
     .summary = "Small letters, but for a capital at the start and after each space.",
     .example = "initcap('sleek COPPER lamp')"},
    {},
};
