/* How a stage with joins runs.
 *
 * A probe misses the cache and changes the number of rows, so it works best on many rows at once.
 * Such a stage is therefore cut into segments, each a loop of generated code, which take a chunk of
 * rows in turn while it is in the cache (relaxed operator fusion). A loop ends by buffering the
 * indexes of its surviving rows, the probe keys, and any computed value that is needed later. The
 * operator's handler, in C, finds the matches and calls the next loop with them.
 *
 * Columns are never copied from segment to segment. A loop that first needs one has it gathered
 * from where it is stored, through the indexes that the segments between have kept. */
#pragma once

#include "ir/builder/frame.h"

enum { CHUNK_ROWS = 2048 };

/* The rows that one call of a segment's loop takes. */
typedef struct SegmentInput {
    int count;
    const int32_t *positions; /* of each row in the segment's buffer; NULL for 0, 1, 2... */
    const int32_t *matches;   /* of each row among `match_rows`; optional */
    const uint64_t *match_rows;
} SegmentInput;

struct Segment {
    int64_t buffered_count; /* first, for generated code */
    const SegmentSite *site;
    int level; /* counts from 1; the source's loop is at level 0 */
    Context buffered_bytes;
    void *handler_state; /* NULL, or a block from the frame's allocator, which the frame frees */

    /* For the current call */
    SegmentInput input;
    const int32_t **origin_indexes; /* by origin, as they are computed */
};

static inline void *frame_get_temporary(const Frame *frame, int64_t offset) {
    return frame->temporaries + offset;
}

/* For a handler: runs one of its segment's passes over at most frame_get_chunk_rows rows. */
void segment_call_pass(Frame *frame, Segment *segment, int pass_index, SegmentInput input);

/* That is 1 while the engine replays a failed batch. */
static inline int frame_get_chunk_rows(const Frame *frame) {
    return frame->lanes_per_iteration == 1 ? 1 : CHUNK_ROWS;
}

/* Hands the buffered rows to the handler. `level` is the segment's. */
void segment_flush(Frame *frame, int64_t level);

/* An origin is an array of indexes that a loop's rows can be traced back to. */
enum { ORIGIN_SOURCE };

static inline int get_position_origin(int level) {
    return 2 * level - 1;
}

static inline int get_match_origin(int level) {
    return 2 * level;
}

/* For each row of the current input at `level`, its index at an origin; NULL for 0, 1, 2... */
const int32_t *segment_get_indexes(Frame *frame, int level, int origin);
