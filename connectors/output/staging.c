#include "output/staging.h"

#include "errors.h"
#include "output/append.h"
#include "output/part_directory.h"
#include "output/permissions.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_CREATE_ATTEMPTS = 3 };

/* Checking the target */

static bool is_working_directory(const struct stat *directory) {
    struct stat working;
    return stat(".", &working) == 0 && working.st_dev == directory->st_dev &&
           working.st_ino == directory->st_ino;
}

static ws_status fail_as_existing(const Staging *staging, ws_error *error) {
    return fail(error, "PATH_ALREADY_EXISTS",
                "%s already exists. To replace it, use the mode overwrite (--overwrite).",
                staging->path);
}

/* `location` is the target's current path, which differs after exchange_paths. */
static ws_status check_target(const Staging *staging, const char *location, ws_error *error) {
    struct stat target;
    if (lstat(location, &target) != 0)
        return WS_OK;
    if (S_ISDIR(target.st_mode) && !staging->is_directory)
        return fail(error, "PATH_ALREADY_EXISTS",
                    "%s is a directory. Name a file, or write a directory with --parts.",
                    staging->path);
    if (!S_ISDIR(target.st_mode) && !S_ISREG(target.st_mode))
        return fail(error, "PATH_ALREADY_EXISTS", "%s is neither a regular file nor a directory.",
                    staging->path);
    if (staging->appends)
        return append_check_target(staging, error);
    if (!staging->overwrite)
        return fail_as_existing(staging, error);
    if (!S_ISDIR(target.st_mode))
        return WS_OK;
    if (is_working_directory(&target))
        return fail(error, "PATH_ALREADY_EXISTS",
                    "%s is the working directory, which is never overwritten.", staging->path);
    return part_directory_check_replaceable(location, staging->path, error);
}

/* Creating the temporary output */

/* Spark and Arrow skip names that start with a dot. */
static bool format_temporary_path(Path *temporary, const char *target) {
    const char *name = basename(target);
    return path_format(temporary, "%.*s.%.200s.%08x%08x.tmp", (int)(name - target), target, name,
                       arc4random(), arc4random());
}

static int create_like_original(const Staging *staging, const char *path, const char *original) {
    bool exists = access(original, F_OK) == 0;
    return permissions_create_file(path, exists ? original : staging->original_part.text);
}

static bool create_temporary(Staging *staging, int *descriptor) {
    const char *temporary = staging->temporary.text, *target = staging->target.text;
    if (!path_create_directories(path_get_parent(target).text, &staging->created_parent_count))
        return false;
    if (staging->is_directory)
        return permissions_create_directory(temporary, target);
    *descriptor = create_like_original(staging, temporary, target);
    return *descriptor >= 0;
}

static void find_original_part(Staging *staging) {
    const char *target = staging->target.text;
    if (staging->is_directory)
        part_directory_find_part(target, &staging->original_part);
    else if (is_part_file_name(basename(target)))
        part_directory_find_part(path_get_parent(target).text, &staging->original_part);
}

static ws_status begin_staging(Staging *staging, int *descriptor, ws_error *error) {
    if (!path_resolve_links(staging->path, &staging->target) ||
        !format_temporary_path(&staging->temporary, staging->target.text))
        return fail_system(error, "create", staging->path);
    TRY(check_target(staging, staging->target.text, error));
    if (staging->overwrite || staging->appends)
        find_original_part(staging);
    else if (directory_get_entry_type(AT_FDCWD, staging->path) == S_IFLNK)
        return fail_as_existing(staging, error); /* a dangling link */

    /* Another writer that fails removes the empty parent directories that it created. */
    for (int attempt = 1; !create_temporary(staging, descriptor); attempt++)
        if (errno != ENOENT || attempt == MAX_CREATE_ATTEMPTS)
            return staging_end(staging, fail_system(error, "create", staging->path), error);
    return WS_OK;
}

ws_status staging_begin_file(Staging *staging, const char *path, bool overwrite, int *descriptor,
                             ws_error *error) {
    *staging = (Staging){.path = path, .overwrite = overwrite};
    return begin_staging(staging, descriptor, error);
}

ws_status staging_begin_directory(Staging *staging, const char *path, bool overwrite,
                                  ws_error *error) {
    *staging = (Staging){.path = path, .overwrite = overwrite, .is_directory = true};
    return begin_staging(staging, nullptr, error);
}

ws_status staging_begin_append(Staging *staging, const char *path, ws_error *error) {
    *staging = (Staging){.path = path, .is_directory = true, .appends = true};
    return begin_staging(staging, nullptr, error);
}

/* Maps the first `size` bytes of a relative path into the new directory and the replaced one. */
static bool map_path(const Staging *staging, const char *relative_path, size_t size, Path *path,
                     Path *original) {
    return path_format(path, "%s/%.*s", staging->temporary.text, (int)size, relative_path) &&
           path_format(original, "%s/%.*s", staging->target.text, (int)size, relative_path);
}

