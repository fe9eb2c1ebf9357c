/* Maps a short array of constant length by unrolling, and any other in a loop whose lanes are (row,
 * element) pairs. */
#include "functions/collection/mapping.h"

static Lanes apply_at(Ir *ir, Mapping mapping, const Elements *elements, Int index) {
    Lanes *values = NEW_ARRAY(ir->cx, Lanes, elements_width(elements) + 1);
    elements_read(ir, elements, index, values);
    values[elements_width(elements)] = lanes_integer(ir, TYPE(INT), index);
    return mapping.apply(ir, mapping.expr, values);
}

/* Loops. Their results go to flat columns with an entry for each pair, by whole vector stores. */

typedef struct PairColumn {
    LLVMValueRef memory;
    int entry_size;
} PairColumn;

static PairColumn column_create(Ir *ir, const Pairs *pairs, int entry_size) {
    LLVMValueRef capacity = IR(Add, pairs->total, ir_i64(ir, ir->width));
    return (PairColumn){ir_scratch(ir, IR(Mul, capacity, ir_i64(ir, entry_size))), entry_size};
}

static void column_store(Ir *ir, const Pairs *pairs, PairColumn column, LLVMValueRef lanes) {
    LLVMTypeRef entry = ir_integer_type(ir, column.entry_size * 8);
    ir_store(ir, ir_resize(ir, lanes, entry, false),
             ir_element(ir, entry, column.memory, pairs->position));
}

/* Each row's entries of a column, as a binary value whose size counts entries. */
static Lanes column_split_rows(Ir *ir, const Pairs *pairs, PairColumn column) {
    Int start = int_from_lanes(ir, ir_splat(ir, IR(PtrToInt, column.memory, ir->i64)));
    Int offsets = INT_BY(multiply, int_from_lanes(ir, pairs->starts), column.entry_size);
    return lanes_bytes(ir, TYPE(BINARY), int_add(ir, start, offsets), pairs->counts);
}

static Pairs count_pairs(Ir *ir, Mapping mapping, const Elements *elements) {
    if (mapping.expr->kind == EXPR_LAMBDA)
        ir_emit(ir, mapping.expr);
    return pairs_count(ir, elements->count);
}

static Lanes apply_to_pairs(Ir *ir, Mapping mapping, const Elements *outer, const Pairs *pairs) {
    Elements inner = pairs_elements(ir, pairs, outer);
    return lanes_materialize(ir, apply_at(ir, mapping, &inner, pairs->index));
}

Lanes emit_flags(Ir *ir, Mapping mapping, const Elements *elements) {
    Pairs pairs = count_pairs(ir, mapping, elements);
    PairColumn flags = column_create(ir, &pairs, 1);
    MaskScope *loop = pairs_open(ir, &pairs);
    column_store(ir, &pairs, flags, lanes_true(ir, apply_to_pairs(ir, mapping, elements, &pairs)));
    ir_close(ir, loop);
    return column_split_rows(ir, &pairs, flags);
}

/* What an array's slots hold for a value of an inline type. */
static LLVMValueRef emit_slot_bits(Ir *ir, Lanes value) {
    LLVMValueRef bits =
        lanes_to_bits(ir, value, ir_integer_type(ir, 8 * type_slot_size(value.type)));
    return ir_select(ir, value.nulls, ir_like(ir, bits, 0), bits);
}

/* The arguments are a row's slots and, if any may be set, its NULL flags. */
static Value build_from_slots(Call *call, const Value *args) {
    const ws_type *type = element_type(call->expr);
    int64_t count = args[0].bytes.size;
    ArrayBuilder builder = array_builder_start(call->cx, type, count, 0);
    memcpy(builder.slots, args[0].bytes.data, (size_t)(count * type_slot_size(type)));
    if (call->expr->arg_count > 1)
        for (int64_t i = 0; i < count; i++)
            if (args[1].bytes.data[i])
                array_builder_set_null(&builder, i);
    return array_builder_finish(&builder);
}

