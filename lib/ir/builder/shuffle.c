/* Moving values between lanes. */
#include "ir/builder/codegen_state.h"
#include "ir/builder/primitive.h"

static int get_lane_count(LLVMValueRef vector) {
    return (int)LLVMGetVectorSize(LLVMTypeOf(vector));
}

static int *allocate_indexes(Ir *ir, int count) {
    return NEW_ARRAY(ir->cx, int, count);
}

LLVMValueRef ir_shuffle(Ir *ir, LLVMValueRef a, LLVMValueRef b, const int *indexes, int count) {
    LLVMValueRef *constants = NEW_ARRAY(ir->cx, LLVMValueRef, count);
    for (int i = 0; i < count; i++)
        constants[i] = indexes[i] < 0 ? LLVMGetPoison(ir->i32) : ir_i32(ir, indexes[i]);
    return IR(ShuffleVector, a, b ? b : LLVMConstNull(LLVMTypeOf(a)),
              LLVMConstVector(constants, (unsigned)count));
}

/* Elements of `a` followed by `b`, and zeros past their end. */
static LLVMValueRef slice_pair(Ir *ir, LLVMValueRef a, LLVMValueRef b, int start, int count) {
    int *indexes = allocate_indexes(ir, count);
    for (int i = 0; i < count; i++)
        indexes[i] = (int)min64(start + i, 2 * get_lane_count(a) - 1);
    return ir_shuffle(ir, a, b, indexes, count);
}

LLVMValueRef ir_slice(Ir *ir, LLVMValueRef vector, int start, int count) {
    return start == 0 && count == get_lane_count(vector)
               ? vector
               : slice_pair(ir, vector, nullptr, start, count);
}

LLVMValueRef ir_concat(Ir *ir, const LLVMValueRef *vectors, int count) {
    if (count == 1)
        return vectors[0];
    int half = (count + 1) / 2;
    LLVMValueRef front = ir_concat(ir, vectors, half);
    LLVMValueRef back =
        ir_slice(ir, ir_concat(ir, vectors + half, count - half), 0, get_lane_count(front));
    return slice_pair(ir, front, back, 0, count * get_lane_count(vectors[0]));
}

/* Part `part` of the interleaving, merged in one source at a time. Constants go first, where they
 * fold into one. */
static LLVMValueRef emit_interleaved_part(Ir *ir, const LLVMValueRef *vectors, int count,
                                          int part) {
    int size = get_lane_count(vectors[0]);
    int *kept = allocate_indexes(ir, size); /* where `merged` has each element */
    memset(kept, -1, (size_t)size * sizeof *kept);
    LLVMValueRef merged = nullptr;
    for (int round = 0; round < 2 * count; round++) {
        int source = round % count;
        int first = (source + count - part * size % count) % count;
        if (first >= size || LLVMIsConstant(vectors[source]) != (round < count))
            continue;
        for (int i = first; i < size; i += count)
            kept[i] = (part * size + i) / count + (merged ? size : 0);
        if (!merged) {
            merged = vectors[source];
            continue;
        }
        merged = ir_shuffle(ir, merged, vectors[source], kept, size);
        for (int i = 0; i < size; i++)
            kept[i] = kept[i] < 0 ? -1 : i;
    }
    return merged;
}

static void interleave_in_memory(Ir *ir, LLVMValueRef *vectors, int count) {
    LLVMTypeRef element = ir_element_type(vectors[0]);
    int64_t element_size = max64(ir_get_scalar_bits(ir, element) / 8, 1);
    int64_t vector_size = element_size * get_lane_count(vectors[0]);
    LLVMValueRef memory = ir_temporary(ir, count * vector_size);
    for (int i = 0; i < count; i++) {
        if (element == ir->i1)
            vectors[i] = ir_resize(ir, vectors[i], ir->i8, false);
        ir_store_strided(ir, vectors[i], ir_offset(ir, memory, i * element_size),
                         count * element_size);
    }
    for (int i = 0; i < count; i++) {
        vectors[i] = ir_load(ir, LLVMTypeOf(vectors[i]), ir_offset(ir, memory, i * vector_size));
        if (element == ir->i1)
            vectors[i] = IR(IsNotNull, vectors[i]);
    }
}

void ir_interleave(Ir *ir, LLVMValueRef *vectors, int count) {
    if (ir->is_unoptimized) {
        interleave_in_memory(ir, vectors, count);
        return;
    }
    LLVMValueRef *sources = context_copy(ir->cx, vectors, (size_t)count * sizeof *vectors);
    if (count % 2) {
        for (int part = 0; part < count; part++)
            vectors[part] = emit_interleaved_part(ir, sources, count, part);
        return;
    }
    /* Interleave the even and the odd vectors among themselves, then zip the two. */
    int half = count / 2;
    for (int i = 0; i < count; i++)
        sources[i % 2 * half + i / 2] = vectors[i];
    if (half > 1) {
        ir_interleave(ir, sources, half);
        ir_interleave(ir, sources + half, half);
    }
    for (int i = 0; i < count; i++) {
        LLVMValueRef pair[] = {sources[i / 2], sources[half + i / 2]};
        vectors[i] = emit_interleaved_part(ir, pair, 2, i % 2);
    }
}

