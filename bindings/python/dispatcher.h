/* Keeps a session's Python code on the threads that call the session.
 *
 * A call into the engine runs as a job on a helper thread. Meanwhile the calling thread checks for
 * signals, and runs the callbacks that the engine's threads send it. So a generator or a function
 * sees its caller's thread-local state, never runs on one of the engine's fibers, and can be
 * interrupted. The helper is not a Python thread, so this works from atexit too. */
#pragma once

#include "common.h"

typedef struct Dispatcher Dispatcher;
typedef ws_status Task(void *state, ws_error *error);

Dispatcher *dispatcher_create(void); /* NULL when out of memory */
Dispatcher *dispatcher_retain(Dispatcher *dispatcher);
void dispatcher_release(Dispatcher *dispatcher);

/* Retains it for something that will use dispatcher_call_back. Until then, a job that cannot be
 * cancelled needs no helper thread. */
Dispatcher *dispatcher_retain_for_callbacks(Dispatcher *dispatcher);

typedef struct Job {
    Task *run;
    void *state;
    void (*cancel)(void *state); /* optional; called repeatedly once a signal handler has raised */
    /* Whether to set the exception of a callback or a signal handler. It needs the GIL. */
    bool sets_exception;
} Job;

/* Returns when the job has ended. It may be called with or without the GIL. */
ws_status dispatcher_run_job(Dispatcher *dispatcher, Job job, ws_error *error);

/* For the engine's threads: waits until a thread in dispatcher_run_job has run the task, with the
 * GIL. If the task leaves an exception set, its text is appended to the message in `*error`. */
ws_status dispatcher_call_back(Dispatcher *dispatcher, Task *task, void *state, ws_error *error);
