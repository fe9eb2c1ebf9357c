/* Writing serializations to memory. */
#include "ir/builder/codegen_state.h"
#include "ir/builder/primitive.h"
#include "ir/values/serialization.h"

enum { SHORT_COPY = 32, MAX_TRANSPOSED_WORDS = 256 };

/* Four words of four lanes at a time, with the fewest moves between the halves of a register,
 * which are AVX2's slow ones. LLVM does not find this order by itself. */
static void store_squares(Ir *ir, const LLVMValueRef *words, LLVMValueRef destination,
                          int64_t stride) {
    static const int zips[2][4] = {{0, 4, 2, 6}, {1, 5, 3, 7}};
    static const int halves[2][4] = {{0, 1, 4, 5}, {2, 3, 6, 7}};
    for (int lane = 0; lane < ir->width; lane++) {
        LLVMValueRef pairs[2];
        for (int i = 0; i < 2; i++) {
            LLVMValueRef left = ir_slice(ir, words[2 * i], lane & -4, 4);
            LLVMValueRef right = ir_slice(ir, words[2 * i + 1], lane & -4, 4);
            pairs[i] = ir_shuffle(ir, left, right, zips[lane & 1], 4);
        }
        ir_store(ir, ir_shuffle(ir, pairs[0], pairs[1], halves[lane >> 1 & 1], 4),
                 ir_offset(ir, destination, lane * stride));
    }
}

static void store_tile(Ir *ir, const LLVMValueRef *words, int count, LLVMValueRef destination,
                       int64_t stride) {
    if (ir->is_unoptimized) {
        for (int64_t i = 0; i < count; i++)
            ir_store_strided(ir, words[i], ir_offset(ir, destination, 8 * i), stride);
        return;
    }
    if (ir->isa == ISA_AVX2 && count == 4) {
        store_squares(ir, words, destination, stride);
        return;
    }
    LLVMValueRef *rows = context_copy(ir->cx, words, (size_t)count * sizeof *words);
    ir_interleave(ir, rows, count);
    if (stride == 8 * (int64_t)count) {
        for (int64_t i = 0; i < count; i++)
            ir_store(ir, rows[i], ir_offset(ir, destination, i * 8 * ir->width));
        return;
    }
    for (int lane = 0; lane < ir->width; lane++) {
        int first = lane * count;
        ir_store(ir, ir_slice(ir, rows[first / ir->width], first % ir->width, count),
                 ir_offset(ir, destination, lane * stride));
    }
}

static int choose_tile_width(const Ir *ir) {
    return (int)min64(isa_register_bits(ir->isa) / 64, ir->width);
}

static LLVMValueRef locate_temporary_word(Ir *ir, LLVMValueRef memory, LLVMValueRef index) {
    return ir_element(ir, ir_lanes_type(ir, ir->i64), memory, index);
}

void store_temporary_word(Ir *ir, LLVMValueRef memory, int64_t index, LLVMValueRef word) {
    ir_store(ir, word, locate_temporary_word(ir, memory, ir_i64(ir, index)));
}

/* The last tile steps back over words that are stored already. */
void copy_temporary_words(Ir *ir, LLVMValueRef memory, int64_t count, LLVMValueRef destination,
                          int64_t stride) {
    int tile = choose_tile_width(ir);
    while (tile > count)
        tile /= 2;
    LLVMValueRef counter = ir_variable(ir, ir_i64(ir, 0));
    MaskScope *loop = ir_loop(ir);
    LLVMValueRef done = ir_read(ir, counter);
    ir_while(ir, loop, IR(ICmp, LLVMIntSLT, done, ir_i64(ir, count)));
    ir_store(ir, IR(Add, done, ir_i64(ir, tile)), counter);
    LLVMValueRef first = IR_INTRINSIC(ir, "llvm.smin", done, ir_i64(ir, count - tile));
    LLVMValueRef words[MAX_WIDTH];
    for (int i = 0; i < tile; i++)
        words[i] = ir_load(ir, ir_lanes_type(ir, ir->i64),
                           locate_temporary_word(ir, memory, IR(Add, first, ir_i64(ir, i))));
    store_tile(ir, words, tile, ir_element(ir, ir->i64, destination, first), stride);
    ir_close(ir, loop);
}

