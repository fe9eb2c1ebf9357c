/* What the library needs of threads beyond pthreads itself. */
#pragma once

#include "base/common.h"

#include <pthread.h>
#include <time.h>

enum { WORKER_STACK_SIZE = 8 << 20 };

/* Returns false on failure. The thread blocks asynchronous signals, so that the host gets them. */
bool thread_start(pthread_t *thread, size_t stack_size, void *(*run)(void *state), void *state);

/* The CPUs that this process may use. */
int thread_default_count(void);

/* A lock that spins before it sleeps, as a batch may take less time than a wake-up. */
static inline void spinning_lock_init(pthread_mutex_t *lock) {
    *lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
}

static inline int64_t get_monotonic_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline void spin_pause(void) {
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}
