/* Lets a host fork while other threads use the library.
 *
 * A child inherits every lock in the state that it had, but none of the other threads. So code that
 * takes a lock which outlives a cursor, ours or a dependency's, runs inside a guarded section, and
 * fork() waits until no thread is inside one. A section must not call the host, except for its
 * allocator, and no failure may jump out of it. Sections may nest. */
#pragma once

#include <pthread.h>

void fork_guard_enter(void);
void fork_guard_leave(void);

/* A mutex that is held only inside a section. */
void fork_guard_lock(pthread_mutex_t *mutex);
void fork_guard_unlock(pthread_mutex_t *mutex);

/* Increases in the child of each fork. An object that recorded another value was inherited, and its
 * threads no longer exist. */
unsigned fork_get_generation(void);
