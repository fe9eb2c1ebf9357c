/* This family's tables of overloads, in the order of overload resolution. */
#include "functions/logic/logic.h"
#include "functions/registry.h"

static const Function *const tables[] = {predicate_functions, conditional_functions, try_functions,
                                         nullptr};

const Family logic_family = {"Comparisons and conditionals", tables};
