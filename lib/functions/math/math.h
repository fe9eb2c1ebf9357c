/* What the files of this family share. */
#pragma once

#include "binder/bind.h"
#include "functions/real.h"
#include "ir/expression/emit.h"

extern const Function arithmetic_functions[], bit_functions[], number_cast_functions[],
    rounding_functions[], transcendental_functions[];

static inline int integral_bits(const ws_type *type) {
    return 8 * type_slot_size(type);
}

/* The type in which an operator combines two integers, reals, strings or NULLs. It is `for_nulls`
 * if both are NULL, and NULL if the call is for another family or for none. */
const ws_type *find_operand_type(Binder *binder, const Expr *call, const ws_type *for_nulls);

/* Casts both operands to the type, which becomes the call's too. */
Expr *bind_operands(Binder *binder, Expr *call, const ws_type *type);

/* The bind rule of an overload for "numeric", whose decimals are another family's. */
Expr *bind_unless_decimal(Binder *binder, Expr *call);

/* An exact result as the call's integer type. Where it does not fit, or has `wrapped` already, it
 * wraps in MODE_LEGACY and is otherwise rejected. */
Lanes fit_integer(Ir *ir, const Expr *call, Int result, Mask wrapped, const char *error_class);

/* a + b, checked for fit_integer unless the call wraps. */
Int add_in_mode(Ir *ir, const Expr *call, Int a, Int b, Mask *beyond_64_bits);

/* Java's cast to an integer of 32 or 64 bits, which saturates and turns NaN into zero. */
Int real_to_int_saturating(Ir *ir, LLVMValueRef real, int bits);
