/* The loops of lane-wise arithmetic and comparisons. Each operation is one row of a list below: an
 * expression of the operands' lanes `x`, `y` and `z`, which have type T and BITS bits. The lists
 * are expanded twice, to define the loops and to fill the table. */
#include "jit/interpreter/loop_macros.h"

#include <math.h>

/* Each row has the form of loop, the operation, the signedness of T, and the expression. `1U *`
 * keeps narrow operands from being promoted to int, which could overflow. Division
 * of 32-bit integers is exact in doubles, where it vectorizes. */
#define INTEGER_OPERATIONS(bits, X)                                                                \
    X(ASSOCIATIVE, ADD, U, I, bits, x + y)                                                         \
    X(ASSOCIATIVE, AND, U, I, bits, (x & y))                                                       \
    X(ASSOCIATIVE, OR, U, I, bits, x | y)                                                          \
    X(ASSOCIATIVE, XOR, U, I, bits, x ^ y)                                                         \
    X(BINARY, SUB, U, I, bits, x - y)                                                              \
    X(BINARY, MUL, U, I, bits, 1U * x * y)                                                         \
    X(BINARY, SHL, U, I, bits, 1U * x << (y & (BITS - 1)))                                         \
    X(BINARY, LSHR, U, I, bits, x >> (y & (BITS - 1)))                                             \
    X(BINARY, ASHR, S, I, bits, x >> (y & (BITS - 1)))                                             \
    X(DIVISION, UDIV, U, I, bits, BITS == 32 ? (T)((F64)x / (F64)(y | !y)) : x / (y | !y))         \
    X(SERIAL, UREM, U, I, bits, y ? x % y : 0)                                                     \
    X(SERIAL, SDIV, S, I, bits, y == -1 ? (T)(0 - (U##bits)x) : y ? x / y : 0)                     \
    X(SERIAL, SREM, S, I, bits, y == -1 || !y ? 0 : x % y)                                         \
    X(COMPARISON, EQ, U, I, bits, x == y)                                                          \
    X(COMPARISON, ULT, U, I, bits, x < y)                                                          \
    X(COMPARISON, UGT, U, I, bits, x > y)                                                          \
    X(COMPARISON, LT, S, I, bits, x < y)                                                           \
    X(COMPARISON, GT, S, I, bits, x > y)

#define WORD_OPERATIONS(bits, X)                                                                   \
    X(ASSOCIATIVE, UMIN, U, I, bits, x < y ? x : y)                                                \
    X(ASSOCIATIVE, UMAX, U, I, bits, x > y ? x : y)                                                \
    X(ASSOCIATIVE, SMIN, S, I, bits, x < y ? x : y)                                                \
    X(ASSOCIATIVE, SMAX, S, I, bits, x > y ? x : y)                                                \
    X(PLAIN, ABS, U, I, bits, (S##bits)x < 0 ? 0 - x : x)                                          \
    X(PLAIN, CTPOP, U, I, bits, __builtin_popcountg(x))                                            \
    X(PLAIN, CTLZ, U, I, bits, __builtin_clzg(x, (int)BITS))                                       \
    X(PLAIN, CTTZ, U, I, bits, __builtin_ctzg(x, (int)BITS))                                       \
    X(PLAIN, BSWAP, U, I, bits, __builtin_bswap64(x) >> (64 - BITS))                               \
    X(PLAIN, FSHL, U, I, bits, 1U * x << (z & (BITS - 1)) | y >> 1 >> (~z & (BITS - 1)))           \
    X(PLAIN, FSHR, U, I, bits, 1U * x << 1 << (~z & (BITS - 1)) | y >> (z & (BITS - 1)))

#define MATH(function, ...) _Generic(x, F32: function##f, F64: function)(__VA_ARGS__)
#define FLOAT_OPERATIONS(bits, X)                                                                  \
    X(BINARY, ADD, F, F, bits, x + y)                                                              \
    X(BINARY, SUB, F, F, bits, x - y)                                                              \
    X(BINARY, MUL, F, F, bits, (x * y))                                                            \
    X(BINARY, FDIV, F, F, bits, x / y)                                                             \
    X(PLAIN, FNEG, F, F, bits, -x)                                                                 \
    X(PLAIN, ABS, F, F, bits, MATH(fabs, x))                                                       \
    X(PLAIN, COPYSIGN, F, F, bits, MATH(copysign, x, y))                                           \
    X(PLAIN, SQRT, F, F, bits, MATH(sqrt, x))                                                      \
    X(PLAIN, FMA, F, F, bits, MATH(fma, x, y, z))                                                  \
    X(PLAIN, FMULADD, F, F, bits, (x * y) + z)                                                     \
    X(PLAIN, FLOOR, F, F, bits, MATH(floor, x))                                                    \
    X(PLAIN, CEIL, F, F, bits, MATH(ceil, x))                                                      \
    X(PLAIN, TRUNC, F, F, bits, MATH(trunc, x))                                                    \
    X(PLAIN, RINT, F, F, bits, MATH(rint, x))                                                      \
    X(PLAIN, ROUND, F, F, bits, MATH(round, x))                                                    \
    X(COMPARISON, EQ, F, F, bits, x == y)                                                          \
    X(COMPARISON, LT, F, F, bits, x < y)                                                           \
    X(COMPARISON, GT, F, F, bits, x > y)                                                           \
    X(COMPARISON, LE, F, F, bits, x <= y)                                                          \
    X(COMPARISON, GE, F, F, bits, x >= y)                                                          \
    X(COMPARISON, ONE, F, F, bits, islessgreater(x, y))                                            \
    X(COMPARISON, UNO, F, F, bits, isunordered(x, y))

#define ALL_OPERATIONS(X)                                                                          \
    FOR_EACH_INTEGER_SIZE(INTEGER_OPERATIONS, X)                                                   \
    FOR_EACH_WORD_SIZE(WORD_OPERATIONS, X) FOR_EACH_FLOAT_SIZE(FLOAT_OPERATIONS, X)

/* The bodies of loops */

#define DECLARE_ELEMENT(Type)                                                                      \
    typedef Type T;                                                                                \
    enum { BITS = 8 * sizeof(T) }

#define MAP(Type, block_lanes, b_index, expression)                                                \
    {                                                                                              \
        DECLARE_ELEMENT(Type);                                                                     \
        FOR_EACH_BLOCK_LANE(block_lanes) {                                                         \
            [[maybe_unused]] T x = AT(T, a, i), y = AT(T, b, b_index), z = AT(T, c, i);            \
            RESULT_AT(T, i) = (T)(expression);                                                     \
        }                                                                                          \
    }

#define REDUCE(T, expression)                                                                      \
    {                                                                                              \
        T x = AT(T, a, 0);                                                                         \
        for (int64_t i = 1; i < count; i++) {                                                      \
            T y = AT(T, a, i);                                                                     \
            x = (T)(expression);                                                                   \
        }                                                                                          \
        RESULT_AT(T, 0) = x;                                                                       \
    }

#define COMPARE(T, b_index, expression)                                                            \
    {                                                                                              \
        typedef MASK_PART(T) Part;                                                                 \
        for (int64_t first = 0; first < count; first += 64) {                                      \
            U64 word = 0;                                                                          \
            for (int64_t shift = 0; shift < 64; shift += PART_LANES(Part)) {                       \
                Part part = 0;                                                                     \
                for (int64_t j = 0, i = first + shift; j < PART_LANES(Part); j++, i++) {           \
                    T x = AT(T, a, i), y = AT(T, b, b_index);                                      \
                    part |= -(Part)(expression) & LANE_BIT(Part, j);                               \
                }                                                                                  \
                word |= (U64)part << shift;                                                        \
            }                                                                                      \
            U64 valid = UINT64_MAX >> (64 - min64(count - first, 64));                             \
            RESULT_AT(U64, first / 64) = (word ^ AT(U64, c, 0)) & valid;                           \
        }                                                                                          \
    }

/* The forms of loop, and their entries in the table */

// clang-format off
#define DEFINE_SERIAL(name, T, expression)                                                         \
    SCALAR_LOOP(name) MAP(T, 1, i, expression)
#define DEFINE_PLAIN(name, T, expression) VECTOR_LOOP(name) MAP(T, LANES_IN_BLOCK(sizeof(T)), i, expression)
#define DEFINE_BINARY(name, T, expression)                                                         \
    DEFINE_PLAIN(name, T, expression)                                                              \
    VECTOR_LOOP(name##_scalar_b) MAP(T, LANES_IN_BLOCK(sizeof(T)), 0, expression)
#define DEFINE_DIVISION(name, T, expression)                                                       \
    DEFINE_SERIAL(name, T, expression)                                                             \
    VECTOR_LOOP(name##_scalar_b) MAP(T, LANES_IN_BLOCK(sizeof(T)), 0, expression)
#define DEFINE_ASSOCIATIVE(name, T, expression)                                                    \
    DEFINE_BINARY(name, T, expression)                                                             \
    SCALAR_LOOP(name##_reduction) REDUCE(T, expression)
#define DEFINE_COMPARISON(name, T, expression)                                                     \
    VECTOR_LOOP(name) COMPARE(T, i, expression)                                                    \
    VECTOR_LOOP(name##_scalar_b) COMPARE(T, 0, expression)
// clang-format on

#define ENTRY_SERIAL(name) {.vector = (name)}
#define ENTRY_PLAIN(name) {.vector = (name)}
#define ENTRY_BINARY(name) {.vector = (name), .scalar_b = name##_scalar_b}
#define ENTRY_ASSOCIATIVE(name) {name, name##_scalar_b, name##_reduction}
#define ENTRY_DIVISION ENTRY_BINARY
#define ENTRY_COMPARISON ENTRY_BINARY

#define DEFINE(form, operation, sign, kind, bits, expression)                                      \
    DEFINE_##form(loop_##operation##_##kind##bits, sign##bits, expression)
#define ENTRY(form, operation, sign, kind, bits, expression)                                       \
    [LANE_##operation][ELEMENT_##kind##bits] = ENTRY_##form(loop_##operation##_##kind##bits),

ALL_OPERATIONS(DEFINE)

const LaneLoops arithmetic_loops[LANE_OPERATION_COUNT][ELEMENT_COUNT] = {ALL_OPERATIONS(ENTRY)};
