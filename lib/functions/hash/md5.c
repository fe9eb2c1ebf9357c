/* The algorithm is that of RFC 1321. */
#include "functions/hash/md5.h"

#include "functions/hash/words.h"
#include "functions/string/hex.h"

#include <math.h>

enum { BLOCK_WORDS = 16, STEPS = 64, END_MARK = 0x80 };

/* Eight bytes of the block, in which the text is followed by the end mark and zeros. */
static LLVMValueRef load_block_bytes(Ir *ir, Lanes text, int64_t offset) {
    LLVMValueRef zero = ir_splat(ir, ir_i64(ir, 0));
    if (offset > text.size.max)
        return zero;
    LLVMValueRef bytes = word_gather(ir, text, int_constant(ir, offset));
    LLVMValueRef bits = int_lanes(ir, int_shift_left(ir, INT_BY(and, text.size, 7), 3), ir->i64);
    LLVMValueRef kept = IR(And, bytes, IR(Not, IR(Shl, ir_like(ir, zero, -1), bits)));
    LLVMValueRef last = IR(Or, kept, IR(Shl, ir_like(ir, zero, END_MARK), bits));
    return ir_select(ir, INT_IS(SGE, text.size, offset + 8), bytes,
                     ir_select(ir, INT_IS(SGE, text.size, offset), last, zero));
}

static void load_block(Ir *ir, Lanes text, LLVMValueRef block[BLOCK_WORDS]) {
    for (int64_t i = 0; i < BLOCK_WORDS; i += 2) {
        LLVMValueRef pair = i + 2 < BLOCK_WORDS
                                ? load_block_bytes(ir, text, 4 * i)
                                : int_lanes(ir, INT_BY(multiply, text.size, 8), ir->i64);
        block[i] = word_half(ir, pair, 0);
        block[i + 1] = word_half(ir, pair, 1);
    }
}

static LLVMValueRef mix(Ir *ir, int round, LLVMValueRef b, LLVMValueRef c, LLVMValueRef d) {
    switch (round) {
    case 0:
        return IR(Xor, d, IR(And, b, IR(Xor, c, d)));
    case 1:
        return IR(Xor, c, IR(And, d, IR(Xor, b, c)));
    case 2:
        return IR(Xor, b, IR(Xor, c, d));
    default:
        return IR(Xor, c, IR(Or, b, IR(Not, d)));
    }
}

static void compress(Ir *ir, const LLVMValueRef block[BLOCK_WORDS], LLVMValueRef state[4]) {
    static const struct {
        int first_word, stride, rotations[4];
    } rounds[] = {{0, 1, {7, 12, 17, 22}},
                  {1, 5, {5, 9, 14, 20}},
                  {5, 3, {4, 11, 16, 23}},
                  {0, 7, {6, 10, 15, 21}}};
    LLVMValueRef a = state[0], b = state[1], c = state[2], d = state[3];
    for (int step = 0; step < STEPS; step++) {
        int round = step / BLOCK_WORDS;
        LLVMValueRef word =
            block[(rounds[round].first_word + rounds[round].stride * step) % BLOCK_WORDS];
        LLVMValueRef sum =
            IR(Add, a, word_plus(ir, word, (uint64_t)ldexp(fabs(sin(step + 1)), 32)));
        sum = IR(Add, sum, mix(ir, round, b, c, d));
        a = d;
        d = c;
        c = b;
        b = IR(Add, b, word_rotate(ir, sum, rounds[round].rotations[step % 4]));
    }
    LLVMValueRef results[] = {a, b, c, d};
    for (int i = 0; i < 4; i++)
        state[i] = IR(Add, state[i], results[i]);
}

Lanes emit_md5_lanes(Ir *ir, Lanes text) {
    static const uint32_t initial[] = {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476};
    LLVMValueRef block[BLOCK_WORDS], state[4];
    load_block(ir, text, block);
    for (int i = 0; i < 4; i++)
        state[i] = ir_like(ir, block[0], initial[i]);
    compress(ir, block, state);
    return hex_encode_lanes(ir, state, 4, HEX_LOWER);
}