/* The arguments are the addresses and sizes of a row's values, and their NULL flags. */
static Value build_from_bytes(Call *call, const Value *args) {
    const uint8_t *const *addresses = (const void *)args[0].bytes.data;
    const int64_t *sizes = (const void *)args[1].bytes.data;
    const uint8_t *is_null = args[2].bytes.data;
    int64_t count = args[0].bytes.size, payload = 0;
    for (int64_t i = 0; i < count; i++)
        payload += is_null[i] ? 0 : round_up(sizes[i], 8);
    ArrayBuilder builder = array_builder_start(call->cx, element_type(call->expr), count, payload);
    for (int64_t i = 0; i < count; i++) {
        if (is_null[i])
            array_builder_set_null(&builder, i);
        else
            array_builder_set_bytes(&builder, i, (Bytes){addresses[i], sizes[i]});
    }
    return array_builder_finish(&builder);
}

/* The arguments are the two words of a row's values, and their NULL flags. */
static Value build_from_words(Call *call, const Value *args) {
    int64_t count = args[0].bytes.size;
    Value *items = context_alloc(call->cx, (size_t)count * sizeof *items);
    for (int64_t i = 0; i < count; i++) {
        memcpy(&items[i].words[0], args[0].bytes.data + i * 8, 8);
        memcpy(&items[i].words[1], args[1].bytes.data + i * 8, 8);
        items[i].is_null = args[2].bytes.data[i];
    }
    return value_bytes(array_build(call->cx, element_type(call->expr), items, count));
}

static Lanes map_in_loop(Ir *ir, const Expr *call, Mapping mapping, const Elements *elements) {
    bool is_inline = type_is_inline(mapping.type);
    int count = is_inline ? 2 : 3;
    ir_fail_if(ir, INT_IS(SGT, elements->count, MAX_VALUE_SIZE / type_slot_size(mapping.type)),
               call->position, "VALUE_TOO_LARGE", "The array's size exceeds the maximum of 2 GiB.");
    Pairs pairs = count_pairs(ir, mapping, elements);
    PairColumn columns[3];
    for (int i = 0; i < count; i++)
        columns[i] = column_create(ir, &pairs, i < count - 1 ? type_slot_size(mapping.type) : 1);

    MaskScope *loop = pairs_open(ir, &pairs);
    Lanes result = apply_to_pairs(ir, mapping, elements, &pairs);
    LLVMValueRef entries[3] = {};
    if (is_inline)
        entries[0] = emit_slot_bits(ir, result);
    else
        lanes_to_words(ir, result, entries);
    entries[count - 1] = result.nulls;
    count -= is_inline && mask_is_none(result.nulls);
    for (int i = 0; i < count; i++)
        column_store(ir, &pairs, columns[i], entries[i]);
    ir_close(ir, loop);

    Kernel *collect = is_inline                     ? build_from_slots
                      : type_is_bytes(mapping.type) ? build_from_bytes
                                                    : build_from_words;
    Lanes row_entries[3];
    for (int i = 0; i < count; i++)
        row_entries[i] = column_split_rows(ir, &pairs, columns[i]);
    return emit_step(ir, call, type_array(ir->cx, mapping.type), collect, row_entries, count);
}

Lanes emit_mapped(Ir *ir, const Expr *call, Mapping mapping, const Elements *elements) {
    if (!is_worth_unrolling(mapping.expr, elements->count))
        return map_in_loop(ir, call, mapping, elements);
    Lanes results[MAX_UNROLLED];
    int count = (int)elements->count.max;
    for (int i = 0; i < count; i++)
        results[i] = apply_at(ir, mapping, elements, int_constant(ir, i));
    return lanes_from_parts(ir, type_array(ir->cx, mapping.type), results, count);
}

static Lanes emit_struct(Ir *ir, const Expr *call, const Lanes *values) {
    return lanes_from_parts(ir, element_type(call), values, element_type(call)->field_count);
}

Lanes emit_zipped(Ir *ir, const Expr *call, const Elements *elements) {
    return emit_mapped(ir, call, (Mapping){element_type(call), emit_struct, call}, elements);
}
