/* Each thread fills batches of its own, so that they stay in its cache, and queues a few. The
 * consumer takes them in the order of their morsels, and works as one of the threads while it
 * waits. Memory is bounded by the queues, whatever the number of rows. */
#include "exec/batch_stream.h"

#include "base/thread.h"
#include "exec/batch_filler.h"
#include "exec/budget.h"
#include "exec/profile.h"

enum {
    QUEUE_DEPTH = 3,
    /* For morsels of many batches, such as a table's splits. A thread must buffer its own while the
     * consumer drains earlier ones. */
    CONTINUED_QUEUE_DEPTH = 64,
    /* A batch aims at this size, so that a queue of them fits a core's own cache. */
    TARGET_BYTES = 256 << 10,
    BYTE_BUDGET = 16 << 20,
    /* Batches grow from the first size, so that a LIMIT is met without much waste. */
    FIRST_ROWS = 1024,
    /* However wide the rows, a batch has enough of them to outweigh the work for each column. With
     * threads it has fewer, as each then fills several batches alternately. */
    MIN_ROWS_SERIAL = 640,
    MIN_ROWS_PARALLEL = 448,
    MAX_ROWS = 65536,
    BATCHES_BETWEEN_MEASURES = 16,
    SPINS_BEFORE_SLEEP = 2000,
};

typedef struct Producer Producer;
typedef struct PipelineStream PipelineStream;

typedef struct OutputSlot {
    Output output;
    Producer *owner;
    struct OutputSlot *next_free;
} OutputSlot;

/* One batch of a morsel: its rows, if it has any, and then its failure, if it has one. */
typedef struct QueueEntry {
    int64_t morsel;
    OutputSlot *slot;
    bool is_discarded, ends_morsel, ends_source, has_failed;
} QueueEntry;

struct Producer {
    BatchFiller filler;
    PipelineStream *stream;
    PoolThread *thread;
    int batches_since_measure;
    QueueEntry current;

    /* Under the stream's lock */
    QueueEntry queue[CONTINUED_QUEUE_DEPTH];
    int queued;
    OutputSlot *free_slots;
    bool is_done;
};

struct PipelineStream {
    BatchStream base;
    const PipelineStreamPlan *plan;
    Context cx;
    PipelineRun run;
    _Atomic int64_t batch_rows;
    Producer *producers; /* the first is the consumer's */
    int producer_count;
    int64_t next_morsel;
    const ws_error *failure; /* to report once the rows before it are delivered */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    atomic_uint changes;
    int started, joined; /* producers */
    bool is_stopping;
};

static void signal_change(PipelineStream *stream) {
    stream->changes++;
    pthread_cond_broadcast(&stream->changed);
}

static void wait_for_change(PipelineStream *stream) {
    unsigned seen = stream->changes;
    pthread_mutex_unlock(&stream->lock);
    for (int i = 0; i < SPINS_BEFORE_SLEEP && stream->changes == seen; i++)
        spin_pause();
    pthread_mutex_lock(&stream->lock);
    if (stream->changes == seen)
        pthread_cond_wait(&stream->changed, &stream->lock);
}

/* Slots */

static void recycle_slot(Chunk *chunk) {
    OutputSlot *slot = (OutputSlot *)chunk;
    Producer *owner = slot->owner;
    pthread_mutex_lock(&owner->stream->lock);
    slot->next_free = owner->free_slots;
    owner->free_slots = slot;
    pthread_mutex_unlock(&owner->stream->lock);
}

static void free_slot(void *slot) {
    ws_vector_free(((OutputSlot *)slot)->output.vector);
}

static OutputSlot *create_slot(Producer *producer) {
    OutputSlot *slot = NEW(&producer->filler.worker.cx, OutputSlot);
    *slot = (OutputSlot){.output = {.shape = &producer->stream->plan->shape}, .owner = producer};
    context_defer(&producer->filler.worker.cx, free_slot, slot);
    return slot;
}

/* Producing */

static int64_t get_max_rows(const PipelineStream *stream) {
    int64_t by_memory = BYTE_BUDGET / stream->plan->shape.min_row_bytes;
    return min64(MAX_ROWS, max64(by_memory, MIN_ROWS_SERIAL));
}

