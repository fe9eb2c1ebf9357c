/* grouping() and grouping_id(). They are valid wherever an aggregate is, but have no state: the
 * binder replaces them with expressions of the grouping set's index. */
#include "functions/aggregate/aggregate.h"

static const Aggregate stateless = {};

const Function grouping_functions[] = {
    {.name = "grouping",
     .signature = "any -> tinyint",
     .aggregate = &stateless,
     .summary = "0 if the key is in this row's grouping set, and otherwise 1.",
     .example = "SELECT id, grouping(id) AS g FROM range(1) GROUP BY ROLLUP (id) ORDER BY g"},
    {.name = "grouping_id",
     .signature = "any... -> bigint",
     .aggregate = &stateless,
     .summary = "The results of grouping() for all keys as bits, with the first key's highest.",
     .example = "SELECT grouping_id() AS g FROM range(1) GROUP BY CUBE (id, -id) ORDER BY g"},
    {},
};
