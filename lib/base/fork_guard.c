/* Guarded sections as a readers-writer lock, which pthread_atfork handlers take exclusively. */
#include "base/fork_guard.h"

/* Sections hold it shared and fork() exclusively. Preferring the writer bounds fork()'s wait. */
#define GUARD_INITIALIZER PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP
static pthread_rwlock_t guard = GUARD_INITIALIZER;
static thread_local int section_depth;
static unsigned generation;

void fork_guard_enter(void) {
    if (section_depth++ == 0)
        pthread_rwlock_rdlock(&guard);
}

void fork_guard_leave(void) {
    if (--section_depth == 0)
        pthread_rwlock_unlock(&guard);
}

void fork_guard_lock(pthread_mutex_t *mutex) {
    fork_guard_enter();
    pthread_mutex_lock(mutex);
}

void fork_guard_unlock(pthread_mutex_t *mutex) {
    pthread_mutex_unlock(mutex);
    fork_guard_leave();
}

unsigned fork_get_generation(void) {
    return generation;
}

static void prepare_fork(void) {
    pthread_rwlock_wrlock(&guard);
}

static void resume_parent(void) {
    pthread_rwlock_unlock(&guard);
}

/* The lock still counts the parent's waiting threads, so unlocking it would not be enough. */
static void resume_child(void) {
    pthread_rwlock_unlock(&guard); /* for ThreadSanitizer, which does not see the assignment */
    guard = (pthread_rwlock_t)GUARD_INITIALIZER;
    generation++;
}

[[gnu::constructor]] static void register_fork_handlers(void) {
    pthread_atfork(prepare_fork, resume_parent, resume_child);
}
