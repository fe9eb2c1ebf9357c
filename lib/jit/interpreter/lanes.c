/* Chooses the instructions for an operation on values of a given shape.
 *
 * Common operations on words have opcodes. Everything else calls a LaneLoop, with a scalar as a
 * vector of one lane. Masks are bits, so for other than bitwise logic they are widened to bytes. */
#include "jit/interpreter/translator.h"

static Element get_element(Translator *translator, Shape shape) {
    if (shape.is_float)
        return shape.bits == 32 ? ELEMENT_F32 : ELEMENT_F64;
    if (shape.bits < 8 || shape.bits > 128 || shape.bits & (shape.bits - 1))
        fail_unsupported_ir(translator,
                            context_format(translator->cx, "this operation on i%d", shape.bits));
    return (Element)(ELEMENT_I8 + __builtin_ctz((unsigned)shape.bits / 8));
}

static Instruction make_loop(Translator *translator, LaneLoop *loop, int count, Operands operands) {
    if (!loop)
        fail_unsupported_ir(translator, "this combination of operation and element type");
    return (Instruction){.opcode = OP_LOOP,
                         .count = (uint32_t)count,
                         .a = operands.a,
                         .b = operands.b,
                         .c = operands.c,
                         .loop = loop};
}

/* For loops that write whole blocks. A scalar result is moved from the first lane to a word. */
static Register emit_loop(Translator *translator, Instruction loop, Shape result) {
    Register array = emit_instruction(translator, loop, get_array_size(result));
    return shape_is_word(result) ? emit_word(translator, OP_MOVE, result.bits, array, 0) : array;
}

static bool is_splat(const Translator *translator, Register value, Shape shape) {
    return translator->registers.items[value].splat_bits == shape.bits;
}

/* Uses the loop that takes `b` as a scalar where it can, which leaves most splats dead. */
static Instruction choose_loop(Translator *translator, LaneOperation operation, Shape shape,
                               Operands operands) {
    const LaneLoops *loops = &arithmetic_loops[operation][get_element(translator, shape)];
    bool is_commutative = loops->reduction || (operation == LANE_MUL && !shape.is_float);
    if (is_commutative && is_splat(translator, operands.a, shape))
        operands = (Operands){.a = operands.b, .b = operands.a};
    if (!loops->scalar_b || !is_splat(translator, operands.b, shape))
        return make_loop(translator, loops->vector, shape.lanes, operands);
    operands.b = translator->registers.items[operands.b].splat_source;
    return make_loop(translator, loops->scalar_b, shape.lanes, operands);
}

static Register widen_mask(Translator *translator, Shape shape, Register mask) {
    return emit_conversion(translator, shape, shape_with_bits(shape, 8), true, mask);
}

static Register narrow_to_mask(Translator *translator, Shape shape, Register bytes) {
    return emit_conversion(translator, shape_with_bits(shape, 8), shape, false, bytes);
}

static Register emit_splat_constant(Translator *translator, Shape shape, uint64_t word) {
    return emit_movement(translator, MOVE_SPLAT, shape,
                         (Operands){.a = get_word_constant(translator, word)});
}

/* Arithmetic */

/* The opcode for a word of this shape, or OP_LABEL if there is none. */
static Opcode get_word_opcode(LaneOperation operation, Shape shape) {
    if (shape.is_float && (shape.bits != 64 || operation > LANE_MUL))
        return OP_LABEL;
    // clang-format off
    switch (operation) {
    case LANE_ADD: return shape.is_float ? OP_FADD : OP_ADD;
    case LANE_SUB: return shape.is_float ? OP_FSUB : OP_SUB;
    case LANE_MUL: return shape.is_float ? OP_FMUL : OP_MUL;
    case LANE_AND: return OP_AND;
    case LANE_OR: return OP_OR;
    case LANE_XOR: return OP_XOR;
    case LANE_SHL: return OP_SHL;
    case LANE_LSHR: return OP_LSHR;
    case LANE_ASHR: return OP_ASHR;
    case LANE_UMIN: return OP_UMIN;
    case LANE_UMAX: return OP_UMAX;
    case LANE_SMIN: return OP_SMIN;
    case LANE_SMAX: return OP_SMAX;
    case LANE_CTPOP: return OP_CTPOP;
    case LANE_CTTZ: return OP_CTTZ;
    default: return OP_LABEL;
    }
    // clang-format on
}

static Register emit_mask_arithmetic(Translator *translator, LaneOperation operation, Shape shape,
                                     Operands operands) {
    if (operation >= LANE_ABS)
        fail_unsupported_ir(translator, "bit counts and funnel shifts of masks");
    if (operation != LANE_AND && operation != LANE_OR && operation != LANE_XOR) {
        operands.a = widen_mask(translator, shape, operands.a);
        operands.b = widen_mask(translator, shape, operands.b);
        return narrow_to_mask(
            translator, shape,
            emit_arithmetic(translator, operation, shape_with_bits(shape, 8), operands));
    }
    if (shape_is_word(shape))
        return emit_word(translator, get_word_opcode(operation, shape), shape.lanes, operands.a,
                         operands.b);
    Shape words = {.bits = 64, .lanes = (shape.lanes + 63) / 64, .is_vector = true};
    return emit_arithmetic(translator, operation, words, operands);
}

