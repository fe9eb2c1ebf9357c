/* Between strings and bytes: character sets and base 64. */
#include "functions/string/case.h"
#include "functions/string/text.h"
#include "vector/bits.h"

#include <nettle/base64.h>

enum {
    BYTE_ORDER_MARK = 0xFEFF,
    HIGH_SURROGATE = 0xD800,
    LOW_SURROGATE = 0xDC00,
    SURROGATE_BITS = 10,
    FIRST_PAIRED = 0x10000,
    /* Spark writes base 64 as MIME does, in lines of 76 digits. */
    BYTES_PER_LINE = 57,
};

typedef struct Charset {
    const char *name;
    uint32_t max;  /* its last code point */
    int unit_size; /* 0 for UTF-8 */
    bool is_little_endian, reads_mark, writes_mark;
} Charset;

static const Charset charsets[] = {
    {.name = "utf-8"},
    {.name = "us-ascii", .max = 0x7F, .unit_size = 1},
    {.name = "iso-8859-1", .max = 0xFF, .unit_size = 1},
    {.name = "utf-16", .max = 0x10FFFF, .unit_size = 2, .reads_mark = true, .writes_mark = true},
    {.name = "utf-16be", .max = 0x10FFFF, .unit_size = 2},
    {.name = "utf-16le", .max = 0x10FFFF, .unit_size = 2, .is_little_endian = true},
    {.name = "utf-32", .max = 0x10FFFF, .unit_size = 4, .reads_mark = true},
};

static void *prepare_charset(Context *cx, const Call *call, Bytes name) {
    Bytes lower = text_in_case(cx, name, LOWER_CASE);
    for (int i = 0; i < COUNT_OF(charsets); i++)
        if (bytes_equal(lower, bytes_of(charsets[i].name)))
            return context_copy(cx, &charsets[i], sizeof(Charset));
    context_fail(cx, call->expr->position, "INVALID_PARAMETER_VALUE.CHARSET",
                 "The character set '%.*s' is not one of UTF-8, US-ASCII, ISO-8859-1, UTF-16, "
                 "UTF-16BE, UTF-16LE and UTF-32.",
                 BYTES_ARG(name));
}

static int get_byte_shift(const Charset *charset, int index) {
    return 8 * (charset->is_little_endian ? index : charset->unit_size - 1 - index);
}

static void add_unit(Buffer *out, const Charset *charset, uint32_t unit) {
    for (int i = 0; i < charset->unit_size; i++)
        buffer_add_byte(out, (uint8_t)(unit >> get_byte_shift(charset, i)));
}

static Value encode(Call *call, const Value *args) {
    const Charset *charset = call_prepared(call, args, 1, prepare_charset);
    Bytes text = args[0].bytes;
    if (charset->unit_size == 0)
        return value_bytes(utf8_repair(call->cx, text));
    Buffer out = {.cx = call->cx};
    if (charset->writes_mark && text.size > 0)
        add_unit(&out, charset, BYTE_ORDER_MARK);
    for (int64_t offset = 0; offset < text.size;) {
        uint32_t c = utf8_decode(text, &offset);
        if (c > charset->max)
            call_fail(call, "MALFORMED_CHARACTER_CODING", "%s has no character U+%04X.",
                      charset->name, c);
        if (charset->unit_size == 2 && c >= FIRST_PAIRED) {
            add_unit(&out, charset, HIGH_SURROGATE + ((c - FIRST_PAIRED) >> SURROGATE_BITS));
            c = LOW_SURROGATE + c % (1 << SURROGATE_BITS);
        }
        add_unit(&out, charset, c);
    }
    return value_bytes(buffer_bytes(&out));
}

/* Past the end of the bytes it gives UINT32_MAX, which is no character. */
static uint32_t read_unit(const Charset *charset, Bytes bytes, int64_t *offset) {
    if (bytes.size - *offset < charset->unit_size)
        return UINT32_MAX;
    uint32_t unit = 0;
    for (int i = 0; i < charset->unit_size; i++)
        unit |= (uint32_t)bytes.data[(*offset)++] << get_byte_shift(charset, i);
    return unit;
}

