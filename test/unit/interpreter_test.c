/* The interpreter must compute what LLVM's machine code does. Each test emits a pass that reads
 * random bytes, runs it in both tiers and compares the bytes that it writes. */
#include "fixtures.h"
#include "ir/builder/codegen_state.h"
#include "ir/builder/frame.h"
#include "jit/interpreter.h"
#include "jit/jit.h"

#include <math.h>

enum { BUFFER_SIZE = 1 << 16 };

typedef struct Buffers {
    uint8_t input[BUFFER_SIZE], output[BUFFER_SIZE];
} Buffers;

typedef struct TestPass {
    Ir *ir;
    LLVMValueRef buffers;
    int64_t input_size, output_size;
    int variant;
} TestPass;

typedef void TestEmitter(Ir *ir, TestPass *pass);

static LLVMValueRef read_input(TestPass *pass, LLVMTypeRef type) {
    pass->input_size += 1024;
    return ir_load(pass->ir, type, ir_offset(pass->ir, pass->buffers, pass->input_size));
}

static LLVMValueRef read_lanes(TestPass *pass, LLVMTypeRef element) {
    return read_input(pass, ir_lanes_type(pass->ir, element));
}

static Mask read_mask(TestPass *pass) {
    return mask_from_bits(pass->ir, read_input(pass, pass->ir->i64));
}

static void write_output(TestPass *pass, LLVMValueRef value) {
    Ir *ir = pass->ir;
    bool is_vector = LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind;
    if (ir_get_scalar_bits(ir, is_vector ? ir_element_type(value) : LLVMTypeOf(value)) < 8)
        value = ir_resize(ir, value, ir->i8, true);
    ck_assert_int_lt(pass->output_size, BUFFER_SIZE);
    ir_store(ir, value, ir_offset(ir, pass->buffers, BUFFER_SIZE + pass->output_size));
    pass->output_size += 512;
}

/* Half of the bytes are extreme, so that equal lanes, NaNs and limits all occur. */
static void fill_input(uint8_t *input) {
    static const uint64_t extremes[] = {0, UINT64_MAX, INT64_MAX, UINT64_C(1) << 63};
    uint64_t seed = 16;
    for (int i = 0; i < BUFFER_SIZE; i += 8) {
        uint64_t index = random_below(&seed, 8);
        uint64_t word = index < 4 ? extremes[index] : random_below(&seed, UINT64_MAX);
        memcpy(input + i, &word, sizeof word);
    }
}

static const uint8_t *run_in_tier(TestEmitter *emit, int variant, int width, bool is_unoptimized) {
    static const Settings settings;
    static Jit *jit;
    Context *cx = test_context();
    const Target *host = target_find("");
    Ir *ir =
        ir_create(cx, &settings, host->isa, (Tiers){is_unoptimized ? 0 : ALL_PASSES, width, width});
    ir_begin_pass(ir);
    emit(ir, &(TestPass){ir, IR_FRAME(ir, ir->pointer, output), .variant = variant});
    ir_end_pass(ir);
    Program *program = ir->codegen->program;
    if (is_unoptimized) {
        interpreter_load(cx, program);
    } else {
        jit = jit ? jit : jit_create(&cx->allocator);
        jit_compile(jit, cx, program, host);
    }
    ir_dispose(ir);

    Buffers *buffers = NEW(cx, Buffers);
    fill_input(buffers->input);
    Frame *frame = frame_create(cx, program, &cx->allocator);
    frame->output = buffers;
    /* The second call finds the registers as the first left them. */
    frame_call_pass(frame, 0, 0, 1);
    frame_call_pass(frame, 0, 0, 1);
    return buffers->output;
}

static void compare_tiers(TestEmitter *emit, int variant, int width) {
    static const uint8_t zeroes[BUFFER_SIZE];
    const uint8_t *expected = run_in_tier(emit, variant, width, false);
    const uint8_t *actual = run_in_tier(emit, variant, width, true);
    ck_assert(memcmp(expected, zeroes, BUFFER_SIZE) != 0);
    for (int i = 0; i < BUFFER_SIZE; i++)
        if (actual[i] != expected[i])
            ck_abort_msg("Output %d differs at byte %d for width %d.", i / 512, i % 512, width);
}

