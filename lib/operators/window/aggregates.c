/* Aggregates over frames.
 *
 * Counts, and exact sums that fit a word, are differences of prefix sums. Any other aggregate has a
 * state that takes rows as the frame's end advances. When the frame's start passes that state's
 * first row, the frame is aggregated again from its end backward, keeping the state of each suffix;
 * the next frames are then one suffix merged with the rows that came since (the two-stacks
 * algorithm), so that each row is added twice in all. Only one block of suffixes is kept at a time,
 * with a checkpoint for each block to come. A frame that is narrow, or whose states cannot be
 * copied, is aggregated from its start instead, in Spark's order. Once that has repeated enough
 * work, an aggregate that has a state from which rows can be removed switches to it. */
#include "exec/budget.h"
#include "functions/aggregate/aggregate.h"
#include "operators/window/evaluate.h"
#include "row/nested.h"
#include "value/compare.h"

#include <stdlib.h>

/* The widest frames that are aggregated from their start. Merging changes how doubles round. */
enum { EXACT_WIDTH_THRESHOLD = 4, MOMENT_WIDTH_THRESHOLD = 64, REAL_SUM_WIDTH_THRESHOLD = 1024 };
enum { SUFFIX_BLOCK_SIZE = 4096 };

/* Whether the row passes the filter and the function's null rule. Fills in `args`. */
static inline bool load_arguments(const Evaluation *evaluation, const CallPlan *plan, int64_t index,
                                  Value *args) {
    const Expr *call = plan->call->call;
    const uint64_t *row = evaluation_get_row(evaluation, index);
    bool has_null = false;
    for (int i = 0; i < call->arg_count; i++) {
        args[i] = operand_get_value(evaluation, &plan->args[i], row);
        has_null |= args[i].is_null;
    }
    return (!has_null || call->function->nulls == NULLS_PASSED) &&
           (!call->filter || operand_get_value(evaluation, &plan->filter, row).integer);
}

/* Prefix sums */

static bool has_one_word_sums(const Evaluation *evaluation, const CallPlan *plan) {
    const Expr *call = plan->call->call;
    if (call->function->aggregate == &count_aggregate)
        return true;
    if (call->function->aggregate->fold != FOLD_SUM || call->filter || plan->args->field_index < 0)
        return false;
    ColumnProperties values = evaluation->input->properties[plan->args->field_index];
    int64_t limit = INT64_MAX / evaluation->input->count;
    return values.has_bounds && values.min >= -limit && values.max <= limit;
}

/* `word_index` is that of the summed field, or -1 for a count. */
ALWAYS_INLINE void advance_sum(const Evaluation *evaluation, const CallPlan *plan, int word_index,
                               Value *args, RowCursor *cursor, int64_t end) {
    for (; cursor->index < end; cursor->index++) {
        evaluation_poll(evaluation, cursor->index);
        if (word_index < 0) {
            cursor->count += load_arguments(evaluation, plan, cursor->index, args);
            continue;
        }
        const uint64_t *row = evaluation_get_row(evaluation, cursor->index);
        cursor->total += row[word_index];
        cursor->count += !word_row_is_null(row, plan->args->field_index);
    }
}

static void evaluate_sums(const Evaluation *evaluation, const CallPlan *plan, Frames frames) {
    const Expr *call = plan->call->call;
    const Aggregate *aggregate = call->function->aggregate;
    int word_index =
        aggregate == &count_aggregate
            ? -1
            : evaluation->input->layout->fields.items[plan->args->field_index].word_index;
    Value *args = NEW_ARRAY(evaluation->cx, Value, call->arg_count);
    Accumulation accumulation = {evaluation->cx, call, .words = 1};
    /* A decimal sum has ten digits more than its argument. */
    bool is_total_result = !aggregate->is_average && call->type->kind != WS_YEAR_MONTH &&
                           evaluation->input->count <= UINT32_MAX;
    ResultWriter writer = result_writer_create(evaluation, plan);
    RowCursor start = evaluation->state->cursors[0], end = evaluation->state->cursors[1];
    for (int64_t i = 0, row_count = evaluation_count_rows(evaluation); i < row_count; i++) {
        if (frames.starts[i] >= end.index || frames.starts[i] < start.index)
            start = end = (RowCursor){frames.starts[i]};
        advance_sum(evaluation, plan, word_index, args, &start, frames.starts[i]);
        advance_sum(evaluation, plan, word_index, args, &end, frames.ends[i]);
        int64_t count = end.count - start.count;
        int64_t total = word_index < 0 ? count : (int64_t)(end.total - start.total);
        if (!count && aggregate->counts_rows)
            result_write(writer, i, value_null());
        else if (is_total_result)
            result_write(writer, i, value_integer(total));
        else
            result_write(writer, i, aggregate->finish(&accumulation, &(int64_t){total}, count));
    }
    evaluation->state->cursors[0] = start;
    evaluation->state->cursors[1] = end;
}

