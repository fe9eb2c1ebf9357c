/* Reading inside arrays, maps and structs, materialized or not. The container must not be NULL in
 * any active lane, and an index must be in range in each. */
#pragma once

#include "ir/values/lanes.h"

Lanes lanes_field(Ir *ir, Lanes row, int index);
Int lanes_length(Ir *ir, Lanes array_or_map);

/* An element, counted from 0. A constant array becomes a table lookup. */
Lanes lanes_element(Ir *ir, Lanes array, Int index);

/* A map's keys (0) or values (1), as an array. */
Lanes lanes_map_array(Ir *ir, Lanes map, int side);

/* The value that a slot (integer lanes) of a struct or an array holds or points to. */
Lanes lanes_from_slot(Ir *ir, const ws_type *type, Int container, LLVMValueRef slot, Mask nulls);

/* Whether an item is NULL, given the word of null bits (i64 lanes) that covers it. */
Mask lanes_null_bit(Ir *ir, LLVMValueRef null_word, Int index);