static void write_integer_operations(Ir *ir, TestPass *pass, LLVMValueRef a, LLVMValueRef b,
                                     int bits) {
    static const LLVMOpcode opcodes[] = {LLVMAdd, LLVMSub, LLVMMul, LLVMAnd, LLVMOr, LLVMXor};
    for (int i = 0; i < COUNT_OF(opcodes); i++)
        write_output(pass, IR(BinOp, opcodes[i], a, b));
    LLVMValueRef count = IR(And, b, ir_like(ir, b, bits - 1));
    write_output(pass, IR(Shl, a, count));
    write_output(pass, IR(LShr, a, count));
    write_output(pass, IR(AShr, a, count));
    for (LLVMIntPredicate predicate = LLVMIntEQ; predicate <= LLVMIntSLE; predicate++)
        write_output(pass, IR(ICmp, predicate, a, b));
    write_output(pass, ir_resize(ir, a, ir->i64, true));
    write_output(pass, ir_resize(ir, a, ir->i16, false));
    write_output(pass, ir_resize(ir, a, ir->i1, false));
    if (bits > 64)
        return;
    write_output(pass, IR_INTRINSIC(ir, "llvm.smin", a, b));
    write_output(pass, IR_INTRINSIC(ir, "llvm.umax", a, b));
    if (bits < 8)
        return;
    write_output(pass, IR_INTRINSIC(ir, "llvm.cttz", a, LLVMConstNull(ir->i1)));
    write_output(pass, IR(UDiv, a, IR(Or, b, ir_like(ir, b, 1))));
    write_output(pass, IR(UDiv, a, ir_like(ir, b, 7)));
    write_output(pass, IR_INTRINSIC(ir, "llvm.ctlz", a, LLVMConstNull(ir->i1)));
    write_output(pass, IR_INTRINSIC(ir, "llvm.abs", a, LLVMConstNull(ir->i1)));
    write_output(pass, IR_INTRINSIC(ir, "llvm.fshl", a, IR(Not, a), b));
    write_output(pass, IR_INTRINSIC(ir, "llvm.fshr", a, IR(Not, a), b));
    write_output(pass, IR(SRem, a, IR(Or, count, ir_like(ir, count, 1))));
    write_output(pass, IR(UIToFP, ir_resize(ir, a, ir->i64, false),
                          LLVMGetTypeKind(LLVMTypeOf(a)) == LLVMVectorTypeKind
                              ? ir_lanes_type(ir, ir->f64)
                              : ir->f64));
}

static const int integer_sizes[] = {1, 8, 16, 32, 64, 4, 128};

static void emit_scalar_integers(Ir *ir, TestPass *pass) {
    int bits = integer_sizes[pass->variant];
    LLVMTypeRef type = ir_integer_type(ir, bits), memory_type = ir_integer_type(ir, 128);
    for (int i = 0; i < 3; i++) {
        LLVMValueRef a = ir_resize(ir, read_input(pass, memory_type), type, false);
        LLVMValueRef b = ir_resize(ir, read_input(pass, memory_type), type, false);
        write_integer_operations(ir, pass, a, i ? b : ir_like(ir, a, -3), bits);
    }
}

LOOP_TEST(scalar_integers_of_any_size, COUNT_OF(integer_sizes)) {
    compare_tiers(emit_scalar_integers, _i, 1);
}