LLVMValueRef ir_running_sum(Ir *ir, LLVMValueRef lanes) {
    if (ir->is_unoptimized)
        return IR_PRIMITIVE(ir, "running_sum", LLVMTypeOf(lanes), lanes);
    LLVMValueRef zeroes = LLVMConstNull(LLVMTypeOf(lanes));
    for (int step = 1; step < ir->width; step *= 2)
        lanes = IR(Add, lanes, slice_pair(ir, zeroes, lanes, ir->width - step, ir->width));
    return lanes;
}

/* LLVM has no portable permutation by variable indexes, so this names x86's. */
static LLVMValueRef permute_words(Ir *ir, LLVMValueRef words, LLVMValueRef indexes) {
    int native = isa_register_bits(ir->isa) / 32;
    const char *name = native == 16 ? "llvm.x86.avx512.permvar.si.512" : "llvm.x86.avx2.permd";
    LLVMValueRef low = ir_slice(ir, words, 0, native);
    if (get_lane_count(words) == native)
        return IR_INTRINSIC(ir, name, low, indexes);
    LLVMValueRef high = ir_slice(ir, words, native, native);
    LLVMValueRef halves[2];
    for (int i = 0; i < 2; i++) {
        LLVMValueRef half_indexes = ir_slice(ir, indexes, i * native, native);
        if (ir->isa == ISA_AVX512) {
            halves[i] =
                IR_INTRINSIC(ir, "llvm.x86.avx512.vpermi2var.d.512", low, half_indexes, high);
            continue;
        }
        Mask is_high = IR(IsNotNull, IR(And, half_indexes, ir_like(ir, half_indexes, native)));
        halves[i] = IR(Select, is_high, IR_INTRINSIC(ir, name, high, half_indexes),
                       IR_INTRINSIC(ir, name, low, half_indexes));
    }
    return ir_concat(ir, halves, 2);
}

static LLVMValueRef permute_in_registers(Ir *ir, LLVMValueRef lanes, LLVMValueRef indexes) {
    LLVMValueRef words = ir_bitcast(ir, lanes, ir->i32);
    if (get_lane_count(words) > ir->width) {
        LLVMValueRef doubled = IR(Add, indexes, indexes);
        LLVMValueRef pairs[] = {doubled, IR(Or, doubled, ir_like(ir, doubled, 1))};
        ir_interleave(ir, pairs, 2);
        indexes = ir_concat(ir, pairs, 2);
    }
    return IR(BitCast, permute_words(ir, words, indexes), LLVMTypeOf(lanes));
}

static LLVMValueRef permute_in_memory(Ir *ir, LLVMValueRef lanes, LLVMValueRef indexes) {
    LLVMTypeRef element = ir_element_type(lanes);
    LLVMValueRef table = ir_store_temporary(ir, lanes);
    indexes = IR(And, indexes, ir_like(ir, indexes, ir->width - 1));
    LLVMValueRef permuted = LLVMGetPoison(LLVMTypeOf(lanes));
    for (int i = 0; i < ir->width; i++) {
        LLVMValueRef index = IR(ExtractElement, indexes, ir_i32(ir, i));
        LLVMValueRef value = ir_load(ir, element, ir_element(ir, element, table, index));
        permuted = IR(InsertElement, permuted, value, ir_i32(ir, i));
    }
    return permuted;
}

bool ir_permutes_in_registers(const Ir *ir) {
    bool is_x86 = ir->isa == ISA_AVX2 || ir->isa == ISA_AVX512;
    return is_x86 && 32 * ir->width == isa_register_bits(ir->isa);
}

LLVMValueRef ir_permute(Ir *ir, LLVMValueRef lanes, LLVMValueRef indexes) {
    if (ir->width == 1 || ir_uniform(lanes))
        return lanes;
    indexes = ir_resize(ir, indexes, ir->i32, false);
    if (ir->is_unoptimized)
        return IR_PRIMITIVE(ir, "permute", LLVMTypeOf(lanes), lanes, indexes);
    LLVMTypeRef element = ir_element_type(lanes);
    if (element == ir->i1)
        return IR(IsNotNull, ir_permute(ir, ir_resize(ir, lanes, ir->i32, true), indexes));
    if (element == ir->i8 || element == ir->i16)
        return ir_resize(ir, ir_permute(ir, ir_resize(ir, lanes, ir->i32, true), indexes), element,
                         true);
    return ir_permutes_in_registers(ir) ? permute_in_registers(ir, lanes, indexes)
                                        : permute_in_memory(ir, lanes, indexes);
}

