#include "output/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_SYMBOLIC_LINKS = 40 };

bool path_format(Path *path, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(path->text, sizeof path->text, format, arguments);
    va_end(arguments);
    if (size < PATH_MAX)
        return true;
    errno = ENAMETOOLONG;
    return false;
}

bool path_join(Path *path, const char *directory, const char *name) {
    return path_format(path, "%s/%s", directory, name);
}

static int measure_without_slashes(const char *path, size_t size) {
    while (size > 1 && path[size - 1] == '/')
        size--;
    return (int)size;
}

Path path_get_parent(const char *path) {
    const char *slash = memrchr(path, '/', (size_t)measure_without_slashes(path, strlen(path)));
    Path parent = {"."};
    if (slash)
        path_format(&parent, "%.*s", measure_without_slashes(path, (size_t)(slash - path) + 1),
                    path);
    return parent;
}

static bool is_descriptor_link(const char *path) {
    Path parent, descriptors;
    return realpath(path_get_parent(path).text, parent.text) &&
           realpath("/proc/self/fd", descriptors.text) &&
           strcmp(parent.text, descriptors.text) == 0;
}

static bool follow_links(const char *path, bool stops_at_descriptor, Path *resolved) {
    Path next;
    if (!path_format(&next, "%s", path))
        return false;
    for (int i = 0; i < MAX_SYMBOLIC_LINKS; i++) {
        *resolved = next;
        resolved->text[measure_without_slashes(next.text, strlen(next.text))] = '\0';
        Path link = {};
        if (readlink(resolved->text, link.text, sizeof link.text - 1) < 0 ||
            (stops_at_descriptor && is_descriptor_link(resolved->text)))
            return true;
        if (*link.text == '/')
            next = link;
        else if (!path_join(&next, path_get_parent(resolved->text).text, link.text))
            return false;
    }
    errno = ELOOP;
    return false;
}

bool path_resolve_links(const char *path, Path *resolved) {
    return realpath(path, resolved->text) || follow_links(path, false, resolved);
}

int path_find_descriptor(const char *path) {
    Path resolved;
    if (!follow_links(path, true, &resolved) || !is_descriptor_link(resolved.text) ||
        directory_get_entry_type(AT_FDCWD, resolved.text) != S_IFLNK)
        return -1;
    return (int)strtol(basename(resolved.text), nullptr, 10);
}

bool path_create_directories(const char *directory, int *created_count) {
    Path prefix;
    for (const char *end = directory; *end;) {
        end = strchrnul(end + strspn(end, "/"), '/');
        if (!path_format(&prefix, "%.*s", (int)(end - directory), directory))
            return false;
        if (mkdir(prefix.text, 0777) == 0) {
            ++*created_count;
            if (!directory_sync(path_get_parent(prefix.text).text))
                return false;
        } else if (errno != EEXIST) {
            return false;
        }
    }
    return true;
}

void path_remove_directories(const char *directory, int count) {
    Path path;
    path_format(&path, "%s", directory);
    /* After a failed creation, the last components do not exist. */
    while (count > 0 && strcmp(path.text, ".") != 0 && strcmp(path.text, "/") != 0) {
        if (rmdir(path.text) == 0)
            count--;
        else if (errno != ENOENT && errno != ENAMETOOLONG)
            return;
        path = path_get_parent(path.text);
    }
}

bool file_sync(int descriptor) {
    return fsync(descriptor) == 0 || errno == EINVAL;
}

bool directory_sync(const char *path) {
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return errno == EACCES; /* a directory that is writable but not readable */
    bool is_synced = file_sync(descriptor);
    return close(descriptor) == 0 && is_synced;
}

const char *directory_read_name(DIR *directory) {
    const struct dirent *entry;
    do
        entry = readdir(directory);
    while (entry && (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0));
    return entry ? entry->d_name : nullptr;
}

unsigned directory_get_entry_type(int directory, const char *name) {
    struct stat entry;
    return fstatat(directory, name, &entry, AT_SYMLINK_NOFOLLOW) == 0 ? entry.st_mode & S_IFMT : 0;
}
