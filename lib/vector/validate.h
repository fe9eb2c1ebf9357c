/* Checks of the buffers that generated code reads without checking. Each is one vectorized pass. */
#pragma once

#include "vector/vector.h"

/* Whether the `length` + 1 offsets never decrease. */
bool offsets_are_ascending(const int32_t *offsets, int64_t length);

bool indexes_are_in_range(const int32_t *indexes, int64_t length, int64_t limit);

/* Whether each decimal that is not NULL has no more digits than the vector's type allows. */
bool decimals_are_in_range(const ws_vector *vector);