Register emit_arithmetic(Translator *translator, LaneOperation operation, Shape shape,
                         Operands operands) {
    if (shape_is_mask(shape))
        return emit_mask_arithmetic(translator, operation, shape, operands);
    Opcode opcode = get_word_opcode(operation, shape);
    if (shape_is_word(shape) && opcode != OP_LABEL)
        return emit_word(translator, opcode, shape.bits, operands.a, operands.b);
    return emit_loop(translator, choose_loop(translator, operation, shape, operands), shape);
}

Register emit_reduction(Translator *translator, LaneOperation operation, Shape shape, Register a) {
    Shape result = {.bits = shape.bits, .lanes = 1};
    if (shape_is_mask(shape)) {
        a = widen_mask(translator, shape, a);
        shape.bits = 8;
    }
    LaneLoop *loop = arithmetic_loops[operation][get_element(translator, shape)].reduction;
    return emit_loop(translator, make_loop(translator, loop, shape.lanes, (Operands){.a = a}),
                     result);
}

static Register compare_words(Translator *translator, LaneOperation operation, bool is_inverted,
                              int bits, Register a, Register b) {
    if (operation == LANE_EQ)
        return emit_word(translator, is_inverted ? OP_NE : OP_EQ, bits, a, b);
    bool is_signed = operation == LANE_LT || operation == LANE_GT;
    bool is_swapped = (operation == LANE_GT || operation == LANE_UGT) != is_inverted;
    Opcode opcode = is_inverted ? (is_signed ? OP_SLE : OP_ULE) : (is_signed ? OP_SLT : OP_ULT);
    return emit_word(translator, opcode, bits, is_swapped ? b : a, is_swapped ? a : b);
}

Register emit_comparison(Translator *translator, LaneOperation operation, bool is_inverted,
                         Shape shape, Register a, Register b) {
    if (shape_is_mask(shape)) {
        a = widen_mask(translator, shape, a);
        b = widen_mask(translator, shape, b);
        shape.bits = 8;
    } else if (shape_is_word(shape) && !shape.is_float) {
        return compare_words(translator, operation, is_inverted, shape.bits, a, b);
    }
    Operands operands = {a, b, get_word_constant(translator, is_inverted ? UINT64_MAX : 0)};
    return emit_instruction(translator, choose_loop(translator, operation, shape, operands),
                            get_register_size(shape_with_bits(shape, 1)));
}

/* Conversions */

static Register resize_word(Translator *translator, int from_bits, int to_bits, bool is_signed,
                            Register a) {
    if (to_bits < from_bits)
        return emit_word(translator, OP_MOVE, to_bits, a, 0);
    if (!is_signed || to_bits == from_bits)
        return a;
    Instruction extension = {.opcode = OP_SIGN_EXTEND,
                             .count = 64 - (uint32_t)from_bits,
                             .a = a,
                             .immediate = get_low_bits(to_bits)};
    return emit_instruction(translator, extension, WORD_SIZE);
}

static Register convert_mask(Translator *translator, Shape to, bool is_signed, Register mask) {
    Shape integers = shape_with_bits(to, (int)min64(to.bits, 64));
    Register ones = emit_splat_constant(translator, integers, is_signed ? UINT64_MAX : 1);
    Register zeros = emit_splat_constant(translator, integers, 0);
    Register lanes =
        emit_movement(translator, MOVE_SELECT, integers, (Operands){ones, zeros, mask});
    return emit_conversion(translator, integers, to, is_signed, lanes);
}

Register emit_conversion(Translator *translator, Shape from, Shape to, bool is_signed, Register a) {
    if (from.bits == to.bits && from.is_float == to.is_float)
        return a;
    if (shape_is_mask(from))
        return convert_mask(translator, to, is_signed, a);
    if (shape_is_mask(to)) {
        Register zeros = emit_splat_constant(translator, from, 0);
        Operands operands = {.a = a, .b = emit_splat_constant(translator, from, 1)};
        return emit_comparison(translator, LANE_EQ, true, from,
                               emit_arithmetic(translator, LANE_AND, from, operands), zeros);
    }
    if (shape_is_word(from) && !from.is_float) {
        if (shape_is_word(to) && !to.is_float)
            return resize_word(translator, from.bits, to.bits, is_signed, a);
        a = resize_word(translator, from.bits, 64, is_signed, a);
        from.bits = 64;
    }
    if (!from.is_float && !to.is_float && shape_is_word(to))
        return emit_word(translator, OP_MOVE, to.bits, a, 0);
    LaneLoop *loop =
        conversion_loops[is_signed][get_element(translator, from)][get_element(translator, to)];
    return emit_loop(translator, make_loop(translator, loop, to.lanes, (Operands){.a = a}), to);
}

