#include "output/part_directory.h"

#include "errors.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Spark adds a job's UUID, a file counter and the codec: part-00000-UUID-c000.snappy.parquet.
 * Every format in file_options.c must have its default extension here. */
#define PART_PATTERN                                                                               \
    "part-[0-9][0-9][0-9][0-9][0-9]?(-+([0-9a-f-])[-.]c+([0-9]))"                                  \
    "?(.@(snappy|zstd|gz|lz4|lz4raw|lz4hadoop))"                                                   \
    ".@(csv|json|jsonl|txt|unsaferow|arrow|parquet)?(.gz|.zst)"

typedef enum EntryKind {
    ENTRY_FOREIGN,
    ENTRY_PART,
    ENTRY_MARKER,
    ENTRY_TEMPORARY,
    ENTRY_PARTITION,
} EntryKind;

static bool matches_pattern(const char *pattern, const char *name) {
    return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

bool is_part_file_name(const char *name) {
    return matches_pattern(PART_PATTERN, name);
}

bool is_job_marker_name(const char *name) {
    return matches_pattern(JOB_MARKER_PREFIX "+([0-9])-+([0-9a-f])", name);
}

static EntryKind classify_entry(const char *path) {
    const char *name = basename(path);
    unsigned type = directory_get_entry_type(AT_FDCWD, path);
    if (type == S_IFDIR && matches_pattern("?*=*", name))
        return ENTRY_PARTITION;
    if (type != S_IFREG && type != 0) /* another writer may have just renamed the entry */
        return ENTRY_FOREIGN;
    if (is_part_file_name(name))
        return ENTRY_PART;
    if (is_job_marker_name(name) ||
        matches_pattern("@(_SUCCESS|._SUCCESS.crc|." PART_PATTERN ".crc)", name))
        return ENTRY_MARKER;
    return matches_pattern("." PART_PATTERN ".+([0-9a-f]).tmp", name) ? ENTRY_TEMPORARY
                                                                      : ENTRY_FOREIGN;
}

/* Searches depth first. A partition that cannot be listed counts as foreign. */
static bool find_entry(const char *directory, EntryKind kind, Path *found) {
    DIR *listing = opendir(directory);
    if (!listing)
        return kind == ENTRY_FOREIGN && path_format(found, "%s", directory);
    bool is_found = false;
    for (const char *name; !is_found && (name = directory_read_name(listing));) {
        Path path;
        EntryKind actual =
            path_join(&path, directory, name) ? classify_entry(path.text) : ENTRY_FOREIGN;
        if (actual == ENTRY_PARTITION)
            is_found = find_entry(path.text, kind, found);
        else if ((is_found = actual == kind))
            *found = path;
    }
    closedir(listing);
    return is_found;
}

bool part_directory_find_part(const char *directory, Path *part) {
    return find_entry(directory, ENTRY_PART, part);
}

ws_status part_directory_check_replaceable(const char *directory, const char *display_name,
                                           ws_error *error) {
    if (access(directory, R_OK | W_OK | X_OK) != 0)
        return fail_system(error, "replace", display_name);
    Path foreign;
    if (!find_entry(directory, ENTRY_FOREIGN, &foreign))
        return WS_OK;
    return fail(error, "PATH_ALREADY_EXISTS",
                "%s%s is not a part file, so the directory %s is not overwritten. Choose "
                "another path, or remove it first.",
                display_name, foreign.text + strlen(directory), display_name);
}

/* Partitions are removed along with the parts. */
static bool remove_entries(const char *directory, EntryKind kind) {
    DIR *listing = opendir(directory);
    if (!listing)
        return false;
    bool succeeded = true;
    for (const char *name; succeeded && (name = directory_read_name(listing));) {
        Path path;
        if (!path_join(&path, directory, name))
            continue;
        EntryKind actual = classify_entry(path.text);
        if (actual == kind)
            succeeded = unlink(path.text) == 0 || errno == ENOENT;
        else if (actual == ENTRY_PARTITION && kind == ENTRY_PART)
            succeeded = part_directory_remove(path.text);
    }
    closedir(listing);
    return succeeded;
}

/* The markers go last, so that a reader detects an interrupted removal. */
bool part_directory_clear(const char *directory) {
    return remove_entries(directory, ENTRY_PART) && remove_entries(directory, ENTRY_MARKER);
}

bool part_directory_remove(const char *directory) {
    return remove_entries(directory, ENTRY_TEMPORARY) && part_directory_clear(directory) &&
           rmdir(directory) == 0;
}
