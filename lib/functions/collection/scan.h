/* Searches arrays of integers one row at a time, vectorized over the elements of that row. */
#pragma once

#include "ir/expression/emit.h"

bool can_scan(const Ir *ir, Lanes array);

/* What emit_position gives. */
Int scan_position(Ir *ir, Lanes array, Int expected);

/* The least or the greatest element, and NULL where an array has none. */
Lanes scan_extreme(Ir *ir, Lanes array, bool is_least);
