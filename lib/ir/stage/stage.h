/* A stage to IR: a loop that reads a source, runs the fused operators, and feeds a sink. */
#pragma once

#include "ir/builder/program.h"
#include "ir/expression/emit.h"
#include "ir/stage/dictionary.h"
#include "plan/plan.h"

/* The output columns that one pass of a stage handles. */
typedef struct ColumnGroup {
    const ColumnList *all;
    int first, count;
} ColumnGroup;

typedef struct SinkEmitter SinkEmitter;

/* The generated half of a sink, for one program. Its run-time half is whatever Frame.output points
 * to. */
struct SinkEmitter {
    /* Both optional. They run before and after the loop, where lanes mean nothing. */
    void (*begin)(Ir *ir, SinkEmitter *sink, ColumnGroup group);
    void (*end)(Ir *ir, SinkEmitter *sink, ColumnGroup group);

    /* Takes the active lanes; ir_emit gives the value of each column's reference. */
    void (*consume)(Ir *ir, SinkEmitter *sink, ColumnGroup group);

    /* If not 0, a wide stage may be split into passes of this many columns, which keeps compile
     * time in step with the query and the streams of stores few. */
    int group_size;

    bool reports_sparsity; /* in Frame.is_sparse */

    /* Set by stage_emit: no more rows reach the program in one run of its pipeline. */
    int64_t max_row_count;
};

/* Sinks that append to a ws_vector. The driver reserves room for one row per source row. */
SinkEmitter *sink_for_columns(Context *cx); /* a struct vector */
SinkEmitter *sink_for_text(Context *cx);    /* a string vector, from the only column */
SinkEmitter *sink_for_rows(Context *cx, const ws_type *schema);

/* The size of the schema's UnsafeRows, or 0 if it varies. Rows of one size go to a bigint vector as
 * their words, and others to a binary vector. */
int64_t fixed_row_size(const ws_type *schema);

typedef struct StageCodegen StageCodegen;
typedef struct StageStep StageStep;

/* A fused operator. Projections, filters and generators need only `plan`. */
struct StageStep {
    const Plan *plan;
    /* Emits any other operator, with the calls of boundary.h. */
    void (*emit)(StageCodegen *stage, const StageStep *step);
    const void *state;
    int64_t max_fanout; /* of such an operator: the most rows that it makes of one */
};

typedef struct Stage {
    const Plan *source;
    LIST(StageStep) steps; /* from the source up */
    ColumnList output;
    bool counts_rows;     /* of each step, in Frame.step_row_counts */
    int first_step_index; /* in the planned stage, if a spilled join has cut that */
} Stage;

/* What varies among the programs of one stage. */
typedef struct StageOptions {
    const SourceLayout *layout;
    Speculation speculation;
    DictionaryMapper *mapper; /* optional */
} StageOptions;

/* Unless the source is a range, the program reads Frame.input. */
Program *stage_emit(Ir *ir, const Stage *stage, StageOptions options, SinkEmitter *sink);

/* Whether any step, or any column of the output, is nondeterministic. */
bool stage_is_volatile(Context *cx, const Stage *stage);
