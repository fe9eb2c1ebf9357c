/* Runs a pipeline into its sink on several threads, and keeps the result. */
#include "exec/sink.h"

#include "exec/budget.h"
#include "exec/profile.h"
#include "exec/progress.h"
#include "exec/worker.h"

#include <pthread.h>

/* A morsel is long enough to amortize claiming it, and a batch short enough to switch tiers
 * promptly. */
enum { MORSEL_ROWS = 1 << 16, BATCH_ROWS = 1 << 14 };

struct SinkResult {
    pthread_mutex_t lock;
    Context cx;
    void *global;
    bool has_run;
    ws_status status;
};

typedef struct SinkRun SinkRun;

typedef struct SinkWorker {
    Worker worker;
    SinkRun *run;
    PoolThread *thread;
    Context *memory;
    void *local;
    ws_status status;
} SinkWorker;

struct SinkRun {
    const Sink *sink;
    SinkResult *result;
    Context cx;
    PipelineRun pipeline;
    SinkWorker *workers; /* the first is the caller's */
    int started_count;
    _Atomic int64_t failed_morsel; /* the earliest, or INT64_MAX */
};

/* Workers */

static void attach_program(SinkWorker *self) {
    const SinkMethods *methods = self->run->sink->methods;
    self->memory->parent = &self->worker.frame->scratch;
    if (!self->local)
        self->local = methods->create_local(self->run->result->global, self->memory);
    methods->attach(self->local, self->worker.compiled->emitter, self->worker.frame);
}

static void consume_batch(SinkWorker *self, uint64_t row_count) {
    Worker *worker = &self->worker;
    if (worker_update_program(worker))
        attach_program(self);
    if (self->run->sink->methods->begin_batch)
        self->run->sink->methods->begin_batch(self->local, &worker->morsel);
    worker_begin_batch(worker);
    Frame *frame = worker->frame;
    ws_status status =
        frame_run_rows(frame, worker->morsel.begin, worker->morsel.begin + row_count);
    if (status == WS_OK) {
        worker_end_batch(worker, row_count);
        return;
    }
    worker->cx.error = frame->scratch.error;
    if (status == WS_QUERY_ERROR && worker_replay_batch(worker, row_count) == WS_QUERY_ERROR)
        worker_raise_frame_error(worker);
    context_raise(&worker->cx);
}

static void run_worker(void *state);

/* If a thread cannot be created, the others do its work. */
static void start_threads(SinkRun *run) {
    ThreadPool *pool = run->pipeline.execution->pool;
    for (; run->started_count < run->pipeline.thread_count; run->started_count++) {
        SinkWorker *helper = &run->workers[run->started_count];
        helper->thread = thread_pool_start(pool, run_worker, helper);
    }
}

/* After a failure, earlier morsels still run to their end, so that the first failing row wins. */
static void consume_morsels(void *state) {
    SinkWorker *self = state;
    SinkRun *run = self->run;
    Worker *worker = &self->worker;
    while (worker->morsel.index < run->failed_morsel) {
        if (self == run->workers && pipeline_run_is_long(&run->pipeline))
            start_threads(run);
        const Morsel *morsel = &worker->morsel;
        uint64_t row_count = morsel->begin < morsel->first_kept ? morsel->first_kept - morsel->begin
                                                                : worker_get_rows_left(worker);
        if (row_count) {
            consume_batch(self, row_count < BATCH_ROWS ? row_count : BATCH_ROWS);
        } else if (!worker_claim(worker, MORSEL_ROWS)) {
            if (self->local && run->sink->methods->combine)
                run->sink->methods->combine(self->local);
            return;
        }
    }
}

static void run_worker(void *state) {
    SinkWorker *self = state;
    self->status = profile_try(profile_get_owner(&self->run->pipeline), ACTIVITY_ROWS,
                               &self->worker.cx, consume_morsels, self);
    int64_t earliest = self->run->failed_morsel, index = self->worker.morsel.index;
    while (self->status != WS_OK && index < earliest &&
           !atomic_compare_exchange_weak(&self->run->failed_morsel, &earliest, index)) {
    }
}

/* Running a pipeline */

static void destroy_context(void *cx) {
    context_destroy(cx);
}

static void destroy_worker(void *worker) {
    worker_destroy(worker);
}

