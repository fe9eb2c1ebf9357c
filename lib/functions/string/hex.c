/* Numbers and bytes in other radixes than ten. */
#include "functions/string/hex.h"

#include "functions/string/text.h"
#include "vector/bits.h"

enum { MIN_RADIX = 2, MAX_RADIX = 36, MAX_DIGITS = 64 };

static uint8_t encode_digit(unsigned value, HexCase letters) {
    return (uint8_t)(value < 10 ? '0' + value : letters - 10 + value);
}

typedef uint8_t ByteVector [[gnu::vector_size(16)]];
typedef uint64_t TwoWords [[gnu::vector_size(16)]];

static void store_digits(uint8_t *out, ByteVector values, HexCase letters) {
    ByteVector digits = values + '0' + ((ByteVector)(values > 9) & (uint8_t)(letters - 10 - '0'));
    memcpy(out, &digits, sizeof digits);
}

static inline void encode_word(uint8_t *out, uint64_t word, HexCase letters) {
    ByteVector eight = (ByteVector)(TwoWords){word};
    store_digits(out,
                 __builtin_shufflevector(eight >> 4, eight & 15, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20,
                                         5, 21, 6, 22, 7, 23),
                 letters);
}

/* The last word overlaps the one before it. */
Bytes hex_encode(Context *cx, Bytes bytes, HexCase letters) {
    uint8_t *out = text_alloc(cx, 2 * bytes.size);
    int64_t last_offset = max64(bytes.size - 8, 0);
    for (int64_t offset = 0; offset < last_offset; offset += 8)
        encode_word(out + 2 * offset, word_load(bytes.data + offset), letters);
    uint64_t last_word = bytes.size >= 8 ? word_load(bytes.data + last_offset) : 0;
    for (int64_t i = 0; bytes.size < 8 && i < bytes.size; i++)
        last_word |= (uint64_t)bytes.data[i] << 8 * i;
    encode_word(out + 2 * last_offset, last_word, letters);
    return (Bytes){out, 2 * bytes.size};
}

ALWAYS_INLINE Bytes write_digits(uint64_t number, unsigned base, HexCase letters, uint8_t *end) {
    uint8_t *start = end;
    do {
        *--start = base <= 10 ? (uint8_t)('0' + number % base)
                              : encode_digit((unsigned)(number % base), letters);
        number /= base;
    } while (number);
    return (Bytes){start, end - start};
}

/* A constant base needs no division. */
Bytes radix_digits(uint64_t number, int radix, HexCase letters, uint8_t *end) {
    switch (radix) {
    case 2:
        return write_digits(number, 2, letters, end);
    case 10:
        return write_digits(number, 10, letters, end);
    case 16:
        return write_digits(number, 16, letters, end);
    default:
        return write_digits(number, (unsigned)radix, letters, end);
    }
}

/* Two digits for each byte of a vector. */
static LLVMValueRef emit_byte_digits(Ir *ir, LLVMValueRef bytes, int count, HexCase letters) {
    int *order = NEW_ARRAY(ir->cx, int, 2 * count);
    for (int i = 0; i < 2 * count; i++)
        order[i] = i / 2 + i % 2 * count;
    LLVMValueRef values = ir_shuffle(ir, IR(LShr, bytes, ir_like(ir, bytes, 4)),
                                     IR(And, bytes, ir_like(ir, bytes, 15)), order, 2 * count);
    LLVMValueRef is_letter = IR(ICmp, LLVMIntSGT, values, ir_like(ir, values, 9));
    return IR(Add, values,
              IR(Select, is_letter, ir_like(ir, values, letters - 10), ir_like(ir, values, '0')));
}

Lanes hex_encode_lanes(Ir *ir, LLVMValueRef *words, int count, HexCase letters) {
    int word_size = (int)LLVMGetIntTypeWidth(ir_element_type(words[0])) / 8;
    int vector_size = word_size * ir->width;
    int64_t size = 2 * (int64_t)word_size * count;
    LLVMValueRef memory = ir_scratch(ir, ir_i64(ir, size * ir->width));
    ir_interleave(ir, words, count);
    for (int64_t i = 0; i < count; i++) {
        LLVMValueRef bytes = IR(BitCast, words[i], LLVMVectorType(ir->i8, (unsigned)vector_size));
        ir_store(ir, emit_byte_digits(ir, bytes, vector_size, letters),
                 ir_offset(ir, memory, 2 * i * vector_size));
    }
    Int offset = INT_BY(multiply, int_from_lanes(ir, ir_lane_numbers(ir, ir->i64)), size);
    Lanes digits = lanes_bytes(ir, TYPE(STRING),
                               int_add(ir, int_from_lanes(ir, ir_address(ir, memory)), offset),
                               int_constant(ir, size));
    digits.is_ascii = digits.is_padded = true;
    return digits;
}

static int count_hex_digits(int64_t number) {
    return (67 - __builtin_clzll((uint64_t)number | 1)) / 4;
}

Lanes hex_digits(Ir *ir, Int number, int min_digits, HexCase letters) {
    LLVMValueRef words = int_lanes(ir, number, ir->i64);
    Int zeros = int_from_lanes(ir, IR_INTRINSIC(ir, "llvm.ctlz", words, LLVMConstNull(ir->i1)));
    Int bits = int_subtract(ir, int_constant(ir, 64), int_assume(ir, zeros, 0, 64));
    Int size = INT_BY(max, int_shift_right(ir, INT_BY(add, bits, 3), 2), min_digits);
    if (number.min >= 0)
        size = int_assume(ir, size, min_digits, max64(count_hex_digits(number.max), min_digits));
    LLVMValueRef big_endian = IR_INTRINSIC(ir, "llvm.bswap", words);
    Lanes all = hex_encode_lanes(ir, &big_endian, 1, letters);
    return text_slice(ir, all, int_subtract(ir, all.size, size), size);
}

