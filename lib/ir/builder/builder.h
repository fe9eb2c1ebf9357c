/* Thin wrappers over LLVM's IR builder. They are independent of SQL.
 *
 * Generated code works on `width` rows at once, a row a lane. A lane that is inactive or NULL holds
 * arbitrary bits, so no operation may trap on them or turn them into poison: set no nsw or nuw
 * flags, mask loads and shift counts, and convert to integers with int_from_real. */
#pragma once

#include "base/context.h"
#include "plan/settings.h"

#include <llvm-c/Core.h>

typedef LLVMValueRef Mask; /* <width x i1> */

typedef enum InstructionSet { ISA_BASELINE, ISA_AVX2, ISA_AVX512, ISA_NEON } InstructionSet;

/* Which passes LLVM compiles, and how wide each tier is. */
typedef struct Tiers {
    uint64_t optimized_passes; /* a PassSet */
    int optimized_width, interpreted_width;
} Tiers;

typedef struct Ir {
    Context *cx;
    const Settings *settings;
    Tiers tiers;

    /* Of the current pass */
    int width;
    InstructionSet isa;      /* that the IR is tuned for; all but the baseline have FMA */
    bool is_unoptimized;     /* the IR is for the interpreter, and `isa` is the baseline */
    InstructionSet math_isa; /* the target's, so that both tiers round transcendentals alike */

    LLVMContextRef llvm;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMTypeRef i1, i8, i16, i32, i64, f32, f64, pointer, no_value;

    LLVMValueRef frame; /* the Frame that the code was called with; also its scratch Context */
    struct CodegenState *codegen;
} Ir;

/* Types and constants */

/* The size of the target's vector registers, in bits. */
static inline int isa_register_bits(InstructionSet isa) {
    return isa == ISA_AVX512 ? 512 : isa == ISA_AVX2 ? 256 : 128;
}

static inline LLVMTypeRef ir_element_type(LLVMValueRef lanes) {
    return LLVMGetElementType(LLVMTypeOf(lanes));
}

unsigned ir_get_scalar_bits(Ir *ir, LLVMTypeRef type);
LLVMTypeRef ir_integer_type(Ir *ir, int bits);
LLVMTypeRef ir_lanes_type(Ir *ir, LLVMTypeRef element);
LLVMValueRef ir_i32(Ir *ir, int64_t number);
LLVMValueRef ir_i64(Ir *ir, int64_t number);

/* A constant with the type of `model`, which may be a scalar or any vector. */
LLVMValueRef ir_like(Ir *ir, LLVMValueRef model, int64_t number);
LLVMValueRef ir_like_real(Ir *ir, LLVMValueRef model, double number);

LLVMValueRef ir_splat(Ir *ir, LLVMValueRef scalar);
LLVMValueRef ir_lane_numbers(Ir *ir, LLVMTypeRef element); /* 0, 1, 2, ... */

/* The scalar in every lane of a constant or a splat, or NULL. */
LLVMValueRef ir_uniform(LLVMValueRef lanes);

/* The address of a copy of read-only bytes, which are followed by PADDING. */
LLVMValueRef ir_data(Ir *ir, const void *data, size_t size);

/* The same for memory that outlives the program. */
LLVMValueRef ir_pointer(Ir *ir, const void *address);

/* Instructions. IR(Add, a, b) is LLVMBuildAdd on the builder of a variable named `ir`. */

#define IR(instruction, ...) LLVMBuild##instruction(ir->builder, __VA_ARGS__, "")

/* A vector with other elements: sign-extended, zero-extended, or truncated, as it needs. */
LLVMValueRef ir_resize(Ir *ir, LLVMValueRef value, LLVMTypeRef element, bool is_signed);
LLVMValueRef ir_bitcast(Ir *ir, LLVMValueRef lanes, LLVMTypeRef element);
LLVMValueRef ir_select(Ir *ir, Mask mask, LLVMValueRef if_set, LLVMValueRef if_clear);

/* Element i is element indexes[i] of `a` followed by `b`, which may be NULL. */
LLVMValueRef ir_shuffle(Ir *ir, LLVMValueRef a, LLVMValueRef b, const int *indexes, int count);
LLVMValueRef ir_slice(Ir *ir, LLVMValueRef vector, int start, int count);
LLVMValueRef ir_concat(Ir *ir, const LLVMValueRef *vectors, int count); /* of one type */

/* Replaces vectors of one type with a[0] b[0] c[0] a[1] b[1] c[1] ..., in as many vectors. */
void ir_interleave(Ir *ir, LLVMValueRef *vectors, int count);

/* Lane i is the sum of lanes 0 to i. */
LLVMValueRef ir_running_sum(Ir *ir, LLVMValueRef lanes);

/* An intrinsic that is overloaded on its first argument, as IR_INTRINSIC(ir, "llvm.fabs", x). */
LLVMValueRef ir_intrinsic(Ir *ir, const char *name, LLVMValueRef *args, int count);
#define IR_INTRINSIC(ir, name, ...) ir_intrinsic(ir, name, ITEMS(LLVMValueRef, __VA_ARGS__))
LLVMValueRef ir_overloaded(Ir *ir, const char *name, LLVMTypeRef *types, int type_count,
                           LLVMValueRef *args, int count);