static Cutoff find_cutoff(void *state) {
    const SinkWorker *self = state;
    return self->run->sink->methods->find_cutoff(self->run->result->global, self->local);
}

static void create_workers(SinkRun *run) {
    Context *lasting_cx = &run->result->cx;
    run->workers = NEW_ARRAY(&run->cx, SinkWorker, run->pipeline.thread_count);
    for (int i = 0; i < run->pipeline.thread_count; i++) {
        SinkWorker *worker = &run->workers[i];
        worker->run = run;
        worker->memory = budget_create_context(run->pipeline.execution, lasting_cx);
        worker_init(&worker->worker, &run->cx.allocator, &run->pipeline);
        context_defer(&run->cx, destroy_worker, &worker->worker);
        worker->worker.find_cutoff = run->sink->methods->find_cutoff ? find_cutoff : nullptr;
        worker->worker.sink_state = worker;
    }
}

static void run_pipeline(void *state) {
    SinkRun *run = state;
    SinkResult *result = run->result;
    const SinkMethods *methods = run->sink->methods;
    pipeline_run_open(&run->pipeline);
    result->global = methods->create_global(run->sink, run->pipeline.execution, &result->cx);
    create_workers(run);
    run_worker(run->workers);
    for (int i = 1; i < run->started_count; i++)
        if (run->workers[i].thread)
            thread_pool_join(run->workers[i].thread);

    LIST(void *) locals = {};
    for (int i = 0; i < run->started_count; i++) {
        const SinkWorker *worker = &run->workers[i];
        if (worker->status != WS_OK && worker->worker.morsel.index == run->failed_morsel)
            context_check(&result->cx, error_copy(&result->cx.error, &worker->worker.cx.error));
        worker->memory->parent = &result->cx;
        if (worker->local)
            LIST_ADD(&result->cx, &locals, worker->local);
    }
    context_reset(&run->cx);
    methods->finalize(result->global, locals.items, locals.count);
}

static void compute_result(const Sink *sink, Execution *execution, SinkResult *result) {
    SinkRun run = {.sink = sink, .result = result, .started_count = 1, .failed_morsel = INT64_MAX};
    run.pipeline = (PipelineRun){sink->pipeline, execution, &run.cx, &result->cx};
    context_init(&run.cx, &execution->cx.allocator);
    run.cx.parent = &result->cx;
    result->status = profile_try(profile_get_owner(&run.pipeline), ACTIVITY_PIPELINE, &result->cx,
                                 run_pipeline, &run);
    progress_find(&run.pipeline)->is_complete = true;
    result->has_run = true;
    context_destroy(&run.cx);
}

static void *get_result(const Sink *sink, Execution *execution, SinkResult *result, Context *cx) {
    pthread_mutex_lock(&result->lock);
    if (!result->has_run)
        compute_result(sink, execution, result);
    pthread_mutex_unlock(&result->lock);
    if (result->status != WS_OK)
        context_check(cx, budget_explain(execution, &result->cx.error, &cx->error));
    return result->global;
}

void *sink_get_result(const Sink *sink, Execution *execution, Context *cx) {
    return get_result(sink, execution, &execution->sink_results[sink->id], cx);
}

static void initialize_result(SinkResult *result, Execution *execution, Context *owner) {
    ws_allocator budget = budget_allocator(execution);
    result->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    context_init(&result->cx, &budget);
    result->cx.max_growth = min64(result->cx.max_growth, budget_get_buffer_size(execution) / 16);
    context_defer(owner, destroy_context, &result->cx);
}

void *sink_run_once(const Sink *sink, Execution *execution, Context *lasting_cx, Context *cx) {
    SinkResult *result = NEW(lasting_cx, SinkResult);
    initialize_result(result, execution, lasting_cx);
    return get_result(sink, execution, result, cx);
}

void sink_clear_result(int sink_id, Execution *execution) {
    SinkResult *result = &execution->sink_results[sink_id];
    context_destroy(&result->cx);
    result->has_run = false;
}

void sink_results_create(Execution *execution, int sink_count) {
    execution->sink_results = NEW_ARRAY(&execution->cx, SinkResult, sink_count);
    execution->working_tables = NEW_ARRAY(&execution->cx, const void *, sink_count);
    for (int i = 0; i < sink_count; i++)
        initialize_result(&execution->sink_results[i], execution, &execution->cx);
}
