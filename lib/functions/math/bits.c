/* Operations on the bits of integers. */
#include "functions/math/math.h"

static Expr *bind_bitwise(Binder *binder, Expr *call) {
    const ws_type *type = find_operand_type(binder, call, TYPE(INT));
    return type && type_is_integral(type) ? bind_operands(binder, call, type) : nullptr;
}

static Lanes emit_bitwise(Ir *ir, const Expr *call, const Lanes *args) {
    LLVMOpcode opcode = call->function->variant;
    Int a = args[0].integer, b = args[1].integer;
    Int result = opcode == LLVMAnd  ? int_and(ir, a, b)
                 : opcode == LLVMOr ? int_or(ir, a, b)
                                    : int_xor(ir, a, b);
    return lanes_integer(ir, call->type, result);
}

static Lanes emit_complement(Ir *ir, const Expr *call, const Lanes *args) {
    return lanes_integer(ir, call->type, int_subtract(ir, int_constant(ir, -1), args[0].integer));
}

static Int shift_by_lanes(Ir *ir, LLVMOpcode opcode, Int number, Int count, int bits) {
    LLVMTypeRef element = ir_integer_type(ir, bits);
    LLVMValueRef counts = int_lanes(ir, count, element);
    counts = IR(And, counts, ir_like(ir, counts, bits - 1));
    Int result = int_from_lanes(ir, IR(BinOp, opcode, int_lanes(ir, number, element), counts));
    if (opcode == LLVMAShr || (opcode == LLVMLShr && number.min >= 0))
        return int_assume(ir, result, min64(number.min, 0), max64(number.max, 0));
    return result;
}

static Int shift_by_constant(Ir *ir, LLVMOpcode opcode, Int number, int count, int bits) {
    if (opcode == LLVMShl)
        return int_wrap(ir, int_shift_left(ir, number, count), bits);
    if (opcode == LLVMAShr || number.min >= 0 || count == 0)
        return int_shift_right(ir, number, count);
    Int result = shift_by_lanes(ir, opcode, number, int_constant(ir, count), bits);
    return int_assume(ir, result, 0, (int64_t)(UINT64_MAX >> (64 - bits + count)));
}

static Lanes emit_shift(Ir *ir, const Expr *call, const Lanes *args) {
    LLVMOpcode opcode = call->function->variant;
    int bits = integral_bits(call->type);
    Int number = args[0].integer, count = args[1].integer;
    return lanes_integer(
        ir, call->type,
        int_is_constant(count)
            ? shift_by_constant(ir, opcode, number, (int)(count.min & (bits - 1)), bits)
            : shift_by_lanes(ir, opcode, number, count, bits));
}

/* A bigint is shifted as it is, and anything else as an int. */
static Expr *bind_shift(Binder *binder, Expr *call) {
    call->type = call->args[0]->type->kind == WS_BIGINT ? TYPE(BIGINT) : TYPE(INT);
    call->args[0] = bind_implicit_cast(binder, call->args[0], call->type);
    return call->args[0] ? call : nullptr;
}

static Expr *bind_bit_count(Binder *binder, Expr *call) {
    if (call->args[0]->type->kind > WS_BIGINT)
        return nullptr;
    call->args[0] = bind_cast(binder, call->args[0], TYPE(BIGINT));
    return call;
}

static Lanes emit_bit_count(Ir *ir, const Expr *call, const Lanes *args) {
    LLVMValueRef count = IR_INTRINSIC(ir, "llvm.ctpop", int_lanes(ir, args[0].integer, ir->i64));
    return lanes_integer(ir, call->type, int_assume(ir, int_from_lanes(ir, count), 0, 64));
}

static Lanes emit_bit_get(Ir *ir, const Expr *call, const Lanes *args) {
    int last = integral_bits(args[0].type) - 1;
    Int position = args[1].integer;
    ir_fail_if(ir, int_outside(ir, position, 0, last), call->position,
               "INVALID_PARAMETER_VALUE.BIT_POSITION_RANGE",
               context_format(ir->cx, "The bits of this %s have positions from 0 to %d.",
                              type_name(ir->cx, args[0].type), last));
    Int shifted = shift_by_lanes(ir, LLVMAShr, args[0].integer, position, 64);
    return lanes_integer(ir, call->type, INT_BY(and, shifted, 1));
}

#define BITWISE(opcode)                                                                            \
    .signature = "any, any -> ?", .bind = bind_bitwise, .emit = emit_bitwise, .variant = (opcode)
#define SHIFT(opcode)                                                                              \
    .signature = "any, int -> ?", .bind = bind_shift, .emit = emit_shift, .variant = (opcode)

const Function bit_functions[] = {
    {.name = "&",
     BITWISE(LLVMAnd),
     .summary = "The bits that are set in both integers.",
     .example = "12 & 10"},
    {.name = "|",
     BITWISE(LLVMOr),
     .summary = "The bits that are set in either integer.",
     .example = "12 | 10"},
    {.name = "^",
     BITWISE(LLVMXor),
     .summary = "The bits in which two integers differ.",
     .example = "12 ^ 10"},
    {.name = "~",
     .signature = "integral -> $1",
     .emit = emit_complement,
     .summary = "The integer with every bit flipped.",
     .example = "~12"},
    {.name = "shiftleft",
     SHIFT(LLVMShl),
     .summary = "Shifts an int or a bigint left, as `<<`, by a count taken modulo 32 or 64.",
     .example = "shiftleft(3, 4)"},
    {.name = "shiftright",
     SHIFT(LLVMAShr),
     .summary = "Shifts right and keeps the sign, as `>>`.",
     .example = "shiftright(-48, 4)"},
    {.name = "shiftrightunsigned",
     SHIFT(LLVMLShr),
     .summary = "Shifts right and fills with zeros, as `>>>`.",
     .example = "shiftrightunsigned(-1, 28)"},
    {.name = "bit_count",
     .signature = "any -> int",
     .bind = bind_bit_count,
     .emit = emit_bit_count,
     .summary = "How many bits are set in an integer or boolean, widened to a bigint.",
     .example = "bit_count(255)"},
    {.name = "bit_get",
     .signature = "integral, int -> tinyint",
     .emit = emit_bit_get,
     .summary = "The bit at a position, counted from 0 at the lowest.",
     .example = "bit_get(12, 2)"},
    {.name = "getbit", .alias_of = "bit_get"},
    {},
};
