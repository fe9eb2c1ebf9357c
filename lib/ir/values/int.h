/* Signed 64-bit integers in lanes, with bounds.
 *
 * This is the range analysis. Every operation works out the bounds of its result, and uses those of
 * its operands to pick the cheapest code: 32-bit lanes, no overflow test, no sign correction, or a
 * constant. Bounds hold for the lanes that are active and not NULL. */
#pragma once

#include "ir/builder/builder.h"

typedef struct Int {
    LLVMValueRef lanes; /* of i32 or i64, whatever the SQL type; int_lanes gives a chosen one */
    int64_t min, max;
} Int;

Int int_constant(Ir *ir, int64_t number);
Int int_from_lanes(Ir *ir,
                   LLVMValueRef lanes); /* signed lanes of i8 to i64, with their type's bounds */
Int int_from_mask(Ir *ir, Mask mask);   /* 0 or 1 */
LLVMValueRef int_lanes(Ir *ir, Int a, LLVMTypeRef element);

static inline bool int_is_constant(Int a) {
    return a.min == a.max;
}

static inline bool int_within(Int a, int64_t min, int64_t max) {
    return a.min >= min && a.max <= max;
}

/* Tightens the bounds to what the caller knows or has checked. */
Int int_assume(Ir *ir, Int a, int64_t min, int64_t max);

/* The low `bits` bits, sign-extended, as a Java cast gives. */
Int int_wrap(Ir *ir, Int a, int bits);

/* These wrap at 64 bits. */
Int int_add(Ir *ir, Int a, Int b);
Int int_subtract(Ir *ir, Int a, Int b);
Int int_multiply(Ir *ir, Int a, Int b);
Int int_negate(Ir *ir, Int a);
Int int_abs(Ir *ir, Int a);

/* Wraps at 32 or 64 bits, which the operands fit. Unless `overflow` is NULL, the lanes that wrap
 * are added to it, and left out of the bounds. */
typedef enum IntOperation { INT_ADD, INT_SUBTRACT, INT_MULTIPLY } IntOperation;
Int int_checked(Ir *ir, IntOperation operation, Int a, Int b, int bits, Mask *overflow);

static inline Int int_add_checked(Ir *ir, Int a, Int b, Mask *overflow) {
    return int_checked(ir, INT_ADD, a, b, 64, overflow);
}

static inline Int int_subtract_checked(Ir *ir, Int a, Int b, Mask *overflow) {
    return int_checked(ir, INT_SUBTRACT, a, b, 64, overflow);
}

static inline Int int_multiply_checked(Ir *ir, Int a, Int b, Mask *overflow) {
    return int_checked(ir, INT_MULTIPLY, a, b, 64, overflow);
}

/* The upper half of the unsigned 128-bit product of i64 lanes. */
LLVMValueRef int_multiply_high(Ir *ir, LLVMValueRef a, LLVMValueRef b);

/* Java's / and %, and floorDiv and floorMod. A zero divisor gives an arbitrary lane, no trap. */
Int int_divide(Ir *ir, Int a, Int b);
Int int_remainder(Ir *ir, Int a, Int b);
Int int_floor_divide(Ir *ir, Int a, Int b);
Int int_floor_modulo(Ir *ir, Int a, Int b);

Int int_and(Ir *ir, Int a, Int b);
Int int_or(Ir *ir, Int a, Int b);
Int int_xor(Ir *ir, Int a, Int b);
Int int_shift_left(Ir *ir, Int a, int count);
Int int_shift_right(Ir *ir, Int a, int count); /* keeps the sign */

Int int_min(Ir *ir, Int a, Int b);
Int int_max(Ir *ir, Int a, Int b);
Int int_select(Ir *ir, Mask mask, Int if_set, Int if_clear);

/* For LLVMIntEQ, LLVMIntNE and the signed predicates. */
Mask int_compare(Ir *ir, LLVMIntPredicate predicate, Int a, Int b);
Mask int_outside(Ir *ir, Int a, int64_t min, int64_t max);

/* table[index]. Lanes whose index is out of range give an arbitrary entry. */
Int int_lookup(Ir *ir, const int64_t *table, int count, Int index);

/* To lanes of ir->f32 or ir->f64, rounding to nearest. */
LLVMValueRef int_to_real(Ir *ir, Int a, LLVMTypeRef element);

/* Truncates toward zero. Lanes whose result is outside the bounds come out arbitrary. */
Int int_from_real(Ir *ir, LLVMValueRef real, int64_t min, int64_t max);

/* Rounds doubles below 2^51 in magnitude to the nearest integer, ties to even. */
Int int_nearest(Ir *ir, LLVMValueRef real);

/* With a constant on the right: INT_BY(add, days, 719468), INT_IS(SLT, month, 3). */
#define INT_BY(operation, a, number) int_##operation(ir, a, int_constant(ir, number))
#define INT_IS(predicate, a, number)                                                               \
    int_compare(ir, LLVMInt##predicate, a, int_constant(ir, number))
