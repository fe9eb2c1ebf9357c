/* Exact percentiles. Every sample is kept, and `finish` finds those at the required ranks.
 *
 * It does so without sorting. In a large group, a histogram of the keys' leading bits shows which
 * buckets hold the ranks, and only the keys in those are copied and given to a selection algorithm.
 * A bucket that is too large to copy gets a histogram of its own.
 * A sample with a frequency is two words. The samples of a sliding frame are in a tree. */
#include "functions/aggregate/aggregate.h"
#include "functions/aggregate/count_tree.h"
#include "functions/aggregate/samples.h"
#include "value/word_sort.h"

#include <stdlib.h>

typedef enum Interpolation { CONTINUOUS, DISCRETE } Interpolation;

enum { BUCKET_BITS = 16, BUCKET_COUNT = 1 << BUCKET_BITS, HISTOGRAM_THRESHOLD = BUCKET_COUNT };
enum { MAX_SELECTIONS = 16, MAX_COPIED_BUCKET_SIZE = 1 << 18 };

/* A key that the result needs. `index` is its position in ascending order. */
typedef struct OrderStatistic {
    int64_t index;
    uint64_t key;
} OrderStatistic;

static bool has_frequency(const Expr *call) {
    return call->arg_count > 2;
}

static int64_t get_frequency(const Accumulation *self, const Value *args) {
    int64_t frequency = has_frequency(self->call) ? args[2].integer : 1;
    if (frequency < 0)
        context_fail(self->cx, self->call->position, "NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION",
                     "The frequency of percentile must not be negative, but it is %lld.",
                     (long long)frequency);
    return frequency;
}

static int64_t add_frequency(const Accumulation *self, int64_t total, int64_t frequency) {
    if (ckd_add(&total, total, frequency))
        context_fail(self->cx, self->call->position, "ARITHMETIC_OVERFLOW",
                     "The sum of the frequencies of percentile does not fit a bigint.");
    return total;
}

static void update_percentile(const Accumulation *self, void *state, const Value *args) {
    uint64_t key = sample_encode(self->call->args[0]->type, args[0]);
    if (!has_frequency(self->call)) {
        *word_log_append(self->cx, state, 0, 1) = key;
    } else if (get_frequency(self, args)) {
        uint64_t *pair = word_log_append(self->cx, state, 0, 2);
        pair[0] = key;
        pair[1] = args[2].words[0];
    }
}