/* Numbers are written as one 64-bit word, and anything else byte by byte. */
static Expr *bind_hex(Binder *binder, Expr *call) {
    const ws_type *type = call->args[0]->type;
    if (!type_is_text(type)) {
        Expr *number = bind_implicit_cast(binder, call->args[0], TYPE(BIGINT));
        bind_argument_as(binder, call, 0, number ? TYPE(BIGINT) : TYPE(STRING));
    }
    return call;
}

static Value hex(Call *call, const Value *args) {
    return value_bytes(hex_encode(call->cx, args[0].bytes, HEX_UPPER));
}

static Lanes emit_hex(Ir *ir, const Expr *call, const Lanes *args) {
    if (!type_is_text(args[0].type))
        return hex_digits(ir, args[0].integer, 1, HEX_UPPER);
    Int size = args[0].size;
    return text_assume_size(ir, emit_ascii_kernel(ir, call, args), 0, 2 * size.max);
}

/* An odd digit at the start is a byte by itself. */
static Value unhex(Call *call, const Value *args) {
    Bytes text = args[0].bytes;
    int64_t size = (text.size + 1) / 2;
    uint8_t *out = text_alloc(call->cx, size);
    for (int64_t i = 0, offset = -(text.size % 2); i < size; i++, offset += 2) {
        int high = offset < 0 ? 0 : digit_value(text.data[offset]),
            low = digit_value(text.data[offset + 1]);
        if ((high | low) > 15)
            return value_null();
        out[i] = (uint8_t)(high << 4 | low);
    }
    return value_bytes((Bytes){out, size});
}

static Value format_in_radix(Context *cx, bool has_minus, uint64_t number, int radix) {
    uint8_t *room = text_alloc(cx, 1 + MAX_DIGITS);
    int64_t size = radix_digits(number, radix, HEX_UPPER, room + 1 + MAX_DIGITS).size;
    room[MAX_DIGITS - size] = '-';
    return value_bytes((Bytes){room + 1 + MAX_DIGITS - size - has_minus, size + has_minus});
}

static Value bin(Call *call, const Value *args) {
    uint64_t number = (uint64_t)args[0].integer;
    int64_t size = MAX_DIGITS - __builtin_clzll(number | 1);
    uint8_t *out = text_alloc(call->cx, size);
    number <<= MAX_DIGITS - size;
    /* The product has each bit of a byte at the top of a byte of its own, the highest first. */
    for (int64_t offset = 0; offset < size; offset += 8, number <<= 8)
        word_store(out + offset, ((number >> 56) * 0x8040201008040201 >> 7 & 0x0101010101010101) |
                                     0x3030303030303030);
    return value_bytes((Bytes){out, size});
}

/* Reads up to the first byte that is no digit. Without ANSI mode, too large a number saturates. */
static uint64_t read_digits(Call *call, Bytes text, int radix) {
    uint64_t number = 0;
    for (int64_t i = 0; i < text.size; i++) {
        int digit = digit_value(text.data[i]);
        if (digit >= radix)
            break;
        if (ckd_mul(&number, number, (uint64_t)radix) ||
            ckd_add(&number, number, (uint64_t)digit)) {
            call_reject(call, "ARITHMETIC_OVERFLOW", "`conv` cannot fit '%.*s' in 64 bits.",
                        BYTES_ARG(text));
            return UINT64_MAX;
        }
    }
    return number;
}

static bool is_radix(int64_t radix) {
    return radix >= MIN_RADIX && radix <= MAX_RADIX;
}

/* The result is unsigned, unless the radix to write in is negative. */
static Value conv(Call *call, const Value *args) {
    Bytes text = text_trim_spaces(args[0].bytes, TEXT_BOTH);
    int64_t from = args[1].integer, to = args[2].integer;
    if (!is_radix(from) || !is_radix(max64(to, -to)) || text.size == 0)
        return value_null();
    bool has_minus = text.data[0] == '-';
    uint64_t number = read_digits(call, bytes_slice(text, has_minus, text.size), (int)from);
    bool has_top_bit = number > INT64_MAX;
    if (to < 0)
        return format_in_radix(call->cx, has_minus || has_top_bit, has_top_bit ? -number : number,
                               (int)-to);
    if (has_minus)
        number = has_top_bit ? UINT64_MAX : -number;
    return format_in_radix(call->cx, false, number, (int)to);
}

const Function hex_functions[] = {
    {.name = "hex",
     .signature = "any -> string",
     .bind = bind_hex,
     .emit = emit_hex,
     .kernel = hex,
     .never_null = true,
     .summary = "A number as 64-bit two's complement, or the bytes of a text, in hexadecimal.",
     .example = "hex(48879)"},
    {.name = "unhex",
     .signature = "string -> binary",
     .kernel = unhex,
     .summary = "The bytes that hexadecimal digits spell; NULL if anything else is among them.",
     .example = "string(unhex('70656172'))"},
    {.name = "bin",
     .signature = "bigint -> string",
     .emit = emit_ascii_kernel,
     .kernel = bin,
     .never_null = true,
     .summary = "A number as 64-bit two's complement in binary digits.",
     .example = "bin(44)"},
    {.name = "conv",
     .signature = "string, int, int -> string",
     .emit = emit_ascii_kernel,
     .kernel = conv,
     .summary = "Rewrites a number from one radix (2 to 36) in another, as unsigned 64 bits unless "
                "the second radix is negative.",
     .example = "conv('ff', 16, 8)"},
    {},
};
