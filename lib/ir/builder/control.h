/* Which lanes are active, and the few real branches: loops, rare paths and errors.
 *
 * Scopes nest, and each one that is opened is closed by ir_close. A value made inside a branch or
 * loop leaves it only through a variable or memory. */
#pragma once

#include "ir/builder/builder.h"

typedef struct MaskScope MaskScope;

/* The lanes whose rows reach this point. Only they may fail, take random values or be dereferenced.
 */
Mask ir_active(Ir *ir);

/* Keeps active only the lanes of the mask. This is no branch: values flow out freely. */
MaskScope *ir_restrict_mask(Ir *ir, Mask mask);

/* Code that runs only if an i1 is true. `is_rare` marks the branch as cold. */
MaskScope *ir_if(Ir *ir, LLVMValueRef condition, bool is_rare);

/* Restricts the active lanes to the mask, and skips the code when no lane is left. */
MaskScope *ir_if_any(Ir *ir, Mask mask, bool is_rare);

/* A loop that runs until ir_while, called once inside it, is given a false i1. */
MaskScope *ir_loop(Ir *ir);
void ir_while(Ir *ir, MaskScope *loop, LLVMValueRef condition);

/* A loop over the lanes of the mask, in order; `*lane` is an i64. */
MaskScope *ir_each_lane(Ir *ir, Mask mask, LLVMValueRef *lane);

/* Gives the lanes a new meaning, such as (row, element) pairs. Lane i belongs to the outer lane
 * parents[i] (i32 lanes), from which ir_emit fetches the values that were computed outside. */
MaskScope *ir_remap_lanes(Ir *ir, LLVMValueRef parents, Mask active);

/* How many lanes an inner loop may fill in one iteration (an i64): `width`, or 1 while the engine
 * replays a failed batch to find its first error. */
LLVMValueRef ir_get_lanes_per_iteration(Ir *ir);

/* Makes the stage take one source row at a time, for code that takes random values out of row
 * order. */
void ir_require_single_rows(Ir *ir);

/* For each step of a long run of code. LLVM's instruction selection is quadratic in the size of a
 * basic block, so every so often this starts a new one, in a way that LLVM does not undo. */
void ir_split_basic_block(Ir *ir);

/* Closes the scope and any that are still open inside it. */
void ir_close(Ir *ir, MaskScope *scope);

/* Code up to ir_end_hoist goes before the stage's loop. It may use no value from inside. */
LLVMBasicBlockRef ir_begin_hoist(Ir *ir);
void ir_end_hoist(Ir *ir, LLVMBasicBlockRef resume);

/* Fails if the query is cancelled. For each iteration of a loop whose length the data decides. */
void ir_check_cancelled(Ir *ir);

/* Fails the query if an active lane is in the mask. The texts must outlive the query. */
void ir_fail_if(Ir *ir, Mask mask, int position, const char *error_class, const char *message);
