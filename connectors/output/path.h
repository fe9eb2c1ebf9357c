/* File system operations for the writers. Those that return false set errno. */
#pragma once

#include <dirent.h>
#include <limits.h>
#include <stddef.h>

typedef struct Path {
    char text[PATH_MAX];
} Path;

[[gnu::format(printf, 2, 3)]] bool path_format(Path *path, const char *format, ...);
bool path_join(Path *path, const char *directory, const char *name);
Path path_get_parent(const char *path);

/* Follows the symbolic links that the last component of `path` names, even to a missing file. */
bool path_resolve_links(const char *path, Path *resolved);

/* The descriptor of this process that `path` names, such as 1 for /dev/stdout, or -1. */
int path_find_descriptor(const char *path);

/* As mkdir -p. Adds the number of directories created to `*created_count`, even on failure. */
bool path_create_directories(const char *directory, int *created_count);

/* Removes the last `count` components of `directory` for as long as they are empty. */
void path_remove_directories(const char *directory, int count);

/* Waits until the contents are on disk, if the file system supports that. */
bool file_sync(int descriptor);
bool directory_sync(const char *path);

/* Returns the next name other than "." and "..", or NULL at the end. */
const char *directory_read_name(DIR *directory);

/* The S_IFMT bits of an entry's mode without following a link, or 0 if it cannot be read. */
unsigned directory_get_entry_type(int directory, const char *name);