/* Movements */

static Register splat_bit(Translator *translator, Shape shape, Register bit) {
    if (shape_is_word(shape))
        return resize_word(translator, 1, shape.lanes, true, bit);
    Shape words = {.bits = 64, .lanes = (shape.lanes + 63) / 64, .is_vector = true};
    return emit_movement(translator, MOVE_SPLAT, words,
                         (Operands){.a = resize_word(translator, 1, 64, true, bit)});
}

/* b ^ ((a ^ b) & c) */
static Register select_bits(Translator *translator, Shape shape, Operands operands) {
    Register different = emit_arithmetic(translator, LANE_XOR, shape, operands);
    Register flipped =
        emit_arithmetic(translator, LANE_AND, shape, (Operands){.a = different, .b = operands.c});
    return emit_arithmetic(translator, LANE_XOR, shape, (Operands){.a = operands.b, .b = flipped});
}

static Register move_mask(Translator *translator, Movement movement, Shape shape,
                          Operands operands) {
    if (movement == MOVE_SPLAT)
        return splat_bit(translator, shape, operands.a);
    if (movement == MOVE_SELECT)
        return select_bits(translator, shape, operands);
    if (movement == MOVE_EXTRACT && shape_is_word(shape))
        return emit_word(translator, OP_LSHR, 1, operands.a, operands.b);
    operands.a = widen_mask(translator, shape, operands.a);
    Register bytes = emit_movement(translator, movement, shape_with_bits(shape, 8), operands);
    return movement == MOVE_EXTRACT ? emit_word(translator, OP_MOVE, 1, bytes, 0)
                                    : narrow_to_mask(translator, shape, bytes);
}

/* Saves splatting a constant at run time. */
static Register fold_splat(Translator *translator, Shape shape, Bytes word) {
    size_t element_size = (size_t)shape.bits / 8;
    uint8_t *data = context_zeroed(translator->cx, (size_t)shape.lanes, element_size);
    for (size_t i = 0; i < (size_t)shape.lanes; i++)
        memcpy(data + i * element_size, word.data, (size_t)min64(word.size, (int64_t)element_size));
    return add_constant(translator, data, shape_get_size(shape));
}

Register emit_movement(Translator *translator, Movement movement, Shape shape, Operands operands) {
    if (shape_is_mask(shape))
        return move_mask(translator, movement, shape, operands);
    /* Floats move as integers of their size. */
    LaneLoop *loop =
        movement_loops[movement][get_element(translator, shape_with_bits(shape, shape.bits))];
    Instruction instruction = make_loop(translator, loop, shape.lanes, operands);
    if (movement == MOVE_STORE_STRIDED) {
        instruction.opcode = OP_STORE_LOOP;
        emit_side_effect(translator, instruction);
        return ZERO_REGISTER;
    }
    if (movement == MOVE_EXTRACT)
        shape = (Shape){.bits = shape.bits, .lanes = 1};
    Bytes constant = translator->registers.items[operands.a].constant;
    Register result = movement == MOVE_SPLAT && constant.data
                          ? fold_splat(translator, shape, constant)
                          : emit_instruction(translator, instruction, get_register_size(shape));
    if (movement == MOVE_SPLAT) {
        translator->registers.items[result].splat_bits = shape.bits;
        translator->registers.items[result].splat_source = operands.a;
    }
    return result;
}

/* `indexes` are as MOVE_SHUFFLE takes them. */
Register emit_shuffle(Translator *translator, Shape from, Register a, Register b, int32_t *indexes,
                      int count) {
    Shape to = from;
    to.lanes = count;
    if (shape_is_mask(from)) {
        a = widen_mask(translator, from, a);
        b = widen_mask(translator, from, b);
        return narrow_to_mask(
            translator, to,
            emit_shuffle(translator, shape_with_bits(from, 8), a, b, indexes, count));
    }
    bool is_slice = indexes[0] >= 0;
    for (int i = 1; i < count; i++)
        is_slice &= indexes[i] == indexes[0] + i;
    if (is_slice) {
        Instruction copy = {.opcode = OP_COPY,
                            .count = (uint32_t)shape_get_size(to),
                            .a = a,
                            .immediate = (uint64_t)indexes[0] * (uint64_t)from.bits / 8};
        return emit_instruction(translator, copy, get_array_size(to));
    }
    Register table = add_constant(translator, indexes, count * (int)sizeof *indexes);
    return emit_movement(translator, MOVE_SHUFFLE, to, (Operands){a, b, table});
}
