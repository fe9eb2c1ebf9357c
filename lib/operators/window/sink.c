/* Sorts a window's input, in memory or on disk, and cuts it into tasks. */
#include "operators/window/sink.h"

#include "operators/sort/external_sort.h"
#include "operators/window/window.h"
#include "plan/function.h"

enum { MAX_LOCAL_FRAME_OFFSET = WINDOW_MORSEL_SIZE, BLOCKS_PER_TASK = 8 };

typedef struct WindowSink {
    SortSink base;
    bool splits_partitions;
} WindowSink;

static bool is_local_bound(FrameBound bound) {
    return bound.kind != BOUND_UNBOUNDED && bound.row_offset >= -MAX_LOCAL_FRAME_OFFSET &&
           bound.row_offset <= MAX_LOCAL_FRAME_OFFSET;
}

/* Whether a part of a partition can be computed in time proportional to that part. */
static bool is_local_call(const WindowCall *call) {
    const Expr *expr = call->call;
    if (expr->function->window >= WINDOW_LAG)
        return !expr->args[expr->arg_count - 1]->literal.integer &&
               (expr->function->window != WINDOW_NTH_VALUE || !call->is_range);
    return expr->function->window || (!call->is_range && !expr->is_distinct &&
                                      is_local_bound(call->start) && is_local_bound(call->end));
}

/* Cuts a long partition between peer groups. `first` is where its first task starts, and the
 * partition is that of row `cut`. */
static void split_partition(Context *cx, SortedWindow *window, int64_t first, int64_t cut,
                            int64_t end) {
    const Boundary *boundaries = window->sorted->boundaries;
    int64_t start = cut;
    while (boundaries[start] != BOUNDARY_PARTITION)
        start--;
    WindowMorsel task = {first};
    for (int64_t i = start + 1, group_count = 0; i <= end; i++) {
        group_count += boundaries[i] != BOUNDARY_NONE;
        if (i < end && (i - task.first < WINDOW_MORSEL_SIZE || !boundaries[i]))
            continue;
        task.end = i;
        LIST_ADD(cx, &window->tasks, task);
        task = (WindowMorsel){i, .partition_start = start, .peer_groups_before = group_count};
    }
}

static void sort_in_memory(SortedWindow *window, const StoredRows *rows) {
    const WindowSink *sink = (const WindowSink *)rows->sink;
    window->sorted = sort_rows(rows, &sink->base.order, true);
    WindowRows sorted = {*window->sorted};
    for (int64_t first = 0, end; first < rows->count; first = end) {
        int64_t cut = min64(first + WINDOW_MORSEL_SIZE, rows->count);
        end = window_rows_find_next_boundary(&sorted, BOUNDARY_PARTITION, cut);
        if (sink->splits_partitions && end - cut > WINDOW_MORSEL_SIZE)
            split_partition(rows->cx, window, first, cut, end);
        else
            LIST_ADD(rows->cx, &window->tasks, (WindowMorsel){first, end});
    }
}

static void sort_on_disk(SortedWindow *window, StoredRows *rows) {
    sort_spilled_rows(rows, &((const SortSink *)rows->sink)->order, true);
    BlockIndex blocks = window->blocks = block_index_create(rows->cx, &rows->spilled);
    for (int64_t i = 0; i < blocks.count; i += BLOCKS_PER_TASK)
        LIST_ADD(rows->cx, &window->tasks,
                 (WindowMorsel){blocks.starts[i],
                                blocks.starts[min64(i + BLOCKS_PER_TASK, blocks.count)]});
}

static void *sort_window(StoredRows *rows) {
    SortedWindow *window = NEW(rows->cx, SortedWindow);
    if (rows->is_spilled)
        sort_on_disk(window, rows);
    else
        sort_in_memory(window, rows);
    return window;
}

/* Whether the first `rank_limit` rows of the whole input are all that the calls read. */
static bool is_top_n(const Window *window) {
    return window->rank_limit && window->rank_limit <= INT32_MAX && !window->partition_keys.count &&
           window->order.count && window->calls.count == 1 &&
           window->calls.items->call->function->window == WINDOW_ROW_NUMBER;
}

SortSink *window_create_sink(Context *cx, const Plan *plan) {
    const Window *window = &plan->window;
    WindowSink *sink = NEW(cx, WindowSink);
    SortSink *sort = &sink->base;
    sort_sink_init(sort, cx, plan_get_input(plan), is_top_n(window) ? window->rank_limit : -1);
    sort->rows.finish = sort_window;
    sort->order.partition_key_count = window->partition_keys.count;
    for (int i = 0; i < window->partition_keys.count; i++)
        sort_sink_add_key(sort, cx,
                          (SortKey){window->partition_keys.items[i], .nulls_first = true});
    for (int i = 0; i < window->order.count; i++)
        sort_sink_add_key(sort, cx, window->order.items[i]);
    sink->splits_partitions = true;
    for (int i = 0; i < window->calls.count; i++)
        sink->splits_partitions &= is_local_call(&window->calls.items[i]);
    return sort;
}
