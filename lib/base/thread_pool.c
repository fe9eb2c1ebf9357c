/* A stack of idle threads, each of which waits on its own semaphore for a job. */
#include "base/thread_pool.h"

#include "base/fork_guard.h"
#include "base/memory.h"
#include "base/thread.h"

#include <semaphore.h>

struct PoolThread {
    ThreadPool *pool;
    PoolThread *next_idle;
    pthread_t handle;
    unsigned fork_generation;
    sem_t started, finished;
    void (*job)(void *state); /* NULL ends the thread */
    void *state;
};

struct ThreadPool {
    ws_allocator allocator;
    pthread_mutex_t lock;
    PoolThread *idle;
};

/* Spins first, because the phases of a query follow each other faster than a thread wakes. */
static void wait_for_semaphore(sem_t *semaphore) {
    enum { SPIN_COUNT = 2000 };
    for (int i = 0; i < SPIN_COUNT; i++) {
        if (sem_trywait(semaphore) == 0)
            return;
        spin_pause();
    }
    while (sem_wait(semaphore) != 0) {
    }
}

static void *run_jobs(void *state) {
    PoolThread *thread = state;
    for (wait_for_semaphore(&thread->started); thread->job; wait_for_semaphore(&thread->started)) {
        thread->job(thread->state);
        sem_post(&thread->finished);
    }
    return nullptr;
}

ThreadPool *thread_pool_create(const ws_allocator *allocator) {
    ThreadPool *pool = memory_zeroed(allocator, sizeof *pool);
    if (pool)
        *pool = (ThreadPool){.allocator = *allocator, .lock = PTHREAD_MUTEX_INITIALIZER};
    return pool;
}

/* Returns NULL if there is none. Discards the threads of the parent process. */
static PoolThread *take_idle_thread(ThreadPool *pool) {
    fork_guard_lock(&pool->lock);
    PoolThread *thread;
    while ((thread = pool->idle)) {
        pool->idle = thread->next_idle;
        if (thread->fork_generation == fork_get_generation())
            break;
        memory_release(&pool->allocator, thread);
    }
    fork_guard_unlock(&pool->lock);
    return thread;
}

void thread_pool_free(ThreadPool *pool) {
    for (PoolThread *thread; (thread = take_idle_thread(pool));) {
        thread->job = nullptr;
        sem_post(&thread->started);
        pthread_join(thread->handle, nullptr);
        memory_release(&pool->allocator, thread);
    }
    memory_release(&pool->allocator, pool);
}

static PoolThread *create_thread(ThreadPool *pool) {
    PoolThread *thread = memory_zeroed(&pool->allocator, sizeof *thread);
    if (!thread)
        return nullptr;
    thread->pool = pool;
    thread->fork_generation = fork_get_generation();
    sem_init(&thread->started, 0, 0);
    sem_init(&thread->finished, 0, 0);
    if (thread_start(&thread->handle, WORKER_STACK_SIZE, run_jobs, thread))
        return thread;
    memory_release(&pool->allocator, thread);
    return nullptr;
}

PoolThread *thread_pool_start(ThreadPool *pool, void (*job)(void *state), void *state) {
    PoolThread *thread = take_idle_thread(pool);
    if (!thread && !(thread = create_thread(pool)))
        return nullptr;
    thread->job = job;
    thread->state = state;
    sem_post(&thread->started);
    return thread;
}

void thread_pool_join(PoolThread *thread) {
    ThreadPool *pool = thread->pool;
    wait_for_semaphore(&thread->finished);
    fork_guard_lock(&pool->lock);
    thread->next_idle = pool->idle;
    pool->idle = thread;
    fork_guard_unlock(&pool->lock);
}
