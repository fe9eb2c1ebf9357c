/* Records spans and row counts under one lock, and reads them for the public API. */
#include "exec/profile.h"

#include "base/memory.h"
#include "base/thread.h"
#include "exec/progress.h"
#include "exec/worker.h"

/* Consecutive spans of one kind become one, if no more than this lies between them. */
enum { MAX_MERGED_GAP_NANOSECONDS = 100 * 1000 };

typedef struct RecordedSpan {
    int thread_index, pipeline_index;
    Activity activity;
    int64_t start, end;
} RecordedSpan;

typedef struct PipelineProfile {
    int64_t interpreted_row_count, optimized_row_count;
    _Atomic int64_t *step_row_counts;
    int64_t compile_nanoseconds;
    int64_t *run_nanoseconds; /* by thread */
    int64_t peak_memory, spilled_bytes;
} PipelineProfile;

typedef struct ProfiledThread {
    pthread_t id;
    int64_t last_span; /* an index, or -1 */
} ProfiledThread;

struct Profile {
    Execution *execution;
    int64_t start;
    int pipeline_count, thread_capacity;

    pthread_mutex_t lock; /* guards the rest */
    PipelineProfile *pipelines;
    ProfiledThread *threads;
    int thread_count;
    RecordedSpan *spans;
    int64_t span_count, span_capacity;
    int64_t spilled_bytes; /* at the last sample */
};

/* A span that has not ended. */
typedef struct OpenSpan {
    SpanOwner owner;
    int64_t child_nanoseconds;
} OpenSpan;

static thread_local OpenSpan *innermost_span;

static void free_spans(void *state) {
    Profile *profile = state;
    memory_release(&profile->execution->cx.allocator, profile->spans);
}

void profile_create(Execution *execution, PipelineList pipelines) {
    Context *cx = &execution->cx;
    /* Each of several nested streams has threads of its own. */
    int thread_capacity =
        (int)min64((int64_t)execution->thread_count * (pipelines.count + 1), MAX_THREADS);
    Profile *profile = NEW(cx, Profile);
    *profile = (Profile){execution,
                         get_monotonic_nanoseconds(),
                         pipelines.count,
                         thread_capacity,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .pipelines = NEW_ARRAY(cx, PipelineProfile, pipelines.count),
                         .threads = NEW_ARRAY(cx, ProfiledThread, thread_capacity)};
    for (int i = 0; i < pipelines.count; i++)
        profile->pipelines[i] =
            (PipelineProfile){.step_row_counts = NEW_ARRAY(cx, _Atomic int64_t,
                                                           pipelines.items[i]->stage.steps.count),
                              .run_nanoseconds = NEW_ARRAY(cx, int64_t, thread_capacity)};
    context_defer(cx, free_spans, profile);
    execution->profile = profile;
}

/* Recording. The static functions are called with the lock. */

/* Threads past the capacity share the last index. */
static int find_thread_index(Profile *profile) {
    for (int i = 0; i < profile->thread_count; i++)
        if (pthread_equal(profile->threads[i].id, pthread_self()))
            return i;
    if (profile->thread_count < profile->thread_capacity)
        profile->threads[profile->thread_count++] = (ProfiledThread){pthread_self(), -1};
    return profile->thread_count - 1;
}

/* Without memory for it, the span is left out of the trace. Its time is still counted. */
static void add_span(Profile *profile, RecordedSpan span) {
    int64_t *last_index = &profile->threads[span.thread_index].last_span;
    RecordedSpan *last = *last_index >= 0 ? &profile->spans[*last_index] : nullptr;
    if (last && last->pipeline_index == span.pipeline_index && last->activity == span.activity &&
        span.start >= last->end && span.start - last->end <= MAX_MERGED_GAP_NANOSECONDS) {
        last->end = span.end;
        return;
    }
    if (!profile->spans || profile->span_count == profile->span_capacity) {
        int64_t capacity = 2 * profile->span_capacity + 64;
        RecordedSpan *spans = memory_resize(&profile->execution->cx.allocator, profile->spans,
                                            (size_t)capacity * sizeof span);
        if (!spans)
            return;
        profile->spans = spans;
        profile->span_capacity = capacity;
    }
    *last_index = profile->span_count++;
    profile->spans[*last_index] = span;
}

/* Charges what has happened since the last sample, of any pipeline, to this one. */
static void sample_memory(Profile *profile, int pipeline_index) {
    PipelineProfile *pipeline = &profile->pipelines[pipeline_index];
    Execution *execution = profile->execution;
    int64_t peak_memory = atomic_exchange(&execution->peak_memory, execution->memory.size);
    pipeline->peak_memory = max64(pipeline->peak_memory, peak_memory);
    int64_t spilled_bytes = execution->spill_file.written_bytes;
    pipeline->spilled_bytes += spilled_bytes - profile->spilled_bytes;
    profile->spilled_bytes = spilled_bytes;
}

