/* The generated half of gather.h: describes a GatherSite, and loads lanes from its arrays. */
#include "ir/builder/codegen_state.h"
#include "ir/stage/gather.h"
#include "ir/stage/segment.h"
#include "ir/stage/source.h"
#include "vector/vector.h"

/* One column that is being read. */
typedef struct ColumnRead {
    Ir *ir;
    const StageReader *source;
    const ws_type *type;
    const StoredColumn *stored;
} ColumnRead;

/* Gives the site an array for each size that is not 0, and fills them before the loop. */
static GatherSite add_gather(const ColumnRead *read, GatherSite site, const int sizes[3]) {
    Ir *ir = read->ir;
    Program *program = ir->codegen->program;
    site.level = read->source->level;
    site.origin = read->stored->origin;
    site.column_index = read->stored->index;
    site.output_size = sizes[0];
    for (int i = 0; i < 3 && sizes[i]; i++)
        site.outputs[i] = ir_array_offset(ir, (int64_t)sizes[i] * (CHUNK_ROWS + MAX_WIDTH));
    if (site.level > 0)
        program->last_load_levels.items[site.origin] = site.level;
    LLVMBasicBlockRef resume = ir_begin_hoist(ir);
    bool uses_scratch = ir->codegen->uses_scratch;
    IR_CALL(ir, ir->no_value, frame_gather, ir->frame, ir_i64(ir, program->gathers.count),
            ir->codegen->begin, ir->codegen->end);
    ir->codegen->uses_scratch = uses_scratch;
    ir_end_hoist(ir, resume);
    LIST_ADD(ir->cx, &program->gathers, site);
    return site;
}

static LLVMValueRef load_lanes(Ir *ir, int64_t array, int size) {
    LLVMTypeRef element = ir_integer_type(ir, 8 * size);
    LLVMValueRef first = ir_element(ir, element, ir->codegen->temporaries, ir->codegen->rows_done);
    return ir_load(ir, ir_lanes_type(ir, element), ir_offset(ir, first, array));
}

static LLVMValueRef gather_lanes(const ColumnRead *read, GatherSite site, int size) {
    return load_lanes(read->ir, add_gather(read, site, (int[3]){size}).outputs[0], size);
}

static bool fits_32_bits(const ColumnRead *read) {
    ColumnProperties properties = read->stored->properties;
    if (type_is_real(read->type))
        return false;
    return vector_element_size(read->type) <= 4 ||
           (properties.has_bounds && properties.min >= INT32_MIN && properties.max <= INT32_MAX);
}

static Lanes create_text(Ir *ir, const ws_type *type, GatherSite site) {
    Lanes text = lanes_bytes(ir, type, int_from_lanes(ir, load_lanes(ir, site.outputs[0], 8)),
                             int_from_lanes(ir, load_lanes(ir, site.outputs[1], 4)));
    text.is_padded = true;
    return text;
}

/* Word rows and buffers */

enum { NULL_WORD = 2 };

/* `size` bytes from `byte_offset` on, of one of the column's two words or of NULL_WORD. */
static LLVMValueRef gather_word(const ColumnRead *read, int word, int byte_offset, int size) {
    const StoredColumn *stored = read->stored;
    GatherSite site = {GATHER_BUFFER, .offset = stored->buffer_offsets[word], .stride = 8};
    if (stored->kind != STORAGE_BUFFER) {
        int64_t word_index = stored->row_layout->fields.items[stored->index].word_index + word;
        site = (GatherSite){stored->kind == STORAGE_WORD_ROW ? GATHER_WORD_ROWS : GATHER_MATCH_ROWS,
                            .offset = word == NULL_WORD ? stored->index / 8 : 8 * word_index,
                            .stride = 8 * (int64_t)stored->row_layout->word_count};
    }
    site.offset += byte_offset;
    return gather_lanes(read, site, size);
}

static Lanes gather_words(const ColumnRead *read) {
    Ir *ir = read->ir;
    const ws_type *type = read->type;
    if (type_is_bytes(type))
        return lanes_bytes(ir, type, int_from_lanes(ir, gather_word(read, 0, 0, 8)),
                           int_from_lanes(ir, gather_word(read, 1, 0, 4)));
    if (fits_32_bits(read))
        return lanes_from_bits(ir, type, gather_word(read, 0, 0, 4));
    if (read->stored->properties.has_bounds)
        return lanes_from_bits(ir, type, gather_word(read, 0, 0, 8));
    LLVMValueRef words[2] = {gather_word(read, 0, 0, 8)};
    if (!type_is_inline(type))
        words[1] = gather_word(read, 1, 0, 8);
    return lanes_from_words(ir, type, words, mask_constant(ir, false));
}

/* Vectors */

static GatherSite describe_vector_data(int element_size) {
    return (GatherSite){GATHER_VECTOR_DATA, .stride = element_size,
                        .input_size = (int)min64(element_size, 8)};
}