/* States. Each is the aggregate's words, and then the number of its rows. */

struct SlidingState {
    const Evaluation *evaluation;
    const CallPlan *plan;
    const Aggregate *aggregate;
    Accumulation accumulation;
    size_t state_size;
    int64_t width_threshold;
    Value *args;
    /* For DISTINCT: by row from `task_first` on, the last earlier one with its value. */
    const int64_t *previous_equal;
    int64_t task_first;

    /* Blocks of rows count backward from `middle`. */
    uint64_t *checkpoints; /* by block: the state of the rows after it, up to `middle` */
    uint64_t *suffixes;    /* likewise from each row of one block on, from the last row */
    int64_t suffix_block;
    uint64_t *tail; /* the state of the rows from `middle` up to `end` */
    uint64_t *merged;
    int64_t middle, end;

    /* For Aggregate.sliding, whose state has the rows of the last frame while it is not NULL */
    uint64_t *removable;
    int64_t removed_count, repeated_count;

    int64_t start; /* of the last frame */
    Value value;   /* its result */
};

typedef struct IndexedValue {
    Value value;
    int64_t index;
} IndexedValue;

static int compare_indexed_values(const void *left, const void *right, void *type) {
    const IndexedValue *a = left, *b = right;
    int sign = value_compare(type, a->value, b->value);
    return sign ? sign : (a->index > b->index) - (a->index < b->index);
}

static const int64_t *find_previous_equal(SlidingState *self) {
    const Evaluation *evaluation = self->evaluation;
    const ws_type *type = self->accumulation.call->args[0]->type;
    int64_t first = self->task_first, count = 0;
    IndexedValue *values = NEW_ARRAY(evaluation->cx, IndexedValue, evaluation->task_end - first);
    int64_t *previous = NEW_ARRAY(evaluation->task_cx, int64_t, evaluation->task_end - first);
    for (int64_t i = first; i < evaluation->task_end; i++)
        if (load_arguments(evaluation, self->plan, i, self->args))
            values[count++] = (IndexedValue){value_copy(evaluation->cx, type, self->args[0]), i};
    qsort_r(values, (size_t)count, sizeof *values, compare_indexed_values, (void *)type);
    for (int64_t i = 0; i < count; i++)
        previous[values[i].index - first] =
            i && !value_compare(type, values[i - 1].value, values[i].value) ? values[i - 1].index
                                                                            : -1;
    return previous;
}

static inline void add_row(SlidingState *self, uint64_t *state, int64_t index) {
    const Evaluation *evaluation = self->evaluation;
    evaluation_poll(evaluation, index);
    if (!load_arguments(evaluation, self->plan, index, self->args) ||
        (self->previous_equal && self->previous_equal[index - self->task_first] >= self->middle))
        return;
    /* The morsel number tells `merge` which of two states has the earlier rows. */
    if (self->width_threshold < INT64_MAX)
        self->accumulation.morsel = index;
    self->aggregate->update(&self->accumulation, state, self->args);
    state[self->accumulation.words]++;
}

static void merge_state(const SlidingState *self, uint64_t *state, uint64_t *later) {
    self->aggregate->merge(&self->accumulation, state, later);
    state[self->accumulation.words] += later[self->accumulation.words];
}

/* Adding the zero word of a NULL changes no sum. */
static void add_real_rows(SlidingState *self, int64_t end) {
    const Evaluation *evaluation = self->evaluation;
    int field_index = self->plan->args->field_index;
    int word_index = evaluation->input->layout->fields.items[field_index].word_index;
    Value sum = {.words = {self->tail[0]}};
    uint64_t count = self->tail[1];
    for (int64_t i = self->end; i < end; i++) {
        evaluation_poll(evaluation, i);
        const uint64_t *row = evaluation_get_row(evaluation, i);
        sum.real += (Value){.words = {row[word_index]}}.real;
        count += !word_row_is_null(row, field_index);
    }
    self->tail[0] = sum.words[0];
    self->tail[1] = count;
}

