#include "output/permissions.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* If the original has no such list, removes the one inherited from the parent directory. */
static bool copy_acl(int descriptor, const char *original, const char *attribute) {
    char acl[XATTR_SIZE_MAX];
    ssize_t size = getxattr(original, attribute, acl, sizeof acl);
    if (size > 0)
        return fsetxattr(descriptor, attribute, acl, (size_t)size, 0) == 0;
    fremovexattr(descriptor, attribute);
    return true;
}

static bool copy_permissions(int descriptor, const char *original, const struct stat *metadata) {
    bool keeps_owner = fchown(descriptor, metadata->st_uid, (gid_t)-1) == 0;
    bool keeps_group = fchown(descriptor, (uid_t)-1, metadata->st_gid) == 0;
    mode_t mode = metadata->st_mode & (keeps_owner ? ALLPERMS : ALLPERMS & ~S_ISUID);
    if (!keeps_group) /* the members of the new group had only the rights of others */
        mode &= ~(mode_t)(S_ISGID | S_IRWXG) | (mode & S_IRWXO) << 3;
    if (S_ISDIR(metadata->st_mode)) {
        mode |= S_IRWXU;
        if (!copy_acl(descriptor, original, "system.posix_acl_default"))
            return false;
    }
    /* A file system without modes, such as FAT, refuses fchmod. */
    return copy_acl(descriptor, original, "system.posix_acl_access") &&
           (fchmod(descriptor, mode) == 0 || errno == EPERM || errno == ENOTSUP);
}

/* Undoes the creation of `path`, and preserves errno. */
static void undo_creation(int descriptor, const char *path) {
    int cause = errno;
    if (descriptor >= 0)
        close(descriptor);
    remove(path);
    errno = cause;
}

int permissions_create_file(const char *path, const char *original) {
    struct stat metadata;
    bool has_original = stat(original, &metadata) == 0 && S_ISREG(metadata.st_mode);
    int descriptor =
        open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, has_original ? 0600 : 0666);
    if (descriptor < 0 || !has_original || copy_permissions(descriptor, original, &metadata))
        return descriptor;
    undo_creation(descriptor, path);
    return -1;
}

bool permissions_create_directory(const char *path, const char *original) {
    struct stat metadata;
    if (stat(original, &metadata) != 0 || !S_ISDIR(metadata.st_mode))
        return mkdir(path, 0777) == 0;
    if (mkdir(path, 0700) != 0)
        return false;
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor >= 0 && copy_permissions(descriptor, original, &metadata))
        return close(descriptor) == 0;
    undo_creation(descriptor, path);
    return false;
}
