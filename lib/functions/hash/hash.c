/* hash and xxhash64. Each argument's hash is the seed of the next. */
#include "value/hash.h"

#include "binder/bind.h"
#include "functions/hash/words.h"
#include "functions/real.h"

#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef enum Algorithm { MURMUR3, XXHASH64 } Algorithm;

/* xxHash uses another algorithm from 32 bytes on. */
enum { MAX_TEXT_IN_LANES = 31 };

/* An algorithm in lanes. A step takes in a block of 1, 4 or 8 bytes, which is i8, i32 or
 * i64 lanes. */
typedef struct Steps {
    LLVMValueRef (*start)(Ir *ir, LLVMValueRef seed, Int size);
    LLVMValueRef (*step)(Ir *ir, LLVMValueRef hash, LLVMValueRef block);
    LLVMValueRef (*finish)(Ir *ir, LLVMValueRef hash, Int size);
} Steps;

static LLVMValueRef xor_shifted(Ir *ir, LLVMValueRef lanes, int count) {
    return IR(Xor, lanes, word_shift(ir, lanes, count));
}

static LLVMValueRef murmur3_start(Ir *, LLVMValueRef seed, Int) {
    return seed;
}

static LLVMValueRef murmur3_step(Ir *ir, LLVMValueRef hash, LLVMValueRef block) {
    if (ir_element_type(block) == ir->i64)
        return murmur3_step(ir, murmur3_step(ir, hash, word_half(ir, block, 0)),
                            word_half(ir, block, 1));
    block = word_times(ir, ir_resize(ir, block, ir->i32, true), MURMUR3_C1);
    block = word_times(ir, word_rotate(ir, block, 15), MURMUR3_C2);
    return word_plus(ir, word_times(ir, word_rotate(ir, IR(Xor, hash, block), 13), 5),
                     MURMUR3_STEP);
}

static LLVMValueRef murmur3_finish(Ir *ir, LLVMValueRef hash, Int size) {
    hash = IR(Xor, hash, int_lanes(ir, size, ir->i32));
    hash = word_times(ir, xor_shifted(ir, hash, 16), MURMUR3_FINAL1);
    hash = word_times(ir, xor_shifted(ir, hash, 13), MURMUR3_FINAL2);
    return xor_shifted(ir, hash, 16);
}

static LLVMValueRef xxhash64_start(Ir *ir, LLVMValueRef seed, Int size) {
    return IR(Add, seed, word_plus(ir, int_lanes(ir, size, ir->i64), XXH_PRIME64_5));
}

static LLVMValueRef xxhash64_step(Ir *ir, LLVMValueRef hash, LLVMValueRef block) {
    LLVMValueRef word = ir_resize(ir, block, ir->i64, false);
    if (ir_element_type(block) == ir->i8) {
        hash = word_rotate(ir, IR(Xor, hash, word_times(ir, word, XXH_PRIME64_5)), 11);
        return word_times(ir, hash, XXH_PRIME64_1);
    }
    if (ir_element_type(block) == ir->i32) {
        hash = word_rotate(ir, IR(Xor, hash, word_times(ir, word, XXH_PRIME64_1)), 23);
        return word_plus(ir, word_times(ir, hash, XXH_PRIME64_2), XXH_PRIME64_3);
    }
    word = word_times(ir, word_rotate(ir, word_times(ir, word, XXH_PRIME64_2), 31), XXH_PRIME64_1);
    hash = word_rotate(ir, IR(Xor, hash, word), 27);
    return word_plus(ir, word_times(ir, hash, XXH_PRIME64_1), XXH_PRIME64_4);
}

static LLVMValueRef xxhash64_finish(Ir *ir, LLVMValueRef hash, Int) {
    hash = word_times(ir, xor_shifted(ir, hash, 33), XXH_PRIME64_2);
    hash = word_times(ir, xor_shifted(ir, hash, 29), XXH_PRIME64_3);
    return xor_shifted(ir, hash, 32);
}

static const Steps algorithms[] = {
    [MURMUR3] = {murmur3_start, murmur3_step, murmur3_finish},
    [XXHASH64] = {xxhash64_start, xxhash64_step, xxhash64_finish},
};

static LLVMValueRef hash_word(Ir *ir, const Steps *steps, LLVMValueRef word, LLVMValueRef seed) {
    Int size = int_constant(ir, ir_element_type(word) == ir->i64 ? 8 : 4);
    return steps->finish(ir, steps->step(ir, steps->start(ir, seed, size), word), size);
}

/* Blocks of eight bytes, then one of four, then single bytes, each in the lanes that have it. */
static LLVMValueRef hash_text(Ir *ir, const Steps *steps, Lanes text, LLVMValueRef seed) {
    LLVMValueRef hash = steps->start(ir, seed, text.size);
    for (int64_t offset = 0; offset + 8 <= text.size.max; offset += 8)
        hash =
            ir_select(ir, INT_IS(SGE, text.size, offset + 8),
                      steps->step(ir, hash, word_gather(ir, text, int_constant(ir, offset))), hash);
    LLVMValueRef tail = word_gather(ir, text, INT_BY(and, text.size, ~7));
    Mask has_four = INT_IS(NE, INT_BY(and, text.size, 4), 0);
    hash = ir_select(ir, has_four, steps->step(ir, hash, word_half(ir, tail, 0)), hash);
    tail = ir_select(ir, has_four, word_half(ir, tail, 1), word_half(ir, tail, 0));
    for (int i = 0; i < 3; i++) {
        LLVMValueRef byte = ir_resize(ir, word_shift(ir, tail, 8 * i), ir->i8, false);
        hash = ir_select(ir, INT_IS(SGT, INT_BY(and, text.size, 3), i), steps->step(ir, hash, byte),
                         hash);
    }
    return steps->finish(ir, hash, text.size);
}