static void extend_tail(SlidingState *self, int64_t end) {
    if (self->aggregate->fold == FOLD_REAL_SUM && self->plan->args->field_index >= 0 &&
        !self->accumulation.call->filter)
        add_real_rows(self, end);
    else
        for (int64_t i = self->end; i < end; i++)
            add_row(self, self->tail, i);
    self->end = end;
}

static uint64_t *get_state(const SlidingState *self, uint64_t *states, int64_t index) {
    return states + index * (self->accumulation.words + 1);
}

/* Drops all states, for a frame that starts after `middle`. */
static void restart_frame(SlidingState *self, int64_t start, int64_t end) {
    bool keeps_suffixes = start < self->end && end - start > self->width_threshold;
    context_reset(self->accumulation.cx);
    memset(self->tail, 0, self->state_size);
    self->middle = self->end = keeps_suffixes ? end : start;
    if (!keeps_suffixes)
        return;
    int64_t block_count = (end - start + SUFFIX_BLOCK_SIZE - 1) / SUFFIX_BLOCK_SIZE;
    self->suffix_block = -1;
    self->checkpoints =
        context_zeroed(self->accumulation.cx, (size_t)block_count, self->state_size);
    for (int64_t block = 1; block < block_count; block++) {
        uint64_t *checkpoint = get_state(self, self->checkpoints, block);
        for (int64_t i = 0; i < SUFFIX_BLOCK_SIZE; i++)
            add_row(self, checkpoint, end - block * SUFFIX_BLOCK_SIZE + i);
        merge_state(self, checkpoint, get_state(self, self->checkpoints, block - 1));
    }
}

/* For the rows of the block from `start` on. */
static void compute_suffixes(SlidingState *self, int64_t block, int64_t start) {
    Context *state_cx = self->accumulation.cx;
    context_reset(self->accumulation.cx = self->evaluation->state->suffix_cx);
    int64_t end = self->middle - block * SUFFIX_BLOCK_SIZE;
    self->suffixes = context_zeroed(self->accumulation.cx, (size_t)(end - start), self->state_size);
    uint64_t *later = block ? get_state(self, self->checkpoints, block) : nullptr;
    for (int64_t i = 0; i < end - start; i++) {
        uint64_t *suffix = get_state(self, self->suffixes, i);
        add_row(self, suffix, end - 1 - i);
        if (later)
            merge_state(self, suffix, later);
        later = suffix;
    }
    self->suffix_block = block;
    self->accumulation.cx = state_cx;
}

/* The state of the rows from `start` up to `middle`. */
static uint64_t *get_suffix(SlidingState *self, int64_t start) {
    int64_t distance = self->middle - 1 - start;
    if (distance / SUFFIX_BLOCK_SIZE != self->suffix_block)
        compute_suffixes(self, distance / SUFFIX_BLOCK_SIZE, start);
    return get_state(self, self->suffixes, distance % SUFFIX_BLOCK_SIZE);
}

/* The result is valid until a state changes. */
static Value finish_state(const SlidingState *self, const uint64_t *state) {
    Accumulation accumulation = self->accumulation;
    int64_t row_count = (int64_t)state[accumulation.words];
    if (!row_count && self->aggregate->counts_rows)
        return value_null();
    accumulation.cx = self->evaluation->state->value_cx;
    return self->aggregate->finish(&accumulation, state, row_count);
}

/* The state is rebuilt periodically, since removing rows frees no memory. */
static Value slide_frame(SlidingState *self, int64_t start, int64_t end) {
    const Aggregate *sliding = self->aggregate->sliding;
    Accumulation accumulation = self->accumulation;
    self->removed_count += start - self->start;
    if (!self->removable || self->removed_count > 2 * (end - start)) {
        context_reset(accumulation.cx);
        self->removable = NEW_ARRAY(accumulation.cx, uint64_t, sliding->words);
        self->start = self->end = start;
        self->middle = -1;
        self->removed_count = 0;
    }
    for (; self->start < start; self->start++)
        if (load_arguments(self->evaluation, self->plan, self->start, self->args))
            sliding->remove(&accumulation, self->removable, self->args);
    for (; self->end < end; self->end++) {
        evaluation_poll(self->evaluation, self->end);
        if (load_arguments(self->evaluation, self->plan, self->end, self->args))
            sliding->update(&accumulation, self->removable, self->args);
    }
    accumulation.cx = self->evaluation->state->value_cx;
    return sliding->finish(&accumulation, self->removable, -1);
}

