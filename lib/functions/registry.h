/* Every built-in function, by family. */
#pragma once

#include "plan/function.h"

extern const Family logic_family, math_family, decimal_family, conversion_family, hash_family,
    random_family, string_family, datetime_family, collection_family, aggregate_family,
    window_family;

/* Ended by NULL. Overloads are tried in this order. */
extern const Family *const function_families[];
