#include "file_list.h"

#include "errors.h"
#include "file_format.h"
#include "output/job.h"
#include "sink_log.h"
#include "uri.h"

#include <dirent.h>
#include <fnmatch.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *get_separator(const char *directory) {
    return !*directory || directory[strlen(directory) - 1] == '/' ? "" : "/";
}

ws_status file_list_add(FileList *list, const char *directory, const char *name,
                        int partition_depth, ws_error *error) {
    size_t count = (size_t)list->count;
    if ((count & (count - 1)) == 0) { /* the capacity doubles at each power of two */
        char **paths = reallocarray(list->paths, 2 * count + 1, sizeof *paths);
        list->paths = paths ? paths : list->paths;
        int *depths = reallocarray(list->partition_depths, 2 * count + 1, sizeof *depths);
        list->partition_depths = depths ? depths : list->partition_depths;
        if (!paths || !depths)
            return fail_out_of_memory(error);
    }
    if (asprintf(&list->paths[count], "%s%s%s", directory, get_separator(directory), name) < 0)
        return fail_out_of_memory(error);
    list->partition_depths[list->count++] = partition_depth;
    return WS_OK;
}

void file_list_free(FileList *list) {
    for (int i = 0; i < list->count; i++)
        free(list->paths[i]);
    free(list->paths);
    free(list->partition_depths);
    free(list->pattern);
}

/* Listing */

/* Spark leaves _SUCCESS and checksums beside its data, and Hadoop a suffix on unfinished copies. */
static bool is_visible(const char *name) {
    return *name != '.' && (*name != '_' || strchr(name, '=')) &&
           fnmatch("*._COPYING_", name, 0) != 0;
}

static int is_visible_entry(const struct dirent *entry) {
    return is_visible(entry->d_name);
}

static ws_status add_tree(FileList *list, const char *path, int depth, ws_error *error);

static ws_status add_directory(FileList *list, const char *path, int depth, ws_error *error) {
    struct dirent **entries;
    int count = scandir(path, &entries, is_visible_entry, alphasort);
    if (count < 0)
        return fail_system(error, "read", path);
    ws_status status = WS_OK;
    for (int i = 0; i < count; i++) {
        Path child;
        if (status == WS_OK)
            status = path_format(&child, "%s%s%s", path, get_separator(path), entries[i]->d_name)
                         ? add_tree(list, child.text, depth, error)
                         : fail_system(error, "read", path);
        free(entries[i]);
    }
    free(entries);
    return status;
}

/* `depth` is that of a file at `path`; -1 for the root. */
static ws_status add_tree(FileList *list, const char *path, int depth, ws_error *error) {
    struct stat file;
    if (stat(path, &file) != 0 || access(path, R_OK) != 0)
        return fail_system(error, "read", path);
    if (!S_ISDIR(file.st_mode))
        return file_list_add(list, "", path, depth < 0 ? 0 : depth, error);
    if (depth < 0 && sink_log_exists(path))
        return sink_log_add_files(path, list, error);
    return add_directory(list, path, depth + 1, error);
}

static ws_status add_matches(FileList *list, const char *pattern, ws_error *error) {
    glob_t matches;
    if (access(pattern, F_OK) == 0 || glob(pattern, GLOB_BRACE, nullptr, &matches) != 0)
        return add_tree(list, pattern, -1, error); /* which reports a missing path */
    ws_status status = WS_OK;
    for (size_t i = 0; i < matches.gl_pathc && status == WS_OK; i++)
        if (is_visible(basename(matches.gl_pathv[i])))
            status = add_tree(list, matches.gl_pathv[i], -1, error);
    globfree(&matches);
    return status;
}

/* Options */

static bool is_empty_file(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_size == 0;
}

/* If every file whose name matches is empty, the first is kept. */
static void filter_files(FileList *list, const char *name_pattern) {
    int kept = 0;
    bool is_last_empty = false;
    for (int i = 0; i < list->count; i++) {
        char *path = list->paths[i];
        bool is_empty = is_empty_file(path);
        if ((name_pattern && fnmatch(name_pattern, basename(path), 0) != 0) || (is_empty && kept)) {
            free(path);
            continue;
        }
        if (is_last_empty)
            free(list->paths[--kept]);
        is_last_empty = is_empty;
        list->partition_depths[kept] = list->partition_depths[i];
        list->paths[kept++] = path;
    }
    list->count = kept;
}

static ws_status count_levels_below(const char *base, const char *path, int *depth,
                                    ws_error *error) {
    char *absolute = path_make_absolute(path);
    if (!absolute)
        return fail_out_of_memory(error);
    size_t length = base[1] ? strlen(base) : 0;
    bool is_below = strncmp(absolute, base, length) == 0 && absolute[length] == '/';
    *depth = 0;
    for (const char *rest = absolute + length; is_below && *++rest;)
        *depth += *rest == '/';
    free(absolute);
    return is_below
               ? WS_OK
               : fail(error, "INVALID_OPTIONS", "%s is not within the basePath %s.", path, base);
}

static ws_status apply_base_path(FileList *list, const char *base_path, ws_error *error) {
    char *base = path_make_absolute(uri_skip_file_scheme(base_path));
    ws_status status = base ? WS_OK : fail_out_of_memory(error);
    for (int i = 0; i < list->count && status == WS_OK; i++)
        status = count_levels_below(base, list->paths[i], &list->partition_depths[i], error);
    free(base);
    return status;
}

ws_status file_list_find(const ws_table_location *location, FileList *list, ws_error *error) {
    const char *path = uri_skip_file_scheme(location->path);
    *list = (FileList){.pattern = strdup(location->path)};
    if (!list->pattern)
        return fail_out_of_memory(error);
    if (location_find_option(location, "modifiedBefore") ||
        location_find_option(location, "modifiedAfter"))
        return fail(error, "UNSUPPORTED_FEATURE",
                    "The options modifiedBefore and modifiedAfter are not supported.");
    TRY(add_matches(list, path, error));
    TRY(job_check_listing(path, list->paths, list->count, error));
    filter_files(list, location_find_option(location, "pathGlobFilter"));
    if (list->count == 0)
        return fail(error, "UNABLE_TO_INFER_SCHEMA", "%s holds no data files.", path);
    const char *recursive = location_find_option(location, "recursiveFileLookup");
    const char *base_path = location_find_option(location, "basePath");
    if (recursive && strcasecmp(recursive, "true") == 0)
        memset(list->partition_depths, 0, (size_t)list->count * sizeof *list->partition_depths);
    else if (base_path)
        return apply_base_path(list, base_path, error);
    return WS_OK;
}
