/* Type coercion: Spark's rules for common types and implicit casts. */
#pragma once

#include "binder/binder.h"
#include "binder/signature.h"

/* As bind_common_type, for VALUES and the members of collections: there a string has no common type
 * with another type, and an integer beside a float is a float in either mode. */
const ws_type *common_cell_type(Binder *binder, const ws_type *a, const ws_type *b);

/* The common type of many, in the order in which Spark takes them; void for none. */
const ws_type *unify_types(Binder *binder, const ws_type *const *types, int count);

/* Kinds of conversion that Spark inserts implicitly in some contexts only. */
typedef enum Change {
    CHANGE_STRING = 1,   /* to or from another type */
    CHANGE_DECIMAL = 2,  /* to any other type, a wider decimal too */
    CHANGE_INTERVAL = 4, /* to other fields */
    CHANGE_STRUCT = 8,   /* in the type of any field */
} Change;

/* Whether a cast would make one of these changes, at any depth. */
bool cast_changes(const ws_type *from, const ws_type *to, unsigned changes);

/* Spark's judgement of whether a cast outside ANSI mode can give NULL, and so cannot make keys. */
bool cast_may_give_null(const ws_type *from, const ws_type *to);

/* Whether casting the keys of the map type `a` or `b` to `key` can give NULL. */
bool may_lose_keys(const ws_type *a, const ws_type *b, const ws_type *key);

/* The changes that are never applied implicitly to a function's argument. */
static inline unsigned changes_never_implied(Binder *binder) {
    return CHANGE_INTERVAL | (bind_settings(binder)->ansi ? 0 : CHANGE_STRUCT);
}

/* The type of the pattern that an argument is cast to, or NULL if it cannot be. */
const ws_type *implicit_type(Binder *binder, const ws_type *type, const Pattern *pattern);

/* The decimal that holds every value of an integral type. */
const ws_type *decimal_for_integral(Context *cx, const ws_type *type);

/* The same for an operand beside a decimal, where a literal has only the digits that it needs. */
const ws_type *decimal_for_operand(Context *cx, const Expr *integer);

/* bind_cast for a cast that the rules have chosen. An integer literal stays a literal. */
Expr *coerce(Binder *binder, Expr *expr, const ws_type *type);
