/* Carrying range analysis from the program that stores a column to the one that loads it. */
#pragma once

#include "ir/stage/layout.h"
#include "ir/values/lanes.h"

ColumnProperties lanes_get_properties(Lanes value);
Lanes lanes_assume_properties(Ir *ir, Lanes value, ColumnProperties properties);

/* Whether the bounds of ColumnProperties apply to the type. */
static inline bool type_has_bounds(const ws_type *type) {
    return type->kind >= WS_TINYINT && type->kind <= WS_DAY_TIME && !type_is_real(type);
}