/* Calls C. Its name must be unique in the library, and its parameters pointers, 64-bit integers,
 * doubles or native vectors. It may fail through the Context that `ir->frame` is. */
typedef void AnyFunction(void);
LLVMValueRef ir_call(Ir *ir, const char *name, AnyFunction *function, LLVMTypeRef result,
                     LLVMValueRef *args, int count);
#define IR_CALL(ir, result, function, ...)                                                         \
    ir_call(ir, #function, (AnyFunction *)(function), result, ITEMS(LLVMValueRef, __VA_ARGS__))

/* Marks a function, such as with "noreturn". */
void ir_add_attribute(Ir *ir, LLVMValueRef function, const char *name);

/* Memory. No alignment is assumed. */

LLVMValueRef ir_offset(Ir *ir, LLVMValueRef pointer, int64_t bytes);
LLVMValueRef ir_element(Ir *ir, LLVMTypeRef element, LLVMValueRef pointer, LLVMValueRef index);
LLVMValueRef ir_load(Ir *ir, LLVMTypeRef type, LLVMValueRef pointer);
/* From within ir_data, which no store can change, so that equal loads become one. */
LLVMValueRef ir_load_data(Ir *ir, LLVMTypeRef type, LLVMValueRef pointer);
void ir_store(Ir *ir, LLVMValueRef value, LLVMValueRef pointer);
#define IR_MEMBER(ir, pointer, type, member) ir_offset(ir, pointer, offsetof(type, member))

/* A pointer in every i64 lane. */
LLVMValueRef ir_address(Ir *ir, LLVMValueRef pointer);

/* The addresses, with the lanes outside the mask pointing at PADDING zero bytes. */
LLVMValueRef ir_safe_addresses(Ir *ir, LLVMValueRef addresses, Mask mask);

/* Stores lanes in the frame, from where single ones can be loaded. */
LLVMValueRef ir_store_temporary(Ir *ir, LLVMValueRef lanes);

/* Lanes for a loop to read one at a time: a scalar if they are all the same, or else memory. */
typedef struct LaneArray {
    LLVMValueRef scalar, memory;
    LLVMTypeRef element;
} LaneArray;

LaneArray lane_array_create(Ir *ir, LLVMValueRef lanes);
LLVMValueRef lane_array_get(Ir *ir, LaneArray lane_array, LLVMValueRef lane);
LLVMValueRef lane_array_load(Ir *ir, LaneArray lane_array);

/* These touch only the lanes of the mask; loads give zero in the others. Addresses are i64 lanes.
 */
LLVMValueRef ir_masked_load(Ir *ir, LLVMTypeRef element, LLVMValueRef pointer, Mask mask);
LLVMValueRef ir_gather(Ir *ir, LLVMTypeRef element, LLVMValueRef addresses, Mask mask);

/* Moves the lanes of the mask to the front, or the front lanes out to the mask, in order. The other
 * lanes of the result are arbitrary. */
LLVMValueRef ir_compress(Ir *ir, LLVMValueRef lanes, Mask mask);
LLVMValueRef ir_expand(Ir *ir, LLVMValueRef lanes, Mask mask);

/* Stores what ir_compress gives, and may write as far as storing all the lanes would. */
void ir_store_compressed(Ir *ir, LLVMValueRef lanes, Mask mask, LLVMValueRef pointer);

/* Lane i is lanes[indexes[i] % width]. */
LLVMValueRef ir_permute(Ir *ir, LLVMValueRef lanes, LLVMValueRef indexes);
bool ir_permutes_in_registers(const Ir *ir); /* whether that is an instruction or two */

/* A mutable local, which becomes a register. It is set to `initial` here. */
LLVMValueRef ir_variable(Ir *ir, LLVMValueRef initial);
LLVMValueRef ir_read(Ir *ir, LLVMValueRef variable);

/* Memory private to this call site and thread: aligned to 64, padded, zeroed before the first
 * batch and kept between batches. */
LLVMValueRef ir_temporary(Ir *ir, int64_t size);

/* `size` (an i64) bytes from the scratch arena, which last until the next source rows are read. */
LLVMValueRef ir_scratch(Ir *ir, LLVMValueRef size);

/* Masks. These fold constants, so that a check which range analysis has decided emits nothing. */

Mask mask_constant(Ir *ir, bool is_set);
bool mask_is_none(Mask mask);
bool mask_is_all(Mask mask);
Mask mask_not(Ir *ir, Mask mask);
Mask mask_and(Ir *ir, Mask a, Mask b);
Mask mask_and_not(Ir *ir, Mask a, Mask b);
Mask mask_or(Ir *ir, Mask a, Mask b);
Mask mask_first(Ir *ir, LLVMValueRef count); /* the lanes below an i64 of at most `width` */
LLVMValueRef mask_any(Ir *ir, Mask mask);    /* an i1 */
LLVMValueRef mask_count(Ir *ir, Mask mask);  /* an i64 */
LLVMValueRef mask_bits(Ir *ir, Mask mask);   /* an i64 */
Mask mask_from_bits(Ir *ir, LLVMValueRef bits);
LLVMValueRef mask_lane_numbers(Ir *ir, Mask mask); /* of its lanes, in the first i32 lanes */
