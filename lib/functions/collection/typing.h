/* The rules by which Spark types the arguments of functions on arrays and maps. */
#pragma once

#include "binder/bind.h"
#include "binder/coerce.h"

static inline const ws_type *element_type(const Expr *array) {
    return type_child(array->type, 0);
}

/* The type of an array or map argument. A signature lets a bare NULL through as a collection of
 * voids, which this refuses. */
const ws_type *require_typed(Binder *binder, const Expr *call, int index);

/* Widens a tinyint or smallint to int, and refuses other types. */
void require_int(Binder *binder, Expr *call, int index);

void require_key_type(Binder *binder, const Expr *call, const ws_type *type);

/* Each value is the set of type changes that it rejects, besides those that are never implicit. */
typedef enum Widening {
    WIDEN_DECIMALS = 0,
    WIDEN_TIGHTLY = CHANGE_DECIMAL,
} Widening;

/* The type that both widen to; otherwise fails with this error class. */
const ws_type *require_common_type(Binder *binder, const Expr *call, const ws_type *a,
                                   const ws_type *b, Widening widening, const char *error_class);

/* An array with elements of this type, or a map with such keys. */
Expr *cast_members(Binder *binder, Expr *collection, const ws_type *type);

/* Casts the elements or keys of the first argument, and another argument, to one type. */
const ws_type *unify_with_member(Binder *binder, Expr *call, int index, Widening widening);
