/* The sink that keeps all its rows, as word rows in the order of the input. A join's build side, a
 * shared query, a sort and a window all start from it. Each thread appends to a container of its
 * own, and the runs of all are put in the order of their morsels at the end.
 *
 * When memory runs short a thread writes its container to the spill file, and from then on all
 * threads do. So the rows end up either all in memory or all spilled. */
#pragma once

#include "exec/sink.h"
#include "ir/stage/word_write.h"
#include "storage/spilled_rows.h"

/* The result of a RowSink. */
typedef struct StoredRows {
    const RowLayout *layout;
    RowRunList runs;
    int64_t count;
    ColumnProperties *properties; /* by field */
    LIST(RowContainer *) containers;

    atomic_bool is_spilled; /* so there are no runs */
    SpilledRows spilled;
    SpillFormat format;

    /* For `finish` */
    Execution *execution;
    Context *cx;
    const struct RowSink *sink;
    void *finished; /* what it returned */
} StoredRows;

typedef struct LocalRows LocalRows;

typedef struct RowSink {
    Sink base;
    ExprList fields;
    int key_count; /* the first fields are normalized as keys; see keys.h */
                   /* BIGINT fields after those, which have no expression. */
    int extra_field_count;
    FieldWords (*emit_extra_field)(Ir *ir, const struct RowSink *sink, int index);
    RowLayout layout;

    /* Optional: turns the rows into what the operator needs, once. It fails in rows->cx. */
    void *(*finish)(StoredRows *rows);
    int64_t finish_row_size; /* the bytes that it needs for each row in memory */
    /* Optional: takes the rows that a thread spills, in place of its writer. */
    void (*spill_run)(LocalRows *local, RowRun run);
} RowSink;

/* Fills in `base` and `layout`, from the fields. */
void row_sink_init(RowSink *sink, Context *cx);

/* The index of the field that has a column, which is added unless a key is that column. */
int row_sink_add_column(RowSink *sink, Context *cx, const Column *column);

static inline StoredRows *row_sink_get_rows(const RowSink *sink, Execution *execution,
                                            Context *cx) {
    return sink_get_result(&sink->base, execution, cx);
}

/* Frees the rows, once they have been copied. The strings of rows in memory stay. */
void stored_rows_release(StoredRows *rows);

/* Runs of at most `max_count` rows, for threads to share. Each has its `rows_before` set. */
RowRunList stored_rows_split_runs(Context *cx, const StoredRows *rows, int64_t max_count);

/* The parts of a RowSink, for one with methods of its own. */

/* One thread's state, and the Frame's output. */
struct LocalRows {
    RowContainer *current;           /* alone in its context, with the bytes of its rows */
    const ArenaBlock *checked_block; /* that context's newest when memory was last checked */
    StoredRows *global;
    Context *memory;
    ColumnProperties *properties; /* of all its programs so far */
    SpillFormat format;
    RowWriter writer;
};

typedef struct RowEmitter {
    SinkEmitter base;
    const RowSink *sink;
    ColumnProperties *properties;
    LLVMValueRef local;
} RowEmitter;

SinkEmitter *row_sink_create_emitter(const void *state, Context *cx);
void row_sink_emit_append(Ir *ir, SinkEmitter *base, ColumnGroup group);
void stored_rows_init(StoredRows *rows, const Sink *base, Execution *execution, Context *cx);
void *stored_rows_create(const Sink *base, Execution *execution, Context *cx);
void local_rows_init(LocalRows *local, StoredRows *global, Context *memory);
RowContainer *local_rows_create_container(const LocalRows *local);
void local_rows_attach(void *state, const SinkEmitter *emitter, Frame *frame);
void local_rows_spill(LocalRows *local);
void stored_rows_finalize(void *global, void *const *locals, int local_count);
