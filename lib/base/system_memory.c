/* Reads the memory limits from sysconf, getrlimit and the cgroup files under /proc and /sys. */
#include "base/system_memory.h"

#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static FILE *open_file(const char *directory, const char *name) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", directory, name) < PATH_MAX ? fopen(path, "re")
                                                                            : nullptr;
}

/* The number that the file starts with, or INT64_MAX, as for the word "max". */
static int64_t read_number(const char *directory, const char *name) {
    FILE *file = open_file(directory, name);
    if (!file)
        return INT64_MAX;
    char text[32];
    int64_t number = fgets(text, sizeof text, file) ? strtoll(text, nullptr, 10) : 0;
    (void)fclose(file);
    return number > 0 ? number : INT64_MAX;
}

/* Control groups */

static bool has_memory_controller(const char *list) {
    char delimited[256];
    (void)snprintf(delimited, sizeof delimited, ",%s,", list);
    return strstr(delimited, ",memory,") != nullptr;
}

static const char *take_field(char **rest, const char *delimiters) {
    const char *field = strsep(rest, delimiters);
    return field ? field : "";
}

/* Walks from the group's directory up to the mount point, which shows the group `root`. */
static int64_t read_ancestor_limits(const char *mount_point, const char *root, const char *group,
                                    const char *file_name) {
    size_t root_size = strcmp(root, "/") == 0 ? 0 : strlen(root);
    bool is_below_root = strncmp(group, root, root_size) == 0 && group[root_size] == '/';
    char directory[PATH_MAX];
    (void)snprintf(directory, sizeof directory, "%s%s/", mount_point,
                   is_below_root ? group + root_size : "");
    int64_t limit = INT64_MAX;
    for (char *slash; (slash = strrchr(directory + strlen(mount_point), '/'));) {
        *slash = '\0';
        limit = min64(limit, read_number(directory, file_name));
    }
    return limit;
}

/* A line of mountinfo is "ID PARENT DEVICE ROOT MOUNT_POINT ... - TYPE SOURCE OPTIONS". */
static int64_t read_group_limit(const char *process_directory, const char *group, bool is_v2) {
    FILE *mounts = open_file(process_directory, "mountinfo");
    if (!mounts)
        return INT64_MAX;
    int64_t limit = INT64_MAX;
    for (char line[PATH_MAX]; fgets(line, sizeof line, mounts);) {
        char *rest = line, *description = strstr(line, is_v2 ? " - cgroup2 " : " - cgroup ");
        if (!description)
            continue;
        description[strcspn(description, "\n")] = '\0';
        if (!is_v2 && !has_memory_controller(strrchr(description, ' ') + 1))
            continue;
        for (int i = 0; i < 3; i++)
            take_field(&rest, " ");
        const char *root = take_field(&rest, " "), *mount_point = take_field(&rest, " ");
        limit = min64(limit, read_ancestor_limits(mount_point, root, group,
                                                  is_v2 ? "memory.max" : "memory.limit_in_bytes"));
    }
    (void)fclose(mounts);
    return limit;
}

/* A line of the file is "ID:CONTROLLERS:GROUP", with no controllers for v2. */
int64_t cgroup_read_memory_limit(const char *process_directory) {
    FILE *groups = open_file(process_directory, "cgroup");
    if (!groups)
        return INT64_MAX;
    int64_t limit = INT64_MAX;
    for (char line[PATH_MAX]; fgets(line, sizeof line, groups);) {
        char *rest = line;
        take_field(&rest, ":");
        const char *controllers = take_field(&rest, ":"), *group = take_field(&rest, "\n");
        if (!*controllers || has_memory_controller(controllers))
            limit = min64(limit, read_group_limit(process_directory, group, !*controllers));
    }
    (void)fclose(groups);
    return limit;
}

/* The process */

static int64_t resident_limit;

static void read_resident_limit(void) {
    resident_limit = min64(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                           cgroup_read_memory_limit("/proc/self"));
}

static int64_t get_free_address_space(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur > INT64_MAX)
        return INT64_MAX;
    int64_t mapped_pages = read_number("/proc/self", "statm");
    int64_t mapped = mapped_pages == INT64_MAX ? 0 : mapped_pages * sysconf(_SC_PAGESIZE);
    return max64((int64_t)limit.rlim_cur - mapped, 0);
}

int64_t system_get_memory_limit(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_resident_limit);
    return min64(resident_limit, get_free_address_space());
}

void system_require_headroom(Context *cx, int64_t size) {
    void *probe = mmap(nullptr, (size_t)size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (probe == MAP_FAILED)
        context_check(cx, error_set(&cx->error, WS_OUT_OF_MEMORY, "UNABLE_TO_ACQUIRE_MEMORY",
                                    "Compiling needs %" PRId64 " bytes of free address space. "
                                    "Raise the limit of ulimit -v.",
                                    size));
    munmap(probe, (size_t)size);
}
