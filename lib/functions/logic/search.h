/* Finding a value among many constants, for IN lists and for a CASE over one operand. */
#pragma once

#include "ir/expression/emit.h"

/* Each distinct key has a slot, and each lane gets the slot of its value. */
typedef struct Search {
    Mask is_found; /* clear where the value is NULL */
    Int slot;      /* arbitrary where it is not found */
    int slot_count;
    int *key_in_slot; /* an index into the keys, the first of equal ones; -1 for an empty slot */
} Search;

/* The keys have the value's type and none is NULL. Returns false, with nothing to use, where
 * comparing with each key in turn is better. */
bool search_constants(Ir *ir, const Expr *origin, Lanes value, const Value *keys, int count,
                      Search *search);

/* values[i] in the lanes that found key i, and an arbitrary one of them in the others. */
Lanes search_lookup(Ir *ir, const Search *search, const ws_type *type, const Value *values);

/* Stores the values of the expressions up to the first that is not known now or may fail, and
 * returns how many those are. */
int fold_leading_constants(Ir *ir, Expr *const *exprs, int count, Value *values);
