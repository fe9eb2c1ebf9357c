/* The children that a vector of each type has. */
#pragma once

#include "base/type.h"

static inline int vector_get_child_count(const ws_type *type) {
    return type_is_text(type) ? 1 : type->kind == WS_INTERVAL ? 3 : type->field_count;
}

static inline const ws_type *vector_get_child_type(const ws_type *type, int index) {
    if (type->kind == WS_INTERVAL)
        return index < 2 ? TYPE(INT) : TYPE(BIGINT);
    return type_is_text(type) ? TYPE(TINYINT) : type_child(type, index);
}
