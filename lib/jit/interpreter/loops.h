/* The precompiled loops that implement the interpreter's vector instructions.
 *
 * A vector is an array of elements, and a mask is an array of 64-bit words with a bit for each
 * lane. Most loops process whole blocks of BLOCK_LANES lanes, so that the C compiler vectorizes
 * them without a remainder loop. Hence they read and write up to the end of the last block, and
 * must not trap on any bits. */
#pragma once

#include "base/common.h"

enum { BLOCK_LANES = 64 };

/* `result` overlaps no operand. `count` is the number of lanes. */
typedef void LaneLoop(void *result, const void *a, const void *b, const void *c, int64_t count);

typedef enum Element {
    ELEMENT_I8,
    ELEMENT_I16,
    ELEMENT_I32,
    ELEMENT_I64,
    ELEMENT_I128,
    ELEMENT_F32,
    ELEMENT_F64,
    ELEMENT_COUNT
} Element;

/* Lane-wise operations with the semantics of the LLVM instructions and intrinsics of these names.
 * A comparison yields a mask, which it XORs with the word `c`. */
// clang-format off
typedef enum LaneOperation {
    LANE_ADD, LANE_SUB, LANE_MUL, LANE_AND, LANE_OR, LANE_XOR, LANE_SHL, LANE_LSHR, LANE_ASHR,
    LANE_UDIV, LANE_UREM, LANE_SDIV, LANE_SREM, LANE_UMIN, LANE_UMAX, LANE_SMIN, LANE_SMAX,
    LANE_ABS, LANE_CTPOP, LANE_CTLZ, LANE_CTTZ, LANE_BSWAP, LANE_FSHL, LANE_FSHR,
    LANE_FDIV, LANE_FNEG, LANE_COPYSIGN, LANE_SQRT, LANE_FMA, LANE_FMULADD,
    LANE_FLOOR, LANE_CEIL, LANE_TRUNC, LANE_RINT, LANE_ROUND,
    LANE_EQ, LANE_ULT, LANE_UGT, LANE_LT, LANE_GT, LANE_LE, LANE_GE, LANE_ONE, LANE_UNO,
    LANE_OPERATION_COUNT
} LaneOperation;
// clang-format on

/* Each is NULL where the operation has no such form. */
typedef struct LaneLoops {
    LaneLoop *vector;
    LaneLoop *scalar_b;  /* `b` is one element, for all lanes */
    LaneLoop *reduction; /* combines the lanes of `a` into one element */
} LaneLoops;

extern const LaneLoops arithmetic_loops[LANE_OPERATION_COUNT][ELEMENT_COUNT];

/* Operations that only move elements, and so exist for the integer elements alone. */
typedef enum Movement {
    MOVE_SPLAT,       /* the element `a` in every lane */
    MOVE_SELECT,      /* `a` in the lanes of mask `c`, and `b` in the others */
    MOVE_EXTRACT,     /* a[b], zero-extended to a word */
    MOVE_INSERT,      /* `a` with the element `b` at index `c` */
    MOVE_SHUFFLE,     /* `c` holds an int32_t for each lane: i for a[i], or ~i for b[i] */
    MOVE_MASKED_LOAD, /* from the address `a` in the lanes of mask `b`; `c` in the others */
    MOVE_GATHER,      /* this and the rest are the Primitives of ir/builder/primitive.h */
    MOVE_COMPRESS,
    MOVE_EXPAND,
    MOVE_PERMUTE,
    MOVE_RUNNING_SUM,
    MOVE_STORE_STRIDED,
    MOVEMENT_COUNT
} Movement;

extern LaneLoop *const movement_loops[MOVEMENT_COUNT][ELEMENT_COUNT];

/* Indexed by whether the integers are signed, the source element and the result element. */
extern LaneLoop *const conversion_loops[2][ELEMENT_COUNT][ELEMENT_COUNT];