/* For each byte, the positions of its set bits, a byte each. */
static LLVMValueRef compress_table(Ir *ir) {
    if (ir->codegen->compress_table)
        return ir->codegen->compress_table;
    uint64_t table[256] = {};
    for (unsigned bits = 1; bits < 256; bits++)
        table[bits] = table[bits & (bits - 1)] << 8 | (uint64_t)__builtin_ctz(bits);
    return ir->codegen->compress_table = ir_data(ir, table, sizeof table);
}

static LLVMValueRef set_lanes_by_table(Ir *ir, Mask mask) {
    LLVMValueRef table = compress_table(ir);
    LLVMValueRef bits = mask_bits(ir, mask);
    LLVMTypeRef bytes = ir_lanes_type(ir, ir->i8);
    if (ir->width <= 8)
        return ir_load_data(ir, bytes, ir_element(ir, ir->i64, table, bits));
    LLVMValueRef list = ir_temporary(ir, ir->width);
    LLVMValueRef end = list;
    for (int64_t first = 0; first < ir->width; first += 8) {
        LLVMValueRef byte = IR(And, IR(LShr, bits, ir_i64(ir, first)), ir_i64(ir, 0xff));
        LLVMValueRef entry = ir_load(ir, ir->i64, ir_element(ir, ir->i64, table, byte));
        ir_store(ir, IR(Add, entry, ir_i64(ir, first * 0x0101010101010101)), end);
        end = ir_element(ir, ir->i8, end, IR_INTRINSIC(ir, "llvm.ctpop", byte));
    }
    return ir_load(ir, bytes, list);
}

LLVMValueRef mask_lane_numbers(Ir *ir, Mask mask) {
    LLVMValueRef numbers = ir_lane_numbers(ir, ir->i32);
    if (ir->is_unoptimized)
        return ir_compress(ir, numbers, mask);
    if (ir->isa == ISA_AVX512 && ir->width == 16)
        return IR_INTRINSIC(ir, "llvm.x86.avx512.mask.compress", numbers, numbers, mask);
    return ir_resize(ir, set_lanes_by_table(ir, mask), ir->i32, false);
}

LLVMValueRef ir_compress(Ir *ir, LLVMValueRef lanes, Mask mask) {
    if (mask_is_prefix(ir, mask) || ir_uniform(lanes))
        return lanes;
    return ir->is_unoptimized ? IR_PRIMITIVE(ir, "compress", LLVMTypeOf(lanes), lanes, mask)
                              : ir_permute(ir, lanes, mask_lane_numbers(ir, mask));
}

/* For each four bits, the positions of the halves of the longs that they choose. */
static LLVMValueRef pairs_table(Ir *ir) {
    if (ir->codegen->pairs_table)
        return ir->codegen->pairs_table;
    int32_t table[16][8] = {};
    for (int bits = 0; bits < 16; bits++)
        for (int word = 0, count = 0; word < 8; word++)
            if (bits >> word / 2 & 1)
                table[bits][count++] = word;
    return ir->codegen->pairs_table = ir_data(ir, table, sizeof table);
}

/* AVX2 is slow to permute across two registers, so each is compressed and stored by itself. */
void ir_store_compressed(Ir *ir, LLVMValueRef lanes, Mask mask, LLVMValueRef pointer) {
    if (ir->isa != ISA_AVX2 || ir->width != 8 || ir_element_type(lanes) != ir->i64) {
        ir_store(ir, ir_compress(ir, lanes, mask), pointer);
        return;
    }
    LLVMValueRef bits = mask_bits(ir, mask);
    LLVMTypeRef entry = ir_lanes_type(ir, ir->i32);
    for (int half = 0; half < 2; half++) {
        LLVMValueRef kept = IR(And, IR(LShr, bits, ir_i64(ir, 4 * half)), ir_i64(ir, 15));
        LLVMValueRef order = ir_load_data(ir, entry, ir_element(ir, entry, pairs_table(ir), kept));
        LLVMValueRef words = ir_slice(ir, ir_bitcast(ir, lanes, ir->i32), 8 * half, 8);
        ir_store(ir, ir_permute(ir, words, order), pointer);
        pointer = ir_element(ir, ir->i64, pointer, IR_INTRINSIC(ir, "llvm.ctpop", kept));
    }
}

LLVMValueRef ir_expand(Ir *ir, LLVMValueRef lanes, Mask mask) {
    if (mask_is_prefix(ir, mask))
        return lanes;
    if (ir->is_unoptimized)
        return IR_PRIMITIVE(ir, "expand", LLVMTypeOf(lanes), lanes, mask);
    LLVMValueRef ones = ir_resize(ir, mask, ir->i32, false);
    return ir_permute(ir, lanes, IR(Sub, ir_running_sum(ir, ones), ones));
}
