/* The decimal number that Java prints for a float or a double, in lanes. */
#pragma once

#include "ir/values/int.h"

/* The magnitude is digits / 10^places. The digits may end in zeros. */
typedef struct Shortest {
    Int digits, places;
    Int whole;
    Mask is_negative;
    Mask needs_kernel; /* those that Java gives an exponent, and those that are not finite */
} Shortest;

Shortest emit_shortest_decimal(Ir *ir, LLVMValueRef real);
