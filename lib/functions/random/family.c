/* This family's tables of overloads, in the order of overload resolution. */
#include "functions/random/random.h"
#include "functions/registry.h"

static const Function *const tables[] = {random_number_functions, identifier_functions, nullptr};

const Family random_family = {"Random numbers and row identity", tables};
