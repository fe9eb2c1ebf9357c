/* The loops that move elements between lanes and memory, or convert them to other types. */
#include "jit/interpreter/loop_macros.h"

static inline const uint8_t *get_address(const void *words, int64_t index) {
    return (const uint8_t *)AT(uintptr_t, words, index);
}

/* Declares `i`, for each lane of a mask of one word. */
#define FOR_EACH_SET_LANE(mask)                                                                    \
    for (U64 rest = AT(U64, mask, 0), i; rest && (i = (U64)__builtin_ctzll(rest), true);           \
         rest &= rest - 1)

#define DEFINE_MOVEMENTS(bits, ...) DEFINE_MOVEMENTS_OF(U##bits, bits)
#define DEFINE_MOVEMENTS_OF(T, bits)                                                               \
    VECTOR_LOOP(loop_SPLAT_##bits) {                                                               \
        FOR_EACH_LANE(sizeof(T)) {                                                                 \
            RESULT_AT(T, i) = AT(T, a, 0);                                                         \
        }                                                                                          \
    }                                                                                              \
    VECTOR_LOOP(loop_SELECT_##bits) {                                                              \
        typedef MASK_PART(T) Part;                                                                 \
        for (int64_t first = 0; first < count; first += PART_LANES(Part)) {                        \
            Part part = AT(Part, c, first / PART_LANES(Part));                                     \
            for (int64_t j = 0, i = first; j < PART_LANES(Part); j++, i++) {                       \
                T x = AT(T, a, i), y = AT(T, b, i);                                                \
                RESULT_AT(T, i) = part & LANE_BIT(Part, j) ? x : y;                                \
            }                                                                                      \
        }                                                                                          \
    }                                                                                              \
    SCALAR_LOOP(loop_EXTRACT_##bits) {                                                             \
        U64 index = AT(U64, b, 0);                                                                 \
        RESULT_AT(typeof((T)0 + (U64)0), 0) = index < (U64)count ? AT(T, a, index) : 0;            \
    }                                                                                              \
    SCALAR_LOOP(loop_INSERT_##bits) {                                                              \
        memcpy(result, a, (size_t)count * sizeof(T));                                              \
        if (AT(U64, c, 0) < (U64)count)                                                            \
            RESULT_AT(T, AT(U64, c, 0)) = AT(T, b, 0);                                             \
    }                                                                                              \
    SCALAR_LOOP(loop_SHUFFLE_##bits) {                                                             \
        for (int64_t i = 0; i < count; i++) {                                                      \
            S32 index = AT(S32, c, i);                                                             \
            RESULT_AT(T, i) = AT(T, index < 0 ? b : a, index < 0 ? ~index : index);                \
        }                                                                                          \
    }                                                                                              \
    SCALAR_LOOP(loop_MASKED_LOAD_##bits) {                                                         \
        bool is_full = AT(U64, b, 0) == UINT64_MAX;                                                \
        memcpy(result, is_full ? get_address(a, 0) : c, (size_t)count * sizeof(T));                \
        if (!is_full)                                                                              \
            FOR_EACH_SET_LANE(b) {                                                                 \
                memcpy(&RESULT_AT(T, i), get_address(a, 0) + i * sizeof(T), sizeof(T));            \
            }                                                                                      \
    }                                                                                              \
    SCALAR_LOOP(loop_GATHER_##bits) {                                                              \
        if (AT(U64, b, 0) == UINT64_MAX) {                                                         \
            FOR_EACH_LANE(sizeof(T)) {                                                             \
                memcpy(&RESULT_AT(T, i), get_address(a, i), sizeof(T));                            \
            }                                                                                      \
            return;                                                                                \
        }                                                                                          \
        memset(result, 0, (size_t)count * sizeof(T));                                              \
        FOR_EACH_SET_LANE(b) {                                                                     \
            memcpy(&RESULT_AT(T, i), get_address(a, (int64_t)i), sizeof(T));                       \
        }                                                                                          \
    }                                                                                              \
    SCALAR_LOOP(loop_COMPRESS_##bits) {                                                            \
        memcpy(result, a, (size_t)count * sizeof(T));                                              \
        int64_t length = 0;                                                                        \
        if (AT(U64, b, 0) != UINT64_MAX)                                                           \
            FOR_EACH_SET_LANE(b) {                                                                 \
                RESULT_AT(T, length++) = AT(T, a, i);                                              \
            }                                                                                      \
    }                                                                                              \
    SCALAR_LOOP(loop_EXPAND_##bits) {                                                              \
        memcpy(result, a, (size_t)count * sizeof(T));                                              \
        int64_t length = 0;                                                                        \
        FOR_EACH_SET_LANE(b) {                                                                     \
            RESULT_AT(T, i) = AT(T, a, length++);                                                  \
        }                                                                                          \
    }                                                                                              \
    SCALAR_LOOP(loop_PERMUTE_##bits) {                                                             \
        FOR_EACH_LANE(sizeof(T)) {                                                                 \
            RESULT_AT(T, i) = AT(T, a, AT(U32, b, i) & (count - 1));                               \
        }                                                                                          \
    }                                                                                              \
    SCALAR_LOOP(loop_RUNNING_SUM_##bits) {                                                         \
        T sum = 0;                                                                                 \
        FOR_EACH_LANE(sizeof(T)) {                                                                 \
            RESULT_AT(T, i) = sum += AT(T, a, i);                                                  \
        }                                                                                          \
    }                                                                                              \
    SCALAR_LOOP(loop_STORE_STRIDED_##bits) {                                                       \
        uint8_t *destination = (uint8_t *)AT(uintptr_t, b, 0);                                     \
        int64_t stride = AT(S64, c, 0);                                                            \
        _Pragma("GCC unroll 4") for (int64_t i = 0; i < count; i++)                                \
            memcpy(destination + i * stride, &AT(T, a, i), sizeof(T));                             \
    }