static uint32_t read_character(const Charset *charset, Bytes bytes, int64_t *offset) {
    uint32_t unit = read_unit(charset, bytes, offset), high = unit - HIGH_SURROGATE;
    if (charset->unit_size != 2 || high >> SURROGATE_BITS > 1)
        return unit;
    uint32_t low = read_unit(charset, bytes, offset) - LOW_SURROGATE;
    return (high | low) >> SURROGATE_BITS ? UINT32_MAX
                                          : FIRST_PAIRED + (high << SURROGATE_BITS | low);
}

/* Takes the byte order from a mark, if there is one, and returns its size. */
static int64_t read_mark(Charset *charset, Bytes bytes) {
    for (int attempt = 0; charset->reads_mark && attempt < 2; attempt++) {
        if (read_unit(charset, bytes, &(int64_t){}) == BYTE_ORDER_MARK)
            return charset->unit_size;
        charset->is_little_endian = !charset->is_little_endian;
    }
    return 0;
}

[[noreturn]] static void fail_decoding(Call *call, const Charset *charset) {
    call_fail(call, "MALFORMED_CHARACTER_CODING", "The bytes given to `decode` are not valid %s.",
              charset->name);
}

static Value decode(Call *call, const Value *args) {
    Charset charset = *(const Charset *)call_prepared(call, args, 1, prepare_charset);
    Bytes bytes = args[0].bytes;
    if (charset.unit_size == 0) {
        if (!utf8_is_valid(bytes))
            fail_decoding(call, &charset);
        return args[0];
    }
    Buffer out = {.cx = call->cx};
    for (int64_t offset = read_mark(&charset, bytes); offset < bytes.size;) {
        uint32_t c = read_character(&charset, bytes, &offset);
        if (c > charset.max)
            fail_decoding(call, &charset);
        utf8_add(&out, c);
    }
    return value_bytes(buffer_bytes(&out));
}

/* decode(value, search, result, ..., default) is a CASE. A missing default is a NULL string. */
static Expr *bind_decode_as_case(Binder *binder, Expr *call) {
    Context *cx = bind_context(binder);
    ExprList arms = {};
    for (int i = 1; i + 1 < call->arg_count; i += 2) {
        LIST_ADD(cx, &arms, BIND_CALL(binder, "<=>", call->args[0], call->args[i]));
        LIST_ADD(cx, &arms, call->args[i + 1]);
    }
    LIST_ADD(cx, &arms,
             call->arg_count % 2 ? bind_literal(binder, TYPE(STRING), value_null())
                                 : call->args[call->arg_count - 1]);
    return bind_call(binder, "case", arms.items, arms.count);
}

static Value base64(Call *call, const Value *args) {
    Bytes bytes = args[0].bytes;
    int64_t size = BASE64_ENCODE_RAW_LENGTH(bytes.size) + 2 * ((bytes.size - 1) / BYTES_PER_LINE);
    uint8_t *out = text_alloc(call->cx, size), *end = out;
    for (int64_t offset = 0; offset < bytes.size; offset += BYTES_PER_LINE) {
        size_t count = (size_t)min64(bytes.size - offset, BYTES_PER_LINE);
        if (offset > 0)
            end = text_put(end, bytes_of("\r\n"));
        base64_encode_raw((char *)end, count, bytes.data + offset);
        end += BASE64_ENCODE_RAW_LENGTH(count);
    }
    return value_bytes((Bytes){out, size});
}

/* -1 for a byte that is no digit. */
static int decode_base64_digit(uint8_t byte) {
#define TWO(first, value) [first] = (value) + 1, [(first) + 1] = (value) + 2
#define EIGHT(first, value)                                                                        \
    TWO(first, value), TWO((first) + 2, (value) + 2), TWO((first) + 4, (value) + 4),               \
        TWO((first) + 6, (value) + 6)
    static const uint8_t values_plus_one[UINT8_MAX + 1] = {
        EIGHT('A', 0),  EIGHT('I', 8), EIGHT('Q', 16), TWO('Y', 24), EIGHT('a', 26), EIGHT('i', 34),
        EIGHT('q', 42), TWO('y', 50),  EIGHT('0', 52), TWO('8', 60), ['+'] = 63,     ['/'] = 64};
#undef EIGHT
#undef TWO
    return values_plus_one[byte] - 1;
}