/* Orders records by their first word. */
static int compare_first_words(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Finding order statistics. They are given in ascending order of their indexes. */

static int compare_statistics(const void *left, const void *right) {
    return compare_first_words(&(*(OrderStatistic *const *)left)->index,
                               &(*(OrderStatistic *const *)right)->index);
}

static void select_keys(uint64_t *keys, int64_t key_count, OrderStatistic **statistics, int count) {
    int64_t unordered_start = 0;
    if (count > MAX_SELECTIONS) {
        words_sort(keys, keys + key_count);
        unordered_start = key_count;
    }
    for (int i = 0; i < count; i++) {
        int64_t index = statistics[i]->index;
        if (index >= unordered_start) {
            words_select(keys + unordered_start, keys + index, keys + key_count);
            unordered_start = index + 1;
        }
        statistics[i]->key = keys[index];
    }
}

static void select_with_frequencies(uint64_t *pair, int64_t pair_count, OrderStatistic **statistics,
                                    int count) {
    qsort(pair, (size_t)pair_count, 2 * sizeof *pair, compare_first_words);
    int64_t preceding = 0;
    for (int i = 0; i < count; i++) {
        for (; preceding + (int64_t)pair[1] <= statistics[i]->index; pair += 2)
            preceding += (int64_t)pair[1];
        statistics[i]->key = pair[0];
    }
}

/* `stride` is the number of words in a sample. */
static void select_in_memory(uint64_t *words, int64_t word_count, int stride,
                             OrderStatistic **statistics, int count) {
    (stride == 1 ? select_keys : select_with_frequencies)(words, word_count / stride, statistics,
                                                          count);
}

/* Equal ranges of the keys from `min_key` to `min_key + span`, and one more bucket for all others.
 */
typedef struct Buckets {
    uint64_t min_key, span;
    int shift;
} Buckets;

static inline uint64_t get_bucket(Buckets buckets, uint64_t key) {
    return key - buckets.min_key > buckets.span ? BUCKET_COUNT
                                                : (key - buckets.min_key) >> buckets.shift;
}

/* For the keys from `low` to `low + span`. */
static Buckets choose_buckets(LogScan *scan, int stride, uint64_t low, uint64_t span) {
    uint64_t min = UINT64_MAX, max = 0;
    while (log_scan_next(scan)) {
        for (int64_t i = 0; i < scan->count; i += stride) {
            uint64_t offset = scan->words[i] - low;
            min = offset < min ? offset : min;
            max = offset > max && offset <= span ? offset : max;
        }
    }
    return (Buckets){low + min, max - min,
                     (int)max64(64 - __builtin_clzll((max - min) | 1) - BUCKET_BITS, 0)};
}

/* The indexes are among the keys from `low` to `low + span`, and are overwritten. */
static void select_with_histogram(LogScan *scan, int stride, uint64_t low, uint64_t span,
                                  OrderStatistic **statistics, int count) {
    Buckets buckets = choose_buckets(scan, stride, low, span);
    for (int i = 0; i < count; i++)
        statistics[i]->key = buckets.min_key;
    if (!buckets.span)
        return;
    ContextMark mark = context_mark(scan->cx);
    int64_t *sizes = NEW_ARRAY(scan->cx, int64_t, BUCKET_COUNT + 1);
    while (log_scan_next(scan))
        for (int64_t i = 0; i < scan->count; i += stride)
            sizes[get_bucket(buckets, scan->words[i])] +=
                stride == 1 ? 1 : (int64_t)scan->words[i + 1];

    bool *is_copied = NEW_ARRAY(scan->cx, bool, BUCKET_COUNT + 1);
    LIST(OrderStatistic *) pending = {};
    int64_t copied_count = 0, start = 0;
    for (int bucket = 0, first = 0, end = 0; end < count; start += sizes[bucket++], first = end) {
        for (; end < count && statistics[end]->index < start + sizes[bucket]; end++)
            statistics[end]->index -= start;
        if (end > first && sizes[bucket] > MAX_COPIED_BUCKET_SIZE) {
            uint64_t offset = (uint64_t)bucket << buckets.shift;
            uint64_t bucket_span = (UINT64_C(1) << buckets.shift) - 1;
            select_with_histogram(scan, stride, buckets.min_key + offset,
                                  bucket_span < buckets.span - offset ? bucket_span
                                                                      : buckets.span - offset,
                                  statistics + first, end - first);
            continue;
        }
        for (int i = first; i < end; i++) {
            statistics[i]->index += copied_count;
            LIST_ADD(scan->cx, &pending, statistics[i]);
        }
        is_copied[bucket] = end > first;
        copied_count += is_copied[bucket] * sizes[bucket];
    }

    uint64_t *words = context_alloc(scan->cx, (size_t)(copied_count * stride) * sizeof *words),
             *next = words;
    while (copied_count && log_scan_next(scan))
        for (int64_t i = 0; i < scan->count; i += stride)
            if (is_copied[get_bucket(buckets, scan->words[i])])
                for (int j = 0; j < stride; j++)
                    *next++ = scan->words[i + j];
    select_in_memory(words, next - words, stride, pending.items, pending.count);
    context_rewind(scan->cx, mark);
}

static void find_statistics(const Accumulation *self, const void *log, int64_t,
                            OrderStatistic *statistics, int count) {
    Context *cx = self->cx;
    ContextMark mark = context_mark(cx);
    OrderStatistic **sorted = NEW_ARRAY(cx, OrderStatistic *, count);
    for (int i = 0; i < count; i++)
        sorted[i] = &statistics[i];
    qsort((void *)sorted, (size_t)count, sizeof *sorted, compare_statistics);
    int stride = has_frequency(self->call) ? 2 : 1;
    int64_t word_count = word_log_count(log);
    if (word_count <= HISTOGRAM_THRESHOLD)
        select_in_memory(word_log_flatten(cx, log), word_count, stride, sorted, count);
    else
        select_with_histogram((LogScan[]){log_scan_open(cx, log)}, stride, 0, UINT64_MAX, sorted,
                              count);
    context_rewind(cx, mark);
}

/* Finishing */

static int64_t count_samples(const Accumulation *self, const WordLog *log) {
    if (!has_frequency(self->call))
        return word_log_count(log);
    int64_t total = 0;
    for (LogScan scan = log_scan_open(self->cx, log); log_scan_next(&scan);)
        for (int64_t i = 1; i < scan.count; i += 2)
            total = add_frequency(self, total, (int64_t)scan.words[i]);
    return total;
}

/* A rank from 0, which may lie between two samples. */
static double compute_rank(const Expr *call, double percentage, int64_t sample_count) {
    return call->function->variant == DISCRETE
               ? fmax(ceil((double)sample_count * percentage) - 1, 0)
               : (double)(sample_count - 1) * percentage;
}

/* The call's option says whether ranks count from the greatest sample. */
static int64_t rank_to_index(const Expr *call, double rank, int64_t sample_count) {
    int64_t index = rank < (double)(sample_count - 1) ? (int64_t)rank : sample_count - 1;
    return call->option ? sample_count - 1 - index : index;
}

static Value compute_percentiles(const Accumulation *self, const void *state, int64_t sample_count,
                                 typeof(find_statistics) *find_keys) {
    const Expr *call = self->call;
    Percentages percentages = percentages_get(self);
    if (sample_count == 0 || percentages.count == 0)
        return value_null();

    OrderStatistic(*neighbors)[2] =
        context_zeroed(self->cx, (size_t)percentages.count, sizeof *neighbors);
    for (int i = 0; i < percentages.count; i++) {
        double rank = compute_rank(call, percentages.items[i].real, sample_count);
        neighbors[i][0].index = rank_to_index(call, floor(rank), sample_count);
        neighbors[i][1].index = rank_to_index(call, ceil(rank), sample_count);
    }
    find_keys(self, state, sample_count, (OrderStatistic *)neighbors, 2 * percentages.count);

    double *samples = NEW_ARRAY(self->cx, double, percentages.count);
    for (int i = 0; i < percentages.count; i++) {
        double rank = compute_rank(call, percentages.items[i].real, sample_count);
        double low = sample_decode(neighbors[i][0].key), high = sample_decode(neighbors[i][1].key);
        samples[i] = low == high ? low : (ceil(rank) - rank) * low + (rank - floor(rank)) * high;
    }
    return percentages_build_result(self, samples, percentages.count);
}

static Value finish_percentile(const Accumulation *self, const void *state, int64_t) {
    return compute_percentiles(self, state, count_samples(self, state), find_statistics);
}

/* Sliding frames */

static void add_to_tree(const Accumulation *self, void *tree, const Value *args) {
    add_frequency(self, count_tree_get_total(tree), get_frequency(self, args));
    count_tree_add(self->cx, tree, sample_encode(self->call->args[0]->type, args[0]), nullptr,
                   args[0], get_frequency(self, args));
}

static void remove_from_tree(const Accumulation *self, void *tree, const Value *args) {
    count_tree_add(self->cx, tree, sample_encode(self->call->args[0]->type, args[0]), nullptr,
                   args[0], -get_frequency(self, args));
}

static void find_in_tree(const Accumulation *, const void *tree, int64_t,
                         OrderStatistic *statistics, int count) {
    for (int i = 0; i < count; i++)
        statistics[i].key = count_tree_select(tree, statistics[i].index);
}

static Value finish_tree(const Accumulation *self, const void *tree, int64_t) {
    return compute_percentiles(self, tree, count_tree_get_total(tree), find_in_tree);
}

static const Aggregate sliding_percentile = {.words = sizeof(CountTree) / 8,
                                             .update = add_to_tree,
                                             .finish = finish_tree,
                                             .remove = remove_from_tree};
static const Aggregate percentile = {WORD_LOG_STATE, .update = update_percentile,
                                     .finish = finish_percentile, .sliding = &sliding_percentile};

/* Binding */

static Expr *bind_percentile(Binder *binder, Expr *call) {
    const ws_type *type = bind_sample(binder, call, false);
    bind_percentages(binder, call,
                     type_is_numeric(type) ? TYPE(DOUBLE) : &simple_types[type->kind]);
    if (has_frequency(call) && !type_is_integral(call->args[2]->type))
        bind_require_type(binder, call, 2, TYPE(BIGINT));
    return call;
}

static Expr *bind_ordered_percentile(Binder *binder, Expr *call) {
    call->option = bind_single_ordering(binder, call, 1);
    Expr *percentage = call->args[0];
    call->args[0] = call->args[1];
    call->args[1] = percentage;
    call->arg_count = 2;
    return bind_percentile(binder, call);
}

#define WITHIN_GROUP "any... -> ?", .bind = bind_ordered_percentile, .aggregate = &percentile

const Function percentile_functions[] = {
    {"percentile", "any, any, any? -> ?", .bind = bind_percentile, .aggregate = &percentile,
     .summary = "The exact percentile of numbers or intervals at a percentage from 0 to 1, or at "
                "each of an array of them; a third argument is each value's frequency.",
     .example = "SELECT percentile(id, array(0.25, 0.9)) FROM range(11)"},
    {"median", "any -> ?", .expansion = "percentile(:1, 0.5D)",
     .summary = "The middle value, or the mean of the two middle values.",
     .example = "SELECT median(id * id) FROM range(4)"},
    {"percentile_cont", "any -> ?", .bind = bind_missing_ordering,
     .summary = "With WITHIN GROUP (ORDER BY value), the percentile of the values in that order, "
                "interpolated between the two nearest.",
     .example = "SELECT percentile_cont(0.25) WITHIN GROUP (ORDER BY id) FROM range(4)"},
    {"percentile_cont within group", WITHIN_GROUP, .variant = CONTINUOUS},
    {"percentile_disc", "any -> ?", .bind = bind_missing_ordering,
     .summary = "With WITHIN GROUP (ORDER BY value), the first value in that order at which the "
                "percentage of rows is reached.",
     .example = "SELECT percentile_disc(0.25) WITHIN GROUP (ORDER BY id DESC) FROM range(4)"},
    {"percentile_disc within group", WITHIN_GROUP, .variant = DISCRETE},
    {},
};