static GatherSite gather_vector_codes(const ColumnRead *read) {
    int size = read->stored->element_size ? read->stored->element_size : 4;
    return add_gather(read, describe_vector_data(size), (int[3]){4});
}

static Lanes gather_vector_text(const ColumnRead *read) {
    ColumnProperties properties = read->stored->properties;
    GatherSite site = {GATHER_VECTOR_TEXT, .is_padded = properties.is_padded};
    if (properties.dictionary)
        site = (GatherSite){GATHER_DICTIONARY_TEXT, .offset = gather_vector_codes(read).outputs[0],
                            .dictionary = properties.dictionary};
    return create_text(read->ir, read->type, add_gather(read, site, (int[3]){8, 4}));
}

static Lanes gather_vector_numbers(const ColumnRead *read) {
    int size =
        read->stored->element_size ? read->stored->element_size : vector_element_size(read->type);
    LLVMValueRef bits =
        gather_lanes(read, describe_vector_data(size), size <= 4 || fits_32_bits(read) ? 4 : 8);
    return lanes_from_bits(read->ir, read->type, bits);
}

/* Any type, from a vector or an UnsafeRow, one value at a time. */
static Lanes gather_values(const ColumnRead *read) {
    Ir *ir = read->ir;
    GatherSite site = {GATHER_VALUES};
    if (read->stored->kind == STORAGE_UNSAFE_ROW)
        site.schema = read->source->layout->schema;
    site = add_gather(read, site, (int[3]){8, 8, 1});
    LLVMValueRef words[] = {load_lanes(ir, site.outputs[0], 8), load_lanes(ir, site.outputs[1], 8)};
    return lanes_from_words(ir, read->type, words,
                            IR(IsNotNull, load_lanes(ir, site.outputs[2], 1)));
}

/* All storage */

static Mask gather_nulls(const ColumnRead *read) {
    Ir *ir = read->ir;
    const StoredColumn *stored = read->stored;
    if (stored->properties.has_no_nulls)
        return mask_constant(ir, false);
    if (stored->kind == STORAGE_VECTOR)
        return IR(IsNotNull, gather_lanes(read, (GatherSite){GATHER_VECTOR_NULLS}, 1));
    LLVMValueRef bytes = gather_word(read, NULL_WORD, 0, 1);
    int bit = stored->kind == STORAGE_BUFFER ? 0 : stored->index % 8;
    return IR(IsNotNull, IR(And, bytes, ir_like(ir, bytes, 1 << bit)));
}

static Lanes gather_range_ids(const ColumnRead *read) {
    Ir *ir = read->ir;
    const Plan *plan = read->source->plan;
    Int row = int_from_lanes(ir, gather_lanes(read, (GatherSite){GATHER_INDEXES}, 8));
    return lanes_integer(ir, read->type,
                         INT_BY(add, INT_BY(multiply, row, plan->range.step), plan->range.start));
}

static Lanes gather_marks(const ColumnRead *read) {
    Ir *ir = read->ir;
    Int mark = int_from_lanes(ir, gather_lanes(read, (GatherSite){GATHER_INDEXES}, 8));
    return lanes_or_null(ir, lanes_boolean(ir, INT_IS(EQ, mark, 1)), INT_IS(EQ, mark, 2));
}

static Lanes gather_vector(const ColumnRead *read) {
    const ws_type *type = read->type;
    bool is_number = vector_has_numbers(type) &&
                     (!type_is_wide_decimal(type) || read->stored->properties.has_bounds);
    if (!is_number && !type_is_text(type))
        return gather_values(read);
    Lanes value = is_number ? gather_vector_numbers(read) : gather_vector_text(read);
    return lanes_or_null(read->ir, value, gather_nulls(read));
}

Lanes gather_emit_read(Ir *ir, StageReader *source, const ws_type *type,
                       const StoredColumn *stored) {
    ColumnRead read = {ir, source, type, stored};
    if (type->kind == WS_VOID)
        return lanes_null(ir, type);
    switch (stored->kind) {
    case STORAGE_RANGE:
        return gather_range_ids(&read);
    case STORAGE_VECTOR:
        return gather_vector(&read);
    case STORAGE_UNSAFE_ROW:
        return gather_values(&read);
    case STORAGE_MATCH_MARK:
        return gather_marks(&read);
    default:
        return lanes_or_null(ir, gather_words(&read), gather_nulls(&read));
    }
}

Lanes gather_emit_codes(Ir *ir, StageReader *source, const StoredColumn *stored) {
    ColumnRead read = {ir, source, TYPE(INT), stored};
    LLVMValueRef codes = stored->kind == STORAGE_VECTOR
                             ? load_lanes(ir, gather_vector_codes(&read).outputs[0], 4)
                             : gather_word(&read, 1, 4, 4);
    return lanes_or_null(ir, lanes_from_bits(ir, TYPE(INT), codes), gather_nulls(&read));
}
