/* The run-time half of gather.h: a copying loop for each GatherKind. */
#include "ir/stage/gather.h"

#include "ir/stage/segment.h"
#include "row/convert.h"
#include "row/nested.h"

/* Output element i comes from input element first + (indexes ? indexes[i] : i). */
typedef struct Gather {
    const int32_t *indexes;
    int64_t first, count;
    uint8_t *outputs[3];
} Gather;

ALWAYS_INLINE int64_t get_input_index(Gather gather, int64_t i) {
    return gather.first + (gather.indexes ? gather.indexes[i] : i);
}

ALWAYS_INLINE int64_t load_signed(const uint8_t *address, int size) {
    int64_t word = 0;
    memcpy(&word, address, (size_t)size);
    return size == 1 ? (int8_t)word : size == 2 ? (int16_t)word : size == 4 ? (int32_t)word : word;
}

ALWAYS_INLINE void gather_sized(Gather gather, const uint8_t *base, int64_t stride, int input_size,
                                int output_size) {
    uint8_t *restrict output = gather.outputs[0];
    base += gather.first * stride;
    for (int64_t i = 0; gather.indexes && i < gather.count; i++) {
        int64_t word = load_signed(base + gather.indexes[i] * stride, input_size);
        memcpy(output + i * output_size, &word, (size_t)output_size);
    }
    for (int64_t i = 0; !gather.indexes && i < gather.count; i++) {
        int64_t word = load_signed(base + i * stride, input_size);
        memcpy(output + i * output_size, &word, (size_t)output_size);
    }
}

/* Constant sizes make each copy two moves. */
static void gather_integers(Gather gather, const uint8_t *base, int64_t stride, int input_size,
                            int output_size) {
    if (!gather.indexes && stride == output_size && input_size == output_size)
        memcpy(gather.outputs[0], base + gather.first * stride, (size_t)(gather.count * stride));
    else if (output_size == 8)
        gather_sized(gather, base, stride, 8, 8);
    else if (output_size == 1)
        gather_sized(gather, base, stride, 1, 1);
    else if (input_size == 1)
        gather_sized(gather, base, stride, 1, 4);
    else if (input_size == 2)
        gather_sized(gather, base, stride, 2, 4);
    else
        gather_sized(gather, base, stride, 4, 4);
}

ALWAYS_INLINE void gather_row_fields_sized(Gather gather, const uint64_t *const *rows,
                                           int64_t offset, int size) {
    uint8_t *restrict output = gather.outputs[0];
    for (int64_t i = 0; i < gather.count; i++)
        memcpy(output + i * size, (const uint8_t *)rows[get_input_index(gather, i)] + offset,
               (size_t)size);
}

static void gather_row_fields(Gather gather, const uint64_t *const *rows, const GatherSite *site) {
    if (site->output_size == 8)
        gather_row_fields_sized(gather, rows, site->offset, 8);
    else if (site->output_size == 4)
        gather_row_fields_sized(gather, rows, site->offset, 4);
    else
        gather_row_fields_sized(gather, rows, site->offset, 1);
}

static void gather_indexes(Gather gather) {
    for (int64_t i = 0; i < gather.count; i++)
        ((int64_t *)gather.outputs[0])[i] = get_input_index(gather, i);
}

static void gather_nulls(Gather gather, const ws_vector *vector) {
    if (!vector->validity)
        memset(gather.outputs[0], 0, (size_t)gather.count);
    for (int64_t i = 0; vector->validity && i < gather.count; i++)
        gather.outputs[0][i] =
            !bit_get(vector->validity, vector->first_bit + get_input_index(gather, i));
}