/* Scales the batches to come by the size of this one. */
static void resize_batches(Producer *producer) {
    const BatchFiller *filler = &producer->filler;
    PipelineStream *stream = producer->stream;
    if (stream->run.execution->settings->batch_rows || producer->batches_since_measure-- > 0)
        return;
    int64_t minimum = stream->run.execution->thread_count > 1 ? MIN_ROWS_PARALLEL : MIN_ROWS_SERIAL;
    int64_t target = max64(TARGET_BYTES, minimum * stream->plan->shape.min_row_bytes);
    const Output *output = &producer->current.slot->output;
    double byte_count = (double)max64(output_get_bytes(output), 1);
    if (filler->delivered_row_count > output->chunk.end)
        byte_count *= (double)filler->delivered_row_count / (double)max64(output->chunk.end, 1);
    int64_t fitting = (int64_t)((double)filler->source_row_count * (double)target / byte_count);
    int64_t limit = min64(4 * stream->batch_rows, get_max_rows(stream));
    int64_t next = max64(min64(fitting, limit), 1);
    next -= next % (next > FIRST_ROWS ? FIRST_ROWS : next > MAX_WIDTH ? MAX_WIDTH : 1);
    if (next == stream->batch_rows)
        producer->batches_since_measure = BATCHES_BETWEEN_MEASURES;
    stream->batch_rows = next;
}

static void produce_batch(void *state) {
    Producer *producer = state;
    PipelineStream *stream = producer->stream;
    Worker *worker = &producer->filler.worker;
    Morsel *morsel = &worker->morsel;
    QueueEntry *entry = &producer->current;
    uint64_t rows = (uint64_t)stream->batch_rows;
    entry->ends_source = !worker_get_rows_left(worker) && !worker_claim(worker, rows);
    if (!entry->ends_source && worker_get_rows_left(worker)) {
        if (!entry->slot)
            entry->slot = create_slot(producer);
        Output *output = &entry->slot->output;
        output->chunk =
            (Chunk){.partition = morsel->partition, .references = 1, .recycle = recycle_slot};
        entry->is_discarded = morsel->begin < morsel->first_kept;
        uint64_t available =
            entry->is_discarded ? morsel->first_kept - morsel->begin : worker_get_rows_left(worker);
        batch_filler_fill(&producer->filler, output, rows < available ? rows : available);
        if (!producer->filler.is_suspended)
            resize_batches(producer);
    }
    entry->ends_morsel = !worker_get_rows_left(worker) && !morsel->is_continued;
}

static bool can_produce(const Producer *producer) {
    bool is_continued = producer->stream->run.dispatcher->has_continued_morsels;
    return !producer->is_done &&
           producer->queued < (is_continued ? CONTINUED_QUEUE_DEPTH : QUEUE_DEPTH);
}

/* Called with the lock, which it releases while it fills the batch. */
static void produce_one(Producer *producer) {
    PipelineStream *stream = producer->stream;
    QueueEntry *entry = &producer->current;
    *entry = (QueueEntry){.slot = producer->free_slots};
    if (entry->slot) {
        producer->free_slots = entry->slot->next_free;
        entry->slot->output.chunk.end = 0;
    }
    pthread_mutex_unlock(&stream->lock);
    entry->has_failed = profile_try(profile_get_owner(&stream->run), ACTIVITY_ROWS,
                                    &producer->filler.worker.cx, produce_batch, producer) != WS_OK;
    entry->morsel = producer->filler.worker.morsel.index;
    pthread_mutex_lock(&stream->lock);
    if (entry->slot && (entry->is_discarded || !entry->slot->output.chunk.end)) {
        entry->slot->next_free = producer->free_slots;
        producer->free_slots = entry->slot;
        entry->slot = nullptr;
    }
    if (entry->slot || entry->ends_morsel || entry->ends_source || entry->has_failed)
        producer->queue[producer->queued++] = *entry;
    producer->is_done = entry->has_failed || entry->ends_source;
    signal_change(stream);
}

static void run_producer(void *state) {
    Producer *producer = state;
    PipelineStream *stream = producer->stream;
    pthread_mutex_lock(&stream->lock);
    while (!stream->is_stopping && !producer->is_done)
        if (can_produce(producer))
            produce_one(producer);
        else
            wait_for_change(stream);
    pthread_mutex_unlock(&stream->lock);
}

/* If a thread cannot be created, the others do its work. */
static void start_threads(PipelineStream *stream) {
    for (; stream->started < stream->producer_count; stream->started++) {
        Producer *producer = &stream->producers[stream->started];
        producer->thread = thread_pool_start(stream->run.execution->pool, run_producer, producer);
        if (!producer->thread)
            break;
    }
    stream->producer_count = stream->started;
}

/* Consuming */

static Producer *find_next_producer(PipelineStream *stream) {
    for (int i = 0; i < stream->started; i++) {
        Producer *producer = &stream->producers[i];
        if (producer->queued && producer->queue[0].morsel == stream->next_morsel)
            return producer;
    }
    return nullptr;
}

