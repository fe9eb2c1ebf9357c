/* Infers the type of a partition column from its directory names, by Spark's rules. */
#pragma once

#include "wholestage/type.h"

/* It starts zeroed, as void. */
typedef struct PartitionType {
    ws_kind kind;
    int precision; /* the digits that an integer type has */
} PartitionType;

/* Widens the type to hold a value, given as in its directory's name and decoded. */
void partition_type_add_value(PartitionType *type, const char *encoded, const char *decoded);

/* Writes its SQL name. */
void partition_type_get_name(PartitionType type, char *name, size_t capacity);
