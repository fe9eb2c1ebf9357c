/* Values into and out of column vectors. */
#pragma once

#include "base/value.h"
#include "vector/vector.h"

/* Strings point into the vector; arrays, maps and structs are built in `cx`. */
Value vector_get_value(Context *cx, const ws_vector *vector, int64_t index);

/* The same for up to MAX_WIDTH arrays or maps, several times faster: for each bit i of `lanes`, the
 * address and size of element first + i, or zeros for a null. */
void vector_get_collections(Context *cx, const ws_vector *vector, int64_t first, uint64_t lanes,
                            uint64_t *addresses, uint64_t *sizes);

/* Appends at `length`, growing the vector and its children. */
void vector_append_value(Context *cx, ws_vector *vector, Value value);

/* Puts it at any index. Elements that this skips are zero or empty. */
void vector_put_value(Context *cx, ws_vector *vector, int64_t index, Value value);

/* Appends arrays, maps or structs a column at a time, which is several times faster than one by
 * one. One whose `data` is NULL is null. It uses scratch memory in `cx`. The vector must be in
 * order, with children that hold nothing more than it uses. */
void vector_append_nested(Context *cx, ws_vector *vector, const Bytes *values, int64_t count);

/* Appends every element of a vector of the same layout, which leaves them in order. */
void vector_append_all(Context *cx, ws_vector *vector, const ws_vector *from);

/* Whether a run of values is the same bytes in a vector and in an UnsafeArray. */
static inline bool type_is_plain(const ws_type *type) {
    return vector_has_numbers(type) && vector_element_size(type) == type_slot_size(type);
}
