/* This family's tables of overloads, in the order of overload resolution. */
#include "functions/conversion/tables.h"
#include "functions/registry.h"

static const Function *const tables[] = {text_cast_functions,
                                         type_name_functions,
                                         csv_functions,
                                         json_functions,
                                         json_query_functions,
                                         from_json_functions,
                                         json_schema_functions,
                                         from_csv_functions,
                                         to_csv_functions,
                                         formatted_functions,
                                         nullptr};

const Family conversion_family = {"Conversions", tables};
