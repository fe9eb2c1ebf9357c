/* percentile_approx: the quantile summary of Greenwald and Khanna (SIGMOD 2001), with the batch
 * sizes and rounding that give Spark's result for one partition.
 *
 * A summary depends on the order of its samples, and merging two of them would make the result
 * depend on the thread count. So all samples are kept, and `finish` summarizes them in row order.
 * A window has two cheaper forms, for running frames and for sliding ones.
 */
#include "functions/aggregate/aggregate.h"
#include "functions/aggregate/count_tree.h"
#include "functions/aggregate/samples.h"
#include "value/word_sort.h"

enum { BATCH_SIZE = 50000, COMPRESSION_THRESHOLD = 10000 };

typedef struct Tuple {
    uint64_t key;
    int64_t gap;         /* its lowest possible rank, less that of the previous tuple */
    int64_t uncertainty; /* its highest possible rank, less its lowest */
} Tuple;

typedef struct Summary {
    double relative_error;
    int64_t sample_count;
    Tuple *tuples; /* in ascending order */
    int64_t tuple_count, capacity;
} Summary;

/* Merges from the end, so that no tuple is overwritten before it moves. */
static void merge_sorted_batch(Context *cx, Summary *summary, const uint64_t *keys, int64_t count) {
    int64_t old_count = summary->tuple_count, total = old_count + count;
    const Tuple *old_tuples = summary->tuples;
    if (total > summary->capacity) {
        summary->capacity = total + old_count;
        summary->tuples = context_alloc(cx, (size_t)summary->capacity * sizeof(Tuple));
        if (old_count)
            memcpy(summary->tuples, old_tuples, (size_t)old_count * sizeof(Tuple));
    }
    Tuple *tuples = summary->tuples;
    for (int64_t i = count - 1, unmoved = old_count; i >= 0; i--) {
        for (; unmoved > 0 && tuples[unmoved - 1].key > keys[i]; unmoved--)
            tuples[unmoved + i] = tuples[unmoved - 1];
        int64_t index = unmoved + i;
        double span = 2 * summary->relative_error * (double)(summary->sample_count + i + 1);
        tuples[index] = (Tuple){keys[i], 1, index == 0 || index == total - 1 ? 0 : (int64_t)span};
    }
    summary->tuple_count = total;
    summary->sample_count += count;
}

static void insert_batch(Context *cx, Summary *summary, uint64_t *keys, int64_t count) {
    words_sort(keys, keys + count);
    merge_sorted_batch(cx, summary, keys, count);
}

/* Folds each tuple but the first into its successor, while the error allows. */
static void compress_summary(Summary *summary) {
    Tuple *tuples = summary->tuples;
    double max_span = 2 * summary->relative_error * (double)summary->sample_count;
    int64_t kept = summary->tuple_count - 1;
    if (kept == 0)
        return;
    for (int64_t i = kept - 1; i > 0; i--) {
        if ((double)(tuples[i].gap + tuples[kept].gap + tuples[kept].uncertainty) < max_span)
            tuples[kept].gap += tuples[i].gap;
        else
            tuples[--kept] = tuples[i];
    }
    memmove(tuples + 1, tuples + kept, (size_t)(summary->tuple_count - kept) * sizeof *tuples);
    summary->tuple_count -= kept - 1;
}

static Summary create_summary(const Expr *call) {
    return (Summary){.relative_error = 1 / (double)call->args[2]->literal.integer};
}

static Summary summarize(const Accumulation *self, const WordLog *log) {
    Summary summary = create_summary(self->call);
    LogScan scan = samples_scan(self, log);
    int64_t remaining = word_log_count(log);
    uint64_t *keys = context_alloc(self->cx, (size_t)min64(remaining, BATCH_SIZE) * sizeof *keys);
    while (remaining > 0) {
        int64_t count = min64(remaining, BATCH_SIZE);
        log_scan_read(&scan, keys, count);
        insert_batch(self->cx, &summary, keys, count);
        remaining -= count;
        if (remaining == 0 || summary.tuple_count >= COMPRESSION_THRESHOLD)
            compress_summary(&summary);
    }
    return summary;
}

static uint64_t query_summary(const Summary *summary, double percentage) {
    const Tuple *tuple = summary->tuples, *last = tuple + summary->tuple_count - 1;
    if (percentage <= summary->relative_error)
        return tuple->key;
    if (percentage >= 1 - summary->relative_error)
        return last->key;
    int64_t tolerance = 0;
    for (const Tuple *other = tuple; other <= last; other++)
        tolerance = max64(tolerance, (other->gap + other->uncertainty) / 2);
    int64_t rank = (int64_t)ceil(percentage * (double)summary->sample_count);
    for (int64_t min_rank = 0; tuple < last; tuple++) {
        min_rank += tuple->gap;
        if (min_rank + tuple->uncertainty - tolerance <= rank && rank <= min_rank + tolerance)
            break;
    }
    return tuple->key;
}

static void select_samples(const Summary *summary, Percentages percentages, double *samples) {
    for (int i = 0; i < percentages.count; i++)
        samples[i] = sample_decode(query_summary(summary, percentages.items[i].real));
}

static Value finish_summary(const Accumulation *self, const void *state, int64_t) {
    const WordLog *log = state;
    Percentages percentages = percentages_get(self);
    if (!log->first || percentages.count == 0)
        return value_null();
    double *samples = NEW_ARRAY(self->cx, double, percentages.count);
    ContextMark mark = context_mark(self->cx);
    Summary summary = summarize(self, log);
    select_samples(&summary, percentages, samples);
    context_rewind(self->cx, mark);
    return percentages_build_result(self, samples, percentages.count);
}