void store_transposed(Ir *ir, const LLVMValueRef *words, int count, LLVMValueRef destination,
                      int64_t stride) {
    int tile = choose_tile_width(ir);
    if (count > MAX_WORDS_IN_REGISTERS && ir->width > 1 && !ir->is_unoptimized) {
        LLVMValueRef memory = ir_temporary(ir, 8 * (int64_t)count * ir->width);
        for (int i = 0; i < count; i++)
            store_temporary_word(ir, memory, i, words[i]);
        copy_temporary_words(ir, memory, count, destination, stride);
        return;
    }
    if (ir->is_unoptimized || (stride == 8 * (int64_t)count && count <= tile)) {
        store_tile(ir, words, count, destination, stride);
        return;
    }
    for (int done = 0; done < count; done += tile) {
        /* The last tile shrinks to what is left, and then steps back over words already stored. */
        while (tile > count || tile / 2 >= count - done)
            tile /= 2;
        int64_t first = min64(done, count - tile);
        store_tile(ir, words + first, tile, ir_offset(ir, destination, 8 * first), stride);
    }
}

static bool is_all_words(const Serialization *serialization) {
    for (int i = 0; i < serialization->segments.count; i++)
        if (!serialization->segments.items[i].word ||
            serialization->segments.items[i].size.min != 8)
            return false;
    return serialization->segments.count > 0 &&
           serialization->segments.count <= MAX_TRANSPOSED_WORDS;
}

int64_t serialization_get_overrun(Ir *ir, const Serialization *serialization) {
    return is_all_words(serialization) ? serialization->size.max * ir->width : 0;
}

Placement serialization_compute_offsets(Ir *ir, const Serialization *serialization, Mask mask) {
    Int size = int_assume(ir, serialization->size, 0, MAX_VALUE_SIZE);
    int64_t max_size = size.max * ir->width;
    LLVMValueRef sizes = int_lanes(ir, size, max_size <= INT32_MAX ? ir->i32 : ir->i64);
    LLVMValueRef ends;
    LLVMValueRef total;
    if (int_is_constant(size) && mask_is_prefix(ir, mask)) {
        ends = IR(Add, IR(Mul, ir_lane_numbers(ir, ir_element_type(sizes)), sizes), sizes);
        total = IR(Mul, mask_count(ir, mask), ir_i64(ir, size.max));
    } else {
        ends = ir_running_sum(ir, ir_select(ir, mask, sizes, ir_like(ir, sizes, 0)));
        total = ir_resize(ir, IR(ExtractElement, ends, ir_i32(ir, ir->width - 1)), ir->i64, false);
    }
    return (Placement){mask, int_assume(ir, int_from_lanes(ir, ends), 0, max_size), total};
}

static LLVMValueRef extract_lane(Ir *ir, LaneArray lanes, LLVMValueRef lane) {
    return ir_resize(ir, lane_array_get(ir, lanes, lane), ir->i64, false);
}

static void copy_bytes(Ir *ir, LLVMValueRef to, LLVMValueRef from, LLVMValueRef size) {
    LLVMBuildMemCpy(ir->builder, to, 1, from, 1, size);
}

/* What follows a value in the arena may be its own destination. */
static void copy_with_padding(Ir *ir, LLVMValueRef to, LLVMValueRef from, int64_t size) {
    LLVMBuildMemMove(ir->builder, to, 1, from, 1, ir_i64(ir, size));
}

static void copy_segment(Ir *ir, const SerializedSegment *segment, LLVMValueRef to,
                         LLVMValueRef from, LLVMValueRef size) {
    int64_t max_size = segment->size.max;
    if (segment->is_padded && max_size <= PADDING) {
        copy_with_padding(ir, to, from,
                          max_size <= 8    ? 8
                          : max_size <= 16 ? 16
                                           : round_up(max_size, 32));
        return;
    }
    if (int_is_constant(segment->size) ||
        (!segment->is_padded && (ir->isa != ISA_AVX512 || ir->width == 1))) {
        copy_bytes(ir, to, from, size);
        return;
    }
    if (segment->is_padded) {
        copy_with_padding(ir, to, from, SHORT_COPY);
    } else {
        LLVMValueRef bits =
            IR_INTRINSIC(ir, "llvm.x86.bmi.bzhi.32", ir_i32(ir, -1), IR(Trunc, size, ir->i32));
        Mask bytes = IR(BitCast, bits, LLVMVectorType(ir->i1, SHORT_COPY));
        ir_store(ir, ir_masked_load(ir, ir->i8, from, bytes), to);
    }
    MaskScope *is_long = ir_if(ir, IR(ICmp, LLVMIntUGT, size, ir_i64(ir, SHORT_COPY)), false);
    copy_bytes(ir, to, from, size);
    ir_close(ir, is_long);
}