/* Decodes four digits at a time, until one is no digit. Returns the number of those groups. */
static int64_t decode_base64_groups(Bytes text, uint8_t *out) {
    int64_t count = 0;
    for (; count < text.size / 4; count++) {
        const uint8_t *group = text.data + 4 * count;
        int bits = decode_base64_digit(group[0]) * (1 << 18) |
                   decode_base64_digit(group[1]) * (1 << 12) |
                   decode_base64_digit(group[2]) * (1 << 6) | decode_base64_digit(group[3]);
        if (bits < 0)
            break;
        word_store(out + 3 * count, __builtin_bswap64((uint64_t)bits << 40));
    }
    return count;
}

/* The padding may be left out, but if it is there it must be whole, and the last of the digits. */
static bool is_base64_ending(Bytes ending, int spare_bits) {
    if (ending.size == 0)
        return spare_bits != 6;
    for (int64_t i = 0; i < ending.size; i++)
        if (decode_base64_digit(ending.data[i]) >= 0)
            return false;
    return spare_bits == 2 || (spare_bits == 4 && ending.size > 1 && ending.data[1] == '=');
}

/* Nettle's decoder is stricter than Java's for MIME, which skips whatever is no digit. */
static Value unbase64(Call *call, const Value *args) {
    Bytes text = args[0].bytes;
    uint8_t *out = text_alloc(call->cx, text.size);
    int64_t group_count = decode_base64_groups(text, out);
    int64_t size = 3 * group_count, offset = 4 * group_count;
    int spare_bits = 0;
    for (uint32_t bits = 0; offset < text.size && text.data[offset] != '='; offset++) {
        int digit = decode_base64_digit(text.data[offset]);
        if (digit < 0)
            continue;
        bits = bits << 6 | (uint32_t)digit;
        spare_bits += 6;
        if (spare_bits >= 8) {
            spare_bits -= 8;
            out[size++] = (uint8_t)(bits >> spare_bits);
        }
    }
    if (!is_base64_ending(bytes_slice(text, offset, text.size), spare_bits))
        call_fail(call, "CONVERSION_INVALID_INPUT", "'%.*s' does not end as base 64 must.",
                  BYTES_ARG(text));
    return value_bytes((Bytes){out, size});
}

const Function encode_functions[] = {
    {.name = "encode",
     .signature = "string, string -> binary",
     .kernel = encode,
     .never_null = true,
     .summary =
         "A string's bytes in UTF-8, US-ASCII, ISO-8859-1, UTF-16, UTF-16BE, UTF-16LE or UTF-32.",
     .example = "hex(encode('né', 'UTF-16LE'))"},
    {.name = "decode",
     .signature = "binary, string -> string",
     .kernel = decode,
     .never_null = true,
     .summary = "With two arguments, the inverse of encode. With more, compares the first with "
                "each search value and gives the result after it, or else a last default.",
     .example = "decode(2, 1, 'one', 2, 'two', 'many')"},
    {.name = "decode", .signature = "any, any, any, any... -> ?", .bind = bind_decode_as_case},
    {.name = "base64",
     .signature = "binary -> string",
     .emit = emit_ascii_kernel,
     .kernel = base64,
     .never_null = true,
     .summary = "Bytes in base 64, in lines of 76 characters.",
     .example = "base64('pear')"},
    {.name = "unbase64",
     .signature = "string -> binary",
     .kernel = unbase64,
     .never_null = true,
     .summary = "The bytes that base 64 spells; other characters are skipped.",
     .example = "string(unbase64('cGVhcg=='))"},
    {},
};
