/* The memory limit of a control group, read from a mock of /proc and of the cgroup file systems. */
#include "base/system_memory.h"
#include "unit/fixtures.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct MockFile {
    const char *path;
    const char *text; /* NULL for a directory */
} MockFile;

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    return remove(path);
}

/* The mount points are relative to the mock directory. */
static int64_t read_mock_limit(const MockFile *files, int count) {
    char root[] = "/tmp/wholestage-cgroup-XXXXXX", previous[PATH_MAX];
    ck_assert(getcwd(previous, sizeof previous) && mkdtemp(root) && chdir(root) == 0);
    for (int i = 0; i < count; i++) {
        FILE *file = files[i].text ? fopen(files[i].path, "w") : nullptr;
        ck_assert(file ? fputs(files[i].text, file) >= 0 && fclose(file) == 0
                       : mkdir(files[i].path, 0700) == 0);
    }
    int64_t limit = cgroup_read_memory_limit(".");
    ck_assert(chdir(previous) == 0 && nftw(root, remove_entry, 4, FTW_DEPTH | FTW_PHYS) == 0);
    return limit;
}

TEST(a_v2_limit_comes_from_any_ancestor) {
    int64_t limit =
        read_mock_limit(ITEMS(MockFile, {"cgroup", "0::/a/b/c\n"},
                              {"mountinfo", "20 1 0:5 / proc rw - proc proc rw\n"
                                            "31 1 0:27 / v2 rw shared:9 - cgroup2 cgroup2 rw\n"},
                              {"v2", nullptr}, {"v2/a", nullptr}, {"v2/a/b", nullptr},
                              {"v2/a/b/c", nullptr}, {"v2/a/memory.max", "5000\n"},
                              {"v2/a/b/memory.max", "7000\n"}, {"v2/a/b/c/memory.max", "max\n"}));
    ck_assert_int_eq(limit, 5000);
}

TEST(a_v1_group_is_found_below_the_root_of_its_mount) {
    int64_t limit = read_mock_limit(
        ITEMS(MockFile, {"cgroup", "5:cpu:/other\n4:cpuset,memory:/container/job\n0::/\n"},
              {"mountinfo", "32 1 0:28 /container cpu rw - cgroup cgroup rw,cpu\n"
                            "33 1 0:29 /container v1 rw - cgroup cgroup rw,cpuset,memory\n"},
              {"cpu", nullptr}, {"cpu/memory.limit_in_bytes", "1\n"}, {"v1", nullptr},
              {"v1/job", nullptr}, {"v1/memory.limit_in_bytes", "9223372036854771712\n"},
              {"v1/job/memory.limit_in_bytes", "3000\n"}));
    ck_assert_int_eq(limit, 3000);
}

TEST(a_process_without_a_control_group_has_no_limit) {
    ck_assert_int_eq(read_mock_limit(ITEMS(MockFile, {"cgroup", "0::/\n"})), INT64_MAX);
}