static bool create_subdirectories(const Staging *staging, const char *relative_path) {
    for (const char *slash = relative_path; (slash = strchr(slash, '/')); slash++) {
        Path path, original;
        if (!map_path(staging, relative_path, (size_t)(slash - relative_path), &path, &original))
            return false;
        if (access(original.text, F_OK) != 0)
            original = staging->target;
        if (!permissions_create_directory(path.text, original.text) && errno != EEXIST)
            return false;
    }
    return true;
}

ws_status staging_create_file(const Staging *staging, const char *relative_path, int *descriptor,
                              ws_error *error) {
    Path path, original;
    if (map_path(staging, relative_path, strlen(relative_path), &path, &original) &&
        create_subdirectories(staging, relative_path) &&
        (*descriptor = create_like_original(staging, path.text, original.text)) >= 0)
        return WS_OK;
    return fail_system(error, "create a file in", staging->path);
}

ws_status staging_create_marker(const Staging *staging, const char *name, ws_error *error) {
    int descriptor = -1;
    TRY(staging_create_file(staging, name, &descriptor, error));
    close(descriptor);
    return WS_OK;
}

/* Committing */

/* NFS is among the file systems that lack the flags of renameat2. */
static bool is_flag_unsupported(void) {
    return errno == EINVAL || errno == ENOSYS;
}

static bool rename_exclusively(const Staging *staging) {
    const char *from = staging->temporary.text, *to = staging->target.text;
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return true;
    if (!is_flag_unsupported())
        return false;
    if (link(from, to) == 0)
        return unlink(from) == 0;
    /* Without hard links, an empty placeholder claims the name. */
    int claimed = staging->is_directory ? mkdir(to, 0700) : mknod(to, S_IFREG | 0600, 0);
    return claimed == 0 && rename(from, to) == 0;
}

static bool exchange_paths(const char *first, const char *second) {
    if (renameat2(AT_FDCWD, first, AT_FDCWD, second, RENAME_EXCHANGE) == 0)
        return true;
    Path renamed;
    if (!is_flag_unsupported() || !format_temporary_path(&renamed, second) ||
        rename(second, renamed.text) != 0)
        return false;
    if (rename(first, second) == 0)
        return rename(renamed.text, first) == 0;
    rename(renamed.text, second);
    return false;
}

/* Threads that are still writing may add files, but not once the directory has another name. */
static void remove_temporary(const Staging *staging) {
    const char *temporary = staging->temporary.text;
    Path renamed;
    if (unlink(temporary) == 0 || !format_temporary_path(&renamed, staging->target.text))
        return;
    const char *directory = rename(temporary, renamed.text) == 0 ? renamed.text : temporary;
    if (!part_directory_remove(directory)) /* a creation may have been under way */
        part_directory_remove(directory);
}

/* The second check runs once nothing else can reach the replaced directory by its name. */
static ws_status replace_with_directory(const Staging *staging, ws_error *error) {
    const char *temporary = staging->temporary.text, *target = staging->target.text;
    TRY(check_target(staging, target, error));
    if (!exchange_paths(temporary, target))
        return fail_system(error, "replace", staging->path);
    if (check_target(staging, temporary, error) == WS_OK)
        return WS_OK;
    return exchange_paths(temporary, target) ? error->status
                                             : fail_system(error, "restore", temporary);
}

static bool sync_directories(const char *path) {
    DIR *listing = opendir(path);
    if (!listing)
        return false;
    bool is_synced = true;
    Path child;
    for (const char *name; is_synced && (name = directory_read_name(listing));)
        if (directory_get_entry_type(dirfd(listing), name) == S_IFDIR)
            is_synced = path_join(&child, path, name) && sync_directories(child.text);
    closedir(listing);
    return is_synced && directory_sync(path);
}

static ws_status rename_to_target(const Staging *staging, ws_error *error) {
    if (staging->overwrite && !staging->is_directory)
        return rename(staging->temporary.text, staging->target.text) == 0
                   ? WS_OK
                   : fail_system(error, "create", staging->path);
    if (rename_exclusively(staging))
        return WS_OK;
    if (errno != EEXIST)
        return fail_system(error, "create", staging->path);
    if (staging->appends)
        return append_commit(staging, error);
    return (staging->overwrite ? replace_with_directory : fail_as_existing)(staging, error);
}

/* The contents reach the disk before the name, and the name before the old contents are removed. */
static ws_status commit_output(const Staging *staging, ws_error *error) {
    if (staging->is_directory && !sync_directories(staging->temporary.text))
        return fail_system(error, "write", staging->path);
    TRY(rename_to_target(staging, error));
    if (!directory_sync(path_get_parent(staging->target.text).text))
        return fail_system(error, "write", staging->path);
    return WS_OK;
}

ws_status staging_end(Staging *staging, ws_status status, ws_error *error) {
    if (status == WS_OK)
        status = commit_output(staging, error);
    remove_temporary(staging); /* the incomplete output, or the directory that was replaced */
    if (status != WS_OK)
        path_remove_directories(path_get_parent(staging->target.text).text,
                                staging->created_parent_count);
    return status;
}
