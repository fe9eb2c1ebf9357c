/* Emits equality and less-than for each type. Nested values go to a kernel. */
#include "functions/logic/compare.h"

#include "functions/real.h"
#include "value/compare.h"

/* How much of two strings is compared in lanes: all if one is this short, else the first word. */
enum { SHORT_TEXT_WORDS = 3 };

/* Each of the functions below takes LLVMIntEQ or LLVMIntSLT, to which the others are reduced. */

static Mask compare_booleans(Ir *ir, LLVMIntPredicate predicate, Mask a, Mask b) {
    return predicate == LLVMIntEQ ? IR(ICmp, LLVMIntEQ, a, b) : mask_and_not(ir, b, a);
}

static Mask compare_reals(Ir *ir, LLVMIntPredicate predicate, LLVMValueRef a, LLVMValueRef b) {
    Mask b_is_nan = real_is_nan(ir, b);
    if (predicate == LLVMIntEQ)
        return mask_or(ir, IR(FCmp, LLVMRealOEQ, a, b), mask_and(ir, real_is_nan(ir, a), b_is_nan));
    if (mask_is_none(b_is_nan))
        return IR(FCmp, LLVMRealOLT, a, b);
    return mask_and_not(ir, IR(FCmp, LLVMRealULT, a, b), real_is_nan(ir, a));
}

static Mask compare_pairs(Ir *ir, LLVMIntPredicate predicate, Lanes a, Lanes b) {
    Int a_high = a.high.lanes ? a.high : lanes_high_word(ir, a);
    Int b_high = b.high.lanes ? b.high : lanes_high_word(ir, b);
    Mask by_low = IR(ICmp, predicate == LLVMIntEQ ? LLVMIntEQ : LLVMIntULT,
                     int_lanes(ir, a.integer, ir->i64), int_lanes(ir, b.integer, ir->i64));
    by_low = mask_and(ir, by_low, int_compare(ir, LLVMIntEQ, a_high, b_high));
    if (predicate == LLVMIntEQ)
        return by_low;
    return mask_or(ir, by_low, int_compare(ir, LLVMIntSLT, a_high, b_high));
}

static Value compare_values(Call *call, const Value *args) {
    const ws_type *type = call_arg_type(call, 0);
    if (call->expr->option == LLVMIntEQ)
        return value_integer(value_equal(type, args[0], args[1]));
    return value_integer(value_compare(type, args[0], args[1]) < 0);
}

/* `known`, with the lanes of `undecided` decided in C. */
static Mask finish_in_kernel(Ir *ir, const Expr *origin, LLVMIntPredicate predicate, Lanes a,
                             Lanes b, Mask known, Mask undecided) {
    static const Function overload = {
        .name = "compare", .kernel = compare_values, .never_null = true};
    Expr *call = create_kernel_call(ir, origin, &overload, a.type, 2, TYPE(BOOLEAN));
    call->option = predicate;
    Lanes args[] = {a, b};
    return ir_patch_with_kernel(ir, call, lanes_boolean(ir, known), undecided, overload.kernel,
                                args)
        .truth;
}

/* Eight bytes as a big-endian number. Those past the end are arbitrary. */
static LLVMValueRef load_text_word(Ir *ir, Lanes text, int64_t offset, Mask mask) {
    if (!text.constant) {
        LLVMValueRef address = int_lanes(ir, INT_BY(add, text.address, offset), ir->i64);
        return IR_INTRINSIC(ir, "llvm.bswap", ir_gather(ir, ir->i64, address, mask));
    }
    Bytes bytes = text.constant->bytes;
    uint64_t word = 0;
    for (int64_t i = offset; i < offset + 8; i++)
        word = word << 8 | (i < bytes.size ? bytes.data[i] : 0);
    return ir_splat(ir, ir_i64(ir, (int64_t)word));
}

static int count_compared_words(Lanes a, Lanes b, Int common_size) {
    if (!(a.is_padded || a.constant) || !(b.is_padded || b.constant))
        return 0;
    return common_size.max <= SHORT_TEXT_WORDS * 8 ? (int)(common_size.max + 7) / 8 : 1;
}

