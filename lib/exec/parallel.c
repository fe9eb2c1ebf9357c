/* A parallel loop over the thread pool, in which the first failure stops all threads. */
#include "exec/parallel.h"

#include "exec/profile.h"

typedef struct Work {
    Execution *execution;
    Context *caller;
    SpanOwner owner;
    Task *task;
    void *state;
    int64_t count;
    _Atomic int64_t next;
    atomic_bool has_failed;
} Work;

typedef struct TaskRunner {
    Work *work;
    Context cx;
} TaskRunner;

static void run_tasks(void *state) {
    TaskRunner *runner = state;
    Work *work = runner->work;
    for (int64_t index; !work->has_failed && (index = work->next++) < work->count;) {
        execution_check_cancelled(work->execution, &runner->cx);
        work->task(work->state, &runner->cx, index);
    }
}

static void run_thread(void *state) {
    Work *work = state;
    TaskRunner runner = {.work = work};
    context_init(&runner.cx, &work->caller->allocator);
    if (profile_try(work->owner, ACTIVITY_TASKS, &runner.cx, run_tasks, &runner) != WS_OK &&
        !atomic_exchange(&work->has_failed, true))
        work->caller->error = runner.cx.error;
    context_destroy(&runner.cx);
}

static void run_work(Work work, int64_t thread_count) {
    Execution *execution = work.execution;
    Context *cx = work.caller;
    work.owner = profile_get_current_owner();
    PoolThread **helpers = NEW_ARRAY(cx, PoolThread *, thread_count);
    int started = 0;
    while (started + 1 < thread_count &&
           (helpers[started] = thread_pool_start(execution->pool, run_thread, &work)))
        started++;
    run_thread(&work);
    while (started > 0)
        thread_pool_join(helpers[--started]);
    if (work.has_failed)
        context_raise(cx);
}

void parallel_for(Execution *execution, Context *cx, int64_t count, Task *task, void *state) {
    run_work((Work){execution, cx, .task = task, state, count},
             min64(execution->thread_count, count));
}

void serial_for(Execution *execution, Context *cx, int64_t count, Task *task, void *state) {
    run_work((Work){execution, cx, .task = task, state, count}, 1);
}
