/* Integers that change by a fixed step from each row of a range() to the next, as id * 31 + 7 does.
 * Their remainders need no division: an iteration increments them. */
#pragma once

#include "ir/values/int.h"

/* Sets `*modulo` to floorMod(a, modulus), if `a` is such an integer. The modulus is positive. */
bool induction_compute_modulo(Ir *ir, Int a, int64_t modulus, Int *modulo);
