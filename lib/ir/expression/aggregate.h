/* The interface of an aggregate function. Its state is words that start as zero. */
#pragma once

#include "ir/expression/emit.h"
#include "row/word_row.h"

enum { MAX_AGGREGATE_INPUTS = 3 };

/* One aggregate call, as its C functions see it. */
typedef struct Accumulation {
    Context *cx;
    const Expr *call;
    int words;
    /* Rows reach `update` in their order. Of two states that `merge` gets, the rows of the lower
     * morsel come first. */
    int64_t morsel;
} Accumulation;

/* What is folded into the state for each row: lanes of i64 or f64. */
typedef struct AggregateInput {
    LLVMValueRef items[MAX_AGGREGATE_INPUTS];
    int count;
    int words; /* of state, if it depends on the bounds */
} AggregateInput;

/* The common steps, which operators run as loops of their own. Each combines a state with the input
 * of the same size, and has zero as its identity. FOLD_MAX is unsigned. */
typedef enum Fold { FOLD_NONE, FOLD_SUM, FOLD_REAL_SUM, FOLD_MAX, FOLD_OR, FOLD_XOR } Fold;

/* A result that needs no `finish`: it is the state's first word, with some bits flipped. */
typedef struct ResultWord {
    bool is_known;
    int64_t flipped_bits;
    bool has_bounds;
    int64_t min, max;
} ResultWord;

/* Bytes that have been moved to disk, and stay there until the query ends. */
typedef struct ExternalBytes {
    void (*read)(const void *handle, Context *cx, void *destination);
    const void *handle;
} ExternalBytes;

/* Saves the memory that a state points to, or restores it. Both visit it in the same order. */
typedef struct StateCodec {
    bool is_saving;
    /* Saves `size` bytes and returns `block`, or returns the next block that was saved. */
    void *(*visit)(struct StateCodec *self, const void *block, int64_t size);
    ExternalBytes (*move_to_disk)(struct StateCodec *self, Bytes bytes); /* only while saving */
} StateCodec;

/* Updates `pointer`. `size` is evaluated only while saving, so it may read the block. */
#define CODEC_VISIT(codec, pointer, size)                                                          \
    ((pointer) = (codec)->visit(codec, pointer, (codec)->is_saving ? (int64_t)(size) : 0))

struct Aggregate {
    int words; /* 0 for an exact sum; see aggregate_get_word_count */

    /* Both or neither, for generated code. `step` updates lanes of states, whose words have the
     * inputs' element type. No state gets more than `max_rows` rows. */
    AggregateInput (*inputs)(Ir *ir, const Expr *call, const Lanes *args, uint64_t max_rows);
    void (*step)(Ir *ir, LLVMValueRef *state, const AggregateInput *inputs);
    Fold fold; /* that `step` is, if any */

    /* Adds a row in C. What it allocates lasts as long as the state. */
    void (*update)(const Accumulation *self, void *state, const Value *args);

    /* Optional: `update` for many rows, if the only argument is a string or binary. */
    void (*update_texts)(const Accumulation *self, void *const *states, const Bytes *texts,
                         int count);

    /* Optional: requests the memory that `update` will touch, for states at a word of some rows. */
    void (*prefetch)(uint64_t *const *rows, int word_index, int count);

    /* Optional: of some lanes of one group, those that `update` needs to see. */
    Mask (*deciding_lanes)(Ir *ir, const Expr *call, Mask lanes);

    /* `other` is not used again, and its memory outlives `state`. */
    void (*merge)(const Accumulation *self, void *state, void *other);

    /* For spilling a state that has pointers. Saving may invalidate the state. */
    void (*visit_memory)(const Accumulation *self, void *state, StateCodec *codec);

    /* With `counts_rows`, a group that had no rows is NULL. With `is_average` too, `finish` is told
     * how many it had. */
    Value (*finish)(const Accumulation *self, const void *state, int64_t rows);
    bool counts_rows, is_average;

    /* Optional: what follows for the result from the arguments' bounds. */
    ResultWord (*describe_result)(const Expr *call, const Lanes *args, int64_t max_rows);

    /* Optional: an equivalent for a window's sliding frame, whose `finish` is cheap. It has only
     * `words`, `update`, `finish` and `remove`, which takes back a row that was added. */
    const Aggregate *sliding;
    void (*remove)(const Accumulation *self, void *state, const Value *args);
    int64_t max_frame_width; /* of such an equivalent, in rows; 0 for any */

    /* Optional: a replacement for frames that start at UNBOUNDED PRECEDING, whose `finish` does not
     * read all rows again. It has only `words`, `update` and `finish`, which may change the state.
     */
    const Aggregate *running;

    /* As with `step`: `merge` changes nothing in `other`, now or by a later merge into `state`. */
    bool has_copyable_state;
    bool ignores_repeats; /* DISTINCT changes nothing */
};

/* The size of a state that can take any rows. */
static inline int aggregate_get_word_count(const Aggregate *aggregate, const Expr *call) {
    return aggregate->words ? aggregate->words : 1 + type_get_word_count(call->args[0]->type);
}
