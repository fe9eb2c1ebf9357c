/* The emitter's own state, for the files of this directory. */
#pragma once

#include "ir/builder/program.h"
#include "ir/expression/emit.h"
#include "ir/stage/bitmap.h"
#include "plan/hash_map.h"

/* LLVM aborts if malloc fails, so emitting checks at intervals that this much could be mapped. */
enum { IR_HEADROOM_BYTES = 16 << 20 };

struct MaskScope {
    MaskScope *parent;
    int depth;
    bool is_open, defines_columns;
    Mask active;
    MaskScope *restricted; /* the nearest scope, this or above, that changed the active lanes */
    MaskScope *region;     /* the nearest that values cannot leave: a branch, a loop or new lanes */
    MaskScope *remapped;   /* the nearest that gave the lanes a new meaning, or NULL */
    LLVMValueRef parents;
    LLVMBasicBlockRef next, exit; /* where a branch or loop goes at its end, and what follows it */
};

/* An expression's value, which holds while `scope` is open. */
typedef struct Memo {
    Lanes value;
    MaskScope *scope;
    struct Memo *older;
} Memo;

/* A bitmap that is staged in the frame, and copied to a vector after the loop. */
typedef struct WrittenBitmap {
    LLVMValueRef vector;
    BitmapKind kind;
    int64_t copy; /* its offset in the frame */
} WrittenBitmap;

typedef struct SoleColumn SoleColumn;

typedef struct CodegenState {
    Program *program;
    LLVMValueRef function, begin, end, row_count;
    LLVMBasicBlockRef entry, prologue; /* variables, then hoisted code */
    int hoist_depth;
    LLVMValueRef temporaries, data;
    LLVMValueRef zeroes, compress_table, pairs_table, spread_table; /* made on first use */
    bool uses_scratch;
    int induction_count;

    MaskScope *scope;
    MaskScope *source;         /* in which every source row is active; its lanes are a prefix */
    LLVMValueRef source_count; /* how many those are, which is the same in every iteration */
    LLVMValueRef rows_done;    /* in the earlier iterations of this call */
    struct StageReader *reader;
    LIST(WrittenBitmap) bitmaps;
    LLVMValueRef compaction; /* of the rows whose bits they keep, unless that is all */

    struct Catcher *catcher;       /* the innermost; see ir/expression/catch.h */
    LIST(SoleColumn) sole_columns; /* by expression id; see dictionary.c */
    HashMap memos;                 /* Expr -> its newest Memo */
    int steps_in_block;
    int64_t step_count;
    MaskScope *dependency; /* the deepest scope whose lanes the current expression relies on */
} CodegenState;

/* An empty module, which ir_dispose frees, as `cx` would in the end. */
Ir *ir_create(Context *cx, const Settings *settings, InstructionSet isa, Tiers tiers);
void ir_dispose(Ir *ir);

/* Whether optimising the module would take seconds. That time grows faster than a function does,
 * and faster still with the number of values that are alive at once. */
bool ir_is_too_large(const Ir *ir);

/* A function of type Pass. */
void ir_begin_pass(Ir *ir);
void ir_end_pass(Ir *ir);

/* As ir_temporary, but gives the offset from `frame`. */
int64_t ir_temporary_offset(Ir *ir, int64_t size);

/* The same for memory that is not zeroed, so that a few rows touch little of it. It is never 0. */
int64_t ir_array_offset(Ir *ir, int64_t size);

MaskScope *scope_push(Ir *ir, Mask active, bool is_region);

/* Closes an ir_if whose last instruction is a call that does not return. */
void ir_close_failing(Ir *ir, MaskScope *scope, LLVMValueRef call);

void ir_depend_on(Ir *ir, MaskScope *scope);

/* Whether ir_emit would reuse a value. */
bool ir_is_computed(Ir *ir, const Expr *expr);

/* Whether the mask is known to hold just the first lanes. */
bool mask_is_prefix(Ir *ir, Mask mask);

#define IR_FRAME(ir, type, member) ir_load(ir, type, IR_MEMBER(ir, (ir)->frame, Frame, member))

/* As IR_CALL, for a rare call that returns nothing and leaves nothing in the scratch arena. */
LLVMValueRef ir_cold_call(Ir *ir, const char *name, AnyFunction *function, LLVMValueRef *args,
                          int count);
#define IR_COLD_CALL(ir, function, ...)                                                            \
    ir_cold_call(ir, #function, (AnyFunction *)(function), ITEMS(LLVMValueRef, __VA_ARGS__))
