/* Formats and parses eight digits at a time within a 64-bit lane (SWAR). */
#include "ir/values/digits.h"

#include "ir/builder/control.h"

enum { GROUP_DIGITS = 8, MAX_GROUPS = 3, MAX_DIGITS = 20 };

constexpr int GROUP_BASE = 100'000'000;
constexpr int64_t ASCII_ZEROES = 0x3030303030303030;

/* Splits each element into its quotient (low half) and remainder (high half). */
static LLVMValueRef split_digits(Ir *ir, LLVMValueRef lanes, int divisor, int64_t factor,
                                 int shift) {
    int64_t half = LLVMGetIntTypeWidth(ir_element_type(lanes)) / 2;
    LLVMValueRef scaled = IR(Mul, lanes, ir_like(ir, lanes, factor));
    LLVMValueRef quotient = IR(LShr, scaled, ir_like(ir, lanes, shift));
    LLVMValueRef remainder = IR(Sub, lanes, IR(Mul, quotient, ir_like(ir, lanes, divisor)));
    return IR(Or, quotient, IR(Shl, remainder, ir_like(ir, lanes, half)));
}

/* The eight digits of a number below 10^8, in memory order. */
static LLVMValueRef format_eight_digits(Ir *ir, Int number) {
    LLVMValueRef lanes = ir_resize(ir, int_lanes(ir, number, ir->i32), ir->i64, false);
    LLVMValueRef fours = number.max < 10000 ? IR(Shl, lanes, ir_like(ir, lanes, 32))
                                            : split_digits(ir, lanes, 10000, 109951163, 40);
    LLVMValueRef twos = split_digits(ir, ir_bitcast(ir, fours, ir->i32), 100, 5243, 19);
    LLVMValueRef ones = split_digits(ir, ir_bitcast(ir, twos, ir->i16), 10, 103, 10);
    return IR(Or, ir_bitcast(ir, ones, ir->i64), ir_like(ir, lanes, ASCII_ZEROES));
}

/* Bounds the number by powers of ten; one with its top bit set is past them all but the last. */
static Int count_digits(Ir *ir, Int number, int min_digits) {
    Int count = int_constant(ir, min_digits);
    Int half = number.min < 0 ? INT_BY(and, int_shift_right(ir, number, 1), INT64_MAX) : number;
    uint64_t power = 1;
    for (int digits = 1; digits < MAX_DIGITS; digits++) {
        power *= 10;
        uint64_t limit = number.min < 0 ? power / 2 : power;
        if (digits >= min_digits && limit <= INT64_MAX)
            count = int_add(ir, count, int_from_mask(ir, INT_IS(SGE, half, (int64_t)limit)));
    }
    return count;
}

/* Takes the last eight digits off the number. */
static Int take_group(Ir *ir, Int *number) {
    Int rest = number->min < 0
                   ? INT_BY(divide, INT_BY(and, int_shift_right(ir, *number, 1), INT64_MAX),
                            GROUP_BASE / 2)
                   : INT_BY(divide, *number, GROUP_BASE);
    Int group = int_subtract(ir, *number, INT_BY(multiply, rest, GROUP_BASE));
    *number = rest;
    return int_assume(ir, group, 0, GROUP_BASE - 1);
}

/* Turns the zero that stands `size` bytes from the end into a minus sign, if this group has it. */
static LLVMValueRef prepend_sign(Ir *ir, LLVMValueRef digits, int group, Int size,
                                 Mask is_negative) {
    if (mask_is_none(is_negative))
        return digits;
    Mask is_here = INT_IS(EQ, int_shift_right(ir, INT_BY(subtract, size, 1), 3), group);
    LLVMValueRef shift = int_lanes(ir, INT_BY(and, INT_BY(multiply, size, -8), 63), ir->i64);
    LLVMValueRef flipped = IR(Xor, digits, IR(Shl, ir_like(ir, digits, '0' ^ '-'), shift));
    return ir_select(ir, mask_and(ir, is_negative, is_here), flipped, digits);
}