/* Running frames. Spark keeps one summary, and compresses it for each result, which changes the
 * results that follow. */

typedef struct RunningSummary {
    Context *cx; /* of the state */
    Summary summary;
    LIST(uint64_t) batch;
} RunningSummary;

static void flush_batch(RunningSummary *running) {
    insert_batch(running->cx, &running->summary, running->batch.items, running->batch.count);
    running->batch.count = 0;
}

static void update_running(const Accumulation *self, void *state, const Value *args) {
    RunningSummary *running = state;
    if (!running->cx)
        *running = (RunningSummary){self->cx, create_summary(self->call)};
    if (running->batch.count == BATCH_SIZE) {
        flush_batch(running);
        if (running->summary.tuple_count >= COMPRESSION_THRESHOLD)
            compress_summary(&running->summary);
    }
    LIST_ADD(self->cx, &running->batch, sample_encode(self->call->args[0]->type, args[0]));
}

static Value finish_running(const Accumulation *self, const void *state, int64_t) {
    RunningSummary *running = (RunningSummary *)state;
    Percentages percentages = percentages_get(self);
    if (!running->cx || percentages.count == 0)
        return value_null();
    if (running->batch.count) {
        flush_batch(running);
        compress_summary(&running->summary);
    }
    double *samples = NEW_ARRAY(self->cx, double, percentages.count);
    select_samples(&running->summary, percentages, samples);
    return percentages_build_result(self, samples, percentages.count);
}

/* Sliding frames. The summary of a single batch selects an index in its sorted samples that depends
 * only on their number. So it is enough to summarize the indexes, when that number changes. */

typedef struct SlidingSummary {
    CountTree tree;
    int64_t *indexes;      /* by percentage */
    int64_t indexed_count; /* the number of samples that they are for */
} SlidingSummary;

static void change_count(const Accumulation *self, SlidingSummary *sliding, Value value,
                         int count) {
    if (!sliding->indexes)
        sliding->indexes = NEW_ARRAY(self->cx, int64_t, percentages_get(self).count);
    count_tree_add(self->cx, &sliding->tree, sample_encode(self->call->args[0]->type, value),
                   nullptr, value, count);
}

static void add_to_frame(const Accumulation *self, void *state, const Value *args) {
    change_count(self, state, args[0], 1);
}

static void remove_from_frame(const Accumulation *self, void *state, const Value *args) {
    change_count(self, state, args[0], -1);
}

static void compute_indexes(const Accumulation *self, SlidingSummary *sliding, int64_t count) {
    uint64_t *keys = context_alloc(self->cx, (size_t)count * sizeof *keys);
    for (int64_t i = 0; i < count; i++)
        keys[i] = (uint64_t)i;
    Summary summary = create_summary(self->call);
    merge_sorted_batch(self->cx, &summary, keys, count);
    compress_summary(&summary);
    Percentages percentages = percentages_get(self);
    for (int i = 0; i < percentages.count; i++)
        sliding->indexes[i] = (int64_t)query_summary(&summary, percentages.items[i].real);
    sliding->indexed_count = count;
}

static Value finish_sliding(const Accumulation *self, const void *state, int64_t) {
    SlidingSummary *sliding = (SlidingSummary *)state;
    int64_t count = count_tree_get_total(&sliding->tree);
    int percentage_count = percentages_get(self).count;
    if (count == 0 || percentage_count == 0)
        return value_null();
    if (count != sliding->indexed_count)
        compute_indexes(self, sliding, count);
    double *samples = NEW_ARRAY(self->cx, double, percentage_count);
    for (int i = 0; i < percentage_count; i++)
        samples[i] = sample_decode(count_tree_select(&sliding->tree, sliding->indexes[i]));
    return percentages_build_result(self, samples, percentage_count);
}

static const Aggregate running_summary = {
    .words = sizeof(RunningSummary) / 8, .update = update_running, .finish = finish_running};
static const Aggregate sliding_summary = {.words = sizeof(SlidingSummary) / 8,
                                          .update = add_to_frame,
                                          .finish = finish_sliding,
                                          .remove = remove_from_frame,
                                          .max_frame_width = BATCH_SIZE};
static const Aggregate quantile_summary = {WORD_LOG_STATE, .update = samples_append_in_order,
                                           .finish = finish_summary, .sliding = &sliding_summary,
                                           .running = &running_summary};

/* Binding */

static Expr *bind_summary(Binder *binder, Expr *call) {
    bind_percentages(binder, call, bind_sample(binder, call, true));
    if (!type_is_integral(call->args[2]->type))
        bind_require_type(binder, call, 2, TYPE(BIGINT));
    bind_require_count(binder, call, 2, 1);
    return call;
}

const Function percentile_approx_functions[] = {
    {"percentile_approx", "any, any, const any = 10000 -> ?", .bind = bind_summary,
     .aggregate = &quantile_summary,
     .summary = "A value whose percentage is within 1 / the third argument of the given one, or "
                "such a value for each of an array of percentages.",
     .example = "SELECT percentile_approx(id, array(0.5, 0.99)) FROM range(1000)"},
    {"approx_percentile", .alias_of = "percentile_approx"},
    {},
};
