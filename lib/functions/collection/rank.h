/* Comparing the elements of one array in Spark's order, mostly by a word for each. */
#pragma once

#include "functions/collection/layout.h"
#include "value/compare.h"

#include <math.h>

/* Elements are in the order of their prefixes. Only those that are not inline can
 * differ further. */
typedef struct Rank {
    uint64_t prefix;
    int32_t index;
} Rank;

typedef enum Direction { ORDER_DESCENDING = -1, ORDER_ASCENDING = 1 } Direction;

typedef struct Ranking {
    const ArrayView *array;
    Direction direction;
} Ranking;

/* The first 8 bytes, padded with zeros, as a number in the order of the texts. */
static inline uint64_t load_text_prefix(Bytes text) {
    if (text.size >= 8)
        return __builtin_bswap64(word_load(text.data));
    uint64_t prefix = 0;
    for (int i = 0; i < text.size; i++)
        prefix |= (uint64_t)text.data[i] << (56 - 8 * i);
    return prefix;
}

/* A word such that of two values whose words differ, that with the lower word sorts first. */
static inline uint64_t compute_order_prefix(const ws_type *type, Value value) {
    const uint64_t sign = UINT64_C(1) << 63;
    if (type_is_real(type)) {
        uint64_t bits = value.real == 0 ? 0 : value.words[0];
        return isnan(value.real) ? UINT64_MAX : bits & sign ? ~bits : bits | sign;
    }
    if (type_is_inline(type))
        return value.words[0] ^ sign;
    return type_is_text(type) ? load_text_prefix(value.bytes) : 0;
}

/* For an element that is not NULL. */
static inline Rank get_rank(const Ranking *ranking, int32_t index) {
    uint64_t prefix =
        compute_order_prefix(ranking->array->element, view_get(ranking->array, index));
    return (Rank){ranking->direction == ORDER_ASCENDING ? prefix : ~prefix, index};
}

static inline bool comes_before(const Ranking *ranking, Rank a, Rank b) {
    const ArrayView *array = ranking->array;
    if (a.prefix != b.prefix || type_is_inline(array->element))
        return a.prefix < b.prefix;
    return value_compare(array->element, view_get(array, b.index), view_get(array, a.index)) ==
           ranking->direction;
}