static QueueEntry take_next(PipelineStream *stream) {
    pthread_mutex_lock(&stream->lock);
    Producer *holder;
    while (!(holder = find_next_producer(stream))) {
        if (pipeline_run_is_long(&stream->run))
            start_threads(stream);
        if (can_produce(stream->producers))
            produce_one(stream->producers);
        else
            wait_for_change(stream);
    }
    QueueEntry entry = holder->queue[0];
    memmove(holder->queue, holder->queue + 1, (size_t)--holder->queued * sizeof entry);
    stream->next_morsel += entry.ends_morsel;
    if (entry.has_failed)
        stream->failure = &holder->filler.worker.cx.error;
    signal_change(stream);
    pthread_mutex_unlock(&stream->lock);
    return entry;
}

static void stop_producers(void *state) {
    PipelineStream *stream = state;
    pthread_mutex_lock(&stream->lock);
    stream->is_stopping = true;
    signal_change(stream);
    pthread_mutex_unlock(&stream->lock);
    for (; stream->joined < stream->started; stream->joined++)
        thread_pool_join(stream->producers[stream->joined].thread);
}

static void destroy_producers(void *state) {
    PipelineStream *stream = state;
    stop_producers(stream);
    for (int i = 0; i < stream->started; i++)
        batch_filler_destroy(&stream->producers[i].filler);
}

static void start_pipeline(void *state) {
    PipelineStream *stream = state;
    pipeline_run_open(&stream->run);
    int64_t chosen_rows = stream->run.execution->settings->batch_rows;
    stream->batch_rows = chosen_rows ? chosen_rows : min64(FIRST_ROWS, get_max_rows(stream));
    stream->producer_count = stream->run.thread_count;
    stream->producers = NEW_ARRAY(&stream->cx, Producer, stream->producer_count);
    for (int i = 0; i < stream->producer_count; i++) {
        Producer *producer = &stream->producers[i];
        producer->stream = stream;
        producer->filler.max_row_count = chosen_rows ? chosen_rows : get_max_rows(stream);
        producer->filler.byte_budget = BYTE_BUDGET;
        worker_init(&producer->filler.worker, &stream->cx.allocator, &stream->run);
    }
    context_defer(&stream->cx, destroy_producers, stream);
}

static ws_status get_next_batch(BatchStream *self, Chunk **chunk, ws_error *error) {
    PipelineStream *stream = (PipelineStream *)self;
    *chunk = nullptr;
    if (!stream->producers && profile_try(profile_get_owner(&stream->run), ACTIVITY_PIPELINE,
                                          &stream->cx, start_pipeline, stream) != WS_OK)
        stream->failure = &stream->cx.error;
    while (!stream->failure) {
        QueueEntry entry = take_next(stream);
        if (entry.ends_source)
            stop_producers(stream);
        if (entry.slot || entry.ends_source) {
            *chunk = entry.slot ? &entry.slot->output.chunk : nullptr;
            return WS_OK;
        }
    }
    return budget_explain(stream->run.execution, stream->failure, error);
}

static void close_stream(void *state) {
    context_destroy(&((PipelineStream *)state)->cx);
}

static BatchStream *open_stream(const StreamPlan *self, Execution *execution, Context *cx,
                                bool may_stop_early) {
    PipelineStream *stream = NEW(cx, PipelineStream);
    *stream = (PipelineStream){.base = {get_next_batch},
                               .plan = (const PipelineStreamPlan *)self,
                               .run = {self->pipeline, execution, &stream->cx, &stream->cx,
                                       .may_stop_early = may_stop_early},
                               .changed = PTHREAD_COND_INITIALIZER,
                               .started = 1,
                               .joined = 1};
    spinning_lock_init(&stream->lock);
    context_init(&stream->cx, &execution->cx.allocator);
    context_defer(cx, close_stream, stream);
    return &stream->base;
}

static SinkEmitter *create_emitter(const void *sink, Context *cx) {
    const PipelineStreamPlan *plan = sink;
    if (plan->base.format == WS_ROWS)
        return sink_for_rows(cx, plan->schema);
    return format_is_text(plan->base.format) ? sink_for_text(cx) : sink_for_columns(cx);
}

PipelineStreamPlan *pipeline_stream_plan_create(Context *cx, Pipeline *pipeline,
                                                const ws_type *schema, ws_format format) {
    PipelineStreamPlan *plan = NEW(cx, PipelineStreamPlan);
    *plan = (PipelineStreamPlan){
        {open_stream, format, pipeline->source->partition_count, .pipeline = pipeline},
        schema,
        output_get_shape(schema, format)};
    pipeline->create_emitter = create_emitter;
    pipeline->sink = plan;
    pipeline->can_retry_batches = true;
    return plan;
}
