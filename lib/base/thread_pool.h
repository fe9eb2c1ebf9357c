/* The threads of an engine, which all its queries share. A job never waits for a thread: it gets an
 * idle one or a new one, so jobs may block on each other. Threads stay until the pool is freed. */
#pragma once

#include "base/common.h"

typedef struct ThreadPool ThreadPool;
typedef struct PoolThread PoolThread;

/* NULL when out of memory. */
ThreadPool *thread_pool_create(const ws_allocator *allocator);

/* Every job must have been joined. */
void thread_pool_free(ThreadPool *pool);

/* Starts job(state). Returns NULL, without running it, if no thread can be created. */
PoolThread *thread_pool_start(ThreadPool *pool, void (*job)(void *state), void *state);

/* Waits for the thread's job, and returns the thread to the pool. */
void thread_pool_join(PoolThread *thread);