/* A value too near the end of the buffer to be padded is copied. */
static void gather_text(Context *scratch, Gather gather, const ws_vector *vector, bool is_padded) {
    const int32_t *offsets = vector->data;
    const uint8_t *bytes = vector->children[0].data;
    int64_t padded_end = is_padded ? INT64_MAX : vector->children[0].length - PADDING;
    for (int64_t i = 0; i < gather.count; i++) {
        const int32_t *span = offsets + get_input_index(gather, i);
        int32_t size = span[1] - span[0];
        ((int32_t *)gather.outputs[1])[i] = size;
        ((const uint8_t **)gather.outputs[0])[i] =
            span[1] <= padded_end
                ? bytes + span[0]
                : context_copy(scratch, size ? bytes + span[0] : bytes, (size_t)size);
    }
}

static void gather_dictionary_text(Gather gather, const int32_t *codes,
                                   const Dictionary *dictionary) {
    for (int64_t i = 0; i < gather.count; i++) {
        Bytes entry = dictionary->entries[codes[i]];
        ((const uint8_t **)gather.outputs[0])[i] = entry.data;
        ((int32_t *)gather.outputs[1])[i] = (int32_t)entry.size;
    }
}

static void gather_values(Frame *frame, Gather gather, const GatherSite *site) {
    const ws_batch *batch = &frame->input->batch;
    for (int64_t i = 0; i < gather.count; i++) {
        int64_t index = get_input_index(gather, i);
        Value value =
            site->schema
                ? struct_get(rows_get(&batch->rows, index), site->schema, site->column_index)
                : vector_get_value(&frame->scratch, &batch->columns->children[site->column_index],
                                   index);
        ((uint64_t *)gather.outputs[0])[i] = value.words[0];
        ((uint64_t *)gather.outputs[1])[i] = value.words[1];
        gather.outputs[2][i] = value.is_null;
    }
}

static const ws_vector *get_vector(const Frame *frame, const GatherSite *site) {
    return &frame->input->batch.columns->children[site->column_index];
}

static const uint8_t *get_match_rows(const Frame *frame, const GatherSite *site) {
    return (const uint8_t *)frame->segments[site->origin / 2 - 1].input.match_rows;
}

void frame_gather(Frame *frame, int64_t site_index, int64_t begin, int64_t end) {
    const GatherSite *site = &frame->program->gathers.items[site_index];
    Gather gather = {.indexes = segment_get_indexes(frame, site->level, site->origin),
                     .count = end - begin};
    if (gather.indexes)
        gather.indexes += begin;
    else
        gather.first = begin;
    if (site->origin == ORIGIN_SOURCE && site->level > 0)
        gather.first += (int64_t)frame->chunk_begin;
    for (int i = 0; i < COUNT_OF(gather.outputs); i++)
        gather.outputs[i] = frame_get_temporary(frame, site->outputs[i]);

    int timed_pass = frame_switch_timer(frame, NO_PASS);
    switch (site->kind) {
    case GATHER_INDEXES:
        gather_indexes(gather);
        break;
    case GATHER_VECTOR_DATA:
        gather_integers(gather, (const uint8_t *)get_vector(frame, site)->data + site->offset,
                        site->stride, site->input_size, site->output_size);
        break;
    case GATHER_VECTOR_NULLS:
        gather_nulls(gather, get_vector(frame, site));
        break;
    case GATHER_VECTOR_TEXT:
        gather_text(&frame->scratch, gather, get_vector(frame, site), site->is_padded);
        break;
    case GATHER_DICTIONARY_TEXT:
        gather_dictionary_text(gather, frame_get_temporary(frame, site->offset), site->dictionary);
        break;
    case GATHER_VALUES:
        gather_values(frame, gather, site);
        break;
    case GATHER_WORD_ROWS:
        gather_row_fields(gather, frame->input->word_rows, site);
        break;
    case GATHER_MATCH_ROWS:
        gather_integers(gather, get_match_rows(frame, site) + site->offset, site->stride,
                        site->output_size, site->output_size);
        break;
    case GATHER_BUFFER:
        gather_integers(gather, frame_get_temporary(frame, site->offset), site->stride,
                        site->output_size, site->output_size);
        break;
    }
    frame_switch_timer(frame, timed_pass);
    frame->scratch_mark = context_mark(&frame->scratch);
}
