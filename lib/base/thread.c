/* Starting threads with signals blocked, and counting the available CPUs. */
#include "base/thread.h"

#include <sched.h>
#include <signal.h>

bool thread_start(pthread_t *thread, size_t stack_size, void *(*run)(void *state), void *state) {
    sigset_t blocked;
    sigfillset(&blocked);
    /* A fault in a blocked signal would bypass the handler with which the host reports it. */
    const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
    for (int i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&blocked, faults[i]);
    sigset_t previous;
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_size);
    bool has_started = pthread_create(thread, &attributes, run, state) == 0;
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    return has_started;
}

int thread_default_count(void) {
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}
