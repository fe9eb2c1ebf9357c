#include "dispatcher.h"

#include <pthread.h>
#include <stdio.h>
#include <time.h>

enum { SIGNAL_CHECK_NANOSECONDS = 50'000'000, NANOSECONDS_PER_SECOND = 1'000'000'000 };

typedef struct Request {
    Task *task;
    void *state;
    ws_error *error;
    ws_status status;
    bool is_done; /* under the dispatcher's lock */
    struct Request *next;
} Request;

struct Dispatcher {
    atomic_long references;
    atomic_bool has_callbacks;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Request *callbacks; /* oldest first */
};

Dispatcher *dispatcher_create(void) {
    Dispatcher *dispatcher = malloc(sizeof *dispatcher);
    if (dispatcher)
        *dispatcher = (Dispatcher){1, false, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    return dispatcher;
}

Dispatcher *dispatcher_retain(Dispatcher *dispatcher) {
    dispatcher->references++;
    return dispatcher;
}

Dispatcher *dispatcher_retain_for_callbacks(Dispatcher *dispatcher) {
    dispatcher->has_callbacks = true;
    return dispatcher_retain(dispatcher);
}

void dispatcher_release(Dispatcher *dispatcher) {
    if (dispatcher && --dispatcher->references == 0)
        free(dispatcher);
}

static void finish_request(Dispatcher *dispatcher, Request *request) {
    pthread_mutex_lock(&dispatcher->lock);
    request->is_done = true;
    pthread_cond_broadcast(&dispatcher->changed);
    pthread_mutex_unlock(&dispatcher->lock);
}

/* The engine's side */

ws_status dispatcher_call_back(Dispatcher *dispatcher, Task *task, void *state, ws_error *error) {
    Request request = {task, state, error};
    pthread_mutex_lock(&dispatcher->lock);
    Request **end = &dispatcher->callbacks;
    while (*end)
        end = &(*end)->next;
    *end = &request;
    pthread_cond_broadcast(&dispatcher->changed);
    while (!request.is_done)
        pthread_cond_wait(&dispatcher->changed, &dispatcher->lock);
    pthread_mutex_unlock(&dispatcher->lock);
    return request.status; // NOLINT(clang-analyzer-core.StackAddressEscape): it has been dequeued
}

/* The caller's side */

typedef struct RunningJob {
    Dispatcher *dispatcher;
    Job job;
    Request request;
    PyObject *exception; /* the first of a callback, unless there was an interrupt */
    bool is_interrupted;
} RunningJob;

static void *run_helper(void *state) {
    RunningJob *running = state;
    running->request.status = running->job.run(running->job.state, running->request.error);
    finish_request(running->dispatcher, &running->request);
    return nullptr;
}

static void append_exception_text(ws_error *error, PyObject *exception) {
    PyObject *type_name = PyType_GetName(Py_TYPE(exception));
    PyObject *text = type_name ? PyUnicode_FromFormat("%U: %S", type_name, exception) : nullptr;
    const char *utf8 = text ? PyUnicode_AsUTF8AndSize(text, nullptr) : nullptr;
    size_t length = strlen(error->message);
    if (utf8)
        snprintf(error->message + length, sizeof error->message - length, " %s", utf8);
    PyErr_Clear();
    Py_XDECREF(text);
    Py_XDECREF(type_name);
}

static void keep_exception(RunningJob *running, PyObject *exception, bool is_interrupt) {
    if (!running->is_interrupted && (is_interrupt || !running->exception)) {
        Py_XDECREF(running->exception);
        running->exception = Py_NewRef(exception);
    }
    Py_DECREF(exception);
    running->is_interrupted |= is_interrupt;
}

static void run_callback(RunningJob *running, Request *callback) {
    PyGILState_STATE previous = PyGILState_Ensure();
    callback->status = callback->task(callback->state, callback->error);
    PyObject *exception = take_exception();
    if (exception) {
        append_exception_text(callback->error, exception);
        keep_exception(running, exception,
                       !PyErr_GivenExceptionMatches(exception, PyExc_Exception));
    }
    PyGILState_Release(previous);
    finish_request(running->dispatcher, callback);
}

static void check_signals(RunningJob *running) {
    PyGILState_STATE previous = PyGILState_Ensure();
    if (PyErr_CheckSignals() != 0)
        keep_exception(running, take_exception(), true);
    PyGILState_Release(previous);
}

static struct timespec compute_deadline(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    time.tv_nsec += SIGNAL_CHECK_NANOSECONDS;
    return (struct timespec){time.tv_sec + time.tv_nsec / NANOSECONDS_PER_SECOND,
                             time.tv_nsec % NANOSECONDS_PER_SECOND};
}

/* Returns false once the job has ended. */
static bool wait_for_callback(RunningJob *running, Request **callback) {
    Dispatcher *dispatcher = running->dispatcher;
    struct timespec deadline = compute_deadline();
    pthread_mutex_lock(&dispatcher->lock);
    while (!running->request.is_done && !dispatcher->callbacks &&
           pthread_cond_clockwait(&dispatcher->changed, &dispatcher->lock, CLOCK_MONOTONIC,
                                  &deadline) == 0) {
    }
    bool is_running = !running->request.is_done;
    *callback = is_running ? dispatcher->callbacks : nullptr;
    if (*callback)
        dispatcher->callbacks = (*callback)->next;
    pthread_mutex_unlock(&dispatcher->lock);
    return is_running;
}

static ws_status supervise_job(RunningJob *running) {
    pthread_t helper;
    if (pthread_create(&helper, nullptr, run_helper, running) != 0)
        return fail_out_of_memory(running->request.error);
    for (Request *callback; wait_for_callback(running, &callback);) {
        if (callback)
            run_callback(running, callback);
        /* At shutdown, taking the GIL would end this thread while the helper uses its stack. */
        if (running->job.sets_exception && Py_IsInitialized())
            check_signals(running);
        if (running->is_interrupted && running->job.cancel)
            running->job.cancel(running->job.state);
    }
    pthread_join(helper, nullptr);
    return running->request.status;
}

ws_status dispatcher_run_job(Dispatcher *dispatcher, Job job, ws_error *error) {
    RunningJob running = {dispatcher, job, {.error = error}};
    ws_status status;
    WITHOUT_GIL(status = job.cancel || dispatcher->has_callbacks ? supervise_job(&running)
                                                                 : job.run(job.state, error));
    /* A callback past a LIMIT may have failed in a job that succeeded. */
    if (job.sets_exception && running.exception && (status != WS_OK || running.is_interrupted))
        restore_exception(running.exception);
    else
        release_object(running.exception);
    return status;
}
