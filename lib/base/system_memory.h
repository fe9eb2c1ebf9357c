/* How much memory the operating system lets this process have. */
#pragma once

#include "base/context.h"

/* The least of RAM, the limits of the process's control groups, and the address space that is left
 * under RLIMIT_AS. */
int64_t system_get_memory_limit(void);

/* The least limit of a process's memory cgroup, v1 or v2, and of its ancestors, or INT64_MAX.
 * `process_directory` is such as /proc/self. */
int64_t cgroup_read_memory_limit(const char *process_directory);

/* Fails unless `size` more bytes can be mapped. For use before calling a library that aborts when
 * malloc fails, as LLVM does. */
void system_require_headroom(Context *cx, int64_t size);
