/* Vector operations that are one instruction of the interpreter, where compiled code needs a
 * network of shuffles or an instruction for each lane. Only unoptimized code may use them. In the
 * IR they are calls to functions that are never defined.
 *
 *   primitive.gather(addresses, mask)                as ir_gather
 *   primitive.compress(lanes, mask)                  as ir_compress
 *   primitive.expand(lanes, mask)                    as ir_expand
 *   primitive.permute(lanes, indexes)                as ir_permute, with i32 indexes
 *   primitive.running_sum(lanes)                     as ir_running_sum
 *   primitive.store_strided(lanes, pointer, stride)  as ir_store_strided
 *   primitive.next_lane(variable)                    clears the lowest set bit of an i64 variable
 *       and returns its index, or -1 if there is none. A branch on `result != -1` must follow. */
#pragma once

#include "ir/builder/builder.h"

LLVMValueRef ir_call_primitive(Ir *ir, const char *name, LLVMTypeRef result, LLVMValueRef *args,
                               int count);
#define IR_PRIMITIVE(ir, name, result, ...)                                                        \
    ir_call_primitive(ir, "primitive." name, result, ITEMS(LLVMValueRef, __VA_ARGS__))

/* Stores lane i at `pointer` + i * `stride` bytes. */
void ir_store_strided(Ir *ir, LLVMValueRef lanes, LLVMValueRef pointer, int64_t stride);