/* Each lane's digits end a slot of whole words, and its text is the tail of that slot. */
static Lanes write_digits(Ir *ir, Int number, int min_digits, Mask is_negative) {
    Int size = int_add(ir, count_digits(ir, number, min_digits), int_from_mask(ir, is_negative));
    int groups = (int)min64((size.max + GROUP_DIGITS - 1) / GROUP_DIGITS, MAX_GROUPS);
    LLVMValueRef words[MAX_GROUPS];
    for (int i = 0; i < groups; i++)
        words[groups - 1 - i] = prepend_sign(ir, format_eight_digits(ir, take_group(ir, &number)),
                                             i, size, is_negative);
    ir_interleave(ir, words, groups);
    int64_t slot_size = (int64_t)GROUP_DIGITS * groups;
    LLVMValueRef slots = ir_scratch(ir, ir_i64(ir, slot_size * ir->width));
    for (int64_t i = 0; i < groups; i++)
        ir_store(ir, words[i], ir_offset(ir, slots, i * 8 * ir->width));

    LLVMValueRef lane = ir_lane_numbers(ir, ir->i64);
    LLVMValueRef ends = IR(Mul, IR(Add, lane, ir_like(ir, lane, 1)), ir_like(ir, lane, slot_size));
    Int end = int_from_lanes(ir, IR(Add, ir_address(ir, slots), ends));
    Lanes text = lanes_bytes(ir, TYPE(STRING), int_subtract(ir, end, size), size);
    text.is_padded = text.is_ascii = true;
    return text;
}

static Lanes create_string_constant(Ir *ir, const char *text) {
    return lanes_constant(ir, TYPE(STRING), value_bytes(bytes_of(text)));
}

Lanes digits_unsigned(Ir *ir, Int number, int min_digits) {
    if (int_is_constant(number))
        return create_string_constant(
            ir, context_format(ir->cx, "%0*llu", min_digits, (unsigned long long)number.min));
    return write_digits(ir, number, min_digits, mask_constant(ir, false));
}

Lanes digits_signed(Ir *ir, Int number) {
    if (int_is_constant(number))
        return create_string_constant(ir, context_format(ir->cx, "%lld", (long long)number.min));
    return write_digits(ir, int_abs(ir, number), 1, INT_IS(SLT, number, 0));
}

/* Reading */

constexpr int64_t EACH_BYTE = 0x0101010101010101;

/* Eight bytes, less '0' each. */
static Int load_digits(Ir *ir, Int address, Mask mask) {
    LLVMValueRef word = ir_gather(ir, ir->i64, int_lanes(ir, address, ir->i64), mask);
    return INT_BY(xor, int_from_lanes(ir, word), ASCII_ZEROES);
}

/* Joins neighbours into pairs, fours and then all eight. */
static Int parse_digits(Ir *ir, Int digits, Mask *is_unread) {
    static const struct {
        int64_t factor, kept;
    } rounds[] = {{10, 0x00FF00FF00FF00FF}, {100, 0x0000FFFF0000FFFF}, {10000, 0xFFFFFFFF}};
    Int excess = int_or(ir, digits, INT_BY(add, digits, 6 * EACH_BYTE));
    *is_unread = mask_or(ir, *is_unread, INT_IS(NE, INT_BY(and, excess, ~(0xF * EACH_BYTE)), 0));
    for (int i = 0; i < COUNT_OF(rounds); i++) {
        LLVMValueRef lanes = int_lanes(ir, digits, ir->i64);
        Int later = int_from_lanes(ir, IR(LShr, lanes, ir_like(ir, lanes, 8 << i)));
        digits = int_add(ir, INT_BY(multiply, digits, rounds[i].factor), later);
        digits = INT_BY(and, digits, rounds[i].kept);
    }
    return int_assume(ir, digits, 0, 99'999'999);
}

/* The sign is read as a zero. Shifting the first word up puts zeros before its digits, and drops
 * the bytes that are past the text or belong to its last eight. */
Int digits_read(Ir *ir, Lanes text, Mask *is_unread) {
    Int front = load_digits(ir, text.address, ir_active(ir));
    Mask is_negative = INT_IS(EQ, INT_BY(and, front, 0xFF), '-' ^ '0');
    front = int_select(ir, is_negative, INT_BY(and, front, ~0xFF), front);
    *is_unread = mask_or(ir, INT_IS(SGT, text.size, 16),
                         int_compare(ir, LLVMIntSLE, text.size, int_from_mask(ir, is_negative)));
    Int shift = INT_BY(and, INT_BY(multiply, text.size, -8), 63);
    front =
        int_from_lanes(ir, IR(Shl, int_lanes(ir, front, ir->i64), int_lanes(ir, shift, ir->i64)));
    Int magnitude = parse_digits(ir, front, is_unread);

    Mask is_long = INT_IS(SGT, text.size, 8);
    if (!mask_is_none(is_long)) {
        Int last = int_add(ir, text.address, INT_BY(subtract, text.size, 8));
        Int back = load_digits(ir, last, mask_and(ir, ir_active(ir), is_long));
        back = parse_digits(ir, int_select(ir, is_long, back, int_constant(ir, 0)), is_unread);
        Int combined = int_add(ir, INT_BY(multiply, magnitude, 100'000'000), back);
        magnitude = int_select(ir, is_long, combined, magnitude);
    }
    return int_select(ir, is_negative, int_negate(ir, magnitude), magnitude);
}