FOR_EACH_INTEGER_SIZE(DEFINE_MOVEMENTS)

#define MOVEMENT_ENTRY(bits, name) [ELEMENT_I##bits] = loop_##name##_##bits,
#define MOVEMENT_ROW(name) [MOVE_##name] = {FOR_EACH_INTEGER_SIZE(MOVEMENT_ENTRY, name)}

LaneLoop *const movement_loops[MOVEMENT_COUNT][ELEMENT_COUNT] = {
    MOVEMENT_ROW(SPLAT),   MOVEMENT_ROW(SELECT),      MOVEMENT_ROW(EXTRACT),
    MOVEMENT_ROW(INSERT),  MOVEMENT_ROW(SHUFFLE),     MOVEMENT_ROW(MASKED_LOAD),
    MOVEMENT_ROW(GATHER),  MOVEMENT_ROW(COMPRESS),    MOVEMENT_ROW(EXPAND),
    MOVEMENT_ROW(PERMUTE), MOVEMENT_ROW(RUNNING_SUM), MOVEMENT_ROW(STORE_STRIDED)};

/* Conversions. X gets the signedness, and the type and Element of the source and of the result. */

#define CONVERSIONS_FROM(X, is_signed, sign, From, from)                                           \
    X(is_signed, From, from, sign##8, I8)                                                          \
    X(is_signed, From, from, sign##16, I16)                                                        \
    X(is_signed, From, from, sign##32, I32)                                                        \
    X(is_signed, From, from, sign##64, I64)                                                        \
    X(is_signed, From, from, sign##128, I128)                                                      \
    X(is_signed, From, from, F32, F32)                                                             \
    X(is_signed, From, from, F64, F64)
#define INTEGER_CONVERSIONS(bits, X)                                                               \
    CONVERSIONS_FROM(X, 0, U, U##bits, I##bits) CONVERSIONS_FROM(X, 1, S, S##bits, I##bits)
#define FLOAT_CONVERSIONS(bits, X)                                                                 \
    CONVERSIONS_FROM(X, 0, U, F##bits, F##bits) CONVERSIONS_FROM(X, 1, S, F##bits, F##bits)
#define ALL_CONVERSIONS(X)                                                                         \
    FOR_EACH_INTEGER_SIZE(INTEGER_CONVERSIONS, X) FOR_EACH_FLOAT_SIZE(FLOAT_CONVERSIONS, X)

#define DEFINE_CONVERSION(is_signed, From, from, To, to)                                           \
    VECTOR_LOOP(convert_##is_signed##_##from##_##to) {                                             \
        FOR_EACH_LANE(max64(sizeof(From), sizeof(To))) {                                           \
            RESULT_AT(To, i) = (To)AT(From, a, i);                                                 \
        }                                                                                          \
    }
#define CONVERSION_ENTRY(is_signed, From, from, To, to)                                            \
    [is_signed][ELEMENT_##from][ELEMENT_##to] = convert_##is_signed##_##from##_##to,

ALL_CONVERSIONS(DEFINE_CONVERSION)

LaneLoop *const conversion_loops[2][ELEMENT_COUNT][ELEMENT_COUNT] = {
    ALL_CONVERSIONS(CONVERSION_ENTRY)};
