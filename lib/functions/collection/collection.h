/* What the files of this directory share. */
#pragma once

#include "functions/collection/layout.h"
#include "functions/collection/typing.h"
#include "ir/expression/elements.h"

extern const Function constructor_functions[], accessor_functions[], field_update_functions[],
    search_functions[], reshape_functions[], set_functions[], ordering_functions[],
    sequence_functions[], map_functions[], transform_functions[], fold_functions[],
    nested_cast_functions[], generator_functions[];

/* Up to this many elements, unrolled code is faster than a loop or a kernel. */
enum { MAX_UNROLLED = 16 };

static inline bool is_short(Int length) {
    return int_is_constant(length) && length.max <= MAX_UNROLLED;
}

/* An array argument of a kernel. */
static inline ArrayView view_argument(const Call *call, const Value *args, int index) {
    return array_view(args[index].bytes, type_child(call_arg_type(call, index), 0));
}

/* Calls a kernel for one step of `call`. It sees the types of these values, not of the call's. */
Lanes emit_step(Ir *ir, const Expr *call, const ws_type *result, Kernel *kernel, const Lanes *args,
                int count);
#define EMIT_STEP(ir, call, result, kernel, ...)                                                   \
    emit_step(ir, call, result, kernel, ITEMS(Lanes, __VA_ARGS__))

/* Evaluates an array or map for a loop. A sequence() of integers is not materialized. */
Elements emit_elements(Ir *ir, const Expr *collection);

/* The first position in an array, from 1, of a value that is not NULL. Otherwise 0, or -1 if the
 * array holds a NULL. */
Int emit_position(Ir *ir, const Expr *call, Lanes array, Lanes value);

/* Fails if an array of keys holds a NULL, or one key twice. */
void emit_key_check(Ir *ir, const Expr *call, Lanes keys);

/* A struct field's name, for an expression that reads one; otherwise NULL. */
const char *get_accessed_field_name(const Expr *expr);
