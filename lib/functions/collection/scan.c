/* Emits a loop over the active rows, and inside it a vector loop over a row's elements. */
#include "functions/collection/scan.h"

typedef struct Scan {
    LLVMTypeRef element;
    LaneArray addresses;
    MaskScope *rows, *steps;
    LLVMValueRef lane, array; /* of the current row */

    /* Within a step: */
    LLVMValueRef first, elements;
    Mask present, nulls;
} Scan;

bool can_scan(const Ir *ir, Lanes array) {
    return ir_permutes_in_registers(ir) && !array.constant && !array.parts &&
           type_is_plain_integer(type_child(array.type, 0));
}

static Scan scan_create(Ir *ir, Lanes array) {
    return (Scan){.element = ir_integer_type(ir, 8 * type_slot_size(type_child(array.type, 0))),
                  .addresses = lane_array_create(ir, int_lanes(ir, array.address, ir->i64))};
}

static void open_rows(Ir *ir, Scan *scan) {
    scan->rows = ir_each_lane(ir, ir_active(ir), &scan->lane);
    scan->array = IR(IntToPtr, lane_array_get(ir, scan->addresses, scan->lane), ir->pointer);
}

static LLVMValueRef get_null_word_index(Ir *ir, LLVMValueRef index) {
    return IR(LShr, index, ir_i64(ir, 6));
}

/* Steps through the row's array, until its end or until the i64 in `stop` is above zero. */
static void open_steps(Ir *ir, Scan *scan, LLVMValueRef stop) {
    LLVMValueRef length = ir_load(ir, ir->i64, scan->array);
    LLVMValueRef null_bits = ir_offset(ir, scan->array, 8);
    LLVMValueRef slots = ir_element(ir, ir->i64, null_bits,
                                    get_null_word_index(ir, IR(Add, length, ir_i64(ir, 63))));
    LLVMValueRef next = ir_variable(ir, ir_i64(ir, 0));
    scan->steps = ir_loop(ir);
    scan->first = ir_read(ir, next);
    LLVMValueRef should_continue = IR(ICmp, LLVMIntSLT, scan->first, length);
    if (stop)
        should_continue =
            IR(And, should_continue, IR(ICmp, LLVMIntSLE, ir_read(ir, stop), ir_i64(ir, 0)));
    ir_while(ir, scan->steps, should_continue);
    ir_store(ir, IR(Add, scan->first, ir_i64(ir, ir->width)), next);

    LLVMValueRef left = IR(Sub, length, scan->first);
    Mask within = mask_first(ir, IR_INTRINSIC(ir, "llvm.umin", left, ir_i64(ir, ir->width)));
    LLVMValueRef word = ir_load(
        ir, ir->i64, ir_element(ir, ir->i64, null_bits, get_null_word_index(ir, scan->first)));
    word = IR(LShr, word, IR(And, scan->first, ir_i64(ir, 63)));
    scan->nulls = mask_and(ir, within, mask_from_bits(ir, word));
    scan->present = mask_and_not(ir, within, scan->nulls);
    scan->elements = ir_masked_load(ir, scan->element,
                                    ir_element(ir, scan->element, slots, scan->first), within);
}

/* Ends the loop over rows, and gives the scalar of each in its lane. */
static LLVMValueRef close_rows(Ir *ir, const Scan *scan, LLVMValueRef results,
                               LLVMValueRef scalar) {
    ir_store(ir, scalar, ir_element(ir, LLVMTypeOf(scalar), results, scan->lane));
    ir_close(ir, scan->rows);
    return ir_load(ir, ir_lanes_type(ir, LLVMTypeOf(scalar)), results);
}

Int scan_position(Ir *ir, Lanes array, Int expected) {
    Scan scan = scan_create(ir, array);
    LaneArray values = lane_array_create(ir, int_lanes(ir, expected, scan.element));
    LLVMValueRef results = ir_temporary(ir, 8 * (int64_t)ir->width);
    open_rows(ir, &scan);
    LLVMValueRef value = ir_splat(ir, lane_array_get(ir, values, scan.lane));
    LLVMValueRef position = ir_variable(ir, ir_i64(ir, 0));
    open_steps(ir, &scan, position);
    LLVMValueRef matches =
        mask_bits(ir, mask_and(ir, scan.present, IR(ICmp, LLVMIntEQ, scan.elements, value)));
    LLVMValueRef skipped = IR_INTRINSIC(ir, "llvm.cttz", matches, LLVMConstNull(ir->i1));
    LLVMValueRef found = IR(Add, IR(Add, scan.first, skipped), ir_i64(ir, 1));
    LLVMValueRef missing =
        IR(Or, ir_read(ir, position), IR(SExt, mask_any(ir, scan.nulls), ir->i64));
    ir_store(ir, IR(Select, IR(IsNotNull, matches), found, missing), position);
    ir_close(ir, scan.steps);
    return int_from_lanes(
        ir, close_rows(ir, &scan, results, IR(Trunc, ir_read(ir, position), ir->i32)));
}

Lanes scan_extreme(Ir *ir, Lanes array, bool is_least) {
    Scan scan = scan_create(ir, array);
    int64_t largest = scan.element == ir->i32 ? INT32_MAX : INT64_MAX;
    LLVMValueRef results = ir_temporary(ir, 8 * (int64_t)ir->width);
    LLVMValueRef rows_with_any = ir_variable(ir, ir_i64(ir, 0));
    open_rows(ir, &scan);
    LLVMValueRef zeroes = LLVMConstNull(ir_lanes_type(ir, scan.element));
    LLVMValueRef best = ir_variable(ir, ir_like(ir, zeroes, is_least ? largest : ~largest));
    open_steps(ir, &scan, nullptr);
    LLVMValueRef current = ir_read(ir, best);
    LLVMValueRef better =
        IR_INTRINSIC(ir, is_least ? "llvm.smin" : "llvm.smax", current, scan.elements);
    ir_store(ir, ir_select(ir, scan.present, better, current), best);
    LLVMValueRef has_any = IR(Shl, IR(ZExt, mask_any(ir, scan.present), ir->i64), scan.lane);
    ir_store(ir, IR(Or, ir_read(ir, rows_with_any), has_any), rows_with_any);
    ir_close(ir, scan.steps);
    LLVMValueRef extreme = IR_INTRINSIC(
        ir, is_least ? "llvm.vector.reduce.smin" : "llvm.vector.reduce.smax", ir_read(ir, best));
    Lanes result =
        lanes_from_bits(ir, type_child(array.type, 0), close_rows(ir, &scan, results, extreme));
    return lanes_or_null(ir, result, mask_not(ir, mask_from_bits(ir, ir_read(ir, rows_with_any))));
}
