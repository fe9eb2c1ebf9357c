/* Creates frames and runs their passes, and has the functions that generated code calls back. */
#include "ir/builder/frame.h"

#include "base/memory.h"
#include "base/thread.h"
#include "ir/stage/segment.h"
#include "vector/vector.h"

static void destroy_frame(void *state) {
    Frame *frame = state;
    for (int i = 0; frame->calls && i < frame->program->kernels.count; i++)
        call_release(&frame->calls[i]);
    for (int i = 0; frame->segments && i < frame->program->segments.count; i++) {
        context_destroy(&frame->segments[i].buffered_bytes);
        memory_release(&frame->scratch.allocator, frame->segments[i].handler_state);
    }
    context_destroy(&frame->scratch);
}

static void create_calls(Context *cx, Frame *frame) {
    const Program *program = frame->program;
    frame->call_args = NEW_ARRAY(cx, Value *, program->kernels.count);
    frame->calls = NEW_ARRAY(cx, Call, program->kernels.count);
    for (int i = 0; i < program->kernels.count; i++) {
        const KernelSite *site = &program->kernels.items[i];
        frame->call_args[i] =
            context_copy(cx, site->args, (size_t)site->expr->arg_count * sizeof(Value));
        frame->calls[i] = (Call){.cx = &frame->scratch,
                                 .expr = site->expr,
                                 .settings = program->settings,
                                 .stream = frame->state + site->stream_offset,
                                 .constant_args = site->constant_args};
    }
}

static void create_segments(Context *cx, Frame *frame) {
    const Program *program = frame->program;
    frame->segments = NEW_ARRAY(cx, Segment, program->segments.count);
    for (int i = 0; i < program->segments.count; i++) {
        Segment *segment = &frame->segments[i];
        *segment = (Segment){.site = &program->segments.items[i], .level = i + 1};
        segment->origin_indexes = NEW_ARRAY(cx, const int32_t *, get_position_origin(i + 1));
        context_init(&segment->buffered_bytes, &frame->scratch.allocator);
        segment->buffered_bytes.parent = &frame->scratch;
    }
}

static uint8_t *create_temporaries(Context *cx, const Program *program) {
    enum { ALIGNMENT = 64 };
    size_t zeroed_size = (size_t)program->temporaries_size + PADDING;
    uint8_t *block = context_alloc(cx, (size_t)program->arrays_size + zeroed_size + ALIGNMENT);
    return memset(block + (-(uintptr_t)block % ALIGNMENT) + program->arrays_size, 0, zeroed_size);
}

Frame *frame_create(Context *cx, const Program *program, const ws_allocator *allocator) {
    Frame *frame = context_aligned(cx, sizeof *frame);
    frame->program = program;
    frame->timed_pass = NO_PASS;
    frame->data = program->data.items;
    frame->lanes_per_iteration = program->needs_single_rows ? 1 : MAX_WIDTH;
    context_init(&frame->scratch, allocator);
    context_defer(cx, destroy_frame, frame);
    frame->temporaries = create_temporaries(cx, program);
    frame->state = context_aligned(cx, program->state_size);
    frame->saved_state = context_aligned(cx, program->state_size);
    create_calls(cx, frame);
    create_segments(cx, frame);
    return frame;
}

void frame_seek(Frame *frame, int32_t partition, uint64_t rows, int64_t seed_offset) {
    frame->partition = partition;
    for (int i = 0; i < frame->program->streams.count; i++) {
        const StreamSite *site = &frame->program->streams.items[i];
        int64_t seed = (int64_t)((uint64_t)site->seed + (uint64_t)(seed_offset + partition));
        site->kind->start(frame->state + site->offset, seed, rows);
    }
}

bool program_has_same_streams(const Program *a, const Program *b) {
    return a->streams.count == b->streams.count && a->is_sequential == b->is_sequential &&
           (!a->streams.count || !memcmp(a->streams.items, b->streams.items,
                                         (size_t)a->streams.count * sizeof(StreamSite)));
}

void frame_save_state(Frame *frame) {
    memcpy(frame->saved_state, frame->state, (size_t)frame->program->state_size);
}

void frame_restore_state(Frame *frame) {
    memcpy(frame->state, frame->saved_state, (size_t)frame->program->state_size);
    for (int i = 0; i < frame->counted_step_count; i++)
        frame->step_row_counts[i] = 0;
}

int frame_switch_timer(Frame *frame, int pass_index) {
    int previous = frame->timed_pass;
    if (!frame->pass_nanoseconds || pass_index == previous)
        return previous;
    int64_t now = get_monotonic_nanoseconds();
    if (previous != NO_PASS)
        frame->pass_nanoseconds[previous] += now - frame->timer_start;
    frame->timed_pass = pass_index;
    frame->timer_start = now;
    return previous;
}

void frame_call_loop(Frame *frame, int pass_index, uint64_t begin, uint64_t end) {
    uint64_t width = (uint64_t)frame->program->passes.items[pass_index].width;
    uint64_t tail = end - ((end - begin) & (width - 1));
    frame_switch_timer(frame, pass_index);
    if (tail > begin)
        frame_call_pass(frame, pass_index, begin, tail);
    if (tail < end)
        frame_call_pass(frame, pass_index, tail, end);
    frame_switch_timer(frame, NO_PASS);
}

