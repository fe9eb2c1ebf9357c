/* Copies a loop's live values out of the scratch arena, and then rewinds the arena. */
#include "functions/collection/reclaim.h"

#include "base/memory.h"

enum { ITERATIONS_BETWEEN_RECLAIMS = 16 };

typedef struct Reclaim {
    const uint8_t *addresses[MAX_WIDTH];
    int64_t sizes[MAX_WIDTH];
    ContextMark start;
    ContextMark last;
} Reclaim;

/* The values that outlive a rewind of the arena. The scratch arena frees them with everything else.
 */
typedef struct Survivors {
    ws_allocator allocator;
    uint8_t bytes[];
} Survivors;

static void free_survivors(void *state) {
    Survivors *survivors = state;
    ws_allocator allocator = survivors->allocator;
    memory_release(&allocator, survivors);
}

static Survivors *copy_survivors(Context *scratch, Reclaim *reclaim, uint64_t lanes) {
    int64_t total = 0;
    for (uint64_t left = lanes; left; left &= left - 1)
        total += round_up(reclaim->sizes[__builtin_ctzll(left)], 8);
    Survivors *survivors =
        memory_resize(&scratch->allocator, nullptr, sizeof *survivors + (size_t)total + PADDING);
    if (!survivors)
        context_out_of_memory(scratch);
    survivors->allocator = scratch->allocator;
    for (uint8_t *to = survivors->bytes; lanes; lanes &= lanes - 1) {
        int lane = __builtin_ctzll(lanes);
        if (reclaim->sizes[lane])
            memcpy(to, reclaim->addresses[lane], (size_t)reclaim->sizes[lane]);
        reclaim->addresses[lane] = to;
        to += round_up(reclaim->sizes[lane], 8);
    }
    return survivors;
}

/* The live values are copied only once the loop has filled another block of the arena. */
static void reclaim_versions(Context *scratch, Reclaim *reclaim, uint64_t lanes,
                             int64_t iteration) {
    if (iteration == ITERATIONS_BETWEEN_RECLAIMS) {
        reclaim->start = context_mark(scratch);
    } else if (context_mark(scratch).block != reclaim->last.block) {
        Survivors *survivors = copy_survivors(scratch, reclaim, lanes);
        context_rewind(scratch, reclaim->start);
        context_defer(scratch, free_survivors, survivors);
    }
    reclaim->last = context_mark(scratch);
}

void emit_reclaim(Ir *ir, const LanesVariable *variable, LLVMValueRef iteration) {
    LLVMValueRef is_due =
        IR(IsNull, IR(And, iteration, ir_i32(ir, ITERATIONS_BETWEEN_RECLAIMS - 1)));
    MaskScope *due = ir_if(ir, IR(And, is_due, IR(IsNotNull, iteration)), true);
    Lanes value = lanes_read(ir, variable);
    LLVMValueRef reclaim = ir_temporary(ir, sizeof(Reclaim));
    LLVMValueRef addresses = IR_MEMBER(ir, reclaim, Reclaim, addresses);
    ir_store(ir, int_lanes(ir, value.address, ir->i64), addresses);
    ir_store(ir, int_lanes(ir, value.size, ir->i64), IR_MEMBER(ir, reclaim, Reclaim, sizes));
    IR_CALL(ir, ir->no_value, reclaim_versions, ir->frame, reclaim,
            mask_bits(ir, mask_and_not(ir, ir_active(ir), value.nulls)),
            IR(ZExt, iteration, ir->i64));
    value.address = int_from_lanes(ir, ir_load(ir, ir_lanes_type(ir, ir->i64), addresses));
    lanes_write(ir, variable, value);
    ir_close(ir, due);
}
