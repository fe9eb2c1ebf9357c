/* Column vectors, after Spark's WritableColumnVector. The columns of a schema are the children of a
 * vector of that struct type.
 *
 * Threads may share a vector that none of them changes. A call that fails leaves every element as
 * it was. */
#ifndef WHOLESTAGE_VECTOR_H
#define WHOLESTAGE_VECTOR_H

#include "wholestage/value.h"

/* An empty vector with room for `capacity` elements. It copies the type and the allocator. */
WS_API WS_CHECKED ws_status ws_vector_create(const ws_type *type, int64_t capacity,
                                             const ws_allocator *allocator, ws_vector **vector,
                                             ws_error *error);

/* Frees it with its children. Does nothing for NULL or for a child vector. */
WS_API void ws_vector_free(ws_vector *vector);

/* Makes room ahead of time. Writing past the capacity grows a vector too. */
WS_API WS_CHECKED ws_status ws_vector_reserve(ws_vector *vector, int64_t capacity, ws_error *error);

/* Empties it and its children, and keeps their memory. Resetting a child empties its ancestors too.
 */
WS_API void ws_vector_reset(ws_vector *vector);

/* From now on, a reset leaves it and its children as they are. */
WS_API void ws_vector_set_constant(ws_vector *vector);

WS_API const ws_type *ws_vector_type(const ws_vector *vector);
WS_API int64_t ws_vector_length(const ws_vector *vector);
WS_API int64_t ws_vector_capacity(const ws_vector *vector);
WS_API int64_t ws_vector_null_count(const ws_vector *vector);

/* The bytes of a string or binary, as tinyint; the elements of an array; the keys and the values of
 * a map; a struct's fields; a calendar interval's months, days and microseconds. NULL past the
 * last. As with strchr, the child of a const vector must not be changed. */
WS_API ws_vector *ws_vector_child(const ws_vector *vector, int index);

/* Reading */

/* Reads an element, which must be of the given kind. That of a struct vector is a view of a row. */
WS_API WS_CHECKED ws_status ws_vector_get(const ws_vector *vector, int64_t row, ws_kind kind,
                                          ws_value *value, ws_error *error);

/* All the values as a C array, or NULL unless they are of this kind and are numbers: the kinds from
 * WS_TINYINT to WS_DAY_TIME. Decimals take 32 bits up to 9 digits, 64 up to 18, and 128 above. A
 * null element may hold anything. */
WS_API const void *ws_vector_data(const ws_vector *vector, ws_kind kind);

/* Writing. Rows may come in any order, and those that are skipped hold zero or an empty value. */

WS_API WS_CHECKED ws_status ws_vector_append(ws_vector *vector, ws_value value, ws_error *error);
WS_API WS_CHECKED ws_status ws_vector_put(ws_vector *vector, int64_t row, ws_value value,
                                          ws_error *error);

/* Appends every element of `source`, which has the same type. `vector` must not be a child. */
WS_API WS_CHECKED ws_status ws_vector_append_all(ws_vector *vector, const ws_vector *source,
                                                 ws_error *error);

/* Puts one value in `count` rows. */
WS_API WS_CHECKED ws_status ws_vector_fill(ws_vector *vector, int64_t row, int64_t count,
                                           ws_value value, ws_error *error);

/* Puts `count` values from a C array: numbers as ws_vector_data has them, or bool, ws_interval,
 * ws_bytes or ws_view. */
WS_API WS_CHECKED ws_status ws_vector_put_run(ws_vector *vector, int64_t row, int64_t count,
                                              ws_kind kind, const void *values, ws_error *error);

/* Makes a row of an array, map, string or binary vector out of elements that its children hold. */
WS_API WS_CHECKED ws_status ws_vector_put_array(ws_vector *vector, int64_t row, int64_t offset,
                                                int64_t length, ws_error *error);

/* Lengthens it to `length`. This gives a struct its rows, once its fields have been filled. */
WS_API WS_CHECKED ws_status ws_vector_extend(ws_vector *vector, int64_t length, ws_error *error);

#endif