/* Stores the difference of the first bytes that differ among `size`, from `offset` on, or 0. */
static void compare_blocks(Ir *ir, const LLVMValueRef texts[2], int64_t first_offset,
                           LLVMValueRef size, LLVMValueRef result) {
    enum { BLOCK_SIZE = 32 };
    LLVMValueRef next_offset = ir_variable(ir, ir_i64(ir, first_offset)), blocks[2], bytes[2];
    MaskScope *loop = ir_loop(ir);
    LLVMValueRef offset = ir_read(ir, next_offset), end = IR(Add, offset, ir_i64(ir, BLOCK_SIZE));
    for (int i = 0; i < 2; i++)
        blocks[i] = ir_load(ir, LLVMVectorType(ir->i8, BLOCK_SIZE),
                            ir_element(ir, ir->i8, texts[i], offset));
    LLVMValueRef differences = IR(BitCast, IR(ICmp, LLVMIntNE, blocks[0], blocks[1]), ir->i32);
    LLVMValueRef equal_count = IR_INTRINSIC(ir, "llvm.cttz", differences, LLVMConstNull(ir->i1));
    /* The first byte that differs, or else the last one, or the start of the next block */
    LLVMValueRef index =
        IR_INTRINSIC(ir, "llvm.smin", IR(Add, offset, IR(ZExt, equal_count, ir->i64)),
                     IR(Sub, size, ir_i64(ir, 1)));
    for (int i = 0; i < 2; i++)
        bytes[i] = IR(ZExt, ir_load(ir, ir->i8, ir_element(ir, ir->i8, texts[i], index)), ir->i32);
    ir_store(ir, IR(Sub, bytes[0], bytes[1]), result);
    ir_store(ir, end, next_offset);
    ir_while(ir, loop, IR(ICmp, LLVMIntEQ, index, end));
    ir_close(ir, loop);
}

/* `known`, with the lanes of `undecided` decided by their bytes from `offset` to `common_size`. */
static Mask finish_in_blocks(Ir *ir, LLVMIntPredicate predicate, Lanes a, Lanes b, int64_t offset,
                             Int common_size, Mask known, Mask undecided) {
    LaneArray lefts = lane_array_create(ir, int_lanes(ir, a.address, ir->i64));
    LaneArray rights = lane_array_create(ir, int_lanes(ir, b.address, ir->i64));
    LaneArray sizes = lane_array_create(ir, int_lanes(ir, common_size, ir->i64));
    LLVMValueRef orders = ir_temporary(ir, 4 * (int64_t)ir->width), lane;
    MaskScope *loop = ir_each_lane(ir, mask_and(ir, undecided, ir_active(ir)), &lane);
    LLVMValueRef texts[] = {IR(IntToPtr, lane_array_get(ir, lefts, lane), ir->pointer),
                            IR(IntToPtr, lane_array_get(ir, rights, lane), ir->pointer)};
    compare_blocks(ir, texts, offset, lane_array_get(ir, sizes, lane),
                   ir_element(ir, ir->i32, orders, lane));
    ir_close(ir, loop);
    Int order = int_from_lanes(ir, ir_load(ir, ir_lanes_type(ir, ir->i32), orders));
    Mask differs = mask_and(ir, undecided, INT_IS(NE, order, 0));
    return predicate == LLVMIntEQ ? mask_and_not(ir, known, differs)
                                  : ir_select(ir, differs, INT_IS(SLT, order, 0), known);
}