static bool should_slide(SlidingState *self, int64_t start, int64_t end) {
    enum { MIN_WIDTH = 32, MIN_REPETITIONS = 16 };
    const Aggregate *sliding = self->aggregate->sliding;
    if (!sliding || self->previous_equal ||
        (sliding->max_frame_width && end - start > sliding->max_frame_width))
        return false;
    int64_t overlap = self->end - start;
    self->repeated_count = overlap > 0 ? self->repeated_count + overlap : 0;
    return end - start >= MIN_WIDTH && self->repeated_count >= MIN_REPETITIONS * (end - start);
}

static Value aggregate_frame(SlidingState *self, int64_t start, int64_t end) {
    Context *value_cx = self->evaluation->state->value_cx;
    if (!self->aggregate->step) {
        context_reset(value_cx);
        context_check_cancelled(value_cx);
    }
    if (should_slide(self, start, end))
        return slide_frame(self, start, end);
    self->removable = nullptr;
    self->start = start;
    if (start > self->middle)
        restart_frame(self, start, end);
    extend_tail(self, end);
    if (start == self->middle)
        return finish_state(self, self->tail);
    uint64_t *suffix = get_suffix(self, start);
    Context *state_cx = self->accumulation.cx;
    self->accumulation.cx = value_cx;
    merge_state(self, memset(self->merged, 0, self->state_size), suffix);
    merge_state(self, self->merged, self->tail);
    self->accumulation.cx = state_cx;
    return finish_state(self, self->merged);
}

static int64_t get_width_threshold(const Aggregate *aggregate) {
    if (aggregate->fold == FOLD_REAL_SUM)
        return REAL_SUM_WIDTH_THRESHOLD;
    if (aggregate->fold || aggregate->has_copyable_state)
        return EXACT_WIDTH_THRESHOLD;
    return aggregate->step ? MOMENT_WIDTH_THRESHOLD : INT64_MAX;
}

static SlidingState *create_sliding_state(const Evaluation *evaluation, const CallPlan *plan) {
    CallState *state = evaluation->state;
    if (!state->state_cx) {
        state->state_cx = budget_create_context(evaluation->execution, evaluation->worker_cx);
        state->suffix_cx = budget_create_context(evaluation->execution, evaluation->worker_cx);
        state->value_cx = budget_create_context(evaluation->execution, evaluation->worker_cx);
    }
    Context *cx = evaluation->task_cx;
    const Expr *call = plan->call->call;
    const Aggregate *aggregate = call->function->aggregate;
    if (aggregate->running && plan->call->start.kind == BOUND_UNBOUNDED && !call->is_distinct)
        aggregate = aggregate->running;
    int word_count = aggregate_get_word_count(aggregate, call);
    SlidingState *self = NEW(cx, SlidingState);
    *self = (SlidingState){evaluation,
                           plan,
                           aggregate,
                           {state->state_cx, call, word_count},
                           .state_size = (size_t)(word_count + 1) * sizeof(uint64_t),
                           .width_threshold = get_width_threshold(aggregate),
                           .args = NEW_ARRAY(cx, Value, call->arg_count),
                           .task_first = evaluation->morsel.first,
                           .tail = NEW_ARRAY(cx, uint64_t, word_count + 1),
                           .merged = NEW_ARRAY(cx, uint64_t, word_count + 1),
                           .middle = -1,
                           .start = -1};
    if (call->is_distinct)
        self->previous_equal = find_previous_equal(self);
    return self;
}

static void evaluate_states(const Evaluation *evaluation, const CallPlan *plan, Frames frames) {
    if (!evaluation->state->sliding)
        evaluation->state->sliding = create_sliding_state(evaluation, plan);
    SlidingState *self = evaluation->state->sliding;
    const ws_type *type = plan->call->call->type;
    ResultWriter writer = result_writer_create(evaluation, plan);
    Value value = {};
    for (int64_t i = 0, count = evaluation_count_rows(evaluation); i < count; i++) {
        bool is_new_frame = frames.starts[i] != self->start || frames.ends[i] != self->end;
        if (is_new_frame)
            self->value = aggregate_frame(self, frames.starts[i], frames.ends[i]);
        if (is_new_frame || !i)
            value =
                type_is_bytes(type) ? value_copy(evaluation->cx, type, self->value) : self->value;
        result_write(writer, i, value);
    }
}

void window_evaluate_aggregate(Evaluation *evaluation, const CallPlan *plan) {
    Frames frames = window_compute_frames(evaluation, plan);
    if (has_one_word_sums(evaluation, plan))
        evaluate_sums(evaluation, plan, frames);
    else
        evaluate_states(evaluation, plan, frames);
}
