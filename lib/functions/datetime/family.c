/* This family's tables of overloads, in the order of overload resolution. */
#include "functions/datetime/rules.h"
#include "functions/registry.h"

static const Function *const tables[] = {
    time_operator_functions, interval_functions,    time_cast_functions,  interval_cast_functions,
    field_functions,         day_functions,         time_unit_functions,  timestamp_functions,
    make_functions,          time_format_functions, time_parse_functions, nullptr,
};

const Family datetime_family = {"Dates, times and intervals", tables};
