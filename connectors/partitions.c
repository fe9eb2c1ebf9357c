/* The values are collected as strings while their types are inferred. A query then casts them, so
 * that they are parsed exactly as CAST does it. */
#include "partitions.h"

#include "errors.h"
#include "filter.h"
#include "partition_type.h"
#include "schema.h"
#include "uri.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_COLUMNS = 100 };

static const char NULL_VALUE[] = "__HIVE_DEFAULT_PARTITION__";

/* The partition directories of one file. The strings point into `path`. */
typedef struct PartitionPath {
    char *path;
    int count;
    ws_field fields[MAX_COLUMNS];
    char *encoded_values[MAX_COLUMNS];
} PartitionPath;

typedef struct Discovery {
    const ws_table_location *location;
    const FileList *files;
    Partitions *result;
    ws_vector *strings;
    PartitionType types[MAX_COLUMNS];
} Discovery;

/* Collecting */

/* Spark decodes each byte as a character. read_files() expects UTF-8, as other tools write it. */
static void decode_directory_name(const Discovery *discovery, char *text) {
    uri_decode(text, discovery->location->format != nullptr);
}

static ws_status split_path(const Discovery *discovery, int file, PartitionPath *parts,
                            ws_error *error) {
    const FileList *files = discovery->files;
    parts->count = files->partition_depths[file];
    if (parts->count > MAX_COLUMNS)
        return fail(error, "LIMIT_EXCEEDED", "Directory depth %d exceeds the maximum of %d.",
                    parts->count, MAX_COLUMNS);
    parts->path = path_make_absolute(files->paths[file]);
    if (!parts->path)
        return fail_out_of_memory(error);
    *strrchr(parts->path, '/') = '\0';
    for (int i = parts->count - 1; i >= 0; i--) {
        char *name = strrchr(parts->path, '/'), *value = strchr(name, '=');
        *name++ = '\0';
        if (!value || value == name || !value[1])
            return fail(
                error, "UNSUPPORTED_FEATURE.NESTED_DIRECTORY",
                "%s is in the directory `%s`, which is not named column=value. To read such "
                "directories, use a pattern such as `%s/*`, or the option recursiveFileLookup.",
                files->paths[file], name, files->pattern);
        *value = '\0';
        decode_directory_name(discovery, name);
        parts->fields[i] = (ws_field){name, ws_type_of(WS_STRING)};
        parts->encoded_values[i] = value + 1;
    }
    return WS_OK;
}

static bool has_columns(const PartitionPath *parts, const ws_type *names) {
    bool is_equal = parts->count == ws_type_field_count(names);
    for (int i = 0; is_equal && i < parts->count; i++)
        is_equal = strcasecmp(parts->fields[i].name, ws_type_field(names, i).name) == 0;
    return is_equal;
}

static ws_status create_columns(Discovery *discovery, const PartitionPath *parts, ws_error *error) {
    for (int i = 0; i < parts->count; i++)
        for (int j = 0; j < i; j++)
            if (strcasecmp(parts->fields[i].name, parts->fields[j].name) == 0)
                return fail(error, "COLUMN_ALREADY_EXISTS",
                            "%s has two partition columns named `%s`.", discovery->files->paths[0],
                            parts->fields[i].name);
    discovery->result->column_count = parts->count;
    TRY(ws_type_struct(parts->fields, parts->count, &discovery->result->names, error));
    return ws_vector_create(discovery->result->names, discovery->files->count, nullptr,
                            &discovery->strings, error);
}

static ws_status add_values(Discovery *discovery, int file, const PartitionPath *parts,
                            ws_error *error) {
    if (file == 0)
        TRY(create_columns(discovery, parts, error));
    if (!has_columns(parts, discovery->result->names))
        return fail(error, "CONFLICTING_PARTITION_COLUMN_NAMES",
                    "%s and %s are not partitioned by the same columns.",
                    discovery->files->paths[0], discovery->files->paths[file]);
    for (int i = 0; i < parts->count; i++) {
        const char *encoded = parts->encoded_values[i];
        char decoded[NAME_MAX + 1];
        snprintf(decoded, sizeof decoded, "%s", encoded);
        decode_directory_name(discovery, decoded);
        bool is_null = strcmp(encoded, NULL_VALUE) == 0;
        if (!is_null)
            partition_type_add_value(&discovery->types[i], encoded, decoded);
        TRY(ws_vector_append(ws_vector_child(discovery->strings, i),
                             is_null ? ws_null() : ws_string(decoded), error));
    }
    return WS_OK;
}

static ws_status collect_values(Discovery *discovery, ws_error *error) {
    for (int i = 0; i < discovery->files->count; i++) {
        PartitionPath parts = {};
        ws_status status = split_path(discovery, i, &parts, error);
        if (status == WS_OK)
            status = add_values(discovery, i, &parts, error);
        free(parts.path);
        TRY(status);
    }
    return ws_vector_extend(discovery->strings, discovery->files->count, error);
}

/* Casting */

