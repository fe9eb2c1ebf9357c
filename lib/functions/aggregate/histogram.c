/* histogram_numeric: the streaming histogram of Ben-Haim and Tom-Tov (JMLR 2010). Each sample adds
 * a bin, and the two closest bins are then merged if there are too many.
 *
 * The bins depend on the order of the samples, so those are kept, and `finish` takes them in row
 * order. That gives Spark's result for one partition, on any number of threads. */
#include "functions/aggregate/aggregate.h"
#include "functions/aggregate/java_random.h"
#include "functions/aggregate/samples.h"
#include "row/nested.h"

typedef struct Bin {
    double center, height;
} Bin;

/* Starts zeroed. */
typedef struct Histogram {
    Bin *bins; /* in ascending order */
    int64_t count, capacity;
    uint64_t random_state; /* of a java.util.Random, which breaks ties */
} Histogram;

enum { SPARK_HISTOGRAM_SEED = 31183, MIN_CAPACITY = 16 };

static void merge_closest_bins(Histogram *histogram) {
    Bin *bins = histogram->bins, *closest = bins, *last = bins + histogram->count - 1;
    double min_distance = bins[1].center - bins[0].center;
    int tie_count = 1;
    for (Bin *bin = bins + 1; bin < last; bin++) {
        double distance = bin[1].center - bin[0].center;
        if (distance < min_distance) {
            min_distance = distance;
            closest = bin;
            tie_count = 1;
        } else if (distance == min_distance &&
                   java_random_next_double(&histogram->random_state) <= 1.0 / ++tie_count) {
            closest = bin;
        }
    }
    Bin a = closest[0], b = closest[1];
    double height = a.height + b.height;
    *closest = (Bin){a.center * (a.height / height) + b.center / height * b.height, height};
    memmove(closest + 1, closest + 2, (size_t)(last - closest - 1) * sizeof *bins);
    histogram->count--;
}

static void add_sample(Histogram *histogram, double sample) {
    Bin *bins = histogram->bins;
    int64_t index = 0;
    for (int64_t low = 0, high = histogram->count; low < high;) {
        index = (low + high) / 2;
        if (bins[index].center > sample)
            high = index;
        else if (bins[index].center < sample)
            low = ++index;
        else
            break;
    }
    if (index < histogram->count && bins[index].center == sample) {
        bins[index].height++;
        return;
    }
    memmove(bins + index + 1, bins + index, (size_t)(histogram->count++ - index) * sizeof *bins);
    bins[index] = (Bin){sample, 1};
}

static void update_histogram(const Accumulation *self, Histogram *histogram, uint64_t key) {
    if (histogram->capacity == 0)
        histogram->random_state = java_random_seed(SPARK_HISTOGRAM_SEED);
    if (histogram->count == histogram->capacity) {
        const Bin *old_bins = histogram->bins;
        histogram->capacity = max64(2 * histogram->capacity, MIN_CAPACITY);
        histogram->bins = NEW_ARRAY(self->cx, Bin, histogram->capacity);
        if (old_bins)
            memcpy(histogram->bins, old_bins, (size_t)histogram->count * sizeof(Bin));
    }
    add_sample(histogram, sample_decode(key));
    if (histogram->count > self->call->args[1]->literal.integer)
        merge_closest_bins(histogram);
}

static Value build_bins(const Accumulation *self, const void *state, int64_t) {
    const Histogram *histogram = state;
    if (histogram->count == 0)
        return value_null();
    const ws_type *bin_type = type_child(self->call->type, 0);
    Value *bins = NEW_ARRAY(self->cx, Value, histogram->count);
    for (int64_t i = 0; i < histogram->count; i++) {
        Value fields[] = {sample_to_value(type_child(bin_type, 0), histogram->bins[i].center),
                          value_real(histogram->bins[i].height)};
        bins[i] = value_bytes(struct_build(self->cx, bin_type, fields));
    }
    return value_bytes(array_build(self->cx, bin_type, bins, histogram->count));
}

static Value finish_histogram(const Accumulation *self, const void *log, int64_t row_count) {
    Histogram histogram = {};
    for (LogScan scan = samples_scan(self, log); log_scan_next(&scan);)
        for (int64_t i = 0; i < scan.count; i++)
            update_histogram(self, &histogram, scan.words[i]);
    return build_bins(self, &histogram, row_count);
}

static void update_running(const Accumulation *self, void *histogram, const Value *args) {
    update_histogram(self, histogram, sample_encode(self->call->args[0]->type, args[0]));
}

static const Aggregate running_histogram = {
    .words = sizeof(Histogram) / 8, .update = update_running, .finish = build_bins};
static const Aggregate streaming_histogram = {WORD_LOG_STATE, .update = samples_append_in_order,
                                              .finish = finish_histogram,
                                              .running = &running_histogram};

static Expr *bind_histogram(Binder *binder, Expr *call) {
    Context *cx = bind_context(binder);
    ws_field fields[] = {{"x", bind_sample(binder, call, true)}, {"y", TYPE(DOUBLE)}};
    bind_require_count(binder, call, 1, 2);
    call->type = type_array(cx, type_struct(cx, fields, COUNT_OF(fields)));
    return call;
}

const Function histogram_functions[] = {
    {"histogram_numeric", "any, const int -> ?", .bind = bind_histogram,
     .aggregate = &streaming_histogram,
     .summary = "The centers and heights of at most this many bins of varying width.",
     .example = "SELECT histogram_numeric(id * id, 2) FROM range(5)"},
    {},
};
