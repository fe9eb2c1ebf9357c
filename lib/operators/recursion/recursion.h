/* WITH RECURSIVE. The anchor's rows are the first level. Each level is passed on, and is then the
 * working table from which the step makes the next, until one is empty. Levels are computed only as
 * they are pulled, so a LIMIT above ends the recursion. */
#pragma once

#include "exec/batch_stream.h"
#include "operators/rows/row_sink.h"

typedef struct Recursion {
    const Plan *plan;
    const RowSink *anchor;
    /* Two sinks of one pipeline, used alternately, since each level is made from the last. */
    const RowSink *steps[2];
    LIST(int) dependent_sink_ids;   /* of the step's sinks whose rows depend on the working table */
    const StreamPlan *level_stream; /* over the working table */
} Recursion;

/* Reads the working table as the output of `plan`. The anchor must be set. */
const Source *recursion_create_source(Context *cx, const Recursion *recursion, const Plan *plan);

const StreamPlan *recursion_create_stream(Context *cx, const Recursion *recursion);
