/* Creates a file or directory with the permissions of the one that it will replace: the mode, the
 * access control lists, and the owner and group where this process may set them. If `original` is
 * not of the same type, or does not exist, the umask applies. Failures set errno. */
#pragma once

/* Returns a descriptor that is open for writing, or -1. */
int permissions_create_file(const char *path, const char *original);

bool permissions_create_directory(const char *path, const char *original);
