/* Validates a schema for Parquet output, and serializes it as Spark's JSON. */
#pragma once

#include "wholestage/type.h"

/* Refuses a struct with two fields of one name, in any letter case. */
ws_status check_unique_field_names(const ws_type *type, const char *format_name, ws_error *error);

/* Refuses a column that Parquet cannot hold. */
ws_status parquet_schema_check(const ws_type *schema, ws_error *error);

/* The schema as Spark stores it in a footer. The caller frees the text. NULL when out of memory. */
char *parquet_schema_json(const ws_type *schema);
