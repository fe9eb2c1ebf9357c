/* Chooses the variant of a SLEEF function for the target's instruction set, and calls it. */
#include "functions/math/sleef.h"

#include "functions/real.h"
#include "ir/builder/control.h"

/* Code for another architecture is only ever listed, so it needs a function's name alone. */
#ifdef __x86_64__
#define ON_X86(symbol) symbol
#define ON_ARM(symbol) nullptr
#define HOST_HAS_FMA __builtin_cpu_supports("fma")
#else
#define ON_X86(symbol) nullptr
#define ON_ARM(symbol) symbol
#define HOST_HAS_FMA true
#endif

/* The finz functions give the same bits in every lane of every instruction set with FMA, and the
 * cinz ones do so without it. Each vector function comes with a scalar one, for constants. */
#define VARIANTS(X, name, accuracy)                                                                \
    X(ISA_BASELINE, ON_X86, cinz_##name, 2, accuracy, sse2, purec)                                 \
    X(ISA_AVX2, ON_X86, finz_##name, 4, accuracy, avx2, purecfma)                                  \
    X(ISA_AVX512, ON_X86, finz_##name, 8, accuracy, avx512f, purecfma)                             \
    X(ISA_NEON, ON_ARM, finz_##name, 2, accuracy, advsimd, purecfma)

/* sleef.h declares only the variants that this file's own instruction set has. */
#define DECLARE_VARIANT(isa, on_host, name, width, accuracy, vector, scalar)                       \
    AnyFunction Sleef_##name##d##width##_##accuracy##vector, Sleef_##name##d1_##accuracy##scalar;
#define DECLARE(id, name, accuracy) VARIANTS(DECLARE_VARIANT, name, accuracy)
SLEEF_FUNCTIONS(DECLARE)

typedef struct Variant {
    int width;
    const char *name;
    AnyFunction *function, *scalar;
} Variant;

#define VARIANT_ENTRY(isa, on_host, name, width, accuracy, vector, scalar)                         \
    [isa] = {width, "Sleef_" #name "d" #width "_" #accuracy #vector,                               \
             on_host(Sleef_##name##d##width##_##accuracy##vector),                                 \
             on_host(Sleef_##name##d1_##accuracy##scalar)},
#define ENTRY(id, name, accuracy) [SLEEF_##id] = {VARIANTS(VARIANT_ENTRY, name, accuracy)},
static const Variant variants[][ISA_NEON + 1] = {SLEEF_FUNCTIONS(ENTRY)};

/* `count` lanes from `start`, which wrap around where there are fewer. */
static LLVMValueRef native_slice(Ir *ir, LLVMValueRef lanes, int start, int count) {
    int indexes[MAX_WIDTH];
    for (int i = 0; i < count; i++)
        indexes[i] = (start + i) % ir->width;
    return ir_shuffle(ir, lanes, nullptr, indexes, count);
}

static LLVMValueRef call_in_slices(Ir *ir, const Variant *variant, const LLVMValueRef *args,
                                   int arg_count) {
    LLVMValueRef results[MAX_WIDTH];
    int count = 0;
    for (int start = 0; start < ir->width; start += variant->width) {
        LLVMValueRef slices[2];
        for (int i = 0; i < arg_count; i++)
            slices[i] = native_slice(ir, args[i], start, variant->width);
        LLVMTypeRef type = LLVMVectorType(ir->f64, (unsigned)variant->width);
        results[count++] = ir_call(ir, variant->name, variant->function, type, slices, arg_count);
    }
    return ir_slice(ir, ir_concat(ir, results, count), 0, ir->width);
}

/* Replaces the active lanes of `x` with the results. `y` is NULL for a function of one argument. */
static void apply_scalar_variant(int64_t function, int64_t isa, uint64_t active, double *x,
                                 const double *y) {
    AnyFunction *scalar = variants[function][isa].scalar;
    for (; active; active &= active - 1) {
        int lane = __builtin_ctzll(active);
        x[lane] = y ? ((double (*)(double, double))scalar)(x[lane], y[lane])
                    : ((double (*)(double))scalar)(x[lane]);
    }
}

/* The interpreter passes no vectors to C. */
static LLVMValueRef call_through_memory(Ir *ir, SleefFunction function, LLVMValueRef x,
                                        LLVMValueRef y) {
    LLVMValueRef memory = ir_store_temporary(ir, x);
    IR_CALL(ir, ir->no_value, apply_scalar_variant, ir_i64(ir, function), ir_i64(ir, ir->math_isa),
            mask_bits(ir, ir_active(ir)), memory,
            y ? ir_store_temporary(ir, y) : LLVMConstNull(ir->pointer));
    return ir_load(ir, LLVMTypeOf(x), memory);
}

LLVMValueRef sleef_call(Ir *ir, SleefFunction function, LLVMValueRef x, LLVMValueRef y) {
    const Variant *variant = &variants[function][ir->math_isa];
    bool runs_here = variant->scalar && (ir->math_isa == ISA_BASELINE || HOST_HAS_FMA);
    double a = 0, b = 0;
    if (runs_here && real_is_constant(x, &a) && (!y || real_is_constant(y, &b)))
        return ir_like_real(ir, x,
                            y ? ((double (*)(double, double))variant->scalar)(a, b)
                              : ((double (*)(double))variant->scalar)(a));
    if (ir->is_unoptimized)
        return call_through_memory(ir, function, x, y);

    LLVMValueRef args[] = {x, y};
    int count = y ? 2 : 1;
    /* A huge or subnormal number in an inactive lane would send the whole vector down a slow
     * path. */
    for (int i = 0; i < count; i++)
        args[i] = ir_select(ir, ir_active(ir), args[i], ir_like_real(ir, args[i], 1));
    return call_in_slices(ir, variant, args, count);
}
