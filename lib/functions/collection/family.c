/* This family's tables of overloads, in the order of overload resolution. */
#include "functions/collection/collection.h"
#include "functions/registry.h"

static const Function *const tables[] = {
    constructor_functions,  accessor_functions,
    field_update_functions, search_functions,
    reshape_functions,      set_functions,
    ordering_functions,     sequence_functions,
    map_functions,          transform_functions,
    fold_functions,         nested_cast_functions,
    generator_functions,    nullptr,
};

const Family collection_family = {"Arrays, maps and structs", tables};