static void emit_vector_integers(Ir *ir, TestPass *pass) {
    int bits = integer_sizes[pass->variant];
    LLVMTypeRef element = ir_integer_type(ir, bits);
    LLVMValueRef a = bits == 1 ? read_mask(pass) : read_lanes(pass, element);
    LLVMValueRef b = bits == 1 ? read_mask(pass) : read_lanes(pass, element);
    LLVMValueRef splat = ir_splat(ir, IR(ExtractElement, b, ir_i32(ir, 3)));
    write_integer_operations(ir, pass, a, b, bits);
    write_integer_operations(ir, pass, a, splat, bits);
    write_integer_operations(ir, pass, splat, a, bits);
    write_output(pass, IR_INTRINSIC(ir, "llvm.vector.reduce.smax", a));
    write_output(pass, IR_INTRINSIC(ir, "llvm.vector.reduce.add", a));
}

LOOP_TEST(vector_integers_masks_and_splats, 5) {
    compare_tiers(emit_vector_integers, _i, 16);
}

static void emit_float_comparisons(Ir *ir, TestPass *pass) {
    LLVMTypeRef element = pass->variant ? ir->f64 : ir->f32;
    LLVMValueRef a = read_lanes(pass, element), b = read_lanes(pass, element);
    for (LLVMRealPredicate predicate = LLVMRealOEQ; predicate <= LLVMRealUNE; predicate++) {
        write_output(pass, IR(FCmp, predicate, a, b));
        write_output(pass, IR(FCmp, predicate, a, ir_like_real(ir, a, 0)));
        write_output(pass, IR(FCmp, predicate, IR(ExtractElement, a, ir_i32(ir, predicate)),
                              LLVMConstReal(element, 0)));
    }
}

LOOP_TEST(float_predicates_with_nan_and_signed_zero, 2) {
    compare_tiers(emit_float_comparisons, _i, MAX_WIDTH);
}

static void emit_movements(Ir *ir, TestPass *pass) {
    LLVMTypeRef element = pass->variant ? ir->i64 : ir->i16;
    LLVMValueRef lanes = read_lanes(pass, element), zeroes = ir_like(ir, lanes, 0);
    Mask mask = read_mask(pass);
    mask = IR(Xor, mask, IR(ICmp, LLVMIntSLT, lanes, zeroes));
    Mask prefix = mask_first(ir, mask_count(ir, mask));
    write_output(pass, ir_select(ir, prefix, ir_compress(ir, lanes, mask), zeroes));
    write_output(pass, mask_and(ir, prefix, ir_compress(ir, IR(IsNull, lanes), mask)));
    write_output(pass, ir_select(ir, mask, ir_expand(ir, lanes, mask), zeroes));
    write_output(pass, ir_permute(ir, lanes, read_lanes(pass, ir->i32)));
    write_output(pass, ir_running_sum(ir, lanes));
    write_output(pass, ir_masked_load(ir, element, pass->buffers, mask));
    LLVMValueRef offsets = ir_resize(ir, read_lanes(pass, ir->i8), ir->i64, false);
    LLVMValueRef addresses = IR(Add, ir_address(ir, pass->buffers), offsets);
    write_output(pass, ir_gather(ir, element,
                                 ir_select(ir, mask, addresses, ir_like(ir, addresses, 0)), mask));
    LLVMValueRef vectors[] = {lanes, zeroes, read_lanes(pass, element)};
    Mask masks[] = {mask, prefix};
    ir_interleave(ir, vectors, COUNT_OF(vectors));
    ir_interleave(ir, masks, COUNT_OF(masks));
    write_output(pass, vectors[2]);
    write_output(pass, masks[1]);
    write_output(pass, ir_slice(ir, ir_concat(ir, vectors, 3), ir->width + 1, ir->width));
}

LOOP_TEST(primitives_match_shuffle_networks, 2) {
    compare_tiers(emit_movements, _i, 4);
    compare_tiers(emit_movements, _i, MAX_WIDTH);
}

static void emit_long_masks(Ir *ir, TestPass *pass) {
    LLVMTypeRef type = LLVMVectorType(ir->i8, 192);
    LLVMValueRef a = read_input(pass, type), b = read_input(pass, type);
    Mask mask = IR(And, IR(ICmp, LLVMIntULE, a, b), IR(Not, IR(IsNull, a)));
    write_output(pass, IR(Select, mask, a, b));
    write_output(pass, IR(ExtractElement, mask, ir_i32(ir, 150)));
    write_output(pass, ir_slice(ir, mask, 60, 10));
}

