/* Loops over the elements of each row's array or map, for lambdas and generators. */
#pragma once

#include "ir/expression/emit.h"

typedef struct ArrayHeader ArrayHeader;

/* What a loop reads: arrays side by side, or evenly spaced integers that are never laid out. */
typedef struct Elements {
    Mask nulls; /* the rows whose collection is NULL; the rest means nothing in their lanes */
    Int count;

    /* An array, a map's keys and values, or several arrays. One that is short reads as NULLs. */
    const Lanes *arrays;
    const ArrayHeader *headers;
    int array_count;
    bool is_ragged;

    /* Without arrays: first + index * step, within the bounds of `first` and `last`. */
    Lanes first, last;
    Int step;
} Elements;

/* The elements of an array, or the keys and values of a map. */
Elements elements_from_collection(Ir *ir, Lanes collection);

/* Those of arrays side by side, for as long as the longest. A NULL array makes the row NULL. */
Elements elements_zip(Ir *ir, const Lanes *arrays, int count);

/* How many values elements_read gives. */
static inline int elements_width(const Elements *elements) {
    return elements->array_count ? elements->array_count : 1;
}

/* For an index that is below `count` in every active lane. */
void elements_read(Ir *ir, const Elements *elements, Int index, Lanes *values);

/* A field of an element, which may be NULL itself. */
Lanes lanes_field_or_null(Ir *ir, Lanes row, int index);

/* The (row, index) pairs of the active rows, numbered in order. */
typedef struct Pairs {
    Int counts;
    LLVMValueRef starts, ends; /* i64 lanes: the numbers of each row's pairs */
    LLVMValueRef total;        /* an i64 */

    /* Inside the loop, where a lane is a pair: */
    LLVMValueRef position; /* an i64: the number of the first lane's pair */
    LLVMValueRef parents;  /* i32 lanes: the lane that each one's row has outside */
    Int index;
} Pairs;

Pairs pairs_count(Ir *ir, Int counts);

/* Opens the loop. It advances at its top, so ir_close alone ends it. */
MaskScope *pairs_open(Ir *ir, Pairs *pairs);

/* What the lanes' rows have outside the loop. */
Int pairs_int(Ir *ir, const Pairs *pairs, Int outer);
Elements pairs_elements(Ir *ir, const Pairs *pairs, const Elements *outer);
