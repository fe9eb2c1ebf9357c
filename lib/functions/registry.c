/* The families of built-in functions, in the order of overload resolution. */
#include "functions/registry.h"

const Family *const function_families[] = {
    &logic_family,      &math_family,      &decimal_family, &conversion_family,
    &hash_family,       &random_family,    &string_family,  &datetime_family,
    &collection_family, &aggregate_family, &window_family,  nullptr,
};