static void print_query(FILE *out, const Discovery *discovery) {
    const ws_type *declared = discovery->location->schema;
    int count = discovery->result->column_count;
    for (int i = 0; i < count; i++) {
        char type_name[128];
        int index = declared ? schema_find_field(declared,
                                                 ws_type_field(discovery->result->names, i).name, 0)
                             : -1;
        if (index >= 0)
            ws_type_name(ws_type_field(declared, index).type, type_name, sizeof type_name);
        else
            partition_type_get_name(discovery->types[i], type_name, sizeof type_name);
        fputs(i ? ", " : "SELECT ", out);
        if (strcmp(type_name, "void") == 0)
            fputs("NULL", out);
        else
            fprintf(out, "CAST(c%d AS %s)", i, type_name);
    }
    for (int i = 0; i < count; i++)
        fprintf(out, "%sc%d%s", i ? ", " : " FROM strings AS t(", i, i + 1 < count ? "" : ")");
}

static ws_status prepare_query(const Discovery *discovery, ws_session *session, ws_query **query,
                               ws_error *error) {
    TRY(ws_session_set(session, "spark.sql.session.timeZone", discovery->location->time_zone,
                       error));
    TRY(ws_session_set(session, "wholestage.optimize", "false", error));
    TRY(ws_session_add_input(session, "strings",
                             &(ws_input){.schema = discovery->result->names, .format = WS_COLUMNS},
                             error));
    char *sql = nullptr;
    size_t size;
    FILE *out = open_memstream(&sql, &size);
    if (!out)
        return fail_out_of_memory(error);
    print_query(out, discovery);
    ws_status status = fclose(out) == 0 ? ws_prepare(session, sql, size, WS_COLUMNS, query, error)
                                        : fail_out_of_memory(error);
    free(sql);
    return status;
}

static ws_status cast_values(const Discovery *discovery, ws_engine *engine, ws_error *error) {
    Partitions *result = discovery->result;
    ws_session *session;
    TRY(ws_session_create(engine, &session, error));
    ws_query *query = nullptr;
    ws_status status = prepare_query(discovery, session, &query, error);
    if (status == WS_OK)
        status = ws_evaluator_create(query, &result->evaluator, error);
    ws_query_free(query);
    ws_session_free(session);
    const ws_batch input = {discovery->files->count, .columns = discovery->strings},
                   *output = nullptr;
    if (status == WS_OK)
        status = ws_evaluate(result->evaluator, &input, &output, error);
    if (status == WS_QUERY_ERROR)
        return fail(error, "INVALID_PARTITION_VALUE", "In the directory names of %s: %s",
                    discovery->files->pattern, error->message);
    result->values = output ? output->columns : nullptr;
    return status;
}

ws_status partitions_discover(ws_engine *engine, const ws_table_location *location,
                              const FileList *files, Partitions *partitions, ws_error *error) {
    *partitions = (Partitions){};
    int file = 0;
    while (file < files->count && !files->partition_depths[file])
        file++;
    if (file == files->count)
        return WS_OK;
    Discovery discovery = {location, files, .result = partitions};
    ws_status status = collect_values(&discovery, error);
    if (status == WS_OK)
        status = cast_values(&discovery, engine, error);
    ws_vector_free(discovery.strings);
    return status;
}

void partitions_destroy(Partitions *partitions) {
    ws_type_free(partitions->names);
    ws_evaluator_free(partitions->evaluator);
}

/* The result */

ws_field partitions_get_column(const Partitions *partitions, int column) {
    return (ws_field){ws_type_field(partitions->names, column).name,
                      ws_vector_type(ws_vector_child(partitions->values, column))};
}

ws_value partitions_get_value(const Partitions *partitions, int column, int file) {
    const ws_vector *values = ws_vector_child(partitions->values, column);
    ws_value value;
    return ws_vector_get(values, file, ws_type_kind(ws_vector_type(values)), &value, nullptr) ==
                   WS_OK
               ? value
               : ws_null();
}

/* The files are sorted, so the runs of equal values are at least as many as the distinct ones. */
ws_column_statistics partitions_compute_statistics(const Partitions *partitions, int column) {
    const ws_vector *values = ws_vector_child(partitions->values, column);
    ws_kind kind = ws_type_kind(ws_vector_type(values));
    ws_column_statistics statistics = {.min = INT64_MAX,
                                       .max = INT64_MIN,
                                       .has_no_nulls = !ws_vector_null_count(values),
                                       .is_dictionary_encoded = kind == WS_STRING};
    ws_value previous = ws_null();
    for (int file = 0; file < ws_vector_length(values); file++) {
        ws_value value = partitions_get_value(partitions, column, file);
        if (value.kind == WS_VOID ||
            filter_matches_value(&(ws_filter){column, WS_IS_IN, &value, 1}, previous))
            continue;
        previous = value;
        statistics.distinct_count++;
        statistics.has_bounds = kind == WS_INT || kind == WS_BIGINT || kind == WS_DATE;
        statistics.min = value.integer < statistics.min ? value.integer : statistics.min;
        statistics.max = value.integer > statistics.max ? value.integer : statistics.max;
    }
    return statistics;
}
