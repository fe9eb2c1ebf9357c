/* This family's tables of overloads, in the order of overload resolution. */
#include "functions/aggregate/aggregate.h"
#include "functions/registry.h"

static const Function *const tables[] = {sum_functions,         extreme_functions,
                                         pick_functions,        moment_functions,
                                         percentile_functions,  percentile_approx_functions,
                                         histogram_functions,   mode_functions,
                                         hyperloglog_functions, count_min_functions,
                                         listagg_functions,     grouping_functions,
                                         product_functions,     nullptr};

const Family aggregate_family = {"Aggregates", tables};