typedef struct RowSpan {
    Frame *frame;
    uint64_t begin, end;
} RowSpan;

static void run_chunk(Frame *frame, uint64_t begin, uint64_t end) {
    const Program *program = frame->program;
    frame->chunk_begin = begin;
    frame->scratch_mark = (ContextMark){};
    if (frame->scratch.blocks)
        context_reset(&frame->scratch);
    int64_t count = frame->count;
    frame_call_loop(frame, 0, begin, end);
    if (program->segments.count) {
        segment_flush(frame, 1);
        return;
    }
    for (int i = 1; i < program->passes.count; i++) {
        frame->count = count;
        frame_call_loop(frame, i, begin, end);
    }
}

static void run_span(void *state) {
    const RowSpan *span = state;
    const Program *program = span->frame->program;
    uint64_t max_count = program->needs_single_rows                          ? 1
                         : program->segments.count || program->gathers.count ? CHUNK_ROWS
                         : program->copies_bitmaps                           ? MAX_COPIED_BITS
                                                                             : UINT64_MAX;
    for (uint64_t row = span->begin, count; row < span->end; row += count) {
        count = span->end - row < max_count ? span->end - row : max_count;
        run_chunk(span->frame, row, row + count);
    }
}

ws_status frame_run_rows(Frame *frame, uint64_t begin, uint64_t end) {
    frame->is_over_budget = frame->needs_deoptimization = false;
    frame->bytes_charged = 0;
    frame->timed_pass = NO_PASS;
    ws_status status = context_try(&frame->scratch, run_span, &(RowSpan){frame, begin, end});
    if (status == WS_OK)
        return WS_OK;
    context_reset(&frame->scratch);
    for (int i = 0; i < frame->program->segments.count; i++)
        frame->segments[i].buffered_count = 0;
    return status;
}

void frame_reclaim_scratch(Frame *frame) {
    context_rewind(&frame->scratch, frame->scratch_mark);
}

void frame_make_room(Frame *frame, int64_t row_count) {
    frame_check_cancelled(frame);
    if (frame->count + row_count <= frame->row_capacity)
        return;
    int timed_pass = frame_switch_timer(frame, NO_PASS);
    frame->make_room(frame, row_count);
    frame_switch_timer(frame, timed_pass);
}

void frame_fail(Frame *frame, int64_t failure) {
    const Failure *site = &frame->program->failures.items[failure];
    context_fail(&frame->scratch, site->position, site->error_class, "%s", site->message);
}

void frame_check_cancelled(Frame *frame) {
    context_check_cancelled(&frame->scratch);
}

void frame_charge(Frame *frame, int64_t bytes) {
    frame->bytes_charged += bytes;
    if (frame->bytes_charged > frame->byte_budget / 4)
        frame->row_capacity = 0; /* so that an expanding program delivers its rows in time */
    if (frame->byte_budget && frame->bytes_charged > frame->byte_budget) {
        frame->is_over_budget = true;
        context_out_of_memory(&frame->scratch);
    }
}

void frame_grow_vector(Frame *frame, ws_vector *vector, int64_t capacity) {
    frame_check_cancelled(frame);
    frame_charge(frame, capacity * vector_element_size(vector->type));
    vector_reserve(&frame->scratch, vector, capacity);
}

/* The stores are as wide as a kernel's loads of the value, which avoids store-forwarding stalls. */
static inline void set_argument(Value *arg, uint64_t low, uint64_t high, uint64_t is_null) {
    typedef uint64_t Pair __attribute__((vector_size(16), aligned(8), may_alias));
    *(Pair *)arg->words = (Pair){low, high};
    memcpy((uint8_t *)arg + offsetof(Value, is_null), &is_null, sizeof is_null);
}

ALWAYS_INLINE uint64_t call_each_lane(Frame *frame, int64_t site, uint64_t active, uint64_t *block,
                                      int64_t width, int64_t varying_count) {
    const KernelSite *kernel_site = &frame->program->kernels.items[site];
    Kernel *kernel = kernel_site->kernel;
    const int *varying = kernel_site->varying_args.items;
    const uint64_t *arg_nulls = block + 2 * width * (1 + varying_count);
    Call *call = &frame->calls[site];
    Value *args = frame->call_args[site];
    uint64_t nulls = 0;
    for (; active; active &= active - 1) {
        int lane = __builtin_ctzll(active);
        const uint64_t *words = block + lane;
        for (int64_t i = 0; i < varying_count; i++) {
            words += 2 * width;
            set_argument(&args[varying[i]], words[0], words[width], arg_nulls[i] >> lane & 1);
        }
        context_check_cancelled(&frame->scratch);
        Value result = kernel(call, args);
        block[lane] = result.words[0];
        block[width + lane] = result.words[1];
        nulls |= (uint64_t)result.is_null << lane;
    }
    return nulls;
}

uint64_t frame_call_kernel(Frame *frame, int64_t site, uint64_t active, uint64_t *block,
                           int64_t width) {
    /* The common counts get loops of their own, with the copying of arguments unrolled. */
    int count = frame->program->kernels.items[site].varying_args.count;
    return count == 1   ? call_each_lane(frame, site, active, block, width, 1)
           : count == 2 ? call_each_lane(frame, site, active, block, width, 2)
                        : call_each_lane(frame, site, active, block, width, count);
}
