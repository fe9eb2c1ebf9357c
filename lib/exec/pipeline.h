/* The physical plan: a DAG of pipelines, which the planner builds and which never changes.
 *
 * A pipeline is a source, some fused operators and a sink, compiled as one stage. One that ends in
 * a Sink (sink.h) runs to completion when its result is first needed. Any other is a stream
 * (batch_stream.h), which makes batches as they are pulled. */
#pragma once

#include "exec/execution.h"
#include "vector/vector.h"

typedef struct Pipeline Pipeline;
typedef struct PipelineRun PipelineRun;
typedef struct ProgramCache ProgramCache;
typedef struct Worker Worker;
typedef LIST(const Pipeline *) PipelineList;

/* Rows `first` up to `end` of a batch. It stays valid, on any thread, until it is released. */
typedef struct Chunk {
    ws_batch batch;
    int64_t first, end;
    int32_t partition;
    atomic_int references;
    void (*recycle)(struct Chunk *chunk); /* optional */
} Chunk;

static inline void chunk_release(Chunk *chunk) {
    if (chunk && chunk->recycle && atomic_fetch_sub(&chunk->references, 1) == 1)
        chunk->recycle(chunk);
}

/* Source rows that one thread takes. */
typedef struct Morsel {
    /* Counts from 0 in the source's order, without gaps. One thread may take several morsels of one
     * index in a row, of which all but the last are continued. */
    int64_t index;
    bool is_continued;

    const SourceLayout *layout;
    SourceBatch input;
    uint64_t begin, end; /* in the input, or in the range; a morsel may be empty */
    Chunk *chunk;        /* optional; the worker releases it after the rows */

    /* For nondeterministic functions */
    int32_t partition;
    uint64_t rows_before; /* of the partition, before `begin` */
    uint64_t first_kept;  /* rows before it are run only to advance the random state */
} Morsel;

typedef struct MorselDispatcher MorselDispatcher;

/* A source that is open. */
struct MorselDispatcher {
    /* Fills in worker->morsel, with `max_rows` rows if that is convenient, or returns false at the
     * end. It sets the morsel's index even then, and before it fails in worker->cx. Several threads
     * call at once; worker->source_state is for the source, and starts as NULL. */
    bool (*claim)(MorselDispatcher *self, Worker *worker, uint64_t max_rows);

    const SourceLayout *layout;  /* of every morsel, if the stage is volatile */
    int64_t row_count;           /* an estimate, or -1 */
    int64_t max_thread_count;    /* 0 for any number */
    bool keeps_partitions_whole; /* if the program is sequential; otherwise it gets one thread */
    bool has_continued_morsels;
    int64_t split_count; /* of a table, whose morsel indexes are its splits; otherwise 0 */
};

typedef struct Source Source;

struct Source {
    const Plan *plan; /* whose output it yields */
    /* Runs the pipelines that it reads, if they end in sinks. Allocates and fails in run->cx. */
    MorselDispatcher *(*open)(const Source *self, PipelineRun *run);
    /* A layout that assumes nothing that depends on the data, for EXPLAIN CODEGEN. */
    const SourceLayout *layout;
    bool has_fixed_layout; /* every morsel has that one, so all runs can share their programs */
    int32_t partition_count;
};

typedef struct FusedOperator FusedOperator;

/* A fused operator that has state of its own, such as a join's probe. */
struct FusedOperator {
    int step_index;
    /* Sets the step's state before the stage is compiled. Allocates and fails in run->cx. It may
     * instead replace the source and the earlier steps, by setting run->dispatcher. */
    void (*open)(const FusedOperator *self, PipelineRun *run, StageStep *step);
};

struct Pipeline {

    Stage stage;
    const Source *source;
    LIST(const FusedOperator *) operators;

    /* The generated half of its sink; each program gets its own. */
    SinkEmitter *(*create_emitter)(const void *sink, Context *cx);
    const void *sink;
    /* Whether a batch can be run again after it was abandoned, which speculation needs. */
    bool can_retry_batches;

    int index; /* counts from 0 within a query */
    bool is_volatile;
    bool is_sequential; /* even if its program is not */
    bool is_single_threaded;
    ProgramCache *programs; /* if all runs can share them */
};

/* A condition on a column of the source, found while the operators were opened. */
typedef struct RuntimeFilter {
    const Column *column;
    int64_t min, max;
} RuntimeFilter;

/* One execution of a pipeline. */
struct PipelineRun {
    const Pipeline *pipeline;
    Execution *execution;
    Context *cx;         /* lasts while the pipeline runs */
    Context *lasting_cx; /* lasts as long as its sink's result */

    Stage stage; /* with the operators' states */
    LIST(RuntimeFilter) filters;
    bool is_empty; /* an operator has found that no row can pass it */

    MorselDispatcher *dispatcher;
    ProgramCache *programs;
    int thread_count;
    bool is_sequential; /* see Program */
    bool may_stop_early;
    int64_t seed_offset; /* the execution's, when this run started */
    _Atomic int64_t finished_row_count;
};

/* Completes a pipeline whose stage, source, operators and sink are set. */
void pipeline_finish(Pipeline *pipeline, Context *cx, const Compiler *compiler);

/* Opens the operators from the top down, and then the source. Set the first four members before. */
void pipeline_run_open(PipelineRun *run);

/* Whether the run has enough rows to amortize starting more threads. */
bool pipeline_run_is_long(const PipelineRun *run);

/* A layout in which column i is vector or field i of the batch, and nothing is known. */
SourceLayout *source_layout_create(Context *cx, const Plan *plan, ws_format format);
