/* Finds or compiles a stage's program, and decides which of its passes to optimize. */
#include "exec/program_cache.h"

#include "base/fork_guard.h"
#include "exec/dictionary_mapper.h"
#include "ir/builder/frame.h"

#include <pthread.h>

struct ProgramCache {
    pthread_mutex_t lock;
    Context cx;
    const Compiler *compiler;
    const Pipeline *pipeline;
    const Stage *stage;
    DictionaryEvaluator evaluator;
    LIST(CompiledStage *) programs;
};

typedef struct Request {
    ProgramCache *cache;
    const SourceLayout *layout;
    PassSet optimized_passes;
    Speculation speculation;
    CompiledStage *result;
} Request;

static void destroy_cache(void *state) {
    context_destroy(&((ProgramCache *)state)->cx);
}

ProgramCache *program_cache_create(Context *cx, const Compiler *compiler, const Pipeline *pipeline,
                                   const Stage *stage) {
    ProgramCache *cache = NEW(cx, ProgramCache);
    *cache = (ProgramCache){.lock = PTHREAD_MUTEX_INITIALIZER,
                            .compiler = compiler,
                            .pipeline = pipeline,
                            .stage = stage};
    context_init(&cache->cx, &cx->allocator);
    dictionary_evaluator_init(&cache->evaluator, &cache->cx, compiler);
    context_defer(cx, destroy_cache, cache);
    return cache;
}

Speculation pipeline_get_speculation(const Pipeline *pipeline) {
    return pipeline->can_retry_batches && pipeline->stage.source->kind != PLAN_RANGE
               ? FULL_SPECULATION
               : NO_SPECULATION;
}

static CompiledStage *find_program(const Request *request) {
    const ProgramCache *cache = request->cache;
    for (int i = 0; i < cache->programs.count; i++) {
        CompiledStage *compiled = cache->programs.items[i];
        Speculation speculation = compiled->program->speculation;
        if (compiled->layout == request->layout &&
            !(request->optimized_passes & ~compiled->optimized_passes) &&
            (!compiled->program->is_speculative ||
             (speculation.bits >= request->speculation.bits &&
              speculation.is_ascii <= request->speculation.is_ascii)))
            return compiled;
    }
    return nullptr;
}

/* Returns NULL if the stage is too large to optimize. */
static CompiledStage *add_program(const Request *request) {
    ProgramCache *cache = request->cache;
    Context *cx = &cache->cx;
    SinkEmitter *emitter = cache->pipeline->create_emitter(cache->pipeline->sink, cx);
    StageOptions options = {request->layout, request->speculation, &cache->evaluator.base};
    CompiledStage *compiled = NEW(cx, CompiledStage);
    const Program *program = compile_stage(cache->compiler, cx, cache->stage, options, emitter,
                                           request->optimized_passes);
    if (!program)
        return nullptr;
    *compiled =
        (CompiledStage){request->layout,
                        program,
                        emitter,
                        request->optimized_passes,
                        .is_final = request->optimized_passes == ALL_PASSES ||
                                    cache->compiler->settings->optimize == OPTIMIZE_NEVER,
                        .pass_nanoseconds = NEW_ARRAY(cx, _Atomic int64_t, program->passes.count)};
    LIST_ADD(cx, &cache->programs, compiled);
    return compiled;
}

static void compile_request(void *state) {
    Request *request = state;
    request->result = add_program(request);
    if (request->result)
        return;
    request->optimized_passes = 0;
    request->speculation = NO_SPECULATION;
    if (!(request->result = find_program(request)))
        request->result = add_program(request);
    request->result->is_final = true;
}

static CompiledStage *get_program(Context *cx, Request request, int64_t row_count) {
    ProgramCache *cache = request.cache;
    fork_guard_lock(&cache->lock);
    if (row_count)
        cache->evaluator.row_count = row_count;
    request.result = find_program(&request);
    const atomic_bool *previous_flag = cache->cx.is_cancelled;
    if (!request.optimized_passes) /* optimizing is attempted once, and serves later cursors too */
        cache->cx.is_cancelled = cx->is_cancelled;
    ws_status status = request.result
                           ? WS_OK
                           : compiler_try(cache->compiler, &cache->cx, compile_request, &request);
    cache->cx.is_cancelled = previous_flag;
    if (status != WS_OK)
        cx->error = cache->cx.error;
    fork_guard_unlock(&cache->lock);
    context_check(cx, status);
    while (request.result->successor)
        request.result = request.result->successor;
    return request.result;
}

