/* What CSV and JSON share. Both bind each field to its text, and emit a record in fragments. */
#pragma once

#include "binder/bind.h"

/* A longer record is left to a kernel, as its code would take too long to compile. */
enum { MAX_FIELDS_IN_LANES = 64 };

/* A call of an overload that returns a string. */
static inline Expr *bind_text_overload(Binder *binder, const Function *overload, Expr **args,
                                       int count) {
    return bind_overload(
        binder,
        &(Expr){.function = overload, .type = TYPE(STRING), .args = args, .arg_count = count});
}

/* The JSON text of a value, without quotes around a string or a time. Structs are formatted in
 * lanes while there are fields left. */
Expr *bind_json(Binder *binder, Expr *value, int *fields_left);