/* Adding zero turns -0.0 into 0.0. */
static LLVMValueRef emit_normalized_bits(Ir *ir, LLVMValueRef real, LLVMTypeRef element) {
    LLVMValueRef normal =
        ir_select(ir, real_is_nan(ir, real), ir_like_real(ir, real, NAN), REAL_BY(FAdd, real, 0));
    return ir_bitcast(ir, normal, element);
}

static LLVMValueRef emit_hashed_word(Ir *ir, Lanes value) {
    LLVMTypeRef element = type_slot_size(value.type) == 8 ? ir->i64 : ir->i32;
    if (type_is_real(value.type))
        return emit_normalized_bits(ir, value.real, element);
    return lanes_to_bits(ir, value, element);
}

static LLVMValueRef hash_lanes(Ir *ir, const Steps *steps, Lanes value, LLVMValueRef seed) {
    if (type_is_text(value.type))
        return hash_text(ir, steps, value, seed);
    if (value.type->kind != WS_INTERVAL)
        return hash_word(ir, steps, emit_hashed_word(ir, value), seed);
    seed = hash_word(ir, steps, int_lanes(ir, value.high, ir->i64), seed);
    return hash_word(ir, steps, int_lanes(ir, value.integer, ir->i32), seed);
}

static bool has_fixed_size(const ws_type *type) {
    return !type_is_bytes(type) && !type_is_wide_decimal(type);
}

static bool suits_lanes(Lanes value) {
    return has_fixed_size(value.type) ||
           (type_is_text(value.type) && value.is_padded && value.size.max <= MAX_TEXT_IN_LANES);
}

/* The first argument of a chain is its seed, and the call's option is the algorithm. */
static Lanes emit_chain(Ir *ir, const Expr *call, const Lanes *args) {
    bool is_in_lanes = true, is_known = true;
    for (int i = 0; i < call->arg_count; i++) {
        is_in_lanes = is_in_lanes && suits_lanes(args[i]);
        is_known = is_known && args[i].constant;
    }
    if (!is_in_lanes || is_known)
        return ir_call_kernel(ir, call, call->function->kernel, args);
    const Steps *steps = &algorithms[call->option];
    LLVMValueRef hash = int_lanes(ir, args[0].integer, call->option == MURMUR3 ? ir->i32 : ir->i64);
    for (int i = 1; i < call->arg_count; i++)
        if (!mask_is_all(args[i].nulls))
            hash = ir_select(ir, args[i].nulls, hash, hash_lanes(ir, steps, args[i], hash));
    return lanes_integer(ir, call->type, int_from_lanes(ir, hash));
}

static Value hash_chain(Call *call, const Value *args) {
    int64_t hash = args[0].integer;
    for (int i = 1; i < call->expr->arg_count; i++) {
        const ws_type *type = call_arg_type(call, i);
        hash = call->expr->option == MURMUR3
                   ? (int32_t)value_murmur3(type, args[i], (uint32_t)hash)
                   : (int64_t)value_xxhash64(type, args[i], (uint64_t)hash);
    }
    return value_integer(hash);
}

static const Function chain = {.name = "hash_from_seed",
                               .emit = emit_chain,
                               .kernel = hash_chain,
                               .nulls = NULLS_PASSED,
                               .never_null = true};

static Expr *bind_chain(Binder *binder, const Expr *call, Expr *seed, int start, int end) {
    if (start == end)
        return seed;
    Expr builder = *call;
    builder.function = &chain;
    builder.option = call->function->variant;
    builder.arg_count = 1 + end - start;
    builder.args = NEW_ARRAY(bind_context(binder), Expr *, builder.arg_count);
    builder.args[0] = seed;
    for (int i = start; i < end; i++)
        builder.args[1 + i - start] = call->args[i];
    return bind_overload(binder, &builder);
}

/* The arguments from the first of variable size to the last may need the kernel, so they are a
 * chain of their own. */
static Expr *bind_hash(Binder *binder, Expr *call) {
    int start = 0, end = call->arg_count;
    while (start < end && has_fixed_size(call->args[start]->type))
        start++;
    while (start < end && has_fixed_size(call->args[end - 1]->type))
        end--;
    for (int i = start; i < end; i++)
        if (type_contains(call->args[i]->type, WS_MAP))
            bind_fail(binder, call, "DATATYPE_MISMATCH.HASH_MAP_TYPE",
                      "`%s` cannot take a map, since equal maps may differ in order. Hash "
                      "array_sort(map_entries(...)) instead.",
                      call->function->name);
    Expr *hash = bind_literal(binder, call->type, value_integer(SPARK_HASH_SEED));
    hash = bind_chain(binder, call, hash, 0, start);
    hash = bind_chain(binder, call, hash, start, end);
    return bind_chain(binder, call, hash, end, call->arg_count);
}

const Function hash_functions[] = {
    {.name = "hash",
     .signature = "any, any... -> int",
     .bind = bind_hash,
     .variant = MURMUR3,
     .summary = "The 32-bit Murmur3 hash by which Spark partitions rows; NULLs are skipped.",
     .example = "hash('pear', 7)"},
    {.name = "xxhash64",
     .signature = "any, any... -> bigint",
     .bind = bind_hash,
     .variant = XXHASH64,
     .summary = "The 64-bit xxHash of the arguments, from the seed 42; NULLs are skipped.",
     .example = "xxhash64('pear', 7)"},
    {},
};
