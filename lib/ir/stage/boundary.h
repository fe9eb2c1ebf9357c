/* Cutting a stage into segments (segment.h), for the operators that work on a chunk of rows.
 *
 *     boundary = boundary_begin(stage, columns)
 *     boundary_add_array(...)          for each array that the handler reads
 *     boundary_end(boundary, handler)  ends the loop
 *     stage_begin_loop(stage)          begins a pass for the handler to call
 *
 * The last loop that the operator begins is left open, and the stage goes on in it. Any other is
 * closed with stage_end_loop. */
#pragma once

#include "ir/stage/segment.h"
#include "ir/stage/source.h"
#include "ir/stage/stage.h"

struct StageCodegen {
    Ir *ir;
    const Stage *stage;
    StageReader source;
    SinkEmitter *sink;
    MaskScope *loop;
    bool skips_empty_iterations;
    /* The last projection's own columns, which the sink evaluates in order anyway. Doing so earlier
     * would keep them all alive at once. */
    Walk stored;
};

/* Returns the index of the pass. */
int stage_begin_loop(StageCodegen *stage);
void stage_end_loop(StageCodegen *stage);

typedef struct Boundary Boundary;

/* Buffers whatever has been computed of `columns`, which later segments may read. */
Boundary *boundary_begin(StageCodegen *stage, ColumnList columns);

/* A pointer to a Context that lasts until the next boundary's handler has run. */
LLVMValueRef boundary_get_arena(const StageCodegen *stage);

/* Buffers the active lanes, of i32 or i64, and returns the offset of their array in the frame. */
int64_t boundary_add_array(Boundary *boundary, LLVMValueRef lanes);

/* The handler finds `argument` in its segment's site. */
void boundary_end(Boundary *boundary, SegmentHandler *handler, const void *argument);
