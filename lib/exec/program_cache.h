/* The programs of one stage, each compiled when a thread first needs it.
 *
 * A stage starts in the interpreter. Workers report the time that their batches take, and one of
 * them optimizes the hot passes once the time that this would save exceeds the time that it would
 * take. The others go on interpreting meanwhile, and all switch between batches. A new source
 * layout, or a speculation that proves wrong, needs a program of its own. Any thread may call. */
#pragma once

#include "exec/pipeline.h"

typedef struct CompiledStage CompiledStage;

struct CompiledStage {
    const SourceLayout *layout;
    const Program *program;
    const SinkEmitter *emitter;
    PassSet optimized_passes;

    /* Used while some passes are interpreted */
    _Atomic(CompiledStage *) successor;
    atomic_bool is_final; /* a thread has begun to make the successor, or there will be none */
    _Atomic int64_t row_count, timed_row_count, *pass_nanoseconds;
};

/* The cache lasts as long as `cx`, as must the arguments. */
ProgramCache *program_cache_create(Context *cx, const Compiler *compiler, const Pipeline *pipeline,
                                   const Stage *stage);

/* These fail in `cx`, and the next call tries again. */

/* The best program so far for a layout, of which about `row_count` rows will come (-1 if unknown).
 */
CompiledStage *program_cache_get(ProgramCache *cache, Context *cx, const SourceLayout *layout,
                                 int64_t row_count);

/* An optimized program that speculates no more than this, unless the stage is too large. */
CompiledStage *program_cache_get_optimized(ProgramCache *cache, Context *cx,
                                           const SourceLayout *layout, Speculation speculation);

/* Of one run of the pipeline. */
typedef struct RunProgress {
    int64_t finished_row_count;
    int64_t remaining_row_count; /* negative if it is unknown */
} RunProgress;

/* Records a batch, and clears its times, if it was timed. Optimizes the passes whose predicted
 * saving exceeds their compile time. */
void program_cache_report(ProgramCache *cache, Context *cx, CompiledStage *compiled,
                          int64_t row_count, int64_t *pass_nanoseconds, RunProgress progress);

/* How far the first optimized program of a pipeline speculates. */
Speculation pipeline_get_speculation(const Pipeline *pipeline);
