/* This family's tables of overloads, in the order of overload resolution. */
#include "functions/math/math.h"
#include "functions/registry.h"

static const Function *const tables[] = {arithmetic_functions,     bit_functions,
                                         number_cast_functions,    rounding_functions,
                                         transcendental_functions, nullptr};

const Family math_family = {"Arithmetic and mathematics", tables};