CompiledStage *program_cache_get(ProgramCache *cache, Context *cx, const SourceLayout *layout,
                                 int64_t row_count) {
    PassSet passes = cache->compiler->settings->optimize == OPTIMIZE_ALWAYS ? ALL_PASSES : 0;
    return get_program(
        cx, (Request){cache, layout, passes, pipeline_get_speculation(cache->pipeline)}, row_count);
}

CompiledStage *program_cache_get_optimized(ProgramCache *cache, Context *cx,
                                           const SourceLayout *layout, Speculation speculation) {
    return get_program(cx, (Request){cache, layout, ALL_PASSES, speculation}, 0);
}

/* An unknown remaining row count is predicted to equal the count so far. A query that is run
 * repeatedly is predicted to read as many rows again as its earlier runs did. */
static int64_t predict_row_count(const CompiledStage *compiled, RunProgress progress) {
    int64_t earlier_row_count = compiled->row_count - progress.finished_row_count;
    return progress.remaining_row_count < 0
               ? compiled->row_count
               : max64(progress.remaining_row_count, earlier_row_count);
}

/* The passes that would save more than they cost, if together they also cover the fixed cost of a
 * compilation. */
static PassSet choose_passes(const CompiledStage *compiled, int64_t row_count) {
    constexpr double SAVING = 0.75; /* of the interpreter's time */
    constexpr double MIN_SAMPLE =
        1.0 / 64; /* of the compile time: the first batches run on cold caches */
    const Program *program = compiled->program;
    double scale = SAVING * (double)row_count / (double)compiled->timed_row_count;
    double fixed_seconds = estimate_optimizing_seconds(program, 0), elapsed = 0;
    PassSet chosen = 0;
    for (int i = 0; i < program->passes.count; i++) {
        double seconds = (double)compiled->pass_nanoseconds[i] * 1e-9;
        if (!program->passes.items[i].is_interpreted)
            continue;
        if (program->segments.count &&
            seconds * scale < estimate_optimizing_seconds(program, get_pass_bit(i)) - fixed_seconds)
            continue;
        chosen |= program->segments.count ? get_pass_bit(i) : ALL_PASSES;
        elapsed += seconds;
    }
    chosen |= compiled->optimized_passes;
    double cost = estimate_optimizing_seconds(program, chosen);
    return elapsed > MIN_SAMPLE * cost && elapsed * scale > cost ? chosen : 0;
}

void program_cache_report(ProgramCache *cache, Context *cx, CompiledStage *compiled,
                          int64_t row_count, int64_t *pass_nanoseconds, RunProgress progress) {
    compiled->row_count += row_count;
    if (!pass_nanoseconds)
        return;
    compiled->timed_row_count += row_count;
    for (int i = 0; i < compiled->program->passes.count; i++) {
        compiled->pass_nanoseconds[i] += pass_nanoseconds[i];
        pass_nanoseconds[i] = 0;
    }
    /* For tests, each switch optimizes one more pass of a stage with joins. */
    PassSet next = compiled->program->segments.count && compiled->optimized_passes < 3
                       ? 2 * compiled->optimized_passes + 1
                       : ALL_PASSES;
    PassSet passes = cache->compiler->settings->optimize == OPTIMIZE_AUTO
                         ? choose_passes(compiled, predict_row_count(compiled, progress))
                         : next;
    if (!passes || atomic_exchange(&compiled->is_final, true))
        return;
    CompiledStage *optimized = get_program(
        cx, (Request){cache, compiled->layout, passes, pipeline_get_speculation(cache->pipeline)},
        0);
    if (optimized->optimized_passes & ~compiled->optimized_passes &&
        program_has_same_streams(optimized->program, compiled->program))
        compiled->successor = optimized;
}
