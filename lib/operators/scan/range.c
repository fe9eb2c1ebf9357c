/* range(): a morsel is a run of row numbers within one of Spark's partitions. */
#include "base/thread.h"
#include "exec/worker.h"
#include "operators/scan/scan.h"

typedef struct RangeDispatcher {
    MorselDispatcher base;
    const Plan *plan;
    pthread_mutex_t lock;
    uint64_t next_row, end_row;
    int64_t next_index;
} RangeDispatcher;

static uint64_t get_end_within(uint64_t begin, uint64_t row_count, uint64_t limit) {
    return limit - begin > row_count ? begin + row_count : limit;
}

/* A sequential program takes a partition from its start, even if the slice begins later. */
static void cut_morsel(RangeDispatcher *range, uint64_t max_rows, bool is_sequential,
                       Morsel *morsel) {
    uint64_t count = range->plan->range.count, begin = range->next_row;
    int64_t partition_count = range->plan->range.partitions;
    int32_t partition = (int32_t)((((UInt128)begin + 1) * (uint64_t)partition_count - 1) / count);
    uint64_t start = get_partition_start(count, partition, partition_count);
    uint64_t limit = get_end_within(begin, range->end_row - begin,
                                    get_partition_start(count, partition + 1, partition_count));
    morsel->partition = partition;
    morsel->first_kept = begin;
    morsel->begin = is_sequential ? start : begin;
    morsel->rows_before = morsel->begin - start;
    morsel->end = range->next_row = is_sequential ? limit : get_end_within(begin, max_rows, limit);
}

static bool claim_rows(MorselDispatcher *self, Worker *worker, uint64_t max_rows) {
    RangeDispatcher *range = (RangeDispatcher *)self;
    pthread_mutex_lock(&range->lock);
    worker->morsel = (Morsel){.index = range->next_index++, .layout = self->layout};
    bool has_rows = range->next_row < range->end_row;
    if (has_rows)
        cut_morsel(range, max_rows, worker->run->is_sequential, &worker->morsel);
    pthread_mutex_unlock(&range->lock);
    return has_rows;
}

static int64_t saturate_count(uint64_t count) {
    return count > INT64_MAX ? INT64_MAX : (int64_t)count;
}

static MorselDispatcher *open_range(const Source *source, PipelineRun *run) {
    const Execution *execution = run->execution;
    bool is_sliced = execution->sliced_range == source->plan;
    RangeDispatcher *range = NEW(run->cx, RangeDispatcher);
    *range =
        (RangeDispatcher){{claim_rows, source->layout, .keeps_partitions_whole = true},
                          source->plan,
                          .next_row = is_sliced ? execution->slice_begin : 0,
                          .end_row = is_sliced ? execution->slice_end : source->plan->range.count};
    range->base.row_count = saturate_count(range->end_row - range->next_row);
    spinning_lock_init(&range->lock);
    return &range->base;
}

const Source *range_source_create(Context *cx, const Plan *plan) {
    SourceLayout *layout = source_layout_create(cx, plan, WS_COLUMNS);
    layout->max_row_count = saturate_count(plan->range.count);
    Source source = {plan, open_range, layout, true, .partition_count = plan->range.partitions};
    return context_copy(cx, &source, sizeof source);
}
