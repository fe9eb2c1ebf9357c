/* Matching the columns of a table with those of its files, by name. */
#pragma once

#include "file_format.h"

/* The index of the struct's field with this name, or else with this name in another letter case, or
 * -1. The field at `hint` is tried first. */
int schema_find_field(const ws_type *type, const char *name, int hint);

/* Calls schema_merge with the schema of one file. */
typedef ws_status AddFileSchema(void *state, int file, ws_type **schema, ws_error *error);

/* The declared schema, or else that of the first file, as in Spark. With the option mergeSchema,
 * which is the default of read_files(), it has the columns of all the files. `*schema` starts as
 * NULL, and the caller frees it, even on failure. */
ws_status schema_find(const FileSource *source, AddFileSchema *add_file_schema, void *state,
                      ws_type **schema, ws_error *error);

/* Replaces `*schema`, which may be NULL, with a struct that also has the fields of `other`, at any
 * depth. Of two types that differ it keeps the first, unless the second is a wider number. */
ws_status schema_merge(ws_type **schema, const ws_type *other, ws_error *error);

/* Creates an array, a map or a struct. */
ws_status schema_create_nested(ws_kind kind, const ws_field *fields, int count, ws_type **type,
                               ws_error *error);

/* Fails because a file's column has a type that cannot be read as the table's. */
ws_status fail_type_mismatch(ws_error *error, const char *column, const ws_type *found,
                             const ws_type *expected);

/* The caller frees the array, whose names and types belong to `schema`. NULL if out of memory. */
ws_field *schema_copy_fields(const ws_type *schema);

/* The caller frees `*copy` with ws_type_free. */
ws_status schema_copy(const ws_type *schema, ws_type **copy, ws_error *error);

/* Sets `is_duplicate[i]` to whether another field has the name of field i, in any letter case. */
ws_status schema_mark_duplicates(const ws_field *fields, int count, bool *is_duplicate,
                                 ws_error *error);
/* Sets `*name` to the first such field's name, or to NULL if all the names are distinct. */
ws_status schema_find_duplicate(const ws_field *fields, int count, const char **name,
                                ws_error *error);