/* The sizes decide, unless the bytes that both have differ. */
static Mask compare_texts(Ir *ir, const Expr *origin, LLVMIntPredicate predicate, Lanes a, Lanes b,
                          Mask valid) {
    Int common = int_min(ir, a.size, b.size);
    Mask result = int_compare(ir, predicate, a.size, b.size);
    Mask undecided = predicate == LLVMIntEQ ? mask_and(ir, valid, result) : valid;
    undecided = mask_and(ir, undecided, INT_IS(SGT, common, 0));

    /* Few lanes have equal sizes, so a loop over those costs less than gathering several words. */
    bool can_scan = a.is_padded && b.is_padded && !ir->is_unoptimized;
    bool skips_words = can_scan && predicate == LLVMIntEQ && common.max > 8;
    int words = skips_words ? 0 : count_compared_words(a, b, common);
    Mask readable = mask_and(ir, valid, ir_active(ir));
    for (int64_t offset = 0; offset < words * 8L; offset += 8) {
        Int spare = INT_BY(max, int_subtract(ir, int_constant(ir, offset + 8), common), 0);
        LLVMValueRef shift = int_lanes(ir, INT_BY(and, int_shift_left(ir, spare, 3), 63), ir->i64);
        LLVMValueRef x = IR(LShr, load_text_word(ir, a, offset, readable), shift);
        LLVMValueRef y = IR(LShr, load_text_word(ir, b, offset, readable), shift);
        Mask differs = mask_and(ir, undecided, IR(ICmp, LLVMIntNE, x, y));
        result = predicate == LLVMIntEQ
                     ? mask_and_not(ir, result, differs)
                     : ir_select(ir, differs, IR(ICmp, LLVMIntULT, x, y), result);
        undecided =
            mask_and(ir, mask_and_not(ir, undecided, differs), INT_IS(SGT, common, offset + 8));
    }
    if (common.max <= words * 8L)
        return result;
    if (can_scan)
        return finish_in_blocks(ir, predicate, a, b, words * 8L, common, result, undecided);
    return finish_in_kernel(ir, origin, predicate, a, b, result, undecided);
}

static Mask compare(Ir *ir, const Expr *origin, LLVMIntPredicate predicate, Lanes a, Lanes b) {
    const ws_type *type = a.type;
    if (type->kind == WS_VOID || mask_is_all(a.nulls) || mask_is_all(b.nulls))
        return mask_constant(ir, false);
    if (type->kind == WS_BOOLEAN)
        return compare_booleans(ir, predicate, a.truth, b.truth);
    if (type_is_real(type))
        return compare_reals(ir, predicate, a.real, b.real);
    if (type_is_inline(type) || (type->kind == WS_DECIMAL && !a.high.lanes && !b.high.lanes))
        return int_compare(ir, predicate, a.integer, b.integer);
    if (type->kind == WS_DECIMAL)
        return compare_pairs(ir, predicate, a, b);

    a = lanes_materialize(ir, a);
    b = lanes_materialize(ir, b);
    Mask valid = mask_not(ir, mask_or(ir, a.nulls, b.nulls));
    if (type_is_text(type))
        return compare_texts(ir, origin, predicate, a, b, valid);
    return finish_in_kernel(ir, origin, predicate, a, b, mask_constant(ir, false), valid);
}

Mask lanes_compare(Ir *ir, const Expr *origin, LLVMIntPredicate predicate, Lanes a, Lanes b) {
    switch (predicate) {
    case LLVMIntNE:
        return mask_not(ir, compare(ir, origin, LLVMIntEQ, a, b));
    case LLVMIntSGT:
        return compare(ir, origin, LLVMIntSLT, b, a);
    case LLVMIntSLE:
        return mask_not(ir, compare(ir, origin, LLVMIntSLT, b, a));
    case LLVMIntSGE:
        return mask_not(ir, compare(ir, origin, LLVMIntSLT, a, b));
    default:
        return compare(ir, origin, predicate, a, b);
    }
}

Expr *create_kernel_call(Ir *ir, const Expr *origin, const Function *overload,
                         const ws_type *arg_type, int arg_count, const ws_type *result) {
    Expr *arg = NEW(ir->cx, Expr), *call = NEW(ir->cx, Expr);
    *arg = (Expr){.kind = EXPR_COLUMN, .type = arg_type, .position = origin->position};
    *call = (Expr){.kind = EXPR_CALL,
                   .type = result,
                   .position = origin->position,
                   .function = overload,
                   .args = NEW_ARRAY(ir->cx, Expr *, arg_count),
                   .arg_count = arg_count};
    for (int i = 0; i < arg_count; i++)
        call->args[i] = arg;
    return call;
}
