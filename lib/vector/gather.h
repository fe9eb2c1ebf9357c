/* Gathering elements of a vector by index, a column at a time. */
#pragma once

#include "vector/vector.h"

enum { NULL_INDEX = -1 };

/* A borrowed vector in `cx`, in order, of the elements at the given indices. */
ws_vector vector_gather(Context *cx, const ws_vector *from, const int32_t *indexes, int64_t count);

/* The indices from 0 up to `count`. */
int32_t *create_identity_indexes(Context *cx, int64_t count);