/* An empty copy reads too, and its address may be arbitrary. */
static LLVMValueRef get_source_address(Ir *ir, const SerializedSegment *segment) {
    if (segment->word)
        return segment->word;
    return ir_uniform(segment->address)
               ? segment->address
               : ir_safe_addresses(ir, segment->address, INT_IS(SGT, segment->size, 0));
}

/* Writing in address order lets each store be wider than its segment. */
static void write_each_lane(Ir *ir, const Serialization *serialization, Mask mask,
                            LLVMValueRef destination) {
    int count = serialization->segments.count;
    const SerializedSegment *segments = serialization->segments.items;
    LaneArray *sources = NEW_ARRAY(ir->cx, LaneArray, count);
    LaneArray *sizes = NEW_ARRAY(ir->cx, LaneArray, count);
    for (int i = 0; i < count; i++) {
        bool repeats = i > 0 && segments[i].size.lanes == segments[i - 1].size.lanes;
        sizes[i] = repeats ? sizes[i - 1] : lane_array_create(ir, segments[i].size.lanes);
        sources[i] = lane_array_create(ir, get_source_address(ir, &segments[i]));
        ir_split_basic_block(ir);
    }
    LLVMValueRef cursor = ir_variable(ir, destination);
    LLVMValueRef lane;
    MaskScope *loop = ir_each_lane(ir, mask, &lane);
    LLVMValueRef to = ir_read(ir, cursor);
    for (int i = 0; i < count; i++) {
        LLVMValueRef size = extract_lane(ir, sizes[i], lane);
        LLVMValueRef source = extract_lane(ir, sources[i], lane);
        if (segments[i].word)
            ir_store(ir, source, to);
        else
            copy_segment(ir, &segments[i], to, IR(IntToPtr, source, ir->pointer), size);
        to = ir_element(ir, ir->i8, to, size);
        ir_split_basic_block(ir);
    }
    ir_store(ir, to, cursor);
    ir_close(ir, loop);
}

void serialization_write(Ir *ir, const Serialization *serialization, Placement placement,
                         LLVMValueRef destination) {
    if (!is_all_words(serialization)) {
        write_each_lane(ir, serialization, placement.mask, destination);
        return;
    }
    int count = serialization->segments.count;
    LLVMValueRef *words = NEW_ARRAY(ir->cx, LLVMValueRef, count);
    for (int i = 0; i < count; i++)
        words[i] = ir_compress(ir, serialization->segments.items[i].word, placement.mask);
    store_transposed(ir, words, count, destination, serialization->size.max);
}

Lanes lanes_lay_out(Ir *ir, Lanes value, Block *copies) {
    Serialization serialization = serialization_create(ir, value, mask_constant(ir, true));
    MaskScope *present = ir_restrict_mask(ir, mask_not(ir, value.nulls));
    serialization_check_size(ir, &serialization);
    Placement placement = serialization_compute_offsets(ir, &serialization, ir_active(ir));
    LLVMValueRef block = ir_scratch(
        ir, IR(Add, placement.total, ir_i64(ir, serialization_get_overrun(ir, &serialization))));
    serialization_write(ir, &serialization, placement, block);
    ir_close(ir, present);
    *copies = (Block){block, placement.total};

    Int start = int_subtract(ir, placement.ends, serialization.size);
    Int address = int_add(ir, int_from_lanes(ir, ir_address(ir, block)), start);
    Lanes materialized = lanes_bytes(ir, value.type, address, serialization.size);
    materialized.is_padded = true;
    materialized.is_ascii = value.is_ascii;
    return lanes_or_null(ir, materialized, value.nulls);
}

Lanes lanes_materialize(Ir *ir, Lanes value) {
    Value known;
    if (!value.parts)
        return value;
    if (lanes_as_constant(ir, value, &known))
        return lanes_constant(ir, value.type, known);
    return lanes_lay_out(ir, value, &(Block){});
}

void serialization_check_size(Ir *ir, const Serialization *serialization) {
    ir_fail_if(ir, INT_IS(SGT, serialization->size, MAX_VALUE_SIZE), WS_NO_POSITION,
               "VALUE_TOO_LARGE", "A value or a row is past the limit of 2 GiB.");
}
