/* The run-time half of segments: composes row indexes, and calls handlers and passes. */
#include "ir/stage/segment.h"

/* Either may be NULL, for the identity. */
static const int32_t *compose_indexes(Frame *frame, const int32_t *outer, const int32_t *inner,
                                      int count) {
    if (!outer || !inner)
        return outer ? outer : inner;
    int32_t *composed = context_alloc(&frame->scratch, (size_t)count * sizeof *composed);
    for (int i = 0; i < count; i++)
        composed[i] = outer[inner[i]];
    return composed;
}

const int32_t *segment_get_indexes(Frame *frame, int level, int origin) {
    if (level == 0)
        return nullptr;
    const Segment *segment = &frame->segments[level - 1];
    if (origin == get_position_origin(level))
        return segment->input.positions;
    return origin == get_match_origin(level) ? segment->input.matches
                                             : segment->origin_indexes[origin];
}

/* Traces the input's rows back to each origin that this or a later level loads from. */
static void compute_origin_indexes(Frame *frame, Segment *segment) {
    const SegmentSite *site = segment->site;
    const int32_t *previous_rows = compose_indexes(
        frame, site->keeps_every_row ? nullptr : frame_get_temporary(frame, site->row_indexes),
        segment->input.positions, segment->input.count);
    for (int origin = 0; origin < get_position_origin(segment->level); origin++)
        if (frame->program->last_load_levels.items[origin] >= segment->level)
            segment->origin_indexes[origin] =
                compose_indexes(frame, segment_get_indexes(frame, segment->level - 1, origin),
                                previous_rows, segment->input.count);
}

void segment_call_pass(Frame *frame, Segment *segment, int pass_index, SegmentInput input) {
    if (!input.count)
        return;
    frame_check_cancelled(frame);
    ContextMark outer_mark = frame->scratch_mark, start = context_mark(&frame->scratch);
    segment->input = input;
    compute_origin_indexes(frame, segment);
    frame->scratch_mark = context_mark(&frame->scratch);
    frame_call_loop(frame, pass_index, 0, (uint64_t)input.count);
    if (segment->level < frame->program->segments.count)
        segment_flush(frame, segment->level + 1);
    context_rewind(&frame->scratch, start);
    frame->scratch_mark = outer_mark;
}

void segment_flush(Frame *frame, int64_t level) {
    Segment *segment = &frame->segments[level - 1];
    int timed_pass = frame_switch_timer(frame, NO_PASS);
    if (segment->buffered_count)
        segment->site->handler(frame, segment);
    frame_switch_timer(frame, timed_pass);
    segment->buffered_count = 0;
    context_reset(&segment->buffered_bytes);
}
