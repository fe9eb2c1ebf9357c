/* Lists the files of a location, and dispatches on their format. */
#include "connectors.h"

#include "errors.h"
#include "file_table.h"

#include <stdio.h>
#include <string.h>

typedef struct FileFormat {
    const char *name;
    const char *extensions[12];
    OpenTable *open_table;
} FileFormat;

static const FileFormat formats[] = {
    {"parquet", {".parquet", ".pq"}, parquet_open_table},
    {"arrow", {".arrow", ".arrows", ".feather", ".ipc"}, ipc_open_table},
    {"csv",
     {".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz", ".txt.gz", ".csv.zst", ".tsv.zst", ".txt.zst"},
     csv_open_table},
    {"json",
     {".json", ".jsonl", ".ndjson", ".json.gz", ".jsonl.gz", ".ndjson.gz", ".json.zst",
      ".jsonl.zst", ".ndjson.zst"},
     json_open_table},
    {"unsaferow", {".unsaferow"}, unsaferow_open_table},
    {},
};

const char *location_find_option(const ws_table_location *location, const char *key) {
    for (int i = location->option_count - 1; i >= 0; i--)
        if (strcasecmp(location->options[i].key, key) == 0)
            return location->options[i].value;
    return nullptr;
}

static ws_status find_format_by_name(const char *name, const FileFormat **format, ws_error *error) {
    char names[128] = "";
    for (*format = formats; (*format)->name; ++*format) {
        if (strcasecmp(name, (*format)->name) == 0)
            return WS_OK;
        const char *separator = *format == formats ? "" : (*format)[1].name ? ", " : " and ";
        size_t length = strlen(names);
        snprintf(names + length, sizeof names - length, "%s%s", separator, (*format)->name);
    }
    return fail(error, "UNSUPPORTED_DATASOURCE_FOR_DIRECT_QUERY", "Cannot read %s files, only %s.",
                name, names);
}

static bool has_extension(const char *path, const char *extension) {
    size_t path_length = strlen(path), length = strlen(extension);
    return path_length >= length && strcasecmp(path + path_length - length, extension) == 0;
}

static ws_status find_format_by_extension(const char *path, const FileFormat **format,
                                          ws_error *error) {
    for (*format = formats; (*format)->name; ++*format)
        for (const char *const *extension = (*format)->extensions; *extension; extension++)
            if (has_extension(path, *extension))
                return WS_OK;
    return fail(error, "UNABLE_TO_INFER_SCHEMA",
                "The extension of %s names no known format. Add an option such as format => 'csv'.",
                path);
}

ws_status connectors_resolve_table(void *options, const ws_table_location *location,
                                   ws_table *table, ws_error *error) {
    const char *name =
        location->format ? location->format : location_find_option(location, "format");
    const FileFormat *format = nullptr;
    if (name)
        TRY(find_format_by_name(name, &format, error));
    FileList files;
    if (file_list_find(location, &files, error) != WS_OK ||
        (!format && find_format_by_extension(files.paths[0], &format, error) != WS_OK)) {
        file_list_free(&files);
        return error->status;
    }
    return file_table_open(format->name, format->open_table, options, location, files, table,
                           error);
}
