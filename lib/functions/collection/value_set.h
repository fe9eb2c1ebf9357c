/* The distinct values of an array, and the index of each one's first occurrence. NULL is a value
 * like any other. */
#pragma once

#include "functions/collection/layout.h"

/* Whether a flat 0.0 and -0.0 are one value. Inside nested values they always are. */
typedef enum Zeros { ZEROS_EQUAL, ZEROS_DIFFER } Zeros;

enum { NOT_FOUND = -1 };

typedef struct ValueSet {
    ArrayView array;
    Zeros zeros;
    int32_t *firsts; /* the index of each distinct value, ascending */
    int32_t count;
    int32_t first_null;

    uint64_t *keys;   /* by index: the value itself if it fits, and otherwise its hash */
    int32_t *buckets; /* of indexes; a small set has none, and is searched */
    int bucket_bits;
} ValueSet;

/* The set refers to the array's bytes. */
void set_init(Context *cx, ValueSet *set, Bytes array, const ws_type *element, Zeros zeros);

/* These return the index of the first equal value, or NOT_FOUND. */
int32_t set_find(const ValueSet *set, const Value *value);
int32_t set_find_element(const ValueSet *set, const ArrayView *other, int64_t index);

/* The set's values, in order, as an array. */
Value set_to_array(Context *cx, const ValueSet *set);
