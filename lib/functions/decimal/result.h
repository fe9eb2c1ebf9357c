/* The fallback of decimal functions. An overload has an emitter, which computes the lanes that are
 * cheap, and an exact kernel, which does the rest and reports every error. */
#pragma once

#include "functions/decimal/wide.h"
#include "ir/expression/emit.h"

typedef struct Fallback {
    Mask needs_kernel; /* these lanes may have a result, which only the kernel finds */
    Mask invalid;      /* these have none */
} Fallback;

static inline Fallback fallback_create(Ir *ir) {
    return (Fallback){mask_constant(ir, false), mask_constant(ir, false)};
}

Lanes fallback_finish(Ir *ir, const Expr *call, const Lanes *args, Fallback fallback, Lanes result);

/* The same for an unscaled result, which is checked against the call's precision. */
Lanes fallback_finish_decimal(Ir *ir, const Expr *call, const Lanes *args, Fallback fallback,
                              Wide result);

/* A decimal argument, or an integer as one. */
static inline Decimal get_decimal_argument(const Call *call, const Value *args, int index) {
    const ws_type *type = call_arg_type(call, index);
    return type->kind == WS_DECIMAL ? (Decimal){args[index].decimal, type->scale}
                                    : (Decimal){args[index].integer, 0};
}

/* An argument as a message shows it. */
const char *format_argument(Call *call, const Value *args, int index);

#define DECIMAL_OUT_OF_RANGE "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION"
