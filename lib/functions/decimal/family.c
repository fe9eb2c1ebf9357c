/* This family's tables of overloads, in the order of overload resolution. */
#include "functions/decimal/tables.h"
#include "functions/registry.h"

static const Function *const tables[] = {decimal_arithmetic_functions, decimal_rounding_functions,
                                         decimal_cast_functions, nullptr};

const Family decimal_family = {"Decimals", tables};