TEST(masks_of_more_than_64_lanes) {
    compare_tiers(emit_long_masks, 0, MAX_WIDTH);
}

static void emit_constant_expressions(Ir *ir, TestPass *pass) {
    LLVMValueRef words = ir_bitcast(ir, ir_lane_numbers(ir, ir->i32), ir->i64);
    write_output(pass, IR(Add, words, ir_like(ir, words, 7)));
    write_output(pass, ir_slice(ir, words, 1, 3));
    write_output(pass, mask_bits(ir, mask_first(ir, ir_i64(ir, 5))));
}

TEST(constants_that_llvm_leaves_unfolded) {
    compare_tiers(emit_constant_expressions, 0, 16);
}

/* `outer` is last used early in the inner loop, where its slot must not be reused. */
static void emit_nested_loops(Ir *ir, TestPass *pass) {
    LLVMValueRef outer = read_lanes(pass, ir->i64), row, column;
    LLVMValueRef sum = ir_variable(ir, ir_like(ir, outer, 0));
    Mask mask = IR(IsNotNull, outer);
    MaskScope *rows = ir_each_lane(ir, mask, &row);
    LLVMValueRef before = ir_read(ir, sum);
    ir_each_lane(ir, mask, &column);
    LLVMValueRef term = IR(Mul, outer, ir_splat(ir, IR(Add, row, column)));
    ir_store(ir, IR(Add, IR(Xor, term, before), ir_read(ir, sum)), sum);
    ir_close(ir, rows);
    write_output(pass, ir_read(ir, sum));
}

TEST(registers_stay_live_across_loops) {
    compare_tiers(emit_nested_loops, 0, 8);
}

/* Copies of variables and loads from memory must keep their values across later stores. */
static void emit_stale_values(Ir *ir, TestPass *pass) {
    LLVMValueRef first = ir_variable(ir, read_lanes(pass, ir->i32));
    LLVMValueRef second = ir_variable(ir, ir_lane_numbers(ir, ir->i32));
    LLVMValueRef old_first = ir_read(ir, first);
    ir_store(ir, ir_read(ir, second), first);
    ir_store(ir, old_first, second);
    ir_store(ir, ir_permute(ir, ir_read(ir, first), old_first), first);
    write_output(pass, ir_read(ir, first));
    write_output(pass, ir_read(ir, second));

    LLVMValueRef counter = ir_temporary(ir, 8);
    LLVMValueRef old_count = ir_load(ir, ir->i64, counter);
    ir_store(ir, IR(Add, old_count, ir_i64(ir, 100)), counter);
    ir_store(ir, IR(Add, old_count, ir_i64(ir, 1)), counter);
    write_output(pass, ir_load(ir, ir->i64, counter));
}

TEST(copies_and_loads_survive_later_stores) {
    compare_tiers(emit_stale_values, 0, 8);
}

static double mix_arguments(int64_t a, double x, int64_t b, int64_t c, int64_t d, double y,
                            int64_t e, int64_t f, int64_t g, int64_t h, int64_t i) {
    return x / y + (double)(a + 2 * b + 3 * c + 5 * d + 7 * e + 11 * f + 13 * g + 17 * h + 19 * i);
}

static void emit_call(Ir *ir, TestPass *pass) {
    write_output(pass, IR_CALL(ir, ir->f64, mix_arguments, ir_i64(ir, 1),
                               LLVMConstReal(ir->f64, M_PI), ir_i64(ir, 20), ir_i64(ir, -300),
                               ir_i64(ir, 4000), LLVMConstReal(ir->f64, 3), ir_i64(ir, 5),
                               ir_i64(ir, 60), ir_i64(ir, 700), ir_i64(ir, 8000), ir_i64(ir, 9)));
}

TEST(calls_pass_doubles_and_stack_arguments) {
    compare_tiers(emit_call, 0, 1);
}