static void record_span(const OpenSpan *open_span, Activity activity, int64_t start, int64_t end) {
    Profile *profile = open_span->owner.profile;
    int pipeline_index = open_span->owner.pipeline_index;
    PipelineProfile *pipeline = &profile->pipelines[pipeline_index];
    pthread_mutex_lock(&profile->lock);
    int thread_index = find_thread_index(profile);
    *(activity == ACTIVITY_COMPILE ? &pipeline->compile_nanoseconds
                                   : &pipeline->run_nanoseconds[thread_index]) +=
        end - start - open_span->child_nanoseconds;
    add_span(profile, (RecordedSpan){thread_index, pipeline_index, activity, start, end});
    sample_memory(profile, pipeline_index);
    pthread_mutex_unlock(&profile->lock);
}

SpanOwner profile_get_current_owner(void) {
    return innermost_span ? innermost_span->owner : (SpanOwner){};
}

ws_status profile_try(SpanOwner owner, Activity activity, Context *cx, void (*work)(void *state),
                      void *state) {
    if (!owner.profile)
        return context_try(cx, work, state);
    OpenSpan span = {owner}, *parent = innermost_span;
    innermost_span = &span;
    int64_t start = get_monotonic_nanoseconds();
    ws_status status = context_try(cx, work, state);
    int64_t end = get_monotonic_nanoseconds();
    innermost_span = parent;
    if (parent)
        parent->child_nanoseconds += end - start;
    record_span(&span, activity, start, end);
    return status;
}

void profile_record_batch(const Worker *worker, int64_t row_count) {
    SpanOwner owner = profile_get_owner(worker->run);
    PipelineProfile *pipeline = &owner.profile->pipelines[owner.pipeline_index];
    const Stage *stage = &worker->run->stage,
                *planned = &progress_find(worker->run)->pipeline->stage;
    for (int i = 0; i < worker->frame->counted_step_count; i++) {
        int index = stage->first_step_index + i;
        if (stage->steps.items[i].plan == planned->steps.items[index].plan)
            pipeline->step_row_counts[index] += worker->frame->step_row_counts[i];
        worker->frame->step_row_counts[i] = 0;
    }
    pthread_mutex_lock(&owner.profile->lock);
    *(worker->compiled->optimized_passes ? &pipeline->optimized_row_count
                                         : &pipeline->interpreted_row_count) +=
        progress_has_source(worker->run) ? row_count : 0;
    sample_memory(owner.profile, owner.pipeline_index);
    pthread_mutex_unlock(&owner.profile->lock);
}

/* Reading */

bool profile_get_stage(Profile *profile, int pipeline_index, ws_stage_profile *stage) {
    static const char *const tiers[2][2] = {{"none", "optimized"}, {"interpreted", "both"}};
    if (pipeline_index < 0 || pipeline_index >= profile->pipeline_count)
        return false;
    const PipelineProfile *pipeline = &profile->pipelines[pipeline_index];
    pthread_mutex_lock(&profile->lock);
    int64_t run_nanoseconds = 0;
    for (int i = 0; i < profile->thread_count; i++)
        run_nanoseconds = max64(run_nanoseconds, pipeline->run_nanoseconds[i]);
    *stage = (ws_stage_profile){
        pipeline->interpreted_row_count + pipeline->optimized_row_count,
        tiers[pipeline->interpreted_row_count > 0][pipeline->optimized_row_count > 0],
        (double)pipeline->compile_nanoseconds * 1e-9,
        (double)run_nanoseconds * 1e-9,
        pipeline->peak_memory,
        pipeline->spilled_bytes};
    pthread_mutex_unlock(&profile->lock);
    return true;
}

bool profile_get_span(Profile *profile, int64_t index, ws_span *result) {
    static const char *const activities[] = {[ACTIVITY_PIPELINE] = "pipeline",
                                             [ACTIVITY_ROWS] = "rows",
                                             [ACTIVITY_TASKS] = "tasks",
                                             [ACTIVITY_COMPILE] = "compile"};
    pthread_mutex_lock(&profile->lock);
    const RecordedSpan *span =
        index >= 0 && index < profile->span_count ? &profile->spans[index] : nullptr;
    if (span)
        *result = (ws_span){span->thread_index, span->pipeline_index, activities[span->activity],
                            (double)(span->start - profile->start) * 1e-9,
                            (double)(span->end - span->start) * 1e-9};
    pthread_mutex_unlock(&profile->lock);
    return span;
}

int64_t profile_get_step_row_count(const Profile *profile, int pipeline_index, int step_index) {
    return profile->pipelines[pipeline_index].step_row_counts[step_index];
}
