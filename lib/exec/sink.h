/* A pipeline breaker: takes all the rows of a pipeline, on all threads, and leaves a result that
 * sources and fused operators of other pipelines read. The calls come in this order:
 *
 *     create_global
 *     on each thread: create_local, attach, generated code, [attach, generated code]..., combine
 *     finalize
 *
 * A batch that fails leaves the local state inconsistent, and so it ends the query. */
#pragma once

#include "exec/pipeline.h"

typedef struct Cutoff Cutoff;
typedef struct Sink Sink;

typedef struct SinkMethods {
    SinkEmitter *(*create_emitter)(const void *sink, Context *cx);

    /* `cx` and each `memory` count against the memory limit, and last as long as the execution. */
    void *(*create_global)(const Sink *sink, Execution *execution, Context *cx);
    void *(*create_local)(void *global, Context *memory);

    /* Sets frame->output. A thread moves on to another program, with its own emitter, when the tier
     * or the source's layout changes. Failures in `memory` abandon the batch. */
    void (*attach)(void *local, const SinkEmitter *emitter, Frame *frame);

    /* Optional. A batch is rows from morsel->begin on, all before morsel->first_kept or none. */
    void (*begin_batch)(void *local, const Morsel *morsel);

    /* Optional. Threads call it concurrently, each when it finds no more rows. */
    void (*combine)(void *local);

    /* There is a local state for each thread that had rows, so there may be none. From now on their
     * contexts fail in that of create_global. */
    void (*finalize)(void *global, void *const *locals, int local_count);

    /* Optional. The value is valid until the next batch. `local` is NULL before the first. */
    Cutoff (*find_cutoff)(const void *global, void *local);
} SinkMethods;

struct Sink {
    const SinkMethods *methods;
    const Pipeline *pipeline;
    int id; /* counts from 0 within a query */
};

/* Gives the execution room for the results of this many sinks, and frees them with it. */
void sink_results_create(Execution *execution, int sink_count);

/* The global state, finalized. The first call runs the pipeline, and any other waits for that. */
void *sink_get_result(const Sink *sink, Execution *execution, Context *cx);

/* Runs a sink that is not part of the plan. Its result lasts as long as `lasting_cx`. */
void *sink_run_once(const Sink *sink, Execution *execution, Context *lasting_cx, Context *cx);

/* Frees a result that nothing reads any more. The next sink_get_result runs the pipeline again. */
void sink_clear_result(int sink_id, Execution *execution);
